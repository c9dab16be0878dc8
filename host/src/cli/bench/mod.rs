//! `warpkit bench`: times each case, checks its result, and compares it with the peers.

mod case;
mod catalogue;
mod check;
mod data;
pub mod driver;
mod families;
mod harness;
mod peers;
mod pool;
mod report;

use std::path::PathBuf;

use anstream::println;
use anyhow::{Result, ensure};
use warpkit::Device;

use self::{
    catalogue::{Entry, Family},
    data::Item,
    harness::{Bench, Segments, Session, for_type},
    peers::Peers,
    report::Row,
};
use crate::choice::DeviceChoice;

#[derive(clap::Args)]
pub struct Options {
    /// A family (sum), part of a name (_u64), or a whole name of any size (sum_f32/1000/unaligned)
    filters: Vec<String>,
    /// Print `case,microseconds`
    #[arg(long)]
    csv: bool,
    /// Run other types, odd sizes and awkward data instead of the scored cases
    #[arg(long)]
    wide: bool,
    /// Seeds the random sizes of --wide
    #[arg(long, default_value_t = 0, requires = "wide")]
    seed: u64,
    /// Print the cases' names, and run nothing
    #[arg(long)]
    list: bool,
    /// Also run the peers that `cargo xtask peers` built in this folder, and print ratios and scores
    #[arg(long, value_name = "DIR", conflicts_with = "csv")]
    peers: Option<PathBuf>,
    /// Leave PyTorch out of the peers
    #[arg(long, requires = "peers")]
    no_pytorch: bool,
    /// Write every figure as the CSV that `cargo xtask chart` reads
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub fn run(options: &Options, device: DeviceChoice) -> Result<()> {
    let entries = catalogue::select(&options.filters, options.wide.then_some(options.seed))?;
    if options.list {
        entries.iter().for_each(|entry| println!("{}", entry.case.name));
        return Ok(());
    }
    let device = device.open()?;
    let wants_timings = options.peers.is_some() || options.output.is_some();
    ensure!(!(wants_timings && device.is_simulator()), "--peers and --output need a GPU");
    if let Some(path) = &options.output {
        let folder = std::path::absolute(path)?.with_file_name("");
        ensure!(folder.is_dir(), "there is no folder {}", folder.display());
    }
    let peers = options.peers.as_ref().map(|folder| Peers::find(folder, !options.no_pytorch));
    let peers = peers.transpose()?;

    let mut rows = time_all(&device, &entries, |row| match (options.csv, &peers) {
        (true, _) => {
            let time = row.microseconds.map(|time| format!("{time:.3}"));
            println!("{},{}", row.case, time.unwrap_or_default());
        }
        (false, None) => row.print(),
        (false, Some(_)) => {}
    })?;
    let mut peers_ran = true;
    if let Some(peers) = peers {
        // If a case has lost the context, its error is printed, and the cases before it still count.
        let _ = device.release_unused_memory();
        peers_ran = peers.compare(&mut rows)?;
        println!("{}", device.properties().name);
        report::print_comparison(&rows, options.wide);
    }
    if let Some(path) = &options.output {
        report::write_csv(path, &rows, options.wide)?;
    }
    let failed = entries.len() - rows.len();
    ensure!(failed == 0, "{failed} of {} cases failed", entries.len());
    ensure!(peers_ran, "a peer failed");
    Ok(())
}

/// The rows of the cases that gave right results.
fn time_all(device: &Device, entries: &[Entry], show: impl Fn(&Row)) -> Result<Vec<Row>> {
    let session = Session::new(device.stream()?);
    let timed = entries.iter().filter_map(|Entry { family, case }| {
        let device = device.properties().name.clone();
        let row = Row { family: family.name, case: case.name.clone(), device, ..Row::default() };
        let row = session.run(case, family.run, row);
        row.inspect(&show).inspect_err(|error| eprintln!("{} FAILED: {error:#}", case.name)).ok()
    });
    Ok(timed.collect())
}

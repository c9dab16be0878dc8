//! `cargo xtask barriers`: takes out each barrier of the library's kernels in turn, to see a test fail.
//!
//! Nothing is rebuilt. One run on the simulator logs which tests pass which barriers and warp
//! syncs. Then, for each of those lines, its tests run again with the simulator skipping it.

use crate::cargo;
use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
    process::{Command, Output},
};
use xshell::{Shell, cmd};

#[derive(clap::Args)]
pub struct Options {
    /// Take out only the barriers under this path
    #[arg(default_value = "gpu-kernels/src")]
    path: PathBuf,
    /// Run only these files of tests/tests
    #[arg(long, value_delimiter = ',', value_name = "NAME")]
    test: Vec<String>,
}

/// A file and a line.
type Site = (String, usize);
/// A program, and the name of one of its tests.
type Test = (PathBuf, String);

pub fn run(shell: &Shell, options: &Options) -> Result<()> {
    let root = shell.current_dir();
    let mut sites: BTreeMap<Site, BTreeSet<Test>> =
        written(shell, &options.path)?.into_iter().map(|site| (site, BTreeSet::new())).collect();
    let log = root.join("target/barriers.log");
    for program in build(shell, &options.test)? {
        shell.write_file(&log, "")?;
        let output = command(&root, &program).env("WARPKIT_BARRIER_LOG", &log).output()?;
        ensure!(output.status.success(), "{} fails with every barrier in place", program.display());
        for entry in fs::read_to_string(&log)?.lines() {
            let (site, test) = entry.split_once('\t').context("a log entry has no test")?;
            let (file, line) = site.rsplit_once(':').context("a log entry has no line")?;
            if Path::new(file).starts_with(&options.path) && !test.is_empty() {
                sites
                    .entry((file.into(), line.parse()?))
                    .or_default()
                    .insert((program.clone(), test.into()));
            }
        }
    }

    let outcomes: Vec<_> = sites
        .par_iter()
        .map(|(site, tests)| first_failure(&root, site, tests))
        .collect::<Result<_>>()?;
    let mut unproven = 0;
    for ((site @ (file, line), tests), outcome) in sites.iter().zip(&outcomes) {
        let source = source_up_to(shell, site)?;
        let (is_proven, verdict, why) = match outcome {
            Some(failure) => (true, "needed", failure.to_string()),
            None if tests.is_empty() && tracks_caller(&source) => {
                (true, "lent", "it counts at the lines of its callers".into())
            }
            None if tests.is_empty() => (false, "UNREACHED", String::new()),
            None if is_vote(&source) => (true, "vote", "only its result is needed".into()),
            None => (false, "SURVIVED", format!("{} tests pass without it", tests.len())),
        };
        println!("{verdict:10} {file}:{line}  {why}");
        unproven += usize::from(!is_proven);
    }
    ensure!(
        unproven == 0,
        "{unproven} of {} barriers are either not needed or not tested",
        sites.len()
    );
    Ok(())
}

fn source_up_to(shell: &Shell, (file, line): &Site) -> Result<Vec<String>> {
    Ok(shell.read_file(file)?.lines().take(*line).map(String::from).collect())
}

/// Whether the last line is in a `#[track_caller]` function.
fn tracks_caller(source: &[String]) -> bool {
    let mut before = source.iter().rev().skip_while(|line| !line.contains("fn "));
    before.nth(1).is_some_and(|line| line.trim() == "#[track_caller]")
}

/// Whether the last line has a barrier that gives a result, which it still does when it is skipped.
fn is_vote(source: &[String]) -> bool {
    source.last().is_some_and(|line| line.contains("sync_threads_"))
}

/// The barriers in the source, so that one which no test reaches is noticed too.
fn written(shell: &Shell, path: &Path) -> Result<Vec<Site>> {
    let call = r"^[^/]*\<sync_(threads|warp)[a-z_]*\(";
    let found = cmd!(shell, "grep -rHnE --include=*.rs {call} {path}").read();
    let found = found.with_context(|| format!("there are no barriers under {}", path.display()))?;
    let site = |hit: &str| {
        let mut fields = hit.split(':');
        Some((fields.next()?.to_owned(), fields.next()?.parse().ok()?))
    };
    Ok(found.lines().filter_map(site).collect())
}

fn build(shell: &Shell, only: &[String]) -> Result<Vec<PathBuf>> {
    let all = ["*".to_owned()];
    let selection =
        if only.is_empty() { &all } else { only }.iter().map(|name| format!("--test={name}"));
    let built = cargo::programs(cmd!(shell, "cargo test -p tests --no-run {selection...}"))?;
    Ok(built.into_iter().map(|(_, file)| file).collect())
}

/// Runs a test program as cargo would, on the simulator alone.
fn command(root: &Path, program: &Path) -> Command {
    let (mut command, package) = (Command::new(program), root.join("tests"));
    command.current_dir(&package).env("CARGO_MANIFEST_DIR", &package).env("WARPKIT_DEVICE", "sim");
    command
}

/// Names the first test that fails without this barrier, and how.
fn first_failure(
    root: &Path,
    (file, line): &Site,
    tests: &BTreeSet<Test>,
) -> Result<Option<String>> {
    for (program, test) in tests {
        let mut command = command(root, program);
        command.args(["--exact", test]).env("WARPKIT_SKIP_BARRIER", format!("{file}:{line}"));
        let Output { status, stdout, .. } = command.output()?;
        if !status.success() {
            let text = String::from_utf8_lossy(&stdout);
            let kind = text.split_once("error[").and_then(|(_, rest)| rest.split_once(']'));
            return Ok(Some(format!(
                "{} in {test}",
                kind.map_or("a wrong result", |(kind, _)| kind)
            )));
        }
    }
    Ok(None)
}

//! `cargo xtask check`: what only the PTX toolchain can tell about the kernels.

mod convergence;
mod ptxas;
mod tuned;

use crate::{build_ptx, tools};
use anyhow::{Result, ensure};
use rayon::prelude::*;
use xshell::Shell;

/// The GPUs that every module must assemble for: the oldest, and the one that kernels are tuned on.
const ARCHITECTURES: [u32; 2] = [75, 90];

#[derive(clap::Args)]
pub struct Options {
    /// Rebuild and check only the kernels whose paths start so, such as gpu_kernels::sort
    #[arg(long, value_delimiter = ',', num_args = 1.., value_name = "PREFIX")]
    only: Vec<String>,
}

pub fn run(shell: &Shell, Options { only }: Options) -> Result<()> {
    let everything = only.is_empty();
    let mut modules = build_ptx::run(shell, &build_ptx::Options { check: true, only })?;
    // Longest first, so that no core is left with a large module at the end.
    modules.sort_by_key(|module| std::cmp::Reverse(module.text.len()));
    let ptxas = tools::ptxas(shell)?;

    let jobs = modules.iter().flat_map(|module| ARCHITECTURES.map(|arch| (module, arch)));
    let spills: Vec<_> = jobs
        .par_bridge()
        .map(|(module, arch)| Ok(tuned::spills(&ptxas::assemble(&ptxas, module, arch)?, arch)))
        .collect::<Result<_>>()?;
    let mut faults = spills.concat();

    let entries: Vec<_> = modules.iter().flat_map(|module| entries(&module.text)).collect();
    faults.extend(entries.iter().flat_map(tuned::slow_code));
    if everything {
        faults.extend(tuned::unused_patterns(&entries));
        faults.extend(convergence::check(shell)?);
    }
    faults.sort();
    ensure!(faults.is_empty(), "{} faults in the PTX:\n{}", faults.len(), faults.join("\n"));
    println!("{} kernels in {} modules pass", entries.len(), modules.len());
    Ok(())
}

/// A kernel's text in a module, without the panic handler that a long one has a copy of.
struct Entry<'a> {
    path: String,
    text: &'a str,
}

fn entries(module: &str) -> impl Iterator<Item = Entry<'_>> {
    module.split("\n.visible .entry ").skip(1).map(|text| {
        let symbol = text.split('(').next().unwrap_or_default();
        let text = text.split("// warpkit.callees").next().unwrap_or_default();
        Entry { path: symbol.replace('$', "::"), text }
    })
}

/// The first word of each statement, such as `ld.global.v4.b32`, past any predicate.
fn opcodes(text: &str) -> impl Iterator<Item = &str> {
    text.split([';', '\n']).filter_map(|statement| {
        statement.split_whitespace().find(|word| !word.starts_with(['@', '{', '}']))
    })
}

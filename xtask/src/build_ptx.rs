//! `cargo xtask build-ptx`: the prebuilt PTX, one compressed module for each algorithm.

use crate::tools;
use anyhow::{Context, Result, bail, ensure};
use std::{
    collections::BTreeMap,
    fs,
    io::{Read, Write},
    path::{Path, PathBuf},
};
use warpkit_build::{BASELINE_ARCH, Builder, Kernel, Program};
use xshell::Shell;

/// The most that one crate's compressed modules may take together.
const COMPRESSED_LIMIT: u64 = 2_000_000;

/// Any program may copy or fill, so no `--only` leaves these kernels out.
const ALWAYS_BUILT: &str = "gpu_kernels::bytes";

pub struct KernelCrate {
    pub name: &'static str,
    source_dir: &'static str,
    /// Where the compressed modules are committed.
    ptx_dir: &'static str,
}

pub const LIBRARY: KernelCrate =
    KernelCrate { name: "gpu_kernels", source_dir: "gpu-kernels", ptx_dir: "host/ptx" };
pub const TESTS: KernelCrate =
    KernelCrate { name: "test_kernels", source_dir: "tests/kernels", ptx_dir: "tests/ptx" };
pub const BENCH: KernelCrate = KernelCrate {
    name: "bench_kernels",
    source_dir: "host/bench-kernels",
    ptx_dir: "host/src/cli/bench/ptx",
};

#[derive(clap::Args)]
pub struct Options {
    /// Change nothing, and fail if the committed PTX is stale
    #[arg(long, conflicts_with = "only")]
    pub check: bool,
    /// Build only the kernels whose paths start so, such as gpu_kernels::sort
    #[arg(long, value_delimiter = ',', num_args = 1.., value_name = "PREFIX")]
    pub only: Vec<String>,
}

pub struct Module {
    name: String,
    pub text: String,
    /// Where `text` is kept for people and tools to read.
    pub readable: PathBuf,
}

impl Module {
    fn compressed_name(&self) -> String {
        format!("{}.sm_{BASELINE_ARCH}.ptx.br", self.name)
    }
}

pub fn run(shell: &Shell, options: &Options) -> Result<Vec<Module>> {
    tools::ensure_rust_src(shell)?;
    let mut all = Vec::new();
    for krate in [LIBRARY, TESTS, BENCH] {
        let always = (!options.only.is_empty()).then_some(ALWAYS_BUILT);
        let only = krate.own(options.only.iter().map(String::as_str).chain(always));
        if only.is_empty() && !options.only.is_empty() {
            continue;
        }
        let program = krate.compile(shell, &only)?;
        let modules = krate.link(shell, &program)?;
        let source_hash = program
            .exported_u64("warpkit_source_hash")
            .with_context(|| format!("{} does not export its source hash", krate.name))?;
        // A part of the PTX cannot be compared with the committed whole.
        if !options.check || only.is_empty() {
            store(&shell.current_dir().join(krate.ptx_dir), source_hash, &modules, options.check)?;
        }
        all.extend(modules);
    }
    ensure!(
        options.only.is_empty() || !all.is_empty(),
        "no kernel's path starts with {}; a path looks like gpu_kernels::reduce::sum_f32",
        options.only.join(" or ")
    );
    Ok(all)
}

impl KernelCrate {
    pub fn builder(&self, shell: &Shell) -> Builder {
        let root = shell.current_dir();
        Builder::new(
            root.join(self.source_dir),
            &self.name.replace('_', "-"),
            root.join("target/nvptx"),
        )
    }

    /// Those of `paths` that lie in this crate.
    fn own<'a>(&self, paths: impl Iterator<Item = &'a str>) -> Vec<String> {
        paths.filter(|path| path.split("::").next() == Some(self.name)).map(String::from).collect()
    }

    fn compile(&self, shell: &Shell, only: &[String]) -> Result<Program> {
        let compiled = self.builder(shell).only(only).compile()?;
        if !compiled.warnings.is_empty() {
            eprintln!("{}\n", compiled.warnings);
        }
        Ok(compiled.program)
    }

    /// Makes one module of each top-level Rust module that has kernels.
    fn link(&self, shell: &Shell, program: &Program) -> Result<Vec<Module>> {
        let mut groups = BTreeMap::<&str, Vec<&Kernel>>::new();
        for kernel in program.kernels() {
            let name = kernel.path().split("::").nth(1).context("a kernel's path has one part")?;
            groups.entry(name).or_default().push(kernel);
        }
        let dir = shell.current_dir().join("target/ptx").join(self.name);
        let modules = groups.into_iter().map(|(name, kernels)| {
            let (text, readable) =
                (program.link(kernels)?, dir.join(format!("{name}.sm_{BASELINE_ARCH}.ptx")));
            shell.write_file(&readable, &text)?;
            Ok(Module { name: name.into(), text, readable })
        });
        modules.collect()
    }
}

/// Brings `dir` up to date, touching only what differs, or with `check` fails if anything does.
fn store(dir: &Path, source_hash: u64, modules: &[Module], check: bool) -> Result<()> {
    let allow_change = |path: &Path| {
        if check {
            bail!("{} is stale: run `cargo xtask build-ptx`", path.display());
        }
        Ok(())
    };
    fs::create_dir_all(dir)?;
    let mut total = 0;
    for module in modules {
        let path = dir.join(module.compressed_name());
        if decompress(&path).ok().as_ref() != Some(&module.text) {
            allow_change(&path)?;
            fs::write(&path, compress(&module.text)?)?;
            eprintln!("wrote {}", module.readable.display());
        }
        total += fs::metadata(&path)?.len();
    }
    ensure!(
        total <= COMPRESSED_LIMIT,
        "the modules in {} take {total} bytes, and the limit is {COMPRESSED_LIMIT}",
        dir.display()
    );
    for file in fs::read_dir(dir)? {
        let path = file?.path();
        if path.extension().is_some_and(|extension| extension == "br")
            && !modules.iter().any(|module| path.ends_with(module.compressed_name()))
        {
            allow_change(&path)?;
            fs::remove_file(path)?;
        }
    }
    let (path, text) = (dir.join("index.rs"), index(source_hash, modules));
    if fs::read_to_string(&path).ok().as_ref() != Some(&text) {
        allow_change(&path)?;
        fs::write(path, text)?;
    }
    Ok(())
}

/// The Rust expression that embeds the modules.
fn index(source_hash: u64, modules: &[Module]) -> String {
    let rows = modules.iter().map(|module| {
        let (name, file) = (&module.name, module.compressed_name());
        format!("    ({name:?}, include_bytes!({file:?}) as &[u8]),\n")
    });
    let rows: String = rows.collect();
    format!("// Written by `cargo xtask build-ptx`.\n({source_hash:#018x}u64, &[\n{rows}])\n")
}

fn compress(text: &str) -> Result<Vec<u8>> {
    let (quality, window_bits) = (9, 24);
    let mut writer = brotli::CompressorWriter::new(Vec::new(), 1 << 16, quality, window_bits);
    writer.write_all(text.as_bytes())?;
    Ok(writer.into_inner())
}

fn decompress(path: &Path) -> Result<String> {
    let mut text = String::new();
    brotli::Decompressor::new(fs::File::open(path)?, 1 << 16).read_to_string(&mut text)?;
    Ok(text)
}

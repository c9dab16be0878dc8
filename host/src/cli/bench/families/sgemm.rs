//! Matrix multiply in true `f32`.

use anyhow::Result;
use rayon::prelude::*;
use warpkit::SliceMut;

use crate::bench::{Bench, Family, check};

pub const FAMILY: Family = Family {
    name: "sgemm",
    target: None,
    cases: &["sgemm/256", "sgemm/1024", "sgemm/4096"],
    wide: &[
        "sgemm/77",
        "sgemm/512",
        "sgemm/777",
        "sgemm/1500",
        "sgemm/2048",
        "sgemm/2048/unaligned",
        "sgemm/3001",
        "sgemm/2034x1089x905",
        "sgemm/2017x1877x165",
        "sgemm/327x4671x5775",
        "sgemm/64x1000000x4",
        "sgemm/4096x4096x64",
        "sgemm/3001x3001x8",
        "sgemm/8192x128x1024",
        "sgemm/32x4096x4096",
        "sgemm/4096x16x4096",
        "sgemm/13x3001x5003",
        "sgemm/3001x24x5003",
        "sgemm/40x300007x27",
        "sgemm/1000000x32x8",
        "sgemm/536998x39x3",
        "sgemm/64x64x100003",
        "sgemm/1x64x200001",
        "sgemm/1x1x10000000",
        "sgemm/4096x1x4096",
        "sgemm/1x4096x4096",
        "sgemm/5000011x2x2",
        "sgemm/2x5000011x2",
        "sgemm/2x2x5000011",
        "sgemm_add/777",
        "sgemm_add/4096x4096x64",
    ],
    run: sgemm,
};

/// A whole product on the CPU would take longer than the benchmark, so this checks the sum of every
/// row, and a scattering of items.
fn sgemm(bench: &Bench) -> Result<()> {
    let [m, n, k] = bench.shape()?;
    let (a, b) = (bench.input::<f32>(m * k)?, bench.input::<f32>(k * n)?);
    let mut c = bench.output(m * n)?;
    let beta = if bench.case.operation == "sgemm_add" { 0.5 } else { 0.0 };
    let gemm =
        |c: SliceMut<f32>| bench.stream.gemm(1.0, a.window(), b.window(), beta, c, (m, n, k));
    bench.time(m * n, || gemm(c.slice()))?;
    if beta != 0.0 {
        // The timed calls have piled up in `c`.
        bench.stream.fill(c.slice(), 1.0)?;
        gemm(c.slice())?;
    }

    let (a, b, mut c) = (a.to_vec(), b.to_vec(), c.to_vec()?);
    c.iter_mut().for_each(|item| *item -= beta);
    let row_times = |row: usize, column: &dyn Fn(usize) -> f64| -> f64 {
        (0..k).map(|i| f64::from(a[row * k + i]) * column(i)).sum()
    };
    let row_sums = |items: &[f32]| -> Vec<f64> {
        items.par_chunks(n).map(|row| row.iter().copied().map(f64::from).sum()).collect()
    };
    let of_b = row_sums(&b);
    check::close("row sums", &row_sums(&c), 1e-4, |row| row_times(row, &|i| of_b[i]))?;
    let place = |sample: usize| sample * 2_654_435_761 % c.len();
    let samples: Vec<_> = (0..c.len().min(1000)).map(|sample| c[place(sample)]).collect();
    check::close("samples", &samples, 1e-4, |sample| {
        row_times(place(sample) / n, &|i| b[i * n + place(sample) % n].into())
    })
}

//! Picks the kernel for a product, and how its blocks share the work, by a guess at the time of each
//! choice.

use gpu_kernels::{
    matmul::{Tiles, dot::Teams},
    tuning::matmul::*,
};

/// Kernels count the steps of the cut tiles in 32 bits, padding included.
const MAX_CUT_STEPS: u32 = 1 << 30;

#[derive(Clone, Copy, Debug)]
pub enum Method {
    /// All of `C` counts as one tile of one row, and a step goes `depth` along `k`.
    Dot { teams: Teams, depth: usize },
    /// An index into `TILINGS`.
    Tiled(usize),
}

/// All that a plan depends on, and so all that the result's bits do.
pub struct Planner {
    pub m: usize,
    pub n: usize,
    pub k: usize,
    pub multiprocessors: usize,
}

/// What a method makes of this product.
struct Work {
    method: Method,
    /// With none cut.
    tiles: Tiles,
    /// The blocks that a tile, or a share, takes.
    blocks: usize,
    resident: usize,
    /// The rows and columns of `C` in a tile.
    size: [usize; 2],
    /// A tile's steps, of which a short one is a fraction.
    steps: f64,
    /// How long a step, and the rest of the work on a tile, keep a multiprocessor busy.
    step_time: f64,
    other_time: f64,
}

impl Planner {
    pub fn best(&self) -> (Method, Tiles) {
        let all: [_; TILINGS.len() + 1] = std::array::from_fn(|index| {
            if index < TILINGS.len() { self.tiled(index) } else { self.dot_products() }
        });
        let mut best = (f64::INFINITY, &all[0], all[0].tiles);
        for work in &all {
            let time = self.time(work, work.tiles);
            if time < best.0 {
                best = (time, work, work.tiles);
            }
        }
        let cutting: &[Work] = if best.0 < CUT_FROM { &[] } else { &all };
        for work in cutting {
            // No cuts make up for work that takes too long even if it is shared out evenly.
            let steps = f64::from(work.tiles.whole) * work.blocks as f64 * work.steps;
            if steps * work.step_time / self.multiprocessors as f64 + ADDING_LATENCY > best.0 {
                continue;
            }
            self.for_cuts(work, |tiles| {
                let time = self.time(work, tiles);
                if time < best.0 {
                    best = (time, work, tiles);
                }
            });
        }
        (best.1.method, best.2)
    }

    /// Offers ways to share the last wave's tiles out evenly. Only full waves stay whole, since in a
    /// wave of long and short blocks the device may put the long ones together.
    fn for_cuts(&self, &Work { tiles, blocks, resident, .. }: &Work, mut offer: impl FnMut(Tiles)) {
        let cut = tiles.whole % (resident * self.multiprocessors) as u32;
        let (whole, steps) = (tiles.whole - cut, tiles.steps);
        let Some(all @ 1..=MAX_CUT_STEPS) = cut.checked_mul(steps) else { return };
        for each in [resident, resident.div_ceil(2)] {
            let shares = (each * self.multiprocessors / blocks) as u32;
            if shares <= cut || (whole > 0 && each < resident) {
                return;
            }
            // Shares that end with their tiles make fewer parts, but may be longer.
            let (even, least) = (steps.div_ceil(shares / cut), all.div_ceil(shares));
            if even < steps {
                offer(Tiles {
                    whole,
                    cut,
                    steps: steps.next_multiple_of(even),
                    share: even,
                    ..tiles
                });
            }
            if least < even {
                offer(Tiles { whole, cut, share: least, ..tiles });
            }
        }
    }

    /// `count` whole tiles, `across` to a row.
    fn whole(
        &self,
        [height, width]: [usize; 2],
        [count, across]: [usize; 2],
        depth: usize,
    ) -> Tiles {
        let steps = self.k.div_ceil(depth).max(1) as u32;
        let (height, across, whole) = (height as u32, across as u32, count as u32);
        Tiles { height, width_bits: width.ilog2(), across, whole, cut: 0, steps, share: steps }
    }

    fn tiled(&self, index: usize) -> Work {
        let (&Self { m, n, k, .. }, tiling) = (self, &TILINGS[index]);
        let size @ [height, width] = tiling.tile();
        let (across, rows, columns) = (n.div_ceil(width), height.min(m), width.min(n));
        let aligned = (n | k).is_multiple_of(4);
        let (slower, store) =
            if aligned { (1.0, ALIGNED_STORE) } else { (UNALIGNED_STEP, tiling.store) };
        Work {
            method: Method::Tiled(index),
            tiles: self.whole(size, [m.div_ceil(height) * across, across], tiling.depth),
            blocks: 1,
            resident: tiling.resident,
            size: [rows, columns],
            steps: k as f64 / tiling.depth as f64,
            step_time: tiling.step * slower,
            other_time: tiling.setup + store * (rows * columns) as f64,
        }
    }

    fn dot_products(&self) -> Work {
        let Self { m, n, k, .. } = *self;
        // Teams of more than a warp suit long sums, unless they would part items that share a sector.
        let most = if n == 1 || m * n <= DOT_COLUMNS { DOT_THREADS } else { 32 };
        let size = if k < 32 { 1 } else { 1 << (k / 32).clamp(32, most).ilog2() };
        let wide = n > DOT_COLUMNS && size > 1;
        let teams = if wide { Teams::interleaved(size) } else { Teams::of_neighbours(size) };
        let depth = size * DOT_IN_FLIGHT * if n == 1 && size > 1 { 2 } else { 1 };
        Work {
            method: Method::Dot { teams, depth },
            tiles: self.whole([1, (m * n).next_power_of_two()], [1, 1], depth),
            blocks: (m * n).div_ceil(teams.count()),
            resident: DOT_RESIDENT,
            size: [m, n],
            steps: k.div_ceil(depth) as f64,
            step_time: DOT_STEP[usize::from(wide)],
            other_time: DOT_SETUP[usize::from(wide)],
        }
    }

    /// Nanoseconds, on the multiprocessor that has the most to do.
    fn time(&self, work: &Work, tiles: Tiles) -> f64 {
        let (&Self { m, n, k, multiprocessors }, [rows, columns]) = (self, work.size);
        let (mut busy, mut waiting) = (0.0, 0.0);
        // Adds `count` blocks that each go `steps` through `met` tiles.
        let mut run = |count: usize, steps: f64, met: f64| {
            let each = (count * work.blocks).div_ceil(multiprocessors);
            let waves = each.div_ceil(work.resident);
            // The blocks of a short last wave crowd onto the multiprocessors that are free first.
            let crowding = if waves > 1 && each < waves * work.resident { 0.5 } else { 0.0 };
            busy += (each as f64 + crowding) * (steps * work.step_time + met * work.other_time)
                + waves as f64 * steps * STEP_OVERHEAD;
            waiting += waves as f64 * (steps * STEP_LATENCY + met * TILE_LATENCY);
        };
        run(tiles.whole as usize, work.steps, 1.0);

        let (mut moved, mut adding) = (((m + n) * k + m * n) as f64, 0.0);
        if tiles.cut > 0 {
            let (cut, shares) = (tiles.cut as usize, tiles.shares());
            let mut parts = shares;
            if cut > 1 && !tiles.steps.is_multiple_of(tiles.share) {
                parts += cut;
                moved += STREAMING_MISSES * (cut * (rows + columns) * k) as f64;
            }
            run(shares, tiles.share.into(), parts as f64 / shares as f64);
            let written = (parts * rows * columns) as f64;
            moved += written;
            adding = ADDING_LATENCY + written / (ADDING_RATE * multiprocessors as f64);
        }
        // The three overlap, but not perfectly: this is a little more than the longest.
        let memory = moved / (MEMORY_RATE * multiprocessors as f64);
        (busy.powi(4) + waiting.powi(4) + memory.powi(4)).sqrt().sqrt() + adding
    }
}

#[test]
fn every_method_is_chosen_for_some_shape_of_the_tests() {
    let plan = |(m, n, k)| Planner { m, n, k, multiprocessors: 2 }.best();
    let square = [(33, 190, 1), (128, 33, 2), (7, 13, 33)];
    let wide = [(507, 70, 1), (2, 1019, 65), (3, 2001, 1)];
    let tall = [(251, 61, 13), (100, 29, 1019), (251, 3, 29), (1019, 2, 3)];
    for (index, sizes) in [&square[..], &wide, &tall].concat().into_iter().enumerate() {
        assert!(matches!(plan(sizes).0, Method::Tiled(found) if found == index), "{sizes:?}");
    }
    assert!(matches!(plan((13, 29, 1019)), (Method::Tiled(_), Tiles { cut: 1, .. })));
    assert!(matches!(plan((190, 190, 507)), (_, Tiles { whole: 1.., cut: 1.., .. })));
    assert!(matches!(plan((3, 2, 5000)), (Method::Dot { .. }, Tiles { cut: 1, .. })));
}

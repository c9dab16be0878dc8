//! Takes a sort's scratch, and launches its kernels.

use gpu_kernels::{
    key::{Bits, Coding},
    sort::{
        CONTROL_WORDS, Chunk, Job, Place, Plan, SURVEY_STRETCHES, TALLY_WORDS, Widths, Window,
        survey,
    },
    tuning::{SORT_LEAST_CHUNK, sort_sample, sort_wants_long_jobs},
};

use super::sizes::{Cuts, Tile};
use crate::{Error, Grid, Kernel, Pod, Result, Slice, SliceMut, Stream, stream::State};

/// The kernels count runs of 32 items in 32 bits.
const MOST_ITEMS: usize = 1 << 36;

/// Keys or values, as bytes.
pub struct Column<'a> {
    /// `None` in place. No values stand for the items' indices.
    pub input: Option<Slice<'a, u8>>,
    pub output: SliceMut<'a, u8>,
}

/// A sort whose lengths and alignments have been checked.
pub struct Request<'a> {
    pub keys: Column<'a>,
    pub values: Option<Column<'a>>,
    /// The offsets' words, and whether each has two.
    pub offsets: Option<(Slice<'a, u32>, bool)>,
}

/// Takes `len` items off the front of `bytes`.
fn take<'a, T: Pod>(bytes: &mut Option<SliceMut<'a, u8>>, len: usize) -> SliceMut<'a, T> {
    let (front, rest) = bytes.take().expect("put back below").split_at(padded::<T>(len));
    *bytes = Some(rest);
    front.into_slice(..len * size_of::<T>()).cast()
}

fn padded<T>(len: usize) -> usize {
    (len * size_of::<T>()).next_multiple_of(256)
}

impl Stream {
    pub(super) fn run_sort<W: Widths>(
        &self,
        request: Request,
        coding: Coding<W::Key>,
    ) -> Result<()> {
        let len = request.keys.output.len() / size_of::<W::Key>();
        if len > MOST_ITEMS {
            return Err(Error::InvalidArgument(format!(
                "a sort takes at most 2^36 items, not {len}"
            )));
        }
        let (room, segmented) =
            (self.device().properties().max_shared_bytes, request.offsets.is_some());
        let [short, long] = [W::SHAPE.jobs, W::SHAPE.long_jobs]
            .map(|shape| Tile::of_job::<W>(shape, segmented, room));
        if !segmented && sort_wants_long_jobs(len, short.items, long.items) {
            self.launch_sort::<W, W::FinishLong>(request, coding, long)
        } else {
            self.launch_sort::<W, W::Finish>(request, coding, short)
        }
    }

    /// The kernel `Finish` sorts jobs of up to `job`.
    fn launch_sort<W: Widths, Finish: Kernel<Params = <W::Finish as Kernel>::Params>>(
        &self,
        Request { keys, values, offsets }: Request,
        coding: Coding<W::Key>,
        job: Tile,
    ) -> Result<()> {
        let place = if keys.input.is_some() { Place::INPUT } else { Place::OUTPUT };
        let (keys_in, mut keys_out) = (keys.input, keys.output.cast::<W::Key>());
        let (len, nothing) = (keys_out.len(), keys_out.alias().nothing::<u8>());
        let (values_in, mut values_out) = match values {
            Some(Column { input, output }) => (input, output.cast::<W::Value>()),
            None => (None, nothing.nothing_mut()),
        };
        let keys_in = keys_in.unwrap_or(nothing).cast::<W::Key>();
        let values_in = values_in.unwrap_or(nothing).cast::<W::Value>();
        macro_rules! launch {
            ($kernel:ty, $grid:expr, $spare:expr, $($rest:expr),*) => {{
                let (spare_keys, spare_values) = $spare;
                let arguments = (
                    keys_in, &mut keys_out, spare_keys, values_in, &mut values_out, spare_values,
                    coding, $($rest),*
                );
                self.launch(<$kernel>::default(), $grid, arguments)
            }};
        }

        let card = self.device().properties();
        let tile = Tile::of_partition::<W>(offsets.is_some(), card.max_shared_bytes);
        let mut plan = Plan {
            whole: if offsets.is_none() { len } else { 0 },
            place,
            bits: W::Key::BITS,
            chunk: 0,
            tile: tile.items as u32,
            capacity: job.items as u32,
            share: 0,
            team: 1,
            tallies: 0,
            window_bits: job.items.ilog2(),
            samples: if tile.has_quantiles { sort_sample(len) as u32 } else { 0 },
        };
        let finishing = |blocks| Grid::blocks(blocks).shared_bytes(job.bytes);
        if offsets.is_none() && len <= job.items {
            let spare = (nothing.nothing_mut::<W::Key>(), nothing.nothing_mut::<W::Value>());
            let (control, jobs) = (nothing.nothing_mut::<u32>(), nothing.nothing::<Job>());
            let grid = finishing(len.min(1));
            return launch!(Finish, grid, spare, plan, control, jobs);
        }

        let movers = self.resident_blocks(W::Partition::default(), tile.bytes)?.max(1);
        // Too few chunks for all of those would double up on some multiprocessors, while others idled.
        let is_short = offsets.is_none() && len <= movers * SORT_LEAST_CHUNK;
        let movers = if is_short { movers.min(card.multiprocessors) } else { movers };
        let finishers = self.resident_blocks(Finish::default(), job.bytes)?.max(1);
        let Cuts { chunk, share, team, long_chunks, chunks, tallies, jobs } =
            Cuts::new::<W>(len, (tile, movers), (job, finishers), card.l2_bytes);
        [plan.chunk, plan.share, plan.team, plan.tallies] =
            [chunk, share, team, chunks].map(|size| size as u32);
        let windows = if offsets.is_some() { (len >> plan.window_bits) + 2 } else { 0 };
        let mut scratch = self.allocate::<u8>(
            padded::<W::Key>(len)
                + padded::<W::Value>(values_out.len())
                + padded::<Chunk>(2 * chunks)
                + padded::<u32>(tallies * TALLY_WORDS)
                + padded::<Job>(jobs)
                + padded::<Window>(windows),
        )?;
        let scratch = &mut Some(scratch.slice_mut(..));
        let mut spare = (take::<W::Key>(scratch, len), take::<W::Value>(scratch, values_out.len()));
        let (mut lists, tallies) =
            (take::<Chunk>(scratch, 2 * chunks), take::<u32>(scratch, tallies * TALLY_WORDS));
        let (mut jobs, mut table) = (take::<Job>(scratch, jobs), take::<Window>(scratch, windows));

        self.with_state::<u32, _>(State::Sort, CONTROL_WORDS + chunks, |mut control| {
            if let Some((offsets, wide)) = offsets {
                let stretches = (offsets.len() >> usize::from(wide)) + 2;
                let grid = Grid::covering(stretches.div_ceil(SURVEY_STRETCHES));
                let complaints = self.complaints()?;
                let arguments =
                    (offsets, wide, len, plan, &mut control, &mut lists, &mut table, complaints);
                self.launch(survey, grid, arguments)?;
                let spare = (&mut spare.0, &mut spare.1);
                launch!(
                    W::Windows,
                    finishing(windows - 1),
                    spare,
                    plan,
                    &control,
                    &table,
                    offsets,
                    wide
                )?;
            }
            let grid = Grid::blocks(movers.min(long_chunks)).shared_bytes(tile.bytes);
            let lent = (&mut spare.0, &mut spare.1);
            launch!(W::Partition, grid, lent, plan, &mut control, lists, tallies, &mut jobs)?;
            // About a block for each job, but short segments leave none. A second wave of blocks costs
            // little, and lets the first ones that are free take the jobs that are left.
            let (likely, waves) =
                if offsets.is_some() { (finishers, 1) } else { (len / share * 5 / 4, 2) };
            let grid = finishing(likely.max((waves * finishers).min(2 * len / share)));
            launch!(Finish, grid, spare, plan, control, &jobs)
        })
    }
}

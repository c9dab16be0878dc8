//! Buffers, copies, fills and kernel facts.

use std::{fmt::Debug, thread};

use bytemuck::Pod;
use gpu_kernels::bytes;
use test_kernels::runtime::increment;
use tests::{Guarded, Outcome, on_each_device, on_gpu};
use warpkit::{
    Buffer, Device, Error, Event, Graph, Grid, Pinned, Stream, lessons::reduction::tiled_sum,
};

fn check_fill<T: Pod + Debug + PartialEq>(stream: &Stream, value: T) -> Outcome {
    for (start, len) in [(0, 0), (0, 1), (1, 2), (2, 7), (3, 100), (5, 100_000 / size_of::<T>())] {
        let mut items = Guarded::garbage(stream, start, len)?;
        stream.fill(items.output(), value)?;
        assert_eq!(items.download(stream)?, vec![value; len]);
    }
    Ok(())
}

fn counting<const N: usize>() -> [u8; N] {
    std::array::from_fn(|index| index as u8)
}

#[test]
fn fill_takes_items_of_any_size() {
    on_each_device(|stream| {
        check_fill(stream, 7u8)?;
        check_fill(stream, 0x1234u16)?;
        check_fill(stream, -1.5f32)?;
        check_fill(stream, u64::MAX - 1)?;
        check_fill(stream, [1u8, 2, 3])?;
        check_fill(stream, [1.0f64, 2.0, 3.0])?;
        check_fill(stream, counting::<16>())?;
        check_fill(stream, counting::<31>())?;
        // The longest that is a parameter, and one that takes several.
        check_fill(stream, counting::<128>())?;
        check_fill(stream, [counting::<23>(); 13])?;

        let mut misaligned = Guarded::<u8>::garbage(stream, 3, 8000)?;
        stream.fill(misaligned.output().cast(), counting::<8>())?;
        assert_eq!(misaligned.download(stream)?, counting::<8>().repeat(1000));

        let mut bytes = stream.zeros::<u8>(10)?;
        stream.fill(bytes.slice_mut(1..9).cast(), [1u8, 2, 3, 4])?;
        assert_eq!(stream.download(&bytes)?, [0, 1, 2, 3, 4, 1, 2, 3, 4, 0]);
        stream.fill(bytes.slice_mut(3..9).cast(), [5u8, 6])?;
        assert_eq!(stream.download(&bytes)?, [0, 1, 2, 5, 6, 5, 6, 5, 6, 0]);
        Ok(())
    });
}

#[test]
fn a_fill_with_a_long_item_replays() {
    on_each_device(|stream| {
        let (value, mut items) = ([counting::<23>(); 13], stream.zeros(50)?);
        let (graph, ()) = stream.record(|stream| stream.fill(&mut items, value))?;
        let _in_its_place = stream.filled(size_of_val(&value) + bytes::REACH, 9u8)?;
        stream.replay(&graph)?;
        assert_eq!(stream.download(&items)?, [value; 50]);
        Ok(())
    });
}

#[test]
fn copies_start_and_end_at_any_byte() {
    let mut all = vec![0; 9000];
    fastrand::Rng::with_seed(1).fill(&mut all);
    on_each_device(|stream| {
        let lengths = [1, 5, 130, 147, 148, 149, 300, 4096, 4300, 9000].into_iter().cycle();
        let starts = (0..17).flat_map(|from| [0, 3, 16, 124, 125, 126, 127].map(|to| (from, to)));
        for ((from, to), len) in starts.zip(lengths) {
            let input = Guarded::upload(stream, from, &all[..len])?;
            let (mut output, mut launched) =
                (Guarded::garbage(stream, to, len)?, Guarded::garbage(stream, to, len)?);
            stream.copy(input.input(), output.output())?;
            // On the simulator, `copy` itself launches nothing.
            let grid = Grid::covering(len.div_ceil(size_of::<bytes::Piece>()));
            stream.launch(bytes::copy, grid, (input.input(), launched.output()))?;
            assert_eq!([output.download(stream)?, launched.download(stream)?], [&all[..len]; 2]);
        }
        Ok(())
    });
}

#[test]
fn copies_go_between_slices_in_any_direction() {
    on_each_device(|stream| {
        let (mut host, mut items) =
            (stream.device().pinned(6)?, stream.upload(&[1u16, 2, 3, 4, 5, 6])?);
        let (front, back) = items.split_at_mut(4);
        stream.copy(front.slice(1..3), back)?;
        stream.copy(items.slice(3..), host.slice_mut(1..4))?;
        assert_eq!(*host.read()?, [0, 4, 2, 3, 0, 0]);
        stream.copy(host.slice(..2), items.slice_mut(..2))?;
        assert_eq!(stream.download(&items)?, [0, 4, 3, 4, 2, 3]);
        Ok(())
    });
}

#[test]
fn unequal_lengths_are_refused_with_both_sizes() {
    on_each_device(|stream| {
        let (three, mut two) = (stream.upload(&[1, 2, 3])?, stream.upload(&[8, 9])?);
        let results = [
            stream.copy(&three, &mut two),
            stream.upload_into(&[1, 2, 3], &mut two),
            stream.download_into(&three, &mut [0; 2]),
        ];
        for result in results {
            assert!(
                matches!(result, Err(Error::Length { expected: 3, found: 2, .. })),
                "{result:?}"
            );
        }
        assert_eq!(stream.download(&two)?, [8, 9]);
        Ok(())
    });
}

#[test]
#[should_panic(expected = "2..4 is out of range for 3 items")]
fn a_slice_past_the_end_panics() {
    Device::simulator().stream().unwrap().zeros::<u8>(3).unwrap().slice(2..4);
}

#[test]
fn too_much_memory_is_refused_and_the_next_allocation_works() {
    on_each_device(|stream| {
        let _held = stream.zeros::<u8>(1 << 20)?;
        let total = stream.device().memory()?.total;
        for len in [total / 4, total, usize::MAX] {
            let Err(Error::OutOfMemory { asked, free }) = stream.allocate::<u32>(len) else {
                panic!("{len} items fit")
            };
            assert!(asked == 4 * len as u128 && 0 < free && free < total);
        }
        assert!(matches!(
            stream.device().pinned::<u64>(usize::MAX),
            Err(Error::OutOfPinnedMemory { .. })
        ));
        assert_eq!(stream.download(&stream.filled(2, 5u8)?)?, [5, 5]);
        Ok(())
    });
}

#[test]
fn dropped_memory_is_free_again() {
    on_each_device(|stream| {
        let device = stream.device();
        device.release_unused_memory()?;
        let before = device.memory()?;
        let buffer = stream.allocate::<u8>(64 << 20)?;
        let during = device.memory()?;
        assert_eq!(during.in_buffers, before.in_buffers + (64 << 20));
        assert!(during.free <= during.total - during.in_buffers);
        drop(buffer);
        device.release_unused_memory()?;
        let after = device.memory()?;
        assert_eq!(after.in_buffers, before.in_buffers);
        // Other programs change what a GPU has free.
        if device.is_simulator() {
            assert_eq!((during.free, after.free), (before.free - (64 << 20), before.free));
        }
        Ok(())
    });
}

#[test]
fn a_buffer_outlives_its_thread_stream_and_device_handle() {
    fn moves_between_threads<T: Send + Sync>() {}
    moves_between_threads::<(Device, Stream, Event, Graph, Buffer<f32>, Pinned<f32>, Error)>();

    on_each_device(|stream| {
        let (device, before) = (stream.device().clone(), stream.device().memory()?.in_buffers);
        let made = thread::spawn(move || device.stream()?.upload(&[1u32, 2, 3]));
        let mut items = made.join().unwrap()?;
        let used = thread::spawn(move || {
            let stream = items.device().stream()?;
            stream.launch(increment, Grid::blocks(1), (&mut items,))?;
            stream.download(&items)
        });
        assert_eq!(used.join().unwrap()?, [2, 3, 4]);
        assert_eq!(stream.device().memory()?.in_buffers, before);
        Ok(())
    });
}

#[test]
fn nothing_crosses_between_devices() {
    on_each_device(|stream| {
        let foreign = Device::simulator().stream()?;
        let (mut items, mut own) = (foreign.zeros::<u32>(4)?, stream.zeros(4)?);
        let results = [
            stream.launch(increment, Grid::blocks(1), (&mut items,)),
            stream.copy(&items, &mut own),
            stream.download(&items).map(drop),
            stream.record(|stream| stream.fill(&mut items, 1)).map(drop),
            stream.wait(&foreign.event()?),
            stream.event()?.elapsed_since(&foreign.event()?).map(drop),
            stream.replay(&foreign.record(|_| Ok(()))?.0),
        ];
        assert!(
            results.iter().all(|result| matches!(result, Err(Error::WrongDevice(_)))),
            "{results:?}"
        );
        Ok(())
    });
}

#[test]
fn occupancy_falls_as_shared_memory_grows() {
    on_each_device(|stream| {
        let (device, grid) = (stream.device(), Grid::blocks(1).block(256));
        assert_eq!(device.occupancy(increment, grid)?.fraction, 1.0);
        let crowded =
            device.occupancy(increment, grid.shared_bytes(device.properties().max_shared_bytes))?;
        assert_eq!(
            (crowded.blocks_per_multiprocessor, crowded.resident_blocks),
            (1, device.properties().multiprocessors)
        );

        let suggested = device.kernel_facts(increment)?.suggested_block_threads;
        assert_eq!(device.occupancy(increment, grid.block(suggested))?.fraction, 1.0);
        Ok(())
    });
}

#[test]
fn a_gpu_knows_a_kernels_registers_and_shared_memory() {
    on_gpu(|stream| {
        let facts = stream.device().kernel_facts(tiled_sum)?;
        assert_eq!(
            (facts.static_shared_bytes, facts.local_bytes, facts.max_block_threads),
            (Some(1024), Some(0), 256)
        );
        assert!((8..=32).contains(&facts.registers.unwrap()), "{facts:?}");
        Ok(())
    });
}

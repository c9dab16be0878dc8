//! Launches that are refused, and kernels that fail.

use test_kernels::{functions::shared_memory, runtime::*};
use tests::{in_own_process, on_each_device, on_gpu};
use warpkit::{Device, Error, Fault, Grid, Stream, lessons::reduction::tiled_sum};

#[test]
fn a_bad_shape_names_its_limit() {
    on_each_device(|stream| {
        let (mut items, one) = (stream.zeros(1)?, Grid::blocks(1));
        let most = stream.device().properties().max_shared_bytes;
        for (grid, limit) in [
            (one.block(0), "1 to 1024 threads, not 0".into()),
            (Grid::covering(5).block(1025), "1 to 1024 threads, not 1025".into()),
            (one.block((usize::MAX, 2)), "1 to 1024 threads".into()),
            (one.block((1, 1, 65)), "block's z is at most 64, not 65".into()),
            (Grid::blocks((1, 65_536)), "grid's y is at most 65535, not 65536".into()),
            (Grid::blocks(1 << 31), "grid's x is at most 2147483647".into()),
            (one.shared_bytes(most + 1), format!("at most {most} bytes of shared memory")),
        ] {
            let error = stream.launch(increment, grid, (&mut items,)).unwrap_err();
            assert!(matches!(
                error,
                Error::LaunchShape { kernel: "test_kernels::runtime::increment", .. }
            ));
            assert!(error.to_string().contains(&limit), "{error}");
        }
        let (input, mut partial) = (stream.zeros(1)?, stream.zeros(1)?);
        let error = stream.launch(tiled_sum, one.block(128), (&input, &mut partial)).unwrap_err();
        assert!(
            error.to_string().contains("declares a block of [256, 1, 1], not [128, 1, 1]"),
            "{error}"
        );

        // Its static arrays count too.
        let error = stream
            .launch(shared_memory, one.shared_bytes(most), (&mut stream.zeros(64)?,))
            .unwrap_err();
        assert!(error.to_string().contains(&most.to_string()), "{error}");

        stream.launch(increment, Grid::covering(0), (&mut items,))?;
        assert_eq!(stream.download(&items)?, [0], "nothing ran");
        Ok(())
    });
}

fn fault(stream: &Stream, launched: warpkit::Result<()>) -> Fault {
    match launched.and_then(|()| stream.synchronize()) {
        Err(Error::Fault(fault)) => *fault,
        other => panic!("expected a fault, got {other:?}"),
    }
}

#[test]
fn an_index_out_of_bounds_names_its_thread_and_ends_the_context() {
    in_own_process(|| {
        on_each_device(|stream| {
            let device = stream.device();
            let (other, pinned, event) =
                (device.stream()?, device.pinned::<u8>(8)?, stream.event()?);
            let mut items = stream.zeros(191)?;
            let fault = fault(
                stream,
                stream.launch(no_bounds_check, Grid::blocks(3).block(64), (&mut items,)),
            );
            assert_eq!(fault.kernel, "test_kernels::runtime::no_bounds_check");
            assert_eq!(
                (fault.block, fault.thread, fault.line),
                ([2, 0, 0], [63, 0, 0], STORE_LINE)
            );
            assert!(fault.file.ends_with("runtime.rs") && fault.message.contains("191"), "{fault}");

            let later = [
                other.synchronize(),
                stream.zeros::<u8>(1).map(drop),
                stream.download(&items).map(drop),
            ];
            for error in later.map(Result::unwrap_err) {
                let text = error.to_string();
                assert!(
                    text.contains("context is lost") && text.contains("no_bounds_check"),
                    "{text}"
                );
            }
            drop((items, pinned, event, other));
            Ok(())
        });
    });
}

#[test]
fn a_panic_in_many_threads_reports_one_line_and_message() {
    in_own_process(|| {
        on_each_device(|stream| {
            let fault = fault(stream, stream.launch(insist, Grid::blocks(500), (300,)));
            assert_eq!((fault.kernel, fault.line), ("test_kernels::runtime::insist", ASSERT_LINE));
            assert!(fault.message.contains("this thread is one too many"), "{fault}");
            assert!(fault.block[0] * 256 + fault.thread[0] >= 300);
            Ok(())
        });
    });
}

fn check_long_kernel(insists: bool, line: u32, message: &str) {
    on_each_device(|stream| {
        let mut items = stream.zeros(7)?;
        let fault = fault(
            stream,
            stream.launch(long_kernel, Grid::blocks(1).block(8), (&mut items, insists)),
        );
        assert!(fault.line == line && fault.message.contains(message), "{fault}");
        Ok(())
    });
}

#[test]
fn a_long_kernel_reports_its_panic() {
    in_own_process(|| check_long_kernel(true, LONG_LINE, "it insists"));
}

#[test]
fn a_long_kernel_reports_its_index() {
    in_own_process(|| check_long_kernel(false, LONG_LINE + 1, "index 7 is out of bounds"));
}

#[test]
fn a_wild_store_names_the_kernel() {
    in_own_process(|| {
        on_each_device(|stream| {
            let launched =
                stream.launch(wild_store, Grid::blocks(1).block(1), (&mut stream.zeros(1)?,));
            let text = launched.and_then(|()| stream.synchronize()).unwrap_err().to_string();
            assert!(text.contains("wild_store"), "{text}");
            assert!(
                stream.device().is_simulator() || text.contains("CUDA_ERROR_ILLEGAL_ADDRESS"),
                "{text}"
            );
            Ok(())
        });
    });
}

#[test]
fn a_missing_gpu_is_named() {
    on_gpu(|_| {
        let count = Device::gpu_count()?;
        assert_eq!(
            Device::gpu(count).unwrap_err().to_string(),
            format!("there is no GPU {count}: the driver sees {count}")
        );
        Ok(())
    });
}

#[test]
fn ptx_that_is_missing_or_refused_is_reported() {
    use warpkit_device::abi::{Kernel, KernelInfo};

    #[warpkit_device::kernel]
    fn never_compiled() {}

    #[derive(Clone, Copy, Default)]
    struct Garbled;

    // SAFETY: it takes no arguments, and the driver refuses its PTX.
    unsafe impl Kernel for Garbled {
        type Params = ();
        const INFO: &'static KernelInfo = &KernelInfo {
            id: std::any::TypeId::of::<Self>(),
            path: "garbled",
            ptx: Some(
                ".version 7.8\n.target sm_75\n.address_size 64\n.visible .entry garbled()\n{\nfrobnicate;\n}\n",
            ),
            ..*never_compiled::INFO
        };
    }

    on_gpu(|stream| {
        assert!(matches!(
            stream.launch(never_compiled, Grid::blocks(1), ()),
            Err(Error::NoPtx { .. })
        ));
        let text = stream.launch(Garbled, Grid::blocks(1), ()).unwrap_err().to_string();
        assert!(
            ["garbled", "CUDA_ERROR_INVALID_PTX", "frobnicate"]
                .iter()
                .all(|part| text.contains(part)),
            "{text}"
        );
        Ok(())
    });
}

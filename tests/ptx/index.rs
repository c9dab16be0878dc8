// Written by `cargo xtask build-ptx`.
(0xadcd288d92964dbfu64, &[
    ("collectives", include_bytes!("collectives.sm_75.ptx.br") as &[u8]),
    ("convergence", include_bytes!("convergence.sm_75.ptx.br") as &[u8]),
    ("functions", include_bytes!("functions.sm_75.ptx.br") as &[u8]),
    ("gallery", include_bytes!("gallery.sm_75.ptx.br") as &[u8]),
    ("ordinary", include_bytes!("ordinary.sm_75.ptx.br") as &[u8]),
    ("reduce", include_bytes!("reduce.sm_75.ptx.br") as &[u8]),
    ("runtime", include_bytes!("runtime.sm_75.ptx.br") as &[u8]),
    ("segments", include_bytes!("segments.sm_75.ptx.br") as &[u8]),
    ("single_pass", include_bytes!("single_pass.sm_75.ptx.br") as &[u8]),
    ("sort", include_bytes!("sort.sm_75.ptx.br") as &[u8]),
    ("traffic", include_bytes!("traffic.sm_75.ptx.br") as &[u8]),
])

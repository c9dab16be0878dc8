// Written by `cargo xtask build-ptx`.
(0x3e9a06bbc8ca0494u64, &[
    ("by_key", include_bytes!("by_key.sm_75.ptx.br") as &[u8]),
    ("bytes", include_bytes!("bytes.sm_75.ptx.br") as &[u8]),
    ("elementwise", include_bytes!("elementwise.sm_75.ptx.br") as &[u8]),
    ("histogram", include_bytes!("histogram.sm_75.ptx.br") as &[u8]),
    ("lessons", include_bytes!("lessons.sm_75.ptx.br") as &[u8]),
    ("matmul", include_bytes!("matmul.sm_75.ptx.br") as &[u8]),
    ("reduce", include_bytes!("reduce.sm_75.ptx.br") as &[u8]),
    ("scan", include_bytes!("scan.sm_75.ptx.br") as &[u8]),
    ("segmented_reduce", include_bytes!("segmented_reduce.sm_75.ptx.br") as &[u8]),
    ("select", include_bytes!("select.sm_75.ptx.br") as &[u8]),
    ("sort", include_bytes!("sort.sm_75.ptx.br") as &[u8]),
    ("top_k", include_bytes!("top_k.sm_75.ptx.br") as &[u8]),
    ("transpose", include_bytes!("transpose.sm_75.ptx.br") as &[u8]),
])

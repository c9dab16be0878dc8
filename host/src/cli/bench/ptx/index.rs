// Written by `cargo xtask build-ptx`.
(0x0281096dc875a273u64, &[
    ("geometry", include_bytes!("geometry.sm_75.ptx.br") as &[u8]),
])

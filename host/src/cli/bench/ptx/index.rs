// Written by `cargo xtask build-ptx`.
(0x999a47ddb76514f0u64, &[
    ("geometry", include_bytes!("geometry.sm_75.ptx.br") as &[u8]),
])

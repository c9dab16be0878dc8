//! The signs of slow code, which no tuned kernel may show.

use super::{Entry, opcodes};

/// The starts of the paths of kernels that stream through memory, and so must use 16-byte accesses.
const STREAMING: &[&str] = &[
    "gpu_kernels::bytes",
    "gpu_kernels::elementwise::builtin",
    "gpu_kernels::reduce",
    "gpu_kernels::scan",
    "gpu_kernels::select",
    "gpu_kernels::by_key",
    "gpu_kernels::matmul::tiled",
    "gpu_kernels::top_k::of_32_bits::minima",
    "gpu_kernels::histogram",
    "gpu_kernels::segmented_reduce",
];

/// The ends of the paths of those whose rows start anywhere, so that lanes move neighbouring items.
const ITEM_BY_ITEM: &[&str] = &["::unaligned", "_short_rows"];

fn is_tuned(path: &str) -> bool {
    path.starts_with("gpu_kernels::") && !path.starts_with("gpu_kernels::lessons::")
}

/// The tuned kernels that spill registers, by the report of `ptxas --verbose`.
pub fn spills(report: &str, arch: u32) -> Vec<String> {
    let functions = report.split("Function properties for ").skip(1);
    let faults = functions.filter_map(|properties| {
        let mut lines = properties.lines();
        let (path, usage) = (lines.next()?.replace('$', "::"), lines.next()?.trim());
        (is_tuned(&path) && !usage.contains(" 0 bytes spill stores"))
            .then(|| format!("{path} spills registers on sm_{arch}: {usage}"))
    });
    faults.collect()
}

pub fn slow_code(Entry { path, text }: &Entry) -> Vec<String> {
    let mut faults = Vec::new();
    if !is_tuned(path) {
        return faults;
    }
    if opcodes(text).any(|opcode| opcode == ".local") {
        faults.push(format!(
            "{path} uses local memory: an array has an index that is not constant, or a panic \
             formats a value"
        ));
    }
    if let Some(opcode) = opcodes(text).find(|opcode| is_generic_access(opcode)) {
        faults.push(format!("{path} has an access that names no memory space: {opcode}"));
    }
    let streams = STREAMING.iter().any(|start| path.starts_with(start))
        && !ITEM_BY_ITEM.iter().any(|end| path.ends_with(end));
    if streams && !opcodes(text).any(is_wide_global) {
        faults.push(format!("{path} has no 16-byte access to global memory"));
    }
    faults
}

/// A pattern that matches nothing checks nothing.
pub fn unused_patterns(entries: &[Entry]) -> impl Iterator<Item = String> {
    let unused =
        STREAMING.iter().filter(|start| !entries.iter().any(|e| e.path.starts_with(*start)));
    unused.map(|start| format!("{start} is listed as streaming, but no kernel's path starts so"))
}

fn is_generic_access(opcode: &str) -> bool {
    let spaces = [".global", ".shared", ".local", ".param", ".const"];
    ["ld.", "st.", "atom.", "red."].iter().any(|access| opcode.starts_with(access))
        && !spaces.iter().any(|space| opcode.contains(space))
}

fn is_wide_global(opcode: &str) -> bool {
    let of = |vector, bits| opcode.contains(vector) && opcode.ends_with(bits);
    opcode.contains(".global") && (of(".v4.", "32") || of(".v2.", "64"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slow_code_is_found_in_tuned_kernels_only() {
        let faults = |path: &str, text| slow_code(&Entry { path: path.into(), text }).len();
        let slow = ".local .b8 depot[8];\n{ @%p1 ld.b32 %r1, [%rd1]; }";
        assert_eq!(faults("gpu_kernels::a::b", slow), 2);
        assert_eq!(faults("gpu_kernels::lessons::b", slow), 0);
        assert_eq!(faults("gpu_kernels::a::b", "ld.acquire.gpu.global.b32 %r1, [%rd1];"), 0);
        let narrow =
            |kernel| faults(&format!("gpu_kernels::matmul::tiled::{kernel}"), "ld.global.b32");
        assert_eq!(["aligned", "unaligned"].map(narrow), [1, 0]);
    }

    #[test]
    fn only_16_bytes_are_wide() {
        let opcodes =
            ["ld.global.nc.v4.b32", "st.global.v2.b64", "ld.global.v2.b32", "ld.shared.v4.b32"];
        assert_eq!(opcodes.map(is_wide_global), [true, true, false, false]);
    }

    #[test]
    fn spills_are_read_from_the_report() {
        let report = |bytes| {
            format!(
                "ptxas info    : Function properties for gpu_kernels$a$b\n    \
                 0 bytes stack frame, {bytes} bytes spill stores, {bytes} bytes spill loads\n"
            )
        };
        assert_eq!([0, 40].map(|bytes| spills(&report(bytes), 90).len()), [0, 1]);
    }
}

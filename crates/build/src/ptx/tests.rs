use super::{Program, jumps::LONG_ENTRY_LINES};
use crate::Error;

/// rustc's output in small, with `hash` wherever the folder of the sources leaves a trace.
fn raw(hash: &str, other_entries: &str) -> String {
    format!(
        "//
.version 7.8
.target sm_75
.address_size 64
.extern .func missing
(
)
;
.entry private{hash}
(
	.param .align 8 .b8 private{hash}_param_0[16]
)
;
.global .align 1 .b8 text{hash}[2] = {{104, 105}};
.global .align 8 .u64 pointer{hash}[1] = {{generic(text{hash})}};
.global .align 1 .b8 unused[1];
.visible .global .align 8 .b8 warpkit_source_hash[8] = {{1, 2}};
{other_entries}
.entry private{hash}( // @private
	.param .align 8 .b8 private{hash}_param_0[16]
)
{{
	// warpkit.kernel demo::first 32 8 1 2 16
$L__BB{hash}_1:
	{{ // callseq {hash}
	mov.b64 %rd1, pointer{hash};
}}
	mov.u32 %r1, warpkit_shared_1024_16_site{hash};
	mov.u32 %r2, warpkit_shared_1024_16_site{hash};
	bra.uni $L__BB{hash}_1;
}}
"
    )
}

fn entry(marker: &str, body: &str) -> String {
    format!(".entry other()\n{{\n\t// warpkit.kernel {marker}\n{body}\n}}\n")
}

fn link(raw: &str) -> Result<String, Error> {
    let program = Program::parse(raw, "")?;
    program.link(program.kernels())
}

#[test]
fn a_module_holds_what_its_kernels_reach_under_plain_names() {
    let expected = "\
.version 7.8
.target sm_75
.address_size 64

.shared .align 16 .b8 shared_1[1024];
.global .align 1 .b8 _unnamed_2[2] = {104, 105};
.global .align 8 .u64 _unnamed_0[1] = {generic(_unnamed_2)};

.visible .entry demo$first(
	.param .align 8 .b8 param_0[16]
)
.reqntid 32, 8, 1
.minnctapersm 2
{
$L_0:
	{
	mov.b64 %rd1, _unnamed_0;
	}
	mov.u32 %r1, shared_1;
	mov.u32 %r2, shared_1;
	bra.uni $L_0;
}
";
    assert_eq!(link(&raw("1", "")).unwrap(), expected);
    assert_eq!(link(&raw("77", ".entry unmarked()\n{\n\tret;\n}")).unwrap(), expected);
}

#[test]
fn an_exported_number_is_read_though_its_zero_bytes_are_left_out() {
    let program = Program::parse(&raw("1", ""), "").unwrap();
    assert_eq!(program.exported_u64("warpkit_source_hash"), Some(0x0201));
    assert_eq!(program.exported_u64("absent"), None);
}

#[test]
fn a_kernel_that_could_not_load_is_refused() {
    let refusal = |marker, body| link(&raw("1", &entry(marker, body))).unwrap_err().to_string();
    let shared = "mov.u32 %r1, warpkit_shared_49150_16_a;\nmov.u32 %r1, warpkit_shared_1_16_b;";
    assert!(refusal("demo::big 0 0 0 0 0", shared).contains("`demo::big` declares 49153 bytes"));
    assert!(refusal("demo::c 0 0 0 0 0", "call.uni missing, ();").contains("uses `missing`"));
    assert!(refusal("demo::first 0 0 0 0 0", "").contains("both called `demo::first`"));
    assert!(refusal("demo::sized 0 0 0 0 8", "").contains("a launch passes [8]"));
    assert!(refusal("demo::größe 0 0 0 0 0", "").contains("only ASCII"));
}

#[test]
fn shared_memory_is_limited_for_each_kernel_not_for_the_module() {
    let full = entry("demo::full 0 0 0 0 0", "mov.u32 %r1, warpkit_shared_49152_16_a;");
    assert!(link(&raw("1", &full)).unwrap().contains("[49152];"));
}

#[test]
fn a_long_entry_jumps_to_its_panics() {
    let function = |name, mark, body: &str| {
        format!(".func {name}(\n.param .b64 {name}_param_0\n)\n{mark}\n{{\n{body}\n}}\n")
    };
    let call = |name| {
        format!(
            "{{\n.param .b64 param0;\nst.param.b64 \t[param0], %rd1;\ncall.uni {name}, (param0);\n}}\n"
        )
    };
    let module = |padding| {
        let outer = format!("ld.param.b64 \t%rd1, [outer_param_0];\n{}", call("inner"));
        let calls = ["outer", "returns", "framed", "outer"].map(call).concat();
        let items = [
            function("outer", ".noreturn", &outer),
            function("inner", ".noreturn", "trap;"),
            function("framed", ".noreturn", ".local .b8 frame[8];"),
            function("returns", "", "ret;"),
            entry("demo::long 0 0 0 0 0", &(calls + &"add.s32 %r1, %r1, 1;\n".repeat(padding))),
        ];
        link(&raw("1", &items.concat())).unwrap()
    };
    assert_eq!(module(0).matches("call.uni").count(), 5);

    let long = module(LONG_ENTRY_LINES);
    assert_eq!(long.matches("call.uni").count(), 2);
    assert_eq!(long.matches("\tmov.b64 %jump0_0, %rd1;\n\tbra.uni $L_0;\n").count(), 2);
    let copies = "$L_0:\n\t{\n\tmov.b64 %rd1, %jump0_0;\n\t{\n\tmov.b64 %jump1_0, %rd1;\n\
        \tbra.uni $L_1;\n\t}\n\t}\n$L_1:\n\t{\n\ttrap;\n\t}\n}\n";
    assert!(long.ends_with(copies), "{}", &long[long.len() - 200..]);
}

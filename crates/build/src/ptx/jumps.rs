//! Turns a long entry's calls that never return, which are mostly panics, into jumps.
//!
//! ptxas takes about a third longer over a kernel that has any call, and users wait for that at its
//! first launch. Each callee is copied once to the end of the entry, in a scope of its own.

use super::item::{Item, words};

/// A shorter entry compiles quickly anyway, and keeps its calls: jumps can cost a few registers.
pub(super) const LONG_ENTRY_LINES: usize = 7000;
/// Tells a reader of the entry where its own code ends.
const COPIES_FOLLOW: &str = "\t// warpkit.callees\n";

/// `find` gives a function that may be copied, by its name.
pub(super) fn replace_calls<'a>(entry: &mut Item, find: impl Fn(&str) -> Option<&'a Item>) {
    if entry.body.lines().count() < LONG_ENTRY_LINES {
        return;
    }
    let (find, mut callees) = (|name: &str| find(name).filter(|item| can_copy(item)), Vec::new());
    let mut body = with_jumps(&entry.body, find, &mut callees);
    let (mut registers, mut next) = (String::new(), 0);
    body.extend((!callees.is_empty()).then_some(COPIES_FOLLOW));
    while let Some(&callee) = callees.get(next) {
        let lines = callee.body.lines().map(|line| match parameter_load(line, callee) {
            Some((to, index)) => format!("\tmov.b64 {to}, %jump{next}_{index};\n"),
            None => format!("{line}\n"),
        });
        let copy = with_jumps(&lines.collect::<String>(), find, &mut callees);
        body += &format!("$L_jump{next}:\n\t{{\n{copy}\t}}\n");
        for index in 0..callee.head.matches(".param").count() {
            registers += &format!("\t.reg .b64 %jump{next}_{index};\n");
        }
        next += 1;
    }
    entry.body = registers + &body;
}

/// Whether it never returns, has no stack frame, and takes only whole words.
fn can_copy(function: &Item) -> bool {
    let Item { name, head, body, .. } = function;
    let mut parameter_uses = body.lines().filter(|line| line.contains(&format!("{name}_param_")));
    head.contains(".noreturn")
        && !body.is_empty()
        && !body.contains(".local")
        && head.matches(".param").count() == head.matches(".param .b64 ").count()
        && parameter_uses.all(|line| parameter_load(line, function).is_some())
}

/// The register and the parameter's index in `ld.param.b64 %rd1, [function_param_0];`.
fn parameter_load<'a>(line: &'a str, function: &Item) -> Option<(&'a str, usize)> {
    let (to, from) = line.strip_prefix("\tld.param.b64 ")?.split_once(", [")?;
    let index = from.strip_prefix(&function.name)?.strip_prefix("_param_")?.strip_suffix("];")?;
    Some((to.trim(), index.parse().ok()?))
}

/// `body`, with jumps to the copies that are numbered by their place in `callees`.
fn with_jumps<'a>(
    body: &str,
    find: impl Fn(&str) -> Option<&'a Item>,
    callees: &mut Vec<&'a Item>,
) -> String {
    let (mut lines, mut since_call) = (Vec::<String>::new(), 0);
    for line in body.lines() {
        lines.push(format!("{line}\n"));
        let Some(call) = line.strip_prefix("\tcall.uni ").or(line.strip_prefix("\tcall ")) else {
            continue;
        };
        if let Some(callee) = words(call).next().and_then(&find) {
            let known = callees.iter().position(|known| known.name == callee.name);
            let number = known.unwrap_or(callees.len());
            callees.extend(known.is_none().then_some(callee));
            for line in &mut lines[since_call..] {
                if let Some(store) = line.strip_prefix("\tst.param.b64 \t[param") {
                    *line = format!("\tmov.b64 %jump{number}_{}", store.replacen(']', "", 1));
                } else if line.starts_with("\t.param ") {
                    line.clear();
                } else if line.starts_with("\tcall") {
                    *line = format!("\tbra.uni $L_jump{number};\n");
                }
            }
        }
        since_call = lines.len();
    }
    lines.concat()
}

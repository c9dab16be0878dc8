//! Turns rustc's PTX into modules that a driver can load.

mod calls;
mod formatters;
mod item;
mod jumps;
mod kernel;
mod link;
mod miscompiles;
#[cfg(test)]
mod tests;

use crate::Error;
use item::{Item, Kind};
pub use kernel::Kernel;
use std::collections::HashMap;

/// The PTX of a whole crate, taken apart.
#[derive(Debug)]
pub struct Program {
    header: String,
    /// Functions and variables, by rustc's name for them.
    items: HashMap<String, Item>,
    kernels: Vec<Kernel>,
    /// The functions and entries that LLVM got wrong, and what they do.
    miscompiled: HashMap<String, &'static str>,
}

impl Program {
    pub(crate) fn parse(text: &str, llvm_ir: &str) -> Result<Self, Error> {
        let (header, all) = item::split(text)?;
        let (mut items, mut kernels) = (HashMap::<String, Item>::new(), Vec::new());
        for item in all {
            if item.kind == Kind::Entry {
                kernels.extend(Kernel::from_entry(item)?);
            } else if items.get(&item.name).is_none_or(|known| known.kind == Kind::Declaration) {
                items.insert(item.name.clone(), item);
            }
        }
        formatters::cut(&mut items);
        let miscompiled = miscompiles::find(llvm_ir);
        // The linker has to meet a miscompiled function by its name.
        let sound = |name: &str| items.get(name).filter(|_| !miscompiled.contains_key(name));
        kernels.iter_mut().for_each(|kernel| jumps::replace_calls(&mut kernel.entry, sound));
        kernels.sort_by(|a, b| a.path().cmp(b.path()));
        match kernels.windows(2).find(|pair| pair[0].path() == pair[1].path()) {
            Some(pair) => Err(Error::DuplicateKernel(pair[0].path().into())),
            None => Ok(Self { header, items, kernels, miscompiled }),
        }
    }

    /// The kernels, in the order of their paths.
    pub fn kernels(&self) -> &[Kernel] {
        &self.kernels
    }

    /// The text of a module that holds `kernels` and what they use, and nothing else.
    ///
    /// Variables and functions come first. Each entry then starts a line with `.visible .entry`,
    /// opens its body with a line `{`, and ends at the next `}` that starts a line. The text
    /// depends neither on the crate's other kernels nor on the folder that it was built in.
    pub fn link<'a>(
        &'a self,
        kernels: impl IntoIterator<Item = &'a Kernel>,
    ) -> Result<String, Error> {
        link::link(self, &kernels.into_iter().collect::<Vec<_>>())
    }

    /// The value of the `u64` that the crate exports as `name`.
    pub fn exported_u64(&self, name: &str) -> Option<u64> {
        let Some((_, value)) = self.items.get(name)?.head.split_once('=') else { return Some(0) };
        let numbers = value.split([' ', '{', '}', ',', ';', '\n']).filter(|n| !n.is_empty());
        // Either one number, which LLVM may print signed, or bytes with the low one first.
        numbers.rev().try_fold(0, |high: u64, n| Some(high << 8 | n.parse::<i128>().ok()? as u64))
    }
}

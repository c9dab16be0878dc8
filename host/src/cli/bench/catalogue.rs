//! Which cases a command line asks for.

use anyhow::{Context, Result, ensure};

use super::{
    Bench,
    case::Case,
    families::{FAMILIES, sim_reduce},
};

const SIZES: [&str; 5] = ["2^12", "2^16", "2^20", "2^24", "2^28"];
const WIDE_SIZES: [usize; 4] = [1000, 77_777, 3_000_001, 200_000_033];
/// Enough to show a kernel's rate, for a type that differs from another only in its arithmetic.
const FEW_SIZES: [usize; 2] = [3_000_001, 50_000_017];

/// Cases that are scored together. In their names, `*` stands for each of the usual sizes, and `+`
/// for a few.
pub struct Family {
    pub name: &'static str,
    /// The ratio to the best peer that it aims at. Without one it is outside the overall score.
    pub target: Option<f64>,
    pub cases: &'static [&'static str],
    /// The cases of `--wide`. Any operation here or in `cases` can be asked for at any size.
    pub wide: &'static [&'static str],
    /// Times the case and checks its result.
    pub run: fn(&Bench) -> Result<()>,
}

pub struct Entry {
    pub family: &'static Family,
    pub case: Case,
}

impl Family {
    fn has(&self, wanted: &Case) -> bool {
        let mut known = self.cases.iter().chain(self.wide).flat_map(|name| name.parse::<Case>());
        let form = |case: &Case| (case.descending, case.in_place);
        known.any(|case| case.operation == wanted.operation && form(&case) == form(wanted))
    }

    fn names(&self, wide_seed: Option<u64>) -> Vec<String> {
        let mut random = wide_seed.map(fastrand::Rng::with_seed);
        let patterns = if random.is_some() { self.wide } else { self.cases };
        let expand = |pattern: &&str| {
            let sizes = match &mut random {
                _ if pattern.contains('+') => FEW_SIZES.map(|size| size.to_string()).to_vec(),
                _ if !pattern.contains('*') => return vec![pattern.to_string()],
                None => SIZES.map(String::from).to_vec(),
                Some(random) => {
                    let drawn = (10.0 + 17.0 * random.f64()).exp2() as usize;
                    WIDE_SIZES.iter().chain([&drawn]).map(usize::to_string).collect()
                }
            };
            sizes.iter().map(|size| pattern.replace(['*', '+'], size)).collect()
        };
        patterns.iter().flat_map(expand).collect()
    }
}

/// The cases that `filters` name, or all those that time the device.
pub fn select(filters: &[String], wide_seed: Option<u64>) -> Result<Vec<Entry>> {
    if filters.is_empty() {
        return listed(wide_seed, |family, _| family.name != sim_reduce::FAMILY.name);
    }
    let mut entries: Vec<Entry> = Vec::new();
    for filter in filters {
        let found = if FAMILIES.iter().any(|family| family.name == filter) {
            listed(wide_seed, |family, _| family.name == filter)?
        } else if filter
            .split_once('/')
            .is_some_and(|(head, rest)| !head.is_empty() && !rest.is_empty())
        {
            vec![named(filter)?]
        } else {
            listed(wide_seed, |_, name| name.contains(filter))?
        };
        ensure!(!found.is_empty(), "no case matches `{filter}`: --list shows them");
        for entry in found {
            if entries.iter().all(|known| known.case.name != entry.case.name) {
                entries.push(entry);
            }
        }
    }
    Ok(entries)
}

fn listed(wide_seed: Option<u64>, keep: impl Fn(&Family, &str) -> bool) -> Result<Vec<Entry>> {
    FAMILIES
        .iter()
        .flat_map(|family| family.names(wide_seed).into_iter().map(move |name| (family, name)))
        .filter(|(family, name)| keep(family, name))
        .map(|(family, name)| Ok(Entry { family, case: name.parse()? }))
        .collect()
}

fn named(name: &str) -> Result<Entry> {
    let case: Case = name.parse()?;
    let family = FAMILIES.iter().find(|family| family.has(&case));
    Ok(Entry {
        family: family.with_context(|| format!("there is no operation for `{name}`"))?,
        case,
    })
}

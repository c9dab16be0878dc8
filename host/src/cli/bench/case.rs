//! Case names. Their grammar is in `peers/README.md`.

use std::str::FromStr;

use anyhow::{Context, Error, Result, bail, ensure};

use super::data::Distribution;

const TYPES: [&str; 9] = ["u8", "u32", "i32", "u64", "i64", "f16", "bf16", "f32", "f64"];

/// A name taken apart, as the programs in `peers/` also do.
#[derive(Clone, Debug)]
pub struct Case {
    pub name: String,
    /// Without the endings `_descending` and `_in_place`.
    pub operation: String,
    pub descending: bool,
    pub in_place: bool,
    /// `f32` unless the name has another.
    pub item_type: String,
    /// The number after the type, as in `histogram_f32_256`, or that ends the operation: `top100_f32`.
    pub parameter: Option<usize>,
    pub shape: String,
    pub distribution: Distribution,
    pub unaligned: bool,
}

impl FromStr for Case {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let [head, shape, variants @ ..] = &name.split('/').collect::<Vec<_>>()[..] else {
            bail!("{name} has no size: write it like sum_f32/2^20");
        };
        let words: Vec<_> = head.split('_').collect();
        let type_at = words.iter().position(|word| TYPES.contains(word)).unwrap_or(words.len());
        let numbered = words[..type_at].join("_");
        let operation = numbered.trim_end_matches(|letter: char| letter.is_ascii_digit());
        let parameter = match &words[type_at..] {
            [] | [_] => &numbered[operation.len()..],
            [_, parameter] => parameter,
            _ => bail!("{name} has more than one parameter"),
        };
        let (operation, in_place) = without_ending(operation, "_in_place");
        let (operation, descending) = without_ending(operation, "_descending");
        let mut distribution = Distribution::Uniform;
        for variant in variants.iter().filter(|&&variant| variant != "unaligned") {
            distribution = variant.parse()?;
        }
        Ok(Self {
            name: name.into(),
            operation: operation.into(),
            descending,
            in_place,
            item_type: words.get(type_at).unwrap_or(&"f32").to_string(),
            parameter: (!parameter.is_empty()).then(|| number(parameter)).transpose()?,
            shape: shape.to_string(),
            distribution,
            unaligned: variants.contains(&"unaligned"),
        })
    }
}

impl Case {
    /// The sizes of a shape such as `2^20` or `10007x5003`.
    pub fn dimensions(&self) -> Result<Vec<usize>> {
        self.shape.split('x').map(size).collect()
    }
}

fn without_ending<'a>(text: &'a str, ending: &str) -> (&'a str, bool) {
    text.strip_suffix(ending).map_or((text, false), |rest| (rest, true))
}

pub fn number(text: &str) -> Result<usize> {
    let number = text.parse().ok().filter(|number| (1..=1 << 40).contains(number));
    number.with_context(|| format!("`{text}` is not a number from 1 to 2^40"))
}

fn size(text: &str) -> Result<usize> {
    let Some(exponent) = text.strip_prefix("2^") else { return number(text) };
    let exponent: u32 = exponent.parse().with_context(|| format!("`{text}` is not a size"))?;
    ensure!(exponent <= 40, "`{text}` is over 2^40");
    Ok(1 << exponent)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_come_apart() {
        for (name, operation, item_type, parameter) in [
            ("sum_bf16/2^20", "sum", "bf16", None),
            ("histogram_f32_4096/7", "histogram", "f32", Some(4096)),
            ("top100_u32/7", "top", "u32", Some(100)),
            ("reduce_by_key_run37/7", "reduce_by_key_run", "f32", Some(37)),
        ] {
            let case: Case = name.parse().unwrap();
            assert_eq!(
                (&*case.operation, &*case.item_type, case.parameter),
                (operation, item_type, parameter)
            );
        }
        let case: Case = "sort_descending_in_place_u32/7".parse().unwrap();
        assert_eq!((&*case.operation, case.descending, case.in_place), ("sort", true, true));
        let case: Case = "transpose/2^4x3/few-valued/unaligned".parse().unwrap();
        assert_eq!(case.dimensions().unwrap(), [16, 3]);
        assert_eq!((case.distribution, case.unaligned), (Distribution::FewValued, true));
    }

    #[test]
    fn bad_names_are_refused() {
        for name in ["sum_f32", "sum_f32/2^64", "sum_f32/0", "sum_f32/7/odd", "top_f32_k/7"] {
            assert!(name.parse().and_then(|case: Case| case.dimensions()).is_err(), "{name}");
        }
    }
}

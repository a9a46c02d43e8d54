//! Words that stand for the labels 1 and 0.

use super::records::Records;

/// Each spelling of 1, with its 0.
const SPELLINGS: [[&str; 2]; 4] = [["yes", "no"], ["true", "false"], ["y", "n"], ["t", "f"]];
/// The records below the first that show how a table spells its labels.
const SAMPLE_RECORDS: usize = 40;

/// For a message about a table that holds such words.
pub(crate) const HINT: &str =
    "; to fill labels such as yes and no, use lr complete --loss logistic";

/// The value of a label word, in any letter case, and the number of its spelling.
pub(crate) fn parse(text: &str) -> Option<(f64, usize)> {
    let place =
        SPELLINGS.as_flattened().iter().position(|w| w.eq_ignore_ascii_case(text.trim()))?;
    Some((f64::from(place % 2 == 0), place / 2))
}

/// Which spellings the next records use.
#[derive(Clone, Copy, Default)]
pub(crate) struct Spellings([bool; SPELLINGS.len()]);

impl Spellings {
    pub fn after(mut records: Records<'_>) -> Self {
        let mut used = Self::default();
        for _ in 0..SAMPLE_RECORDS {
            if !records.advance().unwrap_or(false) {
                break;
            }
            let words = (0..records.fields.len()).filter_map(|field| parse(&records.field(field)));
            words.for_each(|(_, spelling)| used.0[spelling] = true);
        }
        used
    }

    pub fn any(self) -> bool {
        self.0.contains(&true)
    }

    /// Whether `text` is one letter that the records do not use as a label: a column called `y`.
    pub fn is_name(self, text: &str) -> bool {
        text.trim().len() == 1 && parse(text).is_some_and(|(_, spelling)| !self.0[spelling])
    }
}

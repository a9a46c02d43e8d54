//! Noticing a list of pairs whose column ids come before its row ids.

use super::layout::Layout;
use crate::Problem;

/// Words that usually head row ids, and column ids.
pub(super) const ROLES: [&[&str]; 2] = [
    &["row", "i", "user", "customer", "sample"],
    &["col", "column", "j", "item", "movie", "film", "product", "feature", "variable"],
];
/// All of the first lines are tried both ways, and then one in [`STRIDE`]. That judges a short
/// list whole, and a long one at little cost however it is sorted.
const FIRST_LINES: usize = 1024;
const STRIDE: usize = 64;

/// How the ids of a sample of lines match, as they stand and swapped.
#[derive(Default)]
pub(super) struct Evidence {
    lines: usize,
    as_given: usize,
    swapped: usize,
    /// Lines that match when swapped, and in neither id as they stand.
    only_swapped: usize,
}

impl Evidence {
    pub fn samples(line: usize) -> bool {
        line < FIRST_LINES || line.is_multiple_of(STRIDE)
    }

    /// Takes whether each id of a line is known, as it stands and swapped.
    pub fn observe(&mut self, as_given: [bool; 2], swapped: [bool; 2]) {
        self.lines += 1;
        self.as_given += usize::from(as_given == [true; 2]);
        self.swapped += usize::from(swapped == [true; 2]);
        self.only_swapped += usize::from(swapped == [true; 2] && as_given == [false; 2]);
    }

    pub fn merge(&mut self, other: &Self) {
        self.lines += other.lines;
        self.as_given += other.as_given;
        self.swapped += other.swapped;
        self.only_swapped += other.only_swapped;
    }

    /// A refusal where a swap is clear, and a warning where it is only likely: numbered ids
    /// overlap, so new rows at known columns can look just like swapped ones.
    pub fn judge(
        &self,
        layout: &Layout<'_>,
        [first, second]: [usize; 2],
        has_header: bool,
    ) -> Result<Option<String>, Problem> {
        let is_named_so = has_header
            && heads(&layout.names[first], ROLES[1])
            && heads(&layout.names[second], ROLES[0]);
        let Self { lines, as_given, swapped, only_swapped } = *self;
        let reason = match swapped > as_given {
            true => format!(
                "of {lines} lines tried, {as_given} match the model as they stand and {swapped} \
                 when swapped"
            ),
            false => "the header says so".into(),
        };
        let (a, b) = (first + 1, second + 1);
        let message = format!(
            "the column ids seem to come before the row ids, as {reason}; give --columns {b},{a} \
             to read them so, or --columns {a},{b} if the order is right"
        );
        if swapped > as_given && (is_named_so || 2 * only_swapped > lines) {
            return Err(Problem::content(message));
        }
        let mends_most = swapped > as_given && 2 * (swapped - as_given) > lines - as_given;
        Ok((mends_most || (is_named_so && swapped == as_given && swapped > 0)).then_some(message))
    }
}

/// Whether `name` is one of `words`, as `Users`, `user_id` and `userId` are `user`.
fn heads(name: &str, words: &[&str]) -> bool {
    let lower = name.to_ascii_lowercase();
    words.contains(&lower.trim_end_matches("id").trim_end_matches([' ', '_', '-', '.', 's']))
}

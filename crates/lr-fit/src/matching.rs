//! Pairing the rows or columns of two tables.

use lr_io::Labels;

/// For each id of `wanted`, its position in `given`.
///
/// Ids are looked up if both sides have names, or if the names of `given` spell the numbers of
/// `wanted`, as those of triplets do. Otherwise they pair by position, and the error says how the
/// counts of `noun` differ.
pub(crate) fn positions(
    wanted: &Labels,
    given: &Labels,
    noun: &str,
) -> Result<Vec<Option<usize>>, String> {
    let within =
        |part: &Labels, whole: &Labels| part.iter().all(|id| whole.position(&id).is_some());
    if given.is_named() && (wanted.is_named() || within(given, wanted) || within(wanted, given)) {
        return Ok(wanted.iter().map(|id| given.position(&id)).collect());
    }
    if wanted.len() == given.len() {
        return Ok((0..wanted.len()).map(Some).collect());
    }
    Err(format!("{} expected, {} given", crate::summary::counted(wanted.len(), noun), given.len()))
}

//! The archives of `scipy.sparse.save_npz`.

use lr_core::Triplets;

use super::archive::Members;
use crate::listed::Listed;
use crate::{Dataset, Labels, Problem, ReadOptions, error::excerpt, limits};

pub(super) fn read(members: &mut Members, options: &ReadOptions) -> Result<Dataset, Problem> {
    let format = members.array("format")?.text()?;
    let [nrows, ncols] = members.indices("shape", limits::MAX_DIMENSION + 1)?[..] else {
        return Err(Problem::content("the sparse array is not 2-dimensional"));
    };
    let (nrows, ncols) = (u64::from(nrows), u64::from(ncols));
    let mut values = members.array("data")?.numbers()?;
    super::blank_declared(&mut values, options);
    limits::check_sparse(nrows, ncols, values.len() as u64)?;
    let (rows, cols) = match format.as_str() {
        "coo" => (members.indices("row", nrows)?, members.indices("col", ncols)?),
        "csr" => (expand(members, nrows, values.len())?, members.indices("indices", ncols)?),
        "csc" => (members.indices("indices", nrows)?, expand(members, ncols, values.len())?),
        other => {
            let other = excerpt(other);
            return Err(Problem::content(format!(
                "the sparse format \"{other}\" is not supported; save it with .tocsr()"
            )));
        }
    };
    if rows.len() != values.len() || cols.len() != values.len() {
        return Err(Problem::content("the sparse matrix's indices and data differ in length"));
    }
    let listed = Listed::of(Triplets { rows, cols, values })?;
    let labels = [nrows, ncols].map(|len| Labels::numbered(0, len as usize));
    let cells = listed.finish(&labels, options.duplicates)?;
    Ok(Dataset::new(cells, labels, &format!("a SciPy sparse archive ({format})")))
}

/// Each stored value's index along the compressed axis.
fn expand(members: &mut Members, len: u64, stored: usize) -> Result<Vec<u32>, Problem> {
    let starts = members.indices("indptr", stored as u64 + 1)?;
    if starts.len() as u64 != len + 1 || starts[0] != 0 || !starts.is_sorted() {
        return Err(Problem::content("\"indptr\" does not fit the sparse matrix's shape"));
    }
    let mut indices = Vec::with_capacity(stored);
    for (&end, index) in starts[1..].iter().zip(0..) {
        indices.resize(end as usize, index);
    }
    Ok(indices)
}

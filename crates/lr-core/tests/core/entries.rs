use std::collections::BTreeMap;

use lr_core::faer::mat;
use lr_core::{Axis, Duplicates, Entries, Error, Triplets};
use proptest::prelude::*;

use crate::support::seeded;

fn build(cells: &[(u32, u32, f64)], duplicates: Duplicates) -> Result<Entries, Error> {
    let mut triplets = Triplets::default();
    cells.iter().for_each(|&(row, col, value)| triplets.push(row, col, value));
    Entries::from_triplets(7, 9, triplets, duplicates)
}

#[test]
fn a_repeated_cell_is_refused_averaged_or_replaced_but_never_summed() {
    let cells = [(0, 0, 1.0), (0, 1, 2.0), (0, 0, 3.0)];
    let refusal = build(&cells, Duplicates::default()).unwrap_err();
    assert_eq!(refusal, Error::Duplicate { row: 0, col: 0, first: 0, second: 2 });
    assert!(refusal.to_string().contains("1 and 3"));
    assert_eq!(build(&cells, Duplicates::Mean).unwrap().values(), [2.0, 2.0]);
    assert_eq!(build(&cells, Duplicates::Last).unwrap().values(), [3.0, 2.0]);
}

#[test]
fn a_repeat_in_sorted_input_is_refused() {
    let refusal = build(&[(0, 0, 1.0), (2, 1, 2.0), (2, 1, 2.0)], Duplicates::Refuse).unwrap_err();
    assert_eq!(refusal, Error::Duplicate { row: 2, col: 1, first: 1, second: 2 });
}

#[test]
fn bad_cells_are_refused() {
    let refusal = |cell| build(&[cell], Duplicates::Refuse).unwrap_err();
    assert_eq!(refusal((7, 0, 1.0)), Error::Outside { row: 7, col: 0, shape: (7, 9) });
    assert_eq!(refusal((0, 9, 1.0)), Error::Outside { row: 0, col: 9, shape: (7, 9) });
    assert!(matches!(refusal((1, 2, f64::NAN)), Error::NotFinite { row: 1, col: 2, .. }));
    assert_eq!(build(&[], Duplicates::Refuse).unwrap().problem().check(), Err(Error::Empty));
}

#[test]
fn zero_is_a_measurement_and_nan_is_a_hole() {
    let entries = Entries::from_dense(mat![[0.0, f64::NAN], [3.0, 4.0]].as_ref()).unwrap();
    assert_eq!(entries.iter().collect::<Vec<_>>(), [(0, 0, 0.0), (1, 0, 3.0), (1, 1, 4.0)]);
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn cells_in_any_order_come_out_by_row_and_by_column(
        cells in prop::collection::vec((0..7u32, 0..9u32, -9.0..9.0), 0..60),
    ) {
        let entries = build(&cells, Duplicates::Last).unwrap();
        for axis in [Axis::Rows, Axis::Columns] {
            let expected: BTreeMap<_, _> =
                cells.iter().map(|&(i, j, value)| (axis.first((i, j)), value)).collect();
            let lines = entries.mask().lines(axis);
            let places =
                (0..lines.count()).flat_map(|i| lines.line(i).iter().map(move |&j| (i as u32, j)));
            let found: Vec<_> = places.zip(entries.values_along(axis).iter().copied()).collect();
            prop_assert_eq!(found, Vec::from_iter(expected));
        }
    }
}

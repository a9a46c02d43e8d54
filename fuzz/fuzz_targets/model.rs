//! The model loader, and the uses of a model that it accepts.

#![no_main]

use lr_fit::{Duplicates, End, Entries, Model, Table, Triplets};
use lr_fuzz::{discard, file, with_checksums};
use lr_io::Labels;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(model) = Model::load(file(&with_checksums(bytes), ".npz")) else { return };
    let intervals = model.intervals(0.9).ok();
    let mut row = vec![0.0; model.columns().len()];
    model.predict(None, None);
    for i in 0..model.rows().len() {
        model.predict(i, None);
        model.predict_row(i, &mut row);
        intervals.iter().for_each(|intervals| intervals.row(i, End::Upper, &mut row));
    }
    model.recommend(2, Vec::new()).for_each(drop);
    let mut cells = Triplets::default();
    (0..row.len() as u32).step_by(2).for_each(|j| cells.push(0, j, f64::from(j % 4 / 2)));
    let known = Entries::from_triplets(1, row.len(), cells, Duplicates::Refuse).unwrap();
    let ids = Labels::numbered(1, 1);
    if let Ok(new) = model.transform(Table::new(&known, &ids, model.columns()).unwrap()) {
        new.predict_row(0, &mut row);
    }
    model.write(&mut discard()).unwrap();
});

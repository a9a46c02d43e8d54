//! Text tables. The first byte picks a grid, triplets or pairs, and the options.

#![no_main]

use lr_fuzz::{discard, file, read_and_fill};
use lr_io::{DecimalMark, Labels, ReadOptions, Separator};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&choice, text)) = bytes.split_first() else { return };
    // Two bits each, so that the bytes 0, 1 and 2 are the three kinds with no options.
    let [kind, header, marks, extra] = [0, 2, 4, 6].map(|shift| usize::from(choice >> shift & 3));
    let options = ReadOptions {
        triplets: kind == 1,
        columns: (kind == 3 || extra == 3).then(|| ["2", "a", "1"].map(String::from)),
        header: [None, Some(true), Some(false), None][header],
        decimal: [None, Some(DecimalMark::Point), Some(DecimalMark::Comma), None][marks],
        separator: (marks == 3).then_some(Separator::Spaces),
        missing: if extra == 1 { vec!["-9".into(), "x".into()] } else { Vec::new() },
        label_words: extra == 2,
        ..ReadOptions::default()
    };
    if kind != 2 {
        return read_and_fill(text, ".csv", &options);
    }
    let (rows, columns) = (Labels::named(["a", "b"]).unwrap(), Labels::numbered(1, 3));
    if let Ok(pairs) = lr_io::read_pairs(file(text, ".csv"), &options, &rows, &columns) {
        pairs.write(&mut discard(), &[("prediction", &vec![0.5; pairs.cells.len()])]).unwrap();
    }
});

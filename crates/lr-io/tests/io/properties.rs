use proptest::collection::{btree_set, vec};
use proptest::num::f64::{NEGATIVE, NORMAL, POSITIVE, SUBNORMAL, ZERO};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::*;

const NAMES: [&str; 7] = ["a.parquet", "a.csv", "a.tsv", "a.csv.gz", "a.mtx", "a.mtx.gz", "a.npy"];

pub fn config(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}

proptest! {
    #![proptest_config(config(24))]

    #[test]
    fn every_format_keeps_every_bit(
        cells in vec(proptest::option::of(POSITIVE | NEGATIVE | NORMAL | SUBNORMAL | ZERO), 24),
        ncols in 1..5usize,
    ) {
        let spell = |hole: &str| -> String {
            let field = |cell: &Option<f64>| cell.map_or(hole.into(), |value| format!("{value:e}"));
            let line = |row: &[_]| row.iter().map(field).collect::<Vec<_>>().join(",") + "\n";
            cells.chunks(ncols).map(line).collect()
        };
        let dataset = read("a.csv", spell("NA"), &plain()).unwrap();
        let expected = show(&read("a.csv", spell("0.1"), &plain()).unwrap());
        for name in NAMES {
            let again = read(name, filled(&dataset, name, 0.1), &plain()).unwrap();
            prop_assert_eq!(&show(&again), &expected);
        }
    }

    #[test]
    fn ids_survive_quoting(ids in btree_set("x[a-cé0-9 ,;:\"\t\n]{0,10}", 2..8)) {
        let line = |id: &String| format!("\"{}\",5,1\n", id.replace('"', "\"\""));
        let text: String = ids.iter().map(line).collect();
        let dataset = read("a.csv", text, &triplets()).unwrap();
        let again = read("a.csv", filled(&dataset, "a.csv", 0.0), &plain()).unwrap();
        prop_assert!(again.rows().iter().eq(ids.iter().map(String::as_str)));
    }
}

proptest! {
    #![proptest_config(config(400))]

    #[test]
    fn no_text_causes_a_panic(
        text in "([12a,;: \t\r\n\".é%-]|,1|\n1|id|NA){0,30}",
        header in any::<Option<bool>>(),
    ) {
        let folder = Folder::new();
        let (path, options) = (folder.with("a.csv", &text), ReadOptions { header, ..plain() });
        for triplets in [false, true] {
            if let Ok(dataset) = lr_io::read(&path, &ReadOptions { triplets, ..options.clone() }) {
                let mut output = Output::create(folder.path("b.csv")).unwrap();
                dataset.write_filled(&mut output, |_, row| row.fill(1.0)).unwrap();
            }
        }
        let labels = lr_io::Labels::numbered(1, 2);
        let _ = lr_io::read_pairs(&path, &options, &labels, &labels);
        let banner = "%%MatrixMarket matrix coordinate real symmetric\n2 2 1\n";
        let _ = read("a.mtx", format!("{banner}{text}"), &options);
    }
}

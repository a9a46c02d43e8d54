//! Storing a model, and predicting from it.

use lr_io::{ArchiveReader, ArchiveWriter, Output};

use crate::support::*;

#[test]
fn an_unknown_id_is_marked_and_counted() {
    let folder = Folder::with("a,x,1\na,y,2\nb,x,2\n");
    folder.write("pairs.csv", "b,y,4\nz,x,1\na,x,1\n");
    folder.run(&format!("complete in.csv --triplets {RANK_ONE} --model m.npz"), 0);
    let report = folder.json("predict m.npz pairs.csv -o out.csv", 0);
    let lines = numbers(&folder.read("out.csv"));
    assert_eq!(lines.iter().map(|line| line[4]).collect::<Vec<_>>(), [0.0, 1.0, 0.0]);
    lines.iter().zip([4.0, 1.5, 1.0]).for_each(|(line, expected)| assert_close(line[3], expected));
    assert_mentions(&report["warnings"].to_string(), &["1 of 3"]);
    assert_close(report["rmse"].as_f64().unwrap(), 0.5 / 3f64.sqrt());
}

#[test]
fn the_penalty_shrinks_the_singular_values() {
    let folder = Folder::with("3,0\n0,1\n");
    for (lambda, rank, diagonal) in
        [(0.0, 2, [3.0, 1.0]), (0.5, 2, [2.5, 0.5]), (2.0, 1, [1.0, 0.0]), (3.0, 0, [0.0, 0.0])]
    {
        for method in ["auto", "mm"] {
            let options = format!("--lambda {lambda} --method {method}");
            let report = folder.json(&format!("complete in.csv {options} --model m.npz"), 0);
            assert_eq!(report["rank"], rank);
            assert_eq!(report["warnings"].to_string().contains("is zero"), rank == 0);
            let mut model = ArchiveReader::open(folder.path("m.npz")).unwrap();
            let x = model.matrix("u").unwrap() * model.matrix("v").unwrap().transpose();
            for (i, j) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
                assert_close(x[(i, j)], if i == j { diagonal[i] } else { 0.0 });
            }
        }
    }
}

#[test]
fn a_huge_sparse_matrix_fits_but_is_not_written_densely() {
    let cross: String = (2..=200_000).map(|k| format!("1,{k},2\n{k},1,2\n")).collect();
    let folder = Folder::with(&format!("1,1,2\n{cross}"));
    let fit = format!("complete in.csv --triplets {RANK_ONE}");
    folder.refuses(&format!("{fit} -o out.npy"), &["out.npy", "320 GB"]);
    folder.run(&format!("{fit} --model m.npz"), 0);
    folder.write("pairs.csv", "5,9\n");
    assert_close(numbers(&folder.run("predict m.npz pairs.csv", 0).out)[0][2], 2.0);
}

#[test]
fn a_file_that_is_no_model_of_this_version_is_refused() {
    let folder = Folder::with("1,1\n");
    for (entry, cause) in [("meta", "format version 99"), ("other", "not an lr model")] {
        let mut output = Output::create(folder.path("m.npz")).unwrap();
        let mut archive = ArchiveWriter::new(&mut output);
        archive.text(entry, r#"{"format_version": 99}"#).unwrap();
        archive.finish().unwrap();
        output.commit().unwrap();
        folder.refuses("predict m.npz in.csv -o out.csv", &["m.npz", cause]);
    }
    folder.refuses("predict in.csv m.npz -o out.csv", &["in.csv", ".npz archive"]);
}

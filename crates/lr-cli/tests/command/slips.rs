//! Slips that a newcomer makes: files under the wrong name, and things in the wrong order.

use crate::support::*;

/// A folder with a rank-1 model in `m.npz`, whose cell (i, j) is i·j.
fn numbered(rows: usize, columns: usize) -> Folder {
    let line = |i, j| format!("{i},{j},{}\n", i * j);
    let cells = (1..=rows).flat_map(|i| (1..=columns).map(move |j| line(i, j)));
    let folder = Folder::with(&cells.collect::<String>());
    folder.run(&format!("complete in.csv --triplets {RANK_ONE} --model m.npz"), 0);
    folder
}

fn warnings(folder: &Folder, pairs: &str, options: &str) -> String {
    folder.write("pairs.csv", pairs);
    folder.json(&format!("predict m.npz pairs.csv -o out.csv {options}"), 0)["warnings"].to_string()
}

#[test]
fn an_archive_is_not_written_under_another_formats_name() {
    let folder = Folder::with("1,2\n2,4\n");
    for command in ["complete in.csv --model", "rpca in.csv --model", "svd in.csv --rank 1 -o"] {
        for name in ["m.xlsx", "m.CSV", "m.csv.gz", "m.npy"] {
            folder.refuses(&format!("{command} {name}"), &[name, "name it .npz"]);
        }
    }
    for name in ["m", "m.model", "m.npz.gz"] {
        folder.run(&format!("complete in.csv --model {name}"), 0);
        folder.run(&format!("transform {name} in.csv"), 0);
    }
}

#[test]
fn swapped_text_ids_are_refused_until_the_columns_are_named() {
    let folder = Folder::with("a,x,1\na,y,2\nb,x,2\n");
    folder.run(&format!("complete in.csv --triplets {RANK_ONE} --model m.npz"), 0);
    folder.write("pairs.csv", "y,b,5\nx,a,2\nx,new,1\n");
    for command in ["predict m.npz", "recommend m.npz --top 1 --exclude"] {
        folder.refuses(&format!("{command} pairs.csv -o out.csv"), &["pairs.csv", "--columns 2,1"]);
    }
    assert_close(numbers(&folder.run("predict m.npz pairs.csv --columns 2,1", 0).out)[0][3], 4.0);

    folder.write("pairs.csv", "stars,film,who\n5,y,b\n");
    let report = folder.json("predict m.npz pairs.csv --columns who,film,stars -o out.csv", 0);
    assert_close(report["rmse"].as_f64().unwrap(), 1.0);
}

#[test]
fn a_header_settles_a_swap_of_numbered_ids() {
    let folder = numbered(3, 5);
    folder.write("pairs.csv", "movieId,userId\n1,1\n2,3\n5,2\n");
    folder.refuses("predict m.npz pairs.csv", &["2 match", "3 when swapped"]);
    assert_mentions(&warnings(&folder, "column,row\n1,2\n", ""), &["the header says so"]);
    assert_eq!(warnings(&folder, "column,row\n1,2\n", "--columns 1,2"), "[]");
    // The model's rows may well be the items.
    assert_eq!(warnings(&folder, "item,user\n1,1\n2,5\n", ""), "[]");
}

#[test]
fn new_numbered_rows_are_not_refused_for_looking_swapped() {
    let folder = numbered(3, 5);
    assert_mentions(&warnings(&folder, "4,1\n5,2\n", ""), &["--columns 2,1", "2 of 2"]);
    assert!(!warnings(&folder, "4,1\n1,4\n2,5\n", "").contains("--columns"));
}

#[test]
fn a_file_of_the_wrong_kind_gets_a_hint() {
    let folder = numbered(2, 2);
    folder.refuses("predict in.csv m.npz", &["in.csv", "first file must be a model"]);
    folder.write("photo.png", b"\x89PNG\r\n");
    folder.refuses("complete photo.png -o out.csv", &["photo.png", "lr inpaint"]);
}

#[test]
fn a_forgotten_marker_of_holes_is_hinted_at() {
    let folder = numbered(3, 3);
    folder.write("new.csv", "4,-999,12\n");
    assert_mentions(&folder.run("transform m.npz new.csv", 0).err, &["name it with --missing"]);
    assert!(!folder.run("transform m.npz new.csv --missing -999", 0).err.contains("warning"));
}

#[test]
fn rpca_takes_the_output_option_of_the_other_commands() {
    let folder = Folder::with(&grid(10, |i, j| Some(if (i, j) == (3, 6) { 9.0 } else { 1.0 })));
    folder.run("rpca in.csv -o out.csv", 0);
    assert_close(numbers(&folder.read("out.csv"))[2][5], 1.0);
}

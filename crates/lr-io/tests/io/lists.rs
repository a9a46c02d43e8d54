use lr_core::Duplicates;
use lr_io::{Labels, TableWriter, Value};

use crate::*;

#[test]
fn triplets_read_alike_however_saved() {
    for text in [
        "a,x,1\na,y,0\nNA,x,2.5\n",
        "\u{feff}user;item;rating\r\na;x;1\r\na;y;0\r\n\r\nNA;x;2,5\r\nNA;y;NA\r\n;;\r\n",
        "a::x::1::978300760\na::y::0::978300761\nNA::x::2.5::978300762",
        "Ratings\nu i r\na x 1\n\"a\" y 0\nNA x 2.5\n",
        ",user,item,rating\n0,a,x,1\n1,a,y,0\n2,NA,x,2.5\n",
    ] {
        let dataset = read("a.csv", text, &triplets()).unwrap();
        assert_eq!(filled(&dataset, "b.csv", 7.0), b"id,x,y\na,1,0\nNA,2.5,7\n", "{text:?}");
    }
    let options = ReadOptions { columns: Some(["u", "3", "r"].map(String::from)), ..plain() };
    assert_eq!(show(&read("a.csv", "r,u,i\n1,a,x\n2,a,y\n", &options).unwrap()), "1 2");
    assert_refused(read("a.csv", "r,v,i\n1,a,x\n", &options), &["\"u\"", "r, v, i"]);
}

#[test]
fn ids_stay_as_typed() {
    let text = "7,x,1\n007,x,2\n9007199254740992,x,3\n9007199254740993,x,4\n7,y,2\n";
    let dataset = read("a.csv", text, &triplets()).unwrap();
    assert_eq!(show(&dataset), "1 2; 2 ?; 3 ?; 4 ?");
    assert!(dataset.rows().iter().eq(["7", "007", "9007199254740992", "9007199254740993"]));
}

#[test]
fn duplicates_are_refused_by_line_or_merged_on_request() {
    let text = "a,x,1\na,y,2\na,x,3\n";
    assert_refused(read("a.csv", text, &triplets()), &["lines 1 and 3", "row a, column x"]);
    for (duplicates, expected) in [(Duplicates::Mean, "2 2"), (Duplicates::Last, "3 2")] {
        let options = ReadOptions { duplicates, ..triplets() };
        assert_eq!(show(&read("a.csv", text, &options).unwrap()), expected);
    }
}

#[test]
fn lines_are_counted_across_batches_and_quoted_line_ends() {
    let text: String = (0..40_000).map(|row| format!("\"long\r\nid {row}\",x,{row}\r\n")).collect();
    let dataset = read("a.csv", &text, &triplets()).unwrap();
    assert!(dataset.entries().unwrap().iter().all(|(row, _, value)| value == row as f64));
    let repeated = format!("{text}b,x,NA\r\n\r\n\"long\r\nid 30000\",x,1\r\n");
    assert_refused(read("a.csv", repeated, &triplets()), &["lines 60001 and 80003"]);
}

#[test]
fn bad_triplets_are_refused_with_the_place() {
    for (text, phrase) in [
        ("a,x,1\na,y,inf\n", "line 2 (row a, column y): \"inf\""),
        ("a,x,red\na,y,2\nb,x,2\n", "\"red\""),
        ("a,x\na,y,2\nb,x,2\n", "line 1"),
        ("a,x,1\n,y,2\n", "line 2"),
        ("a,1\nb,2\n", "found 2"),
        ("user,item,rating\n", "a header, but no data"),
        ("stars,who,what\n5,a,x\n", "among stars, who, what with --columns"),
        ("5,a,x\n4,a,z\n", "--columns"),
        ("stars,user,item\n5,1,2\n", "--columns"),
        ("user,item,time,rating\n1,2,978300760,5\n", "--columns"),
    ] {
        assert_refused(read("a.csv", text, &triplets()), &[phrase]);
    }
}

#[test]
fn an_absurd_dense_result_is_refused_with_its_size() {
    let text: String = (0..200_000).map(|id| format!("{id},{id},2\n")).collect();
    let (dataset, folder) = (read("a.csv", text, &triplets()).unwrap(), Folder::new());
    assert_refused(
        dataset.check_filled(&Output::create(folder.path("b.npy")).unwrap()),
        &["320 GB"],
    );
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 0);
}

#[test]
fn pairs_come_back_as_typed_with_more_columns() {
    let folder = Folder::new();
    let (rows, columns) = (Labels::named(["a", "b"]).unwrap(), Labels::named(["x", "y"]).unwrap());
    let read =
        |text: &str| lr_io::read_pairs(folder.with("p.csv", text), &plain(), &rows, &columns);
    for (text, expected) in [
        ("z,x\n\"b\",y", "z,x,4\n\"b\",y,0.5\n"),
        ("u;i;r\r\nz;x;1,5\r\nb;y;2\r\n", "u;i;r;prediction\r\nz;x;1,5;4\r\nb;y;2;0,5\r\n"),
        ("row,col\nz,x\nb,y\n", "row,col,prediction\nz,x,4\nb,y,0.5\n"),
    ] {
        let pairs = read(text).unwrap();
        assert_eq!(pairs.cells, [(None, Some(0)), (Some(1), Some(1))]);
        let written =
            folder.written("o.csv", |out| pairs.write(out, &[("prediction", &[4.0, 0.5])]));
        assert_eq!(written, expected.as_bytes());
    }
    assert_refused(read("q,w\na,x\n"), &["--header", "--no-header"]);
}

#[test]
fn added_text_never_starts_a_formula() {
    let written = Folder::new().written("a.csv", |output| {
        let mut table = TableWriter::new(output, &["id", "score"])?;
        let ids = ["=1+1", "@a,b", "-7"];
        ids.into_iter().try_for_each(|id| table.row([Value::Text(id), Value::Number(-0.1)]))
    });
    assert_eq!(written, b"id,score\n'=1+1,-0.1\n\"'@a,b\",-0.1\n-7,-0.1\n");
}

fn matrix_market(kind: &str, body: &str) -> Result<Dataset, Error> {
    read("a.mtx", format!("%%MatrixMarket matrix {kind}\n% note\n\n{body}"), &plain())
}

#[test]
fn matrix_market_symmetries_unfold() {
    for (kind, body, expected) in [
        ("coordinate real symmetric", "2 2 2\n1 1 1\n\n% note\n2 1 2", "1 2; 2 ?"),
        ("coordinate integer skew-symmetric", "2 2 1\n2 1 5\n", "? -5; 5 ?"),
        ("coordinate real general", "1 2 2\n1 1 0\n1 2 nan\n", "0 ?"),
        ("array real general", "2 2\n1\n2\n3\n4\n", "1 3; 2 4"),
    ] {
        assert_eq!(show(&matrix_market(kind, body).unwrap()), expected);
    }
    assert!(read("a.mtx", "%MatrixMarket matrix array real general\n1 1\n1\n", &plain()).is_ok());
}

#[test]
fn broken_matrix_market_is_refused_with_the_line() {
    for (kind, body, phrase) in [
        ("coordinate real general", "2 2 999999999\n1 1 1\n", "line 4"),
        ("coordinate real general", "2 2 2\n1 1 1\n", "line 4: 2 entries are declared"),
        ("coordinate real general", "2 2 1\n1 1 1\n2 2 1\n", "line 4"),
        ("coordinate real general", "2 2 1\n0 1 1\n", "line 5"),
        ("coordinate real general", "2 2 1\n1 3 1\n", "line 5"),
        ("coordinate real general", "2 2 1\n1 2 1e999\n", "(row 1, column 2): \"1e999\""),
        ("coordinate real symmetric", "2 2 2\n2 1 1\n1 2 1\n", "lines 5 and 6"),
        ("coordinate real general", "4000000000 2 1\n1 1 1\n", "limit"),
        ("array real general", "2 2\n1 2\n3\n4\n", "line 5"),
        ("coordinate complex general", "2 2 1\n1 1 1 1\n", "line 1: \"complex\""),
    ] {
        assert_refused(matrix_market(kind, body), &[phrase]);
    }
    let pattern = matrix_market("coordinate pattern general", "2 2 1\n1 1\n").unwrap();
    assert_refused(pattern.entries(), &["line 1", "pattern"]);
    assert!(pattern.matrix().is_ok());
}

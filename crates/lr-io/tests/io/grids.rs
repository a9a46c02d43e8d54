use lr_io::{DecimalMark, Separator};

use crate::*;

const A: &str = "1 2 3; 2 4 ?; 3 6 9";

#[test]
fn a_table_reads_alike_however_saved_and_comes_back_as_typed() {
    let spellings = [
        "1,2,3\n2,4,@\n3,6,9",
        "1,2,3\r2,4,@\r3,6,9\r",
        "\u{feff}p,q,r\r\n1,2,3\r\n2,4,@\r\n3,6,9\r\n\r\n",
        "p;q;r\n1,0;2,00;3\n2;4;@\n3;6;9\n;;\n",
        "1\t2\t3\n\n2\t4\t@\n3\t6\t9\n",
        "  1   2 3\n  2\t4 @ \n  3 6 9\n",
        "1,0 2,0 3,0\n2,0 4,0 @\n3,0 6,0 9,0\n",
        "1, 2, 3\n2, 4, @\n3, 6, 9\n",
        "1::2::3\n2::4::@\n3::6::9\n",
        "\"1\",\"2\",\"3\"\n\"2\",\"4\",@\n\"3\",\"6\",\"9e0\"\n",
        "\"\",\"p\",\"q\",\"r\"\n\"1\",1,2,3\n\"2\",2,4,@\n\"3\",3,6,9\n",
        "\"p\" \"q\" \"r\"\n\"1\" 1 2 3\n\"2\" 2 4 @\n\"3\" 3 6 9\n",
        ",0,1,2\n0,1,2,3\n1,2,4,@\n2,3,6,9\n",
        "a,1,2,3\nNA,2,4,@\nc,3,6,9\n",
        "id,7,8,9\n10,1,2,3\n11,2,4,@\n12,3,6,9\n",
        "p,day,q,note,r\n1,2020-01-01,2,\"a,\n\"\"b\"\"\",3\n2,2020-01-02,4,,@\n3,2020-01-03,6,x;y,9\n",
        "Results, 2020\n\n,,\np,q,r\n1,2,3\n2,4,@\n3,6,9\n",
        "Results,,\np,q,r\n1,2,3\n2,4,@\n3,6,9\n",
        "# made by hand in 2020\n1 2 3\n2 4 @\n3 6 9\n",
        "p,q,r,\n1,2,3,\n2,4,@,\n3,6,9,\n",
    ];
    for spelling in spellings {
        for hole in ["", "NA", "nan", "NaN", "n/a", "NULL", "?", "#N/A", "\"\""] {
            if hole.is_empty() && spelling.contains(" @") {
                continue;
            }
            let dataset = read("a.csv", spelling.replace('@', hole), &plain()).unwrap();
            assert_eq!(show(&dataset), A, "{spelling:?}");
            assert_eq!(filled(&dataset, "b.csv", 6.0), spelling.replace('@', "6").as_bytes());
        }
    }
}

#[test]
fn utf16_is_decoded() {
    let text = "\u{feff}p\tq\r\n1\t2\r\n3\t\r\n".encode_utf16().flat_map(u16::to_le_bytes);
    let dataset = read("a.txt", text.collect::<Vec<_>>(), &plain()).unwrap();
    assert_eq!((show(&dataset).as_str(), &*dataset.columns().id(0)), ("1 2; 3 ?", "p"));
}

#[test]
fn zeros_and_undeclared_markers_are_data() {
    let text = "0,-999\n-999.0,0\n";
    assert_eq!(show(&read("a.csv", text, &plain()).unwrap()), "0 -999; -999 0");
    let options = ReadOptions { missing: vec!["-999".into()], ..plain() };
    assert_eq!(show(&read("a.csv", text, &options).unwrap()), "0 ?; ? 0");
}

#[test]
fn a_line_of_separators_inside_the_table_is_a_row() {
    let dataset = read("a.csv", "1,2\n,\n3,4\n,\n", &plain()).unwrap();
    assert_eq!(show(&dataset), "1 2; ? ?; 3 4");
    assert!(dataset.warnings()[0].contains("line 2"));
}

#[test]
fn numbers_are_data_unless_a_header_says_otherwise() {
    for (text, expected) in [
        (",0,1\n5,1,2\n6,3,4\n", "? 0 1; 5 1 2; 6 3 4"),
        ("0,1,2\n0,1,2\n1,3,4\n", "0 1 2; 0 1 2; 1 3 4"),
        ("1,7\n2,8\n3,9\n", "1 7; 2 8; 3 9"),
        ("p,sample_id\n1,7\n2,8\n", "1; 2"),
    ] {
        assert_eq!(show(&read("a.csv", text, &plain()).unwrap()), expected);
    }
    let dataset = read("a.csv", "id,p\nNA,1\nnull,NA\n", &plain()).unwrap();
    assert!(dataset.rows().iter().eq(["NA", "null"]));
}

#[test]
fn a_wide_table_keeps_its_rows_in_order() {
    let line = |row: usize| format!("{row},").repeat(9000) + "@\n";
    let text: String = (0..70).map(line).collect();
    let (dataset, folder) =
        (read("a.csv", text.replace('@', ""), &plain()).unwrap(), Folder::new());
    let write = |out: &mut Output| dataset.write_filled(out, |row, values| values.fill(row as f64));
    let expected: String = (0..70).map(|row| line(row).replace('@', &row.to_string())).collect();
    assert!(folder.written("b.csv", write) == expected.as_bytes());
}

#[test]
fn bad_cells_are_named() {
    for text in ["inf", "1e999", "red"] {
        let first = format!("1,{text},3\n2,4,\n3,6,9\n");
        assert_refused(read("a.csv", &first, &plain()), &["row 1, column 2", text]);
        let headed = read("a.csv", format!("p,q,r\n{first}"), &plain());
        assert_refused(headed, &["line 2", "row 1, column 2", text]);
    }
}

#[test]
fn broken_tables_are_refused_with_the_place() {
    let cases: [(&[u8], &str); 7] = [
        (b"", "empty"),
        (b"\n,,\n", "empty"),
        (b"p,q\n", "line 1: there is a header, but no data"),
        (b"p,q,r\n1,2,3\n2,4\n3,6,9\n", "line 3"),
        (b"1,2\n2,4,6\n3,6,9\n", "line 1"),
        (b"p,q\n1,2\n\"3,4\n", "line 3: a quote"),
        (b"p,q\n\xe9,2\n", "line 2: the text is not UTF-8"),
    ];
    for (text, phrase) in cases {
        assert_refused(read("a.csv", text, &plain()), &[phrase]);
    }
}

#[test]
fn two_readings_are_refused_until_an_option_picks_one() {
    let years = "country,2019,2020\nPeru,1,2\nChad,3,\n";
    assert_refused(read("a.csv", years, &plain()), &["--header", "--no-header"]);
    let headed = read("a.csv", years, &ReadOptions { header: Some(true), ..plain() }).unwrap();
    assert_eq!(headed.columns().position("2020"), Some(1));

    let grouped = "1,234\t2\n3\t4\n";
    assert_refused(read("a.tsv", grouped, &plain()), &["decimal", "thousands"]);
    let (decimal, separator) = (Some(DecimalMark::Comma), Some(Separator::Tab));
    let dataset = read("a.tsv", grouped, &ReadOptions { decimal, separator, ..plain() }).unwrap();
    assert_eq!(show(&dataset), "1.234 2; 3 4");
    assert_refused(read("a.csv", "1,5;2\n1.234;4\n", &plain()), &["line 1", "line 2"]);
}

#[test]
fn a_decomposition_refuses_holes() {
    assert_refused(read("a.csv", "1,2\n3,\n", &plain()).unwrap().matrix(), &["row 2, column 2"]);
    assert_refused(read("a.csv", "a,x,1\na,y,NA\n", &triplets()).unwrap().matrix(), &["column y"]);
}

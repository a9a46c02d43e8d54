//! Spreadsheets, Parquet and MATLAB files.

use std::io::Cursor;

use calamine::{Data, Reader, Xlsx};
use lr_io::{TableWriter, Value};
use proptest::collection::vec;
use proptest::prelude::*;
use rust_xlsxwriter::{Formula, Workbook, Worksheet};

use crate::*;

const TABLE: &str = "\
id,note,day,seen,ok,p,q
007,\"a,\nb\",2024-02-29,2024-03-01 12:30:00,true,1,
7,=1+1,1999-12-31,2024-03-02 00:00:01.500,false,,0.1
9007199254740993,é,,,,3,-4
";

/// A workbook with these sheets, each given as its top left cell and its rows.
fn workbook(sheets: &[(&str, (u32, u16), &[&str])]) -> Vec<u8> {
    let mut workbook = Workbook::new();
    for (name, (top, left), rows) in sheets {
        let sheet: &mut Worksheet = workbook.add_worksheet().set_name(*name).unwrap();
        for (row, line) in (*top..).zip(*rows) {
            for (column, text) in (*left..).zip(line.split(',')) {
                match text.parse::<f64>() {
                    Ok(number) => sheet.write(row, column, number),
                    _ if text.starts_with('\'') => sheet.write(row, column, &text[1..]),
                    _ if text.starts_with('#') => {
                        sheet.write(row, column, Formula::new("1/0").set_result(text))
                    }
                    _ => sheet.write(row, column, text),
                }
                .unwrap();
            }
        }
    }
    workbook.save_to_buffer().unwrap()
}

fn sheet(rows: &[&str], options: &ReadOptions) -> Result<Dataset, Error> {
    read("a.xlsx", workbook(&[("Data", (1, 1), rows)]), options)
}

fn converted(dataset: &Dataset, name: &str) -> Dataset {
    // With no extension, only the content tells the format.
    read("piped", filled(dataset, name, f64::NAN), &plain()).unwrap()
}

/// An uncompressed little-endian MATLAB file of one matrix of `int32`, called `A`.
fn matlab(shape: [u32; 2], values: &[i32]) -> Vec<u8> {
    let mut words = vec![6, 8, 12, 0, 5, 8, shape[0], shape[1], 1 << 16 | 1, b'A'.into()];
    words.extend([5, 4 * values.len() as u32]);
    words.extend(values.iter().map(|&value| value as u32));
    words.splice(0..0, [14, 4 * words.len() as u32]);
    let header = format!("{:124}\0\x01IM", "MATLAB 5.0 MAT-file");
    header.bytes().chain(words.into_iter().flat_map(u32::to_le_bytes)).collect()
}

#[test]
fn a_table_saved_each_way_gives_the_same_fills() {
    let table = read("a.csv", TABLE, &plain()).unwrap();
    let expected = TABLE.replace("1,\n", "1,2.5\n").replace(",,0.1", ",2.5,0.1").replace('=', "'=");
    for first in ["a.xlsx", "a.parquet"] {
        for second in ["a.xlsx", "a.parquet"] {
            let copy = converted(&converted(&table, first), second);
            assert_eq!(show(&copy), "1 ?; ? 0.1; 3 -4");
            assert_eq!(copy.rows().position("007"), Some(0));
            let text = String::from_utf8(filled(&copy, "a.csv", 2.5)).unwrap();
            assert_eq!(text, expected, "{first}, then {second}");
            let refilled = read(second, filled(&copy, second, 2.5), &plain()).unwrap();
            assert_eq!(show(&refilled), "1 2.5; 2.5 0.1; 3 -4");
        }
    }
}

#[test]
fn a_workbook_gets_typed_cells_and_no_formulas() {
    let bytes = filled(&read("a.csv", TABLE, &plain()).unwrap(), "a.xlsx", 2.5);
    let mut workbook = Xlsx::new(Cursor::new(&bytes)).unwrap();
    assert!(workbook.worksheet_formula("Sheet1").unwrap().is_empty());
    let cells = workbook.worksheet_range("Sheet1").unwrap();
    assert_eq!(cells[(2, 1)], Data::String("=1+1".into()));
    assert!(matches!(cells[(1, 2)], Data::DateTime(day) if day.as_f64() == 45351.0));
    assert_eq!(cells[(1, 4)], Data::Bool(true));

    let mut archive = zip::ZipArchive::new(Cursor::new(&bytes)).unwrap();
    let xml =
        std::io::read_to_string(archive.by_name("xl/worksheets/sheet1.xml").unwrap()).unwrap();
    let is_styled = |cell: &str| xml.contains(&format!("r=\"{cell}\" s="));
    assert_eq!(["F2", "G2", "F3", "G3"].map(is_styled), [false, true, true, false]);
}

#[test]
fn a_sheet_follows_the_rules_of_text() {
    let rows = ["Prices", "", "city,p,q", "Oslo,1,#N/A", "", "Rome,n/a,4"];
    let dataset = sheet(&rows, &plain()).unwrap();
    assert_eq!(show(&dataset), "1 ?; ? ?; ? 4");
    assert!(dataset.description().contains("\"Data\"") && dataset.warnings()[0].contains("B6"));
    assert_eq!(show(&sheet(&["1", "", "3"], &plain()).unwrap()), "1; ?; 3");
    assert_eq!(show(&sheet(&["u,i,r", "a,x,1", "b,y,2"], &triplets()).unwrap()), "1 ?; ? 2");

    let stray = |word| ["p,two\nlines", "1,2", "3,4", word];
    assert_refused(sheet(&stray("5,oops"), &plain()), &["cell C5", "oops"]);
    assert_refused(sheet(&stray("#DIV/0!,6"), &plain()), &["cell B5", "#DIV/0!"]);
    assert_refused(sheet(&["a,x,1", "b,y,oops"], &triplets()), &["cell D3", "oops"]);
}

#[test]
fn text_cells_of_digits_stay_text() {
    let sheet = |rows: &[&str], options: &ReadOptions| {
        read("a.xlsx", workbook(&[("Data", (0, 0), rows)]), options)
    };
    let dataset =
        sheet(&["p,q,zip", "1,'02,'00037", ",3,'12345678901234569127"], &plain()).unwrap();
    assert_eq!(show(&dataset), "1 2; ? 3");
    assert!(dataset.warnings()[0].contains("\"zip\" is stored as text"));
    for name in ["a.xlsx", "a.parquet"] {
        let text = filled(&converted(&dataset, name), "a.csv", 9.0);
        assert_eq!(text, b"p,q,zip\n1,02,00037\n9,3,12345678901234569127\n", "{name}");
    }
    let replaced = Folder::new()
        .written("a.csv", |output| dataset.write_replaced(output, |_, row| row.fill(9.0)));
    assert!(replaced.starts_with(b"p,q,zip\n9,9,00037\n"));

    let only_text = sheet(&["p,q", "'01,'2", ",'3"], &plain()).unwrap();
    assert_eq!(filled(&only_text, "a.csv", 9.0), b"p,q\n01,2\n9,3\n");
}

#[test]
fn long_integers_keep_their_digits() {
    let text = "p,big\n1,1152921504606846977\n2,-9007199254740993\n";
    let parquet = converted(&read("a.csv", text, &plain()).unwrap(), "a.parquet");
    assert_eq!(parquet.shape(), (2, 2));
    assert_eq!(filled(&parquet, "a.csv", 9.0), text.as_bytes());
    assert_eq!(filled(&converted(&parquet, "a.xlsx"), "a.csv", 9.0), text.as_bytes());
}

#[test]
fn durations_are_carried_with_their_type() {
    use parquet::data_type::{DoubleType, Int64Type};
    use parquet::file::{metadata::KeyValue, writer::SerializedFileWriter};

    let schema = "message m { optional double p; required int64 wait; }";
    let schema = parquet::schema::parser::parse_message_type(schema).unwrap();
    let mut file =
        SerializedFileWriter::new(Vec::new(), schema.into(), Default::default()).unwrap();
    let pandas = r#"{"columns": [{"field_name": "wait", "numpy_type": "timedelta64[us]"}]}"#;
    for (key, note) in [("pandas", pandas), ("ARROW:schema", "arrow's types")] {
        file.append_key_value_metadata(KeyValue::new(key.into(), note.to_owned()));
    }
    let mut group = file.next_row_group().unwrap();
    let mut column = group.next_column().unwrap().unwrap();
    column.typed::<DoubleType>().write_batch(&[1.0], Some(&[1, 0]), None).unwrap();
    column.close().unwrap();
    let mut column = group.next_column().unwrap().unwrap();
    column.typed::<Int64Type>().write_batch(&[5, 6], None, None).unwrap();
    column.close().unwrap();
    group.close().unwrap();

    let dataset = read("a.parquet", file.into_inner().unwrap(), &plain()).unwrap();
    assert_eq!(show(&dataset), "1; ?");
    assert!(dataset.warnings()[0].contains("\"wait\" holds durations"));
    assert!(String::from_utf8_lossy(&filled(&dataset, "a.parquet", 9.0)).contains("arrow's types"));
}

#[test]
fn pairs_match_the_ids_that_were_escaped() {
    let ids = lr_io::Labels::named(["@bob", "=a", "'=a", "c"]).unwrap();
    let folder = Folder::new();
    let path = folder.with("a.csv", "'@bob,'@bob\n'=a,'c\n");
    let pairs = lr_io::read_pairs(path, &plain(), &ids, &ids).unwrap();
    assert_eq!(pairs.cells, [(Some(0), Some(0)), (Some(2), None)]);
}

#[test]
fn one_of_several_sheets_must_be_picked() {
    let bytes =
        workbook(&[("Blank", (0, 0), &[]), ("A", (0, 0), &["1,2"]), ("B", (0, 0), &["3,4"])]);
    let pick =
        |sheet: &str| read("a.xlsx", &bytes, &ReadOptions { sheet: Some(sheet.into()), ..plain() });
    assert_refused(read("a.xlsx", &bytes, &plain()), &["(A, B)", "--sheet"]);
    assert_eq!([show(&pick("b").unwrap()), show(&pick("2").unwrap())], ["3 4", "1 2"]);
    assert_refused(pick("C"), &["no sheet \"C\"", "Blank, A, B"]);
}

#[test]
fn what_a_sheet_cannot_hold_is_refused_early() {
    let folder = Folder::new();
    let output = Output::create(folder.path("a.xlsx")).unwrap();
    Dataset::blank((1 << 20, 1)).check_filled(&output).unwrap();
    assert_refused(Dataset::blank((1, 16_385)).check_filled(&output), &["16384 columns"]);
    assert_refused(output.check_rows(1 << 20), &["1048576 rows"]);

    let mut vast = Workbook::new();
    vast.add_worksheet().write(0, 0, 1).unwrap().write(1_000_000, 900, 2).unwrap();
    assert_refused(read("a.xlsx", vast.save_to_buffer().unwrap(), &plain()), &["stray cell"]);
}

#[test]
fn lists_and_pairs_travel_in_both_formats() {
    let folder = Folder::new();
    for name in ["a.xlsx", "a.parquet"] {
        folder.written(name, |output| {
            let mut table = TableWriter::new(output, &["user", "item", "rating"])?;
            table.row([Value::Text("=a"), Value::Text("07"), Value::Number(1.5)])?;
            table.row([Value::Text("b"), Value::Text("7"), Value::Number(2.0)])?;
            table.finish()
        });
        let dataset = lr_io::read(folder.path(name), &triplets()).unwrap();
        assert_eq!(show(&converted(&dataset, name)), "1.5 ?; ? 2");
        let (rows, columns) = (dataset.rows(), dataset.columns());
        let pairs = lr_io::read_pairs(folder.path(name), &plain(), rows, columns).unwrap();
        assert_eq!(pairs.cells, [(Some(0), Some(0)), (Some(1), Some(1))]);
        let text = folder.written("b.csv", |output| pairs.write(output, &[("p", &[3.0, 4.0])]));
        assert_eq!(text, b"user,item,rating,p\n'=a,07,1.5,3\nb,7,2,4\n");
    }
}

#[test]
fn parquet_columns_of_numbers_take_blanks_and_lose_default_names() {
    let bytes = Folder::new().written("a.parquet", |output| {
        let mut table = TableWriter::new(output, &["0", "1"])?;
        table.row([Value::Text(""), Value::Number(5.0)])?;
        table.row([Value::Number(6.0), Value::Text("")])?;
        table.row([Value::Text(""), Value::Text("")])?;
        table.finish()
    });
    let dataset = read("a.parquet", bytes, &plain()).unwrap();
    assert_eq!(filled(&dataset, "a.csv", 9.0), b"9,5\n6,9\n9,9\n");
}

#[test]
fn totals_are_carried_through() {
    let table = read("a.csv", "city,p,q\nOslo,1,\nRome,2,4\nTotal,3,4\n", &plain()).unwrap();
    for name in ["a.xlsx", "a.parquet"] {
        let copy = converted(&converted(&table, name), name);
        assert_eq!(filled(&copy, "a.csv", 9.0), b"city,p,q\nOslo,1,9\nRome,2,4\nTotal,3,4\n");
    }
}

#[test]
fn matlab_matrices_run_down_the_columns_and_must_be_whole() {
    let options = ReadOptions { missing: vec!["-9".into()], ..plain() };
    assert_eq!(
        show(&read("a.mat", matlab([2, 2], &[1, -2, 3, -9]), &options).unwrap()),
        "1 3; -2 ?"
    );
    assert_refused(read("a.mat", matlab([30_000, 30_000], &[1, 2]), &plain()), &["declares"]);
    assert_refused(read("a.mat", "1 2\n3 4\n", &plain()), &["level 5", "-v7"]);
}

#[test]
fn files_that_are_cut_short_are_refused() {
    let table = read("a.csv", TABLE, &plain()).unwrap();
    let saved = |name| (name, filled(&table, name, 1.0));
    for (name, bytes) in [saved("a.xlsx"), saved("a.parquet"), ("a.mat", matlab([1, 2], &[1, 2]))] {
        for length in (0..bytes.len()).step_by(1 + bytes.len() / 100) {
            assert!(read(name, &bytes[..length], &plain()).is_err(), "{length} bytes of {name}");
        }
    }
}

proptest! {
    #![proptest_config(crate::properties::config(24))]

    #[test]
    fn typed_formats_keep_every_id_and_every_bit(
        rows in vec(("[a-z][ -~é\n]{0,8}", proptest::option::of(any::<f64>()), any::<f64>()), 1..8),
    ) {
        let line = |(position, (id, hole, value)): (usize, &(String, Option<f64>, f64))| {
            let hole = hole.map_or(String::new(), |value| format!("{value:e}"));
            format!("\"{}-{position}\",{hole},{value:e}\n", id.replace('"', "\"\""))
        };
        let text = "id,p,q\n".to_owned() + &rows.iter().enumerate().map(line).collect::<String>();
        let table = read("a.csv", text, &ReadOptions { separator: ",".parse().ok(), ..plain() }).unwrap();
        for name in ["a.xlsx", "a.parquet"] {
            let copy = converted(&table, name);
            prop_assert_eq!(show(&copy), show(&table));
            prop_assert!(copy.rows().iter().eq(table.rows().iter()));
        }
    }
}

//! One table, however it was saved, gets the same fills.

use std::process::Stdio;

use lr_io::{Output, ReadOptions};

use crate::support::*;

const SIDE: usize = 12;

fn cells() -> impl Iterator<Item = (usize, usize, Option<f64>)> {
    let cell = |i, j| checkered_cell(i, j).map(|value| value + ((i * i + 3 * j) % 5) as f64 / 4.0);
    (1..=SIDE).flat_map(move |i| (1..=SIDE).map(move |j| (i, j, cell(i, j))))
}

/// The table with `|` between its fields and `@` in its holes, each line after its `prefix`.
fn table(prefix: impl Fn(usize) -> String) -> String {
    let field = |(i, j, value): (usize, usize, Option<f64>)| {
        let start = if j == 1 { prefix(i) } else { String::new() };
        let value = value.map_or("@".into(), |value| value.to_string());
        start + &value + if j == SIDE { "\n" } else { "|" }
    };
    cells().map(field).collect()
}

fn list(line: impl Fn(usize, usize, f64) -> String) -> String {
    cells().map(|(i, j, value)| line(i, j, value.unwrap_or(f64::NAN)) + "\n").collect()
}

#[test]
fn every_spelling_gives_the_same_fills() {
    let bare = table(|_| String::new());
    let names: String = (1..=SIDE).map(|j| format!("|\"c{j}\"")).collect();
    let range: String = (0..SIDE).map(|j| format!("|{j}")).collect();
    let (header, named) = (&names[1..], table(|i| format!("\"{i}\"|")));
    let dated = table(|i| format!("{}|2020-01-{i:02}|\"a, b\"|", 1000 + i));
    let grids = [
        (bare.clone(), ",", ""),
        (bare.replace('.', ","), ";", "#n/a"),
        (bare.clone(), "\t", "Null"),
        (bare.clone(), "  ", "?"),
        (format!("\u{feff}{header}\n{bare}\n").replace('\n', "\r\n"), ",", "N/A"),
        (format!("\"\"{names}\n{named}"), ",", "NA"),
        (format!("{header}\n{named}"), " ", "NA"),
        (format!("{range}\n{}", table(|i| format!("{}|", i - 1))), ",", "nan"),
        (format!("Survey of 2020\n\n||\nid|day|note{names}\n{dated}||\n"), ",", ""),
    ];
    let banner = format!("%%MatrixMarket matrix coordinate real general\n{SIDE} {SIDE} 144\n");
    let mut texts = vec![
        (bare.replace('|', ",").replace('@', "-999"), "--missing -999"),
        (list(|i, j, value| format!("{i}::{j}::{value}::978300760")), "--triplets"),
        ("v,c,r\n".to_owned() + &list(|i, j, value| format!("{value},{j},{i}")), "--columns r,c,v"),
        (banner + &list(|i, j, value| format!("{i} {j} {value}")), ""),
    ];
    texts.extend(grids.map(|(text, gap, hole)| (text.replace('|', gap).replace('@', hole), "")));

    let folder = Folder::with(&bare.replace('@', ""));
    let command = |input: &str| format!("complete {input} --rank 2 --lambda 1 -o out.npy");
    let written = || std::fs::read(folder.path("out.npy")).unwrap();
    folder.run(&command("in.csv"), 0);
    let expected = written();
    for (text, options) in texts {
        folder.write("other.txt", &text);
        folder.run(&command(&format!("other.txt {options}")), 0);
        assert!(written() == expected, "{text}");
    }
    let dataset = lr_io::read(folder.path("in.csv"), &ReadOptions::default()).unwrap();
    for name in ["a.csv.gz", "a.mtx", "a.mtx.gz", "a.npy"] {
        let mut output = Output::create(folder.path(name)).unwrap();
        dataset.write_filled(&mut output, |_, row| row.fill(f64::NAN)).unwrap();
        output.commit().unwrap();
        let piped = Stdio::from(std::fs::File::open(folder.path(name)).unwrap());
        assert!(folder.command(&command("-")).stdin(piped).output().unwrap().status.success());
        assert!(written() == expected, "{name}");
    }
}

#[test]
fn integers_and_single_precision_get_a_fractional_fill() {
    let npy = |element: &str, shape: &str, data: Vec<u8>| {
        let header =
            format!("{{'descr': '{element}', 'fortran_order': False, 'shape': {shape}}}\n");
        [b"\x93NUMPY\x01\x00", &[header.len() as u8, 0][..], header.as_bytes(), &data].concat()
    };
    let folder = Folder::with("p,q\n2,1\n4,2\n5,\n");
    let singles = [2.0, 1.0, 4.0, 2.0, 5.0, f32::NAN].map(f32::to_le_bytes).concat();
    folder.write("singles.npy", npy("<f4", "(3, 2)", singles));
    let masked = [2, 1, 4, 2, 5, -1].map(i16::to_be_bytes).concat();
    folder.write("masked.npy", npy(">i2", "(3, 2)", masked));
    for input in ["in.csv", "singles.npy", "masked.npy --missing -1"] {
        let filled = folder.run(&format!("complete {input} {RANK_ONE} -o -"), 0).out;
        assert_close(*numbers(&filled).concat().last().unwrap(), 2.5);
    }
    folder.write("bytes.npy", npy("|u1", "(2, 2)", vec![200, 100, 100, 50]));
    let values = &folder.json("svd bytes.npy --rank 2", 0)["singular_values"];
    assert_close(values[0].as_f64().unwrap(), 250.0);
    assert_close(values[1].as_f64().unwrap(), 0.0);
}

#[test]
fn a_line_of_separators_keeps_its_place_and_gets_the_fallback() {
    let folder = Folder::with("\u{feff}p,q,r\r\n1,2,3\r\n,,\r\n2,4,\r\n3,6,9\r\n\r\n");
    let printed = folder.run(&format!("complete in.csv {RANK_ONE} -o - --cells cells.csv"), 0);
    assert_mentions(&printed.err, &["warning: line 3 holds only separators"]);
    assert!(printed.out.starts_with("\u{feff}p,q,r\r\n1,2,3\r\n"));
    let cells = numbers(&folder.read("cells.csv"));
    assert!(cells[1..4].iter().all(|cell| cell[0] == 2.0 && cell[2].is_finite() && cell[3] == 1.0));
    assert_close(cells[4][2], 6.0);
}

#[test]
fn no_output_starts_a_formula_with_an_id() {
    let folder = Folder::with("=a,@x,1\n=a,+y,2\n-b,@x,2\n");
    folder.run(
        &format!("complete in.csv --triplets {RANK_ONE} -o a.csv --cells b.csv --model m.npz"),
        0,
    );
    folder.run("recommend m.npz --top 2 -o c.csv", 0);
    for text in ["a.csv", "b.csv", "c.csv"].map(|name| folder.read(name)) {
        assert_mentions(&text, &["'-b", "'+y"]);
        assert!(!text.split([',', '\n']).any(|field| field.starts_with(['=', '+', '-', '@'])));
    }
}

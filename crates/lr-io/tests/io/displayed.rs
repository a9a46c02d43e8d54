//! Tables as a spreadsheet displays them: with formatted numbers and totals.

use lr_io::DecimalMark::{Comma, Point};

use crate::*;

#[test]
fn formatted_numbers_are_refused_by_name() {
    let grouped = ["1,204.5", "1.204,5", "1 204,5", "1\u{a0}204", "1'204.5", "12,34,567"];
    let signed = ["$3", "-$1,204.50", "3,5 €", "£.5", "5%", "-0.5 %", "(7.50)", "CHF 3", "R$ 4,20"];
    for (texts, cause) in [(&grouped[..], "thousands"), (&signed, "sign")] {
        for (text, separator) in texts.iter().flat_map(|text| [",", ";", "\t"].map(|s| (text, s))) {
            let cell = if separator == "," { format!("\"{text}\"") } else { text.to_string() };
            let table = "p|price|r\n1|@|3\n2||6\n3|@|9\n".replace('|', separator);
            let result = read("a.csv", table.replace('@', &cell), &plain());
            assert_refused(result, &["line 2", "(price)", text, cause]);
            let list = "a|x|1\nb|y|@\n".replace('|', separator).replace('@', &cell);
            assert_refused(read("a.csv", list, &triplets()), &["line 2", text, cause]);
        }
    }
    // Neither a header nor a reason to split at the other mark.
    for text in ["\"1,204.5\",\"2,000.5\"\n1,2\n", "1.204,5;2.000,5\n3.100,5;4.000,5\n"] {
        assert_refused(read("a.csv", text, &plain()), &["line 1", "thousands"]);
    }
}

#[test]
fn a_stated_decimal_mark_lets_thousands_be_read() {
    for (text, mark) in [
        ("p,q\n\"1,204.5\",\"-1,000,000\"\n\"2,000\",\n", Point),
        ("p;q\n1.204,5;-1.000.000\n2.000;\n", Comma),
        ("p\tq\n1 204,5\t−1\u{202f}000\u{202f}000\n2 000\t\n", Comma),
    ] {
        let dataset = read("a.csv", text, &ReadOptions { decimal: Some(mark), ..plain() }).unwrap();
        assert_eq!(show(&dataset), "1204.5 -1000000; 2000 ?");
    }
}

#[test]
fn lookalikes_of_formatted_numbers_are_left_alone() {
    for (text, expected) in [
        ("10%,90%\n1,2\n3,\n", "1 2; 3 ?"),
        ("1,5 204,5\n2,5 300,5\n", "1.5 204.5; 2.5 300.5"),
        ("day,host,id,p\n01.02.2020,10.0.0.1,555 123,1\n02.02.2020,10.0.0.2,555 124,2\n", "1; 2"),
    ] {
        assert_eq!(show(&read("a.csv", text, &plain()).unwrap()), expected);
    }
}

#[test]
fn labelled_totals_are_carried_through_and_not_fitted() {
    for footer in ["Total,4,2\n", "\r\n,,\n\"Grand total:\",4,2\r\nMEAN,2,\r\n,,\n"] {
        let text = format!("city,p,q\na,1,2\nb,3,@\n{footer}");
        let dataset = read("a.csv", text.replace('@', ""), &plain()).unwrap();
        assert_eq!(show(&dataset), "1 2; 3 ?");
        assert!(dataset.warnings()[0].contains("totals under the table"));
        assert_eq!(filled(&dataset, "b.csv", 6.0), text.replace('@', "6").as_bytes());
    }
    let inside = read("a.csv", "firm,p\nTotal,1\nShell,2\n", &plain()).unwrap();
    assert_eq!((show(&inside).as_str(), inside.warnings().len()), ("1; 2", 0));
}

#[test]
fn an_unlabelled_total_gets_a_warning() {
    let warnings = |last| {
        read("a.csv", format!("1,2\n2,\n3,6\n4,8\n{last}\n"), &plain()).unwrap().warnings().len()
    };
    assert_eq!([warnings("10,16"), warnings("10,20")], [1, 0]);
}

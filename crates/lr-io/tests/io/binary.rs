use lr_io::{ArchiveReader, ArchiveWriter, Labels};

use crate::*;

fn npy(element: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': '{element}', 'fortran_order': True, 'shape': {shape}, }}\n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data]
        .concat()
}

#[test]
fn npy_takes_any_order_and_real_type() {
    let halves = npy(">f2", "(2, 2)", &[0x3c, 0, 0x40, 0, 0x7e, 0, 0x44, 0]);
    assert_eq!(show(&read("a.npy", halves, &plain()).unwrap()), "1 ?; 2 4");
}

#[test]
fn broken_npy_is_refused_without_allocating() {
    for (bytes, phrase) in [
        (npy("<f8", "(30000, 30000)", &[0; 8]), "only 8 follow"),
        (npy("<f8", "(99999999999, 99999999999)", &[]), "header"),
        (npy("<f8", "(1, 1)", &f64::INFINITY.to_le_bytes()), "row 0, column 0"),
        (npy("|O", "(1, 1)", &[0; 8]), "not supported"),
        (b"\x93NUMPY\x02\x00\xff\xff\xff\xff".to_vec(), "header"),
    ] {
        assert_refused(read("a.npy", bytes, &plain()), &[phrase]);
    }
}

#[test]
fn archives_read_back_and_repeat_their_bytes() {
    let (folder, matrix) = (Folder::new(), faer::mat![[1.0, 2.0, 3.0], [4.0, 5.0, 0.1]]);
    let ids = ["007", "", "a rather long ïd"];
    let write = |output: &mut Output| {
        let mut archive = ArchiveWriter::new(output);
        archive.matrix("u", matrix.as_ref())?;
        archive.matrix("none", matrix.subcols(0, 0))?;
        archive.vector("s", &[2.0, 1.0])?;
        archive.text("meta", "{\"λ\": 1}")?;
        archive.labels("rows", &Labels::named(ids).unwrap())?;
        archive.labels("columns", &Labels::numbered(1, 5))?;
        archive.finish()
    };
    assert_eq!(folder.written("a.npz", write), folder.written("b.npz", write));
    let mut archive = ArchiveReader::open(folder.path("a.npz")).unwrap();
    assert_eq!(archive.matrix("u").unwrap(), matrix);
    assert_eq!(archive.matrix("none").unwrap().shape(), (2, 0));
    assert_eq!(archive.vector("s").unwrap(), [2.0, 1.0]);
    assert_eq!(archive.text("meta").unwrap(), "{\"λ\": 1}");
    assert!(archive.labels("rows").unwrap().iter().eq(ids));
    let columns = archive.labels("columns").unwrap();
    assert_eq!(["0", "5", "6"].map(|id| columns.position(id)), [None, Some(4), None]);
    assert_refused(archive.matrix("v"), &["no array \"v\""]);
    assert_refused(lr_io::read(folder.path("a.npz"), &plain()), &["u, none", "--variable"]);
}

#[test]
fn an_output_changes_nothing_until_committed() {
    let folder = Folder::new();
    let path = folder.with("a.csv", "1,\n");
    let dataset = lr_io::read(&path, &plain()).unwrap();
    dataset.write_filled(&mut Output::create(&path).unwrap(), |_, row| row.fill(2.0)).unwrap();
    assert_eq!(fs::read(&path).unwrap(), b"1,\n");
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 1);
    assert_refused(Output::create(folder.path("absent/a.csv")), &["absent"]);
    assert!(Output::create(folder.path("")).is_err());
}

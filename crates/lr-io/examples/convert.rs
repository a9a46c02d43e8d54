//! Reads a matrix, says how it was understood, and writes it with zeros in its holes. Prints the
//! time that each step took.
//!
//! `cargo run --release -p lr-io --example convert -- INPUT [OUTPUT] [--triplets]`

use std::time::Instant;

use lr_io::{Output, ReadOptions};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (flags, paths): (Vec<_>, Vec<_>) =
        std::env::args().skip(1).partition(|arg| arg == "--triplets");
    let options = ReadOptions { triplets: !flags.is_empty(), ..ReadOptions::default() };
    let input = paths.first().ok_or("usage: convert INPUT [OUTPUT] [--triplets]")?;

    let start = Instant::now();
    let dataset = lr_io::read(input, &options)?;
    let known = dataset.entries()?.len();
    eprintln!("{}\n{known} known cells in {:.2?}", dataset.description(), start.elapsed());

    if let Some(path) = paths.get(1) {
        let (start, mut output) = (Instant::now(), Output::create(path)?);
        dataset.write_filled(&mut output, |_, row| row.fill(0.0))?;
        output.commit()?;
        eprintln!("written in {:.2?}", start.elapsed());
    }
    Ok(())
}

//! Reading a model or a list of pairs, and the options that say how to read a file.

use std::path::Path;

use anyhow::anyhow;
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use lr_fit::{Duplicates, Model};
use lr_io::{DecimalMark, Pairs, ReadOptions, Separator};

/// Stands for the value column when `--columns` gives only the ids: no header holds it.
const NO_COLUMN: &str = "\0";

/// The model at `path`. A table there suggests that the two files were given in the wrong order.
pub fn load_model(path: &Path) -> anyhow::Result<Model> {
    Model::load(path).map_err(|error| match path.extension() {
        Some(extension) if extension != "npz" && path.is_file() => {
            anyhow!("{error}; the first file must be a model, as --model writes it")
        }
        _ => error.into(),
    })
}

/// How a table is laid out, where the file leaves that open.
#[derive(Args)]
#[command(next_help_heading = "Reading")]
struct Text {
    /// The first line names the columns [default: worked out from the file]
    #[arg(long, conflicts_with = "no_header")]
    header: bool,
    /// The first line is data
    #[arg(long)]
    no_header: bool,
    /// What stands between fields: comma, semicolon, tab, bar, space or ::
    #[arg(long, value_name = "NAME")]
    separator: Option<Separator>,
    /// The decimal mark: point or comma
    #[arg(long, value_name = "MARK")]
    decimal: Option<DecimalMark>,
    /// One more marker of a missing value, such as -999; may be repeated
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
    missing: Vec<String>,
    /// Which sheet of an .xlsx workbook to read, by name or position
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
}

impl Text {
    fn options(&self) -> ReadOptions {
        ReadOptions {
            header: (self.header || self.no_header).then_some(self.header),
            separator: self.separator,
            decimal: self.decimal,
            missing: self.missing.clone(),
            sheet: self.sheet.clone(),
            ..ReadOptions::default()
        }
    }
}

/// How to read a list of cells by their ids.
#[derive(Args)]
#[command(next_help_heading = "Reading")]
pub struct Listing {
    /// The columns of row ids, column ids and any known values, by name or position [default: 1,2,3]
    #[arg(long, value_name = "ROW,COLUMN[,VALUE]", value_parser = id_names)]
    columns: Option<[String; 3]>,
    #[command(flatten)]
    text: Text,
}

impl Listing {
    pub fn read(&self, path: &Path, model: &Model) -> Result<Pairs, lr_io::Error> {
        let (columns, label_words) = (self.columns.clone(), model.is_binary());
        let options = ReadOptions { columns, label_words, ..self.text.options() };
        lr_io::read_pairs(path, &options, model.rows(), model.columns())
    }
}

/// How to read a matrix.
#[derive(Args)]
#[command(next_help_heading = "Reading")]
pub struct Reading {
    /// Each line is a row id, a column id and a value, not a row of a grid
    #[arg(long)]
    triplets: bool,
    /// Those three columns, by name or position; implies --triplets
    #[arg(long, value_name = "ROW,COLUMN,VALUE", value_parser = three_names)]
    columns: Option<[String; 3]>,
    /// What to do with a cell that is listed twice
    #[arg(long, value_name = "HOW", default_value = "refuse", value_parser = duplicates())]
    duplicates: Duplicates,
    /// Which array to take from an .npz or .mat that holds several
    #[arg(long, value_name = "NAME")]
    variable: Option<String>,
    #[command(flatten)]
    text: Text,
}

impl Reading {
    pub fn options(&self) -> ReadOptions {
        ReadOptions {
            triplets: self.triplets,
            columns: self.columns.clone(),
            duplicates: self.duplicates,
            variable: self.variable.clone(),
            ..self.text.options()
        }
    }
}

fn three_names(text: &str) -> Result<[String; 3], &'static str> {
    let names: Vec<String> = text.split(',').map(|name| name.trim().to_owned()).collect();
    names.try_into().map_err(|_| "expected three names with commas between them")
}

fn id_names(text: &str) -> Result<[String; 3], &'static str> {
    let names = three_names(text).or_else(|_| three_names(&format!("{text},{NO_COLUMN}")));
    names.map_err(|_| "expected two or three names with commas between them")
}

fn duplicates() -> impl TypedValueParser<Value = Duplicates> {
    PossibleValuesParser::new(["refuse", "mean", "last"]).map(|name| match name.as_str() {
        "mean" => Duplicates::Mean,
        "last" => Duplicates::Last,
        _ => Duplicates::Refuse,
    })
}

//! From a name and some overrides to the points that are to be run.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Map, Value};

use super::Experiment;
use super::parameter::Kind;

/// The rows of all runs stay in memory, so a larger grid is a typing mistake.
const MOST_RUNS: u64 = 1_000_000;

/// One value for each parameter. Asking for an undeclared one is a bug, and panics.
#[derive(Clone, Default)]
pub struct Point(pub(super) Map<String, Value>);

impl Point {
    /// The value of a number.
    pub fn number(&self, name: &str) -> f64 {
        self.0[name].as_f64().expect("the parameter is numeric")
    }

    /// The value of a count.
    pub fn count(&self, name: &str) -> usize {
        self.number(name) as usize
    }

    /// The value of a choice.
    pub fn word(&self, name: &str) -> &str {
        self.0[name].as_str().expect("the parameter is text")
    }

    /// The value of a path, if the user gave one.
    pub fn path(&self, name: &str) -> Option<&Path> {
        Some(self.word(name)).filter(|path| !path.is_empty()).map(Path::new)
    }

    /// The seed of this run: 0 in an experiment with no `seeds`.
    pub fn seed(&self) -> u64 {
        self.0.get("seed").and_then(Value::as_u64).unwrap_or(0)
    }

    /// The point as one would type it.
    pub(super) fn describe(&self) -> String {
        let settings = self.0.iter().map(|(name, value)| format!("{name}={value}"));
        settings.collect::<Vec<_>>().join(" ")
    }
}

/// An experiment and its grid.
pub struct Plan<'a> {
    /// What to run.
    pub experiment: &'a Experiment,
    pub(super) points: Vec<Point>,
    /// The sizes and dates of the files that the runs read.
    pub(super) inputs: String,
}

/// The plan for the experiment `name`, or for `all` of them, with `parameter=value` overrides.
pub fn plan<'a>(
    catalogue: &'a [Experiment],
    name: &str,
    quick: bool,
    overrides: &[String],
) -> Result<Vec<Plan<'a>>> {
    let chosen: Vec<_> = catalogue.iter().filter(|one| ["all", one.name].contains(&name)).collect();
    let names: Vec<_> = catalogue.iter().map(|one| one.name).collect();
    ensure!(!chosen.is_empty(), "there is no experiment `{name}`; try all, {}", names.join(", "));
    let mut valid: Vec<_> = chosen.iter().flat_map(|one| one.parameters).map(|p| p.name).collect();
    valid.sort_unstable();
    valid.dedup();
    let mut given = Vec::new();
    for text in overrides {
        let Some((key, value)) = text.split_once('=') else {
            bail!("expected PARAMETER=VALUE, not `{text}`; {name} has {}", valid.join(", "));
        };
        ensure!(valid.contains(&key), "{name} has no parameter `{key}`; try {}", valid.join(", "));
        ensure!(given.iter().all(|&(other, _)| other != key), "`{key}` is given twice");
        given.push((key, value));
    }
    chosen.into_iter().map(|one| Plan::new(one, quick, &given).context(one.name)).collect()
}

impl<'a> Plan<'a> {
    fn new(experiment: &'a Experiment, quick: bool, given: &[(&str, &str)]) -> Result<Self> {
        let (mut points, mut inputs) = (vec![Point::default()], String::new());
        for parameter in experiment.parameters {
            let text = given.iter().find(|(key, _)| *key == parameter.name).map(|(_, text)| *text);
            let (mut name, mut values) = (parameter.name, parameter.values(text, quick)?);
            let seeds = values[0].as_u64().filter(|_| parameter.kind == Kind::Seeds);
            let runs = points.len() as u64 * seeds.unwrap_or(values.len() as u64);
            ensure!(runs <= MOST_RUNS, "the grid has more than {MOST_RUNS} runs");
            if let Some(seeds) = seeds {
                (name, values) = ("seed", (0..seeds).map(Value::from).collect());
            }
            if let Some(path) = text.filter(|path| parameter.kind == Kind::Path && !path.is_empty())
            {
                inputs += &stamp(path.as_ref()).with_context(|| format!("cannot read {path}"))?;
            }
            let extend = |point: &Point, value: &Value| {
                let mut point = point.clone();
                point.0.insert(name.into(), value.clone());
                point
            };
            points = points.iter().flat_map(|p| values.iter().map(|v| extend(p, v))).collect();
        }
        Ok(Self { experiment, points, inputs })
    }
}

/// Text that changes whenever the file at `path` does, or a file in that folder.
fn stamp(path: &Path) -> std::io::Result<String> {
    let mut paths = vec![path.canonicalize()?];
    if path.is_dir() {
        paths = fs::read_dir(&paths[0])?
            .map(|entry| entry.map(|e| e.path()))
            .collect::<Result<_, _>>()?;
        paths.retain(|path| path.is_file());
        paths.sort();
    }
    let one = |path: &std::path::PathBuf| {
        let file = fs::metadata(path)?;
        Ok(format!("{} {} {:?};", path.display(), file.len(), file.modified()?))
    };
    paths.iter().map(one).collect()
}

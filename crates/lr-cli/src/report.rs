//! The outcome of a command, for a person and as JSON.

use lr_fit::{Status, Summary, Verdict};
use lr_io::Dataset;
use serde_json::{Value, json};

const UNFINISHED: u8 = 3;

/// The three phases, which add up to the whole run.
#[derive(Clone, Copy)]
pub struct Seconds {
    pub read: f64,
    pub solve: f64,
    pub write: f64,
}

#[derive(Default)]
pub struct Report {
    /// What was read, in sentences.
    pub before: Vec<String>,
    /// The fit, for a command that makes one.
    pub summary: Option<Summary>,
    /// What was found and written, in sentences.
    pub after: Vec<String>,
    /// Warnings beside those of the fit.
    pub warnings: Vec<String>,
    /// JSON fields that only this command has.
    pub fields: Vec<(&'static str, Value)>,
}

/// Four significant digits, in the shorter notation.
pub fn short(number: f64) -> String {
    significant(number, 4)
}

pub fn significant(number: f64, digits: usize) -> String {
    let rounded: f64 = format!("{number:.*e}", digits - 1).parse().unwrap_or(number);
    if rounded == 0.0 || (1e-3..1e9).contains(&rounded.abs()) {
        format!("{rounded}")
    } else {
        format!("{rounded:e}")
    }
}

fn explain(verdict: &Verdict) -> String {
    let meaning = match verdict {
        Verdict::GlobalMinimum => "no matrix of any rank has a lower objective",
        Verdict::StrictSaddle { .. } => "the gradient vanishes, but there is a way down",
        Verdict::RankTooSmall { .. } => {
            "a local minimum at this rank; more components would lower the objective, if only by fitting noise"
        }
        Verdict::NotCritical { .. } => "the gradient has not vanished",
    };
    format!("{} ({meaning})", verdict.name())
}

impl Report {
    /// A report that says what was read.
    pub fn of_reading(dataset: &Dataset) -> Self {
        let ((rows, cols), known) = (dataset.shape(), dataset.known());
        let share = format!("{known} of its {} cells are known.", rows * cols);
        Self {
            before: vec![format!("{} {share}", dataset.description())],
            warnings: dataset.warnings().to_vec(),
            fields: vec![("shape", [rows, cols].into()), ("known", known.into())],
            ..Self::default()
        }
    }

    fn status(&self) -> Status {
        self.summary.as_ref().map_or(Status::Converged, |summary| summary.status)
    }

    pub fn exit_status(&self) -> u8 {
        if self.status() == Status::Converged { 0 } else { UNFINISHED }
    }

    fn all_warnings(&self) -> Vec<&String> {
        self.warnings
            .iter()
            .chain(self.summary.iter().flat_map(|summary| &summary.warnings))
            .collect()
    }

    pub fn warning_lines(&self) -> String {
        self.all_warnings().iter().map(|warning| format!("warning: {warning}\n")).collect()
    }

    pub fn text(&self, seconds: Seconds) -> String {
        let mut text: String = self.before.iter().map(|line| format!("{line}\n")).collect();
        if let Some(summary) = &self.summary {
            let steps = summary.trace.len();
            let took = format!(
                "{steps} iteration{}, {} s",
                if steps == 1 { "" } else { "s" },
                significant(seconds.solve, 2)
            );
            let lines = [
                ("problem", Some(summary.problem.clone())),
                (
                    "status",
                    Some(format!("{} (method {}, {took})", summary.status.name(), summary.method)),
                ),
                ("rank", Some(summary.rank.to_string())),
                ("objective", summary.objective.map(|value| significant(value, 8))),
                (
                    "duality gap",
                    summary.gap.map(|gap| {
                        format!(
                            "{} of the objective, at most, above the convex minimum",
                            significant(gap, 2)
                        )
                    }),
                ),
                ("verdict", summary.verdict.as_ref().map(explain)),
                (
                    "noise",
                    summary.noise.map(|noise| match noise {
                        0.0 => "none".into(),
                        _ => format!("standard deviation {}", significant(noise, 3)),
                    }),
                ),
                ("outliers", summary.outliers.map(|count| count.to_string())),
                (
                    "known cells",
                    summary.train_rmse.map(|rmse| {
                        let but =
                            if summary.outliers.is_some() { ", without the outliers" } else { "" };
                        format!("RMSE {}{but}", short(rmse))
                    }),
                ),
                (
                    "other cells",
                    summary
                        .estimated_rmse
                        .map(|rmse| format!("expect an RMSE of about {}", significant(rmse, 3))),
                ),
            ];
            text.extend(
                lines
                    .into_iter()
                    .filter_map(|(name, value)| Some(format!("  {name:<13}{}\n", value?))),
            );
        }
        text.extend(self.after.iter().map(|line| format!("{line}\n")));
        text
    }

    pub fn json(&self, Seconds { read, solve, write }: Seconds) -> Value {
        let fit = self.summary.as_ref();
        let mut object = json!({
            "status": self.status().name(),
            "method": fit.map(|fit| fit.method),
            "problem": fit.map(|fit| &fit.problem),
            "rank": fit.map(|fit| fit.rank),
            "lambda": fit.and_then(|fit| fit.lambda),
            "iterations": fit.map(|fit| fit.trace.len()),
            "objective": fit.and_then(|fit| fit.objective),
            "train_rmse": fit.and_then(|fit| fit.train_rmse),
            "estimated_rmse": fit.and_then(|fit| fit.estimated_rmse),
            "noise": fit.and_then(|fit| fit.noise),
            "outliers": fit.and_then(|fit| fit.outliers),
            "gap": fit.and_then(|fit| fit.gap),
            "verdict": fit.and_then(|fit| fit.verdict.as_ref()).map(Verdict::name),
            "warnings": self.all_warnings(),
            "seconds": { "read": read, "solve": solve, "write": write },
        });
        self.fields.iter().for_each(|(name, value)| object[name] = value.clone());
        object
    }
}

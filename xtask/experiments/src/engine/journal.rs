//! The finished runs of an experiment, kept one to a line so that none is computed twice.

use std::collections::HashMap;
use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use anyhow::Result;

use super::Outcome;

pub struct Journal(Mutex<File>);

impl Journal {
    /// Opens or starts the file, and returns the runs in it by their keys. If `fresh`, it is emptied.
    pub fn open(path: &Path, fresh: bool) -> Result<(Self, HashMap<String, Outcome>)> {
        if fresh {
            File::create(path)?;
        }
        let mut file = File::options().read(true).append(true).create(true).open(path)?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        // A line that an interruption cut short does not parse. The next must not be joined to it.
        if bytes.last().is_some_and(|&last| last != b'\n') {
            file.write_all(b"\n")?;
        }
        let lines = bytes.split(|&byte| byte == b'\n');
        let runs = lines.filter_map(|line| serde_json::from_slice(line).ok()).collect();
        Ok((Self(Mutex::new(file)), runs))
    }

    pub fn record(&self, key: &str, outcome: &Outcome) -> Result<()> {
        let line = serde_json::to_string(&(key, outcome))? + "\n";
        Ok(self.0.lock().unwrap_or_else(PoisonError::into_inner).write_all(line.as_bytes())?)
    }
}

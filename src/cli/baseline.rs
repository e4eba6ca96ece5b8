//! The file that `--baseline` names, which may lie among the old reports that a run removes.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::exit::Error;
use crate::report;
use crate::run::Results;
use crate::spec::words::VerdictKind;

pub struct Baseline {
    pub results: Results,
    file: PathBuf,
    bytes: Option<Vec<u8>>,
}

impl Baseline {
    pub fn read(path: &Path) -> Result<Self, Error> {
        let results = report::read(path)?;
        let file = if path.is_dir() { path.join("results.json") } else { path.into() };
        let file = file.canonicalize().unwrap_or(file);
        Ok(Self { results, bytes: file.is_file().then(|| std::fs::read(&file).ok()).flatten(), file })
    }

    /// How each instance that failed there did so.
    pub fn failures(&self) -> HashMap<&str, VerdictKind> {
        let failed = self.results.records.iter().filter(|record| self.results.fails(record));
        failed.map(|record| (record.id.as_str(), record.verdict)).collect()
    }

    /// A run that ends without reports must not cost the baseline.
    pub fn put_back_if_gone(self) {
        if let Some(Err(error)) = self.bytes.filter(|_| !self.file.exists()).map(|b| std::fs::write(&self.file, b)) {
            Error::System("cannot put the baseline back", error).report();
        }
    }
}

//! The folder of reports. One run at a time holds it, sets the old reports aside, and replaces them
//! when it ends.

use std::fs::{self, File, TryLockError};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use same_file::{Handle, is_same_file};

use super::files::{self, HTML, JUNIT, MARKDOWN, PARTIAL_RESULTS, RESULTS, Report, Sink};
use super::overview::Overview;
use super::record::in_report_order;
use crate::os::files::ordinary_temporary;
use crate::os::paths::{entries, starting_with};
use crate::os::threads;
use crate::results::order::hash;
use crate::results::{Results, ResultsError};

const LOCK: &str = ".cuspec-lock";
const SPEC_STAMP: &str =
    "\n# The next `cuspec watch` replaces this file, unless it has been edited: ";
const DRAFT_PREFIX: &str = ".cuspec-";
const DRAFT_SUFFIX: &str = ".part";
/// Ends the name of an earlier run's report, until new reports are written.
const STALE_SUFFIX: &str = ".stale";

pub struct Folder {
    path: PathBuf,
    _lock: Handle,
}

impl Folder {
    /// Makes the folder if need be, and keeps other runs out of it until this is dropped.
    pub fn claim(path: &Path) -> Result<Self, ResultsError> {
        fs::create_dir_all(path).map_err(ResultsError::io("make the folder", path))?;
        let lock = || -> io::Result<Option<Handle>> {
            let file = File::create(path.join(LOCK))?;
            // Some cluster file systems have no locks, which must not stop every run there.
            let is_held = matches!(file.try_lock(), Err(TryLockError::WouldBlock));
            let handle = Handle::from_file(file)?;
            // The last holder removes the file, and a lock on a removed file keeps nobody out.
            let is_current = Handle::from_path(path.join(LOCK)).is_ok_and(|now| now == handle);
            Ok((is_current && !is_held).then_some(handle))
        };
        let lock = lock().map_err(ResultsError::io("write reports in", path))?;
        Ok(Self {
            _lock: lock.ok_or_else(|| ResultsError::Busy(path.into()))?,
            path: path.into(),
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Renames an earlier run's reports, so that they are neither lost nor taken for this run's if
    /// it writes none. A report that is one of `inputs` keeps its name.
    pub fn set_aside(&self, inputs: &[PathBuf]) -> Result<(), ResultsError> {
        let is_input = |file: &Path| {
            inputs
                .iter()
                .any(|it| is_same_file(it, file).unwrap_or(false))
        };
        for report in files::ALL {
            let [current, stale] = names(&self.path, report);
            let is_ours = !report.is_foreign(&current) && !report.is_foreign(&stale);
            if current.is_file() && is_ours && !is_input(&current) && !is_input(&stale) {
                let refused = ResultsError::io("rename the old report", &current);
                fs::rename(&current, stale).map_err(refused)?;
            }
        }
        // Only a run that was killed leaves a draft.
        for file in starting_with(&self.path, DRAFT_PREFIX) {
            if file.to_string_lossy().ends_with(DRAFT_SUFFIX) {
                _ = fs::remove_file(file);
            }
        }
        Ok(())
    }

    /// Refuses a folder in which somebody else's file has the name of a report.
    pub fn check_owner(&self) -> Result<(), ResultsError> {
        for report in files::ALL {
            let mut names = names(&self.path, report).into_iter();
            if let Some(file) = names.find(|it| report.is_foreign(it)) {
                return Err(ResultsError::NotOurs(file));
            }
        }
        Ok(())
    }

    /// The name of the report that this file is, if a run would replace or remove it.
    pub fn report_name(&self, file: &Path) -> Option<PathBuf> {
        let mut all = files::ALL.into_iter().flat_map(|it| names(&self.path, it));
        let found = all.find(|name| is_same_file(name, file).unwrap_or(false))?;
        found.file_name().map(PathBuf::from)
    }

    /// Writes the specs of a watched program's races, each by its path in the folder. Those of the
    /// last run go, unless somebody has edited them.
    pub fn write_specs(&self, specs: &[(String, String)]) -> Result<(), ResultsError> {
        let stamp = |text: &str| format!("{SPEC_STAMP}{:016x}\n", hash(0, text));
        let is_as_written = |file: &Path| {
            let text = fs::read_to_string(file).unwrap_or_default();
            text.rfind(SPEC_STAMP)
                .is_some_and(|at| text[at..] == stamp(&text[..at]))
        };
        let races = self.path.join("races");
        for file in entries(&races).iter().filter(|it| is_as_written(it)) {
            _ = fs::remove_file(file);
        }
        for (name, text) in specs {
            let file = self.path.join(name);
            let write = || {
                fs::create_dir_all(&races)?;
                File::create_new(&file)?.write_all(format!("{text}{}", stamp(text)).as_bytes())
            };
            match write() {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                written => written.map_err(ResultsError::io("write", &file))?,
            }
        }
        Ok(())
    }

    /// Writes every report, each whole or not at all. One that fails does not stop the others. If
    /// `keeps_baseline`, `results.json` stays, and the results go to [`PARTIAL_RESULTS`].
    pub fn write(&self, results: &Results, keeps_baseline: bool) -> Result<(), ResultsError> {
        let records = in_report_order(&results.records);
        let overview = Overview::of(results);
        let json = match keeps_baseline {
            true => PARTIAL_RESULTS,
            false => RESULTS,
        };
        let write_whole = |report: &Report, path: &Path| {
            let mut draft = ordinary_temporary()
                .prefix(DRAFT_PREFIX)
                .suffix(DRAFT_SUFFIX)
                .tempfile_in(&self.path)?;
            let mut sink: Sink = BufWriter::with_capacity(1 << 16, draft.as_file_mut());
            (report.write)(&mut sink, &overview, &records)?;
            sink.into_inner().map_err(io::IntoInnerError::into_error)?;
            draft.persist(path)?;
            Ok(())
        };
        self.check_owner()?;
        let written = threads::map(&[JUNIT, json, HTML, MARKDOWN], |report| {
            let path = self.path.join(report.name);
            write_whole(report, &path).map_err(ResultsError::io("write", path))
        });
        written.into_iter().collect::<Result<(), _>>()?;
        let stale = files::ALL.map(|report| names(&self.path, report)[1].clone());
        let outdated = (!keeps_baseline).then(|| self.path.join(PARTIAL_RESULTS.name));
        for file in stale.into_iter().chain(outdated) {
            _ = fs::remove_file(file);
        }
        Ok(())
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        _ = fs::remove_file(self.path.join(LOCK));
    }
}

/// A report's path, and its path once it is set aside.
fn names(folder: &Path, report: Report) -> [PathBuf; 2] {
    ["", STALE_SUFFIX].map(|suffix| folder.join(format!("{}{suffix}", report.name)))
}

/// The results of the last run in a folder that wrote any, even if they have been set aside since.
pub fn last_results(folder: &Path) -> PathBuf {
    let mut files = [PARTIAL_RESULTS, RESULTS]
        .into_iter()
        .flat_map(|it| names(folder, it));
    let found = files.find(|file| file.exists());
    found.unwrap_or_else(|| folder.join(RESULTS.name))
}

/// The file that a command means by `path`: itself, or the results of the latest run in that folder.
/// If that run wrote none, there is no such file. A baseline beside them is not its results.
pub fn current_results(path: &Path) -> PathBuf {
    let [partial, stale] = names(path, PARTIAL_RESULTS);
    match path.is_dir() {
        true if partial.exists() || stale.exists() => partial,
        true => path.join(RESULTS.name),
        false => path.into(),
    }
}

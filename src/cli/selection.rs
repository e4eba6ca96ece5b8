//! The arguments that are not options: which of them are paths, and which are filters.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf, is_separator};

use clap::Args;

use super::exit::{Error, Exit};
use super::filters::{FilterOptions, matches_nothing};
use super::last_run::LastRun;
use super::output;
use super::pose::PoseOptions;
use super::reports::DEFAULT_OUT;
use crate::plan::{Facts, Point, Suite};
use crate::results::text::command_line;
use crate::results::{Id, Record};
use crate::spec::file::discover;

pub const DEFAULT_PATH: &str = "specs";

#[derive(Args, Clone, Default)]
pub struct Selection {
    /// A spec file, a folder of them, or an instance's id [default: specs]
    #[arg(value_name = "PATH")]
    pub path: Option<PathBuf>,
    /// More files and folders, or filters: a whole id, AXIS=VALUE, or a regex to search for in ids
    #[arg(value_name = "PATH | FILTER")]
    pub more: Vec<String>,
    #[command(flatten)]
    pub filters: FilterOptions,
    /// Take only what failed in the results.json in --out
    #[arg(long, help_heading = "Selection")]
    pub last_failed: bool,
}

/// The selection of a command that starts no worker, and so plans for the model's machine.
#[derive(Args)]
pub struct ModelSelection {
    /// The folder of reports that --last-failed reads
    #[arg(long, value_name = "DIR", default_value = DEFAULT_OUT)]
    out: PathBuf,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    pose: PoseOptions,
}

impl ModelSelection {
    pub fn load(&self) -> Result<(Selected, Facts), Error> {
        let facts = self.pose.facts()?;
        let last_run = self.selection.last_run(&self.out)?;
        let mut selected = self.selection.load(last_run.as_ref())?;
        selected.keep_callers(&self.selection.filters, &facts)?;
        Ok((selected, facts))
    }
}

/// A suite, and the instances of it that a [`Selection`] takes.
pub struct Selected {
    pub suite: Suite,
    pub points: Vec<Point>,
    paths: Vec<PathBuf>,
}

impl Selection {
    /// The run whose reports are in `out`, if `--last-failed` is given.
    pub fn last_run(&self, out: &Path) -> Result<Option<LastRun>, Error> {
        self.last_failed.then(|| LastRun::read(out)).transpose()
    }

    /// Reads the specs. `only` is what [`Self::last_run`] gave.
    pub fn load(&self, only: Option<&LastRun>) -> Result<Selected, Error> {
        let (paths, mut terms) = self.paths_and_terms(only);
        if let [path] = &paths[..]
            && let Some(word) = path.to_str().filter(|word| is_unknown_word(word))
        {
            return Err(missing_path(word));
        }
        let suite = Suite::load(&paths)?;
        for term in &mut terms {
            // A folder inside a path narrows the run, however its name is written.
            if Path::new(term).is_dir() && matches_nothing(&suite, term) {
                *term = regex_for_folder(&suite, Path::new(term)).unwrap_or(term.clone());
            }
        }
        let selected = self.filters.select(&suite, terms);
        let points = selected.inspect_err(|_| _ = report_broken(&suite))?;
        self.refuse_dropped_folder(&paths, &suite, &points)?;
        let mut selected = Selected {
            suite,
            points,
            paths,
        };
        if let Some(last) = only {
            last.keep_failures(&mut selected)?;
        }
        Ok(selected)
    }

    /// An id or an inner folder looks like one more thing to run, but is a filter. Beside several
    /// folders it would drop whole ones unnoticed.
    fn refuse_dropped_folder(
        &self,
        paths: &[PathBuf],
        suite: &Suite,
        points: &[Point],
    ) -> Result<(), Error> {
        let first = self.path.iter().map(PathBuf::as_path);
        let later = || self.more.iter().map(Path::new);
        let is_path = |word: &Path| paths.iter().any(|path| path == word);
        let narrows =
            |word: &&Path| !is_path(word) && (word.is_dir() || word.to_str().is_some_and(is_id));
        let has_later_folder = later().any(|word| is_path(word) && word.is_dir());
        let filter = first.chain(later()).find(narrows);
        let Some(filter) = filter.filter(|_| has_later_folder) else {
            return Ok(());
        };
        let files = || points.chunk_by(|one, next| one.spec == next.spec);
        let is_used = |folder: &Path| {
            files().any(|file| is_inside(Path::new(&*suite.source(file[0]).path), folder))
        };
        match paths.iter().find(|path| !is_used(path)) {
            Some(dropped) if !points.is_empty() => Err(Error::usage(format!(
                "`{}` is a filter, and the filters select nothing from `{}`",
                filter.display(),
                dropped.display()
            ))),
            _ => Ok(()),
        }
    }

    /// With no path, the paths are the files that the ids name, or those that failed in the last run.
    fn paths_and_terms(&self, last_run: Option<&LastRun>) -> (Vec<PathBuf>, Vec<String>) {
        let mut paths = vec![];
        let mut terms = vec![];
        let first = self.path.as_deref().and_then(Path::to_str);
        let first_id = first.filter(|word| is_id(word));
        match first_id {
            Some(id) => terms.push(id.to_owned()),
            None => paths.extend(self.path.clone()),
        }
        for word in &self.more {
            if is_spec_file(word) || is_another_folder(Path::new(word), &paths) {
                paths.push(word.into());
            } else {
                terms.push(word.clone());
            }
        }
        if first_id.is_some() {
            let ids = || terms.iter().filter(|term| is_id(term));
            paths.extend(ids().map(|id| file_of(id).unwrap_or(DEFAULT_PATH.into())));
            paths.dedup();
        } else if paths.is_empty() {
            let files = BTreeSet::from_iter(last_run.into_iter().flat_map(LastRun::spec_files));
            paths.extend(files.into_iter().map(Path::to_owned));
            paths.retain(|file| file.is_file());
        }
        if paths.is_empty() {
            paths.push(DEFAULT_PATH.into());
        }
        (paths, terms)
    }
}

impl Selected {
    /// Applies `--function`. It comes last, because what an instance calls depends on the machine.
    pub fn keep_callers(&mut self, filters: &FilterOptions, facts: &Facts) -> Result<(), Error> {
        filters.keep_callers(&self.suite, facts, &mut self.points)
    }

    /// Makes a test of whether the specs no longer have an earlier run's instance. The test is
    /// false for a file outside the paths, and for one that has mistakes.
    pub fn is_gone(&self) -> impl FnMut(&Record) -> bool {
        let suite = &self.suite;
        let ids =
            LazyCell::new(|| HashSet::<String>::from_iter(suite.points().map(|it| suite.id(it))));
        let stems: HashSet<&str> = suite.sources().map(|source| &*source.stem).collect();
        let paths: Vec<_> = self.paths.iter().flat_map(std::path::absolute).collect();
        move |record| {
            let stem = Id::of(record).stem;
            let is_inside = |file: PathBuf| paths.iter().any(|path| file.starts_with(path));
            (stems.contains(stem) || std::path::absolute(&*record.file).is_ok_and(is_inside))
                && suite.broken.iter().all(|file| file.source.stem != stem)
                && !ids.contains(&record.id)
        }
    }
}

fn is_spec_file(word: &str) -> bool {
    word.ends_with(".yaml") || word.ends_with(".yml")
}

/// Whether a word that is no path has the form of an id, a case's id or a JUnit name.
fn is_id(word: &str) -> bool {
    (word.contains("::") || word.ends_with(']')) && !is_spec_file(word) && !Path::new(word).exists()
}

/// Whether a word names nothing on disk, and looks like neither a path nor an id.
pub fn is_unknown_word(word: &str) -> bool {
    let is_plain =
        !word.trim_end_matches(is_separator).contains(is_separator) && !is_spec_file(word);
    let is_folder =
        word.ends_with(is_separator) && word.trim_end_matches(is_separator) != DEFAULT_PATH;
    is_plain && !is_folder && !is_id(word) && !Path::new(word).exists()
}

/// The error for a first argument that [`is_unknown_word`].
pub fn missing_path(word: &str) -> Error {
    let help = match word.trim_end_matches(is_separator) {
        DEFAULT_PATH => "`cuspec init` writes the conformance suite there".into(),
        _ => {
            let example = command_line(["cuspec", DEFAULT_PATH, word]);
            format!("a filter comes after a path: `{example}`")
        }
    };
    Error::usage(format!(
        "there is no file or folder `{word}`\n  = help: {help}"
    ))
}

/// The file that an id is named after, if it can be found from here.
fn file_of(id: &str) -> Option<PathBuf> {
    let (stem, _) = id.rsplit_once("::")?;
    let files = ["yaml", "yml"].map(|end| PathBuf::from(format!("{stem}.{end}")));
    files.into_iter().find(|file| file.is_file())
}

/// Whether this is a folder with specs in it that is not inside one of `paths`.
fn is_another_folder(folder: &Path, paths: &[PathBuf]) -> bool {
    folder.is_dir()
        && !paths.iter().any(|path| is_inside(folder, path))
        && discover(&[folder.into()]).map_or(true, |files| !files.is_empty())
}

fn is_inside(path: &Path, folder: &Path) -> bool {
    let real = path.canonicalize().ok().zip(folder.canonicalize().ok());
    real.is_some_and(|(path, folder)| path.starts_with(folder))
}

/// Matches the ids from the suite's files in this folder. It is `None` if there is no such file.
fn regex_for_folder(suite: &Suite, folder: &Path) -> Option<String> {
    let inside = suite
        .sources()
        .filter(|source| is_inside(Path::new(&*source.path), folder));
    let stems: Vec<_> = inside.map(|source| regex::escape(&source.stem)).collect();
    (!stems.is_empty()).then(|| format!("^({})::", stems.join("|")))
}

/// Prints the mistakes of the files that could not be read, for a command that writes no report.
pub fn report_broken(suite: &Suite) -> Option<Exit> {
    for file in &suite.broken {
        output::mistakes(&file.source, &file.diagnostics);
    }
    (!suite.broken.is_empty()).then_some(Exit::BadInput)
}

pub fn nothing_selected() -> Exit {
    output::complain("no instance matches");
    Exit::NothingRan
}

/// A spec's path as an argument that is not taken for an option.
pub fn as_argument(path: &str) -> String {
    match path.starts_with('-') {
        true => format!("./{path}"),
        false => path.into(),
    }
}

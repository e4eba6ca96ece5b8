//! Spec files, and the instances that they expand to.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use super::resolve::{self, NotPlanned, Variant};
use super::scope::Scope;
use super::{Facts, Instance, Plan};
use crate::os::threads;
use crate::spec::case::Case;
use crate::spec::{self, Diagnostic, Parsed, Source, Spec, file, limits};

/// The spec files of a run.
pub struct Suite {
    files: Vec<SpecFile>,
    /// The decoded spec of each file.
    specs: Vec<OnceLock<Spec>>,
    /// The files and cases that cannot run. A file may have other cases that do.
    pub broken: Vec<BrokenFile>,
}

/// A file that has a case to run, as another process needs it.
#[derive(Clone, Serialize, Deserialize)]
pub struct SpecFile {
    source: Arc<Source>,
    /// The indices of the cases that do not run, because an earlier file has their JUnit name.
    clashing: BTreeSet<usize>,
}

impl SpecFile {
    fn without_clashing(&self, mut spec: Spec) -> Spec {
        let mut indices = 0..;
        spec.cases.retain(|_| {
            indices
                .next()
                .is_some_and(|at| !self.clashing.contains(&at))
        });
        spec
    }
}

/// The mistakes of one case, or those of a file that belong to no named case.
pub struct BrokenFile {
    pub source: Arc<Source>,
    pub case: Option<Arc<str>>,
    /// Never empty, and in the order of the file.
    pub diagnostics: Vec<Diagnostic>,
}

impl BrokenFile {
    /// Keeps each mistake once: one in an anchor is met again by each case that uses it.
    fn new(source: Arc<Source>, case: Option<Arc<str>>, mut diagnostics: Vec<Diagnostic>) -> Self {
        let mut seen = HashSet::new();
        diagnostics.retain(|problem| seen.insert((problem.span, problem.message.clone())));
        diagnostics.truncate(limits::DIAGNOSTICS);
        diagnostics.sort_by_key(|problem| problem.span);
        Self {
            source,
            case,
            diagnostics,
        }
    }

    /// The id that reports give these mistakes: `STEM::CASE`, or `STEM::(file)`.
    pub fn id(&self) -> String {
        let case = self.case.as_deref().unwrap_or("(file)");
        format!("{}::{case}", self.source.stem)
    }
}

/// One instance of a suite. It means the same in every suite made from the same [`Suite::files`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
// A worker is sent one for each instance, and reads them faster without their names.
#[serde(from = "[u32; 3]", into = "[u32; 3]")]
pub struct Point {
    pub spec: u32,
    pub case: u32,
    pub combination: u32,
}

impl From<[u32; 3]> for Point {
    fn from([spec, case, combination]: [u32; 3]) -> Self {
        Self {
            spec,
            case,
            combination,
        }
    }
}

impl From<Point> for [u32; 3] {
    fn from(point: Point) -> Self {
        [point.spec, point.case, point.combination]
    }
}

/// A path or a filter that makes no sense.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct UsageError(pub String);

impl Suite {
    /// Reads files, and folders to any depth.
    pub fn load(paths: &[PathBuf]) -> Result<Self, UsageError> {
        let mut sources = vec![];
        let mut unreadable = vec![];
        for path in file::discover(paths).map_err(UsageError)? {
            match file::read(&path) {
                (source, None) => sources.push(Arc::new(source)),
                (source, Some(problem)) => {
                    unreadable.push(BrokenFile::new(source.into(), None, vec![problem]))
                }
            }
        }
        let mut suite = Self::from_sources(sources);
        suite.broken.extend(unreadable);
        suite.broken.sort_by_key(|it| it.source.path.clone());
        Ok(suite)
    }

    pub fn from_sources(sources: impl IntoIterator<Item = Arc<Source>>) -> Self {
        let mut suite = Self::from_files(vec![]);
        let mut junit_names = JunitNames::default();
        let sources: Vec<_> = sources.into_iter().collect();
        for parsed in threads::map(&sources, decode) {
            suite.add(parsed, &mut junit_names);
        }
        suite
    }

    /// Another suite's [`Self::files`]. A worker may run few of them, so each is decoded only when
    /// it is first needed, which takes a [`threads::deep_stack`].
    pub fn from_files(files: Vec<SpecFile>) -> Self {
        Self {
            specs: files.iter().map(|_| OnceLock::new()).collect(),
            files,
            broken: vec![],
        }
    }

    fn add(&mut self, parsed: Parsed, junit_names: &mut JunitNames) {
        let Parsed {
            mut spec,
            mut mistakes,
            broken_cases,
            ..
        } = parsed;
        let is_usable = mistakes.is_empty();
        if !is_usable {
            spec.cases.clear();
        }
        let source = &spec.source;
        let mut clashing = BTreeSet::new();
        for (index, case) in spec.cases.iter().enumerate() {
            let Some(owner) = junit_names.claim(source, &case.name) else {
                continue;
            };
            let name = &case.name;
            let message = format!("`{name}` gets the same id or JUnit name as in `{owner}`");
            mistakes.push(Diagnostic::new(case.span, message).help("rename the file or the case"));
            clashing.insert(index);
        }
        let mut broken = vec![];
        for case in broken_cases {
            if is_usable && case.name.is_some() {
                broken.push(BrokenFile::new(source.clone(), case.name, case.mistakes));
            } else {
                mistakes.extend(case.mistakes);
            }
        }
        if !mistakes.is_empty() {
            broken.push(BrokenFile::new(source.clone(), None, mistakes));
        }
        broken.sort_by_key(|part| part.diagnostics[0].span);
        self.broken.extend(broken);
        if clashing.len() < spec.cases.len() {
            let source = source.clone();
            let file = SpecFile { source, clashing };
            self.specs.push(file.without_clashing(spec).into());
            self.files.push(file);
        }
    }

    pub fn files(&self) -> &[SpecFile] {
        &self.files
    }

    pub(super) fn specs(&self) -> impl Iterator<Item = &Spec> {
        (0..self.files.len() as u32).map(|index| self.spec(index))
    }

    fn spec(&self, index: u32) -> &Spec {
        let file = &self.files[index as usize];
        let decode = || file.without_clashing(spec::parse(file.source.clone()).spec);
        self.specs[index as usize].get_or_init(decode)
    }

    /// The files that have a case to run.
    pub fn sources(&self) -> impl Iterator<Item = &Arc<Source>> {
        self.files.iter().map(|file| &file.source)
    }

    pub fn id(&self, point: Point) -> String {
        let case = self.case(point);
        let mut id = String::with_capacity(256);
        id.extend([&*self.source(point).stem, "::", &case.name]);
        for (index, axis) in case.grid.axes.iter().enumerate() {
            let separator = if index == 0 { "[" } else { "," };
            let value = case.grid.value(point.combination, index);
            id.extend([separator, &axis.name, "=", &value.spelling]);
        }
        id.push(']');
        // A run keeps every id, so this gives a copy without the spare capacity.
        id.as_str().into()
    }

    pub fn source(&self, point: Point) -> &Arc<Source> {
        &self.files[point.spec as usize].source
    }

    pub fn case(&self, point: Point) -> &Case {
        &self.spec(point.spec).cases[point.case as usize]
    }

    pub fn has_page_size_axis(&self, point: Point) -> bool {
        self.case(point).grid.axis_index("page_size").is_some()
    }

    pub fn plan(&self, point: Point, facts: &Facts) -> Result<Plan, NotPlanned> {
        let mut scope = Scope::new(self.case(point), point.combination, facts, None)?;
        let instance = resolve::resolve(self.spec(point.spec), &mut scope, Variant::Whole)?;
        Ok(Plan::new(instance, &scope)?)
    }

    /// Why the point's case is skipped, if every instance of it would be on any machine.
    pub fn why_never_run(&self, point: Point, facts: &Facts) -> Option<String> {
        let (case, mut reasons) = (self.case(point), BTreeSet::new());
        for combination in case.grid.combinations() {
            let mut scope = Scope::new(case, combination, facts, None).ok()?;
            match resolve::resolve(self.spec(point.spec), &mut scope, Variant::Whole) {
                Err(NotPlanned::Unsupported(reason)) if !scope.depends_on_the_machine.get() => {
                    reasons.insert(reason)
                }
                _ => return None,
            };
        }
        Some(Vec::from_iter(reasons).join("; "))
    }

    pub fn resolve(
        &self,
        point: Point,
        facts: &Facts,
        variant: Variant,
    ) -> Result<Instance, NotPlanned> {
        let control = match variant {
            Variant::Control(index) => Some(index),
            Variant::Whole | Variant::Without(_) => None,
        };
        let mut scope = Scope::new(self.case(point), point.combination, facts, control)?;
        resolve::resolve(self.spec(point.spec), &mut scope, variant)
    }
}

/// Cases that will not run are planned once here, so that one run reports all their mistakes.
fn decode(source: &Arc<Source>) -> Parsed {
    const MOST_PLANNED: usize = 200;
    let mut parsed = spec::parse(source.clone());
    let add_mistakes = |case: &Case, mistakes: &mut Vec<Diagnostic>| {
        for problem in resolve::further_mistakes(&parsed.spec, case, &parsed.lost_names) {
            let line = source.line(problem.span);
            if mistakes.len() < limits::DIAGNOSTICS
                && mistakes.iter().all(|known| source.line(known.span) != line)
            {
                mistakes.push(problem);
            }
        }
    };
    for case in parsed.broken_cases.iter_mut().take(MOST_PLANNED) {
        if let Some(remains) = &case.remains {
            add_mistakes(remains, &mut case.mistakes);
        }
    }
    if !parsed.mistakes.is_empty() {
        for case in parsed.spec.cases.iter().take(MOST_PLANNED) {
            add_mistakes(case, &mut parsed.mistakes);
        }
    }
    parsed
}

/// The file that has each JUnit name. JUnit's class names have dots for slashes, so `a/b` and `a.b`
/// clash as surely as `a.yaml` and `a.yml` do.
#[derive(Default)]
struct JunitNames(HashMap<(String, Arc<str>), Arc<Source>>);

impl JunitNames {
    /// Takes the name of a case, or else gives the path of the file that already has it.
    fn claim(&mut self, source: &Arc<Source>, case: &Arc<str>) -> Option<&str> {
        match self.0.entry((source.stem.replace('/', "."), case.clone())) {
            Entry::Occupied(owner) => Some(&owner.into_mut().path),
            Entry::Vacant(free) => {
                free.insert(source.clone());
                None
            }
        }
    }
}

//! What `cuspec doctor` prints.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::api::StartedApi;
use super::kernels::Nvrtc;
use super::loading::{Installation, RuntimeLibrary, Search, Survey};
use super::options::{Options, Unavailable};
use crate::calls::Function;
use crate::catalogue::EntryPoint;
use crate::exec::Refusal;
use crate::os::host;
use crate::plan::Facts;
use crate::spec::units::{GIB, format_size, format_version};
use crate::spec::words::{Api, Cuda, Keyword};

/// What was found, where, and what to install for the rest. True if a GPU can be used.
/// `stubs` are those that only a call shows.
pub fn diagnose(options: &Options, stubs: &[Function]) -> (String, bool) {
    let mut rows = Rows::default();
    let installation = Installation::load(options);
    match &installation {
        Ok(found) => describe_gpu(&mut rows, options, found),
        Err(error @ Unavailable::NoGpu) => {
            rows.add("gpu", format!("none: {error}, so specs run on the model"))
        }
        Err(error) => rows.add("gpu", format!("unusable: {error}")),
    }
    let nominal = Facts::nominal();
    describe_libraries(
        &mut rows,
        options,
        installation.as_ref().map_or(&nominal, |found| &found.facts),
    );
    rows.add(
        "host",
        format!(
            "{} pages, {}-bit addresses",
            format_size(host::page_size()),
            host::address_space().ilog2()
        ),
    );
    let usable = installation.is_ok_and(|found| try_axes(&mut rows, found, stubs));
    (rows.0, usable)
}

#[derive(Default)]
struct Rows(String);

impl Rows {
    /// Where a long list is broken.
    const WIDTH: usize = 82;

    fn add(&mut self, subject: &str, finding: String) {
        self.0 += &format!("{subject:<16}{finding}\n");
    }

    fn add_list<'a>(
        &mut self,
        mut subject: &str,
        mut line: String,
        names: impl Iterator<Item = &'a str>,
    ) {
        for name in names {
            if line.len() + name.len() > Self::WIDTH {
                self.add(
                    std::mem::take(&mut subject),
                    std::mem::replace(&mut line, " ".into()),
                );
            }
            line += &format!(" {name}");
        }
        self.add(subject, line);
    }
}

fn describe_gpu(rows: &mut Rows, options: &Options, found: &Installation) {
    let name = &found.device_name;
    let facts = &found.facts;
    let compute = format!(
        "{}.{}",
        facts.compute_capability / 10,
        facts.compute_capability % 10
    );
    let memory = facts.device_memory as f64 / GIB as f64;
    rows.add(
        "gpu",
        format!(
            "{name} (device {}), compute {compute}, {memory:.1} GiB",
            options.device
        ),
    );
    let release = found
        .driver_release
        .as_ref()
        .map(|release| format!("{release}, "))
        .unwrap_or_default();
    rows.add(
        "driver",
        format!(
            "{release}for CUDA {}{}",
            format_version(facts.driver_version),
            at(found.libraries.first().map(|(_, file)| file.clone()))
        ),
    );
}

fn describe_libraries(rows: &mut Rows, options: &Options, facts: &Facts) {
    let search = Search::of_this_process();
    // A bad `--cudart` is already on the first row.
    let mut runtimes = RuntimeLibrary::load_named(&options.cudart).unwrap_or_default();
    RuntimeLibrary::add_installed(&mut runtimes, &search);
    for &cuda in Cuda::ALL {
        let finding = match runtimes.get(&cuda) {
            Some(runtime) => format_version(runtime.version) + &at(runtime.file()),
            None => format!("not found: {}", RuntimeLibrary::how_to_install(cuda)),
        };
        rows.add(&format!("libcudart {cuda}"), finding);
    }
    let finding = match Nvrtc::load(&search, facts.driver_version, facts.compute_capability) {
        Ok(nvrtc) => format_version(nvrtc.version) + &at(Some(nvrtc.file)),
        Err(Refusal::Missing(reason)) => reason.replace(
            "NVRTC was not found",
            "not found; only `cuda:` kernels need it",
        ),
        Err(_) => "does not compile for this GPU".into(),
    };
    rows.add("nvrtc", finding);
}

/// Makes a context and starts each API, as a run would.
fn try_axes(rows: &mut Rows, found: Installation, stubs: &[Function]) -> bool {
    found
        .warnings
        .iter()
        .for_each(|warning| rows.add("warning", warning.clone()));
    let facts = found.facts.clone();
    let mut survey = found.surveyor()();
    survey.stubs.extend(stubs.iter().map(Function::to_string));
    let mut gpu = match found.open() {
        Ok(gpu) => gpu,
        Err(error) => {
            rows.add("context", error.to_string());
            return false;
        }
    };
    for &api in Api::ALL {
        let mut listed = BTreeSet::new();
        for &cuda in Cuda::ALL {
            let version = match api {
                Api::Driver => facts.driver_version,
                Api::Runtime => facts.runtime_version(cuda),
            };
            let subject = format!("{api} API {cuda}");
            let both = gpu
                .api(api, cuda, false)
                .and_then(|off| Ok([off, gpu.api(api, cuda, true)?]));
            match both {
                Ok([off, on]) => describe_api(
                    rows,
                    &subject,
                    expected(api, cuda, version),
                    [&off, &on],
                    &survey,
                    &mut listed,
                ),
                Err(refusal) => rows.add(&subject, skipped(refusal, cuda)),
            }
        }
    }
    let wrong_versions = survey.wrong_version.iter();
    let wrong_versions =
        wrong_versions.map(|(cuda, names)| (format!("another version than CUDA {cuda}'s"), names));
    let legacy = (
        "the legacy variant in place of the per-thread one".into(),
        &survey.legacy_only,
    );
    for (what, names) in wrong_versions
        .chain([legacy])
        .filter(|(_, names)| !names.is_empty())
    {
        let heading = format!("cuGetProcAddress gives {what} for:");
        rows.add_list("wrong lookup", heading, names.iter().map(String::as_str));
    }
    true
}

/// The functions that a library of this version should have, less the deprecated ones.
fn expected(api: Api, cuda: Cuda, version: u32) -> Vec<Function> {
    // The catalogue dates a runtime function only by the first toolkit that it has read.
    let version = if api == Api::Runtime {
        version.max(12090)
    } else {
        version
    };
    let is_due = |entry: &EntryPoint| entry.returns_status && entry.version <= version;
    Function::all()
        .filter(|each| {
            each.api() == api && !each.deprecated && each.entry_point(cuda).is_some_and(is_due)
        })
        .collect()
}

/// What is `listed` for an earlier major version is not listed again.
fn describe_api(
    rows: &mut Rows,
    subject: &str,
    expected: Vec<Function>,
    both: [&StartedApi; 2],
    survey: &Survey,
    listed: &mut BTreeSet<(&'static str, &'static str)>,
) {
    let [off, on] = both.map(|api| {
        let absent = expected
            .iter()
            .filter(|&&function| !api.executor.has(function));
        absent
            .map(|function| function.spelling)
            .collect::<BTreeSet<_>>()
    });
    let stubs = expected
        .iter()
        .filter(|it| survey.stubs.contains(it.name()));
    let stubs = &BTreeSet::from_iter(stubs.map(|function| function.spelling)) - &(&off | &on);
    let count = expected.len();
    let [with_off, with_on] = [&off, &on].map(|absent| count - absent.len() - stubs.len());
    let lists = [
        ("stubs", stubs),
        ("absent with ptds off and on", &off & &on),
        ("absent only with ptds off", &off - &on),
        ("absent only with ptds on", &on - &off),
    ];
    let has = format!("{with_off} of {count} functions with ptds off, and {with_on} with ptds on");
    rows.add(subject, format!("ready: {has}"));
    both.iter()
        .flat_map(|api| &api.caveat)
        .for_each(|caveat| rows.add("", caveat.clone()));
    for (heading, mut names) in lists {
        let count = names.len();
        names.retain(|name| listed.insert((heading, name)));
        let line = match count - names.len() {
            0 if names.is_empty() => continue,
            0 => format!("{heading}:"),
            repeated => format!(
                "{heading}: {repeated} of those above{}",
                if names.is_empty() { "" } else { ", and" }
            ),
        };
        rows.add_list("", line, names.into_iter());
    }
}

fn skipped(refusal: Refusal, cuda: Cuda) -> String {
    match refusal {
        Refusal::Missing(_) => format!("skipped: no libcudart {cuda}"),
        Refusal::Spec(diagnostic) => diagnostic.message,
        Refusal::Unsupported(reason)
        | Refusal::Inconclusive(reason)
        | Refusal::Broken(reason)
        | Refusal::Absent { reason, .. } => format!("skipped: {reason}"),
        Refusal::Harness(failed) => format!("fails: {failed}"),
    }
}

fn at(file: Option<PathBuf>) -> String {
    file.map(|file| format!(", {}", file.display()))
        .unwrap_or_default()
}

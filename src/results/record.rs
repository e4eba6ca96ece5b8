//! The result of one instance.

use std::ops::Not;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::catalogue::Function;
use crate::cuda::{Ignored, Survey};
use crate::exec::Damage;
use crate::judge::{ControlResult, Repeats, Status, TimelineStep};
use crate::spec::words::VerdictKind;

/// One JUnit test case. It is an instance, or else the mistakes of a file or a case.
///
/// A run keeps up to a million, so the text that few of them have is in the smallest type.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub id: String,
    pub file: Arc<str>,
    /// The line of the step that failed, or else of the case.
    pub line: u32,
    /// For a race that `watch` found, `file` and `line` are the later access, and this the earlier.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub earlier: Option<Box<Earlier>>,
    /// Such a race as a spec, by its path in the folder of reports.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub spec: Option<Box<str>>,
    /// Under `watch --show`, whether the program failed when this race was provoked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shown: Option<bool>,
    pub verdict: VerdictKind,
    /// The verdict that an entry of `--known` turned into this `xfail`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub covered: Option<VerdictKind>,
    /// One line, empty for a pass. Skips are grouped by it, so theirs names no instance.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub message: String,
    /// The rendered diagnostic, from `verdict: message` to its `= rerun:` line. It is empty if the
    /// message says all.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub detail: String,
    pub seconds: f64,
    /// The CUDA function that failed, crashed, hung or is absent. For wrong bytes, it is the one
    /// that should last have written them. Under `traced`, it is the one behind that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub function: Option<Box<str>>,
    /// Present if the run's other results moved the blame.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub traced: Option<Box<Traced>>,
    /// How a buffer's contents are wrong, if they are.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub damage: Option<Damage>,
    /// The instance with those wrong contents has pinned or registered memory.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub page_locked: bool,
    /// The functions that moved or ordered bytes before that was seen.
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    pub suspects: Box<[String]>,
    /// Whether it failed in the same way in a fresh process, if that was tried.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fails_alone: Option<bool>,
    /// The failure is in cuspec's own work around the steps, so no step is to blame.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub harness: bool,
    /// The name of what the call returned, such as `invalid_value` or `success`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<Box<str>>,
    /// The step that failed, in a form that most edits to the file keep: `copy #2` is the second
    /// `copy`. A step with an `id` goes by that, and a control by its name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub step: Option<Box<str>>,
    /// How many steps a failing instance has. It is 0 for any other.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub steps: u32,
    /// The end of what the worker printed under `--wrap`, if `detail` does not have it.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub output: String,
    /// Something that weakens the verdict without changing it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub caveat: Option<Box<str>>,
    /// Its `page_size` was emulated on a GPU.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub emulated: bool,
    /// The baseline has the same failure.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub known: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub controls: Vec<ControlResult>,
    /// Present under `--repeat`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repeats: Option<Repeats>,
    /// For a race, the steps around it in program order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub timeline: Vec<TimelineStep>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Earlier {
    pub file: String,
    pub line: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Traced {
    /// The function in which the failure showed.
    pub from: Option<Box<str>>,
    /// The argument that `cuGetProcAddress` ignored, if that function is to blame.
    pub ignored: Option<Ignored>,
    pub why: String,
}

impl Record {
    /// The id of the record that a failing `--wrap` command gets.
    pub const WRAPPER_ID: &str = "cuspec::(wrapper)";

    /// The function in which the failure showed, whatever the rest of the run says.
    pub fn seen_in(&self) -> Option<&str> {
        let traced = self.traced.as_ref();
        traced.map_or(&self.function, |it| &it.from).as_deref()
    }

    /// Whether it failed in a function that does not do its job at all.
    pub fn is_of_a_stub(&self, survey: &Survey) -> bool {
        let is_listed = |name| {
            let under = Function::under(name);
            !under.is_empty() && under.iter().all(|&name| survey.stubs.contains(name))
        };
        Status::of(self.covered.unwrap_or(self.verdict)).fails()
            && (self.error.as_deref() == Some("not_supported")
                || self.seen_in().is_some_and(is_listed))
    }

    /// The kind of skip, if the instance tested nothing. An expected failure did test something,
    /// unless it is a denied skip that `--known` covers.
    pub fn skip(&self) -> Option<VerdictKind> {
        let verdict = self.covered.unwrap_or(self.verdict);
        (Status::of(verdict) == Status::Skipped && verdict != VerdictKind::Xfail).then_some(verdict)
    }
}

pub(super) fn is_zero<T: Default + PartialEq>(count: &T) -> bool {
    *count == T::default()
}

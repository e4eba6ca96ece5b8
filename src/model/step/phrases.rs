//! The phrases that hazards have in common.

use super::CurrentStep;
use crate::model::bytes::Unknown;
use crate::model::graph::Caller;
use crate::model::schedule::{MemoryAccess, Site};
use crate::order::{AccessKind, Stream};
use crate::plan::{ProcessId, Region, ThreadId};
use crate::spec::{Diagnostic, Span};

pub fn participle(kind: AccessKind) -> &'static str {
    match kind {
        AccessKind::Read => "read",
        AccessKind::Write => "written",
        AccessKind::Discard => "discarded",
        AccessKind::Prefetch => "prefetched",
        AccessKind::Refer => "used",
        AccessKind::Allocate => "allocated",
        AccessKind::Free => "freed",
        AccessKind::Unregister => "unregistered",
        AccessKind::Unmap => "made inaccessible",
    }
}

/// "`dev` is read", followed by the problem.
pub fn describe_access(at: CurrentStep, access: &MemoryAccess, problem: &str) -> Diagnostic {
    let name = &at.buffer(access.region().buffer).name;
    let message = format!("`{name}` is {} {problem}", participle(access.kind));
    let diagnostic = Diagnostic::new(access.site.span(), message).label(label(at, access));
    match access.site.node {
        Some(_) => diagnostic.related(access.site.step_span, "launched here"),
        None => diagnostic,
    }
}

pub fn label(at: CurrentStep, access: &MemoryAccess) -> String {
    let place = match (&access.site.node, access.site.stream) {
        (Some(_), _) => format!("by a graph on stream {}", stream_text(at, &access.site)),
        (None, Some(_)) => format!("on stream {}", stream_text(at, &access.site)),
        (None, None) => match at.process_of(access.site.caller.context) {
            ProcessId::MAIN => "by the host".into(),
            other => format!("by process `{}`", at.topology().process_name(other)),
        },
    };
    format!("{} here, {place}", participle(access.kind))
}

/// The site's stream, with its thread and its context where those tell it from others.
pub fn stream_text(at: CurrentStep, site: &Site) -> String {
    let Caller { thread, context } = site.caller;
    let mut text = format!("`{}`", stream_name(at, site));
    if thread != ThreadId::MAIN && at.stream_of(site).is_some_and(Stream::is_per_thread) {
        text += &format!(" of thread `{}`", at.instance.names.threads[thread.0]);
    }
    if !at.topology().is_single() {
        text += &format!(" of {}", at.topology().describe(context));
    }
    text
}

pub fn stream_name<'a>(at: CurrentStep<'a>, site: &Site) -> &'a str {
    let names = &at.instance.names.streams;
    site.stream.map_or("host", |stream| &names[stream.0])
}

/// "add `- sync: s` before line 7"
pub fn add_step(at: CurrentStep, key: &str, value: &str, caller: Caller, before: Span) -> String {
    let step = step_text(at, key, value, caller);
    format!("add `- {step}` before line {}", at.line(before))
}

/// The same, for a sync of the site's stream.
pub fn add_sync(at: CurrentStep, site: &Site, before: Span) -> String {
    add_step(at, "sync", stream_name(at, site), site.caller, before)
}

/// A step, with the keys that make it run on the caller's thread and in its context.
pub fn step_text(at: CurrentStep, operation: &str, value: &str, caller: Caller) -> String {
    let mut keys = vec![format!("{operation}: {value}")];
    let thread = &at.instance.names.threads[caller.thread.0];
    // The thread of a round has no name that a step can give, and needs none within the round.
    if caller.thread != ThreadId::MAIN && !thread.contains(' ') {
        keys.push(format!("thread: {thread}"));
    }
    keys.extend(at.topology().step_keys(caller.context));
    match keys.len() {
        1 => keys.remove(0),
        _ => format!("{{{}}}", keys.join(", ")),
    }
}

/// Reports that this step destroys something which the work at `site` may still need.
pub fn ends_too_soon(at: CurrentStep, site: &Site, message: String) {
    let diagnostic = Diagnostic::new(at.span(), message)
        .label("destroyed here")
        .related(site.span(), "this may still be in flight")
        .help(add_step(at, "sync", "device", site.caller, at.span()));
    at.misuse(Some(site.step), diagnostic);
}

/// Notes that whether the work at this site ever ends depends on bytes that the model does not
/// know.
pub fn cannot_decide(at: CurrentStep, site: &Site, word: Region, why: Unknown) {
    let reason = match why {
        Unknown::KernelOutput => "a spec's own kernel or a `call` writes",
        Unknown::TooIntricate | Unknown::Unwritten | Unknown::Discarded => "it cannot compute",
    };
    let line = at.line(site.span());
    let word = at.instance.describe(word);
    at.findings.cannot_decide(format!(
        "the model cannot tell whether the work on line {line} ends, since {reason} \
         {word}; so the case does not run on a GPU"
    ));
}

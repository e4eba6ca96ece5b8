//! Expected failures. An `xfail` covers only the failure that it describes.

use super::finding::Finding;
use crate::plan::{Instance, Xfail};
use crate::spec::words::VerdictKind;
use crate::spec::{Diagnostic, ErrorCode};

/// Turns the failure that an `xfail` describes into a skip, and leaves any other as it is.
pub(super) fn apply(xfails: &[Xfail], instance: &Instance, finding: Finding) -> Finding {
    let is_mistake = finding.kind == VerdictKind::Spec && !finding.is_failure();
    if xfails.is_empty() || finding.is_skip() || is_mistake {
        return finding;
    }
    if finding.in_harness {
        return finding.noted("an `xfail` covers only the case's own steps, and this is not one");
    }
    match xfails.iter().find(|x| describes(x, instance, &finding)) {
        Some(xfail) => {
            let Finding { kind, message, .. } = &finding;
            let note = format!("it failed as expected, with {kind}: {message}");
            Finding {
                kind: VerdictKind::Xfail,
                message: xfail.reason.clone(),
                ..finding.noted(note)
            }
        }
        None => finding.noted(format!(
            "the `xfail` does not cover this: it expects {}",
            expectation(&xfails[0])
        )),
    }
}

/// What a pass comes to if some `xfail` is strict.
pub(super) fn unexpected_pass(xfails: &[Xfail]) -> Option<Finding> {
    let xfail = xfails.iter().find(|xfail| xfail.strict)?;
    let message = format!("it passed, but was expected to fail: {}", xfail.reason);
    let diagnostic = Diagnostic::new(xfail.span, message)
        .label(format!("this expects {}", expectation(xfail)))
        .help("remove the `xfail`, limit it with `when`, or give it `strict: false`");
    Some(Finding::new(VerdictKind::UnexpectedPass, diagnostic))
}

fn describes(xfail: &Xfail, instance: &Instance, finding: &Finding) -> bool {
    let is_same_error = |expected: ErrorCode| finding.error.is_some_and(|got| expected.covers(got));
    let is_same_place = |id| is_at(id, instance, finding);
    xfail.verdict == finding.kind
        && xfail.error.is_none_or(is_same_error)
        && xfail.at.as_deref().is_none_or(is_same_place)
}

/// Whether the step or the graph node that failed has this `id`.
fn is_at(id: &str, instance: &Instance, finding: &Finding) -> bool {
    let Some(step) = finding.step.and_then(|index| instance.steps.get(index)) else {
        return false;
    };
    // A graph's node fails at the launch, but the diagnostic points at the node.
    let shown = finding.diagnostics.first().map(|first| first.span);
    let origins = instance.steps.iter().flat_map(|step| {
        let nodes = step.nodes().into_iter().map(|node| &node.origin);
        nodes.chain([&step.origin])
    });
    origins
        .filter(|origin| Some(origin.span) == shown)
        .chain([&step.origin])
        .any(|origin| origin.id.as_deref() == Some(id))
}

fn expectation(xfail: &Xfail) -> String {
    let mut text = format!("`{}`", xfail.verdict);
    text.extend(xfail.error.map(|error| format!(" with `{error}`")));
    text.extend(xfail.at.as_ref().map(|id| format!(" at `{id}`")));
    text
}

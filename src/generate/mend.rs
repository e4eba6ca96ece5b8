//! Turns a draft into a program that the model passes, one change at a time.
//!
//! Each round changes the first step that is wrong. So every result that a program expects was
//! computed from earlier steps whose results the model knows.

use std::sync::Arc;

use fastrand::Rng;

use super::answers::predict;
use super::draft::{BLANK, Draft, Group, Line, LineIndex, Policy, Rendered};
use crate::exec::{Hazard, HazardKind, Reply, is_wanted};
use crate::model::Model;
use crate::plan::{
    ContextKind, Facts, Filter, Instance, NotPlanned, Op, Step, Suite, ThreadId, Variant,
};
use crate::spec::{ErrorCode, Source};

const MOST_ROUNDS: usize = 400;

/// Why a line cannot stay as it is.
enum Objection {
    /// Planning refuses it, as it does some calls that do not expect an error.
    Mistake,
    /// The model gives this result, and the line expects another.
    OtherResult(ErrorCode),
    /// The line expects any error, and the model names this one.
    NamedError(ErrorCode),
    /// The model cannot judge it, for this reason.
    Unmodelled(String),
    /// The line is a false expectation with no blank.
    Mismatch,
}

/// The finished spec, or nothing if this draft cannot be mended.
pub fn finish(mut draft: Draft, dice: &mut Rng, facts: &Facts) -> Option<String> {
    let model = &mut Model::new(facts);
    let mut has_answers = false;
    for round in 0..MOST_ROUNDS {
        let rendered = draft.render();
        let instance = match resolve(&rendered, facts) {
            Ok(instance) => instance,
            Err(number) => {
                revise(&mut draft, rendered.owner(number?)?, Objection::Mistake);
                continue;
            }
        };
        let owner = |step: &Step| rendered.owner(instance.source.line(step.origin.span));
        let owners: Vec<LineIndex> = instance.steps.iter().map(owner).collect::<Option<_>>()?;
        let prediction = predict(model, &instance, false)?;
        let objection = instance.steps.iter().find_map(|step| {
            let line = draft.line(owners[step.index]);
            let reply = &prediction.replies[step.index];
            Some((step.index, objection_to(line, step, reply, has_answers)?))
        });
        let hazard_step = prediction.hazard.as_ref().map(|hazard| hazard.step);
        match (objection, prediction.hazard) {
            (Some((step, objection)), _) if hazard_step.is_none_or(|hazard| step <= hazard) => {
                revise(&mut draft, owners[step], objection);
            }
            (_, Some(hazard)) => {
                let at = *owners.get(hazard.step)?;
                let earlier = hazard.earlier.and_then(|step| owners.get(step));
                let is_mendable = earlier.is_some_and(|earlier| earlier.group < at.group);
                let group = &mut draft.groups[at.group];
                group.mends += u8::from(is_mendable && group.mends < u8::MAX);
                match ordering(&hazard, &instance, group.mends, round, dice) {
                    Some(lines) if is_mendable => {
                        draft.groups.insert(at.group, Group { lines, mends: 0 })
                    }
                    _ => draft.drop_line(at),
                }
            }
            (_, None) if has_answers => {
                let mut ops = instance.steps.iter().map(|step| &step.op);
                let expects_something = ops.any(|op| matches!(op, Op::Expect { .. }));
                return expects_something.then_some(rendered.text);
            }
            (_, None) => {
                let answers = predict(model, &instance, true)?.answers;
                for (&index, answer) in owners.iter().zip(answers) {
                    if let Some(answer) = answer {
                        draft.line(index).answer = answer;
                    }
                }
                has_answers = true;
                continue;
            }
        }
        has_answers = false;
    }
    None
}

/// The one instance, or the line of its first mistake.
fn resolve(rendered: &Rendered, facts: &Facts) -> Result<Instance, Option<u32>> {
    let source = Arc::new(Source::new("draft.yaml", "draft", &rendered.text));
    let suite = Suite::from_sources([source.clone()]);
    debug_assert!(suite.broken.is_empty(), "{:?}", suite.broken[0].diagnostics);
    let points = suite.select(&Filter::default()).unwrap_or_default();
    let point = *points.first().ok_or(None)?;
    match suite.resolve(point, facts, Variant::Whole) {
        Ok(instance) => Ok(instance),
        Err(NotPlanned::Invalid(mistakes)) => Err(Some(source.line(mistakes[0].span))),
        Err(NotPlanned::Unsupported(_)) => Err(None),
    }
}

/// What is wrong with a line, if anything. Until `has_answers`, a blank holds only an example.
fn objection_to(line: &Line, step: &Step, reply: &Reply, has_answers: bool) -> Option<Objection> {
    match *reply {
        Reply::Unmodelled(ref reason) => Some(Objection::Unmodelled(reason.clone())),
        Reply::Error(error) if !step.accepts(error) => Some(Objection::OtherResult(error)),
        Reply::Error(error) => {
            let is_news = error != line.result && !line.rejected.contains(&error);
            is_news.then_some(Objection::NamedError(error))
        }
        Reply::Answer(_) if !step.accepts(ErrorCode::NONE) => {
            Some(Objection::OtherResult(ErrorCode::NONE))
        }
        Reply::Answer(_) => {
            let is_settled = has_answers || !line.text.contains(BLANK);
            (is_settled && !is_wanted(step, reply)).then_some(Objection::Mismatch)
        }
        // The model has found a hazard here, which is mended on its own.
        _ => None,
    }
}

/// Makes the line expect another result or, if none is left to try, drops it.
///
/// The model may confirm `any`, and then not confirm the code that it gave for it. It then knows
/// only that the call fails, and the line goes back to `any`.
fn revise(draft: &mut Draft, index: LineIndex, objection: Objection) {
    let line = draft.line(index);
    let next = match objection {
        Objection::NamedError(error) => return line.result = error,
        Objection::OtherResult(result) => Some(result),
        Objection::Mistake | Objection::Unmodelled(_) => Some(ErrorCode::ANY),
        Objection::Mismatch => None,
    };
    line.rejected.push(line.result);
    match next {
        Some(next) if line.policy == Policy::MayFail && !line.rejected.contains(&next) => {
            line.result = next
        }
        _ => {
            draft.drop_line(index);
            if let Objection::Unmodelled(reason) = objection {
                draft.unmodelled.insert(reason);
            }
        }
    }
}

/// Steps that order the hazard's earlier access before its later one. Each further attempt orders
/// more.
fn ordering(
    hazard: &Hazard,
    instance: &Instance,
    attempt: u8,
    round: usize,
    dice: &mut Rng,
) -> Option<Vec<Line>> {
    let stream_of = |step: &Step| {
        let is_work = matches!(step.op, Op::Enqueue { .. } | Op::Blocking(_));
        let stream = instance.stream_of(step).filter(|_| is_work)?;
        Some(&instance.names.streams[stream.0])
    };
    let topology = &instance.topology;
    let in_context_of = |step: &Step, text: String| Line {
        context_keys: topology.step_keys(step.context),
        ..Line::new(text, None)
    };
    let beside = |step: &Step, text: String| Line {
        thread: (step.thread != ThreadId::MAIN)
            .then(|| instance.names.threads[step.thread.0].to_string()),
        ..in_context_of(step, text)
    };
    if hazard.kind == HazardKind::Deadlock || attempt > 5 {
        return None;
    }
    let earlier = &instance.steps[hazard.earlier?];
    let later = &instance.steps[hazard.step];
    let Some(stream) = stream_of(earlier).filter(|_| attempt < 5) else {
        return Some(vec![in_context_of(earlier, "sync: device".into())]);
    };
    let event = format!("fence{round}");
    let [from, to] = [earlier, later].map(|step| topology.context(step.context));
    let is_remote = from.process != to.process;
    let can_wait = !is_remote
        || (from.kind == ContextKind::Primary && to.kind == ContextKind::Primary && dice.bool());
    let record = format!("record: {{event: {event}, stream: {stream}}}");
    let create = format!("event: {{name: {event}, timing: false}}");
    let mut lines = vec![in_context_of(earlier, create), beside(earlier, record)];
    let verb = if dice.u8(..4) == 0 { "poll" } else { "sync" };
    match (dice.u8(..6), stream_of(later)) {
        (0..=3, Some(waiter)) if attempt < 4 && can_wait => {
            let mut awaited = event.clone();
            if is_remote {
                awaited += "_import";
                lines[0].text =
                    format!("event: {{name: {event}, timing: false, interprocess: true}}");
                let export = format!("export: {{name: {event}_export, of: {event}}}");
                let import = format!("import: {{name: {awaited}, from: {event}_export}}");
                lines.extend([in_context_of(earlier, export), in_context_of(later, import)]);
            }
            let wait = format!("wait: {{event: {awaited}, stream: {waiter}}}");
            lines.push(beside(later, wait));
        }
        (0 | 4, _) => lines.push(in_context_of(earlier, format!("{verb}: {event}"))),
        _ => lines = vec![beside(earlier, format!("{verb}: {stream}"))],
    }
    Some(lines)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Mends a program of these lines, each of which may fail.
    fn mended(steps: &[&str]) -> String {
        let line = |text: &&str| Line {
            policy: Policy::MayFail,
            answer: "0".into(),
            ..Line::new(*text, None)
        };
        let draft = Draft {
            keys: "matrix: {api: [driver], cuda: [13], ptds: [off]}\n".into(),
            groups: vec![Group {
                lines: steps.iter().map(line).collect(),
                mends: 0,
            }],
            unmodelled: Default::default(),
        };
        finish(draft, &mut Rng::with_seed(0), &crate::model::facts()).unwrap()
    }

    #[test]
    fn a_refused_call_expects_its_error_and_an_unknown_result_is_left_out() {
        let text = mended(&[
            "stream: s",
            "begin_capture: s",
            "delay: {for: 1us, stream: s}",
            "end_capture: {stream: s, name: g}",
            "expect: {graph: g, nodes: ?}",
            "expect: {graph: g, dot: 'shared.*bytes'}",
            "destroy: default_pool",
        ]);
        assert!(text.contains("nodes: 1}"), "{text}");
        assert!(
            text.contains("destroy: default_pool\n        error: "),
            "{text}"
        );
        assert!(
            !text.contains("dot:") && text.contains("# A step was left out: "),
            "{text}"
        );
        assert!(
            text.contains("tags: [generated, refused, unmodelled]"),
            "{text}"
        );
    }
}

//! The steps around a race, for the picture in the HTML report.

use super::finding::Finding;
use super::verdict::TimelineStep;
use crate::plan::{Instance, Op, ProcessId, Step, ThreadId};
use crate::spec::Span;

/// How many steps to show on each side of each access.
const CONTEXT: usize = 6;
const LONGEST_TEXT: usize = 100;

pub(super) fn around(instance: &Instance, race: &Finding) -> Vec<TimelineStep> {
    let accesses: Vec<usize> = race.earlier.into_iter().chain(race.step).collect();
    let is_near = |step: &&Step| accesses.iter().any(|it| it.abs_diff(step.index) <= CONTEXT);
    let mut timeline = vec![];
    for step in instance.steps.iter().filter(is_near) {
        let racing = accesses.contains(&step.index);
        let is_set_up = matches!(step.op, Op::Alloc { .. } | Op::CreateContext(_))
            || matches!(step.op, Op::CreateStream { .. } | Op::CreateEvent { .. });
        let nodes = racing_nodes(race).filter(|_| racing && race.earlier == race.step);
        if racing || !is_set_up {
            let (lane, racing) = (lane(instance, step), racing && nodes.is_none());
            timeline.push(entry(instance, lane, step.origin.span, racing));
        }
        for (branch, span) in (1..).zip(nodes.into_iter().flatten()) {
            timeline.push(entry(instance, format!("branch {branch}"), span, true));
        }
    }
    timeline
}

/// Where the two sides of a race within one launch of a graph are written.
fn racing_nodes(race: &Finding) -> Option<[Span; 2]> {
    let diagnostic = race.diagnostics.first()?;
    Some([diagnostic.related.first()?.0, diagnostic.span])
}

/// One lane for each stream, and one for the host in each process.
fn lane(instance: &Instance, step: &Step) -> String {
    let topology = &instance.topology;
    let stream = match (&step.op, topology.context(step.context).process) {
        (Op::Enqueue { .. } | Op::Blocking(_), _) => instance.stream_of(step).unwrap_or_default(),
        (_, ProcessId::MAIN) => return "host".into(),
        (_, process) => return format!("host of process {}", topology.process_name(process)),
    };
    let mut lane = instance.names.streams[stream.0].to_string();
    let resolved = instance.resolve_stream(stream, true, step.thread, step.context);
    if resolved.is_per_thread() && step.thread != ThreadId::MAIN {
        lane += &format!(" of {}", instance.names.threads[step.thread.0]);
    }
    if !topology.is_single() {
        let context = topology.describe(instance.context_of_stream(stream, step.context));
        lane += &format!(" of {}", context.replace('`', ""));
    }
    lane
}

fn entry(instance: &Instance, lane: String, span: Span, racing: bool) -> TimelineStep {
    let source = &instance.source;
    let line = source.line(span);
    let whole = source.line_span(line);
    let before = source.slice(Span {
        end: span.start,
        ..whole
    });
    // A step in braces ends with one, so it keeps the first too.
    let start = span.start - u32::from(before.ends_with('{'));
    let text = source.slice(Span { start, ..whole }).trim_end();
    TimelineStep {
        lane,
        line,
        text: text[..text.floor_char_boundary(LONGEST_TEXT)].into(),
        racing,
    }
}

//! Follows stream captures far enough to know which steps become which graph's nodes.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::{NodeIds, StepSettings};
use crate::order::Stream;
use crate::plan::{EventId, GraphId, NodeId, Work};
use crate::spec::ErrorCode;

struct Capture {
    began_on: Stream,
    into: Option<GraphId>,
    nodes: NodeIds,
}

/// The captures, numbered as they begin, and the streams and events that are in open ones.
#[derive(Default)]
pub struct CaptureTable {
    all: Vec<Capture>,
    of_streams: BTreeMap<Stream, usize>,
    of_events: HashMap<EventId, usize>,
}

impl CaptureTable {
    pub fn of(&self, stream: Stream) -> Option<usize> {
        self.of_streams.get(&stream).copied()
    }

    pub fn open(&self) -> impl Iterator<Item = usize> {
        self.of_streams.values().copied()
    }

    pub fn begin(&mut self, stream: Stream, into: Option<GraphId>) -> usize {
        self.of_streams.insert(stream, self.all.len());
        self.all.push(Capture {
            began_on: stream,
            into,
            nodes: NodeIds::new(),
        });
        self.all.len() - 1
    }

    /// Ends the stream's capture, and gives its number, any graph that it was into, and its nodes.
    pub fn end(
        &mut self,
        stream: Stream,
        step: &StepSettings,
    ) -> Option<(usize, Option<GraphId>, NodeIds)> {
        let number = self.of(stream)?;
        let capture = &mut self.all[number];
        // Ending a capture on a stream that only joined it is refused, and the capture goes on.
        let is_unmatched = |error: &ErrorCode| error.covers(ErrorCode::STREAM_CAPTURE_UNMATCHED);
        if capture.began_on != stream && step.errors.iter().any(is_unmatched) {
            return None;
        }
        self.of_streams.retain(|_, other| *other != number);
        self.of_events.retain(|_, other| *other != number);
        Some((number, capture.into, std::mem::take(&mut capture.nodes)))
    }

    /// Notes forks and joins. Gives the capture that gains a node from the work, if one does.
    pub fn follow(&mut self, work: &Work, stream: Stream) -> Option<usize> {
        match (work, self.of(stream)) {
            (&Work::Record { event, .. }, None) => _ = self.of_events.remove(&event),
            (&Work::Record { event, external }, Some(capture)) if !external => {
                self.of_events.insert(event, capture);
            }
            (&Work::Wait { event, external }, _) if !external => {
                let joined = self.of_events.get(&event);
                self.of_streams
                    .extend(joined.map(|&capture| (stream, capture)));
            }
            (_, capture) => return capture,
        }
        None
    }

    pub fn name_node(&mut self, capture: usize, id: Arc<str>, node: NodeId) {
        self.all[capture].nodes.entry(id).or_default().push(node);
    }
}

//! What the shim is to do before a call that it asks about: a probe, or a delay.

use std::time::Instant;

use super::{CurrentCall, Process};
use crate::effects::{Command, Effect};
use crate::watch::argument::Argument;
use crate::watch::delays::Candidate;
use crate::watch::findings::Findings;
use crate::watch::probe::Probe;
use crate::watch::ring::Action;
use crate::watch::source::Line;
use crate::watch::task::Task;

/// How many launches the shim lets pass after one that could not run alone.
const LAUNCHES_UNTIL_RETRY: u64 = 256;

impl Process<'_> {
    pub(super) fn plan_probe(
        &mut self,
        current: &CurrentCall,
        effects: Vec<Effect<Argument>>,
    ) -> Probe {
        // The shim also asks when a kernel goes into a graph, and no call may wait during a capture.
        let Some(Effect::Queue(stream, commands)) =
            effects.first().filter(|_| !self.graphs.has_captures())
        else {
            return Probe::later(0);
        };
        let is_elsewhere = self.lane(*stream, current).stream.context != current.context;
        let is_alone = !(is_elsewhere || self.tracker.spans_contexts || self.may_be_capturing);
        match self.tasks(commands, current).first().filter(|_| is_alone) {
            Some(task) => Probe::of(task, &mut self.graphs, &self.tracker.memory),
            None => Probe::later(LAUNCHES_UNTIL_RETRY),
        }
    }

    pub(super) fn plan_delay(
        &mut self,
        current: &CurrentCall,
        effects: &[Effect<Argument>],
        findings: &mut Findings,
    ) -> Option<Vec<Action>> {
        // A hold would become a node of the graph, and staging is refused during a capture.
        let is_capturing = self.graphs.has_captures() || self.may_be_capturing;
        let Effect::Queue(stream, commands) = effects.first().filter(|_| !is_capturing)? else {
            return None;
        };
        let (lane, is_synchronous) = (self.lane(*stream, current), stream.is_none());
        let tasks = self.tasks(commands, current);
        let is_by_library = lane.is_private
            || match tasks.first()? {
                Task::Free(_) => return None,
                Task::Transfer { from, to, .. } => {
                    self.is_by_nvidia_library(current) || !self.tracker.follows_transfer(*from, *to)
                }
                _ => false,
            };
        let upload = match (&commands[..], &tasks[..]) {
            ([Command::Copy(copy)], &[Task::Transfer { from, to, .. }]) if !copy.is_batched => {
                from.and_then(|from| self.tracker.stageable([from, to], copy.extent))
            }
            _ => None,
        };
        // The handles of the legacy stream and of the thread's own are 1 and 2.
        let default = 1 + u64::from(current.record.recorded.is_per_thread);
        let handle = stream.map(|it| it.word()).filter(|&it| it != 0);
        let lines = findings.symbols.lines(&current.stack);
        let work = Candidate {
            lines: lines.iter().map(Line::to_string).collect(),
            lane,
            handle: handle.unwrap_or(default),
            is_synchronous,
            is_by_library,
            upload,
        };
        Some(self.holds.as_mut()?.before(work, Instant::now()))
    }
}

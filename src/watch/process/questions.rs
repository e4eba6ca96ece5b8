//! What the shim is to do before a call that it asks about: a lesson, or a delay.

use std::time::Instant;

use super::{Made, Process};
use crate::effects::{Command, Effect};
use crate::watch::argument::Argument;
use crate::watch::delays::Candidate;
use crate::watch::findings::Findings;
use crate::watch::lesson::Lesson;
use crate::watch::ring::Order;
use crate::watch::source::Line;
use crate::watch::task::Task;

/// How many launches the shim lets pass after one that could not run alone.
const LAUNCHES_UNTIL_RETRY: u64 = 256;

impl Process<'_> {
    pub(super) fn plan_lesson(&mut self, made: &Made, effects: Vec<Effect<Argument>>) -> Lesson {
        // The shim also asks when a kernel goes into a graph, and no call may wait during a capture.
        let Some(Effect::Queue(stream, commands)) =
            effects.first().filter(|_| !self.graphs.has_captures())
        else {
            return Lesson::later(0);
        };
        let is_elsewhere = self.lane(*stream, made).stream.context != made.context;
        let is_alone = !(is_elsewhere || self.device.spans_contexts || self.may_be_capturing);
        match self.tasks(commands, made).first().filter(|_| is_alone) {
            Some(task) => Lesson::of(task, &mut self.graphs, &self.device.memory),
            None => Lesson::later(LAUNCHES_UNTIL_RETRY),
        }
    }

    pub(super) fn plan_delay(
        &mut self,
        made: &Made,
        effects: &[Effect<Argument>],
        findings: &mut Findings,
    ) -> Option<Vec<Order>> {
        // A hold would become a node of the graph, and staging is refused during a capture.
        let is_capturing = self.graphs.has_captures() || self.may_be_capturing;
        let Effect::Queue(stream, commands) = effects.first().filter(|_| !is_capturing)? else {
            return None;
        };
        let (lane, is_synchronous) = (self.lane(*stream, made), stream.is_none());
        let tasks = self.tasks(commands, made);
        let is_librarys = lane.is_private
            || match tasks.first()? {
                Task::Free(_) => return None,
                Task::Transfer { from, to, .. } => {
                    self.is_by_nvidias_library(made) || !self.device.follows_transfer(*from, *to)
                }
                _ => false,
            };
        let upload = match (&commands[..], &tasks[..]) {
            ([Command::Copy(copy)], &[Task::Transfer { from, to, .. }]) if !copy.is_batched => {
                from.and_then(|from| self.device.stageable([from, to], copy.extent))
            }
            _ => None,
        };
        // The handles of the legacy stream and of the thread's own are 1 and 2.
        let default = 1 + u64::from(made.record.recorded.is_per_thread);
        let handle = stream.map(|it| it.word()).filter(|&it| it != 0);
        let lines = findings.symbols.lines(&made.stack);
        let work = Candidate {
            lines: lines.iter().map(Line::to_string).collect(),
            lane,
            handle: handle.unwrap_or(default),
            is_synchronous,
            is_librarys,
            upload,
        };
        Some(self.delays.as_mut()?.before(work, Instant::now()))
    }
}

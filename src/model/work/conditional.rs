//! Conditional nodes, whose bodies are chosen and run when their task runs, and the proof that
//! loops end.

use std::sync::Arc;

use super::WorkRunner;
use crate::exec::HazardKind;
use crate::model::bytes::Unknown;
use crate::model::graph::BuiltGraph;
use crate::model::schedule::{Actor, MemoryAccess, Site};
use crate::model::step::{CurrentStep, MOST_ROUNDS, cannot_decide};
use crate::order::{AccessKind, Stamp};
use crate::plan::{ConditionId, Conditional, Launch, Region, Work};
use crate::spec::Diagnostic;
use crate::spec::words::ElementType;

/// A condition's value, and its last use.
pub type Condition = (u32, Option<Arc<MemoryAccess>>);

impl WorkRunner<'_> {
    /// Runs the conditional node at the site if there is one, and otherwise the work. Returns its
    /// end, and the least time that it takes.
    pub(super) fn perform_node(&mut self, actor: Actor, work: &Work) -> (Stamp, u64) {
        let node = actor.site.node.as_deref().map(|node| &node.operation);
        let (own, bodies) = node.map_or((work, &[][..]), |node| (&node.work, &node.graphs));
        let Work::Conditional {
            kind, condition, ..
        } = *own
        else {
            return (actor.stamp.clone(), self.perform(actor, work));
        };
        let mut end = actor.stamp.clone();
        let mut nanoseconds = 0_u64;
        for round in 0.. {
            let mut actor = actor;
            (actor.stamp, actor.task) = (&end, None);
            let value = *self.condition(actor, condition, AccessKind::Read);
            let body = match kind {
                Conditional::If => bodies.get(usize::from(value == 0)),
                Conditional::While => bodies.first().filter(|_| value != 0),
                Conditional::Switch => bodies.get(value as usize),
            };
            let Some(body) = body.filter(|body| self.at.may_run_nodes(body.size + 1)) else {
                break;
            };
            if round == MOST_ROUNDS {
                give_up_on_loop(self.at, actor.site, condition, body);
                break;
            }
            let (stamp, time) = self.run_body(actor, body);
            end = stamp;
            nanoseconds = nanoseconds.saturating_add(time);
            if kind != Conditional::While {
                break;
            }
        }
        (end, nanoseconds)
    }

    /// CUDA allows no events or waits in a body, so its nodes need no tasks. If a driver does take
    /// a wait for a value, the model cannot tell that it ends.
    fn run_body(&mut self, start: Actor, body: &BuiltGraph) -> (Stamp, u64) {
        let mut ends: Vec<(Stamp, u64)> = Vec::with_capacity(body.nodes.len());
        for node in &body.nodes {
            let earlier = || node.after.iter().map(|&index| &ends[index]);
            let stamps = earlier().map(|(stamp, _)| stamp).chain([start.stamp]);
            let stamp = &self.schedule.detector.clocks.start(stamps);
            let began = earlier().map(|&(_, time)| time).max().unwrap_or(0);
            let site = &start.site.of_node(node);
            if let Work::WaitValue { on, .. } = *node.work() {
                cannot_decide(self.at, site, on, Unknown::TooIntricate);
            }
            let actor = Actor {
                site,
                stamp,
                ..start
            };
            let (end, time) = match node.child() {
                Some(child) => self.run_body(actor, child),
                None => self.perform_node(actor, node.work()),
            };
            ends.push((end, began.saturating_add(time)));
        }
        let stamps = ends.iter().rev().map(|(stamp, _)| stamp);
        let stamps = stamps.chain([start.stamp]);
        let end = self.schedule.detector.clocks.start(stamps);
        (end, ends.iter().map(|&(_, time)| time).max().unwrap_or(0))
    }

    pub(super) fn set_condition(&mut self, actor: Actor, condition: ConditionId, value: u32) {
        *self.condition(actor, condition, AccessKind::Write) = value;
    }

    pub(super) fn count_down(&mut self, actor: Actor, condition: ConditionId, counter: Region) {
        self.machine.termination.note_counter(counter.buffer);
        let (at, count) = (self.at, self.load(counter.into()).number(0, counter.size));
        match count {
            Err(why) if why.is_undefined() => {
                let name = at.instance.describe(counter);
                let message = format!("the counter in {name} was never written");
                may_not_end(at, actor.site, message);
            }
            Err(why) => cannot_decide(at, actor.site, counter, why),
            Ok(_) => {}
        }
        let left = count.unwrap_or(0).saturating_sub(1);
        self.fill(actor, counter.into(), ElementType::U32, left);
        self.set_condition(actor, condition, u32::from(left > 0));
    }

    /// A race on a condition is dangerous, since the model follows only one of the ways that the
    /// graph can go.
    fn condition(&mut self, actor: Actor, id: ConditionId, kind: AccessKind) -> &mut u32 {
        let access = Arc::new(actor.access(Region::NULL, kind));
        let (value, last_use) = &mut self.machine.conditions[id.0];
        if let Some(last) = last_use.replace(access.clone())
            && !self.schedule.clocks().happens_before(last.end, actor.stamp)
            && access.site.node.is_some()
        {
            self.at.findings.race([&last, &access], Some(id), true);
        }
        value
    }
}

/// A loop that counts down may only be long. Any other is taken to be endless.
fn give_up_on_loop(at: CurrentStep, site: &Site, condition: ConditionId, body: &BuiltGraph) {
    let mut counts_down = false;
    body.walk(&mut |node| {
        if let Work::Kernel(Launch::CountDown { condition: set, .. }) = *node.work() {
            counts_down |= set == condition;
        }
    });
    if counts_down {
        let limit = || format!("a loop runs more than {MOST_ROUNDS} rounds");
        at.budget.stay_within(false, limit);
    } else {
        let message = format!("this loop is still going after {MOST_ROUNDS} rounds");
        may_not_end(at, site, message);
    }
}

fn may_not_end(at: CurrentStep, site: &Site, message: String) {
    let why = Diagnostic::new(site.span(), message).label("this may never end");
    at.findings.add(HazardKind::Deadlock, site.step, None, why);
}

//! What work does to memory when it runs.

use super::WorkRunner;
use crate::model::bytes::{Area, Bytes, Unknown, footprint, transfers};
use crate::model::memory::Engine;
use crate::model::schedule::Actor;
use crate::order::AccessKind;
use crate::plan::{Argument, BufferId, Data, Launch, Region, Work};
use crate::spec::words::ElementType;

impl WorkRunner<'_> {
    /// Checks the accesses of work, and does it. Returns the least time that it takes.
    pub(super) fn perform(&mut self, actor: Actor, work: &Work) -> u64 {
        if self.at.budget.is_exhausted() {
            return 0;
        }
        let engine = match &actor.site.node {
            Some(node) if node.operation.is_moved_to_pageable => Engine::Kernel,
            _ => Engine::of(work),
        };
        for (area, kind) in footprint(work) {
            self.touch(actor, engine, area, kind);
        }
        transfers(work).for_each(|(from, to)| self.transfer(actor, from, to));
        match *work {
            Work::Memset(ref memset) => {
                let area = Area::of_box(&memset.to, memset.extent);
                self.fill(actor, area, memset.element, memset.value.into());
            }
            Work::Kernel(ref launch) => self.run_kernel(actor, launch),
            Work::Delay { nanoseconds } => return nanoseconds,
            Work::Callback { to, ref data } => self.put(actor, to.into(), Bytes::of(data, to.size)),
            Work::Alloc(buffer) => {
                self.allocate(actor, buffer);
                self.make_unknown(actor, self.at.instance.whole(buffer), Unknown::Unwritten);
            }
            Work::Free(region) => self.free(actor, region.buffer),
            Work::Discard(ref batch) => {
                for &(part, _) in batch {
                    self.make_unknown(actor, part, Unknown::Discarded);
                }
            }
            Work::WriteValue { to, value } => self.fill(actor, to.into(), ElementType::U64, value),
            Work::WaitValue { on, value, until } => {
                self.machine.words.at(on).note_pass(actor, (until, value))
            }
            Work::Attach { region, to } => self.attach(actor, region.buffer, to),
            _ => {}
        }
        0
    }

    /// The host reads. Returns nothing if that is a hazard.
    pub fn read(&mut self, from: Region) -> Option<Bytes> {
        let touch = |it: &mut Self, host: Actor| {
            it.touch(host, Engine::Host, from.into(), AccessKind::Read)
        };
        self.as_host(touch).then(|| self.load(from.into()))
    }

    /// The host writes.
    pub fn write(&mut self, to: Region, data: &Data) {
        self.as_host(|it, host| {
            it.touch(host, Engine::Host, to.into(), AccessKind::Write);
            it.put(host, to.into(), Bytes::of(data, to.size));
        });
        self.run_woken();
    }

    /// The harness fills or poisons a new buffer from the host.
    pub fn fill_new(&mut self, buffer: BufferId, fill: Option<&Data>) {
        let whole = self.at.instance.whole(buffer);
        self.as_host(|it, host| {
            it.check_attachment(host, Engine::Host, whole);
            if let Some(data) = fill {
                it.put(host, whole.into(), Bytes::of(data, whole.size));
            }
        });
    }

    /// Only a run knows what the buffer holds.
    pub fn hide_contents(&mut self, buffer: BufferId) {
        let whole = self.at.instance.whole(buffer);
        self.as_host(|it, host| it.make_unknown(host, whole, Unknown::KernelOutput));
    }

    pub(super) fn load(&mut self, area: Area) -> Bytes {
        self.machine.contents.load(&self.memory.mappings, area)
    }

    pub(super) fn put(&mut self, actor: Actor, area: Area, bytes: Bytes) {
        let mappings = &self.memory.mappings;
        self.machine.contents.store(mappings, area, bytes);
        self.note_words_written(actor, area.hull());
    }

    pub(super) fn fill(&mut self, actor: Actor, area: Area, element: ElementType, bits: u64) {
        self.put(actor, area, Bytes::repeating(element, bits, area.size()));
    }

    fn make_unknown(&mut self, actor: Actor, region: Region, why: Unknown) {
        self.put(actor, region.into(), Bytes::unknown(why, region.size));
    }

    fn transfer(&mut self, actor: Actor, from: Area, to: Area) {
        self.machine.termination.note_flow(from.buffer, to.buffer);
        let bytes = self.load(from);
        self.put(actor, to, bytes);
    }

    fn run_kernel(&mut self, actor: Actor, launch: &Launch) {
        match *launch {
            Launch::Fill { buffer, value } => {
                self.fill(actor, buffer.into(), ElementType::U32, value.into());
            }
            Launch::Add { buffer, value } => {
                let sums = self.load(buffer.into()).plus(value);
                self.put(actor, buffer.into(), sums);
            }
            Launch::Copy { from, to } => self.transfer(actor, from.into(), to.into()),
            Launch::SetCondition { condition, value } => {
                self.set_condition(actor, condition, value)
            }
            Launch::CountDown { condition, counter } => self.count_down(actor, condition, counter),
            Launch::Own { ref args, .. } => {
                for argument in args {
                    if let Argument::Out(region) | Argument::InOut(region) = *argument {
                        self.make_unknown(actor, region, Unknown::KernelOutput);
                    }
                }
            }
        }
    }
}

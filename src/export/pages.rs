//! Emulates pages larger than the host's, by repeating a prefetch or an advice on all that shares
//! them.

use super::text::{self, size};
use super::writer::{Statement, Writer};
use crate::calls::{Action, Lowering};
use crate::plan::{Op, Region, Step, Work};
use crate::spec::units::KIB;
use crate::spec::words::MemoryKind;

/// No host has smaller pages, so an instance for these never needs them emulated.
const SMALLEST_PAGE: u64 = 4 * KIB;

impl Writer<'_> {
    pub fn emulate_pages(&mut self, step: &Step) {
        match step.op {
            _ if self.instance.page_size <= SMALLEST_PAGE || !self.draft.may_succeed() => {}
            Op::Alloc { buffer, .. }
            | Op::Enqueue {
                work: Work::Alloc(buffer),
                ..
            } => {
                let is_managed = self.instance.buffer(buffer).kind == MemoryKind::Managed;
                self.live_managed.extend(is_managed.then_some(buffer));
            }
            Op::Free(freed)
            | Op::Enqueue {
                work: Work::Free(freed),
                ..
            } => {
                self.live_managed.retain(|&buffer| buffer != freed.buffer);
            }
            Op::Advise { region, .. }
            | Op::Enqueue {
                work: Work::Prefetch { region, .. },
                ..
            } => {
                self.repeat_on_pages(step, region);
            }
            Op::Enqueue {
                work: Work::PrefetchBatch(ref entries),
                stream,
                ..
            } => {
                for &(region, to) in entries {
                    let one = Op::Enqueue {
                        work: Work::Prefetch { region, to },
                        stream,
                        node: None,
                    };
                    self.repeat_on_pages(&step.with_op(one), region);
                }
            }
            _ => {}
        }
    }

    /// The first two arguments of the step's call are the region's start and size.
    fn repeat_on_pages(&mut self, step: &Step, region: Region) {
        let live = Vec::from_iter(self.live_managed.iter().map(|&id| self.instance.whole(id)));
        let pages = format!("same_pages({}, {})", self.range(region), self.ranges(&live));
        self.draft.line(format!("for (Range part : {pages}) {{"));
        let actions = Lowering::without_nodes(self.instance).step(step);
        for call in actions.iter().filter_map(Action::step_call) {
            self.functions.insert(call.function);
            let rest = text::list(self.arguments(call, &mut vec![]).into_iter().skip(2));
            let call = format!("{}(part.start, part.size, {rest})", call.function.spelling);
            self.draft.push(Statement::Call(call));
        }
        self.draft.line("}");
    }

    fn range(&mut self, region: Region) -> String {
        format!("Range{{{}, {}}}", self.address(region), size(region.size))
    }

    pub fn ranges(&mut self, regions: &[Region]) -> String {
        format!(
            "{{{}}}",
            text::list(regions.iter().map(|&region| self.range(region)))
        )
    }
}

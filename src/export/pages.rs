//! Emulates pages larger than the host's, by repeating a prefetch or an advice on all the live
//! memory that shares them.

use super::arguments;
use super::draft::Statement;
use super::text::{self, size};
use super::writer::Writer;
use crate::calls::{Action, Lowering};
use crate::plan::{BufferId, Instance, Op, Region, Step, Work};
use crate::spec::units::KIB;
use crate::spec::words::MemoryKind;

/// No host has smaller pages, so an instance for these never needs them emulated.
const SMALLEST_PAGE: u64 = 4 * KIB;

/// The memory that the steps so far have left, where later steps depend on it.
#[derive(Default)]
pub struct LiveMemory {
    managed: Vec<Region>,
    registered: Vec<Region>,
}

impl LiveMemory {
    pub fn note(&mut self, instance: &Instance, step: &Step) {
        match step.op {
            Op::Alloc { buffer, .. }
            | Op::Enqueue {
                work: Work::Alloc(buffer),
                ..
            } if instance.buffer(buffer).kind == MemoryKind::Managed => {
                self.managed.push(instance.whole(buffer));
            }
            Op::Free(freed)
            | Op::Enqueue {
                work: Work::Free(freed),
                ..
            } => self.managed.retain(|it| it.buffer != freed.buffer),
            Op::Register { region, .. } => self.registered.push(region),
            Op::Unregister(gone) => self.registered.retain(|it| it.first(0) != gone.first(0)),
            _ => {}
        }
    }

    pub fn is_registered(&self, buffer: BufferId) -> bool {
        self.registered.iter().any(|part| part.buffer == buffer)
    }
}

pub fn emulate(w: &mut Writer, step: &Step) {
    match step.op {
        _ if w.instance.page_size <= SMALLEST_PAGE => {}
        Op::Advise { region, .. }
        | Op::Enqueue {
            work: Work::Prefetch { region, .. },
            ..
        } => {
            repeat_on_pages(w, step, region);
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
                repeat_on_pages(w, &step.with_op(one), region);
            }
        }
        _ => {}
    }
}

/// The first two arguments of the step's call are the region's start and size.
fn repeat_on_pages(w: &mut Writer, step: &Step, region: Region) {
    let live = w.memory.managed.clone();
    let pages = format!(
        "same_pages({}, {})",
        range_of(w, region),
        ranges_of(w, &live)
    );
    w.draft.line(format!("for (Range part : {pages}) {{"));
    let actions = Lowering::without_nodes(w.instance).step(step);
    for call in actions.iter().filter_map(Action::step_call) {
        w.prologue.note_call(call.function);
        let rest = text::list(arguments::of_call(w, call, &mut vec![]).into_iter().skip(2));
        let call = format!("{}(part.start, part.size, {rest})", call.function.spelling);
        w.draft.push(Statement::Call(call));
    }
    w.draft.line("}");
}

fn range_of(w: &mut Writer, region: Region) -> String {
    format!(
        "Range{{{}, {}}}",
        arguments::address(w, region),
        size(region.size)
    )
}

pub fn ranges_of(w: &mut Writer, regions: &[Region]) -> String {
    format!(
        "{{{}}}",
        text::list(regions.iter().map(|&region| range_of(w, region)))
    )
}

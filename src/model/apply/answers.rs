//! Answers to expectations.

use super::progress;
use crate::exec::{HazardKind, Reply};
use crate::model::bytes::{Bytes, Unknown, compare, region_of};
use crate::model::graph::{BuiltGraph, NodeType};
use crate::model::memory::PoolKey;
use crate::model::state::State;
use crate::model::step::{CurrentStep, answer_between};
use crate::plan::{Answer, Buffer, Expected, Query, Region, Want};
use crate::spec::Diagnostic;
use crate::spec::words::MemoryFlag::{self, Mapped, Portable, WriteCombined};
use crate::spec::words::{MemoryKind, Protection};

/// Threads, libraries and small allocations all take addresses that the model does not count.
const UNCOUNTED_ADDRESSES: i128 = 512 << 20;

fn unmodelled(reason: &str) -> Reply {
    Reply::Unmodelled(reason.into())
}

pub fn answer(at: CurrentStep, state: &mut State, query: &Query) -> Reply {
    let (memory, graphs) = (&mut state.memory, &state.graphs);
    let count = |count: usize| Answer::Number(count as i128);
    Reply::Answer(match *query {
        Query::Contents {
            region,
            ref equals,
            element,
            tolerance,
        } => {
            let actual = read_defined(at, state, region);
            let expected = match equals {
                Expected::Data(data) => Some(Bytes::of(data, region.size)),
                Expected::Buffer(other) => read_defined(at, state, *other),
            };
            let Some((actual, expected)) = actual.zip(expected) else {
                return Reply::Undefined;
            };
            match compare(&actual, &expected, element, tolerance) {
                Ok(difference) => Answer::Compared(difference),
                Err(Unknown::KernelOutput) => {
                    return unmodelled("the model cannot know what a spec's own kernel writes");
                }
                Err(_) => {
                    return unmodelled("the contents are too intricate for the model to compute");
                }
            }
        }
        Query::StreamIdle(stream) => return progress::is_stream_idle(at, state, stream),
        Query::EventDone(event) => return progress::is_event_done(at, state, event, at.want()),
        Query::Elapsed { start, end } => return progress::elapsed(at, state, [start, end]),
        Query::GraphDot(graph) => return debug_print(at, graphs.get(graph)),
        Query::StreamPriority(stream) => Answer::Number(at.streams[stream.0].priority.into()),
        Query::StreamBlocking(stream) => Answer::Flag(at.streams[stream.0].is_blocking),
        Query::PointerKind(region) => Answer::PointerKind(memory.pointer_kind(at, region)),
        Query::HostFlags(region) => return host_flags(at, region),
        Query::Access(region) => {
            let protection = memory.mappings.protection(at, region);
            Answer::Protection(protection.unwrap_or(Protection::None))
        }
        Query::Pitch(region) => Answer::Number(at.buffer(region.buffer).pitch().into()),
        Query::Addresses(ref all) if all.iter().all(|&region| address_decides(at, region)) => {
            Answer::Addresses(all.iter().map(|&it| memory.buffers.address(it)).collect())
        }
        Query::Addresses(_) => {
            return unmodelled("where an allocation lies is the driver's choice");
        }
        Query::Range { region, attribute } => {
            let pages = memory.buffers.pages(at, region);
            memory.pages.attribute(at, pages, attribute)
        }
        Query::Pool { pool, attribute } => {
            return memory.pool_attribute(at, &state.schedule, pool, attribute);
        }
        Query::AddressSpaceGrowth => {
            let counted = i128::from(memory.placement.address_space_growth());
            let bounds = [counted - UNCOUNTED_ADDRESSES, counted + UNCOUNTED_ADDRESSES];
            let otherwise = "how much address space it takes is the driver's choice";
            return answer_between(bounds, at.want(), otherwise);
        }
        Query::Capture(stream) => Answer::Capture(state.captures.status(at, stream)),
        Query::GraphNodes(id) => count(graphs.get(id).nodes.len()),
        Query::GraphEdges(id) => count(graphs.get(id).edges().count()),
        Query::GraphRoots(id) => count(graphs.get(id).root_count()),
        Query::NodeEnabled { exec, node } => {
            let node = graphs.exec(exec).graph.find(node);
            Answer::Flag(node.is_some_and(|node| node.enabled))
        }
        Query::Saved { .. } => return unmodelled("the model does not know what a `call` saves"),
        Query::UpdateResult(exec) if let Some(result) = graphs.exec(exec).last_update => {
            Answer::UpdateResult(result)
        }
        Query::UpdateResult(_) => {
            return unmodelled("the model does not know which reason CUDA gives for this refusal");
        }
        Query::PoolAccess(pool) => {
            let access = memory.pools.access(PoolKey::of(at, pool));
            Answer::Protection(access.of(at.gpu_of(at.step.context)))
        }
        Query::LastError { clear } => match state.threads.last_error(at, clear) {
            Some(code) => Answer::Error(code),
            None => return unmodelled("the model does not know the code of the last error"),
        },
    })
}

/// Predicts a match only for a pattern that is a plain word which the print must have.
fn debug_print(at: CurrentStep, graph: &BuiltGraph) -> Reply {
    let words = graph.nodes.iter().map(|node| match node.node_type() {
        NodeType::Copy => "MEMCPY",
        NodeType::Memset => "MEMSET",
        NodeType::Record => "EVENT_RECORD",
        NodeType::Wait => "EVENT_WAIT",
        NodeType::Alloc => "MEM_ALLOC",
        NodeType::Free => "MEM_FREE",
        NodeType::Kernel => "KERNEL",
        _ => "",
    });
    let words = Vec::from_iter(["digraph"].into_iter().chain(words));
    match at.want() {
        Some(Want::Matches(pattern)) if !words.iter().any(|it| it.contains(pattern.as_str())) => {
            unmodelled("the model cannot know a graph's debug print")
        }
        _ => Reply::Answer(Answer::Text(words.join(" "))),
    }
}

/// The bytes, unless reading them is a hazard.
fn read_defined(at: CurrentStep, state: &mut State, region: Region) -> Option<Bytes> {
    let bytes = state.runner(at).read(region)?;
    let Some((run, why)) = bytes.first_undefined() else {
        return Some(bytes);
    };
    let range = region.offset + run.start..region.offset + run.end;
    let (label, help) = match why {
        Unknown::Discarded => ("these bytes were discarded", "write them again first"),
        _ => (
            "these bytes, or those they were copied from, were never written",
            "write them first, or use `fill`",
        ),
    };
    let part = at.instance.describe(region_of(region.buffer, range));
    let message = format!("CUDA promises nothing about the contents of {part}");
    let diagnostic = Diagnostic::new(at.span(), message)
        .label(label)
        .related(at.buffer(region.buffer).span, "allocated here");
    at.report(HazardKind::Unguaranteed, None, diagnostic.help(help));
    None
}

/// Whether what is certain of the region's address decides the step's expectation.
fn address_decides(at: CurrentStep, region: Region) -> bool {
    let buffer = at.buffer(region.buffer);
    let alignment = buffer.align.unwrap_or(1).max(match buffer.kind {
        MemoryKind::Pageable => at.facts.page_size,
        MemoryKind::Virtual => at.facts.granularity,
        _ => 256,
    });
    match at.want() {
        Some(&Want::AlignedTo(to)) => to <= alignment || !region.offset.is_multiple_of(alignment),
        // The suite pins how small managed buffers are packed, and no others.
        Some(&Want::DistinctPages { page_size, .. }) => {
            buffer.import_of.is_none()
                && (alignment >= page_size || buffer.kind == MemoryKind::Managed)
        }
        _ => true,
    }
}

fn host_flags(at: CurrentStep, region: Region) -> Reply {
    let given = &at.buffer(region.buffer).flags;
    // CUDA reports `portable` for the block that a buffer shares with others.
    let differs = |other: &Buffer| {
        let is_packed = other.kind == MemoryKind::Pinned && other.pool.is_none();
        is_packed && other.flags.contains(&Portable) != given.contains(&Portable)
    };
    if matches!(at.want(), Some(Want::HasFlags(wanted)) if wanted.contains(&Portable))
        && at.instance.buffers.iter().any(differs)
    {
        return unmodelled("pinned buffers that share a block may report each other's flags");
    }
    // With unified addressing, all pinned memory is mapped.
    let mut flags: Vec<MemoryFlag> = vec![Portable, Mapped, WriteCombined];
    flags.retain(|flag| *flag == Mapped || given.contains(flag));
    Reply::Answer(Answer::Flags(flags))
}

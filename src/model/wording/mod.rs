//! Puts a race into words, with the steps that would order it.

mod suggestion;

use crate::model::schedule::MemoryAccess;
use crate::model::state::State;
use crate::model::step::{CurrentStep, RacingPair, label, participle, stream_text};
use crate::order::AccessKind::{self, *};
use crate::order::{SourceRead, Stream};
use crate::plan::{BufferId, Region, StreamId};
use crate::spec::Diagnostic;
use crate::spec::words::MemoryKind;

fn noun(kind: AccessKind) -> &'static str {
    match kind {
        Read => "a read of it",
        Write => "a write to it",
        Discard => "a discard of it",
        Prefetch => "a prefetch of it",
        Allocate => "its allocation",
        Free => "its free",
        Refer | Unregister | Unmap => "a use of it",
    }
}

pub fn describe(at: CurrentStep, state: &State, race: &RacingPair) -> Diagnostic {
    let both @ [first, second] = &race.accesses;
    let buffer = second.region().buffer;
    let name = match race.condition {
        Some(id) => &at.instance.names.conditions[id.0],
        None => &at.buffer(buffer).name,
    };
    let (done, doing) = (participle(second.kind), noun(first.kind));
    let message = format!("`{name}` is {done} while {doing} may still be in flight");
    let mut diagnostic = Diagnostic::new(second.site.span(), message)
        .label(label(at, second))
        .related(first.site.span(), label_in_flight(at, first));
    for access in both.iter().filter(|access| access.site.node.is_some()) {
        let launch = (access.site.step_span, "launched here".to_owned());
        if !diagnostic.related.contains(&launch) {
            diagnostic.related.push(launch);
        }
    }
    if buffer != BufferId::NULL && first.kind != Allocate && second.kind != Allocate {
        diagnostic = diagnostic.related(at.buffer(buffer).span, "allocated here");
    }
    let shared_bytes = overlap(at, first.region(), second.region());
    diagnostic.notes.extend(shared_bytes);
    if first.end == second.end {
        let help = "the parts of one copy run in no order, so what it writes must not overlap \
                    anything else in it";
        diagnostic.help(help)
    } else if at.instance.run_at_once(first.site.step, second.site.step) {
        let help = "nothing orders one round of `together` against another, not even a stream \
                    that both use; give each round bytes of its own";
        diagnostic.help(help)
    } else {
        let fix = suggestion::suggest(at, state, first, second);
        diagnostic.help(format!("{}; {fix}", why_unordered(at, first, second)))
    }
}

fn overlap(at: CurrentStep, first: Region, second: Region) -> Option<String> {
    if first.buffer != second.buffer {
        let relation = match at.kind(first) {
            MemoryKind::Virtual => "map the same physical memory",
            _ => "are the same memory",
        };
        let [first, second] = [first, second].map(|region| at.instance.describe(region));
        return Some(format!("{first} and {second} {relation}"));
    }
    let offset = first.offset.max(second.offset);
    let size = first.end().min(second.end()).checked_sub(offset)?;
    let both = Region { offset, ..first }.first(size);
    let is_part = both != at.instance.whole(both.buffer);
    is_part.then(|| format!("they meet in {}", at.instance.describe(both)))
}

fn label_in_flight(at: CurrentStep, access: &MemoryAccess) -> String {
    let why = match (access.site.source_read, access.kind) {
        (SourceRead::Staged, _) => "a copy from pageable memory may return before its bytes arrive",
        (SourceRead::Early, Read) => "a pageable source may be read until the copy ends",
        _ if access.site.is_synchronous => {
            "with this memory, even the synchronous call may return before it is done"
        }
        _ => return label(at, access),
    };
    format!("{} here: {why}", participle(access.kind))
}

fn why_unordered(at: CurrentStep, first: &MemoryAccess, second: &MemoryAccess) -> String {
    let sites = [&first.site, &second.site];
    let [from, to] = sites.map(|site| stream_text(at, site));
    let streams = sites.map(|site| at.stream_of(site));
    let is_blocking = streams.map(|stream| stream.is_some_and(Stream::is_blocking));
    let uses_handle_0 = sites.iter().any(|it| it.stream == Some(StreamId::DEFAULT));
    if first.site.step == second.site.step {
        "no path of edges leads from one node to the other".into()
    } else if second.site.stream.is_none() && matches!(second.kind, Free | Unregister | Unmap) {
        format!("this call does not have to wait for {from}")
    } else if second.site.stream.is_none() {
        format!("the host has not waited for {from}")
    } else if second.starts_with_call() {
        "a pageable source may be read as soon as the call is made".into()
    } else if first.site.caller.context != second.site.caller.context {
        format!("each context has streams of its own, so {from} does not order {to}")
    } else if at.is_green(first.site.caller.context) {
        format!("no stream of a green context is a barrier, so {from} does not order {to}")
    } else if at.instance.ptds && uses_handle_0 && is_blocking == [true; 2] {
        format!("with ptds on, {from} does not order {to}")
    } else if streams.into_iter().flatten().any(Stream::is_legacy) {
        let why = "a non-blocking stream is not ordered with the legacy stream";
        format!("{why}, so {from} does not order {to}")
    } else {
        format!("nothing makes {to} wait for {from}")
    }
}

//! Expectations: one query for each thing that an `expect` checks.

use super::state::{GraphTable, StepSettings, given};
use super::{
    BufferView, Finder, Resolved, Resolver, call, contents, context, managed, memory, mistake,
    optional, pool, stream,
};
use crate::plan::scope::Scope;
use crate::plan::{Answer, Location, Op, PoolId, PoolRef, Query, RangeAttribute, Unit, Want};
use crate::spec::expression::Evaluated;
use crate::spec::scalars::{Choice, Condition, Size, Word};
use crate::spec::steps::expect::{self as written, EventProgress, Expect, StreamActivity};
use crate::spec::values::Range;
use crate::spec::words::{Keyword, MemoryKind, PoolAttribute};

/// Each query that a form can make, with what is wanted of it, if anything is.
type Checks = Vec<(Query, Option<Want>)>;

pub fn expect(r: &mut Resolver, step: &Expect) -> Resolved<()> {
    if let Expect::Buffer(written) = step {
        context::enter_home_of(r, &written.buffer)?;
    }
    let mut checks = checks(r, step)?;
    if checks.iter().any(|(_, want)| want.is_some()) {
        checks.retain(|(_, want)| want.is_some());
    } else if !r.here.may_fail() && !matches!(step, Expect::That(_)) {
        let help = "say what to expect, such as `equals` or `is`";
        return r.here.mistake("this `expect` checks nothing", help);
    } else {
        // Only an error is expected, and the form's first query is as good as any to get it.
        checks.truncate(1);
    }
    for (query, want) in checks {
        r.instance.needs_fresh_process |= match query {
            Query::Pool { pool, attribute } => {
                pool::check_attribute(&r.here, pool, attribute)?;
                matches!(pool, PoolRef::GraphMemory | PoolRef::Pool(PoolId::DEFAULT))
            }
            Query::AddressSpaceGrowth | Query::PoolAccess(PoolId::DEFAULT) => true,
            _ => false,
        };
        r.emit(Op::Expect { query, want });
    }
    Ok(())
}

fn checks(r: &mut Resolver, step: &Expect) -> Resolved<Checks> {
    let (b, find, scope) = (r.buffers(), r.find(), &*r.scope);
    let only = |query, answer| vec![(query, Some(Want::Exactly(answer)))];
    Ok(match step {
        Expect::Buffer(written) => only(contents::query(b, written)?, Answer::Compared(None)),
        Expect::Stream(written) => {
            let stream = find.stream(&written.stream)?;
            let idle = exactly(scope, &written.is, |is| {
                Answer::Flag(is == StreamActivity::Idle)
            })?;
            let number = |number: &_| stream::priority(scope, number).map(i128::from);
            let priority = between(&written.priority, Unit::Count, number)?;
            let blocking = flag(scope, &written.blocking, Answer::Flag)?;
            vec![
                (Query::StreamIdle(stream), idle),
                (Query::StreamPriority(stream), priority),
                (Query::StreamBlocking(stream), blocking),
            ]
        }
        Expect::Event(written) => {
            let done = exactly(scope, &written.is, |is| {
                Answer::Flag(is == EventProgress::Done)
            })?;
            vec![(Query::EventDone(find.event(&written.event)?), done)]
        }
        Expect::Pointer(written) => pointer_checks(b, written)?,
        Expect::Order(written) => {
            let (least, most, unit) = (0, i128::MAX, Unit::Nanoseconds);
            let in_order = Some(Want::Between { least, most, unit });
            let events = two_or_more(b.here, &written.order, |word| find.event(word))?;
            let check = |&[start, end]: &[_; 2]| (Query::Elapsed { start, end }, in_order.clone());
            events.array_windows().map(check).collect()
        }
        Expect::Elapsed(written) => {
            let [start, end] = written.elapsed.as_slice() else {
                let help = "write `elapsed: [START, END]`";
                return b.here.mistake("`elapsed` takes two events", help);
            };
            let time = between(&written.is, Unit::Nanoseconds, |time| {
                Ok(time.get(scope)?.into())
            })?;
            let (start, end) = (find.event(start)?, find.event(end)?);
            vec![(Query::Elapsed { start, end }, time)]
        }
        Expect::Range(written) => range_checks(b, written)?,
        Expect::DistinctPages(written) => {
            let regions = two_or_more(b.here, &written.distinct_pages, |word| b.real_linear(word))?;
            let sizes = regions.iter().map(|region| region.size).collect();
            let page_size = scope.page_size;
            let want = Want::DistinctPages { sizes, page_size };
            vec![(Query::Addresses(regions), Some(want))]
        }
        Expect::Pool(written) => pool_checks(find, written)?,
        Expect::AddressSpaceGrowth(written) => {
            let growth = Some(written.address_space_growth.clone());
            let growth = sizes(scope, &growth, Unit::Bytes)?;
            vec![(Query::AddressSpaceGrowth, growth)]
        }
        Expect::Capture(written) => {
            let status = exactly(scope, &written.is, Answer::Capture)?;
            vec![(Query::Capture(find.stream(&written.capture)?), status)]
        }
        Expect::Graph(written) => {
            let graph = find.graph(&written.graph)?;
            let count = |range| sizes(scope, range, Unit::Count);
            let dot = || optional(&written.dot, |dot| dot.get(scope).map(Want::Matches));
            vec![
                (Query::GraphNodes(graph), count(&written.nodes)?),
                (Query::GraphEdges(graph), count(&written.edges)?),
                (Query::GraphRoots(graph), count(&written.roots)?),
                (Query::GraphDot(graph), dot()?),
            ]
        }
        Expect::Exec(written) => exec_checks(find, &r.graphs, written)?,
        Expect::Value(written) => only(call::value_query(r, written)?, Answer::Done),
        Expect::That(written) => match call::condition_query(r, written)? {
            Some(query) => only(query, Answer::Done),
            None => vec![],
        },
        Expect::LastError(written) => {
            let error = Answer::Error(written.last_error.get(scope)?);
            let clear = scope.flag(&written.clear, false)?;
            only(Query::LastError { clear }, error)
        }
    })
}

fn two_or_more<T>(
    here: &StepSettings,
    words: &[Word],
    find: impl Fn(&Word) -> Resolved<T>,
) -> Resolved<Vec<T>> {
    if words.len() < 2 {
        let message = "with fewer than two, this expectation cannot fail";
        return here.mistake(message, "list two or more");
    }
    words.iter().map(find).collect()
}

fn exec_checks(
    find: Finder,
    graphs: &GraphTable,
    written: &written::ExpectExec,
) -> Resolved<Checks> {
    let exec = find.exec(&written.exec)?;
    let mut checks = vec![];
    if let Some(result) = &written.update {
        if !graphs.has_had_whole_update(exec) {
            let message = "the executable has had no whole update";
            let help = "put an `update: {exec, graph}` before this";
            return mistake(result.span(), message, help);
        }
        let want = exactly(find.scope, &written.update, Answer::UpdateResult)?;
        checks.push((Query::UpdateResult(exec), want));
    }
    if written.update.is_none() || given!(written => enabled, node).is_some() {
        let place = "an `expect` of `enabled`";
        let id = find.here.required(&written.node, "node", place)?;
        let enabled = flag(find.scope, &written.enabled, Answer::Flag)?;
        for node in find.exec_nodes(exec, id)? {
            checks.push((Query::NodeEnabled { exec, node }, enabled.clone()));
        }
    }
    Ok(checks)
}

fn pointer_checks(b: BufferView, written: &written::ExpectPointer) -> Resolved<Checks> {
    let (scope, span) = (b.scope, written.pointer.span());
    let region = b.pointer(&written.pointer)?;
    let kind = b.kind(region);
    if kind == MemoryKind::Array {
        return mistake(span, "an array has no address", "expect its bytes instead");
    }
    if written.pitch.is_some() && kind != MemoryKind::Pitched {
        return mistake(span, b.wrong_kind(region, "pitched"), "remove `pitch`");
    }
    if written.access.is_some() && kind != MemoryKind::Virtual {
        b.refuse_kind(region, span, "virtual", "remove `access`")?;
    }
    let flags = memory::flags(scope, &written.flags, memory::PINNED_FLAGS)?;
    let flags = (!flags.is_empty()).then_some(Want::HasFlags(flags));
    let aligned = scope.size(&written.aligned)?;
    if aligned.is_some_and(|alignment| alignment < 2) {
        let help = "give an alignment of 2 or more";
        return mistake(span, "this expectation cannot fail", help);
    }
    let kind = exactly(scope, &written.kind, Answer::PointerKind)?;
    let pitch = sizes(scope, &written.pitch, Unit::Bytes)?;
    let access = exactly(scope, &written.access, Answer::Protection)?;
    Ok(vec![
        (Query::PointerKind(region), kind),
        (Query::HostFlags(region), flags),
        (Query::Addresses(vec![region]), aligned.map(Want::AlignedTo)),
        (Query::Pitch(region), pitch),
        (Query::Access(region), access),
    ])
}

fn range_checks(b: BufferView, written: &written::ExpectManagedRange) -> Resolved<Checks> {
    use RangeAttribute::{AccessedBy, LastPrefetch, PreferredLocation, ReadMostly};
    let region = b.of_kind(&written.range, MemoryKind::Managed)?;
    let place = |field| optional(field, |place| managed::location(b.find, place));
    let want = |place: Option<_>| place.map(|place| Want::Exactly(Answer::Location(place)));
    let accessor = place(&written.accessed_by)?;
    let gpu = match accessor {
        Some(Some(Location::Device(gpu))) => gpu,
        _ => b.find.current().gpu,
    };
    let wants = [
        (LastPrefetch, want(place(&written.last_prefetch)?)),
        (PreferredLocation, want(place(&written.preferred_location)?)),
        (
            ReadMostly,
            flag(b.scope, &written.read_mostly, Answer::Flag)?,
        ),
        (AccessedBy(gpu), want(accessor)),
    ];
    let check = |(attribute, want)| (Query::Range { region, attribute }, want);
    Ok(wants.map(check).into())
}

fn pool_checks(find: Finder, written: &written::ExpectPool) -> Resolved<Checks> {
    let (scope, pool) = (find.scope, pool::pool_ref(find, &written.pool)?);
    let mut checks = vec![];
    for (attribute, range) in [
        (PoolAttribute::Used, &written.used),
        (PoolAttribute::UsedHigh, &written.used_high),
        (PoolAttribute::Reserved, &written.reserved),
        (PoolAttribute::ReservedHigh, &written.reserved_high),
        (PoolAttribute::ReleaseThreshold, &written.release_threshold),
    ] {
        let want = between(range, Unit::Bytes, |limit| Ok(limit.get(scope)?.into()))?;
        checks.push((Query::Pool { pool, attribute }, want));
    }
    let flags = [
        &written.reuse_follow_event_dependencies,
        &written.reuse_allow_opportunistic,
        &written.reuse_allow_internal_dependencies,
    ];
    for (attribute, field) in pool::REUSE.into_iter().zip(flags) {
        let want = flag(scope, field, |is_on| Answer::Number(is_on.into()))?;
        checks.push((Query::Pool { pool, attribute }, want));
    }
    if let want @ Some(_) = exactly(scope, &written.access, Answer::Protection)? {
        checks.push((Query::PoolAccess(find.pool(&written.pool)?), want));
    }
    Ok(checks)
}

type Wanted = Resolved<Option<Want>>;

fn exactly<T: Keyword>(scope: &Scope, field: &Option<Choice<T>>, to: fn(T) -> Answer) -> Wanted {
    optional(field, |word| Ok(Want::Exactly(to(word.get(scope)?))))
}

fn flag(scope: &Scope, field: &Option<Condition>, to: fn(bool) -> Answer) -> Wanted {
    optional(field, |flag| Ok(Want::Exactly(to(flag.get(scope)?))))
}

fn sizes(scope: &Scope, field: &Option<Range<Size>>, unit: Unit) -> Wanted {
    between(field, unit, |size| Ok(size.get(scope)?.into()))
}

fn between<T>(field: &Option<Range<T>>, unit: Unit, get: impl Fn(&T) -> Evaluated<i128>) -> Wanted {
    optional(field, |range| {
        let least = optional(&range.at_least, &get)?.unwrap_or(i128::MIN);
        let most = optional(&range.at_most, &get)?.unwrap_or(i128::MAX);
        if least > most {
            let help = "swap `at_least` and `at_most`";
            return mistake(range.span, "no number is within these bounds", help);
        }
        Ok(Want::Between { least, most, unit })
    })
}

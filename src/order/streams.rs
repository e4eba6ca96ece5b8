//! What new work on each stream follows, and what a sync waits for.
//!
//! `W` names a piece of work. The rules need to know only whether every host thread has waited for
//! one, which `is_done` tells them.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use super::clock::Thread;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Context {
    /// For a green context, the primary one that it is a part of. Otherwise the same as `id`.
    pub whole: u32,
    pub id: u32,
}

/// A stream as a call names it.
#[derive(Clone, Copy, Debug)]
pub enum StreamName {
    /// Handle 0, through an entry point for per-thread default streams or through a plain one.
    Default {
        is_per_thread: bool,
    },
    Legacy,
    PerThread,
    /// Each creation needs a new id. The detector need not be told when the stream is destroyed.
    Created {
        id: u64,
        is_blocking: bool,
    },
}

/// One stream, whichever name and thread it is reached by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stream {
    pub context: Context,
    kind: StreamKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum StreamKind {
    /// A stream's id, and whether it is blocking.
    Created(u64, bool),
    Legacy,
    PerThread(Thread),
}

impl Stream {
    /// `context` is the one that made the stream or, for a built-in stream, the current one.
    pub fn resolve(name: StreamName, context: Context, thread: Thread) -> Self {
        let kind = match name {
            StreamName::Default { is_per_thread } if is_per_thread => StreamKind::PerThread(thread),
            StreamName::Legacy | StreamName::Default { .. } => StreamKind::Legacy,
            StreamName::PerThread => StreamKind::PerThread(thread),
            StreamName::Created { id, is_blocking } => StreamKind::Created(id, is_blocking),
        };
        Self { context, kind }
    }

    pub fn is_legacy(self) -> bool {
        self.kind == StreamKind::Legacy
    }

    pub fn is_per_thread(self) -> bool {
        matches!(self.kind, StreamKind::PerThread(_))
    }

    /// Whether the stream and its context's legacy stream wait for each other. The reference
    /// promises no such barrier in a green context.
    pub fn is_blocking(self) -> bool {
        self.context.id == self.context.whole && !matches!(self.kind, StreamKind::Created(_, false))
    }

    /// Whether this is a legacy stream that waits for `other`.
    pub fn is_barrier_for(self, other: Self) -> bool {
        self.is_legacy() && other.is_blocking() && self.context == other.context
    }

    fn meets_legacy(self) -> bool {
        self.is_blocking() && !self.is_legacy()
    }
}

/// What is queued. Only device work takes full part in the legacy stream's barrier.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Queued {
    DeviceWork,
    /// A wait, or the record of an event without timing. Later work follows the legacy stream, but
    /// a sync does not wait for it.
    Marker,
    /// A launch of a graph that only allocates and frees: a marker, but a sync may block on the
    /// legacy stream.
    IdleGraph,
    /// A stream-ordered allocation. It follows only its own stream, and a sync may block on the
    /// legacy stream.
    Allocation,
    /// Device work on the legacy stream, and elsewhere as an allocation.
    Attachment,
}

/// What a sync, or a query that succeeds, waits for.
#[derive(Clone, Copy, Debug)]
pub enum SyncScope {
    Stream(Stream),
    Event(u64),
    /// A primary context includes its green contexts, and not the reverse.
    Context(Context),
}

/// The place of new work at the end of a stream.
pub struct Slot<W> {
    /// The work that the new work follows.
    pub after: Vec<W>,
    stream: Stream,
    /// The new work takes part in the legacy stream's barrier.
    meets_barrier: bool,
    /// What a sync will wait for, if not the new work.
    awaited: Option<Vec<W>>,
}

/// The end of one stream.
#[derive(Clone)]
struct Queue<W> {
    last: W,
    /// The legacy stream's last work when this stream last had device work.
    met_legacy: Option<W>,
    /// What a sync waits for in place of `last`, while the stream ends in markers.
    awaited: Option<Vec<W>>,
}

/// The streams of one context that have work which the host may not have waited for.
#[derive(Clone)]
struct Queues<W> {
    queues: HashMap<StreamKind, Queue<W>>,
    /// Blocking streams with work that the legacy stream does not follow yet.
    ahead_of_legacy: BTreeSet<StreamKind>,
    /// The legacy work that a sync of each stream may block on, without gaining order from it.
    may_block_on: BTreeMap<StreamKind, W>,
    /// The last synchronous copy between this GPU and another, which all later work follows.
    peer_copy: Option<W>,
}

impl<W: Clone> Queues<W> {
    fn last(&self, kind: StreamKind) -> Option<W> {
        self.queues.get(&kind).map(|queue| queue.last.clone())
    }

    /// The legacy stream's last work, if the stream follows that.
    fn legacy_for(&self, stream: Stream) -> Option<W> {
        stream
            .meets_legacy()
            .then(|| self.last(StreamKind::Legacy))?
    }

    /// The stream's last work and, for the legacy stream, that of the blocking streams.
    fn queued(&self, kind: StreamKind) -> Vec<W> {
        let mut work = Vec::from_iter(self.last(kind));
        if kind == StreamKind::Legacy {
            let blocking = self.ahead_of_legacy.iter();
            work.extend(blocking.filter_map(|&other| self.last(other)));
        }
        work
    }

    fn awaited(&self, kind: StreamKind) -> Vec<W> {
        let awaited = self.queues.get(&kind).and_then(|it| it.awaited.clone());
        awaited.unwrap_or_else(|| self.queued(kind))
    }

    /// Drops what every host thread has waited for. Returns how many entries are left.
    fn forget_finished(&mut self, is_done: &impl Fn(&W) -> bool) -> usize {
        self.queues.retain(|_, queue| !is_done(&queue.last));
        self.ahead_of_legacy
            .retain(|kind| self.queues.contains_key(kind));
        self.may_block_on.retain(|_, work| !is_done(work));
        self.peer_copy.take_if(|work| is_done(work));
        self.queues.len() + self.may_block_on.len() + self.peer_copy.iter().len()
    }
}

/// The streams of every context.
#[derive(Clone)]
pub struct Streams<W>(BTreeMap<Context, Queues<W>>);

impl<W> Default for Streams<W> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<W: Clone + PartialEq> Streams<W> {
    fn of(&mut self, context: Context) -> &mut Queues<W> {
        self.0.entry(context).or_insert_with(|| Queues {
            queues: HashMap::default(),
            ahead_of_legacy: BTreeSet::new(),
            may_block_on: BTreeMap::new(),
            peer_copy: None,
        })
    }

    /// The stream's last work, unless it has been dropped as waited for.
    pub fn last(&self, stream: Stream) -> Option<W> {
        self.0.get(&stream.context)?.last(stream.kind)
    }

    /// Legacy work that a sync of the stream may block on as well, which orders nothing.
    pub fn may_block_on(&self, stream: Stream) -> Option<W> {
        let all = self.0.get(&stream.context)?;
        all.may_block_on.get(&stream.kind).cloned()
    }

    pub(super) fn slot(
        &mut self,
        stream: Stream,
        queued: Queued,
        waits_for: &[W],
        is_done: impl Fn(&W) -> bool,
    ) -> Slot<W> {
        let (all, kind) = (self.of(stream.context), stream.kind);
        let legacy = all.legacy_for(stream);
        if let Some(legacy) = &legacy
            && !matches!(queued, Queued::DeviceWork | Queued::Marker)
        {
            all.may_block_on.insert(kind, legacy.clone());
        }
        let own = || all.queues.get(&kind);
        let meets_barrier = match queued {
            Queued::DeviceWork | Queued::Marker | Queued::IdleGraph => true,
            Queued::Attachment if stream.is_legacy() => true,
            // Behind a marker, these follow all that the marker follows, and so are markers too.
            Queued::Allocation | Queued::Attachment => {
                own().is_some_and(|own| own.awaited.is_some())
            }
        };
        let is_new_to_stream = |legacy: &W| {
            !is_done(legacy) && own().is_none_or(|own| own.met_legacy.as_ref() != Some(legacy))
        };
        let is_marker = meets_barrier && queued != Queued::DeviceWork;
        let awaited = (is_marker && legacy.as_ref().is_some_and(is_new_to_stream)).then(|| {
            let mut awaited = all.awaited(kind);
            awaited.extend(waits_for.iter().chain(&all.peer_copy).cloned());
            awaited.retain(|work| !is_done(work));
            awaited
        });
        let mut after = match meets_barrier {
            true => all.queued(kind),
            false => Vec::from_iter(all.last(kind)),
        };
        let barriers = legacy.iter().chain(&all.peer_copy);
        after.extend(barriers.filter(|_| meets_barrier).chain(waits_for).cloned());
        Slot {
            after,
            stream,
            meets_barrier,
            awaited,
        }
    }

    pub fn append(&mut self, slot: Slot<W>, last: W) {
        let (stream, meets_barrier, awaited) = (slot.stream, slot.meets_barrier, slot.awaited);
        let all = self.of(stream.context);
        let met_legacy = match meets_barrier && awaited.is_none() {
            true => all.legacy_for(stream),
            false => all
                .queues
                .get(&stream.kind)
                .and_then(|it| it.met_legacy.clone()),
        };
        let queue = Queue {
            last,
            met_legacy,
            awaited,
        };
        all.queues.insert(stream.kind, queue);
        if stream.meets_legacy() {
            all.ahead_of_legacy.insert(stream.kind);
        } else if stream.is_legacy() && meets_barrier {
            all.ahead_of_legacy.clear();
        }
    }

    /// Makes all later work in the contexts follow a synchronous copy between two GPUs.
    pub fn after_peer_copy(&mut self, contexts: &[Context], copy: &W) {
        for &context in contexts {
            self.of(context).peer_copy = Some(copy.clone());
        }
    }

    pub(super) fn awaited_on(&mut self, stream: Stream, is_done: impl Fn(&W) -> bool) -> Vec<W> {
        let all = self.of(stream.context);
        if stream.is_legacy() {
            let is_busy = |queue: &Queue<W>| !is_done(&queue.last);
            all.ahead_of_legacy
                .retain(|kind| all.queues.get(kind).is_some_and(is_busy));
        }
        all.awaited(stream.kind)
    }

    /// The last work of each busy stream, in the contexts that pass the test.
    pub(super) fn last_work(
        &mut self,
        test: impl Fn(Context) -> bool,
        is_done: impl Fn(&W) -> bool,
    ) -> Vec<W> {
        let mut work = vec![];
        for (_, all) in self.0.iter_mut().filter(|(context, _)| test(**context)) {
            all.forget_finished(&is_done);
            let in_order = BTreeMap::from_iter(&all.queues).into_values();
            work.extend(in_order.map(|queue| queue.last.clone()));
        }
        work
    }

    /// Takes in what another thread has queued meanwhile on a copy of these streams. Later work
    /// follows the work of both, which is not ordered. `join` gives work that follows two pieces.
    pub fn merge(&mut self, other: Self, mut join: impl FnMut(W, W) -> W) {
        let mut join = |ours: Option<W>, theirs: W| match ours {
            Some(ours) => join(ours, theirs),
            None => theirs,
        };
        for (context, theirs) in other.0 {
            let all = self.of(context);
            for (&kind, queue) in BTreeMap::from_iter(&theirs.queues) {
                let ours = all.queues.get(&kind);
                let ends_in_markers = [ours, Some(queue)]
                    .iter()
                    .flatten()
                    .any(|it| it.awaited.is_some());
                let awaited = || [all.awaited(kind), theirs.awaited(kind)].concat();
                let is_common = |met: &W| ours.is_none_or(|it| it.met_legacy.as_ref() == Some(met));
                let merged = Queue {
                    last: join(all.last(kind), queue.last.clone()),
                    met_legacy: queue.met_legacy.clone().filter(is_common),
                    awaited: ends_in_markers.then(awaited),
                };
                all.queues.insert(kind, merged);
            }
            all.ahead_of_legacy.extend(theirs.ahead_of_legacy);
            for (kind, work) in theirs.may_block_on {
                let work = join(all.may_block_on.remove(&kind), work);
                all.may_block_on.insert(kind, work);
            }
            if let Some(copy) = theirs.peer_copy {
                all.peer_copy = Some(join(all.peer_copy.take(), copy));
            }
        }
    }

    /// Drops the streams that every host thread has waited for. Returns how many are left.
    pub fn forget_finished(&mut self, is_done: impl Fn(&W) -> bool) -> usize {
        self.0.retain(|_, all| all.forget_finished(&is_done) > 0);
        self.0.values().map(|all| all.queues.len()).sum()
    }
}

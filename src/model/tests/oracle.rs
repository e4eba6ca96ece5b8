//! A second opinion that shares nothing with the model: every dependency as an edge, and plain
//! reachability.

use std::collections::{BTreeMap, BTreeSet};

use super::program::{Action, Arrangement, BUFFERS, BufferKind, Part, RandomProgram};
use crate::exec::HazardKind;

struct Touch {
    step: usize,
    start: usize,
    end: usize,
    buffer: usize,
    /// A bit for each byte.
    bytes: u32,
    writes: bool,
    side: usize,
    /// It ends only its own side's use of the buffer.
    is_one_sided: bool,
}

#[derive(Default)]
struct Oracle {
    arrangement: Arrangement,
    /// For each node, the nodes directly before it.
    before: Vec<Vec<usize>>,
    host: usize,
    step: usize,
    side: usize,
    /// All work so far, with its side and its stream.
    queued: Vec<(usize, String, usize)>,
    /// Synchronous copies between the GPUs.
    peer_copies: Vec<usize>,
    has_peer_access: [bool; 2],
    /// Device buffers whose import has been closed.
    closed: BTreeSet<usize>,
    is_misuse: bool,
    events: BTreeMap<usize, usize>,
    /// Each wait or untimed record, and what it follows besides streams.
    markers: BTreeMap<usize, Vec<usize>>,
    holds: BTreeMap<&'static str, usize>,
    touches: Vec<Touch>,
    /// A host node, and work that it waits for or may wait for.
    waits: Vec<(usize, usize)>,
    frees: BTreeSet<usize>,
}

impl Oracle {
    fn node(&mut self, before: Vec<usize>) -> usize {
        self.before.push(before);
        self.before.len() - 1
    }

    fn is_blocking(&self, stream: &str) -> bool {
        !stream.starts_with("free") && (self.arrangement, self.side) != (Arrangement::Green, 1)
    }

    fn work_where(&self, test: impl Fn(usize, &str) -> bool) -> Vec<usize> {
        let work = self
            .queued
            .iter()
            .filter(|(side, stream, _)| test(*side, stream));
        work.map(|&(.., node)| node).collect()
    }

    fn work_on(&self, test: impl Fn(&str) -> bool) -> Vec<usize> {
        self.work_where(|side, stream| side == self.side && test(stream))
    }

    fn work_of_process(&self) -> Vec<usize> {
        self.work_where(|side, _| side == self.side || self.arrangement != Arrangement::Processes)
    }

    fn synced_with(&self, stream: &str) -> Vec<usize> {
        self.work_on(|other| other == stream || (stream == "legacy" && self.is_blocking(other)))
    }

    /// Off the legacy stream, a marker does not make the host wait for the legacy stream.
    fn sync(&mut self, stream: &str) {
        let awaited = |node| match self.markers.get(&node) {
            Some(others) if stream != "legacy" => others.clone(),
            _ => vec![node],
        };
        let work: Vec<_> = self
            .synced_with(stream)
            .into_iter()
            .flat_map(awaited)
            .collect();
        self.wait(&work);
    }

    fn queue(&mut self, stream: &str) -> usize {
        let mut before = self.synced_with(stream);
        before.extend(self.work_on(|other| other == "legacy" && self.is_blocking(stream)));
        before.extend(&self.peer_copies);
        before.push(self.host);
        let node = self.node(before);
        self.queued.push((self.side, stream.to_owned(), node));
        node
    }

    fn mark(&mut self, node: usize, recorded: Option<usize>) {
        self.before[node].extend(recorded);
        self.markers.insert(
            node,
            self.peer_copies.iter().copied().chain(recorded).collect(),
        );
    }

    fn may_wait(&mut self, work: &[usize]) {
        self.host = self.node(vec![self.host]);
        self.waits
            .extend(work.iter().map(|&node| (self.host, node)));
    }

    fn wait(&mut self, work: &[usize]) {
        self.may_wait(work);
        self.before[self.host].extend(work);
    }

    fn touch(&mut self, part: Part, (start, end): (usize, usize), writes: bool) {
        let offsets = (0..part.rows)
            .flat_map(|row| (0..part.width).map(move |x| part.offset + row * part.pitch + x));
        let bytes = offsets.fold(0, |bytes, offset| bytes | 1 << offset);
        let is_private = self.arrangement == Arrangement::Processes
            && BUFFERS[part.buffer] != BufferKind::Device;
        self.touches.push(Touch {
            step: self.step,
            start,
            end,
            buffer: part.buffer
                + if is_private {
                    self.side * BUFFERS.len()
                } else {
                    0
                },
            bytes,
            writes,
            side: self.side,
            is_one_sided: false,
        });
    }

    /// The host takes a buffer away.
    fn revoke(&mut self, buffer: usize, is_one_sided: bool) {
        self.frees.insert(self.step);
        let whole = Part {
            buffer,
            offset: 0,
            width: 32,
            rows: 1,
            pitch: 32,
        };
        self.touch(whole, (self.host, self.host), true);
        self.touches.last_mut().unwrap().is_one_sided = is_one_sided;
        if BUFFERS[buffer] != BufferKind::Pageable {
            self.may_wait(&self.work_of_process());
        }
    }

    fn is_foreign(&self, buffer: usize) -> bool {
        BUFFERS[buffer] == BufferKind::Device && self.arrangement.owner(buffer) != self.side
    }

    fn copy(&mut self, from: Part, to: Part, stream: &str, is_async: bool) {
        let source = BUFFERS[from.buffer];
        let target = BUFFERS[to.buffer];
        let on_host = |kind| kind == BufferKind::Pinned || kind == BufferKind::Pageable;
        let is_staged = !is_async && source == BufferKind::Pageable && target == BufferKind::Device;
        if is_staged {
            self.sync(stream);
        }
        let node = self.queue(stream);
        let is_early = is_async && source == BufferKind::Pageable && !on_host(target);
        let read = (
            if is_staged || is_early {
                self.host
            } else {
                node
            },
            if is_staged { self.host } else { node },
        );
        self.touch(from, read, false);
        self.touch(to, (node, node), true);
        let is_pinned_upload = source == BufferKind::Pinned && target == BufferKind::Device;
        if if is_async {
            on_host(source) && on_host(target)
        } else {
            on_host(target) || is_pinned_upload
        } {
            self.wait(&[node]);
        } else if source == BufferKind::Pageable
            || target == BufferKind::Pageable
            || (!is_async && on_host(source))
        {
            self.may_wait(&[node]);
        }
    }

    fn act(&mut self, action: Action, stream: impl Fn(Option<&str>) -> String) {
        self.host = self.node(vec![self.host]);
        match action {
            Action::Copy {
                from,
                to,
                stream: name,
                is_peer,
            } => {
                let earlier = self.work_of_process();
                self.copy(from, to, &stream(name), name.is_some());
                if is_peer && name.is_none() && self.arrangement == Arrangement::Gpus {
                    let &(.., node) = self.queued.last().unwrap();
                    self.before[node].extend(earlier);
                    self.peer_copies.push(node);
                }
            }
            Action::Memset { to, stream: name } => {
                self.is_misuse |=
                    matches!(self.arrangement, Arrangement::Contexts | Arrangement::Gpus)
                        && self.is_foreign(to.buffer)
                        && !self.has_peer_access[self.side];
                let node = self.queue(&stream(name));
                self.touch(to, (node, node), true);
                if name.is_none() && BUFFERS[to.buffer] == BufferKind::Pinned {
                    self.wait(&[node]);
                }
            }
            Action::Callback { to, stream: name } => {
                let node = self.queue(&stream(Some(name)));
                self.touch(to, (node, node), true);
            }
            Action::Write(part) => self.touch(part, (self.host, self.host), true),
            Action::Read(part) => self.touch(part, (self.host, self.host), false),
            Action::Record {
                event,
                stream: name,
            } => {
                let node = self.queue(&stream(Some(name)));
                self.events.insert(event, node);
                if self.arrangement == Arrangement::Processes {
                    self.mark(node, None);
                }
            }
            Action::Wait {
                event,
                stream: name,
            } => {
                if let Some(&recorded) = self.events.get(&event) {
                    let node = self.queue(&stream(Some(name)));
                    self.mark(node, Some(recorded));
                }
            }
            Action::SyncStream(name) => self.sync(&stream(Some(name))),
            Action::SyncEvent(event) => self.wait(self.events.get(&event).copied().as_slice()),
            Action::SyncDevice => {
                let covers_both = (self.arrangement, self.side) == (Arrangement::Green, 0);
                self.wait(&self.work_where(|side, _| side == self.side || covers_both))
            }
            Action::Hold(name) => {
                let node = self.queue(name);
                self.holds.insert(name, node);
            }
            Action::Release(name) => self.before[self.holds.remove(name).unwrap()].push(self.host),
            Action::Destroy(_) => {}
            Action::Free(buffer) => {
                let is_shared = self.arrangement == Arrangement::Processes
                    && BUFFERS[buffer] == BufferKind::Device;
                let is_import = is_shared && self.is_foreign(buffer);
                if is_import {
                    self.closed.insert(buffer);
                }
                self.is_misuse |= is_shared && !self.closed.contains(&buffer);
                self.revoke(buffer, is_import);
            }
            Action::PeerAccess(enable) => {
                self.has_peer_access[self.side] = enable;
                self.may_wait(&self.work_of_process());
                if !enable {
                    self.revoke(1 - self.side, true);
                }
            }
        }
    }

    fn of(program: &RandomProgram) -> Self {
        let mut oracle = Self {
            arrangement: program.arrangement,
            before: vec![vec![]],
            ..Self::default()
        };
        for (step, &(action, thread, side)) in program.steps.iter().enumerate() {
            oracle.step = step;
            oracle.side = side;
            oracle.act(action, |name| match name.unwrap_or("default") {
                "default" if !program.ptds => "legacy".into(),
                "default" | "per_thread" => format!("thread{thread}"),
                name => name.into(),
            });
        }
        let teardown = oracle.node(vec![oracle.host]);
        oracle
            .holds
            .values()
            .for_each(|&hold| oracle.before[hold].push(teardown));
        oracle
    }

    fn reaches(&self, from: usize, to: usize) -> bool {
        let mut seen = vec![false; self.before.len()];
        let mut unvisited = vec![to];
        while let Some(node) = unvisited.pop() {
            unvisited.extend(
                self.before[node]
                    .iter()
                    .filter(|&&earlier| !std::mem::replace(&mut seen[earlier], true)),
            );
        }
        seen[from]
    }

    fn deadlocks(&self) -> bool {
        self.waits
            .iter()
            .any(|&(host, work)| self.reaches(host, work))
    }

    fn races(&self) -> BTreeSet<(usize, usize)> {
        let pairs = self
            .touches
            .iter()
            .flat_map(|first| self.touches.iter().map(move |second| (first, second)));
        pairs
            .filter(|(a, b)| {
                a.step < b.step
                    && a.buffer == b.buffer
                    && a.bytes & b.bytes != 0
                    && (a.writes || b.writes)
                    && (!b.is_one_sided || a.side == b.side)
            })
            .filter(|(a, b)| !self.reaches(a.end, b.start))
            .filter(|(a, b)| self.frees.contains(&b.step) || !self.reaches(b.end, a.start))
            .map(|(a, b)| (a.step, b.step))
            .collect()
    }
}

#[test]
fn the_model_agrees_with_a_dependency_graph_on_random_programs() {
    assert_agreement(Arrangement::Single, 3000);
}

#[test]
fn the_model_agrees_on_two_contexts() {
    assert_agreement(Arrangement::Contexts, 1000);
    assert_agreement(Arrangement::Green, 1000);
}

#[test]
fn the_model_agrees_on_two_gpus() {
    assert_agreement(Arrangement::Gpus, 1000);
}

#[test]
fn the_model_agrees_on_two_processes() {
    assert_agreement(Arrangement::Processes, 1000);
}

fn assert_agreement(arrangement: Arrangement, programs: u64) {
    let mut tally = BTreeMap::<_, u64>::new();
    for seed in 0..programs {
        let program = RandomProgram::random(arrangement, seed);
        let text = program.text();
        let oracle = Oracle::of(&program);
        let (instance, outcome) = super::run(&text);
        let hazards = &outcome.teardown.hazards;
        let context = || format!("seed {seed}\n{text}\n{outcome:#?}");
        // The model does not know whether such a stream works, but still orders its work.
        let is_green_per_thread = |why| format!("{why:?}").contains("per-thread stream of a green");
        assert!(
            outcome.failure.is_none() && outcome.unmodelled.iter().all(is_green_per_thread),
            "{}",
            context()
        );
        let is_dangerous = hazards.iter().any(|hazard| hazard.dangerous);
        if oracle.is_misuse || oracle.deadlocks() {
            assert!(is_dangerous, "{}", context());
            *tally
                .entry(if oracle.is_misuse {
                    "misuse"
                } else {
                    "deadlock"
                })
                .or_default() += 1;
            continue;
        }
        let races = oracle.races();
        let number = |step: usize| {
            instance.steps[step].origin.id.as_ref().unwrap()["step".len()..]
                .parse()
                .unwrap()
        };
        for hazard in hazards {
            assert_eq!(hazard.kind, HazardKind::Race, "{}", context());
            assert!(
                races.contains(&(number(hazard.earlier.unwrap()), number(hazard.step))),
                "{}",
                context()
            );
        }
        assert_eq!(
            hazards.is_empty(),
            races.is_empty(),
            "{races:?} {}",
            context()
        );
        assert_eq!(
            is_dangerous,
            races
                .iter()
                .any(|(_, second)| oracle.frees.contains(second)),
            "{}",
            context()
        );
        *tally
            .entry(if is_dangerous {
                "free"
            } else if races.is_empty() {
                "clean"
            } else {
                "race"
            })
            .or_default() += 1;
    }
    assert!(
        tally["clean"].min(tally["race"])
            > programs
                / if arrangement == Arrangement::Single {
                    5
                } else {
                    10
                },
        "{tally:?}"
    );
    assert!(
        tally["deadlock"].min(tally["free"]) > programs / 50,
        "{tally:?}"
    );
    let can_be_misused = !matches!(arrangement, Arrangement::Single | Arrangement::Green);
    assert_eq!(tally.contains_key("misuse"), can_be_misused, "{tally:?}");
    println!("{arrangement:?}: {tally:?}");
}

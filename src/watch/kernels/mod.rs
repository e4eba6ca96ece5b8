//! What a kernel reads and writes, as far as its arguments and its probes show.
//!
//! Each aligned word of a launch's arguments that points into a live allocation is a *pointer*. In
//! a *probe*, a launch runs alone between two samples of the memory at its pointers, so the bytes
//! that differ are certainly its writes. Any other access counts as the one byte at a pointer,
//! since a caching allocator hides how far a pointer reaches.
//!
//! Launches with one *signature* differ only in where their pointers point, and so are taken to
//! use them alike. A pointer is not always used where it points: it may be stale, the base for an
//! offset, or the end of a range. Then its access is only a guess.

use std::cell::RefCell;
use std::collections::HashMap;
use std::hash::{BuildHasher, Hasher};
use std::rc::Rc;

use foldhash::fast::FixedState;

use super::memory::{Buffer, Memory};
use super::probe::ROW_BYTES;
use super::record::number;
use crate::order::{AccessKind, Stream};

/// How many windows are sampled for one kernel, in all its probes.
const WINDOW_BUDGET: usize = 512;
/// The shim asks about each of a kernel's first launches, and then ever more rarely.
const FIRST_LAUNCHES: u64 = 64;
/// PyTorch leaves parts of larger parameters unset, and they hold stale pointers to live tensors.
const SMALL_PARAMETER: usize = 64;
/// A parameter of PyTorch's with more pointers is a table, in which most are stale.
const FEW_POINTERS: usize = 8;
/// In a large parameter that is no table, the inputs lie this near an output, and the rest is likely stale.
const NEAR_BYTES: usize = 16;
/// Parts of the names of kernels that use each pointer from its first byte on, with no atomics.
const ELEMENTWISE: [&str; 3] = ["elementwise_kernel", "triton_poi_", "cupy_"];

/// The offset and the size of each of a kernel's parameters.
pub type Parameters = Vec<(usize, usize)>;
/// Pointers, each after its offset among the arguments.
type Addresses = Vec<(usize, u64)>;

pub struct Kernel {
    pub name: String,
    parameters: Parameters,
    is_from_pytorch: bool,
    pub is_elementwise: bool,
    /// One of PyTorch's reductions, whose large parameter has its input just before its output.
    is_reduction: bool,
    learned: RefCell<Learned>,
}

/// The offsets of pointers that were equal in a probe, and of which at least one was written.
type Group = Vec<usize>;

#[derive(Default)]
struct Learned {
    signatures: HashMap<u64, Probes>,
    /// The groups that were written under any signature.
    written: Vec<Group>,
    /// The offsets that were written under every signature.
    always_written: Vec<usize>,
    /// The offsets of pointers that stayed the same while the stream and a number changed.
    bases: Vec<usize>,
    /// The last launch: its signature, its stream, and its pointers.
    last: Option<(u64, Stream, Addresses)>,
    /// How often the shim has asked about the kernel, and how many windows were sampled.
    questions: u64,
    windows: usize,
}

/// What the probes of one signature have shown.
#[derive(Default)]
struct Probes {
    count: u32,
    /// The groups that were written, each with the first byte that changed.
    written: Vec<(Group, u64)>,
}

/// How sure an access is, from the least to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Confidence {
    Guess,
    /// Certain, unless the pointer at this offset turns out to be a base.
    Inferred(usize),
    Seen,
}

pub struct Launch {
    pub kernel: Rc<Kernel>,
    arguments: Box<[u8]>,
    threads: u64,
}

/// One address among a launch's arguments.
pub struct Pointer {
    pub address: u64,
    pub buffer: Rc<Buffer>,
    offsets: Group,
    /// Whether it is in a parameter that holds no stale pointers.
    pub is_trusted: bool,
}

/// A launch, as read against the allocations that are live now.
pub struct Pointers<'a> {
    launch: &'a Launch,
    pub all: Vec<Pointer>,
    signature: u64,
}

#[derive(Default)]
pub struct Kernels {
    by_handle: HashMap<u64, Rc<Kernel>>,
    /// One kernel has several handles, and gets new ones whenever a library is unloaded.
    by_name: HashMap<(String, Parameters), Rc<Kernel>>,
}

impl Kernels {
    /// An empty name means that the driver does not describe the kernel.
    pub fn describe(&mut self, handle: u64, name: String, parameters: Parameters) {
        if name.is_empty() {
            return drop(self.by_handle.remove(&handle));
        }
        let entry = self.by_name.entry((name, parameters));
        let kernel = entry.or_insert_with_key(|(name, parameters)| {
            Rc::new(Kernel {
                name: name.clone(),
                parameters: parameters.clone(),
                is_from_pytorch: name.starts_with("_ZN2at"),
                is_elementwise: ELEMENTWISE.iter().any(|part| name.contains(part)),
                is_reduction: name.starts_with("_ZN2at6native13reduce_kernel"),
                learned: RefCell::default(),
            })
        });
        self.by_handle.insert(handle, kernel.clone());
    }

    pub fn launch(&self, handle: u64, arguments: &[u8], threads: u64) -> Option<Launch> {
        let kernel = self.by_handle.get(&handle)?.clone();
        Some(Launch {
            kernel,
            arguments: arguments.into(),
            threads,
        })
    }
}

impl Kernel {
    pub fn is_certain(&self, confidence: Confidence) -> bool {
        match confidence {
            Confidence::Guess => false,
            Confidence::Inferred(offset) => !self.learned.borrow().bases.contains(&offset),
            Confidence::Seen => true,
        }
    }

    pub fn was_probed(&self) -> bool {
        !self.learned.borrow().signatures.is_empty()
    }

    /// Counts a question and its windows, and gives how many launches may pass before the next.
    pub fn launches_to_skip(&self, windows: usize) -> u64 {
        let mut learned = self.learned.borrow_mut();
        learned.windows += windows;
        learned.questions += 1;
        match learned.windows < WINDOW_BUDGET {
            true => 8 * learned.questions.saturating_sub(FIRST_LAUNCHES),
            false => u64::MAX,
        }
    }
}

impl Launch {
    pub fn pointers(&self, memory: &Memory) -> Pointers<'_> {
        let mut all: Vec<Pointer> = vec![];
        let mut signature = FixedState::default().build_hasher();
        signature.write_u64(self.threads);
        for &(start, size) in &self.kernel.parameters {
            let end = start.saturating_add(size).min(self.arguments.len());
            let is_trusted = size <= SMALL_PARAMETER || !self.kernel.is_from_pytorch;
            let mut offset = start;
            while offset < end {
                let next = (offset + 1).next_multiple_of(8).min(end);
                let word = number(&self.arguments[offset..next]);
                let buffer = memory.at(word).filter(|_| next - offset == 8);
                let index = buffer.map(|buffer| {
                    let known = all.iter().position(|it| it.address == word);
                    let index = known.unwrap_or(all.len());
                    if known.is_none() {
                        all.push(Pointer {
                            address: word,
                            buffer: buffer.clone(),
                            offsets: vec![],
                            is_trusted,
                        });
                    }
                    all[index].offsets.push(offset);
                    all[index].is_trusted |= is_trusted;
                    !(index as u64)
                });
                // A pointer counts by its index. In a parameter with stale pointers it counts by
                // its address, since which are stale may depend on anything.
                signature.write_u64(index.filter(|_| is_trusted).unwrap_or(word));
                offset = next;
            }
        }
        all.retain(|pointer| !pointer.buffer.is_private);
        Pointers {
            launch: self,
            all,
            signature: signature.finish(),
        }
    }
}

impl Pointers<'_> {
    pub fn kernel(&self) -> &Rc<Kernel> {
        &self.launch.kernel
    }

    pub fn with_threads(&self) -> impl Iterator<Item = (&Pointer, u64)> {
        self.all.iter().map(|it| (it, self.launch.threads))
    }

    /// Whether a probe would tell anything new. A write of the bytes that were there already does
    /// not show, so a signature with none gets more tries.
    pub fn needs_probe(&self) -> bool {
        let learned = self.launch.kernel.learned.borrow();
        let probes = learned.signatures.get(&self.signature);
        probes.is_none_or(|it| it.count < if it.written.is_empty() { 6 } else { 2 })
    }

    /// Takes the bytes that changed in a probe of this launch, each after its window's address.
    pub fn learn(&self, changed: &[(u64, u64)]) {
        let learned = &mut *self.launch.kernel.learned.borrow_mut();
        let probes = learned.signatures.entry(self.signature).or_default();
        probes.count += 1;
        for &(address, byte) in changed {
            let pointer = self.all.iter().find(|it| it.address == address);
            if let Some(Pointer { offsets, .. }) = pointer.filter(|_| byte - address < ROW_BYTES) {
                probes.written.push((offsets.clone(), byte - address));
                if !learned.written.contains(offsets) {
                    learned.written.push(offsets.clone());
                }
            }
        }
        let is_always = |offset: &usize| {
            let has_it = |it: &Probes| it.written.iter().any(|(group, _)| group.contains(offset));
            learned.signatures.values().all(has_it)
        };
        let written = learned.written.iter().flatten().copied();
        learned.always_written = written.filter(is_always).collect();
    }

    /// Notes the launch's stream. Streams that share a buffer often each get its start and an offset.
    pub fn note_stream(&self, stream: Stream) {
        let kernel = &self.launch.kernel;
        if kernel.is_elementwise || self.all.iter().any(|it| !it.is_trusted) {
            return;
        }
        let learned = &mut *kernel.learned.borrow_mut();
        let now = Vec::from_iter(self.all.iter().map(|it| (it.offsets[0], it.address)));
        if let Some((signature, other, before)) = &learned.last
            && (*signature != self.signature && *other != stream)
        {
            for (offset, _) in now.iter().filter(|pointer| before.contains(pointer)) {
                if !learned.bases.contains(offset) {
                    learned.bases.push(*offset);
                }
            }
        }
        learned.last = Some((self.signature, stream, now));
    }

    /// Each pointer that the launch may use, and how.
    pub fn accesses(&self) -> Vec<(&Pointer, AccessKind, Confidence)> {
        let kernel = &self.launch.kernel;
        let learned = kernel.learned.borrow();
        let writes = Vec::from_iter(self.all.iter().map(|it| self.write(it, &learned)));
        // A launch that does not write where it points may not read there either.
        let is_anchored =
            kernel.is_elementwise || writes.iter().flatten().any(|it| *it > Confidence::Guess);
        let is_table = self.all.iter().filter(|it| !it.is_trusted).count() > FEW_POINTERS;
        let mut accesses = vec![];
        for (pointer, write) in self.all.iter().zip(writes) {
            let is_before_output = |offset: &usize| learned.always_written.contains(&(offset + 8));
            let is_used = pointer.is_trusted
                || kernel.is_reduction && pointer.offsets.iter().any(is_before_output);
            let read = match is_anchored && is_used && !self.may_be_an_end(pointer) {
                true => Confidence::Inferred(pointer.offsets[0]),
                false => Confidence::Guess,
            };
            let confidence = write.unwrap_or(read);
            let is_base = learned.bases.contains(&pointer.offsets[0]);
            let offsets = || pointer.offsets.iter();
            let is_near = |output: &usize| offsets().any(|it| it.abs_diff(*output) <= NEAR_BYTES);
            let is_likely =
                pointer.is_trusted || !is_table && learned.always_written.iter().any(is_near);
            if confidence == Confidence::Seen
                || !is_base && (is_likely || confidence > Confidence::Guess)
            {
                let kind = write.map_or(AccessKind::Read, |_| AccessKind::Write);
                accesses.push((pointer, kind, confidence));
            }
        }
        accesses
    }

    /// How sure it is that the launch writes at this pointer, if any probe suggests that it does.
    fn write(&self, pointer: &Pointer, learned: &Learned) -> Option<Confidence> {
        let is_its = |group: &Group| group.iter().all(|offset| pointer.offsets.contains(offset));
        let inferred = Confidence::Inferred(pointer.offsets[0]);
        let probes = learned.signatures.get(&self.signature);
        let seen = probes.iter().flat_map(|it| &it.written);
        let seen = seen.filter(|(group, _)| is_its(group));
        let is_close =
            |other: &Pointer| (1..ROW_BYTES).contains(&other.address.abs_diff(pointer.address));
        let is_always = |offset| learned.always_written.contains(offset);
        let is_usual = || probes.is_none() && pointer.offsets.iter().any(is_always);
        Some(match seen.map(|&(_, first_change)| first_change).min() {
            // A number's low bytes often stay the same, so a change here is still in the first one.
            Some(..4) if pointer.is_trusted || !self.all.iter().any(is_close) => Confidence::Seen,
            None if !learned.written.iter().any(is_its) => return None,
            // A stale pointer into a strided output sees the writes of its neighbours.
            _ if !pointer.is_trusted => Confidence::Guess,
            Some(_) => inferred,
            None if self.launch.kernel.is_elementwise || is_usual() => inferred,
            None => Confidence::Guess,
        })
    }

    /// Whether a kernel that is given no count may take this pointer as the end of the one before.
    fn may_be_an_end(&self, pointer: &Pointer) -> bool {
        let kernel = &self.launch.kernel;
        let has_only_pointers = 8 * self.all.len() == self.launch.arguments.len();
        let is_start = |start: &Pointer| {
            start.offsets[0] + 8 == pointer.offsets[0]
                && (start.address + 1..=start.buffer.bytes.end).contains(&pointer.address)
        };
        !kernel.is_elementwise && has_only_pointers && self.all.iter().any(is_start)
    }
}

#[cfg(test)]
mod tests;

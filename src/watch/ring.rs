//! cuspec's end of one process's ring of records. `shim/ring.c` has the other.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::Duration;

use memmap2::MmapRaw;

const RING_WORDS: u64 = 1 << 19;
const HEADER_WORDS: u64 = 1024;
const MOST_ACTIONS: usize = 64;

/// The words of the header, as `Ring` in `shim/ring.c` has them.
#[derive(Clone, Copy)]
enum Field {
    Written,
    IsReady,
    HasLostCalls,
    Read = 8,
    Answered,
    Heartbeat,
    Reader,
    ActionCount = 16,
}

/// What the shim is to do before the program goes on.
#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Protect(std::ops::Range<u64>, Protection),
    /// Hashes these bytes, and records the hash under this number.
    Digest(std::ops::Range<u64>, u64),
    /// Compares these bytes before and after the launch that the shim has asked about.
    Sample(Window),
    /// Does not ask about the kernel's next launches.
    Skip(u64),
    /// Ends every hold, and waits for the work behind them.
    Release,
    /// The two sides of an upload that the shim stages, and queues behind the hold that follows.
    Source(Window),
    Target(Window),
    Hold {
        stream: u64,
        time: Duration,
        is_synchronous: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Protection {
    NoAccess = 0,
    ReadOnly = 1,
    /// The guard protects nothing, but the shim asks at each wait while it lasts.
    Unprotected = 4,
    /// Ends the guard.
    Over = 8,
}

/// Rows of memory, spread evenly from an address on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Window {
    pub address: u64,
    pub pitch: u64,
    pub width: u64,
    pub rows: u64,
}

pub struct Ring {
    file: File,
    map: MmapRaw,
    /// How many words have been read.
    read: u64,
    is_damaged: bool,
}

impl Ring {
    /// Takes over a ring, whose file then needs no name. `None` until the shim has set it up.
    pub fn open(path: &Path) -> io::Result<Option<Self>> {
        let file = File::options().read(true).write(true).open(path)?;
        if file.metadata()?.len() != 8 * (HEADER_WORDS + RING_WORDS) {
            return Ok(None);
        }
        let ring = Self {
            map: MmapRaw::map_raw(&file)?,
            file,
            read: 0,
            is_damaged: false,
        };
        if ring.field(Field::IsReady).load(Acquire) == 0 {
            return Ok(None);
        }
        ring.field(Field::Reader)
            .store(std::process::id().into(), Release);
        fs::remove_file(path)?;
        Ok(Some(ring))
    }

    fn word(&self, index: u64) -> &AtomicU64 {
        assert!(index < HEADER_WORDS + RING_WORDS);
        // SAFETY: the word is aligned and inside the mapping, which lasts as long as `self`. Any
        // bits are a valid atomic, whatever the other process does.
        unsafe { &*self.map.as_ptr().cast::<AtomicU64>().add(index as usize) }
    }

    fn field(&self, field: Field) -> &AtomicU64 {
        self.word(field as u64)
    }

    /// Shows the shim that cuspec is alive.
    pub fn beat(&self) {
        self.field(Field::Heartbeat).fetch_add(1, Release);
    }

    /// Copies the next record into `words`. Returns false if there is none yet.
    pub fn next(&mut self, words: &mut Vec<u64>) -> bool {
        let written = self.field(Field::Written).load(Acquire);
        let waiting = written.wrapping_sub(self.read);
        if waiting == 0 {
            return false;
        }
        let word = |at: u64| {
            self.word(HEADER_WORDS + self.read.wrapping_add(at) % RING_WORDS)
                .load(Relaxed)
        };
        let length = word(0) & 0xFFFF_FFFF;
        // A program with a stray pointer may have written here.
        let is_whole = (1..=waiting.min(RING_WORDS)).contains(&length);
        words.clear();
        words.extend((0..length).take_while(|_| is_whole).map(word));
        self.is_damaged |= !is_whole;
        self.read = (self.read).wrapping_add(if is_whole { length } else { waiting });
        self.field(Field::Read).store(self.read, Release);
        is_whole
    }

    /// Answers the record that was read last. The kinds of action are numbered in `shim/shim.h`.
    pub fn answer(&self, actions: &[Action]) {
        assert!(actions.len() <= MOST_ACTIONS);
        let words = actions.iter().flat_map(|action| match action {
            Action::Protect(bytes, how) => [1, bytes.start, bytes.end - bytes.start, *how as u64],
            Action::Digest(bytes, id) => [2, bytes.start, bytes.end - bytes.start, *id],
            Action::Sample(it) => [3, it.address, it.pitch, it.width << 8 | it.rows],
            Action::Skip(launches) => [4, 0, *launches, 0],
            Action::Release => [5, 0, 0, 0],
            Action::Source(it) => [6, it.address, it.pitch, it.width],
            Action::Target(it) => [7, it.address, it.pitch, it.rows],
            &Action::Hold {
                stream,
                time,
                is_synchronous,
            } => [8, stream, time.as_nanos() as u64, is_synchronous.into()],
        });
        let words = [actions.len() as u64].into_iter().chain(words);
        for (at, word) in (Field::ActionCount as u64..).zip(words) {
            self.word(at).store(word, Relaxed);
        }
        self.field(Field::Answered).store(self.read, Release);
    }

    /// Whether the process has exited, or has become another program.
    pub fn is_abandoned(&self) -> bool {
        self.file.try_lock().is_ok()
    }

    pub fn has_lost_calls(&self) -> bool {
        self.is_damaged || self.field(Field::HasLostCalls).load(Acquire) != 0
    }
}

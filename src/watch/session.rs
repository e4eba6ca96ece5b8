//! Runs a program with the shim, and follows its processes until it ends.

use std::ffi::OsString;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread;
use std::time::{Duration, Instant};

use super::delays::{Delay, Holds, Provocation};
use super::findings::Findings;
use super::guards::Guards;
use super::install::Installation;
use super::process::Process;
use super::record::{self, Record};
use super::ring::Ring;
use crate::os::foreground::Foreground;
use crate::os::paths::entries;
use crate::os::process::describe_exit;
use crate::results::Watched;

/// How often cuspec looks for new processes, and for those that have ended.
const ROUND: Duration = Duration::from_millis(2);
/// The program often waits for an answer, so cuspec stays awake this long after its last record.
const AWAKE: Duration = Duration::from_micros(500);
const NAP: Duration = Duration::from_micros(100);
/// How long processes that outlive the program may go on before they count as lost.
const GRACE: Duration = Duration::from_secs(2);
/// How many records one process gets before the next has its turn.
const TURN: usize = 256;

/// A program that can be run any number of times.
pub struct Program<'a> {
    /// The program and its arguments.
    pub command: &'a [OsString],
    driver: &'a Path,
    /// The size of a page, unless protecting one would stop the GPU too.
    page_size: Option<u64>,
    foreground: Foreground,
}

#[derive(Debug, thiserror::Error)]
pub enum WatchError {
    #[error("cannot start `{0}`: {1}")]
    Program(String, io::Error),
    #[error("cannot watch: {0}")]
    Shim(#[from] io::Error),
}

/// One run of a [`Program`].
struct Session<'a> {
    driver: &'a Path,
    page_size: Option<u64>,
    provocation: Option<&'a Provocation>,
    rings: PathBuf,
    processes: Vec<(Ring, Process<'a>)>,
    findings: Findings,
    has_lost_calls: bool,
    /// The record that is being read.
    words: Vec<u64>,
}

impl<'a> Program<'a> {
    pub fn new(
        command: &'a [OsString],
        driver: &'a Path,
        page_size: Option<u64>,
    ) -> Result<Self, WatchError> {
        Ok(Self {
            command,
            driver,
            page_size,
            foreground: Foreground::new()?,
        })
    }

    pub fn was_interrupted(&self) -> bool {
        self.foreground.was_interrupted()
    }

    /// Runs it with delays, and judges nothing. Gives how it failed, and how often a stream was held.
    pub fn delay(&mut self, delay: Delay) -> Result<(Option<String>, u64), WatchError> {
        let provocation = Provocation::new(delay);
        let (watched, _) = self.run(Some(&provocation))?;
        Ok((watched.failure, provocation.holds()))
    }

    pub(super) fn run(
        &mut self,
        provocation: Option<&Provocation>,
    ) -> Result<(Watched, Findings), WatchError> {
        let installation = Installation::new(self.driver, provocation.is_some())?;
        let mut path = installation.libraries().as_os_str().to_owned();
        // An empty entry would mean the working directory.
        if let Some(rest) = std::env::var_os("LD_LIBRARY_PATH").filter(|it| !it.is_empty()) {
            path.extend([":".as_ref(), rest.as_os_str()]);
        }
        let name = self.command[0].to_string_lossy();
        let mut command = Command::new(&self.command[0]);
        command
            .args(&self.command[1..])
            .env("LD_LIBRARY_PATH", path);
        let child = self.foreground.spawn(command);
        let mut child = child.map_err(|error| WatchError::Program(name.to_string(), error))?;
        let mut session = Session {
            driver: self.driver,
            page_size: self.page_size,
            provocation,
            rings: installation.rings(),
            processes: vec![],
            findings: Findings::default(),
            has_lost_calls: false,
            words: vec![],
        };
        let status = loop {
            match self.foreground.try_wait(&mut child)? {
                Some(status) => break status,
                None => session.round(),
            }
        };
        let ended = Instant::now();
        session.round();
        while !session.processes.is_empty() && ended.elapsed() < GRACE {
            session.round();
        }
        let has_unread_rings = fs::read_dir(&session.rings)?.next().is_some();
        let watched = Watched {
            program: name.into(),
            failure: (!status.success()).then(|| describe_exit(status)),
            work: session.findings.work,
            has_lost_calls: session.has_lost_calls
                || has_unread_rings
                || !session.processes.is_empty(),
            unjudged: std::mem::take(&mut session.findings.unjudged),
        };
        Ok((watched, session.findings))
    }
}

impl Session<'_> {
    /// Takes in new processes, follows all for a while, and lets go of those that have ended.
    fn round(&mut self) {
        for file in entries(&self.rings) {
            if let Ok(Some(ring)) = Ring::open(&file) {
                let holds = self.provocation.map(Holds::new);
                let process = Process::new(self.driver, Guards::new(self.page_size), holds);
                self.processes.push((ring, process));
            }
        }
        let started = Instant::now();
        let mut last_record = started;
        while started.elapsed() < ROUND {
            let mut is_busy = false;
            for at in 0..self.processes.len() {
                is_busy |= self.follow(at);
            }
            if is_busy {
                last_record = Instant::now();
            } else if last_record > started && last_record.elapsed() < AWAKE {
                thread::yield_now();
            } else {
                thread::sleep(if self.processes.is_empty() {
                    ROUND
                } else {
                    NAP
                });
            }
        }
        for at in (0..self.processes.len()).rev() {
            self.processes[at].0.beat();
            if self.processes[at].0.is_abandoned() {
                while self.follow(at) {}
                self.has_lost_calls |= self.processes.swap_remove(at).0.has_lost_calls();
            }
        }
    }

    /// Gives one process its turn. Returns whether it had any record.
    fn follow(&mut self, at: usize) -> bool {
        let (ring, process) = &mut self.processes[at];
        let mut count = 0;
        while count < TURN && ring.next(&mut self.words) {
            count += 1;
            let asks = record::asks(&self.words);
            let record = Record::read(&self.words);
            self.has_lost_calls |= record.is_none();
            let actions = record.map(|record| process.take(record, asks, &mut self.findings));
            if asks {
                ring.answer(&actions.unwrap_or_default());
            }
        }
        count > 0
    }
}

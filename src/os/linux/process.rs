//! A worker process, as its parent sees it ([`Child`]), and its parent as it sees that
//! ([`Parent`]).

use std::fs::File;
use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::fd::{AsRawFd, FromRawFd, RawFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::ExitStatus;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{self, Pid, Resource, Rlimit, Signal, WaitId, WaitIdOptions};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use super::descriptors::DescriptorChannel;
use super::files::flush_c_output_promptly;
use crate::os::launch;
pub use crate::os::launch::WORKER_ARGUMENT;
use crate::os::output::OutputFile;
use crate::os::shared::SharedWords;
use crate::os::signals::INTERRUPTED;

const INTERRUPTS: [i32; 3] = [SIGINT, SIGTERM, SIGHUP];

pub fn limit_address_space(bytes: u64) -> io::Result<()> {
    let maximum = process::getrlimit(Resource::As).maximum;
    let current = Some(maximum.map_or(bytes, |maximum| maximum.min(bytes)));
    let limit = Rlimit { current, maximum };
    Ok(process::setrlimit(Resource::As, limit)?)
}

/// A worker's ends of the connection to its parent.
pub struct Parent {
    pub requests: File,
    pub messages: File,
    pub shared: SharedWords,
    pub output: OutputFile,
    pub descriptors: DescriptorChannel,
}

impl Parent {
    /// Takes over the descriptors that [`Child::spawn`] names. Call it once, before the process
    /// opens any file.
    pub fn adopt(arguments: impl Iterator<Item = String>) -> io::Result<Self> {
        let claim = |number| number > 2 && set_flags(number, libc::FD_CLOEXEC);
        let numbers = launch::inherited(arguments, claim)?;
        // SAFETY: they are open, distinct and inherited, so nothing else in this process owns them.
        let [requests, messages, shared, output, descriptors] =
            numbers.map(|number| unsafe { File::from_raw_fd(number) });
        flush_c_output_promptly();
        Ok(Self {
            requests,
            messages,
            shared: SharedWords::map(&shared)?,
            output: OutputFile(output),
            descriptors: DescriptorChannel(descriptors.into()),
        })
    }
}

/// Waits for `interval`, but ends this process at once if nobody reads `messages` any more. The
/// kernel does that only for a direct child, and a wrapper may stand in between.
pub fn sleep_unless_orphaned(messages: &File, interval: Duration) {
    let mut watched = [PollFd::new(messages, PollFlags::empty())];
    _ = poll(&mut watched, Timespec::try_from(interval).ok().as_ref());
    if !watched[0].revents().is_empty() {
        // SAFETY: it ends the process without running any of its code.
        unsafe { libc::_exit(1) }
    }
}

/// A worker process. It is killed when this is dropped, and when the thread that spawned it ends.
pub struct Child {
    process: std::process::Child,
    /// Closing it asks the worker to exit.
    requests: Option<PipeWriter>,
    messages: PipeReader,
    pub output: OutputFile,
    pub descriptors: DescriptorChannel,
}

impl Child {
    /// Starts this program again as a worker. `wrapper`, which may be empty, is put before its
    /// command line. The words are those that the worker finds in [`Parent::shared`].
    pub fn spawn(
        wrapper: &[String],
        environment: &[(String, String)],
    ) -> io::Result<(Self, SharedWords)> {
        let (their_requests, requests) = io::pipe()?;
        let (messages, their_messages) = io::pipe()?;
        rustix::io::ioctl_fionbio(&requests, true)?;
        rustix::io::ioctl_fionbio(&messages, true)?;
        let (shared, shared_file) = SharedWords::create()?;
        let output = OutputFile::create()?;
        let (descriptors, their_descriptors) = DescriptorChannel::pair()?;
        let inherited = [
            their_requests.as_raw_fd(),
            their_messages.as_raw_fd(),
            shared_file.as_raw_fd(),
            output.0.as_raw_fd(),
            their_descriptors.0.as_raw_fd(),
        ];

        let program = this_program();
        let mut command = launch::command(wrapper, program, &inherited, environment, &output)?;
        // In a group of its own, the worker does not get the terminal's Ctrl-C.
        command.process_group(0);
        let parent = process::getpid();
        let prepare = move || {
            process::set_parent_process_death_signal(Some(Signal::KILL))?;
            let are_kept = inherited.iter().all(|&number| set_flags(number, 0));
            match are_kept && process::getppid() == Some(parent) {
                true => Ok(()),
                false => Err(io::ErrorKind::Other.into()),
            }
        };
        // SAFETY: between fork and exec the closure only makes system calls. It neither allocates
        // nor locks.
        let process = unsafe { command.pre_exec(prepare) }.spawn()?;
        let child = Self {
            process,
            requests: Some(requests),
            messages,
            output,
            descriptors,
        };
        Ok((child, shared))
    }

    /// Writes what the pipe takes without waiting, and says how much that was. A dead worker takes
    /// everything.
    pub fn write(&mut self, bytes: &[u8]) -> usize {
        use io::ErrorKind::{Interrupted, WouldBlock};
        match self.requests.as_mut().map(|pipe| pipe.write(bytes)) {
            Some(Ok(written)) => written,
            Some(Err(error)) if matches!(error.kind(), WouldBlock | Interrupted) => 0,
            _ => bytes.len(),
        }
    }

    /// Waits up to `limit` for something to read or, if `writing`, for room to write. It appends
    /// what came to `messages`, and returns false once the worker has closed its end.
    pub fn read(&mut self, messages: &mut Vec<u8>, writing: bool, limit: Duration) -> bool {
        const MOST_BYTES: u64 = 1 << 20;
        let mut watched = vec![PollFd::new(&self.messages, PollFlags::IN)];
        if writing && let Some(requests) = &self.requests {
            watched.push(PollFd::new(requests, PollFlags::OUT));
        }
        // A signal may cut the wait short, which does no harm.
        _ = poll(&mut watched, Timespec::try_from(limit).ok().as_ref());
        self.output.forget_old();
        match (&self.messages).take(MOST_BYTES).read_to_end(messages) {
            Ok(count) => count as u64 == MOST_BYTES,
            Err(error) => error.kind() == io::ErrorKind::WouldBlock,
        }
    }

    /// Whether a signal such as SIGSTOP has stopped it.
    pub fn is_stopped(&self) -> bool {
        let options = WaitIdOptions::STOPPED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        let id = WaitId::Pid(Pid::from_child(&self.process));
        matches!(process::waitid(id, options), Ok(Some(_)))
    }

    /// Asks it to exit, without waiting.
    pub fn close(&mut self) {
        self.requests = None;
    }

    pub fn wait(&mut self, limit: Duration) -> Option<ExitStatus> {
        launch::wait(&mut self.process, limit)
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        let limit = match self.requests {
            None => launch::TIME_TO_EXIT,
            Some(_) => Duration::ZERO,
        };
        if self.wait(limit).is_none() {
            // The group also holds whatever a wrapper has started.
            _ = process::kill_process_group(Pid::from_child(&self.process), Signal::KILL);
            _ = self.process.kill();
            self.wait(launch::TIME_TO_DIE);
        }
    }
}

/// Such as `exited with status 1` or `was killed by SIGSEGV`.
pub fn describe_exit(status: ExitStatus) -> String {
    let Some(signal) = status.signal() else {
        return format!("exited with status {}", status.code().unwrap_or(0));
    };
    match signal_hook::low_level::signal_name(signal) {
        Some(name) => format!("was killed by {name}"),
        None => format!("was killed by signal {signal}"),
    }
}

/// From now on an interrupt only sets [`INTERRUPTED`]. Under `nohup`, SIGHUP stays ignored.
pub fn catch_interrupts() -> io::Result<()> {
    let is_wanted = |&signal: &i32| signal != SIGHUP || !is_ignored(signal);
    for signal in INTERRUPTS.into_iter().filter(is_wanted) {
        signal_hook::flag::register(signal, INTERRUPTED.clone())?;
    }
    Ok(())
}

pub(super) fn is_ignored(signal: i32) -> bool {
    // SAFETY: all zeros is a valid `sigaction`. With no new action, the call only writes the old.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}

/// Whether a signal that asks a run to stop ended the process.
pub fn was_interrupted(status: ExitStatus) -> bool {
    status.signal().is_some_and(|s| INTERRUPTS.contains(&s))
}

fn this_program() -> PathBuf {
    // The link works even if the binary has been replaced, but the worker would be named `exe`.
    match std::env::current_exe() {
        Ok(path) if path.exists() => path,
        _ => format!("/proc/{}/exe", std::process::id()).into(),
    }
}

/// Sets a descriptor's flags. It returns false if the descriptor is not open.
fn set_flags(descriptor: RawFd, flags: i32) -> bool {
    // SAFETY: setting a flag touches no memory.
    unsafe { libc::fcntl(descriptor, libc::F_SETFD, flags) == 0 }
}

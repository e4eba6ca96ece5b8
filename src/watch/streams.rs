//! What the handles of contexts, streams and events stand for.

use std::collections::HashMap;
use std::fmt;

use crate::order::{Context, Stream, StreamName, Thread};

/// A stream, with what a report says of it.
#[derive(Clone, Copy, Debug)]
pub struct Lane {
    pub stream: Stream,
    pub name: StreamName,
    pub thread: Thread,
    /// Its creation was not seen, so nobody knows whether it is blocking.
    pub is_unknown: bool,
    /// One of NVIDIA's libraries made it for itself, as cuDNN does to share a workspace out.
    pub is_private: bool,
}

struct CreatedStream {
    /// Given at its first use, since frameworks make dozens that they never use.
    id: Option<u64>,
    /// `None` if its creation was not seen.
    is_blocking: Option<bool>,
    is_private: bool,
    context: Context,
}

#[derive(Clone, Copy)]
pub struct Event {
    pub has_timing: bool,
    /// Another process may record it or wait for it.
    pub is_shared: bool,
}

#[derive(Default)]
pub struct Handles {
    contexts: HashMap<u64, Context>,
    streams: HashMap<u64, CreatedStream>,
    events: HashMap<u64, Event>,
    used_streams: u64,
}

impl Handles {
    pub fn context(&mut self, handle: u64) -> Context {
        let id = self.contexts.len() as u32;
        let new = Context { whole: id, id };
        *self.contexts.entry(handle).or_insert(new)
    }

    pub fn contexts(&self) -> Vec<Context> {
        self.contexts.values().copied().collect()
    }

    pub fn create_stream(
        &mut self,
        handle: u64,
        is_blocking: bool,
        is_private: bool,
        context: Context,
    ) {
        let stream = CreatedStream {
            id: None,
            is_blocking: Some(is_blocking),
            is_private,
            context,
        };
        self.streams.insert(handle, stream);
    }

    pub fn destroy_stream(&mut self, handle: u64) {
        self.streams.remove(&handle);
    }

    /// `is_per_thread` says which entry point the call came through.
    pub fn lane(
        &mut self,
        handle: u64,
        is_per_thread: bool,
        thread: Thread,
        mut context: Context,
    ) -> Lane {
        let (mut is_unknown, mut is_private) = (false, false);
        let name = match handle {
            0 => StreamName::Default { is_per_thread },
            1 => StreamName::Legacy,
            2 => StreamName::PerThread,
            _ => {
                let unknown = CreatedStream {
                    id: None,
                    is_blocking: None,
                    is_private: false,
                    context,
                };
                let created = self.streams.entry(handle).or_insert(unknown);
                self.used_streams += u64::from(created.id.is_none());
                (context, is_unknown) = (created.context, created.is_blocking.is_none());
                is_private = created.is_private;
                StreamName::Created {
                    id: *created.id.get_or_insert(self.used_streams),
                    is_blocking: created.is_blocking.unwrap_or(true),
                }
            }
        };
        Lane {
            stream: Stream::resolve(name, context, thread),
            name,
            thread,
            is_unknown,
            is_private,
        }
    }

    pub fn create_event(&mut self, handle: u64, has_timing: bool) {
        let event = Event {
            has_timing,
            is_shared: false,
        };
        self.events.insert(handle, event);
    }

    pub fn share_event(&mut self, handle: u64) {
        self.events
            .entry(handle)
            .and_modify(|event| event.is_shared = true);
    }

    pub fn destroy_event(&mut self, handle: u64) {
        self.events.remove(&handle);
    }

    /// An event that this process did not create is another's.
    pub fn event(&self, handle: u64) -> Event {
        let imported = Event {
            has_timing: false,
            is_shared: true,
        };
        self.events.get(&handle).copied().unwrap_or(imported)
    }
}

impl fmt::Display for Lane {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name {
            StreamName::Created { id, is_blocking } if is_blocking => write!(f, "stream {id}"),
            StreamName::Created { id, .. } => write!(f, "non-blocking stream {id}"),
            _ if self.stream.is_legacy() => f.write_str("the legacy default stream"),
            _ => write!(f, "thread {}'s default stream", self.thread.0),
        }
    }
}

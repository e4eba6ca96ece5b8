//! A race as a spec: its two accesses on their streams, as seen and then fixed.

use super::findings::RacingAccess;
use super::site::Actor;
use crate::order::{AccessKind, Residence};
use crate::results::text::one_line;

/// What a spec needs to know of one access.
#[derive(Clone, Copy, Debug)]
pub struct Access {
    kind: AccessKind,
    by: By,
    is_synchronous: bool,
    stream: StreamKind,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum By {
    /// With the kind of memory at its other end.
    Copy(Residence),
    Memset,
    Kernel,
    Pool,
    Host,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum StreamKind {
    Legacy,
    /// That of this thread.
    PerThread(u32),
    Blocking,
    NonBlocking,
}

impl Access {
    /// Streams of two contexts are as unordered as non-blocking ones, which need only one GPU.
    pub fn of(access: &RacingAccess, other: &RacingAccess) -> Self {
        let lanes = access.site.call.lane.zip(other.site.call.lane);
        let is_apart = lanes.is_some_and(|(a, b)| a.stream.context != b.stream.context);
        let stream = match access.site.call.lane.filter(|_| !is_apart) {
            Some(lane) if lane.stream.is_legacy() => StreamKind::Legacy,
            Some(lane) if lane.stream.is_per_thread() => StreamKind::PerThread(lane.thread.0),
            Some(lane) if lane.stream.is_blocking() => StreamKind::Blocking,
            _ => StreamKind::NonBlocking,
        };
        let by = match access.site.actor {
            Actor::Transfer { from: None, .. } => By::Memset,
            Actor::Transfer { to, .. } if access.kind == AccessKind::Read => By::Copy(to),
            Actor::Transfer {
                from: Some(from), ..
            } => By::Copy(from),
            Actor::Kernel(..) | Actor::Graph(_) => By::Kernel,
            Actor::Pool => By::Pool,
            Actor::Host { .. } => By::Host,
        };
        Self {
            kind: access.kind,
            by,
            is_synchronous: access.site.is_synchronous() && !is_apart,
            stream,
        }
    }
}

/// One access as YAML.
struct Side {
    access: Access,
    /// `first` or `second`.
    name: &'static str,
    stream: &'static str,
    /// What ends each of its steps: the thread that makes it, if that is not the main one.
    thread: &'static str,
    /// The byte that it writes.
    value: u32,
}

impl Side {
    fn set_up(&self) -> Vec<String> {
        let Self { name, value, .. } = self;
        let is_blocking = self.access.stream == StreamKind::Blocking;
        let stream = (self.stream == *name && self.access.by != By::Host)
            .then(|| format!("stream: {{name: {name}, blocking: {is_blocking}}}"));
        let other = match (self.access.by, self.access.kind) {
            (By::Copy(Residence::Pageable), _) => Some("pageable"),
            (By::Copy(Residence::Pinned), _) => Some("pinned"),
            (By::Copy(_), _) | (By::Kernel, AccessKind::Read) => Some("device"),
            _ => None,
        };
        let other = other.map(|kind| {
            format!("alloc: {{name: {name}_end, kind: {kind}, size: 4KiB, fill: {value}}}")
        });
        stream.into_iter().chain(other).collect()
    }

    /// `before` is the byte that `data` holds when it starts.
    fn step(&self, before: u32) -> String {
        let Self { name, value, .. } = self;
        let on = match self.access.is_synchronous {
            true => String::new(),
            false => format!(", stream: {}", self.stream),
        };
        let step = match (self.access.by, self.access.kind) {
            (By::Copy(_), AccessKind::Read) => format!("copy: {{from: data, to: {name}_end{on}}}"),
            (By::Copy(_), _) => format!("copy: {{from: {name}_end, to: data{on}}}"),
            (By::Memset, _) => format!("memset: {{buffer: data, value: {value}{on}}}"),
            (By::Kernel, AccessKind::Read) => {
                format!("launch: {{kernel: copy, args: [data, {name}_end]{on}}}")
            }
            (By::Kernel, _) => format!(
                "launch: {{kernel: fill, args: [data, 0x0{value}0{value}0{value}0{value}]{on}}}"
            ),
            (By::Pool, AccessKind::Allocate) => format!("alloc: {{name: data, size: 4KiB{on}}}"),
            (By::Pool, _) => format!("free: {{buffer: data{on}}}"),
            (By::Host, AccessKind::Read) => format!("expect: {{buffer: data, equals: {before}}}"),
            (By::Host, _) => format!("write: {{buffer: data, data: {value}}}"),
        };
        step + self.thread
    }

    /// The byte that `data` holds when the access has ended.
    fn after(&self, before: u32) -> u32 {
        match self.access.kind {
            AccessKind::Write => self.value,
            _ => before,
        }
    }
}

/// `heading` says which race it is, in lines of any text. `is_pinned` is of the memory that races.
pub fn write(heading: &[String], [earlier, later]: [Access; 2], is_pinned: bool) -> String {
    const INITIAL: u32 = 1;
    let is_per_thread = |access: Access| matches!(access.stream, StreamKind::PerThread(_));
    // A synchronous call can name no stream, so the axis must make its stream the default.
    let decides = [earlier, later].into_iter().find(|it| it.is_synchronous);
    let ptds = decides.map_or(
        is_per_thread(earlier) || is_per_thread(later),
        is_per_thread,
    );
    let side = |access: Access, name, value| Side {
        stream: match access.stream {
            StreamKind::Legacy if ptds => "legacy",
            StreamKind::PerThread(_) if !ptds => "per_thread",
            StreamKind::Legacy | StreamKind::PerThread(_) => "default",
            StreamKind::Blocking | StreamKind::NonBlocking => name,
        },
        thread: if is_per_thread(earlier)
            && is_per_thread(access)
            && access.stream != earlier.stream
        {
            "\n  thread: other"
        } else {
            ""
        },
        access,
        name,
        value,
    };
    let (first, second) = (side(earlier, "first", 2), side(later, "second", 3));
    let (between, stream) = (first.after(INITIAL), first.stream);

    let mut set_up = [first.set_up(), second.set_up()].concat();
    let data = format!(
        "alloc: {{name: data, kind: {}, size: 4KiB, fill: {INITIAL}}}",
        if is_pinned { "pinned" } else { "device" }
    );
    match (earlier.by, later.by) {
        (By::Pool, _) => {}
        (_, By::Pool) => set_up.extend([
            format!("alloc: {{name: data, size: 4KiB, stream: {stream}}}"),
            format!("memset: {{buffer: data, value: {INITIAL}, stream: {stream}}}"),
            "sync: device".into(),
        ]),
        _ => set_up.push(data),
    }
    set_up.push(first.step(INITIAL));
    let fix = match later.by == By::Host || earlier.is_synchronous {
        true => vec![format!("sync: {stream}\n  id: fix")],
        false => vec![
            "event: done".into(),
            format!("record: {{event: done, stream: {stream}}}"),
            format!(
                "wait: {{event: done, stream: {}}}{}\n  id: fix",
                second.stream, second.thread
            ),
        ],
    };
    let mut rest = vec![second.step(between), "sync: device".into()];
    let has_contents = |side: &Side| {
        side.access.by != By::Host && side.access.kind == AccessKind::Read && earlier.by != By::Pool
    };
    let expect = |buffer: &str, value| format!("expect: {{buffer: {buffer}, equals: {value}}}");
    rest.extend(has_contents(&first).then(|| expect("first_end", INITIAL)));
    rest.extend(has_contents(&second).then(|| expect("second_end", between)));
    rest.extend((later.kind == AccessKind::Write).then(|| expect("data", second.after(between))));

    let list = |steps: &[String], indent: &str| {
        let indented = |step: &String| step.replace('\n', &format!("\n{indent}"));
        String::from_iter(
            steps
                .iter()
                .map(|it| format!("{indent}- {}\n", indented(it))),
        )
    };
    format!(
        "{}matrix: {{ptds: [{}]}}\n\nx-earlier: &earlier\n{}\nx-later: &later\n{}\n\
         cases:\n  - name: as-seen\n    steps: [*earlier, *later]\n\n  - name: fixed\n    steps:\n      - *earlier\n{}      - *later\n    \
         controls:\n      - {{name: unfixed, drop: [fix]}}\n",
        String::from_iter(heading.iter().map(|line| format!("# {}\n", one_line(line)))),
        if ptds { "on" } else { "off" },
        list(&set_up, "  "),
        list(&rest, "  "),
        list(&fix, "      "),
    )
}

#[cfg(test)]
mod tests;

//! A race as a record, with its diagnostic.

use std::fs;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use super::findings::{Finding, Race, RacingAccess, Uncertainty};
use super::memory::BufferKind;
use super::show::Showing;
use super::site::Actor;
use super::source::{self, Line, demangled};
use crate::order::{AccessKind, Residence};
use crate::results::{Earlier, Record, TimelineStep};
use crate::spec::units::format_size;
use crate::spec::words::VerdictKind;

/// How many frames inside the user's own line are named.
const INNER_FRAMES: usize = 3;
const LONGEST_TEXT: usize = 200;

/// What a record says besides the race itself.
pub struct Extras<'a> {
    /// The file of the race's spec, in the folder `out`.
    pub spec: &'a str,
    pub out: &'a Path,
    /// The command that provokes the race.
    pub command: Option<String>,
    pub showing: Option<Showing>,
}

impl Extras<'_> {
    /// A possible race that shows is a race.
    fn uncertainty(&self, race: &Race) -> Option<Uncertainty> {
        race.uncertainty()
            .filter(|_| self.showing != Some(Showing::Failed))
    }
}

/// The same in the next run, whichever of the two lines came first in this one.
pub fn id(finding: &Finding) -> String {
    let mut lines = finding.lines();
    lines.sort();
    let position = |line: &Line| match line.number {
        0 => format!("{:#x}", line.offset),
        number => number.to_string(),
    };
    let [first, second] = &lines;
    let other_file =
        (first.file != second.file).then(|| second.file.replace([':', '[', ']'], "_") + "-");
    let file = if first.file.is_empty() {
        "unknown"
    } else {
        &first.file
    };
    let (first, second) = (position(first), position(second));
    let other_file = other_file.unwrap_or_default();
    format!("{file}::race-{first}-{other_file}{second}")
}

pub fn record(finding: &Finding, extras: &Extras) -> Record {
    let race = &finding.race;
    let [earlier, later] = finding.lines();
    let (verdict, possible) = match extras.uncertainty(race) {
        Some(_) => (VerdictKind::Inconclusive, "a possible race: "),
        None => (VerdictKind::Race, ""),
    };
    let message = format!("{possible}{}", message(race));
    let step = |access: &RacingAccess, line: &Line| TimelineStep {
        lane: match access.site.call.lane {
            Some(lane) if !access.site.is_host() => lane.to_string(),
            _ => "host".into(),
        },
        line: line.number,
        text: text_of(line).map_or_else(|| access.site.call.function.into(), |it| it.trim().into()),
        racing: true,
    };
    // The host is only ever the later of the two.
    let blamed = if race.later.site.is_host() {
        &race.earlier
    } else {
        &race.later
    };
    Record {
        detail: render(finding, &verdict.to_string(), &message, extras),
        function: Some(blamed.site.call.function.into()),
        timeline: vec![step(&race.earlier, &earlier), step(&race.later, &later)],
        earlier: Some(Box::new(Earlier {
            file: earlier.file,
            line: earlier.number,
        })),
        spec: Some(extras.spec.into()),
        shown: extras
            .showing
            .map(|it| matches!(it, Showing::Failed | Showing::FailedAnyway)),
        file: later.file.into(),
        line: later.number,
        ..Record::plain(id(finding), verdict, message)
    }
}

fn message(race: &Race) -> String {
    let memory = match race.buffer.as_ref().map(|buffer| buffer.kind) {
        Some(BufferKind::Pinned | BufferKind::ReadOnly) | None => "pinned memory",
        Some(BufferKind::Managed) => "managed memory",
        Some(BufferKind::Array) => "an array",
        Some(_) => "device memory",
    };
    let later = match (&race.later.site.actor, race.later.kind) {
        (Actor::Host { .. }, AccessKind::Read) => "used by the host",
        (Actor::Host { .. }, _) => "written by the host",
        (_, kind) => past_tense(kind),
    };
    let earlier = match race.earlier.kind {
        AccessKind::Read => "a read of it",
        AccessKind::Allocate => "its allocation",
        _ => "a write to it",
    };
    format!("{memory} is {later} while {earlier} may still be in flight")
}

fn past_tense(kind: AccessKind) -> &'static str {
    match kind {
        AccessKind::Read => "read",
        AccessKind::Allocate => "allocated",
        AccessKind::Free => "freed",
        _ => "written",
    }
}

fn label(access: &RacingAccess) -> String {
    let call = &access.site.call;
    match (&access.site.actor, call.lane) {
        (Actor::Host { has_line: false }, _) => {
            format!("changed by the host before this wait, `{}`", call.function)
        }
        (Actor::Host { .. }, _) | (_, None) => "the host uses it here".into(),
        (_, Some(lane)) => {
            let verb = past_tense(access.kind);
            format!("{verb} here by `{}`, on {lane}", call.function)
        }
    }
}

fn notes(finding: &Finding, extras: &Extras) -> Vec<String> {
    let race = &finding.race;
    let mut notes = Vec::from_iter(extras.uncertainty(race).map(|uncertainty| match uncertainty {
        Uncertainty::GuessedAccess => "this rests on a guess at what a kernel or a graph touches".to_owned(),
        Uncertainty::UnseenOrdering => "ordering that cannot be seen may prevent it: a polled flag, a stream value, another process, or a download to pageable memory".into(),
        Uncertainty::MayBeAtomic => "both are launches of one kernel, which may use atomics".into(),
    }));
    let accesses = [("earlier", &race.earlier), ("later", &race.later)];
    for ((which, access), lines) in accesses.into_iter().zip(&finding.stacks) {
        let named = |name: &str| shortened(&demangled(name));
        let kernel = access.site.kernel();
        notes.extend(kernel.map(|it| format!("the {which} kernel: {}", named(&it.name))));
        let inner = lines[..source::own(lines)].iter();
        let inner = inner.filter(|it| it.number > 0).take(INNER_FRAMES);
        let inner = Vec::from_iter(inner.map(|it| format!("{} ({it})", named(&it.function))));
        if !inner.is_empty() {
            notes.push(format!("the {which} call is in {}", inner.join(", from ")));
        }
    }
    if let Some(buffer) = race
        .buffer
        .as_ref()
        .filter(|it| it.kind != BufferKind::Array)
    {
        let place = finding.allocated_at.as_ref().map(|it| format!(" at {it}"));
        let (place, function) = (place.unwrap_or_default(), buffer.made_by.function);
        let size = format_size(buffer.bytes.end - buffer.bytes.start);
        notes.push(format!("the allocation: {size} from `{function}`{place}"));
    }
    let test = source::test(&finding.stacks[1]).or(source::test(&finding.stacks[0]));
    notes.extend(test.map(|test| format!("the test: {}::{}", test.file, test.function)));
    notes.extend(extras.showing.map(|showing| match showing {
        Showing::Failed => "shown: the program failed with the earlier access delayed, and passed without",
        Showing::FailedAnyway => "the program failed with the earlier access delayed, but also without",
        Showing::Passed => "not shown: the program passed with the earlier access delayed; it may not check what the race changes",
        Showing::NotDelayed => "not shown: the earlier line queued nothing that may be delayed",
    }.into()));
    notes
}

fn help(finding: &Finding) -> String {
    let Race { earlier, later, .. } = &finding.race;
    let place = match finding.lines() {
        _ if matches!(later.site.actor, Actor::Host { has_line: false }) => {
            "the host's write".into()
        }
        [_, Line { number: 0, .. }] => "the later access".into(),
        [_, line] => format!("line {}", line.number),
    };
    let Some(first) = earlier.site.call.lane else {
        return String::new();
    };
    match later.site.call.lane {
        Some(second) if earlier.site.is_synchronous() => {
            let why = match earlier.site.actor {
                Actor::Transfer {
                    from: Some(Residence::Pageable),
                    ..
                } => "a copy from pageable memory may return before its bytes arrive",
                _ => "this call may return before its work has ended",
            };
            let setting = match first.stream.is_per_thread() {
                true => "with per-thread default streams, ",
                false => "",
            };
            format!(
                "{why}, and {setting}the default stream does not order {second}; add cudaStreamSynchronize(0) before {place}"
            )
        }
        Some(second) if !later.site.is_host() => format!(
            "before {place}, make {second} wait for {first}: cudaEventRecord and cudaStreamWaitEvent, or in PyTorch `wait_stream`"
        ),
        _ => format!(
            "before {place}, wait for {first}: cudaStreamSynchronize, or cudaEventSynchronize on an event after the copy"
        ),
    }
}

fn shortened(text: &str) -> String {
    let kept = &text[..text.floor_char_boundary(LONGEST_TEXT)];
    format!("{kept}{}", if kept.len() < text.len() { "..." } else { "" })
}

fn text_of(line: &Line) -> Option<String> {
    let index = line.number.checked_sub(1)?;
    // Opening a pipe, such as `/dev/stdin`, could wait for ever.
    let file = Some(Path::new(&line.file)).filter(|it| it.is_file())?;
    let bytes = fs::read(file).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    Some(shortened(text.lines().nth(index as usize)?.trim_end()))
}

fn render(finding: &Finding, verdict: &str, message: &str, extras: &Extras) -> String {
    let [earlier, later] = finding.lines();
    let race = &finding.race;
    let mut group = Group::with_title(Level::ERROR.with_name(verdict).primary_title(message));
    let places = [
        (later, &race.later, AnnotationKind::Primary),
        (earlier, &race.earlier, AnnotationKind::Context),
    ];
    for (line, access, kind) in places {
        group = match text_of(&line) {
            Some(text) => {
                let code = text.len() - text.trim_start().len()..text.len();
                let snippet = Snippet::source(text)
                    .line_start(line.number as usize)
                    .path(line.file);
                group.element(snippet.annotation(kind.span(code).label(label(access))))
            }
            None => group
                .element(Origin::path(line.to_string()))
                .element(Level::NOTE.message(label(access))),
        };
    }
    let notes = notes(finding, extras).into_iter();
    let labelled = |label, text| Level::NOTE.with_name(label).message(text);
    let spec = extras.out.join(extras.spec).display().to_string();
    let group = group
        .elements(notes.map(|note| Level::NOTE.message(note)))
        .element(Level::HELP.message(help(finding)))
        .elements(extras.command.clone().map(|it| labelled("provoke", it)))
        .element(labelled("spec", spec));
    Renderer::plain().render(&[group])
}

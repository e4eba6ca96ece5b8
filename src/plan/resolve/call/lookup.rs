//! `through`: a call at an address that an earlier call looked up.
//!
//! The gate judges such a call as the function that the step names. So the address must be known
//! to be that function, with that signature and that default stream.

use std::sync::Arc;

use super::saved::saved_place;
use super::signature::{HandleKind, Passed, Takes};
use crate::catalogue::names::*;
use crate::catalogue::{EntryPoint, Function};
use crate::effects::has_any;
use crate::plan::resolve::{Resolved, Resolver};
use crate::plan::{Op, RawArgument, RawCall, SavedPlace, StreamId};
use crate::spec::scalars::Word;
use crate::spec::words::{Api, Cuda, Keyword};
use crate::spec::{Diagnostic, Span, quote};

/// What a saved address was looked up by.
#[derive(Clone)]
pub struct AddressLookup {
    name: Arc<str>,
    version: u32,
    is_per_thread: bool,
    step: Span,
}

pub struct Through {
    pub place: SavedPlace,
    /// What handle 0 means to the function, if that is not what it means to the instance.
    other_default: Option<StreamId>,
    span: Span,
}

/// Remembers a lookup, and forgets those that this call may write over.
pub fn note(r: &mut Resolver, function: Function, passed: &[Passed]) {
    for each in passed {
        each.value.walk(&mut |part| {
            if let RawArgument::PointerTo(place) = part {
                r.saves.lookups.remove(&place.id);
            }
        });
    }
    let number = |name| match &passed.iter().find(|it| it.parameter.name == name)?.value {
        RawArgument::Saved(place) => {
            let saver = r.saves.saver(place.id)?.name();
            let version = r.scope.facts.driver_version.into();
            saver.ends_with("DriverGetVersion").then_some(version)
        }
        other => Some(other.number()? as i64),
    };
    let version = match function == cudaGetDriverEntryPoint {
        true => Some(r.scope.toolkit_version().into()),
        false => number("cudaVersion"),
    };
    if has_any(function.name(), "GetProcAddress|GetDriverEntryPoint")
        && let (RawArgument::Text(name), RawArgument::Save(id, initial)) =
            (&passed[0].value, &passed[1].value)
        && matches!(initial.as_deref(), None | Some(RawArgument::Null))
        && let Some((version, flags)) = version.zip(number("flags"))
    {
        let follows_ptds = flags == 0 && function.api() == Api::Runtime;
        let asks = flags & CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM.value() != 0;
        let lookup = AddressLookup {
            name: name.clone(),
            version: version.max(0) as u32,
            is_per_thread: asks || follows_ptds && r.scope.ptds,
            step: r.here.span(),
        };
        r.saves.lookups.insert(*id, lookup);
    }
}

pub fn through(
    r: &Resolver,
    function: Function,
    entry: &EntryPoint,
    word: &Word,
) -> Resolved<Through> {
    let span = word.span();
    let place = saved_place(r, &word.get(r.scope)?, span)?;
    let problem = |message: String| Diagnostic::new(span, message);
    let Some(lookup) = r.saves.lookups.get(&place.id).filter(|_| place.offset == 0) else {
        let help = "save it from `cuGetProcAddress` or `cudaGetDriverEntryPoint`, \
                    with a name, a version and flags that are known before the run";
        let message = "cuspec cannot tell before the run which function this is";
        return Err(problem(message.into()).help(help).into());
    };
    let refuse = |message, help: &str| {
        let problem = problem(message).related(lookup.step, "looked up here");
        Err(problem.help(help).into())
    };
    let name = entry.base_name();
    if function.api() == Api::Runtime || *lookup.name != *name {
        let found = quote(&lookup.name);
        let message = format!("this is the address of {found}, and the call is of `{function}`");
        return refuse(message, "name one function of the driver in both steps");
    }
    let entries = Cuda::ALL
        .iter()
        .flat_map(|&cuda| Function::all().filter_map(move |it| it.entry_point(cuda)));
    let (start, version) = (entry.version, lookup.version);
    let newer = entries.filter(|it| it.base_name() == name && it.version > start);
    let end = newer.map(|it| it.version).min();
    if !(start..end.unwrap_or(u32::MAX)).contains(&version) {
        let message =
            format!("at version {version}, `{name}` has another signature than this call");
        let until = end.map_or(String::new(), |end| format!(" to {}", end - 1));
        let help = format!("look it up at a version from {start}{until}");
        return refuse(message, &help);
    }
    let differs = lookup.is_per_thread != r.scope.ptds && !entry.per_thread_suffix.is_empty();
    let default = match lookup.is_per_thread {
        true => StreamId::PER_THREAD,
        false => StreamId::LEGACY,
    };
    Ok(Through {
        place,
        other_default: differs.then_some(default),
        span,
    })
}

impl Through {
    /// The arguments as the model must see them, if handle 0 is not the instance's default stream.
    pub fn explicit_streams(&self, passed: &[Passed]) -> Option<Vec<Passed>> {
        let (default, mut passed) = (self.other_default?, passed.to_vec());
        for each in &mut passed {
            let is_zero =
                [RawArgument::Null, RawArgument::Stream(StreamId::DEFAULT)].contains(&each.value);
            if is_zero && each.parameter.takes() == Takes::Handle(HandleKind::Stream) {
                each.value = RawArgument::Stream(default);
            }
        }
        Some(passed)
    }

    /// A synchronous copy has no argument that could name its stream.
    pub fn check_streams(&self, call: &RawCall) -> Resolved<()> {
        let is_implicit = |op: &Op| op.stream() == Some(StreamId::DEFAULT);
        if self.other_default.is_none() || !call.ops.iter().any(is_implicit) {
            return Ok(());
        }
        let message = "this function was looked up for another default stream than the instance's";
        let help = "look it up with the flags `2 if ptds else 1`, or set `ptds` in `matrix`";
        Err(Diagnostic::new(self.span, message).help(help).into())
    }
}

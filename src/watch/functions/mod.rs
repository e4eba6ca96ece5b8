//! The driver's functions that the shim records, and what it must copy and do for each.
//!
//! All of it follows from the catalogue and from `effects/`. A test writes it to
//! `shim/functions.inc`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use super::argument::Argument;
use crate::catalogue::{EntryPoint, Function, Shape};
use crate::effects::{Effect, Known, NewMemory, Object, Setting, effects};
use crate::spec::words::{Api, Cuda};

/// The most arguments that the shim passes on.
const MOST_ARGUMENTS: usize = 12;
/// Functions that matter to `watch` in a way that no effect of theirs shows when all arguments are 0.
const ALSO_RECORDED: [&str; 9] = [
    "cuCtxSetFlags",
    "cuDevicePrimaryCtxSetFlags",
    "cuLaunchCooperativeKernelMultiDevice",
    "cuGetProcAddress",
    "cuEventElapsedTime",
    "cuIpcGetEventHandle",
    "cuGreenCtxCreate",
    "cuDevicePrimaryCtxReset",
    "cuDevicePrimaryCtxRelease",
];
/// Functions that destroy something which `watch` follows.
const DESTROYERS: [&str; 8] = [
    "cuStreamDestroy",
    "cuEventDestroy",
    "cuGraphDestroy",
    "cuGraphDestroyNode",
    "cuGraphExecDestroy",
    "cuCtxDestroy",
    "cuModuleUnload",
    "cuLibraryUnload",
];

/// Functions whose first revision, which the runtime still asks for, has the same parameters.
const ALWAYS_ALIKE: [&str; 7] = [
    "cuCtxDestroy",
    "cuDevicePrimaryCtxRelease",
    "cuDevicePrimaryCtxReset",
    "cuDevicePrimaryCtxSetFlags",
    "cuEventDestroy",
    "cuMemHostRegister",
    "cuStreamDestroy",
];

/// One exported symbol.
pub struct Recorded {
    pub function: Function,
    /// `None` for a revision that the catalogue lacks, whose arguments cannot be read.
    pub entry: Option<&'static EntryPoint>,
    pub is_per_thread: bool,
}

/// In the order of their symbols, by which the shim numbers them.
pub static RECORDED: LazyLock<Vec<Recorded>> =
    LazyLock::new(|| by_symbol().into_values().collect());

fn by_symbol() -> BTreeMap<String, Recorded> {
    let mut all = BTreeMap::new();
    for function in Function::all().filter(|function| function.api() == Api::Driver) {
        let entries = [Cuda::V12, Cuda::V13].map(|cuda| function.entry_point(cuda));
        let entries = entries.into_iter().flatten();
        for entry in entries.filter(|it| is_recorded(function, it)) {
            for revision in ["", "_v2", "_v3"] {
                for suffix in ["", entry.per_thread_suffix] {
                    let symbol = format!("{}{revision}{suffix}", entry.base_name());
                    let is_per_thread = !suffix.is_empty();
                    let is_known = symbol == entry.exported_symbol(is_per_thread)
                        || revision.is_empty() && ALWAYS_ALIKE.contains(&function.name());
                    let recorded = Recorded {
                        function,
                        entry: is_known.then_some(entry),
                        is_per_thread,
                    };
                    if is_known || !all.contains_key(&symbol) {
                        all.insert(symbol, recorded);
                    }
                }
            }
        }
    }
    all
}

/// What the function does when every argument is 0, which shows the kinds of its effects.
fn typical_effects(
    function: Function,
    entry: &EntryPoint,
) -> Known<Option<Vec<Effect<Argument<'static>>>>, Argument<'static>> {
    let zeros = entry
        .parameters
        .iter()
        .map(|&(_, of_type)| Argument::zero(of_type));
    effects(function, entry, &Vec::from_iter(zeros))
}

fn is_recorded(function: Function, entry: &EntryPoint) -> bool {
    let fits = entry.parameters.len() <= MOST_ARGUMENTS
        && (entry.parameters.iter()).all(|(_, it)| it.size <= 8 && it.shape != Shape::Float);
    let matters = |effect: &Effect<_>| match effect {
        Effect::Allocate(_, memory) => !matches!(memory, NewMemory::PartOf(_) | NewMemory::Foreign),
        Effect::Create(_, object) => !matches!(
            object,
            Object::Pool(_) | Object::Physical(_) | Object::Twin(..)
        ),
        Effect::Change(setting) => matches!(setting, Setting::SyncMemops(..) | Setting::Ordering),
        Effect::Destroy(_) => DESTROYERS.contains(&function.name()),
        Effect::SetAccess(..) | Effect::SetPoolAccess(..) | Effect::Advise(..) => false,
        Effect::Alias { .. } | Effect::Base { .. } | Effect::Link(..) | Effect::Unlink(..) => false,
        _ => true,
    };
    fits && (ALSO_RECORDED.contains(&function.name())
        || typical_effects(function, entry).map_or(true, |it| it.iter().flatten().any(matters)))
}

#[cfg(test)]
mod table;

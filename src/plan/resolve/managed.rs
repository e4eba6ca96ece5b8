//! Managed memory.

use super::{BufferView, Finder, Resolved, copy, optional};
use crate::plan::{Location, Op, Region, Work};
use crate::spec::scalars::Word;
use crate::spec::steps::managed as written;
use crate::spec::values::{LocationWord, WrittenLocation};
use crate::spec::words::{Advice, MemoryKind};

pub fn location(find: Finder, location: &WrittenLocation) -> Resolved<Option<Location>> {
    Ok(match location {
        WrittenLocation::Numa(node) => Some(Location::Numa(
            node.within(find.scope, 0..=i32::MAX as u32)?,
        )),
        WrittenLocation::Gpu(number) => Some(Location::Device(find.gpu(number)?)),
        WrittenLocation::Side(side) => match side.get(find.scope)? {
            LocationWord::Host => Some(Location::Host),
            LocationWord::Device => Some(Location::Device(find.current().gpu)),
            LocationWord::None => None,
        },
    })
}

fn destination(find: Finder, written: &WrittenLocation) -> Resolved<Location> {
    let message = "only an expectation may name the location `none`";
    let help = "write `host`, `device`, `{gpu: N}` or `{numa: N}`";
    location(find, written)?.map_or_else(|| find.here.mistake(message, help), Ok)
}

/// A location that is the step's GPU unless it is given.
pub fn accessor(find: Finder, field: &Option<WrittenLocation>) -> Resolved<Location> {
    let given = optional(field, |to| destination(find, to))?;
    Ok(given.unwrap_or(Location::Device(find.current().gpu)))
}

pub fn prefetch(b: BufferView, word: &Word, to: &WrittenLocation) -> Resolved<(Region, Location)> {
    let region = b.of_kind(word, MemoryKind::Managed)?;
    Ok((region, destination(b.find, to)?))
}

pub fn prefetch_batch(b: BufferView, step: &written::PrefetchBatchStep) -> Resolved<Work> {
    copy::check_batch(b.here, step.prefetches.len())?;
    let entries = step.prefetches.iter();
    let entries = entries.map(|entry| prefetch(b, &entry.buffer, &entry.to));
    Ok(Work::PrefetchBatch(entries.collect::<Resolved<_>>()?))
}

pub fn discard<'w>(
    b: BufferView,
    entries: impl IntoIterator<Item = (&'w Word, &'w Option<WrittenLocation>)>,
) -> Resolved<Work> {
    let mut discards = vec![];
    for (word, to) in entries {
        let region = b.of_kind(word, MemoryKind::Managed)?;
        discards.push((region, optional(to, |to| destination(b.find, to))?));
    }
    copy::check_batch(b.here, discards.len())?;
    let prefetches = discards.iter().filter(|(_, to)| to.is_some()).count();
    if prefetches != 0 && prefetches != discards.len() {
        let message = "some of these discards prefetch and some do not";
        let help = "those are two calls: use two steps";
        return b.here.mistake(message, help);
    }
    Ok(Work::Discard(discards))
}

pub fn advise(b: BufferView, step: &written::AdviseStep) -> Resolved<Op> {
    let region = b.of_kind(&step.buffer, MemoryKind::Managed)?;
    let ((Some(advice), None) | (None, Some(advice))) = (&step.set, &step.unset) else {
        let message = "`advise` sets or unsets one piece of advice";
        return b.here.mistake(message, "give `set` or `unset`");
    };
    let (advice, set) = (advice.get(b.scope)?, step.set.is_some());
    if advice == Advice::AccessedBy || advice == Advice::PreferredLocation && set {
        b.here.required(&step.to, "to", &format!("`{advice}`"))?;
    }
    let to = accessor(b.find, &step.to)?;
    Ok(Op::Advise {
        region,
        advice,
        set,
        to,
    })
}

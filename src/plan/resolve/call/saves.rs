//! What resolving remembers of earlier calls: the values that they saved, and what they left open.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

use super::lookup::AddressLookup;
use crate::catalogue::Function;
use crate::plan::resolve::state::StepSettings;
use crate::plan::resolve::{Resolved, used_after};
use crate::plan::{BufferId, PhysicalId, PoolId, RawArgument, Region, SavedId, StreamId, ThreadId};
use crate::spec::Span;

/// A saved value, and an offset in it.
pub type SavedAt = (SavedId, usize);

/// What planning knows of the values that calls have saved.
#[derive(Clone, Default)]
pub struct KnownValues {
    /// The buffer, handle or pitch that each place holds, as the argument that would name it.
    pub values: BTreeMap<SavedAt, RawArgument>,
    /// The size of an element in each array that a call made. The arrays of steps hold bytes.
    pub element_sizes: HashMap<BufferId, Option<u64>>,
    /// The pools that calls only looked up.
    pub shared_pools: HashSet<PoolId>,
}

/// Something that teardown does not undo if a call made it, and that a later case could notice.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Leftover {
    Memory(BufferId),
    Registration(BufferId, u64),
    Physical(PhysicalId),
    Capture(StreamId),
}

/// The origin and the fate of each saved value.
#[derive(Default)]
pub struct SavedTable {
    bytes: usize,
    /// The function that wrote each value.
    savers: HashMap<SavedId, Function>,
    /// What each value ends with: a function's module, say.
    parents: HashMap<SavedId, SavedAt>,
    pub(super) lookups: HashMap<SavedId, AddressLookup>,
    /// The device of each retain of a primary context that has not been released, and the round
    /// of a `together` that made it.
    pub(super) retains: Vec<(RawArgument, Option<ThreadId>)>,
    /// The step that destroyed the handle or freed the address in each place.
    destroyed: BTreeMap<SavedAt, Span>,
    known: Rc<KnownValues>,
    leftovers: HashSet<Leftover>,
}

impl SavedTable {
    /// Counts a new value's bytes, and gives the total.
    pub fn add_bytes(&mut self, bytes: usize) -> usize {
        self.bytes += bytes;
        self.bytes
    }

    pub fn set_saver(&mut self, id: SavedId, function: Function) {
        self.savers.insert(id, function);
    }

    pub fn set_parent(&mut self, id: SavedId, parent: Option<SavedAt>) {
        self.parents.extend(parent.map(|parent| (id, parent)));
    }

    /// The function that wrote the value. A value that cuspec computes has none.
    pub fn saver(&self, id: SavedId) -> Option<Function> {
        self.savers.get(&id).copied()
    }

    /// The function that wrote the value's outermost parent, or else the value itself.
    pub fn first_saver(&self, id: SavedId) -> Option<Function> {
        let parents = std::iter::successors(Some(id), |id| Some(self.parents.get(id)?.0));
        self.saver(parents.last()?)
    }

    /// Notes that a value is the address of a part of the memory that `base` holds.
    pub fn derive(&mut self, id: SavedId, base: SavedAt, part: Region) {
        self.parents.insert(id, base);
        let values = &mut Rc::make_mut(&mut self.known).values;
        values.insert((id, 0), RawArgument::Address(part));
    }

    /// What is destroyed already keeps the step that did so.
    pub fn destroy(&mut self, at: SavedAt, step: Span) {
        self.destroyed.entry(at).or_insert(step);
    }

    pub fn destroyed_at(&self, at: SavedAt) -> Option<Span> {
        let mut outwards = std::iter::successors(Some(at), |at| self.parents.get(&at.0).copied());
        outwards.find_map(|at| self.destroyed.get(&at).copied())
    }

    pub fn check_not_destroyed(&self, at: SavedAt, span: Span) -> Resolved<()> {
        let message = "this is used after it is destroyed";
        let end = self.destroyed_at(at);
        end.map_or(Ok(()), |end| used_after(span, message, "destroyed", end))
    }

    pub fn known(&self) -> Rc<KnownValues> {
        self.known.clone()
    }

    pub fn learn(&mut self, more: KnownValues) {
        let known = Rc::make_mut(&mut self.known);
        known.values.extend(more.values);
        known.element_sizes.extend(more.element_sizes);
        known.shared_pools.extend(more.shared_pools);
    }

    /// Notes that CUDA may have written over these places.
    pub fn forget(&mut self, places: std::ops::Range<SavedAt>) {
        self.parents.remove(&places.start.0);
        let values = &mut Rc::make_mut(&mut self.known).values;
        _ = values.extract_if(places.clone(), |_, _| true).count();
        _ = self.destroyed.extract_if(places, |_, _| true).count();
    }

    pub fn add_leftover(&mut self, leftover: Leftover, step: &StepSettings) {
        self.leftovers
            .extend(step.may_succeed().then_some(leftover));
    }

    pub fn remove_leftover(&mut self, leftover: Leftover, step: &StepSettings) {
        if !step.may_fail() {
            self.leftovers.remove(&leftover);
        }
    }

    pub fn has_leftover(&self, leftover: Leftover) -> bool {
        self.leftovers.contains(&leftover)
    }

    pub fn has_leftovers(&self) -> bool {
        !self.leftovers.is_empty()
    }
}

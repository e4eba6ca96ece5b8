//! Turns specs into instances that are ready to run.
//!
//! A [`Suite`] holds the spec files, and a [`Filter`] selects [`Point`]s of it. `resolve` turns a
//! point and a device's [`Facts`] into an [`Instance`]: plain data, with every name resolved.

mod data;
mod expectation;
mod facts;
mod filter;
mod handles;
mod instance;
mod judging;
mod op;
mod origin;
mod raw;
mod requirements;
mod resolve;
mod schema;
mod scope;
mod suite;
mod topology;
mod value;

mod work;

#[cfg(test)]
mod tests;

pub use crate::spec::Kernel;
pub use data::{Data, mix};
pub use expectation::{
    Answer, Difference, Expected, PoolRef, Query, RangeAttribute, Unit, Want, WrongElement,
};
pub use facts::{Facts, FailedQuery};
pub use filter::Filter;
pub use handles::{
    BufferId, ConditionId, ContextId, EventId, ExecId, ExportId, Extent, GpuId, GraphId, HoldId,
    KernelId, Location, NodeId, PhysicalId, PoolId, ProcessId, Region, SavedId, StreamId, ThreadId,
};
pub use instance::{Buffer, Instance, Names, Presence, Step, Together};
pub use judging::{Control, Plan, Xfail};
pub use op::{CaptureTarget, Disturbance, GraphEdit, Handle, Op, SyncTarget, Update};
pub use origin::Origin;
pub use raw::{
    Change, Extras, Image, ImagePart, KernelHandle, RawArgument, RawCall, SavedPlace, SavedType,
    SavedValue, Symbol,
};
pub use resolve::{NotPlanned, Variant};
pub use schema::schema;
pub use suite::{BrokenFile, Point, SpecFile, Suite, UsageError};
pub use topology::{Context, ContextKind, Export, Shared, Topology};
pub use value::{Computation, Term, ValueCheck, ValueTest, input_name};
pub use work::{
    Argument, BoxCopy, Conditional, Launch, LaunchOptions, Memset, Node, Route, Surface, Work,
    WorkKind,
};

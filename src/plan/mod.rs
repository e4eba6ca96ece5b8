//! Specs to ids (`expand`), and an id with a device's facts to an [`Instance`] (`lower`).

mod call;
mod data;
mod expectation;
mod facts;
mod handles;
mod instance;
mod work;

pub use call::{Call, Disturbance, Handle, SyncTarget, Update};
pub use data::Data;
pub use expectation::{Answer, Difference, Expected, PoolRef, Query, RangeAttribute, Unit, Want};
pub use facts::Facts;
pub use handles::*;
pub use instance::{Buffer, Instance, Kernel, Names, Origin, Step};
pub use work::*;

mod suite;
pub use suite::*;

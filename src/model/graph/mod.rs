//! Graphs as plain data, shared between definitions, executables and launches.

mod edit;
mod event_nodes;
mod node;
mod structure;

pub use edit::{change_node, rewired, updated_graph, updated_operation};
pub use event_nodes::EventNodes;
pub use node::{BuiltNode, Caller, NodeOperation, NodeType, Resource};
pub use structure::BuiltGraph;

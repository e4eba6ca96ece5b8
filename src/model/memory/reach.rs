//! Who may touch which memory: by its kind, its mappings and registrations, and the access that
//! contexts and GPUs have been given.

use super::registrations::Registration;
use super::{Mapping, Memory};
use crate::exec::HazardKind::Misuse;
use crate::model::schedule::MemoryAccess;
use crate::model::step::{CurrentStep, describe_access, step_text};
use crate::plan::{
    Buffer, ContextId, ContextKind, GpuId, KernelId, Launch, Region, Work, WorkKind,
};
use crate::spec::Attribute;
use crate::spec::words::MemoryFlag;
use crate::spec::words::MemoryKind::{Array, Device, Pageable, Pitched, Virtual};

/// What makes an access, which decides what memory it can reach.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Engine {
    /// A function that the model does not know: a kernel, but one that reaches pageable memory.
    Unknown,
    /// The CPU, in a step or in a callback; also the driver, when it moves pages.
    Host,
    /// A copy engine, which reaches pageable memory too.
    Copy,
    Kernel,
    /// As a kernel, but a context may set its own memory on another's stream.
    Memset,
}

impl Engine {
    pub fn of(work: &Work) -> Self {
        match (work, work.kind()) {
            (Work::Kernel(Launch::Own { kernel, .. }), _) if *kernel == KernelId::UNKNOWN => {
                Self::Unknown
            }
            (_, WorkKind::Copy) => Self::Copy,
            (_, WorkKind::Memset) => Self::Memset,
            (_, WorkKind::Kernel | WorkKind::StreamValue) => Self::Kernel,
            _ => Self::Host,
        }
    }
}

/// Why memory is out of reach.
#[derive(Clone, Copy)]
pub enum Obstacle {
    ClosedPool,
    GraphMemory,
    Unmapped,
    Protected,
    ReadOnly,
    Unregistered,
    NotPortable,
    OtherContext,
}

impl Memory {
    /// What keeps this engine of this context from the region.
    pub fn obstacle(
        &self,
        at: CurrentStep,
        region: Region,
        writes: bool,
        engine: Engine,
        context: ContextId,
    ) -> Option<Obstacle> {
        let buffer = at.buffer(region.buffer);
        let registered = || self.registrations.within(region);
        // The driver routes a copy through a GPU that has access.
        let is_direct = !matches!(engine, Engine::Copy | Engine::Host);
        let gpu = is_direct.then(|| at.gpu_of(context));
        if buffer.pool.is_some() {
            let is_open =
                engine == Engine::Host || self.pooled_access(at, region.buffer).allows(gpu, writes);
            return (!is_open).then_some(match self.buffers.get(region.buffer).of_graph {
                true => Obstacle::GraphMemory,
                false => Obstacle::ClosedPool,
            });
        }
        let allows = |mapping: &Mapping| mapping.access.allows(gpu, writes);
        let is_read_only = |made: &Registration| made.flags.contains(&MemoryFlag::ReadOnly);
        Some(match buffer.kind {
            Virtual if !self.mappings.is_mapped(region) => Obstacle::Unmapped,
            Virtual if !self.mappings.all(region, allows) => Obstacle::Protected,
            Pageable if matches!(engine, Engine::Host | Engine::Unknown) => return None,
            Pageable if writes && registered().any(is_read_only) => Obstacle::ReadOnly,
            _ if !is_direct => return None,
            Pageable if at.facts.has(Attribute::PageableMemoryAccess) => return None,
            Pageable if !self.registrations.cover(region) => Obstacle::Unregistered,
            Pageable if registered().any(|it| !it.counts_in(at, context)) => Obstacle::NotPortable,
            Device | Pitched | Array if !self.peers.has_mapped(at, context, region.buffer) => {
                Obstacle::OtherContext
            }
            // With unified addressing, every context of the process has pinned and managed memory.
            _ => return None,
        })
    }

    /// A copy node keeps the route that it was given, which may rest on access that has ended.
    fn may_be_copied_directly(&self, buffer: &Buffer) -> bool {
        let may_have_lost_peer = self.peers.has_ended() && buffer.kind != Pageable;
        buffer.pool.is_some() || buffer.kind == Virtual || may_have_lost_peer
    }

    /// Returns whether the access can reach its memory.
    pub fn check_reachable(&self, at: CurrentStep, access: &MemoryAccess, engine: Engine) -> bool {
        let (region, is_node) = (access.region(), access.site.node.is_some());
        let buffer = at.buffer(region.buffer);
        let engine = match engine {
            Engine::Copy if is_node && self.may_be_copied_directly(buffer) => Engine::Kernel,
            _ => engine,
        };
        let writes = access.kind.changes_bytes();
        let blocked = |it| Some((self.obstacle(at, region, writes, engine, it)?, it));
        let Some((obstacle, context)) = access.site.runs_in().into_iter().find_map(blocked) else {
            return true;
        };
        let current = at.instance.steps[access.site.step].context;
        let is_own_memset = engine == Engine::Memset && at.is_same_context(current, buffer.context);
        let is_one_gpu = at.gpu_of(current) == at.gpu_of(context);
        if matches!(obstacle, Obstacle::OtherContext) && is_own_memset && is_one_gpu && !is_node {
            return true;
        }
        let (problem, help) = explain(at, obstacle, buffer, context);
        let why = describe_access(at, access, &problem).help(help);
        at.findings.add(Misuse, access.site.step, None, why);
        false
    }
}

/// The problem, and what to do about it.
fn explain(at: CurrentStep, obstacle: Obstacle, of: &Buffer, by: ContextId) -> (String, String) {
    let topology = at.topology();
    let is_alone = topology.is_single() && topology.gpus().len() == 1;
    let GpuId(gpu) = at.gpu_of(by);
    let [user, device, whom] = match is_alone {
        true => ["the device", "the device", ""].map(String::from),
        false => [
            topology.describe(by),
            format!("GPU {gpu}"),
            format!(" with `for: {{gpu: {gpu}}}`"),
        ],
    };
    match obstacle {
        Obstacle::ClosedPool => (
            format!("by {user} without access to its pool"),
            format!("give the pool `access: read_write`{whom} first"),
        ),
        Obstacle::GraphMemory => (
            format!("by {user}, which has no access to that graph's memory"),
            format!("capture the allocation from a pool that has `access: read_write`{whom}"),
        ),
        Obstacle::Unmapped => ("where it is not mapped".into(), "map it first".into()),
        Obstacle::Protected => (
            "without the access for that".into(),
            format!("give {device} access to it first"),
        ),
        Obstacle::ReadOnly => (
            format!("by {user} while it is registered as `read_only`"),
            "register it without that flag".into(),
        ),
        Obstacle::Unregistered => (
            format!("by {user} while it is not registered"),
            "register it, or allocate it as `pinned`".into(),
        ),
        Obstacle::NotPortable => (
            format!("by {user} while it is registered only in another context"),
            "register it with `flags: [portable]`".into(),
        ),
        Obstacle::OtherContext => {
            let owner = topology.describe(of.context);
            let problem = format!("by {user}, which has no access to the memory of {owner}");
            (problem, suggest_peer_access(at, of, by))
        }
    }
}

/// How a context can come to use a buffer of another.
fn suggest_peer_access(at: CurrentStep, buffer: &Buffer, user: ContextId) -> String {
    let topology = at.topology();
    let owner = topology.context(buffer.context);
    let to = match &owner.kind {
        _ if buffer.import_of.is_some() => return "import it where it is used".into(),
        _ if owner.gpu == at.gpu_of(user) => {
            return "contexts on one GPU cannot be peers: copy it, or allocate it from a pool"
                .into();
        }
        ContextKind::Primary => format!("{{gpu: {}}}", owner.gpu.0),
        ContextKind::Created { name } | ContextKind::Green { name, .. } => name.to_string(),
    };
    let caller = topology.memory_context(user).into();
    let step = step_text(at, "peer_access", &format!("{{to: {to}}}"), caller);
    format!("add `- {step}` first")
}

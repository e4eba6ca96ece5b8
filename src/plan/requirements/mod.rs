//! What each step needs of the toolkit, the driver and the device.
//!
//! An instance that lacks something is skipped before it starts, so no author writes a version
//! gate. The match on [`Op`] is exhaustive, so that a new kind of step must say what it needs.

mod calls;

use std::cell::Cell;

use super::scope::Scope;
use super::{
    Conditional, ContextKind, GraphEdit, Instance, Launch, Location, Node, Op, Query, Region,
    Shared, Step, Update, Work,
};
use crate::spec::Attribute;
use crate::spec::units::{format_size, format_version};
use crate::spec::words::{Api, Backend, Cuda, MemoryFlag, MemoryKind, Os, PoolKind, WaitUntil};

/// The error says why the instance cannot run here.
type Supported = Result<(), String>;

pub fn check(instance: &Instance, scope: &Scope) -> Supported {
    let checker = Requirements {
        instance,
        scope,
        fails_everywhere: Cell::new(false),
    };
    let result = check_all(&checker);
    if !checker.fails_everywhere.get() {
        scope.depends_on_the_machine.set(true);
    }
    result
}

fn check_all(checker: &Requirements) -> Supported {
    let (instance, scope) = (checker.instance, checker.scope);
    if instance.cuda == Cuda::V13 {
        checker.driver("CUDA 13", 13000)?;
    }
    if scope.facts.backend == Backend::Gpu && instance.page_size < scope.facts.page_size {
        let wanted = format_size(instance.page_size);
        let host = format_size(scope.facts.page_size);
        return Err(format!("{wanted} pages are smaller than the host's {host}"));
    }
    if instance.address_space.is_some() {
        checker.not_on_windows("`address_space`")?;
    }
    let (needed, found) = (instance.topology.gpus().len(), scope.facts.gpu_count);
    if needed > found as usize {
        return Err(format!("needs {needed} GPUs, and the run has {found}"));
    }
    for step in &instance.steps {
        checker.op(&step.op)?;
        checker.peers(step)?;
        checker.launches(step)?;
    }
    checker.memset_updates()
}

fn at_least(feature: &str, product: &str, needed: u32, found: u32) -> Supported {
    if found >= needed {
        return Ok(());
    }
    let needed = format_version(needed);
    let found = format_version(found);
    Err(format!("{feature} needs {product} {needed}, not {found}"))
}

fn is_2d_memset(work: &Work) -> bool {
    matches!(work, Work::Memset(memset) if memset.extent.volume() > memset.extent.bytes)
}

struct Requirements<'a> {
    instance: &'a Instance,
    scope: &'a Scope<'a>,
    /// The instance's API or major version lacks something, so no machine could run it.
    fails_everywhere: Cell<bool>,
}

impl Requirements<'_> {
    fn driver(&self, feature: &str, version: u32) -> Supported {
        at_least(feature, "driver", version, self.scope.facts.driver_version)
    }

    /// Both the driver and the toolkit must be of this version.
    fn version(&self, feature: &str, version: u32) -> Supported {
        self.fails_everywhere
            .set(self.instance.cuda == Cuda::V12 && version >= 13000);
        self.driver(feature, version)?;
        at_least(feature, "CUDA", version, self.scope.toolkit_version())
    }

    fn needs_the_other_api(&self, reason: &str) -> Supported {
        self.fails_everywhere.set(true);
        Err(reason.into())
    }

    fn attribute(&self, feature: &str, attribute: Attribute) -> Supported {
        match self.scope.facts.has(attribute) {
            true => Ok(()),
            false => Err(format!("{feature} needs `attr.{attribute}`")),
        }
    }

    fn not_on_windows(&self, feature: &str) -> Supported {
        match self.scope.facts.os {
            Os::Windows => Err(format!("{feature} needs Linux, not Windows")),
            _ => Ok(()),
        }
    }

    fn pools(&self) -> Supported {
        self.attribute("stream-ordered memory", Attribute::MemoryPoolsSupported)
    }

    fn virtual_memory(&self) -> Supported {
        let attribute = Attribute::VirtualMemoryManagementSupported;
        self.attribute("virtual memory", attribute)
    }

    fn migration(&self, feature: &str, to: Option<Location>) -> Supported {
        if let Some(Location::Numa(_)) = to {
            self.version("a NUMA location", 12020)?;
        }
        self.attribute(feature, Attribute::ConcurrentManagedAccess)
    }

    /// The driver loads every kernel, and libcudart takes a `CUkernel` only from 12.8.
    fn kernel(&self) -> Supported {
        let found = self.scope.toolkit_version();
        match self.instance.api {
            Api::Runtime => at_least("a kernel on the runtime API", "libcudart", 12080, found),
            Api::Driver => Ok(()),
        }
    }

    /// A launch that expects an error may ask for more shared memory than there is.
    fn launches(&self, step: &Step) -> Supported {
        for (work, origin) in step.all_work() {
            let Work::Kernel(Launch::Own { options, .. }) = work else {
                continue;
            };
            if options.cluster.is_some() {
                self.attribute("`cluster`", Attribute::ClusterLaunch)?;
            }
            if options.cooperative {
                self.attribute("`cooperative`", Attribute::CooperativeLaunch)?;
            }
            let usual = self.scope.facts.get(Attribute::MaxSharedMemoryPerBlock);
            let most = usual.max(
                self.scope
                    .facts
                    .get(Attribute::MaxSharedMemoryPerBlockOptin),
            );
            let is_refused =
                |node: &&Node| node.origin.span == origin.span && !node.errors.is_empty();
            if let Some(shared) = options.shared.filter(|&bytes| i64::from(bytes) > most)
                && !step.may_fail()
                && !step.nodes().iter().any(is_refused)
            {
                let [shared, most] = [shared.into(), most as u64].map(format_size);
                return Err(format!(
                    "needs {shared} of shared memory, and a block may have {most}"
                ));
            }
        }
        Ok(())
    }

    /// A step that must give one GPU access to another's memory needs GPUs that can be peers.
    fn peers(&self, step: &Step) -> Supported {
        let topology = &self.instance.topology;
        let gpu_of = |context| Location::Device(topology.context(context).gpu);
        let crosses = match step.op {
            Op::PeerAccess { to, .. } => gpu_of(to) != gpu_of(step.context),
            Op::SetAccess { .. } | Op::SetPoolAccess { .. } => topology.gpus().len() > 1,
            Op::Import { export, .. } => {
                gpu_of(topology.export(export).context) != gpu_of(step.context)
            }
            _ => false,
        };
        match crosses && !self.scope.facts.has_peers {
            true => Err("needs GPUs that can reach each other's memory".into()),
            false => Ok(()),
        }
    }

    fn descriptors(&self, feature: &str) -> Supported {
        match self.scope.facts.os {
            Os::Windows => Err(format!(
                "{feature} needs file descriptors, which Windows lacks"
            )),
            _ => Ok(()),
        }
    }

    fn shareable_pool(&self) -> Supported {
        const FILE_DESCRIPTOR: i64 = 1;
        let (feature, types) = ("a shareable pool", Attribute::MempoolSupportedHandleTypes);
        self.descriptors(feature)?;
        match self.scope.facts.get(types) & FILE_DESCRIPTOR {
            0 => Err(format!(
                "{feature} needs file descriptors in `attr.{types}`"
            )),
            _ => Ok(()),
        }
    }

    fn shareable_physical(&self) -> Supported {
        let feature = "shareable physical memory";
        self.descriptors(feature)?;
        self.attribute(feature, Attribute::HandleTypePosixFileDescriptorSupported)?;
        self.virtual_memory()
    }

    fn op(&self, op: &Op) -> Supported {
        match op {
            Op::Alloc { buffer, .. } => match self.instance.buffer(*buffer).kind {
                MemoryKind::Managed => self.attribute("managed memory", Attribute::ManagedMemory),
                MemoryKind::Virtual => self.virtual_memory(),
                _ => Ok(()),
            },
            Op::Register { flags, .. } if flags.contains(&MemoryFlag::ReadOnly) => self.attribute(
                "a read-only `register`",
                Attribute::ReadOnlyHostRegisterSupported,
            ),
            Op::Register { .. } => self.attribute("`register`", Attribute::HostRegisterSupported),
            Op::Blocking(work) | Op::Enqueue { work, .. } => {
                let is_wide = matches!(work, Work::Memset(memset) if memset.element.size() > 1);
                if is_wide && self.instance.api == Api::Runtime {
                    return self.needs_the_other_api(
                        "a memset of u16 or u32 needs the driver API or a graph",
                    );
                }
                self.work(work)
            }
            Op::CreateEvent {
                interprocess: true, ..
            } => self.attribute("an interprocess event", Attribute::IpcEventSupported),
            Op::Advise { to, .. } => self.migration("`advise`", Some(*to)),
            Op::CreatePool {
                kind,
                max_size,
                shareable,
                ..
            } => {
                self.create_pool(*kind, max_size.is_some())?;
                match shareable {
                    true => self.shareable_pool(),
                    false => Ok(()),
                }
            }
            Op::CreatePhysical {
                shareable: true, ..
            } => self.shareable_physical(),
            Op::CreateContext(id) => match self.instance.topology.context(*id).kind {
                ContextKind::Green { .. } => self.version("a green context", 12040),
                ContextKind::Primary | ContextKind::Created { .. } => Ok(()),
            },
            Op::Export(id) => match self.instance.topology.export(*id).of {
                Shared::Event(_) => self.attribute("`export`", Attribute::IpcEventSupported),
                // No attribute says that memory can be shared. Tegra shares only events.
                Shared::Memory(_) if self.scope.facts.has(Attribute::Integrated) => {
                    Err("`export` of memory needs a GPU that is not `attr.integrated`".into())
                }
                Shared::Memory(_) => self.attribute("`export`", Attribute::UnifiedAddressing),
                Shared::Pool(_) | Shared::PoolMemory(_) => self.shareable_pool(),
                Shared::Physical(_) => self.shareable_physical(),
            },
            Op::Configure { .. } | Op::SetPoolAccess { .. } | Op::Trim { .. } => self.pools(),
            Op::CreatePhysical { .. } | Op::Map { .. } | Op::SetAccess { .. } | Op::Unmap(_) => {
                self.virtual_memory()
            }
            Op::CreateGraph {
                conditions, nodes, ..
            } => {
                if !conditions.is_empty() {
                    self.version("a graph's condition", 12030)?;
                }
                self.nodes(nodes)
            }
            Op::Update(update) => match &**update {
                Update::ExecNode { to, .. } | Update::GraphNode { to, .. } => self.work(to),
                Update::Enable { .. } | Update::Whole { .. } => Ok(()),
            },
            Op::Edit {
                edit: GraphEdit::Add(nodes),
                ..
            } => self.nodes(nodes),

            Op::BeginCapture { into: Some(_), .. } => self.version("a capture into a graph", 12030),
            Op::CreateCondition { .. } => self.version("a graph's condition", 12030),
            Op::CaptureConditional { kind, bodies, .. } => self.conditional(*kind, bodies.len()),
            Op::Raw(raw) => self.raw(raw),
            Op::Expect { query, .. } => self.query(query),
            Op::Free(_)
            | Op::Edit { .. }
            | Op::Unregister(_)
            | Op::Write { .. }
            | Op::CreateStream { .. }
            | Op::CreateEvent { .. }
            | Op::Sync(_)
            | Op::Poll(_)
            | Op::Release(_)
            | Op::Destroy(_)
            | Op::CloneGraph { .. }
            | Op::BeginCapture { into: None, .. }
            | Op::EndCapture { .. }
            | Op::SetCaptureMode(_)
            | Op::Instantiate { .. }
            | Op::PeerAccess { .. }
            | Op::Import { .. }
            | Op::Disturb(_) => Ok(()),
        }
    }

    fn create_pool(&self, kind: PoolKind, has_cap: bool) -> Supported {
        match kind {
            PoolKind::Device => {}
            PoolKind::Pinned => {
                self.version("a pinned pool", 12020)?;
                // Older drivers have such pools, but no attribute to say so.
                if self.scope.facts.driver_version >= 12090 {
                    self.attribute("a pinned pool", Attribute::HostNumaMemoryPoolsSupported)?;
                }
            }
            PoolKind::Managed => {
                self.version("a managed pool", 13000)?;
                self.migration("a managed pool", None)?;
            }
        }
        if has_cap {
            self.version("a pool's `max_size`", 12020)?;
        }
        self.pools()
    }

    /// Before 12.6 an executable's memset can change only if it has one row. A whole update counts
    /// if any graph or capture of the instance may hold such a memset.
    fn memset_updates(&self) -> Supported {
        const FEATURE: &str = "updating a 2D memset in an executable graph";
        let Err(reason) = self.version(FEATURE, 12060) else {
            return Ok(());
        };
        let mut has_captured = false;
        let mut has_2d_node = false;
        for step in &self.instance.steps {
            has_captured |= matches!(step.op, Op::BeginCapture { .. });
            has_2d_node |= step.nodes().iter().any(|node| is_2d_memset(&node.work));
            if let Op::Enqueue { work, .. } = &step.op {
                has_2d_node |= has_captured && is_2d_memset(work);
            }
            let Op::Update(update) = &step.op else {
                continue;
            };
            match &**update {
                Update::ExecNode { to, .. } if is_2d_memset(to) => return Err(reason),
                Update::Whole { .. } if has_2d_node => return Err(reason),
                Update::GraphNode { to, .. } => has_2d_node |= is_2d_memset(to),
                Update::ExecNode { .. } | Update::Whole { .. } | Update::Enable { .. } => {}
            }
        }
        Ok(())
    }

    fn query(&self, query: &Query) -> Supported {
        match query {
            Query::Pool { .. } | Query::PoolAccess(_) => self.pools(),
            Query::Access(_) => self.virtual_memory(),
            Query::AddressSpaceGrowth => self.not_on_windows("`address_space_growth`"),
            Query::Saved(check) => self.value(check),
            Query::LastError { .. } => match self.instance.api {
                Api::Runtime => Ok(()),
                Api::Driver => self.needs_the_other_api("`last_error` needs the runtime API"),
            },
            _ => Ok(()),
        }
    }

    fn nodes(&self, nodes: &[Node]) -> Supported {
        nodes.iter().try_for_each(|node| self.work(&node.work))
    }

    fn conditional(&self, kind: Conditional, bodies: usize) -> Supported {
        match kind {
            Conditional::Switch => self.version("`switch`", 12080),
            Conditional::If if bodies > 1 => self.version("`else`", 12080),
            Conditional::If | Conditional::While => Ok(()),
        }
    }

    fn stream_value(&self, word: Region) -> Supported {
        match word.size {
            8 => self.attribute("a 64-bit stream value", Attribute::CanUse64BitStreamMemOps),
            _ => Ok(()),
        }
    }

    fn work(&self, work: &Work) -> Supported {
        match work {
            Work::Kernel(_) | Work::Delay { .. } | Work::Hold(_) => self.kernel(),
            Work::CopyBatch(_) => self.version("`copy_batch`", 12080),
            Work::Alloc(_) | Work::Free(_) => self.pools(),
            Work::Prefetch { to, .. } => self.migration("`prefetch`", Some(*to)),
            Work::PrefetchBatch(_) => {
                self.version("`prefetch_batch`", 13000)?;
                self.migration("`prefetch_batch`", None)
            }
            Work::Discard(_) => {
                self.version("`discard`", 13000)?;
                self.migration("`discard`", None)
            }
            Work::WriteValue { to, .. } => self.stream_value(*to),
            Work::WaitValue { on, until, .. } => {
                if *until == WaitUntil::Nor {
                    self.attribute("`until: nor`", Attribute::CanUseStreamWaitValueNor)?;
                }
                self.stream_value(*on)
            }
            Work::Child { moved: true, .. } => self.version("a moved child graph", 12090),
            Work::Conditional { kind, bodies, .. } => {
                self.conditional(*kind, bodies.len())?;
                bodies.iter().try_for_each(|body| self.nodes(body))
            }
            _ => Ok(()),
        }
    }
}

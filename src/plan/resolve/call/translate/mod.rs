//! Turns the effects of a call into the ops that typed steps would give, under the same checks.
//!
//! The ops are only for the model: a GPU makes the call as it is written. What a call creates gets
//! an id as if a typed step had made it, and the saved value that holds it stands for that id.
//! A function here gives `None` for what does nothing, or what CUDA is sure to refuse.

mod commands;
mod graphs;
mod memory;
mod objects;

use std::sync::Arc;

use super::operand::CallValue;
use super::rules;
use super::saves::{KnownValues, Leftover, SavedAt};
use super::signature::Passed;
use crate::catalogue::names::CU_CTX_SYNC_MEMOPS;
use crate::catalogue::{EntryPoint, Function};
use crate::effects::{Awaited, Effect, Processor, Setting, Value, effects, has_any};
use crate::plan::resolve::{Resolved, Resolver};
use crate::plan::{
    Change, EventId, GpuId, GraphEdit, Location, Op, PoolId, RawArgument, RawCall, Region,
    StreamId, SyncTarget, Update,
};
use crate::spec::words::{Advice, PoolKind, Protection};

/// One call, while its effects are translated.
pub struct Translator<'r, 'a, 's> {
    r: &'r mut Resolver<'a, 's>,
    known: &'r KnownValues,
    /// The buffers that `{in}`, `{out}` and `{inout}` name, and whether each is written.
    declared: &'r [(Region, bool)],
    /// What the call's saved values will hold.
    new_values: KnownValues,
    call: RawCall,
}

/// Gives the call with no arguments yet.
pub fn translate(
    r: &mut Resolver,
    function: Function,
    entry: &EntryPoint,
    passed: &[Passed],
    declared: &[(Region, bool)],
) -> Resolved<RawCall> {
    let known = r.saves.known();
    let operand = |(passed, &(_, of_type))| CallValue::new(passed, of_type, &known);
    let operands = Vec::from_iter(passed.iter().zip(entry.parameters).map(operand));
    let found = effects(function, entry, &operands).map_err(|operand| operand.unknown())?;
    let call = RawCall {
        function,
        arguments: vec![],
        ops: vec![],
        unknown_contents: vec![],
        changes: vec![],
        extras: Default::default(),
    };
    let mut t = Translator {
        r,
        known: &known,
        declared,
        new_values: KnownValues::default(),
        call,
    };
    if found.is_none() {
        commands::assume_accesses(&mut t, passed)?;
    }
    // These functions drop one reference of several, so the object may live on.
    let is_counted = has_any(function.name(), "UserObjectRelease|PrimaryCtxRelease");
    for each in found.into_iter().flatten().filter(|_| !is_counted) {
        rules::check_ownership(t.r, &each)?;
        let op = effect(&mut t, each)?;
        t.call.ops.extend(op);
    }
    let Translator {
        new_values, call, ..
    } = t;
    // What is known can change in place once nothing else shares it.
    drop(operands);
    drop(known);
    for each in passed.iter().filter(|each| !each.parameter.is_const()) {
        if let RawArgument::PointerTo(place) = &each.value {
            r.saves.forget(place.bytes(&r.instance.saved));
        }
    }
    if !r.here.may_fail() {
        r.saves.learn(new_values);
    }
    Ok(call)
}

fn effect(t: &mut Translator, effect: Effect<CallValue>) -> Resolved<Option<Op>> {
    Ok(match effect {
        Effect::Queue(stream, queued) => return commands::queue(t, stream, queued).map(|()| None),
        Effect::Synchronize(target) => sync_target(t, target).map(Op::Sync),
        // A query that may say `not_ready` shows nothing.
        Effect::Query(_) if t.r.here.may_fail() => None,
        Effect::Query(target) => sync_target(t, target).map(Op::Poll),
        Effect::Allocate(into, memory) => objects::allocate(t, &into, memory)?,
        Effect::Free(address) => memory::free(t, &address, None)?.map(Op::Free),
        Effect::Register(bytes, is_read_only) => memory::register(t, &bytes, is_read_only)?,
        Effect::Unregister(address) => address.region().map(|region| memory::unregister(t, region)),
        Effect::Map(bytes, physical, offset) => memory::map(t, &bytes, &physical, &offset)?,
        Effect::Unmap(bytes) => memory::reserved(t, &bytes)?.map(Op::Unmap),
        Effect::SetAccess(bytes, by, flags) => {
            let (of, protection) = (t.location(by), protection(flags));
            memory::reserved(t, &bytes)?.map(|region| Op::SetAccess {
                region,
                of,
                protection,
            })
        }
        Effect::SetPoolAccess(pool, by, flags) => {
            let (of, protection) = (t.location(by), protection(flags));
            pool.pool().map(|pool| Op::SetPoolAccess {
                pool,
                of,
                protection,
            })
        }
        Effect::Advise(bytes, code, to) => {
            use Advice::{AccessedBy, PreferredLocation, ReadMostly};
            let kinds = [ReadMostly, PreferredLocation, AccessedBy];
            let kind = kinds.get(code.wrapping_sub(1) as usize / 2);
            let (set, to) = (code % 2 == 1, t.location(to));
            let both = memory::managed(t, &bytes)?.zip(kind);
            both.map(|(region, &advice)| Op::Advise {
                region,
                advice,
                set,
                to,
            })
        }
        Effect::Alias { into, of } => match of.value() {
            // If CUDA knows a freed address, that is now some other memory.
            None | Some(RawArgument::Stale(_)) => None,
            Some(value) => t.learn(&into, value.clone()),
        },
        Effect::Base { into, of } => of.region().and_then(|region| {
            let whole = t.r.instance.whole(region.buffer);
            t.learn(&into, RawArgument::Address(whole))
        }),
        Effect::Create(into, object) => objects::create(t, &into, object)?,
        Effect::Destroy(handle) => objects::destroy(t, &handle),
        Effect::Change(setting) => change(t, setting),
        Effect::BeginCapture(stream, mode, into) => graphs::begin_capture(t, &stream, mode, into)?,
        Effect::EndCapture { stream, into } => Some(graphs::end_capture(t, &stream, &into)?),
        Effect::AddNode(node) => graphs::add_node(t, node)?,
        Effect::SetNode(exec, node, commands) => graphs::set_node(t, exec, &node, commands)?,
        Effect::EnableNode(exec, node, is_on) => graphs::enable(t, &exec, &node, is_on)?,
        Effect::Link(graph, edge) => graphs::link(t, &graph, &edge)?,
        Effect::Unlink(graph, edge) => graphs::edge(t, &graph, &edge, GraphEdit::Unlink)?,
        Effect::UpdateExec { exec, graph } => {
            let both = graphs::exec(t, &exec)?.zip(graphs::graph(t, &graph)?);
            both.map(|(exec, graph)| Op::Update(Box::new(Update::Whole { exec, graph })))
        }
    })
}

fn protection(flags: u64) -> Protection {
    match flags {
        1 => Protection::Read,
        3 => Protection::ReadWrite,
        _ => Protection::None,
    }
}

impl Translator<'_, '_, '_> {
    /// Notes what CUDA writes there. It gives `None`, as an effect that needs no op does.
    fn learn(&mut self, into: &CallValue, value: RawArgument) -> Option<Op> {
        self.new_values.values.insert(into.destination()?, value);
        None
    }

    /// The name that messages give to what CUDA writes there.
    fn name(&self, into: &CallValue) -> Arc<str> {
        let saved = |(id, _): SavedAt| self.r.instance.saved[id.0].name.clone();
        into.destination().map_or_else(|| into.name.into(), saved)
    }

    fn add_leftover(&mut self, leftover: Leftover) {
        self.r.saves.add_leftover(leftover, &self.r.here);
    }

    fn remove_leftover(&mut self, leftover: Leftover) {
        self.r.saves.remove_leftover(leftover, &self.r.here);
    }

    /// An event that a call only looked up orders work in a way that the model cannot follow.
    fn event(&mut self, event: &CallValue) -> Option<EventId> {
        match event.value() {
            Some(&RawArgument::Event(event)) => return Some(event),
            Some(RawArgument::Null) => {}
            _ => self.call.changes.push(Change::Ordering),
        }
        None
    }

    /// An ordinal that a spec writes as a number counts among the run's GPUs.
    fn gpu(&self, ordinal: &CallValue) -> GpuId {
        let named = ordinal.number().map(|number| GpuId(number as usize));
        let named = named.filter(|&gpu| gpu <= self.r.namespace.last_gpu());
        named.unwrap_or(self.r.find().current().gpu)
    }

    fn location(&self, place: Processor<CallValue>) -> Location {
        match place {
            Processor::Host => Location::Host,
            Processor::Device(ordinal) => Location::Device(self.gpu(&ordinal)),
        }
    }
}

fn sync_target(t: &mut Translator, target: Awaited<CallValue>) -> Option<SyncTarget> {
    let current = RawArgument::Context(t.r.here.context);
    let target = match &target {
        Awaited::Stream(stream) => stream.stream().ok().map(SyncTarget::Stream),
        Awaited::Event(event) => Some(SyncTarget::Event(t.event(event)?)),
        Awaited::Context(Some(other)) if !other.is_null() && other.value() != Some(&current) => {
            None
        }
        Awaited::Context(_) => Some(SyncTarget::Device),
    };
    if target.is_none() {
        t.call.changes.push(Change::Ordering);
    }
    target
}

fn change(t: &mut Translator, setting: Setting<CallValue>) -> Option<Op> {
    t.r.instance.needs_fresh_process |= match &setting {
        Setting::Ordering | Setting::CutCapture(_) | Setting::SyncMemops(Some(_), _) => false,
        Setting::OfKernel(handle) => match (handle.value(), handle.source()) {
            (Some(RawArgument::Kernel(..)), _) => {
                t.r.instance.changes_kernels = true;
                false
            }
            (Some(RawArgument::Symbol(_)), _) => false,
            (_, Some((id, _))) => {
                let saver = t.r.saves.first_saver(id);
                saver.is_none_or(|it| !it.name().contains("Load"))
            }
            _ => !handle.is_null(),
        },
        Setting::Of(handle) => match handle.value() {
            Some(&RawArgument::Stream(stream)) => stream <= StreamId::PER_THREAD,
            Some(RawArgument::Pool(pool)) => {
                *pool == PoolId::DEFAULT || t.known.shared_pools.contains(pool)
            }
            _ => true,
        },
        _ => true,
    };
    let change = match setting {
        Setting::Context => Change::Context,
        Setting::Ordering => Change::Ordering,
        Setting::CutCapture(stream) => Change::CutCapture(stream.stream().ok()?),
        Setting::SyncMemops(of, value) => Change::SyncMemops {
            buffer: of.and_then(|of| Some(of.region()?.buffer)),
            is_on: match (value.value(), value.number()) {
                (Some(RawArgument::Typed(_, bits)), _) => *bits != [0],
                (_, flags) => flags.is_none_or(|it| it & CU_CTX_SYNC_MEMOPS.value() as u64 != 0),
            },
        },
        Setting::CurrentPool(pool) => {
            // From here on, what comes from the default pool counts against the limit.
            if t.r.memory.pool_kind(pool.pool()?) == PoolKind::Managed && t.r.here.may_succeed() {
                t.r.memory
                    .add_pool(PoolId::DEFAULT, PoolKind::Managed, None);
            }
            return None;
        }
        Setting::PeerAccess(to, enable) => {
            let (process, gpu) = (t.r.find().current().process, t.gpu(&to));
            let to = match *to.value()? {
                RawArgument::Context(context) => context,
                RawArgument::Number(_) => t.r.instance.topology.primary(process, gpu),
                _ => return None,
            };
            return Some(Op::PeerAccess { to, enable });
        }
        Setting::Process | Setting::Of(_) | Setting::OfKernel(_) => return None,
    };
    t.call.changes.push(change);
    None
}

//! For each typed step of the suite, the effects of its CUDA calls are what the model does for it.
//!
//! Both sides are put into the same sentences, such as `write BufferId(1) 0..64`.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use crate::calls::{self, Lowering, Slot};
use crate::catalogue::{Function, Type};
use crate::effects::{
    AddedNode, Awaited, BoxSide, ByteRange, Command, Effect, NewMemory, Object, Value, effects,
};
use crate::model::footprint;
use crate::plan::{
    BufferId, Filter, GraphEdit, Instance, Op, Query, Region, Shared, Step, StreamId, Suite,
    SyncTarget, Update, Variant, Work, WorkKind,
};
use crate::spec::words::MemoryKind;
use crate::testing::repository;

const ZERO: &calls::Value = &calls::Value::NULL;

#[derive(Clone)]
struct Lowered<'a>(&'a calls::Value, Type);

impl Value for Lowered<'_> {
    fn number(&self) -> Option<u64> {
        use calls::Value::*;
        match self.0 {
            &Number(number) => Some(number as u64),
            &Bytes(number) | &Address(number) | &Element(_, number) => Some(number),
            // The count of a capture's last nodes.
            Slot(calls::Slot::Local(..)) => Some(0),
            Constant(constant) => Some(constant.value() as u64),
            Flags(flags) => Some(
                flags
                    .iter()
                    .fold(0, |bits, flag| bits | flag.value() as u64),
            ),
            _ => None,
        }
    }

    fn field(&self, name: &str) -> Option<Self> {
        let field = self.1.pointee().unwrap_or(self.1).field(name)?;
        let fields = if let calls::Value::Struct(fields) = self.0 {
            &fields[..]
        } else {
            &[]
        };
        let found = fields.iter().find(|(given, _)| *given == name);
        Some(Self(found.map_or(ZERO, |(_, value)| value), field.of_type))
    }

    fn element(&self, index: u64) -> Option<Self> {
        match self.0 {
            calls::Value::Array(all) => Some(Self(all.get(index as usize)?, self.1.pointee()?)),
            one => Some(Self(one, self.1.pointee()?)).filter(|_| index == 0),
        }
    }

    fn element_size(&self) -> Option<u64> {
        Some(1)
    }

    fn pitch_of(&self, _: &Self) -> Option<u64> {
        self.number().or(Some(0))
    }
}

struct Sentences<'a> {
    instance: &'a Instance,
    plain: BTreeSet<String>,
    bytes: BTreeMap<(&'static str, BufferId), Vec<Range<u64>>>,
}

impl<'a> Sentences<'a> {
    fn new(instance: &'a Instance) -> Self {
        Self {
            instance,
            plain: BTreeSet::new(),
            bytes: BTreeMap::new(),
        }
    }

    fn say(&mut self, verb: &str, object: impl std::fmt::Debug) {
        self.plain.insert(format!("{verb} {object:?}"));
    }

    fn touch(&mut self, verb: &'static str, buffer: BufferId, range: Range<u64>) {
        if !range.is_empty() && buffer != BufferId::NULL {
            self.bytes.entry((verb, buffer)).or_default().push(range);
        }
    }

    fn finish(mut self) -> BTreeSet<String> {
        for ((verb, buffer), mut ranges) in std::mem::take(&mut self.bytes) {
            ranges.sort_by_key(|range| range.start);
            ranges.dedup_by(|next, kept| {
                let adjoins = next.start <= kept.end;
                kept.end = if adjoins {
                    kept.end.max(next.end)
                } else {
                    kept.end
                };
                adjoins
            });
            self.say(verb, (buffer, ranges));
        }
        self.plain
    }

    // What the model does.

    fn region(&mut self, verb: &'static str, region: Region) {
        self.touch(verb, region.buffer, region.offset..region.end());
    }

    fn work(&mut self, work: &Work) {
        match *work {
            Work::Record { event, .. } => self.say("record", Slot::Event(event)),
            Work::Wait { event, .. } => self.say("wait for", Slot::Event(event)),
            Work::Alloc(buffer) => {
                self.say("allocate", (buffer, self.instance.buffer(buffer).size))
            }
            Work::Free(region) => self.say("free", region.buffer),
            Work::LaunchGraph(exec) => self.say("launch", Slot::Exec(exec)),
            Work::UploadGraph(exec) => self.say("upload", Slot::Exec(exec)),
            Work::Child { graph, moved } => self.say("child", (Slot::Graph(graph), moved)),
            Work::WriteValue { value, .. } => self.say("write value", value),
            Work::WaitValue { value, until, .. } => {
                self.say("wait for value", (value, until.to_string()))
            }
            Work::Conditional {
                kind: crate::plan::Conditional::While,
                ..
            } => self.say("loop", ()),
            // CUDA cannot know what a host function touches.
            Work::Callback { .. } => return self.say("host function", ()),
            _ if work.kind() == WorkKind::Kernel => self.say("kernel", ()),
            _ => {}
        }
        footprint(work).for_each(|(area, usage)| {
            let verb = ["Read", "Write", "Discard", "Prefetch", "Refer"]
                .into_iter()
                .find(|verb| *verb == format!("{usage:?}"));
            match work.kind() {
                WorkKind::Kernel | WorkKind::Attach => {
                    self.say("use", (area.buffer, area.hull().offset))
                }
                _ => area
                    .rows
                    .ranges()
                    .for_each(|range| self.touch(verb.unwrap(), area.buffer, range)),
            }
        });
    }

    fn step(&mut self, step: &Step) {
        let kind = |buffer| self.instance.buffer(buffer).kind;
        match step.op {
            Op::Alloc { buffer, .. } | Op::Free(Region { buffer, .. })
                if kind(buffer) == MemoryKind::Pageable => {}
            // To CUDA, no rows or no slices are one.
            Op::Alloc { buffer, .. } if let Some(shape) = self.instance.buffer(buffer).extent => {
                let size = shape.bytes * shape.rows.max(1) * shape.slices.max(1);
                self.say("allocate", (buffer, kind(buffer), size))
            }
            Op::Alloc { buffer, .. } => {
                let made = self.instance.buffer(buffer);
                let padding = made.align.filter(|_| made.kind != MemoryKind::Virtual);
                self.say(
                    "allocate",
                    (buffer, made.kind, made.size + padding.unwrap_or(0)),
                )
            }
            Op::Import {
                into: Shared::Memory(buffer) | Shared::PoolMemory(buffer),
                ..
            } => self.say("import", buffer),
            Op::Free(region) => self.say("free", region.buffer),
            Op::Register { region, .. } => self.region("register", region),
            Op::Unregister(region) => self.say("unregister", (region.buffer, region.offset)),
            Op::Map { region, .. } => self.region("map", region),
            Op::Unmap(region) => self.region("unmap", region),
            Op::SetAccess { region, .. } => self.region("set access", region),
            Op::Advise { region, .. } => self.region("advise", region),
            Op::Blocking(ref work) => {
                self.say("queue on", None::<StreamId>);
                self.work(work);
            }
            Op::Enqueue {
                ref work, stream, ..
            } => {
                self.say("queue on", Some(stream));
                self.work(work);
            }
            Op::Sync(target) => self.say("synchronise", (target, false)),
            Op::Poll(target) => self.say("synchronise", (target, true)),
            Op::Expect {
                query: Query::StreamIdle(stream),
                ..
            } => self.say("synchronise", (SyncTarget::Stream(stream), true)),
            Op::Expect {
                query: Query::EventDone(event),
                ..
            } => self.say("synchronise", (SyncTarget::Event(event), true)),
            Op::CreateStream {
                stream, blocking, ..
            } => self.say("create", (Slot::Stream(stream), blocking)),
            Op::CreateEvent { event, timing, .. } => {
                self.say("create", (Slot::Event(event), timing))
            }
            Op::BeginCapture { stream, .. } => self.say("begin capture", stream),
            Op::EndCapture { stream, .. } => self.say("end capture", stream),
            Op::Instantiate {
                exec,
                auto_free,
                upload,
                ..
            } => self.say("create", (Slot::Exec(exec), auto_free, upload)),
            Op::CaptureConditional {
                kind: crate::plan::Conditional::While,
                ..
            } => self.say("loop", ()),
            Op::Edit {
                edit: GraphEdit::Link(..),
                ..
            } => self.say("edge", true),
            Op::Edit {
                edit: GraphEdit::Unlink(..),
                ..
            } => self.say("edge", false),
            Op::Update(ref update) => match **update {
                Update::ExecNode { ref to, .. } | Update::GraphNode { ref to, .. } => self.work(to),
                Update::Enable { exec, enabled, .. } => {
                    self.say("enable", (Slot::Exec(exec), enabled))
                }
                Update::Whole { exec, graph } => {
                    self.say("update", (Slot::Exec(exec), Slot::Graph(graph)))
                }
            },
            _ => step
                .nodes()
                .into_iter()
                .for_each(|node| self.work(&node.work)),
        }
    }

    // What the table says.

    fn address(&self, value: &calls::Value) -> Option<(BufferId, u64)> {
        use calls::Value::{Out, Slot as At, Within, Written};
        match *value {
            At(slot) | Out(slot) | Written(slot) => match slot {
                Slot::Buffer(buffer) | Slot::Base(buffer) => Some((buffer, 0)),
                Slot::DeviceAddress(buffer, offset) => Some((buffer, offset)),
                _ => None,
            },
            Within {
                buffer,
                rows,
                bytes,
            } => {
                let width = self
                    .instance
                    .buffer(buffer)
                    .extent
                    .map_or(0, |extent| extent.bytes);
                Some((buffer, rows * width + bytes))
            }
            _ => None,
        }
    }

    fn place(&self, address: &Lowered) -> (BufferId, u64) {
        self.address(address.0).unwrap_or((BufferId::NULL, 0))
    }

    fn range(&mut self, verb: &'static str, ByteRange(address, size): &ByteRange<Lowered>) {
        let (buffer, start) = self.place(address);
        self.touch(verb, buffer, start..start + size.clone().ok().unwrap());
    }

    fn side(
        &mut self,
        verb: &'static str,
        side: &BoxSide<Lowered>,
        [bytes, rows, slices]: [u64; 3],
    ) {
        let (buffer, start) = self.place(&side.base);
        let shape = self.instance.buffer(buffer).extent;
        let or = |given: u64, other: u64| if given == 0 { other } else { given };
        let pitch = or(side.pitch, shape.map_or(bytes, |shape| shape.bytes));
        let height = or(side.rows, shape.map_or(rows, |shape| shape.rows));
        let [x, y, z] = side.origin;
        for (slice, row) in (0..slices).flat_map(|slice| (0..rows).map(move |row| (slice, row))) {
            let start = start + ((z + slice) * height + y + row) * pitch + x;
            self.touch(verb, buffer, start..start + bytes);
        }
    }

    fn command(&mut self, command: Command<Lowered>) {
        match command {
            Command::Copy(copy) => {
                self.side("Read", &copy.from, copy.extent);
                self.side("Write", &copy.to, copy.extent);
            }
            Command::Memset(memset) => self.side("Write", &memset.to, memset.extent),
            Command::Kernel(launch) => {
                self.say("kernel", ());
                launch.parameters.0.walk(&mut |value| {
                    self.address(value)
                        .into_iter()
                        .for_each(|at| self.say("use", at))
                });
            }
            Command::HostFunction => self.say("host function", ()),
            Command::Record { event, .. } => self.say("record", slot(&event)),
            Command::Wait { event, .. } => self.say("wait for", slot(&event)),
            Command::Allocate(into, size, _) => {
                self.say("allocate", (self.place(&into).0, size.number().unwrap()))
            }
            Command::Free(address) => self.say("free", self.place(&address).0),
            Command::Prefetch(bytes, _) => self.range("Prefetch", &bytes),
            Command::Discard(bytes, _) => self.range("Discard", &bytes),
            Command::Attach(bytes, _) => self.say("use", self.place(&bytes.0)),
            Command::WriteValue(word, value) => {
                self.say("write value", value.number().unwrap());
                self.range("Write", &word);
            }
            Command::WaitValue(word, value, until) => {
                self.say("wait for value", (value, until.to_string()));
                self.range("Refer", &word);
            }
            Command::LaunchGraph(exec) => self.say("launch", slot(&exec)),
            Command::UploadGraph(exec) => self.say("upload", slot(&exec)),
            Command::Child { graph, moved } => self.say("child", (slot(&graph), moved)),
            Command::Loop => self.say("loop", ()),
            Command::Read(bytes) => self.range("Read", &bytes),
            Command::Write(bytes) => self.range("Write", &bytes),
            Command::Other => {}
        }
    }

    fn effect(&mut self, effect: Effect<Lowered>) {
        let number = |value: Lowered| value.number().unwrap();
        let target = |target| match target {
            Awaited::Stream(on) => SyncTarget::Stream(stream(&on)),
            Awaited::Event(event) if let Slot::Event(event) = slot(&event) => {
                SyncTarget::Event(event)
            }
            _ => SyncTarget::Device,
        };
        match effect {
            Effect::Queue(on, commands) => {
                self.say("queue on", on.as_ref().map(stream));
                commands.into_iter().for_each(|each| self.command(each));
            }
            Effect::AddNode(AddedNode { commands, .. }) | Effect::SetNode(.., commands) => {
                commands.into_iter().for_each(|each| self.command(each))
            }
            Effect::Synchronize(on) => self.say("synchronise", (target(on), false)),
            Effect::Query(on) => self.say("synchronise", (target(on), true)),
            Effect::Allocate(into, memory) => {
                let buffer = self.place(&into).0;
                let (kind, size) = match memory {
                    NewMemory::Device(size) => (MemoryKind::Device, number(size)),
                    NewMemory::Pinned(size) => (MemoryKind::Pinned, number(size)),
                    NewMemory::Managed(size, _) => (MemoryKind::Managed, number(size)),
                    NewMemory::Reserved(size) => (MemoryKind::Virtual, number(size)),
                    NewMemory::Pitched(extent, _) => (MemoryKind::Pitched, extent.iter().product()),
                    NewMemory::Array(extent, size) => (
                        MemoryKind::Array,
                        extent.iter().product::<u64>() * size.unwrap(),
                    ),
                    NewMemory::Foreign | NewMemory::PartOf(_) => return self.say("import", buffer),
                };
                self.say("allocate", (buffer, kind, size));
            }
            Effect::Free(address) => self.say("free", self.place(&address).0),
            Effect::Register(bytes, _) => self.range("register", &bytes),
            Effect::Unregister(address) => self.say("unregister", self.place(&address)),
            Effect::Map(bytes, ..) => self.range("map", &bytes),
            Effect::Unmap(bytes) => self.range("unmap", &bytes),
            Effect::SetAccess(bytes, ..) => self.range("set access", &bytes),
            Effect::Advise(bytes, ..) => self.range("advise", &bytes),
            Effect::Create(
                into,
                Object::Stream { blocking: flag } | Object::Event { timing: flag },
            ) => self.say("create", (slot(&into), flag)),
            Effect::Create(
                into,
                Object::Exec {
                    auto_free, upload, ..
                },
            ) => self.say(
                "create",
                (slot(&into), auto_free, upload.as_ref().map(stream)),
            ),
            Effect::BeginCapture(on, ..) => self.say("begin capture", stream(&on)),
            Effect::EndCapture { stream: on, .. } => self.say("end capture", stream(&on)),
            Effect::Link(..) => self.say("edge", true),
            Effect::Unlink(..) => self.say("edge", false),
            Effect::EnableNode(exec, _, is_on) => self.say("enable", (slot(&exec), is_on)),
            Effect::UpdateExec { exec, graph } => self.say("update", (slot(&exec), slot(&graph))),
            Effect::SetPoolAccess(..)
            | Effect::Alias { .. }
            | Effect::Base { .. }
            | Effect::Create(..)
            | Effect::Destroy(_)
            | Effect::Change(_) => {}
        }
    }
}

fn slot(handle: &Lowered) -> Slot {
    match *handle.0 {
        calls::Value::Slot(slot) | calls::Value::Out(slot) => slot,
        ref other => panic!("{other:?} is no handle"),
    }
}

fn stream(handle: &Lowered) -> StreamId {
    match (handle.number(), handle.0) {
        (Some(built_in), _) => StreamId(built_in as usize),
        (_, &calls::Value::Slot(Slot::Stream(stream))) => stream,
        (_, other) => panic!("{other:?} is no stream"),
    }
}

#[test]
fn the_effects_of_each_steps_calls_are_what_the_model_does() {
    let suite = Suite::load(&["specs", "tests/export/samples"].map(repository)).unwrap();
    let facts = crate::model::facts();
    let mut differences = BTreeMap::new();
    let mut seen = BTreeSet::new();
    for point in suite.select(&Filter::default()).unwrap() {
        let Ok(instance) = suite.resolve(point, &facts, Variant::Whole) else {
            continue;
        };
        let lowering = Lowering::new(&instance);
        // A step that CUDA is to refuse has no effects, whatever its arguments say.
        let is_refused = |step: &Step| {
            step.may_fail() || step.nodes().iter().any(|node| !node.errors.is_empty())
        };
        for step in instance
            .steps
            .iter()
            .filter(|step| !is_refused(step) && !matches!(step.op, Op::Raw(_)))
        {
            let [mut by_model, mut by_table] = [(); 2].map(|()| Sentences::new(&instance));
            by_model.step(step);
            let actions = lowering.step(step);
            for call in actions.iter().filter_map(|action| action.step_call()) {
                let entry = call.function.entry_point(instance.cuda).unwrap();
                let arguments = call.arguments.iter().zip(entry.parameters);
                let arguments =
                    Vec::from_iter(arguments.map(|(value, &(_, of_type))| Lowered(value, of_type)));
                let found = effects(call.function, entry, &arguments)
                    .unwrap_or_else(|value| panic!("{}: {:?}", call.function, value.0));
                seen.extend(found.is_some().then_some::<Function>(call.function));
                found
                    .into_iter()
                    .flatten()
                    .for_each(|effect| by_table.effect(effect));
            }
            let (by_model, by_table) = (by_model.finish(), by_table.finish());
            if by_model != by_table {
                let functions = Vec::from_iter(
                    actions
                        .iter()
                        .filter_map(|action| Some(action.step_call()?.function.name())),
                );
                differences.entry(functions).or_insert_with(|| {
                    format!("{}: {by_model:?} but {by_table:?}", suite.id(point))
                });
            }
        }
    }
    assert!(differences.is_empty(), "{differences:#?}");
    assert!(
        seen.len() > 150,
        "only {} functions were compared",
        seen.len()
    );
}

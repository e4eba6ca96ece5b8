//! The list of actions being written, and the arguments that every topic needs.

use super::Lowering;
use super::node_uses::NodeUses;
use crate::calls::action::{Action, CudaCall, Handling};
use crate::calls::value::{Slot, Value};
use crate::catalogue::Function;
use crate::catalogue::names::*;
use crate::plan::{BufferId, ContextId, Instance, Location, Region, StreamId};
use crate::spec::words::{Api, Cuda, MemoryFlag, MemoryKind};

pub struct Builder<'a> {
    pub instance: &'a Instance,
    pub node_uses: &'a NodeUses,
    /// The step's context.
    pub context: ContextId,
    actions: &'a mut Vec<Action>,
}

impl<'a> Builder<'a> {
    pub fn new(lowering: &'a Lowering, context: ContextId, actions: &'a mut Vec<Action>) -> Self {
        Self {
            instance: lowering.instance,
            node_uses: &lowering.node_uses,
            context,
            actions,
        }
    }

    pub fn is_runtime(&self) -> bool {
        self.instance.api == Api::Runtime
    }

    pub fn is_cuda_12(&self) -> bool {
        self.instance.cuda == Cuda::V12
    }

    /// Picks the value for the instance's API.
    pub fn pick<T>(&self, runtime: T, driver: T) -> T {
        if self.is_runtime() { runtime } else { driver }
    }

    pub fn act(&mut self, action: Action) {
        self.actions.push(action);
    }

    pub fn call_with(&mut self, handling: Handling, function: Function, arguments: Vec<Value>) {
        self.act(Action::Call(
            CudaCall {
                function,
                arguments,
            },
            handling,
        ));
    }

    pub fn call(&mut self, function: Function, arguments: Vec<Value>) {
        self.call_with(Handling::Check, function, arguments);
    }

    /// Calls one of two functions that take the same arguments.
    pub fn either(&mut self, runtime: Function, driver: Function, arguments: Vec<Value>) {
        self.call(self.pick(runtime, driver), arguments);
    }

    /// Calls the synchronous function or, given a stream, the asynchronous one.
    pub fn blocking_or_async(
        &mut self,
        [blocking, asynchronous]: [Function; 2],
        mut arguments: Vec<Value>,
        stream: Option<StreamId>,
    ) {
        arguments.extend(stream.map(|stream| self.stream(stream)));
        self.call(
            if stream.is_some() {
                asynchronous
            } else {
                blocking
            },
            arguments,
        );
    }

    /// Keeps what `write` adds only up to its first call, and gives that call this handling.
    pub fn up_to_the_first_call(&mut self, handling: Handling, write: impl FnOnce(&mut Self)) {
        let start = self.actions.len();
        write(self);
        for (index, action) in self.actions.iter_mut().enumerate().skip(start) {
            if let Action::Call(_, old) = action {
                *old = handling;
                return self.actions.truncate(index + 1);
            }
        }
    }

    /// The GPU that the step runs on.
    pub fn device(&self) -> Slot {
        Slot::Device(self.instance.topology.context(self.context).gpu)
    }

    pub fn own_location(&self) -> Location {
        Location::Device(self.instance.topology.context(self.context).gpu)
    }

    pub fn stream(&self, stream: StreamId) -> Value {
        stream_value(self.instance, stream)
    }

    pub fn kind(&self, region: Region) -> MemoryKind {
        self.instance.buffer(region.buffer).kind
    }

    /// The address of a region's first byte. An array has none.
    pub fn address(&self, region: Region) -> Value {
        if region.buffer == BufferId::NULL || self.kind(region) == MemoryKind::Array {
            return Value::Address(region.offset);
        }
        Value::Within {
            buffer: region.buffer,
            rows: 0,
            bytes: region.offset,
        }
    }

    /// Where the address that CUDA gives for a buffer is kept. CUDA aligns virtual memory itself.
    pub fn base(&self, id: BufferId) -> Slot {
        let buffer = self.instance.buffer(id);
        let is_padded = !matches!(buffer.kind, MemoryKind::Virtual | MemoryKind::Array);
        if buffer.align.is_some() && is_padded {
            Slot::Base(id)
        } else {
            Slot::Buffer(id)
        }
    }

    /// Follows the call that fills [`Self::base`].
    pub fn align(&mut self, id: BufferId) {
        if let (Slot::Base(_), Some(alignment)) = (self.base(id), self.instance.buffer(id).align) {
            self.act(Action::Align(id, alignment));
        }
    }

    /// The address that CUDA gave, if the region starts where its buffer does.
    pub fn address_to_free(&self, region: Region) -> Value {
        match self.base(region.buffer) {
            base @ Slot::Base(_) if region.offset == 0 => base.into(),
            _ => self.address(region),
        }
    }

    /// The address by which the GPU knows a region. Registered and write-combined memory may have
    /// two.
    pub fn device_address(&mut self, region: Region) -> Value {
        let buffer = self.instance.buffer(region.buffer);
        if buffer.kind != MemoryKind::Pageable && !buffer.flags.contains(&MemoryFlag::WriteCombined)
        {
            return self.address(region);
        }
        self.act(Action::FindDeviceAddress(region));
        Slot::DeviceAddress(region.buffer, region.offset).into()
    }

    /// CUDA 13's functions for edges take their data too, which steps never give.
    pub fn no_edge_data(&self) -> Option<Value> {
        (!self.is_cuda_12()).then_some(Value::NULL)
    }

    /// The addresses and the sizes of a batch.
    pub fn ranges(&self, regions: impl Iterator<Item = Region>) -> (Value, Value) {
        let range = |region: Region| (self.address(region), Value::Bytes(region.size));
        let (addresses, sizes) = regions.map(range).unzip();
        (Value::Array(addresses), Value::Array(sizes))
    }
}

pub fn stream_value(instance: &Instance, stream: StreamId) -> Value {
    match (stream, instance.api) {
        (StreamId::DEFAULT, _) => Value::NULL,
        (StreamId::LEGACY, Api::Runtime) => cudaStreamLegacy.into(),
        (StreamId::LEGACY, Api::Driver) => CU_STREAM_LEGACY.into(),
        (StreamId::PER_THREAD, Api::Runtime) => cudaStreamPerThread.into(),
        (StreamId::PER_THREAD, Api::Driver) => CU_STREAM_PER_THREAD.into(),
        _ => Slot::Stream(stream).into(),
    }
}

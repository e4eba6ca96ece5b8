//! The context, and the harness's own stream and staging memory in it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::contexts::{KeptContexts, OpenContext};
use super::staging::Staging;
use crate::calls::Value::Out;
use crate::calls::{BuiltIn, Function, Slot, Value, values};
use crate::catalogue::Constant;
use crate::catalogue::names::*;
use crate::cuda::executor::{Executor, Status, if_supported};
use crate::cuda::loading::Installation;
use crate::spec::units::MIB;
use crate::spec::words::ElementType;
use crate::spec::{Attribute, ErrorCode};

/// The staging memory, then the holds' flags. It fills a block of CUDA's pinned allocator, so that
/// no case's buffer joins it.
pub const PINNED_SIZE: u64 = 2 * MIB;

pub struct Harness {
    pub installation: Installation,
    pub driver: Arc<Executor>,
    /// The context that the harness is in, with its stream there.
    pub(super) current: OpenContext,
    pub(super) kept: KeptContexts,
    instance: InstanceNotes,
    pub(super) staging: Staging,
    /// The host's copy of each side of a comparison.
    pub(super) scratch: [Vec<u8>; 2],
    /// Functions that moved the wrong bytes when they were tried, and that the harness avoids.
    pub(super) distrusted: Vec<Function>,
}

/// What the harness has learnt of the running instance.
#[derive(Default)]
struct InstanceNotes {
    /// It has begun a capture, which the harness must then not invalidate.
    has_captured: bool,
    /// It has a `wait_value`, which unlike a hold never gives up.
    may_get_stuck: bool,
    /// A fill or a read has waited in vain behind one.
    got_stuck: bool,
    /// A fill or a read has taken a copy that has no stream, and so waits for the case's work.
    has_blocked: bool,
}

impl Harness {
    /// Makes the context current on the calling thread.
    pub fn new(installation: Installation) -> Status<Self> {
        let driver = installation.driver.clone();
        // SAFETY: these take only numbers, out pointers and the context, which is never released.
        // The staging memory has the size that is cleared.
        let (context, staging) = unsafe {
            let context = driver.call(
                cuDevicePrimaryCtxRetain,
                values![Executor::OUT, installation.devices[0]],
            )?;
            driver.call(cuCtxSetCurrent, vec![Value::Address(context)])?;
            let staging = driver.call(cuMemHostAlloc, values![Executor::OUT, PINNED_SIZE, 0])?;
            (staging as *mut u8).write_bytes(0, Staging::SIZE as usize);
            (context, staging)
        };
        let current = OpenContext {
            handle: context,
            stream: private_stream(&driver)?,
        };
        let harness = Self {
            kept: KeptContexts::starting_with(current.clone()),
            installation,
            driver,
            current,
            instance: InstanceNotes::default(),
            staging: Staging::at(staging),
            scratch: Default::default(),
            distrusted: vec![],
        };
        // Every teardown rests on this call, so a driver without it is of no use.
        harness.wait_for_device()?;
        Ok(harness)
    }

    pub fn begin_instance(&mut self, has_value_waits: bool) {
        self.instance = InstanceNotes {
            may_get_stuck: has_value_waits,
            ..Default::default()
        };
    }

    /// Whether a copy with no stream is sure to end, and to invalidate no capture.
    pub(super) fn may_block(&self) -> bool {
        !self.instance.has_captured && !self.instance.may_get_stuck
    }

    pub(super) fn note_blocking_copy(&mut self) {
        self.instance.has_blocked = true;
    }

    /// What weakens the result of the latest instance.
    pub fn caveat(&self) -> Option<String> {
        let text = "for lack of `cuMemcpy3DAsync`, some arrays were filled and read with copies \
                    that wait for the legacy stream, which could hide a fault in ordering";
        self.instance.has_blocked.then(|| text.into())
    }

    pub fn note_capture(&mut self) {
        self.instance.has_captured = true;
    }

    pub fn has_captured(&self) -> bool {
        self.instance.has_captured
    }

    pub fn got_stuck(&self) -> bool {
        self.instance.got_stuck
    }

    pub fn make_current(&self) -> Status {
        // SAFETY: the harness is only ever in a live context, which may be current on many threads.
        unsafe {
            self.driver
                .call(cuCtxSetCurrent, vec![Value::Address(self.current.handle)])
        }
        .map(drop)
    }

    pub fn wait_for_device(&self) -> Status {
        // SAFETY: it takes nothing.
        unsafe { self.driver.call(cuCtxSynchronize, vec![]) }.map(drop)
    }

    /// How long a kernel may run, if the GPU has a watchdog.
    pub fn kernel_time_limit(&self) -> Option<Duration> {
        let has_watchdog = self.installation.facts.has(Attribute::KernelExecTimeout);
        has_watchdog.then_some(BuiltIn::WATCHDOG_LIMIT)
    }

    pub fn free_memory(&self) -> Status<u64> {
        let total = Out(Slot::Local("total", ElementType::U64));
        // SAFETY: it takes only out pointers.
        unsafe { self.driver.call(cuMemGetInfo, vec![Executor::OUT, total]) }
    }

    /// Waits for the fills that are under way. Leaving that until a step could notice makes one
    /// wait serve them all.
    pub fn settle(&mut self) -> Status {
        if !self.staging.is_busy() {
            return Ok(());
        }
        self.relaxed(|harness| {
            let stream = harness.current.stream.clone();
            if harness.instance.may_get_stuck && harness.driver.has(cuStreamQuery) {
                poll(&harness.driver, cuStreamQuery, &stream, BuiltIn::HOLD_LIMIT).inspect_err(
                    |failed| harness.instance.got_stuck |= failed.returned(ErrorCode::NOT_READY),
                )?;
            }
            // A remote driver may deliver downloads only in this call, even after a query.
            // SAFETY: the stream lasts as long as its context.
            unsafe { harness.call_if_trusted(cuStreamSynchronize, vec![stream]) }.map(drop)
        })?;
        self.note_idle();
        Ok(())
    }

    /// Notes that the harness's stream has been waited for.
    pub fn note_idle(&mut self) {
        self.staging.note_idle();
    }

    /// Does `work` in relaxed capture mode, in which its calls invalidate no capture.
    pub fn relaxed<T>(&mut self, work: impl FnOnce(&mut Self) -> Status<T>) -> Status<T> {
        if !self.instance.has_captured {
            return work(self);
        }
        let mut mode = CU_STREAM_CAPTURE_MODE_RELAXED.value() as u32;
        let mut exchange = |driver: &Executor| {
            let arguments = vec![Value::Address(&raw mut mode as u64)];
            // SAFETY: it swaps a local with the thread's mode.
            unsafe { driver.call(cuThreadExchangeStreamCaptureMode, arguments) }
        };
        if if_supported(exchange(&self.driver))?.is_none() {
            return work(self);
        }
        let result = work(self);
        exchange(&self.driver).and(result)
    }

    /// Whether work on the stream would be captured, or would invalidate a capture.
    ///
    /// # Safety
    /// The stream is live.
    pub unsafe fn may_be_capturing(&self, stream: u64) -> bool {
        // SAFETY: the caller's promise.
        let status = || unsafe {
            self.driver.call(
                cuStreamIsCapturing,
                vec![Value::Address(stream), Executor::OUT],
            )
        };
        self.instance.has_captured && !matches!(status(), Ok(0))
    }

    /// The last of the nodes that the next one in the stream's capture would follow, or 0.
    ///
    /// # Safety
    /// The stream is live.
    pub unsafe fn last_captured_node(&self, stream: u64) -> Status<u64> {
        let [status, nodes, count] =
            ["status", "nodes", "count"].map(|name| Slot::Local(name, ElementType::U64));

        let arguments = vec![
            Value::Address(stream),
            Out(status),
            Value::NULL,
            Value::NULL,
            Out(nodes),
            Out(count),
        ];
        // SAFETY: the caller promises the stream, and CUDA's list lasts until the next call on it.
        unsafe {
            let found = self
                .driver
                .call_for_slots(cuStreamGetCaptureInfo, arguments)?;
            let is_active = found.get(status) as i64 == CU_STREAM_CAPTURE_STATUS_ACTIVE.value();
            let last = found.get(count).checked_sub(1).filter(|_| is_active);
            Ok(last.map_or(0, |last| {
                (found.get(nodes) as *const u64).add(last as usize).read()
            }))
        }
    }

    /// Launches one thread of a kernel.
    ///
    /// # Safety
    /// The stream is live, and the arguments suit the kernel.
    pub unsafe fn launch(&self, kernel: u64, arguments: &[u64], stream: &Value) -> Status {
        let element = |&bits: &u64| Value::Element(ElementType::U64, bits);
        let arguments = Value::Arguments(arguments.iter().map(element).collect());
        let all = values![
            Value::Address(kernel),
            1,
            1,
            1,
            1,
            1,
            1,
            0,
            stream.clone(),
            arguments,
            Value::NULL
        ];
        // SAFETY: the caller's promise.
        unsafe { self.driver.call(cuLaunchKernel, all) }.map(drop)
    }
}

pub(super) fn private_stream(driver: &Executor) -> Status<Value> {
    new_stream(driver, CU_STREAM_NON_BLOCKING)
}

pub(super) fn new_stream(driver: &Executor, flags: Constant) -> Status<Value> {
    // SAFETY: it takes only flags and an out pointer.
    unsafe { driver.call(cuStreamCreate, values![Executor::OUT, flags]) }.map(Value::Address)
}

/// Queries one of the harness's streams or events until it is done. After `limit`, the error is
/// `not_ready`.
pub(super) fn poll(driver: &Executor, query: Function, handle: &Value, limit: Duration) -> Status {
    let start = Instant::now();
    loop {
        // SAFETY: the harness destroys its handles only after it has polled them.
        match unsafe { driver.call(query, vec![handle.clone()]) } {
            Err(failed) if failed.returned(ErrorCode::NOT_READY) && start.elapsed() < limit => {}
            result => return result.map(drop),
        }
    }
}

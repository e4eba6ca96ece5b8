//! Makes any call of the catalogue. The [`Executor`] lays its arguments out in a `frame`, poisons
//! those that the function must write, calls it (`direct` or `ffi`), and keeps what it wrote in
//! [`Slots`].

mod block;
mod caller;
mod direct;
mod ffi;
mod frame;
mod poison;
mod saved;
mod slots;
mod terms;
#[cfg(test)]
mod tests;

use std::cell::RefCell;
use std::sync::{Arc, OnceLock};

pub use block::Block;
use caller::trace;
pub use caller::{Caller, Status, if_supported, observe};
use direct::{Direct, Words};
use ffi::Signature;
use frame::Frame;
use poison::Poison;
use saved::Saved;
pub use slots::Slots;
pub use terms::Terms;

use crate::calls::{CudaCall, Function, Slot, Value};
use crate::catalogue::{EntryPoint, Type};
use crate::exec::{CallError, result_line};
use crate::plan::{Extras, Instance};
use crate::spec::ErrorCode;
use crate::spec::words::{Cuda, ElementType};

/// The slot of [`Executor::OUT`].
const RESULT: Slot = Slot::Local("result", ElementType::U64);

const ABSENT: CallError = CallError::Returned(ErrorCode::NOT_SUPPORTED);

/// A library that has CUDA's functions.
pub trait EntryPoints: Send + Sync {
    /// The address of a function that has exactly this entry point's signature.
    fn find(&self, function: Function, entry: &EntryPoint, per_thread: bool) -> Option<usize>;
}

/// The functions that a program of one major version and one kind of default stream would call.
pub struct Executor {
    library: Arc<dyn EntryPoints>,
    cuda: Cuda,
    ptds: bool,
    /// The functions by [`Function::index`]. Each is looked up when it is first needed.
    bound: Vec<OnceLock<Option<Box<Bound>>>>,
}

struct Bound {
    address: usize,
    parameters: &'static [(&'static str, Type)],
    convention: Convention,
}

enum Convention {
    Direct(Direct),
    Ffi(Signature),
}

impl Executor {
    /// The argument through which [`Self::call`] gets its result.
    pub const OUT: Value = Value::Out(RESULT);

    pub fn new(library: Arc<dyn EntryPoints>, cuda: Cuda, ptds: bool) -> Self {
        Self {
            library,
            cuda,
            ptds,
            bound: Function::all().map(|_| OnceLock::new()).collect(),
        }
    }

    pub fn has(&self, function: Function) -> bool {
        self.bind(function).is_some()
    }

    fn bind(&self, function: Function) -> Option<&Bound> {
        let bind = || {
            let entry = function.entry_point(self.cuda)?;
            let per_thread = self.ptds && !entry.per_thread_suffix.is_empty();
            let address = self.library.find(function, entry, per_thread)?;
            Some(Box::new(Bound {
                address,
                parameters: entry.parameters,
                convention: match Direct::of(entry.parameters) {
                    Some(direct) => Convention::Direct(direct),
                    None => Convention::Ffi(Signature::of(entry.parameters)),
                },
            }))
        };
        self.bound[function.index()].get_or_init(bind).as_deref()
    }

    /// Makes a call of the harness's own. Gives what it wrote through [`Self::OUT`], or 0.
    ///
    /// # Safety
    /// As for [`Self::execute`].
    pub unsafe fn call(&self, function: Function, arguments: Vec<Value>) -> Status<u64> {
        // SAFETY: the caller's promise.
        unsafe { self.call_for_slots(function, arguments) }.map(|slots| slots.get(RESULT))
    }

    /// Makes a call of the harness's own, and gives all that it wrote.
    ///
    /// # Safety
    /// As for [`Self::execute`].
    pub unsafe fn call_for_slots(
        &self,
        function: Function,
        arguments: Vec<Value>,
    ) -> Status<Slots> {
        let call = CudaCall {
            function,
            arguments,
        };
        let mut slots = Slots::default();
        // SAFETY: the caller's promise.
        match unsafe { self.execute(&call, &mut slots, Caller::HARNESS) } {
            Ok(()) => Ok(slots),
            Err(error) => Err(Caller::HARNESS.failure(&call, error)),
        }
    }

    /// Makes the call and, if it succeeds, fills the slots that it writes. A function that the
    /// library lacks gives `not_supported`.
    ///
    /// # Safety
    /// Every address and handle among the arguments is one that the function may use, or one that
    /// CUDA checks and refuses.
    pub unsafe fn execute(
        &self,
        call: &CudaCall,
        slots: &mut Slots,
        caller: Caller,
    ) -> Result<(), CallError> {
        let bound = self.bind(call.function).ok_or(ABSENT)?;
        // SAFETY: the address is the function's own; the rest is the caller's promise.
        unsafe { self.execute_at(bound, bound.address, call, slots, caller) }
    }

    /// Makes the call of a `call` step that does more than pass its arguments.
    ///
    /// # Safety
    /// As for [`Self::execute`]; and the extras are those that planning gave this call.
    pub unsafe fn execute_with(
        &self,
        extras: &Extras<Value>,
        call: &CudaCall,
        slots: &mut Slots,
        instance: &Instance,
    ) -> Result<(), CallError> {
        let bound = self.bind(call.function).ok_or(ABSENT)?;
        for (place, term) in &extras.computed {
            let bits = Terms { instance, slots }.bits_for(place, term);
            let size = instance.saved[place.id.0].size();
            slots.store(place, size, bits.map_err(CallError::NotCalled)?);
        }
        let saved = extras
            .through
            .clone()
            .map(|place| Value::Saved(place.into()));
        let address = match saved.and_then(|value| slots.bits(&value)) {
            Some(0) => {
                return Err(CallError::NotCalled(
                    "its lookup gave a null pointer".into(),
                ));
            }
            Some(address) => address as usize,
            None => bound.address,
        };
        let caller = Caller::step_of(instance);
        let Some(id) = extras.returns else {
            // SAFETY: planning has checked that the address was looked up for this signature.
            return unsafe { self.execute_at(bound, address, call, slots, caller) };
        };
        let code = slots.bits(&call.arguments[0]).unwrap_or(0) as i32;
        // SAFETY: planning allows `returns` only for the functions from an error's code to text.
        unsafe {
            let function = std::mem::transmute::<usize, unsafe extern "C" fn(i32) -> u64>(address);
            let text = caller.observed(call, || function(code));
            trace(|| format!("  = {text:#x}"));
            let mut saved = Saved::new(&[text]);
            saved.copy_text();
            slots.keep(id, saved);
        }
        Ok(())
    }

    /// # Safety
    /// As for [`Self::execute`]; and the function at `address` has the signature of `bound`.
    unsafe fn execute_at(
        &self,
        bound: &Bound,
        address: usize,
        call: &CudaCall,
        slots: &mut Slots,
        caller: Caller,
    ) -> Result<(), CallError> {
        thread_local! {
            static FRAME: RefCell<Frame> = RefCell::default();
        }
        assert_eq!(
            bound.parameters.len(),
            call.arguments.len(),
            "a call has the wrong number of arguments"
        );
        if let Convention::Direct(direct) = &bound.convention
            && let Some(words) = direct.words(&call.arguments, slots)
        {
            // SAFETY: the caller's promise, and the words are made for this signature.
            let result = ErrorCode(caller.observed(call, || unsafe { words.call(address) }));
            trace(|| result_line(result));
            return outcome_of(result);
        }
        let attempt = |frame: &mut Frame| {
            // SAFETY: the caller's promise, and the frame is filled for this signature.
            ErrorCode(caller.observed(call, || unsafe {
                match &bound.convention {
                    Convention::Direct(_) => Words::of(frame).call(address),
                    Convention::Ffi(signature) => signature.call(address, frame),
                }
            }))
        };
        FRAME.with_borrow_mut(|frame| {
            frame.fill(bound.parameters, &call.arguments, slots);
            let (result, unwritten) = if frame.has_results() {
                let (outputs, poison) = (call.outputs(self.cuda), Poison::random());
                match frame.poisoned(&outputs, poison, attempt) {
                    // So few bytes may equal the poison by chance. Only queries and copies give
                    // them, and those can be repeated.
                    (_, Some((_, size))) if size < Poison::SIZE => {
                        frame.fill(bound.parameters, &call.arguments, slots);
                        frame.poisoned(&outputs, poison.inverse(), attempt)
                    }
                    first => first,
                }
            } else {
                (attempt(frame), None)
            };
            let outcome = match unwritten {
                Some((name, _)) => Err(CallError::Unwritten(name.into())),
                None => outcome_of(result),
            };
            trace(|| {
                let shown = frame.results(outcome.is_ok()).map(|(slot, bits)| {
                    // Addresses and handles read best in hexadecimal, and counts in decimal.
                    match (slot.name(caller.instance), bits >> 32) {
                        (name, 0) => format!(", {name} is {bits}"),
                        (name, _) => format!(", {name} is {bits:#x}"),
                    }
                });
                result_line(result) + &String::from_iter(shown)
            });
            frame.keep_results(outcome.is_ok(), slots);
            outcome
        })
    }
}

fn outcome_of(result: ErrorCode) -> Result<(), CallError> {
    match result {
        ErrorCode::NONE => Ok(()),
        _ => Err(CallError::Returned(result)),
    }
}

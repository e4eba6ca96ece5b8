//! Makes a step's calls. That takes only slots, so the rounds of a `together` can do it at once.

use super::run::Stop;
use crate::calls::{Action, CudaCall, Handling, Reading};
use crate::cuda::executor::{Caller, Executor, Slots, Terms};
use crate::exec::{CallError, FailedCall, Reply};
use crate::plan::{Answer, Instance};
use crate::spec::{ErrorCode, Span};

#[derive(Clone, Copy)]
pub struct Calling<'a> {
    pub instance: &'a Instance,
    /// The functions of the instance's API, and those of the harness.
    pub api: &'a Executor,
    pub driver: &'a Executor,
    /// Teardown performs steps too, and their calls are the harness's.
    pub is_harness: bool,
}

impl Calling<'_> {
    /// Performs the actions. `other` does those that need more of `owner` than its slots.
    pub fn perform<S: AsMut<Slots>>(
        self,
        actions: &[Action],
        owner: &mut S,
        mut other: impl FnMut(&mut S, &Action) -> Result<Option<Answer>, Stop>,
    ) -> Result<Answer, Stop> {
        let (instance, mut answer, mut node) = (self.instance, Answer::Done, None);
        for action in actions {
            let slots = owner.as_mut();
            match action {
                Action::Node(span) => node = Some(*span),
                Action::Call(call, handling) => answer = self.call(call, handling, slots, node)?,
                Action::Read(Reading::Saved(check)) => {
                    answer = Terms { instance, slots }.answer(check)
                }
                _ => answer = other(owner, action)?.unwrap_or(answer),
            }
        }
        Ok(answer)
    }

    fn call(
        self,
        call: &CudaCall,
        handling: &Handling,
        slots: &mut Slots,
        node: Option<Span>,
    ) -> Result<Answer, Stop> {
        let is_lookup = *handling == Handling::Harness;
        let executor = if is_lookup { self.driver } else { self.api };
        let caller = Caller {
            instance: Some(self.instance),
            is_harness: self.is_harness || is_lookup,
        };
        let failure = |error| {
            let failed = *caller.failure(call, error);
            Stop::Failed(Box::new(FailedCall { node, ..failed }))
        };
        loop {
            // SAFETY: the handles and the regions are planned, and the slots hold what CUDA gave.
            let result = unsafe {
                match handling {
                    Handling::With(it) => executor.execute_with(it, call, slots, self.instance),
                    _ => executor.execute(call, slots, caller),
                }
            };
            let result = match result {
                Ok(()) => ErrorCode::NONE,
                Err(CallError::Returned(code)) => code,
                Err(error) => return Err(failure(error)),
            };
            return match (handling, result) {
                (Handling::Poll, ErrorCode::NOT_READY) => {
                    std::thread::yield_now();
                    continue;
                }
                (Handling::Readiness, ErrorCode::NONE | ErrorCode::NOT_READY) => {
                    Ok(Answer::Flag(result == ErrorCode::NONE))
                }
                (Handling::LastError, _) => Ok(Answer::Error(result)),
                (Handling::MustFail(_, errors), _)
                    if errors.iter().any(|error| error.covers(result)) =>
                {
                    Ok(Answer::Done)
                }
                (&Handling::MustFail(node, _), _) => {
                    Err(Stop::With(Reply::WrongNodeResult(node, result)))
                }
                (_, ErrorCode::NONE) => Ok(Answer::Done),
                (_, code) => Err(failure(CallError::Returned(code))),
            };
        }
    }
}

//! Sends an instance's steps to a device and checks each reply.

use super::device::{Device, Refusal, Reply, Teardown};
use super::failure::Failure;
use crate::plan::{Instance, Op, Step, Together};
use crate::spec::ErrorCode;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Until {
    /// For a GPU, where the steps after a failure may no longer be safe.
    FirstFailure,
    /// For the model, whose wrong prediction must not hide a later hazard.
    End,
}

#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// The first step whose reply was not the one it wanted.
    pub failure: Option<Failure>,
    /// The first step whose call failed when it had to succeed. The model can only guess at what
    /// follows it.
    pub refused_step: Option<usize>,
    /// The first step whose result the model cannot know, and why.
    pub unmodelled: Option<(usize, String)>,
    pub teardown: Teardown,
}

pub fn run(device: &mut dyn Device, instance: &Instance, until: Until) -> Result<Outcome, Refusal> {
    device.begin(instance)?;
    let mut outcome = Outcome::default();
    let ran = run_steps(device, instance, until, &mut outcome);
    let inconclusive = outcome.teardown.inconclusive.take();
    outcome.teardown = device.end(instance);
    outcome.teardown.inconclusive = inconclusive.or(outcome.teardown.inconclusive);
    ran.map(|()| outcome)
}

fn run_steps(
    device: &mut dyn Device,
    instance: &Instance,
    until: Until,
    outcome: &mut Outcome,
) -> Result<(), Refusal> {
    let mut next = 0;
    while let Some(step) = instance.steps.get(next) {
        if let Some(together) = instance.together_at(next) {
            for (step, reply) in run_together(device, instance, together) {
                outcome.note(instance, step, reply)?;
            }
            next = together.steps().end;
        } else {
            outcome.note(instance, step, device.step(instance, step))?;
            next += 1;
        }
        let has_failed = outcome.failure.is_some() && until == Until::FirstFailure;
        if has_failed || outcome.teardown.inconclusive.is_some() {
            break;
        }
    }
    Ok(())
}

/// Whether the steps after this one may run.
pub fn is_wanted(step: &Step, reply: &Reply) -> bool {
    match (reply, &step.op) {
        // If a disturbance fails, the step's own call meets the same trouble, and reports it.
        (_, Op::Disturb(_)) | (Reply::Unmodelled(_) | Reply::Undefined, _) => true,
        (Reply::Inconclusive(_) | Reply::WrongNodeResult(..), _) => false,
        (Reply::Failed(failed), _) => failed.is_accepted_by(step),
        (Reply::Error(error), _) => step.accepts(*error),
        (Reply::Answer(_), _) if !step.accepts(ErrorCode::NONE) => false,
        (Reply::Answer(answer), Op::Expect { want, .. }) => {
            want.as_ref().is_none_or(|want| want.is_met_by(answer))
        }
        (Reply::Answer(_), _) => true,
    }
}

/// [`Device::together`], for a device that has no threads.
pub fn one_by_one(
    device: &mut dyn Device,
    instance: &Instance,
    rounds: &[&[Step]],
    until: Until,
) -> Vec<Vec<Reply>> {
    let mut all = vec![vec![]; rounds.len()];
    for (steps, replies) in rounds.iter().zip(&mut all) {
        for step in *steps {
            let reply = device.step(instance, step);
            let ends_round = until == Until::FirstFailure && !is_wanted(step, &reply);
            replies.push(reply);
            if ends_round {
                break;
            }
        }
    }
    all
}

/// Each step that ran, with its reply.
fn run_together<'a>(
    device: &mut dyn Device,
    instance: &'a Instance,
    together: &Together,
) -> Vec<(&'a Step, Reply)> {
    let ranges = together.rounds.iter().cloned();
    let rounds = Vec::from_iter(ranges.map(|round| &instance.steps[round]));
    let mut replies = device.together(instance, &rounds).into_iter();
    let mut all = vec![];
    for steps in rounds {
        let ran = Vec::from_iter(steps.iter().zip(replies.next().unwrap_or_default()));
        // Only a failure excuses a step that did not run.
        let has_failed = ran.iter().any(|(step, reply)| !is_wanted(step, reply));
        let skipped = steps.get(ran.len()).filter(|_| !has_failed);
        all.extend(ran);
        all.extend(skipped.map(|step| (step, Reply::Inconclusive("a round ended early".into()))));
    }
    all
}

impl Outcome {
    /// The error is a skip: the harness needs a function that the driver does not support.
    fn note(&mut self, instance: &Instance, step: &Step, reply: Reply) -> Result<(), Refusal> {
        match reply {
            Reply::Unmodelled(why) => _ = self.unmodelled.get_or_insert((step.index, why)),
            Reply::Inconclusive(why) => _ = self.teardown.inconclusive.get_or_insert(why),
            Reply::Failed(failed)
                if failed.culprit.by_harness && failed.returned(ErrorCode::NOT_SUPPORTED) =>
            {
                return Err(failed.into());
            }
            _ if is_wanted(step, &reply) => {}
            _ => self.fail(instance, step, reply),
        }
        Ok(())
    }

    /// Notes a reply that the step does not want.
    fn fail(&mut self, instance: &Instance, step: &Step, reply: Reply) {
        let may_succeed = step.accepts(ErrorCode::NONE);
        if matches!(
            (&reply, may_succeed),
            (Reply::WrongNodeResult(..), _) | (Reply::Error(_), true)
        ) {
            self.refused_step.get_or_insert(step.index);
        }
        self.failure.get_or_insert_with(|| match (reply, &step.op) {
            (Reply::Failed(failed), _) => Failure::failed_call(step, *failed),
            (Reply::WrongNodeResult(node, result), _) => {
                Failure::wrong_node_result(instance, step, node, result)
            }
            (Reply::Error(error), _) => Failure::wrong_result(instance, step, error),
            (
                Reply::Answer(answer),
                Op::Expect {
                    query,
                    want: Some(want),
                },
            ) if may_succeed => Failure::wrong_answer(instance, step, query, want, &answer),
            _ => Failure::wrong_result(instance, step, ErrorCode::NONE),
        });
    }
}

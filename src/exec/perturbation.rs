//! A device that changes the timing of an instance's work, and never its ordering.

use serde::{Deserialize, Serialize};

use super::{Device, Refusal, Reply, Sharing, Teardown};
use crate::plan::{
    ContextId, Data, Disturbance, Instance, Op, Presence, Region, Step, StreamId, Work,
};
use crate::spec::ErrorCode;
use crate::spec::units::{KIB, MIB};
use crate::spec::words::MemoryKind;

const AIMED_DELAY_NANOSECONDS: u64 = 1_000_000;
const AIMED_LOAD_BYTES: u64 = 64 * MIB;
/// Keeps a long case quick, and the queue behind a hold short.
const SCATTERED_OVER_STEPS: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Perturbation {
    /// Slows the work of one step and nothing else, so that a later access overtakes it. `strength`
    /// starts at 0.
    Aimed { step: usize, strength: u32 },
    /// Short delays and small copies at random places.
    Scattered { seed: u64 },
}

pub struct Perturbed<'a> {
    device: &'a mut dyn Device,
    perturbation: Perturbation,
    /// The streams on which a capture began and has not certainly ended.
    captures: Vec<(StreamId, ContextId)>,
    registered: Vec<Region>,
}

impl<'a> Perturbed<'a> {
    pub fn new(device: &'a mut dyn Device, perturbation: Perturbation) -> Self {
        Self {
            device,
            perturbation,
            captures: vec![],
            registered: vec![],
        }
    }

    fn disturbance(&self, instance: &Instance, step: &Step) -> Option<Disturbance> {
        if !self.captures.is_empty() || !step.errors.is_empty() {
            return None;
        }
        let (Op::Enqueue { work, .. } | Op::Blocking(work)) = &step.op else {
            return None;
        };
        let stream = instance.stream_of(step)?;
        // A kernel can be launched only on a stream of its own context.
        let is_own_stream = instance.context_of_stream(stream, step.context) == step.context;
        // A delay beside work that never enters the stream would be ordering that the case does not
        // have.
        let delay = |nanoseconds| {
            (is_own_stream && enters_stream(instance, work)).then_some(Disturbance::Delay {
                stream,
                nanoseconds,
            })
        };
        match self.perturbation {
            Perturbation::Aimed { step: target, .. } if target != step.index => None,
            // Such a copy drains its stream first, so only a busy copy engine makes its bytes late.
            Perturbation::Aimed { .. } if self.reads_pageable_memory(instance, work) => {
                Some(Disturbance::CopyLoad {
                    upload: true,
                    bytes: AIMED_LOAD_BYTES,
                })
            }
            Perturbation::Aimed { strength, .. } => {
                delay(AIMED_DELAY_NANOSECONDS * (2 + u64::from(strength)) / 2)
            }
            Perturbation::Scattered { seed } => {
                let mut dice = [0; 8];
                Data::Random(seed).write(8 * step.index as u64, &mut dice);
                let [low, high, kind, amount, ..] = dice.map(u64::from);
                let one_in = 2 * instance.steps.len().div_ceil(SCATTERED_OVER_STEPS) as u64;
                match kind % 8 {
                    _ if !(high << 8 | low).is_multiple_of(one_in) => None,
                    direction @ (0 | 1) => Some(Disturbance::CopyLoad {
                        upload: direction == 0,
                        bytes: (amount + 1) * 16 * KIB,
                    }),
                    _ => delay((20 + amount) * 1000),
                }
            }
        }
    }

    fn disturbing_step(&self, instance: &Instance, step: &Step) -> Option<Step> {
        Some(step.with_op(Op::Disturb(self.disturbance(instance, step)?)))
    }

    /// Follows captures and registrations.
    fn note(&mut self, instance: &Instance, step: &Step, reply: &Reply) {
        let with_context = |stream| (stream, instance.context_of_stream(stream, step.context));
        match (&step.op, reply) {
            (Op::EndCapture { stream, .. }, _) if ends_capture(reply) => {
                if let Some(position) = self
                    .captures
                    .iter()
                    .position(|&open| open == with_context(*stream))
                {
                    self.captures.swap_remove(position);
                }
            }
            (_, Reply::Error(_) | Reply::Failed(_)) => {}
            (Op::BeginCapture { stream, .. }, _) => self.captures.push(with_context(*stream)),
            (Op::Register { region, .. }, _) => self.registered.push(*region),
            (Op::Unregister(gone), _) => {
                self.registered
                    .retain(|region| (region.buffer, region.offset) != (gone.buffer, gone.offset));
            }
            _ => {}
        }
    }

    fn reads_pageable_memory(&self, instance: &Instance, work: &Work) -> bool {
        let is_registered = |from: Region| {
            self.registered
                .iter()
                .any(|r| r.buffer == from.buffer && (r.offset..r.end()).contains(&from.offset))
        };
        copy_ends(work).is_some_and(|(from, _)| {
            instance.buffer(from.buffer).kind == MemoryKind::Pageable && !is_registered(from)
        })
    }
}

fn copy_ends(work: &Work) -> Option<(Region, Region)> {
    match work {
        Work::Copy { from, to, .. } => Some((*from, *to)),
        Work::CopyBox(copy) => Some((copy.from.region, copy.to.region)),
        _ => None,
    }
}

fn enters_stream(instance: &Instance, work: &Work) -> bool {
    let on_host = |region: Region| instance.buffer(region.buffer).kind.is_on_host();
    let stays_on_host = copy_ends(work).is_some_and(|(from, to)| on_host(from) && on_host(to));
    instance.presence(work) == Presence::Device && !stays_on_host
}

impl Device for Perturbed<'_> {
    fn begin(&mut self, instance: &Instance) -> Result<(), Refusal> {
        self.captures.clear();
        self.registered.clear();
        self.device.prepare_to_disturb()?;
        self.device.begin(instance)
    }

    fn step(&mut self, instance: &Instance, step: &Step) -> Reply {
        if let Some(disturbing) = self.disturbing_step(instance, step) {
            // If this fails, the step's own call meets the same trouble, and reports it.
            self.device.step(instance, &disturbing);
        }
        let reply = self.device.step(instance, step);
        self.note(instance, step, &reply);
        reply
    }

    fn together(&mut self, instance: &Instance, rounds: &[&[Step]]) -> Vec<Vec<Reply>> {
        // No disturbance may meet a capture, and a round cannot tell when another has one open.
        let mut ops = rounds.iter().copied().flatten().flat_map(Step::ops);
        let has_capture = ops.any(|op| matches!(op, Op::BeginCapture { .. }));
        let disturb = |step: &Step| {
            let disturbing = self
                .disturbing_step(instance, step)
                .filter(|_| !has_capture);
            disturbing.into_iter().chain([step.clone()])
        };
        let longer = rounds
            .iter()
            .map(|steps| Vec::from_iter(steps.iter().flat_map(disturb)));
        let longer = Vec::from_iter(longer);
        let slices = Vec::from_iter(longer.iter().map(Vec::as_slice));
        let mut all = self.device.together(instance, &slices);
        for (steps, replies) in longer.iter().zip(&mut all) {
            let mut is_own = steps.iter().map(|step| !matches!(step.op, Op::Disturb(_)));
            replies.retain(|_| is_own.next() == Some(true));
        }
        for (steps, replies) in rounds.iter().zip(&all) {
            for (step, reply) in steps.iter().zip(replies) {
                self.note(instance, step, reply);
            }
        }
        all
    }

    fn end(&mut self, instance: &Instance) -> Teardown {
        self.device.end(instance)
    }

    fn sharing(&mut self) -> Option<&mut dyn Sharing> {
        self.device.sharing()
    }
}

fn ends_capture(reply: &Reply) -> bool {
    !matches!(reply, Reply::Error(error) if *error != ErrorCode::STREAM_CAPTURE_INVALIDATED)
}

//! A `repeat` whose rounds run at once, each on a host thread of its own.
//!
//! The rounds are resolved one after another, so this keeps each from seeing what an earlier one
//! did. The model checks what they do to the buffers and handles that they share.

use super::context::over_the_limit;
use super::state::push;
use super::{Resolved, Resolver, call, mistake};
use crate::catalogue::Shape;
use crate::plan::{
    Change, ContextId, Handle, Op, Query, RawArgument, RawCall, SavedId, Step, ThreadId, Together,
    Work,
};
use crate::spec::limits;
use crate::spec::words::CaptureMode;

const MOVE_IT: &str = "move this step out of the `repeat`";

/// `round` resolves the steps of the round with a given number.
pub fn resolve<'a, 's>(
    r: &mut Resolver<'a, 's>,
    times: u64,
    mut round: impl FnMut(&mut Resolver<'a, 's>, u64),
) -> Resolved<()> {
    check_start(r, times)?;
    let first_own_value = SavedId(r.instance.saved.len());
    let (mut rounds, mut names, mut freed_bytes) = (vec![], vec![], 0);
    let mut result = Ok(());
    for number in 0..times {
        let first = r.instance.steps.len();
        // No name that an author can write has a space.
        let name = format!("round {number}").into();
        r.here.thread = ThreadId(push(&mut r.instance.names.threads, name));
        r.namespace.begin_round();
        r.memory.begin_round();
        round(r, number);
        names.extend(r.namespace.end_round());
        freed_bytes += r.memory.end_round();

        let steps = &r.instance.steps[first..];
        let check = |step| check_step(r, step, first_own_value);
        result = result.and_then(|()| steps.iter().try_for_each(check));
        if r.captures.open().next().is_some() {
            let help = "end the capture in the round that begins it";
            result = result.and(r.here.mistake("a round ends during its capture", help));
        }
        rounds.extend((!steps.is_empty()).then_some(first..r.instance.steps.len()));
    }
    r.namespace.publish(names);
    r.memory.end_rounds(freed_bytes);
    if !rounds.is_empty() {
        r.instance.together.push(Together { rounds });
    }
    result
}

fn check_start(r: &Resolver, times: u64) -> Resolved<()> {
    if r.namespace.is_in_a_round() {
        let message = "one `together` cannot be inside another";
        return r.here.mistake(message, "remove one");
    }
    if (r.here.thread, r.here.context) != (ThreadId::MAIN, ContextId::MAIN) {
        let message = "`together` starts from the main thread, in the first context";
        let help = "remove `thread`, `within`, `gpu` and `process`";
        return r.here.mistake(message, help);
    }
    if r.captures.open().next().is_some() {
        let message = "`together` cannot start during a capture";
        return r.here.mistake(message, "end the capture first");
    }
    if r.instance.names.threads.len() + times as usize > limits::THREADS + 1 {
        let limit = format!("{} threads, of which each round takes one", limits::THREADS);
        return over_the_limit(r.here.span(), &limit);
    }
    Ok(())
}

fn check_step(r: &Resolver, step: &Step, first_own_value: SavedId) -> Resolved<()> {
    let refuse = |what, help| {
        let message = format!("a round of `together` cannot {what}");
        mistake(step.origin.span, message, help)
    };
    if (step.thread, step.context) != (r.here.thread, ContextId::MAIN) {
        return refuse("leave its own thread, or the first context", MOVE_IT);
    }
    if let Op::Raw(call) = &step.op {
        if changes_shared_value(r, step, call, first_own_value) {
            let help = "give each round a value of its own, with `save`";
            return refuse("change or destroy a value that all rounds see", help);
        }
        let is_sync_memops = |change: &Change| matches!(change, Change::SyncMemops { .. });
        if call.changes.iter().any(is_sync_memops) {
            return refuse("set `SYNC_MEMOPS`", MOVE_IT);
        }
    }
    step.ops().iter().try_for_each(|op| match *op {
        Op::Release(_)
        | Op::Enqueue {
            work: Work::Hold(_),
            ..
        } => refuse("hold or release a stream", "use a `delay`"),
        Op::BeginCapture {
            mode: CaptureMode::Global,
            ..
        } => refuse(
            "capture in `global` mode, which makes the calls of other rounds fail",
            "give it `mode: thread_local`",
        ),
        Op::CreateContext(_)
        | Op::Destroy(Handle::Context(_))
        | Op::PeerAccess { .. }
        | Op::Export(_)
        | Op::Import { .. } => refuse("change contexts, or what they share", MOVE_IT),
        Op::Expect {
            query: Query::StreamIdle(stream),
            ..
        } if r.find().queue(stream).is_legacy() => refuse(
            "query the legacy stream, which other rounds can keep busy",
            MOVE_IT,
        ),
        _ => Ok(()),
    })
}

/// Whether the call may write a value that was saved before the rounds, or destroys what it holds.
fn changes_shared_value(r: &Resolver, step: &Step, call: &RawCall, first_own: SavedId) -> bool {
    let entry = call.function.entry_point(r.instance.cuda);
    let parameters = entry.iter().flat_map(|entry| entry.parameters);
    let mut arguments = call.arguments.iter().zip(parameters);
    arguments.any(
        |(argument, &(name, of_type))| match (argument, of_type.shape) {
            (RawArgument::Saved(place), _) => {
                place.id < first_own
                    && r.saves.destroyed_at(place.start()) == Some(step.origin.span)
            }
            (_, Shape::Pointer(pointee)) if pointee.is_const => false,
            _ => may_write_before(first_own, name, argument),
        },
    )
}

/// Whether the parameter or field holds a pointer to a value that was saved before `first`. CUDA
/// only reads a kernel's arguments.
fn may_write_before(first: SavedId, name: &str, argument: &RawArgument) -> bool {
    match argument {
        _ if call::KERNEL_ARGUMENTS.contains(&name) => false,
        RawArgument::PointerTo(place) => place.id < first,
        RawArgument::List(items) => items.iter().any(|it| may_write_before(first, name, it)),
        RawArgument::Struct(all) => all.iter().any(|it| may_write_before(first, it.0, &it.1)),
        _ => false,
    }
}

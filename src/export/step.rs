//! A step as a paragraph of `main`: its line of the spec, its declarations, and its checked calls.

use super::draft::StepDraft;
use super::variables::Variable;
use super::writer::Writer;
use super::{actions, contexts, pages, processes, text};
use crate::calls::{Action, Reading};
use crate::plan::{Op, ProcessId, Step, ThreadId};

/// A step's comments and declarations, and its statements.
type Paragraph = (Vec<String>, Vec<String>);

pub fn all(w: &mut Writer) -> Vec<String> {
    let instance = w.instance;
    let mut paragraphs = vec![];
    for step in &instance.steps {
        let has_nodes = matches!(step.op, Op::CreateGraph { .. });
        let mut opening = w.quotes.of(step.origin.span, has_nodes);
        if !opening.is_empty() {
            opening.insert(0, String::new());
        }
        let statements = statements(w, step);
        opening.extend(w.variables.take_declarations());
        paragraphs.push((opening, statements));
    }
    // Only now is it known what a new context needs for the steps within it.
    let mut lines = vec![];
    let mut paragraphs = instance.steps.iter().zip(paragraphs);
    while let Some((step, (opening, mut statements))) = paragraphs.next() {
        if let Some(together) = instance.together_at(step.index) {
            let rest = paragraphs.by_ref().take(together.steps().len() - 1);
            let all = Vec::from_iter([(step, (opening, statements))].into_iter().chain(rest));
            lines.extend(write_together(w, &all));
            continue;
        }
        statements.extend(contexts::open_new_context(w, step));
        if step.thread != ThreadId::MAIN {
            statements.insert(0, format!("{}.run([&] {{", thread_name(w, step.thread)));
            statements.push("});".into());
        }
        lines.extend(opening);
        lines.extend(processes::run_in(
            w,
            instance.topology.context(step.context).process,
            statements,
        ));
        lines.extend(processes::share_ticket(w, step));
    }
    lines
}

/// The declarations of all the rounds, and then the rounds, which start at once.
fn write_together(w: &mut Writer, steps: &[(&Step, Paragraph)]) -> Vec<String> {
    let (mut lines, mut starts, mut waits) = (vec![String::new()], vec![], vec![]);
    for round in steps.chunk_by(|(one, _), (other, _)| one.thread == other.thread) {
        let thread = thread_name(w, round[0].0.thread);
        starts.push(format!("{thread}.start([&] {{"));
        for (_, (opening, statements)) in round {
            let opening = opening.iter().filter(|line| !line.is_empty()).cloned();
            let (comments, declarations): (Vec<_>, Vec<_>) =
                opening.partition(|it| it.starts_with("//"));
            lines.extend(declarations);
            starts.extend(comments.into_iter().chain(statements.iter().cloned()));
        }
        starts.push("});".into());
        waits.push(format!("{thread}.wait();"));
    }
    lines.extend(processes::run_in(
        w,
        ProcessId::MAIN,
        [starts, waits].concat(),
    ));
    lines
}

fn statements(w: &mut Writer, step: &Step) -> Vec<String> {
    w.draft = StepDraft::new(step.context, step.errors.clone());
    let switch = contexts::enter(w, step.context, step.thread);
    let want = if let Op::Expect { want, .. } = &step.op {
        want.as_ref()
    } else {
        None
    };
    let is_in_a_round = w.instance.together_at(step.index).is_some();
    for action in w.lowered.actions(w.instance, step).iter() {
        let is_staged = matches!(
            action,
            Action::Fill(..) | Action::Read(Reading::Contents { .. })
        );
        let takes_turns = is_staged && is_in_a_round;
        if takes_turns {
            w.draft.line("staging_turn.lock();");
        }
        actions::write(w, action, want);
        if takes_turns {
            w.draft.line("staging_turn.unlock();");
        }
    }
    if w.draft.may_succeed() {
        w.memory.note(w.instance, step);
        pages::emulate(w, step);
    }
    let api = w.instance.api;
    let checked = w.draft.take_checked(|code| text::result(api, code));
    let lines = Vec::from_iter(switch.into_iter().chain(checked));
    // A thread's or a process's job is a scope already, unless it holds a whole round.
    let has_a_job = step.thread != ThreadId::MAIN || processes::has_others(w.instance);
    if step.thread != ThreadId::MAIN {
        thread_name(w, step.thread);
    }
    if w.draft.has_locals() && (is_in_a_round || !has_a_job) {
        return [vec!["{".into()], lines, vec!["}".into()]].concat();
    }
    lines
}

fn thread_name(w: &mut Writer, thread: ThreadId) -> String {
    let (identifier, is_new) = w.variables.identifier(
        Variable::Thread(thread),
        &w.instance.names.threads[thread.0],
    );
    if is_new {
        w.prologue.add(format!("HostThread {identifier};"));
    }
    identifier
}

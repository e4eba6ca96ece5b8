//! Reads the expressions that use what only a run knows: saved values, addresses and pitches.
//!
//! Each such name, with its path, becomes an input of the expression. The expression is tried on
//! sample inputs, so that a mistake in it is a diagnostic and not a failure on a GPU.

use std::sync::Arc;

use minijinja::Value;
use minijinja::value::ValueKind;

use super::saved::{describe_place, saved_place, saved_term};
use super::scalar::{plain, split_path};
use crate::catalogue::Constant;
use crate::plan::resolve::state::Referent;
use crate::plan::resolve::{Resolved, Resolver, Stop, mistake};
use crate::plan::{Computation, RawArgument, Region, Term, input_name};
use crate::spec::expression::{Expression, Lookup, to_text};
use crate::spec::scalars::{NameOrNumber, Word, wrong_value};
use crate::spec::token::{Token, is_variable, tokenize};
use crate::spec::words::MemoryKind;
use crate::spec::{Diagnostic, Span, limits, names, nearest, quote};

/// A scalar that uses what only a run knows.
pub enum RunTime {
    /// One name and its path, with any index evaluated.
    Name(Arc<str>),
    Computed(Computation<RawArgument>),
}

/// A name and its path in an expression, and the bytes of the expression that they take up.
struct Mention {
    spelling: Arc<str>,
    bytes: std::ops::Range<usize>,
}

/// The scalar's text with its `{{ }}` evaluated, or else the inside of a lone `{{ }}` that only a
/// run can evaluate.
pub fn written(r: &Resolver, scalar: &NameOrNumber) -> Resolved<Arc<str>> {
    if let Word::Template(formula) = &scalar.word
        && let Some(source) = formula.expression.source()
        && !is_known_now(r, &formula.expression)
    {
        return Ok(source.into());
    }
    Ok(scalar.word.get(r.scope)?)
}

fn is_known_now(r: &Resolver, expression: &Expression) -> bool {
    expression.names().iter().all(|name| r.scope.defines(name))
}

/// Gives nothing for a number, a constant or a plain name.
pub fn read(r: &Resolver, scalar: &NameOrNumber) -> Resolved<Option<RunTime>> {
    if let (Word::Plain(_), Ok(number)) = (&scalar.word, &scalar.number)
        && is_known_now(r, &number.0.expression)
    {
        return Ok(None);
    }
    let (text, span) = (written(r, scalar)?, scalar.word.span());
    // A name may hold a `-`.
    let (head, path) = split_path(&text);
    let is_one_word = !path.contains(|it: char| !it.is_alphanumeric() && !"._[]".contains(it));
    let is_a_name = is_one_word && head.contains('-') && r.namespace.get(head).is_some();
    if is_a_name || text.len() > limits::EXPRESSION_BYTES {
        return Ok(None);
    }
    Ok(match &mentions(r, &text, span)?[..] {
        [] => None,
        [only] if only.bytes.len() == text.trim().len() => {
            let is_as_written = scalar.word.get(r.scope).is_ok_and(|it| it == only.spelling);
            r.scope.has_missed_a_name.set(false);
            (!is_as_written).then(|| RunTime::Name(only.spelling.clone()))
        }
        // `a-b` with an unknown part is more likely a misspelt name than a subtraction.
        _ if names::is_name(&text) && text.split('-').any(|it| is_unknown(r, it)) => None,
        _ => Some(RunTime::Computed(compile(r, scalar)?)),
    })
}

fn is_unknown(r: &Resolver, name: &str) -> bool {
    names::is_identifier(name) && !r.scope.defines(name) && r.namespace.get(name).is_none()
}

/// An expression that gives a number, or true or false.
pub fn compile(r: &Resolver, scalar: &NameOrNumber) -> Resolved<Computation<RawArgument>> {
    let (text, span) = (written(r, scalar)?, scalar.word.span());
    let (mut source, mut copied, mut inputs) = (String::new(), 0, vec![]);
    for Mention { spelling, bytes } in mentions(r, &text, span)? {
        source += &text[copied..bytes.start];
        source += &input_name(inputs.len());
        copied = bytes.end;
        inputs.push((spelling.clone(), input(r, &spelling, span)?));
    }
    let expression = Expression::bare(&(source + &text[copied..]), span).map_err(|problem| {
        // The mistake is shown in the author's words, if it is in those too.
        Expression::bare(&text, span).err().unwrap_or(problem)
    })?;
    let mut fixed = vec![];
    for name in expression.names() {
        if (0..inputs.len()).all(|index| input_name(index) != name) {
            fixed.push((name.clone(), fixed_value(r, &name, span)?));
        }
    }
    let computation = Computation {
        text,
        expression,
        fixed,
        inputs,
    };
    try_out(&computation, span)?;
    Ok(computation)
}

fn fixed_value(r: &Resolver, name: &str, span: Span) -> Resolved<Value> {
    let own = r.scope.defines(name).then(|| r.scope.lookup(name));
    let constant = Constant::named(name).map(|it| it.value().into());
    if let Some(value) = own.flatten().or(constant) {
        return Ok(value);
    }
    if r.namespace.has_lost(name) || r.progress.has_lost(name) {
        return Err(Stop::Consequence);
    }
    let is_saved = |it| matches!(it, Referent::Saved(_));
    let mut known = r.namespace.candidates(is_saved);
    known.extend(r.scope.case.vars.iter().map(|var| &*var.name));
    let constants = Constant::all().map(|it| -> &str { it.name() });
    let problem = Diagnostic::new(span, format!("unknown name {}", quote(name)))
        .label("not a saved value, an axis, a var, a fact or a constant");
    let problem = match nearest(name, known.into_iter().chain(constants)) {
        Some(near) => problem.help(format!("did you mean `{near}`?")),
        None => problem.help("save it in an earlier `call`; text goes in quotes"),
    };
    Err(Stop::BadField(problem.into()))
}

/// Evaluates it on sample inputs. One set of those may divide by zero, so there are two.
fn try_out(computation: &Computation<RawArgument>, span: Span) -> Resolved<()> {
    let samples = |start: u64| {
        let inputs = computation.inputs.iter().zip(1..);
        inputs.map(move |((_, input), place): (_, u64)| match input {
            Term::SavedText(_) => Value::from("12"),
            _ => Value::from(start * place + 1),
        })
    };
    let first = computation.evaluate(samples(1), span);
    let value = first.or_else(|_| computation.evaluate(samples(1 << 32), span))?;
    if !matches!(value.kind(), ValueKind::Number | ValueKind::Bool) {
        let message = "this expression gives no number, and neither true nor false";
        return mistake(span, message, "compare it with something");
    }
    let names = computation.bindings(samples(1));
    if computation.expression.compares_text_with_a_number(&names) {
        let message = "this compares text with a number, and those are never equal";
        return mistake(span, message, "put text in quotes, and a number in none");
    }
    Ok(())
}

/// The names of earlier steps in an expression.
fn mentions(r: &Resolver, text: &str, span: Span) -> Resolved<Vec<Mention>> {
    let tokens = tokenize(text);
    let word = |index: usize| tokens.get(index).map_or("", |token| token.text);
    let (mut found, mut next) = (vec![], 0);
    while let Some(token) = tokens.get(next) {
        next += 1;
        if !is_variable(&tokens, next - 1) || !is_of_a_step(r, token.text, word(next) == ".", span)?
        {
            continue;
        }
        let mut spelling = token.text.to_owned();
        while let Some((part, length)) = path_part(r, text, &tokens[next..], span)? {
            spelling += &part;
            next += length;
        }
        found.push(Mention {
            spelling: spelling.into(),
            bytes: token.start..tokens[next - 1].end(),
        });
    }
    Ok(found)
}

/// A saved value hides a fact. Anything else that a step names is hidden by a fact or a var.
fn is_of_a_step(r: &Resolver, name: &str, has_path: bool, span: Span) -> Resolved<bool> {
    let is_local = r.scope.locals.iter().any(|(local, _)| **local == *name);
    let is_variable = is_local || r.scope.case.has_variable(name);
    match r.namespace.get(name) {
        None | Some(Referent::Reserved) => Ok(false),
        Some(Referent::Saved(_)) if is_variable && !has_path => {
            let message = format!("`{name}` is both a saved value and a variable");
            mistake(span, message, "rename one")
        }
        Some(Referent::Saved(_) | Referent::Refused | Referent::Lost) => Ok(true),
        Some(_) => Ok(has_path || !r.scope.defines(name)),
    }
}

/// The `.FIELD` or `[INDEX]` that the tokens start with, and how many of them it takes.
fn path_part(
    r: &Resolver,
    text: &str,
    tokens: &[Token],
    span: Span,
) -> Resolved<Option<(String, usize)>> {
    let close = tokens.iter().position(|token| token.text == "]");
    Ok(match (tokens, close) {
        ([dot, field, ..], _) if dot.text == "." => Some((format!(".{}", field.text), 2)),
        ([open, ..], Some(close)) if open.text == "[" => {
            let inside = &text[open.end()..tokens[close].start];
            if inside.contains(':') {
                return Ok(None);
            }
            let index = Expression::bare(inside, span)?.evaluate(r.scope, span)?;
            if !index.is_number() {
                return Err(wrong_value("an index", &index, span).into());
            }
            Some((format!("[{}]", to_text(&index)), close + 1))
        }
        _ => None,
    })
}

fn input(r: &Resolver, spelling: &str, span: Span) -> Resolved<Term<RawArgument>> {
    let (head, path) = split_path(spelling);
    let referent = r.find().pick(&plain(head, span), "a value", Some)?;
    let is_pitched = |region| r.buffers().kind(region) == MemoryKind::Pitched;
    Ok(Term::Scalar(match (referent, path) {
        (Referent::Saved(_), _) => {
            let saved = &r.instance.saved;
            return match saved_term(saved, saved_place(r, spelling, span)?) {
                Term::SavedBytes(place) => {
                    let value = describe_place(&saved[place.id.0], &place);
                    let help = format!("name one part of it, as in `{spelling}.FIELD`");
                    mistake(span, format!("an expression cannot use {value}"), help)
                }
                term => Ok(term),
            };
        }
        (Referent::Buffer(it), ".pitch") if is_pitched(it) => RawArgument::Pitch(it.buffer),
        (Referent::Buffer(Region::NULL), "") => RawArgument::Null,
        (Referent::Buffer(region), "") => RawArgument::Address(region),
        (Referent::Handle(handle), "") => handle.into(),
        (Referent::Device, "") => RawArgument::Device,
        _ => {
            let message = format!("an expression cannot use {}", quote(spelling));
            let help =
                "it may use saved values, addresses, handles, and a pitched buffer's `.pitch`";
            return mistake(span, message, help);
        }
    }))
}

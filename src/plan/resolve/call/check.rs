//! `expect: {value}` and `expect: {that}`.

use std::sync::Arc;
use std::time::Duration;

use super::argument::{ArgumentReader, check_keys, expect_scalar, for_api};
use super::computed::{self, RunTime};
use super::saved::{describe_place, is_untyped_word, saved_place, saved_term, unnamed};
use super::scalar::{Evaluation, check_not_a_variable, evaluate, named, plain, split_path};
use super::signature::{Parameter, Takes};
use crate::plan::resolve::state::Referent;
use crate::plan::resolve::{Resolved, Resolver, mistake, optional};
use crate::plan::{Query, RawArgument, Region, SavedPlace, Term, ValueCheck, ValueTest};
use crate::spec::scalars::{NameOrNumber, Time};
use crate::spec::steps::call::CallArgument;
use crate::spec::steps::expect::{ExpectThat, ExpectValue};
use crate::spec::values::RegexField;
use crate::spec::{Named, Span};

type Test = ValueTest<RawArgument>;

const TESTS: [&str; 5] = ["not", "at_least", "at_most", "one_of", "matches"];

pub fn value_query(r: &mut Resolver, written: &ExpectValue) -> Resolved<Query> {
    r.here.forbid_error("expect: {value}")?;
    let span = written.value.span();
    let place = saved_place(r, &written.value.get(r.scope)?, span)?;
    let name = format!("{}{}", r.instance.saved[place.id.0].name, place.path);
    let subject = Subject {
        term: saved_term(&r.instance.saved, place.clone()),
        place,
        span,
    };
    let test = subject.test(r, &written.is)?;
    query(r, name.into(), subject.term, test, &written.eventually)
}

/// Gives nothing for a condition that is true whatever the machine does, so that it makes no pass.
pub fn condition_query(r: &mut Resolver, written: &ExpectThat) -> Resolved<Option<Query>> {
    r.here.forbid_error("expect: {that}")?;
    let condition = computed::compile(r, &written.that)?;
    let is_settled = condition.inputs.is_empty() && !r.scope.depends_on_the_machine.get();
    let holds = is_settled && condition.evaluate([], written.that.word.span())?.is_true();
    let name = condition.text.clone();
    let subject = Term::Computed(Box::new(condition));
    let query = query(r, name, subject, ValueTest::IsTrue, &written.eventually)?;
    Ok((!holds).then_some(query))
}

fn query(
    r: &Resolver,
    name: Arc<str>,
    subject: Term<RawArgument>,
    test: Test,
    eventually: &Option<Time>,
) -> Resolved<Query> {
    let timeout = optional(eventually, |time| time.get(r.scope))?;
    let check = ValueCheck {
        name,
        subject,
        test,
        timeout: Duration::from_nanos(timeout.unwrap_or(0)),
    };
    let mut places = check.leaves().into_iter().filter_map(Term::place);
    match eventually {
        Some(time) if !places.any(|place| r.instance.saved[place.id.0].is_counter) => {
            let message = "only a counter changes while the host waits";
            mistake(time.0.span, message, "remove `eventually`")
        }
        _ => Ok(Query::Saved(Box::new(check))),
    }
}

/// The saved value that an `is` is about.
struct Subject {
    term: Term<RawArgument>,
    place: SavedPlace,
    span: Span,
}

impl Subject {
    fn describe(&self, r: &Resolver) -> String {
        describe_place(&r.instance.saved[self.place.id.0], &self.place)
    }

    fn test(&self, r: &mut Resolver, written: &CallArgument) -> Resolved<Test> {
        let written = for_api(r.scope.api, written)?;
        let CallArgument::Map(span, entries) = written else {
            return Ok(ValueTest::Equal(self.other(r, written)?));
        };
        check_keys(written, &TESTS, "`is`")?;
        let tests = entries.iter().map(|entry| self.entry(r, entry));
        let mut tests = tests.collect::<Resolved<Vec<_>>>()?;
        match tests.len() {
            0 => {
                let message = "with no bounds, this expectation cannot fail";
                mistake(*span, message, format!("give `{}`", TESTS.join("`, `")))
            }
            1 => Ok(tests.remove(0)),
            _ => Ok(ValueTest::All(tests)),
        }
    }

    fn entry(&self, r: &mut Resolver, entry: &Named<CallArgument>) -> Resolved<Test> {
        let written = for_api(r.scope.api, &entry.value)?;
        Ok(match (&*entry.name, &self.term, written) {
            ("not", ..) => ValueTest::Not(Box::new(self.test(r, written)?)),
            ("one_of", _, CallArgument::List(_, items)) if !items.is_empty() => {
                let tests = items.iter().map(|item| self.test(r, item));
                ValueTest::OneOf(tests.collect::<Resolved<_>>()?)
            }
            ("one_of", ..) => {
                let message = "`one_of` takes a list that is not empty";
                return mistake(written.span(), message, "write it like `[1, 2]`");
            }
            ("at_least", Term::Scalar(_), _) => ValueTest::AtLeast(self.other(r, written)?),
            ("at_most", Term::Scalar(_), _) => ValueTest::AtMost(self.other(r, written)?),
            ("matches", Term::SavedText(_), _) => {
                let word = expect_scalar(written, "a regex")?.word.clone();
                let regex = RegexField::Template(word).get(r.scope)?;
                if ["", "x", "\n0 A"].iter().all(|text| regex.is_match(text)) {
                    let help = "anchor it with `^` and `$`, or write `+` for `*`";
                    return mistake(written.span(), "this regex matches any text", help);
                }
                ValueTest::Matches(regex)
            }
            (key, ..) => {
                let message = format!("`{key}` does not apply to {}", self.describe(r));
                let help = "`matches` is for text, and `at_least` and `at_most` are for numbers";
                return mistake(entry.span, message, help);
            }
        })
    }

    /// What the value is compared with.
    fn other(&self, r: &mut Resolver, written: &CallArgument) -> Resolved<Term<RawArgument>> {
        let other = match (&self.term, written) {
            (Term::Scalar(_), _) => self.number(r, written)?,
            (_, CallArgument::Scalar(scalar)) => self.contents(r, scalar)?,
            _ => None,
        };
        match (other, &self.term) {
            (Some(other), _) if other.place() == Some(&self.place) => {
                let help = "compare it with another";
                mistake(written.span(), "a value always equals itself", help)
            }
            (Some(other), _) => Ok(other),
            (None, Term::SavedBytes(_)) => {
                let message = format!("an `expect` cannot compare {}", self.describe(r));
                let saved = &r.instance.saved[self.place.id.0];
                let text = format!("{}{}", saved.name, self.place.path);
                let help = format!("name one part of it, as in `{text}.FIELD` or `{text}.0`");
                mistake(self.span, message, help)
            }
            (None, term) => {
                let message = format!("this cannot be compared with {}", self.describe(r));
                let help = match (term, written) {
                    (_, CallArgument::List(..)) => "for a choice, write `{one_of: [...]}`",
                    (Term::SavedText(_), _) => {
                        "write text or another saved text; for digits, use `matches`"
                    }
                    _ => "write a number, a constant, a name or another saved value",
                };
                mistake(written.span(), message, help)
            }
        }
    }

    /// Text, or a saved value of the subject's kind.
    fn contents(&self, r: &Resolver, scalar: &NameOrNumber) -> Resolved<Option<Term<RawArgument>>> {
        let (text, span) = (computed::written(r, scalar)?, scalar.word.span());
        let (saved, is_pointer) = (&r.instance.saved, self.place.of_type.points_to_text());
        let other = match r.namespace.get(split_path(&text).0) {
            _ if is_pointer && ["nullptr", "0"].contains(&&*text) => {
                Term::Scalar(RawArgument::Null)
            }
            Some(Referent::Saved(_) | Referent::Lost | Referent::Refused) => {
                saved_term(saved, saved_place(r, &text, span)?)
            }
            _ if let Err(stop) = check_not_a_variable(r, &scalar.word) => return Err(stop),
            // An array would differ from these whatever it held.
            _ if &*text == "nullptr" || text.parse::<i128>().is_ok() => return Ok(None),
            _ => Term::Text(scalar.word.get(r.scope)?),
        };
        let fits = match (&self.term, &other) {
            (Term::SavedText(_), Term::Text(_) | Term::SavedText(_)) => true,
            (Term::SavedText(_), Term::Scalar(RawArgument::Null)) => true,
            (Term::SavedBytes(one), Term::SavedBytes(other)) => {
                one.size(saved) == other.size(saved)
            }
            _ => false,
        };
        Ok(fits.then_some(other))
    }

    fn number(
        &self,
        r: &mut Resolver,
        written: &CallArgument,
    ) -> Resolved<Option<Term<RawArgument>>> {
        use RawArgument::{Counter, Image, Indirect, List, PointerTo, Save, Struct, Text, Typed};
        let own = unnamed(self.place.of_type);
        let argument = match written {
            CallArgument::Scalar(scalar) => match computed::read(r, scalar)? {
                Some(RunTime::Computed(it)) => return Ok(Some(Term::Computed(Box::new(it)))),
                Some(RunTime::Name(name)) => Some(named(r, own, &name, written.span())?),
                None => word_of_any_kind(r, own, scalar)?,
            },
            CallArgument::List(_, items) if are_flags(r, own, items) => None,
            _ => return Ok(None),
        };
        let argument = match argument {
            Some(argument) => argument,
            None => ArgumentReader::new(r, None).read(own, written)?,
        };
        Ok(match argument {
            PointerTo(_) | Save(..) | Struct(_) | List(_) | Typed(..) | Indirect(_) => None,
            Text(_) | Image { .. } | Counter(_) => None,
            argument => Some(Term::Scalar(argument)),
        })
    }
}

/// Whether a list may be flags. One that holds a number is meant as a choice.
fn are_flags(r: &Resolver, own: Parameter, items: &[CallArgument]) -> bool {
    let is_a_number = |item: &CallArgument| match item {
        CallArgument::Scalar(scalar) => {
            matches!(evaluate(r, scalar, true), Ok(Evaluation::Number(_)))
        }
        _ => false,
    };
    matches!(own.takes(), Takes::Integer | Takes::Enum(_)) && !items.iter().any(is_a_number)
}

/// `as: u64` is how an address or a handle is saved from behind a `void*`, so such a value may be
/// compared with the name of either. Any address or handle may be compared with 0.
fn word_of_any_kind(
    r: &Resolver,
    own: Parameter,
    scalar: &NameOrNumber,
) -> Resolved<Option<RawArgument>> {
    if !own.takes().is_numeric() && scalar.word.plain() == Some("0") {
        return Ok(Some(RawArgument::Null));
    }
    if !is_untyped_word(own.of_type) {
        return Ok(None);
    }
    let Evaluation::Name(name) = evaluate(r, scalar, true)? else {
        return Ok(None);
    };
    if r.namespace.get(&name).is_none() {
        return Ok((&*name == "context").then_some(RawArgument::Context(r.here.context)));
    }
    let word = plain(&name, scalar.word.span());
    Ok(match r.find().pick(&word, "a value", Some)? {
        Referent::Buffer(Region::NULL) => Some(RawArgument::Null),
        Referent::Buffer(region) => Some(RawArgument::Address(region)),
        Referent::Handle(handle) => Some(handle.into()),
        _ => None,
    })
}

//! Saved values as C++: computing with them, and testing them.

use super::writer::Writer;
use super::{arguments, expression, pattern, text};
use crate::calls::Value;
use crate::catalogue::Shape;
use crate::plan::{Computation, SavedPlace, Term, ValueCheck, ValueTest, input_name};

/// Fills a place that a call takes as an argument.
pub fn compute(w: &mut Writer, place: &SavedPlace, term: &Term<Value>) {
    let whole = arguments::saved(w, &SavedPlace::whole(place.id, place.of_type));
    let (of_type, value) = (text::type_name(place.of_type), of_term(w, term));
    w.draft.line(format!(
        "store<{of_type}>(&{whole}, {}, {value}, __LINE__);",
        place.offset
    ));
}

pub fn expect(w: &mut Writer, check: &ValueCheck<Value>) {
    if !check.timeout.is_zero() {
        let condition = condition_of(w, &check.subject, &check.test);
        let time = check.timeout.as_nanos();
        w.draft
            .line(format!("wait_for({time}, [&] {{ return {condition}; }});"));
    }
    for test in check.test.parts() {
        let line = match comparison_of(w, &check.subject, test) {
            Some((actual, relation, other)) => {
                format!("EXPECT({actual}, {relation}, {other});")
            }
            None => format!("EXPECT_THAT({});", condition_of(w, &check.subject, test)),
        };
        w.draft.line(line);
    }
}

/// The two sides of a test that only compares numbers, whose failure can then show the value.
fn comparison_of(
    w: &mut Writer,
    subject: &Term<Value>,
    test: &ValueTest<Value>,
) -> Option<(String, &'static str, String)> {
    let Term::Scalar(Value::Saved(place)) = subject else {
        return None;
    };
    let (relation, other) = match test {
        ValueTest::Equal(other) => ("==", other),
        ValueTest::Not(inner) if let ValueTest::Equal(other) = &**inner => ("!=", other),
        ValueTest::AtLeast(other) => (">=", other),
        ValueTest::AtMost(other) => ("<=", other),
        _ => return None,
    };
    let actual = match place.of_type.shape() {
        Shape::Handle | Shape::Pointer(_) | Shape::Callback => of_term(w, subject),
        _ => arguments::saved(w, place),
    };
    let is_single = place.of_type.shape() == Shape::Float && place.of_type.size() == 4;
    let other = match of_term(w, other) {
        other if is_single => format!("float({other})"),
        other => other,
    };
    Some((actual, relation, other))
}

fn condition_of(w: &mut Writer, subject: &Term<Value>, test: &ValueTest<Value>) -> String {
    if let Some((actual, relation, other)) = comparison_of(w, subject, test) {
        return format!("(as_number({actual}) {relation} as_number({other}))");
    }
    let mut joined = |tests: &[_], operator| {
        let parts = Vec::from_iter(tests.iter().map(|it| condition_of(w, subject, it)));
        format!("({})", parts.join(operator))
    };
    match (test, subject) {
        (ValueTest::OneOf(tests), _) => joined(tests, " || "),
        (ValueTest::All(tests), _) => joined(tests, " && "),
        (ValueTest::Not(test), _) => format!("!{}", condition_of(w, subject, test)),
        (ValueTest::Matches(regex), _) => {
            let pattern = text::string(&pattern::translate(regex));
            format!("has_match({}, {pattern})", of_term(w, subject))
        }
        (ValueTest::Equal(Term::Scalar(_)), Term::SavedText(place)) => {
            format!("({} == nullptr)", arguments::saved(w, place))
        }
        (ValueTest::Equal(other), _) => {
            format!("({} == {})", of_term(w, subject), of_term(w, other))
        }
        _ => format!("truth({})", of_term(w, subject)),
    }
}

fn of_term(w: &mut Writer, term: &Term<Value>) -> String {
    match term {
        Term::Scalar(value @ (Value::Number(_) | Value::Float(_) | Value::Flags(_))) => {
            arguments::scalar(w, value, None)
        }
        Term::Scalar(value) => format!("as_number({})", arguments::scalar(w, value, None)),
        Term::Text(words) => text::string(words),
        Term::SavedText(place) => format!("text_of({}, __LINE__)", arguments::saved(w, place)),
        Term::SavedBytes(place) => format!("bytes_of({})", arguments::saved(w, place)),
        Term::Computed(computation) => of_computation(w, computation),
    }
}

fn of_computation(w: &mut Writer, computation: &Computation<Value>) -> String {
    let inputs = computation.inputs.iter().enumerate();
    let mut names =
        Vec::from_iter(inputs.map(|(at, (_, it))| (input_name(at), Some(of_term(w, it)))));
    names.extend(
        computation
            .fixed
            .iter()
            .map(|(name, it)| (name.clone(), expression::literal(it))),
    );
    let code = |name: &str| names.iter().find(|(it, _)| **it == *name)?.1.clone();
    let source = computation.expression.source().unwrap_or(&computation.text);
    expression::translate(source, &code)
        .unwrap_or_else(|| format!("not_exported({})", text::string(&computation.text)))
}

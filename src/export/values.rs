//! Saved values as C++: computing with them, and testing them.

use super::writer::Writer;
use super::{expression, pattern, text};
use crate::calls::Value;
use crate::catalogue::Shape;
use crate::plan::{Computation, SavedPlace, Term, ValueCheck, ValueTest, input_name};

impl Writer<'_> {
    /// Fills a place that a call takes as an argument.
    pub fn compute(&mut self, place: &SavedPlace, term: &Term<Value>) {
        let whole = self.saved(&SavedPlace::whole(place.id, place.of_type));
        let (of_type, value) = (text::type_name(place.of_type), self.term(term));
        self.draft.line(format!(
            "store<{of_type}>(&{whole}, {}, {value}, __LINE__);",
            place.offset
        ));
    }

    pub fn expect_value(&mut self, check: &ValueCheck<Value>) {
        if !check.timeout.is_zero() {
            let condition = self.condition(&check.subject, &check.test);
            let time = check.timeout.as_nanos();
            self.draft
                .line(format!("wait_for({time}, [&] {{ return {condition}; }});"));
        }
        for test in check.test.parts() {
            let line = match self.comparison(&check.subject, test) {
                Some((actual, relation, other)) => {
                    format!("EXPECT({actual}, {relation}, {other});")
                }
                None => format!("EXPECT_THAT({});", self.condition(&check.subject, test)),
            };
            self.draft.line(line);
        }
    }

    /// The two sides of a test that only compares numbers, whose failure can then show the value.
    fn comparison(
        &mut self,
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
            Shape::Handle | Shape::Pointer(_) | Shape::Callback => self.term(subject),
            _ => self.saved(place),
        };
        let is_single = place.of_type.shape() == Shape::Float && place.of_type.size() == 4;
        let other = match self.term(other) {
            other if is_single => format!("float({other})"),
            other => other,
        };
        Some((actual, relation, other))
    }

    fn condition(&mut self, subject: &Term<Value>, test: &ValueTest<Value>) -> String {
        if let Some((actual, relation, other)) = self.comparison(subject, test) {
            return format!("(as_number({actual}) {relation} as_number({other}))");
        }
        let mut joined = |tests: &[_], operator| {
            let parts = Vec::from_iter(tests.iter().map(|it| self.condition(subject, it)));
            format!("({})", parts.join(operator))
        };
        match (test, subject) {
            (ValueTest::OneOf(tests), _) => joined(tests, " || "),
            (ValueTest::All(tests), _) => joined(tests, " && "),
            (ValueTest::Not(test), _) => format!("!{}", self.condition(subject, test)),
            (ValueTest::Matches(regex), _) => {
                let pattern = text::string(&pattern::translate(regex));
                format!("has_match({}, {pattern})", self.term(subject))
            }
            (ValueTest::Equal(Term::Scalar(_)), Term::SavedText(place)) => {
                format!("({} == nullptr)", self.saved(place))
            }
            (ValueTest::Equal(other), _) => {
                format!("({} == {})", self.term(subject), self.term(other))
            }
            _ => format!("truth({})", self.term(subject)),
        }
    }

    fn term(&mut self, term: &Term<Value>) -> String {
        match term {
            Term::Scalar(value @ (Value::Number(_) | Value::Float(_) | Value::Flags(_))) => {
                self.scalar(value, None)
            }
            Term::Scalar(value) => format!("as_number({})", self.scalar(value, None)),
            Term::Text(words) => text::string(words),
            Term::SavedText(place) => format!("text_of({}, __LINE__)", self.saved(place)),
            Term::SavedBytes(place) => format!("bytes_of({})", self.saved(place)),
            Term::Computed(computation) => self.computation(computation),
        }
    }

    fn computation(&mut self, computation: &Computation<Value>) -> String {
        let inputs = computation.inputs.iter().enumerate();
        let mut names =
            Vec::from_iter(inputs.map(|(at, (_, it))| (input_name(at), Some(self.term(it)))));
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
}

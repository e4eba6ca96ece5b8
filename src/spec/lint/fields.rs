//! Collects the checks of each field, while a file is decoded.

use std::sync::LazyLock;

use regex::Regex;

use super::outline::{Check, Outline};
use crate::spec::Span;
use crate::spec::expression::Expression;

/// The checks that fields make, by each field's place.
#[derive(Default)]
pub struct FieldChecks(pub(super) Vec<(Span, Vec<Check>)>);

impl FieldChecks {
    /// Adds the checks within an expression or a template.
    pub fn add(&mut self, span: Span, expression: &Expression) {
        for part in expression.compiled_parts() {
            self.extend(span, part.outline.checks.iter().cloned());
        }
    }

    /// Adds those that only a field with a bare expression makes: that of its result, if it is a
    /// condition; and those of the text that a template makes, which is evaluated in turn.
    pub fn add_bare(&mut self, span: Span, text: &str, compiled: &Expression, is_condition: bool) {
        let own = match compiled {
            Expression::Compiled(compiled) if is_condition => {
                return self.extend(span, compiled.outline.as_condition());
            }
            Expression::Name(name) if is_condition => Outline::new(name),
            Expression::Template(_) if let Some(text) = without_braces(text, span) => {
                Outline::new(&text)
            }
            _ => return,
        };
        let of_result = own.as_condition().filter(|_| is_condition);
        self.extend(span, own.checks.iter().cloned().chain(of_result));
    }

    fn extend(&mut self, span: Span, checks: impl Iterator<Item = Check>) {
        for check in checks {
            match self.0.last_mut() {
                Some((last, all)) if *last == span => all.push(check),
                _ => self.0.push((span, vec![check])),
            }
        }
    }
}

/// The expression that a template such as `'{{ os }}' == 'linux'` makes, if that is certain: each
/// `{{ }}` holds a name, and is in quotes or gives a number.
fn without_braces(template: &str, span: Span) -> Option<String> {
    static BRACES: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        let numbers = r"cuda|page_size|\w+_version|compute_capability|device_memory|attr\.\w+";
        [
            r#"['"]\{\{ *(\w+) *\}\}['"]"#.into(),
            format!(r"\{{\{{ *({numbers}) *\}}\}}"),
        ]
        .map(|pattern: String| Regex::new(&pattern).expect("the pattern is valid"))
    });
    let text = BRACES[0].replace_all(template, "($1 | string)");
    let text = BRACES[1].replace_all(&text, "($1)");
    (!text.contains("{{") && Expression::bare(&text, span).is_ok()).then(|| text.into_owned())
}

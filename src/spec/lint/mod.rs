//! Finds conditions and comparisons that can never mean what they say.
//!
//! minijinja takes values of different types to be unequal, and any text but the empty one to be
//! true. Such a mistake would drop a step or skip a case for ever, and say nothing. A comparison
//! that is only false, such as `cuda == 99`, is fine.
//!
//! `outline` reads the checks that an expression makes, and `fields` collects them. `inference`
//! works out the values that each operand can have, as a [`possible::Possible`], and `rules`
//! judges them.

mod fields;
mod inference;
mod outline;
mod possible;
mod rules;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

pub use self::fields::FieldChecks;
use self::inference::Inference;
pub use self::outline::{Check, Outline};
use super::case::Case;
use super::matrix::Matrix;
use super::{Diagnostic, Span, limits};

/// A check's place: that of its field, and its number within the field.
type CheckId = (Span, usize);

/// A check that makes no sense in one case.
pub struct Suspect {
    id: CheckId,
    problem: Diagnostic,
    /// Whether the check is a mistake even if another case makes sense of it.
    is_certain: bool,
}

/// Lints the cases of one file.
///
/// Cases share checks through anchors and the file's keys, and each may give the names only some of
/// their values. So a check is a mistake only if it makes sense in none of them.
#[derive(Default)]
pub struct Linter {
    sensible: HashSet<CheckId>,
    evaluations: usize,
}

impl Linter {
    /// Judges the checks that a case makes, in its file's fields and in its own.
    pub fn suspects(
        &mut self,
        case: &Case,
        file_matrix: &Matrix,
        fields: [&FieldChecks; 2],
    ) -> Vec<Suspect> {
        let mut inference = Inference::new(case, file_matrix, &mut self.evaluations);
        let mut suspects = vec![];
        for (span, checks) in fields.iter().flat_map(|it| &it.0) {
            for (index, check) in checks.iter().enumerate() {
                let id = (*span, index);
                let is_certain = rules::reads_a_var_without_braces(check, &mut inference);
                if !is_certain && self.sensible.contains(&id) {
                    continue;
                }
                match rules::judge(check, &mut inference, *span) {
                    None => _ = self.sensible.insert(id),
                    Some(problem) if suspects.len() < limits::DIAGNOSTICS => {
                        suspects.push(Suspect {
                            id,
                            problem,
                            is_certain,
                        });
                    }
                    Some(_) => {}
                }
            }
        }
        suspects
    }

    /// The mistakes among one case's suspects, once every case has been judged.
    pub fn mistakes(&self, suspects: Vec<Suspect>) -> impl Iterator<Item = Diagnostic> {
        let is_mistake =
            |suspect: &Suspect| suspect.is_certain || !self.sensible.contains(&suspect.id);
        suspects
            .into_iter()
            .filter(is_mistake)
            .map(|suspect| suspect.problem)
    }
}

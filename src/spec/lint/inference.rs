//! Works out the values that each name of a case, and each operand, can have.
//!
//! Where all the names in an operand have few values, minijinja evaluates it for each combination,
//! which sees through any filter, test or arithmetic. Elsewhere only its type is inferred.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;
use std::sync::Arc;

use super::outline::{Operand, Term};
use super::possible::{Possible, ValueType, is_formula};
use crate::spec::case::Case;
use crate::spec::expression::{Bindings, Expression, to_text};
use crate::spec::literal::Literal;
use crate::spec::matrix::Matrix;
use crate::spec::names::{BUILT_IN_AXES, Fact};
use crate::spec::steps::Operation;
use crate::spec::words::{Api, Keyword};
use crate::spec::{Span, limits};

/// An operand with more combinations than this is not evaluated.
const MOST_COMBINATIONS: usize = 4096;
/// The evaluations for one file, after which only types are inferred.
const MOST_EVALUATIONS: usize = 1_000_000;
/// 1 PiB, which no GPU comes near.
const MOST_DEVICE_MEMORY: f64 = (1_u64 << 50) as f64;

/// What is known of the names of one case.
pub struct Inference<'a> {
    case: &'a Case,
    /// A case may narrow the file's axes, and still speak of the values that it left out.
    file_matrix: &'a Matrix,
    counters: BTreeSet<&'a str>,
    known: HashMap<Arc<str>, Rc<Possible>>,
    depth: usize,
    evaluations: &'a mut usize,
}

impl<'a> Inference<'a> {
    /// `evaluations` counts those of the whole file.
    pub fn new(case: &'a Case, file_matrix: &'a Matrix, evaluations: &'a mut usize) -> Self {
        let counters = case.steps.all().filter_map(|step| match &step.operation {
            Operation::Repeat(repeat) => Some(repeat.counter()),
            _ => None,
        });
        Self {
            case,
            file_matrix,
            counters: counters.collect(),
            known: HashMap::new(),
            depth: 0,
            evaluations,
        }
    }

    pub fn operand(&mut self, operand: &Operand) -> Rc<Possible> {
        if let Term::Arithmetic(..) | Term::Call(_) = operand.term
            && let Ok(expression) = Expression::bare(&operand.spelling, Span::default())
            && let Some(values) = self.enumerate(&expression)
        {
            return Rc::new(values);
        }
        Rc::new(match &operand.term {
            Term::Name(name) => return self.name(name),
            Term::Any(value_type) => Possible::any(*value_type),
            Term::Attribute(name) => Possible {
                is_version: name.starts_with("compute_capability"),
                ..Possible::whole()
            },
            Term::Literal(literal) => Possible::literal(*literal),
            Term::Text(text) => Possible::text([&**text]),
            Term::OneOf(operands) => self.union(operands),
            Term::List(items) => Possible::list(self.union(items)),
            Term::Arithmetic(operands, operators) => self.arithmetic(operands, operators),
            Term::Call(filter) => match &**filter {
                "int" | "round" | "length" | "count" => Possible::whole(),
                "lower" | "upper" | "string" | "trim" | "replace" | "join" => {
                    Possible::any(ValueType::Text)
                }
                _ => Possible::any(ValueType::Unknown),
            },
        })
    }

    fn arithmetic(&mut self, operands: &[Arc<Operand>], operators: &[&str]) -> Possible {
        let has = |some: &[&str]| operators.iter().any(|operator| some.contains(operator));
        if has(&["~"]) {
            return Possible::any(ValueType::Text);
        }
        let all = self.union(operands);
        let are_numbers = all.types.iter().all(|each| each.is_numeric());
        // `+` and `*` work on text and lists too.
        if !are_numbers && !has(&["-", "/", "//", "%", "**"]) {
            return Possible::any(ValueType::Unknown);
        }
        let outermost = operators.last().filter(|_| !has(&["+", "-"]));
        let divisor = match operands.last().map(|last| &last.term) {
            Some(Term::Literal(literal)) => literal.number().filter(|&number| number > 0.0),
            _ => None,
        };
        let divides_memory =
            operands.len() == 2 && self.operand(&operands[0]).built_in == Some("device_memory");
        let bounds = divisor.and_then(|divisor| match *outermost? {
            "%" => Some((0.0..divisor, "a remainder is from 0 to below its divisor")),
            "/" | "//" if divides_memory => {
                let help = "this counts what it is divided by, so leave the number's unit out";
                Some((f64::MIN..MOST_DEVICE_MEMORY / divisor, help))
            }
            _ => None,
        });
        Possible {
            has_fractions: outermost != Some(&"//")
                && (all.has_fractions || !are_numbers || has(&["/", "**"])),
            is_version: all.is_version,
            bounds,
            ..Possible::whole()
        }
    }

    fn union(&mut self, operands: &[Arc<Operand>]) -> Possible {
        let mut union = Possible::default();
        for operand in operands {
            union.add(&self.operand(operand));
        }
        union
    }

    /// Every value of the expression, if every value of each of its names is known.
    fn enumerate(&mut self, expression: &Expression) -> Option<Possible> {
        let names = expression.names();
        let inputs: Vec<_> = names.iter().map(|name| self.name(name)).collect();
        let domains = inputs.iter().map(|input| input.domain());
        let domains: Vec<_> = domains.collect::<Option<_>>()?;
        let combinations = domains.iter().map(Vec::len).fold(1, usize::saturating_mul);
        if combinations > MOST_COMBINATIONS || names.is_empty() {
            return None;
        }
        *self.evaluations += combinations;
        if *self.evaluations > MOST_EVALUATIONS {
            return None;
        }
        let mut all = Possible::default();
        for mut rest in 0..combinations {
            let mut bindings = vec![];
            for (name, domain) in names.iter().zip(&domains) {
                bindings.push((name.clone(), domain[rest % domain.len()].clone()));
                rest /= domain.len();
            }
            // An instance for which it fails is a mistake of its own.
            if let Ok(value) = expression.evaluate(&Bindings(bindings), Span::default()) {
                all.add(&Possible::value(&value));
            }
        }
        let is_of_built_ins = inputs.iter().all(|input| input.is_of_built_ins);
        (!all.is_unknown()).then_some(Possible {
            is_of_built_ins,
            is_computed: true,
            is_version: inputs.iter().any(|input| input.is_version),
            // An author may have cut the words down that these numbers come from.
            has_other_numbers: !is_of_built_ins && !all.numbers().is_empty(),
            ..all
        })
    }

    fn name(&mut self, name: &Arc<str>) -> Rc<Possible> {
        if let Some(known) = self.known.get(name) {
            return known.clone();
        }
        let unknown = Rc::new(Possible::any(ValueType::Unknown));
        if self.depth >= limits::DEPTH {
            return unknown;
        }
        // A name that is defined in terms of itself meets this entry.
        self.known.insert(name.clone(), unknown);
        self.depth += 1;
        let possible = Rc::new(self.definitions(name));
        self.depth -= 1;
        self.known.insert(name.clone(), possible.clone());
        possible
    }

    /// The union of all that gives the name a value.
    fn definitions(&mut self, name: &str) -> Possible {
        let case = self.case;
        let mut all = Possible::default();
        let axes = case.grid.axes.iter().chain(&self.file_matrix.axes);
        for axis in axes.filter(|axis| *axis.name == *name) {
            for value in axis.value.iter() {
                all.add(&Possible::spelled(&value.spelling));
            }
        }
        let var = case.var_indices.get(name).map(|&index| &case.vars[index]);
        let settings = case.controls.iter().flat_map(|control| &control.set.0);
        let settings = settings.filter(|var| *var.name == *name);
        for var in var.into_iter().chain(settings) {
            all.add(&self.var(&var.value.expression));
        }
        if self.counters.contains(name) {
            all.add(&Possible::whole());
        }
        let fact = Fact::from_word(name).filter(|_| !case.has_variable(name));
        if let Some(fact) = fact {
            all.add(&Possible::fact(fact));
        }
        if name == "api" {
            all.add(&Possible::text(Api::words()));
        }
        let axis = BUILT_IN_AXES.into_iter().find(|&axis| axis == name);
        if let Some(built_in) = axis.or(fact.map(Fact::word)) {
            all.built_in = Some(built_in);
            all.is_of_built_ins = true;
            all.is_version = built_in.ends_with("_version")
                || ["cuda", "compute_capability"].contains(&built_in);
        }
        if all.types.is_empty() {
            all.types.insert(ValueType::Unknown);
        }
        all
    }

    /// The values of a var. One whose text spells a literal has that literal's value.
    fn var(&mut self, expression: &Expression) -> Rc<Possible> {
        let possible = match expression {
            Expression::Constant(value) => return Rc::new(Possible::spelled(&to_text(value))),
            Expression::Name(name) => return self.name(name),
            Expression::List(items) => {
                let mut all = Possible::default();
                items.iter().for_each(|item| all.add(&self.var(item)));
                return Rc::new(Possible::list(all));
            }
            Expression::Compiled(compiled) => self.operand(&compiled.outline.result),
            Expression::Template(parts) => match self.enumerate(expression) {
                Some(values) => Rc::new(values),
                None => return Rc::new(template(parts)),
            },
        };
        let is_literal = |word: &Arc<str>| matches!(Literal::parse(word), Ok(Some(_)));
        if possible.has_other_text || possible.words.iter().any(is_literal) {
            Rc::new(Possible::any(ValueType::Unknown))
        } else {
            possible
        }
    }
}

/// The values of text with `{{ }}` in it: text, if its fixed parts rule a literal out.
fn template(parts: &[Expression]) -> Possible {
    let spell = |part: &Expression| match part {
        Expression::Constant(value) => to_text(value),
        _ => "0".into(),
    };
    let example = parts.iter().map(spell).collect::<Vec<_>>().concat();
    let starts_a_word =
        example.starts_with(|first: char| first.is_alphabetic() && !"tfoTFO".contains(first));
    if starts_a_word || is_formula(&example) {
        Possible {
            has_other_text: true,
            ..Possible::text([&*example])
        }
    } else {
        Possible::any(ValueType::Unknown)
    }
}

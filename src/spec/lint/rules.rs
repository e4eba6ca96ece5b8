//! The ways in which a check can make no sense, and the words for each.

use std::sync::Arc;

use super::inference::Inference;
use super::outline::{Check, Operand, Relation, Term};
use super::possible::{Possible, ValueType, is_condition, is_formula};
use crate::spec::diagnostic::{nearest, quote};
use crate::spec::literal::{self, Literal};
use crate::spec::{Diagnostic, Span};

const NEEDS_BRACES: &str = "a var is text unless its expression is in `{{ }}`";

/// An operand, and the values that it can have in one case.
#[derive(Clone, Copy)]
struct Side<'a> {
    operand: &'a Operand,
    values: &'a Possible,
}

impl<'a> Side<'a> {
    fn new(operand: &'a Operand, values: &'a Possible) -> Self {
        Self { operand, values }
    }

    fn quoted(self) -> String {
        quote(&self.operand.spelling)
    }

    fn is_name(self) -> bool {
        matches!(self.operand.term, Term::Name(_))
    }

    /// The number that it is, if it is written out here or in a var.
    fn constant(self) -> Option<f64> {
        let is_constant = self.values.number_bits.len() == 1
            && self.values.types.len() == 1
            && !self.values.has_other_numbers
            && !self.values.is_of_built_ins;
        is_constant.then(|| self.values.numbers()[0])
    }

    /// Whether it is a var such as `half: size // 2`, which is text.
    fn is_var_without_braces(self) -> bool {
        self.is_name() && self.values.words.iter().any(|word| is_formula(word))
    }

    /// Whether all its values are known words.
    fn is_only_words(self) -> bool {
        self.values.is_only(ValueType::Text) && !self.values.has_other_text
    }

    /// Whether a word that it never has is a mistake, whatever that word. An author may keep a name
    /// with one word as a switch to edit.
    fn has_all_its_words(self) -> bool {
        self.values.is_of_built_ins || self.values.words.len() > 1
    }

    fn nouns(self) -> String {
        let nouns: Vec<_> = self.values.types.iter().map(|each| each.noun()).collect();
        nouns.join(" or ")
    }

    /// minijinja takes `true` for 1 and `false` for 0.
    fn may_be_zero_or_one(self) -> bool {
        let numbers = self.values.numbers();
        self.values.has_other_numbers || numbers.contains(&0.0) || numbers.contains(&1.0)
    }
}

/// Whether the check reads a var that lacks its `{{ }}`, which is a mistake in any case.
pub fn reads_a_var_without_braces(check: &Check, inference: &mut Inference) -> bool {
    let operands = match check {
        Check::Comparison(left, _, right) => vec![left, right],
        Check::Truth(operand) | Check::Condition(operand) => vec![operand],
        _ => vec![],
    };
    operands.into_iter().any(|operand| {
        matches!(operand.term, Term::Name(_))
            && Side::new(operand, &inference.operand(operand)).is_var_without_braces()
    })
}

/// What is wrong with the check in this case, if anything is.
pub fn judge(check: &Check, inference: &mut Inference, span: Span) -> Option<Diagnostic> {
    let problem = |message: String, help: &str| Diagnostic::new(span, message).help(help);
    match check {
        Check::Comparison(left, relation, right) => {
            let values = [left, right].map(|operand| inference.operand(operand));
            let (left, right) = (Side::new(left, &values[0]), Side::new(right, &values[1]));
            comparison(left, *relation, right, span)
        }
        Check::Truth(operand) | Check::Condition(operand) => {
            let values = &inference.operand(operand);
            let is_boolean = |word: &Arc<str>| literal::boolean(word).is_some();
            let is_read_as_boolean =
                matches!(check, Check::Condition(_)) && values.words.iter().all(is_boolean);
            text_as_truth(Side { operand, values }, span).filter(|_| !is_read_as_boolean)
        }
        Check::WordTest { subject, test } => {
            let [values, results] = [subject, test].map(|operand| inference.operand(operand));
            let subject = Side::new(subject, &values);
            let is_never = results.is_only(ValueType::Boolean) && !results.has_true;
            let message = format!("{} is never true", quote(&test.spelling));
            (is_never && subject.has_all_its_words())
                .then(|| problem(message, "check the spelling"))
        }
        Check::Uncompared { name, value } => {
            let value = quote(&value.spelling);
            let message = format!("{value} is compared with nothing, and is always true");
            let help = format!("compare it too, or write `{name} in [A, B]`");
            Some(problem(message, &help))
        }
        Check::ShortCircuit(value) => {
            let value = quote(&value.spelling);
            let message = format!("{value} is always true, so what follows `or` never counts");
            let help = "to compare with several values, write `NAME in [A, B]`";
            Some(problem(message, help))
        }
    }
}

/// Text where a condition belongs, as in `not huge` with `huge: page_size > 1MiB`.
fn text_as_truth(side: Side, span: Span) -> Option<Diagnostic> {
    let values = side.values;
    let lacks_braces = side.is_name() && values.words.iter().any(|word| is_condition(word));
    let is_always_true = values.is_only(ValueType::Text) && !values.has_empty_text;
    let help = match values.words.first() {
        _ if lacks_braces || side.is_var_without_braces() => NEEDS_BRACES,
        Some(word) if ["yes", "no"].contains(&&*word.to_lowercase()) => "write `true` or `false`",
        _ if side.is_name() && !side.has_all_its_words() => NEEDS_BRACES,
        _ => "compare it with a word, as in `NAME == 'word'`",
    };
    let message = format!("{} is text, so it always counts as true", side.quoted());
    (lacks_braces || is_always_true).then(|| Diagnostic::new(span, message).help(help))
}

fn comparison(left: Side, relation: Relation, mut right: Side, span: Span) -> Option<Diagnostic> {
    if left.values.is_unknown() || right.values.is_unknown() {
        return None;
    }
    if relation == Relation::Within {
        match &right.values.items {
            Some(items) if right.values.types.len() == 1 && !items.is_unknown() => {
                right.values = items
            }
            Some(_) => return None,
            None => return never_within(left, right, span),
        }
    }
    let either_way = |rule: fn(Side, Relation, Side, Span) -> Option<Diagnostic>| {
        rule(left, relation, right, span).or_else(|| rule(right, relation, left, span))
    };
    wrong_types(left, right, span)
        .or_else(|| either_way(wrong_scale))
        .or_else(|| either_way(stray_number))
        .or_else(|| either_way(stray_word))
}

fn wrong_types(left: Side, right: Side, span: Span) -> Option<Diagnostic> {
    let fits = |one: Side, other: Side| {
        one.values.types.iter().any(|&own| {
            other.values.types.iter().any(|&theirs| match own {
                ValueType::Number => theirs.is_numeric(),
                ValueType::Boolean if theirs.is_numeric() => other.may_be_zero_or_one(),
                _ => own == theirs,
            })
        })
    };
    if fits(left, right) || fits(right, left) {
        return None;
    }
    let message = format!(
        "{} is {}, so it cannot be compared with {}, which is {}",
        left.quoted(),
        left.nouns(),
        right.quoted(),
        right.nouns()
    );
    let advice = |side: Side| match &side.operand.term {
        Term::Text(text) if spells_a_literal(text) => Some("leave the quotes out"),
        Term::Any(ValueType::None) => Some("the word `none` needs quotes here"),
        Term::List(_) => Some("use `in` to look for a value in a list"),
        _ if side.is_var_without_braces() => Some(NEEDS_BRACES),
        _ => None,
    };
    let help = advice(left)
        .or(advice(right))
        .unwrap_or("compare two values of one type");
    Some(Diagnostic::new(span, message).help(help))
}

/// A fact compared with a number in another notation, as in `driver_version < 13.1`.
fn wrong_scale(fact: Side, _: Relation, other: Side, span: Span) -> Option<Diagnostic> {
    // A computed operand has many values, of which some fit any scale.
    if other.values.is_computed {
        return None;
    }
    let is_bare = matches!(other.operand.term, Term::Literal(Literal::Integer(_)));
    // 0 and 1 are left for conditions that are meant to be always true or always false.
    let (wrong, help) = match fact.values.built_in? {
        "driver_version" | "runtime_version" => (
            2.0..1000.0,
            "it is CUDA's version as one number: 12.4 is 12040, and 13.1 is 13010",
        ),
        "compute_capability" => (2.0..20.0, "it is one number: 8.6 is 86, and 10.0 is 100"),
        "cuda" => (
            10_000.0..20_000.0,
            "it is the major version, 12 or 13; `runtime_version >= 12040` means 12.4 or later",
        ),
        "page_size" | "device_memory" | "address_space" | "granularity" if is_bare => (
            2.0..129.0,
            "it counts bytes: give the number a unit, as in `64KiB` or `16GiB`",
        ),
        _ => return None,
    };
    let is_wrong = |number: &f64| number.fract() != 0.0 || wrong.contains(number);
    let number = other.values.numbers().into_iter().find(is_wrong)?;
    let message = format!("{} is not on the same scale as {number}", fact.quoted());
    Some(Diagnostic::new(span, message).help(help))
}

/// A result compared with a number that it cannot be, as in `driver_version // 1000 == 13.1`.
fn stray_number(result: Side, relation: Relation, other: Side, span: Span) -> Option<Diagnostic> {
    let (number, values) = (other.constant()?, result.values);
    let is_order = relation == Relation::Order;
    // Numbers that are written out may have been cut down, so any other is only false.
    let is_listed = !values.has_other_numbers && !values.is_computed;
    if is_listed || !values.types.iter().all(|each| each.is_numeric()) {
        return None;
    }
    let known = values.numbers();
    // `13.01` and `13010 / 1000` may differ in their last bit.
    let is_among_known = known.iter().any(|each| (each - number).abs() < 1e-9);
    let is_never = values.is_computed && values.is_of_built_ins && !is_among_known;
    let is_stray_fraction = number.fract() != 0.0 && !values.has_fractions;
    let is_dotted_version =
        number.fract() != 0.0 && ((number * 10.0).round() - number * 10.0).abs() < 1e-9;
    // 0 and 1 are left for conditions that are meant to be always true or always false.
    let is_far_off = known.iter().all(|&each| 2.0 * each < number)
        || number > 1.0 && known.iter().all(|&each| each > 2.0 * number);
    let is_wrong = match is_order {
        true => {
            values.is_version
                && (is_stray_fraction || is_never && (is_dotted_version || is_far_off))
        }
        // A var that a result of facts never equals may be a switch to edit.
        false => is_stray_fraction || is_never && (!other.is_name() || is_dotted_version),
    };
    let help = match values.bounds {
        Some((ref range, help)) if !range.contains(&number) => help,
        _ if !is_wrong => return None,
        _ if values.is_version => {
            "compare a version as one number: CUDA 13.1 is 13010, and compute capability 8.6 is 86"
        }
        _ if is_stray_fraction => "it is a whole number; `/` keeps a fraction",
        _ => "check the arithmetic, and the number's unit",
    };
    Some(Diagnostic::new(span, format!("{} is never {number}", result.quoted())).help(help))
}

/// A name compared with a word that it never has, as in `os == "widnows"`.
fn stray_word(name: Side, relation: Relation, other: Side, span: Span) -> Option<Diagnostic> {
    let known = &name.values.words;
    let is_closed = !known.is_empty() && !name.values.has_other_text;
    let is_variable = name.is_name() || name.values.is_computed || name.values.is_of_built_ins;
    if relation == Relation::Order || !is_variable || !is_closed || !other.is_only_words() {
        return None;
    }
    // Each item of a list is meant to match a fact, but only one value of an axis or a var need.
    let is_each_meant = relation == Relation::Within
        && name.values.is_of_built_ins
        && !other.values.is_of_built_ins;
    if !is_each_meant && !known.is_disjoint(&other.values.words) {
        return None;
    }
    let word = other.values.words.difference(known).next()?;
    let candidates = || known.iter().map(|word| &**word);
    let problem = Diagnostic::new(span, format!("{} is never {}", name.quoted(), quote(word)));
    if spells_a_literal(word) && name.is_name() && !other.is_name() {
        return Some(problem.help("leave the quotes out"));
    }
    let is_mistake = name.values.is_of_built_ins
        || !other.values.is_of_built_ins
            && !name.values.words_and_their_family().contains(&**word)
            && (name.has_all_its_words() && !other.is_name() && !other.values.is_computed
                || nearest(word, candidates().take(1000)).is_some());
    is_mistake.then(|| problem.suggest(word, candidates()))
}

/// `in` before text looks for a part of it, as in `"win" in os`.
fn never_within(part: Side, whole: Side, span: Span) -> Option<Diagnostic> {
    let is_written_out = matches!(part.operand.term, Term::Text(_));
    let texts = whole.values.words_and_their_family();
    let is_within = |word: &Arc<str>| texts.iter().any(|text| text.contains(&**word));
    let is_never = (part.values.is_of_built_ins
        || whole.values.is_of_built_ins
        || is_written_out && whole.has_all_its_words())
        && part.is_only_words()
        && whole.is_only_words()
        && !part.values.words.iter().any(is_within);
    let message = format!("{} is never a part of {}", part.quoted(), whole.quoted());
    is_never.then(|| Diagnostic::new(span, message).help("check the spelling, or use `==`"))
}

fn spells_a_literal(text: &str) -> bool {
    matches!(Literal::parse(text), Ok(Some(_)))
}

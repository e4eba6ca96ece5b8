//! A spec's expression as C++, in which a number is a `long double` and text a `std::string`.
//!
//! minijinja has no stable way to show its syntax tree, so this reads the tokens of an expression
//! that minijinja has accepted. It knows the operators, and the common filters and tests.

use minijinja::Value;
use minijinja::value::ValueKind;

use super::text;
use crate::spec::Span;
use crate::spec::expression::{Expression, whole_number};
use crate::spec::scalars::NoNames;
use crate::spec::token::{Token, TokenKind, tokenize};

/// The binary operators of each level, loosest first.
const LEVELS: [&[&str]; 6] = [
    &["or"],
    &["and"],
    &["==", "!=", "<", "<=", ">", ">=", "in", "not"],
    &["+", "-"],
    &["*", "/", "//", "%"],
    &["**"],
];
const COMPARISONS: usize = 2;

/// Gives nothing for an expression that uses more than this knows. `name` gives a variable's code.
pub fn translate(source: &str, name: &dyn Fn(&str) -> Option<String>) -> Option<String> {
    let tokens = tokenize(source);
    let mut reader = Reader {
        rest: &tokens,
        name,
        is_a_condition: false,
    };
    reader.choice().filter(|_| reader.rest.is_empty())
}

pub fn literal(value: &Value) -> Option<String> {
    Some(match value.kind() {
        ValueKind::Bool => value.is_true().to_string(),
        ValueKind::String => format!("std::string({})", text::string(value.as_str()?)),
        ValueKind::Number => match whole_number(value) {
            Some(whole) if whole < 0 => format!("({whole}.0L)"),
            Some(whole) => format!("{whole}.0L"),
            None => format!(
                "({:?})",
                f64::try_from(value.clone())
                    .ok()
                    .filter(|it| it.is_finite())?
            ),
        },
        _ => list(
            value
                .try_iter()
                .ok()?
                .map(|it| literal(&it))
                .collect::<Option<_>>()?,
        ),
    })
}

fn list(items: Vec<String>) -> String {
    format!("list_of({})", items.join(", "))
}

struct Reader<'t, 'a> {
    rest: &'t [Token<'a>],
    name: &'t dyn Fn(&str) -> Option<String>,
    /// What was read last is certain to be true or false.
    is_a_condition: bool,
}

impl<'a> Reader<'_, 'a> {
    fn take(&mut self, any_of: &[&str]) -> Option<&'a str> {
        let next = self.rest.first().filter(|it| any_of.contains(&it.text))?;
        self.rest = &self.rest[1..];
        Some(next.text)
    }

    fn choice(&mut self) -> Option<String> {
        let first = self.level(0)?;
        if self.take(&["if"]).is_none() {
            return Some(first);
        }
        let condition = self.level(0)?;
        self.take(&["else"])?;
        let other = self.choice()?;
        self.is_a_condition = false;
        Some(format!("(truth({condition}) ? {first} : {other})"))
    }

    fn level(&mut self, level: usize) -> Option<String> {
        let Some(operators) = LEVELS.get(level) else {
            return self.filtered();
        };
        if level == COMPARISONS && self.take(&["not"]).is_some() {
            let negated = self.level(level)?;
            self.is_a_condition = true;
            return Some(format!("!truth({negated})"));
        }
        let mut left = self.level(level + 1)?;
        let mut chain = vec![];
        while let Some(operator) = self.take(operators) {
            if operator == "not" {
                self.take(&["in"])?;
            }
            let is_left_one = self.is_a_condition;
            let right = self.level(level + 1)?;
            let are_conditions = is_left_one && self.is_a_condition;
            self.is_a_condition = level == COMPARISONS || level < COMPARISONS && are_conditions;
            let code = match operator {
                "or" if are_conditions => format!("({left} || {right})"),
                "or" => format!("first_true({left}, {right})"),
                "and" if are_conditions => format!("({left} && {right})"),
                "and" => format!("(truth({left}) ? {right} : 0)"),
                // An empty list has no type in C++.
                "in" | "not" if right == list(vec![]) => (operator == "not").to_string(),
                "in" => format!("contains({right}, {left})"),
                "not" => format!("!contains({right}, {left})"),
                "//" => format!("std::floor({left} / divisor({right}))"),
                "%" => format!("modulo({left}, {right})"),
                "**" => format!("std::pow({left}, {right})"),
                _ => format!("({left} {operator} {right})"),
            };
            left = match level {
                COMPARISONS => {
                    chain.push(code);
                    right
                }
                _ => code,
            };
        }
        Some(match chain.len() {
            0 => left,
            1 => chain.remove(0),
            _ => format!("({})", chain.join(" && ")),
        })
    }

    /// A value, with any sign before it and any filters and tests after it.
    fn filtered(&mut self) -> Option<String> {
        let mut code = self.signed()?;
        while let Some(kind) = self.take(&["|", "is"]) {
            let not = self.take(&["not"]).map_or("", |_| "!");
            let (name, rest) = self.rest.split_first()?;
            self.rest = rest;
            let has_one = ["divisibleby", "startingwith", "endingwith"].contains(&name.text);
            let other = if has_one {
                self.signed()?
            } else {
                String::new()
            };
            self.is_a_condition = kind == "is";
            code = match (kind, name.text) {
                ("|", "abs") => format!("std::fabs({code})"),
                ("|", "length" | "count") => format!("as_number({code}.size())"),
                ("|", "min") => format!("least({code})"),
                ("|", "max") => format!("greatest({code})"),
                ("is", "even") => format!("{not}(modulo({code}, 2) == 0)"),
                ("is", "odd") => format!("{not}(modulo({code}, 2) == 1)"),
                ("is", "divisibleby") => format!("{not}(modulo({code}, {other}) == 0)"),
                ("is", "startingwith") => format!("{not}({code}.rfind({other}, 0) == 0)"),
                ("is", "endingwith") => format!("{not}ends_with({code}, {other})"),
                _ => return None,
            };
        }
        Some(code)
    }

    fn signed(&mut self) -> Option<String> {
        let (token, rest) = self.rest.split_first()?;
        self.rest = rest;
        self.is_a_condition = false;
        match (token.kind, token.text) {
            (_, "-") => {
                Some(format!("(-{})", self.signed()?)).inspect(|_| self.is_a_condition = false)
            }
            (_, open @ ("(" | "[")) => {
                let (mut items, mut is_a_list) = (vec![], open == "[");
                while self.take(&[")", "]"]).is_none() {
                    items.push(self.choice()?);
                    is_a_list |= self.take(&[","]).is_some();
                }
                if is_a_list {
                    Some(list(items))
                } else {
                    items.pop()
                }
            }
            (TokenKind::Name, name) if let Some(code) = (self.name)(name) => Some(code),
            (_, word) => {
                let constant = Expression::bare(word, Span::default()).ok()?;
                literal(&constant.evaluate(&NoNames, Span::default()).ok()?)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn operators_bind_as_in_a_spec() {
        let code = |source| translate(source, &|name| (name.len() == 1).then(|| name.into()));
        for (source, wanted) in [
            ("a + b * -c", "(a + (b * (-c)))"),
            ("a // 4 % b", "modulo(std::floor(a / divisor(4.0L)), b)"),
            (
                "not a < b <= c or d and a is odd",
                "first_true(!truth(((a < b) && (b <= c))), (truth(d) ? (modulo(a, 2) == 1) : 0))",
            ),
            (
                "a < b or (b > c and c > d)",
                "((a < b) || ((b > c) && (c > d)))",
            ),
            ("a not in []", "true"),
            ("a not in [1, b]", "!contains(list_of(1.0L, b), a)"),
            (
                "a if t is not startingwith('x') else b | abs",
                "(truth(!(t.rfind(std::string(\"x\"), 0) == 0)) ? a : std::fabs(b))",
            ),
        ] {
            assert_eq!(code(source).as_deref(), Some(wanted));
        }
        assert_eq!(code("a | string"), None);
    }
}

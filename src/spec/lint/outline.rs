//! The outline of an expression: what it can give, and what it compares or takes as true.
//!
//! minijinja has no stable way to show its syntax tree, so this reads the tokens of an expression
//! that minijinja has already accepted. What it does not recognise is [`Term::Any`] of no known type.

use std::sync::Arc;

use super::possible::ValueType;
use crate::spec::literal::Literal;
use crate::spec::token::{Token, TokenKind, tokenize};
use crate::spec::words::UNLIMITED;

/// What an expression can give, and the checks in it.
#[derive(Debug)]
pub struct Outline {
    pub result: Arc<Operand>,
    pub checks: Vec<Check>,
}

/// A part of an expression.
#[derive(Debug)]
pub struct Operand {
    pub spelling: Arc<str>,
    pub term: Term,
}

/// What is known of a value from the way that it is written.
#[derive(Debug)]
pub enum Term {
    Any(ValueType),
    Literal(Literal),
    Text(Arc<str>),
    /// An axis, a var, a counter or a fact.
    Name(Arc<str>),
    /// A device attribute, by its name.
    Attribute(Arc<str>),
    List(Vec<Arc<Operand>>),
    OneOf(Vec<Arc<Operand>>),
    /// Operands, and the operators between them.
    Arithmetic(Vec<Arc<Operand>>, Vec<&'static str>),
    /// A call, an index, a test or a chain of filters, with the name of its last filter.
    Call(Arc<str>),
}

/// Something that an expression asks of its operands.
#[derive(Clone, Debug)]
pub enum Check {
    Comparison(Arc<Operand>, Relation, Arc<Operand>),
    /// Whether the operand is true, as `not`, `and` and `if` ask.
    Truth(Arc<Operand>),
    /// Whether a field's result is true. There, text that spells a boolean counts as that boolean.
    Condition(Arc<Operand>),
    /// A test of its subject with a word, as in `os is startingwith('lin')`, less any `not`.
    WordTest {
        subject: Arc<Operand>,
        test: Arc<Operand>,
    },
    /// The `13` of `cuda == 12 or 13`, which is compared with nothing.
    Uncompared {
        name: Arc<str>,
        value: Arc<Operand>,
    },
    /// The `12` of `cuda == (12 or 13)`, which is true, so that `or` never looks further.
    ShortCircuit(Arc<Operand>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    /// `==`, `!=`, or one item of a list after `in`.
    Equality,
    /// `<`, `<=`, `>` or `>=`.
    Order,
    /// `in` or `not in`, before anything but a list that is written out.
    Within,
}

const RELATIONS: [&str; 7] = ["==", "!=", "<", "<=", ">", ">=", "in"];
const ARITHMETIC: [&str; 8] = ["+", "*", "~", "-", "/", "//", "%", "**"];

impl Outline {
    pub fn new(expression: &str) -> Self {
        let mut reader = OutlineReader {
            expression,
            checks: vec![],
        };
        let result = reader.choice(&tokenize(expression));
        Self {
            result,
            checks: reader.checks,
        }
    }

    /// The checks that a field makes by taking the result as its condition.
    pub fn as_condition(&self) -> impl Iterator<Item = Check> {
        alternatives(&self.result).into_iter().map(Check::Condition)
    }
}

/// The parts that can be the operand's value.
fn alternatives(operand: &Arc<Operand>) -> Vec<Arc<Operand>> {
    match &operand.term {
        Term::OneOf(parts) => parts.iter().flat_map(alternatives).collect(),
        _ => vec![operand.clone()],
    }
}

/// The tokens between the separators that stand outside all brackets, and those separators.
fn split<'t, 'a>(
    tokens: &'t [Token<'a>],
    separators: &[&'static str],
) -> (Vec<&'t [Token<'a>]>, Vec<&'static str>) {
    let mut parts = vec![];
    let mut found = vec![];
    let mut start = 0;
    let mut depth = 0;
    for (index, token) in tokens.iter().enumerate() {
        depth += nesting(token);
        if depth == 0
            && let Some(&separator) = separators.iter().find(|&&each| each == token.text)
        {
            parts.push(&tokens[start..index]);
            found.push(separator);
            start = index + 1;
        }
    }
    parts.push(&tokens[start..]);
    (parts, found)
}

fn nesting(token: &Token) -> i32 {
    match token.text {
        "(" | "[" | "{" => 1,
        ")" | "]" | "}" => -1,
        _ => 0,
    }
}

/// The contents of each outermost pair of brackets.
fn bracketed<'t, 'a>(tokens: &'t [Token<'a>]) -> Vec<&'t [Token<'a>]> {
    let mut groups = vec![];
    let mut start = 0;
    let mut depth = 0;
    for (index, token) in tokens.iter().enumerate() {
        depth += nesting(token);
        match (nesting(token), depth) {
            (1, 1) => start = index + 1,
            (-1, 0) => groups.push(&tokens[start..index]),
            _ => {}
        }
    }
    groups
}

fn after_negations<'t, 'a>(tokens: &'t [Token<'a>]) -> &'t [Token<'a>] {
    let negations = tokens.iter().take_while(|token| token.text == "not");
    &tokens[negations.count()..]
}

/// Reads an outline. Each method reads one level of precedence, loosest first, and notes the checks in it.
struct OutlineReader<'a> {
    expression: &'a str,
    checks: Vec<Check>,
}

impl OutlineReader<'_> {
    /// `a if condition else b`.
    fn choice(&mut self, tokens: &[Token]) -> Arc<Operand> {
        let mut results = vec![];
        for branch in split(tokens, &["else"]).0 {
            let (parts, _) = split(branch, &["if"]);
            results.push(self.logic(parts[0]));
            for condition in &parts[1..] {
                let condition = self.logic(condition);
                self.take_as_truth(&condition);
            }
        }
        self.one_of(tokens, results)
    }

    /// `and` and `or`, which give one of their operands.
    fn logic(&mut self, tokens: &[Token]) -> Arc<Operand> {
        let (parts, operators) = split(tokens, &["and", "or"]);
        let operands: Vec<_> = parts.iter().map(|part| self.relation(part)).collect();
        let is_value = |operand: &Operand| match &operand.term {
            Term::Literal(Literal::Boolean(_) | Literal::Integer(0)) => false,
            term => matches!(term, Term::Text(_) | Term::Literal(_)),
        };
        let mut results = operands.clone();
        for (index, &operator) in operators.iter().enumerate().rev() {
            let (before, after) = (&operands[index], &operands[index + 1]);
            // `a == b and 1 or 2` is an old way to write a choice.
            let starts_a_choice = operator == "and" && operators.get(index + 1) == Some(&"or");
            let is_chosen = index > 0 && operators[index - 1] == "and";
            let (sides, relations) = split(parts[index], &["==", "!="]);
            if is_value(after) && relations.len() == 1 && !starts_a_choice {
                let name = self.spelling(sides[0]).into();
                self.checks.push(Check::Uncompared {
                    name,
                    value: after.clone(),
                });
                results.remove(index + 1);
            } else if operator == "and" {
                self.take_as_truth(before);
            } else if is_value(before) && !is_chosen && is_value(after) {
                self.checks.push(Check::ShortCircuit(before.clone()));
            }
        }
        self.one_of(tokens, results)
    }

    /// Comparisons, which may be chained, after any `not`.
    fn relation(&mut self, tokens: &[Token]) -> Arc<Operand> {
        let rest = after_negations(tokens);
        if rest.len() < tokens.len() {
            let negated = self.relation(rest);
            self.take_as_truth(&negated);
            return self.operand(tokens, Term::Any(ValueType::Boolean));
        }
        match split(tokens, &["is"]).0[..] {
            [_] => {}
            [subject, test] => {
                self.test(subject, after_negations(test));
                return self.operand(tokens, Term::Any(ValueType::Unknown));
            }
            _ => return self.call(tokens),
        }
        let (parts, operators) = split(tokens, &RELATIONS);
        let side = |part: &&[Token]| match *part {
            [rest @ .., last] if last.text == "not" => self.arithmetic(rest),
            whole => self.arithmetic(whole),
        };
        let mut operands: Vec<_> = parts.iter().map(side).collect();
        if operators.is_empty() {
            return operands.remove(0);
        }
        for (pair, operator) in operands.windows(2).zip(operators) {
            self.compare(&pair[0], operator, &pair[1]);
        }
        self.operand(tokens, Term::Any(ValueType::Boolean))
    }

    fn compare(&mut self, left: &Arc<Operand>, operator: &str, right: &Arc<Operand>) {
        let one = std::slice::from_ref(right);
        let (relation, rights) = match (operator, &right.term) {
            ("==" | "!=" | "eq" | "equalto" | "ne" | "sameas", _) => (Relation::Equality, one),
            ("in", Term::List(items)) => (Relation::Equality, &items[..]),
            ("in", _) => (Relation::Within, one),
            _ => (Relation::Order, one),
        };
        let comparison =
            |right: &Arc<Operand>| Check::Comparison(left.clone(), relation, right.clone());
        self.checks.extend(rights.iter().map(comparison));
    }

    /// `a is eq(b)`, and the other tests.
    fn test(&mut self, subject: &[Token], test: &[Token]) {
        let Some((name, argument)) = test.split_first() else {
            return;
        };
        // A test binds more tightly than an operator, so then its subject is only the last operand.
        if !split(subject, &ARITHMETIC).1.is_empty() || !split(subject, &RELATIONS).1.is_empty() {
            self.relation(subject);
            return;
        }
        let (left, right) = (self.atom(subject), self.atom(argument));
        match name.text {
            "eq" | "equalto" | "ne" | "sameas" | "in" | "lt" | "le" | "gt" | "ge" | "lessthan"
            | "greaterthan" => self.compare(&left, name.text, &right),
            "true" | "false" => self.compare(&left, "==", &self.operand(test, single(*name))),
            _ if matches!(right.term, Term::Text(_)) => {
                let spelling = format!("{} is {}", left.spelling, self.spelling(test)).into();
                let test = Arc::new(Operand {
                    spelling,
                    term: Term::Call("".into()),
                });
                self.checks.push(Check::WordTest {
                    subject: left,
                    test,
                });
            }
            _ => {}
        }
    }

    fn arithmetic(&mut self, tokens: &[Token]) -> Arc<Operand> {
        let (parts, operators) = split(tokens, &ARITHMETIC);
        if operators.is_empty() {
            return self.atom(tokens);
        }
        if let Ok(Some(signed)) = Literal::parse(self.spelling(tokens)) {
            return self.operand(tokens, Term::Literal(signed));
        }
        // A sign has nothing before it.
        let operand = |part: &&[Token]| match part {
            [] => self.operand(part, Term::Literal(Literal::Integer(0))),
            _ => self.atom(part),
        };
        let operands = parts.iter().map(operand).collect();
        self.operand(tokens, Term::Arithmetic(operands, operators))
    }

    /// One token, or one pair of brackets, with any filters.
    fn atom(&mut self, tokens: &[Token]) -> Arc<Operand> {
        match (tokens, bracketed(tokens).as_slice()) {
            ([], _) => self.operand(tokens, Term::Any(ValueType::Unknown)),
            ([token], _) => self.operand(tokens, single(*token)),
            ([open, ..], [inner])
                if inner.len() + 2 == tokens.len() && ["(", "["].contains(&open.text) =>
            {
                let (items, commas) = split(inner, &[","]);
                if open.text == "(" && commas.is_empty() {
                    return self.choice(inner);
                }
                let items = items.into_iter().filter(|item| !item.is_empty());
                let items = items.map(|item| self.choice(item)).collect();
                self.operand(tokens, Term::List(items))
            }
            ([subject @ .., bar, filter], _) if (bar.text, filter.text) == ("|", "bool") => {
                let subject = self.atom(subject);
                self.take_as_truth(&subject);
                self.operand(tokens, Term::Any(ValueType::Boolean))
            }
            _ => self.call(tokens),
        }
    }

    /// A call, an index or a filter. Only the checks inside its brackets are read.
    fn call(&mut self, tokens: &[Token]) -> Arc<Operand> {
        for inner in bracketed(tokens) {
            for item in split(inner, &[",", ":", "="]).0 {
                self.choice(item);
            }
        }
        let filter = match split(tokens, &["|"]).0[..] {
            [_, .., [name, _, ..]] if name.text == "round" => "",
            [_, .., last @ [name, ..]] if split(last, &["is"]).1.is_empty() => name.text,
            _ => "",
        };
        self.operand(tokens, Term::Call(filter.into()))
    }

    fn take_as_truth(&mut self, operand: &Arc<Operand>) {
        self.checks
            .extend(alternatives(operand).into_iter().map(Check::Truth));
    }

    fn one_of(&self, tokens: &[Token], mut operands: Vec<Arc<Operand>>) -> Arc<Operand> {
        match operands.len() {
            1 => operands.remove(0),
            _ => self.operand(tokens, Term::OneOf(operands)),
        }
    }

    fn operand(&self, tokens: &[Token], term: Term) -> Arc<Operand> {
        let spelling = self.spelling(tokens).into();
        Arc::new(Operand { spelling, term })
    }

    fn spelling(&self, tokens: &[Token]) -> &str {
        let ends = tokens.first().zip(tokens.last());
        ends.map_or("", |(first, last)| {
            &self.expression[first.start..last.end()]
        })
    }
}

fn single(token: Token) -> Term {
    let literal = Literal::parse(token.text).ok().flatten().map(Term::Literal);
    match token.kind {
        TokenKind::Quoted if token.text.contains('\\') => Term::Any(ValueType::Text),
        TokenKind::Quoted => Term::Text(token.text[1..token.text.len() - 1].into()),
        TokenKind::Attribute => Term::Attribute(token.attribute().into()),
        TokenKind::Name if token.text == UNLIMITED => Term::Text(UNLIMITED.into()),
        TokenKind::Name if ["none", "None"].contains(&token.text) => Term::Any(ValueType::None),
        TokenKind::Name => literal.unwrap_or_else(|| Term::Name(token.text.into())),
        TokenKind::Number | TokenKind::Symbol => literal.unwrap_or(Term::Any(ValueType::Unknown)),
    }
}

//! Expressions and `{{ }}` templates: compiled once, evaluated for each instance.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

use minijinja::value::{Object, ValueKind};
use minijinja::{Environment, UndefinedBehavior, Value};

use super::diagnostic::quote;
use super::lint::{Check, Outline};
use super::literal::{self, BadLiteral, Literal};
use super::names::JINJA_WORDS;
use super::token::{Token, TokenKind, is_variable, tokenize};
use super::words::{Keyword, UNLIMITED};
use super::{Attribute, Diagnostic, Span, limits};

/// `attr.NAME` reaches a [`Lookup`] as this prefix and the name.
pub const ATTRIBUTE_PREFIX: &str = "attr__";

/// How many compiled forms are kept at once. Each takes 13 KB, so a file full of different
/// expressions would otherwise take gigabytes.
const MOST_KEPT: usize = 10_000;
/// How many [`CompiledExpression`]s exist.
static ALIVE: AtomicUsize = AtomicUsize::new(0);

static ENVIRONMENT: LazyLock<Environment<'static>> = LazyLock::new(|| {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_fuel(Some(100_000));
    environment.set_debug(false);
    environment
});

/// Gives the value of an axis, var, counter or fact.
pub trait Lookup {
    fn lookup(&self, name: &str) -> Option<Value>;
}

/// A value, or the mistake that prevents it.
pub type Evaluated<T> = Result<T, Box<Diagnostic>>;

/// An expression or a template, ready to evaluate.
#[derive(Clone, Debug)]
pub enum Expression {
    Constant(Value),
    Name(Arc<str>),
    Compiled(Arc<CompiledExpression>),
    /// Text and expressions, joined.
    Template(Arc<[Expression]>),
    /// A var that is a YAML list.
    List(Arc<[Expression]>),
}

/// An expression that only minijinja can evaluate.
#[derive(Debug)]
pub struct CompiledExpression {
    source: String,
    /// The compiled form. Past [`MOST_KEPT`] of them, the source is compiled for each evaluation.
    program: Option<minijinja::Expression<'static, 'static>>,
    names: Vec<Arc<str>>,
    pub outline: Outline,
}

impl Drop for CompiledExpression {
    fn drop(&mut self) {
        ALIVE.fetch_sub(1, Ordering::Relaxed);
    }
}

impl CompiledExpression {
    fn evaluate(&self, bindings: Bindings) -> Result<Value, minijinja::Error> {
        let context = Value::from_object(bindings);
        match &self.program {
            Some(program) => program.eval(context),
            None => ENVIRONMENT.compile_expression(&self.source)?.eval(context),
        }
    }
}

impl Expression {
    /// Text that stands for itself, but for its `{{ }}`. A lone `{{ }}` keeps its value's type.
    pub fn template(text: &str, span: Span) -> Evaluated<Self> {
        let mut parts = vec![];
        let mut rest = text;
        while let Some((before, after)) = rest.split_once("{{") {
            let Some((inside, after)) = after.split_once("}}") else {
                let problem = Diagnostic::new(span, "this `{{` is never closed");
                return Err(problem.help("add `}}`").into());
            };
            parts.extend((!before.is_empty()).then(|| Self::Constant(before.into())));
            parts.push(Self::bare(inside, span)?);
            rest = after;
        }
        if parts.is_empty() {
            return Ok(Self::Constant(text.into()));
        }
        if parts.len() == 1 && rest.trim().is_empty() {
            return Ok(parts.remove(0));
        }
        parts.push(Self::Constant(rest.into()));
        Ok(Self::Template(parts.into()))
    }

    /// An expression without braces.
    pub fn bare(text: &str, span: Span) -> Evaluated<Self> {
        let text = text.trim();
        if text.len() > limits::EXPRESSION_BYTES {
            let problem = Diagnostic::new(span, "the expression is over the limit of 4 KiB");
            return Err(problem.help("name its parts in `vars`").into());
        }
        if let Some(literal) = parse_literal(text, span)? {
            return Ok(Self::Constant(literal.value()));
        }
        let tokens = tokenize(text);
        let source = rewrite(text, &tokens, span)?;
        let help = "expressions are like `2 * size` or `ptds and cuda == 13`; \
                    sizes are like `4KiB`, and times like `2ms`";
        let program = ENVIRONMENT.compile_expression_owned(source.clone());
        let program = program.map_err(|error| {
            let problem = Diagnostic::new(span, format!("{} is not an expression", quote(text)));
            problem.label(reason(&error)).help(help)
        })?;
        let names = names_in(&source);
        Ok(match names.as_slice() {
            [name] if **name == source => Self::Name(name.clone()),
            _ => {
                let program =
                    (ALIVE.fetch_add(1, Ordering::Relaxed) < MOST_KEPT).then_some(program);
                Self::Compiled(Arc::new(CompiledExpression {
                    source,
                    program,
                    names,
                    outline: Outline::new(text),
                }))
            }
        })
    }

    /// The axes, vars, counters and facts that it reads.
    pub fn names(&self) -> Vec<Arc<str>> {
        match self {
            Self::Constant(_) => vec![],
            Self::Name(name) => vec![name.clone()],
            Self::Compiled(compiled) => compiled.names.clone(),
            Self::Template(parts) | Self::List(parts) => {
                parts.iter().flat_map(Self::names).collect()
            }
        }
    }

    /// Its text as minijinja reads it, if it is one expression that reads a name.
    pub fn source(&self) -> Option<&str> {
        match self {
            Self::Name(name) => Some(name),
            Self::Compiled(compiled) => Some(&compiled.source),
            Self::Constant(_) | Self::Template(_) | Self::List(_) => None,
        }
    }

    /// Whether it compares text with a number, when its names have these values.
    pub fn compares_text_with_a_number(&self, scope: &dyn Lookup) -> bool {
        let kind = |spelling: &str| {
            let part = Self::bare(spelling, Span::default()).ok()?;
            Some(part.evaluate(scope, Span::default()).ok()?.kind())
        };
        let parts = self.compiled_parts();
        let mut checks = parts.iter().flat_map(|part| &part.outline.checks);
        checks.any(|check| {
            let Check::Comparison(left, _, right) = check else {
                return false;
            };
            let kinds = [kind(&left.spelling), kind(&right.spelling)];
            kinds.contains(&Some(ValueKind::String)) && kinds.contains(&Some(ValueKind::Number))
        })
    }

    /// The parts of it that minijinja evaluates.
    pub fn compiled_parts(&self) -> Vec<Arc<CompiledExpression>> {
        match self {
            Self::Constant(_) | Self::Name(_) => vec![],
            Self::Compiled(compiled) => vec![compiled.clone()],
            Self::Template(parts) | Self::List(parts) => {
                parts.iter().flat_map(Self::compiled_parts).collect()
            }
        }
    }

    pub fn evaluate(&self, scope: &dyn Lookup, span: Span) -> Evaluated<Value> {
        let fail = |message: &str| Box::new(Diagnostic::new(span, message));
        let unknown = |name: &str| fail(&format!("unknown name {}", quote(name)));
        let lookup = |name: &str| scope.lookup(name).ok_or_else(|| unknown(name));
        let value = match self {
            Self::Constant(value) => return Ok(value.clone()),
            Self::Name(name) => return lookup(name),
            Self::Compiled(compiled) => {
                let bind = |name: &Arc<str>| Ok((name.clone(), lookup(name)?));
                let bindings = compiled.names.iter().map(bind).collect::<Evaluated<_>>()?;
                let failed = |error| fail(&format!("the expression fails: {}", reason(&error)));
                compiled.evaluate(Bindings(bindings)).map_err(failed)?
            }
            Self::Template(parts) => {
                let mut text = String::new();
                for part in parts.iter() {
                    if text.len() <= limits::VALUE_BYTES {
                        text += &to_text(&part.evaluate(scope, span)?);
                    }
                }
                text.into()
            }
            Self::List(items) => {
                let value = |item: &Self| as_literal(item.evaluate(scope, span)?, span);
                items.iter().map(value).collect::<Evaluated<Value>>()?
            }
        };
        if value.is_undefined() {
            Err(fail(
                "the expression has no value; an `if` needs its `else`",
            ))
        } else if value.len() > Some(limits::VALUE_BYTES) {
            Err(fail("the expression's value is over the limit of 64 KiB"))
        } else {
            Ok(value)
        }
    }
}

/// A value as a spec would spell it.
pub fn to_text(value: &Value) -> Arc<str> {
    match value.kind() {
        ValueKind::Bool => if value.is_true() { "true" } else { "false" }.into(),
        ValueKind::None => "none".into(),
        // `/` gives floats, and `row{{ 4 / 2 }}` means `row2`.
        ValueKind::Number => whole_number(value)
            .map_or_else(|| value.to_string(), |whole| whole.to_string())
            .into(),
        _ => value.to_str().unwrap_or_else(|| value.to_string().into()),
    }
}

pub fn whole_number(value: &Value) -> Option<i128> {
    if value.is_integer() {
        return i128::try_from(value.clone()).ok();
    }
    let float = f64::try_from(value.clone()).ok()?;
    (value.is_number() && float.fract() == 0.0 && float.abs() < 1e30).then_some(float as i128)
}

/// Text that spells a literal, as `"{{ n }}KiB"` makes, counts as that literal.
pub fn as_literal(value: Value, span: Span) -> Evaluated<Value> {
    let literal = value.as_str().map(|text| parse_literal(text, span));
    Ok(literal.transpose()?.flatten().map_or(value, Literal::value))
}

pub fn parse_literal(text: &str, span: Span) -> Evaluated<Option<Literal>> {
    Literal::parse(text).map_err(|BadLiteral { problem, help }| {
        let problem = Diagnostic::new(span, format!("{} {problem}", quote(text)));
        problem.help(help).into()
    })
}

fn reason(error: &minijinja::Error) -> String {
    let kind = error.kind().to_string();
    error.detail().map_or(kind, str::to_owned)
}

/// The variables that an expression reads, sorted. minijinja's own list lacks one that is sliced.
fn names_in(source: &str) -> Vec<Arc<str>> {
    let tokens = tokenize(source);
    let text = |index: usize| tokens.get(index).map_or("", |token| token.text);
    let is_read = |&index: &usize| {
        is_variable(&tokens, index)
            && !JINJA_WORDS.contains(&text(index))
            && literal::boolean(text(index)).is_none()
            && !matches!((text(index), text(index + 1)), (_, "=") | ("range", "("))
    };
    let names = BTreeSet::from_iter((0..tokens.len()).filter(is_read).map(text));
    names.into_iter().map(Arc::from).collect()
}

/// Spells sizes, times, `on`, `off`, `unlimited` and attributes in a way that minijinja reads.
fn rewrite(text: &str, tokens: &[Token], span: Span) -> Evaluated<String> {
    let mut source = String::new();
    let mut copied = 0;
    for &token in tokens {
        let replacement = match token.kind {
            TokenKind::Attribute => Some(attribute_variable(token.attribute(), span)?),
            TokenKind::Name if token.text == UNLIMITED => Some(format!("'{UNLIMITED}'")),
            TokenKind::Name => literal::boolean(token.text).map(|boolean| boolean.to_string()),
            TokenKind::Number => parse_literal(token.text, span)?
                .filter(|literal| !matches!(literal, Literal::Float(_)))
                .map(|literal| literal.value().to_string()),
            TokenKind::Quoted | TokenKind::Symbol => None,
        };
        if let Some(replacement) = replacement {
            source += &text[copied..token.start];
            source += &replacement;
            copied = token.end();
        }
    }
    Ok(source + &text[copied..])
}

fn attribute_variable(name: &str, span: Span) -> Evaluated<String> {
    if Attribute::from_name(name).is_some() {
        return Ok(format!("{ATTRIBUTE_PREFIX}{name}"));
    }
    let problem = Diagnostic::new(span, format!("unknown device attribute {}", quote(name)));
    Err(problem.suggest(name, Attribute::words()).into())
}

/// The values of the names that one expression reads.
#[derive(Debug)]
pub struct Bindings(pub Vec<(Arc<str>, Value)>);

impl Object for Bindings {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        self.get_value_by_str(key.as_str()?)
    }

    fn get_value_by_str(self: &Arc<Self>, key: &str) -> Option<Value> {
        Lookup::lookup(&**self, key)
    }
}

impl Lookup for Bindings {
    fn lookup(&self, wanted: &str) -> Option<Value> {
        let found = self.0.iter().find(|(name, _)| **name == *wanted);
        found.map(|(_, value)| value.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_expression_reads_its_variables_and_no_other_word() {
        let text = "(a | lower)[:b] is not in(range(c.real) | sort(reverse=d)) if e is odd and On else none";
        let names = Expression::bare(text, Span::default()).unwrap().names();
        assert_eq!(names.concat(), "abcde");
    }
}

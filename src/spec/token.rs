//! Splits an expression into tokens, with sizes, times and attributes as single ones.

use std::sync::LazyLock;

use regex::Regex;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    /// Text in quotes.
    Quoted,
    /// `attr.NAME`.
    Attribute,
    /// A name, or a word such as `and`.
    Name,
    /// A number, with any unit.
    Number,
    /// An operator or a bracket.
    Symbol,
}

/// A word, a number or a symbol of an expression.
#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: TokenKind,
    pub text: &'a str,
    /// The token's offset in the expression.
    pub start: usize,
}

impl<'a> Token<'a> {
    pub fn end(self) -> usize {
        self.start + self.text.len()
    }

    /// The `NAME` of `attr.NAME`.
    pub fn attribute(self) -> &'a str {
        self.text.rsplit([' ', '.']).next().unwrap_or_default()
    }
}

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?xs)
        '(?:[^'\\]|\\.)*' | "(?:[^"\\]|\\.)*"
        | attr \x20* \. \x20* [A-Za-z0-9_]+
        | [A-Za-z_][A-Za-z0-9_]*
        | [0-9][0-9A-Za-z_.\u{B5}\u{3BC}]*
          (?: \x20+ (?i-u: [kmgt]i?b | b | [mun]?s ) (?-u:\b) )?
        | [=!<>]= | // | \*\* | [!-~]"#;
    Regex::new(pattern).expect("the pattern is valid")
});

/// Whether the token with this index is a name that is neither a member, a filter nor a test.
pub fn is_variable(tokens: &[Token], index: usize) -> bool {
    let before = [2, 1].map(|back| tokens.get(index.wrapping_sub(back)).map(|it| it.text));
    tokens[index].kind == TokenKind::Name
        && !matches!(
            before,
            [_, Some("." | "|" | "is")] | [Some("is"), Some("not")]
        )
}

pub fn tokenize(expression: &str) -> Vec<Token<'_>> {
    let tokens = TOKEN.find_iter(expression).map(|found| {
        let text = found.as_str();
        let kind = match text.as_bytes() {
            [b'\'' | b'"', _, ..] => TokenKind::Quoted,
            [b'0'..=b'9', ..] => TokenKind::Number,
            [b'a', ..] if text.contains('.') => TokenKind::Attribute,
            [b'A'..=b'Z' | b'a'..=b'z' | b'_', ..] => TokenKind::Name,
            _ => TokenKind::Symbol,
        };
        Token {
            kind,
            text,
            start: found.start(),
        }
    });
    tokens.collect()
}

//! C++ as text: comments and literals that keep a spec's text harmless, and the layout of lines.

use std::fmt::Write;
use std::sync::LazyLock;

use regex::Regex;

use crate::catalogue::Constant;
use crate::plan::SavedType;
use crate::spec::ErrorCode;
use crate::spec::units::{GIB, KIB, MIB};
use crate::spec::words::{Api, ElementType};

const WIDTH: usize = 120;
const INDENT: &str = "    ";

/// A one-line comment.
pub fn comment(text: &str) -> String {
    let mut line = String::from("// ");
    for character in text.chars() {
        match character {
            ' '..='~' => line.push(character),
            _ => line.extend(character.escape_debug()),
        }
    }
    line.truncate(line.trim_end().len());
    // A backslash at the end, or its trigraph, would splice the next line into the comment.
    if line.ends_with('\\') || line.ends_with("??/") {
        line.push_str(" //");
    }
    line
}

pub fn string(text: &str) -> String {
    bytes(text.as_bytes())
}

pub fn bytes(bytes: &[u8]) -> String {
    let mut literal = String::from('"');
    for &byte in bytes {
        match byte {
            b'\n' => literal.push_str("\\n"),
            b'\t' => literal.push_str("\\t"),
            b'?' if literal.ends_with('?') => literal.push_str("\\?"),
            b'"' | b'\\' => literal.extend(['\\', byte.into()]),
            b' '..=b'~' => literal.push(byte.into()),
            // Unlike a hexadecimal escape, an octal one ends after three digits.
            _ => _ = write!(literal, "\\{byte:03o}"),
        }
    }
    literal + "\""
}

pub fn size(bytes: u64) -> String {
    let unit = [("GiB", GIB), ("MiB", MIB), ("KiB", KIB)]
        .into_iter()
        .find(|&(_, unit)| bytes.is_multiple_of(unit));
    match unit {
        Some((name, unit)) if bytes > 0 => format!("{} * {name}", bytes / unit),
        _ => integer(bytes.into()),
    }
}

pub fn integer(number: i128) -> String {
    match number {
        _ if number == u64::MAX.into() => "UINT64_MAX".into(),
        _ if number == i64::MIN.into() => "INT64_MIN".into(),
        _ if i64::try_from(number).is_ok() => number.to_string(),
        _ if u64::try_from(number).is_ok() => format!("{number}u"),
        _ => format!("{number}.0L"),
    }
}

pub fn element_type(element: ElementType) -> String {
    match element {
        ElementType::F32 => "float".into(),
        ElementType::F64 => "double".into(),
        _ => format!(
            "{}int{}_t",
            if element.is_signed() { "" } else { "u" },
            8 * element.size()
        ),
    }
}

/// The type of a variable that can be written and passed as this type.
pub fn type_name(of_type: SavedType) -> String {
    match of_type {
        SavedType::Element(element) => element_type(element),
        SavedType::Catalogue(of_type) if of_type.name.ends_with(['*', ']']) => of_type.name.into(),
        SavedType::Catalogue(of_type) => match of_type.name.strip_suffix("const") {
            Some(pointer) => pointer.into(),
            None => of_type.name.trim_start_matches("const ").into(),
        },
    }
}

/// The element whose bytes are the low ones of `bits`.
pub fn element(element: ElementType, bits: u64) -> String {
    let unused = 64 - 8 * element.size();
    let single = f32::from_bits(bits as u32);
    let double = f64::from_bits(bits);
    match element {
        ElementType::F32 if single.is_finite() => format!("{single:?}f"),
        ElementType::F64 if double.is_finite() => format!("{double:?}"),
        _ if element.is_float() => format!("from_bits<{}>({bits:#x})", element_type(element)),
        _ if element.is_signed() => integer(((bits << unused) as i64 >> unused).into()),
        _ => integer((bits << unused >> unused).into()),
    }
}

/// A result by its name, if the API has one for it.
pub fn result(api: Api, result: ErrorCode) -> String {
    let (success, prefix) = match api {
        Api::Runtime => ("cudaSuccess", "cudaError"),
        Api::Driver => ("CUDA_SUCCESS", "CUDA_ERROR_"),
    };
    let is_it = |it: &Constant| it.name().starts_with(prefix) && it.value() == i64::from(result.0);
    match (result, Constant::all().find(is_it)) {
        (ErrorCode::NONE, _) => success.into(),
        (ErrorCode::ANY, _) => "ANY_ERROR".into(),
        (_, Some(constant)) => constant.name().into(),
        (ErrorCode(code), None) => format!("{code} /* {result} */"),
    }
}

pub fn list(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().collect::<Vec<_>>().join(", ")
}

/// The identifiers that code looks up in its own scope. Members, comments and strings have none.
pub fn words(code: &str) -> impl Iterator<Item = &str> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?-u:\.\w+|::\w+|->\w+|\w+)|//.*|"(?:\\.|[^"\\\n])*""#)
            .expect("the pattern is valid")
    });
    let tokens = TOKEN.find_iter(code).map(|token| token.as_str());
    tokens.filter(|token| token.starts_with(|first: char| first.is_ascii_alphabetic()))
}

/// Indents the statements of a function by their braces, and breaks long ones at commas.
pub fn lay_out(statements: Vec<String>) -> Vec<String> {
    let mut lines = vec![];
    let mut depth = 1;
    for statement in statements {
        let is_code = !statement.starts_with("//");
        depth -= usize::from(statement.starts_with('}'));
        let mut line = INDENT.repeat(depth);
        if is_code && !statement.contains('"') {
            for part in statement.split_inclusive(", ") {
                if line.len() + part.trim_end().len() > WIDTH && line.ends_with(", ") {
                    lines.push(line.trim_end().to_owned());
                    line = INDENT.repeat(depth + 2);
                }
                line.push_str(part);
            }
        } else {
            line.push_str(&statement);
        }
        lines.push(line.trim_end().to_owned());
        depth += usize::from(is_code && statement.ends_with('{'));
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_comment_never_reaches_the_next_line() {
        assert_eq!(comment("a\nb\r\u{2028}é"), r"// a\nb\r\u{2028}é");
        assert_eq!(comment("path\\  "), r"// path\ //");
        assert_eq!(comment("what??/"), "// what??/ //");
    }

    #[test]
    fn a_string_has_no_trigraph_and_no_early_end() {
        assert_eq!(
            string("\")\\???/\n\u{1}7é"),
            r#""\")\\?\?\?/\n\0017\303\251""#
        );
    }

    #[test]
    fn elements_keep_their_exact_value() {
        assert_eq!(element(ElementType::I8, 0xFF), "-1");
        assert_eq!(element(ElementType::I64, 1 << 63), "INT64_MIN");
        assert_eq!(element(ElementType::U64, 1 << 63), "9223372036854775808u");
        assert_eq!(element(ElementType::F32, 0.1f32.to_bits().into()), "0.1f");
        assert_eq!(element(ElementType::F64, (-0f64).to_bits()), "-0.0");
        assert_eq!(
            element(ElementType::F32, 0x7FC0_0001),
            "from_bits<float>(0x7fc00001)"
        );
    }

    #[test]
    fn words_leave_out_members_comments_and_strings() {
        let found: Vec<_> = words(r#"a.b = std::c(d->e, 1u, "f \" g"); // h"#).collect();
        assert_eq!(found, ["a", "std", "d"]);
    }
}

//! Literals: numbers, sizes, times and booleans, in every way that people type them.

use minijinja::Value;

use super::units::{SIZE_UNITS, TIME_UNITS};

/// A number, a size, a time or a boolean.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Literal {
    Integer(i128),
    Float(f64),
    Bytes(i128),
    Nanoseconds(i128),
    Boolean(bool),
}

impl Literal {
    /// Gives `None` if the text is no literal, and an error if it is a wrong one, such as `4KB`.
    pub fn parse(text: &str) -> Result<Option<Self>, BadLiteral> {
        let text = text.trim();
        if let Some(boolean) = boolean(text) {
            return Ok(Some(Self::Boolean(boolean)));
        }
        let (sign, unsigned) = match text.strip_prefix('-') {
            Some(rest) => (-1, rest),
            None => (1, text.strip_prefix('+').unwrap_or(text)),
        };
        let starts_a_number = |text: &str| text.starts_with(|first: char| first.is_ascii_digit());
        if !starts_a_number(unsigned.strip_prefix('.').unwrap_or(unsigned)) {
            return Ok(None);
        }
        let plain = unsigned.replace('_', "").to_ascii_lowercase();
        for (prefix, radix) in [("0x", 16), ("0o", 8), ("0b", 2), ("", 10)] {
            let digits = plain.strip_prefix(prefix).unwrap_or_default();
            if !digits.is_empty() && digits.chars().all(|digit| digit.is_digit(radix)) {
                let number =
                    i128::from_str_radix(digits, radix).map_err(|_| BadLiteral::too_large())?;
                return Ok(Some(Self::Integer(sign * number)));
            }
        }
        if let Ok(number) = plain.parse::<f64>() {
            return Ok(Some(Self::Float(sign as f64 * number)));
        }
        let end = plain.find(|c: char| !c.is_ascii_digit() && c != '.');
        let (digits, unit) = plain.split_at(end.unwrap_or(plain.len()));
        with_unit(sign, digits, unit.trim_start())
    }

    /// The number that it is, in bytes or nanoseconds if it has a unit.
    pub fn number(self) -> Option<f64> {
        match self {
            Self::Integer(number) | Self::Bytes(number) | Self::Nanoseconds(number) => {
                Some(number as f64)
            }
            Self::Float(number) => Some(number),
            Self::Boolean(_) => None,
        }
    }

    pub fn value(self) -> Value {
        match self {
            Self::Integer(number) | Self::Bytes(number) | Self::Nanoseconds(number) => {
                integer_value(number)
            }
            Self::Float(number) => number.into(),
            Self::Boolean(boolean) => boolean.into(),
        }
    }
}

/// Reads a count or a size as a spec spells it, such as `4096` or `4KiB`.
pub fn parse_size(text: &str) -> Option<u64> {
    match Literal::parse(text) {
        Ok(Some(Literal::Integer(number) | Literal::Bytes(number))) => number.try_into().ok(),
        _ => None,
    }
}

pub fn integer_value(number: i128) -> Value {
    i64::try_from(number).map_or_else(|_| number.into(), Value::from)
}

pub fn boolean(text: &str) -> Option<bool> {
    let is = |words: [&str; 2]| words.iter().any(|word| text.eq_ignore_ascii_case(word));
    (is(["true", "on"]) || is(["false", "off"])).then(|| is(["true", "on"]))
}

/// Why text that looks like a literal is not a valid one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BadLiteral {
    pub problem: &'static str,
    pub help: String,
}

impl BadLiteral {
    fn new(problem: &'static str, help: String) -> Self {
        Self { problem, help }
    }

    fn too_large() -> Self {
        Self::new("is too large", "numbers must fit in 64 bits".into())
    }
}

fn with_unit(sign: i128, digits: &str, unit: &str) -> Result<Option<Literal>, BadLiteral> {
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    if fraction.contains('.') {
        return Ok(None);
    }
    let scaled = |scale: u64, smallest: &str| {
        let number = format!("{whole}{fraction}").parse::<i128>().ok();
        let number = number.and_then(|number| number.checked_mul(scale.into()));
        match number.zip(10_i128.checked_pow(fraction.len() as u32)) {
            None => Err(BadLiteral::too_large()),
            Some((number, divisor)) if number % divisor == 0 => Ok(sign * number / divisor),
            Some(_) => Err(BadLiteral::new(
                "is not whole",
                format!("write it in {smallest}"),
            )),
        }
    };
    let unit = unit.replace(['\u{B5}', '\u{3BC}'], "u");
    let scale =
        |units: &[(&str, u64)]| Some(units.iter().find(|it| it.0.eq_ignore_ascii_case(&unit))?.1);
    if let Some(scale) = scale(&SIZE_UNITS) {
        return scaled(scale, "bytes").map(|bytes| Some(Literal::Bytes(bytes)));
    }
    if let Some(scale) = scale(&TIME_UNITS) {
        return scaled(scale, "nanoseconds").map(|time| Some(Literal::Nanoseconds(time)));
    }
    match unit.trim_end_matches(['b', 'i']) {
        prefix @ ("k" | "m" | "g" | "t") => {
            let meant = format!("{digits}{}iB", prefix.to_uppercase());
            let help = format!("write `{meant}` for powers of 1,024, or the number of bytes");
            Err(BadLiteral::new("is ambiguous", help))
        }
        _ => Ok(None),
    }
}

#[cfg(test)]
mod tests {
    use super::Literal::*;
    use super::*;

    #[test]
    fn every_spelling_has_its_value() {
        let spellings = [
            ("4_096", Integer(4096)),
            ("0X1000", Integer(4096)),
            ("0x1B", Integer(27)),
            ("-007", Integer(-7)),
            ("4 kib", Bytes(4096)),
            ("0B", Bytes(0)),
            ("1.5MiB", Bytes(3 << 19)),
            ("0.2ms", Nanoseconds(200_000)),
            ("200\u{B5}s", Nanoseconds(200_000)),
            ("1S", Nanoseconds(1_000_000_000)),
            ("1e-3", Float(0.001)),
            ("-.5", Float(-0.5)),
            ("Off", Boolean(false)),
            ("TRUE", Boolean(true)),
        ];
        for (text, literal) in spellings {
            assert_eq!(Literal::parse(text), Ok(Some(literal)), "{text}");
        }
    }

    #[test]
    fn words_and_expressions_are_not_literals() {
        for text in [
            "", "-", "2d", "1.2.3", "2 * size", "nan", "inf", "0x", "4KiB + 1", "1.2.3ms",
        ] {
            assert_eq!(Literal::parse(text), Ok(None), "{text}");
        }
    }

    #[test]
    fn near_misses_are_refused() {
        let problem = |text: &str| Literal::parse(text).unwrap_err().problem;
        assert_eq!(
            ["4KB", "4k", "2 Mb", "1Gi"].map(problem),
            ["is ambiguous"; 4]
        );
        assert_eq!(problem("0.3KiB"), "is not whole");
        assert_eq!(problem(&"9".repeat(40)), "is too large");
    }
}

//! Hides unquoted `{{ ... }}` from the YAML parser, which would take it for a map, without moving
//! anything.

use std::borrow::Cow;

/// The first character of a mask. It has as many bytes as `{{`, and is an ordinary letter to YAML.
const MARK: char = '\u{7CA}';

/// A text, and a copy of the same length in which each unquoted `{{ }}` is a plain word.
pub struct Masked<'a> {
    pub original: &'a str,
    pub text: Cow<'a, str>,
    hidden: Vec<&'a str>,
}

impl<'a> Masked<'a> {
    pub fn new(original: &'a str) -> Self {
        let mut masked = Self {
            original,
            text: original.into(),
            hidden: vec![],
        };
        let mut line_start = 0;
        for line in original.split_inclusive('\n') {
            if line.contains("{{") {
                masked.mask_line(line, line_start);
            }
            line_start += line.len();
        }
        masked
    }

    fn mask_line(&mut self, line: &'a str, line_start: usize) {
        let bytes = line.as_bytes();
        let mut at = 0;
        let mut quote = None;
        while at < bytes.len() {
            match (quote, bytes[at]) {
                (Some(b'"'), b'\\') => at += 1,
                (Some(b'\''), b'\'') if bytes.get(at + 1) == Some(&b'\'') => at += 1,
                (Some(open), byte) if byte == open => quote = None,
                (None, byte @ (b'"' | b'\'')) if at == 0 || b" \t[{,:".contains(&bytes[at - 1]) => {
                    quote = Some(byte)
                }
                (None, b'{') if bytes.get(at + 1) == Some(&b'{') => {
                    let Some(length) = line[at..].find("}}").map(|end| end + 2) else {
                        return;
                    };
                    let mask = mask(self.hidden.len(), length);
                    if mask.len() == length {
                        self.text
                            .to_mut()
                            .replace_range(line_start + at..line_start + at + length, &mask);
                        self.hidden.push(&line[at..at + length]);
                    }
                    at += length - 1;
                }
                _ => {}
            }
            at += 1;
        }
    }

    /// Puts back what was hidden in a scalar that the parser had to copy.
    pub fn restore(&self, mut text: &str) -> String {
        let mut restored = String::new();
        while let Some((before, after)) = text.split_once(MARK) {
            restored.push_str(before);
            if let Some((digits, _)) = after.split_once('_')
                && let Ok(index) = usize::from_str_radix(digits, 16)
                && let Some(hidden) = self.hidden.get(index)
                && let Some(rest) = text[before.len()..].strip_prefix(&mask(index, hidden.len()))
            {
                restored.push_str(hidden);
                text = rest;
            } else {
                restored.push(MARK);
                text = after;
            }
        }
        restored + text
    }
}

fn mask(index: usize, length: usize) -> String {
    let start = format!("{MARK}{index:x}_");
    let padding = "_".repeat(length.saturating_sub(start.len()));
    start + &padding
}

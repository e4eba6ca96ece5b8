//! Reads the entries of a PTX module, and the sizes of their parameters.

use std::sync::LazyLock;

use regex::Regex;

#[derive(Debug, PartialEq, Eq)]
pub struct Entry {
    pub name: String,
    pub parameter_sizes: Vec<u64>,
}

impl Entry {
    /// The entry's name in the source: `scale` for `_Z5scalePfi`, and for `scale` itself.
    pub fn plain_name(&self) -> &str {
        let demangled = self.name.strip_prefix("_Z").and_then(|rest| {
            let rest = rest.strip_prefix('L').unwrap_or(rest);
            let (length, rest) = rest.split_at(rest.find(|letter: char| !letter.is_ascii_digit())?);
            rest.get(..length.parse().ok()?)
        });
        demangled.unwrap_or(&self.name)
    }
}

pub struct Variable<'a> {
    pub name: &'a str,
    pub size: usize,
    pub is_constant: bool,
}

/// Whether the module declares memory that outlasts a launch.
pub fn has_variables(ptx: &str) -> bool {
    // In an instruction, such as `ld.global.u32`, a letter comes before the state space.
    let pattern = Regex::new(r"(?:^|[\s;}])\.(?:global|const)\b").expect("the pattern is fixed");
    pattern.is_match(ptx)
}

/// The variables that are not managed.
pub fn variables(ptx: &str) -> impl Iterator<Item = Variable<'_>> {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        let space = r"\.(global|const)\s+(?:\.align\s+[0-9]+\s+)?";
        let rest = r"\.[busf]([0-9]+)\s+([\w$]+)\s*(?:\[([0-9]+)\]\s*)?[=;]";
        Regex::new(&[space, rest].concat()).expect("the pattern is fixed")
    });
    PATTERN.captures_iter(ptx).filter_map(|found| {
        let number = |group| {
            found
                .get(group)
                .map_or(Some(1), |it| it.as_str().parse::<usize>().ok())
        };
        Some(Variable {
            name: found.get(3)?.as_str(),
            size: number(2)? / 8 * number(4)?,
            is_constant: &found[1] == "const",
        })
    })
}

/// Whether the entry's own body names an `extern __shared__` array.
pub fn uses_dynamic_memory(ptx: &str, entry: &str) -> bool {
    let regex = |pattern: &str| Regex::new(pattern).expect("the pattern is valid");
    let is_it = |body: &&str| body.trim_start().split([' ', '(', '\n', '{']).next() == Some(entry);
    let Some(body) = ptx.split(".entry").find(is_it) else {
        return false;
    };
    let end = regex(r"\.func|\.extern")
        .find(body)
        .map_or(body.len(), |it| it.start());
    let words =
        Vec::from_iter(body[..end].split(|it: char| !it.is_alphanumeric() && !"_$".contains(it)));
    let arrays = regex(r"\.extern\s+\.shared\b[^;\[]*\s([\w$]+)\s*\[");
    arrays
        .captures_iter(ptx)
        .any(|found| words.contains(&&found[1]))
}

/// The major and the minor of `.version`, and the number of `.target`. One that is absent is 0.
pub fn header(ptx: &str) -> [u32; 3] {
    [
        r"version\s+([0-9]+)",
        r"version\s+[0-9]+\.([0-9]+)",
        r"target\s+sm_([0-9]+)",
    ]
    .map(|pattern| {
        let pattern = Regex::new(&format!(r"(?m)^\s*\.{pattern}")).expect("the pattern is fixed");
        pattern
            .captures(ptx)
            .and_then(|found| found[1].parse().ok())
            .unwrap_or(0)
    })
}

pub fn entries(ptx: &str) -> Vec<Entry> {
    static PATTERNS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
        let comment = r#""[^"\n]*"|//[^\n]*|(?s:/\*.*?\*/)"#;
        let entry = r"\.entry\s+([A-Za-z0-9_$%]+)\s*(?:\(([^)]*)\))?";
        let parameter = r"\.[busf](8|16|32|64|128)[^,\[]*(?:\[\s*([0-9]+)\s*\])?";
        [comment, entry, parameter]
            .map(|pattern| Regex::new(pattern).expect("the pattern is fixed"))
    });
    let [comment, entry, parameter] = &*PATTERNS;
    let number = |digits: Option<regex::Match>| {
        digits
            .and_then(|digits| digits.as_str().parse().ok())
            .unwrap_or(1u64)
    };
    let size = |parameter: regex::Captures| {
        (number(parameter.get(1)) / 8).saturating_mul(number(parameter.get(2)))
    };
    let read = |entry: regex::Captures| Entry {
        name: entry[1].to_owned(),
        parameter_sizes: parameter
            .captures_iter(entry.get(2).map_or("", |list| list.as_str()))
            .map(size)
            .collect(),
    };
    entry
        .captures_iter(&comment.replace_all(ptx, " "))
        .map(read)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parameters_are_sized_by_type_and_length() {
        let ptx = "// .entry old(.param .u8 a)\n.func helper(.param .u32 x) {}\n\
            .visible .entry bare {}\n\
            .entry k(\n.param .u64 .ptr .global .align 8 p, \
            /* .param .u16 gone, */ .param .f32 x,\n\
            .param .align 8 .b8 pair[16], .param .s8 tiny) {}";
        let found: Vec<_> = entries(ptx)
            .into_iter()
            .map(|entry| (entry.name, entry.parameter_sizes))
            .collect();
        assert_eq!(
            found,
            [("bare".into(), vec![]), ("k".into(), vec![8, 4, 16, 1])]
        );
    }

    #[test]
    fn only_an_entry_that_names_the_array_uses_dynamic_memory() {
        let ptx = ".extern .shared .align 16 .b8 tile[];\n\
            .entry with() { mov.u32 %r1, tile; }\n.entry without(.param .u32 tiles) { ret; }";
        assert!(uses_dynamic_memory(ptx, "with") && !uses_dynamic_memory(ptx, "without"));
    }

    #[test]
    fn a_variable_has_a_size_and_a_space() {
        let ptx = ".global .align 4 .b8 table[16] = {1};\n.const .align 8 .f64 tab;\n\
            .global .attribute(.managed) .align 4 .u32 both;\nld.global.u32 %r1, [other];";
        let found = Vec::from_iter(variables(ptx).map(|it| (it.name, it.size, it.is_constant)));
        assert_eq!(found, [("table", 16, false), ("tab", 8, true)]);
    }

    #[test]
    fn a_declaration_is_a_variable_and_an_access_is_not() {
        assert!(has_variables(include_str!("timed.ptx")));
        assert!(has_variables(".const .align 4 .b8 table[16];"));
        assert!(!has_variables(include_str!("words.ptx")));
    }

    #[test]
    fn mangled_names_answer_to_their_source_name() {
        let plain = |name: &str| {
            Entry {
                name: name.into(),
                parameter_sizes: vec![],
            }
            .plain_name()
            .to_owned()
        };
        assert_eq!(
            ["scale", "_Z5scalePfi", "_Z5scaleIiEvPT_", "_ZL5scalev"].map(plain),
            ["scale"; 4]
        );
        assert_eq!(plain("_Z99short"), "_Z99short");
    }
}

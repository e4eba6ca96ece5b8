//! A spec's names as C++ identifiers.

use std::collections::{HashMap, HashSet};

/// C++'s keywords, and the lower-case macros of the compiler and the C library.
const RESERVED: &str = "\
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char class co_await \
    co_return co_yield compl concept const const_cast consteval constexpr constinit continue \
    decltype default delete do double dynamic_cast else enum explicit export extern false float \
    for friend goto if inline int long mutable namespace new noexcept not not_eq nullptr \
    operator or or_eq private protected public register reinterpret_cast requires restrict \
    return short signed sizeof static static_assert static_cast struct switch template this \
    thread_local throw true try typedef typeid typename typeof union unsigned using virtual void \
    volatile while xor xor_eq environ errno i386 linux math_errhandling sched_priority stderr stdin \
    stdout unix va_arg va_copy va_end va_start";

/// Starts every identifier of the first pass, which [`super::text::words`] then passes over.
const PLACEHOLDER: &str = "_";

pub struct Identifiers<'a> {
    /// The words that the generated code needs for itself; absent in the first pass.
    needed: Option<&'a HashSet<String>>,
    given: HashSet<String>,
    /// The last number that made each stem unique.
    numbers: HashMap<String, usize>,
}

impl<'a> Identifiers<'a> {
    pub fn new(needed: Option<&'a HashSet<String>>) -> Self {
        Self {
            needed,
            given: HashSet::new(),
            numbers: HashMap::new(),
        }
    }

    /// An identifier like `name` that nothing else has. It is in lower case, unlike CUDA's names
    /// and most macros.
    pub fn fresh(&mut self, name: &str) -> String {
        let Some(needed) = self.needed else {
            return PLACEHOLDER.into();
        };
        let parts: Vec<_> = name
            .split(|c: char| !c.is_ascii_alphanumeric())
            .filter(|part| !part.is_empty())
            .collect();
        let mut stem = parts.join("_").to_ascii_lowercase();
        if !stem.starts_with(|first: char| first.is_ascii_lowercase()) {
            stem.insert(0, 'v');
        }
        let is_reserved = needed.contains(&stem) || RESERVED.split(' ').any(|word| word == stem);
        let mut identifier = if is_reserved {
            format!("{stem}_")
        } else {
            stem.clone()
        };
        let number = self.numbers.entry(stem.clone()).or_insert(1);
        while needed.contains(&identifier) || !self.given.insert(identifier.clone()) {
            *number += 1;
            identifier = format!("{stem}_{number}");
        }
        identifier
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_become_safe_and_unique() {
        let needed = HashSet::from(["params".to_owned()]);
        let mut identifiers = Identifiers::new(Some(&needed));
        let names = [
            "a-b",
            "a_b_2",
            "a_b",
            "int",
            "int",
            "params",
            "EOF",
            "cudaMalloc",
            "__x",
            "2d",
            "é",
            "errno",
        ];
        let wanted = [
            "a_b",
            "a_b_2",
            "a_b_3",
            "int_",
            "int_2",
            "params_",
            "eof",
            "cudamalloc",
            "x",
            "v2d",
            "v",
            "errno_",
        ];
        assert_eq!(names.map(|name| identifiers.fresh(name)), wanted);
    }
}

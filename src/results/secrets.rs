//! Keeps secrets out of reports, which people upload and paste. Nobody can list all that may be
//! secret, so a variable's value or a command's argument is shown only if it is known to be harmless.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::text::command_line;
use crate::judge::hash;
use crate::os::shell::SHELL;

/// What stands in place of a value.
pub const HIDDEN: &str = "<hidden>";

/// The loader's variables, and those of CUDA's that hold a setting or a folder.
const HARMLESS_VARIABLES: &[&str] = &[
    "LD_LIBRARY_PATH",
    "LD_PRELOAD",
    "PATH",
    "CUDA_AUTO_BOOST",
    "CUDA_CACHE_DISABLE",
    "CUDA_CACHE_MAXSIZE",
    "CUDA_CACHE_PATH",
    "CUDA_DEVICE_MAX_CONNECTIONS",
    "CUDA_DEVICE_MAX_COPY_CONNECTIONS",
    "CUDA_DEVICE_ORDER",
    "CUDA_DISABLE_PTX_JIT",
    "CUDA_FORCE_PTX_JIT",
    "CUDA_HOME",
    "CUDA_INJECTION64_PATH",
    "CUDA_LAUNCH_BLOCKING",
    "CUDA_MANAGED_FORCE_DEVICE_ALLOC",
    "CUDA_MODULE_DATA_LOADING",
    "CUDA_MODULE_LOADING",
    "CUDA_MPS_ACTIVE_THREAD_PERCENTAGE",
    "CUDA_MPS_PIPE_DIRECTORY",
    "CUDA_PATH",
    "CUDA_SCALE_LAUNCH_QUEUES",
    "CUDA_VERSION",
    "CUDA_VISIBLE_DEVICES",
];

/// Matches an option with no value, a tiny number, a file of a common kind, a common tool, or one
/// of compute-sanitizer's keywords.
static HARMLESS_WORD: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x-u) ^(?: -[A-Za-z] | --[a-z-]* | \d\d? | [\w./-]+\.(?:log|py|sh|so|txt)
        | bash | compute-sanitizer | env | gdb | pytest | python3? | sh | valgrind
        | (?:init|mem|race|sync)check | all | full | no | yes )$";
    Regex::new(pattern).expect("it is a regex")
});

/// Matches `NAME=VALUE` or `--option=VALUE`, but not a token that is padded with `=`.
static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?s)^([A-Z_][A-Z0-9_]*|--[a-z-]+)=([^=].*)$").expect("it is a regex")
});

/// A variable's value as reports may show it.
pub fn shown_value(name: &str, value: &str) -> String {
    match HARMLESS_VARIABLES.contains(&name) && !value.contains("://") {
        true => value.into(),
        false => HIDDEN.into(),
    }
}

/// A command as reports may show it.
pub fn shown_command(command: &str) -> String {
    rewrite(command, shown_words)
}

/// A program and its arguments as reports may show them.
pub fn shown_words(words: &[String]) -> Vec<String> {
    // pytest names a test as `FILE::TEST`.
    let is_file = |word: &str| Path::new(word.split("::").next().unwrap_or(word)).exists();
    hide(words, is_file, |_| HIDDEN.into())
}

/// A command as runs are compared by it. That must not depend on which files exist, and must tell
/// hidden arguments apart. Only the values of variables are left out, since a token may change.
pub fn compared_command(command: &str) -> String {
    let hashed = |argument: &str| format!("<hidden {}>", short_hash(argument));
    rewrite(command, |words| hide(words, |_| false, hashed))
}

/// Sixteen bits tell values apart, and are too few to find one from.
pub fn short_hash(text: &str) -> String {
    format!("{:04x}", hash(0, text) >> 48)
}

/// A command whose words `change` leaves alone stays as it was typed.
fn rewrite(command: &str, change: impl Fn(&[String]) -> Vec<String>) -> String {
    let words = SHELL.split(command).unwrap_or_else(|| vec![command.into()]);
    match change(&words) {
        changed if changed == words => command.into(),
        changed => command_line(changed.iter().map(String::as_str)),
    }
}

/// `mask` gives what stands in place of an argument, or of an option's value.
fn hide(words: &[String], is_file: fn(&str) -> bool, mask: fn(&str) -> String) -> Vec<String> {
    let is_harmless = |word: &str| HARMLESS_WORD.is_match(word) || is_file(word);
    // A word with a space may be a whole script, in which only a shell could tell where a value ends.
    let is_plain = |word: &str| !word.contains([' ', '\t', '\n', '=']) && !word.contains("://");
    let show = |(at, word): (usize, &String)| {
        let is_program = at == 0 || words[at - 1] == "-m";
        match ASSIGNMENT.captures(word).map(|found| found.extract().1) {
            _ if is_program && is_plain(word) || is_harmless(word) => word.clone(),
            Some([option, value]) if option.starts_with('-') => match is_harmless(value) {
                true => word.clone(),
                false => format!("{option}={}", mask(value)),
            },
            Some([name, value]) if is_plain(value) || is_file(value) => {
                format!("{name}={}", shown_value(name, value))
            }
            Some([name, _]) => format!("{name}={HIDDEN}"),
            None => mask(word),
        }
    };
    words.iter().enumerate().map(show).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_keeps_its_names_and_loses_its_secrets() {
        for (command, kept) in [
            ("env API_KEY=hunter2", "API_KEY="),
            ("env LD_PRELOAD=a.so 'PIN=1 hunter2'", "LD_PRELOAD=a.so"),
            ("sh -c 'LD_PRELOAD=a.so X=hunter2 exec \"$@\"'", "sh -c"),
            ("sh -c 'tool --token hunter2 log.txt'", "sh -c"),
            ("KEY=hunter2 tool", "KEY="),
            ("run --env=A=hunter2", "--env="),
            ("tool --password=hunter2", "--password="),
            ("tool --api-key hunter2 --fast", "--fast"),
            ("tool hunter2 -phunter2 hunter2== hunter2= -v", "-v"),
            ("tool tcp://me:hunter2@host/a.py", "tool"),
            ("tool -m https://host/?session=hunter2", "-m"),
            ("tool -H 'Authorization: Bearer hunter2'", "-H"),
            ("env CUDA_HOME=s3://me:hunter2@host", "CUDA_HOME="),
            ("tool 'hunter2", ""),
        ] {
            let shown = shown_command(command);
            assert!(shown.contains(kept), "{shown}");
            assert_eq!(shown_command(&shown), shown);
            let both = shown + &compared_command(command);
            assert!(!both.contains("hunter2"), "{both}");
        }
    }

    #[test]
    fn a_harmless_command_stays_as_it_was_typed() {
        for command in [
            "compute-sanitizer --tool=memcheck  --leak-check full --log-file new.log",
            "env LD_PRELOAD='./layer.so.1' CUDA_LAUNCH_BLOCKING=1",
            "python -m unittest -v src Cargo.toml::test",
        ] {
            assert_eq!(shown_command(command), command);
        }
    }

    #[test]
    fn compared_commands_differ_in_any_hidden_argument_but_a_variable() {
        let differ = |a, b| compared_command(a) != compared_command(b);
        assert!(differ("tool fast", "tool slow") && differ("tool --a=b", "tool --a=c"));
        assert!(!differ("env TOKEN=old", "env TOKEN=new"));
    }
}

//! Reads the command line. It forgives what has only one meaning, and decides what a refused
//! command line does to old reports.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Command, CommandFactory, FromArgMatches};

use super::commands::CommandLine;
use super::exit::Error;
use super::output;
use super::reports::{DEFAULT_OUT, set_aside};
use super::selection::{DEFAULT_PATH, is_unknown_word, missing_path};
use crate::spec::nearest;

/// These take all the options of `run`, so that a run's command line needs only another command.
const LIKE_RUN: [&str; 5] = ["check", "list", "mutate", "bisect", "export"];

/// It exits by itself for `--help`, and for the mistakes that clap finds.
pub fn parse(mut words: Vec<OsString>) -> Result<CommandLine, Error> {
    let mut grammar = CommandLine::command().args_override_self(true);
    if let Some(at) = late_command(&grammar, &words) {
        words[1..=at].rotate_right(1);
    }
    let is_given = |name: &&str| words.get(1).is_some_and(|word| word == name);
    let name = LIKE_RUN.into_iter().find(is_given);
    let mut unused = vec![];
    if let Some(name) = name {
        unused = options_unused_by(&grammar, name);
        grammar = grammar.mut_subcommand(name, |command| command.args(&unused));
    }
    // For `list` the seed is not optional, so it may stand apart.
    if name != Some("list") && !is_given(&"watch") {
        warn_of_stray_seeds(&words);
    }
    let matches = grammar
        .try_get_matches_from_mut(&words)
        .unwrap_or_else(|error| {
            if error.use_stderr() {
                set_old_reports_aside(&grammar, &words);
            }
            error.exit()
        });
    if let Some((name, given)) = matches.subcommand() {
        warn_of_unused(name, given, &unused);
    } else if let Some(word) = matches.get_one::<PathBuf>("path").and_then(|p| p.to_str())
        && is_mistaken_command(&grammar, word, has_options(&words))
    {
        return Err(unknown_command(&grammar, word));
    }
    Ok(CommandLine::from_arg_matches(&matches).unwrap_or_else(|error| error.exit()))
}

/// Where a command stands after options, as in `cuspec --no-xfail check`.
fn late_command(grammar: &Command, words: &[OsString]) -> Option<usize> {
    let only_options = |words: &[OsString]| {
        let matches = grammar.clone().try_get_matches_from(words);
        matches.is_ok_and(|matches| matches.subcommand().is_none() && !matches.contains_id("path"))
    };
    (2..words.len())
        .take_while(|&at| words[at - 1] != "--")
        .find(|&at| is_command(grammar, &words[at]) && only_options(&words[..at]))
}

fn is_command(grammar: &Command, word: impl AsRef<Path>) -> bool {
    grammar.find_subcommand(word.as_ref()).is_some() && !word.as_ref().exists()
}

fn nearest_command<'a>(grammar: &'a Command, word: &str) -> Option<&'a str> {
    nearest(word, grammar.get_subcommands().map(Command::get_name))
}

/// Whether the first word was probably not meant to start a run, and so must not touch its reports.
/// With options, a word that resembles no command is more likely a misspelt folder.
fn is_mistaken_command(grammar: &Command, word: &str, has_options: bool) -> bool {
    is_unknown_word(word)
        && word != DEFAULT_PATH
        && (!has_options || nearest_command(grammar, word).is_some())
}

fn has_options(words: &[OsString]) -> bool {
    words
        .iter()
        .any(|word| word.as_encoded_bytes().starts_with(b"--"))
}

fn unknown_command(grammar: &Command, word: &str) -> Error {
    match nearest_command(grammar, word) {
        Some(command) => Error::usage(format!(
            "`{word}` is neither a command nor a path\n  \
             = help: did you mean the command `{command}`?"
        )),
        None => missing_path(word),
    }
}

/// If the refused command line would have written reports, CI must not find the last run's in their
/// place. clap gives nothing for such a line, so this looks at the words themselves.
fn set_old_reports_aside(grammar: &Command, words: &[OsString]) {
    let has_options = has_options(words);
    let own = words.iter().skip(1).take_while(|word| *word != "--");
    let words: Vec<_> = own.map(|w| w.to_string_lossy()).collect();
    let mut out = None;
    let mut others = vec![];
    let mut parts = words.iter().flat_map(|word| match word.split_once('=') {
        Some((option, value)) if option.starts_with("--") => vec![option, value],
        _ => vec![&**word],
    });
    while let Some(part) = parts.next() {
        match part {
            "--out" => out = parts.next().or(out),
            other => others.push(other),
        }
    }
    let is_mistaken =
        |word: &&str| !word.starts_with('-') && is_mistaken_command(grammar, word, has_options);
    let command = others.iter().find(|word| is_command(grammar, word));
    let default = (!others.contains(&"--no-reports")).then_some(DEFAULT_OUT);
    let folder = match command.copied() {
        None if others.first().is_some_and(is_mistaken) => None,
        None | Some("run" | "watch") => out.or(default),
        Some("check" | "merge") => out,
        Some(_) => None,
    };
    if let Some(folder) = folder {
        // Any word may be an input whose option is misspelt.
        let inputs: Vec<_> = others.iter().map(PathBuf::from).collect();
        set_aside(Path::new(folder), &inputs);
    }
}

fn options_unused_by(grammar: &Command, name: &str) -> Vec<Arg> {
    let command = grammar.find_subcommand(name);
    let own = || command.into_iter().flat_map(Command::get_arguments);
    grammar
        .get_arguments()
        .filter(|option| !option.is_positional())
        .filter(|option| own().all(|own| own.get_id() != option.get_id()))
        .map(|option| option.clone().hide(true))
        .collect()
}

fn warn_of_unused(command: &str, given: &ArgMatches, unused: &[Arg]) {
    let is_given = |option: &&Arg| {
        given.value_source(option.get_id().as_str()) == Some(ValueSource::CommandLine)
    };
    for option in unused.iter().filter(is_given).filter_map(Arg::get_long) {
        output::warn(&format!("`--{option}` has no effect on `{command}`"));
    }
}

fn warn_of_stray_seeds(words: &[OsString]) {
    for [option, next] in words.array_windows() {
        if let Some(option @ ("--shuffle" | "--perturb")) = option.to_str()
            && let Some(seed) = next.to_str()
            && seed.parse::<u64>().is_ok()
        {
            let advice = format!("for that, write `{option}={seed}`");
            output::warn(&format!("`{seed}` is not taken as a seed; {advice}"));
        }
    }
}

//! Turns a file's text into its cases and kernels, and says which case each mistake belongs to.

use std::collections::{HashMap, HashSet};
use std::mem::take;
use std::sync::Arc;

use super::case::Case;
use super::decode::{Decode, Decoder};
use super::diagnostic::quote;
use super::document::{CaseKeys, FileKeys, SharedKeys};
use super::grid::too_many_instances;
use super::kernel::{Kernel, decode_kernel};
use super::lint::{Linter, Suspect};

use super::record::{FieldSet, Fields};
use super::yaml::{self, YamlKind, YamlMistake, YamlNode};
use super::{Diagnostic, Source, Span, limits, lookalike, names, validate};

const SMALLEST: &str = "the smallest spec is `cases: [{name: first, steps: [{sync: device}]}]`";

/// What can run of one file.
#[derive(Debug)]
pub struct Spec {
    pub source: Arc<Source>,
    pub kernels: Vec<Arc<Kernel>>,
    pub cases: Vec<Case>,
}

impl Spec {
    pub fn kernel(&self, name: &str) -> Option<&Arc<Kernel>> {
        self.kernels.iter().find(|kernel| kernel.name == name)
    }
}

/// A file, with its mistakes set apart.
pub struct Parsed {
    /// The cases that have no mistake of their own.
    pub spec: Spec,
    /// Mistakes outside the cases. If there is one, no case may run.
    pub mistakes: Vec<Diagnostic>,
    /// The keys under a key of the file that did not decode. They may name kernels.
    pub lost_names: HashSet<Box<str>>,
    pub broken_cases: Vec<BrokenCase>,
}

/// A case that has a mistake.
pub struct BrokenCase {
    /// The case's name, unless it is invalid or an earlier case has it.
    pub name: Option<Arc<str>>,
    /// The mistakes, of which there is at least one.
    pub mistakes: Vec<Diagnostic>,
    /// The part of the case that decoded, in which planning may find more mistakes.
    pub remains: Option<Case>,
}

/// Decodes as much of a file as makes sense.
pub fn parse(source: Arc<Source>) -> Parsed {
    let mut parser = Parser {
        parsed: Parsed {
            spec: Spec {
                source: source.clone(),
                kernels: vec![],
                cases: vec![],
            },
            mistakes: vec![],
            lost_names: HashSet::new(),
            broken_cases: vec![],
        },
        decoder: Decoder::default(),
    };
    let tree = yaml::parse(&source.text);
    let is_syntax = tree.is_err();
    match tree {
        Ok((root, problems)) => parser.file(&root, &problems),
        Err(problem) => parser.parsed.mistakes.push(*problem),
    }
    let mut parsed = parser.parsed;
    let in_cases = parsed.broken_cases.iter_mut();
    let in_cases = in_cases.flat_map(|case| &mut case.mistakes);
    for problem in parsed.mistakes.iter_mut().chain(in_cases) {
        lookalike::add_note(problem, &source, is_syntax);
    }
    parsed
}

/// Whether a key of the file is only a place for anchors.
fn is_extension(key: &str) -> bool {
    key.starts_with("x-")
}

struct Parser {
    parsed: Parsed,
    decoder: Decoder,
}

impl Parser {
    /// `mistakes` are those of the YAML itself, such as duplicate keys.
    fn file(&mut self, root: &YamlNode, mistakes: &[YamlMistake]) {
        // A mistake in an anchor is found again at each alias, and counts only there.
        let anchors = root.entries().iter().filter(|it| is_extension(&it.key));
        let cases = root.get("cases").map_or(&[][..], YamlNode::items);
        let mut is_the_files = vec![true; mistakes.len()];
        for node in anchors.map(|entry| &entry.value).chain(cases) {
            is_the_files[node.mistakes.clone()].fill(false);
        }
        let own = mistakes.iter().zip(is_the_files).filter(|it| it.1);
        report_all(own.map(|it| it.0), &mut self.decoder);
        let shared = self.file_keys(root);
        self.parsed.mistakes = self.decoder.take_problems();
        self.parsed.lost_names = self.decoder.lost.clone();
        if let Some(shared) = &shared {
            self.cases(root, cases, mistakes, shared);
        }
    }

    /// The keys that the cases inherit.
    fn file_keys(&mut self, root: &YamlNode) -> Option<SharedKeys> {
        let decoder = &mut self.decoder;
        match root.kind {
            YamlKind::Map(_) => {}
            YamlKind::Null => return decoder.fail_at(root.span, "the file is empty", SMALLEST),
            _ => return decoder.fail_at(root.span, "a spec file is a map with `cases`", SMALLEST),
        }
        let mut fields = Fields::new(root, None, decoder)?;
        let keys = FileKeys::take(&mut fields, decoder);
        // Other keys may mean something else in another version.
        if let Some(version) = keys.as_ref().and_then(|keys| keys.version.as_ref())
            && &*version.text != "1"
        {
            let found = quote(&version.text);
            let message = format!("this cuspec reads specs of version 1, not {found}");
            let help = "write `version: 1`, or upgrade cuspec";
            return decoder.fail_at(version.span, message, help);
        }
        let shared = SharedKeys::take(&mut fields, decoder);
        let cases = fields.node("cases");
        let all_known = fields.finish(decoder, is_extension);
        let spec = &mut self.parsed.spec;
        for kernel in keys.map(|keys| keys.kernels.0).unwrap_or_default() {
            spec.kernels
                .extend(decode_kernel(kernel, &spec.source, decoder));
        }
        if let Some(kernels) = root.get("kernels")
            && kernels.entries().len() != spec.kernels.len()
        {
            decoder.lost.extend(keys_of(kernels));
        }

        let cases = match cases.map(|node| (node, &node.kind)) {
            Some((_, YamlKind::List(cases))) if !cases.is_empty() => cases,
            Some((node, YamlKind::Map(_) | YamlKind::Scalar(_))) => {
                return decoder.expected("a list of cases, each after `- `", node);
            }
            None if !all_known => return None,
            _ => {
                return decoder.fail_at(
                    cases.unwrap_or(root).span,
                    "the file has no cases",
                    SMALLEST,
                );
            }
        };
        let inherited = root.entries().iter();
        let inherited = inherited.filter(|it| !is_extension(&it.key) && it.key != "cases");
        let inherited: usize = inherited.map(|entry| count_nodes(&entry.value)).sum();
        if inherited.saturating_mul(cases.len()) > 4 * limits::NODES {
            let message = "the file's keys, counted once for each case, are over the limit of \
                           four million nodes";
            return decoder.fail_at(root.span, message, "split the file");
        }
        checked_or_empty(shared, all_known, root, decoder)
    }

    fn cases(
        &mut self,
        root: &YamlNode,
        nodes: &[YamlNode],
        mistakes: &[YamlMistake],
        file: &SharedKeys,
    ) {
        let decoder = &mut self.decoder;
        let file_uses = take(&mut decoder.uses);
        let file_checks = take(&mut decoder.checks);
        let mut linter = Linter::default();
        let mut decoded: Vec<(BrokenCase, Vec<Suspect>)> = vec![];
        let mut names = HashMap::new();
        let mut instances = 0;
        for node in nodes {
            decoder.lost.clone_from(&self.parsed.lost_names);
            let tables = [root, node].map(|keys| [keys.get("matrix"), keys.get("vars")]);
            let tables = tables.into_iter().flatten().flatten();
            decoder.variables = tables.flat_map(keys_of).collect();
            report_all(&mistakes[node.mistakes.clone()], decoder);
            let name = claim_name(node, &mut names, decoder);
            let case = decode_case(node, file, decoder);
            let uses = take(&mut decoder.uses);
            let checks = take(&mut decoder.checks);
            let mut suspects = vec![];
            if let Some(case) = &case {
                validate::case(case, file_uses.iter().chain(&uses), decoder);
                instances += u64::from(case.grid.size);
                if instances > limits::INSTANCES {
                    self.parsed.mistakes.push(too_many_instances(case.span));
                    break;
                }
                if decoder.lost.is_empty() {
                    suspects = linter.suspects(case, &file.matrix, [&file_checks, &checks]);
                }
            }
            let case = BrokenCase {
                name,
                mistakes: decoder.take_problems(),
                remains: case,
            };
            decoded.push((case, suspects));
        }
        for (mut case, suspects) in decoded {
            for problem in linter.mistakes(suspects) {
                decoder.report(problem);
            }
            case.mistakes.extend(decoder.take_problems());
            if case.mistakes.is_empty() {
                self.parsed.spec.cases.extend(case.remains);
            } else {
                self.parsed.broken_cases.push(case);
            }
        }
    }
}

fn report_all<'m, 'a: 'm>(
    mistakes: impl IntoIterator<Item = &'m YamlMistake<'a>>,
    decoder: &mut Decoder,
) {
    for mistake in mistakes.into_iter().take(limits::DIAGNOSTICS) {
        decoder.report(mistake.diagnostic());
    }
}

/// The case's name, if it is a valid one that no earlier case has.
fn claim_name<'n>(
    node: &'n YamlNode,
    taken: &mut HashMap<&'n str, Span>,
    decoder: &mut Decoder,
) -> Option<Arc<str>> {
    let node = node.get("name")?;
    let name = node.scalar()?;
    if let Some(&first) = taken.get(name) {
        let problem = Diagnostic::new(node.span, format!("two cases are named {}", quote(name)));
        let help = "rename one: each instance needs an id of its own";
        return decoder.fail(problem.related(first, "the first").help(help));
    }
    taken.insert(name, node.span);
    names::is_name(name).then(|| name.into())
}

fn decode_case(node: &YamlNode, file: &SharedKeys, decoder: &mut Decoder) -> Option<Case> {
    let mut fields = Fields::new(node, None, decoder)?;
    let keys = CaseKeys::take(&mut fields, decoder);
    let own = SharedKeys::take(&mut fields, decoder);
    let all_known = fields.finish(decoder, |_| false);
    let own = checked_or_empty(own, all_known, node, decoder)?;
    Case::new(file, own, keys?, decoder)
}

/// The keys of a file or a case. If they did not decode, the steps are checked without them.
fn checked_or_empty(
    shared: Option<SharedKeys>,
    all_known: bool,
    node: &YamlNode,
    decoder: &mut Decoder,
) -> Option<SharedKeys> {
    if shared.is_none() || !all_known {
        let values = node.entries().iter().map(|entry| &entry.value);
        decoder.lost.extend(values.flat_map(keys_of));
    }
    let shared = shared
        .or_else(|| SharedKeys::decode(&YamlNode::new(node.span, YamlKind::Null), decoder))?;
    validate::shared_keys(&shared, decoder);
    Some(shared)
}

fn keys_of(map: &YamlNode) -> impl Iterator<Item = Box<str>> {
    map.entries().iter().map(|entry| (*entry.key).into())
}

fn count_nodes(node: &YamlNode) -> usize {
    1 + node.children().map(count_nodes).sum::<usize>()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mistake_in_an_anchor_stops_only_the_cases_that_use_it() {
        let anchors = [
            "{sync: device, sync: device}",
            "{sync: device, <<: text}",
            "{sync: device, [a]: b}",
            "{sync: device, when: !ptds }",
            "{snyc: device}",
        ];
        for anchor in anchors {
            // There are more of these mistakes than a file reports.
            let users: Vec<_> = (0..300)
                .map(|n| format!("{{name: c{n}, steps: [*a]}}"))
                .collect();
            let text = format!(
                "x-a: &a {anchor}\nx-unused: [*a]\ncases: [{}, {{name: good, steps: [sync: device]}}]",
                users.join(", ")
            );
            let parsed = parse(Arc::new(Source::new("t.yaml", "t", &text)));
            assert_eq!(parsed.mistakes, [], "{anchor}");
            let running: Vec<_> = parsed.spec.cases.iter().map(|case| &*case.name).collect();
            assert_eq!(running, ["good"], "{anchor}");
            assert_eq!(parsed.broken_cases[0].mistakes.len(), 1, "{anchor}");
        }
    }

    #[test]
    fn a_variable_where_a_word_belongs_is_shown_its_braces() {
        let text = "matrix: {kind: [device]}
cases: [{name: a, vars: {code: any}, steps: [{alloc: {name: b, kind: kind, size: 1}, error: code}]}]";
        let parsed = parse(Arc::new(Source::new("t.yaml", "t", text)));
        let mut helps = Vec::from_iter(
            parsed.broken_cases[0]
                .mistakes
                .iter()
                .flat_map(|mistake| &mistake.help),
        );
        helps.sort();
        assert_eq!(
            helps,
            [
                "for the value of `code`, write `\"{{ code }}\"`",
                "for the value of `kind`, write `\"{{ kind }}\"`"
            ]
        );
    }

    #[test]
    fn a_mistake_in_an_anchor_that_the_file_uses_stops_the_file() {
        for keys in [
            "x-a: &a {n: 1, n: 2}\nvars: *a",
            "x-a: &a {tags: a, tags: b}\n<<: *a",
        ] {
            let text = format!("{keys}\ncases: [{{name: good, steps: [sync: device]}}]");
            let parsed = parse(Arc::new(Source::new("t.yaml", "t", text)));
            assert!(
                parsed.mistakes[0].message.starts_with("duplicate key"),
                "{keys}"
            );
        }
    }
}

//! Choosing instances by id, axis and tag.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use regex::Regex;

use super::{Point, Suite, UsageError};
use crate::spec::case::Case;
use crate::spec::matrix::AxisValue;
use crate::spec::{limits, names, nearest};

/// Which instances the command line asks for.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// Whole ids, `axis=value` pairs and regexes.
    pub terms: Vec<String>,
    pub tags: Vec<String>,
    pub skips: Vec<String>,
}

/// The whole ids and regexes that an id is matched against.
#[derive(Default)]
struct Patterns<'f> {
    ids: HashSet<&'f str>,
    regexes: Vec<Regex>,
}

impl<'f> Patterns<'f> {
    fn add(&mut self, term: &'f str) -> Result<(), UsageError> {
        // As a regex, an id's axes would be a set of characters, and match other cases.
        if is_id_or_name(term) {
            self.ids.insert(term);
        } else {
            let invalid = |error| {
                UsageError(format!(
                    "`{term}` is not an id, an `axis=value` or a regex: {error}"
                ))
            };
            self.regexes.push(Regex::new(term).map_err(invalid)?);
        }
        Ok(())
    }

    fn is_empty(&self) -> bool {
        self.ids.is_empty() && self.regexes.is_empty()
    }

    fn matches(&self, id: &str) -> bool {
        let name = || id.rsplit_once("::").map_or(id, |(_, name)| name);
        (!self.ids.is_empty() && (self.ids.contains(id) || self.ids.contains(name())))
            || self.regexes.iter().any(|regex| regex.is_match(id))
    }
}

/// Whether this has the form of a whole id, or of its part after `::`, which is the name in JUnit.
fn is_id_or_name(term: &str) -> bool {
    let name = term.rsplit_once("::").map_or(term, |(_, name)| name);
    let parts = name.strip_suffix(']').and_then(|name| name.split_once('['));
    parts.is_some_and(|(case, axes)| {
        !case.is_empty()
            && case
                .chars()
                .all(|c| c.is_alphanumeric() || "_-".contains(c))
            && axis_pairs(axes).is_some()
    })
}

/// Reads `axis=value`, or several with commas as in an id.
fn axis_pairs(term: &str) -> Option<Vec<(&str, AxisValue)>> {
    let is_value = |value: &str| {
        !value.is_empty()
            && value
                .chars()
                .all(|c| c.is_alphanumeric() || " _.+-".contains(c))
    };
    let pairs = term.split(',').map(|pair| {
        pair.split_once('=')
            .filter(|(axis, value)| names::is_identifier(axis) && is_value(value))
    });
    pairs
        .map(|pair| pair.map(|(axis, value)| (axis, AxisValue::new(value))))
        .collect()
}

impl Suite {
    /// The matching instances, by file, case and combination.
    pub fn select(&self, filter: &Filter) -> Result<Vec<Point>, UsageError> {
        let mut wanted = Patterns::default();
        let mut skipped = Patterns::default();
        let mut axes: BTreeMap<&str, Vec<AxisValue>> = BTreeMap::new();
        for term in &filter.terms {
            match axis_pairs(term) {
                Some(pairs) => pairs
                    .into_iter()
                    .for_each(|(axis, value)| axes.entry(axis).or_default().push(value)),
                None => wanted.add(term)?,
            }
        }
        filter.skips.iter().try_for_each(|term| skipped.add(term))?;
        axes.keys().try_for_each(|axis| self.check_axis(axis))?;

        let has_tag = |case: &Case| {
            filter.tags.is_empty()
                || case
                    .tags
                    .iter()
                    .any(|tag| filter.tags.iter().any(|t| **t == **tag))
        };
        let has_values = |case: &Case, combination| {
            axes.iter().all(|(axis, values)| {
                let value = case
                    .grid
                    .axis_index(axis)
                    .map(|index| case.grid.value(combination, index));
                value.is_some_and(|value| values.iter().any(|wanted| wanted.is_same_as(value)))
            })
        };
        let has_id = |&point: &Point| {
            if wanted.is_empty() && skipped.is_empty() {
                return true;
            }
            let id = self.id(point);
            (wanted.is_empty() || wanted.matches(&id)) && !skipped.matches(&id)
        };
        let mut points = vec![];
        for (spec, cases) in (0..).zip(self.specs().map(|spec| &spec.cases)) {
            for (index, case) in (0..).zip(cases).filter(|(_, case)| has_tag(case)) {
                let combinations = case
                    .grid
                    .combinations()
                    .filter(|&combination| has_values(case, combination));
                points.extend(
                    combinations
                        .map(|combination| Point {
                            spec,
                            case: index,
                            combination,
                        })
                        .filter(has_id),
                );
                if points.len() as u64 > limits::INSTANCES {
                    return Err(UsageError(
                        "the run is over the limit of a million instances; select fewer".into(),
                    ));
                }
            }
        }
        Ok(points)
    }

    /// The tags and axis values that the filter asks for and no case has.
    pub fn unknown_to(&self, filter: &Filter) -> Vec<String> {
        let cases = || self.specs().flat_map(|spec| &spec.cases);
        let tags = filter.tags.iter().filter_map(|wanted| {
            let known: BTreeSet<&str> = cases()
                .flat_map(|case| &case.tags)
                .map(|tag| &**tag)
                .collect();
            let hint = nearest(wanted, known.iter().copied())
                .map(|near| format!("; did you mean `{near}`?"));
            (!known.contains(&**wanted))
                .then(|| format!("no case has the tag `{wanted}`{}", hint.unwrap_or_default()))
        });
        let values = filter
            .terms
            .iter()
            .filter_map(|term| axis_pairs(term))
            .flatten()
            .filter_map(|(name, wanted)| {
                let axes = cases()
                    .flat_map(|case| &case.grid.axes)
                    .filter(|axis| *axis.name == *name);
                let known: Vec<_> = axes.flat_map(|axis| axis.value.iter()).collect();
                let spellings = known.iter().map(|value| &*value.spelling);
                let hint = nearest(&wanted.spelling, spellings)
                    .map(|near| format!("; did you mean `{near}`?"));
                let message = format!(
                    "`{name}` is never `{}`{}",
                    wanted.spelling,
                    hint.unwrap_or_default()
                );
                (!known.iter().any(|value| wanted.is_same_as(value))).then_some(message)
            });
        tags.chain(values).collect()
    }

    fn check_axis(&self, name: &str) -> Result<(), UsageError> {
        let cases = self.specs().flat_map(|spec| &spec.cases);
        let known: BTreeSet<&str> = cases
            .flat_map(|case| &case.grid.axes)
            .map(|axis| &*axis.name)
            .collect();
        // A broken file may be the one that has it, and its mistakes are the better message.
        if known.contains(name) || !self.broken.is_empty() {
            return Ok(());
        }
        let hint = match nearest(name, known.iter().copied()) {
            Some(near) => format!("did you mean `{near}`?"),
            None => format!("the axes are {}", Vec::from_iter(known).join(", ")),
        };
        Err(UsageError(format!("no spec has the axis `{name}`; {hint}")))
    }
}

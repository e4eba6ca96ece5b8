//! Choosing instances by id, axis and tag.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::{Point, Suite, UsageError};
use crate::patterns::{BadPattern, Patterns};
use crate::spec::case::Case;
use crate::spec::matrix::{Axis, AxisValue};
use crate::spec::{limits, names, nearest};

/// Which instances the command line asks for.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// Whole ids, `axis=value` pairs and regexes.
    pub terms: Vec<String>,
    pub tags: Vec<String>,
    pub skips: Vec<String>,
}

fn patterns(terms: &[&str]) -> Result<Patterns, UsageError> {
    Patterns::new(terms.iter().copied()).map_err(|BadPattern { place, why }| {
        let term = terms[place];
        let what = "an id, an `axis=value` or a regex";
        UsageError(format!("`{term}` is not {what}: {why}"))
    })
}

/// Reads `axis=value`, or several with commas as in an id.
fn axis_pairs(term: &str) -> Option<Vec<(&str, AxisValue)>> {
    let is_allowed = |c: char| c.is_alphanumeric() || " _.+-".contains(c);
    let pairs = term.split(',').map(|pair| {
        let (axis, value) = pair.split_once('=')?;
        let is_value = !value.is_empty() && value.chars().all(is_allowed);
        (names::is_identifier(axis) && is_value).then(|| (axis, AxisValue::new(value)))
    });
    pairs.collect()
}

fn did_you_mean<'a>(wrong: &str, known: impl IntoIterator<Item = &'a str>) -> Option<String> {
    nearest(wrong, known).map(|near| format!("; did you mean `{near}`?"))
}

impl Suite {
    /// The matching instances, by file, case and combination.
    pub fn select(&self, filter: &Filter) -> Result<Vec<Point>, UsageError> {
        let mut wanted = vec![];
        let mut axes: BTreeMap<&str, Vec<AxisValue>> = BTreeMap::new();
        for term in &filter.terms {
            let pairs = axis_pairs(term);
            wanted.extend(pairs.is_none().then_some(term.as_str()));
            for (axis, value) in pairs.into_iter().flatten() {
                axes.entry(axis).or_default().push(value);
            }
        }
        let wanted = patterns(&wanted)?;
        let skipped = patterns(&Vec::from_iter(filter.skips.iter().map(String::as_str)))?;
        axes.keys().try_for_each(|axis| self.check_axis(axis))?;

        let has_tag = |case: &Case| {
            let is_wanted = |tag: &Arc<str>| filter.tags.iter().any(|it| **it == **tag);
            filter.tags.is_empty() || case.tags.iter().any(is_wanted)
        };
        let has_values = |case: &Case, combination| {
            axes.iter().all(|(axis, values)| {
                let value = case.grid.value_of(combination, axis);
                value.is_some_and(|value| value.is_among(values))
            })
        };
        let has_id = |&point: &Point| {
            if wanted.is_empty() && skipped.is_empty() {
                return true;
            }
            let id = self.id(point);
            (wanted.is_empty() || wanted.matches(&id)) && !skipped.matches(&id)
        };
        let is_wanted = |&point: &Point| {
            let case = self.case(point);
            has_tag(case) && has_values(case, point.combination)
        };
        let points = self.points().filter(is_wanted).filter(has_id);
        let points = Vec::from_iter(points.take(limits::INSTANCES as usize + 1));
        if points.len() as u64 > limits::INSTANCES {
            let message = "the run is over the limit of a million instances; select fewer";
            return Err(UsageError(message.into()));
        }
        Ok(points)
    }

    /// The ids and regexes among `terms` that match no instance.
    pub fn unmatched<'a>(&self, terms: &'a [String]) -> Result<Vec<&'a str>, UsageError> {
        let terms = terms.iter().map(String::as_str);
        let terms = Vec::from_iter(terms.filter(|term| axis_pairs(term).is_none()));
        let patterns = patterns(&terms)?;
        let mut unmatched = BTreeSet::from_iter(0..terms.len());
        for point in self.points() {
            if unmatched.is_empty() {
                break;
            }
            for place in patterns.matching(&self.id(point)) {
                unmatched.remove(&place);
            }
        }
        Ok(unmatched.into_iter().map(|place| terms[place]).collect())
    }

    /// Every instance, by file, case and combination.
    pub fn points(&self) -> impl Iterator<Item = Point> {
        (0..).zip(self.specs()).flat_map(|(spec, file)| {
            (0..).zip(&file.cases).flat_map(move |(case, written)| {
                written.grid.combinations().map(move |combination| Point {
                    spec,
                    case,
                    combination,
                })
            })
        })
    }

    /// The tags and axis values that the filter asks for and no case has.
    pub fn unknown_to(&self, filter: &Filter) -> Vec<String> {
        let mut unknown = vec![];
        for wanted in &filter.tags {
            let tags = self.cases().flat_map(|case| &case.tags);
            let known: BTreeSet<&str> = tags.map(|tag| &**tag).collect();
            if !known.contains(&**wanted) {
                let hint = did_you_mean(wanted, known).unwrap_or_default();
                unknown.push(format!("no case has the tag `{wanted}`{hint}"));
            }
        }
        let pairs = filter.terms.iter().filter_map(|term| axis_pairs(term));
        for (name, wanted) in pairs.flatten() {
            let axes = self.axes().filter(|axis| *axis.name == *name);
            let known = Vec::from_iter(axes.flat_map(|axis| axis.value.iter()));
            if !wanted.is_among(known.iter().copied()) {
                let (value, known) = (wanted.spelling, known.iter().map(|it| &*it.spelling));
                let hint = did_you_mean(&value, known).unwrap_or_default();
                unknown.push(format!("`{name}` is never `{value}`{hint}"));
            }
        }
        unknown
    }

    fn cases(&self) -> impl Iterator<Item = &Case> {
        self.specs().flat_map(|spec| &spec.cases)
    }

    fn axes(&self) -> impl Iterator<Item = &Axis> {
        self.cases().flat_map(|case| &case.grid.axes)
    }

    fn check_axis(&self, name: &str) -> Result<(), UsageError> {
        let known: BTreeSet<&str> = self.axes().map(|axis| &*axis.name).collect();
        // A broken file may be the one that has it, and its mistakes are the better message.
        if known.contains(name) || !self.broken.is_empty() {
            return Ok(());
        }
        let hint = did_you_mean(name, known.iter().copied())
            .unwrap_or_else(|| format!("; the axes are {}", Vec::from_iter(known).join(", ")));
        Err(UsageError(format!("no spec has the axis `{name}`{hint}")))
    }
}

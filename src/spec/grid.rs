//! The combinations of a case's axes.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use super::containers::{Named, Several, all};
use super::decode::Decoder;
use super::diagnostic::quote;
use super::matrix::{Axis, AxisValue, Matrix};
use super::{Diagnostic, Span, limits};

static DEFAULT_AXES: LazyLock<[Axis; 3]> = LazyLock::new(|| {
    [
        ("api", ["runtime", "driver"]),
        ("cuda", ["12", "13"]),
        ("ptds", ["off", "on"]),
    ]
    .map(|(name, values)| Named {
        name: name.into(),
        span: Span::default(),
        value: values.map(AxisValue::new).into(),
    })
});

/// A case's axes in alphabetical order. A combination is a number whose digits pick their values,
/// the last fastest.
#[derive(Clone, Debug)]
pub struct Grid {
    pub axes: Vec<Axis>,
    /// The number of combinations of the axes after each axis.
    strides: Vec<u32>,
    pub size: u32,
    /// The rules of `exclude`. Each lists axes, and says which of their values it matches.
    exclusions: Vec<Vec<(usize, Vec<bool>)>>,
}

impl Grid {
    pub fn new(file: &Matrix, case: &Matrix, span: Span, decoder: &mut Decoder) -> Option<Self> {
        let declared = Vec::from_iter(DEFAULT_AXES.iter().chain(&file.axes).chain(&case.axes));
        let by_name = BTreeMap::from_iter(declared.iter().map(|&axis| (&axis.name, axis)));
        let axes: Vec<Axis> = by_name.into_values().cloned().collect();
        let lengths = axes.iter().map(|axis| axis.value.len() as u64);
        let size = lengths.clone().fold(1, u64::saturating_mul);
        if size > limits::INSTANCES {
            return decoder.fail(too_many_instances(span));
        }
        let mut remaining = size;
        let strides = lengths.map(|length| {
            remaining /= length;
            remaining as u32
        });
        let mut grid = Self {
            strides: strides.collect(),
            axes,
            size: size as u32,
            exclusions: vec![],
        };
        let rules = case.exclude.as_deref().or(file.exclude.as_deref());
        for rule in rules.unwrap_or_default() {
            let term = |term| grid.exclusion_term(term, &declared, decoder);
            let terms = all(rule.0.iter().map(term))?;
            grid.exclusions.push(terms);
        }
        if grid.combinations().next().is_none() {
            let message = "`exclude` leaves this case no instance";
            return decoder.fail_at(span, message, "exclude less");
        }
        Some(grid)
    }

    /// A value need only be in the file's axis, since a case may narrow that.
    fn exclusion_term(
        &self,
        Named { name, span, value }: &Named<Several<AxisValue>>,
        declared: &[&Axis],
        decoder: &mut Decoder,
    ) -> Option<(usize, Vec<bool>)> {
        if decoder.lost.contains(&**name) {
            return None;
        }
        let Some(index) = self.axis_index(name) else {
            let message = format!("`exclude` names {}, which is not an axis", quote(name));
            let axes = self.axes.iter().map(|axis| &*axis.name);
            return decoder.fail(Diagnostic::new(*span, message).suggest(name, axes));
        };
        let namesakes = declared.iter().filter(|axis| axis.name == *name);
        let known = namesakes.flat_map(|axis| axis.value.iter());
        if let Some(stray) = value.0.iter().find(|it| !it.is_among(known.clone())) {
            let message = format!("`{name}` is never {}", quote(&stray.spelling));
            let problem = Diagnostic::new(stray.span, message);
            return decoder.fail(problem.suggest(&stray.spelling, known.map(|it| &*it.spelling)));
        }
        let own = self.axes[index].value.iter();
        Some((index, own.map(|it| it.is_among(&value.0)).collect()))
    }

    pub fn axis_index(&self, name: &str) -> Option<usize> {
        let found = self.axes.binary_search_by(|axis| (*axis.name).cmp(name));
        found.ok()
    }

    fn digit(&self, combination: u32, axis: usize) -> usize {
        (combination / self.strides[axis]) as usize % self.axes[axis].value.len()
    }

    pub fn value(&self, combination: u32, axis: usize) -> &AxisValue {
        &self.axes[axis].value[self.digit(combination, axis)]
    }

    /// The value of the axis with this name, if there is one.
    pub fn value_of(&self, combination: u32, name: &str) -> Option<&AxisValue> {
        Some(self.value(combination, self.axis_index(name)?))
    }

    /// The combinations that `exclude` leaves.
    pub fn combinations(&self) -> impl Iterator<Item = u32> {
        (0..self.size).filter(|&combination| {
            let matches =
                |(axis, excluded): &(usize, Vec<bool>)| excluded[self.digit(combination, *axis)];
            !self.exclusions.iter().any(|rule| rule.iter().all(matches))
        })
    }
}

pub fn too_many_instances(span: Span) -> Diagnostic {
    Diagnostic::new(span, "the matrix is over the limit of a million instances")
        .help("use fewer axes or values")
}

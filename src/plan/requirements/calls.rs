//! The versions that a `call`, and an expectation on what it saved, need.

use super::{Requirements, Supported};
use crate::catalogue::{Shape, Type};
use crate::plan::{RawArgument, RawCall, SavedPlace, SavedType, Term, ValueCheck, ValueTest};
use crate::spec::words::Api;

impl Requirements<'_> {
    /// A libcudart that is newer than the driver refuses what the driver lacks. Whether it has a
    /// function at all is left to the run, which looks the symbol up.
    pub(super) fn raw(&self, call: &RawCall) -> Supported {
        let function = call.function;
        let Some(entry) = function.entry_point(self.instance.cuda) else {
            return Ok(());
        };
        let is_runtime = function.api() == Api::Runtime;
        if !is_runtime || entry.version <= self.scope.toolkit_version() {
            self.driver(&format!("`{function}`"), entry.version)?;
        }
        for (_, term) in &call.extras.computed {
            self.terms(term.leaves())?;
        }
        let mut pairs = call.arguments.iter().zip(entry.parameters);
        pairs.try_for_each(|(argument, &(_, of_type))| self.argument(argument, of_type, is_runtime))
    }

    /// A constant or a field must be known to the driver, and to a libcudart that passes it on.
    fn name(&self, name: &str, version: u32, is_runtime: bool) -> Supported {
        match is_runtime {
            true => self.version(&format!("`{name}`"), version),
            false => self.driver(&format!("`{name}`"), version),
        }
    }

    fn argument(&self, argument: &RawArgument, of_type: Type, is_runtime: bool) -> Supported {
        let since = |name, version| self.name(name, version, is_runtime);
        let inner = match of_type.shape {
            Shape::Pointer(inner) | Shape::Array(inner) => inner,
            _ => of_type,
        };
        match argument {
            RawArgument::Kernel(..) if is_runtime => self.kernel(),
            RawArgument::Constants(all) => {
                all.iter().try_for_each(|it| since(it.name(), it.since()))
            }
            RawArgument::Save(_, Some(initial)) => self.argument(initial, of_type, is_runtime),
            RawArgument::List(items) => items
                .iter()
                .try_for_each(|item| self.argument(item, inner, is_runtime)),
            RawArgument::Struct(fields) => fields.iter().try_for_each(|(name, value)| {
                let Some(field) = inner.field(name) else {
                    return Ok(());
                };
                since(name, field.since)
                    .and_then(|()| self.argument(value, field.of_type, is_runtime))
            }),
            RawArgument::Saved(place) => self.saved(place),
            _ => Ok(()),
        }
    }

    fn terms(&self, terms: Vec<&Term<RawArgument>>) -> Supported {
        let mut places = terms.into_iter().filter_map(Term::place);
        places.try_for_each(|place| self.saved(place))
    }

    /// An older driver leaves a newer field of a saved struct unwritten.
    fn saved(&self, place: &SavedPlace) -> Supported {
        let SavedType::Catalogue(mut of_type) = self.instance.saved[place.id.0].element else {
            return Ok(());
        };
        for name in place.path.split(['.', '[']) {
            match (of_type.field(name), of_type.shape) {
                (Some(field), _) => {
                    self.name(name, field.since, of_type.name.starts_with("cuda"))?;
                    of_type = field.of_type;
                }
                (None, Shape::Array(element)) if name.ends_with(']') => of_type = element,
                _ => {}
            }
        }
        Ok(())
    }

    pub(super) fn value(&self, check: &ValueCheck<RawArgument>) -> Supported {
        let mut constants = check.test.parts().iter().flat_map(|test| match test {
            ValueTest::Equal(Term::Scalar(RawArgument::Constants(all))) => &all[..],
            _ => &[],
        });
        constants.try_for_each(|it| self.name(it.name(), it.since(), false))?;
        self.terms(check.leaves())
    }
}

//! Arguments that a run fills in just before the call: expressions, typed values that hold one, and
//! a kernel's packed arguments.
//!
//! Each is kept in a temporary: a saved value that the spec cannot name. So the gate knows no more
//! of it than of any saved value, and refuses a call whose safety would rest on it.

use std::sync::Arc;

use super::argument::{ArgumentReader, Read, expect_scalar, wrong_argument};
use super::computed::{self, RunTime};
use super::rules;
use super::saved::{holds_an_address, saved_argument, saved_term};
use super::saves::KnownValues;
use super::scalar::{buffer, element_argument, split_path};
use super::signature::{Parameter, Takes};
use crate::catalogue::names::{CU_LAUNCH_PARAM_BUFFER_POINTER, CU_LAUNCH_PARAM_BUFFER_SIZE};
use crate::plan::resolve::{Resolved, mistake};
use crate::plan::{Computation, RawArgument, Region, SavedPlace, SavedType, SavedValue, Term};
use crate::spec::Span;
use crate::spec::expression::whole_number;
use crate::spec::scalars::NameOrNumber;
use crate::spec::steps::call::CallArgument;
use crate::spec::words::{ElementType, Keyword};

type Computed = Computation<RawArgument>;
/// What goes into one place of a temporary, and that place's type.
type Entry = (SavedType, Term<RawArgument>);

/// The unsigned type with this many bytes.
fn unsigned(size: u64) -> SavedType {
    use ElementType::{U8, U16, U32, U64};
    let narrow = [U8, U16, U32].into_iter().find(|it| it.size() == size);
    SavedType::Element(narrow.unwrap_or(U64))
}

fn bits(size: u64, bits: u64) -> Entry {
    let number = RawArgument::Number(bits.into());
    (unsigned(size), Term::Scalar(number))
}

/// The `N` of `ADDRESS + N`, if planning knows it.
fn offset(computation: &Computed) -> Option<u64> {
    let at = |address: u64| {
        let value = computation.evaluate([address.into()], Span::default());
        u64::try_from(whole_number(&value.ok()?)? - i128::from(address)).ok()
    };
    let rest = computation.expression.source()?.strip_prefix("input__0")?;
    let is_a_sum = computation.inputs.len() == 1 && rest.trim_start().starts_with('+');
    at(0).filter(|&offset| is_a_sum && at(1 << 47) == Some(offset))
}

impl<'w> ArgumentReader<'_, '_, '_, 'w> {
    /// Adds a temporary of one element.
    fn temporary(&mut self, of_type: SavedType, it: Computed, span: Span) -> Resolved<SavedPlace> {
        let id = self.add_saved(SavedValue::new(it.text.clone(), of_type, None), span)?;
        let place = SavedPlace::whole(id, of_type);
        self.computed
            .push((place.clone(), Term::Computed(it.into())));
        Ok(place)
    }

    /// Adds a temporary with each entry at its own alignment. Gives it, and where the last ends.
    fn temporary_struct(
        &mut self,
        name: &str,
        entries: Vec<Entry>,
        span: Span,
    ) -> Resolved<(SavedPlace, usize)> {
        let after = |end: usize, of_type: SavedType| end.next_multiple_of(of_type.size());
        let types = entries.iter().map(|entry| entry.0);
        let size = types.clone().fold(0, |end, it| after(end, it) + it.size());
        let first = entries[0].0.size();
        let is_uniform = types.clone().all(|it| it.size() == first);
        let element = unsigned(if is_uniform { first as u64 } else { 8 });
        let count = Some(size.div_ceil(element.size()));
        let id = self.add_saved(SavedValue::new(name.into(), element, count), span)?;
        let (mut end, mut known) = (0, KnownValues::default());
        for (of_type, term) in entries {
            let offset = after(end, of_type);
            end = offset + of_type.size();
            let address = self.region_of(&term).map(RawArgument::Address);
            known.values.extend(address.map(|it| ((id, offset), it)));
            let path = Arc::from(format!(" + {offset}"));
            let place = SavedPlace {
                id,
                path,
                offset,
                of_type,
            };
            self.computed.push((place, term));
        }
        self.r.saves.learn(known);
        Ok((SavedPlace::whole(id, element), size))
    }

    /// The memory that a term is known to be the address of.
    fn region_of(&self, term: &Term<RawArgument>) -> Option<Region> {
        let known = self.r.saves.known();
        let value = match term.scalar()? {
            RawArgument::Saved(place) => known.values.get(&place.start())?,
            value => value,
        };
        match *value {
            RawArgument::Address(region) => Some(region),
            _ => None,
        }
    }

    fn has_an_address(&self, computation: &Computed) -> bool {
        computation.inputs.iter().any(|(_, input)| {
            self.region_of(input).is_some() || input.place().is_some_and(holds_an_address)
        })
    }

    pub fn computed_argument(&mut self, parameter: Parameter, it: Computed, span: Span) -> Read {
        let has_an_address = self.has_an_address(&it);
        if parameter.takes().is_numeric() || parameter.holds_a_number() && !has_an_address {
            let place = self.temporary(parameter.of_type, it, span)?;
            return Ok(RawArgument::Saved(place));
        }
        if !has_an_address {
            return wrong_argument(parameter, span, "a number");
        }
        let first = it.inputs[0].1.clone();
        let whole = self.region_of(&first);
        let part = whole.zip(offset(&it)).and_then(|(whole, offset)| {
            let is_linear = self.r.instance.buffer(whole.buffer).extent.is_none();
            Some(Region {
                size: whole.size.checked_sub(offset).filter(|_| is_linear)?,
                offset: whole.offset + offset,
                ..whole
            })
        });
        match (part, first.place()) {
            (Some(part), None) => buffer(self.r.buffers(), parameter, part, span),
            (Some(part), Some(base)) => {
                let place = self.temporary(base.of_type, it, span)?;
                self.r.saves.derive(place.id, base.start(), part);
                saved_argument(&self.r.instance.saved, parameter, place.id, "", span)
            }
            _ if rules::only_looks_up(self.function, parameter) => Ok(RawArgument::Saved(
                self.temporary(parameter.of_type, it, span)?,
            )),
            _ => {
                let message = "cuspec cannot tell before the run that this address is safe";
                let help = "write `ADDRESS + N`, where N is known before and within linear memory";
                mistake(span, message, help)
            }
        }
    }

    /// `{u32: 5}` or `{u32: [1, n]}`, behind a `void*`.
    pub fn typed(
        &mut self,
        parameter: Parameter,
        element: ElementType,
        values: &CallArgument,
    ) -> Read {
        let (span, values) = match values {
            CallArgument::List(span, values) => (*span, &values[..]),
            one => (one.span(), std::slice::from_ref(one)),
        };
        let (mut known, mut entries, mut names) = (vec![], vec![], vec![]);
        for value in values {
            let scalar = expect_scalar(value, "a number")?;
            names.push(computed::written(self.r, scalar)?);
            let Some(it) = self.computed_element(scalar)? else {
                known.push(element_argument(self.r, element, scalar)?);
                entries.push(bits(element.size(), known[known.len() - 1]));
                continue;
            };
            if parameter.is_for_a_kernel() && self.has_an_address(&it) {
                let message = "an address cannot go to a kernel as a number";
                let help = "write it like `{out: NAME}`, so that its use is checked";
                return mistake(value.span(), message, help);
            }
            entries.push((SavedType::Element(element), Term::Computed(it.into())));
        }
        if known.len() == values.len() {
            return Ok(RawArgument::Typed(element, known));
        }
        let name = format!("{}({})", element.word(), names.join(", "));
        let (place, _) = self.temporary_struct(&name, entries, span)?;
        Ok(RawArgument::PointerTo(place))
    }

    fn computed_element(&self, scalar: &NameOrNumber) -> Resolved<Option<Computed>> {
        let text = computed::written(self.r, scalar)?;
        let (head, _) = split_path(&text);
        let is_a_name = self.r.namespace.binding(head).is_some() && !self.r.scope.defines(head);
        match computed::read(self.r, scalar)? {
            Some(RunTime::Computed(it)) => Ok(Some(it)),
            None if !is_a_name => Ok(None),
            _ => computed::compile(self.r, scalar).map(Some),
        }
    }

    /// `{packed: [...]}`: one argument that is a struct, or else all of them as `extra` takes them.
    pub fn packed(&mut self, parameter: Parameter, span: Span, items: &'w [CallArgument]) -> Read {
        let one = match parameter.takes() {
            Takes::Pointer(one) if parameter.name == "extra" => Parameter::new("args", one),
            Takes::Untyped if parameter.name != "extra" => parameter,
            _ => return wrong_argument(parameter, span, "`packed`, but for one of its entries"),
        };
        let mut entries = vec![];
        for item in items {
            match self.read(one, item)? {
                RawArgument::Typed(element, all) => {
                    entries.extend(all.into_iter().map(|it| bits(element.size(), it)));
                }
                RawArgument::Indirect(value) => entries.push((unsigned(8), Term::Scalar(*value))),
                RawArgument::PointerTo(place) => {
                    self.pack_saved(place, item.span(), &mut entries)?
                }
                _ => {
                    let help = "list buffers, saved values and values such as `{u32: 5}`";
                    return mistake(item.span(), "this cannot be packed", help);
                }
            }
        }
        if entries.is_empty() {
            return mistake(span, "this packs nothing", "write `nullptr`");
        }
        let (place, size) = self.temporary_struct("packed", entries, span)?;
        let bytes = RawArgument::PointerTo(place);
        if parameter.name != "extra" {
            return Ok(bytes);
        }
        Ok(RawArgument::List(vec![
            RawArgument::Number(CU_LAUNCH_PARAM_BUFFER_POINTER.value().into()),
            bytes,
            RawArgument::Number(CU_LAUNCH_PARAM_BUFFER_SIZE.value().into()),
            RawArgument::Typed(ElementType::U64, vec![size as u64]),
            RawArgument::Null,
        ]))
    }

    fn pack_saved(&self, place: SavedPlace, span: Span, entries: &mut Vec<Entry>) -> Resolved<()> {
        self.r.saves.check_not_destroyed(place.start(), span)?;
        let saved = &self.r.instance.saved;
        let count = saved[place.id.0].count.filter(|_| place.path.is_empty());
        for index in 0..count.unwrap_or(1) {
            let mut part = place.clone();
            if count.is_some() {
                part.offset += index * part.of_type.size();
                part.path = format!("[{index}]").into();
            }
            let (of_type, is_an_address) = (part.of_type, holds_an_address(&part));
            match saved_term(saved, part) {
                term @ Term::Scalar(_) if !is_an_address || self.region_of(&term).is_some() => {
                    entries.push((of_type, term));
                }
                _ => {
                    let help =
                        "pack numbers, handles, and memory that a `call` made from known sizes";
                    return mistake(span, "this saved value cannot be packed", help);
                }
            }
        }
        Ok(())
    }
}

//! Reads the arguments that are maps or lists, by the type of their parameter.

use super::computed::{self, RunTime};
use super::scalar::{named, scalar_argument};
use super::signature::{Parameter, Passed, Takes};
use super::{image, rules};
use crate::catalogue::{Field, Function, Shape};
use crate::plan::resolve::state::{Referent, push};
use crate::plan::resolve::{Resolved, Resolver, mistake, optional};
use crate::plan::{RawArgument, Region, SavedId, SavedPlace, SavedType, SavedValue, Term};
use crate::spec::scalars::{NameOrNumber, Word, integer, keyword};
use crate::spec::steps::call::CallArgument;
use crate::spec::steps::launch::BufferUse;
use crate::spec::words::{Api, ElementType, Keyword, MemoryKind};
use crate::spec::{Diagnostic, Named, Span, limits, quote};

/// Reads the arguments of one call. `'w` is the life of what the spec wrote.
pub struct ArgumentReader<'r, 'a, 's, 'w> {
    pub r: &'r mut Resolver<'a, 's>,
    /// An expectation reads arguments too, and has no function.
    pub function: Option<Function>,
    /// The buffers that `{in}`, `{out}` and `{inout}` name, and whether each is written.
    pub declared: Vec<(Region, bool)>,
    /// The values that the call saves, and whether each is of use after a failure. Their names are
    /// bound only once all arguments are read.
    pub saves: Vec<(&'w Word, SavedId, bool)>,
    pub computed: Vec<(SavedPlace, Term<RawArgument>)>,
}

pub fn wrong_argument<T>(parameter: Parameter, span: Span, found: &str) -> Resolved<T> {
    let message = format!("{} cannot take {found}", parameter.quoted());
    mistake(span, message, format!("it takes {}", parameter.advice()))
}

pub fn expect_scalar<'w>(argument: &'w CallArgument, what: &str) -> Resolved<&'w NameOrNumber> {
    match argument {
        CallArgument::Scalar(scalar) => Ok(scalar),
        other => {
            let message = format!("expected {what}");
            mistake(other.span(), message, "remove the brackets")
        }
    }
}

/// Reports the first key of a map that is not one of these.
pub fn check_keys(map: &CallArgument, known: &[&str], what: &str) -> Resolved<()> {
    let mut entries = map.entries().iter();
    let Some(Named { name, span, .. }) = entries.find(|each| !known.contains(&&*each.name)) else {
        return Ok(());
    };
    let problem = Diagnostic::new(*span, format!("{what} has no field {}", quote(name)));
    Err(problem.suggest(name, known.iter().copied()).into())
}

/// Chooses one entry of `{runtime: A, driver: B}`. Anything else stays as it is.
pub fn for_api(api: Api, argument: &CallArgument) -> Resolved<&CallArgument> {
    if Api::words().all(|api| argument.get(api).is_none()) {
        return Ok(argument);
    }
    check_keys(argument, &Vec::from_iter(Api::words()), "a choice by API")?;
    let Some(chosen) = argument.get(api.word()) else {
        let message = format!("this has nothing for the {api} API");
        return mistake(argument.span(), message, format!("add `{api}: ...`"));
    };
    Ok(chosen)
}

fn check_length(length: usize, room: usize, span: Span) -> Resolved<()> {
    if length <= room {
        return Ok(());
    }
    let message = format!("the list has {length} entries, and there is room for {room}");
    mistake(span, message, "list fewer")
}

/// An argument that has been read, or the mistake in it.
pub type Read = Resolved<RawArgument>;

impl<'r, 'a, 's, 'w> ArgumentReader<'r, 'a, 's, 'w> {
    pub fn new(r: &'r mut Resolver<'a, 's>, function: Option<Function>) -> Self {
        Self {
            r,
            function,
            declared: vec![],
            saves: vec![],
            computed: vec![],
        }
    }

    pub fn pass(&mut self, parameter: Parameter, argument: &'w CallArgument) -> Resolved<Passed> {
        Ok(Passed {
            parameter,
            span: argument.span(),
            value: self.read(parameter, argument)?,
        })
    }

    pub fn read(&mut self, parameter: Parameter, argument: &'w CallArgument) -> Read {
        match for_api(self.r.scope.api, argument)? {
            CallArgument::Scalar(scalar) => self.word(parameter, scalar),
            CallArgument::List(span, items) => self.list(parameter, *span, items),
            map @ CallArgument::Map(..) => self.map(parameter, map),
        }
    }

    fn word(&mut self, parameter: Parameter, scalar: &NameOrNumber) -> Read {
        let span = scalar.word.span();
        if let Some(text) = image::text(self.r, self.function, parameter, scalar)? {
            return Ok(text);
        }
        let may_be_computed = parameter.takes().is_numeric() || parameter.is_address();
        let run_time = may_be_computed.then(|| computed::read(self.r, scalar));
        match run_time.transpose()?.flatten() {
            Some(RunTime::Name(name)) => named(self.r, parameter, &name, span),
            Some(RunTime::Computed(it)) => self.computed_argument(parameter, it, span),
            None if let Some(it) = self.freed_buffer(parameter, scalar) => {
                Ok(RawArgument::Stale(it))
            }
            None => scalar_argument(self.r, parameter, scalar),
        }
    }

    /// A buffer that has been freed, where CUDA only looks its address up.
    fn freed_buffer(&self, parameter: Parameter, scalar: &NameOrNumber) -> Option<Region> {
        let (r, name) = (&*self.r, scalar.word.get(self.r.scope).ok()?);
        let Referent::Buffer(region) = r.namespace.get(&name)? else {
            return None;
        };
        let kind = r.buffers().kind(region);
        let is_refused = !r.here.may_succeed()
            && !kind.is_host_visible()
            && parameter.is_address()
            && !parameter.points_to_a_value();
        let is_harmless = is_refused || rules::only_looks_up(self.function, parameter);
        let is_freed = r.lifetimes.freed_at(region.buffer).is_some() && r.find().is_here(&name);
        (is_freed && is_harmless && kind != MemoryKind::Array).then_some(region)
    }

    fn list(&mut self, parameter: Parameter, span: Span, items: &'w [CallArgument]) -> Read {
        let element = match parameter.takes() {
            Takes::Enum(members) if items.is_empty() && !members.iter().any(|it| it.is_flag()) => {
                return wrong_argument(parameter, span, "a list");
            }
            Takes::Integer | Takes::Enum(_) => return self.flags(parameter, items),
            Takes::Pointer(element) => element,
            Takes::Array(element) => {
                check_length(items.len(), parameter.of_type.size() / element.size, span)?;
                element
            }
            _ => return wrong_argument(parameter, span, "a list"),
        };
        self.items(Parameter::new(parameter.name, element), items)
    }

    fn items(&mut self, element: Parameter, items: &'w [CallArgument]) -> Read {
        let items = items.iter().map(|item| self.read(element, item));
        Ok(RawArgument::List(items.collect::<Resolved<_>>()?))
    }

    fn flags(&mut self, parameter: Parameter, items: &'w [CallArgument]) -> Read {
        let mut flags = vec![];
        for item in items {
            let RawArgument::Constants(constants) = self.read(parameter, item)? else {
                let message = "a list of flags holds only CUDA's constants";
                return mistake(item.span(), message, "add numbers with `+`");
            };
            if let Some(other) = constants.iter().find(|it| !it.is_flag() && items.len() > 1) {
                let name = other.name();
                let message = format!("`{name}` is not a flag, so it cannot be combined");
                let help = "a list is all of its flags together; write one constant";
                return mistake(item.span(), message, help);
            }
            flags.extend(constants);
        }
        Ok(RawArgument::Constants(flags))
    }

    fn map(&mut self, parameter: Parameter, map: &'w CallArgument) -> Read {
        if let Some(name) = map.get("save") {
            return self.save(parameter, name, map);
        }
        if map.get("symbol").is_some() {
            return image::symbol(self.r, parameter, map);
        }
        if let Some(image) = image::argument(self.r, self.function, parameter, map)? {
            return Ok(image);
        }
        if let [only] = map.entries() {
            match (&*only.name, &only.value) {
                ("counter", name) if parameter.takes() == Takes::Callback => {
                    return self.counter(&expect_scalar(name, "a name")?.word);
                }
                ("packed", CallArgument::List(span, items)) if parameter.is_for_a_kernel() => {
                    return self.packed(parameter, *span, items);
                }
                _ => {}
            }
            if let Some(usage) = BufferUse::from_word(&only.name) {
                return self.declared_buffer(
                    parameter,
                    usage,
                    expect_scalar(&only.value, "a buffer")?,
                );
            }
            if let Some(element) = ElementType::from_word(&only.name)
                && parameter.takes() == Takes::Untyped
            {
                return self.typed(parameter, element, &only.value);
            }
        }
        if let SavedType::Catalogue(of_type) = parameter.of_type
            && let of_type = of_type.pointee().unwrap_or(of_type)
            && let Shape::Struct(fields) = of_type.shape
        {
            return self.fields(of_type.name, fields, map);
        }
        wrong_argument(parameter, map.span(), "this map")
    }

    fn fields(&mut self, type_name: &str, fields: &[Field], map: &'w CallArgument) -> Read {
        let what = match type_name.trim_start_matches("const ") {
            "" => "this union".into(),
            name => format!("`{name}`"),
        };
        let names = Vec::from_iter(fields.iter().map(|field| field.name));
        check_keys(map, &names, &what)?;
        let given = fields.iter().filter_map(|it| Some((it, map.get(it.name)?)));
        let mut given = Vec::from_iter(given);
        given.sort_by_key(|(field, _)| field.offset);
        let (mut passed, mut end) = (Vec::<Passed>::new(), 0);
        for (field, argument) in given {
            if let Some(earlier) = passed.last().filter(|_| field.offset < end) {
                let (one, other) = (earlier.parameter.name, field.name);
                let message = format!("`{one}` and `{other}` are members of one union");
                return mistake(argument.span(), message, "give only one of them");
            }
            end = field.offset + field.of_type.size;
            passed.push(self.pass(Parameter::new(field.name, field.of_type), argument)?);
        }
        rules::check_counts(&passed, &self.r.instance.saved)?;
        let fields = passed.into_iter().map(|it| (it.parameter.name, it.value));
        Ok(RawArgument::Struct(fields.collect()))
    }

    /// `{in: B}`, `{out: B}` or `{inout: B}`.
    fn declared_buffer(
        &mut self,
        parameter: Parameter,
        usage: BufferUse,
        name: &NameOrNumber,
    ) -> Read {
        let argument = self.word(parameter, name);
        let region = match &argument {
            Ok(RawArgument::Indirect(inner)) if let RawArgument::Address(region) = **inner => {
                region
            }
            &Ok(RawArgument::Address(region)) if region != Region::NULL => region,
            Err(_) if computed::read(self.r, name)?.is_some() => return argument,
            Ok(RawArgument::Saved(place) | RawArgument::PointerTo(place)) => {
                let known = self.r.saves.known();
                let Some(&RawArgument::Address(region)) = known.values.get(&place.start()) else {
                    let help = "name a buffer, or memory that a `call` allocated";
                    return mistake(name.word.span(), "this is not known to be memory", help);
                };
                region
            }
            _ => self.r.buffers().real(&name.word)?,
        };
        self.declared.push((region, usage != BufferUse::In));
        argument
    }

    /// `{counter: NAME}`. A name that is a counter already goes on counting.
    fn counter(&mut self, word: &'w Word) -> Read {
        let name = word.get(self.r.scope)?;
        let saved = &self.r.instance.saved;
        if let Some(Referent::Saved(id)) = self.r.namespace.get(&name)
            && saved[id.0].is_counter
        {
            let counter = |_| Some(RawArgument::Counter(id));
            return self.r.find().pick(word, "a counter", counter);
        }
        let mut counter = SavedValue::new(name, SavedType::Element(ElementType::U64), None);
        counter.is_counter = true;
        Ok(RawArgument::Counter(self.add_named(word, counter, true)?))
    }

    fn add_named(
        &mut self,
        word: &'w Word,
        value: SavedValue,
        outlasts_a_failure: bool,
    ) -> Resolved<SavedId> {
        let saved = &self.r.instance.saved;
        if self.saves.iter().any(|it| saved[it.1.0].name == value.name) {
            let message = format!("this call saves `{}` twice", value.name);
            return mistake(word.span(), message, "choose another name");
        }
        let id = self.add_saved(value, word.span())?;
        self.saves.push((word, id, outlasts_a_failure));
        Ok(id)
    }

    pub fn add_saved(&mut self, value: SavedValue, span: Span) -> Resolved<SavedId> {
        let total = self.r.saves.add_bytes(value.size());
        if value.size() > limits::VALUE_BYTES || total > limits::SAVED_BYTES {
            let message = "saved values are over the limit of 64 KiB each, or 16 MiB in all";
            return mistake(span, message, "save less");
        }
        Ok(SavedId(push(&mut self.r.instance.saved, value)))
    }

    /// `{save: NAME}`, with any `as`, `count` and `initial`.
    fn save(
        &mut self,
        parameter: Parameter,
        name: &'w CallArgument,
        map: &'w CallArgument,
    ) -> Read {
        check_keys(map, &["save", "as", "count", "initial"], "a `save`")?;
        let word = &expect_scalar(name, "a name")?.word;
        let name = word.get(self.r.scope)?;
        let element = self.saved_type(parameter, map)?;
        let count = optional(&map.get("count"), |count| self.count(count))?;
        // A log is written when a call fails, and a value that has an `initial` is never unset.
        let outlasts_a_failure =
            map.get("initial").is_some() || count.is_some() && element.size() == 1;
        let id = self.add_named(
            word,
            SavedValue::new(name, element, count),
            outlasts_a_failure,
        )?;
        let own = Parameter {
            of_type: element,
            ..parameter
        };
        let initial = match (map.get("initial"), count) {
            (None, _) => return Ok(RawArgument::Save(id, None)),
            (Some(initial), None) => self.read(own, initial)?,
            (Some(CallArgument::List(span, items)), Some(count)) => {
                check_length(items.len(), count, *span)?;
                self.items(own, items)?
            }
            (Some(other), Some(_)) => {
                let message = "with `count`, `initial` is a list";
                return mistake(other.span(), message, "put it in `[ ]`");
            }
        };
        Ok(RawArgument::Save(id, Some(Box::new(initial))))
    }

    fn saved_type(&self, parameter: Parameter, map: &CallArgument) -> Resolved<SavedType> {
        let (quoted, span) = (|| parameter.quoted(), map.span());
        match (parameter.takes(), map.get("as")) {
            (Takes::Pointer(_), _) if parameter.is_const() && map.get("initial").is_none() => {
                let help = "give its value in place of `save`";
                mistake(span, format!("CUDA only reads {}", quoted()), help)
            }
            (Takes::Pointer(pointee), None) => Ok(SavedType::Catalogue(pointee)),
            (Takes::Pointer(_), Some(written)) => {
                let message = format!("{} already has a type", quoted());
                mistake(written.span(), message, "remove `as`")
            }
            (Takes::Untyped, Some(written)) => {
                let word = &expect_scalar(written, "a type such as `u32`")?.word;
                let element = keyword(&word.get(self.r.scope)?, word.span())?;
                Ok(SavedType::Element(element))
            }
            (Takes::Untyped, None) => {
                let message = format!("{} does not say what type CUDA writes", quoted());
                let help = "add one such as `as: u32`, or `as: u64` for an address or a handle";
                mistake(span, message, help)
            }
            _ => wrong_argument(parameter, span, "`save`, since it is not a pointer"),
        }
    }

    fn count(&self, written: &CallArgument) -> Resolved<usize> {
        let number = expect_scalar(written, "a number")?.number.clone()?;
        let range = 1..=limits::VALUE_BYTES as i128;
        Ok(integer(&number.get(self.r.scope)?, range, written.span())? as usize)
    }
}

//! The values that an instance's expressions can see.

use std::cell::Cell;
use std::sync::Arc;

use minijinja::Value;

use super::Facts;
use crate::spec::case::Case;
use crate::spec::expression::{ATTRIBUTE_PREFIX, Evaluated, Lookup, whole_number};
use crate::spec::names::{Fact, is_fact};
use crate::spec::scalars::{Choice, Condition, Size};
use crate::spec::words::{Api, Backend, Cuda, Keyword};
use crate::spec::{Attribute, Diagnostic, Named, limits};

/// Evaluates a field that may be absent.
pub fn optional<'f, F, T, E>(
    field: &'f Option<F>,
    evaluate: impl FnOnce(&'f F) -> Result<T, E>,
) -> Result<Option<T>, E> {
    field.as_ref().map(evaluate).transpose()
}

/// The axes, vars, counters and facts of one instance.
pub struct Scope<'a> {
    pub case: &'a Case,
    pub facts: &'a Facts,
    pub api: Api,
    pub cuda: Cuda,
    pub ptds: bool,
    pub page_size: u64,
    /// Counters of the enclosing repeats, innermost last, after the axes that a control sets.
    pub locals: Vec<(Arc<str>, Value)>,
    /// Set when an expression reads a name that has no value.
    pub has_missed_a_name: Cell<bool>,
    /// An attribute that an expression has read, and that the driver does not report.
    pub unreported: Cell<Option<Attribute>>,
    /// Set when a fact is read, or a step needs what some machine may have.
    pub depends_on_the_machine: Cell<bool>,
    combination: u32,
    vars: Vec<Option<Value>>,
}

impl<'a> Scope<'a> {
    /// `control` is the index of the control whose `set` applies.
    pub fn new(
        case: &'a Case,
        combination: u32,
        facts: &'a Facts,
        control: Option<usize>,
    ) -> Evaluated<Self> {
        let axis = |name| case.grid.value_of(combination, name);
        let spelling = |name| axis(name).map_or("", |value| &value.spelling);
        let mut scope = Self {
            case,
            facts,
            api: Api::from_word(spelling("api")).unwrap_or(Api::Runtime),
            cuda: Cuda::from_word(spelling("cuda")).unwrap_or(Cuda::V13),
            ptds: spelling("ptds") == "on",
            page_size: axis("page_size")
                .and_then(|size| whole_number(&size.value))
                .map_or(facts.page_size, |size| size as u64),
            locals: vec![],
            has_missed_a_name: Cell::new(false),
            unreported: Cell::new(None),
            depends_on_the_machine: Cell::new(false),
            combination,
            vars: vec![None; case.vars.len()],
        };
        let set = control.map_or(&[][..], |index| &case.controls[index].set.0);
        if !set.is_empty() {
            // A control's values may be in terms of the case's own: `size: "{{ size // 2 }}"`.
            let unchanged = Self::new(case, combination, facts, None)?;
            for Named { name, value, .. } in set {
                let value = value.value(&unchanged)?;
                match case.var_indices.get(name) {
                    Some(&index) => scope.vars[index] = Some(value),
                    None => scope.locals.push((name.clone(), value)),
                }
            }
        }
        (0..case.vars.len()).try_for_each(|index| scope.evaluate_var(index, 0))?;
        Ok(scope)
    }

    /// A case's var takes the place of the file's that it replaces, so what it uses may stand later
    /// in the list.
    fn evaluate_var(&mut self, index: usize, depth: usize) -> Evaluated<()> {
        if self.vars[index].is_some() {
            return Ok(());
        }
        let var = &self.case.vars[index];
        let (name, formula) = (&var.name, &var.value);
        if depth > limits::DEPTH {
            let message = format!("`{name}` is defined in terms of itself");
            let help = "a var may use axes, facts and earlier vars";
            return Err(Diagnostic::new(formula.span, message).help(help).into());
        }
        for used in formula.expression.names() {
            if let Some(&used) = self.case.var_indices.get(&used) {
                self.evaluate_var(used, depth + 1)?;
            }
        }
        self.vars[index] = Some(formula.value(self)?);
        Ok(())
    }

    /// Whether the name is that of an axis, a var, a counter or a fact.
    pub fn defines(&self, name: &str) -> bool {
        self.case.has_variable(name)
            || is_fact(name)
            || self.locals.iter().any(|(local, _)| **local == *name)
    }

    /// The version of the toolkit that the instance stands for. On the driver API, no libcudart
    /// limits it.
    pub fn toolkit_version(&self) -> u32 {
        match self.api {
            Api::Runtime => self.facts.runtime_version(self.cuda),
            Api::Driver => self.facts.latest_toolkit(self.cuda),
        }
    }

    pub fn size(&self, field: &Option<Size>) -> Evaluated<Option<u64>> {
        optional(field, |size| size.get(self))
    }

    pub fn flag(&self, field: &Option<Condition>, default: bool) -> Evaluated<bool> {
        field.as_ref().map_or(Ok(default), |flag| flag.get(self))
    }

    pub fn choice<T: Keyword>(&self, field: &Option<Choice<T>>, default: T) -> Evaluated<T> {
        field.as_ref().map_or(Ok(default), |word| word.get(self))
    }

    fn fact(&self, fact: Fact) -> Value {
        match fact {
            Fact::PageSize => self.page_size.into(),
            Fact::DriverVersion => self.facts.driver_version.into(),
            Fact::RuntimeVersion => self.toolkit_version().into(),
            Fact::ComputeCapability => self.facts.compute_capability.into(),
            Fact::DeviceMemory => self.facts.device_memory.into(),
            Fact::AddressSpace => self.facts.address_space.into(),
            Fact::Granularity => self.facts.granularity.into(),
            Fact::Os => self.facts.os.word().into(),
            Fact::Arch => self.facts.arch.word().into(),
            Fact::GpuCount => self.facts.gpu_count.into(),
            Fact::Wsl => self.facts.wsl.into(),
        }
    }
}

impl Lookup for Scope<'_> {
    fn lookup(&self, name: &str) -> Option<Value> {
        if let Some((_, value)) = self.locals.iter().rfind(|(local, _)| **local == *name) {
            Some(value.clone())
        } else if let Some(axis) = self.case.grid.value_of(self.combination, name) {
            Some(axis.value.clone())
        } else if let Some(&index) = self.case.var_indices.get(name) {
            self.vars[index].clone()
        } else if let Some(attribute) = name.strip_prefix(ATTRIBUTE_PREFIX) {
            let attribute = Attribute::from_name(attribute)?;
            self.depends_on_the_machine.set(true);
            if self.facts.backend == Backend::Gpu && !self.facts.attributes.contains_key(&attribute)
            {
                self.unreported.set(Some(attribute));
            }
            Some(self.facts.get(attribute).into())
        } else {
            let fact = Fact::from_word(name);
            if fact.is_none() {
                self.has_missed_a_name.set(true);
            }
            self.depends_on_the_machine.set(true);
            fact.map(|fact| self.fact(fact))
        }
    }
}

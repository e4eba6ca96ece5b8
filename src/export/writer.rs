//! The state of a program that is being written.

use std::collections::HashSet;

use super::contexts::CurrentContexts;
use super::draft::StepDraft;
use super::pages::LiveMemory;
use super::quotes::Quotes;
use super::setup::Prologue;
use super::variables::Variables;
use crate::calls::LoweredInstance;
use crate::plan::{ContextId, Instance};
use crate::spec::words::Api;

pub struct Writer<'a> {
    pub instance: &'a Instance,
    pub lowered: &'a LoweredInstance,
    pub variables: Variables<'a>,
    pub draft: StepDraft,
    pub quotes: Quotes<'a>,
    pub prologue: Prologue,
    pub current: CurrentContexts,
    pub memory: LiveMemory,
}

impl<'a> Writer<'a> {
    /// Without the words that the code `needed`, it writes a program that has none of the spec's
    /// names.
    pub fn new(
        instance: &'a Instance,
        lowered: &'a LoweredInstance,
        needed: Option<&'a HashSet<String>>,
    ) -> Self {
        Self {
            instance,
            lowered,
            variables: Variables::new(instance, needed),
            draft: StepDraft::new(ContextId::MAIN, vec![]),
            quotes: Quotes::new(&instance.source),
            prologue: Prologue::default(),
            current: CurrentContexts::default(),
            memory: LiveMemory::default(),
        }
    }

    pub fn pick<T>(&self, runtime: T, driver: T) -> T {
        if self.instance.api == Api::Runtime {
            runtime
        } else {
            driver
        }
    }
}

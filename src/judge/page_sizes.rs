//! For `check`: judges a case that uses managed memory at every page size, though it has no such
//! axis.

use super::gate::Gated;
use super::hardware::Hardware;
use super::options::{Judge, JudgeOptions};
use super::timed::RunWatcher;
use super::verdict::{Status, Verdict};
use crate::model::Model;
use crate::plan::{Instance, Suite};
use crate::spec::matrix::PAGE_SIZES;
use crate::spec::units::format_size;
use crate::spec::words::VerdictKind;

/// Options and a model for each page size. It is empty unless the run asks for every size.
pub struct PageSizes(Vec<(JudgeOptions, Model)>);

impl PageSizes {
    pub fn new(options: &JudgeOptions) -> Self {
        let with_size = |page_size| {
            let mut options = options.clone();
            options.facts.page_size = page_size;
            let model = Model::new(&options.facts);
            (options, model)
        };
        let sizes = PAGE_SIZES.into_iter().filter(|_| options.every_page_size);
        Self(sizes.map(with_size).collect())
    }

    /// The worst verdict of all sizes, or `None` if the page size cannot matter to this instance.
    pub fn judge(
        &mut self,
        suite: &Suite,
        gated: &Gated,
        hardware: &mut dyn Hardware,
        watcher: &dyn RunWatcher,
    ) -> Option<Verdict> {
        let uses_managed = |gated: &Gated| gated.instance().map(Instance::uses_managed_memory);
        if self.0.is_empty()
            || uses_managed(gated) == Some(false)
            || suite.has_page_size_axis(gated.point)
        {
            return None;
        }
        let gated_size = gated.instance().map(|instance| instance.page_size);
        let mut size_matters = false;
        let mut verdicts = vec![];
        for (options, model) in &mut self.0 {
            let judge = Judge { suite, options };
            let size = options.facts.page_size;
            let again = (gated_size != Some(size)).then(|| judge.gate(gated.point, model, watcher));
            let gated = again.as_ref().unwrap_or(gated);
            size_matters |= uses_managed(gated) == Some(true);
            verdicts.push((size, judge.judge(gated, hardware).ok()?));
        }
        if size_matters { worst(verdicts) } else { None }
    }
}

fn worst(verdicts: Vec<(u64, Verdict)>) -> Option<Verdict> {
    let rank = |verdict: &Verdict| match Status::of(verdict.kind()) {
        Status::Failure | Status::Error => 0,
        Status::Skipped if verdict.kind() != VerdictKind::Unsupported => 1,
        Status::Passed => 2,
        Status::Skipped => 3,
    };
    let failing = verdicts
        .iter()
        .filter(|(_, verdict)| Status::of(verdict.kind()).fails());
    let failing = Vec::from_iter(failing.map(|&(size, _)| format_size(size)));
    let time = verdicts.iter().map(|(_, verdict)| verdict.time).sum();
    let verdicts = verdicts.into_iter().map(|(_, verdict)| verdict);
    let mut worst = verdicts.min_by_key(rank)?;
    if (1..PAGE_SIZES.len()).contains(&failing.len()) {
        let prefix = format!("fails with {} pages", failing.join(" and "));
        worst.finding = worst.finding.map(|finding| finding.prefixed(&prefix));
    }
    Some(Verdict { time, ..worst })
}

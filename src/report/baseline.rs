//! A run compared with an earlier one.

use std::collections::HashMap;

use crate::run::Results;
use crate::spec::words::VerdictKind;

use super::ReportError;

/// Marks the failures that `baseline` has too, and returns the ids that failed there and pass now.
pub fn apply_baseline(results: &mut Results, baseline: &Results) -> Result<Vec<String>, ReportError> {
    let (run, earlier) = (results.platform.backend, baseline.platform.backend);
    if run != earlier {
        return Err(ReportError::BaselineBackend { baseline: earlier, run });
    }
    // An interrupted instance has no result, so it neither excuses a failure nor can be fixed.
    let failed_before: HashMap<&str, VerdictKind> = (baseline.records.iter())
        .filter(|record| baseline.fails(record) && record.verdict != VerdictKind::Interrupted)
        .map(|record| (record.id.as_str(), record.verdict))
        .collect();
    let mut fixed = vec![];
    for index in 0..results.records.len() {
        let record = &results.records[index];
        let before = failed_before.get(record.id.as_str());
        if before.is_some() && record.verdict == VerdictKind::Passed {
            fixed.push(record.id.clone());
        }
        results.records[index].known = before == Some(&record.verdict) && results.fails(record);
    }
    fixed.sort();
    Ok(fixed)
}

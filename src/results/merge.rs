//! Shards joined into the run that they are parts of.

use std::collections::BTreeSet;

use super::error::ResultsError;
use super::id::Id;
use super::order::fingerprint;
use super::record::Record;
use super::run::{Platform, Results, Settings, Shard};
use super::target::{Target, contrast};
use super::text::{listed, one_line};

/// Joins the shards of one run, and refuses any other set.
pub fn merge(mut shards: Vec<Results>) -> Result<Results, ResultsError> {
    shards.sort_by_key(|results| shard_of(results).index);
    let first = shards.first().ok_or(ResultsError::NoShards)?;
    if shards.iter().any(|shard| shard.watched.is_some()) {
        return Err(ResultsError::Watched);
    }
    for other in &shards[1..] {
        check_same_run(first, other)?;
    }
    check_each_once(&shards, shard_of(first).count)?;
    let platform = joint_platform(&first.platform, &shards);
    let records = take_records(&mut shards)?;

    let mut joint = shards.remove(0);
    joint.settings.layers = Target::of(&joint).into_layers();
    joint.platform = platform;
    joint.records = records;
    joint.settings.shard = None;
    for shard in shards {
        add(&mut joint, shard);
    }
    check_complete(&joint)?;
    joint.settle_blame();
    joint.count_blame();
    Ok(joint)
}

/// Adds all of a shard but its platform and its records.
fn add(joint: &mut Results, shard: Results) {
    // Each shard may have drawn its own seeds, which its rerun commands carry.
    let Settings {
        shuffle, perturb, ..
    } = &mut joint.settings;
    shuffle.take_if(|seed| Some(*seed) != shard.settings.shuffle);
    perturb.take_if(|seed| Some(*seed) != shard.settings.perturb);
    joint.settings.ci |= shard.settings.ci;
    joint.settings.fell_back |= shard.settings.fell_back;
    joint.started = joint.started.min(shard.started);
    joint.seconds += shard.seconds;
    for warning in shard.warnings {
        if !joint.warnings.contains(&warning) {
            joint.warnings.push(warning);
        }
    }
    joint
        .unused_known
        .retain(|entry| shard.unused_known.contains(entry));
    if let Some(theirs) = shard.baseline {
        let ours = joint.baseline.get_or_insert_default();
        ours.fixed.extend(theirs.fixed);
        ours.now_skipped.extend(theirs.now_skipped);
        ours.gone.extend(theirs.gone);
        ours.sort();
    }
    for (function, theirs) in shard.functions {
        let ours = joint.functions.entry(function).or_default();
        ours.passed = ours.passed.saturating_add(theirs.passed);
        ours.refused = ours.refused.saturating_add(theirs.refused);
    }
    for (id, mut theirs) in shard.cases {
        if let Some(ours) = joint.cases.remove(&id) {
            theirs.functions.extend(ours.functions);
            for (functions, axes) in ours.passes {
                theirs.passes.entry(functions).or_default().extend(axes);
            }
        }
        joint.cases.insert(id, theirs);
    }
}

/// A run without `--shard` is its own only shard.
fn shard_of(results: &Results) -> Shard {
    let whole = Shard { index: 1, count: 1 };
    results.settings.shard.unwrap_or(whole)
}

fn check_same_run(first: &Results, second: &Results) -> Result<(), ResultsError> {
    let pairs = std::iter::zip(identity(first), identity(second));
    let mut different = pairs.filter(|(ours, theirs)| ours != theirs);
    let difference = Target::of(first)
        .difference(&Target::of(second))
        .or_else(|| {
            let ((what, ours), (_, theirs)) = different.next()?;
            Some(contrast(what, &ours, &theirs))
        });
    difference.map_or(Ok(()), |what| Err(ResultsError::DifferentRuns(what)))
}

/// What all shards of one run agree on besides their target, each with its name.
fn identity(results: &Results) -> [(&'static str, String); 5] {
    let mut settings = Settings {
        shuffle: None,
        perturb: None,
        wrap: None,
        ..results.settings.clone()
    };
    settings.deny.sort();
    let selected = format!("{} with hash {}", settings.selected, settings.selection);
    [
        ("the version of cuspec", results.cuspec.clone()),
        ("the number of shards", shard_of(results).count.to_string()),
        ("the instances selected", selected),
        ("the contents of their specs", settings.contents.clone()),
        ("their options", settings.flags().join(" ")),
    ]
}

fn check_each_once(shards: &[Results], count: u32) -> Result<(), ResultsError> {
    const MOST_LISTED: usize = 10;
    let mut given = BTreeSet::new();
    for Shard { index, .. } in shards.iter().map(shard_of) {
        if !given.insert(index) {
            return Err(ResultsError::RepeatedShard { index, count });
        }
    }
    let mut missing: Vec<String> = (1..=count)
        .filter(|index| !given.contains(index))
        .take(MOST_LISTED)
        .map(|index| format!("{index}/{count}"))
        .collect();
    let unlisted = (count as usize).saturating_sub(given.len() + MOST_LISTED);
    missing.extend((unlisted > 0).then(|| format!("{unlisted} more")));
    if missing.is_empty() {
        Ok(())
    } else {
        Err(ResultsError::MissingShards(listed(missing)))
    }
}

/// Checks that there is one record for each instance that was selected, and no other.
fn check_complete(joint: &Results) -> Result<(), ResultsError> {
    let instances = joint.records.iter().filter(|r| Id::of(r).is_instance());
    let ids: Vec<&str> = instances.map(|record| &*record.id).collect();
    let found = ids.len();
    let selected = joint.settings.selected;
    if found as u64 == selected && fingerprint(ids) == joint.settings.selection {
        Ok(())
    } else {
        Err(ResultsError::WrongRecords { selected, found })
    }
}

/// Shards may run on different machines. The result then names each, so that none takes the credit
/// for another's results.
fn joint_platform(first: &Platform, shards: &[Results]) -> Platform {
    let platforms = || shards.iter().map(|shard| &shard.platform);
    let describe = |platform: &Platform| format!("{} ({})", platform.device, platform.software());
    let mut others: BTreeSet<_> = platforms().map(describe).collect();
    others.remove(&describe(first));
    let all = |value: &dyn Fn(&Platform) -> Option<&String>| {
        let values = platforms().map(|platform| value(platform).map_or("(none)", String::as_str));
        listed(BTreeSet::from_iter(values).into_iter().map(String::from))
    };
    let libraries = platforms().flat_map(|platform| platform.libraries.keys());
    let variables = platforms().flat_map(|platform| platform.environment.keys());
    Platform {
        device: listed(others.into_iter().chain([first.device.clone()])),
        os: all(&|platform| Some(&platform.os)),
        arch: all(&|platform| Some(&platform.arch)),
        libraries: BTreeSet::from_iter(libraries)
            .into_iter()
            .map(|name| (name.clone(), all(&|platform| platform.libraries.get(name))))
            .collect(),
        environment: BTreeSet::from_iter(variables)
            .into_iter()
            .map(|name| {
                (
                    name.clone(),
                    all(&|platform| platform.environment.get(name)),
                )
            })
            .collect(),
        ..first.clone()
    }
}

fn take_records(shards: &mut [Results]) -> Result<Vec<Record>, ResultsError> {
    let mut all: Vec<(u32, Record)> = vec![];
    for shard in shards {
        let index = shard_of(shard).index;
        all.extend(shard.records.drain(..).map(|record| (index, record)));
    }
    all.sort_by(|(_, a), (_, b)| Id::of(a).cmp(&Id::of(b)));
    // Every shard reads every file, so all of them report a broken one.
    all.dedup_by(|(later, record), (earlier, kept)| {
        later != earlier && record.id == kept.id && !Id::of(kept).is_instance()
    });
    if let Some([(first, record), (second, _)]) = all
        .array_windows()
        .find(|[a, b]| a.0 != b.0 && a.1.id == b.1.id)
    {
        return Err(ResultsError::Overlap {
            id: one_line(&record.id).into_owned(),
            first: *first,
            second: *second,
        });
    }
    Ok(all.into_iter().map(|(_, record)| record).collect())
}

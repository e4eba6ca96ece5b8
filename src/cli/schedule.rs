//! The instances of one shard in the order in which they run, and their records as they come in.

use std::collections::{BTreeMap, BTreeSet};

use crate::judge::finding::Finding;
use crate::judge::hash;
use crate::plan::{Point, Suite};
use crate::results::{CaseInfo, Record, Settings, case_id, fingerprint, shuffle_key};
use crate::spec::words::VerdictKind;

pub struct Schedule<'a> {
    suite: &'a Suite,
    /// In the order of the run.
    entries: Vec<Entry>,
    /// How many entries [`Self::next_in_order`] has given.
    shown: usize,
}

struct Entry {
    point: Point,
    /// It moves into the record when that comes.
    id: String,
    record: Option<Record>,
}

impl<'a> Schedule<'a> {
    /// Also notes in `settings` what was selected before sharding.
    pub fn new(suite: &'a Suite, selected: &[Point], settings: &mut Settings) -> Self {
        let entry = |&point: &Point| Entry {
            point,
            id: suite.id(point),
            record: None,
        };
        let mut entries: Vec<_> = selected.iter().map(entry).collect();
        settings.selected = entries.len() as u64;
        settings.selection = fingerprint(entries.iter().map(|entry| entry.id.as_str()));
        settings.contents = hash_of_files(suite, selected);
        if let Some(shard) = settings.shard {
            entries.retain(|entry| shard.holds(&entry.id));
        }
        if let Some(seed) = settings.shuffle {
            entries.sort_by_cached_key(|entry| shuffle_key(seed, &entry.id));
        }
        Self {
            suite,
            entries,
            shown: 0,
        }
    }

    pub fn points(&self) -> Vec<Point> {
        self.entries.iter().map(|entry| entry.point).collect()
    }

    /// What `results.json` says of each case that has an instance here.
    pub fn cases(&self) -> BTreeMap<String, CaseInfo> {
        let case_of = |entry: &Entry| Point {
            combination: 0,
            ..entry.point
        };
        let firsts = BTreeSet::from_iter(self.entries.iter().map(case_of));
        let describe = |point| {
            let case = self.suite.case(point);
            let text = |text: &str| text.trim().to_owned();
            let info = CaseInfo {
                about: case.about.as_deref().map(text),
                source: case.source.as_deref().map(text),
                tags: case.tags.iter().map(|tag| text(tag)).collect(),
                ..CaseInfo::default()
            };
            (case_id(self.suite, point), info)
        };
        firsts.into_iter().map(describe).collect()
    }

    /// Takes the record of the instance at this place in the run, and names it.
    pub fn fill(&mut self, place: usize, record: Record) -> &mut Record {
        let entry = &mut self.entries[place];
        let id = std::mem::take(&mut entry.id);
        entry
            .record
            .insert(record.named(id, self.suite.source(entry.point)))
    }

    /// Gives each record once, as soon as all those before it are in.
    pub fn next_in_order(&mut self) -> Option<&Record> {
        let record = self.entries.get(self.shown)?.record.as_ref()?;
        self.shown += 1;
        Some(record)
    }

    pub fn has_no_record(&self) -> bool {
        self.entries.iter().all(|entry| entry.record.is_none())
    }

    /// Marks every instance that has no record as `interrupted`, for this reason.
    pub fn give_up(&mut self, reason: &str) {
        for place in 0..self.entries.len() {
            let Entry { point, record, .. } = &self.entries[place];
            if record.is_none() {
                let verdict = Finding::plain(VerdictKind::Interrupted, reason).into();
                self.fill(place, Record::new(self.suite, *point, verdict));
            }
        }
    }

    /// The records in the order of `cuspec list`.
    pub fn into_records(mut self) -> Vec<Record> {
        self.entries.sort_unstable_by_key(|entry| entry.point);
        Vec::from_iter(self.entries.into_iter().filter_map(|entry| entry.record))
    }
}

/// A hash of the text of the files that these instances are from, in any order.
fn hash_of_files(suite: &Suite, points: &[Point]) -> String {
    let files = points.chunk_by(|one, next| one.spec == next.spec);
    let sources = files.map(|points| suite.source(points[0]));
    let hashes = sources.map(|source| hash(hash(0, &source.stem), &source.text));
    format!("{:016x}", hashes.fold(0, u64::wrapping_add))
}

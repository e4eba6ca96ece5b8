//! The host's use of pinned memory while a copy is using it.
//!
//! A *guard* lasts from a copy's call until the host has waited for the copy. It protects the pages
//! that lie wholly inside the copy, so a fault is a race, with its line. A smaller upload is hashed
//! at both ends instead, which shows a write but not its line.
//!
//! A system call on a protected page fails, so no guard may last while a sound program could touch
//! the memory. Where that is in doubt, there is none.

use std::collections::BTreeMap;
use std::ops::Range;

use super::ring::{Action, Protection};
use super::site::Site;
use super::unseen::Unseen;
use crate::order::{Clocks, Epoch, RangeMap, Stream};

/// A guard takes up to two actions to start and two to end, and an answer holds 64.
const MOST_GUARDS: usize = 16;
/// The program waits while the shim hashes.
const MOST_HASHED_BYTES: u64 = 1 << 17;

/// A copy's use of pinned memory.
#[derive(Clone)]
pub struct Guarded {
    pub site: Site,
    pub buffer: u64,
    pub bytes: Range<u64>,
    pub is_download: bool,
    pub end: Epoch,
}

struct Guard {
    copy: Guarded,
    /// The whole pages of the copy, or all its bytes if it is hashed.
    watched: Range<u64>,
    /// The number under which it is hashed.
    digest: Option<u64>,
    is_started: bool,
    /// Other work uses the bytes too, so they may change without the host.
    is_void: bool,
}

pub struct Guards {
    /// `None` where the GPU shares the host's page tables, and protection would stop it too.
    page_size: Option<u64>,
    guards: Vec<Guard>,
    /// The last write of the device's to each piece of pinned memory.
    downloads: RangeMap<Epoch>,
    /// The last host function on each stream, which may fill or read a later copy's memory.
    host_functions: BTreeMap<Stream, Epoch>,
    /// Each hashed copy, with its first hash once that has come.
    digests: BTreeMap<u64, (Guarded, Option<u64>)>,
    digest_count: u64,
}

impl Guards {
    pub fn new(page_size: Option<u64>) -> Self {
        Self {
            page_size,
            guards: vec![],
            downloads: RangeMap::default(),
            host_functions: BTreeMap::new(),
            digests: BTreeMap::new(),
            digest_count: 0,
        }
    }

    pub fn note_host_function(&mut self, stream: Stream, end: Epoch) {
        self.host_functions.insert(stream, end);
    }

    /// Notes work that writes these bytes, or that takes them away if it has no end.
    pub fn note_write(&mut self, bytes: Range<u64>, end: Option<Epoch>) {
        self.void(&bytes);
        match end {
            Some(end) => self.downloads.set(bytes, end),
            None => self.downloads.remove(bytes),
        }
    }

    pub fn void(&mut self, bytes: &Range<u64>) {
        for Guard { copy, is_void, .. } in &mut self.guards {
            *is_void |= copy.bytes.start < bytes.end && bytes.start < copy.bytes.end;
        }
    }

    /// Guards a copy from the next answer on. Returns whether it can.
    pub fn add(&mut self, copy: Guarded, clocks: &Clocks) -> bool {
        self.host_functions
            .retain(|_, &mut end| !clocks.host_has_waited_for(end));
        let Range { start, end } = copy.bytes;
        let whole_pages = |size: u64| start.next_multiple_of(size)..end / size * size;
        let pages = self.page_size.map(whole_pages).filter(|it| !it.is_empty());
        let is_settled =
            (self.downloads.within(start..end)).all(|(_, &it)| clocks.host_has_waited_for(it));
        let can_hash = !copy.is_download && is_settled && end - start <= MOST_HASHED_BYTES;
        // A page can have only one protection.
        if let Some(pages) = &pages {
            self.void(pages);
        }
        if !self.host_functions.is_empty()
            || self.guards.len() == MOST_GUARDS
            || !(pages.is_some() || can_hash)
        {
            return false;
        }
        self.digest_count += 1;
        self.guards.push(Guard {
            digest: pages.is_none().then_some(self.digest_count),
            watched: pages.unwrap_or(start..end),
            copy,
            is_started: false,
            is_void: false,
        });
        true
    }

    /// The actions that end the guards which are over, and then start the new ones.
    pub fn actions(&mut self, clocks: &Clocks) -> Vec<Action> {
        let mut actions = vec![];
        self.guards.retain(|guard| {
            let is_over = guard.is_void || clocks.host_has_waited_for(guard.copy.end);
            if is_over && guard.is_started {
                match guard.digest {
                    Some(id) if guard.is_void => drop(self.digests.remove(&id)),
                    Some(id) => actions.push(Action::Digest(guard.watched.clone(), id)),
                    None => {}
                }
                actions.push(Action::Protect(guard.watched.clone(), Protection::Over));
            }
            !is_over
        });
        for guard in self.guards.iter_mut().filter(|guard| !guard.is_started) {
            guard.is_started = true;
            let protection = match guard.digest {
                Some(_) => Protection::Unprotected,
                None if guard.copy.is_download => Protection::NoAccess,
                None => Protection::ReadOnly,
            };
            actions.push(Action::Protect(guard.watched.clone(), protection));
            if let Some(id) = guard.digest {
                self.digests.insert(id, (guard.copy.clone(), None));
                actions.push(Action::Digest(guard.watched.clone(), id));
            }
        }
        actions
    }

    /// Voids each guard whose copy the host may have seen end. This must come before any wait, after
    /// which nobody can tell.
    pub fn void_unseen(&mut self, clocks: &Clocks, unseen: &Unseen) {
        for Guard { copy, is_void, .. } in &mut self.guards {
            *is_void |= !clocks.host_has_waited_for(copy.end)
                && unseen.may_have_ended(copy.site.call.number, copy.end, clocks);
        }
    }

    /// The copy whose guard the host has touched, and whether that guard was void.
    pub fn touched(&self, address: u64) -> Option<(Guarded, bool)> {
        let mut protecting = self.guards.iter().filter(|it| it.digest.is_none());
        let guard = protecting.find(|it| it.watched.contains(&address))?;
        Some((guard.copy.clone(), guard.is_void))
    }

    /// Takes a hash. Gives the copy, if this is its second and differs from its first.
    pub fn hashed(&mut self, id: u64, hash: u64) -> Option<Guarded> {
        let (copy, first) = self.digests.remove(&id)?;
        if first.is_none() {
            self.digests.insert(id, (copy.clone(), Some(hash)));
        }
        first.is_some_and(|first| first != hash).then_some(copy)
    }
}

//! Copies and memsets, and the host's use of the pinned memory under them.

use std::rc::Rc;

use super::{FLAG_BYTES, HOST, Queuing, Tracker};
use crate::order::trace::TracedCopy;
use crate::order::{AccessKind, CallForm, Context, CopyOrder, HostWait, Residence};
use crate::watch::findings::{Findings, Race, RacingAccess};
use crate::watch::guards::Guarded;
use crate::watch::memory::{Buffer, BufferKind};
use crate::watch::ring::Window;
use crate::watch::site::{Actor, Call, Site};
use crate::watch::task::Region;

const UNFOLLOWED: &str = "copies and memsets with no device memory that is followed, such as those \
                          of a module's variables or of imports";
const PAGEABLE_UPLOADS: &str =
    "asynchronous uploads from pageable memory, whose use by the host is not watched";
const UNGUARDED: &str = "copies during which the host's use of their pinned memory is not watched, \
                         such as small downloads";

impl Tracker {
    pub(super) fn transfer(
        &mut self,
        from: Option<Region>,
        to: Region,
        mut form: CallForm,
        reads_at_once: bool,
        by: &mut Queuing,
    ) {
        if to.rows.size() == 0 {
            return;
        }
        let buffers = [from, Some(to)].map(|side| self.memory.holding(side?).cloned());
        let is_synchronous = form == CallForm::Synchronous;
        if is_synchronous && buffers.iter().any(|it| self.has_sync_memops(it.as_ref())) {
            form = CallForm::SyncMemops;
        }
        let (source, target) = (from.map(|from| self.residence(from)), self.residence(to));
        let order = match source {
            Some(source) => CopyOrder::of_copy(form, source, target),
            None => CopyOrder::of_memset(form, target),
        };
        if !self.follows_transfer(from, to) {
            by.findings.unjudged(UNFOLLOWED);
        } else if source == Some(Residence::Pageable) && !is_synchronous {
            by.findings.unjudged(PAGEABLE_UPLOADS);
        }
        let stream = by.lane.stream;
        let buffers = buffers.iter().flatten();
        let on_device = buffers.filter(|it| it.kind.residence() == Residence::Device);
        let mut others = Vec::from_iter(on_device.map(|it| it.made_by.context));
        others.retain(|&context| context != stream.context.id);
        self.spans_contexts |= !others.is_empty();
        // A synchronous copy between contexts is ordered with the work of each.
        let is_peer_copy = is_synchronous && !others.is_empty();
        let peers = others.into_iter().chain([stream.context.id]);
        let peers = peers
            .filter(|_| is_peer_copy)
            .map(|id| Context { whole: id, id });
        let read = from.filter(|_| !reads_at_once);
        let operand = |side: Region| Some((self.followed(side)?.id, side.rows));
        let transfer = TracedCopy {
            order,
            from: read.and_then(operand),
            to: operand(to),
            peers: &Vec::from_iter(peers),
        };
        let site = by.site(Actor::Transfer {
            from: source,
            to: target,
            is_synchronous,
        });
        let end = self.detector.transfer(HOST, stream, site.clone(), transfer);
        self.report(by.findings);

        let has_ended = order.host == HostWait::Waits;
        for (region, is_download) in [(read, false), (Some(to), true)] {
            let Some(region) = region.filter(|&it| self.residence(it) == Residence::Pinned) else {
                continue;
            };
            if is_download {
                self.guards.note_write(region.rows.hull(), Some(end.epoch));
            }
            if let Some(buffer) = self.followed(region).filter(|_| !has_ended) {
                let bytes = region.rows.hull();
                let can_guard = by.can_guard
                    && !self.unseen.is_waiting()
                    && buffer.kind == BufferKind::Pinned
                    && !region.rows.is_strided()
                    && bytes.end <= buffer.bytes.end;
                let copy = Guarded {
                    site: site.clone(),
                    buffer: buffer.id,
                    bytes,
                    is_download,
                    end: end.epoch,
                };
                if !(can_guard && self.guards.add(copy, &self.detector.clocks)) {
                    by.findings.unjudged(UNGUARDED);
                }
            }
        }
        // Drivers end a download to pageable memory before they return, and programs rely on it.
        let is_flag = target == Residence::Pinned && to.rows.size() <= FLAG_BYTES;
        if !has_ended && (is_flag || target == Residence::Pageable) {
            self.unseen.signal(stream, end);
        }
    }

    fn has_sync_memops(&self, buffer: Option<&Rc<Buffer>>) -> bool {
        self.sync_memops.contains(&None) || self.sync_memops.contains(&buffer.map(|it| it.id))
    }

    /// Whether either side is memory of the device's that the program has allocated.
    pub fn follows_transfer(&self, from: Option<Region>, to: Region) -> bool {
        let sides = from.into_iter().chain([to]);
        let mut buffers = sides.filter_map(|side| self.memory.holding(side));
        buffers.any(|it| it.kind.residence() != Residence::Pinned)
    }

    /// The rows of a copy's two sides, if it is an upload that may return before its bytes arrive.
    pub fn stageable(
        &self,
        sides: [Region; 2],
        [width, rows, slices]: [u64; 3],
    ) -> Option<[Window; 2]> {
        let is_upload =
            sides.map(|it| self.residence(it)) == [Residence::Pageable, Residence::Device];
        let is_plain = slices == 1 && width > 0 && rows > 0 && sides[1].array.is_none();
        let is_late = !self.has_sync_memops(self.memory.holding(sides[1]));
        (is_upload && is_plain && is_late).then(|| {
            sides.map(|side| {
                let bytes = side.rows.hull();
                let pitch = (bytes.end - bytes.start)
                    .saturating_sub(width)
                    .checked_div(rows - 1);
                Window {
                    address: bytes.start,
                    pitch: pitch.unwrap_or(width),
                    width,
                    rows,
                }
            })
        })
    }

    /// Reports the host's access to a guarded page.
    pub fn fault(&mut self, address: u64, call: Rc<Call>, findings: &mut Findings) {
        if let Some((copy, is_void)) = self.guards.touched(address) {
            findings.add(self.race_with_host(copy, call, true, is_void));
        }
    }

    /// Reports a change that the hash of a guarded upload shows at this wait.
    pub fn hashed(&mut self, id: u64, hash: u64, wait: Rc<Call>, findings: &mut Findings) {
        if let Some(copy) = self.guards.hashed(id, hash) {
            findings.add(self.race_with_host(copy, wait, false, false));
        }
    }

    fn race_with_host(
        &self,
        copy: Guarded,
        call: Rc<Call>,
        has_line: bool,
        may_be_ordered: bool,
    ) -> Race {
        let (by_copy, by_host) = match copy.is_download {
            true => (AccessKind::Write, AccessKind::Read),
            false => (AccessKind::Read, AccessKind::Write),
        };
        let (actor, side) = (Actor::Host { has_line }, |site, kind| RacingAccess {
            site,
            kind,
        });
        Race {
            earlier: side(copy.site, by_copy),
            later: side(Site { call, actor }, by_host),
            buffer: self.memory.with_id(copy.buffer).cloned(),
            may_be_ordered,
        }
    }
}

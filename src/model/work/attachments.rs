//! The use of managed memory on a device without `concurrent_managed_access`.
//!
//! There `attach` says whose a buffer is. The host faults on the buffer while that user has any
//! work at all, and the device may touch it only on that user's behalf.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::WorkRunner;
use crate::exec::HazardKind::{Misuse, Race};
use crate::model::memory::Engine;
use crate::model::schedule::{Actor, MemoryAccess, Task};
use crate::model::step::{CurrentStep, describe_access};
use crate::order::{AccessKind, Stream};
use crate::plan::{BufferId, Region};
use crate::spec::words::{Attachment, MemoryFlag, MemoryKind};
use crate::spec::{Attribute, Diagnostic};

const NOTE: &str = "this device lacks `concurrent_managed_access`";

/// Whose work keeps the host from a managed buffer.
#[derive(Clone, Copy, PartialEq)]
pub enum User {
    Device,
    Stream(Stream),
    Host,
}

/// The last `attach` of each buffer that has had one.
pub type Attachments = BTreeMap<BufferId, (User, Arc<MemoryAccess>)>;

fn needs_attaching(at: CurrentStep, region: Region) -> bool {
    at.kind(region) == MemoryKind::Managed && !at.facts.has(Attribute::ConcurrentManagedAccess)
}

impl WorkRunner<'_> {
    /// An attachment must come after all use of the buffer under the one before.
    pub(super) fn attach(&mut self, actor: Actor, buffer: BufferId, to: Attachment) {
        let whole = self.at.instance.whole(buffer);
        let user = match (to, self.at.stream_of(actor.site)) {
            _ if !needs_attaching(self.at, whole) => return,
            (Attachment::Host, _) => User::Host,
            (Attachment::Single, Some(stream)) => User::Stream(stream),
            (Attachment::Single | Attachment::Global, _) => User::Device,
        };
        let access = self.revoke(actor, whole, AccessKind::Refer, |_| true);
        self.machine.attachments.insert(buffer, (user, access));
    }

    /// A buffer goes back to its first attachment once its stream is destroyed and idle.
    fn user(&self, buffer: BufferId) -> User {
        let is_over = |stream| {
            let last = self.schedule.detector.streams.last(stream);
            self.schedule.destroyed_at(stream).is_some()
                && last.is_none_or(|last| self.schedule.host_has_waited_for(last))
        };
        let flags = &self.at.buffer(buffer).flags;
        match self.machine.attachments.get(&buffer) {
            Some(&(user, _)) if !matches!(user, User::Stream(stream) if is_over(stream)) => user,
            _ if flags.contains(&MemoryFlag::AttachHost) => User::Host,
            _ => User::Device,
        }
    }

    /// Checks one read or write against the buffer's attachment.
    pub(super) fn check_attachment(&self, actor: Actor, engine: Engine, region: Region) {
        let (at, clocks) = (self.at, self.schedule.clocks());
        if !needs_attaching(at, region) {
            return;
        }
        let access = Arc::new(actor.access(region, AccessKind::Refer));
        let last = self.machine.attachments.get(&region.buffer).map(|it| &it.1);
        if let Some(last) = last.filter(|last| !clocks.happens_before(last.end, actor.stamp)) {
            return at.findings.race([last, &access], None, true);
        }
        let is_ours = last.is_some_and(|last| last.site.caller.thread == at.step.thread);
        let mut help = "attach it to this stream, or as `global`, first";
        let problem = match (engine, self.user(region.buffer)) {
            (Engine::Host, User::Host) => return,
            (Engine::Host, user)
                if at.together().is_some() && (user == User::Device || !is_ours) =>
            {
                help = "allocate it with `attach_host`, and attach it to the round's own stream";
                "by the host while another round may keep the device busy"
            }
            (Engine::Host, user) => return self.check_is_idle(actor, user, region),
            (_, User::Stream(stream)) if at.stream_of(actor.site) != Some(stream) => {
                "while it is attached to another stream"
            }
            // A copy reaches such memory from the host's side.
            (Engine::Kernel | Engine::Memset, User::Host) => {
                "by the device while it is attached to the host"
            }
            _ => return,
        };
        let why = describe_access(at, &access, problem).note(NOTE).help(help);
        at.findings.add(Misuse, actor.site.step, None, why);
    }

    /// Checks that the buffer's user is idle while a step or a callback touches it. Work that is
    /// still blocked may start during a callback.
    fn check_is_idle(&self, actor: Actor, user: User, region: Region) {
        let (at, schedule, here) = (self.at, &*self.schedule, actor.site);
        let may_be_running = |task: &Task| match task.stamp() {
            Some(stamp) => !schedule.clocks().happens_before(stamp.epoch, actor.stamp),
            None => here.stream.is_none() || at.stream_of(&task.site) != at.stream_of(here),
        };
        let process = at.process_of(here.caller.context);
        let is_ours = |task: &Task| at.process_of(task.site.caller.context) == process;
        let (busy, looked_at) = match user {
            User::Device => schedule.find_pending(|task| is_ours(task) && may_be_running(task)),
            User::Stream(stream) if at.stream_of(here) != Some(stream) => {
                let last = schedule.detector.streams.last(stream);
                let last = last.map(|id| schedule.task(id));
                (last.filter(|task| may_be_running(task)), 0)
            }
            _ => return,
        };
        at.spend(looked_at, "callbacks on managed memory");
        if let Some(Task { site, .. }) = busy {
            let bytes = at.instance.describe(region);
            let message = format!("the host touches {bytes} while the device may be busy");
            let why = Diagnostic::new(here.span(), message).note(NOTE);
            let why = why.related(site.span(), "this may still be running");
            at.findings.add(Race, here.step, Some(site.step), why);
        }
    }
}

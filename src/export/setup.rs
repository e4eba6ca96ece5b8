//! What `main` does before the first step and after the last.

use super::text;
use super::writer::Writer;
use crate::calls::{BuiltIn, Function, longest_delay};
use crate::plan::{Instance, Op, Query, Step, ThreadId, Work};
use crate::spec::ErrorCode;
use crate::spec::words::Api;

/// The one part of a run's survey of the driver that has been seen to change later lookups.
const SURVEY: [&str; 2] = [
    "// The run asked for functions that the driver lacks, which makes some layers load another library.",
    r#"in_driver("cuNoSuchFunction", "cuNoSuchFunction", 12000);"#,
];

pub fn hold_count(instance: &Instance) -> usize {
    let count = |step: &Step| match step.op {
        Op::Enqueue {
            work: Work::Hold(hold),
            ..
        } => Some(hold.0 + 1),
        _ => None,
    };
    instance.steps.iter().filter_map(count).max().unwrap_or(0)
}

impl Writer<'_> {
    /// The statements of `main`.
    pub fn main(&mut self) -> Vec<String> {
        let steps = self.steps();
        [self.beginning(), steps, self.end()].concat()
    }

    fn beginning(&mut self) -> Vec<String> {
        let instance = self.instance;
        let set = |(name, value): &(String, String)| {
            format!(
                "set_variable({}, {});",
                text::string(name),
                text::string(value)
            )
        };
        let mut lines: Vec<String> = instance.env.iter().map(set).collect();
        lines.extend(
            instance
                .address_space
                .map(|cap| format!("limit_address_space({});", text::size(cap))),
        );
        if instance.uses_managed_memory() {
            lines.push("require_page_size();".into());
        }
        lines.extend(self.start_processes());
        if !instance.is_bare {
            lines.extend(SURVEY.map(String::from));
        }
        let start: &[_] = match instance.api == Api::Runtime {
            _ if instance.is_bare => &[],
            true => &["cudaSetDevice(0)"],
            false => &[
                "cuInit(0)",
                "WRITES(cuDeviceGet(&device, 0), device)",
                "WRITES(cuDevicePrimaryCtxRetain(&context, device), context)",
                "cuCtxSetCurrent(context)",
            ],
        };
        lines.extend(start.iter().map(|call| format!("CHECK({call});")));
        if instance.api == Api::Runtime {
            let of_driver = self.functions.iter().filter(|it| it.api() == Api::Driver);
            let find = |it: &Function| format!("(void)&{};  // Finds it now.", it.spelling);
            lines.extend(of_driver.map(find));
        }
        if longest_delay(instance) > BuiltIn::WATCHDOG_LIMIT {
            lines.push("require_no_watchdog();".into());
        }
        lines.extend(
            self.staging
                .map(|size| format!("prepare_staging({});", text::size(size.max(1)))),
        );
        if hold_count(instance) > 0 {
            let allocate = self.pick("cudaHostAlloc", "cuMemHostAlloc");
            lines.push(format!(
                "CHECK(WRITES({allocate}((void**)&hold_flags, 4 * (HOLDS + 1), 0), hold_flags));"
            ));
            lines.push("std::fill_n(hold_flags, HOLDS + 1, 0);".into());
        }
        lines.append(&mut self.preparations);
        lines.extend(self.open_other_gpus());
        lines.extend(self.wait_for_processes());
        if instance.steps.iter().any(|step| {
            matches!(
                step.op,
                Op::Expect {
                    query: Query::AddressSpaceGrowth,
                    ..
                }
            )
        }) {
            lines.push("long long address_space_at_start = address_space();".into());
        }
        lines
    }

    fn end(&mut self) -> Vec<String> {
        let mut lines = vec![String::new()];
        if can_drain(self.instance) && !self.instance.is_bare {
            let topology = &self.instance.topology;
            for process in topology
                .processes()
                .filter(|_| hold_count(self.instance) > 0)
            {
                let release = "for (int hold = 1; hold <= HOLDS; hold++) release(hold);";
                lines.extend(self.run_in(process, vec![release.into()]));
            }
            for context in self.live_contexts() {
                let mut drain = Vec::from_iter(self.enter(context, ThreadId::MAIN));
                let sync = self.pick("cudaDeviceSynchronize", "cuCtxSynchronize");
                drain.push(format!("CHECK({sync}());"));
                lines.extend(self.run_in(topology.context(context).process, drain));
            }
        }
        lines.push("finish(0);".into());
        lines
    }
}

/// Whether a last sync, which brings a kernel's fault to light, is sure to end and ought to
/// succeed.
fn can_drain(instance: &Instance) -> bool {
    let mut open_captures = 0;
    for step in &instance.steps {
        match step.op {
            _ if step.errors.iter().any(|error| error.ends_the_context()) => return false,
            Op::Enqueue {
                work: Work::WaitValue { .. },
                ..
            } => return false,
            Op::BeginCapture { .. } if step.accepts(ErrorCode::NONE) => open_captures += 1,
            Op::EndCapture { .. } if step.errors.is_empty() => open_captures -= 1,
            _ => {}
        }
    }
    open_captures <= 0
}

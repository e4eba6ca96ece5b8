//! What the driver says of its device. Whatever it does not answer reads as 0.

use std::ffi::CStr;

use crate::calls::{Function, Value, physical_properties, values};
use crate::catalogue::Constant;
use crate::catalogue::names::*;
use crate::cuda::executor::{Executor, Status, if_supported};
use crate::exec::FailedCall;
use crate::os::host;
use crate::plan::{Facts, FailedQuery};
use crate::spec::words::{Backend, Keyword};
use crate::spec::{Attribute, ErrorCode};

/// Every GPU has these, and every driver knows them.
const NEVER_ZERO: [Attribute; 4] = [
    Attribute::ComputeCapabilityMajor,
    Attribute::MultiprocessorCount,
    Attribute::MaxThreadsPerBlock,
    Attribute::WarpSize,
];

/// Adds the facts of the devices and the host to those of the libraries.
pub fn facts(driver: &Executor, devices: &[u64], libraries: Facts) -> Facts {
    let mut queries = Queries {
        driver,
        driver_version: libraries.driver_version,
        failures: vec![],
        supposed: None,
    };
    let mut facts = queries.facts(devices, libraries.clone());
    for failed in std::mem::take(&mut queries.failures) {
        let function = failed.culprit.function;
        queries.supposed = Some(function);
        facts.failed_queries.push(FailedQuery {
            function,
            error: failed.code(),
            message: failed.to_string(),
            otherwise: queries.facts(devices, libraries.clone()),
        });
    }
    facts
}

/// Asks for facts, and notes the queries that fail.
struct Queries<'a> {
    driver: &'a Executor,
    driver_version: u32,
    /// The first of each function.
    failures: Vec<FailedCall>,
    /// Where this function fails, a plausible answer is supposed in place of none.
    supposed: Option<Function>,
}

impl Queries<'_> {
    fn ask(&self, function: Function, arguments: Vec<Value>) -> Status<Option<u64>> {
        // SAFETY: these calls take only numbers, a description and an out pointer.
        if_supported(unsafe { self.driver.call(function, arguments) })
    }

    fn answer(&mut self, result: Status<Option<u64>>, plausible: u64) -> Option<u64> {
        result.unwrap_or_else(|failed| {
            let culprit = failed.culprit;
            if self
                .failures
                .iter()
                .all(|earlier| earlier.culprit != culprit)
            {
                self.failures.push(*failed);
            }
            (self.supposed == Some(culprit.function)).then_some(plausible)
        })
    }

    fn attribute(&mut self, attribute: Attribute, device: u64) -> Option<(Attribute, i64)> {
        let name = format!("CU_DEVICE_ATTRIBUTE_{}", attribute.word().to_uppercase());
        // A driver refuses an attribute that is newer than itself, and compute-sanitizer would count
        // that as an error of the run.
        let constant = Constant::named(&name).filter(|it| it.since() <= self.driver_version)?;
        let result = self.ask(
            cuDeviceGetAttribute,
            values![Executor::OUT, constant, device],
        );
        // Another implementation answers so for an attribute that it does not know.
        let is_unknown = result
            .as_ref()
            .is_err_and(|it| it.returned(ErrorCode::INVALID_VALUE));
        if is_unknown && !NEVER_ZERO.contains(&attribute) {
            return None;
        }
        let plausible = match result {
            Ok(_) => 0,
            Err(_) => crate::model::facts().get(attribute).max(1),
        };
        Some((
            attribute,
            (self.answer(result, plausible as u64)? as i32).into(),
        ))
    }

    fn facts(&mut self, devices: &[u64], libraries: Facts) -> Facts {
        let device = devices[0];
        let attributes = Attribute::ALL
            .iter()
            .filter_map(|&each| self.attribute(each, device));
        let known = libraries.with_attributes(attributes);
        let digit = |attribute| known.get(attribute) as u32;
        let memory = self.ask(cuDeviceTotalMem, values![Executor::OUT, device]);
        let physical = physical_properties(device.into());
        let granularity = match known.has(Attribute::VirtualMemoryManagementSupported) {
            true => self.ask(
                cuMemGetAllocationGranularity,
                values![Executor::OUT, physical, 0],
            ),
            false => Ok(None),
        };
        let mut reaches = |from: u64, to: u64| {
            let result = self.ask(cuDeviceCanAccessPeer, values![Executor::OUT, from, to]);
            self.answer(result, 1).is_some_and(|can| can != 0)
        };
        Facts {
            has_peers: matches!(*devices, [one, other, ..] if reaches(one, other) && reaches(other, one)),
            gpu_count: devices.len() as u32,
            backend: Backend::Gpu,
            page_size: host::page_size(),
            address_space: host::address_space(),
            wsl: host::is_wsl(),
            compute_capability: digit(Attribute::ComputeCapabilityMajor)
                .wrapping_mul(10)
                .wrapping_add(digit(Attribute::ComputeCapabilityMinor)),
            device_memory: self.answer(memory, known.device_memory).unwrap_or(0),
            granularity: self
                .answer(granularity, 2 * known.granularity)
                .filter(|&size| size > 0)
                .unwrap_or(known.granularity),
            ..known
        }
    }
}

pub fn device_name(driver: &Executor, device: u64) -> String {
    let mut name = [0_u8; 256];
    let arguments = values![
        Value::Address(name.as_mut_ptr() as u64),
        name.len() - 1,
        device
    ];
    // SAFETY: the name has the room that is given.
    _ = unsafe { driver.call(cuDeviceGetName, arguments) };
    match CStr::from_bytes_until_nul(&name)
        .unwrap_or_default()
        .to_string_lossy()
    {
        name if name.is_empty() => "unnamed GPU".into(),
        name => name.into_owned(),
    }
}

/// A warning for each query that failed, and each fact that no GPU can have.
pub fn impossible(facts: &Facts) -> Vec<String> {
    let attributes = NEVER_ZERO
        .into_iter()
        .filter(|&attribute| facts.get(attribute) <= 0);
    let mut wrong: Vec<_> = attributes
        .map(|each| format!("`attr.{each}` as {}", facts.get(each)))
        .collect();
    if !(1..1 << 50).contains(&facts.device_memory) {
        wrong.push(format!("a total memory of {} bytes", facts.device_memory));
    }
    if !facts.granularity.is_power_of_two() {
        wrong.push(format!("a granularity of {} bytes", facts.granularity));
    }
    let warning = |fact| {
        format!("the driver reports {fact}, which cannot be true; cases that use it may go wrong")
    };
    let failed = facts
        .failed_queries
        .iter()
        .map(|query| query.message.clone());
    failed.chain(wrong.into_iter().map(warning)).collect()
}

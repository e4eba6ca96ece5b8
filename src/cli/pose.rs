//! `--pose`: the machine that the model poses as.

use std::path::Path;

use serde_json::Value;

use super::exit::Error;
use crate::model;
use crate::plan::Facts;
use crate::spec::names::Fact;
use crate::spec::words::{Backend, Cuda, Keyword};
use crate::spec::{Attribute, nearest, parse_size};

#[derive(clap::Args, Clone, Default)]
pub struct PoseOptions {
    /// Let the model pose as another machine. FILE is the output of `cuspec doctor --json` there
    /// (repeatable)
    #[arg(long, value_name = "FACT=VALUE | FILE", help_heading = "Backend")]
    pub pose: Vec<String>,
}

impl PoseOptions {
    /// The model's own facts, changed by each `--pose` in turn.
    pub fn facts(&self) -> Result<Facts, Error> {
        let mut facts = model::facts();
        for pose in &self.pose {
            let posed = match pose.split_once('=') {
                Some((name, value)) if !Path::new(pose).is_file() => set(facts, name, value),
                _ => read(pose),
            };
            let refuse = |why| Error::usage(format!("--pose {pose}: {why}"));
            facts = posed.and_then(check).map_err(refuse)?;
        }
        Ok(facts)
    }
}

fn read(file: &str) -> Result<Facts, String> {
    #[derive(serde::Deserialize)]
    struct DoctorOutput {
        facts: Facts,
    }
    let bytes = std::fs::read(file)
        .map_err(|error| format!("it is not FACT=VALUE, and no file that can be read: {error}"))?;
    // PowerShell's `>` writes a byte order mark, and may write UTF-16.
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    let DoctorOutput { mut facts } = serde_json::from_str(&text)
        .map_err(|error| format!("it is not the output of `cuspec doctor --json`: {error}"))?;
    facts.backend = Backend::Model;
    Ok(facts)
}

fn set(mut facts: Facts, name: &str, value: &str) -> Result<Facts, String> {
    if let Some(name) = name.strip_prefix("attr.") {
        let attribute = Attribute::from_name(name).ok_or_else(|| unknown::<Attribute>(name))?;
        let number = value.parse().ok().or(boolean(value).map(i64::from));
        return Ok(facts.with_attributes([(attribute, number.ok_or("expected a whole number")?)]));
    }
    let fact = Fact::from_word(name).ok_or_else(|| unknown::<Fact>(name))?;
    if fact == Fact::RuntimeVersion {
        let version: u32 = value.parse().map_err(|_| VERSION_FORM)?;
        let cuda = Cuda::from_word(&(version / 1000).to_string()).ok_or(VERSION_FORM)?;
        facts.runtime_versions.insert(cuda, version);
        return Ok(facts);
    }
    // Every other fact is a field of the same name, whose present value shows its type.
    let mut fields = serde_json::to_value(&facts).map_err(|error| error.to_string())?;
    fields[name] = match fields[name] {
        Value::Bool(_) => boolean(value).ok_or("expected `true` or `false`")?.into(),
        Value::Number(_) if fact == Fact::DriverVersion => {
            value.parse::<u32>().map_err(|_| VERSION_FORM)?.into()
        }
        Value::Number(_) => parse_size(value)
            .ok_or("expected a whole number or a size")?
            .into(),
        _ => value.into(),
    };
    let facts: Facts = serde_json::from_value(fields).map_err(|error| error.to_string())?;
    let capability = i64::from(facts.compute_capability);
    Ok(facts.with_attributes([
        (Attribute::ComputeCapabilityMajor, capability / 10),
        (Attribute::ComputeCapabilityMinor, capability % 10),
    ]))
}

const VERSION_FORM: &str = "expected a version of CUDA as a number, such as 12040 for 12.4";

/// Refuses facts that no machine has, and on which the model would mean nothing.
fn check(facts: Facts) -> Result<Facts, String> {
    let is_unit = |size: u64| size.is_power_of_two() && (1 << 12..=1 << 30).contains(&size);
    let is_amount = |size: u64| (1..=1 << 60).contains(&size);
    let problem = if !is_unit(facts.page_size) || !is_unit(facts.granularity) {
        "`page_size` and `granularity` must be powers of two from 4KiB to 1GiB"
    } else if !is_amount(facts.device_memory) || !is_amount(facts.address_space) {
        "`device_memory` and `address_space` must be from 1 to 2^60 bytes"
    } else if !(1..=1024).contains(&facts.gpu_count) {
        "`gpu_count` must be from 1 to 1024"
    } else if facts.driver_version < 1000 {
        VERSION_FORM
    } else if facts.compute_capability < 10 {
        "expected a compute capability as a number, such as 87 for 8.7"
    } else {
        return Ok(facts);
    };
    Err(problem.into())
}

fn boolean(text: &str) -> Option<bool> {
    match text {
        "true" | "on" | "1" => Some(true),
        "false" | "off" | "0" => Some(false),
        _ => None,
    }
}

fn unknown<T: Keyword>(name: &str) -> String {
    match nearest(name, T::words()) {
        Some(near) => format!("there is no `{name}`; did you mean `{near}`?"),
        None => format!("there is no `{name}`; `cuspec doctor --json` shows the facts"),
    }
}

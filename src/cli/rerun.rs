//! Commands that run some instances again as this run did.

use super::options::BackendOptions;
use super::selection::as_argument;
use crate::results::Settings;
use crate::results::text::command_line;

pub struct Rerun {
    command: &'static str,
    /// Each is quoted for a shell.
    options: Vec<String>,
}

impl Rerun {
    /// The commands write no reports, so that pasting one keeps those of the whole run.
    pub fn of_run(backend: &BackendOptions, settings: &Settings) -> Self {
        let mut options = vec![];
        options.extend(backend.backend.map(|choice| format!("--backend {choice}")));
        options.extend(backend.device.map(|device| format!("--device {device}")));
        options.extend(settings.flags());
        let runtimes = backend.cudart.iter().map(|file| ("--cudart", file));
        for (option, file) in runtimes.chain(backend.driver.iter().map(|file| ("--driver", file))) {
            let file = as_argument(&file.to_string_lossy());
            options.push(command_line([option, &file]));
        }
        options.push("--no-reports".into());
        Self {
            command: "cuspec",
            options,
        }
    }

    pub fn of_check(settings: &Settings) -> Self {
        Self {
            command: "cuspec check",
            options: settings.flags(),
        }
    }

    /// With no ids, the command runs the whole files.
    pub fn command(&self, files: &[&str], ids: &[&str]) -> String {
        let files: Vec<_> = files.iter().map(|file| as_argument(file)).collect();
        let operands = command_line(files.iter().map(String::as_str).chain(ids.iter().copied()));
        let mut words = vec![self.command];
        let options = self.options.iter().map(String::as_str);
        if ids.iter().any(|id| id.starts_with('-')) {
            words.extend(options.chain(["--", &operands]));
        } else {
            words.extend([operands.as_str()].into_iter().chain(options));
        }
        words.join(" ")
    }
}

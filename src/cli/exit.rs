//! Exit codes, and the errors that end a command.

use std::io;
use std::process::ExitCode;

use super::output;
use crate::plan::UsageError;
use crate::results::{ResultsError, Standing};
use crate::workers::{StartError, StartErrorKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Success = 0,
    Failure = 1,
    BadInput = 2,
    Unavailable = 3,
    NothingRan = 4,
}

impl From<Standing> for Exit {
    fn from(standing: Standing) -> Self {
        match standing {
            Standing::BadSpec => Self::BadInput,
            Standing::Failed => Self::Failure,
            Standing::Untested => Self::NothingRan,
            Standing::Green => Self::Success,
        }
    }
}

/// Whether `CI` is set, as every CI service sets it. By custom, `false` and `0` unset it.
pub fn is_in_ci() -> bool {
    let value = std::env::var_os("CI").unwrap_or_default();
    !["", "0", "false"]
        .iter()
        .any(|no| value.eq_ignore_ascii_case(no))
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Usage(#[from] UsageError),
    #[error(transparent)]
    Results(#[from] ResultsError),
    #[error(transparent)]
    Start(#[from] StartError),
    #[error("cannot write the output: {0}")]
    Output(#[from] io::Error),
    #[error("{0}: {1}")]
    System(&'static str, io::Error),
    #[error("{0}")]
    Unavailable(String),
    #[error("interrupted")]
    Interrupted,
}

impl Error {
    pub fn usage(message: impl Into<String>) -> Self {
        UsageError(message.into()).into()
    }

    /// Prints the error, and says how to exit.
    pub fn report(self) -> Exit {
        output::complain(&format!("error: {self}"));
        match self {
            Self::Start(error) if error.kind != StartErrorKind::Usage => Exit::Unavailable,
            Self::Unavailable(_) => Exit::Unavailable,
            Self::Usage(_) | Self::Results(_) | Self::Start(_) => Exit::BadInput,
            Self::Output(_) | Self::System(..) | Self::Interrupted => Exit::Failure,
        }
    }
}

pub fn catch_interrupts() -> Result<(), Error> {
    let failed = |error| Error::System("cannot catch interrupts", error);
    crate::os::signals::catch_interrupts().map_err(failed)
}

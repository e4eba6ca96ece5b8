//! Predictions of what a call returns.
//!
//! The model is definite only where NVIDIA's reference names the result, or where a case of the
//! suite pins it on hardware. Every other situation is [`unknown`].

use crate::exec::Reply;
use crate::plan::{Answer, Want};
use crate::spec::ErrorCode;

/// Names a capture by the index of the step that began it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct CaptureId(pub usize);

/// `Ok` means that the call certainly succeeds.
pub type Prediction = Result<(), Fault>;

/// Why a call fails, or may fail.
#[derive(Clone, Debug)]
pub struct Fault {
    code: Code,
    /// The captures that the failure invalidates.
    pub invalidated: Vec<CaptureId>,
}

/// How much is known of the error code.
#[derive(Clone, Copy, Debug)]
enum Code {
    Known(ErrorCode),
    OneOf(&'static [ErrorCode]),
    /// The call fails, with a code that the model does not know. The text names the situation.
    Unnamed(&'static str),
    /// The call may even succeed. The text names the situation.
    Unknown(&'static str),
}

impl From<ErrorCode> for Fault {
    fn from(code: ErrorCode) -> Self {
        Self::new(Code::Known(code))
    }
}

impl Fault {
    fn new(code: Code) -> Self {
        let invalidated = vec![];
        Self { code, invalidated }
    }

    pub fn one_of(codes: &'static [ErrorCode]) -> Self {
        Self::new(Code::OneOf(codes))
    }

    /// The call fails, and the reference does not say with which of the two general codes.
    pub fn refused() -> Self {
        Self::one_of(&[ErrorCode::INVALID_VALUE, ErrorCode::NOT_SUPPORTED])
    }

    pub fn unnamed(situation: &'static str) -> Self {
        Self::new(Code::Unnamed(situation))
    }

    pub fn invalidating(mut self, captures: impl IntoIterator<Item = CaptureId>) -> Self {
        self.invalidated.extend(captures);
        self
    }

    pub fn is_certain(&self) -> bool {
        !matches!(self.code, Code::Unknown(_))
    }

    pub fn exact_code(&self) -> Option<ErrorCode> {
        let Code::Known(code) = self.code else {
            return None;
        };
        Some(code)
    }

    /// The error, or `Unmodelled` if the step's verdict depends on a code that is not known.
    pub fn reply(&self, accepts: impl Fn(ErrorCode) -> bool) -> Reply {
        match self.code {
            Code::Known(code) => Reply::Error(code),
            Code::OneOf(codes) if codes.iter().all(|&code| accepts(code) == accepts(codes[0])) => {
                Reply::Error(codes[0])
            }
            Code::OneOf(codes) => {
                let names: Vec<String> = codes.iter().map(|code| format!("`{code}`")).collect();
                let names = names.join(" or ");
                Reply::Unmodelled(format!(
                    "the model does not know whether CUDA returns {names}"
                ))
            }
            Code::Unnamed(situation) | Code::Unknown(situation) => Reply::Unmodelled(format!(
                "the model does not know what CUDA returns for {situation}"
            )),
        }
    }
}

pub fn require(condition: bool, otherwise: impl Into<Fault>) -> Prediction {
    condition.then_some(()).ok_or_else(|| otherwise.into())
}

pub fn valid_if(condition: bool) -> Prediction {
    require(condition, ErrorCode::INVALID_VALUE)
}

/// The model does not know the result in this situation.
pub fn unknown(situation: &'static str) -> Prediction {
    Err(Fault::new(Code::Unknown(situation)))
}

/// The model does not know the result in this situation, unless the condition holds.
pub fn known_if(condition: bool, situation: &'static str) -> Prediction {
    require(condition, Fault::new(Code::Unknown(situation)))
}

/// Answers with a number of which only the bounds are known, if those decide the expectation.
pub fn answer_between([low, high]: [i128; 2], want: Option<&Want>, otherwise: &str) -> Reply {
    let is_decided = match want {
        Some(&Want::Between { least, most, .. }) => {
            (least <= low && high <= most) || high < least || most < low
        }
        _ => true,
    };
    if is_decided {
        Reply::Answer(Answer::Number(low.max(0).min(high)))
    } else {
        Reply::Unmodelled(otherwise.into())
    }
}

//! The result of a CUDA call, by the same name on both APIs.

use std::fmt;

// `ERRORS`: each code, its name in specs, and the runtime's own name less `cudaError`.
include!("generated/errors.rs");

const ANY_NAME: &str = "any";

/// A `CUresult` or a `cudaError_t`: the two share their numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct ErrorCode(pub u32);

impl ErrorCode {
    pub const NONE: Self = Self(0);
    /// `any` in a spec. It is only ever expected, and no call returns it. Layers do return -1.
    pub const ANY: Self = Self(0xA117_A117);
    pub const INVALID_VALUE: Self = Self(1);
    pub const OUT_OF_MEMORY: Self = Self(2);
    pub const INVALID_PITCH_VALUE: Self = Self(12);
    pub const INVALID_DEVICE: Self = Self(101);
    pub const INVALID_CONTEXT: Self = Self(201);
    pub const PEER_ACCESS_UNSUPPORTED: Self = Self(217);
    pub const INVALID_HANDLE: Self = Self(400);
    pub const ILLEGAL_STATE: Self = Self(401);
    pub const NOT_READY: Self = Self(600);
    pub const PEER_ACCESS_ALREADY_ENABLED: Self = Self(704);
    pub const PEER_ACCESS_NOT_ENABLED: Self = Self(705);
    pub const HOST_MEMORY_ALREADY_REGISTERED: Self = Self(712);
    pub const HOST_MEMORY_NOT_REGISTERED: Self = Self(713);
    pub const NOT_SUPPORTED: Self = Self(801);
    pub const STREAM_CAPTURE_UNSUPPORTED: Self = Self(900);
    pub const STREAM_CAPTURE_INVALIDATED: Self = Self(901);
    pub const STREAM_CAPTURE_MERGE: Self = Self(902);
    pub const STREAM_CAPTURE_UNMATCHED: Self = Self(903);
    pub const STREAM_CAPTURE_UNJOINED: Self = Self(904);
    pub const STREAM_CAPTURE_ISOLATION: Self = Self(905);
    pub const STREAM_CAPTURE_IMPLICIT: Self = Self(906);
    pub const CAPTURED_EVENT: Self = Self(907);
    pub const STREAM_CAPTURE_WRONG_THREAD: Self = Self(908);
    pub const GRAPH_EXEC_UPDATE_FAILURE: Self = Self(910);

    /// Whether a call that returned `result` meets an expectation of this code.
    pub fn covers(self, result: Self) -> bool {
        let must_be_named =
            [Self::NONE, Self::NOT_SUPPORTED].contains(&result) || result.ends_the_context();
        self == result || (self == Self::ANY && !must_be_named)
    }

    /// Whether CUDA's reference says that the context, or the process, can do no more work after it.
    pub fn ends_the_context(self) -> bool {
        matches!(
            self.0,
            214 | 220 | 226 | 700 | 702 | 709 | 710 | 714..=719 | 721 | 810 | 911
        )
    }

    /// Reads `out_of_memory`, `CUDA_ERROR_OUT_OF_MEMORY` and `cudaErrorMemoryAllocation` alike.
    pub fn from_name(name: &str) -> Option<Self> {
        if name.eq_ignore_ascii_case(ANY_NAME) {
            return Some(Self::ANY);
        }
        let name = name.replace('_', "").to_ascii_lowercase();
        let bare = name.strip_prefix("cudaerror").or(name.strip_prefix("cuda"));
        let bare = bare.unwrap_or(&name).bytes();
        // This runs for each instance, so the known names are compared in place.
        let is_it = |known: &str| {
            let letters = known.bytes().filter(|&byte| byte != b'_');
            !known.is_empty() && letters.map(|it| it.to_ascii_lowercase()).eq(bare.clone())
        };
        let found = ERRORS.iter().find(|it| is_it(it.1) || is_it(it.2));
        found.map(|&(code, ..)| Self(code))
    }

    pub fn names() -> impl Iterator<Item = &'static str> {
        let names = ERRORS.iter().map(|&(_, name, _)| name);
        names.chain([ANY_NAME])
    }
}

impl fmt::Display for ErrorCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match ERRORS.iter().find(|&&(code, ..)| code == self.0) {
            Some((_, name, _)) => f.write_str(name),
            None if *self == Self::ANY => f.write_str(ANY_NAME),
            None => write!(f, "error {}", self.0.cast_signed()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_name_reads_as_its_own_code() {
        for &(code, ours, runtime) in ERRORS.iter().skip(1) {
            assert_eq!(ErrorCode::from_name(ours), Some(ErrorCode(code)), "{ours}");
            let official = ErrorCode::from_name(&format!("cudaError{runtime}"));
            assert_eq!(
                official,
                (!runtime.is_empty()).then_some(ErrorCode(code)),
                "{runtime}"
            );
        }
        for (name, code) in [
            ("cudaSuccess", 0),
            ("CUDA_SUCCESS", 0),
            ("stream_detached", 917),
        ] {
            assert_eq!(ErrorCode::from_name(name), Some(ErrorCode(code)));
        }
    }

    #[test]
    fn any_is_a_refusal_that_leaves_the_context_usable() {
        let is_any = |name| ErrorCode::ANY.covers(ErrorCode::from_name(name).unwrap());
        assert!(
            ["invalid_value", "out_of_memory", "unknown"]
                .into_iter()
                .all(is_any)
        );
        assert!(
            !["none", "not_supported", "illegal_address", "launch_failed"]
                .into_iter()
                .any(is_any)
        );
    }
}

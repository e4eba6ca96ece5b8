//! How a function is declared, and what happens around every call of one.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::context;
use crate::error::{self, Status, require};
use crate::settings::{Bug, Gap, SETTINGS, function_of};

/// Whether `cuInit` has succeeded.
pub static STARTED: AtomicBool = AtomicBool::new(false);

/// One version of a function.
pub struct EntryPoint {
    pub symbol: &'static str,
    /// The first version of CUDA that has it.
    pub since: u32,
    pub legacy: *const (),
    /// The symbol and the address of its per-thread variant.
    pub per_thread: Option<(&'static str, *const ())>,
}

/// What must be in place before a function may be called.
#[derive(PartialEq, PartialOrd)]
pub enum Needs {
    Nothing,
    Init,
    Context,
}

/// What a function's body needs to know about how it was called.
#[derive(Clone, Copy)]
pub struct Call {
    /// The calling thread's context, or 0.
    pub context: u64,
    /// Whether stream 0 means the calling thread's stream.
    pub per_thread: bool,
    /// Whether to write a wrong byte.
    pub corrupts: bool,
}

/// An out parameter. Only a C caller can make one.
#[repr(transparent)]
pub struct Out<T>(*mut T);

impl<T> Out<T> {
    pub fn set(&self, value: T) -> Status {
        require(!self.0.is_null(), error::INVALID_VALUE)?;
        // SAFETY: a caller of CUDA passes null, or room for the value.
        unsafe { self.0.write_unaligned(value) };
        Ok(())
    }
}

impl<T> From<&mut T> for Out<T> {
    fn from(place: &mut T) -> Self {
        Self(place)
    }
}

/// Declares `ENTRY_POINTS`, and exports each under NVIDIA's symbols.
///
/// An entry is `SYMBOL(ARGUMENTS) [VERSION NEEDS SUFFIX] => BODY;`, with the suffix `ptds` or
/// `ptsz` only if it has a per-thread variant. The first word names the [`Call`] for the bodies.
macro_rules! entry_points {
    ($call:ident: $($symbol:ident $arguments:tt $facts:tt => $body:expr;)+) => {
        pub const ENTRY_POINTS: &[$crate::entry::EntryPoint] =
            &[$(entry_points!(@one $call $symbol $arguments $facts $body)),+];
    };

    (@one $call:ident $symbol:ident $arguments:tt
        [$since:literal $needs:ident $($suffix:ident)?] $body:expr) => {{
        entry_points!(@define $call $symbol $arguments $needs $body);
        $crate::entry::EntryPoint {
            symbol: stringify!($symbol),
            since: $since,
            legacy: entry_points!(@export $symbol stringify!($symbol), false $arguments),
            per_thread: entry_points!(@per_thread $symbol $arguments $($suffix)?),
        }
    }};

    (@define $call:ident $symbol:ident ($($name:ident: $type:ty),*) $needs:ident $body:expr) => {
        #[allow(non_snake_case, reason = "CUDA's own names")]
        extern "C" fn $symbol<const PER_THREAD: bool>($($name: $type),*) -> u32 {
            let needs = $crate::entry::Needs::$needs;
            #[allow(unused_variables, reason = "only some bodies use the call")]
            $crate::entry::enter(stringify!($symbol), needs, PER_THREAD, |$call| $body)
        }
    };

    (@per_thread $symbol:ident $arguments:tt) => { None };
    (@per_thread $symbol:ident $arguments:tt $suffix:ident) => {
        Some((
            concat!(stringify!($symbol), "_", stringify!($suffix)),
            entry_points!(@export $symbol
                concat!(stringify!($symbol), "_", stringify!($suffix)), true $arguments),
        ))
    };

    // The table gets the private function, which `LD_PRELOAD` cannot replace.
    (@export $symbol:ident $text:expr, $per_thread:literal ($($name:ident: $type:ty),*)) => {{
        #[unsafe(export_name = $text)]
        extern "C" fn exported($($name: $type),*) -> u32 {
            $symbol::<$per_thread>($($name),*)
        }
        $symbol::<$per_thread> as *const ()
    }};
}
pub(crate) use entry_points;

/// Runs a function's body, unless a gap, a planted bug or a missing context comes first.
pub fn enter(
    symbol: &str,
    needs: Needs,
    per_thread: bool,
    body: impl FnOnce(Call) -> Status,
) -> u32 {
    let result = admit(symbol, needs).and_then(|corrupts| {
        body(Call {
            context: context::current(),
            per_thread,
            corrupts,
        })
    });
    match result {
        Ok(()) => error::SUCCESS,
        Err(error::NOT_READY) => error::NOT_READY,
        Err(code) => {
            complain(format_args!("{} returns {code}", function_of(symbol)));
            code
        }
    }
}

/// Says whether the call is to write a wrong byte.
fn admit(symbol: &str, needs: Needs) -> Status<bool> {
    require(!SETTINGS.hides(symbol), error::NOT_SUPPORTED)?;
    let started = STARTED.load(Ordering::Relaxed);
    require(needs < Needs::Init || started, error::NOT_INITIALIZED)?;
    if needs == Needs::Context {
        context::find(context::current())?;
    }
    match SETTINGS.bug_in(symbol) {
        None => Ok(false),
        Some(Bug::Bytes) => Ok(true),
        Some(Bug::Error(code)) => Err(code),
        Some(Bug::Crash) => {
            complain(format_args!("{} is about to crash", function_of(symbol)));
            std::process::abort()
        }
        Some(Bug::Hang) => loop {
            std::thread::park();
        },
    }
}

pub fn complain(text: std::fmt::Arguments) {
    if SETTINGS.has(Gap::Complaints) {
        eprintln!("[stand-in] {text}");
    }
}

/// Ends the process where CUDA's reference says that behaviour is undefined. A caller could ignore
/// an error.
pub fn undefined(what: &str) -> ! {
    eprintln!("[stand-in] undefined behaviour: {what}");
    std::process::abort()
}

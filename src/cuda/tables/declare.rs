//! The macro that declares a table of entry points.

use crate::spec::words::Cuda;

/// What a group of entry points is for. An instance is skipped only if a group that it needs is incomplete.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    Core,
    Kernels,
    CopyBatch,
    Managed,
    NumaLocations,
    ManagedBatches,
    Pools,
    VirtualMemory,
    StreamValues,
    Graphs,
    GenericNodes,
    Conditionals,
}

/// How to find an entry point.
#[derive(Clone, Copy, Debug)]
pub struct Symbol {
    pub feature: Feature,
    /// The one major whose programs call it, if it is not both.
    pub only: Option<Cuda>,
    /// The driver's name for it, and the version that picks its signature.
    pub driver: Option<(&'static str, u32)>,
    pub runtime: Option<&'static str>,
    /// `ptds` or `ptsz` if it has a per-thread variant, else empty.
    pub per_thread: &'static str,
}

/// Declares a struct of entry points, with an unsafe method for each.
///
/// Groups are headed `FEATURE in Both`, `in V12` or `in V13`. An entry is a method's signature, then one of
/// - `[VERSION]`: the driver function of the method's name;
/// - `[]`: the runtime function of the method's name;
/// - `[DRIVER_NAME VERSION, RUNTIME_NAME]`: two functions that take the same arguments;
///
/// with `ptds` or `ptsz` before the `]` if there is a per-thread variant. Addresses and sizes are `u64`, and enums
/// that CUDA writes are integers, since an unknown value in one of cudarc's enums would be undefined behaviour.
macro_rules! table {
    ($(#[$doc:meta])* $table:ident { $($feature:ident in $major:ident { $($name:ident $args:tt $how:tt;)+ })+ }) => {
        $(#[$doc])*
        #[allow(non_snake_case, reason = "CUDA's own names")]
        #[derive(Clone)]
        pub struct $table {
            $($($name: Option<usize>,)+)+
        }

        #[allow(non_snake_case, clippy::too_many_arguments, reason = "CUDA's own names and signatures")]
        impl $table {
            pub fn bind(find: &mut dyn FnMut(Symbol) -> Option<usize>) -> Self {
                Self { $($($name: find(table!(@entry $feature $major $name $args $how)),)+)+ }
            }

            $($(table!(@method $name $args);)+)+
        }
    };

    (@entry $feature:ident $major:ident $name:ident $args:tt [$version:literal $($suffix:ident)?]) => {
        table!(@symbol $feature $major $args [$name $version] [] $($suffix)?)
    };
    (@entry $feature:ident $major:ident $name:ident $args:tt [$($suffix:ident)?]) => {
        table!(@symbol $feature $major $args [] [$name] $($suffix)?)
    };
    (@entry $feature:ident $major:ident $name:ident $args:tt
        [$cu:ident $version:literal, $cuda:ident $($suffix:ident)?]) => {
        table!(@symbol $feature $major $args [$cu $version] [$cuda] $($suffix)?)
    };

    (@symbol $feature:ident $major:ident $args:tt
        [$($cu:ident $version:literal)?] [$($cuda:ident)?] $($suffix:ident)?) => {{
        $(table!(@check $major driver $cu $args);)?
        $(table!(@check $major runtime $cuda $args);)?
        Symbol {
            feature: Feature::$feature,
            only: table!(@only $major),
            driver: table!(@option $((stringify!($cu), $version))?),
            runtime: table!(@option $(stringify!($cuda))?),
            per_thread: stringify!($($suffix)?),
        }
    }};

    (@only Both) => { None };
    (@only $major:ident) => { Some($crate::spec::words::Cuda::$major) };
    (@option) => { None };
    (@option $value:expr) => { Some($value) };

    // Compiles only if cudarc's declaration, which is CUDA 13's, has as many arguments, each of the same size.
    (@check V12 $($rest:tt)+) => {};
    (@check $major:ident $api:ident $function:ident ($($arg:ident: $type:ty),*)) => {
        #[allow(integer_to_ptr_transmutes, unnecessary_transmutes, clippy::all, reason = "`transmute` checks sizes")]
        const _: fn($($type),*) = |$($arg),*| {
            // SAFETY: it is never called.
            _ = unsafe { cudarc::$api::sys::$function($(std::mem::transmute($arg)),*) };
        };
    };

    (@method $name:ident ($($arg:ident: $type:ty),*)) => {
        pub unsafe fn $name(&self, $($arg: $type),*) -> Status {
            let address = self.$name.ok_or($crate::spec::ErrorCode::NOT_SUPPORTED)?;
            // SAFETY: the address was looked up for this signature; the caller answers for the arguments.
            status(unsafe { std::mem::transmute::<usize, unsafe extern "C" fn($($type),*) -> u32>(address)($($arg),*) })
        }
    };
}
pub(super) use table;

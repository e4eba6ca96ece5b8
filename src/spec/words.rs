//! The closed sets of words in the spec language.

/// The word that stands for a size without a bound.
pub const UNLIMITED: &str = "unlimited";

/// A word from a closed set.
pub trait Keyword: Copy + 'static {
    const ALL: &'static [Self];

    fn word(self) -> &'static str;

    fn from_word(word: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|it| it.word() == word)
    }

    fn words() -> impl Iterator<Item = &'static str> {
        Self::ALL.iter().map(|keyword| keyword.word())
    }
}

/// Defines enums that are spelled as words, in specs, on screen and in JSON alike.
macro_rules! keywords {
    ($($(#[$doc:meta])* $name:ident {
        $($(#[$variant_doc:meta])* $variant:ident = $word:literal),+ $(,)?
    })+) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize)]
        pub enum $name {
            $($(#[$variant_doc])* #[serde(rename = $word)] $variant),+
        }

        impl $crate::spec::words::Keyword for $name {
            const ALL: &'static [Self] = &[$(Self::$variant),+];

            fn word(self) -> &'static str {
                match self {
                    $(Self::$variant => $word),+
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad($crate::spec::words::Keyword::word(*self))
            }
        }
    )+};
}
pub(crate) use keywords;

keywords! {
    Api { Runtime = "runtime", Driver = "driver" }

    Backend { Gpu = "gpu", Model = "model" }

    /// The major version whose entry points an instance calls.
    Cuda { V12 = "12", V13 = "13" }

    /// The host's operating system, as Rust names it.
    Os {
        Linux = "linux", Windows = "windows", Mac = "macos", Android = "android",
        FreeBsd = "freebsd", NetBsd = "netbsd", OpenBsd = "openbsd", Illumos = "illumos",
        Solaris = "solaris", Qnx = "nto", Other = "other",
    }

    /// The host's processor architecture, as Rust names it.
    Arch {
        X86_64 = "x86_64", Aarch64 = "aarch64", Riscv64 = "riscv64", PowerPc64 = "powerpc64",
        LoongArch64 = "loongarch64", S390x = "s390x", X86 = "x86", Arm = "arm", Other = "other",
    }

    /// The `type` of a JUnit result.
    VerdictKind {
        Passed = "passed",
        Mismatch = "mismatch",
        CudaError = "cuda_error",
        Race = "race",
        Unguaranteed = "unguaranteed",
        Deadlock = "deadlock",
        Toothless = "toothless",
        UnexpectedPass = "unexpected_pass",
        Flaky = "flaky",
        Spec = "spec",
        Crash = "crash",
        Timeout = "timeout",
        Interrupted = "interrupted",
        Unsupported = "unsupported",
        Missing = "missing",
        Unmodelled = "unmodelled",
        Inconclusive = "inconclusive",
        Xfail = "xfail",
    }

    MemoryKind {
        Device = "device",
        Pinned = "pinned",
        Pageable = "pageable",
        Managed = "managed",
        Pitched = "pitched",
        Array = "array",
        /// A range of addresses from `reserve`: device memory wherever it is mapped.
        Virtual = "virtual",
    }

    /// Flags of pinned and managed allocations and of registrations.
    MemoryFlag {
        Portable = "portable",
        Mapped = "mapped",
        WriteCombined = "write_combined",
        ReadOnly = "read_only",
        AttachHost = "attach_host",
    }

    /// What CUDA says a pointer is. Unregistered host memory is `pageable`; registered memory is
    /// `pinned`.
    PointerKind { Device = "device", Pinned = "pinned", Pageable = "pageable", Managed = "managed" }

    ElementType {
        U8 = "u8", U16 = "u16", U32 = "u32", U64 = "u64",
        I8 = "i8", I16 = "i16", I32 = "i32", I64 = "i64",
        F32 = "f32", F64 = "f64",
    }

    Advice {
        ReadMostly = "read_mostly",
        PreferredLocation = "preferred_location",
        AccessedBy = "accessed_by",
    }

    Attachment { Global = "global", Host = "host", Single = "single" }

    /// What the GPU may do with mapped virtual memory.
    Protection { None = "none", Read = "read", ReadWrite = "read_write" }

    /// How `wait_value` compares memory with its value.
    WaitUntil { Equal = "equal", AtLeast = "at_least", And = "and", Nor = "nor" }

    PoolKind { Device = "device", Pinned = "pinned", Managed = "managed" }

    /// The graph allocator has only the four counters.
    PoolAttribute {
        Used = "used",
        UsedHigh = "used_high",
        Reserved = "reserved",
        ReservedHigh = "reserved_high",
        ReleaseThreshold = "release_threshold",
        ReuseFollowEventDependencies = "reuse_follow_event_dependencies",
        ReuseAllowOpportunistic = "reuse_allow_opportunistic",
        ReuseAllowInternalDependencies = "reuse_allow_internal_dependencies",
    }

    CaptureMode { Global = "global", ThreadLocal = "thread_local", Relaxed = "relaxed" }

    CaptureStatus { None = "none", Active = "active", Invalidated = "invalidated" }

    /// Why the update of a whole executable graph failed, if it did.
    UpdateResult {
        Success = "success",
        Error = "error",
        TopologyChanged = "topology_changed",
        NodeTypeChanged = "node_type_changed",
        FunctionChanged = "function_changed",
        ParametersChanged = "parameters_changed",
        NotSupported = "not_supported",
        UnsupportedFunctionChange = "unsupported_function_change",
        AttributesChanged = "attributes_changed",
    }

    KernelLanguage { Cuda = "cuda", Ptx = "ptx" }
}

impl ElementType {
    pub fn size(self) -> u64 {
        match self {
            Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::U64 | Self::I64 | Self::F64 => 8,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }
}

impl MemoryKind {
    pub fn is_host_visible(self) -> bool {
        matches!(self, Self::Pinned | Self::Pageable | Self::Managed)
    }

    /// Whether it always lies in the host's own memory.
    pub fn is_on_host(self) -> bool {
        matches!(self, Self::Pageable | Self::Pinned)
    }
}

//! Where and how a run was measured.

use std::collections::BTreeMap;

#[derive(Debug, Clone, Default)]
pub struct Context {
    pub profiler: Option<Profiler>,
    /// The executable's file name, as in `Node::module`.
    pub program: Option<String>,
    pub cpu: Option<String>,
    pub architecture: Option<Architecture>,
    pub environment: Environment,
    /// Whether the report shows one thread of the run, and not all of them.
    pub is_one_thread: bool,
    /// Whether the report lists only loops, so that time outside them is missing.
    pub is_loops_only: bool,
    /// Whether loops are listed without their functions, so that no function's own share is known.
    pub has_unplaced_loops: bool,
    /// Whether time in the kernel was sampled.
    pub has_kernel_samples: Option<bool>,
    /// Whether this form of report gives source lines wherever the program has debug information.
    pub shows_source_lines: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Profiler {
    Maqao,
    Perf,
}

impl Profiler {
    /// Whether code without a symbol in a stripped library gets the nearest exported name.
    pub fn guesses_names(self) -> bool {
        self == Self::Maqao
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Maqao => "maqao",
            Self::Perf => "perf",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Architecture {
    X86_64,
    AArch64,
}

impl Architecture {
    pub fn named(name: &str) -> Option<Self> {
        match name.trim().to_ascii_lowercase().as_str() {
            "x86_64" | "x86-64" | "amd64" => Some(Self::X86_64),
            "aarch64" | "arm64" => Some(Self::AArch64),
            _ => None,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::X86_64 => "x86_64",
            Self::AArch64 => "aarch64",
        }
    }
}

/// The run's environment variables. Only the allow-listed ones get in, so none other can get out.
#[derive(Debug, Clone, Default)]
pub struct Environment {
    variables: BTreeMap<&'static str, String>,
    is_recorded: bool,
}

impl Environment {
    pub const ALLOWED: &[&str] = &[
        "BLIS_NUM_THREADS",
        "GOMP_CPU_AFFINITY",
        "GOMP_SPINCOUNT",
        "I_MPI_PIN_DOMAIN",
        "KMP_AFFINITY",
        "KMP_BLOCKTIME",
        "MALLOC_ARENA_MAX",
        "MKL_NUM_THREADS",
        "OMP_DYNAMIC",
        "OMP_MAX_ACTIVE_LEVELS",
        "OMP_NUM_THREADS",
        "OMP_PLACES",
        "OMP_PROC_BIND",
        "OMP_SCHEDULE",
        "OMP_STACKSIZE",
        "OMP_WAIT_POLICY",
        "OPENBLAS_NUM_THREADS",
    ];

    /// Keeps the variable if it is allow-listed.
    pub fn offer(&mut self, name: &str, value: &str) {
        self.is_recorded = true;
        if let Some(allowed) = Self::ALLOWED.iter().find(|allowed| **allowed == name) {
            self.variables.insert(allowed, value.trim().to_owned());
        }
    }

    /// Whether the report holds the environment at all, so that an absent variable was not set.
    pub fn is_recorded(&self) -> bool {
        self.is_recorded
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(String::as_str)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.variables
            .iter()
            .map(|(name, value)| (*name, value.as_str()))
    }
}

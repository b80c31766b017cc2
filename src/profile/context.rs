//! Where and how a run was measured.

use std::collections::BTreeMap;

use super::{Language, Lines, LostBinary};

use strum::{EnumString, IntoStaticStr, VariantNames};

#[derive(Debug, Clone, Default)]
#[non_exhaustive]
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
    /// Whether only the executable was sampled, so that time in shared libraries is missing.
    pub lacks_libraries: bool,
    /// Whether loops are listed without their functions, so that no function's own share is known.
    pub has_unplaced_loops: bool,
    /// Whether only the main threads are known to be in the processes that `Run::threads` gives them.
    pub has_unplaced_threads: bool,
    /// Fewer than the run's threads where they follow one another.
    pub most_threads_at_once: Option<u32>,
    /// Whether time in the kernel was sampled.
    pub has_kernel_samples: Option<bool>,
    /// Whether this form of report gives source lines wherever the program has debug information.
    pub shows_source_lines: bool,
    /// The program and the libraries with a notable share that could not be read, largest first.
    pub lost_binaries: Vec<LostBinary>,
    /// Whether the program or such a library has been rebuilt since, and was read from a copy.
    pub is_earlier_build: bool,
    /// Whether the program failed or was stopped, so that the run may be only a part of its work.
    pub has_ended_early: bool,
    /// Whether code without a symbol in a stripped library gets the nearest exported name.
    pub guesses_names: bool,
    /// Whether a line of a C++ header can stand under the name of the file that includes it.
    pub guesses_files: bool,
    /// Whether loops come from machine code, so that the first `Node::lines` of each is where it is written.
    pub has_decoded_loops: bool,
    /// Whether the run is one of a series in which the work grows with the threads and ranks.
    pub is_weak_scaling: bool,
    /// Whether the run is one of a series whose report does not say if the work grows.
    pub has_unknown_scaling: bool,
    /// Whether the report says that its arguments or data differ from those of its first run.
    pub has_other_input: bool,
}

impl Context {
    /// perf asks binutils' addr2line, of which version 2.40 gives inline members and templates the wrong file.
    pub(crate) fn may_misname_file(&self, function: &str, lines: &Lines) -> bool {
        self.guesses_files
            && function.contains([':', '<'])
            && Language::of_file(&lines.path) == Some(Language::Cpp)
            && lines.path.contains(".c")
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumString, IntoStaticStr, VariantNames)]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Profiler {
    Maqao,
    Perf,
    Gprof,
}

impl Profiler {
    /// Without `-g`, or without frame pointers, perf's stacks end after a call or two.
    pub(crate) fn can_cut_stacks(self) -> bool {
        self == Self::Perf
    }

    pub fn name(self) -> &'static str {
        self.into()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumString, IntoStaticStr, VariantNames)]
#[strum(ascii_case_insensitive)]
#[non_exhaustive]
pub enum Architecture {
    #[strum(to_string = "x86_64", serialize = "x86-64", serialize = "amd64")]
    X86_64,
    #[strum(to_string = "aarch64", serialize = "arm64")]
    AArch64,
}

impl Architecture {
    pub fn named(name: &str) -> Option<Self> {
        name.trim().parse().ok()
    }

    pub fn name(self) -> &'static str {
        self.into()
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

    /// That of a run whose variables are all known, even if none is set.
    pub(crate) fn of_run(variables: &BTreeMap<String, String>) -> Self {
        let mut environment = Self {
            is_recorded: true,
            ..Self::default()
        };
        for (name, value) in variables {
            environment.offer(name, value);
        }
        environment
    }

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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_has_a_known_environment_even_when_nothing_is_set() {
        let empty = Environment::of_run(&BTreeMap::new());
        assert!(empty.is_recorded() && empty.iter().next().is_none());
        let variables = [("OMP_PLACES", "cores"), ("TOKEN", "x")];
        let environment = Environment::of_run(
            &variables
                .map(|(name, value)| (name.into(), value.into()))
                .into(),
        );
        assert_eq!(
            Vec::from_iter(environment.iter()),
            [("OMP_PLACES", "cores")]
        );
    }
}

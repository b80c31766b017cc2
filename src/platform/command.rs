//! Programs, by the names of their processes.

use super::starts_with_any;

/// The kernel cuts a command's name to this many bytes.
pub const COMMAND_LENGTH: usize = 15;

#[rustfmt::skip]
const LAUNCHERS: &[&str] = &[
    "perf", "perf-exec", "perf-advisor", "swapper",
    "sh", "bash", "dash", "zsh", "ksh", "csh", "tcsh", "env", "time", "timeout", "nohup", "stdbuf",
    "numactl", "taskset", "chrt", "nice", "hwloc-bind", "ssh",
    "mpirun", "mpiexec", "orterun", "orted", "prterun", "prted", "prte", "srun", "slurmstepd", "aprun", "pmi_proxy", "jsrun",
];
const LAUNCHER_PREFIXES: [&str; 4] = ["mpirun.", "mpiexec.", "hydra_pmi_", "hydra_bstrap_"];

/// Whether its job is to start another program.
pub fn is_launcher(command: &str) -> bool {
    LAUNCHERS.contains(&command)
        || starts_with_any(command, &LAUNCHER_PREFIXES)
        || command.ends_with(".sh")
}

//! Programs, by the names of their processes.

use super::starts_with_any;

/// The kernel cuts a command's name to this many bytes.
pub const COMMAND_LENGTH: usize = 15;

/// The kernel's task for a CPU that has nothing to do.
pub const IDLE_TASK: &str = "swapper";

#[rustfmt::skip]
const LAUNCHERS: &[&str] = &[
    "perf", "perf-exec", "perf-advisor", IDLE_TASK,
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

/// Whether only the idle task runs this function of the kernel.
pub fn is_idle_function(name: &str) -> bool {
    #[rustfmt::skip]
    const STARTS: [&str; 24] = [
        "do_idle", "cpu_idle", "cpu_do_idle", "arch_cpu_idle", "default_idle", "poll_idle", "mwait_idle", "intel_idle",
        "amd_e400_idle", "acpi_idle_", "acpi_safe_halt", "acpi_processor_ffh_cstate_enter", "io_idle", "cpuidle_",
        "native_safe_halt", "pv_native_safe_halt", "xen_safe_halt", "tick_nohz_idle_", "cpu_startup_entry", "menu_select",
        "psci_cpu_suspend_enter", "snooze_loop", "pseries_lpar_idle", "psw_idle",
    ];
    starts_with_any(name.trim_start_matches('_'), &STARTS)
}

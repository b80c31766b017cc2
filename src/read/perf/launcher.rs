//! Tells the profiled program from the commands that started it.

use super::tally::Tally;

#[rustfmt::skip]
const LAUNCHERS: &[&str] = &[
    "perf", "perf-exec", "perf-advisor", "swapper",
    "sh", "bash", "dash", "zsh", "ksh", "csh", "tcsh", "env", "time", "timeout", "nohup", "stdbuf",
    "numactl", "taskset", "chrt", "nice", "hwloc-bind", "ssh",
    "mpirun", "mpiexec", "orterun", "orted", "prterun", "prted", "prte", "srun", "slurmstepd", "aprun", "pmi_proxy", "jsrun",
];
const LAUNCHER_PREFIXES: [&str; 4] = ["mpirun.", "mpiexec.", "hydra_pmi_", "hydra_bstrap_"];

/// With less of the samples than this, what ran beneath the launchers was only a helper of theirs.
const MIN_PROGRAM_PART: f64 = 0.1;

fn is_launcher(command: &str) -> bool {
    LAUNCHERS.contains(&command)
        || LAUNCHER_PREFIXES
            .iter()
            .any(|prefix| command.starts_with(prefix))
        || command.ends_with(".sh")
}

/// For each task, whether its samples count. The idle task's do only when there are no others.
pub fn counted_tasks(tally: &Tally) -> Vec<bool> {
    let (mut program, mut busy) = (0.0, 0.0);
    for (task, activity) in tally
        .tasks
        .iter()
        .filter(|(task, _)| &*task.command != "swapper")
    {
        busy += activity.weight;
        if !is_launcher(&task.command) {
            program += activity.weight;
        }
    }
    let has_program = program > 0.0 && program >= MIN_PROGRAM_PART * busy;
    let counts = |command: &str| match has_program {
        true => !is_launcher(command),
        false => command != "swapper" || busy == 0.0,
    };
    tally
        .tasks
        .keys()
        .map(|task| counts(&task.command))
        .collect()
}

//! Launchers of parallel jobs: whether one started this process, and where one would start its ranks.

use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::{env, fs};

use super::description::Rank;
use super::program;
use crate::platform::command::is_launcher;
use crate::platform::machine::setting;
use crate::platform::path::file_name;
use crate::wording::shell_word;
use crate::{Error, Result};

/// The variables by which a launcher tells each rank its place.
struct Convention {
    /// How the launcher is called, up to the number of ranks.
    command: &'static str,
    number: &'static str,
    size: &'static str,
    /// They are alike in all ranks of one launch, and differ between launches.
    job: &'static [&'static str],
}

/// `mpirun` can itself be started by `srun`, so Slurm is last.
#[rustfmt::skip]
const CONVENTIONS: [Convention; 4] = [
    Convention {
        command: "mpirun -n", number: "OMPI_COMM_WORLD_RANK", size: "OMPI_COMM_WORLD_SIZE",
        job: &["PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid", "OMPI_MCA_orte_precondition_transports"],
    },
    Convention {
        command: "flux run -n", number: "FLUX_TASK_RANK", size: "FLUX_JOB_SIZE", job: &["FLUX_JOB_ID"],
    },
    Convention {
        command: "mpiexec -n", number: "PMI_RANK", size: "PMI_SIZE",
        job: &["PMI_JOBID", "I_MPI_HYDRA_UUID", "PALS_APID", "SLURM_JOB_ID", "SLURM_STEP_ID", "PBS_JOBID", "LSB_JOBID"],
    },
    Convention {
        command: "srun -n", number: "SLURM_PROCID", size: "SLURM_STEP_NUM_TASKS",
        job: &["SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_RESTART_COUNT"],
    },
];

/// These have a daemon start the ranks, even on this node.
const DAEMON_LAUNCHERS: [&str; 4] = ["srun", "aprun", "jsrun", "ibrun"];
const MPI_LAUNCHERS: [&str; 4] = ["mpirun", "mpiexec", "orterun", "prterun"];

/// How this process was started, if as a rank.
pub struct Launch {
    pub rank: Rank,
    command: &'static str,
}

impl Launch {
    pub fn of_this_process() -> Option<Self> {
        let host: Option<String> = setting("/proc/sys/kernel/hostname");
        let variable = |name: &str| env::var(name).ok();
        Self::described(variable, &host.unwrap_or_default(), is_in_slurm_shell())
    }

    fn described(
        variable: impl Fn(&str) -> Option<String>,
        host: &str,
        is_shell: bool,
    ) -> Option<Self> {
        let conventions = CONVENTIONS.iter();
        let mut conventions = conventions.filter(|it| !(is_shell && it.number == "SLURM_PROCID"));
        conventions.find_map(|convention| {
            let count = |name| variable(name)?.parse::<u32>().ok();
            let (number, size) = (count(convention.number)?, count(convention.size)?);
            let parts = Vec::from_iter(convention.job.iter().filter_map(|name| variable(name)));
            // Some of them hold a host's name or a secret.
            let key = format!("{:08x}", hash((&parts, size)) as u32);
            let is_number = |part: &&String| part.len() < 10 && part.parse::<u32>().is_ok();
            let numbers = parts.iter().take_while(is_number).chain([&key]);
            let job = Vec::from_iter(numbers.map(String::as_str)).join("-");
            let rank = Rank {
                host: hash((&parts, host)),
                job,
                number,
                size,
            };
            (number < size).then_some(Self {
                rank,
                command: convention.command,
            })
        })
    }

    pub fn file_name(&self) -> String {
        format!("{}.rank-{:05}.data", self.rank.job, self.rank.number)
    }

    /// Each rank would advise on itself alone, and all would write the same files.
    pub fn check_advising(&self, command: &[OsString]) -> Result<()> {
        let size = self.rank.size;
        if size == 1 {
            return Ok(());
        }
        let launcher = [format!("{} {size}", self.command)];
        let message =
            format!("`run` was started as one of {size} ranks, and would see only itself");
        Err(Error::new(message).advise(right_commands(&launcher, &quoted(command))))
    }
}

/// The commands of `srun --pty bash` and of a batch script are no ranks. Variables alone do not tell,
/// since such a shell hands its own on to the ranks and scripts that it starts.
fn is_in_slurm_shell() -> bool {
    let has_terminal = || fs::File::open("/dev/tty").is_ok();
    let task = env::var("SLURM_TASK_PID").ok();
    let command = task.and_then(|pid| fs::read_to_string(format!("/proc/{pid}/cmdline")).ok());
    command.is_some_and(|command| command.contains("/slurm_script\0"))
        || env::var_os("SLURM_PTY_PORT").is_some() && has_terminal()
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Fails if `command` would start ranks that are not its children on this node.
pub fn check_stays_here(command: &[OsString]) -> Result<()> {
    let words = Vec::from_iter(command.iter().map(|word| word.to_string_lossy().into()));
    let host: Option<String> = setting("/proc/sys/kernel/hostname");
    let variable = |name: &str| env::var(name).ok();
    let Some(at) = distant_launcher(&words, &host.unwrap_or_default(), variable) else {
        return Ok(());
    };
    let name = file_name(&words[at]);
    let message = format!("{name} starts its ranks elsewhere, where they would not be recorded");
    let quoted = quoted(command);
    let (launcher, program) = quoted.split_at(program_index(&words, at));
    Err(Error::new(message).advise(right_commands(launcher, program)))
}

/// The index of the launcher among the words.
fn distant_launcher(
    words: &[String],
    host: &str,
    variable: impl Fn(&str) -> Option<String>,
) -> Option<usize> {
    let name = |at: usize| file_name(&words[at]).split('.').next().unwrap_or_default();
    let is_parallel = |at: &usize| {
        [DAEMON_LAUNCHERS, MPI_LAUNCHERS]
            .concat()
            .contains(&name(*at))
    };
    // Only a wrapper such as `env` or `time` may stand before it.
    let at = (0..words.len()).find(is_parallel)?;
    (at == 0 || is_launcher(name(0))).then_some(())?;
    if DAEMON_LAUNCHERS.contains(&name(at)) {
        return Some(at);
    }
    let options = words[at..program_index(words, at)].iter();
    let options = Vec::from_iter(options.flat_map(|word| word.splitn(2, '=')));
    let value = |names: &[&str]| {
        let is_named = |pair: &&[&str]| names.contains(&pair[0].trim_start_matches('-'));
        Some(options.windows(2).find(is_named)?[1].to_owned())
    };
    let listed = |file: Option<String>| fs::read_to_string(file?).ok();
    let hosts = value(&["H", "host", "hosts"])
        .or_else(|| listed(value(&["hostfile", "machinefile", "f"])))
        .or_else(|| listed(variable("PBS_NODEFILE")))
        .or_else(|| listed(variable("LSB_DJOB_HOSTFILE")));
    let is_distant = match hosts {
        Some(hosts) => names_other_host(&hosts, host),
        None => variable("SLURM_JOB_NUM_NODES").is_some_and(|nodes| nodes != "1"),
    };
    is_distant.then_some(at)
}

/// `hosts` is like `a:4,b:4`, or has lines like `a slots=4`.
fn names_other_host(hosts: &str, own: &str) -> bool {
    let entries = hosts.lines().filter_map(|line| line.split('#').next());
    let entries = entries.flat_map(|line| line.split(','));
    let mut names = entries.filter_map(|entry| entry.split_whitespace().next());
    let short = |name: &str| name.split([':', '.']).next().map(str::to_lowercase);
    names.any(|name| ![own, "localhost", "127"].map(short).contains(&short(name)))
}

/// Which word is the launched program. An option's value can be a program's name too: `-p test`.
fn program_index(words: &[String], launcher: usize) -> usize {
    let programs =
        (launcher + 1..words.len()).filter(|&at| program::find(words[at].as_ref()).is_some());
    let is_certain = |&at: &usize| {
        let before = &words[at - 1];
        words[at].contains('/') || !before.starts_with('-') || before.contains('=')
    };
    let found = programs.clone().find(is_certain);
    found
        .or(programs.max())
        .unwrap_or(words.len() - 1)
        .max(launcher + 1)
}

fn right_commands(launcher: &[String], program: &[String]) -> String {
    let (launcher, program) = (launcher.join(" "), program.join(" "));
    format!(
        "Record each rank, and then advise on them together:\n\
         {launcher} perf-advisor record -o job -- {program}\n\
         perf-advisor advise job"
    )
}

fn quoted(words: &[OsString]) -> Vec<String> {
    let quote = |word: &OsString| shell_word(&word.to_string_lossy());
    words.iter().map(quote).collect()
}

#[cfg(test)]
mod tests {
    use miette::Diagnostic;

    use super::*;

    fn variables(list: &str) -> impl Fn(&str) -> Option<String> {
        move |name| {
            let mut pairs = list.split(' ').filter_map(|pair| pair.split_once('='));
            Some(pairs.find(|pair| pair.0 == name)?.1.into())
        }
    }

    fn rank(list: &str, host: &str) -> Option<Rank> {
        Some(Launch::described(variables(list), host, false)?.rank)
    }

    #[test]
    fn ranks_of_one_launch_share_a_job_and_name_no_host() {
        let of_step = |step, number, host| {
            let job = "SLURM_JOB_ID=71 SLURM_STEP_NUM_TASKS=4";
            let list = format!("{job} SLURM_STEP_ID={step} SLURM_PROCID={number}");
            rank(&list, host).unwrap()
        };
        let [first, near, far] = [(0, "a"), (1, "a"), (2, "b")].map(|(n, on)| of_step(0, n, on));
        assert!(first.job.starts_with("71-0-") && first.job == far.job);
        assert!(first.host == near.host && first.host != far.host);
        assert_ne!(first.job, of_step(1, 0, "a").job);

        let mpirun = "OMPI_COMM_WORLD_RANK=5 OMPI_COMM_WORLD_SIZE=8 PMIX_NAMESPACE=prterun-node7-1 \
            SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=2";
        let inner = rank(mpirun, "node7").unwrap();
        assert_eq!((inner.number, inner.size, inner.job.len()), (5, 8, 8));
    }

    #[test]
    fn a_batch_script_and_an_interactive_shell_are_no_ranks() {
        assert_eq!(rank("SLURM_PROCID=0 SLURM_NTASKS=4", "a"), None);
        let step = "SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=4 SLURM_PTY_PORT=4000";
        assert!(Launch::described(variables(step), "a", true).is_none());
        assert!(rank(step, "a").is_some());
    }

    #[test]
    fn only_ranks_that_start_elsewhere_are_refused() {
        for (command, list, is_refused) in [
            ("srun -n 1 sh", "", true),
            ("env A=1 /usr/bin/srun sh", "", true),
            ("grep srun notes", "", false),
            ("mpirun -n 2 sh --host b", "", false),
            ("mpirun --host localhost:2,A.site:2 sh", "", false),
            ("mpiexec.hydra -hosts a,b sh", "", true),
            ("mpirun --host=b sh", "", true),
            ("mpirun sh", "SLURM_JOB_NUM_NODES=1", false),
            ("mpirun sh", "SLURM_JOB_NUM_NODES=2", true),
        ] {
            let words = Vec::from_iter(command.split(' ').map(String::from));
            let found = distant_launcher(&words, "a", variables(list));
            assert_eq!(found.is_some(), is_refused, "{command}");
        }
        assert!(!names_other_host("# nodes, all\na slots=4\n\n", "a"));
    }

    #[test]
    fn the_right_command_keeps_the_launchers_options() {
        let command = ["srun", "-p", "test", "-n", "4", "sh", "-c", "./app <in"].map(Into::into);
        let error = check_stays_here(&command).unwrap_err();
        let right = "srun -p test -n 4 perf-advisor record -o job -- sh -c './app <in'\n";
        assert!(error.help().unwrap().to_string().contains(right));
    }
}

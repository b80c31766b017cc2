//! The `perf record` command line that suits this machine.

use std::io;
use std::path::Path;
use std::process::Command;

use crate::{Error, Result};

/// Samples a second from all CPUs together. Each carries 8 kB of stack before compression.
const TOTAL_RATE: usize = 4000;
const MIN_RATE: usize = 99;
const MAX_RATE: usize = 999;

/// From the best to what any perf and kernel take.
///
/// Compression shrinks stacks many times over, but drops the table of build ids, so they go into
/// the map records. Without `--no-bpf-event` perf idles for a second at the end. The larger
/// buffer keeps samples from being lost, where the limit on locked memory allows it.
const OPTIONS: [&[&str]; 4] = [
    &["-z", "--no-bpf-event", "--buildid-mmap", "--mmap-pages=2M"],
    &["-z", "--no-bpf-event", "--buildid-mmap"],
    &["-z", "--no-bpf-event"],
    &[],
];

const INSTALL: &str = "Install perf: `apt install linux-perf` on Debian, \
    `apt install linux-tools-$(uname -r)` on Ubuntu, `dnf install perf` on RHEL and Fedora. \
    On a cluster, look for a module.";

/// A command that only lacks the program. It is tried on a harmless one first, so that perf's
/// complaints are not taken for the program's.
pub(super) fn recorder(output: &Path) -> Result<Command> {
    let mut complaint = String::new();
    // Some kernels refuse an ordinary user any stack unless its kernel part is left out.
    let scopes: [&[&str]; 2] = [&[], &["--user-callchains"]];
    for options in OPTIONS
        .iter()
        .flat_map(|options| scopes.map(|scope| [options, scope].concat()))
    {
        let mut trial = command(&options, &output.with_extension("trial"));
        let trial = trial
            .args(["perf", "--version"])
            .output()
            .map_err(cannot_start)?;
        if trial.status.success() {
            return Ok(command(&[&*options, &["--quiet"]].concat(), output));
        }
        // An old perf's complaint about a new option says nothing about the cause.
        if !complaint.contains("perf_event_paranoid") {
            complaint = String::from_utf8_lossy(&trial.stderr).into_owned();
        }
    }
    let paranoid = std::fs::read_to_string("/proc/sys/kernel/perf_event_paranoid").ok();
    Err(refusal(
        &complaint,
        paranoid.and_then(|level| level.trim().parse().ok()),
    ))
}

/// `cpu-clock` needs no hardware counter and counts time, whatever the clock rate or kind of core.
/// DWARF stacks find the callers of `malloc` and `memmove`, which frame pointers skip.
fn command(options: &[&str], output: &Path) -> Command {
    let cpus = std::thread::available_parallelism().map_or(1, usize::from);
    let mut perf = Command::new("perf");
    perf.args(["record", "--event=cpu-clock", "--call-graph=dwarf,8192"]);
    perf.arg(format!("--freq={}", rate(cpus))).args(options);
    perf.arg("--output").arg(output).arg("--");
    perf
}

/// Odd, so that sampling does not keep step with the kernel's tick.
fn rate(cpus: usize) -> usize {
    (TOTAL_RATE / cpus).clamp(MIN_RATE, MAX_RATE) | 1
}

pub(super) fn cannot_start(cause: io::Error) -> Error {
    match cause.kind() {
        io::ErrorKind::NotFound => {
            Error::new("perf is not installed, or not in PATH").advise(INSTALL)
        }
        _ => Error::io("run", Path::new("perf"), cause),
    }
}

fn refusal(complaint: &str, paranoid: Option<i32>) -> Error {
    let says = |words: &[&str]| words.iter().any(|word| complaint.contains(word));
    let is_forbidden = says(&["perf_event_paranoid", "No permission", "not permitted"]);
    match paranoid {
        Some(level @ 3..) if is_forbidden => Error::new(format!(
            "the kernel forbids profiling: perf_event_paranoid is {level}"
        ))
        .advise(
            "Run `sudo sysctl kernel.perf_event_paranoid=1`, or ask the administrator to. \
                 Level 2 is enough, but hides the time spent in the kernel.",
        ),
        _ if is_forbidden => Error::new("the system does not let perf record").advise(
            "kernel.perf_event_paranoid must be 2 or less. A container also needs the \
             perf_event_open call: start it with `--cap-add PERFMON`.",
        ),
        // Ubuntu's `perf` is a script that looks for the running kernel's own.
        _ if says(&["not found"]) => {
            Error::new("perf is not installed for this kernel").advise(INSTALL)
        }
        _ => {
            let lines = complaint
                .lines()
                .map(str::trim)
                .filter(|line| !line.is_empty());
            Error::new(format!(
                "perf cannot record: {}",
                lines.take(3).collect::<Vec<_>>().join(" ")
            ))
            .advise("Try `perf record -e cpu-clock -- true` to see its whole message.")
        }
    }
}

#[cfg(test)]
mod tests {
    use miette::Diagnostic;

    use super::*;

    #[test]
    fn the_rate_falls_as_cpus_are_added() {
        assert_eq!([1, 4, 16, 64, 256].map(rate), [999, 999, 251, 99, 99]);
    }

    #[test]
    fn each_refusal_has_its_remedy() {
        let denied = "Error:\nConsider adjusting /proc/sys/kernel/perf_event_paranoid setting";
        let help = |error: Error| error.help().unwrap().to_string();
        assert!(
            refusal(denied, Some(4))
                .to_string()
                .ends_with("perf_event_paranoid is 4")
        );
        assert!(help(refusal(denied, Some(4))).contains("sysctl"));
        assert!(help(refusal(denied, Some(2))).contains("container"));
        assert!(
            help(refusal("WARNING: perf not found for kernel 6.8", Some(4)))
                .contains("linux-tools")
        );
        assert_eq!(
            refusal("Error:\n odd\n", None).to_string(),
            "perf cannot record: Error: odd"
        );
    }
}

//! Takes the median of repeated runs, and prints it as a table row.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

const MOST_RUNS: usize = 101;
/// Repeats until this much time is spent, so that a slow peer runs once.
const BUDGET: Duration = Duration::from_secs(3);

#[derive(Clone, Copy)]
pub struct Timing {
    pub seconds: f64,
    /// Known for a whole process. It counts the pages of a mapped input too.
    pub peak_megabytes: Option<f64>,
}

pub fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn product() -> Command {
    Command::new(env!("CARGO_BIN_EXE_perf-advisor"))
}

/// Times a whole process, which must succeed.
pub fn command(command: &mut Command) -> Timing {
    command.stdout(Stdio::null()).stderr(Stdio::null());
    let seconds = call(|| {
        assert!(
            command.status().expect("the command starts").success(),
            "{command:?} failed"
        )
    })
    .seconds;
    Timing {
        seconds,
        peak_megabytes: peak_megabytes(command),
    }
}

/// Through GNU time, because a child of this process would inherit our own peak.
fn peak_megabytes(command: &Command) -> Option<f64> {
    let report = tempfile::NamedTempFile::new().ok()?;
    let mut timed = Command::new("time");
    timed
        .args(["-f", "%M", "-o"])
        .arg(report.path())
        .arg(command.get_program())
        .args(command.get_args());
    timed.envs(
        command
            .get_envs()
            .filter_map(|(name, value)| Some((name, value?))),
    );
    timed.current_dir(command.get_current_dir().unwrap_or(Path::new(".")));
    timed
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .status()
        .ok()?;
    Some(
        std::fs::read_to_string(report)
            .ok()?
            .trim()
            .parse::<f64>()
            .ok()?
            / 1024.0,
    )
}

pub fn call<T>(mut work: impl FnMut() -> T) -> Timing {
    let (began, mut times) = (Instant::now(), Vec::new());
    while times.is_empty() || times.len() < MOST_RUNS && began.elapsed() < BUDGET {
        let start = Instant::now();
        let result = std::hint::black_box(work());
        times.push(start.elapsed());
        drop(result);
    }
    times.sort();
    Timing {
        seconds: times[times.len() / 2].as_secs_f64(),
        peak_megabytes: None,
    }
}

impl Timing {
    pub fn print(self, case: &str, note: &str) -> Self {
        let time = if self.seconds < 1.0 {
            format!("{:.1} ms", self.seconds * 1e3)
        } else {
            format!("{:.2} s", self.seconds)
        };
        let memory = self
            .peak_megabytes
            .map(|megabytes| format!("{megabytes:.0} MB"))
            .unwrap_or_default();
        println!("| {case} | {time} | {memory} | {note} |");
        self
    }

    /// Prints this with its ratio to `other`, such as a peer's time to ours.
    pub fn print_against(self, case: &str, other: Self, other_name: &str) -> Self {
        self.print(
            case,
            &format!(
                "{:.1}x the time of {other_name}",
                self.seconds / other.seconds
            ),
        )
    }
}

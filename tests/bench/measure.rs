//! Takes the median of repeated runs, and prints it as a table row.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use perf_advisor::internals::median;

const LEAST_RUNS: usize = 5;
const MOST_RUNS: usize = 101;
/// Between those, it repeats until this much time is spent.
const BUDGET: Duration = Duration::from_secs(1);
const PRODUCT: &str = env!("CARGO_BIN_EXE_perf-advisor");

#[derive(Clone, Copy)]
pub struct Timing {
    pub seconds: f64,
    /// Known for a whole process. It counts the pages of a mapped input too.
    pub peak_megabytes: Option<f64>,
    /// The ratio to the time of the build that `EARLIER_BUILD` names, if it can do the same work.
    against_earlier: Option<f64>,
}

pub fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn product() -> Command {
    Command::new(PRODUCT)
}

/// Times a whole process, which must succeed.
pub fn command(command: &mut Command) -> Timing {
    command.stdout(Stdio::null()).stderr(Stdio::null());
    let mut earlier = with_earlier_build(command);
    let pairs = repeat(|| {
        let ours = seconds_of(command).unwrap_or_else(|| panic!("{command:?} failed"));
        (ours, earlier.as_mut().and_then(seconds_of))
    });
    let ratios = pairs.iter().map(|&(ours, earlier)| Some(ours / earlier?));
    Timing {
        against_earlier: ratios.collect::<Option<Vec<_>>>().and_then(median),
        seconds: median(pairs.iter().map(|&(ours, _)| ours)).unwrap(),
        peak_megabytes: peak_megabytes(command),
    }
}

fn seconds_of(command: &mut Command) -> Option<f64> {
    let start = Instant::now();
    let status = command.status().expect("the command starts");
    status.success().then(|| start.elapsed().as_secs_f64())
}

fn words(command: &Command) -> impl Iterator<Item = &OsStr> {
    [command.get_program()]
        .into_iter()
        .chain(command.get_args())
}

/// Other words, run in the folder and the environment of `command`.
fn in_place_of<'a>(command: &Command, mut words: impl Iterator<Item = &'a OsStr>) -> Command {
    let mut other = Command::new(words.next().expect("a command has a program"));
    let variables = command.get_envs();
    other
        .args(words)
        .envs(variables.filter_map(|(name, value)| Some((name, value?))))
        .current_dir(command.get_current_dir().unwrap_or(Path::new(".")))
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    other
}

fn with_earlier_build(command: &Command) -> Option<Command> {
    let build = std::path::absolute(std::env::var_os("EARLIER_BUILD")?).ok()?;
    words(command).find(|word| *word == PRODUCT)?;
    let swapped = words(command).map(|word| {
        if word == PRODUCT {
            build.as_os_str()
        } else {
            word
        }
    });
    Some(in_place_of(command, swapped))
}

/// Through GNU time, because a child of this process would inherit our own peak.
fn peak_megabytes(command: &Command) -> Option<f64> {
    let report = tempfile::NamedTempFile::new().ok()?;
    let time = ["time", "-f", "%M", "-o", report.path().to_str()?].map(OsStr::new);
    in_place_of(command, time.into_iter().chain(words(command)))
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
    let times = repeat(|| {
        let start = Instant::now();
        let _result = std::hint::black_box(work());
        start.elapsed().as_secs_f64()
    });
    Timing {
        seconds: median(times).unwrap(),
        peak_megabytes: None,
        against_earlier: None,
    }
}

fn repeat<T>(mut run: impl FnMut() -> T) -> Vec<T> {
    let (began, mut results) = (Instant::now(), Vec::new());
    while results.len() < LEAST_RUNS || results.len() < MOST_RUNS && began.elapsed() < BUDGET {
        results.push(run());
    }
    results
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
        let earlier = self
            .against_earlier
            .map(|ratio| format!("{ratio:.2}x"))
            .unwrap_or_default();
        println!("| {case} | {time} | {earlier} | {memory} | {note} |");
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

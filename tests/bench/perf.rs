//! Large perf recordings of a template-heavy C++ program, beside perf and inferno.

use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use crate::measure::{self, Timing, in_project, product};

/// At 20,000 samples a second, so ten seconds give 200,000.
const RECORD: &str = "perf record -q -e cpu-clock -F 20000 -g";

pub fn run() {
    let folder = TempDir::new().unwrap();
    let bench = Bench(folder.path());
    bench.prepare(&format!(
        "cp '{}' .",
        in_project("fixtures/perf/templates.cpp").display()
    ));
    bench.prepare("g++ -O2 -g -fno-omit-frame-pointer templates.cpp -o templates");
    bench.prepare(&format!(
        "{RECORD} -o perf.data ./templates 10; perf script >script.txt; {RECORD} -o small.data ./templates 1"
    ));

    let ours = bench.advise("perf.data").print(
        "advice from perf.data, 200,000 samples",
        "with lines and loops",
    );
    bench
        .peer("perf report --stdio")
        .print_against("`perf report --stdio`", ours, "the advice");
    let ours = bench.advise("small.data").print(
        "advice from perf.data, 20,000 samples",
        "with lines and loops",
    );
    // It takes minutes, so it is not run again for its memory.
    measure::call(|| {
        bench.prepare("perf report --stdio --sort srcline -i small.data >/dev/null 2>&1")
    })
    .print_against("`perf report --stdio --sort srcline`", ours, "the advice");
    let ours = bench.advise("script.txt").print(
        "advice from 200 MB of `perf script`",
        "memory counts the mapped text",
    );
    bench
        .peer("inferno-collapse-perf script.txt")
        .print_against("`inferno-collapse-perf`", ours, "the advice");

    bench.prepare(&format!("{RECORD} -o large.data sh -c './templates 50 & ./templates 50; wait'; perf script -i large.data >script.txt"));
    let mapped = folder.path().join("large.data").metadata().unwrap().len() >> 20;
    bench.advise("large.data").print(
        "advice from perf.data, 2,000,000 samples",
        &format!("{mapped} MB of it is the mapped file"),
    );
    let mut streamed = bench.command("sh");
    streamed
        .args(["-c", r#"exec "$0" advise - <script.txt"#])
        .arg(product().get_program());
    measure::command(&mut streamed).print("advice from 2 GB of `perf script`", "on standard input");
}

/// A scratch folder, which is also the home in which perf keeps its cache.
struct Bench<'a>(&'a Path);

impl Bench<'_> {
    fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0).env("HOME", self.0);
        command
    }

    fn prepare(&self, script: &str) {
        let status = self.command("sh").args(["-ec", script]).status();
        assert!(status.unwrap().success(), "{script} failed");
    }

    fn advise(&self, report: &str) -> Timing {
        measure::command(
            self.command(product().get_program())
                .args(["advise", report]),
        )
    }

    fn peer(&self, words: &str) -> Timing {
        let mut words = words.split(' ');
        measure::command(self.command(words.next().unwrap()).args(words))
    }
}

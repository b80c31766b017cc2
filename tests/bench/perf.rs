//! Large recordings of a template-heavy C++ program, beside perf and inferno.

use std::process::Command;

use tempfile::TempDir;

use crate::measure::{self, Timing, in_project, product};

/// At 20,000 samples a second, so ten seconds give 200,000.
const RECORD: &str = "perf record -q -e cpu-clock -F 20000 -g";
const COMPILE: &str = "g++ -O2 -g -fno-omit-frame-pointer templates.cpp -o templates";

pub fn run() {
    let bench = Bench::new();
    bench.prepare(&format!(
        "{COMPILE}; {RECORD} -o perf.data ./templates 10; perf script >script.txt"
    ));
    bench.beside(
        "`perf.data`, 200,000 samples",
        r#"exec "$0" advise perf.data"#,
        "perf report --stdio",
    );
    bench.beside(
        "200 MB of `perf script`",
        r#"exec "$0" advise script.txt"#,
        "inferno-collapse-perf script.txt",
    );
    for writer in ["cat script.txt", "perf script"] {
        let ours = bench.beside(
            &format!("piped from `{writer}`"),
            &format!(r#"{writer} | "$0" advise -"#),
            &format!("{writer} | inferno-collapse-perf"),
        );
        bench.time(&format!("{writer} | cat")).print_against(
            "that pipe into `cat`",
            ours,
            "the advice",
        );
    }
}

/// Our own recordings, which perf reads too. Each sample has a copy of the stack to unwind.
pub fn run_dwarf() {
    let bench = Bench::new();
    let twice = "sh -c './templates 30 & ./templates 30; wait'";
    for (case, program) in [
        ("a run of g++", COMPILE),
        ("10 s of CPU time", "./templates 10"),
        ("60 s of CPU time", twice),
    ] {
        bench.prepare(&format!(r#""$0" record -o perf.data -- {program}"#));
        bench.beside(
            case,
            r#"exec "$0" advise perf.data"#,
            "perf report --stdio --no-inline",
        );
    }
}

pub fn run_long() {
    let bench = Bench::new();
    bench.prepare(&format!(
        "{COMPILE}; {RECORD} -o perf.data sh -c './templates 50 & ./templates 50; wait'; perf script >script.txt"
    ));
    bench.advise("perf.data", "`perf.data`, 2,000,000 samples");
    bench.advise("- <script.txt", "2 GB of `perf script`, on standard input");
}

/// A scratch folder, which is also the home in which perf keeps its cache.
struct Bench(TempDir);

impl Bench {
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let copy = folder.path().join("templates.cpp");
        std::fs::copy(in_project("fixtures/perf/templates.cpp"), copy).unwrap();
        Self(folder)
    }

    /// `$0` is the product.
    fn shell(&self, script: &str) -> Command {
        let mut shell = Command::new("sh");
        shell.current_dir(&self.0).env("HOME", self.0.path());
        shell.args(["-ec", script]);
        shell.args(script.contains("$0").then_some(product().get_program()));
        shell
    }

    fn prepare(&self, script: &str) {
        let status = self.shell(script).status();
        assert!(status.unwrap().success(), "{script} failed");
    }

    fn time(&self, script: &str) -> Timing {
        measure::command(&mut self.shell(script))
    }

    fn advise(&self, report: &str, case: &str) {
        self.time(&format!(r#"exec "$0" advise {report}"#))
            .print(case, "");
    }

    fn beside(&self, case: &str, ours: &str, peer: &str) -> Timing {
        let ours = self.time(ours).print(case, "");
        let name = peer.rsplit("| ").next().unwrap();
        self.time(peer)
            .print_against(&format!("`{name}`"), ours, "the advice");
        ours
    }
}

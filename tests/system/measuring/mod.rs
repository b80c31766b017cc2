//! `try` and `compare`, live. The program mostly sleeps, so that no outcome depends on idle cores.

mod compare;
mod experiments;

use serde_json::Value;

use crate::project::{Outcome, Project, assert_says};

const MAIN: &str = r#"#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
unsigned mix(void);
int main(void) {
  int naps = 3, answer = 42;
  if (getenv("CRASH")) abort();
  if (getenv("HANG")) { if (!fork()) setsid(); for (;;) pause(); }
  if (getenv("MARK")) fclose(fopen(getenv("MARK"), "w"));
  if (getenv("QUICK")) naps = 0;
#ifdef __FAST_MATH__
  naps = 0, answer = 41;
#endif
  mix();
  usleep(naps * 60000);
  fclose(fopen("result.dat", "w"));
  printf("process %d\nanswer %d\n", getpid(), answer);
}
"#;
const MIX: &str = "unsigned mix(void) {
  volatile unsigned hash = 1;
  for (int i = 0; i < 8000000; i++)
    hash = hash * 31 + 7;
  return hash;
}
";
const MAKEFILE: &str = "CC = /usr/bin/gcc
CFLAGS = -O2 -g
app: $(patsubst %.c,%.o,$(wildcard *.c))
\t$(CC) $^ -o $@
";

/// The project is in `work`, and `tmp` is the product's `TMPDIR`.
struct Desk(Project);

impl Desk {
    fn new() -> Self {
        let project = Project::new()
            .with("work/main.c", MAIN)
            .with("work/mix.c", MIX);
        let desk = Self(project.with("work/Makefile", MAKEFILE));
        desk.succeeds("mkdir ../tmp; make");
        desk
    }

    fn shell(&self, script: &str) -> Outcome {
        let mut shell = self.0.command("bash");
        shell.current_dir(self.0.path("work"));
        shell.env("TMPDIR", self.0.path("tmp"));
        for role in ["AUTHOR", "COMMITTER"] {
            shell.env(format!("GIT_{role}_NAME"), "test");
            shell.env(format!("GIT_{role}_EMAIL"), "test@example.org");
        }
        Outcome::of(shell.args(["-ec", script]))
    }

    fn succeeds(&self, script: &str) -> String {
        let outcome = self.shell(script);
        assert_eq!(outcome.status, Some(0), "{script}: {}", outcome.stderr);
        outcome.stdout
    }

    /// Also checks that the script changed no file of the project, and left no file or process.
    fn leaves_no_trace(&self, script: &str) -> Outcome {
        let files =
            || self.succeeds("find . ! -name result.dat ! -type d -printf '%p %s %T@ %i\n' | sort");
        let (before, outcome) = (files(), self.shell(script));
        assert_eq!(before, files(), "{script}");
        assert_eq!(self.succeeds("ls -A ../tmp"), "", "{script}");
        let folders = std::fs::read_dir("/proc").unwrap().flatten();
        let mut folders = folders.filter_map(|it| it.path().join("cwd").read_link().ok());
        assert_eq!(folders.find(|it| it.starts_with(self.0.path(""))), None);
        outcome
    }

    fn advice(&self, script: &str) -> Value {
        let outcome = self.leaves_no_trace(script);
        assert_eq!(outcome.status, Some(0), "{script}: {}", outcome.stderr);
        serde_json::from_str(&outcome.stdout).unwrap()
    }

    fn refuses(&self, script: &str, messages: &[&str]) {
        let outcome = self.leaves_no_trace(script);
        assert_eq!(
            (outcome.status, &*outcome.stdout),
            (Some(2), ""),
            "{}",
            outcome.stderr
        );
        messages
            .iter()
            .for_each(|it| assert_says(&outcome.stderr, it));
    }

    /// Sends the signal to the command once `../mark` exists.
    fn interrupts(&self, command: &str, signal: &str) -> Outcome {
        let wait = "for _ in {1..1200}; do [ -e ../mark ] && break; sleep 0.05; done";
        let start = format!("env --default-signal {command} &");
        self.leaves_no_trace(&format!(
            "rm -f ../mark; {start} {wait}; kill -{signal} $!; wait $!"
        ))
    }
}

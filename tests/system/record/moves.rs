//! Moves between CPUs are counted from the samples.

use perf_advisor::profile::RunMetric;

use crate::project::{Outcome, Project};

/// It changes between two of its CPUs 200 times, after 4 ms of work on each.
const HOPS: &str = "\
#define _GNU_SOURCE
#include <sched.h>
#include <time.h>
int main(void) {
  cpu_set_t allowed, one;
  int cpus[2], found = 0;
  sched_getaffinity(0, sizeof allowed, &allowed);
  for (int cpu = 0; cpu < CPU_SETSIZE && found < 2; cpu++)
    if (CPU_ISSET(cpu, &allowed)) cpus[found++] = cpu;
  if (found < 2) return 1;
  for (int hop = 0; hop < 200; hop++) {
    CPU_ZERO(&one);
    CPU_SET(cpus[hop % CPUS], &one);
    sched_setaffinity(0, sizeof one, &one);
    for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 250;)
      for (volatile int i = 0; i < 20000; i++) {}
  }
}
";

fn moves(cpus: u32) -> f64 {
    let project = Project::new().with("a.c", HOPS);
    let build = Outcome::of(
        project
            .command("gcc")
            .args(["a.c", &format!("-DCPUS={cpus}")]),
    );
    assert_eq!(build.status, Some(0), "{}", build.stderr);
    project.output(&["record", "-o", "a.data", "--", "./a.out"]);
    let profile = perf_advisor::read_report(&project.path("a.data")).unwrap();
    let metric = |metric| profile.runs[0].metrics.get(metric).unwrap();
    metric(RunMetric::MovesPerSecond) * metric(RunMetric::WallSeconds)
}

#[test]
fn a_thread_that_hops_differs_from_one_that_stays() {
    let (hopping, staying) = (moves(2), moves(1));
    assert!((100.0..300.0).contains(&hopping), "{hopping}");
    assert!(staying < 10.0, "{staying}");
}

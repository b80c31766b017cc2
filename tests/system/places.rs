//! Links lead to the line to change, whichever line the compiler gave to the code.

use serde_json::Value;

use crate::project::{Outcome, Project, findings, rules_of};

fn advice_on(project: &Project, build: &str) -> Value {
    let outcome = Outcome::of(project.command("sh").args(["-c", build]));
    assert_eq!(outcome.status, Some(0), "{}", outcome.stderr);
    let run = ["run", "--format", "json", "--", "./a.out"];
    serde_json::from_str(&project.output(&run)).unwrap()
}

fn links<'a>(advice: &'a Value, rule: &str) -> Vec<&'a str> {
    let finding = findings(advice).iter().find(|it| it["rule"] == rule);
    let locations =
        finding.unwrap_or_else(|| panic!("{:?}", rules_of(advice)))["locations"].as_array();
    Vec::from_iter(
        locations
            .unwrap()
            .iter()
            .map(|it| it["label"].as_str().unwrap()),
    )
}

const PAGES: &str = "\
#include <stdlib.h>
#include <sys/prctl.h>
static void *checked(size_t bytes) {
  void *block = malloc(bytes);
  if (!block) abort();
  return block;
}
__attribute__((noinline)) static void fill(volatile char *out, size_t n) {
  for (size_t i = 0; i < n; i += 4096) out[i] = 1;
}
__attribute__((noinline)) static void step(size_t n) {
  char *work = (char *)checked(n);
  fill(work, n);
  free(work);
}
int main(void) {
  prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
  for (int s = 0; s < STEPS; s++) step(1000000000 / STEPS);
}
";

#[test]
fn fresh_pages_lead_to_their_allocation_unless_they_are_touched_once() {
    let project = Project::new().with("a.c", PAGES);
    let churn = advice_on(&project, "gcc -O2 -g -DSTEPS=20 a.c");
    assert_eq!(links(&churn, "page-faults"), ["a.c:12"]);
    let once = advice_on(&project, "gcc -O2 -g -DSTEPS=1 a.c");
    assert_eq!(links(&once, "first-touch")[0], "a.c:9");
    assert!(!rules_of(&once).contains(&"page-faults"));
}

const REGION: &str = "\
static volatile double x;
static inline void count(void) { x += 1; }
int main(void) {
  for (int s = 0; s < 30; s++) {
    count();
    count();

#pragma omp parallel for num_threads(2)
    for (int i = 0; i < 2; i++)
      for (int j = 0; j < 2000000; j++)
        x += j;
  }
}
";

#[test]
fn the_start_of_a_region_has_the_line_of_its_directive() {
    let rule = "id: starts\ntitle: Starts\nkind: measurement\nselect: outlined_code\nlocate: ['top(callers, 1)']\nadvice: None.\n";
    let project = Project::new()
        .with("a.c", REGION)
        .with(".perf-advisor/rules/starts.yaml", rule);
    let advice = advice_on(&project, "gcc -O2 -g -fopenmp a.c");
    assert_eq!(links(&advice, "starts"), ["a.c:8"]);
}

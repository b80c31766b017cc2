//! Counters, tried with the one that every machine has.

use perf_advisor::profile::{Kind, Metric};

use super::*;

/// The first loop touches 20,000 new pages, and the second none.
const PROGRAM: &str = r#"
#include <sys/mman.h>
int main(void) {
    volatile char *pages = mmap(0, 20000 * 4096L, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)pages, 20000 * 4096L, MADV_NOHUGEPAGE);
    for (long i = 0; i < 20000 * 4096L; i++) pages[i] = 1;
    for (long i = 0; i < 20000 * 4096L; i++) pages[i] = 2;
}
"#;

#[test]
fn page_faults_fall_on_the_loop_that_causes_them() {
    let scratch = Scratch(TempDir::new().unwrap());
    std::fs::write(scratch.path("touch.c"), PROGRAM).unwrap();
    scratch.sh("gcc -O1 -g touch.c -o touch");
    for events in [
        "-e cpu-clock:u -e page-faults/period=10/u",
        "-e '{cpu-clock:u,page-faults:u}:S'",
    ] {
        scratch.sh(&format!("perf record -q -o perf.data {events} ./touch"));
        let run = &scratch.read("perf.data").runs[0];
        let faults = |line| {
            let mut loops = run.nodes_of(Kind::Loop);
            let found = loops.find(|node| {
                node.lines
                    .first()
                    .is_some_and(|lines| lines.start_line == line)
            });
            found.unwrap().metrics.get(Metric::PageFaults).unwrap()
        };
        assert!(
            (19_000.0..21_000.0).contains(&faults(6)),
            "{events}: {}",
            faults(6)
        );
        assert!(faults(7) < 1000.0, "{events}: {}", faults(7));
    }
}

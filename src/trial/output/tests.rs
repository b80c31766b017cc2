use proptest::prelude::*;

use super::*;

fn outputs(runs: &[&str]) -> Outputs {
    Outputs(runs.iter().map(|text| text.replace('|', "\n")).collect())
}

fn check(originals: &[&str], changed: &str) -> Check {
    outputs(originals).check(&outputs(&[changed]), 1.8)
}

#[test]
fn what_varies_by_itself_is_masked_and_nothing_else() {
    use Output::{Differs, Same, Unchecked};
    let timed = ["e=4.25 t=1.02s", "e=4.25 t=0.98s", "e=4.25 t=1.1s"];
    let sums = ["1.000000001", "1.000000002", "1.000000001"];
    let coarse = ["sum 72|Elapsed 5.1 (s)"; 3];
    let ticks = ["tick|sum 7", "tick|tick|sum 7", "sum 7"];
    let solved = [
        "120 iterations, time 1.02 s",
        "120 iterations, time 0.98 s",
        "120 iterations, time 1.1 s",
    ];
    let floats = ["n 9|sum 1234.56", "n 9|sum 1234.61", "n 9|sum 1234.49"];
    let quiet = ["n 9|time 1.00012", "n 9|time 1.00034", "n 9|time 1.00021"];
    let ranks = ["n 2|r0 5|r1 7", "n 2|r1 7|r0 5", "n 2|r0 5|r1 7"];
    let random = ["n 9|pi 3.12", "n 9|pi 3.16", "n 9|pi 3.14"];
    let processes = ["n 9|pid 70", "n 9|pid 72", "n 9|pid 75"];
    for (originals, changed, expected) in [
        (random, "n 9|pi 3.19", Same),
        (random, "n 9|pi 0.00", Unchecked),
        (processes, "n 9|pid 9000", Same),
        (solved, "120 iterations, time 0.55 s", Same),
        (solved, "66 iterations, time 0.55 s", Differs),
        (["time steps: 100"; 3], "time steps: 55", Differs),
        (["integrated 0.5"; 3], "integrated 0.9", Differs),
        (["n 9|Rate (MB/s): 120"; 3], "n 9|Rate (MB/s): 216", Same),
        (floats, "n 9|sum 1234.71", Same),
        (floats, "n 9|sum 0.0", Differs),
        (quiet, "n 9|time 0.55555", Same),
        (ranks, "n 2|r1 7|r0 5", Same),
        (ranks, "n 2|r1 9|r0 5", Differs),
        (timed, "e=4.25 t=0.5s", Same),
        (timed, "e=4.26 t=0.5s", Differs),
        (timed, "e=-4.25 t=0.5s", Differs),
        (timed, "e=4.25 t=nan s", Differs),
        (timed, "e=4.25 t=0.5s|warning", Differs),
        (timed, "", Differs),
        (sums, "1.000000009", Same),
        (sums, "1.3", Differs),
        (coarse, "sum 72|Elapsed   2.8 (s)", Same),
        (coarse, "sum 40|Elapsed 2.8 (s)", Differs),
        (["time 0.51234"; 3], "time 0.28", Differs),
        (ticks, "tick|sum 8", Differs),
        (ticks, "tick|sum 7", Unchecked),
        (["took 1.2", "took 1.3", "took 1.1"], "took 0.6", Unchecked),
        ([""; 3], "", Unchecked),
        (["passed"; 3], "passed", Same),
    ] {
        assert_eq!(check(&originals, changed).output, expected, "{changed}");
    }
    assert_eq!(check(&timed[..2], timed[0]).output, Unchecked);
}

#[test]
fn the_lines_that_differ_are_shown() {
    let changes = check(&["a 1|b 2|c 3"; 3], "a 1|b \x1b5|c 3").changes;
    assert_eq!(changes, [change(Some("b 2"), Some("b  5"))]);
}

#[test]
fn one_odd_run_proves_nothing() {
    let changed = outputs(&["n 1", "n 2", "n 1"]);
    assert_eq!(
        outputs(&["n 1"; 3]).check(&changed, 1.0).output,
        Output::Unchecked
    );
}

proptest! {
    #![proptest_config(crate::seeded())]
    #[test]
    fn an_output_of_the_original_never_differs(runs in prop::array::uniform3("[a1e9.\\- |é]{0,12}"), at in 0..3usize) {
        let runs = runs.each_ref().map(String::as_str);
        prop_assert_ne!(check(&runs, runs[at]).output, Output::Differs);
    }
}

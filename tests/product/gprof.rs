//! gprof's flat profile.

use std::fs;

use perf_advisor::profile::{Metric, Profile, Run, RunMetric};
use perf_advisor::{Result, read_report};
use proptest::prelude::*;

use crate::project::{Project, assert_says, in_repository};

const TITLES: &str = "  %   cumulative   self              self     total\n time   seconds   seconds    calls  us/call  us/call  name\n";

fn fixture(name: &str) -> String {
    fs::read_to_string(in_repository(&format!("fixtures/gprof/{name}.txt"))).unwrap()
}

fn read(text: impl AsRef<[u8]>) -> Result<Profile> {
    read_report(&Project::new().with("report", text).path("report"))
}

fn shares(run: &Run) -> Vec<(&str, f64)> {
    let share = |node: &perf_advisor::profile::Node| node.metrics.get(Metric::Share).unwrap();
    run.nodes
        .iter()
        .map(|node| (&*node.name, (share(node) * 100.0).round() / 100.0))
        .collect()
}

#[test]
fn real_output_gives_its_rows_and_nothing_of_its_call_graph() {
    let sum = "mesh::Grid<double>::sum(int, std::vector<int, std::allocator<int> > const&) const";
    let cpp = [
        (sum, 51.68),
        ("mesh::Grid<double>::operator[](int) const", 48.45),
    ];
    for (name, expected) in [
        (
            "c",
            &[("bracket", 52.38), ("opacity", 27.57), ("main", 20.22)][..],
        ),
        (
            "c-bsd",
            &[("bracket", 52.4), ("opacity", 27.6), ("main", 20.2)],
        ),
        ("cpp-by-line", &cpp),
        ("cpp-mangled", &cpp),
        (
            "fortran-brief",
            &[("__mixing_MOD_relax", 73.96), ("step_", 26.2)],
        ),
    ] {
        assert_eq!(
            shares(&read(fixture(name)).unwrap().runs[0]),
            expected,
            "{name}"
        );
    }
    let run = &read(fixture("c")).unwrap().runs[0];
    assert_eq!(run.metrics.get(RunMetric::Samples), Some(109.0));
    assert!((run.nodes[0].metrics.get(Metric::Seconds).unwrap() - 0.57).abs() < 1e-9);
    assert_eq!(run.metrics.get(RunMetric::WallSeconds), None);
}

#[test]
fn rows_that_were_not_pasted_keep_their_part() {
    let profile = read(fixture("top-rows")).unwrap();
    assert_eq!(
        shares(&profile.runs[0]),
        [("bracket", 45.07), ("opacity", 34.3)]
    );
}

#[test]
fn a_paste_reads_as_the_file_does() {
    let text = fixture("c");
    let rows = text.lines().skip(5).take(4).collect::<Vec<_>>().join("\n");
    for variant in [
        text.replace('\n', "\r\n"),
        format!("\u{feff}$ gprof ./app\n```\n{text}```\n"),
        text.replace('\n', "\n> "),
        text.replace(' ', "\u{a0}"),
        rows.replace('.', ","),
        rows,
    ] {
        assert_eq!(
            shares(&read(&variant).unwrap().runs[0]),
            shares(&read(&text).unwrap().runs[0]),
            "{variant}"
        );
    }
}

#[test]
fn two_profiles_are_two_runs() {
    let profile = read(fixture("c") + &fixture("fortran-brief")).unwrap();
    let hottest: Vec<_> = profile
        .runs
        .iter()
        .map(|run| (&*run.label, shares(run)[0].0))
        .collect();
    assert_eq!(
        hottest,
        [("run 1", "bracket"), ("run 2", "__mixing_MOD_relax")]
    );
}

#[test]
fn a_profile_without_time_or_with_too_much_is_refused() {
    let refusal = |rows: &str| read(format!("{TITLES}{rows}")).unwrap_err().to_string();
    assert_says(&refusal(""), "holds no time");
    assert_says(
        &refusal("0.00 0.00 0.00 1 0.00 0.00 setup"),
        "holds no time",
    );
    assert_says(
        &refusal("90.00 0.90 0.90 f\n80.00 0.80 0.80 g"),
        "add up to 170%",
    );
}

#[test]
fn the_advice_finds_the_function_and_says_what_gprof_misses() {
    let project = Project::new()
        .with("gprof.txt", fixture("top-rows"))
        .with("table.c", "\nint bracket(double x) {\n  return x > 0;\n}\n");
    let page = project.output(&["advise", "gprof.txt"]);
    assert_says(&page, "table.c#L2-L4");
    assert_says(&page, "gprof samples only the executable");
    let advice = project.advice(&["gprof.txt"]);
    assert!(!advice["passed"].to_string().contains("allocation-churn"));
    assert_says(
        &advice["not_checked"].to_string(),
        "time in shared libraries",
    );
}

proptest! {
    #![proptest_config(crate::fixed_cases(200))]

    #[test]
    fn any_row_is_read_back(
        hundredths in 1..10_000_u32,
        calls in proptest::option::of(1..u64::from(u32::MAX) * 9),
        name in r"[a-z]{1,6}(::operator\[\]|<int, 3>)?(\(int \(\*\) \[3\]\)| \[clone \.cold\])?",
        suffix in r"| \[12\]| \(a\.c:4 @ 12c0\)",
    ) {
        let percent = f64::from(hundredths) / 100.0;
        let calls = calls.map_or(String::new(), |calls| format!("{calls:8} 0.00 0.10"));
        let profile = read(format!("{TITLES}{percent:6.2} 1.00 1.00 {calls}  {name}{suffix}\n")).unwrap();
        prop_assert_eq!(shares(&profile.runs[0]), [(&*name, percent)]);
    }

    #[test]
    fn damaged_text_is_refused_or_has_sound_shares(at in 0..600_usize, cut in 0..40_usize, noise in r"[0-9., \n]{0,8}") {
        let mut text = fixture("c");
        text.replace_range(at..at + cut, &noise);
        for run in read(text).into_iter().flat_map(|profile| profile.runs) {
            prop_assert!(shares(&run).iter().all(|(_, share)| (0.0..=120.0).contains(share)));
        }
    }
}

#[test]
fn no_function_has_more_than_the_whole_run() {
    let profile = read(format!("{TITLES}100.20  0.33  0.33  relax\n")).unwrap();
    assert_eq!(shares(&profile.runs[0]), [("relax", 100.0)]);
}

#[test]
fn a_table_that_is_cut_off_says_so() {
    let table = format!("{TITLES} 60.00  0.60  0.60  solve\n 40.00  1.00  0.40  scan\n");
    let says_so = |text: &str| {
        read(text)
            .unwrap()
            .warnings
            .concat()
            .contains("cover only 60%")
    };
    assert!(!says_so(&table) && says_so(&table[..table.len() - 9]));
}

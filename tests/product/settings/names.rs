//! The functions and paths that a project's rule names.

use serde_json::Value;

use super::{paths, project, warnings};
use crate::project::{assert_says, findings};

fn advice(report: Option<&str>, keys: &str) -> Value {
    let rule = format!("id: team\ntitle: Ours\nadvice: Mend it.\n{keys}");
    let project = project("rules: { each: { enabled: false }, hotspot: { enabled: false } }");
    let project = project.with(".perf-advisor/rules/team.yaml", rule);
    let report = report.map_or_else(|| project.read("run.txt"), str::to_owned);
    project.with("run.txt", report).advice(&["run.txt"])
}

fn share(stacks: &str, keys: &str) -> Option<f64> {
    let advice = advice(Some(stacks), keys);
    let ours = findings(&advice).iter().find(|it| it["rule"] == "team")?;
    ours["share_percent"].as_f64()
}

#[test]
fn inclusive_time_counts_each_sample_once() {
    let stacks = "main;halo;pack;copy 100\nmain;halo;halo;pack 50\nmain;pack 250\nmain;solve 600\n";
    let of = |names| {
        share(
            stacks,
            &format!("select: functions where name in [{names}]\nwhen: inclusive_share > 0"),
        )
    };
    assert_eq!(
        [
            of("'halo'"),
            of("'pack'"),
            of("'halo', 'pack'"),
            of("'main'")
        ],
        [15.0, 40.0, 40.0, 100.0].map(Some)
    );
    let under = "select: functions where name == 'pack'\ncost: inclusive_share_under('^halo$')";
    assert_eq!(share(stacks, under), Some(15.0));
}

#[test]
fn the_callers_of_a_function_count_its_callees_in_a_rule_on_inclusive_time() {
    let stacks = "main;solve;log;put 100\nmain;solve;log 10\nmain;log;put 50\nmain;solve 840\n";
    let keys = "select: functions where name == 'log'\nwhen: inclusive_share > 0\ncost: (callers where name == 'solve').share";
    assert_eq!(share(stacks, keys), Some(11.0));
}

#[test]
fn an_inlined_function_has_its_own_lines_in_its_inclusive_time() {
    let sample = |(stack, count): (&str, usize)| {
        let frames = stack.split(' ').map(|frame| match frame.split_once('@') {
            Some((name, address)) => format!("\t{address} {name}+0x1 (/bin/app)\n"),
            None => format!(
                "\t{} (inlined)\n",
                frame.split('^').rev().collect::<Vec<_>>().join(" ")
            ),
        });
        format!(
            "app 7 1.0: 1000000 cpu-clock:\n{}\n",
            frames.collect::<String>()
        )
        .repeat(count)
    };
    // `name@address` is a function, and `name^address` one that was inlined.
    let stacks = [
        ("pack^110 halo^110 solve@110 main@210", 10),
        ("copy@310 halo^120 solve@120 main@210", 5),
        ("halo^220 main@220", 5),
        ("solve@130 main@210", 80),
    ];
    let stacks = &stacks.map(sample).concat();
    let of = |names, cost| {
        share(
            stacks,
            &format!(
                "select: functions where name in [{names}]\nwhen: inclusive_share > 0\ncost: {cost}"
            ),
        )
    };
    assert_eq!(of("'halo'", "inclusive_share"), Some(20.0));
    assert_eq!(of("'halo', 'pack'", "inclusive_share"), Some(20.0));
    assert_eq!(of("'halo'", "inclusive_share_under('^solve$')"), Some(15.0));
    assert_eq!(of("'pack'", "inclusive_share_under('^halo$')"), Some(10.0));
}

#[test]
fn stacks_that_mostly_end_early_give_no_inclusive_time() {
    let stacks = "main;halo 20\nhalo;pack 80\npack 400\nsolve 500\n";
    let advice = advice(
        Some(stacks),
        "select: functions where name == 'halo'\nwhen: inclusive_share > 20",
    );
    assert_says(
        &advice["not_checked"].to_string(),
        "most of which reach `main`",
    );
}

#[test]
fn a_caller_matches_by_its_name_with_or_without_parameters() {
    let under = |caller, pattern| {
        let stacks = format!("main;{caller};pack 100\nmain;pack 900\n");
        share(
            &stacks,
            &format!("select: functions\ncost: share_under('{pattern}')"),
        )
    };
    for caller in [
        "halo",
        "halo(Grid&, int)",
        "void halo<3>(Grid&)",
        "halo.isra.0",
        "halo._omp_fn.1",
    ] {
        assert_eq!(
            [under(caller, "^halo$"), under(caller, "Grid")],
            [Some(10.0), Some(0.0)],
            "{caller}"
        );
    }
    assert_eq!(under("__grid_MOD_halo", "^grid::halo$"), Some(10.0));
    assert_eq!(under("halo(Grid&, int)", r"halo\(Grid"), Some(10.0));
}

#[test]
fn a_path_starts_at_the_top_although_the_report_gives_only_a_name() {
    assert_eq!(
        paths(&advice(None, "select: loops where path matches '^vendor/'")),
        ["vendor/zip/lib.c"]
    );
}

#[test]
fn a_rule_that_is_silent_by_a_slip_is_reported() {
    let stacks = Some("main;Grid::halo_exchange;pack 100\nmain;solve 900\n");
    for (report, select, warning) in [
        (
            stacks,
            "functions where name == 'halo_exchange'",
            "Did you mean `Grid::halo_exchange`?",
        ),
        (
            stacks,
            "functions where name matches 'halo'",
            "Test its `inclusive_share`",
        ),
        (stacks, "functions where name == 'log_line'", ""),
        (
            Some("main;each_own;malloc 100\n"),
            "functions where name == 'malloc' and path matches '^src/'",
            "Test the `path` of its `callers`",
        ),
        (
            None,
            "loops where path matches '^physics/'",
            "No source file matches",
        ),
        (
            None,
            "loops where file matches 'src/'",
            "Test `path` instead",
        ),
    ] {
        let warnings = warnings(&advice(report, &format!("select: {select}")));
        assert_says(&warnings, warning);
        assert_eq!(warnings.is_empty(), warning.is_empty(), "{warnings}");
    }
}

#[test]
fn a_caller_has_a_function_and_a_path_without_samples_of_its_own() {
    let stacks = "main;each_own;each_lib;malloc 300\nmain;each_lib;malloc 100\nmain 600\n";
    let of = |select: &str| share(stacks, &format!("select: family('allocation'){select}"));
    assert_eq!(
        of(".callers where function.path matches '^vendor/'"),
        Some(40.0)
    );
    assert_eq!(of("\ncost: share_from('^src/')"), Some(30.0));
    assert_eq!(of(".callers\ncost: share_from('^src/')"), Some(30.0));
    assert_eq!(of(".callers\ncost: share_from('^vendor/')"), Some(40.0));
}

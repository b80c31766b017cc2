//! What an experiment says about its runs: their settings, their work and their seconds.

use perf_advisor::profile::Metric::*;
use perf_advisor::profile::RunMetric::{self, RequestedProcesses, RequestedThreads};

use super::files::*;
use super::*;

fn file(name: &str, text: impl Into<String>) -> (String, Vec<u8>) {
    (name.to_owned(), text.into().into_bytes())
}

/// A page with one table, whose rows are given with `|` between their cells.
fn page(name: &str, above: &str, id: &str, rows: &[&str]) -> (String, Vec<u8>) {
    let rows: String = rows
        .iter()
        .map(|row| format!("<tr><td>{}</tr>", row.replace('|', "<td>")))
        .collect();
    file(
        name,
        format!("<html>{above}<table id='{id}'>{rows}</table></html>"),
    )
}

fn comparison(first: usize, applications: &str) -> Files {
    let runs = [first, first + 1, first + 2].map(|number| format!("r{number}"));
    let list = runs
        .clone()
        .map(|run| format!("<li>{run}: build</li>"))
        .concat();
    let summary = [
        &*format!("|{}", runs.join("|")),
        &format!("Application|{applications}"),
    ]
    .map(str::to_owned);
    let functions = [
        "Name|Module|Coverage (%)|Time (s)",
        "a|b|c|a|b|c",
        "f|binary|99|99|99|3|2|1",
    ];
    vec![
        page(
            "index.html",
            &list,
            "_OV_exp_summary",
            &[&summary[0], &summary[1]],
        ),
        page("functions.html", "", "compared_functions_table", &functions),
    ]
}

/// Runs on 1 and 4 threads, with the text of their `config` files.
fn scaling(command: &str, extension: &str, configs: [&str; 2]) -> Vec<Run> {
    let mut files = vec![file("last_command.txt", command)];
    for (run, (threads, config)) in [1, 4].into_iter().zip(configs).enumerate() {
        files.extend([
            file(
                &format!("shared/lprof_run_{run}/lprof_functions.csv"),
                "function_name;module;time_p;\nf;app;100;\n",
            ),
            file(
                &format!("shared/run_{run}/global_metrics.csv"),
                format!("metric;value;\nnb_threads;{threads};\n"),
            ),
            file(&format!("shared/run_{run}/config.{extension}"), config),
        ]);
    }
    let profile = read_files(&files).unwrap();
    assert_eq!(profile.warnings, [""; 0]);
    profile.runs
}

#[test]
fn each_run_of_a_comparison_has_the_name_of_its_program() {
    for (first, applications, expected) in [
        (
            0,
            "./old|./new|same as r1",
            [Some("old"), Some("new"), Some("new")],
        ),
        (
            1,
            "./old|same as r1|./new",
            [Some("old"), Some("old"), Some("new")],
        ),
        (0, "same as r1|same as r2|./new", [Some("new"); 3]),
        (0, "./old|same as r1|same as r7", [Some("old"), None, None]),
    ] {
        let runs = read_files(&comparison(first, applications)).unwrap().runs;
        let programs: Vec<_> = runs
            .iter()
            .map(|run| run.context.program.as_deref())
            .collect();
        assert_eq!(programs, expected, "{applications}");
    }
}

#[test]
fn two_functions_of_one_name_do_not_get_each_others_lines() {
    let first_lines = |files: &[_]| {
        let profile = read_files(&files.to_vec()).unwrap();
        let nodes = profile.runs[0].nodes.iter();
        Vec::from_iter(nodes.map(|node| node.lines.first().map(|lines| lines.start_line)))
    };
    let rows = ["Name|Module|Coverage (%)", "f|x|50", "f|x|30", "g|x|20"];
    let table = "function_id;module;function_name;source_info;time_p;\n\
        1;x;f;a.c:1-9;50;\n2;x;f;b.c:2-9;30;\n3;x;g;c.c:3-9;20;\n";
    let stability = [
        page("RESULTS/x/functions.html", "", "", &rows),
        file("shared/lprof/lprof_functions.csv", table),
    ];
    assert_eq!(first_lines(&stability), [None, None, Some(3)]);

    let side = |(name, region)| {
        format!(
            "<table id='fct_cmp_table'><tr><td colspan='2'>Run a<tr><td><td>{region}\
            <tr><th>ASM Fct ID<tr><td><span title='{name}'>1</span></table>"
        )
    };
    let sides = [("f", "a.c: 1-9"), ("f", "b.c: 2-9"), ("g", "c.c: 3-9")].map(side);
    let comparison = [page("functions.html", &sides.concat(), "", &rows)];
    assert_eq!(first_lines(&comparison), [None, None, Some(3)]);
}

#[test]
fn two_functions_of_one_name_do_not_get_each_others_flags() {
    let rows = [
        "Name|Module|Coverage (%)|Compilation Options",
        "f|x|50|GNU C17 12.2.0 -O3",
        "f|x|30|GNU C17 12.2.0 -O0",
        "g|x|20|GNU C17 12.2.0 -O2",
    ];
    let table = "function_name;module;time_p;\nf;x;50;\nf;x;30;\ng;x;20;\n";
    let files = vec![
        page("RESULTS/x/fcts_and_loops.html", "", "", &rows),
        file("shared/lprof/lprof_functions.csv", table),
    ];
    let profile = read_files(&files).unwrap();
    let level = |node: &Node| node.build.as_ref()?.optimization_level();
    let levels = Vec::from_iter(profile.runs[0].nodes.iter().map(level));
    assert_eq!(levels, [None, None, Some(2)]);
}

#[test]
fn the_command_line_tells_weak_scaling() {
    for (options, is_weak) in [
        ("--with-scalability=weak", true),
        ("\"-WS=weak\" --replace", true),
        ("--with-scalability=strong -xp=weak", false),
        ("-WS weak_node.lua", false),
    ] {
        let runs = scaling(&format!("maqao oneview -R1 {options}"), "json", ["{}"; 2]);
        assert!(
            runs.iter()
                .all(|run| run.context.is_weak_scaling == is_weak),
            "{options}"
        );
    }
    let mut pages = comparison(0, "a|a|a");
    assert!(
        read_files(&pages).unwrap().runs[2]
            .context
            .has_unknown_scaling
    );
    pages.push(file(
        "log.html",
        "<pre>maqao oneview --with-scalability=weak</pre>",
    ));
    assert!(read_files(&pages).unwrap().runs[2].context.is_weak_scaling);
}

#[test]
fn arguments_other_than_the_thread_count_are_another_input() {
    for (commands, is_other) in [
        (["<executable> in.raw 1", "./app in.raw 1"], false),
        (["app 1 --threads=1 1", "app 1 --threads=4 4"], false),
        (["app 1000", "app 4000"], true),
        (["app grid_1", "app grid_4"], true),
    ] {
        let configs = commands.map(|command| format!("run_command = '{command}'\n"));
        let runs = scaling("", "lua", [&configs[0], &configs[1]]);
        let found = runs.iter().map(|run| run.context.has_other_input);
        assert!(found.eq([false, is_other]), "{commands:?}");
    }
}

#[test]
fn the_ranks_and_threads_that_were_asked_for() {
    let asked =
        |run: &Run| [RequestedProcesses, RequestedThreads].map(|metric| run.metrics.get(metric));
    let json = r#"{"config": {"number_processes": 16, "environment_variables": [
        {"name": "A", "value": "3"}, {"name": "OMP_NUM_THREADS", "value": "8"}]}}"#;
    let runs = scaling("", "json", ["{}", json]);
    assert_eq!(
        [asked(&runs[0]), asked(&runs[1])],
        [[None; 2], [Some(16.0), Some(8.0)]]
    );
    assert_eq!(runs[1].metrics.get(RunMetric::Processes), None);

    let mut pages = comparison(0, "a|a|a");
    let variables =
        "environment_variables|{ }|{ { name = OMP_NUM_THREADS ; value = 8 ; },}|same as r1";
    pages.push(page(
        "config.html",
        "",
        "",
        &["number_processes|16|same as r0|same as r0", variables],
    ));
    assert_eq!(
        asked(&read_files(&pages).unwrap().runs[2]),
        [Some(16.0), Some(8.0)]
    );
}

#[test]
fn seconds_are_real_ones_where_threads_sleep_through_serial_code() {
    // 12 s on one thread, then 20.5 s on each of eight.
    let seconds = |rows: &str, mean_seconds: f64| {
        let metrics = format!(
            "metric;value;\nnb_threads;8;\nprofiled_time;32.5;\naverage_active_time;{mean_seconds};\n"
        );
        let files = vec![
            file(
                "shared/lprof_run_0/lprof_functions.csv",
                format!("function_name;module;time_p;time_s;time_s_max;\n{rows}"),
            ),
            file("shared/run_0/global_metrics.csv", metrics),
        ];
        let run = &read_files(&files).unwrap().runs[0];
        ["step", "setup"].map(|name| figure(function(run, name), Seconds).unwrap())
    };
    assert_eq!(
        seconds(
            "step;app;93.182;30.28;20.5;\nsetup;app;6.818;2.22;12;\n",
            22.0
        ),
        [20.5, 12.0]
    );
    let spinning =
        "step;app;63.08;20.5;20.5;\nwait;libomp.so;32.3;10.5;12;\nsetup;app;4.62;1.5;12;\n";
    assert_eq!(seconds(spinning, 32.5), [20.5, 1.5]);
}

#[test]
fn a_mean_over_paths_is_a_whole_count() {
    let run = only_run(
        "Loop id\tCoverage (%)\tStride 1\tStride n\tStride Unknown\n7\t90\t0\t0.25\t2.5\n",
    );
    let counts =
        [Stride1, StrideN, StrideUnknown].map(|metric| figure(loop_numbered(&run, 7), metric));
    assert_eq!(counts, [Some(0.0), Some(1.0), Some(3.0)]);
}

#[test]
fn instructions_are_counted_and_not_their_lanes() {
    let counts = |listing: Option<&str>, row: &str| {
        let mut files = tide();
        files.retain(|(name, _)| !name.contains("tide_8_"));
        let table = format!(
            "nb paths;Nb_FLOP_fma;Nb_FLOP_div;Nb_FLOP_sqrt;Nb_insn_FMAPD_ZMM;Nb_insn_FMASD;\n{row}\n"
        );
        files.push(file("static_data/cqa/tide_8_cqa.csv", table));
        files.extend(listing.map(|rows| {
            let text = format!(
                r#"{{"txt": "In the binary file, the address of the loop is: 1\n{rows}"}}"#
            );
            file("static_data/cqa/tide_8_text.json", text)
        }));
        let run = &read_files(&files).unwrap().runs[0];
        [Fmas, FpDivisions, SquareRoots, Calls].map(|metric| figure(loop_numbered(run, 8), metric))
    };
    assert_eq!(
        counts(None, "1;17;4;0;2;1;"),
        [Some(3.0), None, Some(0.0), None]
    );
    let x86 = r"VFMADD231PD %ZMM0 | 1\nVDIVPD %YMM1 | 1\nVRSQRT14PS %ZMM1 | 1\nCALL 40 <f> | 1\nCALL 40 <f> | 1";
    assert_eq!(
        counts(Some(x86), "1;8;4;0;1;0;"),
        [1.0, 1.0, 0.0, 2.0].map(Some)
    );
    let arm = r"FMLA V0.2D | 1\nFDIV V1.2D | 1\nFSQRT D1 | 1\nB.LT 40 | 1";
    assert_eq!(
        counts(Some(arm), "1;2;2;1;NA;NA;"),
        [1.0, 1.0, 1.0, 0.0].map(Some)
    );
}

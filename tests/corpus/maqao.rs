//! The real MAQAO experiments, read in place and compared with the figures on their pages.

use std::fs;
use std::path::PathBuf;

use perf_advisor::profile::{Compiler, Kind, Metric, Node, Note, Profile, Run, RunMetric};
use perf_advisor::read_report as read;
use serde_json::Value;

const BROKEN: [&str; 2] = ["aborted-run", "mg-compare-mpi"];

fn corpus() -> PathBuf {
    crate::shared("reports/maqao").into()
}

fn experiment(name: &str) -> Profile {
    read(&corpus().join(name)).unwrap()
}

fn pages_of(name: &str) -> Option<PathBuf> {
    let mut folders = fs::read_dir(corpus().join(name).join("RESULTS")).ok()?;
    Some(folders.next()?.unwrap().path())
}

/// The name and expected figures of every experiment that is not broken.
fn expectations() -> Vec<(String, Value)> {
    let files = fs::read_dir(corpus().join("_expected")).unwrap();
    let parse = |path| serde_json::from_slice::<Value>(&fs::read(path).unwrap()).unwrap();
    let mut all: Vec<_> = files
        .map(|file| parse(file.unwrap().path()))
        .map(|expected| (expected["slug"].as_str().unwrap().to_owned(), expected))
        .collect();
    all.retain(|(name, _)| !BROKEN.contains(&name.as_str()));
    assert!(!all.is_empty());
    all
}

fn agrees(found: Option<f64>, expected: &Value) -> bool {
    let figures = found.zip(expected.as_f64());
    figures.is_some_and(|(found, expected)| (found - expected).abs() <= 0.0101)
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn differences(profile: &Profile, expected: &Value) -> Vec<String> {
    let mut wrong = Vec::new();
    let times = match items(&expected["total_time_s_per_run"]) {
        [] => std::slice::from_ref(&expected["total_time_s"]),
        times => times,
    };
    let walls: Vec<_> = profile
        .runs
        .iter()
        .map(|run| run.metrics.get(RunMetric::WallSeconds))
        .collect();
    if walls.len() != times.len()
        || !walls
            .iter()
            .zip(times)
            .all(|(wall, time)| agrees(*wall, time))
    {
        wrong.push(format!("total times are {walls:?}"));
    }
    let run = &profile.runs[0];
    for function in items(&expected["top_functions"]) {
        let name = function["name"].as_str().unwrap().trim_end_matches("...");
        if !run.nodes_of(Kind::Function).any(|node| {
            node.name.starts_with(name)
                && function["module"] == *node.module
                && agrees(node.metrics.get(Metric::Share), &function["coverage"])
        }) {
            wrong.push(format!("no function like {function}"));
        }
    }
    for wanted in items(&expected["top_loops"]) {
        if !run.nodes_of(Kind::Loop).any(|node| is_like(node, wanted)) {
            wrong.push(format!("no loop like {wanted}"));
        }
    }
    wrong
}

fn is_like(node: &Node, wanted: &Value) -> bool {
    // A page prints 0 twice for a loop that was not analysed.
    let is_analysed = wanted["vector_length_use"]
        .as_f64()
        .is_some_and(|used| used > 0.0);
    let has_vector_use = agrees(
        node.metrics.get(Metric::VectorizationRatio),
        &wanted["vectorization_ratio"],
    ) && agrees(
        node.metrics.get(Metric::VectorLengthUse),
        &wanted["vector_length_use"],
    );
    let is_in_file = |file: &str| {
        let mut regions = node
            .lines
            .iter()
            .filter(|region| region.path.ends_with(file));
        regions.any(|region| wanted["last_line"] == region.end_line)
    };
    wanted["id"] == node.loop_id.unwrap()
        && agrees(node.metrics.get(Metric::SelfShare), &wanted["coverage"])
        && (!is_analysed || has_vector_use)
        && wanted["file"].as_str().is_none_or(is_in_file)
        && wanted["function"]
            .as_str()
            .is_none_or(|name| node.name.starts_with(name.trim_end_matches("...")))
}

#[test]
fn every_experiment_and_its_pages_alone_match_the_expected_figures() {
    let mut wrong = Vec::new();
    for (name, expected) in expectations() {
        for path in [corpus().join(&name)].into_iter().chain(pages_of(&name)) {
            let profile = read(&path).unwrap();
            let mut faults = differences(&profile, &expected);
            // The call chains of version 2.10 are in a format of their own.
            faults.extend(profile.warnings.into_iter().filter(|warning| {
                expected["maqao_version"] != "2.10.2" || !warning.ends_with(": cc_fcts.cc.")
            }));
            wrong.extend(
                faults
                    .iter()
                    .map(|fault| format!("{}: {fault}", path.display())),
            );
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn threads_and_loops_add_up_to_their_functions() {
    let mut wrong = Vec::new();
    for (name, expected) in expectations() {
        for run in experiment(&name).runs {
            let share = |node: &Node| node.metrics.get(Metric::Share).unwrap();
            let own: f64 = (run.nodes.iter())
                .filter_map(|node| node.metrics.get(Metric::SelfShare))
                .sum();
            if own > 103.0 || (own < 97.0 && !run.context.has_unplaced_loops) {
                wrong.push(format!("{name}: own shares add up to {own}"));
            }
            // Older versions round times to 0.01 s, and merged repetitions have the first's threads.
            let is_exact = run.metrics.get(RunMetric::ProfiledSeconds).unwrap() > 1.0
                && expected["kind"] != "stability";
            for node in run
                .nodes
                .iter()
                .filter(|_| is_exact && !run.threads.is_empty())
            {
                let sum: f64 = node
                    .per_thread
                    .iter()
                    .map(|&(_, part)| f64::from(part))
                    .sum();
                if (sum - share(node)).abs() > 0.5 {
                    wrong.push(format!(
                        "{name}: {} has {} and its threads {sum}",
                        node.name,
                        share(node)
                    ));
                }
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn broken_experiments_say_what_is_missing_and_what_to_run() {
    use miette::Diagnostic;
    for (name, missing) in BROKEN
        .into_iter()
        .zip(["lprof_functions.csv", "fcts_and_loops.html"])
    {
        for path in [corpus().join(name)].into_iter().chain(pages_of(name)) {
            let error = read(&path).unwrap_err();
            assert!(error.to_string().contains(missing), "{error}");
            assert!(error.help().unwrap().to_string().contains("maqao oneview"));
        }
    }
}

fn function<'a>(run: &'a Run, start: &str) -> &'a Node {
    run.nodes
        .iter()
        .find(|node| node.name.starts_with(start))
        .unwrap()
}

fn hottest_loop(run: &Run) -> &Node {
    let own = |node: &&Node| node.metrics.get(Metric::SelfShare).unwrap();
    run.nodes_of(Kind::Loop)
        .max_by(|a, b| own(a).total_cmp(&own(b)))
        .unwrap()
}

#[test]
fn a_barrier_wait_has_the_line_that_reached_it() {
    let run = &experiment("mg-icpx-omp").runs[0];
    let wait = function(run, "kmp_flag_64<false, true>::wait");
    let largest = wait
        .callers
        .iter()
        .max_by(|a, b| a.share.total_cmp(&b.share))
        .unwrap();
    let mut lines = largest
        .frames
        .iter()
        .filter_map(|&id| run.frames[id as usize].line.as_ref());
    let line = lines.next().unwrap();
    assert!(line.path.ends_with("/MG/mg.cpp") && line.start_line == 1034);
    let percent = 100.0 * largest.share / wait.metrics.get(Metric::Share).unwrap();
    assert!(agrees(Some(percent), &32.06.into()), "{percent}");
    let build = function(run, "resid").build.as_ref().unwrap();
    assert_eq!(
        (build.compiler, build.optimization_level()),
        (Some(Compiler::Intel), None)
    );
}

#[test]
fn a_loop_shown_in_a_header_has_the_users_file_too() {
    let run = &experiment("barneshut-hybrid").runs[0];
    let hot = hottest_loop(run);
    assert!(
        hot.lines
            .iter()
            .any(|region| region.path.ends_with("/quadtree.cpp"))
    );
    assert!(hot.notes.contains(&(Note::MaqaoIssue, "L2_CF_1".into())));
    assert_eq!(
        run.threads.iter().filter(|thread| thread.is_main).count(),
        2
    );

    let run = &experiment("dotprod-omp").runs[0];
    let owner = &run.nodes[hottest_loop(run).parent.unwrap()];
    assert!(
        owner
            .lines
            .iter()
            .any(|region| region.file_name() == "scalar_product.c")
    );
}

#[test]
fn the_optimizers_page_gives_the_codes_of_its_file() {
    for name in [
        "barneshut-hybrid",
        "mg-icpx-omp",
        "mg-gfortran-mpi",
        "bsm-arm-omp",
    ] {
        let issues = |profile: Profile| {
            let notes = profile.runs[0].nodes.iter().flat_map(|node| {
                let codes = node.notes.iter().filter(|note| note.0 == Note::MaqaoIssue);
                codes.map(|note| (node.loop_id, note.1.clone()))
            });
            notes.collect::<std::collections::BTreeSet<_>>()
        };
        let from_files = issues(experiment(name));
        assert!(!from_files.is_empty());
        assert_eq!(
            issues(read(&pages_of(name).unwrap()).unwrap()),
            from_files,
            "{name}"
        );
    }
}

#[test]
fn a_stability_report_is_one_run_with_its_variation() {
    let [run] = experiment("mg-stability").runs.try_into().unwrap();
    assert!(agrees(run.metrics.get(RunMetric::Variation), &1.99.into()));
    assert_eq!(run.threads.len(), 8);
}

#[test]
fn labels_hold_no_directory() {
    let runs = experiment("mg-compare").runs;
    let labels: Vec<_> = runs.iter().map(|run| &run.label).collect();
    assert_eq!(labels, ["ov_r1_mg_omp_cpp_aocc", "ov_r1_mg_omp_cpp_g++"]);
    assert!(hottest_loop(&runs[1]).name.starts_with("resid"));
}

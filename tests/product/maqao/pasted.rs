//! The five pages copied from a browser, and small tables for what they leave out.

use perf_advisor::profile::Metric::*;
use perf_advisor::profile::{Category, Compiler, Lines, RunMetric};

use super::*;

#[test]
fn exclusive_loops_are_nested_and_summed() {
    let run = only_run(pasted("kripke"));
    let (outer, inner) = (loop_numbered(&run, 27), loop_numbered(&run, 28));
    assert_eq!(outer_loop(&run, 28), Some(27));
    assert_eq!(outer_loop(&run, 35), None, "nothing forces it into loop 34");
    assert_eq!(figure(outer, SelfShare), Some(37.61));
    assert_eq!(figure(outer, Share), Some(77.38));
    assert_eq!(figure(outer, MaxThreadSeconds), None);
    assert_eq!(figure(outer, Threads), None);
    assert_eq!(figure(inner, MaxThreadSeconds), Some(14.86));
    assert_eq!(
        (outer.innermost, inner.innermost),
        (Some(false), Some(true))
    );
    assert_eq!(outer.lines, [Lines::new("Scattering.cpp", 82, 97)]);
    assert!(outer.has_unlisted_lines);
    assert_eq!(&*outer.name, ".omp_outlined.#0x44e700");
    assert_eq!(outer.build.as_ref().unwrap().compiler, Some(Compiler::Arm));

    let solver = function(&run, "Kripke::SteadyStateSolver");
    assert_eq!(figure(solver, Threads), Some(1.0));
    assert_eq!(figure(solver, MaxThreadSeconds), Some(2.24));
    assert_eq!(
        function(&run, "__sched_yield").category,
        Some(Category::OpenMp)
    );
    assert_eq!(run.metrics.get(RunMetric::Threads), Some(64.0));
    assert_eq!(run.context.program.as_deref(), Some("exec"));
}

#[test]
fn inclusive_loops_are_not_counted_twice() {
    let profile = read(pasted("clover-fortran")).unwrap();
    let run = &profile.runs[0];
    assert_eq!(profile.warnings, [""; 0]);
    assert!((total_own_share(run) - 100.0).abs() < 0.5);
    let nests = [118, 116, 115, 105, 160].map(|id| outer_loop(run, id));
    assert_eq!(nests, [Some(116), Some(115), None, None, None]);
    assert_eq!(figure(loop_numbered(run, 115), Share), Some(4.49));
    assert_eq!(
        figure(loop_numbered(run, 115), MaxThreadSeconds),
        Some(1.74)
    );
    assert_eq!(figure(loop_numbered(run, 115), Threads), None);
    assert_eq!(
        figure(function(run, "unknown_kernel"), SelfShare),
        Some(0.1)
    );
    assert_eq!(loop_numbered(run, 1664).lines, []);
}

#[test]
fn a_thread_page_keeps_only_allowed_variables() {
    let profile = read(pasted("clover-thread")).unwrap();
    let run = &profile.runs[0];
    assert!(run.context.is_one_thread);
    assert_eq!(run.metrics.get(RunMetric::Threads), Some(1.0));
    assert_eq!(
        figure(function(run, "__svml_i64rem4"), Seconds),
        Some(81.93)
    );
    assert_eq!(figure(loop_numbered(run, 221), SelfShare), Some(0.0));
    assert!((total_own_share(run) - 100.0).abs() < 0.5);
    assert_eq!(profile.warnings, [""; 0]);
    let everything = format!("{profile:?}");
    for secret in ["builder", "cluster.example", "192.0.2", "111881"] {
        assert!(!everything.contains(secret), "{secret}");
    }
}

#[test]
fn a_comparison_is_one_run_for_each_build() {
    let runs = read(pasted("particles")).unwrap().runs;
    let labels: Vec<_> = runs.iter().map(|run| &run.label).collect();
    assert_eq!(
        labels,
        ["Neoverse GCC O2", "Neoverse GCC O3", "Neoverse GCC Ofast"]
    );
    let cas = function(&runs[2], "__aarch64_cas8_relax");
    let figures = [Share, Seconds, MaxThreadSeconds, Threads].map(|m| figure(cas, m).unwrap());
    assert_eq!(figures, [46.2, 9.73, 10.68, 64.0]);
    let has_start = |run: &Run| {
        run.nodes
            .iter()
            .any(|node| &*node.name == "gomp_team_start")
    };
    assert_eq!(
        runs.iter().map(has_start).collect::<Vec<_>>(),
        [false, true, false]
    );
    assert_eq!(runs[0].context.program, None);
    assert!(!runs[0].context.shows_source_lines);
}

#[test]
fn cells_that_ran_together_are_recovered() {
    let profile = read(pasted("clover-loops")).unwrap();
    let run = &profile.runs[0];
    let expected = std::fs::read_to_string(fixture("pasted/clover-loops.expected.tsv")).unwrap();
    assert_eq!(run.nodes_of(Kind::Loop).count(), 39);
    for row in expected.lines().skip(1) {
        let cells: Vec<_> = row.split('\t').collect();
        let node = loop_numbered(run, cells[0].parse().unwrap());
        let is_innermost = ["Single", "Innermost"].contains(&cells[1]);
        assert_eq!(node.innermost, Some(is_innermost));
        for (column, metric) in [
            (2, SelfShare),
            (3, Share),
            (5, MaxThreadSeconds),
            (7, Seconds),
            (8, Threads),
            (9, VectorizationRatio),
            (10, VectorLengthUse),
            (11, SpeedupIfNoScalarInteger),
            (12, SpeedupIfFpVectorized),
            (13, SpeedupIfFullyVectorized),
        ] {
            let wanted = cells[column]
                .parse()
                .ok()
                .filter(|_| is_innermost || metric != Threads);
            assert_eq!(
                figure(node, metric),
                wanted,
                "{metric:?} of loop {}",
                cells[0]
            );
        }
        assert_eq!((figure(node, Stride1), &*node.lines), (None, &[][..]));
    }
    assert_eq!(
        [223, 222].map(|id| outer_loop(run, id)),
        [Some(222), Some(221)]
    );
    assert_eq!(figure(function(run, "field_summary"), Share), Some(0.46));
    assert!(run.context.is_loops_only);
    assert!(matches!(&profile.warnings[..], [only] if only.contains("inferred")));
}

#[test]
fn cells_that_ran_together_without_a_level_and_with_lines() {
    let run = only_run(
        "Loop idSource LocationSource FunctionExclusive Coverage r (%)Nb Threads r\
        Vectorization Ratio (%)Vector Length Use (%)\n\
        7app - a.c:10-14main._omp_fn.061.208012.5\n\
        9app - a.c:20-31 [...]step(int)22.058100100\n\
        12app - a.c:40-41step(int)4.108025\n",
    );
    let read = |id| {
        let metrics = [Share, Threads, VectorizationRatio, VectorLengthUse];
        metrics.map(|metric| figure(loop_numbered(&run, id), metric).unwrap())
    };
    assert_eq!(read(7), [61.2, 8.0, 0.0, 12.5]);
    assert_eq!(read(9), [22.05, 8.0, 100.0, 100.0]);
    assert_eq!(read(12), [4.1, 8.0, 0.0, 25.0]);
    assert_eq!(&*loop_numbered(&run, 7).name, "main._omp_fn.0");
    assert_eq!(loop_numbered(&run, 9).lines, [Lines::new("a.c", 20, 31)]);
}

#[test]
fn times_without_trailing_zeros_are_told_by_their_ratio_to_the_coverage() {
    let run = only_run(
        "Loop idSource LocationSource FunctionLevelCoverage r (%)Max Time Over Threads r (s)\
        Time w.r.t. Wall Time r (s)Stride 1\n\
        1app - f()Single624.2531.010.25\n\
        2app - f()Single8.120.554.061\n\
        3app - g()Single4.440.312.222\n\
        4app - g()Single2.260.151.132\n",
    );
    let figures = [Share, MaxThreadSeconds].map(|metric| figure(loop_numbered(&run, 1), metric));
    assert_eq!(figures, [Some(62.0), Some(4.25)]);
}

#[test]
fn the_figures_tell_what_coverage_means() {
    let own_share_of_outer = |outer, inner| {
        let run = only_run(format!(
            "Name\tModule\tCoverage (%)\n►f+\tapp\t90\n\
            ►Loop 1 - a.c:1-9 - app+\t\t{outer}\n○Loop 2 - a.c:3-4 - app\t\t{inner}\n"
        ));
        figure(loop_numbered(&run, 1), SelfShare).unwrap()
    };
    assert_eq!(own_share_of_outer(88, 80), 8.0);
    assert_eq!(own_share_of_outer(8, 80), 8.0);
    let either = only_run(
        "Name\tModule\tCoverage (%)\n►f+\tapp\t90\n\
        ►Loop 1 - a.c:1-9 - app+\t\t42\n○Loop 2 - a.c:3-4 - app\t\t40\n",
    );
    assert_eq!(either.nodes.len(), 2, "loop 1 has 2% or 42% of its own");
    assert_eq!(figure(loop_numbered(&either, 2), Share), Some(40.0));
}

#[test]
fn a_collapsed_loop_does_not_take_in_its_neighbour() {
    let run = only_run(
        "Name\tModule\tCoverage r (%)\tMax Inclusive Time Over Threads r (s)\n▼f–\tapp\t95\t9\n\
        ►Loop 1 - a.c:1-9 - app+\t\t60\t6\n○Loop 5 - a.c:20-22 - app\t\t30\t3\n",
    );
    assert_eq!(outer_loop(&run, 5), None);
    assert_eq!(&*run.nodes[0].name, "f");
}

#[test]
fn the_tree_and_the_index_in_one_paste_are_one_run() {
    let run = only_run(
        "Loop id\tSource Location\tSource Function\tLevel\tCoverage r (%)\tStride n\n\
        2\tapp - a.c:3-4\tf\tSingle\t80\t3\n\n\
        Name\tModule\tCoverage r (%)\n►f+\tapp\t99\n○Loop 2 - a.c:3-4 - app\t\t80\n",
    );
    assert_eq!(run.nodes.len(), 2);
    assert_eq!(figure(loop_numbered(&run, 2), StrideN), Some(3.0));
    assert!(!run.context.is_loops_only);
}

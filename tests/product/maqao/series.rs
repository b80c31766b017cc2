//! Several tables in one paste or page.

use perf_advisor::profile::Metric::*;

use super::*;

const TREE: &str = "Name\tModule\tCoverage r (%)\n";
const INDEX: &str = "Loop id\tSource Location\tSource Function\tLevel\tCoverage r (%)\tStride n\n";

/// The functions of each run, with their shares.
fn runs(text: impl AsRef<[u8]>) -> Vec<String> {
    let listed = |run: &Run| {
        let functions = run.nodes_of(Kind::Function);
        let texts = functions.map(|node| format!("{} {}", node.name, figure(node, Share).unwrap()));
        texts.collect::<Vec<_>>().join(", ")
    };
    read(text).unwrap().runs.iter().map(listed).collect()
}

#[test]
fn tables_from_before_and_after_are_two_runs() {
    for (after, expected) in [
        (format!("{TREE}g\tapp\t18\nf\tapp\t6\n"), "g 18, f 6"),
        (format!("{TREE}h\tapp\t30\n"), "h 30"),
        (format!("\nAfter:\n{TREE}h\tapp\t9\n"), "h 9"),
        ("Name;Coverage r (%)\nh;9\n".to_owned(), "h 9"),
    ] {
        let text = format!("{TREE}f\tapp\t34\ng\tapp\t20\n{after}");
        assert_eq!(runs(text), ["f 34, g 20", expected]);
    }
}

#[test]
fn whole_pages_one_after_another_are_the_runs_that_they_are_alone() {
    let everything = |run: &Run| format!("{:?}", (&run.nodes, &run.context, &run.metrics));
    for names in [
        ["kripke", "kripke"],
        ["clover-thread", "clover-fortran"],
        ["clover-loops", "clover-loops"],
    ] {
        let together = read(names.map(pasted).join("\n")).unwrap().runs;
        let alone = names.map(|name| everything(&only_run(pasted(name))));
        assert!(together.iter().map(everything).eq(alone), "{names:?}");
    }
    let page = std::fs::read_to_string(fixture(
        "maqao/tide/RESULTS/tide_one_html/fcts_and_loops.html",
    ));
    assert_eq!(read(page.unwrap().repeat(2)).unwrap().runs.len(), 2);
}

#[test]
fn a_repeated_header_goes_on_with_the_same_run() {
    for between in ["", "\n", "\nPage 1 of 2\n"] {
        let text = format!("{TREE}f\tapp\t60\ng\tapp\t30\n{between}{TREE}h\tapp\t10\n");
        assert_eq!(runs(text), ["f 60, g 30, h 10"]);
    }
}

#[test]
fn each_index_joins_the_tree_that_has_its_figures() {
    let tree = |share| format!("{TREE}►f+\tapp\t99\n○Loop 2 - a.c:3-4 - app\t\t{share}\n");
    let index =
        |share, strides| format!("{INDEX}2\tapp - a.c:3-4\tf\tSingle\t{share}\t{strides}\n");
    let loops = |tables: &[String]| {
        let runs = read(tables.concat()).unwrap().runs;
        let figures = |run| [Share, StrideN].map(|metric| figure(loop_numbered(run, 2), metric));
        runs.iter().map(figures).collect::<Vec<_>>()
    };
    let (before, after) = ([Some(80.0), Some(3.0)], [Some(40.0), Some(0.0)]);
    assert_eq!(
        loops(&[tree(80), index(80, 3), tree(40), index(40, 0)]),
        [before, after]
    );
    assert_eq!(
        loops(&[tree(80), tree(40), index(40, 0), index(80, 3)]),
        [before, after]
    );
    assert_eq!(loops(&[index(80, 3), index(40, 0)]), [before, after]);
    assert_eq!(
        loops(&[index(80, 3), tree(40)]),
        [before, [Some(40.0), None]]
    );
}

#[test]
fn each_run_has_the_variables_above_its_table() {
    let text =
        format!("OMP_NUM_THREADS=1\n{TREE}f\tapp\t99\n\nOMP_NUM_THREADS=8\n{TREE}f\tapp\t99\n");
    let runs = read(text).unwrap().runs;
    let threads = runs
        .iter()
        .map(|run| run.context.environment.get("OMP_NUM_THREADS"));
    assert_eq!(threads.collect::<Vec<_>>(), [Some("1"), Some("8")]);
}

#[test]
fn captions_name_the_runs() {
    let text = format!(
        "Before:\n```\n{TREE}new\tapp\t60\n```\n**After the patch**\n```\n{TREE}h\tapp\t40\n```\n"
    );
    let runs = read(text).unwrap().runs;
    let labels: Vec<_> = runs.iter().map(|run| &run.label).collect();
    assert_eq!(labels, ["before", "after"]);
    assert_eq!(only_run(format!("Before:\n{TREE}f\tapp\t99\n")).label, "r");
}

#[test]
fn the_table_from_before_a_change_comes_first_wherever_it_stands() {
    let table = |share| format!("Name\tModule\tCoverage (%)\nsolve\tapp\t{share}\n");
    let profile = read(format!("After:\n{}\nBefore:\n{}", table(90), table(30))).unwrap();
    let labels = Vec::from_iter(profile.runs.iter().map(|run| &*run.label));
    assert_eq!(labels, ["before", "after"]);
}

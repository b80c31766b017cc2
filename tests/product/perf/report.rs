//! `perf report` and `perf top`.

use super::*;

#[test]
fn a_pasted_row_needs_no_header() {
    for paste in [
        "    62.50%  app  libm.so.6  [.] exp",
        "  62,50%  libm.so.6      [.] exp                     ◆",
        "+   90.00%    62.50%  my app   libm.so.6   [.] exp   ▒",
        "-   90.00%    62.50%  app  libm.so.6  [.] exp\n   + 27.50% exp_inner",
        "62.50% 125 app libm.so.6 [.] exp",
        "62.50%\tapp\tlibm.so.6\t[.] exp@@GLIBC_2.29",
        "Overhead  Symbol    Shared Object\n  62.50%  [.] exp   libm.so.6",
        "Overhead Command Shared Object Symbol Source:Line\n62.50% my app libm.so.6 [.] exp e_exp.c:54",
        "# Samples: 9  of events 'anon group { cycles, faults }'\n# Overhead  Shared Object  Symbol\n 62.50%  3.00%  libm.so.6  [.] exp",
        "PerfTop: 1 irqs/sec\n 99.00%  libm.so.6  [.] exp\nPerfTop: 1 irqs/sec\n------\n 62.50%  libm.so.6  [.] exp",
    ] {
        assert_eq!(rows(&run_of(paste)), ["62.50 exp [libm.so.6]"], "{paste}");
    }
}

#[test]
fn rows_add_up_by_function_thread_and_line() {
    let run = run_of(
        "# Samples: 200  of event 'cpu-clock:ppp'
# Event count (approx.): 2000000000
# Overhead  Samples   Pid:Command  Shared Object      Symbol                  Source:Line
    30.00%       60   701:app      app                [.] std::max<int, int>  a.h:3
    15.00%       30   702:app      app                [.] std::max<int, int>  a.h:3
    12.00%       24   702:app      libgomp.so.1       [.] 0x000000000001ef4a  ??:0
    12.00%       24   702:app      libgomp.so.1       [.] 0x000000000001ef55  libgomp.so.1[1ef55]
     6.00%       12   701:app      [kernel.kallsyms]  [k] clear_page          ??:0
    25.00%       50   700:mpirun   libc.so.6          [.] poll                poll.c:29
",
    );
    assert_eq!(
        rows(&run),
        [
            "60.00 std::max<int, int> [app]",
            "32.00 unknown_function [libgomp.so.1]",
            "8.00 clear_page [kernel]"
        ]
    );
    assert_eq!(run.nodes[0].per_thread, [(0, 40.0), (1, 20.0)]);
    assert_eq!(sampled_lines(&run), [("a.h:3".into(), 60.0)]);
    assert_eq!(metric(&run, RunMetric::CpuSeconds), Some(1.5));
    assert_eq!(metric(&run, RunMetric::Samples), Some(150.0));
}

#[test]
fn every_layout_of_call_tree_gives_the_callers_of_the_recording() {
    let recording = fixture_run("dwarf_compressed.data");
    let direct = |run: &Run, name| {
        let paths = callers(run, name).into_iter();
        paths
            .map(|(path, share)| (path.split(' ').next().unwrap().to_owned(), share.round()))
            .collect::<Vec<_>>()
    };
    for layout in [
        "tree",
        "tree_self",
        "tree_relative",
        "tree_from_main",
        "tree_from_leaf",
    ] {
        let run = fixture_run(&format!("{layout}.report.txt"));
        assert_eq!(rows(&run), rows(&recording), "{layout}");
        for name in ["blend", "scramble"] {
            assert_eq!(direct(&run, name), direct(&recording, name), "{layout}");
        }
    }
}

#[test]
fn reports_that_cannot_give_self_time_are_refused() {
    assert_refused(
        "# Overhead  Shared Object\n    99.00%  app\n",
        "needs a Symbol column",
    );
    assert_refused(
        "99.00%  app  [.] main\n98.00%  app  [.] solve\n",
        "add up to 197%",
    );
    assert_refused(
        "# Samples: 5  of event 'cache-misses'\n99.00%  app  [.] main\n",
        "not time",
    );
    assert_refused("# Total Lost Samples: 0\n#\n", "holds no samples");
}

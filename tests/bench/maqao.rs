//! A large page beside pandas, and generated experiments in which every thread ran every function.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::Command;

use crate::measure::{self, Timing, in_project, product};

const PAGE: &str =
    "../shared/reports/maqao/sobel-omp-scal/RESULTS/sobel_one_html/fcts_and_loops.html";
const FUNCTIONS: usize = 2000;
const THREADS_PER_PROCESS: usize = 64;

pub fn run() {
    let page = in_project(PAGE);
    let ours = advise(&page).print("advise on a 2 MB function page", "");
    let load = "import sys, pandas; pandas.read_html(sys.argv[1])";
    measure::command(Command::new("python3").args(["-c", load]).arg(&page)).print_against(
        "`pandas.read_html` of that page",
        ours,
        "the whole advice",
    );

    let small = advise_on_generated(410);
    small.print("410 threads, 2,000 functions", "820,000 rows");
    advise_on_generated(4096).print_against(
        "4,096 threads, 2,000 functions",
        small,
        "a tenth of the rows",
    );
}

fn advise(report: &Path) -> Timing {
    let no_sources = tempfile::tempdir().unwrap();
    measure::command(
        product()
            .arg("advise")
            .arg(report)
            .arg("--source-root")
            .arg(no_sources.path()),
    )
}

fn advise_on_generated(threads: usize) -> Timing {
    let root = tempfile::tempdir().unwrap();
    let lprof = root.path().join("shared/lprof_run_0");
    fs::create_dir_all(&lprof).unwrap();
    fs::write(
        lprof.join("lprof_functions.csv"),
        functions(100.0, Some(threads)),
    )
    .unwrap();
    let tables: Vec<_> = (0..8)
        .map(|step| functions(100.0 - f64::from(step), None))
        .collect();
    for thread in 0..threads {
        let process = thread / THREADS_PER_PROCESS;
        let (pid, tid) = (1000 + process * THREADS_PER_PROCESS, 1000 + thread);
        let name = format!("lprof_functions_node{}_{pid}_{tid}.csv", process / 2);
        fs::write(lprof.join(name), &tables[thread % tables.len()]).unwrap();
    }
    advise(root.path())
}

/// With the columns and the digits of version 2026. Shares fall off as one over the rank.
fn functions(seconds: f64, threads: Option<usize>) -> String {
    let times = "time_p;time_s;time_s_min;time_s_avg;time_s_max;cov_deviation;time_deviation";
    let titles = |scope: &str| format!("{scope}_{}", times.replace(';', &format!(";{scope}_")));
    let mut table = format!(
        "function_id;module;function_name;source_info;{};{};nb_threads;cats;label_name;flops;\n",
        titles("inc"),
        titles("exc")
    );
    let harmonic: f64 = (1..=FUNCTIONS).map(|rank| 1.0 / rank as f64).sum();
    for id in 1..=FUNCTIONS {
        let percent = 100.0 / harmonic / id as f64;
        let time = percent * seconds / 100.0;
        let over_threads = threads.map_or(0.0, |_| time);
        let times =
            format!("{percent:.12};{time:.12};{over_threads};{over_threads};{over_threads};0;0");
        let threads = threads.map(|count| count.to_string()).unwrap_or_default();
        let (name, lines) = (
            format!("kernel_{id}"),
            format!("part_{}.cpp:10-40", id % 50),
        );
        let rest = format!(
            "{threads};\"100,0,0,0,0,0,0,0,0,0,0\";_Z{}{name}Pdi;",
            name.len()
        );
        writeln!(
            table,
            "{id};app;{name}(double*, int);{lines};{times};{times};{rest};"
        )
        .unwrap();
    }
    table
}

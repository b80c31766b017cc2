//! Each form of report that the other groups leave out, at a usual size and at ten times that.

use std::fs;
use std::io::Write;

use flate2::{Compression, write::GzEncoder};
use perf_advisor::{Advisor, Config, read_reports};

use crate::measure::{self, product};

type Generate = fn(usize) -> Vec<u8>;

/// Each with its usual number of rows.
const FORMS: [(&str, usize, Generate); 9] = [
    ("pasted tree", 500, tree),
    ("loops index as CSV", 500, |rows| loops_index(rows, ";")),
    ("loops index, run together", 50, |rows| {
        loops_index(rows, "")
    }),
    ("comparison of three builds", 500, comparison),
    ("saved page", 500, page),
    ("saved page in a .tar.gz", 500, |rows| tar_gz(&page(rows))),
    ("saved page in a .zip", 500, |rows| zipped(&page(rows))),
    ("perf report", 5000, perf_report),
    ("folded stacks", 20_000, folded),
];

pub fn run() {
    let (folder, sources) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let mut config = Config::default();
    config.settings.source_roots = vec![sources.path().to_owned()];
    let (advisor, report) = (Advisor::new(config).unwrap(), folder.path().join("report"));
    for (name, usual, generate) in FORMS {
        let time = |rows| {
            fs::write(&report, generate(rows)).unwrap();
            let command = measure::command(
                product()
                    .arg("advise")
                    .arg(&report)
                    .arg("--source-root")
                    .arg(sources.path()),
            );
            (
                command,
                measure::call(|| advisor.advise(&read_reports(&[&report]).unwrap()).unwrap()),
            )
        };
        let ((command, library), (large_command, large_library)) = (time(usual), time(10 * usual));
        command.print(
            &format!("{name}, {usual} rows"),
            &format!("library: {:.1} ms", library.seconds * 1e3),
        );
        let growth = large_library.seconds / library.seconds;
        large_command.print(
            &format!("{name}, {} rows", 10 * usual),
            &format!(
                "library: {:.1} ms, {growth:.1}x",
                large_library.seconds * 1e3
            ),
        );
    }
}

/// A header, then a row for each rank and its share, which falls off as one over the rank.
fn table(header: &str, rows: usize, row: impl Fn(usize, f64) -> String) -> Vec<u8> {
    let total: f64 = (1..=rows).map(|rank| 1.0 / rank as f64).sum();
    let rows = (1..=rows).map(|rank| row(rank, 100.0 / total / rank as f64) + "\n");
    [header, "\n", &rows.collect::<String>()]
        .concat()
        .into_bytes()
}

fn tree(rows: usize) -> Vec<u8> {
    table(
        "Name\tModule\tCoverage (%)\tTime (s)",
        rows / 2,
        |rank, share| {
            format!(
                "►step_{rank}(Grid&)+\tapp\t{share:.2}\t{share:.2}\n○Loop {rank} - part_{rank}.cpp:10-20 - app\t\t{share:.2}\t{share:.2}"
            )
        },
    )
}

fn loops_index(rows: usize, separator: &str) -> Vec<u8> {
    let header = [
        "Loop id",
        "Source Location",
        "Source Function",
        "Level",
        "Exclusive Coverage r0 (%)",
        "Exclusive Time w.r.t. Wall Time r0 (s)",
        "Nb Threads r0",
        "Vectorization Ratio (%)",
        "Vector Length Use (%)",
    ];
    table(&header.join(separator), rows, |rank, share| {
        let (ratio, length) = (60.25 + (rank % 30) as f64, 20.25 + (rank % 7) as f64);
        format!(
            "{rank}|app - |step_{rank}(Grid&)|Single|{share:.2}|{:.2}|64|{ratio}|{length}",
            share / 2.0
        )
        .replace('|', separator)
    })
}

fn comparison(rows: usize) -> Vec<u8> {
    let header = "| Name | Module | Coverage (%) | Time (s) |\n|---|\n| O1 | O2 | O3 | O1 | O2 | O3 |\n|---|";
    table(header, rows, |rank, share| {
        format!(
            "| step_{rank}(Grid&) | binary |{}",
            format!(" {share:.2} |").repeat(6)
        )
    })
}

fn page(rows: usize) -> Vec<u8> {
    let header = "<html><body><table class=\"_tree_table\" id=\"_tree_1\"><tr><th>Name</th><th>Module</th><th>Coverage (%)</th></tr>";
    let row = |rank, share| {
        format!(
            "<tr id=\"_tr_1_{rank}\"><td>step_{rank}(Grid&amp;)</td><td>app</td><td>{share:.2}</td></tr>"
        )
    };
    [table(header, rows, row), b"</table></body></html>".to_vec()].concat()
}

fn perf_report(rows: usize) -> Vec<u8> {
    table(
        "# Overhead  Command  Shared Object  Symbol",
        rows,
        |rank, share| format!("{share:9.2}%  app      app            [.] step_{rank}"),
    )
}

fn folded(rows: usize) -> Vec<u8> {
    table("app;main 1", rows, |rank, share| {
        format!(
            "app;main;solve;phase_{};step_{} {:.0}",
            rank / 100,
            rank % 5000,
            share * 1e6
        )
    })
}

fn tar_gz(page: &[u8]) -> Vec<u8> {
    let (mut archive, mut header) = (
        tar::Builder::new(GzEncoder::new(Vec::new(), Compression::default())),
        tar::Header::new_gnu(),
    );
    header.set_size(page.len() as u64);
    archive
        .append_data(&mut header, "fcts_and_loops.html", page)
        .unwrap();
    archive.into_inner().unwrap().finish().unwrap()
}

fn zipped(page: &[u8]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    archive
        .start_file(
            "fcts_and_loops.html",
            zip::write::SimpleFileOptions::default(),
        )
        .unwrap();
    archive.write_all(page).unwrap();
    archive.finish().unwrap().into_inner()
}

//! Input that is cut off or damaged is refused, or read with a warning.

use super::files::*;
use super::*;

fn content(files: &Files, end: &str) -> Vec<u8> {
    let file = files.iter().find(|(name, _)| name.ends_with(end));
    file.unwrap().1.clone()
}

#[test]
fn a_page_cut_anywhere() {
    let page = content(&tide(), "fcts_and_loops.html");
    for end in (0..page.trim_ascii_end().len()).step_by(7) {
        let warnings = read(&page[..end]).map(|profile| profile.warnings.concat());
        assert!(
            warnings.is_err() || warnings.unwrap().contains("cut off"),
            "{end}"
        );
    }
}

#[test]
fn a_csv_file_cut_anywhere_in_a_row() {
    let table = content(&tide(), "lprof_functions.csv");
    let whole = format!("{:?}", only_run(&table));
    for end in 0..table.len() {
        if let Ok(profile) = read(&table[..end]) {
            let is_whole = format!("{:?}", profile.runs[0]) == whole;
            assert!(is_whole || !profile.warnings.is_empty(), "{end}");
        }
    }
}

#[test]
fn a_table_cut_in_its_last_number() {
    for (table, end) in [
        (
            "Name\tCoverage (%)\tTime (s)\nf\t60\t37.50\ng\t40\t25.00",
            "\t2",
        ),
        ("|Name|Coverage (%)|Time (s)|\n|f|60|37.5|\n|g|40|25|", "|2"),
        ("Name;Coverage (%);Time (s);\nf;60;37.5;\ng;40;25;", ";2"),
    ] {
        assert_eq!(read(table).unwrap().warnings, [""; 0]);
        let cut = &table[..table.rfind(end).unwrap() + end.len()];
        assert_warns(read(cut), "line 3 is cut short");
    }
}

#[test]
fn a_table_cut_between_rows() {
    let lines = |count| {
        pasted("kripke")
            .split_inclusive('\n')
            .take(count)
            .collect::<String>()
    };
    assert_warns(read(lines(10)), "cover only 86%");
    assert_warns(read(lines(6)), "its last row lacks its inner loops");
}

#[test]
fn an_experiment_that_lost_its_loops() {
    let mut files = tide();
    for (name, bytes) in &mut files {
        if name.ends_with("global_metrics.csv") {
            bytes.extend(b"loops_time;\"\";75;;\n");
        }
    }
    assert_eq!(read_files(&files).unwrap().warnings, [""; 0]);
    files.retain(|(name, _)| !name.ends_with("lprof_loops.csv"));
    assert_warns(
        read_files(&files),
        "Loops take 75% of the time but those listed only 0%",
    );
}

#[test]
fn an_experiment_that_lost_the_functions_of_one_run() {
    let mut files = tide();
    let loops = content(&files, "lprof_loops.csv");
    files.retain(|(name, _)| !name.starts_with(PAGES));
    files.push(("shared/lprof_run_1/lprof_loops.csv".into(), loops));
    assert_warns(read_files(&files), "Run run_1 lists no function");
}

#[test]
fn an_archive_with_a_bad_checksum_or_without_its_end() {
    let files = vec![("table".to_owned(), b"Name,Coverage (%)\nf,99\n".to_vec())];
    let whole = tar_gz(&files);
    let padded = [&whole[..], &[0; 9000]].concat();
    assert_eq!(only_run(&padded).nodes.len(), 1);
    for mut archive in [whole.clone(), padded] {
        archive[whole.len() - 8] ^= 1;
        assert_refused(read(archive), "damaged");
    }
    assert_refused(read(&whole[..whole.len() - 4]), "cut off");

    let mut tar = Vec::new();
    std::io::copy(&mut flate2::read::GzDecoder::new(&whole[..]), &mut tar).unwrap();
    assert_eq!(only_run(&tar).nodes.len(), 1);
    assert_refused(read(&tar[..1024]), "cut off");

    let mut zip = zip(&files);
    let entry = memchr::memmem::find(&zip, b"PK\x01\x02").unwrap();
    zip[entry + 16] ^= 1;
    assert_refused(read(zip), "damaged");
}

#[test]
fn a_row_that_ran_together_and_lost_its_end_is_right_or_dropped_and_counted() {
    let text = pasted("clover-loops");
    let whole = only_run(&text);
    for lost in 1..16 {
        let is_cut = |line: usize| line > 10 && line < 50 && line % 5 == lost % 5;
        let lines = text
            .lines()
            .zip(1..)
            .map(|(text, line)| &text[..text.len() - if is_cut(line) { lost } else { 0 }]);
        let profile = read(lines.collect::<Vec<_>>().join("\n")).unwrap();
        let kept: Vec<_> = profile.runs[0].nodes_of(Kind::Loop).collect();
        for node in &kept {
            let right = loop_numbered(&whole, node.loop_id.unwrap());
            let is_right = |(metric, value)| right.metrics.get(metric) == Some(value);
            assert!(node.metrics.iter().all(is_right), "{lost}: {node:?}");
        }
        let counted = match 39 - kept.len() {
            0 => "inferred".to_owned(),
            1 => "A row was dropped".to_owned(),
            dropped => format!("{dropped} rows were dropped"),
        };
        assert_warns(Ok(profile), &counted);
    }
}

#[test]
fn a_row_that_ran_together_is_dropped_if_its_figures_contradict_each_other() {
    for damaged in ["5.973.972.632.632.452.45", "5.975.972.632.630.450.45"] {
        let text = pasted("clover-loops").replace("5.975.972.632.632.452.45", damaged);
        assert_warns(read(text), "A row was dropped: line 11 ");
    }
}

//! Input past a limit is refused before it can use up the memory.

use std::io::Write;

use flate2::{Compression, write::GzEncoder};
use tar::{EntryType, Header};

use super::*;

fn tar_header(kind: EntryType, path: &str, size: usize) -> Vec<u8> {
    let mut header = Header::new_gnu();
    header.set_entry_type(kind);
    header.set_path(path).unwrap();
    header.set_size(size as u64);
    header.set_cksum();
    header.as_bytes().to_vec()
}

#[test]
fn an_endless_stream() {
    let outcome = perf_advisor::read_report(Path::new("/dev/zero"));
    assert_refused(outcome, "longer than 256 MB");
}

#[test]
fn too_many_lines_or_cells() {
    for rows in ["a\n".repeat(1_000_001), ",".repeat(10_000_001)] {
        let table = format!("Name,Module,Coverage (%)\n{rows}");
        assert_refused(read(table), "a million lines or ten million cells");
    }
}

#[test]
fn too_many_rows_cells_or_tooltips_in_a_page() {
    let tooltip = format!(
        "<script>var tooltips_texts = ['{}'];</script>",
        "a".repeat(1 << 20)
    );
    for table in [
        format!("<table>{}", "<tr>".repeat(1_000_000)),
        format!(
            "<table id=loop_cmp_table><tr>{}",
            "<td colspan=32>".repeat(320_000)
        ),
        format!("{tooltip}<table><tr><td>{}", "<i tooltip_id=0>".repeat(257)),
    ] {
        assert_refused(read(table), "a million rows, ten million cells");
    }
}

#[test]
fn too_many_tables() {
    let table = "<table><tr><th>Name<th>Coverage (%)<tr><td>f<td>99</table>";
    assert_refused(read(table.repeat(501)), "more than 500 tables");
}

#[test]
fn too_many_digits_that_ran_together() {
    let header = "Loop idSource LocationSource FunctionLevelCoverage (%)";
    let row = format!("\n1e - a.c:1-2fSingle{}", "1".repeat(600));
    let table = [header, &"Stride 0".repeat(150), &row.repeat(300)].concat();
    assert_refused(read(table), "line 1: the table is too large to split");
}

#[test]
fn a_huge_file_in_an_archive_even_if_it_is_not_needed() {
    let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
    let header = tar_header(EntryType::Regular, "a/tools/lprof/raw", 17 << 30);
    gzip.write_all(&header).unwrap();
    assert_refused(read(gzip.finish().unwrap()), "16 GB in all");
}

#[test]
fn a_huge_name_in_an_archive() {
    let table = b"Name,Module,Coverage (%)\nf,app,99\n";
    let with_name_of = |length| {
        let mut tar = tar_header(EntryType::GNULongName, "name", length);
        tar.extend(vec![b'a'; length]);
        tar.extend(tar_header(EntryType::Regular, "table", table.len()));
        tar.extend(table);
        tar.resize(tar.len().next_multiple_of(512) + 1024, 0);
        read(tar)
    };
    assert_eq!(&*with_name_of(1024).unwrap().runs[0].nodes[0].name, "f");
    assert_refused(with_name_of(2 << 20), "damaged");
}

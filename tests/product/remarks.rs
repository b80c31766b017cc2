//! Compiler remarks reach the loops and functions that they are about.

use std::fs;

use perf_advisor::attach_remarks as attach;
use perf_advisor::profile::{Lines, Node, Note, Profile, Run, Site, SiteKind};
use tempfile::TempDir;

/// A function, then a loop in it for each of `loops`: its file, lines, and whether it is innermost.
fn profile(loops: &[(&str, u32, u32, bool)]) -> Profile {
    let mut run = Run::default();
    run.add(Node::function("f", "app"));
    for &(path, start, end, is_innermost) in loops {
        let mut node = Node::loop_in(0, &run.nodes[0]);
        node.lines = vec![Lines::new(path, start, end)];
        node.innermost = Some(is_innermost);
        run.add(node);
    }
    Profile::from(vec![run])
}

/// The remarks of each node, after reading a folder that also holds an object file.
fn joined(profile: &mut Profile, remarks: impl AsRef<[u8]>) -> Vec<String> {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("build.log"), remarks).unwrap();
    fs::write(
        folder.path().join("a.o"),
        b"\x7fELF\0\na.c:10:1: missed: in an object file",
    )
    .unwrap();
    attach(profile, folder.path()).unwrap();
    let of_node = |node: &Node| {
        let remarks = node.notes.iter().filter(|note| note.0 == Note::Remark);
        remarks
            .map(|note| note.1.as_str())
            .collect::<Vec<_>>()
            .join("; ")
    };
    profile.runs[0].nodes.iter().map(of_node).collect()
}

#[test]
fn only_innermost_loops_get_vectorization_remarks() {
    let mut profile = profile(&[
        ("/p/a.c", 9, 14, false),
        ("/p/a.c", 10, 11, true),
        ("/p/a.c", 21, 22, true),
    ]);
    let remarks = "a.c:9:1: missed: outer\na.c:10:1: missed: inner\na.c:10:1: missed: inner\n\
        a.c:20:1: missed: header\na.c:40:1: missed: elsewhere\nb.c:10:1: missed: other file";
    assert_eq!(joined(&mut profile, remarks), ["", "", "inner", "header"]);
    assert!(profile.warnings.is_empty());
}

#[test]
fn files_of_one_name_are_told_apart_or_left_alone() {
    let remarks = "../src/omp/k.cpp:5:1: missed: omp\nsrc/serial/k.cpp:5:1: missed: serial";
    assert_eq!(
        joined(&mut profile(&[("/p/src/omp/k.cpp", 5, 6, true)]), remarks),
        ["", "omp"]
    );
    for path in ["k.cpp", "/p/src/cuda/k.cpp"] {
        let mut profile = profile(&[(path, 5, 6, true)]);
        assert_eq!(joined(&mut profile, remarks), ["", ""]);
        assert_eq!(profile.warnings.len(), 1);
    }
}

#[test]
fn without_loops_a_function_gets_the_remarks_among_its_sampled_lines() {
    let mut profile = profile(&[]);
    let site = |line| Site::new(SiteKind::Sampled, vec![Lines::line("a.c", line)], 50.0);
    profile.runs[0].nodes[0].sites = vec![site(15), site(11)];
    let remarks = "a.c:10:1: missed: header\na.c:13:1: missed: between\na.c:16:1: missed: after";
    assert_eq!(joined(&mut profile, remarks), ["between; header"]);
}

#[test]
fn a_temporary_goes_to_any_loop_around_it_or_else_the_function() {
    let mut profile = profile(&[("m.f90", 5, 9, false)]);
    profile.runs[0].nodes[0].lines = vec![Lines::new("m.f90", 1, 30)];
    let remarks = "m.f90:7:3: Warning: Creating array temporary at (1)\n\
        At line 20 of file m.f90\nFortran runtime warning: An array temporary was created";
    assert_eq!(
        joined(&mut profile, remarks),
        ["An array temporary was created", "Creating array temporary"]
    );
}

#[test]
fn a_log_saved_as_utf_16_reads_the_same() {
    let text = "\u{feff}a.c:10:1: missed: inner\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes);
    assert_eq!(
        joined(
            &mut profile(&[("a.c", 10, 11, true)]),
            text.collect::<Vec<_>>()
        ),
        ["", "inner"]
    );
}

#[test]
fn a_path_without_remarks_is_an_error() {
    let folder = TempDir::new().unwrap();
    let error = |name| {
        attach(&mut profile(&[]), &folder.path().join(name))
            .unwrap_err()
            .to_string()
    };
    fs::write(folder.path().join("log"), "make: Nothing to be done").unwrap();
    assert!(error("log").contains("no remark on vectorization"));
    assert!(error("missing").contains("cannot read"));
}

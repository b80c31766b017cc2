use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use perf_advisor::internals::{Clues, Lookup, Pattern, Sources, Span, public_path};
use perf_advisor::profile::Lines;
use proptest::prelude::*;
use tempfile::TempDir;

const FLUX: &str = include_str!("../../fixtures/sources/omp/flux.cpp");
const SERIAL_FLUX: &str = include_str!("../../fixtures/sources/serial/flux.cpp");
const ADVECT: &str = include_str!("../../fixtures/sources/fortran/advect.F90");
const SMOOTH: &str = include_str!("../../fixtures/sources/fortran/smooth.f");
const SUM: &str =
    "int sum(int n) {\n  int s = 0;\n  for (int i = 0; i < n; i++)\n    s += i;\n  return s;\n}\n";
const OUTLINED: &str = "hydro::flux(hydro::Grid&, int) [clone .extracted]";

fn memory(files: &[(&str, &str)]) -> Sources {
    Sources::in_memory(
        files
            .iter()
            .map(|&(path, text)| (path.into(), text.into()))
            .collect(),
    )
}

pub fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (path, text) in files {
        let path = folder.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

pub fn under(root: &Path) -> Sources {
    Sources::new(vec![root.to_owned()], Vec::new()).unwrap()
}

pub fn clues(function: &str) -> Clues<'_> {
    Clues {
        function,
        uses_openmp: false,
        ..Clues::default()
    }
}

pub fn found(lookup: Lookup) -> Span {
    match lookup {
        Lookup::Found(span) => span,
        other => panic!("{other:?}"),
    }
}

fn shown(lookup: Lookup) -> String {
    match lookup {
        Lookup::Found(span) => format!("{span:?}"),
        Lookup::Ambiguous(paths) => paths.join(" or "),
        Lookup::Changed(path) => format!("changed {path}"),
        Lookup::Missing => "missing".into(),
    }
}

fn loop_at(sources: &Sources, path: &str, start: u32, end: u32, function: &str) -> String {
    shown(sources.find_loop(&Lines::new(path, start, end), clues(function)))
}

fn function(sources: &Sources, name: &str) -> String {
    shown(sources.find_function(None, clues(name)))
}

#[test]
fn the_pragma_tells_a_file_from_its_serial_copy() {
    let both = memory(&[("omp/flux.cpp", FLUX), ("serial/flux.cpp", SERIAL_FLUX)]);
    assert_eq!(
        loop_at(&both, "flux.cpp", 11, 15, OUTLINED),
        "omp/flux.cpp:11-15"
    );
    assert_eq!(
        loop_at(&both, "flux.cpp", 14, 15, ".omp_outlined."),
        "omp/flux.cpp:11-15"
    );
    assert_eq!(function(&both, OUTLINED), "omp/flux.cpp:9-24");
    assert_eq!(
        loop_at(&both, "flux.cpp", 14, 15, "hydro::flux"),
        "omp/flux.cpp or serial/flux.cpp"
    );
    let threaded = Clues {
        function: "hydro::flux",
        uses_openmp: true,
        ..Clues::default()
    };
    assert_eq!(
        shown(both.find_line(&Lines::line("flux.cpp", 15), threaded)),
        "omp/flux.cpp:15-15"
    );
    let serial = memory(&[("flux.cpp", SERIAL_FLUX)]);
    assert_eq!(
        loop_at(&serial, "flux.cpp", 14, 15, OUTLINED),
        "changed flux.cpp"
    );
}

#[test]
fn the_longest_tail_wins_even_if_that_file_changed() {
    let sources = memory(&[
        ("a/sum.c", SUM),
        ("b/sum.c", SUM),
        ("c/sum.c", &format!("\n\n\n\n{SUM}")),
    ]);
    assert_eq!(
        loop_at(&sources, "/far/away/x/../b/sum.c", 4, 4, "sum"),
        "b/sum.c:3-4"
    );
    assert_eq!(
        loop_at(&sources, "/far/away/c/sum.c", 3, 4, "sum"),
        "changed c/sum.c"
    );
    assert_eq!(
        loop_at(&sources, "/far/away/sum.c", 3, 4, "sum"),
        "a/sum.c or b/sum.c"
    );
    assert_eq!(
        loop_at(&sources, "a/sum.c", 3, 40, "sum"),
        "changed a/sum.c"
    );
}

#[test]
fn compile_commands_and_the_path_map_settle_a_tie() {
    let commands = r#"[{"directory": "/elsewhere/build", "file": "../b/sum.c", "command": "cc"}]"#;
    let root = folder(&[
        ("a/sum.c", SUM),
        ("b/sum.c", SUM),
        ("build/compile_commands.json", commands),
    ]);
    assert_eq!(function(&under(root.path()), "sum"), "b/sum.c:1-6");
    let map = vec![(
        "/far".to_owned(),
        root.path().join("a").display().to_string(),
    )];
    let mapped = Sources::new(vec![root.path().into()], map).unwrap();
    assert_eq!(loop_at(&mapped, "/far/sum.c", 3, 4, "sum"), "a/sum.c:3-4");
    assert_eq!(
        loop_at(&mapped, "/farther/sum.c", 3, 4, "sum"),
        "b/sum.c:3-4"
    );
}

#[test]
fn sharing_a_base_name_is_not_enough() {
    let main = SUM.replace("sum", "main");
    let sources = memory(&[("tools/main.c", &main), ("sum.c", SUM), ("stdlib.h", SUM)]);
    assert_eq!(
        loop_at(&sources, "/far/solver/main.c", 3, 4, "main"),
        "missing"
    );
    assert_eq!(loop_at(&sources, "main.c", 3, 4, "relax"), "missing");
    assert_eq!(
        loop_at(&sources, "main.c", 2, 2, "main"),
        "changed tools/main.c"
    );
    assert_eq!(loop_at(&sources, "/far/sum.c", 3, 4, "relax"), "missing");
    for header in [
        "/usr/include/stdlib.h",
        "/sw/bin/../lib/gcc/12/../../../include/c++/12/stdlib.h",
    ] {
        assert_eq!(loop_at(&sources, header, 3, 4, "sum"), "missing");
        assert_eq!(
            shown(sources.find_function(Some(&Lines::line(header, 1)), clues("sum"))),
            "missing"
        );
    }
    assert_eq!(function(&sources, "std::sum(int)"), "missing");
}

#[test]
fn lines_in_another_function_must_be_inlined_ones() {
    let sources = memory(&[("flux.cpp", FLUX)]);
    let line = |path, line| shown(sources.find_line(&Lines::line(path, line), clues(OUTLINED)));
    assert_eq!(line("flux.cpp", 6), "flux.cpp:6-6");
    assert_eq!(line("flux.cpp", 33), "changed flux.cpp");
    assert_eq!(line("flux.cpp", 10), "changed flux.cpp");
    assert_eq!(
        loop_at(&sources, "flux.cpp", 6, 15, OUTLINED),
        "flux.cpp:11-16"
    );
}

#[test]
fn a_loop_can_be_a_lambda_or_array_syntax() {
    let sources = memory(&[("flux.cpp", FLUX), ("advect.F90", ADVECT)]);
    assert_eq!(
        loop_at(&sources, "flux.cpp", 33, 36, ".omp_outlined.#0x44e700"),
        "flux.cpp:33-36"
    );
    assert_eq!(
        loop_at(&sources, "flux.cpp", 33, 35, ".omp_outlined.#0x44e700"),
        "flux.cpp:33-35"
    );
    assert_eq!(
        loop_at(&sources, "advect.F90", 27, 27, "__transport_MOD_advect"),
        "advect.F90:27-27"
    );
}

#[test]
fn an_envelope_is_narrowed_to_the_loop_that_ends_it() {
    let sources = memory(&[("advect.F90", ADVECT), ("flux.cpp", FLUX)]);
    let name = "transport_mp_advect_.DIR.OMP.PARALLEL.2";
    for start in [9, 11] {
        assert_eq!(
            loop_at(&sources, "advect.F90", start, 22, name),
            "advect.F90:17-22"
        );
    }
    assert_eq!(
        loop_at(&sources, "advect.F90", 20, 22, name),
        "advect.F90:19-22"
    );
    assert_eq!(
        loop_at(&sources, "flux.cpp", 11, 22, OUTLINED),
        "flux.cpp:20-22"
    );
}

#[test]
fn functions_are_found_by_name() {
    let sources = memory(&[
        ("flux.cpp", FLUX),
        ("advect.F90", ADVECT),
        ("smooth.f", SMOOTH),
    ]);
    for (name, place) in [
        ("hydro::flux(double*)", "flux.cpp:26-28"),
        ("hydro::flux(hydro::Gri...", "flux.cpp"),
        ("hydro::flux(hydro::Grid&, in...", "flux.cpp:9-24"),
        (
            "hydro::flux(hydro::Grid&, int) [clone ._omp_fn.0]",
            "flux.cpp:11-17",
        ),
        (
            "hydro::flux(hydro::Grid&, int) [clone ._omp_fn.1]",
            "flux.cpp:18-23",
        ),
        (
            "hydro::flux(hydro::Grid&, int) [clone ._omp_fn.7]",
            "flux.cpp:9-24",
        ),
        (
            "hydro::Solver<Seq>::scatter(Grid&) const::{lambda(int)#1}::operator()(int) const",
            "flux.cpp:31-38",
        ),
        ("other::flux(double*)", "missing"),
        ("limit", "missing"),
        ("__transport_MOD_advect", "advect.F90:7-28"),
        ("__transport_MOD_advect._omp_fn.0", "advect.F90:9-26"),
        ("__other_MOD_advect", "missing"),
        ("MAIN__", "advect.F90:31-33"),
        ("smooth_", "smooth.f:2-16"),
        ("smooth_._omp_fn.0", "smooth.f:5-12"),
        ("relax_", "missing"),
        (".omp_outlined.", "missing"),
    ] {
        assert_eq!(function(&sources, name), place, "{name}");
    }
}

#[test]
fn a_function_that_moved_is_still_found() {
    let sources = memory(&[("flux.cpp", FLUX)]);
    let at = |line, name| {
        shown(sources.find_function(Some(&Lines::line("flux.cpp", line)), clues(name)))
    };
    assert_eq!(at(400, "hydro::flux(double*)"), "flux.cpp:26-28");
    assert_eq!(at(18, ".omp_outlined."), "flux.cpp:18-23");
}

#[test]
fn fixed_form_loops_share_labels() {
    let sources = memory(&[("smooth.f", SMOOTH)]);
    let line = |line| found(sources.find_line(&Lines::line("smooth.f", line), clues("smooth_")));
    assert_eq!(
        format!("{:?}", line(11).enclosing_nest()),
        "Some(smooth.f:5-12)"
    );
    assert_eq!(line(11).enclosing_loop().unwrap().start_line, 8);
    assert_eq!(
        format!("{:?}", line(14).enclosing_loop()),
        "Some(smooth.f:13-14)"
    );
    assert_eq!(line(15).enclosing_loop(), None);
    let code = line(15).enclosing_function().unwrap().code().to_owned();
    assert!(code.contains("C$OMP+PRIVATE") && !code.contains("mean"));
}

#[test]
fn patterns_match_code_and_pragmas_but_no_comment() {
    let span = found(memory(&[("flux.cpp", FLUX)]).find_function(None, clues(OUTLINED)));
    let matches = |pattern| format!("{:?}", span.matches(&Pattern::trusted(pattern)));
    assert_eq!(matches("omp atomic"), "[flux.cpp:21-21]");
    assert_eq!(matches(r"collapse\(|simd"), "[flux.cpp:11-12]");
    assert!(span.text().contains("not an omp atomic") && span.text().ends_with("\n}"));
}

#[test]
fn the_preprocessor_and_literals_hide_no_function() {
    let text = "#if 0\nvoid f() {}\n#endif\nconst char *s = R\"x(/* \" )x\", c = '\"', *u = \"//\";\n\
        #ifdef A\nvoid f(int a) {\n#else\nvoid f() {\n#endif\n  g(1'000); // (\n}\n\
        struct V { V() : x(0) {} double &operator [] (int i) { return x; } };\n";
    let sources = memory(&[("f.cpp", text)]);
    assert_eq!(function(&sources, "f(int)"), "f.cpp:6-11");
    assert_eq!(function(&sources, "V::operator[](int)"), "f.cpp:12-12");
    assert_eq!(function(&sources, "V::V()"), "f.cpp:12-12");
}

#[test]
fn line_ends_and_foreign_bytes_change_nothing() {
    let root = folder(&[]);
    let text = SUM.replace('\n', "\r\n");
    fs::write(
        root.path().join("sum.c"),
        [b"\xef\xbb\xbf/* caf\xe9 */", text.as_bytes()].concat(),
    )
    .unwrap();
    let span = found(under(root.path()).find_loop(&Lines::line("sum.c", 4), clues("sum")));
    assert_eq!(span.text(), "  for (int i = 0; i < n; i++)\n    s += i;");
}

#[test]
fn nothing_outside_the_roots_is_read() {
    let outer = folder(&[
        ("secret/sum.c", SUM),
        ("root/odd\n[name] é/ok.c", "void ok() {}"),
    ]);
    let root = outer.path().join("root");
    symlink("../secret", root.join("folder")).unwrap();
    symlink("../secret/sum.c", root.join("sum.c")).unwrap();
    symlink(".", root.join("loop")).unwrap();
    let _socket = std::os::unix::net::UnixListener::bind(root.join("socket.c")).unwrap();
    let sources = under(&root);
    for path in ["sum.c", "folder/sum.c", "../secret/sum.c", "socket.c"] {
        assert_eq!(
            loop_at(&sources, root.join(path).to_str().unwrap(), 3, 4, "sum"),
            "missing"
        );
    }
    assert_eq!(function(&sources, "sum"), "missing");
    assert_eq!(function(&sources, "ok"), "odd\n[name] é/ok.c:1-1");
}

#[test]
fn paths_are_relative_to_the_repository_and_roots_may_overlap() {
    let top = folder(&[
        (".git/HEAD", ""),
        ("src/sum.c", SUM),
        ("venv/pyvenv.cfg", ""),
        ("venv/sum.c", SUM),
    ]);
    let sources =
        Sources::new(vec![top.path().join("src"), top.path().into()], Vec::new()).unwrap();
    assert_eq!(function(&sources, "sum"), "src/sum.c:1-6");
    for root in ["absent", "src/sum.c"] {
        let error = Sources::new(vec![top.path().join(root)], Vec::new())
            .err()
            .unwrap();
        assert!(error.to_string().contains(root));
    }
    assert_eq!(function(&Sources::none(), "sum"), "missing");
}

#[test]
fn public_paths_name_no_user() {
    for (reported, public) in [
        ("src/a.c", "src/a.c"),
        ("/usr/include/c++/12/cmath", "/usr/include/c++/12/cmath"),
        ("/home/ada/app/src/omp/a.c", "src/omp/a.c"),
        ("/home/ada/src/ada-runs/a.c", "a.c"),
        ("/lustre/p12/ada/a.c", "a.c"),
        ("gpfs/work/ada/a.c", "a.c"),
        ("../../ada/a.c", "a.c"),
        ("~ada/a.c", "a.c"),
        ("C:\\Users\\ada\\a.c", "a.c"),
        ("", ""),
    ] {
        assert_eq!(public_path(reported), public);
    }
}

proptest! {
    #![proptest_config(crate::fixed_cases(300))]

    #[test]
    fn a_damaged_file_gives_only_spans_within_it(
        file in 0..3usize,
        edits in prop::collection::vec((any::<prop::sample::Index>(), r#"(/\*|//|#if 0|#else|#endif|!\$omp|R"|[\n\r\\&'"{}()é!C ]){0,4}"#), 0..6),
        start in 0..45u32,
        length in prop_oneof![0..20u32, Just(u32::MAX)],
    ) {
        let (path, text, name) = [("a.cpp", FLUX, OUTLINED), ("a.f90", ADVECT, "advect_._omp_fn.0"), ("a.f", SMOOTH, "smooth_")][file];
        let mut text = text.to_owned();
        for (at, insert) in edits {
            text.insert_str(text.floor_char_boundary(at.index(text.len())), &insert);
        }
        let (sources, region) = (memory(&[(path, &text)]), Lines::new(path, start, start.saturating_add(length)));
        for lookup in [sources.find_loop(&region, clues(name)), sources.find_function(Some(&region), clues(name))] {
            if let Lookup::Found(span) = lookup {
                prop_assert!(1 <= span.start_line && span.start_line <= span.end_line);
                prop_assert!(span.end_line as usize <= text.lines().count());
                prop_assert_eq!(span.code().len(), span.text().len());
            }
        }
    }
}

#[test]
fn a_header_outside_the_root_is_not_taken_for_its_namesake() {
    let other = SUM.replace("sum", "count");
    let tree = folder(&[
        ("app/include/utils.h", &other),
        ("copy/include/utils.h", &other),
        ("library/include/utils.h", SUM),
    ]);
    let sources = under(&tree.path().join("app"));
    let lookup = |folder: &str| {
        let recorded = tree.path().join(folder).join("include/utils.h");
        loop_at(&sources, recorded.to_str().unwrap(), 3, 4, "main")
    };
    assert_eq!(lookup("library"), "missing");
    assert_eq!(lookup("copy"), "include/utils.h:3-4");
}

#[test]
fn a_header_counts_only_if_the_profiled_function_can_reach_its_code() {
    let lookup = |body: &str, helpers: &str| {
        let main =
            format!("int main() {{\n  return {body};\n}}\nint unrelated() {{ return sum(1); }}\n");
        let sources = memory(&[
            ("src/main.cpp", &main),
            ("include/util/sum.h", SUM),
            ("include/more.h", helpers),
        ]);
        loop_at(&sources, "/far/dep/include/util/sum.h", 3, 4, "main")
    };
    let found = "include/util/sum.h:3-4";
    assert_eq!(lookup("mix(9)", ""), "missing");
    assert_eq!(lookup("sum(9)", ""), found);
    assert_eq!(
        lookup("mean(9)", "int mean(int n) { return sum(n) / n; }"),
        found
    );
    assert_eq!(lookup("TOTAL(9)", "#define TOTAL(n) sum(n)"), found);
    assert_eq!(
        lookup("a * b", "int operator*(V a, V b) { return sum(a.n); }"),
        found
    );
}

#[test]
fn another_checkout_is_not_linked_while_the_profiled_one_is_there_and_differs() {
    let tree = folder(&[
        ("a/sum.c", SUM),
        ("b/sum.c", &SUM.replace("+=", "+= 2 *")),
        ("c/sum.c", SUM),
    ]);
    let recorded = tree.path().join("a/sum.c").display().to_string();
    let lookup = |root| loop_at(&under(&tree.path().join(root)), &recorded, 3, 4, "sum");
    assert_eq!([lookup("b"), lookup("c")], ["changed sum.c", "sum.c:3-4"]);
}

#[test]
fn a_call_tree_leads_to_the_line_that_calls_the_library() {
    let report = "\
# Overhead  Command  Shared Object  Symbol
    60.00%  app      libc.so.6      [.] __GI___libc_write
            |
            ---__GI___libc_write
               _IO_new_file_sync
               __GI__IO_fflush
               save
               main

    40.00%  app      app            [.] solve
";
    let source = "void save(FILE *out) {\n  fwrite(&x, 8, 1, out);\n  fflush(out);\n}\n";
    let project = crate::project::Project::new()
        .with("report.txt", report)
        .with("log.c", source);
    let advice = project.advice(&["report.txt"]);
    assert_eq!(advice["findings"][0]["locations"][0]["label"], "log.c:3");
}

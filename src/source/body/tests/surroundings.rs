//! Loops whose meaning hangs on headers, modules, types, scopes and the code after them.

use super::*;

/// `code` is a header, then `|`, then the body of a loop over `i`.
fn with_header(path: &str, code: &str) -> String {
    let (header, statements) = code.split_once('|').unwrap();
    let text = format!(
        "#include <math.h>\n#include \"lib/all.h\"\ndouble a[99], b[99];\nvoid f(int n, int k) {{\ndouble t;\n\
         for (int i = 1; i < n; i++) {{ HERE\n{statements}\n}}\n}}"
    );
    let files = [
        (path, &*text),
        ("include/lib/all.h", "#include \"inner.h\"\n"),
        ("include/lib/inner.h", header),
    ];
    verdict(body_among(&files, Focus::Loop).expect(code))
}

#[test]
fn the_macros_of_headers_are_read() {
    let cases = [
        ("#define LEFT a[i - 1]|a[i] = LEFT;", "unread"),
        (
            "#define LEFT a[i - 1]\n#define TWICE (2 * LEFT)|a[i] = TWICE;",
            "unread",
        ),
        ("#define FIRST (*a)|a[i] = FIRST;", "unread"),
        (
            "#define OLD (t + 1)|a[i] = OLD; t = b[i];",
            "unread lastprivate(t)",
        ),
        ("#define CELL s.x|CELL = b[i];", "unread"),
        ("#define last all[i - 1]|a[i] = s.last;", "unread"),
        (
            "#include \"made_by_cmake.h\"|a[i] = norm(i);",
            "unknown-type",
        ),
        ("#include \"made_by_cmake.h\"|a[i] = fabs(b[i]);", "none"),
        ("#define NEXT count++|a[i] = NEXT;", "unread"),
        ("#define MAX(x, y) a[i - 1]|a[i] = MAX(1, 2);", "unread"),
        ("double norm(int i);|a[i] = norm(i);", "unread"),
        (
            "inline double norm(int i) { return a[i - 1]; }|a[i] = norm(i);",
            "unread",
        ),
        ("#include \"made_by_cmake.h\"|a[i] = LEFT;", "unknown-type"),
        ("#include \"made_by_cmake.h\"|a[i] = b[i];", "none"),
        (
            "#include \"made_by_cmake.h\"\nextern double dt;|a[i] = dt;",
            "none",
        ),
        (
            "#define MAX(x, y) ((x) >= (y) ? (x) : (y))|a[i] = MAX(b[i], 0);",
            "none",
        ),
        (
            "inline double min(double x, double y) { return x < y ? x : y; }|a[i] = min(b[i], 0);",
            "none",
        ),
        (
            "#define STEP (1. * k / sqrt(n))|a[i] = STEP * M_PI;",
            "none",
        ),
        ("#define A B\n#define B A|a[i] = A;", "none"),
    ];
    check(&cases, |code| with_header("a.c", code));
    check(&cases, |code| with_header("a.cpp", code));
}

#[test]
fn only_plain_types_have_plain_operators() {
    let cases = [
        (
            "typedef double real; real u[9], sum;|sum += u[i];",
            "none reduction(+:sum)",
        ),
        (
            "#define REAL float\nusing Row = std::vector<REAL>; std::vector<Row> u;|u[i][k] = 0;",
            "none",
        ),
        (
            "struct P { double x, v[3]; }; P u[9];|u[i].v[k] += 1;",
            "none",
        ),
        (
            "typedef struct { double x; } P; P u[9];|auto &e = u[i]; auto d = e.x * 2; e.x = d;",
            "none",
        ),
        (
            "struct P { double x; }; P u[9];|P e = u[i]; u[i] = e;",
            "none",
        ),
        (
            "struct P { double x; }; P u[9], sum;|sum += u[i];",
            "unknown-type",
        ),
        (
            "struct P { double x; }; P u[9];|a[i] = u[i] * u[i];",
            "unknown-type",
        ),
        (
            "struct P { P &operator=(double); }; P u[9];|u[i] = 1;",
            "unknown-type",
        ),
        (
            "struct Ring { double &operator[](int); }; Ring u;|u[i] = 1;",
            "unknown-type",
        ),
        (
            "typedef std::map<int, int> Table; Table u;|u[i] = 1;",
            "unknown-type",
        ),
        (
            "struct P { std::vector<bool> seen; }; P u;|u.seen[i] = 1;",
            "unknown-type",
        ),
        ("ring::vector<double> u;|u[i] = 1;", "unknown-type"),
        (
            "struct P { double x, length(); }; P u[9];|u[i].x = u[i - 1].length();",
            "call",
        ),
        (
            "struct M { double length(int); }; M mesh;|a[i] = mesh.length(i);",
            "call",
        ),
        (
            "std::vector<std::vector<int>> u;|for (int j = 0; j < u[0].size(); j++) u[i][j] = 0;",
            "none",
        ),
        (
            "std::normal_distribution<> norm; int seed;|a[i] = norm(seed);",
            "unknown-type",
        ),
        (
            "std::complex<double> u[9];|a[i] = std::norm(u[i]);",
            "overlap",
        ),
        (
            "struct P { P(); double x; };|P drawn; a[i] = drawn.x;",
            "unknown-type",
        ),
        (
            "struct P { P() = default; double x; };|P e; e.x = 1; a[i] = e.x;",
            "none",
        ),
        ("Taped u[9];|u[i] = u[i] * 2;", "unknown-type"),
        ("double *at;|at += k;", "second-counter"),
    ];
    check(&cases, |code| with_header("a.cpp", code));
}

#[test]
fn a_narrow_type_gives_two_iterations_one_subscript() {
    let cases = [
        ("|a[(unsigned char)i] += 1;", "scatter"),
        ("|a[static_cast<uint16_t>(i)] += 1;", "scatter"),
        ("|a[short(i)] += 1;", "scatter"),
        ("typedef uint8_t byte;|byte o = i; a[o] += 1;", "scatter"),
        ("|a[(int)(float)i] += 1;", "scatter"),
        (
            "extern double ratio;|int o = i * ratio; a[o] += 1;",
            "scatter",
        ),
        ("|size_t wide = i; a[(unsigned)wide] += 1;", "subscripts"),
        ("|a[(index_t)i] += 1;", "subscripts"),
        ("typedef long index_t;|a[(index_t)i] += 1;", "none"),
        ("|unsigned o = i; a[o] = (char)i;", "none"),
    ];
    check(&cases, |code| with_header("a.cpp", code));
}

#[test]
fn a_macro_or_function_that_works_out_a_subscript_is_no_scatter() {
    let cases = [
        ("#define AT(x) (2 * (x))|a[AT(i)] += 1;", "subscripts"),
        ("|int o = cell(i, k); a[o] = a[o + 1];", "subscripts"),
        ("int col[9];|a[cell(col[i], k)] += 1;", "scatter"),
    ];
    check(&cases, |code| with_header("a.c", code));
}

#[test]
fn a_stride_must_be_shown_to_be_positive() {
    let cases = [
        ("|a[i * k] += 1;", "stride"),
        (
            "|for (int j = 0; j < n; j++) a[i * (n + k) + j] = 0;",
            "stride",
        ),
        (
            "|a[i * k] += 1; for (int j = 0; j < k; j++) b[i * k + j] = 0;",
            "stride",
        ),
        ("#define W (4 - 4)|a[i * W] += 1;", "stride"),
        ("|a[i] = b[i * k];", "none"),
        ("|a[i * n + k] += 1;", "none"),
        ("|for (int j = 0; j < k; j++) a[i * k + j] = 0;", "none"),
        ("#define H 2\n#define W (H + 8)|a[i * W + k] += 1;", "none"),
        (
            "enum { H = 2 };|for (int j = 0; j < k; j++) a[i * (k + 2 * H) + j] = 0;",
            "none",
        ),
    ];
    check(&cases, |code| with_header("a.c", code));
}

#[test]
fn rows_behind_pointers_may_overlap() {
    let cases = [
        ("double **u;|u[i][k] = 0;", "overlap"),
        ("double *u[9];|u[k][i] = u[k - 1][i + 1];", "overlap"),
        (
            "typedef double *row; row u[9];|double *r = u[i]; r[k] = 0;",
            "overlap",
        ),
        (
            "struct P { double *v; }; struct P u[9];|u[i].v[k] = 0;",
            "overlap",
        ),
        (
            "double **restrict u, **restrict v;|u[k][i] = v[k][i + 1];",
            "overlap",
        ),
        ("|double *r[2] = {a, a}; r[0][i] = r[1][i - 1];", "pointer"),
        (
            "struct P { double *in, *out; } s;|*(s.out + i) = *(s.in + (i - 1));",
            "overlap",
        ),
        (
            "union P { long x; double y; } u[9];|u[i].x = u[i - 1].y;",
            "overlap",
        ),
        ("|double *r = k + a; r[i] = a[i - 1];", "overlap"),
        ("double **u;|u[k][i] *= 2;", "none"),
        ("extern double (*u)[9];|u[i][k] = 0;", "none"),
        (
            "struct P { double v[3]; }; struct P *u;|u[i].v[k] = 0;",
            "none",
        ),
    ];
    check(&cases, |code| with_header("a.c", code));
    let rows = in_c(
        "a.c",
        "double **r;\nfor (int i = 0; i < n; i++) r[i][col[k]] = 0; HERE",
        Focus::Loop,
    );
    assert_eq!(rows.around.unwrap().overlapping_arrays[0], "r[i]");
}

#[test]
fn a_branch_of_the_preprocessor_shows_nothing() {
    let cases = [
        (
            "#ifdef A\nj = i - 1;\n#else\nj = i;\n#endif\na[i] = a[j];",
            "unread private(j)",
        ),
        (
            "#ifdef A\nt = b[i];\n#endif\na[i] = t; t = c[i];",
            "unread private(t)",
        ),
        ("#ifdef DEBUG\nprintf(\"x\");\n#endif\na[i] = 0;", "unread"),
        (
            "#ifdef DEBUG\nc[i] = 0;\n#endif\na[i] = a[i - 1];",
            "recurrence",
        ),
        ("a[i] = 0;\n#include \"step.inc\"", "unread"),
        ("#if 0\na[i] = a[i - 1];\n#else\na[i] = 0;\n#endif", "none"),
        (
            "#ifdef _OPENMP\n#pragma omp simd\n#endif\nfor (int l = 0; l < m; l++) u[i][l] = 0;",
            "none",
        ),
    ];
    check(&cases, |code| verdict(over_i(code)));
    let either = "#ifdef HEAP\ndouble *y = a;\n#else\ndouble y[99];\n#endif\nfor (int i = 1; i < n; i++) y[i] = a[i - 1]; HERE";
    assert_eq!(verdict(in_c("a.c", either, Focus::Loop)), "overlap");
    let around = "#ifdef A\nfor (int i = 1; i < n; i++) a[i] = 0; HERE\n#endif";
    assert_eq!(verdict(in_c("a.c", around, Focus::Loop)), "none");
}

#[test]
fn a_name_means_the_variable_of_its_own_scope() {
    let cases = [
        (
            "{ double t = b[i]; c[i] = t; } a[i] = t; t = b[i];",
            "previous",
        ),
        (
            "{ double t = b[i]; c[i] = t; } t += b[i];",
            "none reduction(+:t)",
        ),
        ("{ double a[2]; a[0] = 1; } a[i] = a[i - 1];", "recurrence"),
        (
            "j = k; { int j = i; b[j] = 0; } a[j] += 1;",
            "shared-sum private(j)",
        ),
        ("{ int i = col[k]; a[i] += 1; }", "shared-sum"),
        (
            "for (int i = 0; i < m; i++) w[i] += 1; a[i] = 0;",
            "shared-sum",
        ),
    ];
    check(&cases, |code| verdict(over_i(code)));
    let cases = [
        (
            "struct G { double *x; void f(double *x, int n) {\nfor (int i = 0; i < n; i++) this->x[i] = x[i]; HERE\n} };",
            "overlap",
        ),
        (
            "void f(double *x, const double &pivot, int n) {\nfor (int i = 0; i < n; i++) x[i] /= pivot; HERE\n}",
            "overlap",
        ),
        (
            "void f(std::span<std::array<int, 3>> x, std::span<std::array<int, 3>> y) {\nfor (int i = 1; i < 9; i++) x[i][0] = y[i - 1][0]; HERE\n}",
            "overlap",
        ),
        (
            "void f(double *x, double (*max)(int)) {\nfor (int i = 0; i < 9; i++) x[i] = max(i); HERE\n}",
            "unknown-type",
        ),
        (
            "template <class T> void f(T *x, int n) {\nfor (int i = 0; i < n; i++) x[i] *= 2; HERE\n}",
            "unknown-type",
        ),
    ];
    check(&cases, |code| {
        verdict(body("a.cpp", code, Focus::Loop).unwrap())
    });
}

#[test]
fn what_is_used_after_the_loop_keeps_its_last_value() {
    let cases = [
        ("a[j] = 0;|c[0] = j;", "none lastprivate(j)"),
        (
            "a[j] = 0;|if (k) goto on;\nj = 0;\non: c[0] = j;",
            "none lastprivate(j)",
        ),
        ("a[j] = 0;|std::cout << j;", "none lastprivate(j)"),
        (
            "a[j] = 0;|for (; j < m; j++) a[j] = 1;",
            "none lastprivate(j)",
        ),
        (
            "a[j] = 0;|for (at = 0; at < m; at++) j = 1;\nc[0] = j;",
            "none lastprivate(j)",
        ),
        (
            "a[j] = 0;|\n#ifdef A\nj = 0;\n#endif\nc[0] = j;",
            "none lastprivate(j)",
        ),
        ("a[j] = 0;|for (j = 0; j < m; j++) a[j] = 1;", "none"),
        ("a[j] = 0;|if (k) j = 1; else j = 2;\nc[0] = j;", "none"),
        (
            "for (at = 0; at < m; at++) u[j][at] = 0;|c[0] = at;",
            "none lastprivate(at)",
        ),
        (
            "if (b[j] > 0) for (at = 0; at < m; at++) u[j][at] = 0;|c[0] = at;",
            "last-value lastprivate(at)",
        ),
        (
            "a[j] = at; for (at = 0; at < j; at++) u[j][at] = 0;|",
            "unread private(at)",
        ),
    ];
    check(&cases, |code| {
        let code = format!(
            "for (j = 0; j < n; j++) {{ HERE\n{}",
            code.replace('|', "\n}\n")
        );
        verdict(in_c("a.cpp", &code, Focus::Loop))
    });
    let cases = [
        (
            "call show\ncontains\nsubroutine show\nprint *, i\nend subroutine",
            "none lastprivate(i)",
        ),
        ("print *, I", "none lastprivate(i)"),
        ("do i = 1, n\nb(i) = 0\nend do", "none"),
    ];
    check(&cases, |code| {
        verdict(in_fortran(
            &format!("do i = 1, n HERE\na(i) = 0\nend do\n{code}"),
            Focus::Loop,
        ))
    });
}

#[test]
fn fortran_takes_only_a_declared_array_for_one() {
    let cases = [
        ("|a(i) = outside(i)", "unknown-type"),
        ("|a(i) = clamp(i)", "unknown-type"),
        ("use library|a(i) = flux(i)", "unknown-type"),
        ("use library|a(i) = g%flux(i)", "unknown-type"),
        ("procedure(real), pointer :: p|a(i) = p(i)", "call"),
        ("use own|a(i) = norm(i)", "unread"),
        ("use own|total = total + cells(i)", "unknown-type"),
        ("use own|a(i) = view(i - 1)", "overlap"),
        ("integer(1) :: k|k = i\na(k) = 0", "scatter private(k)"),
        (
            "real t|block\nreal t\nt = 1\nend block\na(i) = t\nt = i",
            "previous",
        ),
        ("use own|a(i) = cells(i)%mass * depth(i)", "none"),
        ("use own|a(i) = cells(i)%norm(2)", "none"),
        ("real, target :: b(:)|a(i) = b(i - 1)", "overlap"),
        ("real, pointer :: t|t = i\na(i) = t", "pointer"),
        ("real :: t = 0|t = i\na(i) = t", "none lastprivate(t)"),
        ("integer near(3)|a(i + near) = 0", "scatter"),
        ("|a(i) = i .draw. n", "unread"),
        ("include 'sizes.h'|a(i) = table(i)", "none"),
        (
            "common /c/ table(9), t|t = table(i)\na(i) = t",
            "none lastprivate(t)",
        ),
    ];
    let own = "module own\nuse state\ntype cell\nreal :: mass, norm(3)\nend type\ntype(cell) :: cells(9), total\nreal, pointer :: view(:)\n\
        contains\nreal function norm(i)\nend function\nend module\n";
    check(&cases, |code| {
        let code = code.replace('|', "\nreal, target :: a(n)\ninteger i\ndo i = 2, n HERE\n");
        let text = format!("subroutine f(a, b, n)\n{code}\nend do\nend subroutine\n");
        let files = [
            ("a.f90", &*text),
            ("own.f90", own),
            ("state.f90", STATE),
            ("sizes.h", "real table(9) ! by row\n"),
        ];
        verdict(body_among(&files, Focus::Threads).expect(&code))
    });
}

#[test]
fn a_variable_whose_address_is_kept_can_be_read_unseen() {
    let code = "p = &t;\nfor (int i = 0; i < n; i++) { a[i] = *p; t = b[i]; } HERE";
    assert_eq!(
        verdict(in_c("a.c", code, Focus::Loop)),
        "pointer lastprivate(t)"
    );
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_header_is_read(header in r"(\n#define |\n#if |\n#else|\n#endif|\n#include |typedef |struct |using |auto |vector<|[\]\[()*;,=<>{}&é\x22]|[AaT1] ){0,30}") {
        with_header("a.cpp", &format!("{header}|T e = A; a[(T)i * A] = e.a;"));
    }
}

#[test]
fn a_reference_behind_an_alias_is_no_copy() {
    let cases = [
        (
            "typedef double &cell;|cell c = a[i - 1]; c = a[i];",
            "unknown-type",
        ),
        (
            "using cell = double &;|cell c = a[i - 1]; c = a[i];",
            "unknown-type",
        ),
        ("using cell = double;|cell c = a[i - 1]; c = a[i];", "none"),
    ];
    check(&cases, |code| with_header("a.cpp", code));
}

mod hidden;
mod surroundings;

use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::source::Sources;

const STATE: &str = "module state\nreal :: depth(99), now(99), old(99)\ntype field\nreal :: h(9, 9)\nend type\n\
    type(field) :: grid\ncontains\nreal function rate(i)\nend function\nend module\n";

/// Of the line that holds `HERE`, in the first of the files.
fn body_among(files: &[(&str, &str)], focus: Focus) -> Option<Body> {
    let (path, text) = files[0];
    let line = text.lines().position(|line| line.contains("HERE"))? as u32 + 1;
    let files = files
        .iter()
        .map(|&(path, text)| (path.into(), text.replace("HERE", "")));
    let sources = Sources::in_memory(files.collect());
    let span = Span::new(
        &sources.tree.load(path.as_ref())?,
        LineRange::new(line, line),
    );
    let body = sources.body(&span, focus);
    drop(sources);
    Arc::into_inner(body?)
}

fn body(path: &str, text: &str, focus: Focus) -> Option<Body> {
    body_among(&[(path, text), ("state.f90", STATE)], focus)
}

fn in_c(path: &str, code: &str, focus: Focus) -> Body {
    let text = format!(
        "double a[99], b[99], c[99], u[99][99], v[99][99], last; int col[99]; struct S {{ double *all; }};\n\
         void f(int n, int m, int k, int ld, double *p, double *q, float *x, struct S *s) {{\n\
         double t, sum, w[3]; int j, at;\n{code}\n}}"
    );
    body(path, &text, focus).expect(code)
}

fn in_fortran(code: &str, focus: Focus) -> Body {
    let text = format!(
        "subroutine f(n, k, a, b, u, p)\nuse state\ninteger :: n, k, i, j\nreal :: a(n), b(n), u(n, n), t, total, w(3)\n\
         real, pointer :: p(:)\nreal, parameter :: power = 2.5\n{code}\nend subroutine\n"
    );
    body("a.f90", &text, focus).expect(code)
}

fn over_i(statements: &str) -> Body {
    let code = format!("for (int i = 1; i < n; i++) {{ HERE\n{statements}\n}}");
    in_c("a.c", &code, Focus::Loop)
}

/// The cause if there is one, else the verdict; and then the clauses.
fn verdict(body: Body) -> String {
    let facts = body.around.expect("a loop");
    let word: &str = facts.cause.map_or(facts.dependence.into(), Into::into);
    let words = [word, &facts.reduction_clauses, &facts.private_clauses];
    let words = words.into_iter().filter(|word| !word.is_empty());
    Vec::from_iter(words).join(" ")
}

fn check<T: std::fmt::Debug + PartialEq<&'static str>>(
    cases: &[(&str, &'static str)],
    answer: impl Fn(&str) -> T,
) {
    let wrong = cases.iter().filter_map(|(code, expected)| {
        let found = answer(code);
        (found != *expected).then(|| format!("{code}\n  gives {found:?}, not {expected:?}"))
    });
    let wrong = Vec::from_iter(wrong);
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn arrays_tie_iterations_together() {
    let cases = [
        ("a[i] = a[i] + b[i - 1];", "none"),
        ("a[2 * i] = a[2 * i + 1];", "none"),
        ("a[i] = a[0];", "none"),
        ("a[i + n] = a[i];", "none"),
        ("u[k][i] = u[k - 1][i + 1];", "none"),
        ("int o = i + 1; a[o] = a[i + 1] * 2;", "none"),
        ("p[i] = q[i];", "overlap"),
        ("p[i] = x[i];", "none"),
        ("s->out[i] = s->in[i];", "overlap"),
        ("s[i].x += s[i - 1].y;", "none"),
        ("a[i] = a[i - 1] * b[i];", "recurrence"),
        ("t = a[i - 1]; a[i] = t + 1;", "recurrence private(t)"),
        ("a[i] = b[i - 1]; b[i] = a[i];", "recurrence"),
        ("double *e = &a[i]; e[0] = e[-1];", "recurrence"),
        ("c[i] = b[i - 1]; b[i] = a[i];", "order"),
        ("a[i] = c[i]; b[i] = a[i + 1];", "read-ahead"),
        ("a[i] = c[i]; a[i + 1] = b[i];", "overwrite"),
        ("a[i] = a[i + 1];", "forward"),
        ("a[i] = c[i]; b[i] = a[i - 1];", "forward"),
        ("a[i] = a[i + k];", "offset"),
        ("a[i] = a[n - i];", "mirror"),
        ("a[i] = a[k];", "fixed-element"),
        ("a[k] += b[i];", "shared-sum"),
        ("s->total += b[i];", "shared-sum"),
        ("a[col[i]] += b[i];", "scatter"),
        ("a[i / 2] = b[i];", "scatter"),
        ("a[i] = a[col[i]];", "gather"),
        ("s[i].from->load += 1;", "pointer"),
        ("struct S *e = s[i].from; e->load += 1;", "pointer"),
        ("double *e = pick(i); e[0] = 1;", "call"),
        ("w[0] = a[i]; b[i] = w[0];", "scratch"),
        ("double own[2]; own[0] = a[i]; b[i] = own[0];", "none"),
    ];
    check(&cases, |code| verdict(over_i(code)));
}

#[test]
fn variables_are_private_reduced_or_carried() {
    let cases = [
        ("t = a[i]; b[i] = t * t;", "none private(t)"),
        (
            "if (a[i] > 0) t = 1; else t = 2; b[i] = t;",
            "none private(t)",
        ),
        ("last = a[i];", "none lastprivate(last)"),
        ("sum = a[i] + sum - b[i];", "none reduction(+:sum)"),
        ("if (a[i] > 0) at++;", "none reduction(+:at)"),
        ("t = fmax(t, a[i]);", "none reduction(max:t)"),
        ("if (t > a[i]) t = a[i];", "none reduction(min:t)"),
        ("t = t > a[i] ? t : a[i];", "none reduction(max:t)"),
        ("sum = a[i] - sum;", "recurrence"),
        ("sum += a[i]; sum *= b[i];", "recurrence"),
        ("sum += a[i]; b[i] = sum;", "recurrence"),
        ("sum += sum * a[i];", "recurrence"),
        ("if (a[i] > 0) t = a[i]; b[i] = t;", "recurrence"),
        ("b[i] = a[i] - t; t = a[i];", "previous"),
        ("double d = t * 2; t = d + a[i];", "recurrence"),
        ("if (a[i] > t) { t = a[i]; at = i; }", "position"),
        ("if (a[i] > 0) b[at++] = a[i];", "packing"),
        ("at += 2; b[at] = a[i];", "second-counter"),
        ("*p++ = a[i];", "second-counter"),
        ("if (a[i] < 0) at = i;", "last-value"),
        ("a[i] = 0; i += 2;", "recurrence"),
        ("a[i] = 0; n = col[i];", "unread lastprivate(n)"),
    ];
    check(&cases, |code| verdict(over_i(code)));
}

#[test]
fn calls_and_jumps_leave_doubt() {
    let cases = [
        ("a[i] = expf(b[i]) + MAX(b[i], 0);", "none"),
        ("if (b[i] < 0) continue; a[i] = 1;", "none"),
        ("a[i] = model(b[i]);", "call"),
        ("a[i] = rand();", "random"),
        ("printf(\"%f\", a[i]);", "input-output"),
        ("if (a[i] < 0) break;", "exit"),
        (
            "for (j = 0; j < m; j++) if (u[i][j] < 0) break;",
            "none private(j)",
        ),
        ("if (a[i] < 0) goto on; b[i] = 1; on: c[i] = 2;", "jump"),
        ("__asm__(\"nop\");", "unread"),
    ];
    check(&cases, |code| verdict(over_i(code)));
}

#[test]
fn a_flat_subscript_is_taken_apart_only_where_rows_cannot_overlap() {
    let cases = [
        ("a[i * m + j] = b[(i - 1) * m + j];", "none"),
        ("a[(k * n + i) * m + j] += 1;", "none"),
        ("a[i * (m + 2) + j + 1] = a[i * (m + 2) + j];", "none"),
        ("double *row = a + i * m; row[j] = 0;", "none"),
        ("a[i * m + j] = a[(i - 1) * m + j];", "recurrence"),
        ("a[i * m + j] = a[i * m + j - 1];", "subscripts"),
        ("a[i * ld + j] = 0;", "subscripts"),
        ("a[i + j] += 1;", "subscripts"),
        ("a[j] += u[i][j];", "shared-sum"),
        ("u[i][j] = u[j][i];", "subscripts"),
    ];
    let nested = |code: &str| over_i(&format!("for (int j = 0; j < m; j++) {{ {code} }}"));
    check(&cases, |code| verdict(nested(code)));
}

#[test]
fn steps_and_directions_count() {
    let cases = [
        ("for (int i = 1; i < n; i += 2) a[i] = a[i - 1];", "none"),
        ("for (int i = n; i >= 0; i--) a[i + 1] = a[i];", "forward"),
        (
            "for (int i = n; i >= 0; i--) a[i] = a[i + 1];",
            "recurrence",
        ),
        ("for (int i = 0; i < n; i += k) a[i] = a[i + 1];", "offset"),
        ("while (s) s = s->next;", "recurrence"),
        ("while (k < n) { }", "unknown"),
        ("for (int i = 0; i < n; i++) out << a[i];", "input-output"),
        (
            "std::map<int, int> y;\nfor (int i = 0; i < n; i++) y[i] = 1;",
            "pointer",
        ),
        ("for (auto &e : a) e *= 2;", "none"),
        ("for (auto e : a) sum += e;", "none reduction(+:sum)"),
        (
            "for (int i = 1; i < n; ++i) g(i, k) = g(i - 1, k);",
            "recurrence",
        ),
        (
            "std::vector<double> y;\nfor (int i = 1; i < y.size(); ++i) y.at(i) = std::sin(y[i]);",
            "none",
        ),
    ];
    check(&cases, |code| {
        verdict(in_c("a.cpp", &format!("{code} HERE"), Focus::Loop))
    });
}

#[test]
fn fortran_is_read_alike() {
    let cases = [
        ("T = B(I)\nA(i) = t * depth(i + 1)", "none private(t)"),
        ("total = total + a(i) * b(i)", "none reduction(+:total)"),
        ("if (a(i) .gt. t) t = a(i)", "none reduction(max:t)"),
        ("a(i) = a(i - 1) + &\n 1", "recurrence"),
        ("depth(i) = depth(i - 1)", "recurrence"),
        ("grid%h(i, k) = grid%h(i, k - 1)", "none"),
        ("a(i) = p(i)", "overlap"),
        ("a(i) = rate(i)", "call"),
        ("call step(a, i)", "call"),
        ("if (a(i) < 0) stop 1", "exit"),
        ("write (*, *) a(i)", "input-output"),
        ("do 10 j = 1, n\nu(j, i) = u(j - 1, i)\n10 continue", "none"),
        (
            "if (k > 0) then\nt = 1\nelse if (k < 0) then\nt = 2\nelse\nt = 3\nend if\na(i) = t",
            "none private(t)",
        ),
        (
            "if (k > 0) then\nt = 1\nelse if (k < 0) then\nt = 2\nend if\na(i) = t",
            "recurrence",
        ),
        (
            "select case (k)\ncase (1)\na(i) = a(i - 1)\nend select",
            "recurrence",
        ),
        ("u(:, i) = u(:, i) * 2", "none"),
        ("u(:, i) = u(:, i - 1)", "recurrence"),
    ];
    let over_i = |code: &str| format!("do i = 2, n HERE\n{code}\nend do");
    check(&cases, |code| {
        verdict(in_fortran(&over_i(code), Focus::Threads))
    });
    let on_sections = in_fortran(&over_i("a(i) = sum(u(:, i))"), Focus::Loop);
    assert!(on_sections.around.is_none());
    assert_eq!(
        on_sections.arithmetic.reducing_call.unwrap(),
        "sum(u(:, i))"
    );
}

#[test]
fn threads_get_the_outermost_loop_that_they_can_share() {
    let cases = [
        ("u[i][j] = v[i - 1][j];", "i none"),
        ("u[i][j] = u[i][j - 1];", "i none"),
        ("u[i][j] = u[i - 1][j] + u[i][j - 1];", "i recurrence"),
        ("a[i] -= u[i][j] * a[col[j]];", "i gather"),
        ("a[IDX(i, j)] *= 2;", "i subscripts"),
        ("a[j] = a[j] * 2;", "j none"),
    ];
    check(&cases, |code| {
        let nest = format!(
            "for (int step = 0; step < k; step++)\nfor (int i = 1; i < n; i++)\nfor (int j = 1; j < m; j++)\n{code} HERE"
        );
        let body = in_c("a.c", &nest, Focus::Threads);
        let counter = body.around.as_ref().unwrap().counter.clone();
        format!("{counter} {}", verdict(body))
    });
}

#[test]
fn loops_are_swapped_only_where_the_order_allows_it() {
    let cases = [
        ("u[j][i] = u[j - 1][i] + v[j][i];", "Safe"),
        ("u[j][i] = u[j - 1][i] + u[j][i - 1];", "Safe"),
        ("a[j] += u[j][i];", "Safe"),
        ("u[j][i] = u[j - 1][i + 1];", "Unsafe"),
        ("p[j * n + i] = q[j * n + i];", "Overlap"),
        ("u[j][i] = model(j);", "Unknown"),
        ("t = t * u[j][i] + 1;", "Unknown"),
        ("u[j][i] = v[i][j];", "Safe transpose"),
        ("u[i][j] = 0;", ""),
    ];
    check(&cases, |code| {
        let nest = format!("for (int i = 1; i < n; i++)\nfor (int j = 1; j < m; j++)\n{code} HERE");
        let swap = in_c("a.c", &nest, Focus::Loop).around.unwrap().swap;
        let kind = |swap: &Swap| if swap.is_transpose { " transpose" } else { "" };
        swap.map_or(String::new(), |s| format!("{:?}{}", s.safety, kind(&s)))
    });
    let sums = "for (int i = 0; i < n; i++) {\nt = 0;\nfor (j = 0; j < m; j++) t += u[j][i]; HERE\na[i] = t;\n}";
    let swap = in_c("a.c", sums, Focus::Loop).around.unwrap().swap.unwrap();
    assert_eq!(
        (&*swap.counter, &*swap.scalars, swap.is_perfect),
        ("i", "t", false)
    );
}

fn walks(body: Body) -> String {
    let walks = body.around.and_then(|facts| facts.walks);
    walks.map_or(String::new(), |w| format!("{} {}", w.strided, w.contiguous))
}

#[test]
fn the_last_subscript_is_contiguous_in_c() {
    let cases = [
        ("t += g.x[j] * s->y[j] - g.x[i];", "0 2"),
        ("u[j][i] = v[i][j];", "1 1"),
        ("c[i*n+k] += a[i*n+j] * b[j*n+k];", "1 1"),
        ("a[(k * ny + j + 1) * nx + i] = 0;", "1 0"),
        ("a[(size_t)j * 1024 + i] = 0;", "1 0"),
        ("int cell = i + g.w * j;\n a[cell] = b[cell - 1];", "2 0"),
        ("t += a[3 * j + k] + a[(i * m + j) * 3];", "0 1"),
        ("t += u[j][0] + u[j][Y] + a[j * DIM + 2];", ""),
        ("t += a[col[j] * n + i];", "0 1"),
        ("t += g(j, i) * a[j];", ""),
        ("for (int d = 0; d < 3; d++) u[j][i] += v[d][j];", "1 1"),
        ("for (int l = 0; l < m; ++l) u[j][l] = 0;", "0 1"),
        ("for (int l = 0; l < m; l += 8) u[j][l] = 0;", ""),
    ];
    check(&cases, |code| {
        let over_j = format!("for (j = 0; j < n; j++) {{ HERE\n{code}\n}}");
        walks(in_c("a.c", &over_j, Focus::Loop))
    });
}

#[test]
fn the_first_subscript_is_contiguous_in_fortran() {
    let cases = [
        ("U(I, J) = sqrt(v(i, &\n j+1)) + c(j, i)", "2 1"),
        ("if (mod(j, k) == 0) a(j) = max(k, j)", "0 1"),
        ("t = u(1, j)", ""),
        ("u(j, i) = sum(g(j, i, :))", ""),
    ];
    check(&cases, |code| {
        let nest = format!("do i = 1, n\nDO j = 1, size(a) HERE\n{code}\nend do\nend do");
        walks(in_fortran(&nest, Focus::Loop))
    });
}

#[test]
fn tests_are_told_apart() {
    let cases = [
        ("if (k == 1) a[i] = 0;", "invariant k == 1"),
        ("if (DEBUG) a[i] = 0;", ""),
        ("a[i] = i == n - 1 ? 0 : b[i];", "counter i == n - 1"),
        ("if (i % 2) a[i] = 0;", "data i % 2"),
        ("if (a[k] > 0) a[i] = 0;", "data a[k] > 0"),
    ];
    check(&cases, |code| {
        let facts = over_i(code).around.unwrap();
        let invariant = facts.invariant_test.map(|test| format!("invariant {test}"));
        let counter = facts.counter_test.map(|test| format!("counter {test}"));
        let data = facts.data_test.map(|test| format!("data {test}"));
        invariant.or(counter).or(data).unwrap_or_default()
    });
}

#[test]
fn only_small_whole_and_half_powers_become_products() {
    let product = |body: Body| body.arithmetic.power.unwrap_or_default().1;
    let c = [
        ("pow(b[i], 3)", "b[i] * b[i] * b[i]"),
        ("powf(t + 1, -1.5f)", "1.0 / ((t + 1) * sqrtf(t + 1))"),
        ("pow(t, 1.4)", ""),
        ("pow(t, k)", ""),
        ("pow(t, 40)", ""),
    ];
    check(&c, |code| product(over_i(&format!("a[i] = {code};"))));
    let fortran = [
        ("t**power", "t**2 * sqrt(t)"),
        ("t**3.0d0", "t**3"),
        ("t**3", ""),
    ];
    check(&fortran, |code| {
        product(in_fortran(
            &format!("total = {code} HERE"),
            Focus::Statement,
        ))
    });
}

#[test]
fn arithmetic_that_repeats_or_is_too_wide_is_named() {
    let nest = "for (j = 0; j < m; j++)\nfor (int i = 0; i < n; i++) HERE\n\
        u[j][i] = exp(t) * sin(a[i] * j) * cos(a[i]) / sum + sqrt(0.5 * x[i]) / b[i] + 1 / b[i] / 2;";
    let found = in_c("a.c", nest, Focus::Loop).arithmetic;
    let quoted = [
        found.invariant_call,
        found.repeated_call,
        found.invariant_divisor,
        found.shared_divisor,
        found.double_constant,
    ];
    assert_eq!(
        quoted.map(Option::unwrap),
        ["exp(t)", "cos(a[i])", "sum", "b[i]", "0.5"]
    );
    assert_eq!((&*found.float_functions, found.divisions), ("sqrtf", 3));
}

#[test]
fn a_barrier_is_needless_only_between_loops_that_share_no_written_array() {
    let cases = [
        ("b[i] = c[i];", "Some(7)"),
        ("b[i] = a[n - i];", "None"),
        ("c[i] = 0;", "None"),
    ];
    check(&cases, |second| {
        let head = "#pragma omp for\nfor (int i = 0; i < n; i++)";
        let region =
            format!("#pragma omp parallel\n{{\n{head} a[i] = c[i]; HERE\n{head} {second}\n}}");
        format!(
            "{:?}",
            in_c("a.c", &region, Focus::Threads).needless_barrier
        )
    });
}

#[test]
fn deep_or_huge_code_is_not_called_independent() {
    let deep = format!("a[i] = {}b[i]{};", "(".repeat(5000), ")".repeat(5000));
    assert_eq!(verdict(over_i(&deep)), "unread");
    assert!(over_i(&"a[i] = b[i];\n".repeat(1000)).around.is_none());
}

/// An element of `a`, as the factors of `i` and `j` and a constant.
fn subscript() -> impl Strategy<Value = [i64; 3]> {
    (
        prop::sample::select(vec![-1, 0, 1, 2, 3, 8]),
        0..3_i64,
        -9..9_i64,
    )
        .prop_map(Into::into)
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn independent_iterations_never_share_an_element(write in subscript(), read in subscript(), step in 1..3_usize, width in 1..9_i64) {
        let text = |[i, j, c]: [i64; 3]| format!("a[{i} * i + {j} * j + {c}]");
        let code = format!(
            "for (int i = 0; i < 6; i += {step}) HERE\nfor (int j = 0; j < {width}; j++)\n{} = {};", text(write), text(read)
        );
        let elements = |[a, b, c]: [i64; 3]| {
            (0..6).step_by(step).flat_map(move |i| (0..width).map(move |j| (i, a * i + b * j + c)))
        };
        let is_shared = elements(write).any(|w| elements(read).chain(elements(write)).any(|r| w.0 != r.0 && w.1 == r.1));
        let found = in_c("a.c", &code, Focus::Loop).around.unwrap().dependence;
        prop_assert!(!is_shared || found >= Dependence::Unknown, "{code}");
    }

    #[test]
    fn any_body_is_read(code in r"(for|do |if |end |[\]\[()*+;,=\n{}&:%-]|[aij3é] ){0,40}") {
        body("a.cpp", &format!("void f() {{ for (j=0;j<n;j++) {{ HERE\n{code} }} }}"), Focus::Threads);
        body("a.f90", &format!("subroutine f\ndo j = 1, n HERE\n{code}\nend do\nend\n"), Focus::Loop);
    }
}

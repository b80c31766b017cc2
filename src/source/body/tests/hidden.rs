//! Loops that look independent, or tied, and are not.

use super::*;

#[test]
fn c_hides_dependences_in_calls_conversions_and_members() {
    let cases = [
        ("a[(int)(i * s->ratio)] += 1;", "stride"),
        ("int o = i * last; a[o] += 1;", "scatter"),
        ("a[(size_t)i * n] = 0;", "none"),
        ("a[i] = modf(b[i], &t); c[i] = t;", "call"),
        ("merge(s->all, i, m);", "call"),
        ("p[i] = norm(p + i - 1);", "call"),
        ("assert(p); a[i] = 0;", "none"),
        ("UPDATE;", "unread"),
        (
            "switch (k) { case 0: if (b[i] < 0) break; a[i] = 1; }",
            "unread",
        ),
        ("BIN(i) += 1;", "unread"),
        ("\n#define LEFT a[i - 1]\na[i] = LEFT;", "unread"),
        ("\n#define HALF (N / 2)\na[i] = HALF;", "none"),
        ("b[i] > 0 && (t = b[i]); a[i] = t;", "unread private(t)"),
        ("s->now[i].x = s->old[i - 1].x;", "overlap"),
        ("double o = a[i]; a[i] = t + o; t = o;", "recurrence"),
        ("if (b[i] > 0) a[i] = 0; a[i + 1] = b[i];", "recurrence"),
        (
            "for (int l = 0; l < 3; l++) t = u[i][l]; a[i] = t;",
            "scratch",
        ),
        (
            "switch (k) { case 0: case ONE: { t = 1; break; } default: t = 2; } a[i] = t;",
            "none private(t)",
        ),
        (
            "j = i; switch (k) { case 0: j = i - 1; case 1: a[i] = a[j]; }",
            "unread private(j)",
        ),
    ];
    check(&cases, |code| verdict(over_i(code)));
}

#[test]
fn heads_and_surroundings_count() {
    let cases = [
        (
            "for (int i = 0; i < n; i += col[i]) a[i] = 0; HERE",
            "unread",
        ),
        ("for (double y = 0; y < 1; y += t) { } HERE", "unread"),
        (
            "for (int i = n; i > 0; i -= k) a[i] = a[1]; HERE",
            "fixed-element",
        ),
        (
            "for (int i = 0; i < n; i++) { t = a[i]; b[i] = t; } HERE\nif (k) t = 0;\nc[0] = t;",
            "none lastprivate(t)",
        ),
        (
            "Grid<double> g;\nfor (int i = 0; i < n; i++) a[i * g.width] = 0; HERE",
            "unknown-type",
        ),
        ("while (j < n) { a[j] = 0; j++; } HERE", "unread"),
        (
            "double &pivot = a[k];\nfor (int i = 0; i < n; i++) a[i] /= pivot; HERE",
            "unread",
        ),
        (
            "auto &all = s->all;\nfor (int i = 0; i < n; i++) all[i] = 0; HERE",
            "none",
        ),
        (
            "double *__restrict r = p, *up = r - 1;\nfor (int i = 1; i < n; i++) r[i] = up[i]; HERE",
            "overlap",
        ),
        (
            "while (k--) {\nc[k] = t;\nfor (int i = 0; i < n; i++) { t = a[i]; b[i] = t; } HERE\n}",
            "none lastprivate(t)",
        ),
        (
            "std::complex<double> z;\nfor (int i = 0; i < n; i++) z += a[i]; HERE",
            "call",
        ),
        (
            "for (int i = 1; i < n; i++) { Vec z(a[i - 1], b[i]); a[i] = z.x; } HERE",
            "unread",
        ),
    ];
    check(&cases, |code| verdict(in_c("a.cpp", code, Focus::Loop)));
}

#[test]
fn fortran_hides_them_in_modules_and_aliases() {
    let cases = [
        ("|depth(i) = sum(depth)", "recurrence"),
        ("|call accumulate(a, i)", "call"),
        ("|now(i) = old(i - 1)", "overlap"),
        (
            "real z\ncommon /c/ z(9, 9)|do j = 1, n\nz(i, j) = z(j, i)\nend do",
            "subscripts",
        ),
        ("|a(i) = ran(seed)", "random"),
        ("|j = i * t\na(j) = 0", "scatter private(j)"),
        ("real z(9)\nequivalence (z, a)|a(i) = z(i - 1)", "overlap"),
        (
            "type pair\nreal, pointer :: now(:), old(:)\nend type|g%now(i) = g%old(i - 1)",
            "overlap",
        ),
        (
            "|select case (k)\ncase (1)\nt = 1\ncase default\nt = 2\nend select\na(i) = t",
            "none private(t)",
        ),
    ];
    check(&cases, |code| {
        let code = code.replace('|', "\ndo i = 2, n HERE\n") + "\nend do";
        verdict(in_fortran(&code, Focus::Threads))
    });
    let renamed = "associate (z => a)\ndo i = 2, n HERE\nz(i) = a(i - 1)\nend do\nend associate";
    assert_eq!(verdict(in_fortran(renamed, Focus::Threads)), "overlap");
}

#[test]
fn what_a_call_or_a_pointer_can_change_is_not_hoisted() {
    let cases = [
        ("update(i); a[i] /= t;", "t"),
        ("update(&t); a[i] /= t;", ""),
        ("double *e = a + i; e[0] /= a[k];", ""),
        ("a[i] /= near.size();", "near.size()"),
        ("a[i] /= near[i].size();", ""),
    ];
    check(&cases, |code| {
        over_i(code)
            .arithmetic
            .invariant_divisor
            .unwrap_or_default()
    });
}

#[test]
fn loops_that_skip_iterations_are_not_swapped() {
    let inner = "for (j = 0; j < m; j++) { HERE\nu[j][i] += 1;";
    let cases = [
        format!("{inner} if (u[j][i] < 0) break; }}"),
        format!("if (a[i] < 0) continue;\n{inner} }}"),
        format!("if (a[i] > 0)\n{inner} }}"),
    ];
    for code in cases {
        let body = in_c(
            "a.c",
            &format!("for (int i = 0; i < n; i++) {{\n{code}\n}}"),
            Focus::Loop,
        );
        assert!(body.around.unwrap().swap.is_none(), "{code}");
    }
}

#[test]
fn a_barrier_stays_after_a_sum_or_a_bound_is_written() {
    let cases = [
        (
            "\n#pragma omp atomic\nsum += a[i];",
            "i < n; i++) b[i] /= sum;",
        ),
        ("col[i] = 1;", "i < col[0]; i++) b[i] = 0;"),
    ];
    for (first, second) in cases {
        let head = "#pragma omp for\nfor (int i = 0;";
        let code = format!("{head} i < n; i++) HERE {first}\n{head} {second}");
        assert_eq!(in_c("a.c", &code, Focus::Threads).needless_barrier, None);
    }
}

#[test]
fn code_that_would_take_long_is_not_read() {
    let unrolled = String::from_iter((0..199).map(|k| format!("a[i + {k}] = a[i + {k} + 1];\n")));
    let nested = format!("{}i{};", "a[".repeat(40), "]++".repeat(40));
    assert!(over_i(&unrolled).around.is_none() && over_i(&nested).around.is_none());
}

//! Reports made to order, and rules that fire on them whatever the built-in ones do.
//! Against a baseline, the rules are judged by their time as the built-in ones are.

use std::fmt::Write;

/// A function, the lines of a loop in it, and the loop's seconds.
pub type Loop<'a> = (&'a str, &'a str, f64);

/// A ONE View table of functions and loops.
pub fn report(loops: &[Loop]) -> String {
    let total: f64 = loops.iter().map(|(.., seconds)| seconds).sum();
    let cells = |seconds: f64| {
        format!(
            "{:.5}\t{seconds:.5}\t{seconds:.5}\t1",
            100.0 * seconds / total
        )
    };
    let mut table = String::from(
        "Name\tModule\tCoverage run_0 (%)\tMax Time Over Threads run_0 (s)\t\
         Time w.r.t. Wall Time run_0 (s)\tNb Threads run_0\n",
    );
    let mut ids = 100..;
    for function in loops.chunk_by(|a, b| a.0 == b.0) {
        let seconds = function.iter().map(|(.., seconds)| seconds).sum();
        writeln!(table, "►{}\tapp\t{}", function[0].0, cells(seconds)).unwrap();
        for ((_, lines, seconds), id) in function.iter().zip(&mut ids) {
            writeln!(table, "○Loop {id} - {lines} - app\t\t{}", cells(*seconds)).unwrap();
        }
    }
    table
}

/// One finding for all the loops of functions named `bad...`.
pub const SUMMED_RULE: &str = "
id: summed
title: Bad loops
policy: false
select: loops where name matches '^bad'
when: share >= 20
severity: high
locate: [rows]
seen: 'Time goes to {{ rows }}.'
why: They are bad.
advice: [{ text: Mend them. }]
";

/// One finding for each loop of functions named `each...`.
pub const EACH_RULE: &str = "
id: each
title: A bad loop
policy: false
select: loops where name matches '^each'
each: true
severity: medium
locate: [rows]
seen: '{{ share | percent }} of the time goes to {{ rows }}.'
why: It is bad.
advice: [{ text: Mend it. }]
";

/// A report in which `EACH_RULE` finds `count` loops. Those of the first function take `slowdown` times as long.
pub fn many_loops(count: usize, slowdown: f64) -> String {
    let names: Vec<_> = (0..count)
        .map(|n| {
            (
                format!("each_{}", n / 10),
                format!("k{}.c:{}-{}", n / 10, n % 10 * 9 + 2, n % 10 * 9 + 5),
            )
        })
        .collect();
    let seconds = |n| if n < 10 { slowdown } else { 1.0 };
    let loops = names
        .iter()
        .enumerate()
        .map(|(n, (name, lines))| (&**name, &**lines, seconds(n)));
    report(&loops.collect::<Vec<_>>())
}

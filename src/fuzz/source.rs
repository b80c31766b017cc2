//! Asks of any source text what rules and links can ask.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::Arc;

use strum::VariantArray;

use crate::platform::openmp::Construct;
use crate::profile::{Landmarks, Lines};
use crate::source::{Clues, Focus, Lookup, Sources, Span, Trace};

/// How many lines of a file are asked about.
const PLACES: usize = 6;

/// The first line is the file's name, and the rest its text.
pub fn read(input: &str) {
    let (path, text) = input.split_once('\n').unwrap_or(("a.c", input));
    let sources = Sources::in_memory(vec![(path.into(), text.into())]);
    let count = text.lines().count() as u32;
    let landmarks = Landmarks {
        positions: (1..=count).map(|line| (line, 1 + line % 3 * 2)).collect(),
        built: None,
    };
    let landmarks = BTreeMap::from([(path.into(), Arc::new(landmarks))]);
    let mut trace = Trace::default();
    for line in (1..=count).rev().step_by(1 + count as usize / PLACES) {
        let lines = Lines::new(path, line, line);
        let Lookup::Found(span) = sources.find_line(&lines, Clues::default()) else {
            continue;
        };
        ask(&sources, &span);
        if let ControlFlow::Break(allocation) = trace.follow(&span) {
            allocation.iter().for_each(check);
            trace = Trace::default();
        }
        let name = span.function_name().unwrap_or_default();
        for function in [name, &format!("{name}._omp_fn.0")] {
            let clues = Clues {
                function,
                uses_openmp: true,
                landmarks: (line % 4 == 0).then_some(&landmarks),
            };
            for lookup in [
                sources.find_loop(&Lines::new(path, line, line + line % 3), clues),
                sources.find_function(Some(&lines), clues),
                sources.find_function(None, clues),
            ] {
                if let Lookup::Found(span) = lookup {
                    check(&span);
                }
            }
        }
    }
}

fn ask(sources: &Sources, span: &Span) {
    for focus in [Focus::Loop, Focus::Statement, Focus::Threads] {
        sources.body(span, focus);
    }
    for waiver in span.waivers() {
        span.is_under_comment(waiver.line);
    }
    let around = span.with_context(20);
    let constructs = Construct::VARIANTS.iter();
    let spans = constructs.flat_map(|&construct| around.constructs(construct));
    let others = [
        span.enclosing_nest(),
        span.waiting_construct(),
        around.calls_to(&["PMPI_Wait".into()]),
    ];
    (spans.chain(others.into_iter().flatten())).for_each(|span| check(&span));
}

fn check(span: &Span) {
    assert!(1 <= span.start_line && span.start_line <= span.end_line);
    assert!(span.end_line as usize <= span.file.text().lines().count());
    assert_eq!(span.code().len(), span.text().len());
}

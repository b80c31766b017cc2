//! What `try` measured.

use super::screen::Screen;
use crate::advice::Advice;
use crate::render::experiments::Trials;

pub fn write_claims(screen: &mut Screen, advice: &Advice) {
    for claim in Trials::of(advice).iter().flat_map(|it| &it.claims) {
        screen.labelled("", &claim.lead, claim.rest.trim_start());
        claim
            .steps
            .iter()
            .for_each(|step| screen.unbroken("  ", step));
        claim
            .lines
            .iter()
            .for_each(|line| screen.figure("  ", line));
        screen.gap();
    }
}

pub fn write_table(screen: &mut Screen, advice: &Advice) {
    let Some(trials) = Trials::of(advice).filter(|it| !it.rows.is_empty()) else {
        return;
    };
    screen.heading("Measured changes");
    for row in trials.rows {
        let prefix = format!("{:>9}  ", row.result);
        let indent = " ".repeat(prefix.len());
        let speedup = row.speedup.map(|it| format!("{it} in {} pairs", row.pairs));
        screen.item(&prefix, &row.change);
        screen.item(
            &indent,
            &super::joined([speedup, Some(row.remark), Some(row.rules)]),
        );
        row.lines
            .iter()
            .for_each(|line| screen.figure(&indent, line));
    }
}

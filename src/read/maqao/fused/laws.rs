//! What holds between the figures of every row. A split that breaks it has lost or gained digits.

use crate::quantile::median;
use crate::read::maqao::header::{Column, Field, Header, Quantity, Scope};
use crate::read::maqao::label::Level;
use crate::read::maqao::number::number;
use crate::read::maqao::table::CellRow;

/// Figures are rounded to 0.01, and a last digit can have gone to the next cell.
const SLACK: f64 = 0.1;

pub fn empty_breaking_rows(header: &Header, rows: &mut [CellRow]) {
    let level = header.position(Field::Level);
    let is_innermost = |row: &CellRow| {
        let level = level.and_then(|at| Level::named(row.text(at)));
        level.is_some_and(|level| !level.has_inner_loops())
    };
    for (at, column) in header.columns.iter().enumerate() {
        let Field::Time(quantity, scope) = column.field else {
            continue;
        };
        // The row's figure in this column, and in another of the same run.
        let paired_with = |field| {
            let wanted = Column { field, ..*column };
            let other = header.columns.iter().position(|other| *other == wanted);
            move |row: &CellRow| number(row.text(at)).zip(number(row.text(other?)))
        };
        if scope == Scope::Exclusive {
            let figures = paired_with(Field::Time(quantity, Scope::Inclusive));
            empty_where(rows, |row| {
                let (own, all) = figures(row)?;
                Some(own > all + SLACK || is_innermost(row) && all > own + SLACK)
            });
        }
        if quantity == Quantity::Seconds {
            // These seconds are the coverage times one duration.
            let figures = paired_with(Field::Time(Quantity::Share, scope));
            let precise = rows
                .iter()
                .filter_map(figures)
                .filter(|&(seconds, share)| seconds.min(share) >= SLACK);
            let ratios: Vec<_> = precise.map(|(seconds, share)| seconds / share).collect();
            if ratios.len() >= 3
                && let Some(ratio) = median(ratios)
            {
                empty_where(rows, |row| {
                    let (seconds, share) = figures(row)?;
                    Some((seconds - ratio * share).abs() > SLACK * (1.0 + ratio + seconds))
                });
            }
        }
    }
}

fn empty_where(rows: &mut [CellRow], breaks: impl Fn(&CellRow) -> Option<bool>) {
    for row in rows.iter_mut().filter(|row| breaks(row) == Some(true)) {
        row.cells.clear();
    }
}

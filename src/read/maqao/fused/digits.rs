//! Finds the likeliest split of each row's digits into cells, and which cells are in doubt.
//!
//! A first pass uses only the columns' forms. Later passes also charge a value for differing from
//! what the other rows have in its column.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::form::{Form, LONGEST_CELL, Times};
use crate::quantile::median;
use crate::read::maqao::header::Field;

/// A cell is unknown when another value costs less than this much more.
const MARGIN: f64 = 3.0;
/// A row is presumed whole, until it reads this much better as the start of a longer one.
const FOR_BEING_CUT: f64 = 6.0;
const FOR_LOST_STRIDES: f64 = 4.0;
/// One digit of a number that is cut off.
const FOR_ANY_DIGIT: f64 = std::f64::consts::LN_10;
/// A row is dropped when its coverage is in doubt. The other figures of the row check that one, and
/// its second decimal changes no advice.
const COVERAGE_MARGIN: f64 = 1.0;
const LAST_DIGIT: f64 = 0.1;
/// An outlier is unlikely, never impossible.
const MOST_FOR_DISAGREEING: f64 = 5.0;
/// The columns of a dozen runs. The work for a row grows with their square.
const MAX_COLUMNS: usize = 160;

pub struct Split<'a> {
    /// Leading digits that belong to the function's name, as in `main._omp_fn.0`.
    pub end_of_name: &'a str,
    /// Empty where the value is in doubt.
    pub cells: Vec<&'a str>,
}

/// One way to read `start..end` of a row as a cell.
#[derive(Clone, Copy)]
struct Choice {
    start: usize,
    end: usize,
    value: Option<f64>,
    cost: f64,
}

/// For each column, the choices that are part of a whole split, each with the cost of the best
/// such split. The first is the cheapest.
type Choices = Vec<Vec<Choice>>;

struct Reading {
    choices: Choices,
    /// The cost of the best split that runs out of digits before a cell that is used.
    cost_if_cut: f64,
}

/// What the rows agree on in a column.
#[derive(Clone, Copy)]
enum Agreement {
    None,
    Threads(f64),
    /// The median and spread of `position`.
    Near(f64, f64),
}

struct Splitter {
    forms: Vec<Form>,
    times: Times,
    follows_name: bool,
    agreements: Vec<Agreement>,
}

pub fn split<'a>(rows: &[&'a str], fields: &[Field], follows_name: bool) -> Vec<Option<Split<'a>>> {
    let mut splitter = Splitter {
        forms: fields.iter().map(|&field| Form::of(field)).collect(),
        times: Times::Padded,
        follows_name,
        agreements: vec![Agreement::None; fields.len()],
    };
    let first_pass = |splitter: &Splitter| -> Vec<_> {
        rows.par_iter()
            .map(|row| splitter.read(row, None))
            .collect()
    };
    let readable = |all: &[Option<Reading>]| all.iter().flatten().count();
    let mut all = first_pass(&splitter);
    if readable(&all) < rows.len() {
        splitter.times = Times::Trimmed;
        let trimmed = first_pass(&splitter);
        if readable(&trimmed) > readable(&all) {
            all = trimmed;
        } else {
            splitter.times = Times::Padded;
        }
    }
    for _ in 0..2 {
        let read: Vec<_> = all.iter().flatten().map(|row| &row.choices).collect();
        splitter.agreements = (0..fields.len())
            .map(|c| splitter.agreement(c, &read))
            .collect();
        all.par_iter_mut().zip(rows).for_each(|(reading, row)| {
            *reading = reading
                .as_ref()
                .and_then(|earlier| splitter.refined(row, &earlier.choices));
        });
    }
    let splits = all.iter().zip(rows);
    splits
        .map(|(reading, row)| splitter.settle(row, reading.as_ref()?))
        .collect()
}

impl Splitter {
    /// Shortest paths through the row, forwards and then backwards.
    fn read(&self, row: &str, coverage: Option<f64>) -> Option<Reading> {
        let columns = self.forms.len();
        if columns > MAX_COLUMNS || row.len() > (columns + 1) * LONGEST_CELL {
            return None;
        }
        let unreached = vec![f64::INFINITY; row.len() + 1];
        let mut before = vec![unreached.clone(); columns + 1];
        for (start, cost) in before[0].iter_mut().enumerate().take(LONGEST_CELL) {
            // A name that takes some digits does not end in a single dot.
            let name = &row[..start];
            let is_name = self.follows_name && (!name.ends_with('.') || name.ends_with("..."));
            if start == 0 || is_name {
                *cost = 5.0 * name.trim_start_matches('.').len() as f64;
            }
        }
        let mut choices: Choices = vec![Vec::new(); columns];
        for (column, form) in self.forms.iter().enumerate() {
            for start in 0..=row.len() {
                let so_far = before[column][start];
                if !so_far.is_finite() {
                    continue;
                }
                let missing = self.cost_if_missing(column).filter(|_| start == row.len());
                for end in start..=(start + LONGEST_CELL).min(row.len()) {
                    let read = form.read(&row[start..end], self.times);
                    if let Some((value, cost)) = read.or(missing.map(|cost| (None, cost))) {
                        let cost =
                            cost + value.map_or(0.0, |v| self.disagreement(column, v, coverage));
                        before[column + 1][end] = before[column + 1][end].min(so_far + cost);
                        choices[column].push(Choice {
                            start,
                            end,
                            value,
                            cost,
                        });
                    }
                }
            }
        }
        let mut after = unreached.clone();
        after[row.len()] = 0.0;
        for (column, choices) in choices.iter_mut().enumerate().rev() {
            let mut from_here = unreached.clone();
            for choice in choices.iter_mut() {
                let to_end = choice.cost + after[choice.end];
                from_here[choice.start] = from_here[choice.start].min(to_end);
                choice.cost = before[column][choice.start] + to_end;
            }
            choices.retain(|choice| choice.cost.is_finite());
            choices.shrink_to_fit();
            choices.sort_by(|a, b| a.cost.total_cmp(&b.cost));
            after = from_here;
        }
        choices.iter().all(|c| !c.is_empty()).then(|| Reading {
            choices,
            cost_if_cut: self.cost_if_cut(&before),
        })
    }

    /// A row that ends among its strides still has all that is used. The last of them bears the cost.
    fn cost_if_missing(&self, column: usize) -> Option<f64> {
        let is_stride = |column| self.forms.get(column) == Some(&Form::Stride);
        is_stride(column).then_some(if is_stride(column + 1) {
            0.0
        } else {
            FOR_LOST_STRIDES
        })
    }

    /// `before` has the cost of reaching each column at each place in the row.
    fn cost_if_cut(&self, before: &[Vec<f64>]) -> f64 {
        let is_used = |form: &Form| !matches!(form, Form::Stride | Form::Other);
        let last_used = self.forms.iter().rposition(is_used).unwrap_or_default();
        let ends = before[..=last_used]
            .iter()
            .enumerate()
            .flat_map(|(column, costs)| {
                // What is left of the last cell cannot be told from a shorter number.
                let longest = if column + 1 == self.forms.len() {
                    0
                } else {
                    LONGEST_CELL
                };
                let rests = costs.iter().rev().zip(0..=longest);
                rests.map(|(cost, digits)| cost + FOR_ANY_DIGIT * digits as f64)
            });
        ends.fold(f64::INFINITY, f64::min) + FOR_BEING_CUT
    }

    /// Times are judged against the coverage, so each likely coverage is tried in turn.
    fn refined(&self, row: &str, earlier: &Choices) -> Option<Reading> {
        let mut coverages = Vec::new();
        for choice in &earlier[self.coverage_column()?] {
            if coverages.len() < 3 && !coverages.contains(&choice.value) {
                coverages.push(choice.value);
            }
        }
        let tried = coverages
            .into_iter()
            .filter_map(|coverage| self.read(row, coverage));
        tried.reduce(|mut all, other| {
            all.cost_if_cut = all.cost_if_cut.min(other.cost_if_cut);
            for (column, more) in all.choices.iter_mut().zip(other.choices) {
                column.extend(more);
                column.sort_by(|a, b| a.cost.total_cmp(&b.cost));
            }
            all
        })
    }

    fn coverage_column(&self) -> Option<usize> {
        self.forms.iter().position(|&form| form == Form::Coverage)
    }

    fn coverage(&self, choices: &Choices) -> Option<f64> {
        choices[self.coverage_column()?][0].value
    }

    /// A scale on which rows are alike: times are in proportion to the coverage.
    fn position(&self, column: usize, value: f64, coverage: Option<f64>) -> Option<f64> {
        match self.forms[column] {
            Form::Coverage | Form::Stride | Form::Other => None,
            Form::Time => Some(((value + 0.01) / (coverage? + 0.01)).ln()),
            _ => Some(value.ln_1p()),
        }
    }

    fn agreement(&self, column: usize, rows: &[&Choices]) -> Agreement {
        if self.forms[column] == Form::Threads {
            return usual_threads(rows.iter().map(|row| &row[column]));
        }
        let position =
            |row: &&Choices| self.position(column, row[column][0].value?, self.coverage(row));
        let positions: Vec<_> = rows.iter().filter_map(position).collect();
        let Some(centre) = median(positions.iter().copied()).filter(|_| positions.len() >= 3)
        else {
            return Agreement::None;
        };
        let distances = positions.iter().map(|position| (position - centre).abs());
        Agreement::Near(
            centre,
            (distances.sum::<f64>() / positions.len() as f64).max(0.15),
        )
    }

    fn disagreement(&self, column: usize, value: f64, coverage: Option<f64>) -> f64 {
        match self.agreements[column] {
            _ if coverage.is_some_and(|assumed| assumed != value)
                && self.coverage_column() == Some(column) =>
            {
                f64::INFINITY
            }
            Agreement::None => 0.0,
            Agreement::Threads(usual) if value == usual => 0.0,
            Agreement::Threads(usual) if value < usual => 4.0,
            Agreement::Threads(_) => 2.0 * MOST_FOR_DISAGREEING,
            Agreement::Near(centre, spread) => (self.position(column, value, coverage))
                .map_or(0.0, |at| {
                    ((at - centre).abs() / spread).min(MOST_FOR_DISAGREEING)
                }),
        }
    }

    /// `None` when the row may have lost its end, or its coverage is in doubt.
    fn settle<'a>(&self, row: &'a str, reading: &Reading) -> Option<Split<'a>> {
        let choices = &reading.choices;
        let cell = |(form, choices): (&Form, &Vec<Choice>)| {
            let best = choices[0];
            let (margin, tolerance) = match form {
                Form::Coverage => (COVERAGE_MARGIN, LAST_DIGIT),
                _ => (MARGIN, 0.0),
            };
            let differs = |other: &Choice| match (best.value, other.value) {
                (Some(best), Some(other)) => (best - other).abs() > tolerance,
                (best, other) => best != other,
            };
            let mut close = choices.iter().take_while(|c| c.cost < best.cost + margin);
            let is_doubtful = *form == Form::Stride || close.any(differs);
            if is_doubtful {
                ""
            } else {
                &row[best.start..best.end]
            }
        };
        let cells: Vec<_> = self.forms.iter().zip(choices).map(cell).collect();
        let best = choices[0][0];
        let first_stride = self.forms.iter().position(|&form| form == Form::Stride);
        let is_certain = best.cost < reading.cost_if_cut
            && first_stride.is_none_or(|column| choices[column][0].start < row.len())
            && !cells[self.coverage_column()?].is_empty();
        is_certain.then_some(Split {
            end_of_name: &row[..best.start],
            cells,
        })
    }
}

/// The thread count that costs the rows least in all.
fn usual_threads<'a>(rows: impl Iterator<Item = &'a Vec<Choice>>) -> Agreement {
    let mut votes: FxHashMap<u32, f64> = FxHashMap::default();
    for choices in rows {
        let mut seen = Vec::new();
        for choice in choices {
            if let Some(threads) = choice.value.filter(|threads| !seen.contains(threads)) {
                seen.push(threads);
                let vote = MOST_FOR_DISAGREEING - (choice.cost - choices[0].cost);
                *votes.entry(threads as u32).or_default() += vote.max(0.0);
            }
        }
    }
    let usual = votes
        .into_iter()
        .max_by(|a, b| a.1.total_cmp(&b.1).then(b.0.cmp(&a.0)));
    usual.map_or(Agreement::None, |(threads, _)| {
        Agreement::Threads(threads.into())
    })
}

//! Whether a change alters what the program prints, apart from what varies by itself.

mod clock;
mod quote;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashSet;

use self::clock::{follows, is_coarse, is_timing, number};
pub use self::quote::leave_out_names;
use super::statistics::LEAST_PAIRS;
use crate::advice::{LineChange, Output};
use crate::wording::one_line;

const KEPT_OUTPUTS: usize = 12;
const SHOWN_LINES: usize = 5;
const SHOWN_CHARACTERS: usize = 200;
/// A number that varies by less than this part of itself is a result, as of a parallel sum, and no time...
const ROUNDING: f64 = 1e-6;
/// ...so it may not move by more than this part.
const MORE_THAN_ROUNDING: f64 = 1e-3;
/// A fraction that varies by less than that, as a sum in single precision does, may move by this part.
const MORE_THAN_STEADY: f64 = 1e-2;
/// Any other number may leave the range in which it varies by this many times the range's width.
const MORE_THAN_CHANCE: f64 = 3.0;

static WORD: LazyLock<Regex> = LazyLock::new(|| {
    let number = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eEdD][-+]?[0-9]+)?";
    // An address or a hash is one word, and `12.5ms` is two.
    Regex::new(&format!(
        r"0x[0-9a-f]+|[0-9]+[a-f]+[0-9][0-9a-f]*[a-f][0-9a-f]*|{number}|[[:alpha:]][[:alnum:]]*|\S"
    ))
    .unwrap()
});

/// The first outputs of one program.
#[derive(Default)]
pub struct Outputs(Vec<String>);

pub struct Check {
    pub output: Output,
    pub changes: Vec<LineChange>,
}

impl Outputs {
    pub fn offer(&mut self, output: impl FnOnce() -> Option<String>) {
        if self.0.len() < KEPT_OUTPUTS {
            self.0.extend(output());
        }
    }

    /// `self` is the original's, and `speedup` that of the changed program.
    pub fn check(&self, changed: &Self, speedup: f64) -> Check {
        if self.0.len() < LEAST_PAIRS || changed.0.is_empty() {
            return Check {
                output: Output::Unchecked,
                changes: Vec::new(),
            };
        }
        let originals = Vec::from_iter(self.0.iter().map(|text| lines(text)));
        let pattern = (originals.iter().all(|it| it.len() == originals[0].len())).then(|| {
            let line = |at| Line::of(&Vec::from_iter(originals.iter().map(|it| it[at])));
            Vec::from_iter((0..originals[0].len()).map(line))
        });
        let moving = pattern.as_ref().map(|it| moving_lines(&originals, it));
        let changes_in = |text: &String| match (&pattern, lines(text)) {
            (Some(pattern), lines) if lines.len() == pattern.len() => {
                let now = FxHashSet::from_iter(&lines);
                let lost = moving.iter().flatten().filter(|line| !now.contains(line));
                let lost = Vec::from_iter(lost.map(|line| change(Some(line), None)));
                let pairs = pattern.iter().zip(lines.iter().copied());
                let misfits = pairs.filter(|(line, text)| !line.fits(text, speedup));
                let misfits = misfits.map(|(line, text)| change(Some(line.text), Some(text)));
                Vec::from_iter(misfits.chain(lost))
            }
            (pattern, lines) => lost_and_added(&originals, &lines, pattern.is_some()),
        };
        // What varies seldom can have escaped the mask, so one odd run proves no difference.
        // But it can be a race, so nor is the output the same.
        let mut runs = Vec::from_iter(changed.0.iter().map(changes_in));
        runs.sort_by_key(Vec::len);
        let all_fit = runs.iter().all(Vec::is_empty);
        let mut changes = runs.swap_remove(runs.len() / 2);
        changes.truncate(SHOWN_LINES);
        let has_strayed = |pattern: &[Line]| {
            let strays = |text: &&String| {
                let mut pairs = pattern.iter().zip(text.lines());
                pairs.any(|(line, text)| line.strays(text, speedup))
            };
            2 * changed.0.iter().filter(strays).count() > changed.0.len()
        };
        let output = match pattern {
            _ if !changes.is_empty() => Output::Differs,
            Some(pattern) if all_fit && shows_a_result(&pattern) && !has_strayed(&pattern) => {
                Output::Same
            }
            _ => Output::Unchecked,
        };
        Check { output, changes }
    }
}

fn lines(text: &str) -> Vec<&str> {
    text.lines().collect()
}

fn words(line: &str) -> Vec<&str> {
    WORD.find_iter(line).map(|word| word.as_str()).collect()
}

/// The lines that every run prints, but in changing places, as threads and ranks do.
fn moving_lines<'a>(originals: &[Vec<&'a str>], pattern: &[Line<'a>]) -> Vec<&'a str> {
    let sets = Vec::from_iter(originals.iter().map(FxHashSet::from_iter));
    let varying = pattern.iter().filter(|it| !matches!(it.form, Form::Fixed));
    let is_in_all = |line: &&str| sets.iter().all(|set| set.contains(line));
    varying.map(|it| it.text).filter(is_in_all).collect()
}

/// Output in which every number varies, such as a time alone, says nothing about the results.
fn shows_a_result(pattern: &[Line]) -> bool {
    let is_number = |word: &Word| match word {
        Word::Fixed(text) => text.contains(|c: char| c.is_ascii_digit()),
        Word::Rounded(_) => true,
        Word::Steady(_) | Word::Between(..) | Word::Serial | Word::Any => false,
    };
    let has_fixed_number = |line: &Line| match &line.form {
        Form::Fixed => line.text.contains(|c: char| c.is_ascii_digit()),
        Form::Words(words) => words.iter().any(is_number),
        Form::Any => false,
    };
    let is_fixed = |line: &Line| matches!(line.form, Form::Fixed);
    pattern.iter().any(has_fixed_number) || !pattern.is_empty() && pattern.iter().all(is_fixed)
}

/// One line, as the original's runs print it.
struct Line<'a> {
    text: &'a str,
    form: Form<'a>,
}

enum Form<'a> {
    Fixed,
    Words(Vec<Word<'a>>),
    Any,
}

enum Word<'a> {
    Fixed(&'a str),
    Rounded(f64),
    Steady(f64),
    /// The lowest and the highest of a time, or of a result that depends on chance.
    Between(f64, f64),
    /// A whole number that rises from run to run, as a process id does.
    Serial,
    Any,
}

impl<'a> Line<'a> {
    fn of(runs: &[&'a str]) -> Self {
        let text = runs[0];
        if runs.iter().all(|other| *other == text) {
            let form = Form::Fixed;
            return Self { text, form };
        }
        let runs = Vec::from_iter(runs.iter().map(|line| words(line)));
        let word = |at| Word::of(&Vec::from_iter(runs.iter().map(|words| words[at])));
        let form = match runs.iter().all(|words| words.len() == runs[0].len()) {
            true => Form::Words((0..runs[0].len()).map(word).collect()),
            false => Form::Any,
        };
        Self { text, form }
    }

    fn fits(&self, text: &str, speedup: f64) -> bool {
        let all_fit = |pattern: &[Word]| {
            let words = words(text);
            let fits = |at: usize| pattern[at].fits(words[at], speedup, || is_timing(&words, at));
            pattern.len() == words.len() && (0..words.len()).all(fits)
        };
        match &self.form {
            Form::Any => true,
            _ if text == self.text => true,
            Form::Fixed => all_fit(&Vec::from_iter(
                words(self.text).into_iter().map(Word::Fixed),
            )),
            Form::Words(pattern) => all_fit(pattern),
        }
    }

    /// Whether a number that varies is far from its range, and nothing shows that it is a time.
    fn strays(&self, text: &str, speedup: f64) -> bool {
        let Form::Words(pattern) = &self.form else {
            return false;
        };
        let words = words(text);
        let mut pairs = pattern.iter().zip(&words).enumerate();
        pairs.any(|(at, (word, text))| match (word, number(text)) {
            (&Word::Between(low, high), Some(now)) => {
                (low - now).max(now - high) > MORE_THAN_CHANCE * (high - low)
                    && !follows(low.midpoint(high), now, speedup)
                    && !is_timing(&words, at)
            }
            _ => false,
        })
    }
}

impl<'a> Word<'a> {
    fn of(runs: &[&'a str]) -> Self {
        if runs.iter().all(|word| *word == runs[0]) {
            return Self::Fixed(runs[0]);
        }
        let numbers: Option<Vec<_>> = runs.iter().map(|word| number(word)).collect();
        match numbers {
            Some(all) if all.iter().all(|it| is_near(*it, all[0], ROUNDING)) => {
                Self::Rounded(all[0])
            }
            Some(all)
                if runs[0].contains('.')
                    && all
                        .iter()
                        .all(|it| is_near(*it, all[0], MORE_THAN_ROUNDING)) =>
            {
                Self::Steady(all[0])
            }
            Some(all) if !runs[0].contains('.') && all.is_sorted_by(|a, b| a < b) => Self::Serial,
            Some(all) => {
                let end = |pick: fn(f64, f64) -> f64| all.iter().copied().fold(all[0], pick);
                Self::Between(end(f64::min), end(f64::max))
            }
            None => Self::Any,
        }
    }

    fn fits(&self, text: &str, speedup: f64, is_timing: impl Fn() -> bool) -> bool {
        match *self {
            Self::Fixed(before) if before == text => true,
            Self::Fixed(before) => {
                let both = number(before).zip(number(text));
                both.is_some_and(|(old, new)| follows(old, new, speedup))
                    && is_coarse(before)
                    && is_timing()
            }
            Self::Rounded(before) => {
                number(text).is_some_and(|now| is_near(now, before, MORE_THAN_ROUNDING))
            }
            Self::Steady(before) => number(text).is_some_and(|now| {
                is_near(now, before, MORE_THAN_STEADY)
                    || follows(before, now, speedup)
                    || is_timing()
            }),
            Self::Between(..) | Self::Serial => number(text).is_some(),
            Self::Any => true,
        }
    }
}

fn is_near(value: f64, other: f64, part: f64) -> bool {
    (value - other).abs() <= part * other.abs()
}

/// For outputs whose lines do not pair up. `is_steady` if the original always prints as many.
fn lost_and_added(originals: &[Vec<&str>], changed: &[&str], is_steady: bool) -> Vec<LineChange> {
    let sets = Vec::from_iter(originals.iter().map(FxHashSet::from_iter));
    let now = FxHashSet::from_iter(changed);
    let is_lost = |line: &&&str| !now.contains(line) && sets.iter().all(|it| it.contains(line));
    let shape = |line: &str| line.replace(|c: char| !c.is_alphabetic(), "");
    let shapes = FxHashSet::from_iter(originals.iter().flatten().map(|line| shape(line)));
    let is_added = |line: &&&str| is_steady && !shapes.contains(&shape(line));
    let lost = originals[0].iter().filter(is_lost).take(SHOWN_LINES);
    let added = changed.iter().filter(is_added).take(SHOWN_LINES);
    let mut changes = Vec::from_iter(lost.map(|line| change(Some(line), None)));
    changes.extend(added.map(|line| change(None, Some(line))));
    if changes.is_empty() && is_steady {
        let end = originals[0].len().min(changed.len());
        changes.push(change(
            originals[0].get(end).copied(),
            changed.get(end).copied(),
        ));
    }
    changes
}

fn change(before: Option<&str>, after: Option<&str>) -> LineChange {
    let shown = |line: &str| one_line(&String::from_iter(line.chars().take(SHOWN_CHARACTERS)));
    LineChange {
        before: before.map(shown),
        after: after.map(shown),
    }
}

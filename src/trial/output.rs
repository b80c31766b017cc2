//! Whether a change alters what the program prints, apart from what varies by itself.

use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashSet;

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

static WORD: LazyLock<Regex> = LazyLock::new(|| {
    let number = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eEdD][-+]?[0-9]+)?";
    // An address or a hash is one word, and `12.5ms` is two.
    Regex::new(&format!(
        r"0x[0-9a-f]+|[0-9]+[a-f]+[0-9][0-9a-f]*[a-f][0-9a-f]*|{number}|[[:alpha:]][[:alnum:]]*|\S"
    ))
    .unwrap()
});
static CLOCK: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)time|elapsed|took|wall|\bsec|[0-9 (]m?s\b|/s|rate|flop").unwrap()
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
        let changes_in = |text: &String| match (&pattern, lines(text)) {
            (Some(pattern), lines) if lines.len() == pattern.len() => {
                let pairs = pattern.iter().zip(lines);
                let misfits = pairs.filter(|(line, text)| !line.fits(text, speedup));
                Vec::from_iter(misfits.map(|(line, text)| change(Some(line.text), Some(text))))
            }
            (pattern, lines) => lost_and_added(&originals, &lines, pattern.is_some()),
        };
        // What varies seldom can have escaped the mask, so the run in the middle speaks for all.
        let mut runs = Vec::from_iter(changed.0.iter().map(changes_in));
        runs.sort_by_key(Vec::len);
        let mut changes = runs.swap_remove(runs.len() / 2);
        changes.truncate(SHOWN_LINES);
        let output = match pattern {
            _ if !changes.is_empty() => Output::Differs,
            Some(pattern) if shows_a_result(&pattern) => Output::Same,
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

fn number(word: &str) -> Option<f64> {
    let number = word.replace(['d', 'D'], "e").parse::<f64>().ok();
    number.filter(|number| number.is_finite())
}

/// Output in which every number varies, such as a time alone, says nothing about the results.
fn shows_a_result(pattern: &[Line]) -> bool {
    let is_number = |word: &Word| match word {
        Word::Fixed(text) => text.contains(|c: char| c.is_ascii_digit()),
        Word::Rounded(_) => true,
        Word::Number | Word::Any => false,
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
    Number,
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
            let (words, speedup) = (words(text), CLOCK.is_match(text).then_some(speedup));
            pattern.len() == words.len()
                && (pattern.iter().zip(words)).all(|(word, text)| word.fits(text, speedup))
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
            Some(_) => Self::Number,
            None => Self::Any,
        }
    }

    /// `speedup` is given on a line that speaks of time.
    fn fits(&self, text: &str, speedup: Option<f64>) -> bool {
        let is_timing = |before| follows(before, text, speedup?);
        match *self {
            Self::Fixed(before) => before == text || is_timing(before) == Some(true),
            Self::Rounded(before) => {
                number(text).is_some_and(|now| is_near(now, before, MORE_THAN_ROUNDING))
            }
            Self::Number => number(text).is_some(),
            Self::Any => true,
        }
    }
}

fn is_near(value: f64, other: f64, part: f64) -> bool {
    (value - other).abs() <= part * other.abs()
}

/// A time with few digits can be alike in all runs. It gives itself away by moving as the run's time did.
fn follows(before: &str, now: &str, speedup: f64) -> Option<bool> {
    const MOST_DIGITS: usize = 3;
    const FACTOR: f64 = 2.0;
    let digits = before
        .trim_start_matches(['0', '.'])
        .matches(char::is_numeric);
    (digits.count() <= MOST_DIGITS).then_some(())?;
    let moved = (number(before)? / number(now)?).ln().abs() / speedup.ln().abs();
    Some((1.0 / FACTOR..=FACTOR).contains(&moved))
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn outputs(runs: &[&str]) -> Outputs {
        Outputs(runs.iter().map(|text| text.replace('|', "\n")).collect())
    }

    fn check(originals: &[&str], changed: &str) -> Check {
        outputs(originals).check(&outputs(&[changed]), 1.8)
    }

    #[test]
    fn what_varies_by_itself_is_masked_and_nothing_else() {
        use Output::{Differs, Same, Unchecked};
        let timed = ["e=4.25 t=1.02s", "e=4.25 t=0.98s", "e=4.25 t=1.1s"];
        let sums = ["1.000000001", "1.000000002", "1.000000001"];
        let coarse = ["sum 72|Elapsed 5.1 (s)"; 3];
        let ticks = ["tick|sum 7", "tick|tick|sum 7", "sum 7"];
        for (originals, changed, expected) in [
            (timed, "e=4.25 t=0.5s", Same),
            (timed, "e=4.26 t=0.5s", Differs),
            (timed, "e=-4.25 t=0.5s", Differs),
            (timed, "e=4.25 t=nan s", Differs),
            (timed, "e=4.25 t=0.5s|warning", Differs),
            (timed, "", Differs),
            (sums, "1.000000009", Same),
            (sums, "1.3", Differs),
            (coarse, "sum 72|Elapsed   2.8 (s)", Same),
            (coarse, "sum 40|Elapsed 2.8 (s)", Differs),
            (["time 0.51234"; 3], "time 0.28", Differs),
            (ticks, "tick|sum 8", Differs),
            (ticks, "tick|sum 7", Unchecked),
            (["took 1.2", "took 1.3", "took 1.1"], "took 0.6", Unchecked),
            ([""; 3], "", Unchecked),
            (["passed"; 3], "passed", Same),
        ] {
            assert_eq!(check(&originals, changed).output, expected, "{changed}");
        }
        assert_eq!(check(&timed[..2], timed[0]).output, Unchecked);
    }

    #[test]
    fn the_lines_that_differ_are_shown() {
        let changes = check(&["a 1|b 2|c 3"; 3], "a 1|b \x1b5|c 3").changes;
        assert_eq!(changes, [change(Some("b 2"), Some("b  5"))]);
    }

    #[test]
    fn one_odd_run_is_no_difference() {
        let changed = outputs(&["n 1", "n 2", "n 1"]);
        assert_eq!(
            outputs(&["n 1"; 3]).check(&changed, 1.0).output,
            Output::Same
        );
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn an_output_of_the_original_never_differs(runs in prop::array::uniform3("[a1e9.\\- |é]{0,12}"), at in 0..3usize) {
            let runs = runs.each_ref().map(String::as_str);
            prop_assert_ne!(check(&runs, runs[at]).output, Output::Differs);
        }
    }
}

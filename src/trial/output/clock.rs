//! Tells the times and rates in a line of output from the results beside them.

use std::sync::LazyLock;

use regex::Regex;

/// A label or a unit has at most this many words and signs.
const REACH: usize = 8;

static LABEL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?i)time\b|timing|elapsed|took|wall|\bsec\w* [:=)]|[(\[] m?s [)\]]|/ s\b|\brate\b|flop",
    )
    .unwrap()
});
static UNIT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)^(?:[(\[] )?(?:[mun]?s\b|\w*sec(?:ond)?s?\b|\w+ / s\b|\w*flop)").unwrap()
});
static RESULT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i)step|iter|error|conver|\bsim").unwrap());

pub fn number(word: &str) -> Option<f64> {
    let number = word.replace(['d', 'D'], "e").parse::<f64>().ok();
    number.filter(|number| number.is_finite())
}

/// Whether the number at `at` has the label or the unit of a time or a rate.
pub fn is_timing(words: &[&str], at: usize) -> bool {
    let before = words[..at].iter().rev().take(REACH);
    let length = before.take_while(|word| number(word).is_none()).count();
    let label = words[at - length..at].join(" ");
    let unit = words[at + 1..words.len().min(at + REACH)].join(" ");
    UNIT.is_match(&unit) || LABEL.is_match(&label) && !RESULT.is_match(&label)
}

/// A time with few digits can be alike in all runs.
pub fn is_coarse(word: &str) -> bool {
    const MOST_DIGITS: usize = 3;
    let digits = word
        .trim_start_matches(['0', '.'])
        .matches(char::is_numeric);
    digits.count() <= MOST_DIGITS
}

/// A time or a rate gives itself away by moving as the run's time did.
pub fn follows(before: f64, now: f64, speedup: f64) -> bool {
    const FACTOR: f64 = 2.0;
    let moved = (before / now).ln().abs() / speedup.ln().abs();
    (1.0 / FACTOR..=FACTOR).contains(&moved)
}

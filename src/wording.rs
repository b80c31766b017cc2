//! How numbers and untrusted text are written into Markdown.

use crate::profile::Unit;

pub fn percent(value: f64) -> String {
    if value != 0.0 && value.abs() < 0.95 {
        format!("{value:.2}%")
    } else {
        format!("{value:.1}%")
    }
}

pub fn seconds(value: f64) -> String {
    format!("{} s", measure(value))
}

pub fn times(value: f64) -> String {
    format!("{}x", measure(value))
}

pub fn bytes(value: f64) -> String {
    let units = [(1e12, "TB"), (1e9, "GB"), (1e6, "MB"), (1e4, "kB")];
    match units.into_iter().find(|(least, _)| value >= *least) {
        Some((_, "kB")) => format!("{} kB", measure(value / 1e3)),
        Some((size, unit)) => format!("{} {unit}", measure(value / size)),
        None => format!("{value:.0} bytes"),
    }
}

/// A change, with its sign.
pub fn signed(value: f64, write: fn(f64) -> String) -> String {
    format!(
        "{}{}",
        if value < 0.0 { '−' } else { '+' },
        write(value.abs())
    )
}

/// A whole number as it is, any other like a measure.
pub fn number(value: f64) -> String {
    if value.fract() == 0.0 {
        // The sum of no numbers is -0.
        format!("{:.0}", value + 0.0)
    } else {
        measure(value)
    }
}

/// About three significant digits: profiles are not more exact than that.
pub fn measure(value: f64) -> String {
    let decimals = match value.abs() {
        100.0.. => 0,
        10.0.. => 1,
        0.0 | 0.01.. => 2,
        0.0005.. => 3,
        _ => 4,
    };
    format!("{value:.decimals$}")
}

/// Drops the noise of floating-point sums, so that JSON reads well and compares equal.
pub fn rounded(value: f64) -> f64 {
    (value * 1e4).round() / 1e4
}

pub fn quantity(value: f64, unit: Unit) -> String {
    match unit {
        Unit::Share | Unit::Percent => percent(value),
        Unit::Seconds => seconds(value),
        Unit::Ratio => times(value),
        Unit::Count | Unit::Events | Unit::Bits | Unit::Measure => number(value),
        Unit::Bytes => bytes(value),
    }
}

/// One line, free of the characters that steer a terminal or the direction of text.
pub fn one_line(text: &str) -> String {
    let steers =
        |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    // GitHub's runner takes `##[` for a command anywhere in a line of a job's log.
    text.replace(steers, " ").replace("##[", "## [")
}

/// Backticks that no run of backticks in `text` can close.
pub fn fence(text: &str, at_least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(at_least.max(longest + 1))
}

/// A code span, in which nothing is markup, a mention or a reference to an issue.
pub fn code(text: &str) -> String {
    let text = one_line(text);
    let fence = fence(&text, 1);
    let padding = if fence.len() > 1 || text.is_empty() {
        " "
    } else {
        ""
    };
    format!("{fence}{padding}{text}{padding}{fence}")
}

/// Running text that stays text. A word that could be markup or a mention becomes a code span.
pub fn plain(text: &str) -> String {
    let text = one_line(text);
    // What the author already set in backticks stays one span.
    let is_paired = text.matches('`').count().is_multiple_of(2);
    let pieces: Vec<_> = if is_paired {
        text.split('`').collect()
    } else {
        vec![&text]
    };
    let mut written = String::new();
    for (index, piece) in pieces.into_iter().enumerate() {
        let words = piece.split(' ').map(|word| {
            if is_inert(word) {
                word.to_owned()
            } else {
                code(word)
            }
        });
        let piece = if index % 2 == 1 {
            code(piece)
        } else {
            words.collect::<Vec<_>>().join(" ")
        };
        if written.ends_with('`') && piece.starts_with('`') {
            written.push(' ');
        }
        written.push_str(&piece);
    }
    written
}

fn is_inert(word: &str) -> bool {
    // Most words are letters alone. A lone `@` is in a CPU's name: `i7 @ 2.60GHz`.
    let bare = word.strip_suffix(',').unwrap_or(word);
    if bare.bytes().all(|byte| byte.is_ascii_alphanumeric()) || word == "@" {
        return true;
    }
    let is_markup = word.contains([
        '\\', '`', '*', '[', ']', '<', '>', '&', '~', '$', '|', '@', '#',
    ]);
    let is_link =
        word.contains("://") || word.contains("www.") || word.to_ascii_lowercase().contains("gh-");
    // Inside a word, an underscore is no emphasis.
    let has_emphasis = word
        .split('_')
        .skip(1)
        .zip(word.split('_'))
        .any(|(after, before)| {
            !(before.ends_with(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric))
        });
    !(is_markup
        || is_link
        || has_emphasis
        || word.starts_with(['!', '%', '/'])
        || word.starts_with("::"))
}

/// One word to a shell.
pub fn shell_word(word: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "%+,-./:=@_".contains(c);
    match !word.is_empty() && word.chars().all(is_plain) {
        true => word.to_owned(),
        false => format!("'{}'", word.replace('\'', r"'\''")),
    }
}

/// Code without a name, by its module if that is known.
pub fn unnamed_code(module: &str) -> String {
    match module {
        "" => "unnamed code".to_owned(),
        _ => format!("unnamed code in {}", code(module)),
    }
}

/// `a`, `a and b`, `a, b and c`.
pub fn list(items: &[String]) -> String {
    match items {
        [] => String::new(),
        [only] => only.clone(),
        [others @ .., last] => format!("{} and {last}", others.join(", ")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_about_three_digits() {
        assert_eq!(seconds(0.0002), "0.0002 s");
        assert_eq!(
            [seconds(9.734), seconds(110.4), seconds(0.004)],
            ["9.73 s", "110 s", "0.004 s"]
        );
        assert_eq!(
            [percent(30.01), percent(0.12), times(1.429)],
            ["30.0%", "0.12%", "1.43x"]
        );
    }

    #[test]
    fn text_stays_text() {
        assert_eq!(code("a`b\n"), "`` a`b  ``");
        assert_eq!(
            plain("run_0 fixes #1 for @you"),
            "run_0 fixes `#1` for `@you`"
        );
        assert_eq!(plain("see `a b`<img> _x_"), "see `a b` `<img>` `_x_`");
    }
}

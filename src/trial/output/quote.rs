//! Makes a program's output fit to be published. It can name any user or host, so only numbers and the program's own words stay.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::advice::LineChange;
use crate::platform::suffix::is_code;
use crate::platform::user::{has_word, local_names};
use crate::source::Sources;

const LEFT_OUT: &str = "…";
const MAX_SOURCE_BYTES: u64 = 8 << 20;

/// A path, an address or a host's name is one word.
static WORD: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\w+(?:(?:[-+.@/]+|::)\w+|(?::[0-9a-f]{1,4}){3,})*").unwrap());
static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    let number = r"[0-9]+(?:\.[0-9]*)?(?:[ed][-+]?[0-9]+)?";
    Regex::new(&format!(
        r"(?i)^(?:{number}(?:[mun]?s|x|[kmg]i?b)?(?:/{number})?|nan|inf|infinity)$"
    ))
    .unwrap()
});
/// What parts the words of a format string, as in `%dms\nrank`.
static CONVERSION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\\[a-z]|%[-+#0-9.*hlz]*[A-Za-z]").unwrap());

/// `roots` are the folders with the program's code.
pub fn leave_out_names<'a>(changes: impl Iterator<Item = &'a mut LineChange>, roots: &[&Path]) {
    let lines = changes.flat_map(|it| it.before.iter_mut().chain(&mut it.after));
    let sources = Sources::new(roots.iter().map(Into::into).collect(), Vec::new());
    let sources = sources.unwrap_or_default();
    let read = |(file, _): (&Path, _)| {
        (is_code(file) && file.metadata().ok()?.len() <= MAX_SOURCE_BYTES).then_some(())?;
        Some(String::from_utf8_lossy(&fs::read(file).ok()?).into_owned())
    };
    let lines = Vec::from_iter(lines);
    if !lines.is_empty() {
        keep_known(lines, sources.files().filter_map(read), &local_names());
    }
}

/// The `names` go even if the code has them, as an author's can be.
fn keep_known(lines: Vec<&mut String>, code: impl Iterator<Item = String>, names: &[String]) {
    let words = lines.iter().flat_map(|line| WORD.find_iter(line));
    let words = words.map(|word| word.as_str().to_owned());
    let mut unknown = BTreeSet::from_iter(words.filter(|word| !NUMBER.is_match(word)));
    for text in code {
        let text = CONVERSION.replace_all(&text, " ");
        unknown.retain(|word| !has_word(&text, word));
    }
    let shown = |word: &Captures| {
        let lower = word[0].to_lowercase();
        let is_name = names.iter().any(|name| has_word(&lower, name));
        let is_hidden = is_name || unknown.contains(&word[0]);
        if is_hidden { LEFT_OUT } else { &word[0] }.to_owned()
    };
    for line in lines {
        *line = WORD.replace_all(line, shown).into_owned();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_numbers_and_the_programs_own_words_are_quoted() {
        let code = r#"/* by Alice */ printf("\nrank %d on %s%d: energy=%g, %s MB/s, run by %s");"#;
        for (printed, quoted) in [
            (
                "rank 3 on node042: energy=-4.25e+03",
                "rank 3 on …: energy=-4.25e+03",
            ),
            ("on n1.cluster.example 10.0.0.7 fe80::1", "on … … …"),
            ("run by bob, bob@lab, /data/bob/run", "run by …, …, /…"),
            ("run by Alice", "run by …"),
            ("run by ran on erg", "run by … on …"),
            ("1.5s 3/4 NaN 12 MB/s", "1.5s 3/4 NaN 12 MB/s"),
        ] {
            let mut line = printed.to_owned();
            keep_known(
                vec![&mut line],
                [code.into()].into_iter(),
                &["alice".into()],
            );
            assert_eq!(line, quoted);
        }
    }
}

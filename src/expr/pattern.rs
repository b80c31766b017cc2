//! Regular expressions that are compiled on first use, since compiling them all dominates start-up.

use std::ops::Range;
use std::sync::OnceLock;

use regex::bytes::{Regex, RegexBuilder};

use crate::error::{Error, Result};

const MAX_PATTERN_BYTES: usize = 10_000;
/// Without counted repetition, a pattern this short cannot compile to anything large.
const HARMLESS_BYTES: usize = 200;
const START_BYTES: usize = 3;

#[derive(Debug)]
pub struct Pattern {
    source: String,
    /// Far quicker to compile, and finds the same in ASCII text. Absent if the pattern needs Unicode.
    for_ascii: OnceLock<Option<Regex>>,
    for_any_text: OnceLock<Regex>,
}

impl Pattern {
    pub fn new(source: impl Into<String>, is_trusted: bool) -> Result<Self> {
        let source = source.into();
        if !is_trusted {
            check(&source)?;
        }
        Ok(Self::trusted(source))
    }

    pub fn trusted(source: impl Into<String>) -> Self {
        Self {
            source: source.into(),
            for_ascii: OnceLock::new(),
            for_any_text: OnceLock::new(),
        }
    }

    pub fn source(&self) -> &str {
        &self.source
    }

    pub fn is_match(&self, text: &str) -> bool {
        self.regex_for(text).is_match(text.as_bytes())
    }

    /// The bytes of each match.
    pub fn ranges(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        let found = self.regex_for(text).find_iter(text.as_bytes());
        found.map(|found| found.range())
    }

    /// Of each match, the first group that takes part in it.
    pub fn groups<'t>(&self, text: &'t str) -> impl Iterator<Item = &'t str> {
        let found = self.regex_for(text).captures_iter(text.as_bytes());
        found.filter_map(|groups| text.get(groups.iter().skip(1).flatten().next()?.range()))
    }

    /// `^` and `$` match at every line, because source text has several.
    fn regex_for(&self, text: &str) -> &Regex {
        let compile = |is_unicode| {
            RegexBuilder::new(&self.source)
                .unicode(is_unicode)
                .multi_line(true)
                .size_limit(usize::MAX)
                .build()
        };
        let for_ascii = || self.for_ascii.get_or_init(|| compile(false).ok()).as_ref();
        let are_ascii = text.is_ascii() && self.source.is_ascii();
        are_ascii.then(for_ascii).flatten().unwrap_or_else(|| {
            self.for_any_text.get_or_init(|| {
                compile(true).expect("patterns are checked at load, and the built-in ones by tests")
            })
        })
    }
}

fn check(source: &str) -> Result<()> {
    let too_large = || {
        Error::new("the regular expression is too large")
            .advise("shorten it, or lower its repeat counts")
    };
    if source.len() > MAX_PATTERN_BYTES {
        return Err(too_large());
    }
    if let Err(problem) = regex_syntax::parse(source) {
        let problem = problem.to_string();
        let reason = problem.rsplit("error: ").next().unwrap_or_default();
        let help =
            r"`.*` stands for any text; put `\` before any of `.+*?()[]{}|^$` to match it as it is";
        return Err(Error::new(format!("bad regular expression: {reason}")).advise(help));
    }
    if source.len() > HARMLESS_BYTES || source.contains('{') {
        regex::Regex::new(source).map_err(|_| too_large())?;
    }
    Ok(())
}

/// Patterns that must match a whole name. Most names fail on a literal prefix, which needs no regex.
#[derive(Debug, Default)]
pub struct WholeNames {
    patterns: Vec<(Prefix, Rest)>,
    /// One bit for each hash of the first three bytes of a match.
    starts: [u64; 16],
}

#[derive(Debug)]
struct Prefix {
    text: String,
    /// Its first bytes and the bits that they take, which rule out most names in one comparison.
    head: u32,
    mask: u32,
}

impl Prefix {
    fn new(text: &str) -> Self {
        Self {
            text: text.to_owned(),
            head: head(text.bytes()),
            mask: head(text.bytes().map(|_| u8::MAX)),
        }
    }
}

fn head(bytes: impl Iterator<Item = u8>) -> u32 {
    let shifted = bytes
        .zip([0, 8, 16, 24])
        .map(|(byte, bits)| u32::from(byte) << bits);
    shifted.sum()
}

#[derive(Debug)]
enum Rest {
    Nothing,
    Anything,
    Pattern(Pattern),
}

impl WholeNames {
    pub fn add(&mut self, source: &str, is_trusted: bool) -> Result<()> {
        if !is_trusted {
            check(source)?;
        }
        let (prefix, rest) = source.split_at(literal_length(source));
        match start_bit(prefix) {
            (word, bit) if prefix.len() >= START_BYTES => self.starts[word] |= bit,
            _ => self.starts.fill(u64::MAX),
        }
        let rest = match rest {
            "" => Rest::Nothing,
            ".*" => Rest::Anything,
            _ => Rest::Pattern(Pattern::new(format!(r"\A(?:{source})\z"), is_trusted)?),
        };
        self.patterns.push((Prefix::new(prefix), rest));
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.patterns.is_empty()
    }

    #[inline]
    pub fn matches(&self, name: &str) -> bool {
        let (word, bit) = start_bit(name);
        self.starts[word] & bit != 0 && self.any_matches(name)
    }

    fn any_matches(&self, name: &str) -> bool {
        let head = head(name.bytes());
        self.patterns.iter().any(|(prefix, rest)| {
            // An empty string points at no page, on which `memcmp` with AVX-512 takes hundreds of cycles.
            head & prefix.mask == prefix.head
                && (prefix.text.is_empty() || name.starts_with(&prefix.text))
                && match rest {
                    Rest::Nothing => name.len() == prefix.text.len(),
                    Rest::Anything => true,
                    Rest::Pattern(pattern) => pattern.is_match(name),
                }
        })
    }
}

/// The word of `WholeNames::starts`, and the bit in it.
#[inline]
fn start_bit(name: &str) -> (usize, u64) {
    let hash = head(name.bytes().take(START_BYTES)).wrapping_mul(0x9e37_79b1) >> 22;
    (hash as usize / 64, 1 << (hash % 64))
}

/// The length of the text that every match starts with.
fn literal_length(source: &str) -> usize {
    let Some(end) = source.find(['\\', '.', '+', '*', '?', '(', ')', '|', '[', '{', '^', '$'])
    else {
        return source.len();
    };
    if has_outer_alternative(source) {
        0
    } else if source[end..].starts_with(['*', '?', '{', '+']) {
        source.floor_char_boundary(end.saturating_sub(1))
    } else {
        end
    }
}

fn has_outer_alternative(source: &str) -> bool {
    use regex_syntax::ast::{Ast, parse::Parser};
    source.contains('|') && matches!(Parser::new().parse(source), Ok(Ast::Alternation(_)))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_pattern_finds_what_the_unicode_regex_does(
            source in r"([aKé.*?|^$]|\\[wWbsd]|\\pL|\[\^a\]|\(\?i\)){1,5}",
            text in "[akK1 \n\x0b]{0,6}é?",
        ) {
            if let Ok(pattern) = Pattern::new(&source, false) {
                let regex = regex::Regex::new(&format!("(?m){source}")).unwrap();
                let has_text = |range: &Range<usize>| !range.is_empty();
                let expected = regex.find_iter(&text).map(|found| found.range()).filter(has_text);
                prop_assert_eq!(Vec::from_iter(pattern.ranges(&text).filter(has_text)), Vec::from_iter(expected));
                prop_assert_eq!(pattern.is_match(&text), regex.is_match(&text));
            }
        }

        #[test]
        fn the_prefix_shortcut_agrees_with_the_regex(source in r"[ab()|.*?+]{0,6}", name in "[ab]{0,4}") {
            let mut names = WholeNames::default();
            if names.add(&source, false).is_ok() {
                let expected = regex::Regex::new(&format!("^(?:{source})$")).unwrap().is_match(&name);
                prop_assert_eq!(names.matches(&name), expected);
            }
        }
    }
}

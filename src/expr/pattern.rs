//! Regular expressions that are compiled on first use, since compiling them all dominates start-up.

use std::sync::OnceLock;

use regex::{Regex, RegexBuilder};

use crate::error::{Error, Result};

const MAX_PATTERN_BYTES: usize = 10_000;
/// Without counted repetition, a pattern this short cannot compile to anything large.
const HARMLESS_BYTES: usize = 200;

#[derive(Debug)]
pub struct Pattern {
    source: String,
    compiled: OnceLock<Regex>,
}

impl Pattern {
    pub fn new(source: impl Into<String>, is_trusted: bool) -> Result<Self> {
        let source = source.into();
        if !is_trusted {
            check(&source)?;
        }
        Ok(Self {
            source,
            compiled: OnceLock::new(),
        })
    }

    pub fn source(&self) -> &str {
        &self.source
    }

    pub fn is_match(&self, text: &str) -> bool {
        self.regex().is_match(text)
    }

    /// `^` and `$` match at every line, because source text has several.
    pub fn regex(&self) -> &Regex {
        self.compiled.get_or_init(|| {
            let regex = RegexBuilder::new(&self.source)
                .multi_line(true)
                .size_limit(usize::MAX)
                .build();
            regex.expect("patterns are checked at load, and the built-in ones by tests")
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
        Regex::new(source).map_err(|_| too_large())?;
    }
    Ok(())
}

/// Patterns that must match a whole name. Most names fail on a literal prefix, which needs no regex.
#[derive(Debug, Default)]
pub struct WholeNames {
    patterns: Vec<(Prefix, Rest)>,
    /// One bit for each ASCII character that a match can start with.
    initials: u128,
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
        self.initials |= prefix.bytes().next().map_or(u128::MAX, initial);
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

    pub fn matches(&self, name: &str) -> bool {
        if self.initials & name.bytes().next().map_or(u128::MAX, initial) == 0 {
            return false;
        }
        let head = head(name.bytes());
        self.patterns.iter().any(|(prefix, rest)| {
            head & prefix.mask == prefix.head
                && name.starts_with(&prefix.text)
                && match rest {
                    Rest::Nothing => name.len() == prefix.text.len(),
                    Rest::Anything => true,
                    Rest::Pattern(pattern) => pattern.is_match(name),
                }
        })
    }
}

fn initial(byte: u8) -> u128 {
    1 << (byte % 128)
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
        fn the_prefix_shortcut_agrees_with_the_regex(source in r"[ab()|.*?+]{0,6}", name in "[ab]{0,4}") {
            let mut names = WholeNames::default();
            if names.add(&source, false).is_ok() {
                let expected = Regex::new(&format!("^(?:{source})$")).unwrap().is_match(&name);
                prop_assert_eq!(names.matches(&name), expected);
            }
        }
    }
}

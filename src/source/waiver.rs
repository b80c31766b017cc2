//! Comments that accept a finding: `// perf-advisor: accept RULE-ID: reason`.

use super::Span;

const MARK: &str = "perf-advisor";

#[derive(Debug, Clone, PartialEq)]
pub struct Waiver {
    pub line: u32,
    /// The rule and the reason, or nothing if the comment does not go on with `accept`.
    pub accepts: Option<(String, String)>,
}

impl Span {
    /// All those in the file.
    pub fn waivers(&self) -> Vec<Waiver> {
        if !self.file.text().contains(MARK) {
            return Vec::new();
        }
        let waiver = |line| {
            let span = self.line(line);
            let start = span.text().find(MARK)?;
            let rest = span.text()[start + MARK.len()..].trim_start();
            let rest = (rest.strip_prefix(':')).or(rest.starts_with("accept ").then_some(rest))?;
            // In a string the mark is code, which is not blanked.
            span.code().as_bytes()[start].eq(&b' ').then(|| Waiver {
                line,
                accepts: parse(rest),
            })
        };
        (1..=self.file.all_lines().last)
            .filter_map(waiver)
            .collect()
    }

    /// Whether a comment on that line stands within these lines, or at the head of them or of a loop or function around them.
    pub fn is_under_comment(&self, line: u32) -> bool {
        let outer = |inner: &Span| {
            let with_line_above = Span {
                start_line: inner.start_line - 1,
                ..inner.clone()
            };
            with_line_above.enclosing_loop()
        };
        let mut heads = std::iter::successors(self.enclosing_loop(), outer)
            .chain(self.enclosing_function())
            .chain([self.clone()]);
        (self.start_line..=self.end_line).contains(&line)
            || heads.any(|construct| construct.has_at_head(line))
    }

    /// The head is the first line of code, with the comments and directives right above it.
    fn has_at_head(&self, line: u32) -> bool {
        let is_preamble = |&line: &u32| {
            let span = self.line(line);
            let code = span.code().trim_start();
            !span.text().trim().is_empty() && (code.is_empty() || code.starts_with(['#', '!']))
        };
        let first_code = (self.start_line..=self.end_line).find(|line| !is_preamble(line));
        let first_code = first_code.unwrap_or(self.end_line);
        line <= first_code && (line..first_code).all(|line| is_preamble(&line))
    }

    fn line(&self, line: u32) -> Self {
        Self {
            file: self.file.clone(),
            start_line: line,
            end_line: line,
        }
    }
}

fn parse(comment: &str) -> Option<(String, String)> {
    let comment = comment.split("*/").next()?.trim();
    let rest = comment.strip_prefix("accept")?.trim_start();
    let is_in_id = |c: char| c.is_alphanumeric() || c == '-' || c == '_';
    let (rule, reason) = rest.split_at(rest.find(|c| !is_in_id(c)).unwrap_or(rest.len()));
    let reason = reason.trim_start_matches([':', ',', '-', '–', '—', ' ', '\t']);
    (!rule.is_empty()).then(|| (rule.to_owned(), reason.to_owned()))
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use proptest::prelude::*;

    use super::super::file::SourceFile;
    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_text_gives_waivers_only_on_lines_with_the_mark(
            text in r#"(perf-advisor:|accept|a-b|é|//|/\*|\*/|[!C"' :\n]){0,16}"#,
            name in r"a\.(c|f|f90)",
        ) {
            let file = Arc::new(SourceFile::new(name, None, &text));
            let span = Span::new(&file, file.all_lines());
            for waiver in span.waivers() {
                prop_assert!(span.line(waiver.line).text().contains(MARK));
            }
        }
    }
}

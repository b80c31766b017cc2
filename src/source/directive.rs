//! Pragmas and preprocessor lines, which the grammars accept only in some places.

use super::comments::{Syntax, has_sentinel};

/// Lines of a file, counted from 1, both ends included.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct LineRange {
    pub first: u32,
    pub last: u32,
}

impl LineRange {
    pub fn new(first: u32, last: u32) -> Self {
        Self { first, last }
    }

    pub fn has(self, line: u32) -> bool {
        (self.first..=self.last).contains(&line)
    }

    pub fn covers(self, other: Self) -> bool {
        self.has(other.first) && self.has(other.last)
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.first <= other.last && other.first <= self.last
    }
}

#[derive(Debug)]
pub(super) struct Directive {
    /// With its continuation lines.
    pub lines: LineRange,
    /// Whether it speaks to the compiler, and not to the preprocessor.
    pub is_pragma: bool,
    /// In lower case, without `#` and `pragma`: `omp`, `parallel`, `for`.
    words: Vec<String>,
}

impl Directive {
    pub fn word(&self, index: usize) -> &str {
        self.words.get(index).map_or("", String::as_str)
    }

    pub fn is_openmp(&self) -> bool {
        self.is_pragma && self.word(0) == "omp"
    }

    pub fn is_parallel(&self) -> bool {
        self.is_openmp() && self.word(1) == "parallel"
    }

    /// Whether the compiler makes a function of what follows.
    pub fn is_outlined(&self) -> bool {
        let outlines =
            |word: &String| ["parallel", "task", "taskloop", "target", "teams"].contains(&&**word);
        self.is_openmp()
            && !["end", "cancel"].contains(&self.word(1))
            && self.words.iter().any(outlines)
    }

    /// Whether it can belong to a loop on the next line.
    pub fn leads_code(&self) -> bool {
        let stands_alone = ["end", "enddo", "barrier", "flush", "taskwait", "endregion"];
        self.is_pragma && !(0..2).any(|index| stands_alone.contains(&self.word(index)))
    }

    /// How many nested loops it applies to.
    pub fn depth(&self) -> usize {
        let clause = self.words.iter().position(|word| word == "collapse");
        clause.map_or(1, |at| self.word(at + 1).parse().unwrap_or(2))
    }
}

pub(super) fn directives(code: &str, syntax: Syntax) -> Vec<Directive> {
    let mut found: Vec<Directive> = Vec::new();
    let mut is_continued = false;
    for (line, number) in code.lines().zip(1..) {
        let start = directive_text(line, syntax);
        let has_mark = syntax.is_fortran()
            && start.is_some_and(|(text, is_pragma)| {
                is_pragma
                    && text
                        .as_bytes()
                        .get(4)
                        .is_some_and(|mark| !b" \t0".contains(mark))
            });
        match (found.last_mut(), start) {
            (Some(open), _) if is_continued || has_mark => {
                open.lines.last = number;
                // The sentinel of a Fortran continuation line, and its mark, are no words.
                let sentinel = start.filter(|&(_, is_pragma)| is_pragma && syntax.is_fortran());
                let rest = sentinel.and_then(|(text, _)| text.get(5..));
                open.words.extend(words(rest.unwrap_or(line)));
            }
            (_, Some((text, is_pragma))) => found.push(Directive {
                lines: LineRange::new(number, number),
                is_pragma,
                words: words(text)
                    .filter(|word| !word.ends_with("pragma"))
                    .collect(),
            }),
            _ => continue,
        }
        is_continued = line.trim_end().ends_with(['\\', '&']);
    }
    found
}

/// The text of the directive that starts on `line`, and whether it is a pragma.
fn directive_text(line: &str, syntax: Syntax) -> Option<(&str, bool)> {
    let text = line.trim_start();
    let is_fixed = syntax == Syntax::FixedFortran;
    if let Some(rest) = text.strip_prefix('#') {
        let is_continuation_mark = is_fixed && line.len() - text.len() == 5;
        (!is_continuation_mark).then(|| (rest, rest.trim_start().starts_with("pragma")))
    } else if syntax.is_fortran() {
        let in_first_column = line.strip_prefix(['c', 'C', '*']).filter(|_| is_fixed);
        let rest = text.strip_prefix('!').or(in_first_column)?;
        has_sentinel(rest.as_bytes()).then_some((rest, true))
    } else {
        (text.starts_with("_Pragma") && text.trim_end().ends_with(')')).then_some((text, true))
    }
}

fn words(text: &str) -> impl Iterator<Item = String> {
    identifiers(text).flat_map(|word| {
        let word = word.to_ascii_lowercase();
        // Fortran needs no blanks in these names.
        let parts: &[&str] = match word.as_str() {
            "paralleldo" => &["parallel", "do"],
            "paralleldosimd" => &["parallel", "do", "simd"],
            "parallelsections" => &["parallel", "sections"],
            "parallelworkshare" => &["parallel", "workshare"],
            "dosimd" => &["do", "simd"],
            "endparalleldo" => &["end", "parallel", "do"],
            _ => return vec![word],
        };
        parts.iter().map(|&part| part.to_owned()).collect()
    })
}

pub(super) fn identifiers(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty())
}

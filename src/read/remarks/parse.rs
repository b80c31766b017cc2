//! Finds the remarks on vectorization and on array temporaries in a compiler's output.

use std::collections::BTreeMap;

use serde::Deserialize;

/// Remarks can quote whole statements.
const MAX_CHARACTERS: usize = 200;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Remark {
    pub path: String,
    pub line: u32,
    pub text: String,
}

impl Remark {
    /// Quoted strings and directories are dropped: they can name the user.
    fn new(path: &str, line: u32, text: &str) -> Self {
        let text = text.split('"').next().unwrap_or_default();
        let text = text.rsplit_once(" [-").map_or(text, |(text, _option)| text);
        let words = text
            .split_whitespace()
            .map(|word| match word.rsplit_once(['/', '\\']) {
                Some((_, name)) if word.len() > 2 => name,
                _ => word,
            });
        let text = words.collect::<Vec<_>>().join(" ");
        Self {
            path: path.trim().to_owned(),
            line,
            text: text
                .trim_end_matches(" at (1)")
                .chars()
                .take(MAX_CHARACTERS)
                .collect(),
        }
    }

    pub fn is_array_temporary(&self) -> bool {
        self.text.contains("array temporary")
    }
}

pub fn remarks(text: &str) -> Vec<Remark> {
    if text.trim_start().starts_with("--- !") {
        text.split("--- !").filter_map(from_record).collect()
    } else {
        from_diagnostics(text)
    }
}

fn from_diagnostics(text: &str) -> Vec<Remark> {
    let mut remarks = Vec::new();
    // gfortran gives the place first, and the warning some lines further down.
    let mut announced = None;
    for line in text.lines().map(without_colours) {
        let (place, message) = match located(&line) {
            Some((path, number, message)) => {
                let place = Some((path.to_owned(), number));
                announced = place.clone().filter(|_| message.is_empty());
                (place, message)
            }
            None if line.contains("arning: ") => (announced.take(), line.trim()),
            None => continue,
        };
        if let Some(((path, number), text)) = place.zip(wanted(message)) {
            remarks.push(Remark::new(&path, number, text));
        }
    }
    remarks
}

/// Splits `path:line:column: message`, or `At line 4 of file path` from `-fcheck=array-temps`.
fn located(line: &str) -> Option<(&str, u32, &str)> {
    if let Some(rest) = line.trim().strip_prefix("At line ") {
        let (number, path) = rest.split_once(" of file ")?;
        return Some((path, number.parse().ok()?, ""));
    }
    fn number(text: &str) -> Option<(u32, &str)> {
        let (digits, rest) = text.split_once(':')?;
        Some((digits.parse().ok()?, rest))
    }
    line.match_indices(':').find_map(|(at, _)| {
        let (line_number, rest) = number(&line[at + 1..])?;
        let message = number(rest).map_or(rest, |(_column, rest)| rest);
        Some((&line[..at], line_number, message.trim()))
    })
}

/// The text of a message about a loop's vectorization or a temporary, without its label.
fn wanted(message: &str) -> Option<&str> {
    let (label, text) = message.split_once(": ")?;
    let text = text.trim();
    let is_about_loop = text.contains("vectoriz")
        && !text.contains("slp-vectorizer")
        && !text.starts_with("basic block");
    let is_wanted = match label {
        "missed" => !text.contains("inlin"),
        "optimized" => is_about_loop,
        "remark" => is_about_loop || text.contains("loop-vectorize"),
        // Before version 9, GCC labelled everything so.
        "note" => text.starts_with("not vectorized") || text.starts_with("loop vectorized"),
        _ => {
            label.ends_with("arning")
                && (text.starts_with("loop not vectorized") || text.contains("array temporary"))
        }
    };
    is_wanted.then_some(text)
}

fn without_colours(line: &str) -> String {
    let mut parts = line.split("\x1b[");
    let plain = parts.next().unwrap_or_default().to_owned();
    parts.fold(plain, |plain, part| {
        plain
            + part
                .split_once(|c: char| c.is_ascii_alphabetic())
                .map_or("", |(_, rest)| rest)
    })
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Record {
    debug_loc: DebugLoc,
    args: Vec<BTreeMap<String, Argument>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct DebugLoc {
    file: String,
    line: u32,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Argument {
    Text(String),
    Other(serde::de::IgnoredAny),
}

/// One document of an LLVM optimisation record. Most are of other passes, and are not parsed.
fn from_record(document: &str) -> Option<Remark> {
    /// Far above any real one. It bounds what YAML aliases can expand to.
    const MAX_BYTES: usize = 16 << 10;
    let (_kind, fields) = document.split_once('\n')?;
    let pass = fields.lines().next()?.strip_prefix("Pass:")?;
    if pass.trim() != "loop-vectorize" || fields.len() > MAX_BYTES {
        return None;
    }
    let record: Record = serde_yaml::from_str(fields).ok()?;
    let parts =
        record
            .args
            .iter()
            .flat_map(BTreeMap::values)
            .filter_map(|argument| match argument {
                Argument::Text(text) => Some(text.as_str()),
                Argument::Other(_) => None,
            });
    Some(Remark::new(
        &record.debug_loc.file,
        record.debug_loc.line,
        &parts.collect::<String>(),
    ))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn found(text: &str) -> Vec<String> {
        let show = |remark: Remark| format!("{}:{} {}", remark.path, remark.line, remark.text);
        remarks(text).into_iter().map(show).collect()
    }

    #[test]
    fn gcc_keeps_loop_remarks_and_drops_its_notes() {
        let text = "my src/a.c:4:21: missed: not vectorized: control flow in loop.\r\n\
            a.c:5:5: note: vectorized 0 loops in function.\n\
            a.c:6:1: optimized: basic block part vectorized using 16 byte vectors\n\
            a.c:7:21: optimized:  loop versioned for vectorization because of possible aliasing\n\
            a.c:8:2: missed:   not inlinable: main/1 -> f/2\n\
            a.c:9:7: missed: statement clobbers memory: fopen (\"/home/u/x\", 1);";
        assert_eq!(
            found(text),
            [
                "my src/a.c:4 not vectorized: control flow in loop.",
                "a.c:7 loop versioned for vectorization because of possible aliasing",
                "a.c:9 statement clobbers memory: fopen (",
            ]
        );
    }

    #[test]
    fn clang_text_loses_colours_options_and_directories() {
        let text = "In file included from main.cpp:1:\n\
            \x1b[1mb.cpp:8:3: \x1b[0;1;34mremark: \x1b[0mloop not vectorized: same as /home/u/b.cpp:9:1 [-Rpass-analysis=loop-vectorize]\n\
            \x20 for (long i = 0; i < n; i++) {\n\
            b.cpp:9:3: remark: 'f' inlined into 'g' [-Rpass=inline]";
        assert_eq!(
            found(text),
            ["b.cpp:8 loop not vectorized: same as b.cpp:9:1"]
        );
    }

    #[test]
    fn gfortran_puts_the_place_above_the_warning() {
        let text = "t.f90:2:1:\n\nWarning: Unused variable 'k' declared at (1)\n\
            t.f90:4:10:\n\n    4 |    call f(a(i,:))\n      |          1\n\
            Warning: Creating array temporary at (1) [-Warray-temporaries]\n\
            At line 9 of file u.f90\nFortran runtime warning: An array temporary was created";
        assert_eq!(
            found(text),
            [
                "t.f90:4 Creating array temporary",
                "u.f90:9 An array temporary was created"
            ]
        );
    }

    #[test]
    fn a_record_joins_its_arguments() {
        let text = "--- !Passed\nPass: inline\nDebugLoc: { File: k.c, Line: 1, Column: 2 }\nArgs:\n  - String: x\n...\n\
            --- !Passed\nPass:   loop-vectorize\nName: Vectorized\nDebugLoc: { File: 'k.c', Line: 15,\n   Column: 2 }\n\
            Args:\n  - String: 'vectorized loop (width: '\n  - VectorizationFactor: '4'\n    DebugLoc: { File: k.c, Line: 1 }\n  - String: ')'\n...\n";
        assert_eq!(found(text), ["k.c:15 vectorized loop (width: 4)"]);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn no_text_keeps_a_directory(text in "(a\\.c:[0-9]{1,11}:|2: | missed: |/home/u/|é|\x1b\\[|\n|--- !|[ -~]){0,30}") {
            for remark in remarks(&text) {
                prop_assert!(!remark.text.contains("/home/"));
            }
        }
    }
}

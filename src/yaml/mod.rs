//! YAML files that people write, and errors that underline the spot in them.
//!
//! serde_yaml keeps no positions, but its errors have one. So to find a value afterwards, we walk
//! the file again and fail on purpose when we get there.

mod shapes;
mod tree;
mod walk;

use std::borrow::Cow;
use std::io::Read;
use std::ops::Range;
use std::path::Path;

use serde::de::DeserializeOwned;
pub use shapes::{Either, Ordered, Scalar, one_or_many};
pub use tree::Tree;
use walk::walk;

use crate::error::{Error, Result, suggest};

const MAX_FILE_BYTES: u64 = 4 << 20;
/// libyaml takes quadratic time on nested brackets before it applies its own limit.
const MAX_OPEN_BRACKETS: usize = 1000;

const BLOCK_TEXT: &str =
    "put text that holds `: ` or ` #`, or starts with a quote or `{{`, on its own line after `>-`";
const ONE_RULE: &str = "a file holds one rule, written as `key: value` lines; `perf-advisor rules new ID` writes one to start from";
/// Help for the errors that hold these words. The first that fits is given.
const HINTS: [(&str, &str); 15] = [
    (
        "except: invalid type: string",
        "give each veto a reason, on a line such as `It calls a function: calls > 0`",
    ),
    (
        "except: invalid type: map",
        "a step's `except` is one condition, without a reason; join several with `or`",
    ),
    (
        "advice: invalid type: map",
        "start each step or group with `- `; or, if this is text that starts with `{{`, put it on its own line after `>-`",
    ),
    (
        "cuts this text",
        "put the text on its own line after `>-`; or, if that is a comment, put a space after the `#`",
    ),
    ("value is blank", "give it a value, or remove the key"),
    ("not allowed", BLOCK_TEXT),
    ("did not find", BLOCK_TEXT),
    ("invalid type: map, expected a str", BLOCK_TEXT),
    ("invalid type: map, expected a seq", BLOCK_TEXT),
    ("expected a map", "write lines of `name: value`"),
    ("more than one document", ONE_RULE),
    ("`id` appears twice", ONE_RULE),
    ("missing field `id`", ONE_RULE),
    ("expected a rule", ONE_RULE),
    (
        "expected changes to a rule",
        "write, for example, `{ enabled: false }` or `{ severity: low }`",
    ),
];

#[derive(Debug)]
pub struct Document {
    pub name: String,
    text: Cow<'static, str>,
    tree: Option<Tree>,
    /// Our own files are audited by our tests, not at every start.
    pub is_trusted: bool,
}

/// Reads a text file that a person wrote: rules, settings or a template.
pub fn read_text(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|cause| Error::io("read", path, cause))?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(Error::io(
            "read",
            path,
            "it is larger than the limit of 4 MB",
        ));
    }
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        _ => Err(Error::io("read", path, "it is not UTF-8").advise("save it as UTF-8")),
    }
}

impl Document {
    pub fn new(
        name: impl Into<String>,
        text: impl Into<Cow<'static, str>>,
        is_trusted: bool,
    ) -> Self {
        Self {
            name: name.into(),
            text: text.into(),
            tree: None,
            is_trusted,
        }
    }

    pub fn parsed_as(self, tree: Option<Tree>) -> Self {
        Self { tree, ..self }
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        match self.tree {
            Some(tree) => T::deserialize(tree)
                .map_err(|error| Error::new(error.to_string()).within(&self.name)),
            None => self.parse_text(),
        }
    }

    /// For what `build.rs` leaves out of the tree.
    pub fn parse_text<T: DeserializeOwned>(&self) -> Result<T> {
        if !self.is_trusted {
            self.refuse_deep_brackets()?;
            walk(&self.text, None).map_err(|error| self.explain(&error))?;
        }
        serde_yaml::from_str(&self.text).map_err(|error| self.explain(&error))
    }

    pub fn holds(&self, text: &str) -> bool {
        self.text.contains(text)
    }

    /// Whether a line starts with this key.
    pub fn has_key(&self, key: &str) -> bool {
        let mut keys = self.text.lines().filter_map(|line| line.split_once(':'));
        keys.any(|(found, _)| found == key)
    }

    /// Underlines the value at `path`, which is keys and list indexes joined by dots.
    pub fn at(&self, path: &str, error: Error) -> Error {
        let start = self.find(path);
        error.underline(&self.name, &self.text, start..self.line_end(start))
    }

    /// Underlines the key that ends `path`.
    pub fn at_key(&self, path: &str, error: Error) -> Error {
        let start = self.find_key(path);
        error.underline(&self.name, &self.text, start..self.word_end(start))
    }

    /// The lines of comment directly above the key that ends `path`, as one line.
    pub fn comment_above(&self, path: &str) -> String {
        let before = self.text[..self.find_key(path)].trim_end_matches(' ');
        let comment = |line| Some(str::trim(line).strip_prefix('#')?.trim());
        let mut lines = Vec::from_iter(before.lines().rev().map_while(comment));
        lines.reverse();
        lines.join(" ")
    }

    /// The comment that follows the number at `path` on its line.
    pub fn comment_beside(&self, path: &str) -> Option<&str> {
        let line = self.text[self.find(path)..].lines().next()?;
        let (number, comment) = line.split_once(" #")?;
        (number.trim().parse::<f64>().is_ok()).then(|| comment.trim())
    }

    fn find_key(&self, path: &str) -> usize {
        let key = path.rsplit('.').next().unwrap_or(path);
        self.text[..self.find(path)].rfind(key).unwrap_or(0)
    }

    /// Underlines `part` of `value`, the text at `path`. YAML changes only blanks and quoting,
    /// so the two are walked together, matching the other characters.
    pub fn inside(&self, path: &str, value: &str, part: Range<usize>, error: Error) -> Error {
        let mut position = self.find(path);
        match self.text.as_bytes().get(position) {
            Some(b'|' | b'>') => position = self.line_end(position),
            Some(b'"' | b'\'') => position += 1,
            _ => {}
        }
        let mut start = None;
        for (offset, character) in value.char_indices().filter(|(_, c)| !c.is_whitespace()) {
            let Some(found) = self.text[position..]
                .find(character)
                .filter(|_| offset < part.end)
            else {
                break;
            };
            if offset >= part.start {
                start.get_or_insert(position + found);
            }
            position += found + character.len_utf8();
        }
        error.underline(&self.name, &self.text, start.unwrap_or(position)..position)
    }

    fn find(&self, path: &str) -> usize {
        let steps: Vec<_> = path.split('.').collect();
        walk(&self.text, Some(&steps))
            .err()
            .map_or(0, |error| self.offset(&error))
    }

    fn offset(&self, error: &serde_yaml::Error) -> usize {
        self.text
            .floor_char_boundary(error.location().map_or(0, |location| location.index()))
    }

    fn line_end(&self, start: usize) -> usize {
        self.text[start..]
            .find(['\r', '\n'])
            .map_or(self.text.len(), |length| start + length)
    }

    fn word_end(&self, start: usize) -> usize {
        let length = self.text[start..].find([':', ',', '}', ' ', '\r', '\n']);
        length.map_or(self.text.len(), |length| start + length)
    }

    fn explain(&self, error: &serde_yaml::Error) -> Error {
        let (message, start) = (error.to_string(), self.offset(error));
        let message = message.split(" at line ").next().unwrap_or_default();
        let line_start = self.text[..start].rfind('\n').map_or(0, |end| end + 1);
        let (message, help) = match message
            .split_once(", expected ")
            .filter(|_| message.contains("unknown "))
        {
            Some((problem, known)) => {
                let typed = problem.split('`').nth(1).unwrap_or_default();
                (
                    problem.replace("unknown field", "unknown key"),
                    suggest(typed, known.split('`').skip(1).step_by(2)),
                )
            }
            None if self.text[line_start..self.line_end(start)].contains('\t') => (
                message.to_owned(),
                Some("YAML is indented with spaces, not tabs".into()),
            ),
            None => {
                let hint = HINTS.iter().find(|(words, _)| message.contains(words));
                (message.to_owned(), hint.map(|(_, help)| (*help).to_owned()))
            }
        };
        Error::new(message).with_help(help).underline(
            &self.name,
            &self.text,
            start..self.word_end(start),
        )
    }

    fn refuse_deep_brackets(&self) -> Result<()> {
        let mut open = 0_usize;
        for byte in self.text.bytes() {
            match byte {
                b'[' | b'{' => open += 1,
                b']' | b'}' => open = open.saturating_sub(1),
                _ => {}
            }
            if open > MAX_OPEN_BRACKETS {
                let problem = format!("brackets are nested more than {MAX_OPEN_BRACKETS} deep");
                return Err(Error::new(problem).within(&self.name));
            }
        }
        Ok(())
    }
}

//! Lays text out within a terminal's width.

use textwrap::core::display_width;
use textwrap::{Options, WordSeparator, WordSplitter};

use crate::wording::one_line;

/// No line is broken here. It becomes a space in the end.
pub const FIXED_SPACE: &str = "\u{a0}";

#[derive(Clone, Copy)]
pub enum Style {
    Bold = 1,
    Faint = 2,
    Red = 31,
    Yellow = 33,
    Cyan = 36,
}

pub struct Screen {
    pub width: usize,
    color: bool,
    text: String,
}

impl Screen {
    pub fn new(width: usize, color: bool) -> Self {
        let text = String::new();
        Self { width, color, text }
    }

    pub fn finish(self) -> String {
        // A name can come to stand at the start of a line, where `::` begins a workflow command.
        let mut disarmed = String::with_capacity(self.text.len());
        for line in self.text.trim_end().lines() {
            let indent = line.len() - line.trim_start().len();
            let guard = if line[indent..].starts_with("::") {
                "·"
            } else {
                ""
            };
            disarmed.extend([&line[..indent], guard, &line[indent..], "\n"]);
        }
        disarmed.replace(FIXED_SPACE, " ")
    }

    pub fn styled(&self, text: &str, style: Style) -> String {
        if !self.color {
            return text.to_owned();
        }
        // Ending only the weight or only the colour lets the two nest.
        let end = if matches!(style, Style::Bold | Style::Faint) {
            22
        } else {
            39
        };
        format!("\x1b[{}m{text}\x1b[{end}m", style as u8)
    }

    /// One line of Markdown. Where there is colour, it takes the place of backticks.
    pub fn inline(&self, markdown: &str) -> String {
        let text = one_line(markdown);
        let is_paired = !text.contains("``") && text.matches('`').count().is_multiple_of(2);
        if !is_paired {
            return text;
        }
        let pieces = text.split('`').enumerate();
        let pieces = pieces.map(|(index, piece)| match index % 2 {
            0 => piece.to_owned(),
            _ => self.code(piece),
        });
        pieces.collect()
    }

    /// A short span stays on one line, so that it can be copied.
    fn code(&self, span: &str) -> String {
        let is_short = span.len() <= self.width / 2;
        let span = span.replace(' ', if is_short { FIXED_SPACE } else { " " });
        match self.color {
            true => self.styled(&span, Style::Cyan),
            false => format!("`{span}`"),
        }
    }

    pub fn gap(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    pub fn heading(&mut self, title: &str) {
        self.gap();
        self.wrap("", &self.styled(title, Style::Bold));
    }

    pub fn paragraph(&mut self, markdown: &str) {
        self.item("", markdown);
    }

    /// Markdown of any number of lines, which hang to the right of `prefix`.
    pub fn item(&mut self, prefix: &str, markdown: &str) {
        self.labelled(prefix, "", markdown);
    }

    /// A row of a table, whose `facts` go on a line of their own if they do not fit beside its name.
    pub fn row(&mut self, prefix: &str, name: &str, facts: &str) {
        let whole = format!("{name} · {facts}");
        if facts.is_empty() {
            self.item(prefix, name);
        } else if display_width(prefix) + display_width(&self.inline(&whole)) <= self.width {
            self.item(prefix, &whole);
        } else {
            self.item(prefix, name);
            self.item(&" ".repeat(display_width(prefix)), facts);
        }
    }

    /// Like `item`, after a label in bold.
    pub fn labelled(&mut self, prefix: &str, label: &str, markdown: &str) {
        let mut lines = markdown.lines();
        let first = self.inline(lines.next().unwrap_or_default());
        match label {
            "" => self.wrap(prefix, &first),
            _ => {
                let label = self.styled(&one_line(label), Style::Bold);
                let is_continued = first.starts_with([':', '.']) || first.is_empty();
                let space = if is_continued { "" } else { " " };
                self.wrap(prefix, &format!("{label}{space}{first}"));
            }
        }
        for line in lines {
            self.wrap(&" ".repeat(display_width(prefix)), &self.inline(line));
        }
    }

    /// Text that is safe to print. A word longer than the line stays whole, so that a flag or a path can be copied.
    pub fn wrap(&mut self, prefix: &str, text: &str) {
        if prefix.len() + text.len() <= self.width {
            return self.text.extend([prefix, text, "\n"]);
        }
        let indent = " ".repeat(display_width(prefix));
        let options = Options::new(self.width)
            .initial_indent(prefix)
            .subsequent_indent(&indent)
            .word_separator(WordSeparator::AsciiSpace)
            .word_splitter(WordSplitter::NoHyphenation)
            .break_words(false);
        for line in textwrap::wrap(text, options) {
            self.text.extend([&*line, "\n"]);
        }
    }

    /// Markdown on one line however long, so that a command in it can be pasted.
    pub fn unbroken(&mut self, prefix: &str, markdown: &str) {
        let line = self.inline(markdown);
        self.text.extend([prefix, &line, "\n"]);
    }

    /// A line of a listing or a chart, which is cut where the screen ends.
    pub fn figure(&mut self, prefix: &str, line: &str) {
        let mut line = format!("{prefix}{line}");
        if display_width(&line) > self.width {
            while display_width(&line) >= self.width && line.pop().is_some() {}
            line.push('…');
        }
        self.text.extend([&*line, "\n"]);
    }
}

//! Cuts an HTML page into its tables and its few other lines of interest.

use html5gum::emitters::callback::{CallbackEmitter, CallbackEvent};
use html5gum::{Span, Tokenizer};
use memchr::memmem;

use crate::read::folder::MAX_FILE_BYTES;
use crate::read::maqao::delimited::{MAX_CELLS, MAX_LINES};
use crate::read::maqao::table::{Cell, CellRow};
use crate::{Error, Result};

/// A cell spans at most the columns of one run.
const MAX_SPAN: usize = 32;
/// The tables whose rows only line up once their spanning cells are padded.
pub const SIDE_BY_SIDE: [&str; 2] = ["fct_cmp_table", "loop_cmp_table"];

/// Some pages do not escape C++ names, so in a cell any other tag is part of a name.
const MARKUP: &[&str] = &[
    "a", "b", "br", "button", "div", "em", "font", "form", "h3", "hr", "i", "img", "input",
    "label", "li", "option", "p", "pre", "select", "span", "strong", "table", "tbody", "td", "th",
    "thead", "tr", "u", "ul",
];

#[derive(Default)]
pub struct Page {
    pub tables: Vec<HtmlTable>,
    /// The title, list items and preformatted lines outside the tables.
    pub lines: Vec<String>,
    /// The line on which the file ends, if it does so inside a table.
    pub cut_at: Option<usize>,
    /// Whether the file ends early, wherever that is.
    pub is_cut: bool,
}

#[derive(Default)]
pub struct HtmlTable {
    pub id: String,
    pub rows: Vec<CellRow>,
}

pub fn looks_like_a_page(text: &str) -> bool {
    text.trim_start().starts_with('<') && (text.contains("<html") || text.contains("<table"))
}

pub fn parse(html: &str) -> Result<Page> {
    let mut builder = Builder {
        html,
        tooltips: tooltip_texts(html),
        line: 1,
        ..Builder::default()
    };
    // Scripts are most of some pages, and are no markup, so the tokenizer never sees them.
    let find = |needle: &str, from: usize| {
        memmem::find(&html.as_bytes()[from..], needle.as_bytes()).map(|at| from + at)
    };
    let (mut start, mut is_in_script) = (0, false);
    while start < html.len() {
        let end = next_script(&html[start..]).map_or(html.len(), |at| start + at);
        tokenize(&html[start..end], |event, span| {
            builder.on(event, start + span.start, start + span.end);
            builder.is_too_large()
        });
        if builder.is_too_large() {
            let message =
                "the page has more than a million rows, ten million cells or 256 MB of tooltips";
            return Err(Error::new(message).advise("Give the experiment directory."));
        }
        const SCRIPT_END: &str = "</script>";
        let script_end = find(SCRIPT_END, end);
        is_in_script = end < html.len() && script_end.is_none();
        start = script_end.map_or(html.len(), |at| at + SCRIPT_END.len());
    }
    // MAQAO leaves some tables of a whole page open.
    builder.page.is_cut = match memmem::rfind(html.as_bytes(), b"<html") {
        Some(start) => find("</html>", start).is_none(),
        None => is_in_script || !builder.open_tables.is_empty(),
    };
    if let Some(table) = builder
        .open_tables
        .last_mut()
        .filter(|_| builder.page.is_cut)
    {
        builder.page.cut_at = Some(table.rows.pop().map_or(builder.line, |row| row.line));
    }
    builder.page.tables.append(&mut builder.open_tables);
    Ok(builder.page)
}

/// The `<script` of a name such as `vector<script::Value>` starts none.
fn next_script(html: &str) -> Option<usize> {
    const TAG: &str = "<script";
    let ends_tag = |c: char| c == '>' || c.is_ascii_whitespace();
    memmem::find_iter(html.as_bytes(), TAG).find(|at| html[at + TAG.len()..].starts_with(ends_tag))
}

/// Goes on until `is_last` says so of an event.
fn tokenize(markup: &str, mut is_last: impl FnMut(CallbackEvent<'_>, Span<usize>) -> bool) {
    let emitter =
        CallbackEmitter::new(|event: CallbackEvent<'_>, span| is_last(event, span).then_some(()));
    Tokenizer::new_with_emitter(markup, emitter).next();
}

/// The array `tooltips_texts` of a script. Its quotes are not always escaped, so it is no JSON.
fn tooltip_texts(html: &str) -> Vec<&str> {
    const START: &str = "var tooltips_texts = ['";
    let Some(start) = memmem::rfind(html.as_bytes(), START.as_bytes()) else {
        return Vec::new();
    };
    let array = &html[start + START.len()..];
    let array = array.split_once("'];").map_or("", |(array, _)| array);
    let separator = if array.contains('\r') {
        "',\r\n'"
    } else {
        "',\n'"
    };
    array.split(separator).take(MAX_CELLS).collect()
}

fn plain_text(markup: &str) -> String {
    let mut text = String::new();
    tokenize(markup, |event, _| {
        match event {
            CallbackEvent::String { value } => text.push_str(&String::from_utf8_lossy(value)),
            CallbackEvent::OpenStartTag { name: b"br" } => text.push('\n'),
            _ => {}
        }
        false
    });
    text.replace("\\'", "'")
}

#[derive(Default, Clone, Copy, PartialEq)]
enum Attribute {
    Id,
    Title,
    TooltipId,
    ColumnSpan,
    #[default]
    Other,
}

#[derive(Default)]
struct Builder<'a> {
    html: &'a str,
    tooltips: Vec<&'a str>,
    page: Page,
    open_tables: Vec<HtmlTable>,
    /// The cell being read, and how many columns it spans.
    cell: Option<(Cell, usize)>,
    outside_line: Option<String>,
    /// The start tag being read, if it is markup.
    tag: &'a str,
    /// Where the start tag being read begins, if it is part of a name.
    false_tag_start: Option<usize>,
    attribute: Attribute,
    line: usize,
    counted_to: usize,
    /// Rows, and the tables and other lines that cost as much.
    rows: usize,
    cells: usize,
    /// Any number of cells can name the same tooltip.
    tooltip_bytes: usize,
}

impl Builder<'_> {
    fn is_too_large(&self) -> bool {
        self.rows > MAX_LINES || self.cells > MAX_CELLS || self.tooltip_bytes > MAX_FILE_BYTES
    }

    fn on(&mut self, event: CallbackEvent<'_>, start: usize, end: usize) {
        match event {
            CallbackEvent::OpenStartTag { name } => self.open(name, start),
            CallbackEvent::AttributeName { name } => {
                self.attribute = match name {
                    b"id" if matches!(self.tag, "table" | "tr") => Attribute::Id,
                    b"title" => Attribute::Title,
                    b"tooltip_id" => Attribute::TooltipId,
                    b"colspan" => Attribute::ColumnSpan,
                    _ => Attribute::Other,
                }
            }
            CallbackEvent::AttributeValue { value } if self.attribute != Attribute::Other => {
                self.set_attribute(&String::from_utf8_lossy(value));
            }
            CallbackEvent::CloseStartTag { .. } => {
                if let Some(text) = self
                    .false_tag_start
                    .take()
                    .and_then(|at| self.html.get(at..end))
                {
                    // A name that is cut inside its `<` runs on to the next tag's `>`.
                    self.push_text(text.split("</").next().unwrap_or(text));
                }
            }
            CallbackEvent::String { value }
                if self.cell.is_some() || self.outside_line.is_some() =>
            {
                self.push_text(&String::from_utf8_lossy(value));
            }
            CallbackEvent::EndTag { name } => match name {
                b"td" | b"th" | b"tr" => self.close_cell(),
                b"table" => {
                    self.close_cell();
                    self.page.tables.extend(self.open_tables.pop());
                }
                b"title" | b"pre" | b"li" => self.page.lines.extend(self.outside_line.take()),
                _ => {}
            },
            _ => {}
        }
    }

    fn open(&mut self, name: &[u8], start: usize) {
        let is_lowercase = self.html.as_bytes().get(start + 1) == name.first();
        let known = MARKUP.iter().find(|tag| tag.as_bytes() == name);
        self.tag = known.filter(|_| is_lowercase).copied().unwrap_or_default();
        self.rows += usize::from(matches!(name, b"table" | b"tr" | b"title" | b"pre" | b"li"));
        match self.tag {
            "" if self.cell.is_some() => self.false_tag_start = Some(start),
            "table" => {
                self.close_cell();
                self.open_tables.push(HtmlTable::default());
            }
            "tr" => self.open_row(start),
            "td" | "th" => {
                self.close_cell();
                self.cell = Some((Cell::default(), 1));
            }
            "br" | "hr" | "li" | "div" if self.cell.is_some() => self.push_text("\n"),
            _ if self.cell.is_none() && matches!(name, b"title" | b"pre" | b"li") => {
                self.outside_line = Some(String::new());
            }
            _ => {}
        }
    }

    fn open_row(&mut self, start: usize) {
        self.close_cell();
        let passed = self
            .html
            .as_bytes()
            .get(self.counted_to..start)
            .unwrap_or_default();
        self.line += memchr::memchr_iter(b'\n', passed).count();
        self.counted_to = start;
        if let Some(table) = self.open_tables.last_mut() {
            table.rows.push(CellRow {
                line: self.line,
                ..CellRow::default()
            });
        }
    }

    fn set_attribute(&mut self, value: &str) {
        let table = self.open_tables.last_mut();
        match (self.attribute, table, &mut self.cell) {
            (Attribute::Id, Some(table), _) if self.tag == "table" => table.id = value.to_owned(),
            (Attribute::Id, Some(table), _) => {
                // `_tr_K_3` is a function, and `_tr_K_3_1` a loop in it.
                if let (Some(row), Some(path)) = (table.rows.last_mut(), value.strip_prefix("_tr_"))
                {
                    row.depth = path.matches('_').count().checked_sub(1);
                }
            }
            (Attribute::Title, _, Some((cell, _))) => {
                cell.tooltip = Some(value.replace("<br>", "\n"))
            }
            (Attribute::TooltipId, _, Some((cell, _))) => {
                let text = value
                    .parse()
                    .ok()
                    .and_then(|id: usize| self.tooltips.get(id));
                self.tooltip_bytes += text.map_or(0, |text| text.len());
                cell.tooltip = cell.tooltip.take().or(text.map(|text| plain_text(text)));
            }
            (Attribute::ColumnSpan, Some(table), Some((_, span)))
                if SIDE_BY_SIDE.contains(&&*table.id) =>
            {
                *span = value.parse().unwrap_or(1).min(MAX_SPAN);
            }
            _ => {}
        }
    }

    fn push_text(&mut self, text: &str) {
        match (&mut self.cell, &mut self.outside_line) {
            (Some((cell, _)), _) => cell.text.push_str(text),
            (None, Some(line)) => line.push_str(text),
            (None, None) => {}
        }
    }

    fn close_cell(&mut self) {
        let row = self
            .open_tables
            .last_mut()
            .and_then(|table| table.rows.last_mut());
        if let (Some((mut cell, span)), Some(row)) = (self.cell.take(), row) {
            if cell.text.trim().len() < cell.text.len() {
                cell.text = cell.text.trim().to_owned();
            }
            self.cells += span.max(1);
            row.cells.push(cell);
            row.cells.extend((1..span).map(|_| Cell::default()));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn first_row(cells: &str) -> Vec<Cell> {
        let mut page = parse(&format!("<table><tr>{cells}")).unwrap();
        page.tables.remove(0).rows.remove(0).cells
    }

    #[test]
    fn unescaped_names_are_kept_whole() {
        for name in [
            "flag<false, true>::wait(int*)",
            "vector<double, allocator<double> >::at",
            "draw<Style>(Table<B>)",
            "operator<<(a<int>)",
            "vector<script::Value>::at",
            "f<unsigned long, 32...",
        ] {
            let cells = first_row(&format!("<td><span>{name}</span></td><td>1</td></table>"));
            assert_eq!([&cells[0].text, &cells[1].text], [name, "1"]);
        }
    }

    #[test]
    fn tooltips_come_from_titles_or_from_the_script() {
        let cells = first_row(
            "<td><span title=\"/a.c: 1-2<br>/b.h: 3-3\">x</span><td><span title='' tooltip_id=1>y</span>\
            </table><script>var tooltips_texts = ['the '-' / '+'',\n'f&lt;int&gt;<br>'];</script>",
        );
        assert_eq!(cells[0].tooltip.as_deref(), Some("/a.c: 1-2\n/b.h: 3-3"));
        assert_eq!(cells[1].tooltip.as_deref(), Some("f<int>\n"));
    }
}

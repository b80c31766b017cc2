//! A table of functions or loops as cells of text, whatever it was cut out of.

use super::header::Header;
use super::label::usual_categories;
use crate::profile::Category;

#[derive(Debug, Clone, Default)]
pub struct Cell {
    pub text: String,
    /// In a page, the whole of a text that is cut short.
    pub tooltip: Option<String>,
}

#[derive(Debug, Clone, Default)]
pub struct CellRow {
    pub line: usize,
    pub cells: Vec<Cell>,
    /// In a page's tree, 0 for a function and more for its loops.
    pub depth: Option<usize>,
}

#[derive(Debug)]
pub struct CellTable {
    pub header: Header,
    pub rows: Vec<CellRow>,
    /// The order of the percentages in a `cats` cell.
    pub categories: Vec<Category>,
    /// Whether the cells had run together, and were split by their forms.
    pub was_fused: bool,
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        Self {
            text: text.trim().to_owned(),
            tooltip: None,
        }
    }
}

impl CellRow {
    pub fn texts(&self) -> impl Iterator<Item = &str> + Clone {
        self.cells.iter().map(|cell| cell.text.as_str())
    }

    /// For a header: the column with that title.
    pub fn position(&self, title: &str) -> Option<usize> {
        self.texts().position(|text| text == title)
    }

    pub fn text(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |cell| &cell.text)
    }
}

impl CellTable {
    /// `None` unless the first row is the header of a table of functions or loops.
    pub fn from_rows(mut rows: Vec<CellRow>) -> Option<Self> {
        let titles = rows.first()?;
        let header = Header::parse(titles.texts())?;
        // One version brought both the TBB category and the detailed FLOP counts.
        let has_tbb = titles.texts().any(|title| title == "flops_vec");
        let compared = rows
            .get(1)
            .and_then(|row| header.with_runs_row(row.texts()));
        rows.drain(..if compared.is_some() { 2 } else { 1 });
        Some(Self {
            header: compared.unwrap_or(header),
            rows,
            categories: usual_categories(has_tbb),
            was_fused: false,
        })
    }
}

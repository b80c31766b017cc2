//! Reads the side files of a report, where a bad one costs only its own data.

use super::delimited::{Separator, is_too_large};
use super::table::CellRow;
use crate::read::folder::Folder;

/// The warnings so far, and the files that could not be read.
#[derive(Default)]
pub struct Damage {
    pub warnings: Vec<String>,
    files: Vec<String>,
}

impl Damage {
    /// `None` when the file is missing, and also, with a note, when `parse` gives up on it.
    pub fn read<T>(
        &mut self,
        folder: &Folder,
        file: &str,
        parse: impl FnOnce(&str) -> Option<T>,
    ) -> Option<T> {
        let bytes = folder.has(file).then(|| folder.read(file))?;
        let parsed = bytes.and_then(|bytes| parse(&encoding_rs::UTF_8.decode(&bytes).0));
        if parsed.is_none() {
            self.note(file);
        }
        parsed
    }

    pub fn note(&mut self, file: &str) {
        self.files.push(file.to_owned());
    }

    pub fn lacks(&mut self, page: &str) {
        (self.warnings).push(format!(
            "The report lacks {page}, so findings may be missing."
        ));
    }

    pub fn into_warnings(mut self) -> Vec<String> {
        self.warnings.dedup();
        self.files.sort();
        self.files.dedup();
        if !self.files.is_empty() {
            let files = first_few(&self.files, ", ");
            (self.warnings).push(format!(
                "Left out as damaged or in an unknown format: {files}."
            ));
        }
        self.warnings
    }
}

pub fn first_few(items: &[String], separator: &str) -> String {
    const SHOWN: usize = 3;
    let shown = items[..items.len().min(SHOWN)].join(separator);
    match items.len().saturating_sub(SHOWN) {
        0 => shown,
        more => format!("{shown}{separator}and {more} more"),
    }
}

/// The rows of one of MAQAO's CSV files, header first. `None` when it is cut off or not one.
pub fn whole_csv(text: &str) -> Option<Vec<CellRow>> {
    let rows = (!is_too_large(text)).then(|| Separator::SEMICOLON.rows(text, 1))?;
    let width = rows.first()?.cells.len();
    let is_whole =
        text.ends_with('\n') || (text.ends_with(';') && rows.last()?.cells.len() >= width);
    (is_whole && width > 1 && !text.contains('\0')).then_some(rows)
}

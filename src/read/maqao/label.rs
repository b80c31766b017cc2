//! The text cells of MAQAO's tables: row labels, source locations, categories and run names.

use std::path::Path;

use strum::VariantArray;

use crate::platform::path::{components, holds_users};
use crate::platform::user::names_user;
use crate::profile::{Category, Lines};

/// The glyph in front of a row of the function tree.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Marker {
    Leaf,
    Collapsed,
    Expanded,
}

/// A loop's place in its nest.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Level {
    Single,
    Innermost,
    InBetween,
    Outermost,
}

impl Level {
    pub const NAMES: [(&str, Self); 4] = [
        ("Single", Self::Single),
        ("Innermost", Self::Innermost),
        ("InBetween", Self::InBetween),
        ("Outermost", Self::Outermost),
    ];

    pub fn named(name: &str) -> Option<Self> {
        let known = Self::NAMES
            .iter()
            .find(|(n, _)| n.eq_ignore_ascii_case(name));
        known.map(|&(_, level)| level)
    }

    pub fn has_inner_loops(self) -> bool {
        matches!(self, Self::InBetween | Self::Outermost)
    }
}

/// Takes the glyph and the expand button off `►name+`. A leaf keeps its `+`, as in `operator+`.
pub fn unmark(cell: &str) -> (Option<Marker>, &str) {
    let (marker, rest) = if let Some(rest) = cell.strip_prefix('○') {
        return (Some(Marker::Leaf), rest.trim());
    } else if let Some(rest) = cell.strip_prefix('►') {
        (Marker::Collapsed, rest)
    } else if let Some(rest) = cell.strip_prefix('▼') {
        (Marker::Expanded, rest)
    } else {
        return (None, cell);
    };
    let name = rest.strip_suffix(['+', '–', '-']).unwrap_or(rest);
    (Some(marker), name.trim())
}

pub const MORE_REGIONS: &str = "[...]";

/// Whether MAQAO says that there are more regions than the label shows, and the label itself.
pub fn without_more_regions(label: &str) -> (bool, &str) {
    match label.strip_suffix(MORE_REGIONS) {
        Some(rest) => (true, rest.trim_end()),
        None => (false, label),
    }
}

#[derive(Debug, PartialEq)]
pub struct LoopLabel<'a> {
    pub id: u32,
    pub location: &'a str,
    pub module: &'a str,
    pub has_more_regions: bool,
}

impl<'a> LoopLabel<'a> {
    /// `Loop 9 - a.c:5-8 - exe [...]`, `Loop 9 - - exe`, `Loop 9 - exe` or `loop 9`.
    pub fn parse(label: &'a str) -> Option<Self> {
        let (word, rest) = label.split_once(' ')?;
        if !word.eq_ignore_ascii_case("loop") {
            return None;
        }
        let (has_more_regions, rest) = without_more_regions(rest.trim_end_matches('+'));
        let (id, rest) = rest.split_once(" -").unwrap_or((rest, ""));
        let (location, module) = rest.rsplit_once(" - ").unwrap_or(("", rest));
        Some(Self {
            id: id.parse().ok()?,
            location: location.trim(),
            module: module.trim(),
            has_more_regions,
        })
    }
}

/// `a.c:5-8,b.h:3-3` as in a CSV file, or one `/full/path: 5-8` a line as in a tooltip.
pub fn regions(text: &str) -> Vec<Lines> {
    let separator = if text.contains(['\n', '/']) {
        '\n'
    } else {
        ','
    };
    text.split(separator).filter_map(region).collect()
}

pub fn region(text: &str) -> Option<Lines> {
    let (path, lines) = text.rsplit_once(':')?;
    let (first, last) = lines.split_once('-').unwrap_or((lines, lines));
    lines_of(
        path.trim(),
        first.trim().parse().ok()?,
        last.trim().parse().ok()?,
    )
}

/// Line 0 is what compilers give code that belongs to no line.
pub fn lines_of(path: &str, first: u32, last: u32) -> Option<Lines> {
    let first = if first == 0 { last } else { first };
    (!path.is_empty() && first > 0).then(|| Lines::new(path, first, last.max(first)))
}

/// Any title that is not one of MAQAO's own names a library that the user had analysed.
pub fn category_titled(title: &str) -> Category {
    match title.trim().trim_end_matches("(%)").trim_end() {
        "Binary" => Category::Executable,
        name => Category::named(name).unwrap_or(Category::Library),
    }
}

/// The order of the `cats` column where no file states it.
pub fn usual_categories(has_tbb: bool) -> Vec<Category> {
    let all = Category::VARIANTS.iter().copied();
    all.filter(|&category| category != Category::Library)
        .filter(|&category| has_tbb || category != Category::Tbb)
        .collect()
}

/// The largest of `System (%): 70.69 OMP (%): 29.31`, or of `0,0,29.31,0,70.69` listed in `order`.
pub fn main_category(cell: &str, order: &[Category]) -> Option<Category> {
    let percent = |text: &str| text.trim().replace(',', ".").parse::<f64>().ok();
    let mut parts = Vec::new();
    if let Some((mut title, rest)) = cell.split_once("(%):") {
        for piece in rest.split("(%):").map(str::trim) {
            let (value, next) = piece.split_once(char::is_whitespace).unwrap_or((piece, ""));
            parts.push((category_titled(title), percent(value)?));
            title = next;
        }
    } else {
        for (index, value) in cell.split(',').enumerate() {
            let category = order.get(index).copied().unwrap_or(Category::Library);
            parts.push((category, percent(value)?));
        }
    }
    let largest = parts.into_iter().max_by(|a, b| a.1.total_cmp(&b.1))?;
    (largest.1 > 0.0).then_some(largest.0)
}

pub fn file_name(path: &str) -> &str {
    let path = path.trim().trim_end_matches('/');
    path.rsplit('/').next().unwrap_or(path)
}

pub const UNKNOWN_MODULE: &str = "Unknown module";

/// The file name of an executable or library; empty when MAQAO does not know it.
pub fn module(path: &str) -> &str {
    match file_name(path) {
        UNKNOWN_MODULE => "",
        name => name,
    }
}

/// A run's name without its directories. `None` when nothing but a user's folder is left.
pub fn run_label(name: &str) -> Option<&str> {
    let (path, label) = (name.trim(), file_name(name));
    let is_private = holds_users(components(path).split_last()?.1)
        || path.starts_with('/') && names_user(Path::new(path));
    (!is_private && !matches!(label, "." | "..")).then_some(label)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_expand_button_is_taken_off_a_name() {
        assert_eq!(
            unmark("►operator++"),
            (Some(Marker::Collapsed), "operator+")
        );
        assert_eq!(unmark("○operator+"), (Some(Marker::Leaf), "operator+"));
    }

    #[test]
    fn loop_labels_with_and_without_lines() {
        let parts = |text| LoopLabel::parse(text).map(|l| (l.id, l.location, l.module));
        assert_eq!(
            parts("Loop 9 - a b.c:5-8 - x-y [...]"),
            Some((9, "a b.c:5-8", "x-y"))
        );
        assert_eq!(parts("Loop 9 -  - exe"), Some((9, "", "exe")));
        assert_eq!(parts("Loop 9 - - exe"), Some((9, "", "exe")));
        assert_eq!(parts("loop 9"), Some((9, "", "")));
        assert_eq!(parts("Loop make_loop(int)"), None);
    }

    #[test]
    fn regions_have_no_line_zero() {
        assert_eq!(regions("a.c:0-0,b.h:0-7"), [Lines::line("b.h", 7)]);
        assert_eq!(regions("/a, b/c.c: 3-4"), [Lines::new("/a, b/c.c", 3, 4)]);
    }

    #[test]
    fn the_largest_category_wins() {
        let order = usual_categories(false);
        let main = |cell| main_category(cell, &order);
        assert_eq!(
            main("OMP (%): 29,31\nSystem (%): 70,69"),
            Some(Category::System)
        );
        assert_eq!(main("0,0,0,90,10,0,0,0,0,0"), Some(Category::Math));
        assert_eq!(main("0,0,0,0,0,0,0,0,0,0,100"), Some(Category::Library));
        assert_eq!(main(""), None);
    }

    #[test]
    fn a_run_label_holds_no_directory() {
        assert_eq!(run_label("/home/u/reports/o3/"), Some("o3"));
        for private in ["/home/u", "/scratch2/u/", "../gpfs/work/u", "/", ""] {
            assert_eq!(run_label(private), None, "{private}");
        }
    }
}

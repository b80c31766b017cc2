//! A header that perf did not write, above several percentages that would pass for Children and Self.

use super::report_row::{Columns, cells};
use crate::read::paste::caption;
use crate::{Error, Result};

/// Besides captions such as `Before`, these can only be the names of builds. They are grouped by kind.
#[rustfmt::skip]
const BUILDS: [&[&str]; 3] = [
    &["gcc", "gfortran", "clang", "flang", "llvm", "icc", "icx", "ifort", "ifx", "aocc"],
    &["O0", "O1", "O2", "O3", "Ofast"],
    &["debug", "release"],
];
/// A line with more single words before `function` is a sentence.
const MAX_LOOSE_TITLES: usize = 6;
/// Those that follow the figures.
#[rustfmt::skip]
const OTHER_COLUMNS: [&str; 9] = [
    "samples", "command", "shared", "object", "module", "dso", "symbol", "function", "name",
];
const CHILDREN: [&str; 6] = [
    "children",
    "total",
    "incl",
    "inclusive",
    "cum",
    "cumulative",
];
const SELF: [&str; 5] = ["self", "own", "excl", "exclusive", "flat"];

pub struct Titles {
    line: usize,
    /// For each column of figures, its run's name if it is sure to be a run.
    runs: Vec<Option<&'static str>>,
    pub columns: Columns,
}

impl Titles {
    pub fn parse(text: &str, line: usize) -> Option<Self> {
        let text = text.trim_start_matches(['#', ' ', '\t']);
        let (titles, is_loose) = titles_in(text)?;
        let count = titles
            .iter()
            .position(|title| starts_with_any(title, &OTHER_COLUMNS));
        let (figures, rest) = titles.split_at(count.unwrap_or(titles.len()));
        (!is_loose || figures.len() <= MAX_LOOSE_TITLES).then_some(())?;
        let runs = Vec::from_iter(figures.iter().map(|title| run_name(title)));
        // `gcc -O2` and `old clang` name one run.
        let kind = |run: &Option<&str>| {
            BUILDS
                .iter()
                .position(|all| all.iter().any(|one| Some(*one) == *run))
        };
        let are_alike = runs.windows(2).all(|pair| kind(&pair[0]) == kind(&pair[1]));
        let are_runs = runs.iter().take(2).flatten().count() == 2
            && (count.is_some() || !runs.contains(&None) && (are_alike || !is_loose));
        let is_usual = Columns::parse(text).is_some() || are_children_and_self(figures);
        let is_header = rest
            .last()
            .is_some_and(|last| starts_with_any(last, &OTHER_COLUMNS));
        (are_runs || figures.len() > 1 && is_header && !is_usual).then_some(())?;
        let columns = Columns::parse(&format!("Overhead {}", rest.join(" ")));
        let mut columns = columns
            .filter(|columns| columns.has_symbol)
            .unwrap_or_default();
        (columns.has_self, columns.has_symbol) = (true, true);
        Some(Self {
            line,
            runs,
            columns,
        })
    }

    /// A heading that is only a few cells, such as `skylake   zen4`, can name the columns too.
    pub fn in_heading(text: &str, line: usize) -> Option<Self> {
        let (titles, is_loose) = titles_in(text)?;
        let may_be_header = !is_loose
            && titles.iter().all(|title| is_short(title))
            && !are_children_and_self(&titles);
        may_be_header.then(|| Self {
            line,
            runs: Vec::new(),
            columns: Columns::default(),
        })
    }

    /// The names of the runs, of which a row must have a percentage each.
    pub fn runs_for(&self, percents: usize, row: usize) -> Result<Vec<&'static str>> {
        let runs = Vec::from_iter(self.runs.iter().map_while(|run| *run));
        let problem = match runs.len() {
            0 | 1 => format!(
                "the header in line {} does not say whether its columns of percentages are runs, events, or Children and Self",
                self.line
            ),
            count if count == percents => return Ok(runs),
            count => {
                format!("line {row} does not have one percentage for each of the {count} runs")
            }
        };
        Err(Error::new(problem).advise(
            "Put each run in a table of its own, one below the other. Head the two columns of one run `Children  Self`.",
        ))
    }

    /// Whether a row with that many percentages can be read as if there were no header.
    pub fn is_beside_the_point(&self, percents: usize) -> bool {
        percents == 1 && self.runs.iter().flatten().count() < 2
    }
}

/// With whether they are only single spaces apart, as the words of a sentence are.
fn titles_in(text: &str) -> Option<(Vec<&str>, bool)> {
    let cells = if text.starts_with('|') {
        let cells = text.split('|').map(str::trim);
        Vec::from_iter(cells.filter(|cell| !cell.is_empty()))
    } else {
        cells(text)
    };
    let is_of_figures = |cell: &&str| {
        is_short(cell) && !words(cell).any(|word| starts_with_any(word, &OTHER_COLUMNS))
    };
    if cells.len() > 2 || cells.len() == 2 && cells.iter().all(is_of_figures) {
        return Some((cells, false));
    }
    let is_sentence = text.trim_end().ends_with(['.', ',', ':', '?', '!']);
    let words = text.split_whitespace().filter(|word| *word != "Overhead");
    (!is_sentence).then(|| (words.collect(), true))
}

fn are_children_and_self(titles: &[&str]) -> bool {
    matches!(titles, [a, b, ..] if starts_with_any(a, &CHILDREN) && starts_with_any(b, &SELF))
}

/// As `gcc 12 -O2` is, and `Before: 12 s` is not.
fn is_short(title: &str) -> bool {
    title.split(' ').count() <= 3 && !title.contains(": ") && words(title).next().is_some()
}

fn words(title: &str) -> impl Iterator<Item = &str> {
    (title.split(|c: char| !c.is_alphanumeric()))
        .filter(|word| !word.is_empty() && *word != "Overhead")
}

fn starts_with_any(title: &str, known: &[&str]) -> bool {
    (words(title).next()).is_some_and(|word| known.iter().any(|k| word.eq_ignore_ascii_case(k)))
}

/// `gcc` for `GCC-13`.
fn run_name(title: &str) -> Option<&'static str> {
    let word = words(title).next()?;
    let is = |build: &&str| {
        [word, word.trim_end_matches(char::is_numeric)]
            .iter()
            .any(|w| w.eq_ignore_ascii_case(build))
    };
    caption(word).or_else(|| BUILDS.into_iter().flatten().copied().find(is))
}

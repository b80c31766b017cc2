//! The one mapping from column titles to meanings, for pages, CSV files and pastes.

use crate::profile::Metric;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Field {
    /// A function's name, or in the tree also a loop's label.
    Name,
    Module,
    LoopId,
    FunctionId,
    Location,
    Level,
    Categories,
    Options,
    Time(Quantity, Scope),
    /// The slowest thread's time in percent of the wall time.
    MaxOverWall,
    Metric(Metric),
    /// A number that every row has and no advice needs.
    Unused,
    Unknown,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Quantity {
    Share,
    Seconds,
    MaxSeconds,
    MeanSeconds,
}

/// Whether a figure counts the inner loops.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Inclusive,
    Exclusive,
    Unstated,
}

use Field::Time;
use Quantity::{MaxSeconds, MeanSeconds, Seconds, Share};
use Scope::{Exclusive, Inclusive, Unstated};

/// Titles that the name of a run can follow, as in `Coverage run_0 (%)`.
#[rustfmt::skip]
const PER_RUN: &[(&str, Field)] = &[
    ("Coverage", Time(Share, Unstated)),
    ("Cov", Time(Share, Unstated)),
    ("Inclusive Coverage", Time(Share, Inclusive)),
    ("Exclusive Coverage", Time(Share, Exclusive)),
    ("Coverage Excluding Loops", Time(Share, Exclusive)),
    ("Time", Time(Seconds, Unstated)),
    ("Time w.r.t. Wall Time", Time(Seconds, Unstated)),
    ("Inclusive Time w.r.t. Wall Time", Time(Seconds, Inclusive)),
    ("Inc Time w.r.t. Wall Time", Time(Seconds, Inclusive)),
    ("Exclusive Time w.r.t. Wall Time", Time(Seconds, Exclusive)),
    ("Max Time Over Threads", Time(MaxSeconds, Unstated)),
    ("Max Inclusive Time Over Threads", Time(MaxSeconds, Inclusive)),
    ("Max Inc. Time Over Threads", Time(MaxSeconds, Inclusive)),
    ("Max Exclusive Time Over Threads", Time(MaxSeconds, Exclusive)),
    ("Max Thread Time / Walltime", Field::MaxOverWall),
    ("Nb Threads", Field::Metric(Metric::Threads)),
    ("Speedup If Perfect Load Balancing", Field::Metric(Metric::Imbalance)),
    ("Deviation (coverage)", Field::Unused),
    ("Deviation (walltime)", Field::Unused),
    ("Deviation (time)", Field::Unused),
    ("Categories", Field::Categories),
];

#[rustfmt::skip]
const COMMON: &[(&str, Field)] = &[
    ("Name", Field::Name),
    ("Function", Field::Name),
    ("Source Function", Field::Name),
    ("function_name", Field::Name),
    ("Module", Field::Module),
    ("ID", Field::LoopId),
    ("Loop id", Field::LoopId),
    ("ASM Loop ID", Field::LoopId),
    ("Assembly Loop ID", Field::LoopId),
    ("function_id", Field::FunctionId),
    ("Source", Field::Location),
    ("Source Location", Field::Location),
    ("source_info", Field::Location),
    ("Level", Field::Level),
    ("cats", Field::Categories),
    ("Compilation Options", Field::Options),
    ("time_p", Time(Share, Unstated)),
    ("inc_time_p", Time(Share, Inclusive)),
    ("exc_time_p", Time(Share, Exclusive)),
    ("time_s", Time(Seconds, Unstated)),
    ("inc_time_s", Time(Seconds, Inclusive)),
    ("exc_time_s", Time(Seconds, Exclusive)),
    ("time_s_max", Time(MaxSeconds, Unstated)),
    ("inc_time_s_max", Time(MaxSeconds, Inclusive)),
    ("time_s_avg", Time(MeanSeconds, Unstated)),
    ("inc_time_s_avg", Time(MeanSeconds, Inclusive)),
    // Retyped with a space, it would be the coverage of a run named `deviation`.
    ("cov_deviation", Field::Unknown),
    ("Vectorization Ratio", Field::Metric(Metric::VectorizationRatio)),
    ("Vect. Ratio", Field::Metric(Metric::VectorizationRatio)),
    ("Vector Length Use", Field::Metric(Metric::VectorLengthUse)),
    ("Vectorization Efficiency", Field::Metric(Metric::VectorLengthUse)),
    ("Speedup If No Scalar Integer", Field::Metric(Metric::SpeedupIfNoScalarInteger)),
    ("CQA speedup if no scalar integer", Field::Metric(Metric::SpeedupIfNoScalarInteger)),
    ("Speedup If FP Vectorized", Field::Metric(Metric::SpeedupIfFpVectorized)),
    ("Speedup if FP arith vectorized", Field::Metric(Metric::SpeedupIfFpVectorized)),
    ("CQA speedup if FP arith vectorized", Field::Metric(Metric::SpeedupIfFpVectorized)),
    ("Speedup If Fully Vectorized", Field::Metric(Metric::SpeedupIfFullyVectorized)),
    ("CQA speedup if fully vectorized", Field::Metric(Metric::SpeedupIfFullyVectorized)),
    ("Number of paths", Field::Metric(Metric::Paths)),
    ("Stride 0", Field::Metric(Metric::Stride0)),
    ("Stride 1", Field::Metric(Metric::Stride1)),
    ("Stride n", Field::Metric(Metric::StrideN)),
    ("Stride Unknown", Field::Metric(Metric::StrideUnknown)),
    ("Stride Indirect", Field::Metric(Metric::StrideIndirect)),
    ("Array Access Efficiency", Field::Unused),
];

/// Real tables have a dozen columns for each of a few dozen runs.
pub const MAX_COLUMNS: usize = 4096;

#[derive(Debug, Clone, PartialEq)]
pub struct Column {
    pub field: Field,
    /// An index into `Header::runs`; `None` when the column holds for all of them.
    pub run: Option<usize>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Header {
    pub columns: Vec<Column>,
    /// At least one. The name is empty when the titles give none.
    pub runs: Vec<String>,
}

impl Field {
    pub fn is_number(self) -> bool {
        matches!(
            self,
            Time(..) | Self::MaxOverWall | Self::Metric(_) | Self::Unused
        )
    }

    pub fn is_share(self) -> bool {
        matches!(self, Time(Share, _))
    }
}

impl Header {
    /// `None` unless the titles name functions or loops and give their coverage.
    pub fn parse<'a>(titles: impl IntoIterator<Item = &'a str>) -> Option<Self> {
        let meanings: Vec<_> = titles.into_iter().take(MAX_COLUMNS).map(meaning).collect();
        let runs = run_names(&meanings);
        let column = |&(field, name): &(Field, Option<&str>)| {
            let run = name.and_then(|name| runs.iter().position(|run| *run == name));
            let is_stray = run.is_none() && name.is_some_and(|name| !name.is_empty());
            let field = if is_stray { Field::Unknown } else { field };
            Column { field, run }
        };
        let header = Self {
            columns: meanings.iter().map(column).collect(),
            runs: runs.iter().map(|&run| run.to_owned()).collect(),
        };
        let has_identity = header.has(Field::Name) || header.has(Field::LoopId);
        (has_identity && !runs.is_empty()).then_some(header)
    }

    /// The header of a comparison, whose second row repeats the runs under each metric.
    pub fn with_runs_row<'a>(&self, cells: impl Iterator<Item = &'a str>) -> Option<Self> {
        let names: Vec<_> = cells.filter(|name| !name.is_empty()).collect();
        let first_metric = self.columns.iter().position(|c| c.run.is_some())?;
        let (identity, metrics) = self.columns.split_at(first_metric);
        // Merged cells come back from a spreadsheet as one title and several empty ones.
        let metrics: Vec<_> = metrics.iter().filter(|c| c.run.is_some()).collect();
        let runs = names.get(..names.len() / metrics.len())?;
        let repeats = runs.len() > 1 && names.chunks(runs.len()).all(|chunk| chunk == runs);
        if metrics.len() < 2 || !repeats || names.len() > MAX_COLUMNS {
            return None;
        }
        let per_run = metrics.iter().flat_map(|&&Column { field, .. }| {
            (0..runs.len()).map(move |run| Column {
                field,
                run: Some(run),
            })
        });
        Some(Self {
            columns: identity.iter().cloned().chain(per_run).collect(),
            runs: runs.iter().map(|&run| run.to_owned()).collect(),
        })
    }

    pub fn position(&self, field: Field) -> Option<usize> {
        self.columns.iter().position(|column| column.field == field)
    }

    pub fn has(&self, field: Field) -> bool {
        self.position(field).is_some()
    }

    pub fn lists_only_loops(&self) -> bool {
        self.has(Field::LoopId)
    }

    /// Versions that tell inclusive from exclusive figures also made the tree's coverage inclusive.
    pub fn states_scopes(&self) -> bool {
        let states = |field| matches!(field, Time(_, Inclusive | Exclusive) | Field::MaxOverWall);
        self.columns.iter().any(|column| states(column.field))
    }

    /// Whether the columns that tell the versions apart were left out.
    pub fn hides_version(&self) -> bool {
        let is_old = |field| matches!(field, Time(Seconds | MaxSeconds, Unstated));
        !self.states_scopes() && !self.columns.iter().any(|column| is_old(column.field))
    }
}

/// A run has a coverage column. `Coverage Of Something run_0 (%)`, from a later version, is no run.
fn run_names<'a>(meanings: &[(Field, Option<&'a str>)]) -> Vec<&'a str> {
    let mut named: Vec<(&str, usize)> = Vec::new();
    for (_, name) in meanings.iter().filter(|(field, _)| field.is_share()) {
        let name = name.unwrap_or_default();
        if named.iter().all(|(known, _)| *known != name) {
            let columns = meanings.iter().filter(|(_, run)| *run == Some(name));
            named.push((name, columns.count()));
        }
    }
    let extends_another = |&(name, columns): &(&str, usize)| {
        named.iter().any(|&(other, other_columns)| {
            let start = name.strip_suffix(other);
            other_columns > columns && start.is_some_and(|s| other.is_empty() || s.ends_with(' '))
        })
    };
    let runs = named.iter().filter(|run| !extends_another(run));
    runs.map(|&(name, _)| name).collect()
}

/// The field, and for a column of one run, the name of that run.
fn meaning(title: &str) -> (Field, Option<&str>) {
    let title = without_unit(title);
    let common = COMMON
        .iter()
        .find(|(stem, _)| after_stem(title, stem) == Some(""));
    if let Some(&(_, field)) = common {
        return (field, None);
    }
    let per_run = PER_RUN.iter().filter_map(|&(stem, field)| {
        let run = after_stem(title, stem)?;
        (run.is_empty() || run.starts_with(char::is_whitespace)).then_some((field, run.trim()))
    });
    per_run
        .min_by_key(|(_, run)| run.len())
        .map_or((Field::Unknown, None), |(field, run)| (field, Some(run)))
}

fn without_unit(title: &str) -> &str {
    let title = title.trim();
    let Some((start, unit)) = title.rsplit_once('(') else {
        return title;
    };
    let units = ["%)", "s)", "% app. time)"];
    if units.iter().any(|known| known.eq_ignore_ascii_case(unit)) {
        start.trim_end()
    } else {
        title
    }
}

/// What follows `stem` in `title`, whatever their letter case and spacing.
fn after_stem<'a>(title: &'a str, stem: &str) -> Option<&'a str> {
    let is_gap = |c: char| c.is_whitespace() || c == '_';
    let mut rest = title.chars();
    for wanted in stem.chars().filter(|&c| !is_gap(c)) {
        rest.find(|&c| !is_gap(c))
            .filter(|c| c.eq_ignore_ascii_case(&wanted))?;
    }
    Some(rest.as_str())
}

/// The length of the longest known title that `text` starts with.
pub fn known_title_length(text: &str) -> Option<usize> {
    let stems = PER_RUN.iter().chain(COMMON);
    let rests = stems.filter_map(|(stem, _)| after_stem(text, stem));
    rests.map(|rest| text.len() - rest.len()).max()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(titles: &str) -> Option<Header> {
        Header::parse(titles.split('|'))
    }

    #[test]
    fn runs_are_named_by_their_coverage_columns() {
        let header = parse("NAME|coverage 1 T (%)|Coverage 2T (%)|Nb Threads 2T|(2T) Efficiency");
        let header = header.unwrap();
        assert_eq!(header.runs, ["1 T", "2T"]);
        assert_eq!(header.columns[3].field, Field::Metric(Metric::Threads));
        assert_eq!(header.columns[3].run, Some(1));
        assert_eq!(header.columns[4].field, Field::Unknown);
    }

    #[test]
    fn an_unknown_column_is_no_run() {
        let header = parse("Name|Coverage r (%)|Coverage On GPU r (%)|Nb Threads r").unwrap();
        assert_eq!(header.runs, ["r"]);
        assert_eq!(header.columns[2].field, Field::Unknown);
    }

    #[test]
    fn a_header_needs_an_identity_and_a_coverage() {
        assert_eq!(parse("ID|Observed Threads|Time(s)"), None);
        assert_eq!(parse("Level|Coverage (%)"), None);
    }
}

//! Reads the cells of a table into one record for each row and run.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::damage::first_few;
use super::header::{Field, Quantity, Scope};
use super::label::{self, Level, LoopLabel, Marker};
use super::number::DecimalMark;
use super::table::{Cell, CellRow, CellTable};
use super::threads;
use crate::profile::{Build, Kind, Metric, Metrics, Node, Unit};
use crate::{Error, Result};

/// A row for one run. Its times become metrics once it is known whether they count inner loops.
#[derive(Debug, Clone, Default)]
pub struct Record {
    pub node: Node,
    pub function_id: Option<u32>,
    pub level: Option<Level>,
    pub marker: Option<Marker>,
    pub depth: Option<usize>,
    pub figures: Metrics<Field>,
}

/// The records of each run, in the order of the rows. Rows that cannot be read are reported.
pub fn read(table: &CellTable, warnings: &mut Vec<String>) -> Result<Vec<Vec<Record>>> {
    let mut reader = RowReader::new(table);
    let mut runs = vec![Vec::new(); table.header.runs.len()];
    let mut faults = Vec::new();
    let mut has_lost_function = false;
    for row in table.rows.iter().filter(|row| !is_total(table, row)) {
        match reader.read(row) {
            Ok(records) => {
                for (run, record) in runs.iter_mut().zip(records) {
                    // The loops of a dropped function are not those of the function before it.
                    if has_lost_function && record.is_loop() {
                        run.push(Record::stand_in(&record));
                    }
                    run.push(record);
                }
                has_lost_function = false;
            }
            Err(fault) => {
                faults.push(format!("line {} {fault}", row.line));
                let is_loop = |text| LoopLabel::parse(label::unmark(text).1).is_some();
                has_lost_function |= !table.header.lists_only_loops() && !row.texts().any(is_loop);
            }
        }
    }
    let listed = first_few(&faults, "; ");
    match faults.len() {
        0 => {}
        count if count > runs[0].len() => {
            return Err(
                Error::new(format!("the rows do not fit the header: {listed}")).advise(
                    "Copy or save the whole table again, or give the page or the experiment.",
                ),
            );
        }
        1 => warnings.push(format!("A row was dropped: {listed}.")),
        count => warnings.push(format!("{count} rows were dropped: {listed}.")),
    }
    Ok(runs)
}

/// A row that someone added under the table in a spreadsheet.
fn is_total(table: &CellTable, row: &CellRow) -> bool {
    let module = table.header.position(Field::Module);
    let is_sum = |word: &str| word.eq_ignore_ascii_case(row.text(0).trim_end_matches(':'));
    ["total", "totals", "sum", "grand total"]
        .into_iter()
        .any(is_sum)
        && module.is_none_or(|column| column == 0 || row.text(column).is_empty())
}

struct RowReader<'a> {
    table: &'a CellTable,
    decimal_mark: DecimalMark,
    /// Browsers drop the empty text cells at the end of a row, but never a number.
    least_cells: usize,
    has_module: bool,
    builds: FxHashMap<&'a str, Option<Arc<Build>>>,
}

impl<'a> RowReader<'a> {
    fn new(table: &'a CellTable) -> Self {
        let columns = &table.header.columns;
        let numbers = table.rows.iter().flat_map(|row| {
            let cells = columns.iter().zip(row.texts());
            cells.filter_map(|(column, text)| column.field.is_number().then_some(text))
        });
        let last_number = columns.iter().rposition(|column| column.field.is_number());
        Self {
            table,
            decimal_mark: DecimalMark::used_in(numbers),
            least_cells: last_number.map_or(0, |column| column + 1),
            has_module: table.header.has(Field::Module),
            builds: FxHashMap::default(),
        }
    }

    /// A fault completes "line 7 ...". It quotes no cell, as a stray line can hold a secret.
    fn read(&mut self, row: &'a CellRow) -> Result<Vec<Record>, String> {
        let header = &self.table.header;
        if row.cells.len() < self.least_cells {
            return Err(if self.table.was_fused {
                "is cut short, or cannot be split with certainty".into()
            } else {
                "is cut short".into()
            });
        }
        if row
            .texts()
            .skip(header.columns.len())
            .any(|t| !t.is_empty())
        {
            return Err("has more cells than the header".into());
        }
        let mut common = Record {
            depth: row.depth,
            ..Record::default()
        };
        let cells = header.columns.iter().zip(&row.cells).enumerate();
        for (index, (column, cell)) in cells.clone().filter(|(_, (c, _))| c.run.is_none()) {
            self.read_cell(&mut common, column.field, cell)
                .map_err(|fault| format!("{fault} in column {}", index + 1))?;
        }
        if common.node.kind == Kind::Function && common.node.name.is_empty() {
            return Err("has no name".into());
        }
        if common.node.kind == Kind::Loop {
            let by_level = common.level.map(|level| !level.has_inner_loops());
            common.node.innermost = by_level.or(common.marker.map(|m| m == Marker::Leaf));
        }
        let mut records = vec![common; header.runs.len()];
        for (index, (column, cell)) in cells {
            if let Some(run) = column.run {
                self.read_cell(&mut records[run], column.field, cell)
                    .map_err(|fault| format!("{fault} in column {}", index + 1))?;
            }
        }
        Ok(records)
    }

    fn read_cell(&mut self, record: &mut Record, field: Field, cell: &'a Cell) -> Result<(), &str> {
        let (node, text) = (&mut record.node, cell.text.as_str());
        match field {
            Field::Name => read_name(record, cell),
            Field::Module if !text.is_empty() => node.module = label::module(text).into(),
            Field::LoopId => {
                let (_, id) = label::unmark(text);
                let id = LoopLabel::parse(id).map(|l| l.id).or(id.parse().ok());
                node.kind = Kind::Loop;
                node.loop_id = Some(id.ok_or("has no loop id")?);
            }
            Field::FunctionId => record.function_id = text.parse().ok(),
            Field::Location => {
                let (has_more, mut location) = label::without_more_regions(text);
                if let (false, Some((module, rest))) = (self.has_module, location.split_once(" -"))
                {
                    (node.module, location) = (module.into(), rest);
                }
                read_regions(node, location, has_more, cell);
            }
            Field::Level => record.level = Level::named(text),
            Field::Categories => node.category = label::main_category(text, &self.table.categories),
            Field::Options => {
                let producer = cell.tooltip.as_deref().unwrap_or(text);
                let build = self.builds.entry(producer);
                let build = build.or_insert_with(|| Build::from_producer(producer).map(Arc::new));
                node.build = build.clone();
            }
            Field::Time(..) | Field::MaxOverWall | Field::Metric(_) => {
                let value = self.decimal_mark.read(text).or(Err("has no number"))?;
                let is_coverage = field.is_share() && field != SELF_SHARE;
                if is_coverage && value.is_some_and(|share| !(-0.5..101.0).contains(&share)) {
                    return Err("has a coverage outside 0 to 100");
                }
                let value = value.filter(|&value| is_plausible(field, value));
                record.figures.set(field, value.map(|value| value.max(0.0)));
            }
            Field::Module | Field::Unused | Field::Unknown => {}
        }
        Ok(())
    }
}

const SELF_SHARE: Field = Field::Time(Quantity::Share, Scope::Exclusive);

/// MAQAO prints 0 for the speedups, vector use and threads of a loop that it did not analyse.
fn is_plausible(field: Field, value: f64) -> bool {
    match field {
        Field::Metric(Metric::Threads) => value >= 1.0,
        Field::Metric(metric) if metric.unit() == Unit::Ratio => value > 0.0,
        Field::Metric(metric) if metric.unit() == Unit::Percent => (0.0..101.0).contains(&value),
        SELF_SHARE => (-0.5..101.0).contains(&value),
        _ => value > -0.5,
    }
}

fn read_name(record: &mut Record, cell: &Cell) {
    let (marker, name) = label::unmark(&cell.text);
    let node = &mut record.node;
    record.marker = marker;
    if let Some(label) = LoopLabel::parse(name) {
        node.kind = Kind::Loop;
        node.loop_id = Some(label.id);
        if node.module.is_empty() {
            node.module = label.module.into();
        }
        read_regions(node, label.location, label.has_more_regions, cell);
    } else {
        let whole = cell.tooltip.as_deref().filter(|_| name.ends_with("..."));
        node.name = whole.unwrap_or(name).into();
    }
}

fn read_regions(node: &mut Node, location: &str, has_more: bool, cell: &Cell) {
    node.lines = label::regions(cell.tooltip.as_deref().unwrap_or_default());
    if node.lines.is_empty() {
        node.lines = label::regions(location);
        node.has_unlisted_lines = has_more;
    }
}

impl Record {
    fn stand_in(first_loop: &Self) -> Self {
        Self {
            node: Node::function(Node::UNNAMED, first_loop.node.module.clone()),
            ..Self::default()
        }
    }

    pub fn is_loop(&self) -> bool {
        self.node.kind == Kind::Loop
    }

    /// The figure with that scope, given what the table's unlabelled loop figures mean.
    pub fn time(&self, quantity: Quantity, scope: Scope, unstated: Scope) -> Option<f64> {
        let unstated = if self.is_loop() {
            unstated
        } else {
            Scope::Inclusive
        };
        let get = |scope| self.figures.get(Field::Time(quantity, scope));
        get(scope).or(get(Scope::Unstated).filter(|_| scope == unstated))
    }

    /// The figure by which MAQAO sorts a function, or a loop in a list.
    pub fn share(&self) -> Option<f64> {
        let share = |scope| self.time(Quantity::Share, scope, Scope::Exclusive);
        let own = share(Scope::Exclusive).filter(|_| self.is_loop());
        own.or(share(Scope::Inclusive))
    }

    /// A table of several runs has a row for everything that any of them executed.
    pub fn was_executed(&self) -> bool {
        let counts = |field: Field| field.is_share() || field == Field::Metric(Metric::Threads);
        (self.figures.iter()).any(|(field, value)| counts(field) && value > 0.0)
    }

    pub fn into_node(self, unstated: Scope) -> Node {
        let is_outer = self.node.innermost == Some(false);
        let inclusive = |quantity| {
            let own = self.time(quantity, Scope::Exclusive, unstated);
            (self.time(quantity, Scope::Inclusive, unstated))
                .or(own.filter(|_| self.is_loop() && !is_outer))
        };
        let mut metrics = Metrics::default();
        metrics.set(Metric::Share, inclusive(Quantity::Share));
        metrics.set(Metric::Seconds, inclusive(Quantity::Seconds));
        metrics.set(Metric::MaxThreadSeconds, inclusive(Quantity::MaxSeconds));
        // A function's own share is derived: MAQAO gives 0 for those it has no code for.
        if self.is_loop() {
            let own = self.time(Quantity::Share, Scope::Exclusive, unstated);
            metrics.set(Metric::SelfShare, own);
        }
        let is_analysed = self.figures.get(Field::Metric(Metric::VectorLengthUse)) != Some(0.0);
        for (field, value) in self.figures.iter() {
            match field {
                // These count only the samples in the loop's own body.
                Field::Metric(Metric::Threads | Metric::Imbalance) if is_outer => {}
                Field::Metric(metric) if metric.unit() == Unit::Percent && !is_analysed => {}
                Field::Metric(metric) => metrics.set(metric, value),
                _ => {}
            }
        }
        let times = inclusive(Quantity::MaxSeconds).zip(inclusive(Quantity::MeanSeconds));
        let imbalance = times.and_then(|(max, mean)| threads::imbalance(max, mean));
        metrics.fill(Metric::Imbalance, imbalance);
        Node {
            metrics,
            ..self.node
        }
    }
}

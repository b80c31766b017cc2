//! A run while it is put together from several tables and files.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::header::{Field, Header, Quantity, Scope};
use super::nesting;
use super::record::{self, Record};
use super::table::CellTable;
use crate::profile::{Kind, Metric, Node, NodeId, Run, RunMetric};
use crate::{Error, Result};

/// Module, name and MAQAO's id. None of them alone tells functions apart.
type FunctionKey = (Arc<str>, Arc<str>, Option<u32>);

/// Its nodes are in the order they were met, so a parent can come after its child.
#[derive(Debug, Default)]
pub struct Listing {
    pub run: Run,
    pub functions: FxHashMap<FunctionKey, NodeId>,
    pub loops: FxHashMap<(Arc<str>, u32), NodeId>,
    /// How many functions had a row of their own, and are not only named by a loop.
    pub function_rows: usize,
    /// The first of each set of functions that share a module and a name.
    namesakes: FxHashSet<NodeId>,
}

/// Adds a table to the runs that it names, or to new ones. Functions must come before loop lists.
pub fn gather(
    listings: &mut Vec<Listing>,
    table: &CellTable,
    warnings: &mut Vec<String>,
) -> Result<()> {
    let runs = record::read(table, warnings)?;
    add_runs(listings, &table.header, runs)
}

/// Like `gather`, for the records of each run that `header` names.
pub fn add_runs(
    listings: &mut Vec<Listing>,
    header: &Header,
    runs: Vec<Vec<Record>>,
) -> Result<()> {
    let (known, count) = (listings.len(), runs.len());
    for (index, (name, records)) in header.runs.iter().zip(runs).enumerate() {
        let same_name = listings[..known].iter().position(|l| l.run.label == *name);
        let same_place = (known == count && header.lists_only_loops()).then_some(index);
        let at = same_place.or(same_name).unwrap_or_else(|| {
            listings.push(Listing::default());
            listings.len() - 1
        });
        let listing = &mut listings[at];
        if listing.run.label.is_empty() {
            listing.run.label.clone_from(name);
        }
        listing.add_records(header, records)?;
    }
    Ok(())
}

impl Listing {
    fn add_records(&mut self, header: &Header, mut records: Vec<Record>) -> Result<()> {
        let is_shared = header.runs.len() > 1;
        let context = &mut self.run.context;
        context.shows_source_lines |= header.has(Field::Location)
            || (records.iter()).any(|record| record.is_loop() && !record.node.module.is_empty());
        context.has_unknown_scaling |= is_shared;
        context.is_one_thread |= is_of_one_thread(header, &records);
        self.run
            .metrics
            .fill(RunMetric::WallSeconds, wall_seconds(header, &records));
        if header.lists_only_loops() {
            if is_shared {
                self.annotate(&records);
                records.retain(Record::was_executed);
            }
            self.add_loop_list(records);
            return Ok(());
        }
        let mut is_kept = true;
        records.retain(|record| {
            if !record.is_loop() {
                is_kept = !is_shared || record.was_executed();
            }
            is_kept
        });
        let scope = if header.states_scopes() {
            Scope::Inclusive
        } else {
            nesting::scope_shown_by(&records).unwrap_or(Scope::Exclusive)
        };
        self.add_tree(records, scope);
        let total = self.listed_share();
        if exceeds_run(total, self.function_rows) {
            let message = format!("the functions add up to {total:.0}% of the run");
            return Err(Error::new(message).advise(
                "Give each table with its own header row, and its loop rows as they are.",
            ));
        }
        Ok(())
    }

    pub fn listed_share(&self) -> f64 {
        let functions = self.run.nodes_of(Kind::Function);
        // The `sum` of no numbers is -0.
        let shares = functions.filter_map(|f| f.metrics.get(Metric::Share));
        shares.fold(0.0, |sum, share| sum + share)
    }

    fn add_tree(&mut self, records: Vec<Record>, scope: Scope) {
        let parents = nesting::parents_in_tree(&records, scope);
        let mut ids = Vec::with_capacity(records.len());
        self.function_rows += records.iter().filter(|record| !record.is_loop()).count();
        for (record, parent) in records.into_iter().zip(parents) {
            let function_id = record.function_id;
            let node = record.into_node(scope);
            ids.push(match (node.kind, parent) {
                (Kind::Function, _) => self.add_function(node, function_id),
                (Kind::Loop, Some(parent)) => self.add_loop(node, ids[parent]),
                (Kind::Loop, None) => {
                    let function = self.function_for(&node, None);
                    self.add_loop(node, function)
                }
            });
        }
    }

    /// Loops that the tree already has only gain metrics.
    fn add_loop_list(&mut self, records: Vec<Record>) {
        let is_loops_only = self.run.nodes.is_empty() && !records.is_empty();
        self.run.context.is_loops_only |= is_loops_only;
        let first_new = self.run.nodes.len();
        let parents = nesting::parents_in_list(&records);
        let mut ids = Vec::with_capacity(records.len());
        for record in records {
            let function_id = record.function_id;
            let node = record.into_node(Scope::Exclusive);
            if let Some(id) = self.find_loop(&node) {
                fill_in(&mut self.run.nodes[id], node);
                ids.push(id);
                continue;
            }
            let function = self.function_for(&node, function_id);
            if function >= first_new {
                // Inclusive shares of loops whose nesting is unknown would count time twice.
                let own = node.metrics.get(Metric::SelfShare);
                let metrics = &mut self.run.nodes[function].metrics;
                let so_far = metrics.get(Metric::Share).unwrap_or_default();
                metrics.set(Metric::Share, own.map(|own| so_far + own));
            }
            ids.push(self.add_loop(node, function));
        }
        for (&id, parent) in ids.iter().zip(parents) {
            if let Some(parent) = parent.filter(|_| id >= first_new) {
                self.nest(id, ids[parent]);
            }
        }
    }

    /// Moves a loop into another, unless damaged input would make it contain itself.
    pub fn nest(&mut self, inner: NodeId, outer: NodeId) {
        let mut outwards = std::iter::successors(Some(outer), |&id| self.run.nodes[id].parent);
        let is_safe = outwards
            .by_ref()
            .take(nesting::MAX_DEPTH)
            .all(|id| id != inner);
        if is_safe && outwards.next().is_none() {
            self.run.nodes[inner].parent = Some(outer);
        }
    }

    /// Takes the static metrics of the listed loops from a table that is not about this run alone.
    pub fn annotate(&mut self, records: &[Record]) {
        for record in records {
            if let Some(id) = self.find_loop(&record.node) {
                let node = Node {
                    innermost: None,
                    ..record.clone().into_node(Scope::Exclusive)
                };
                fill_in(&mut self.run.nodes[id], node);
            }
        }
    }

    pub fn loop_mut(&mut self, module: &str, id: u32) -> Option<&mut Node> {
        let id = *self.loops.get(&(module.into(), id))?;
        Some(&mut self.run.nodes[id])
    }

    /// The function with the name and module of `node`.
    pub fn find_function(&self, node: &Node, function_id: Option<u32>) -> Option<NodeId> {
        let find = |id| {
            self.functions
                .get(&(node.module.clone(), node.name.clone(), id))
        };
        find(function_id).or_else(|| find(None)).copied()
    }

    /// The same, unless the name fits several, such as the `static` functions of two files.
    pub fn only_function(&self, node: &Node) -> Option<NodeId> {
        let id = self.find_function(node, None)?;
        (!self.namesakes.contains(&id)).then_some(id)
    }

    pub fn find_loop(&self, node: &Node) -> Option<NodeId> {
        let key = (node.module.clone(), node.loop_id?);
        self.loops.get(&key).copied()
    }

    fn add_function(&mut self, node: Node, function_id: Option<u32>) -> NodeId {
        let (module, name) = (node.module.clone(), node.name.clone());
        self.namesakes.extend(self.find_function(&node, None));
        let id = self.run.add(node);
        for function_id in [function_id, None] {
            let key = (module.clone(), name.clone(), function_id);
            self.functions.entry(key).or_insert(id);
        }
        id
    }

    /// The function that a loop's row names, added if no table has listed it.
    pub fn function_for(&mut self, inner: &Node, function_id: Option<u32>) -> NodeId {
        let name = match &*inner.name {
            "" => Node::UNNAMED.into(),
            _ => inner.name.clone(),
        };
        let function = Node::function(name, inner.module.clone());
        self.find_function(&function, function_id)
            .unwrap_or_else(|| self.add_function(function, function_id))
    }

    pub fn add_loop(&mut self, node: Node, parent: NodeId) -> NodeId {
        let outer = &self.run.nodes[parent];
        let module = [&outer.module, &node.module]
            .into_iter()
            .find(|m| !m.is_empty());
        let node = Node {
            kind: Kind::Loop,
            parent: Some(parent),
            name: outer.name.clone(),
            module: module.cloned().unwrap_or_default(),
            ..node
        };
        let key = node.loop_id.map(|id| (node.module.clone(), id));
        let id = self.run.add(node);
        self.loops.extend(key.map(|key| (key, id)));
        id
    }
}

/// Whether the shares of so many rows are more than one run can have. Each can be rounded up.
pub fn exceeds_run(total: f64, rows: usize) -> bool {
    total > 105.0 + 0.005 * rows as f64
}

/// Whether the shares of so many rows leave out more than MAQAO itself does.
pub fn falls_short(total: f64, rows: usize, expected: f64) -> bool {
    total < expected - 3.0 - 0.005 * rows as f64
}

/// Times are taken over only if both rows agree on whether the loop has inner loops.
fn fill_in(node: &mut Node, other: Node) {
    use Metric::{Imbalance, MaxThreadSeconds, Seconds, SelfShare, Share, Threads};
    let is_alike = other.innermost.is_some() && other.innermost == node.innermost;
    for (metric, value) in other.metrics.iter() {
        let is_timed = matches!(
            metric,
            Share | SelfShare | Seconds | MaxThreadSeconds | Threads | Imbalance
        );
        if is_alike || !is_timed {
            node.metrics.fill(metric, value);
        }
    }
    node.innermost = other.innermost.or(node.innermost);
    let lists_all = !other.lines.is_empty() && !other.has_unlisted_lines;
    if node.lines.is_empty() || (node.has_unlisted_lines && lists_all) {
        node.lines = other.lines;
        node.has_unlisted_lines = other.has_unlisted_lines;
    }
}

/// The CSV file of one thread has the columns about all threads, but leaves them empty or 0.
fn is_of_one_thread(header: &Header, records: &[Record]) -> bool {
    let has_time = |wanted| {
        let is_wanted =
            move |field| matches!(field, Field::Time(quantity, _) if quantity == wanted);
        let mut figures = records.iter().flat_map(|record| record.figures.iter());
        figures.any(|(field, seconds)| is_wanted(field) && seconds > 0.0)
    };
    let mut columns = header.columns.iter();
    columns.any(|column| matches!(column.field, Field::Time(Quantity::MeanSeconds, _)))
        && has_time(Quantity::Seconds)
        && !has_time(Quantity::MaxSeconds)
}

/// The slowest thread's time is given both in seconds and in percent of the wall time.
fn wall_seconds(header: &Header, records: &[Record]) -> Option<f64> {
    let scope = if header.lists_only_loops() {
        Scope::Exclusive
    } else {
        Scope::Inclusive
    };
    let pairs = records.iter().filter_map(|record| {
        let seconds = record.time(Quantity::MaxSeconds, scope, scope);
        seconds.zip(record.figures.get(Field::MaxOverWall))
    });
    let (seconds, percent) = pairs.max_by(|a, b| a.0.total_cmp(&b.0))?;
    (seconds > 0.0).then(|| 100.0 * seconds / percent)
}

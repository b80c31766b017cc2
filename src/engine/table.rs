//! One run, classified and indexed for the rules.

use std::cell::{OnceCell, RefCell};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::against::Baseline;
use super::classify::{Class, Classes};
use super::inclusive::Inclusive;
use super::ledger::Ledger;
use super::line_shares::SharesByFile;
use super::toolchain::RunBuild;
use super::value::{Known, Memo, Row, Rows};
use crate::platform::module::is_library;
use crate::platform::symbol;
use crate::profile::{Kind, Lines, Metric, Node, NodeId, Run, RunMetric};
use crate::rule::spec::MinSamples;
use crate::rule::{Catalogue, FamilyId, LedgerTerms, RuleSet, Toolchains};
use crate::source::Sources;

pub struct Table<'a> {
    pub run: &'a Run,
    pub catalogue: &'a Catalogue,
    pub toolchains: &'a Toolchains,
    pub sources: &'a Sources,
    pub baseline: Option<Box<Baseline<'a>>>,
    pub functions: Rows,
    pub loops: Rows,
    pub uses_openmp: bool,
    pub memo: Memo,
    pub min_samples: MinSamples,
    pub run_build: OnceCell<RunBuild>,
    pub ledger_terms: &'a LedgerTerms,
    pub ledger: OnceCell<Known<Ledger>>,
    pub line_shares: OnceCell<SharesByFile>,
    pub classes: Classes,
    pub names_kernel: OnceCell<bool>,
    pub lies_in_excluded_folder: OnceCell<bool>,
    pub inclusive: OnceCell<Inclusive>,
    /// By `FamilyId`, and then an empty one for rows in no family.
    family_ids: Vec<Arc<str>>,
    members: Vec<Vec<Row>>,
    children: Vec<Vec<NodeId>>,
    names: RefCell<FxHashMap<Arc<str>, Arc<str>>>,
    by_name: OnceCell<FxHashMap<Arc<str>, Vec<NodeId>>>,
}

impl<'a> Table<'a> {
    pub fn new(run: &'a Run, set: &'a RuleSet, sources: &'a Sources) -> Self {
        let catalogue = &set.catalogue;
        let mut members = vec![Vec::new(); catalogue.ids.len()];
        let classes = Classes::of(run, catalogue, |id, family| {
            members[family].push(Row::Node(id))
        });
        let mut order: Vec<_> = run.nodes.iter().map(share_of).zip(0..).collect();
        order.sort_by(|a, b| b.0.total_cmp(&a.0));
        let (mut functions, mut loops) = (Vec::new(), Vec::new());
        let mut children = vec![Vec::new(); run.nodes.len()];
        for (_, id) in order {
            if let Some(parent) = run.nodes[id].parent {
                children[parent].push(id);
                loops.push(Row::Node(id));
            } else {
                functions.push(Row::Node(id));
            }
        }
        let ids = catalogue.ids.iter().map(String::as_str);
        Self {
            uses_openmp: run
                .nodes_of(Kind::Function)
                .any(|node| symbol::is_outlined(&node.name)),
            baseline: None,
            functions: functions.into(),
            loops: loops.into(),
            memo: Memo::default(),
            min_samples: set.min_samples,
            run_build: OnceCell::new(),
            ledger_terms: &set.ledger,
            toolchains: &set.toolchains,
            ledger: OnceCell::new(),
            line_shares: OnceCell::new(),
            names_kernel: OnceCell::new(),
            lies_in_excluded_folder: OnceCell::new(),
            inclusive: OnceCell::new(),
            family_ids: Vec::from_iter(ids.chain([""]).map(Arc::from)),
            names: RefCell::default(),
            by_name: OnceCell::new(),
            run,
            catalogue,
            sources,
            classes,
            members,
            children,
        }
    }

    pub fn node<'r>(&'r self, row: &'r Row) -> &'r Node {
        match row {
            Row::Node(id) => &self.run.nodes[*id],
            Row::Call(call) => &call.node,
        }
    }

    pub fn share(&self, row: &Row) -> f64 {
        share_of(self.node(row))
    }

    /// Whether it is all of a function, and no loop or line.
    pub fn is_function(&self, row: &Row) -> bool {
        match row {
            Row::Node(id) => self.run.nodes[*id].kind == Kind::Function,
            Row::Call(call) => call.is_function,
        }
    }

    pub fn name(&self, row: &Row) -> Arc<str> {
        self.short_name(&self.node(row).name)
    }

    pub fn short_name(&self, full: &Arc<str>) -> Arc<str> {
        self.names
            .borrow_mut()
            .entry(full.clone())
            .or_insert_with(|| symbol::short_name(full).into())
            .clone()
    }

    /// The name, unless there is none or the profiler may have guessed it.
    pub fn sure_name(&self, row: &Row) -> Option<Arc<str>> {
        let node = self.node(row);
        let is_doubtful = || {
            self.run.context.guesses_names
                && is_library(&node.module)
                && self
                    .family(row)
                    .is_some_and(|family| self.catalogue.families[family].is_library)
                && self
                    .catalogue
                    .layers()
                    .all(|layer| layer.by_name(&node.name, &node.module).is_none())
        };
        (!Node::is_placeholder(&node.name) && !is_doubtful()).then(|| self.name(row))
    }

    pub fn family(&self, row: &Row) -> Option<FamilyId> {
        self.class(row).family
    }

    pub fn family_id(&self, row: &Row) -> &Arc<str> {
        &self.family_ids[self.family(row).unwrap_or(self.catalogue.ids.len())]
    }

    pub fn is_own(&self, row: &Row) -> bool {
        self.class(row).is_own
    }

    fn class(&self, row: &Row) -> Class {
        match row {
            Row::Node(id) => self.classes.nodes[*id],
            Row::Call(call) => call.class,
        }
    }

    /// Puts a function in a family that its name does not tell.
    pub fn enrol(&mut self, id: NodeId, family: FamilyId) {
        let class = &mut self.classes.nodes[id];
        class.family = Some(family);
        class.is_own &= !self.catalogue.families[family].is_library;
        self.members[family].push(Row::Node(id));
    }

    pub fn members(&self, families: &[FamilyId]) -> Rows {
        self.sorted(
            families
                .iter()
                .flat_map(|&family| self.members[family].iter().cloned()),
        )
    }

    pub fn sorted(&self, rows: impl IntoIterator<Item = Row>) -> Rows {
        let mut rows: Vec<_> = rows
            .into_iter()
            .map(|row| (self.share(&row), row))
            .collect();
        rows.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.id().cmp(&b.1.id())));
        rows.dedup_by(|a, b| a.1.id().is_some() && a.1.id() == b.1.id());
        rows.into_iter().map(|(_, row)| row).collect()
    }

    /// The rows that `relatives` gives for any of `rows`.
    pub fn related<I: IntoIterator<Item = NodeId>>(
        &self,
        rows: &[Row],
        relatives: impl Fn(NodeId) -> I,
    ) -> Rows {
        self.sorted(
            rows.iter()
                .filter_map(Row::id)
                .flat_map(relatives)
                .map(Row::Node),
        )
    }

    pub fn children(&self, id: NodeId) -> &[NodeId] {
        &self.children[id]
    }

    /// The node itself, then the loops around it, then its function.
    pub fn ancestry(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(id), |&id| self.run.nodes[id].parent)
    }

    /// The node and every loop inside it.
    pub fn nest(&self, id: NodeId) -> Vec<NodeId> {
        let mut nest = vec![id];
        let mut next = 0;
        while let Some(&id) = nest.get(next) {
            nest.extend(self.children(id));
            next += 1;
        }
        nest
    }

    /// The functions that go by this short name.
    pub fn functions_named(&self, name: &str) -> &[NodeId] {
        let index = self.by_name.get_or_init(|| {
            let mut index = FxHashMap::<_, Vec<_>>::default();
            self.functions
                .iter()
                .for_each(|row| index.entry(self.name(row)).or_default().extend(row.id()));
            index
        });
        index.get(name).map_or(&[], Vec::as_slice)
    }

    /// The rows here that stand for `rows` of another run. Loop ids differ between builds, so loops go by their lines.
    pub fn counterparts(&self, other: &Table, rows: &[Row]) -> Rows {
        self.sorted(rows.iter().flat_map(|row| {
            let theirs = other.node(row);
            let is_same = move |&id: &NodeId| {
                let ours = &self.run.nodes[id];
                let lines = |node: &Node| node.lines.first().map(Lines::to_string);
                ours.kind == theirs.kind
                    && (ours.kind == Kind::Function || lines(ours) == lines(theirs))
            };
            let functions = self.same_functions(theirs, &other.name(row), other);
            functions
                .into_iter()
                .flat_map(|id| self.nest(id))
                .filter(is_same)
                .map(Row::Node)
        }))
    }

    /// Clone suffixes and modules change between builds, but a short name that is not unique tells nothing.
    fn same_functions(&self, theirs: &Node, short_name: &str, other: &Table) -> Vec<NodeId> {
        let is_unique = other.functions_named(short_name).len() == 1;
        let namesakes = self.functions_named(short_name).iter().copied();
        let likeness = |id: NodeId| {
            let ours = &self.run.nodes[id];
            (ours.name == theirs.name, ours.module == theirs.module)
        };
        let best = namesakes
            .clone()
            .map(likeness)
            .max()
            .filter(|&(has_same_name, _)| has_same_name || is_unique);
        namesakes.filter(|&id| Some(likeness(id)) == best).collect()
    }

    /// A percentage of the profiled time, in seconds.
    pub fn seconds(&self, percent: f64) -> Option<f64> {
        Some(percent * self.run.metrics.get(RunMetric::ProfiledSeconds)? / 100.0)
    }
}

fn share_of(node: &Node) -> f64 {
    node.metrics.get(Metric::Share).unwrap_or_default()
}

//! The rows that the project wants no findings about.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::callers::Reached;
use super::place::Place;
use super::table::Table;
use super::value::{Row, Rows};
use crate::expr::{Pattern, Portion};
use crate::profile::{CallPath, FrameId, Metric, Node, NodeId, Profile, Run, Unit};
use crate::rule::{Rule, RuleKind, RuleSet};
use crate::source::{Lookup, Sources};

/// Each smaller row would cost a search of the sources, and is too small for a built-in rule to fire on.
const LEAST_SHARE: f64 = 0.1;

/// Makes two rows of a library's function that both excluded and other code call, so that findings weigh only the other.
pub fn with_excluded_calls_apart<'p>(
    profile: &'p Profile,
    set: &RuleSet,
    sources: &Sources,
) -> Cow<'p, Profile> {
    let mut apart = Cow::Borrowed(profile);
    for (index, run) in profile.runs.iter().enumerate() {
        if sources.has_exclusions() && !run.frames.is_empty() {
            let table = Table::new(run, set, sources);
            for (id, verdicts) in table.excluded_stacks() {
                set_apart(&mut apart.to_mut().runs[index], &table.nest(id), &verdicts);
            }
        }
    }
    apart
}

/// `nest` is a function and then its loops. `verdicts` are those of its stacks.
fn set_apart(run: &mut Run, nest: &[NodeId], verdicts: &[Option<bool>]) {
    let function = &mut run.nodes[nest[0]];
    if !verdicts.contains(&Some(false)) {
        function.serves_excluded_code = true;
        return;
    }
    let sum = |stacks: &[CallPath]| stacks.iter().map(|stack| stack.share).sum::<f64>();
    let whole = sum(&function.callers).max(function.metrics.get(Metric::Share).unwrap_or_default());
    let mut verdicts = verdicts.iter();
    let is_excluded = |_: &mut CallPath| verdicts.next() == Some(&Some(true));
    let stacks = Vec::from_iter(function.callers.extract_if(.., is_excluded));
    let (part, first) = (sum(&stacks) / whole, run.nodes.len());
    let copies: FxHashMap<_, _> = nest.iter().copied().zip(first..).collect();
    for &id in nest {
        let mut copy = run.nodes[id].clone();
        copy.parent = copy.parent.map(|parent| copies[&parent]);
        scale(&mut copy, part);
        scale(&mut run.nodes[id], 1.0 - part);
        run.add(copy);
    }
    (
        run.nodes[first].callers,
        run.nodes[first].serves_excluded_code,
    ) = (stacks, true);
}

fn scale(node: &mut Node, part: f64) {
    for (metric, value) in Vec::from_iter(node.metrics.iter()) {
        if matches!(metric.unit(), Unit::Share | Unit::Seconds | Unit::Events) {
            node.metrics.set(metric, value * part);
        }
    }
    node.per_thread
        .iter_mut()
        .for_each(|it| it.1 *= part as f32);
    node.sites.iter_mut().for_each(|it| it.share *= part);
    node.inlined.iter_mut().for_each(|it| it.1 *= part);
}

impl Table<'_> {
    /// Rules on the run as a whole, such as those of the verdict, must see all of it.
    pub fn is_excluded_from(&self, rule: &Rule, row: &Row) -> bool {
        self.sources.has_exclusions()
            && rule.verdict.is_none()
            && rule.kind != RuleKind::Measurement
            && (rule.origin.folder.is_some() || self.share(row) >= LEAST_SHARE)
            && self.is_excluded(row)
            && !self.serves_guarded_code(rule, row)
    }

    /// A rule on what the project's code may call is about that code, also where the call leads through excluded code.
    fn serves_guarded_code(&self, rule: &Rule, row: &Row) -> bool {
        rule.guarded_callers()
            .into_iter()
            .any(|(portion, pattern)| {
                let share = self.part_of_share(std::slice::from_ref(row), portion, pattern);
                let mut frames = (0..).take(self.run.frames.len());
                share.is_ok_and(|share| share > 0.0)
                    && frames.any(|frame| self.is_guarded(frame, portion, pattern))
            })
    }

    fn is_guarded(&self, frame: FrameId, portion: Portion, pattern: &Pattern) -> bool {
        let call = self.call(frame, Reached::default());
        let name = match portion {
            Portion::CallersPath if self.classes.frames[frame as usize].is_own => self.path(&call),
            Portion::CallersPath => None,
            _ => Some(self.name(&call).to_string()),
        };
        name.is_some_and(|name| pattern.is_match(&name)) && self.is_kept(frame)
    }

    fn is_kept(&self, frame: FrameId) -> bool {
        self.classes.frames[frame as usize].is_own
            && !self.is_excluded(&self.call(frame, Reached::default()))
    }

    /// For a row in excluded code, the lines at which the code that the rule guards enters it. Otherwise the row.
    pub fn outside_excluded_code(&self, rule: &Rule, row: &Row) -> Rows {
        let guarded = rule.guarded_callers();
        if guarded.is_empty() || !self.sources.has_exclusions() || !self.is_excluded(row) {
            return [row.clone()].into();
        }
        let name = self.name(row);
        let is_row = |function| self.short_name(function) == name;
        let is_guarded = |&frame: &FrameId| {
            (guarded.iter()).any(|&(portion, pattern)| self.is_guarded(frame, portion, pattern))
        };
        let nodes = self.functions.iter().map(|row| self.node(row));
        let stacks = nodes.flat_map(|node| node.callers.iter().map(move |stack| (node, stack)));
        self.calls_on(stacks.filter_map(|(node, stack)| {
            let frames = &stack.frames;
            let mut names = frames
                .iter()
                .map(|&it| &self.run.frames[it as usize].function);
            let at = (is_row(&node.name).then_some(0)).or_else(|| names.position(is_row))?;
            let from = (at..frames.len()).find(|&at| self.is_kept(frames[at]))?;
            (frames[from..].iter().any(is_guarded)).then_some((node, stack, from))
        }))
    }

    /// Whether it is excluded code, or library code that only such code calls.
    fn is_excluded(&self, row: &Row) -> bool {
        if self.is_own(row) {
            return self.is_excluded_place(row, &self.place(row));
        }
        let callers = self.callers(&self.functions_of(row));
        !callers.is_empty() && callers.iter().all(|call| self.is_excluded(call))
    }

    /// The library functions that excluded code calls. For each stack: whether it comes from such code, if it shows the project's.
    fn excluded_stacks(&self) -> Vec<(NodeId, Vec<Option<bool>>)> {
        let mut known = FxHashMap::default();
        let mut verdict = |stack: &CallPath| {
            let frame = stack.frames[self.first_own_frame(stack, 0)?];
            let is_excluded = || self.is_excluded(&self.call(frame, Reached::default()));
            Some(*known.entry(frame).or_insert_with(is_excluded))
        };
        let large = self
            .functions
            .iter()
            .take_while(|row| self.share(row) >= LEAST_SHARE);
        let is_library =
            |&id: &NodeId| self.nest(id).iter().all(|&id| !self.is_own(&Row::Node(id)));
        let functions = large.filter_map(Row::id).filter(is_library).map(|id| {
            let stacks = self.run.nodes[id].callers.iter();
            (id, Vec::from_iter(stacks.map(&mut verdict)))
        });
        functions
            .filter(|(_, it)| it.contains(&Some(true)))
            .collect()
    }

    /// Whether it is, or lies in, the part of a library's function that excluded code calls for.
    pub fn serves_excluded_code(&self, row: &Row) -> bool {
        let function = row.id().and_then(|id| self.ancestry(id).last());
        function.is_some_and(|id| self.run.nodes[id].serves_excluded_code)
    }

    pub fn is_excluded_place(&self, row: &Row, place: &Place) -> bool {
        // A place has no lines if all of the row's are foreign.
        let lines = place.lines.as_ref().or(self.node(row).lines.first());
        let is_guess = matches!(place.lookup, Lookup::Missing) && place.lines.is_some();
        (self.sources).excludes(&place.lookup, lines.map(|lines| &*lines.path))
            && !(is_guess && self.lies_in_excluded_folder())
    }

    /// A glob that fits every path of the report has met a folder above the project, as `build/**` does in `/srv/build/app`.
    fn lies_in_excluded_folder(&self) -> bool {
        *self.lies_in_excluded_folder.get_or_init(|| {
            let rows = self.functions.iter().chain(self.loops.iter());
            let own = rows.filter(|row| self.is_own(row));
            let mut files = own.filter_map(|row| self.lines(row)).peekable();
            files.peek().is_some()
                && files.all(|lines| {
                    lines.path.starts_with('/')
                        && self.sources.excludes(&Lookup::Missing, Some(&lines.path))
                })
        })
    }
}

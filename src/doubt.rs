//! Call stacks can lack a function, so a time that is summed over them can be too low. No rule passes on such a time.

use std::sync::Arc;

use indexmap::IndexSet;

use crate::advice::Advice;
use crate::engine::{self, AboveCuts, Evaluator, Table};
use crate::expr::{Mention, Mentioned, NameTest};
use crate::platform::symbol::short_name;
use crate::profile::{Frame, Lines, Run};
use crate::rule::{Rule, RuleSet};
use crate::source::{Clues, Lookup};
use crate::unmatched::Names;
use crate::wording::{code, percent};

/// Of many functions that a rule may mean, the largest are the nearest to any budget.
const MOST_SUSPECTS: usize = 8;
/// Every run has a few stacks that end early, as in the loader. Up to this share, a function is suspected only if its calls lead to them.
const STRAY_SHARE: f64 = 1.0;

/// Counts a project's rule as not checked if it is silent, but would not be in the worst case.
pub fn check_stacks(rules: &[&Rule], tables: &[Table], set: &RuleSet, advice: &mut Advice) {
    for rule in rules.iter().filter(|rule| rule.origin.folder.is_some()) {
        if (rule.counts_callees || rule.reads_callers())
            && advice.passed.binary_search(&rule.id).is_ok()
            && let Some(needs) = lack(rule, tables, set)
        {
            // It stays among `checked`, so that it is new if it fires against this baseline.
            advice.leave_unchecked(&rule.id, needs);
        }
    }
}

fn lack(rule: &Rule, tables: &[Table], set: &RuleSet) -> Option<String> {
    let table = tables.last()?;
    if table.run.gaps.is_anywhere {
        return Some(
            "stacks that show inlined functions and tail calls, which this report can lack. \
             Build with `-g`, and give the `perf.data` of `perf-advisor run -- COMMAND`."
                .into(),
        );
    }
    if let Some(function) = opaque_function(table) {
        return Some(format!(
            "stacks that show inlined functions. {} has no debug information, so build all of the project with `-g`.",
            code(&table.short_name(function))
        ));
    }
    let fires_on = |run: &Run| !engine::is_silent_on(run, rule, tables, set);
    let suspects = Suspects::of(rule, tables);
    let with_jumpers = table.with_jumpers(|name| suspects.has(name));
    if with_jumpers.as_ref().is_some_and(fires_on) {
        return Some(
            "stacks that show a function which ends in a jump, and may have been called through a pointer. \
             Build with `-fno-optimize-sibling-calls`."
                .into(),
        );
    }
    // What each kind of gap may hide adds up.
    let with_jumpers = (with_jumpers.as_ref()).map(|run| Table::new(run, set, table.sources));
    let worst = with_jumpers.as_ref().unwrap_or(table);
    let fires_with = |above| fires_on(&worst.with_frames_above_cuts(above));
    if !rule.counts_callees && table.has_teams() && fires_with(AboveCuts::default()) {
        return Some(
            "the callers of a parallel region, which the stacks of its workers lack. Write it with `inclusive_share_under`.".into(),
        );
    }
    let cases = [suspects.above_cuts(), suspects.above_overruns()];
    cases.into_iter().flatten().any(fires_with).then(|| {
        format!(
            "whole call stacks. {} of the time is on stacks that end before `main`, which is enough to break the rule. \
             Move large local arrays off the stack, or record with `perf record --call-graph dwarf,65528`.",
            percent(table.cut_share())
        )
    })
}

/// One of the project's own, since those of a library cannot have its code inlined.
pub fn opaque_function<'a>(table: &'a Table) -> Option<&'a Arc<str>> {
    table.run.gaps.opaque.iter().find(|function| {
        let clues = Clues {
            function,
            ..Clues::default()
        };
        let lookup = table.sources.find_function(None, clues);
        lookup != Lookup::Missing && !table.sources.excludes(&lookup, None)
    })
}

fn frame(function: &str, line: Option<Lines>) -> Frame {
    Frame {
        function: function.into(),
        line,
        ..Frame::default()
    }
}

/// The code whose absence from a stack would let a rule pass.
struct Suspects<'a> {
    table: &'a Table<'a>,
    mentions: Vec<Mention<'a>>,
    /// For a rule that names no function: the largest of those that it selects.
    selected: Vec<Arc<str>>,
}

impl<'a> Suspects<'a> {
    fn of(rule: &'a Rule, tables: &'a [Table<'a>]) -> Self {
        let evaluator = Evaluator::new(tables);
        let (table, mentions) = (evaluator.table, rule.mentions());
        let is_named = mentions.iter().any(|it| it.is_of_function());
        let subjects = (!is_named && rule.counts_callees)
            .then(|| engine::subjects(rule, &evaluator).ok())
            .flatten();
        let subjects = subjects.unwrap_or_default();
        let rows = subjects.iter().flat_map(|rows| rows.iter());
        let selected = Vec::from_iter(rows.map(|row| table.name(row)));
        Self {
            table,
            mentions,
            selected,
        }
    }

    fn has(&self, function: &Arc<str>) -> bool {
        let name = self.table.short_name(function);
        let mut mentions = self.mentions.iter().filter(|it| it.is_of_function());
        mentions.any(|it| it.holds(function, &name)) || self.selected.contains(&name)
    }

    /// If every stack through a function is cut, only the binary has its name.
    fn meant_by(&self, mention: Mention) -> Vec<Arc<str>> {
        if let NameTest::Is(name) = mention.test {
            return vec![name.into()];
        }
        let names = Names::of(self.table);
        let linked = names
            .linked()
            .filter(|it| mention.holds(it, &short_name(it)));
        let meant = self.table.names_of(mention).chain(linked.map(Arc::from));
        meant.take(MOST_SUSPECTS).collect()
    }

    /// The rule's functions whose calls lead to a stack that outgrew its copy, and all that call those.
    fn above_overruns(&self) -> Option<AboveCuts> {
        let callers = &self.table.run.gaps.above_overruns;
        let is_meant = |function: &&Arc<str>| {
            let mut mentions = self
                .mentions
                .iter()
                .filter(|it| it.of == Mentioned::Function);
            mentions.any(|it| it.holds(function, &short_name(function)))
        };
        let mut above: IndexSet<_> = callers.keys().filter(is_meant).collect();
        let mut done = 0;
        while let Some(&function) = above.get_index(done) {
            above.extend(&callers[function]);
            done += 1;
        }
        let frames = Vec::from_iter(above.into_iter().map(|name| frame(name, None)));
        (!frames.is_empty()).then(|| AboveCuts {
            own_code: frames.clone(),
            libraries: frames,
        })
    }

    /// A stack that is cut keeps its inner part. So a rule that asks who calls lacks only the caller, once the stack has reached the project's code.
    fn above_cuts(&self) -> Option<AboveCuts> {
        let share = Some(self.table.cut_share()).filter(|&share| share > 0.0)?;
        let of = |kind| self.mentions.iter().filter(move |it| it.of == kind);
        let named = |kind| {
            let names = of(kind).flat_map(|mention| self.meant_by(*mention));
            Vec::from_iter(names.map(|name| frame(&name, None)))
        };
        let mut callers = named(Mentioned::Caller);
        callers.extend(of(Mentioned::CallersPath).filter_map(|mention| {
            let mut paths = self.table.sources.files().map(|(_, shown)| shown);
            let path = paths.find(|path| mention.test.holds(path))?;
            Some(frame("", Some(Lines::line(path, 1))))
        }));
        let mut libraries = Vec::new();
        if share > STRAY_SHARE {
            libraries = named(Mentioned::Function);
            let selected = self.selected.iter().take(MOST_SUSPECTS);
            libraries.extend(selected.map(|name| frame(name, None)));
            libraries.extend(callers.clone());
        }
        let own_code = if callers.is_empty() {
            libraries.clone()
        } else {
            callers
        };
        (!own_code.is_empty()).then_some(AboveCuts {
            own_code,
            libraries,
        })
    }
}

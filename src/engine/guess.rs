//! Holds what perf's text suggests as a place against the source.

use super::callers::Reached;
use super::table::Table;
use super::value::Row;
use crate::platform::symbol::short_name;
use crate::profile::Node;
use crate::source::Lookup;

/// Looking for a function in the source takes time, so it is done only for the hottest.
const MAX_FUNCTIONS: usize = 10;
/// A function takes at least this part of the time of the calls that it makes.
const MIN_CALLING_PART: f64 = 0.002;

impl Table<'_> {
    /// A frame-pointer stack skips the caller of a routine that keeps no frame. If `row` is a caller
    /// whose source lacks the call, this is that call in a sampled function which it does call.
    pub fn skipped_call(&self, row: &Row) -> Option<Row> {
        let Row::Call(call) = row else { return None };
        if call.is_function || !call.node.lines.is_empty() || call.node.notes.is_empty() {
            return None;
        }
        let callees = Vec::from_iter(call.node.notes.iter().map(|(_, name)| short_name(name)));
        let caller = self.definition(&call.node)?;
        if caller.calls_to(&callees).is_some() {
            return None;
        }
        let is_busy = |function: &&Row| self.share(function) >= MIN_CALLING_PART * self.share(row);
        let mut functions = self.hottest_own_functions().filter(is_busy);
        functions.find_map(|function| {
            caller.calls_to(&[self.name(function).to_string()])?;
            let node = self.node(function);
            let calls = self.definition(node)?.calls_to(&callees)?;
            let time = Reached {
                share: self.share(row),
                inferred_share: self.share(row),
                ..Reached::default()
            };
            let node = Node::function(node.name.clone(), node.module.clone());
            Some(time.into_row(node, Some(calls)))
        })
    }

    /// Without modules, a library's function passes for the project's. It is the one that the source lacks.
    pub fn seems_foreign(&self, row: &Row) -> bool {
        let is_found = |row: &Row| self.place(row).lookup != Lookup::Missing;
        let node = self.node(row);
        node.module.is_empty()
            && node.lines.is_empty()
            && !is_found(row)
            && self.hottest_own_functions().any(is_found)
    }

    fn hottest_own_functions(&self) -> impl Iterator<Item = &Row> {
        let own = self.functions.iter().filter(|row| self.is_own(row));
        own.take(MAX_FUNCTIONS)
    }
}

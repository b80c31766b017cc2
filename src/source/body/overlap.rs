//! Which of a loop's arrays, or rows of one array, may share memory.

use super::routine::{Declaration, Storage};
use super::syntax::are_related;
use super::trace::{Subscript, Trace, Use};

impl<'s, 'a> Trace<'s, 'a> {
    pub fn may_share_memory(&self) -> bool {
        !self.overlaps().is_empty() || self.stores_to_loose_rows().next().is_some()
    }

    /// The stores to an array of pointers, such as `double **a`, of which the loop reaches more than one row.
    pub fn stores_to_loose_rows(&self) -> impl Iterator<Item = &Use<'s, 'a>> {
        let stays = |subscript: &Subscript| matches!(subscript, Subscript::Known(value) if !value.names().any(|name| self.moves(name)));
        self.memory.iter().filter(move |store| {
            let Some(row) = self.loose_row(store).filter(|_| store.writes()) else {
                return false;
            };
            let mut related = self
                .memory
                .iter()
                .filter(|other| are_related(&other.path, &store.path));
            !row.iter().all(stays) || related.any(|other| !other.subscripts.starts_with(row))
        })
    }

    /// The subscripts that pick the last pointer on the way to the element, if any does.
    fn loose_row<'u>(&self, access: &'u Use) -> Option<&'u [Subscript]> {
        let pointers = self.routine.pointers_along(&access.path);
        let end = if self.routine.is_fortran {
            // An array has any number of subscripts there, so only the first is sure to belong to the outer one.
            let is_loose = pointers.iter().skip(1).any(|&is_pointer| is_pointer);
            let first = access.expr.place()?.levels.first();
            let count = access
                .expr
                .place()?
                .levels
                .iter()
                .filter(|&level| Some(level) == first)
                .count();
            (is_loose && count < access.subscripts.len()).then_some(count)?
        } else {
            (1..access.subscripts.len()).rfind(|&at| pointers.get(at) != Some(&false))?
        };
        access.subscripts.get(..end)
    }

    /// Each store with an access under another name that may reach the same memory.
    pub fn overlaps(&self) -> Vec<(&Use<'s, 'a>, &Use<'s, 'a>)> {
        let stores = self.memory.iter().filter(|access| access.writes());
        let pairs = stores.flat_map(|a| self.memory.iter().map(move |b| (a, b)));
        pairs.filter(|(a, b)| self.may_overlap(a, b)).collect()
    }

    pub fn may_overlap(&self, a: &Use, b: &Use) -> bool {
        const NUMBERS: [&str; 5] = ["double", "float", "int", "long", "short"];
        let declared = [a, b].map(|access| self.declaration(&access.path[0]));
        let is = |storage| declared.map(|known| known.is_some_and(|d| d.storage == storage));
        if are_related(&a.path, &b.path) {
            return false;
        } else if self.routine.is_fortran {
            let has_pointer =
                |access: &Use| self.routine.pointers_along(&access.path).contains(&true);
            // Another file can give one array two names.
            return has_pointer(a) || has_pointer(b) || declared.iter().all(Option::is_none);
        }
        // A member without a subscript of its own lies in its structure.
        let is_member = |access: &Use| {
            access.expr.place().is_some_and(|place| {
                let last = place.path.len() - 1;
                last > 0 && place.levels.last() != Some(&last)
            })
        };
        if a.path[0] == b.path[0] {
            let are_siblings = a.path[..a.path.len() - 1] == b.path[..b.path.len() - 1];
            let is_apart = |access: &Use| {
                let member = &access.path[access.path.len() - 1];
                is_member(access) && !self.routine.names.may_be_in_union(member)
            };
            return !(are_siblings && is_apart(a) && is_apart(b));
        }
        let is_direct = |access: &Use| {
            (access.path.len() == 1 || is_member(access)) && self.loose_row(access).is_none()
        };
        // A pointer of the routine's own can be worked out from a restricted one.
        let is_derived =
            |d: &Declaration| d.is_local && d.storage != Storage::Array && !d.is_restricted;
        let is_restricted = |at: usize| {
            declared[at].is_some_and(|known| known.is_restricted)
                && !declared[1 - at].is_some_and(is_derived)
        };
        let numbers = declared.map(|known| {
            // In `k[a]` and `*(k + a)` the first name is no array.
            let known = known.filter(|known| known.storage != Storage::Value);
            NUMBERS
                .iter()
                .find(|n| known.is_some_and(|d| d.element == **n))
        });
        let are_apart = is(Storage::Array) == [true; 2] && is_direct(a) && is_direct(b)
            || is_restricted(0) && is_direct(a)
            || is_restricted(1) && is_direct(b)
            || matches!(numbers, [Some(x), Some(y)] if x != y);
        !are_apart
    }
}

//! The tests, loads and inner loops of a body that keep a loop scalar or its iterations uneven.

use indexmap::IndexSet;

use super::routine::Storage;
use super::syntax::{Expr, Form, Statement, are_related, expressions_in, loops_in, statements_in};
use super::trace::{Subscript, Trace, Use};
use super::walk::inner_name;

/// More names would not help a reader.
const MAX_LISTED: usize = 6;

pub fn listed(names: impl IntoIterator<Item = String>) -> String {
    let names = IndexSet::<_>::from_iter(names);
    let rest = (names.len() > MAX_LISTED).then(|| "…".to_owned());
    Vec::from_iter(names.into_iter().take(MAX_LISTED).chain(rest)).join(", ")
}

impl<'s, 'a> Trace<'s, 'a> {
    fn branch_tests(&self) -> impl Iterator<Item = &'s Expr<'a>> {
        (statements_in(&self.subject.body).into_iter()).filter_map(|statement| match statement {
            Statement::Branch(test, _) => Some(test),
            _ => None,
        })
    }

    /// Tests of constants and macros are left out, since the compiler has decided them.
    pub fn invariant_test(&self) -> Option<&'s Expr<'a>> {
        let is_variable = |part: &&Expr| {
            part.place()
                .is_some_and(|place| match self.declaration(&place.path[0]) {
                    Some(declared) => declared.constant.is_none(),
                    None => part.text.contains(|c: char| c.is_lowercase()),
                })
        };
        let mut tests = self.branch_tests();
        tests.find(|test| self.is_invariant(test) && test.with_parts().iter().any(is_variable))
    }

    /// One that holds for a range of the counter, as `i == 0` or `i < mid` does.
    pub fn counter_test(&self) -> Option<&'s Expr<'a>> {
        let choices = expressions_in(&self.subject.body).filter_map(|expr| match &expr.form {
            Form::Operation("?", parts) => parts.first(),
            _ => None,
        });
        let mut tests = self.branch_tests().chain(choices);
        tests.find(|test| self.is_of_counter(test))
    }

    fn is_of_counter(&self, test: &Expr) -> bool {
        let is_straight = |part: &&Expr| match &part.form {
            Form::Operation("%" | "&" | "/" | ">>", _) | Form::Call(..) => !self.varies(part),
            Form::Place(_) => part.name().is_some() || !self.varies(part),
            _ => true,
        };
        self.varies(test)
            && !self.varies_apart_from(test, self.counter())
            && test.with_parts().iter().all(is_straight)
    }

    pub fn data_test(&self) -> Option<&'s Expr<'a>> {
        let mut tests = self.branch_tests();
        tests.find(|test| self.varies(test) && !self.is_of_counter(test))
    }

    /// What each iteration loads anew from the same place, the bound included.
    pub fn invariant_loads(&self) -> String {
        let bound = self.subject.counter.iter().map(|counter| &counter.bound);
        let is_loaded = |part: &&Expr| match &part.form {
            Form::Place(_) => part.name().is_none(),
            form => matches!(form, Form::Call(name, _) if name == "size"),
        };
        let in_bound = (bound.flat_map(Expr::with_parts).filter(is_loaded))
            .filter(|_| !self.routine.is_fortran);
        let is_fixed = |load: &&Use| {
            let declared = self.declaration(&load.path[0]);
            let is_own = declared.is_some_and(|d| d.is_local && d.storage != Storage::Pointer);
            let is_element = !load.subscripts.contains(&Subscript::Section);
            !is_own && is_element && load.expr.name().is_none() && !self.varies(load.expr)
        };
        let in_body = self.memory.iter().filter(is_fixed).map(|load| load.expr);
        listed(in_bound.chain(in_body).map(Expr::quoted))
    }

    /// The arrays that are written and may overlap others, and those others.
    pub fn overlapping_arrays(&self) -> [String; 2] {
        let overlaps = self.overlaps();
        let array = |access: &Use| access.array(self.routine.is_fortran);
        let rows = Vec::from_iter(self.stores_to_loose_rows());
        let is_whole = |store: &&Use| !rows.iter().any(|row| row.path == store.path);
        let whole = overlaps
            .iter()
            .map(|pair| pair.0)
            .filter(is_whole)
            .map(array);
        let rows = rows.iter().map(|store| store.row(self.routine.is_fortran));
        let written = IndexSet::<_>::from_iter(whole.chain(rows));
        let others = overlaps.iter().map(|pair| array(pair.1));
        let others = listed(others.filter(|name| !written.contains(name)));
        [listed(written), others]
    }

    pub fn filled_array(&self) -> Option<String> {
        let fills = |store: &&Use| {
            let is_read = |other: &Use| other.reads() && are_related(&other.path, &store.path);
            let is_dense = matches!(store.subscripts.last(), Some(Subscript::Known(at))
                if at.split(self.counter()).0.constant() == Some(1));
            is_dense && !store.is_conditional && !self.memory.iter().any(is_read)
        };
        let store = self.memory.iter().find(fills)?;
        Some(store.array(self.routine.is_fortran))
    }

    /// The last access whose subscript is loaded or worked out in a way that follows no counter.
    pub fn indirect_access(&self) -> Option<&'s Expr<'a>> {
        let mut accesses = self.memory.iter();
        let access = accesses.rfind(|access| access.subscripts.contains(&Subscript::Unknown))?;
        Some(access.expr).filter(|expr| expr.name().is_none())
    }

    /// The bound or test of an inner loop that runs longer in some iterations than in others.
    pub fn uneven_bound(&self) -> Option<&'s Expr<'a>> {
        loops_in(&self.subject.body).find_map(|inner| match (&inner.counter, &inner.body[..]) {
            (Some(_), _) if self.has_fixed_range(&inner_name(inner)) => None,
            (Some(counter), _) => [&counter.bound, &counter.start]
                .into_iter()
                .find(|end| self.varies(end)),
            (None, [Statement::Do(test), ..]) => Some(test).filter(|test| self.varies(test)),
            (None, _) => None,
        })
    }
}

//! Goes through a loop's body once, following the values of its variables, to make its trace.

use rustc_hash::{FxHashMap, FxHashSet};

use super::accumulation;
use super::polynomial::Polynomial;
use super::routine::{Routine, Storage};
use super::syntax::{
    Expr, Form, Jump, Loop, Statement, are_related, expressions_in, loops_in, statements_in,
};
use super::trace::{Range, Role, Subscript, Trace, changed_in, replaced_in, targets_in};

/// Accesses and statements are compared in pairs, so these bound the time for a loop.
pub const MAX_EXPRESSIONS: usize = 5000;
const MAX_STATEMENTS: usize = 400;
const MAX_ACCESSES: usize = 400;
/// Of a store and an access to the same array.
const MAX_PAIRS: usize = 4000;

pub struct Walk<'s, 'a> {
    pub trace: Trace<'s, 'a>,
    pub state: State,
    /// The plain variables that the body assigns to, each with whether it only ever steps them.
    pub assigned: FxHashMap<&'s str, bool>,
    pub inner_counters: FxHashSet<&'s str>,
    pub statement: usize,
    pub test: Option<&'s Expr<'a>>,
    pub may_have_skipped: bool,
    inner_depth: usize,
}

/// What holds at a point of the body.
#[derive(Clone, Default)]
pub struct State {
    pub defined: FxHashSet<String>,
    pub values: FxHashMap<String, Polynomial>,
    /// The body's own variables, each with what it points or refers to if that is known.
    pub locals: FxHashMap<String, Option<Pointee>>,
}

#[derive(Clone)]
pub struct Pointee {
    pub path: Vec<String>,
    pub subscripts: Vec<Subscript>,
    /// What is added to the next subscript.
    pub offset: Subscript,
}

impl<'s, 'a> Trace<'s, 'a> {
    /// Of the last loop of `nest`, unless it is too large.
    pub fn of(routine: &'s Routine<'a>, nest: &[&'s Loop<'a>]) -> Option<Self> {
        let subject = *nest.last()?;
        let is_small = expressions_in(&subject.body).nth(MAX_EXPRESSIONS).is_none();
        (is_small && statements_in(&subject.body).len() <= MAX_STATEMENTS).then_some(())?;
        let mut assigned = FxHashMap::default();
        for (target, operator) in targets_in(&subject.body) {
            if let Some(name) = target.name() {
                *assigned.entry(name).or_insert(true) &= operator.is_some();
            }
        }
        let mut walk = Walk {
            trace: Trace {
                routine,
                subject,
                scalars: Vec::new(),
                memory: Vec::new(),
                ranges: Vec::new(),
                jumps: Vec::new(),
                sums: FxHashMap::default(),
                changed: changed_in(subject),
                replaced: replaced_in(subject),
                may_narrow: false,
                stale_counter: None,
            },
            state: State::default(),
            assigned,
            inner_counters: loops_in(&subject.body).map(Loop::counter_name).collect(),
            statement: 0,
            test: None,
            inner_depth: 0,
            may_have_skipped: false,
        };
        nest.iter().for_each(|outer| walk.enter(outer, false));
        for (at, statement) in subject.body.iter().enumerate() {
            walk.statement = at;
            walk.run(statement);
        }
        let memory = &walk.trace.memory;
        let stores = memory.iter().filter(|access| access.writes());
        let mut pairs =
            stores.flat_map(|a| memory.iter().filter(|b| are_related(&a.path, &b.path)));
        (!walk.is_full() && pairs.nth(MAX_PAIRS).is_none()).then_some(walk.trace)
    }
}

pub fn inner_name(inner: &Loop) -> String {
    format!("{}@{}", inner.counter_name(), inner.lines.first)
}

impl<'s, 'a> Walk<'s, 'a> {
    pub fn is_full(&self) -> bool {
        self.trace.memory.len() > MAX_ACCESSES || self.trace.scalars.len() > MAX_EXPRESSIONS
    }

    fn enter(&mut self, entered: &'s Loop<'a>, is_inner: bool) {
        let Some(counter) = &entered.counter else {
            return;
        };
        let is_falling = counter.step.is_some_and(|step| step < 0);
        let short = i64::from(!counter.reaches_bound) * if is_falling { -1 } else { 1 };
        let first = self.value(&counter.start);
        let last = (self.value(&counter.bound)).map(|b| b.minus(&Polynomial::number(short)));
        let (least, greatest) = match counter.step {
            None => (None, None),
            Some(..0) => (last, first),
            Some(_) => (first, last),
        };
        let name = if is_inner {
            inner_name(entered)
        } else {
            counter.name.clone()
        };
        (self.state.values).insert(counter.name.clone(), Polynomial::name(&name));
        if is_inner {
            self.state.defined.insert(counter.name.clone());
        }
        self.trace.ranges.push(Range {
            name,
            is_inner,
            least,
            greatest,
        });
    }

    fn run(&mut self, statement: &'s Statement<'a>) {
        match statement {
            Statement::Do(expr) => match &expr.form {
                Form::Assignment(target, operator, value) => self.assign(target, *operator, value),
                _ => self.read(expr),
            },
            Statement::Declare(name, value) => self.declare(name, value.as_ref()),
            Statement::Branch(test, arms) => self.branch(test, arms),
            Statement::Loop(inner) => self.inner_loop(inner),
            Statement::Jump(Jump::NextIteration, _) => self.may_have_skipped = true,
            Statement::Jump(Jump::OutOfLoop, _) if self.inner_depth > 0 => {}
            Statement::Jump(jump, at) => self.trace.jumps.push((*jump, at, self.test)),
        }
    }

    fn declare(&mut self, name: &str, value: Option<&'s Expr<'a>>) {
        self.state.locals.insert(name.to_owned(), None);
        let Some(value) = value else { return };
        let declared = self.trace.routine.declaration(name, value.line);
        let storage = declared.map(|declared| declared.storage);
        if matches!(storage, Some(Storage::Reference | Storage::Pointer)) {
            self.read_address(value);
        } else {
            self.read(value);
        }
        let pointee = self.pointee(name, value);
        self.state.locals.insert(name.to_owned(), pointee);
        self.set(name, Some(value));
        // The statement that declares it feeds those that read it.
        self.note_scalar(name, value, Role::Write);
    }

    pub fn set(&mut self, name: &str, value: Option<&Expr<'a>>) {
        let kind = self.trace.routine.type_of_name(name);
        match value.and_then(|value| self.converted(value, &kind)) {
            Some(value) => self.state.values.insert(name.to_owned(), value),
            None => self.state.values.remove(name),
        };
    }

    fn branch(&mut self, test: &'s Expr<'a>, arms: &'s [Vec<Statement<'a>>]) {
        let extreme = accumulation::of_branch(test, arms);
        let skipped = extreme.as_ref().map(|(at, ..)| *at);
        match extreme {
            Some((_, target, accumulation)) => {
                self.accumulate(target, accumulation, arms[0].len() > 1);
            }
            None => self.read(test),
        }
        let (before, outer_test) = (self.state.clone(), self.test.replace(test));
        let mut after: Option<State> = None;
        for arm in arms {
            for (at, statement) in arm.iter().enumerate() {
                if Some(at) != skipped {
                    self.run(statement);
                }
            }
            let end = std::mem::replace(&mut self.state, before.clone());
            let after = after.get_or_insert_with(|| end.clone());
            after.defined.retain(|name| end.defined.contains(name));
            (after.values).retain(|name, value| end.values.get(name) == Some(value));
        }
        self.test = outer_test;
        self.state = State {
            locals: before.locals,
            ..after.unwrap_or_default()
        };
    }

    fn inner_loop(&mut self, inner: &'s Loop<'a>) {
        if let Some(counter) = &inner.counter {
            self.read(&counter.start);
            self.read(&counter.bound);
        }
        let changed = changed_in(inner);
        let keeps = |name: &String| !changed.contains(std::slice::from_ref(name));
        let mut after = self.state.clone();
        after.values.retain(|name, _| keeps(name));
        self.enter(inner, true);
        let counter = inner.counter_name();
        (self.state.values).retain(|name, _| name == counter || keeps(name));
        after.defined.insert(counter.to_owned());
        let had_skipped = self.may_have_skipped;
        self.inner_depth += 1;
        inner.body.iter().for_each(|statement| self.run(statement));
        self.inner_depth -= 1;
        (self.state, self.may_have_skipped) = (after, had_skipped);
    }
}

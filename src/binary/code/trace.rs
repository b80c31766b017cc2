//! Runs one iteration of a loop on symbolic values, to learn how each changes to the next.

use rustc_hash::FxHashMap;

use super::function::Function;
use super::graph::BlockId;
use super::instruction::{Access, Class, Effect, Flow, Operator, Register, Registers, Sum};
use super::nest::{BodyId, FUNCTION};
use super::value::{Storage, Term, TermId, Value};

/// Larger loops, inner ones included, are not traced: the work grows faster than their size.
const MAX_INSTRUCTIONS: usize = 4000;
/// How many copies away from its counter a place can be and still be found to follow it.
const STEP_PASSES: usize = 4;

/// How many blocks before a loop are searched for the values that it starts with.
const LEAD_IN_BLOCKS: usize = 6;

/// The places written so far.
type State = FxHashMap<Storage, Value>;

/// A load or store on a warm path, in the loop itself or in the first round of an inner one.
pub struct Touch {
    pub index: usize,
    pub address: Value,
    pub bytes: u16,
    pub stored: Option<Value>,
    pub is_own: bool,
    pub is_in_frame: bool,
    pub is_gather: bool,
}

#[derive(Default)]
pub struct Trace {
    pub terms: Vec<Term>,
    pub touches: Vec<Touch>,
    /// For each way out of the loop, the values that decide it.
    pub exit_conditions: Vec<Vec<Value>>,
    /// Each conditional branch, with the values that decide it.
    pub conditions: Vec<(usize, Vec<Value>)>,
    /// The `pointer` of each call in the loop's own body that has one.
    pub pointers: Vec<Value>,
    /// At each sampled instruction, the registers that the iteration has written so far.
    written_before: FxHashMap<usize, Vec<(Register, Value)>>,
    /// The operands of each integer division.
    divisions: FxHashMap<usize, Vec<Value>>,
    /// The value of each term that is the same wherever it occurs.
    interned: FxHashMap<Term, Value>,
    /// What registers hold before the first iteration, in terms numbered after those in `terms`.
    entry: FxHashMap<Register, Value>,
    end: State,
    steps: Vec<Option<Value>>,
    handed_on: Vec<Option<Value>>,
}

impl Trace {
    /// For `FUNCTION` it runs one call, of which nothing is known to stay for the next.
    pub fn of(function: &Function, id: BodyId) -> Option<Self> {
        let body = &function.nest.bodies[id];
        let size: usize = body
            .blocks
            .iter()
            .map(|&block| function.indices(block).len())
            .sum();
        if size > MAX_INSTRUCTIONS {
            return None;
        }
        let mut trace = Self::default();
        // The states that arrive at each block; at the header, those that end the iteration.
        let mut arriving = vec![Vec::new(); body.blocks.len()];
        let mut written = FxHashMap::default();
        for (position, &block) in body.blocks.iter().enumerate() {
            let mut state = trace.merge(std::mem::take(&mut arriving[position]));
            trace.run_block(function, id, block, &mut state);
            for &next in &function.blocks[block].successors {
                if let Some(to) = body.position(next).filter(|&to| to == 0 || to > position) {
                    let mut state = state.clone();
                    if let Some(left) = outermost_loop_left(function, block, next) {
                        let find = || function.written_in(left);
                        trace.forget(&mut state, *written.entry(left).or_insert_with(find));
                    }
                    arriving[to].push((function.is_cold[block], state));
                }
            }
        }
        trace.end = trace.merge(std::mem::take(arriving.first_mut()?));
        // Only these are asked for later, and the rest is most of a trace's memory.
        (trace.interned).retain(|term, _| matches!(term, Term::Start(Storage::Register(_))));
        trace.interned.shrink_to_fit();
        trace.steps = vec![None; trace.terms.len()];
        if id != FUNCTION {
            trace.find_steps();
        }
        let handed_on = (0..trace.terms.len()).map(|id| trace.find_handed_on(id).cloned());
        trace.handed_on = handed_on.collect();
        trace.find_entry(function, id);
        Some(trace)
    }

    /// How much `value` grows in each iteration, if that is the same every time.
    pub fn step(&self, value: &Value) -> Option<Value> {
        if let [(id, 1)] = *value.terms {
            return self.steps[id].clone();
        }
        value
            .terms
            .iter()
            .try_fold(Value::default(), |sum, &(id, factor)| {
                Some(sum.plus(self.steps[id].as_ref()?, factor))
            })
    }

    /// `value` in the first iteration. It shows that two pointers were set from one.
    /// The result is only for comparing with others of its kind.
    pub fn at_entry(&self, value: &Value) -> Value {
        value.substituted(|id| match &self.terms[id] {
            Term::Start(Storage::Register(register)) => self.entry[register].clone(),
            _ => Value::of(id),
        })
    }

    /// What a register holds when a sample finds the instruction about to run, if the loop uses it.
    pub fn held_before(&self, index: usize, register: Register) -> Option<Value> {
        let mut written = self.written_before.get(&index)?.iter();
        let start = || self.interned.get(&Term::Start(Storage::Register(register)));
        match written.find(|(written, _)| *written == register) {
            Some((_, value)) => Some(value.clone()),
            None => start().cloned(),
        }
    }

    pub fn stride(&self, touch: &Touch) -> Option<Value> {
        self.step(&touch.address).filter(|_| !touch.is_gather)
    }

    pub fn is_regular(&self, term: TermId) -> bool {
        self.steps[term].is_some()
    }

    pub fn is_invariant(&self, value: &Value) -> bool {
        self.step(value).is_some_and(|step| step.is_zero())
    }

    /// If `term` is the start of a fixed place, what the iteration leaves there for the next.
    pub fn handed_on(&self, term: TermId) -> Option<&Value> {
        self.handed_on[term].as_ref()
    }

    /// As far as the steps are known yet.
    fn find_handed_on(&self, term: TermId) -> Option<&Value> {
        match &self.terms[term] {
            Term::Start(Storage::Memory(address)) if !self.is_invariant(address) => None,
            Term::Start(place) => self.end.get(place),
            _ => None,
        }
    }

    /// Whether the division at `index` works on counters, or on their signs or quotients.
    pub fn divides_counter(&self, index: usize) -> bool {
        let is_close = |id: TermId| {
            let term = &self.terms[id];
            matches!(term, Term::Computed(Operator::Other, _))
                && term.input_ids().all(|input| self.is_regular(input))
        };
        let operands = self.divisions.get(&index);
        operands.is_some_and(|operands| {
            operands
                .iter()
                .flat_map(Value::ids)
                .all(|id| self.is_regular(id) || is_close(id))
        })
    }

    /// Whether nothing counts the iterations and every one touches the same memory.
    pub fn stands_still(&self) -> bool {
        self.steps.iter().flatten().all(Value::is_zero)
            && self
                .touches
                .iter()
                .all(|touch| self.is_invariant(&touch.address))
    }

    fn run_block(&mut self, function: &Function, id: BodyId, block: BlockId, state: &mut State) {
        for index in function.indices(block) {
            let instruction = &function.instructions[index];
            if function.samples[index] > 0.0 {
                let general = (0..32).map(Register);
                let written = general.filter_map(|register| {
                    Some((register, state.get(&Storage::Register(register))?.clone()))
                });
                self.written_before.insert(index, written.collect());
            }
            if let Some(pointer) = instruction
                .pointer
                .filter(|_| function.nest.owner[block] == id && !function.is_cold[block])
            {
                let pointer = self.add_up(state, &pointer);
                self.pointers.push(pointer);
            }
            for effect in &instruction.effects {
                if let (Class::IntegerDivision, Effect::Compute { from, .. }) =
                    (instruction.class, effect)
                {
                    let operands = self.read_all(state, *from);
                    self.divisions.insert(index, operands);
                }
                let touched = self.apply(effect, state);
                if let Some((at, address, stored)) = touched.filter(|_| !function.is_cold[block]) {
                    self.touches.push(Touch {
                        index,
                        address,
                        bytes: at.bytes,
                        stored,
                        is_own: function.nest.owner[block] == id,
                        is_in_frame: function.is_in_frame(&at),
                        is_gather: instruction.class == Class::Gather,
                    });
                }
            }
            if let Flow::Branch { on, .. } = instruction.flow {
                let condition = self.read_all(state, on);
                if function.nest.bodies[id].is_left_from(&function.blocks[block]) {
                    self.exit_conditions.push(condition.clone());
                }
                self.conditions.push((index, condition));
            }
        }
    }

    /// Returns the effect's access, with its address and the value that it stores.
    fn apply(
        &mut self,
        effect: &Effect,
        state: &mut State,
    ) -> Option<(Access, Value, Option<Value>)> {
        let mut touched = None;
        let result = match *effect {
            Effect::Store { from, at } => {
                let address = self.add_up(state, &at.address);
                let value = self.read(state, &Storage::Register(from));
                state.insert(Storage::Memory(address.clone()), value.clone());
                return Some((at, address, Some(value)));
            }
            Effect::Load { at, .. } => {
                let address = self.add_up(state, &at.address);
                touched = Some((at, address.clone(), None));
                self.read(state, &Storage::Memory(address))
            }
            Effect::Set { sum, .. } => self.add_up(state, &sum),
            Effect::Compute { from, operator, .. } => {
                let inputs = self.read_all(state, from);
                self.compute(operator, inputs)
            }
        };
        // Pushes and pops balance within an iteration, so the stack pointer is left as it is.
        for register in effect.writes().without(Register::STACK.into()).iter() {
            state.insert(Storage::Register(register), result.clone());
        }
        touched
    }

    fn compute(&mut self, operator: Operator, inputs: Vec<Value>) -> Value {
        if operator != Operator::Multiply {
            return self.push(Term::Computed(operator, inputs));
        }
        if let [a, b] = &inputs[..]
            && let Some((factor, other)) = a
                .as_constant()
                .map(|a| (a, b))
                .or(b.as_constant().map(|b| (b, a)))
        {
            return Value::default().plus(other, factor);
        }
        self.intern(Term::Computed(operator, inputs))
    }

    fn add_up(&mut self, state: &State, sum: &Sum) -> Value {
        sum.terms.iter().flatten().fold(
            Value::constant(sum.offset),
            |total, &(register, factor)| {
                total.plus(&self.read(state, &Storage::Register(register)), factor)
            },
        )
    }

    fn read_all(&mut self, state: &State, registers: Registers) -> Vec<Value> {
        registers
            .iter()
            .map(|register| self.read(state, &Storage::Register(register)))
            .collect()
    }

    fn read(&mut self, state: &State, place: &Storage) -> Value {
        state
            .get(place)
            .cloned()
            .unwrap_or_else(|| self.intern(Term::Start(place.clone())))
    }

    fn intern(&mut self, term: Term) -> Value {
        let known = self.interned.entry(term).or_insert_with_key(|term| {
            self.terms.push(term.clone());
            Value::of(self.terms.len() - 1)
        });
        known.clone()
    }

    fn push(&mut self, term: Term) -> Value {
        self.terms.push(term);
        Value::of(self.terms.len() - 1)
    }

    fn forget(&mut self, state: &mut State, registers: Registers) {
        for register in registers.without(Register::STACK.into()).iter() {
            let last = self.read(state, &Storage::Register(register));
            let repeated = self.push(Term::Merged(vec![last]));
            state.insert(Storage::Register(register), repeated);
        }
    }

    /// Each state comes with whether its path is cold. Cold ones count only if all are.
    fn merge(&mut self, mut states: Vec<(bool, State)>) -> State {
        if states.iter().any(|(is_cold, _)| !is_cold) {
            states.retain(|(is_cold, _)| !is_cold);
        }
        if states.len() <= 1 {
            return states.pop().unwrap_or_default().1;
        }
        let mut merged = State::default();
        let mut values = Vec::new();
        for place in states.iter().flat_map(|(_, state)| state.keys()) {
            if !merged.contains_key(place) {
                values.clear();
                values.extend(states.iter().map(|(_, state)| self.read(state, place)));
                values.dedup();
                let value = match &values[..] {
                    [only] => only.clone(),
                    _ => self.intern(Term::Merged(values.clone())),
                };
                merged.insert(place.clone(), value);
            }
        }
        merged
    }

    fn find_entry(&mut self, function: &Function, id: BodyId) {
        let only_way_in = |block: &BlockId| {
            let all = &function.blocks[*block].predecessors;
            let is_header = *block == function.nest.bodies[id].blocks[0];
            let mut ways = all
                .iter()
                .copied()
                .filter(|from| !is_header || from < block);
            ways.next().filter(|_| ways.next().is_none())
        };
        let first = only_way_in(&function.nest.bodies[id].blocks[0]);
        let lead_in: Vec<_> = std::iter::successors(first, only_way_in)
            .take(LEAD_IN_BLOCKS)
            .collect();
        let (mut before, mut state) = (Self::default(), State::default());
        for index in lead_in
            .into_iter()
            .rev()
            .flat_map(|block| function.indices(block))
        {
            for effect in &function.instructions[index].effects {
                before.apply(effect, &mut state);
            }
        }
        for term in &self.terms {
            if let Term::Start(Storage::Register(register)) = *term {
                let value = before.read(&state, &Storage::Register(register));
                self.entry.insert(
                    register,
                    value.substituted(|id| Value::of(self.terms.len() + id)),
                );
            }
        }
    }

    fn find_steps(&mut self) {
        for _ in 0..STEP_PASSES {
            for id in 0..self.terms.len() {
                if self.steps[id].is_none() {
                    self.steps[id] = self.step_of_term(id);
                }
            }
        }
    }

    fn step_of_term(&self, id: TermId) -> Option<Value> {
        let term = &self.terms[id];
        if let Some(end) = self.find_handed_on(id) {
            let growth = end.plus(&Value::of(id), -1);
            return if self.is_invariant(&growth) {
                Some(growth)
            } else {
                self.step(end)
            };
        }
        let mut moving = term
            .inputs()
            .iter()
            .filter(|input| !self.is_invariant(input));
        match (term, moving.next(), moving.next()) {
            (Term::Merged(choices), Some(first), _) => self.step(first).filter(|step| {
                choices
                    .iter()
                    .all(|choice| self.step(choice).as_ref() == Some(step))
            }),
            (Term::Merged(_) | Term::Computed(Operator::Unknown, _), ..) => None,
            (_, None, _) => Some(Value::default()),
            // The term stands in for the step, which is some product known only at run time.
            (Term::Computed(Operator::Multiply, factors), Some(counter), None)
                if factors.len() == 2 =>
            {
                self.step(counter).map(|_| Value::of(id))
            }
            _ => None,
        }
    }
}

/// The outermost of the inner loops that the edge `from`-`to` leaves.
fn outermost_loop_left(function: &Function, from: BlockId, to: BlockId) -> Option<BodyId> {
    let nest = &function.nest;
    let ids = nest.outwards(nest.owner[from]);
    ids.take_while(|&id| !nest.bodies[id].contains(to)).last()
}

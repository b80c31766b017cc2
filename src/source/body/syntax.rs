//! The statements of a routine, in one form for C, C++ and Fortran.

use super::types::Type;
use crate::source::directive::LineRange;

/// Deeper code is `Unread`, so that no walk overflows the stack.
pub const MAX_DEPTH: usize = 100;
/// The subscript that stands for C's `->`.
pub const ARROW: &str = "->";
/// The subscript that stands for a section of a Fortran array.
pub const SECTION: &str = ":";
/// Stands between the name of a block's variable and a number, which keeps it apart from others of that name.
pub const SERIAL: char = '\'';

/// A name as the source has it.
pub fn written(name: &str) -> &str {
    let name = name.split(SERIAL).next().unwrap_or(name);
    name.strip_prefix(':')
        .filter(|rest| !rest.starts_with(':'))
        .unwrap_or(name)
}

#[derive(Debug, Clone)]
pub struct Expr<'a> {
    pub form: Form<'a>,
    pub text: &'a str,
    pub line: u32,
}

#[derive(Debug, Clone)]
pub enum Form<'a> {
    Number(f64),
    Place(Place<'a>),
    Call(String, Vec<Expr<'a>>),
    /// Operators are spelt as in C, and `?` has three operands.
    Operation(&'a str, Vec<Expr<'a>>),
    Cast(Type, Box<Expr<'a>>),
    /// The target, the operator of a compound assignment, and the value.
    Assignment(Box<Expr<'a>>, Option<&'a str>, Box<Expr<'a>>),
    /// Code that can do anything.
    Unread,
}

/// `grid.cell[j][i].x` has the path `grid`, `cell`, `x` and the subscripts `j`, `i`.
#[derive(Debug, Clone)]
pub struct Place<'a> {
    pub path: Vec<String>,
    /// The one that picks the element comes last, also in Fortran.
    pub subscripts: Vec<Expr<'a>>,
    /// For each subscript, the position in the path of the name that it follows.
    pub levels: Vec<usize>,
}

#[derive(Debug)]
pub enum Statement<'a> {
    Do(Expr<'a>),
    /// A variable that lives only in this block, with its first value.
    Declare(String, Option<Expr<'a>>),
    /// Exactly one of the arms runs.
    Branch(Expr<'a>, Vec<Vec<Statement<'a>>>),
    Loop(Box<Loop<'a>>),
    Jump(Jump, Expr<'a>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Jump {
    NextIteration,
    OutOfLoop,
    OutOfNest,
    ToLabel,
}

#[derive(Debug)]
pub struct Loop<'a> {
    pub lines: LineRange,
    /// Without one, the loop's test and step are part of its body.
    pub counter: Option<Counter<'a>>,
    pub body: Vec<Statement<'a>>,
}

#[derive(Debug)]
pub struct Counter<'a> {
    /// That of a loop over a range is `:` and the name of its element.
    pub name: String,
    pub start: Expr<'a>,
    pub bound: Expr<'a>,
    pub reaches_bound: bool,
    /// Whether the loop's own head declares it.
    pub is_declared: bool,
    /// `None` if it is no constant.
    pub step: Option<i64>,
    /// What C adds or subtracts, which it works out anew in each iteration.
    pub increment: Option<Expr<'a>>,
}

impl Loop<'_> {
    /// Empty if it has no counter.
    pub fn counter_name(&self) -> &str {
        self.counter.as_ref().map_or("", |counter| &counter.name)
    }
}

impl<'a> Statement<'a> {
    pub fn blocks(&self) -> &[Vec<Self>] {
        match self {
            Self::Branch(_, arms) => arms,
            Self::Loop(inner) => std::slice::from_ref(&inner.body),
            _ => &[],
        }
    }

    /// Without those in its blocks.
    pub fn expressions(&self) -> Vec<&Expr<'a>> {
        match self {
            Self::Do(expr) | Self::Branch(expr, _) => vec![expr],
            Self::Declare(_, value) => value.iter().collect(),
            Self::Loop(inner) => (inner.counter.iter())
                .flat_map(|counter| [&counter.start, &counter.bound])
                .collect(),
            Self::Jump(..) => Vec::new(),
        }
    }
}

/// At any depth, in the order of the text.
pub fn statements_in<'s, 'a>(block: &'s [Statement<'a>]) -> Vec<&'s Statement<'a>> {
    let (mut all, mut pending) = (Vec::new(), Vec::from_iter(block.iter().rev()));
    while let Some(statement) = pending.pop() {
        all.push(statement);
        pending.extend(statement.blocks().iter().flatten().rev());
    }
    all
}

pub fn loops_in<'s, 'a>(block: &'s [Statement<'a>]) -> impl Iterator<Item = &'s Loop<'a>> {
    (statements_in(block).into_iter()).filter_map(|statement| match statement {
        Statement::Loop(inner) => Some(&**inner),
        _ => None,
    })
}

/// With all their parts, a whole before its parts.
pub fn expressions_in<'s, 'a>(block: &'s [Statement<'a>]) -> impl Iterator<Item = &'s Expr<'a>> {
    let statements = statements_in(block).into_iter();
    statements
        .flat_map(Statement::expressions)
        .flat_map(Expr::with_parts)
}

impl<'a> Expr<'a> {
    /// Something else that stands at the same place in the text.
    pub fn with_form(&self, form: Form<'a>) -> Self {
        Self { form, ..*self }
    }

    pub fn parts(&self) -> Vec<&Self> {
        match &self.form {
            Form::Place(Place { subscripts, .. }) => subscripts.iter().collect(),
            Form::Call(_, parts) | Form::Operation(_, parts) => parts.iter().collect(),
            Form::Cast(_, value) => vec![value],
            Form::Assignment(target, _, value) => vec![value, target],
            Form::Number(_) | Form::Unread => Vec::new(),
        }
    }

    pub fn with_parts(&self) -> Vec<&Self> {
        let (mut all, mut pending) = (Vec::new(), vec![self]);
        while let Some(expr) = pending.pop() {
            all.push(expr);
            pending.extend(expr.parts().into_iter().rev());
        }
        all
    }

    pub fn place(&self) -> Option<&Place<'a>> {
        match &self.form {
            Form::Place(place) => Some(place),
            _ => None,
        }
    }

    /// If it is a name and nothing more.
    pub fn name(&self) -> Option<&str> {
        let place = self.place()?;
        (place.path.len() == 1 && place.subscripts.is_empty()).then(|| &*place.path[0])
    }

    pub fn number(&self) -> Option<f64> {
        match &self.form {
            Form::Number(number) => Some(*number),
            Form::Operation("-", parts) if parts.len() == 1 => Some(-parts[0].number()?),
            Form::Operation("+", parts) if parts.len() == 1 => parts[0].number(),
            Form::Cast(_, value) => value.number(),
            _ => None,
        }
    }

    pub fn integer(&self) -> Option<i64> {
        let number = self.number()?;
        (number.fract() == 0.0 && number.abs() < 1e12).then_some(number as i64)
    }

    pub fn is_same(&self, other: &Self) -> bool {
        let are_same = |a: &[Self], b: &[Self]| {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.is_same(b))
        };
        match (&self.form, &other.form) {
            (Form::Number(a), Form::Number(b)) => a == b,
            (Form::Place(a), Form::Place(b)) => {
                a.path == b.path && are_same(&a.subscripts, &b.subscripts)
            }
            (Form::Call(f, a), Form::Call(g, b)) => f == g && are_same(a, b),
            (Form::Operation(f, a), Form::Operation(g, b)) => f == g && are_same(a, b),
            (Form::Cast(s, a), Form::Cast(t, b)) => s == t && a.is_same(b),
            _ => false,
        }
    }

    /// On one line, and short enough for a sentence.
    pub fn quoted(&self) -> String {
        const MAX_CHARS: usize = 80;
        let lines = self.text.lines().map(|line| line.trim().trim_matches('&'));
        let words: Vec<_> = lines.flat_map(str::split_whitespace).collect();
        let text = words.join(" ");
        match text.char_indices().nth(MAX_CHARS) {
            Some((end, _)) => format!("{}…", &text[..end]),
            None => text,
        }
    }
}

impl<'a> Form<'a> {
    pub fn name(name: impl Into<String>) -> Self {
        Self::Place(Place {
            path: vec![name.into()],
            subscripts: Vec::new(),
            levels: Vec::new(),
        })
    }

    /// A member or an element of `whole`.
    pub fn part_of(whole: Expr<'a>, subscripts: Vec<Expr<'a>>, member: Option<String>) -> Self {
        let Self::Place(mut place) = whole.form else {
            return Self::Unread;
        };
        place.subscripts.extend(subscripts);
        (place.levels).resize(place.subscripts.len(), place.path.len() - 1);
        place.path.extend(member);
        Self::Place(place)
    }
}

/// Whether one of the paths leads into the other.
pub fn are_related(a: &[String], b: &[String]) -> bool {
    a.starts_with(b) || b.starts_with(a)
}

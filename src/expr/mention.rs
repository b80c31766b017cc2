//! The functions and paths that an expression names, so that one which is gone or misspelt can be reported.

use super::{Expr, Field, Function, Pattern, Portion, Term};

#[derive(Debug, Clone, Copy)]
pub struct Mention<'a> {
    pub of: Mentioned,
    pub test: NameTest<'a>,
    /// Whether it tests a function's `full_name`.
    pub is_full: bool,
}

impl Mention<'_> {
    pub fn is_of_function(self) -> bool {
        matches!(
            self.of,
            Mentioned::Function | Mentioned::Loops | Mentioned::Caller
        )
    }

    /// Whether it means the function with these two names.
    pub fn holds(self, full_name: &str, name: &str) -> bool {
        self.test.holds(if self.is_full { full_name } else { name })
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mentioned {
    Function,
    /// A function whose loops are wanted.
    Loops,
    Caller,
    Path,
    /// A path whose loops are wanted.
    LoopsPath,
    /// The path of a line that calls.
    CallersPath,
    File,
    Module,
    /// An id that `family` is compared with.
    Family,
}

#[derive(Debug, Clone, Copy)]
pub enum NameTest<'a> {
    Is(&'a str),
    Matches(&'a Pattern),
}

impl<'a> NameTest<'a> {
    pub fn holds(self, name: &str) -> bool {
        match self {
            Self::Is(wanted) => wanted == name,
            Self::Matches(pattern) => pattern.is_match(name),
        }
    }

    pub fn text(self) -> &'a str {
        match self {
            Self::Is(name) => name,
            Self::Matches(pattern) => pattern.source(),
        }
    }
}

impl Expr {
    /// Whether it, or any part of it, is such a term.
    pub fn has(&self, is_wanted: &impl Fn(&Term) -> bool) -> bool {
        is_wanted(&self.term) || self.term.parts().iter().any(|part| part.has(is_wanted))
    }

    /// What kind of function a name stands for among these rows.
    pub fn holds_names_of(&self, otherwise: Mentioned) -> Mentioned {
        match &self.term {
            Term::Field(Field::Callers | Field::AllCallers) => Mentioned::Caller,
            Term::Field(Field::Loops) => Mentioned::Loops,
            Term::Field(Field::Functions | Field::AllFunctions) | Term::Family(_) => {
                Mentioned::Function
            }
            Term::Call(Function::Of, sides) => {
                sides[1].holds_names_of(sides[0].holds_names_of(otherwise))
            }
            term => (term.parts().first()).map_or(otherwise, |rows| rows.holds_names_of(otherwise)),
        }
    }

    /// Leaves out what is negated or asked of another run, and `let` names, which may be anybody's.
    pub fn mentions(&self, subject: Mentioned) -> Vec<Mention<'_>> {
        let is_full = || self.has(&|term| matches!(term, Term::Field(Field::FullName)));
        let mention = |of, test| Mention {
            of,
            test,
            is_full: is_full(),
        };
        match &self.term {
            Term::Named(_)
            | Term::Call(
                Function::Not | Function::Baseline | Function::FirstRun | Function::FastestRun,
                _,
            ) => Vec::new(),
            Term::PartOfShare(Portion::Caller | Portion::CallerOfAny, pattern) => {
                vec![mention(Mentioned::Caller, NameTest::Matches(pattern))]
            }
            Term::PartOfShare(Portion::CallersPath, pattern) => {
                vec![mention(Mentioned::CallersPath, NameTest::Matches(pattern))]
            }
            Term::Matches(text, pattern) if let Some(of) = text.names(subject) => {
                vec![mention(of, NameTest::Matches(pattern))]
            }
            Term::Call(Function::Equal | Function::In, sides)
                if let Some(of) = sides.iter().find_map(|side| side.names(subject)) =>
            {
                let quoted = sides.iter().filter_map(|side| match &side.term {
                    Term::Text(name) => Some(mention(of, NameTest::Is(name))),
                    _ => None,
                });
                quoted.collect()
            }
            Term::Call(Function::Except, sides) => sides[0].mentions(subject),
            Term::Call(function, sides) if function.rebinds_subject() => {
                let inner = sides[1].mentions(sides[0].holds_names_of(subject));
                [sides[0].mentions(subject), inner].concat()
            }
            term => (term.parts().iter().flat_map(|part| part.mentions(subject))).collect(),
        }
    }

    /// The families whose functions it reads in this run.
    pub fn families(&self) -> Vec<usize> {
        match &self.term {
            Term::Family(families) => families.to_vec(),
            Term::Call(Function::Baseline | Function::FirstRun | Function::FastestRun, _) => {
                Vec::new()
            }
            term => term.parts().iter().flat_map(Self::families).collect(),
        }
    }

    fn names(&self, subject: Mentioned) -> Option<Mentioned> {
        match &self.term {
            Term::Field(Field::Name | Field::FullName) => Some(subject),
            Term::Field(Field::Module) => Some(Mentioned::Module),
            Term::Field(Field::Family) => Some(Mentioned::Family),
            Term::Field(Field::Path) if subject == Mentioned::Caller => {
                Some(Mentioned::CallersPath)
            }
            Term::Field(Field::Path) if subject == Mentioned::Loops => Some(Mentioned::LoopsPath),
            Term::Field(Field::Path) => Some(Mentioned::Path),
            Term::Field(Field::File) => Some(Mentioned::File),
            Term::Call(Function::Of, sides) => sides[1].names(sides[0].holds_names_of(subject)),
            _ => None,
        }
    }
}

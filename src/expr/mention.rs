//! The functions and paths that an expression names, so that one which is gone or misspelt can be reported.

use super::{Expr, Field, Function, Pattern, Portion, Term};

#[derive(Debug, Clone, Copy)]
pub struct Mention<'a> {
    pub of: Mentioned,
    pub test: NameTest<'a>,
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
    File,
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
        let mention = |of, test| Mention { of, test };
        match &self.term {
            Term::Named(_)
            | Term::Call(
                Function::Not | Function::Baseline | Function::FirstRun | Function::FastestRun,
                _,
            ) => Vec::new(),
            Term::PartOfShare(Portion::Caller | Portion::CallerOfAny, pattern) => {
                vec![mention(Mentioned::Caller, NameTest::Matches(pattern))]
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

    fn names(&self, subject: Mentioned) -> Option<Mentioned> {
        match &self.term {
            Term::Field(Field::Name) => Some(subject),
            Term::Field(Field::Path) if subject == Mentioned::Loops => Some(Mentioned::LoopsPath),
            Term::Field(Field::Path) => Some(Mentioned::Path),
            Term::Field(Field::File) => Some(Mentioned::File),
            Term::Call(Function::Of, sides) => sides[1].names(sides[0].holds_names_of(subject)),
            _ => None,
        }
    }
}

//! A Pratt parser, which has names resolved and types checked as it goes.

use std::ops::Range;

use super::lex::{Token, tokens};
use super::scope::{self, Meaning, Scope};
use super::{Expr, Expression, Function, Mistake, Pattern, Portion, Term, Type, check};
use crate::error::Error;
use crate::profile::Environment;

const MAX_NESTING: usize = 64;
const NOT: u8 = 5;
const COMPARISON: u8 = 7;
const NEGATION: u8 = 10;

type Parsed<T = Expr> = Result<T, Mistake>;

pub fn parse(source: &str, scope: &Scope, expected: Option<Type>) -> Parsed<Expression> {
    let mut parser = Parser {
        tokens: tokens(source)?,
        position: 0,
        nesting: 0,
        scope,
    };
    let root = parser.expression(0)?;
    if parser.peek() != Token::End {
        return Err(parser.unexpected("an operator such as `and`"));
    }
    if let Some(expected) = expected {
        root.require(expected)?;
    }
    Ok(Expression {
        source: source.to_owned(),
        root,
    })
}

struct Parser<'a> {
    tokens: Vec<(Token<'a>, Range<usize>)>,
    position: usize,
    nesting: usize,
    scope: &'a Scope<'a>,
}

/// An infix operator and how tightly it binds.
fn infix(word: &str) -> Option<(Function, u8)> {
    Some(match word {
        "where" => (Function::Where, 1),
        "or" => (Function::Or, 3),
        "and" => (Function::And, 4),
        "??" => (Function::Otherwise, 6),
        "==" => (Function::Equal, COMPARISON),
        "!=" => (Function::NotEqual, COMPARISON),
        "<" => (Function::Less, COMPARISON),
        "<=" => (Function::AtMost, COMPARISON),
        ">" => (Function::Greater, COMPARISON),
        ">=" => (Function::AtLeast, COMPARISON),
        "in" => (Function::In, COMPARISON),
        "+" => (Function::Add, 8),
        "-" => (Function::Subtract, 8),
        "*" => (Function::Multiply, 9),
        "/" => (Function::Divide, 9),
        _ => return None,
    })
}

impl<'a> Parser<'a> {
    fn expression(&mut self, tighter_than: u8) -> Parsed {
        self.nesting += 1;
        if self.nesting > MAX_NESTING {
            return Err(
                Error::new(format!("nested more than {MAX_NESTING} deep")).over(self.span())
            );
        }
        let start = self.span().start;
        let mut left = self.operand()?;
        while let Token::Word(word) = self.peek() {
            if word == "matches" && COMPARISON > tighter_than {
                self.position += 1;
                left.require(Type::Text)?;
                let term = Term::Matches(Box::new(left), self.pattern()?);
                left = Expr::new(term, Type::Condition, self.since(start))?;
                continue;
            }
            // Stored rules may have these two as names, so they are operators only where one is due.
            let operator = match word {
                "has" => Some((Function::Has, COMPARISON)),
                "except" => Some((Function::Except, 2)),
                _ => infix(word),
            };
            let Some((operator, power)) = operator.filter(|&(_, power)| power > tighter_than)
            else {
                break;
            };
            self.position += 1;
            let mut arguments = vec![left];
            if operator == Function::In {
                self.expect("[")?;
                arguments.extend(self.list("]", |parser| parser.expression(0))?);
            } else {
                arguments.push(self.expression(power)?);
            }
            left = self.apply(operator, arguments, start)?;
        }
        self.nesting -= 1;
        Ok(left)
    }

    fn operand(&mut self) -> Parsed {
        let start = self.span().start;
        for (word, function, power) in [
            ("not", Function::Not, NOT),
            ("-", Function::Negate, NEGATION),
        ] {
            if self.accept(word) {
                let argument = self.expression(power)?;
                return self.apply(function, vec![argument], start);
            }
        }
        let mut value = self.primary()?;
        while self.accept(".") {
            let field = self.primary()?;
            if !field.varies.with_subject && !matches!(field.term, Term::Named(_)) {
                return Err(Error::new("this is not a field of rows").over(field.span));
            }
            value = self.apply(Function::Of, vec![value, field], start)?;
        }
        Ok(value)
    }

    fn primary(&mut self) -> Parsed {
        let span = self.span();
        let (term, kind) = match self.peek() {
            Token::Number(number) => (Term::Number(number), Type::Number),
            Token::Text(text) => (Term::Text(text.into()), Type::Text),
            Token::Word(word @ ("true" | "false")) => (Term::Bool(word == "true"), Type::Condition),
            Token::Word("(") => {
                self.position += 1;
                let inner = self.expression(0)?;
                self.expect(")")?;
                return Ok(inner);
            }
            _ => {
                let name = self.word("a value")?;
                return match name {
                    "run" => self.member("a field of the run", scope::run_field, span.start),
                    "ledger" if self.scope.named(name).is_none() => {
                        self.member("an entry of the ledger", scope::ledger_entry, span.start)
                    }
                    _ if self.accept("(") => self.call(name, span),
                    _ => self.name(name, span),
                };
            }
        };
        self.position += 1;
        Expr::new(term, kind, span)
    }

    fn name(&self, name: &str, span: Range<usize>) -> Parsed {
        let before = self.tokens[self.position.saturating_sub(2)].0;
        let is_compared = matches!(before, Token::Word("==" | "!="));
        let meaning = self.scope.meaning(name, is_compared);
        let (term, kind) = meaning.map_err(|error| error.over(span.clone()))?;
        Expr::new(term, kind, span)
    }

    /// What follows `run` or `ledger`.
    fn member(&mut self, expected: &str, meaning: fn(&str) -> Meaning, start: usize) -> Parsed {
        self.expect(".")?;
        let span = self.span();
        let (term, kind) = meaning(self.word(expected)?).map_err(|error| error.over(span))?;
        Expr::new(term, kind, self.since(start))
    }

    fn call(&mut self, name: &str, span: Range<usize>) -> Parsed {
        let function = match name {
            "family" => return self.families(span.start),
            "flag" => return self.flags(span.start),
            "has_flag" => return self.has_flag(span.start),
            "env" => return self.variable(span.start),
            "share_under" => return self.part_of_share(Portion::Caller, span.start),
            "inclusive_share_under" => return self.part_of_share(Portion::CallerOfAny, span.start),
            "share_outside" => return self.part_of_share(Portion::OutsideCaller, span.start),
            "share_from" => return self.part_of_share(Portion::CallersPath, span.start),
            "share_at" => return self.part_of_share(Portion::SourceLine, span.start),
            "share_inlined" => return self.part_of_share(Portion::InlinedFile, span.start),
            "if" => Function::If,
            "known" => Function::Known,
            "min" => Function::Min,
            "max" => Function::Max,
            "sum" => Function::Sum,
            "top" => Function::Top,
            "first_run" => Function::FirstRun,
            "fastest_run" => Function::FastestRun,
            "baseline" => Function::Baseline,
            _ => {
                let known = Function::USAGE
                    .iter()
                    .filter_map(|(usage, _)| usage.split('(').next());
                return Err(Error::unknown("function", name, known).over(span));
            }
        };
        let arguments = self.list(")", |parser| parser.expression(0))?;
        self.apply(function, arguments, span.start)
    }

    /// This and the next four take quoted text only, so that it can be checked now.
    fn families(&mut self, start: usize) -> Parsed {
        let known: Vec<_> = self.scope.families.iter().map(String::as_str).collect();
        let families = self.list(")", |parser| parser.choice("family", &known))?;
        Expr::new(Term::Family(families), Type::Rows, self.since(start))
    }

    fn flags(&mut self, start: usize) -> Parsed {
        let purposes = self.list(")", Self::purpose)?;
        Expr::new(Term::Flags(purposes), Type::Text, self.since(start))
    }

    fn has_flag(&mut self, start: usize) -> Parsed {
        let purpose = self.purpose()?;
        self.expect(")")?;
        Expr::new(Term::HasFlag(purpose), Type::Condition, self.since(start))
    }

    fn variable(&mut self, start: usize) -> Parsed {
        let index = self.choice("or unlisted environment variable", Environment::ALLOWED)?;
        self.expect(")")?;
        Expr::new(
            Term::Variable(Environment::ALLOWED[index]),
            Type::Text,
            self.since(start),
        )
    }

    fn part_of_share(&mut self, portion: Portion, start: usize) -> Parsed {
        let pattern = self.pattern()?;
        self.expect(")")?;
        Expr::new(
            Term::PartOfShare(portion, pattern),
            Type::Number,
            self.since(start),
        )
    }

    fn apply(&self, function: Function, arguments: Vec<Expr>, start: usize) -> Parsed {
        check::call(function, arguments, self.since(start), self.scope.families)
    }

    fn list<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.accept(",") {
            items.push(item(self)?);
        }
        self.expect(close)?;
        Ok(items)
    }

    fn choice(&mut self, what: &str, choices: &[&str]) -> Parsed<usize> {
        let (text, span) = self.text()?;
        let found = choices.iter().rposition(|choice| *choice == text);
        found.ok_or_else(|| Error::unknown(what, text, choices.iter().copied()).over(span))
    }

    fn purpose(&mut self) -> Parsed<String> {
        if self.scope.is_trusted {
            return Ok(self.text()?.0.to_owned());
        }
        let known: Vec<_> = self.scope.purposes.iter().map(String::as_str).collect();
        Ok(known[self.choice("purpose", &known)?].to_owned())
    }

    fn pattern(&mut self) -> Parsed<Pattern> {
        let (text, span) = self.text()?;
        Pattern::new(text, self.scope.is_trusted).map_err(|error| error.over(span))
    }

    fn text(&mut self) -> Parsed<(&'a str, Range<usize>)> {
        let (Token::Text(text), span) = (self.peek(), self.span()) else {
            return Err(self.unexpected("text in quotes"));
        };
        self.position += 1;
        Ok((text, span))
    }

    fn word(&mut self, expected: &str) -> Parsed<&'a str> {
        match self.peek() {
            Token::Word(word)
                if word.starts_with(|c: char| c.is_alphabetic() || c == '_')
                    && infix(word).is_none() =>
            {
                self.position += 1;
                Ok(word)
            }
            _ => Err(self.unexpected(expected)),
        }
    }

    fn accept(&mut self, word: &str) -> bool {
        let is_next = self.peek() == Token::Word(word);
        self.position += usize::from(is_next);
        is_next
    }

    fn expect(&mut self, word: &str) -> Parsed<()> {
        if self.accept(word) {
            Ok(())
        } else {
            Err(self.unexpected(&format!("`{word}`")))
        }
    }

    fn unexpected(&self, expected: &str) -> Mistake {
        let help = match self.peek() {
            Token::Word(",") => Some("write decimals with a point: `2.5`".to_owned()),
            Token::Word(word) if word.starts_with(char::is_uppercase) => {
                Some("keywords are in lower case".to_owned())
            }
            _ => None,
        };
        Error::new(format!("expected {expected}"))
            .with_help(help)
            .over(self.span())
    }

    fn peek(&self) -> Token<'a> {
        self.tokens[self.position].0
    }

    fn span(&self) -> Range<usize> {
        self.tokens[self.position].1.clone()
    }

    fn since(&self, start: usize) -> Range<usize> {
        start..self.tokens[self.position - 1].1.end
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn mistake(source: &str) -> (String, &str) {
        let mistake = parse(source, &Scope::default(), Some(Type::Condition)).unwrap_err();
        (mistake.error.to_string(), &source[mistake.span])
    }

    #[test]
    fn mistakes_are_found_at_load_and_underlined() {
        assert_eq!(
            mistake("share > 1 and shar < 2"),
            ("unknown field or name `shar`".into(), "shar")
        );
        assert_eq!(
            mistake("name > 3"),
            ("expected a number, but this is text".into(), "name")
        );
        assert_eq!(
            mistake("compiler == 'gnu'"),
            ("unknown value `gnu`".into(), "'gnu'")
        );
        assert_eq!(mistake("omp has 'atomics'").1, "'atomics'");
        assert_eq!(mistake("ledger.serials > 1").1, "serials");
        assert_eq!(mistake("name matches '('").1, "'('");
        assert_eq!(
            mistake("share + 1").0,
            "expected a condition, but this is a number"
        );
    }

    #[test]
    fn deep_and_long_input_is_refused() {
        assert!(mistake(&"(".repeat(100_000)).0.contains("nested"));
        assert!(mistake(&"not ".repeat(100_000)).0.contains("nested"));
        assert!(mistake(&"1 + ".repeat(100_000)).0.contains("too large"));
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_input_parses_or_is_underlined(
            source in r"((share|name|loops|run|where|except|and|not|in|if|top|matches|has|omp|ledger|work|1|'é'|é|[-+.,()\[\]<']|==|\?\?) ?){0,10}"
        ) {
            let span = match parse(&source, &Scope::default(), None) {
                Ok(expression) => expression.root.span,
                Err(mistake) => mistake.span,
            };
            prop_assert!(source.get(span).is_some());
        }
    }
}

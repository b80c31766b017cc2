//! Splits an expression into tokens.

use std::ops::Range;

use super::Mistake;
use crate::error::Error;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Token<'a> {
    Number(f64),
    /// Quoted text has no escapes, so a regular expression stands in it as it is.
    Text(&'a str),
    /// A name, a keyword or an operator.
    Word(&'a str),
    End,
}

const OPERATORS: [&str; 17] = [
    "<=", ">=", "==", "!=", "??", "<", ">", "+", "-", "*", "/", "(", ")", "[", "]", ",", ".",
];

pub fn tokens(source: &str) -> Result<Vec<(Token<'_>, Range<usize>)>, Mistake> {
    let mut tokens = Vec::new();
    let mut rest = source.trim_start();
    while let Some(first) = rest.chars().next() {
        let start = source.len() - rest.len();
        let (token, length) =
            token(first, rest).map_err(|error| error.over(start..start + first.len_utf8()))?;
        tokens.push((token, start..start + length));
        rest = rest[length..].trim_start();
    }
    let end = source.trim_end().len();
    tokens.push((Token::End, end..end));
    Ok(tokens)
}

fn token(first: char, rest: &str) -> Result<(Token<'_>, usize), Error> {
    let span_of =
        |belongs: fn(char) -> bool| &rest[..rest.find(|c| !belongs(c)).unwrap_or(rest.len())];
    if first.is_ascii_digit() {
        let digits = span_of(|c| c.is_ascii_digit() || c == '.');
        let number = digits
            .parse()
            .map_err(|_| Error::new(format!("`{digits}` is not a number")))?;
        // Shares are percentages already, so `5%` is 5.
        let percent_sign = usize::from(rest[digits.len()..].starts_with('%'));
        Ok((Token::Number(number), digits.len() + percent_sign))
    } else if first.is_alphabetic() || first == '_' {
        let word = span_of(|c| c.is_alphanumeric() || c == '_');
        Ok((Token::Word(word), word.len()))
    } else if first == '\'' || first == '"' {
        let help = "if the text holds ` #`, YAML took that for a comment: put the expression on its own line, after `>-`";
        let length = rest[1..]
            .find(first)
            .ok_or_else(|| Error::new("this quote is never closed").advise(help))?;
        Ok((Token::Text(&rest[1..=length]), length + 2))
    } else if let Some(operator) = OPERATORS
        .iter()
        .find(|operator| rest.starts_with(**operator))
    {
        Ok((Token::Word(operator), operator.len()))
    } else {
        let meant = match first {
            '=' => Some("==` to compare, or `matches"),
            '&' => Some("and"),
            '|' => Some("or"),
            '!' => Some("not"),
            '‘' | '’' | '“' | '”' => Some("'"),
            _ => None,
        };
        Err(Error::new(format!("unexpected `{first}`"))
            .with_help(meant.map(|meant| format!("write `{meant}`"))))
    }
}

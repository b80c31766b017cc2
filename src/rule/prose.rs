//! Markdown with values in it, as in `takes {{ share | percent }}[[ ({{ seconds | seconds }})]]`.

use crate::error::Error;
use crate::expr::{self, Expression, Mistake, Scope, Type};

#[derive(Debug)]
pub struct Prose {
    pub passages: Vec<Passage>,
}

#[derive(Debug)]
pub struct Passage {
    /// Written in `[[ ]]`: left out when a value in it is unknown or a condition is not true.
    pub is_optional: bool,
    pub parts: Vec<Part>,
}

#[derive(Debug)]
pub enum Part {
    Written(String),
    Value(Expression, Option<Filter>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Filter {
    Percent,
    Seconds,
    Times,
    Bytes,
    Plain,
}

const FILTERS: [(&str, Filter, Type); 5] = [
    ("percent", Filter::Percent, Type::Number),
    ("seconds", Filter::Seconds, Type::Number),
    ("times", Filter::Times, Type::Number),
    ("bytes", Filter::Bytes, Type::Number),
    ("plain", Filter::Plain, Type::Text),
];

impl Passage {
    /// `[[likely]]` is C++, not an optional passage.
    fn keep_as_written_without_values(&mut self) {
        if let ([Part::Written(text)], true) = (&mut self.parts[..], self.is_optional) {
            *text = format!("[[{text}]]");
        }
    }
}

impl Prose {
    pub fn parse(source: &str, scope: &Scope) -> Result<Self, Mistake> {
        let passage = |is_optional| Passage {
            is_optional,
            parts: Vec::new(),
        };
        let (mut passages, mut current) = (Vec::new(), passage(false));
        let (mut position, mut opened_at) = (0, 0);
        loop {
            let rest = &source[position..];
            let boundary = if current.is_optional { "]]" } else { "[[" };
            let length = next_mark(rest, boundary).unwrap_or(rest.len());
            current.parts.push(Part::Written(rest[..length].to_owned()));
            let mark = position + length;
            position = mark + 2;
            if length == rest.len() {
                break;
            } else if rest[length..].starts_with("{{") {
                let unclosed = || Error::new("`{{` is never closed").over(mark..position);
                let end = position + source[position..].find("}}").ok_or_else(unclosed)?;
                let shift = |Mistake { error, span }| {
                    error.over(position + span.start..position + span.end)
                };
                current.parts.push(
                    value(&source[position..end], scope, current.is_optional).map_err(shift)?,
                );
                position = end + 2;
            } else {
                current.keep_as_written_without_values();
                let next = passage(!current.is_optional);
                passages.push(std::mem::replace(&mut current, next));
                opened_at = mark;
            }
        }
        if current.is_optional {
            return Err(Error::new("`[[` is never closed").over(opened_at..opened_at + 2));
        }
        passages.push(current);
        Ok(Self { passages })
    }

    pub fn expressions(&self) -> impl Iterator<Item = &Expression> {
        self.passages
            .iter()
            .flat_map(|passage| &passage.parts)
            .filter_map(|part| match part {
                Part::Value(expression, _) => Some(expression),
                Part::Written(_) => None,
            })
    }
}

fn next_mark(text: &str, boundary: &str) -> Option<usize> {
    let (bytes, boundary) = (text.as_bytes(), boundary.as_bytes());
    memchr::memchr2_iter(b'{', boundary[0], bytes)
        .find(|&index| bytes.get(index + 1) == Some(&bytes[index]))
}

fn value(source: &str, scope: &Scope, is_optional: bool) -> Result<Part, Mistake> {
    // `{{0}}` is a C initializer.
    if source.trim().parse::<i64>().is_ok() {
        return Ok(Part::Written(["{{", source, "}}"].concat()));
    }
    // A `|` before a quote belongs to a regular expression.
    if let Some((expression, name)) = source
        .rsplit_once('|')
        .filter(|(_, name)| !name.contains(['\'', '"']))
    {
        let Some(&(_, filter, kind)) = FILTERS.iter().find(|filter| filter.0 == name.trim()) else {
            let error = Error::unknown("filter", name.trim(), FILTERS.map(|filter| filter.0));
            return Err(error.over(expression.len() + 1..source.len()));
        };
        return Ok(Part::Value(
            expr::parse(expression, scope, Some(kind))?,
            Some(filter),
        ));
    }
    let expression = expr::parse(source, scope, None)?;
    if expression.root.kind == Type::Condition && !is_optional {
        let error = Error::new("a condition prints nothing")
            .advise("use it inside `[[ ]]`, to show that text only when it holds");
        return Err(error.over(expression.root.span));
    }
    Ok(Part::Value(expression, None))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_misspelt_variable_is_underlined() {
        let source = "takes [[{{ shar | percent }}]]";
        assert_eq!(
            &source[Prose::parse(source, &Scope::default()).unwrap_err().span],
            "shar"
        );
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_text_parses_or_is_underlined(source in r"(\{\{|\}\}|\[\[|\]\]|[\[{|' é]|share|percent){0,9}") {
            if let Err(mistake) = Prose::parse(&source, &Scope::default()) {
                prop_assert!(source.get(mistake.span).is_some());
            }
        }
    }
}

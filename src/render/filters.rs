//! Template filters. Escaping is blind to context, so code spans, cells and fences each have their own.

use serde::de::DeserializeOwned;
use tera::{Kwargs, State, Tera, TeraResult, Value};

use super::figures;
use crate::advice::{Excerpt, Location};
use crate::platform::path::is_header;
use crate::profile::{Metric, Unit};
use crate::wording;

const UNKNOWN: &str = "–";

type WriteNumber = fn(f64) -> String;
type WriteText = fn(&str) -> String;

pub fn register(tera: &mut Tera) {
    let numbers: [(_, WriteNumber); 7] = [
        ("measure", wording::measure),
        ("percent", wording::percent),
        ("seconds", wording::seconds),
        ("times", wording::times),
        ("num", wording::number),
        ("rough", figures::rough),
        ("bar", figures::bar),
    ];
    for (name, write) in numbers {
        tera.register_filter(name, move |value: Value, _: Kwargs, _: &State| {
            number(&value, write)
        });
    }
    let texts: [(_, WriteText); 5] = [
        ("code", wording::code),
        ("plain", wording::plain),
        ("cell", cell),
        ("heading", heading),
        ("chart_label", chart_label),
    ];
    for (name, write) in texts {
        tera.register_filter(name, move |text: &str, _: Kwargs, _: &State| {
            Value::safe_string(&write(text))
        });
    }
    tera.register_filter("metric", |value: Value, arguments: Kwargs, _: &State| {
        let unit = Metric::named(arguments.must_get("name")?).map_or(Unit::Count, Metric::unit);
        number(&value, |value| wording::quantity(value, unit))
    });
    tera.register_filter("signed", |value: Value, arguments: Kwargs, _: &State| {
        let write = if arguments.must_get::<&str>("unit")? == "seconds" {
            wording::seconds
        } else {
            wording::percent
        };
        number(&value, |value| wording::signed(value, write))
    });
    tera.register_filter(
        "fenced",
        |text: &str, arguments: Kwargs, _: &State| -> TeraResult<Value> {
            Ok(Value::safe_string(&fenced(
                text,
                arguments.get("language")?.unwrap_or_default(),
            )))
        },
    );
    register_typed(tera, "numbered", |it| Value::safe_string(&numbered(it)));
    register_typed(tera, "listing", |it| Value::safe_string(&listing(it)));
    register_typed(tera, "drawn", |bars| {
        Value::safe_string(&fenced(&figures::bars(bars).join("\n"), "text"))
    });
    register_typed(tera, "is_long", |it| figures::is_long(it).into());
}

/// A filter that takes a part of the advice.
fn register_typed<T: DeserializeOwned + 'static>(
    tera: &mut Tera,
    name: &'static str,
    filter: fn(&T) -> Value,
) {
    tera.register_filter(
        name,
        move |value: Value, _: Kwargs, _: &State| -> TeraResult<Value> {
            Ok(filter(
                &T::deserialize(value).map_err(tera::Error::message)?,
            ))
        },
    );
}

fn number(value: &Value, write: impl Fn(f64) -> String) -> TeraResult<Value> {
    match value.as_f64() {
        Some(number) => Ok(Value::safe_string(&write(number))),
        None if value.is_none() => Ok(Value::safe_string(UNKNOWN)),
        None => Err(tera::Error::message(format!(
            "expected a number, but this is {}",
            value.name()
        ))),
    }
}

/// A bare `|` splits a table cell even inside a code span. A `\` before it would undo the escape.
fn cell(markdown: &str) -> String {
    markdown
        .replace("\\|", "\\ |")
        .replace('|', "\\|")
        .replace('\n', " ")
}

/// `max_thread_seconds` as a column's heading.
fn heading(name: &str) -> String {
    let mut heading = wording::plain(&name.replace('_', " "));
    if let Some(initial) = heading.get_mut(..1) {
        initial.make_ascii_uppercase();
    }
    heading
}

/// Mermaid has no escapes that every version understands, so other characters are dropped.
fn chart_label(text: &str) -> String {
    format!(
        "\"{}\"",
        text.replace(|c: char| !c.is_alphanumeric() && !"_-.+".contains(c), " ")
    )
}

fn fenced(text: &str, language: &str) -> String {
    let fence = wording::fence(text, 3);
    format!(
        "{fence}{}\n{text}\n{fence}",
        language.replace(|c: char| !c.is_alphanumeric(), "")
    )
}

/// The numbers also keep a line of source from starting a workflow command.
fn numbered(excerpt: &Excerpt) -> String {
    let width = (excerpt.start_line as usize + excerpt.lines.len())
        .to_string()
        .len();
    let lines = (excerpt.start_line..)
        .zip(&excerpt.lines)
        .map(|(number, line)| format!("{number:>width$}  {}", wording::one_line(line)));
    let lines: Vec<_> = lines
        .chain(excerpt.is_cut.then(|| format!("{:>width$}  ...", "")))
        .collect();
    let lines: Vec<_> = lines.iter().map(|line| line.trim_end()).collect();
    fenced(
        &lines.join("\n"),
        excerpt.language.as_deref().unwrap_or_default(),
    )
}

fn listing(location: &Location) -> String {
    let Some(excerpt) = &location.excerpt else {
        return String::new();
    };
    // A header can be C or C++, and the colours of C++ suit both.
    let of_header = is_header(&location.path).then_some("cpp");
    let language = excerpt.language.as_deref().or(of_header);
    let lines = figures::listing(&excerpt.listing, location.end_line);
    fenced(&lines.join("\n"), language.unwrap_or_default())
}

//! References that are made from the code, so that they cannot fall behind it.

use std::fmt::Write;

use crate::advisor::Advisor;
use crate::config::Settings;
use crate::expr::{BodyField, Entry, Field, Function, RunField, Type};
use crate::profile::{Environment, Metric, RunMetric, Unit};
use crate::rule::spec::{RuleSpec, SharedSpec};
use crate::rule::{FamilySpec, ToolchainsSpec};
use crate::wording::code;
use crate::yaml::Ordered;

/// A kind of YAML file.
#[derive(Debug, Clone, Copy, clap::ValueEnum)]
#[non_exhaustive]
pub enum SchemaOf {
    Rule,
    Config,
    Families,
    Shared,
    Toolchains,
}

/// A JSON Schema for editors.
pub fn schema(of: SchemaOf) -> String {
    crate::render::json(&match of {
        SchemaOf::Rule => schemars::schema_for!(RuleSpec),
        SchemaOf::Config => schemars::schema_for!(Settings),
        SchemaOf::Families => schemars::schema_for!(Ordered<FamilySpec>),
        SchemaOf::Shared => schemars::schema_for!(SharedSpec),
        SchemaOf::Toolchains => schemars::schema_for!(ToolchainsSpec),
    })
}

impl Advisor {
    /// Every field, function, shared name and family that a rule can use, in Markdown.
    pub fn field_reference(&self) -> String {
        let mut page = built_in_vocabulary();
        page.push_str("\n## Shared names\n\nThese are defined in `shared.yaml`, and work like fields. Most rules need only the first few, \
            which pick the project's code and its callers; the later ones serve particular built-in rules.\n\n| Name | Meaning | Stands for |\n|---|---|---|\n");
        for (spec, document) in &self.rules.shared {
            for (name, source) in spec.definitions.iter() {
                let meaning = document.comment_above(&format!("let.{name}"));
                let formula = code(&Vec::from_iter(source.split_whitespace()).join(" "));
                let [meaning, formula] = [meaning, formula].map(|cell| cell.replace('|', "\\|"));
                let _ = writeln!(page, "| `{name}` | {meaning} | {formula} |");
            }
        }
        page.push_str("\n## Families\n\nFrom `families.yaml`.\n\n| Id | Holds | For example |\n|---|---|---|\n");
        let catalogue = &self.rules.catalogue;
        for (id, family) in catalogue.ids.iter().zip(&catalogue.families) {
            let example = family
                .examples
                .iter()
                .find(|(_, holds)| *holds)
                .map(|(function, _)| code(function));
            let _ = writeln!(
                page,
                "| `{id}` | {} | {} |",
                family.title,
                example.unwrap_or_default()
            );
        }
        page
    }
}

fn built_in_vocabulary() -> String {
    let metrics = Metric::ALL.iter().map(|metric| {
        (
            metric.name().to_owned(),
            unit(metric.unit()),
            metric.meaning().to_owned(),
        )
    });
    let fields = Field::ALL.iter().map(|&(field, name, kind, meaning)| {
        (
            name.to_owned(),
            type_name(kind),
            with_choices(meaning, field.choices()),
        )
    });
    let run_metrics = RunMetric::ALL.iter().map(|metric| {
        (
            format!("run.{}", metric.name()),
            unit(metric.unit()),
            metric.meaning().to_owned(),
        )
    });
    let run_fields = RunField::ALL.iter().map(|&(field, name, kind, meaning)| {
        (
            format!("run.{name}"),
            type_name(kind),
            with_choices(meaning, field.choices()),
        )
    });

    let mut page = String::from(
        "# Fields and functions\n\nMade by `perf-advisor rules fields`. These are the names that a [rule](rules.md) can use. \
        A *row* is a function or loop of the report, or a line that calls one. Any value can be [unknown](rules.md#unknown-values).\n",
    );
    let sets = "Over several rows, shares, seconds and events add up, and a nested loop is not counted twice. \
        A count or size is the largest among the rows, and any other figure is their mean, weighted by time. \
        A *stream* is a group of accesses that move through one array; [Loop metrics](metrics.md) has examples.";
    table(&mut page, "Metrics of rows", sets, metrics);
    table(
        &mut page,
        "Other fields of rows",
        "Over several rows, text and conditions are those of the hottest row.",
        fields,
    );
    let body_fields = BodyField::ALL.iter().map(|&(field, name, kind, meaning)| {
        (
            name.to_owned(),
            type_name(kind),
            with_choices(meaning, field.choices()),
        )
    });
    let read = "They are those of the hottest row, and [Dependences](dependence.md) says which loop a row stands for. \
        A field that quotes code is unknown where there is no such code.";
    table(&mut page, "Fields from a loop's source", read, body_fields);
    table(
        &mut page,
        "Fields of the run",
        "With several runs, these are the last one's.",
        run_metrics.chain(run_fields),
    );
    let entries = Entry::ALL.iter().map(|(entry, _, _, meaning)| {
        (
            format!("ledger.{}", entry.name()),
            "%",
            meaning.trim().to_owned(),
        )
    });
    table(
        &mut page,
        "The time ledger",
        "The [ledger](ledger.md) says where the threads' time went. Each entry is a percentage of the wall time multiplied by the number of threads. The first seven add up to 100.",
        entries,
    );
    page.push_str("\n## Functions\n\n| Function | Gives |\n|---|---|\n");
    for (usage, meaning) in Function::USAGE {
        let _ = writeln!(page, "| `{usage}` | {meaning} |");
    }
    let _ = writeln!(
        page,
        "\nThe variables that `env` can read are `{}`.",
        Environment::ALLOWED.join("`, `")
    );
    page
}

fn table<'a>(
    page: &mut String,
    title: &str,
    note: &str,
    rows: impl Iterator<Item = (String, &'a str, String)>,
) {
    let _ = writeln!(
        page,
        "\n## {title}\n\n{note}\n\n| Name | Unit or type | Meaning |\n|---|---|---|"
    );
    for (name, unit, meaning) in rows {
        let _ = writeln!(page, "| `{name}` | {unit} | {meaning} |");
    }
}

fn with_choices(meaning: &str, choices: Option<Vec<&str>>) -> String {
    let choices = choices.map(|choices| format!(" Its values are `{}`.", choices.join("`, `")));
    meaning.trim().to_owned() + &choices.unwrap_or_default()
}

fn unit(unit: Unit) -> &'static str {
    match unit {
        Unit::Share => "% of the run",
        Unit::Seconds => "seconds",
        Unit::Percent => "%",
        Unit::Ratio => "ratio",
        Unit::Count => "count",
        Unit::Events => "events",
        Unit::Bits => "bits",
        Unit::Bytes => "bytes",
        Unit::Measure => "number",
    }
}

fn type_name(kind: Type) -> &'static str {
    match kind {
        Type::Number => "number",
        Type::Text => "text",
        Type::Condition => "condition",
        Type::Rows => "rows",
    }
}

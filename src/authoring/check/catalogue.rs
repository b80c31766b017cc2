//! Checks that the built-in rules' own tests pin what the rules decide.

use std::mem::take;

use rayon::prelude::*;

use super::run_case;
use crate::config::Config;
use crate::rule::RuleSet;
use crate::rule::spec::{Adjustment, AdviceSpec, GradingSpec, RuleSpec};
use crate::yaml::{Document, Either, Ordered};

fn built_in(adjustments: &Ordered<Adjustment>) -> RuleSet {
    RuleSet::load(&Config::default().project_rules().adjusted(adjustments)).unwrap()
}

fn passes(rules: &RuleSet, id: &str) -> bool {
    let rule = rules.get(id).unwrap();
    let cases = rule.cases().unwrap();
    cases.iter().all(|case| run_case(rules, rule, case).is_ok())
}

#[test]
fn halving_or_doubling_any_threshold_fails_a_test() {
    let rules = built_in(&Ordered::default());
    let mut changes = Vec::new();
    for rule in &rules.rules {
        for (name, value) in &rule.thresholds {
            changes.extend([0.5, 2.0].map(|factor| (&rule.id, name, value * factor)));
        }
    }
    let unnoticed = changes.par_iter().filter(|(id, name, value)| {
        let yaml = format!("{id}: {{ thresholds: {{ {name}: {value} }} }}");
        passes(&built_in(&serde_yaml::from_str(&yaml).unwrap()), id)
    });
    let unnoticed: Vec<_> = unnoticed
        .map(|(id, name, value)| format!("{id}: {name} = {value}"))
        .collect();
    assert!(
        unnoticed.is_empty(),
        "add a test near each:\n{}",
        unnoticed.join("\n")
    );
}

#[test]
fn deleting_what_a_rule_explains_fails_a_test() {
    let mut rules = built_in(&Ordered::default());
    let mut unnoticed = Vec::new();
    for index in 0..rules.rules.len() {
        let explains = take(&mut rules.rules[index].explains);
        let id = rules.rules[index].id.clone();
        if !explains.is_empty() && passes(&rules, &id) {
            unnoticed.push(id);
        }
        rules.rules[index].explains = explains;
    }
    assert!(
        unnoticed.is_empty(),
        "add a test with `explains` to {unnoticed:?}"
    );
}

/// A finding shows at most this many steps, and an example at most this many lines of a fix.
const MOST_STEPS: usize = 3;
const MOST_EXAMPLE_LINES: usize = 4;

#[test]
fn no_finding_can_have_more_than_three_steps() {
    let rules = built_in(&Ordered::default());
    let findings = rules.rules.iter().filter(|rule| rule.verdict.is_none());
    let long = findings.filter(|rule| rule.remedies_where(|_| true).len() > MOST_STEPS);
    let long = Vec::from_iter(long.map(|rule| &rule.id));
    assert!(long.is_empty(), "add `max_steps: 3` to {long:?}");
}

/// Every step and group, at any depth.
fn steps_of(rule: RuleSpec) -> Vec<AdviceSpec> {
    let (mut waiting, mut found) = match rule.advice {
        Either::Short(text) => (vec![Either::Short(text)], Vec::new()),
        Either::Full(steps) => (steps, Vec::new()),
    };
    while let Some(step) = waiting.pop() {
        let mut step = match step {
            Either::Short(text) => AdviceSpec {
                text: Some(text),
                ..AdviceSpec::default()
            },
            Either::Full(step) => step,
        };
        waiting.extend(
            [step.steps.take(), step.first_of.take()]
                .into_iter()
                .flatten()
                .flatten(),
        );
        found.push(step);
    }
    found
}

#[test]
fn no_step_spells_out_a_compilers_flag_or_has_a_long_example() {
    let flag = regex::Regex::new(r"[`' ]-(O[0-3]|Ofast|ipo|[fmqxMW][a-zA-Z-]{3,})").unwrap();
    let mut faults = Vec::new();
    for rule in &built_in(&Ordered::default()).rules {
        let spec: RuleSpec = rule.origin.document.parse_text().unwrap();
        for step in steps_of(spec) {
            let (text, example) = (step.text.unwrap_or_default(), step.example);
            let examples = [example.c, example.cpp, example.fortran]
                .into_iter()
                .flatten();
            let long = examples
                .map(|it| it.after)
                .filter(|it| it.lines().count() > MOST_EXAMPLE_LINES);
            let flags = flag.find_iter(&text).map(|flag| flag.as_str().to_owned());
            // A step can name a flag that it has found in the build, to have it removed.
            let flags = flags.filter(|_| !text.contains("if(flags matches"));
            faults.extend(
                long.chain(flags)
                    .map(|fault| format!("{}: {fault}", rule.id)),
            );
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn on_average_a_rule_has_at_most_one_fallback() {
    let rules = built_in(&Ordered::default());
    let of_rules = rules.rules.iter().map(|rule| &rule.origin.document);
    let documents = of_rules.chain(rules.shared.iter().map(|(_, document)| document));
    let count = |document: &Document| {
        let whole: serde_yaml::Value = document.parse_text().unwrap();
        format!("{whole:?}").matches("??").count()
    };
    let fallbacks: usize = documents.map(count).sum();
    assert!(
        fallbacks <= rules.rules.len(),
        "{fallbacks} uses of `??`: would `except` or `also` say it?"
    );
}

/// The expressions that decide whether a rule fires, how it ranks, and which steps it gives.
fn deciding_expressions(mut rule: RuleSpec) -> Vec<String> {
    let grades = |grading: Option<GradingSpec>| match grading {
        Some(Either::Full(conditions)) => conditions,
        _ => Ordered::default(),
    };
    let maps = [
        take(&mut rule.definitions),
        take(&mut rule.except),
        grades(rule.severity.take()),
        grades(rule.confidence.take()),
    ];
    let keys = [
        &mut rule.applies,
        &mut rule.select,
        &mut rule.also,
        &mut rule.when,
        &mut rule.cost,
        &mut rule.cost_seconds,
        &mut rule.gain,
        &mut rule.covers,
    ];
    let keys = keys.map(Option::take);
    let of_steps = steps_of(rule)
        .into_iter()
        .flat_map(|step| [step.when, step.except]);
    let named = maps.into_iter().flatten().map(|(_, source)| source);
    named
        .chain(keys.into_iter().chain(of_steps).flatten())
        .collect()
}

/// 0, 1 and 100 explain themselves, and a `let` that is only a number names it.
#[test]
fn on_average_a_rule_has_at_most_one_unnamed_constant() {
    let rules = built_in(&Ordered::default());
    let specs = rules
        .rules
        .iter()
        .map(|rule| rule.origin.document.parse_text().unwrap());
    let shared = rules.shared[0].0.definitions.values().cloned();
    let sources = specs.flat_map(deciding_expressions).chain(shared);
    let tokens = regex::Regex::new(r#"'[^']*'|"[^"]*"|[\w.]+"#).unwrap();
    let mut unnamed = Vec::new();
    for source in sources.filter(|source| source.parse::<f64>().is_err()) {
        let numbers = tokens
            .find_iter(&source)
            .filter_map(|token| token.as_str().parse().ok());
        let numbers = numbers.filter(|number| ![0.0, 1.0, 100.0].contains(number));
        unnamed.extend(numbers.map(|number| format!("{number} in {source}")));
    }
    assert!(
        (1..=rules.rules.len()).contains(&unnamed.len()),
        "name some of these:\n{}",
        unnamed.join("\n")
    );
}

#[test]
fn every_shared_name_has_a_meaning() {
    let rules = built_in(&Ordered::default());
    let (spec, document) = &rules.shared[0];
    for name in spec.definitions.keys() {
        let meaning = document.comment_above(&format!("let.{name}"));
        assert!(meaning.ends_with('.'), "put a sentence above `{name}`");
    }
}

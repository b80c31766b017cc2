//! Checks that the built-in rules' own tests pin what the rules decide.

use rayon::prelude::*;

use super::run_case;
use crate::config::Config;
use crate::rule::RuleSet;
use crate::rule::spec::{Adjustment, Examples, RuleSpec};
use crate::yaml::{Either, Ordered};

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
        let explains = std::mem::take(&mut rules.rules[index].explains);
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
    let long = findings.filter(|rule| rule.remedies_where(|_| true).count() > MOST_STEPS);
    let long = Vec::from_iter(long.map(|rule| &rule.id));
    assert!(long.is_empty(), "add `max_steps: 3` to {long:?}");
}

#[test]
fn no_step_spells_out_a_compilers_flag_or_has_a_long_example() {
    let flag = regex::Regex::new(r"[`' ]-(O[0-3]|Ofast|ipo|[fmqxMW][a-zA-Z-]{3,})").unwrap();
    let mut faults = Vec::new();
    for rule in &built_in(&Ordered::default()).rules {
        let spec: RuleSpec = rule.origin.document.parse_text().unwrap();
        let Either::Full(steps) = spec.advice else {
            continue;
        };
        for step in steps {
            let (text, example) = match step {
                Either::Short(text) => (text, Examples::default()),
                Either::Full(step) => (step.text, step.example),
            };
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

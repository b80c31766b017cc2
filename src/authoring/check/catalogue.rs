//! Checks that the built-in rules' own tests pin what the rules decide.

use rayon::prelude::*;

use super::run_case;
use crate::config::Config;
use crate::rule::RuleSet;
use crate::rule::spec::Adjustment;
use crate::yaml::Ordered;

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

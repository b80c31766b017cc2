//! The parsers of short texts, which share their inputs.

use std::ops::Range;

use crate::expr::{self, Scope, WholeNames};
use crate::platform::machine::Cpus;
use crate::platform::{arm, module, path, symbol};
use crate::rule::Prose;
use crate::rule::spec::RuleSpec;
use crate::yaml::Document;
use crate::{Error, binary, source, trial};

/// As an expression, as prose, as a pattern and as a rule's file. A mistake must underline a part of it.
pub fn rule(text: &str) {
    let underline = |span: Range<usize>| assert!(text.get(span).is_some());
    let scope = Scope::default();
    let mistakes = [
        expr::parse(text, &scope, None).err(),
        Prose::parse(text, &scope).err(),
    ];
    mistakes
        .into_iter()
        .flatten()
        .for_each(|it| underline(it.span));
    if !text.contains('\n') {
        let mut names = WholeNames::default();
        let _ = names.add(text, false).map(|()| names.matches(text));
        return;
    }
    let document = Document::new("rule.yaml", text.to_owned(), false);
    let _ = document.parse::<RuleSpec>();
    if let Ok(serde_yaml::Value::Mapping(keys)) = document.parse() {
        for (key, value) in keys.iter().take(4) {
            let (key, value) = (key.as_str().unwrap_or("0"), value.as_str().unwrap_or(""));
            document.at(key, Error::new(""));
            document.at_key(key, Error::new(""));
            document.inside(key, value, 0..value.len(), Error::new(""));
        }
    }
}

/// What git, compilers, the system and a measured program print.
pub fn of_tools(text: &str) {
    trial::read_any(text);
    for line in text.lines().take(4) {
        source::read_any_remote(line);
        let name = binary::demangle(line);
        symbol::short_name(&name);
        symbol::lasting_name(&name);
        symbol::language_of(&name);
        symbol::parameters(&name);
        symbol::is_outlined(&name);
        path::public_path(line);
        module::module_name(line);
        arm::cpu_name(line);
        let _ = line.parse::<Cpus>();
    }
}

//! Sets aside the findings that a project has accepted. They are folded, never hidden.

use crate::advice::{Advice, Finding};
use crate::config::Acceptance;
use crate::platform::symbol::short_name;
use crate::wording::{code, list};

pub fn apply(entries: &[Acceptance], advice: &mut Advice) {
    let stale = entries.iter().filter(|entry| {
        let was_checked = !advice
            .not_checked
            .iter()
            .any(|unchecked| unchecked.rule == entry.rule);
        was_checked
            && !advice
                .findings
                .iter()
                .any(|finding| places(finding).any(|place| entry.covers(finding, place)))
    });
    let warnings: Vec<_> = stale.map(Acceptance::stale_warning).collect();
    advice.warnings.extend(warnings);
    for finding in &mut advice.findings {
        finding.accepted_because = reasons(entries, finding);
    }
    advice.accepted = advice
        .findings
        .extract_if(.., |finding| finding.accepted_because.is_some())
        .collect();
}

/// A function, and its file if known.
type Culprit<'a> = (Option<&'a str>, Option<&'a str>);

/// Accepting one place must not hide another, so every place of the finding needs an entry.
fn reasons(entries: &[Acceptance], finding: &Finding) -> Option<String> {
    let mut reasons = Vec::new();
    for place in places(finding) {
        let reason = entries
            .iter()
            .find(|entry| entry.covers(finding, place))?
            .reason
            .trim();
        if !reasons.contains(&reason) {
            reasons.push(reason);
        }
    }
    Some(reasons.join("; "))
}

fn places(finding: &Finding) -> impl Iterator<Item = Culprit<'_>> {
    let located = finding
        .locations
        .iter()
        .map(|location| (Some(&*location.function), Some(&*location.path)));
    let named = finding
        .functions
        .iter()
        .map(|function| (Some(&*function.name), None));
    let nowhere = (finding.locations.is_empty() && finding.functions.is_empty())
        .then_some((finding.subject.as_deref(), None));
    located.chain(named).chain(nowhere)
}

impl Acceptance {
    fn covers(&self, finding: &Finding, (function, path): Culprit) -> bool {
        let ends_with = |whole: Option<&str>, tail: &str, separator| {
            let head = whole.and_then(|whole| whole.strip_suffix(tail));
            head.is_some_and(|head| head.is_empty() || head.ends_with(separator))
        };
        // Fortran is written in any case, and compiled to lower case.
        let is_function = |wanted: &String| {
            [wanted.clone(), wanted.to_lowercase()]
                .iter()
                .any(|name| ends_with(function, &short_name(name), ':'))
        };
        self.rule == finding.rule
            && self.function.as_ref().is_none_or(is_function)
            && self
                .file
                .as_ref()
                .is_none_or(|file| ends_with(path, file.trim_start_matches("./"), '/'))
    }

    fn stale_warning(&self) -> String {
        let names: Vec<_> = [Some(&self.rule), self.function.as_ref(), self.file.as_ref()]
            .into_iter()
            .flatten()
            .map(|name| code(name))
            .collect();
        format!(
            "The `accept` entry for {} matches no finding.",
            list(&names)
        )
    }
}

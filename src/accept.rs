//! Sets aside the findings that a project has accepted. They are folded, never hidden.

use rustc_hash::FxHashMap;

use crate::advice::{Advice, Finding};
use crate::config::{Acceptance, Config};
use crate::error::suggest;
use crate::platform::symbol::short_name;
use crate::rule::{Rule, RuleSet};
use crate::source::{Span, Waiver};
use crate::wording::{code, list};

const FORM: &str = "`perf-advisor: accept RULE-ID: reason`";

/// `checked` are the rules of `set` that gave the advice.
pub fn apply(config: &Config, set: &RuleSet, checked: &[&Rule], advice: &mut Advice) {
    // A pack serves many projects, so its entries need not match.
    let stale = config.settings.accept.iter().filter(|entry| {
        let covers = |finding| places(finding).any(|place| entry.covers(finding, place));
        checked.iter().any(|rule| rule.id == entry.rule)
            && advice.not_checked.iter().all(|it| it.rule != entry.rule)
            && !advice.findings.iter().any(covers)
    });
    let mut warnings: Vec<_> = stale.map(Acceptance::stale_warning).collect();
    let layers = config.layers();
    let mut reasons = Reasons {
        entries: layers.flat_map(|(settings, _)| &settings.accept).collect(),
        comments: FxHashMap::default(),
    };
    for finding in &mut advice.findings {
        for span in finding.locations.iter().flat_map(|it| &it.span) {
            if !reasons.comments.contains_key(span.file.path()) {
                let (path, comments) = (span.file.path().to_owned(), span.waivers());
                warnings.extend(comments.iter().filter_map(|it| mistake(it, &path, set)));
                reasons.comments.insert(path, comments);
            }
        }
        finding.accepted_because = reasons.for_all_places(finding);
        warnings.extend(reasons.uncovered_place(finding));
    }
    advice.add_warnings(warnings);
    advice.accepted = advice
        .findings
        .extract_if(.., |finding| finding.accepted_because.is_some())
        .collect();
}

fn mistake(comment: &Waiver, path: &str, set: &RuleSet) -> Option<String> {
    let problem = match &comment.accepts {
        None => format!("It must read {FORM}."),
        Some((rule, _)) if set.get(rule).is_err() => {
            let hint = suggest(rule, set.rules.iter().map(|rule| &*rule.id))?;
            format!("There is no rule {}: {hint}", code(rule))
        }
        Some((_, reason)) if reason.is_empty() => format!("It needs a reason, as in {FORM}."),
        Some(_) => return None,
    };
    let place = code(&format!("{path}:{}", comment.line));
    Some(format!("The comment at {place} accepts nothing. {problem}"))
}

/// What is known of a place that a finding points at.
#[derive(Clone, Copy, Default)]
struct Culprit<'a> {
    function: Option<&'a str>,
    path: Option<&'a str>,
    label: Option<&'a str>,
    span: Option<&'a Span>,
}

struct Reasons<'a> {
    entries: Vec<&'a Acceptance>,
    /// By path.
    comments: FxHashMap<String, Vec<Waiver>>,
}

impl Reasons<'_> {
    /// Accepting one place must not hide another, so every place of the finding needs a reason.
    fn for_all_places(&self, finding: &Finding) -> Option<String> {
        let mut reasons = Vec::new();
        for place in places(finding) {
            let reason = self.for_place(finding, place)?;
            if !reasons.contains(&reason) {
                reasons.push(reason);
            }
        }
        Some(reasons.join("; "))
    }

    fn for_place(&self, finding: &Finding, place: Culprit) -> Option<&str> {
        let entry = self.entries.iter().find(|it| it.covers(finding, place));
        (entry.map(|entry| entry.reason.trim())).or_else(|| self.in_comment(finding, place))
    }

    fn in_comment(&self, finding: &Finding, place: Culprit) -> Option<&str> {
        let span = place.span?;
        self.comments
            .get(span.file.path())?
            .iter()
            .find_map(|comment| {
                let (rule, reason) = comment.accepts.as_ref()?;
                (*rule == finding.rule && !reason.is_empty() && span.is_under_comment(comment.line))
                    .then_some(&**reason)
            })
    }

    /// Tells the author of a comment why the finding is still there.
    fn uncovered_place(&self, finding: &Finding) -> Option<String> {
        let covered = places(finding).find(|&it| self.in_comment(finding, it).is_some())?;
        let other = places(finding).find(|&it| self.for_place(finding, it).is_none())?;
        Some(format!(
            "{} is accepted at {}, but not at {}, so it is still reported.",
            code(&finding.rule),
            code(covered.label?),
            code(other.label.or(other.function)?)
        ))
    }
}

fn places(finding: &Finding) -> impl Iterator<Item = Culprit<'_>> {
    let located = finding.locations.iter().map(|location| Culprit {
        function: Some(&location.function),
        path: Some(&location.path),
        label: Some(&location.label),
        span: location.span.as_ref(),
    });
    let only = |function| Culprit {
        function,
        ..Culprit::default()
    };
    let named = finding.functions.iter().map(move |it| only(Some(&it.name)));
    let nowhere = (finding.locations.is_empty() && finding.functions.is_empty())
        .then(|| only(finding.subject.as_deref()));
    located.chain(named).chain(nowhere)
}

impl Acceptance {
    fn covers(&self, finding: &Finding, Culprit { function, path, .. }: Culprit) -> bool {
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

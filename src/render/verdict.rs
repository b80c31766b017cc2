//! The verdict and the hottest code in words, the same for every format.

use crate::advice::{Advice, Basis, Level, Location, RunVerdict, TimeSpent};
use crate::profile::Node;
use crate::wording::{code, list, one_line, percent, plain, unnamed_code};

/// Markdown. A place is a link only where `links` allows it.
pub struct Statement<'a> {
    advice: &'a Advice,
    pub verdict: RunVerdict,
    links: bool,
}

impl<'a> Statement<'a> {
    /// Absent for advice that was saved before there were verdicts.
    pub fn of(advice: &'a Advice) -> Option<Self> {
        Some(Self {
            verdict: advice.verdict?,
            links: false,
            advice,
        })
    }

    pub fn with_links(self) -> Self {
        Self {
            links: true,
            ..self
        }
    }

    pub fn label(&self) -> String {
        format!("Verdict: {}", self.verdict)
    }

    /// What the verdict rests on, and where the time is.
    pub fn reason(&self) -> String {
        let caution = caution(self.advice).map(|caution| format!(" {caution}"));
        self.grounds() + &caution.unwrap_or_default()
    }

    fn grounds(&self) -> String {
        let advice = self.advice;
        if self.verdict == RunVerdict::Findings {
            let first = advice.findings.iter().find(|it| it.severity > Level::Low);
            return first.map_or_else(String::new, |first| format!("{}.", plain(&first.title)));
        }
        let grounds = advice.grounds.as_ref();
        let has_accepted = self.verdict != RunVerdict::Unusable && !advice.accepted.is_empty();
        let sentences = [
            grounds.map(|grounds| format!("{}.", plain(&grounds.title))),
            grounds.and_then(|grounds| grounds.seen.clone()),
            has_accepted.then(|| "Accepted findings are not counted.".to_owned()),
            advice
                .hottest()
                .filter(|spent| !spent.is_unnamed || self.verdict != RunVerdict::Unusable)
                .map(|spent| self.hottest(spent)),
        ];
        let sentences: Vec<_> = sentences.into_iter().flatten().collect();
        sentences.join(" ")
    }

    /// What to do about a verdict that is not one of findings.
    pub fn steps(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let grounds = self.advice.grounds.iter();
        grounds.flat_map(|grounds| grounds.advice.iter().map(|step| &*step.text))
    }

    /// The label, the reason and the first step, for formats that have room for one message.
    pub fn message(&self) -> String {
        let step = self.steps().next().unwrap_or_default();
        let message = format!("{}. {} {step}", self.label(), self.reason());
        one_line(message.trim_end())
    }

    fn hottest(&self, spent: &TimeSpent) -> String {
        let (name, share) = (name(spent), percent(spent.share_percent));
        let detail = detail(spent, self.links);
        let comma = if detail.is_empty() { "" } else { ", " };
        format!("The most time goes to {name} ({share}){comma}{detail}.")
    }
}

/// What must stand beside any headline, since the reader takes it to be about today's code.
pub fn caution(advice: &Advice) -> Option<&'static str> {
    let is_outdated = advice.runs.last()?.is_earlier_build;
    is_outdated
        .then_some("The code was rebuilt after the recording, so this is about the earlier build.")
}

pub fn name(spent: &TimeSpent) -> String {
    match spent {
        TimeSpent {
            is_family: true, ..
        } => plain(&spent.name),
        TimeSpent {
            is_unnamed: false, ..
        } => code(&spent.name),
        _ if Node::is_placeholder(&spent.name) => unnamed_code(""),
        _ => unnamed_code(&spent.name),
    }
}

/// A family's hottest functions, and the project's lines that hold the code or lead to it.
pub fn detail(spent: &TimeSpent, links: bool) -> String {
    let functions = spent.functions.iter();
    let functions: Vec<_> = functions
        .map(|function| {
            format!(
                "{} ({})",
                code(&function.name),
                percent(function.share_percent)
            )
        })
        .collect();
    let functions = (!functions.is_empty()).then(|| format!("in {}", list(&functions)));
    let at = spent.location.as_ref();
    let at = at.map(|location| format!("at {}", place(location, links)));
    let whence = match &spent.caller {
        Some(caller) => {
            let words = [Some(code(&caller.name)), at];
            let words: Vec<_> = words.into_iter().flatten().collect();
            let is_nearly_all = caller.share_percent >= 0.9 * spent.share_percent;
            let reached = if is_nearly_all {
                "reached".to_owned()
            } else {
                format!("with {} reached", percent(caller.share_percent))
            };
            Some(format!("{reached} from {}", words.join(" ")))
        }
        None => at,
    };
    let parts: Vec<_> = [functions, whence].into_iter().flatten().collect();
    parts.join(", ")
}

fn place(location: &Location, links: bool) -> String {
    let label = code(&location.label);
    let place = match location.url.as_ref().filter(|_| links) {
        Some(url) => format!("[{label}]({url})"),
        None => label,
    };
    match location.basis {
        _ if location.is_changed => format!("{place} (the file has changed since)"),
        Basis::Measured => place,
        Basis::Candidate => format!("{place} (candidate)"),
    }
}

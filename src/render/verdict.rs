//! The verdict and the hottest code in words, the same for every format.

use serde::Serialize;

use super::breakdown::NEARLY_ALL;
use crate::advice::{
    Advice, Basis, Finding, Level, Location, NamedFunction, Remedy, RunSummary, RunVerdict,
    TimeSpent,
};
use crate::profile::Node;
use crate::wording::{code, list, one_line, percent, plain, times, unnamed_code};

/// In points of a share: the errors that are worth stating. A larger one says no more than that the samples are few.
const STATED_ERRORS: (f64, f64) = (2.0, 20.0);

/// The verdict in a sentence, whose `lead` stands out.
#[derive(Serialize)]
pub struct Headline {
    pub lead: String,
    pub rest: String,
}

#[derive(Serialize)]
pub struct FirstStep {
    /// The minor finding that it belongs to, which the headline does not name.
    pub about: Option<String>,
    pub label: &'static str,
    pub text: String,
}

#[derive(Serialize)]
pub struct FurtherSteps<'a> {
    pub title: &'static str,
    pub steps: Vec<&'a str>,
}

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
        Vec::from_iter(self.claim().into_iter().chain(self.evidence())).join(" ")
    }

    /// What makes a report unusable is all that its reader needs, so that stands beside the title.
    fn claim(&self) -> Option<String> {
        let subject = self.subject()?;
        let title = plain(&subject.title);
        Some(match (self.verdict, &subject.seen) {
            (RunVerdict::Unusable, Some(seen)) => format!("{title}. {seen}"),
            _ => title + ".",
        })
    }

    /// The finding or the grounds that the verdict is about.
    fn subject(&self) -> Option<&'a Finding> {
        match self.verdict {
            RunVerdict::Findings => self.leading_finding(),
            _ => self.advice.grounds.as_ref(),
        }
    }

    pub fn headline(&self) -> Headline {
        let (lead, mut rest) = match (self.verdict, self.subject()) {
            (RunVerdict::Findings, Some(first)) => {
                let gain =
                    (first.estimate).map(|it| format!("; about {} as fast without it", times(it)));
                let cost = first.share_percent.map(percent);
                let cost =
                    cost.map(|it| format!(" ({it} of the time{})", gain.unwrap_or_default()));
                let start = best_place(first, self.links).map(|at| format!(": start at {at}"));
                let rest = cost.unwrap_or_default() + &start.unwrap_or_default() + ".";
                (plain(&first.title), rest)
            }
            _ => {
                let claim = self.claim().map(|claim| format!(" {claim}"));
                (self.label() + ".", claim.unwrap_or_default())
            }
        };
        rest.extend(caution(self.advice).map(|caution| format!(" {caution}")));
        Headline { lead, rest }
    }

    /// What shows a verdict that is not one of findings, and the hottest code.
    pub fn evidence(&self) -> Option<String> {
        let advice = self.advice;
        if self.verdict == RunVerdict::Findings {
            return None;
        }
        let is_usable = self.verdict != RunVerdict::Unusable;
        let has_accepted = is_usable && !advice.accepted.is_empty();
        let grounds = advice.grounds.as_ref().filter(|_| is_usable);
        let sentences = [
            grounds.and_then(|it| it.seen.clone()),
            has_accepted.then(|| "Accepted findings are not counted.".to_owned()),
            advice
                .hottest()
                .filter(|spent| !spent.is_unnamed || is_usable)
                .map(|spent| self.hottest(spent)),
        ];
        let sentences: Vec<_> = sentences.into_iter().flatten().collect();
        (!sentences.is_empty()).then(|| sentences.join(" "))
    }

    /// The finding to begin with, even if it is minor. An unusable report has none.
    pub fn leading_finding(&self) -> Option<&'a Finding> {
        let mut findings = self.advice.findings.iter();
        match self.verdict {
            RunVerdict::Unusable => None,
            RunVerdict::Findings => findings.find(|it| it.severity > Level::Low),
            _ => findings.find(|it| it.severity == Level::Low && !it.advice.is_empty()),
        }
    }

    pub fn first_step(&self) -> Option<FirstStep> {
        let (about, label, text) = match (self.leading_finding(), self.verdict) {
            (None, RunVerdict::Efficient) => (None, "What is left:", self.steps().next()?.into()),
            (None, _) => (None, "First step:", self.steps().next()?.into()),
            (Some(it), RunVerdict::Findings) => {
                (None, "First step:", step_text(it.advice.first()?))
            }
            (Some(it), _) => (
                Some(self.minor(it)),
                "Worth a try:",
                step_text(it.advice.first()?),
            ),
        };
        Some(FirstStep { about, label, text })
    }

    /// Without its place if `evidence` has just named the same.
    fn minor(&self, finding: &Finding) -> String {
        let hottest = self.advice.hottest().and_then(|it| it.location.as_ref());
        let said = hottest.map(|at| place(at, self.links));
        let at = best_place(finding, self.links).filter(|at| Some(at) != said.as_ref());
        let at = at.map(|at| format!(", at {at}"));
        format!("{}{}.", plain(&finding.title), at.unwrap_or_default())
    }

    /// The steps of the grounds, less the one that `first_step` gives, unless a finding has them too.
    pub fn further_steps(&self) -> Option<FurtherSteps<'a>> {
        let grounds = self.advice.grounds.as_ref()?;
        let is_finding = |it: &Finding| it.rule == grounds.rule && it.severity > Level::Low;
        let title = match self.verdict {
            RunVerdict::Unexplained => "What would tell more",
            RunVerdict::Efficient => "What is left",
            _ => "What else to do",
        };
        let said = usize::from(self.leading_finding().is_none());
        let steps: Vec<_> = self.steps().skip(said).collect();
        let is_news = !steps.is_empty() && !self.advice.findings.iter().any(is_finding);
        is_news.then_some(FurtherSteps { title, steps })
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

/// How far the run's shares can be off by chance.
pub fn precision(run: &RunSummary) -> Option<String> {
    let points = run.sampling_error.filter(|it| *it > STATED_ERRORS.0)?;
    Some(match run.samples? {
        1 => "1 sample, too few for shares".to_owned(),
        count if points > STATED_ERRORS.1 => format!("{count} samples, too few for shares"),
        count => format!("{count} samples, so shares are within about ±{points:.0} points"),
    })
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
            let is_nearly_all = caller.share_percent >= NEARLY_ALL * spent.share_percent;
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

/// A step, and whether it can change the program's results.
pub fn step_text(step: &Remedy) -> String {
    let results = match (&step.how_results_change, step.changes_results) {
        (Some(how), _) => &format!(" Results can change: {how}."),
        (None, Some(true)) => " Results can change.",
        (None, Some(false)) => " Results stay the same.",
        (None, None) => "",
    };
    format!("{}{results}", step.text)
}

/// The first location, or else the first function.
pub fn best_place(finding: &Finding, links: bool) -> Option<String> {
    let location = finding.locations.first().map(|at| place(at, links));
    location.or_else(|| finding.functions.first().map(function_place))
}

pub fn function_place(function: &NamedFunction) -> String {
    code(&function.name) + guess(function.basis)
}

pub fn place(location: &Location, links: bool) -> String {
    linked(code(&location.label), links.then_some(location)) + doubt(location)
}

pub fn linked(text: String, to: Option<&Location>) -> String {
    match to.and_then(|location| location.url.as_ref()) {
        Some(url) => format!("[{text}]({url})"),
        None => text,
    }
}

pub fn doubt(location: &Location) -> &'static str {
    match location.is_changed {
        true => " (the file has changed since)",
        false => guess(location.basis),
    }
}

fn guess(basis: Basis) -> &'static str {
    match basis {
        Basis::Measured => "",
        Basis::Candidate => " (candidate)",
    }
}

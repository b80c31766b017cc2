//! What `try` measured, in words that are the same for every format.

use serde::Serialize;

use crate::advice::{Advice, Experiment, LineChange, Outcome, Output};
use crate::wording::{code, measure, times};

/// Markdown, apart from the lines of output.
#[derive(Serialize)]
pub struct Trials {
    /// The best changes, or else that there is none.
    pub claims: Vec<Claim>,
    pub rows: Vec<Trial>,
}

#[derive(Default, Serialize)]
pub struct Claim {
    pub lead: String,
    pub rest: String,
    /// How to make the change.
    pub steps: Vec<String>,
    /// What the lead does not claim.
    pub limit: &'static str,
    /// As in a patch: `-` for the unchanged program, and `+` for the changed one.
    pub lines: Vec<String>,
}

#[derive(Serialize)]
pub struct Trial {
    pub change: String,
    pub rules: String,
    pub result: &'static str,
    pub speedup: Option<String>,
    pub pairs: u32,
    /// About the output, or why there is no speedup.
    pub remark: String,
    /// Those of a gain that no claim shows.
    pub lines: Vec<String>,
}

impl Trials {
    pub fn of(advice: &Advice) -> Option<Self> {
        let experiments = advice.experiments.as_ref()?;
        let mut best = Vec::from_iter(experiments.iter().filter(|it| it.is_best));
        best.sort_by_key(|it| it.output == Output::Differs);
        Some(Self {
            claims: match best[..] {
                [] => vec![no_gain(experiments)],
                _ => best.into_iter().map(gain).collect(),
            },
            rows: experiments.iter().map(row).collect(),
        })
    }
}

fn no_gain(experiments: &[Experiment]) -> Claim {
    let count = |result| {
        experiments
            .iter()
            .filter(|it| it.result == result && !it.is_useless)
            .count()
    };
    let (failed, undecided) = (count(Outcome::Failed), count(Outcome::Undecided));
    let (lead, mut rest) = match experiments.len() {
        0 => (
            "Nothing to try.",
            " No finding suggests a change of variables or flags.".into(),
        ),
        all if all == failed => ("No change could be measured.", String::new()),
        all if failed > 0 => (
            "No gain was shown.",
            format!(" {failed} of {all} changes failed."),
        ),
        _ => ("No gain was shown.", String::new()),
    };
    if undecided > 0 {
        rest += " More time could still show one: raise `--time-limit`.";
    }
    Claim {
        lead: lead.into(),
        rest,
        ..Claim::default()
    }
}

fn gain(best: &Experiment) -> Claim {
    let speedup = speedup(best, " as fast").unwrap_or_default();
    let (variables, flags) = (best.tweak.assignments(), best.tweak.quoted_flags());
    let steps = [
        (!variables.is_empty()).then(|| code(&format!("export {}", variables.join(" ")))),
        (!flags.is_empty()).then(|| {
            format!(
                "add {} to the flags for compiling and linking",
                code(&flags.join(" "))
            )
        }),
    ];
    Claim {
        lead: match best.output {
            Output::Same => format!("{speedup}, same output:"),
            Output::Differs => format!("Other output, but {speedup}:"),
            Output::Unchecked => format!("{speedup}, output not checked:"),
        },
        rest: String::new(),
        steps: steps.into_iter().flatten().collect(),
        limit: match best.output {
            Output::Same => {
                "That is the output which the program prints. The files that it writes were not compared."
            }
            Output::Differs | Output::Unchecked => "",
        },
        lines: patch(&best.output_changes),
    }
}

fn speedup(experiment: &Experiment, words: &str) -> Option<String> {
    let (low, high) = (experiment.speedup_low?, experiment.speedup_high?);
    let middle = times(experiment.speedup?);
    Some(format!(
        "{middle}{words} ({} to {})",
        measure(low),
        measure(high)
    ))
}

fn row(experiment: &Experiment) -> Trial {
    let output = match experiment.output {
        Output::Same => "same output",
        Output::Differs => "other output",
        Output::Unchecked => "output not checked",
    };
    let is_untold_gain = experiment.result == Outcome::Faster && !experiment.is_best;
    Trial {
        change: code(&experiment.change),
        rules: Vec::from_iter(experiment.rules.iter().map(|rule| code(rule))).join(", "),
        result: match experiment.result {
            Outcome::Undecided if experiment.is_useless => "no gain",
            result => result.name(),
        },
        speedup: speedup(experiment, ""),
        pairs: experiment.pairs,
        remark: experiment.note.clone().unwrap_or(output.into()),
        lines: patch(if is_untold_gain {
            &experiment.output_changes
        } else {
            &[]
        }),
    }
}

fn patch(changes: &[LineChange]) -> Vec<String> {
    let sides = changes
        .iter()
        .flat_map(|it| [('-', &it.before), ('+', &it.after)]);
    let line = |(sign, line): (char, &Option<String>)| Some(format!("{sign} {}", line.as_ref()?));
    sides.filter_map(line).collect()
}

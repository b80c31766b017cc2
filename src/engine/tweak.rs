//! Works out what a step's experiment changes for this program.

use super::eval::Evaluator;
use super::value::Value;
use crate::advice::Tweak;
use crate::expr::Expression;
use crate::rule::{Experiment, Part, Prose};
use crate::wording;

impl Evaluator<'_> {
    /// Nothing if it does not apply, a value is unknown, or no change is left to make.
    pub(super) fn tweak(&self, experiment: &Experiment) -> Option<Tweak> {
        self.holds(experiment.when.as_ref()).then_some(())?;
        let env = experiment.env.iter();
        let env = env.map(|(name, value)| Some((name.clone(), self.verbatim(value)?)));
        let flags = experiment.flags.iter().filter_map(|it| self.word(it));
        let flags: String = flags.collect();
        let tweak = Tweak {
            env: env.collect::<Option<_>>()?,
            flags: flags.split_whitespace().map(Into::into).collect(),
        };
        (tweak != Tweak::default()).then_some(tweak)
    }

    /// Without Markdown.
    fn verbatim(&self, prose: &Prose) -> Option<String> {
        let passages = prose.passages.iter().map(|passage| {
            let parts = passage.parts.iter().map(|part| match part {
                Part::Written(text) => Some(text.clone()),
                Part::Value(expression, _) => self.word(expression),
            });
            let text: Option<String> = parts.collect();
            text.or(passage.is_optional.then(String::new))
        });
        passages.collect()
    }

    fn word(&self, expression: &Expression) -> Option<String> {
        match self.value(&expression.root, &self.rows).ok()? {
            Value::Number(number) => Some(wording::number(number)),
            Value::Text(text) => Some(text.to_string()),
            Value::Bool(holds) => holds.then(String::new),
            Value::Rows(_) => None,
        }
    }
}

//! Advises on a profile in the light of a baseline.

use super::{Pair, Study, grade};
use crate::advice::{Advice, Level};
use crate::advisor::Advisor;
use crate::error::Result;
use crate::evaluate::Purpose;
use crate::profile::Profile;
use crate::{engine, verdict};

impl Advisor {
    /// Advises on the profile, and compares that with the baseline.
    pub fn review(&self, profile: &Profile, baseline: &Advice, study: &Study) -> Result<Advice> {
        let profile = &*profile.checked()?;
        let (mut advice, sources) = self.evaluate(profile, Purpose::Review)?;
        let noise = &self.config.settings.noise;
        let Some(pair) = Pair::new(&advice, baseline, study, &self.rules, noise) else {
            return self.advise(profile);
        };
        // Only now is it known whether the runs are comparable, which these rules depend on.
        let (against, profile) = (pair.against(), pair.retimed(profile));
        let rules = self.enabled(|rule| {
            let is_missed = rule.origin.folder.is_some() || rule.is_required();
            rule.reads_baseline() && (against.is_some() || is_missed)
        });
        let profile = engine::with_excluded_calls_apart(&profile, &self.rules, &sources);
        let tables = engine::tables(&profile, &self.rules, &sources, against.as_ref());
        let mut more = self.check(&profile, &tables, &rules);
        self.settle(&rules, Purpose::Review, &mut more);
        merge(&mut advice, more);
        verdict::revise(&mut advice);
        grade(&pair, &mut advice, tables.last().and_then(|it| it.start()));
        Ok(advice)
    }

    /// Gives each finding its status, and fills in `resolved` and `comparison`.
    /// Rules that read the baseline, such as `slowdown`, run only in [`review`](Self::review).
    pub fn compare(&self, advice: &mut Advice, baseline: &Advice) {
        let (study, noise) = (Study::default(), &self.config.settings.noise);
        if let Some(pair) = Pair::new(advice, baseline, &study, &self.rules, noise) {
            grade(&pair, advice, None);
        }
    }
}

/// A finding that says why the code is slow comes before one that only says that it is slower.
fn merge(advice: &mut Advice, mut more: Advice) {
    for finding in &mut more.findings {
        // The other runs have no baseline.
        finding.runs.clear();
    }
    advice.findings.append(&mut more.findings);
    advice.findings.sort_by_key(|it| it.severity <= Level::Low);
    advice.accepted.append(&mut more.accepted);
    advice.checked.append(&mut more.checked);
    advice.passed.append(&mut more.passed);
    advice.passed.sort();
    advice.not_checked.append(&mut more.not_checked);
    advice.not_checked.sort_by(|a, b| a.rule.cmp(&b.rule));
    advice.add_warnings(more.warnings);
}

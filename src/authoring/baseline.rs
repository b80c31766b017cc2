//! The baseline of a rule's test.

use super::case::Case;
use crate::baseline::{Noise, Pair, Shift, Study, Timing};
use crate::engine::{self, Against};
use crate::profile::Profile;
use crate::rule::RuleSet;
use crate::source::Sources;

/// It takes the way of a saved baseline, so that a test knows no more than a real run would.
pub fn against(
    case: &Case,
    profile: &Profile,
    rules: &RuleSet,
    sources: &Sources,
) -> Option<Against> {
    let advise = |profile: &Profile| {
        let tables = engine::tables(profile, rules, sources, None);
        let mut advice = engine::advise_on(profile, &tables, rules, &[]);
        advice.figures = tables.last().map(engine::figures);
        crate::verdict::decide(&mut advice, rules);
        advice
    };
    let earlier = case.baseline.as_ref()?;
    let study = Study {
        timing: case
            .spec
            .noise_percent
            .and_then(|noise| timing(earlier, profile, noise)),
        ..Study::default()
    };
    Pair::new(
        &advise(profile),
        &advise(earlier),
        &study,
        rules,
        &Noise::default(),
    )?
    .against()
}

fn timing(baseline: &Profile, profile: &Profile, noise_percent: f64) -> Option<Timing> {
    let wall = |profile: &Profile| profile.runs.last()?.wall_seconds();
    let (baseline_seconds, seconds) = (wall(baseline)?, wall(profile)?);
    let noise = noise_percent / 100.0 * baseline_seconds;
    Some(Timing {
        pairs: 10,
        is_decided: true,
        whole: Shift {
            baseline_seconds,
            seconds,
            low_seconds: seconds - baseline_seconds - noise,
            high_seconds: seconds - baseline_seconds + noise,
        },
        ..Timing::default()
    })
}

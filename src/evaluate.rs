//! From a profile to advice: runs the rules, and holds their findings against the project's settings.

use std::collections::BTreeSet;
use std::time::Duration;

use crate::advice::Advice;
use crate::advisor::Advisor;
use crate::engine::Table;
use crate::error::Result;
use crate::profile::{Profile, Run};
use crate::rule::Rule;
use crate::source::{Sources, edited_after};
use crate::unmatched::{self, Names};
use crate::{accept, doubt, engine, required, verdict};

/// What advice is made for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Reading,
    /// It may be saved, and compared with later.
    Baseline,
    /// The same, and it is about to be compared itself.
    Review,
}

impl Advisor {
    pub(crate) fn evaluate(
        &self,
        profile: &Profile,
        purpose: Purpose,
    ) -> Result<(Advice, Sources)> {
        // Without a baseline, a project hears which of its own rules lack one.
        let rules = self.enabled(|rule| {
            !rule.reads_baseline() || purpose != Purpose::Review && rule.origin.folder.is_some()
        });
        let advise = |sources: &Sources| {
            let profile = &*engine::with_excluded_calls_apart(profile, &self.rules, sources);
            let tables = engine::tables(profile, &self.rules, sources, None);
            let mut advice = self.check(profile, &tables, &rules);
            if let Some(last) = tables.last() {
                advice.add_warnings(unmatched::in_settings(&self.config, &Names::of(last)));
                advice.figures = (purpose != Purpose::Reading).then(|| engine::figures(last));
            }
            advice
        };
        let mut sources = self.sources()?;
        let mut advice = advise(&sources);
        let changed = profile.runs.last().map(|run| changed_files(&advice, run));
        if let Some(changed) = changed.filter(|files| !files.is_empty()) {
            // Lines of such a file fit only by chance, and rules may have read them.
            sources.distrust(changed);
            advice = advise(&sources);
        }
        if sources.is_partial() {
            advice.warnings.push("The source root was too large to search in full. Name the project's folder with `--source-root`.".into());
        }
        self.settle(&rules, purpose, &mut advice);
        verdict::decide(&mut advice, &self.rules);
        Ok((advice, sources))
    }

    pub(crate) fn enabled(&self, is_wanted: impl Fn(&Rule) -> bool) -> Vec<&Rule> {
        let rules = self.rules.rules.iter();
        rules
            .filter(|rule| rule.is_enabled && is_wanted(rule))
            .collect()
    }

    /// Runs the rules, and looks whether a project's rule was silent only because it names the wrong code.
    pub(crate) fn check<'a>(
        &self,
        profile: &Profile,
        tables: &'a [Table<'a>],
        rules: &[&Rule],
    ) -> Advice {
        let mut advice = engine::advise_on(profile, tables, &self.rules, rules);
        let names = Names::of(tables.last().expect("a profile has a run"));
        required::check_watched(rules, &names, &mut advice);
        for rule in rules.iter().filter(|rule| rule.origin.folder.is_some()) {
            if advice.passed.binary_search(&rule.id).is_ok() {
                advice.add_warnings(names.slips_in(rule));
            }
        }
        doubt::check_stacks(rules, tables, &self.rules, &mut advice);
        advice
    }

    /// Sets accepted findings aside, and adds those of required rules that could not be checked.
    pub(crate) fn settle(&self, rules: &[&Rule], purpose: Purpose, advice: &mut Advice) {
        accept::apply(&self.config, &self.rules, rules, advice);
        // The run that writes the baseline has none itself.
        let is_due = |rule: &&Rule| purpose == Purpose::Review || !rule.compares();
        required::enforce(rules.iter().copied().filter(is_due), advice);
    }
}

/// The files that the advice points at and that are not as they were in the run.
fn changed_files(advice: &Advice, run: &Run) -> BTreeSet<String> {
    let (locations, files) = (advice.locations(), run.landmarks.values());
    // The binary or the recording then counts among the files that are older than an edit.
    let just_after = |built| built + Duration::from_nanos(1);
    let built = files.clone().map(|file| file.built.or(run.saved));
    let built = built.max().map(|latest| latest.map(just_after));
    let spans = locations.clone().flat_map(|location| &location.span);
    let edited = built.unwrap_or(run.saved).map(|it| edited_after(it, spans));
    let mut changed = BTreeSet::from_iter(edited.into_iter().flatten());
    // Columns tell for each line on its own whether it still fits.
    if !files.clone().any(|file| file.has_columns()) {
        let misfits = locations.filter(|location| location.is_changed);
        changed.extend(misfits.map(|location| location.path.clone()));
    }
    changed
}

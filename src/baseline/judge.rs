//! Decides the status of one finding.

use rustc_hash::{FxHashMap, FxHashSet};

use super::gauge::{Gauge, is_rare};
use super::noise::{Amount, Trend};
use super::{Diff, Pair, pairing};
use crate::advice::{Advice, Basis, Finding, Level, Location, RunCost, Status};
use crate::platform::symbol::lasting_name;
use crate::rule::{Rule, RuleKind};
use crate::wording::code;

pub type Rules<'a> = FxHashMap<&'a str, &'a Rule>;

fn costs(advice: &Advice) -> FxHashMap<String, Amount> {
    let costs = advice.checked.iter();
    costs
        .map(|cost| {
            (
                cost.rule.clone(),
                Amount::new(cost.share_percent, cost.seconds),
            )
        })
        .collect()
}

/// The data is there now if another rule that needed the same has been checked.
fn lacked_data(baseline: &Advice, advice: &Advice) -> FxHashSet<String> {
    let unchecked = baseline.not_checked.iter();
    let met = unchecked
        .clone()
        .filter(|it| advice.passed.contains(&it.rule));
    let met: FxHashSet<_> = met.map(|it| &it.needs).collect();
    let lacking = unchecked.filter(|it| met.contains(&it.needs));
    lacking.map(|it| it.rule.clone()).collect()
}

/// What the current findings account for.
pub struct Causes {
    by_symptom: FxHashMap<String, String>,
    by_code: FxHashMap<String, String>,
    fired: FxHashSet<String>,
}

impl Causes {
    pub fn among(findings: &[&Finding]) -> Self {
        let index = |names: fn(&Finding) -> &Vec<String>| {
            let entries = findings.iter().rev().flat_map(|finding| {
                names(finding)
                    .iter()
                    .map(|name| (name.clone(), finding.rule.clone()))
            });
            entries.collect()
        };
        Self {
            by_symptom: index(|finding| &finding.explains),
            by_code: index(|finding| &finding.spent_in),
            fired: findings
                .iter()
                .map(|finding| finding.rule.clone())
                .collect(),
        }
    }
}

pub struct Judge<'a> {
    pub gauge: Gauge<'a>,
    rules: &'a Rules<'a>,
    diff: &'a Diff,
    costs_before: FxHashMap<String, Amount>,
    costs_after: FxHashMap<String, Amount>,
    is_trusted: bool,
    /// Whether the baseline, and this run, lack most names, or a binary that took more time than the noise.
    lacks_code: [bool; 2],
    /// The rules for which the baseline lacked data that this run is shown to have.
    lacked_data: FxHashSet<String>,
}

impl<'a> Judge<'a> {
    pub fn new(pair: &'a Pair, advice: &Advice) -> Self {
        let (baseline, gauge, is_trusted) = (&*pair.baseline, pair.gauge(), pair.is_trusted);
        let lacks_code = gauge.lacks_code();
        let lacks_names = |advice: &Advice| advice.is_unusable() && !is_trusted;
        // A rule that may have missed something shows no fix.
        let mut costs_after = costs(advice);
        for unchecked in &advice.not_checked {
            costs_after.remove(&unchecked.rule);
        }
        Self {
            lacks_code: [
                lacks_code[0] || lacks_names(baseline),
                lacks_code[1] || lacks_names(advice),
            ],
            lacked_data: lacked_data(baseline, advice),
            gauge,
            rules: &pair.rules,
            diff: &pair.study.diff,
            costs_before: costs(baseline),
            costs_after,
            is_trusted,
        }
    }

    fn is_of(&self, finding: &Finding, is_wanted: impl Fn(&Rule) -> bool) -> bool {
        self.rules
            .get(&*finding.rule)
            .is_some_and(|rule| is_wanted(rule))
    }

    fn is_kind(&self, finding: &Finding, kind: RuleKind) -> bool {
        self.is_of(finding, |rule| rule.kind == kind)
    }

    /// Such a finding is new whenever it is there, and means nothing to the next comparison.
    pub fn is_about_the_pair(&self, finding: &Finding) -> bool {
        finding.is_unchecked || self.is_of(finding, Rule::compares)
    }

    pub fn is_policy(&self, finding: &Finding) -> bool {
        finding.severity > Level::Info
            && (self.is_about_the_pair(finding) || self.is_of(finding, |rule| rule.is_policy))
    }

    /// Whether the finding's figures say anything about the program.
    fn can_judge(&self, finding: &Finding) -> bool {
        self.is_trusted
            && finding.severity > Level::Info
            && !self.is_kind(finding, RuleKind::Measurement)
    }

    /// Whether the same rule now fires on other code only. A guess at the place can wander by itself.
    pub fn is_elsewhere(&self, old: &Finding, new: &Finding) -> bool {
        let is_measured =
            |finding| pairing::places(finding).any(|(_, basis)| basis == Basis::Measured);
        let is_caller = |name: &str| !new.spent_in.iter().any(|own| lasting_name(own) == name);
        let is_sure = |(name, _)| {
            self.gauge.has_grown(name)
                || is_caller(name)
                    && is_measured(old)
                    && is_measured(new)
                    && !self.is_by_chance(new, name)
        };
        // A fix often leaves the rest of the cost in a new function.
        self.can_judge(new)
            && self
                .gauge
                .trend(Amount::of(old), Amount::of(new), &[old, new])
                != Trend::Down
            && pairing::share_no_place(old, new)
            && pairing::places(new).any(is_sure)
    }

    /// Whether the finding has so few samples in `function` that the baseline can lack them, and no edit there says otherwise.
    fn is_by_chance(&self, new: &Finding, function: &str) -> bool {
        let is_there = |it: &&Location| lasting_name(&it.function) == function;
        let mut places = new.locations.iter().filter(is_there).peekable();
        places.peek().is_some()
            && is_rare(places.clone().map(|it| it.share).sum(), self.gauge.after)
            && !places.any(|it| self.is_edited(it))
    }

    fn is_edited(&self, place: &Location) -> bool {
        (self.diff).touches(&place.path, place.start_line..=place.end_line)
    }

    pub fn grade_known(&self, old: &Finding, new: &mut Finding) {
        let added = pairing::added_locations(old, new);
        // A reason was given for the old lines, and not for the rest of their function.
        let has_outgrown_reason = old.accepted_because.is_some()
            && new.accepted_because.is_none()
            && added.contains(&true);
        let has_new_place = || {
            has_outgrown_reason
                || pairing::added_functions(old, new, &added).any(|it| !self.is_by_chance(new, it))
        };
        let grown = pairing::added_functions(old, new, &added)
            .find(|name| self.gauge.has_grown(name) && !self.gauge.was_inlined(old, name))
            .map(code);
        let trend = if new.is_policy && has_new_place() {
            Trend::Up
        } else if self.can_judge(new) && self.gauge.is_timed() {
            match self
                .gauge
                .trend(Amount::of(old), Amount::of(new), &[old, new])
            {
                Trend::Level if let Some(function) = grown => {
                    let reason = format!("It counts as worse because it has spread to {function}.");
                    let seen = new.seen.take().map(|seen| format!("{seen} {reason}"));
                    new.seen = seen.or(Some(reason));
                    Trend::Up
                }
                // Code that one side has no names for is in only the other's cost.
                trend @ Trend::Up if self.is_unseen(0, new) => self.if_whole_agrees(trend),
                trend @ Trend::Down if self.is_unseen(1, old) => self.if_whole_agrees(trend),
                trend => trend,
            }
        } else {
            Trend::Level
        };
        new.baseline = Some(self.cost_before(Amount::of(old)));
        new.status = Some(match trend {
            Trend::Up => Status::Worse,
            Trend::Level => Status::Unchanged,
            Trend::Down => Status::Improved,
        });
        if trend == Trend::Up {
            self.lead_with_change(new, &added);
        }
    }

    fn if_whole_agrees(&self, trend: Trend) -> Trend {
        match self.gauge.whole_trend() == trend {
            true => trend,
            false => Trend::Level,
        }
    }

    /// The baseline had no such finding, but it may have had the cost: under the threshold, or explained.
    pub fn grade_unknown(&self, new: &mut Finding, has_moved: bool) {
        let before = self
            .costs_before
            .get(&new.rule)
            .copied()
            .filter(|_| !has_moved);
        let before = before.unwrap_or_default();
        let is_sure = self.is_about_the_pair(new)
            || self.is_of(new, Rule::is_required)
            || !self.was_hidden(new);
        if new.is_policy && is_sure {
            let has_cost = before.is_known() && !self.is_about_the_pair(new);
            new.baseline = has_cost.then(|| self.cost_before(before));
            new.status = Some(Status::New);
            return self.lead_with_edits(new);
        }
        if !has_moved && self.was_hidden(new) {
            // It may have been there all along, so only slower code speaks against it.
            let is_slower = self.can_judge(new)
                && self.gauge.is_timed()
                && (self.gauge.whole_trend() == Trend::Up
                    || !new.spent_in.is_empty() && self.gauge.lists(0, new))
                && self.gauge.trend(Amount::default(), Amount::of(new), &[new]) == Trend::Up;
            new.status = Some(if is_slower {
                Status::Worse
            } else {
                Status::Unchanged
            });
            return;
        }
        let trend = match self.gauge.trend(before, Amount::of(new), &[new]) {
            _ if !self.can_judge(new) => Trend::Level,
            _ if has_moved => Trend::Up,
            Trend::Up if self.may_follow_a_fix(new) || self.is_only_a_share(new, 0, before) => {
                Trend::Level
            }
            trend => trend,
        };
        new.baseline = before.is_known().then(|| self.cost_before(before));
        new.status = Some(match trend {
            Trend::Up => Status::New,
            Trend::Down if self.gauge.is_timed() => Status::Improved,
            _ => Status::Unchanged,
        });
        if trend == Trend::Up {
            self.lead_with_edits(new);
        }
    }

    /// Whether the baseline could not have shown the finding.
    pub fn was_hidden(&self, new: &Finding) -> bool {
        // A rule that lacks data still fires on a library's functions, so their absence counts.
        let is_told_by_names =
            !self.lacked_data.contains(&new.rule) && self.gauge.has_grown_family(new);
        !self.costs_before.contains_key(&new.rule) && !is_told_by_names || self.is_unseen(0, new)
    }

    /// Whether the finding's code may have run on that side without a name.
    fn is_unseen(&self, side: usize, finding: &Finding) -> bool {
        (self.lacks_code[side] || self.gauge.could_hide(side, finding))
            && !self.gauge.lists(side, finding)
    }

    /// Some code is always the hottest, also after a fix.
    fn may_follow_a_fix(&self, new: &Finding) -> bool {
        self.is_kind(new, RuleKind::Fallback) && self.gauge.whole_trend() == Trend::Down
    }

    /// A share moves whenever other code does. It shows only a fault that the `other` run all but lacks.
    fn is_only_a_share(&self, finding: &Finding, side: usize, other: Amount) -> bool {
        !self.gauge.is_timed()
            && (self.is_kind(finding, RuleKind::Fallback)
                || !self.gauge.is_negligible(side, other, finding))
    }

    fn cost_before(&self, amount: Amount) -> RunCost {
        RunCost {
            label: self.gauge.before.label.clone(),
            share_percent: amount.share_percent,
            seconds: amount.seconds,
        }
    }

    /// New places come first, and among new or old ones those in code that got slower.
    fn lead_with_change(&self, finding: &mut Finding, added: &[bool]) {
        let mut ranked: Vec<_> = finding.locations.drain(..).zip(added).collect();
        let has_slower = ranked
            .iter()
            .any(|(location, _)| self.gauge.has_grown(&location.function));
        ranked.sort_by_key(|(location, is_added)| {
            (
                has_slower && !self.gauge.has_grown(&location.function),
                !**is_added,
            )
        });
        finding.locations = ranked.into_iter().map(|(location, _)| location).collect();
        self.lead_with_edits(finding);
        finding
            .functions
            .sort_by_key(|function| !self.gauge.has_grown(&function.name));
    }

    /// The lines that the change touched come before all others, if they are measured as well.
    fn lead_with_edits(&self, finding: &mut Finding) {
        let best = finding.locations.first().map(|it| it.basis);
        (finding.locations).sort_by_key(|it| !(self.is_edited(it) && Some(it.basis) == best));
        Location::quote_first(&mut finding.locations);
    }

    pub fn was_checked(&self, old: &Finding) -> bool {
        self.costs_after.contains_key(&old.rule) && !self.is_unseen(1, old)
    }

    /// Why a finding that is gone does not count as resolved.
    pub fn doubt(&self, old: &Finding, causes: &Causes) -> Option<String> {
        let Some(&cost_now) = self
            .costs_after
            .get(&old.rule)
            .filter(|_| self.was_checked(old))
        else {
            let is_on = self
                .rules
                .get(&*old.rule)
                .is_some_and(|rule| rule.is_enabled);
            return Some(
                if is_on {
                    "It could not be checked this time."
                } else {
                    "Its rule is turned off."
                }
                .into(),
            );
        };
        let by_code = || {
            let cause = old
                .spent_in
                .iter()
                .find_map(|name| causes.by_code.get(name));
            cause.filter(|cause| **cause != old.rule && self.is_kind(old, RuleKind::Fallback))
        };
        if let Some(cause) = causes.by_symptom.get(&old.rule).or_else(by_code) {
            return Some(format!("{} now accounts for it.", code(cause)));
        }
        if !self.can_judge(old) {
            return Some(
                "How a run was measured can account for it, so it shows nothing about the code."
                    .into(),
            );
        }
        if is_rare(old.share_percent, self.gauge.before) {
            return Some("It had so few samples that a run can lack them by chance.".into());
        }
        if self.is_policy(old) {
            return None;
        }
        let has_moved = old.subject.is_none() && causes.fired.contains(&old.rule);
        if !has_moved && self.is_only_a_share(old, 1, cost_now) {
            return Some("Only its share is known to have changed.".into());
        }
        (!has_moved && self.gauge.trend(Amount::of(old), cost_now, &[old]) != Trend::Down)
            .then(|| "Its time has not fallen by more than the noise.".into())
    }
}

//! Tells a change in the time of some code from the noise.

use rustc_hash::FxHashMap;

use super::noise::{Amount, Noise, Trend, beyond, least, measured};
use super::{Shift, Timing};
use crate::advice::{Finding, Move, RunSummary};
use crate::platform::symbol::lasting_name;
use crate::wording::rounded;

/// Chance exceeds this about three times in a thousand.
const STANDARD_ERRORS: f64 = 3.0;

/// Code that gets this many samples in one run gets none in another less than once in a hundred times.
const SURE_SAMPLES: f64 = 5.0;
/// A family's time seldom lies in more functions.
const FAMILY_MEMBERS: f64 = 4.0;

/// Whether a share of `run` is so few samples that another run of the same program can lack it.
pub fn is_rare(share: Option<f64>, run: &RunSummary) -> bool {
    let samples = share.zip(run.samples);
    samples.is_some_and(|(share, all)| (share / 100.0 * all as f64).round() < SURE_SAMPLES)
}

/// The same code in the baseline and now.
pub struct Code<'a> {
    name: &'a str,
    is_family: bool,
    pub sizes: [Option<f64>; 2],
}

pub struct Gauge<'a> {
    pub before: &'a RunSummary,
    pub after: &'a RunSummary,
    pub noise: &'a Noise,
    /// Where it is given, it takes the place of `noise`.
    pub timing: Option<&'a Timing>,
    /// The seconds of both runs. Without them, or between unlike runs, only shares can be compared.
    pub totals: Option<[f64; 2]>,
    /// Whether seconds are worked out from shares, as version 0.1.0 did, whatever the runs state.
    is_by_shares: bool,
    pub code: FxHashMap<&'a str, Code<'a>>,
}

impl<'a> Gauge<'a> {
    pub fn new(
        before: &'a RunSummary,
        after: &'a RunSummary,
        noise: &'a Noise,
        is_comparable: bool,
        is_by_shares: bool,
    ) -> Self {
        let total = |run: &RunSummary| {
            let listed = || {
                let largest = run.time.first()?;
                Some(100.0 * largest.seconds? / largest.share_percent)
            };
            let total = run.profiled_seconds.or(run.wall_seconds).or_else(listed);
            total.filter(|total| total.is_finite() && *total > 0.0)
        };
        let mut gauge = Self {
            totals: total(before)
                .zip(total(after))
                .map(Into::into)
                .filter(|_| is_comparable),
            is_by_shares,
            code: FxHashMap::default(),
            timing: None,
            before,
            after,
            noise,
        };
        for (side, run) in [before, after].into_iter().enumerate() {
            for spent in &run.time {
                let size = gauge.size(side, Amount::new(Some(spent.share_percent), spent.seconds));
                let code = gauge.code.entry(gauge.key(&spent.name)).or_insert(Code {
                    name: lasting_name(&spent.name),
                    is_family: spent.is_family,
                    sizes: [None; 2],
                });
                *code.sizes[side].get_or_insert_default() += size;
            }
        }
        gauge
    }

    pub fn with_timing(self, timing: Option<&'a Timing>) -> Self {
        Self { timing, ..self }
    }

    /// Code without a symbol is listed under the program's name, which may have changed.
    fn key<'n>(&self, name: &'n str) -> &'n str {
        let is_program = |run: &RunSummary| run.program.as_deref() == Some(name);
        if is_program(self.before) || is_program(self.after) {
            ""
        } else {
            lasting_name(name)
        }
    }

    pub fn is_timed(&self) -> bool {
        self.totals.is_some()
    }

    /// A finding's trend counts only if its code or the whole run moved with it. Otherwise the same
    /// time has only been put down to another rule.
    pub fn trend(&self, before: Amount, after: Amount, about: &[&Finding]) -> Trend {
        let whole = self.whole_trend();
        if !before.is_known() && !after.is_known() {
            return whole;
        }
        let cost = [self.size(0, before), self.size(1, after)];
        let trend = self.step(cost);
        let names = about.iter().flat_map(|finding| &finding.spent_in);
        let mut names: Vec<_> = names.map(String::as_str).collect();
        names.sort_unstable_by_key(|name| self.key(name));
        names.dedup_by_key(|name| self.key(name));
        if let Some(timing) = self.timing.filter(|_| self.is_timed()) {
            let moves = names.iter().filter_map(|name| self.measured_move(name));
            let moved = moves
                .map(|shift| shift.seconds - shift.baseline_seconds)
                .sum();
            let (of_code, of_cost) = (beyond(moved, 0.0), beyond(cost[1] - cost[0], least(timing)));
            if of_code == of_cost {
                return of_code;
            }
            // Waiting is in no code's samples, so there only the margins can tell.
            let is_confirmed = whole == trend && before.is_known() && after.is_known();
            return if is_confirmed { trend } else { Trend::Level };
        }
        let sizes = names.iter().map(|name| self.code_sizes(name));
        let code = sizes.fold([0.0; 2], |sum, sizes| {
            [sum[0] + sizes[0], sum[1] + sizes[1]]
        });
        let follows = self.step(code) == trend || (code[1] - code[0]) / (cost[1] - cost[0]) >= 0.5;
        // Without the earlier cost, a slower run could be the work of any other code.
        let is_measured = before.is_known() && after.is_known();
        let is_confirmed =
            follows || is_measured && (whole == trend || !self.is_timed()) || names.is_empty();
        if is_confirmed { trend } else { Trend::Level }
    }

    /// Whether the cost was all but absent on that side. Where it is not known, that of the finding's code stands in.
    pub fn is_negligible(&self, side: usize, amount: Amount, finding: &Finding) -> bool {
        let in_code = || {
            finding
                .spent_in
                .iter()
                .map(|name| self.code_sizes(name)[side])
                .sum()
        };
        amount.share_percent.unwrap_or_else(in_code) <= self.noise.run_percent
    }

    /// For each side, whether more time than the noise is in binaries that were not at hand.
    pub fn lacks_code(&self) -> [bool; 2] {
        [self.before, self.after].map(|run| {
            let lost = run.lost_binaries.iter().map(|lost| lost.share_percent);
            lost.sum::<f64>() > self.noise.run_percent
        })
    }

    /// Whether most of the finding's share could be among the time that only that side has no names for, or that it does not list.
    pub fn could_hide(&self, side: usize, finding: &Finding) -> bool {
        let unnamed = [self.before, self.after].map(|run| {
            // A baseline of version 0.1.0 does not mark them, but lists them under the same names.
            let is_unnamed = |name| {
                self.after
                    .time
                    .iter()
                    .any(|ours| ours.is_unnamed && ours.name == name)
            };
            let unnamed = run
                .time
                .iter()
                .filter(|spent| spent.is_unnamed || is_unnamed(spent.name.as_str()));
            unnamed.map(|spent| spent.share_percent).sum::<f64>()
        });
        let share = finding.share_percent.unwrap_or_default();
        let room = (unnamed[side] - unnamed[1 - side]).max(self.unlisted_room(side, finding));
        room > self.noise.run_percent.max(share / 2.0)
    }

    /// The most that the finding's code can take on a side that lists only its largest rows.
    fn unlisted_room(&self, side: usize, finding: &Finding) -> f64 {
        let time = &[self.before, self.after][side].time;
        // Then the summary was cut, and not the report that the rules saw.
        if time.len() >= RunSummary::MAX_LISTED {
            return 0.0;
        }
        let shares = time.iter().map(|spent| spent.share_percent);
        let rows = |name: &String| {
            if self.is_family(name) {
                FAMILY_MEMBERS
            } else {
                1.0
            }
        };
        let rows: f64 = finding.spent_in.iter().map(rows).sum();
        (100.0 - shares.clone().sum::<f64>()).min(rows * shares.fold(100.0, f64::min))
    }

    fn is_family(&self, name: &str) -> bool {
        self.code
            .get(self.key(name))
            .is_some_and(|code| code.is_family)
    }

    /// Whether that side names all the code of the finding.
    pub fn lists(&self, side: usize, finding: &Finding) -> bool {
        let mut names = finding.spent_in.iter();
        names.all(|name| self.code_sizes(name)[side] > 0.0)
    }

    /// Whether the finding's time is in a family of library functions that has grown.
    pub fn has_grown_family(&self, finding: &Finding) -> bool {
        let mut names = finding.spent_in.iter();
        names.any(|name| self.is_family(name) && self.has_grown(name))
    }

    pub fn has_grown(&self, function: &str) -> bool {
        self.move_of(function)
            .is_some_and(|[before, after]| after > before)
    }

    /// Whether `host` grew only by the time of the finding's functions that are gone.
    pub fn was_inlined(&self, old: &Finding, host: &str) -> bool {
        let sizes = old.spent_in.iter().map(|name| self.code_sizes(name));
        let gone: f64 = sizes.filter(|it| it[1] == 0.0).map(|it| it[0]).sum();
        let [before, after] = self.code_sizes(host);
        gone > 0.0 && self.step([before + gone, after]) != Trend::Up
    }

    /// The code's size on both sides, if it has moved by more than the noise.
    pub fn move_of(&self, name: &str) -> Option<[f64; 2]> {
        if self.timing.is_some() {
            let shift = self.measured_move(name)?;
            return Some([shift.baseline_seconds, shift.seconds]);
        }
        Some(self.code_sizes(name)).filter(|&sizes| self.step(sizes) != Trend::Level)
    }

    fn measured_move(&self, name: &str) -> Option<&Shift> {
        let timing = self.timing?;
        let shift = timing
            .code
            .get(name)
            .or_else(|| timing.code.get(lasting_name(name)));
        shift.filter(|shift| measured(shift, timing) != Trend::Level)
    }

    pub fn moved(&self) -> Vec<Move> {
        let moves = self
            .code
            .values()
            .filter(|_| self.is_timed())
            .filter_map(|code| {
                let sizes = self.move_of(code.name)?;
                Some(Move {
                    name: code.name.to_owned(),
                    is_family: code.is_family,
                    baseline_seconds: code.sizes[0].map(|_| rounded(sizes[0])),
                    seconds: code.sizes[1].map(|_| rounded(sizes[1])),
                    change_seconds: rounded(sizes[1] - sizes[0]),
                })
            });
        let mut moves: Vec<_> = moves.collect();
        moves.sort_by(|a, b| {
            let by_size = b.change_seconds.abs().total_cmp(&a.change_seconds.abs());
            by_size.then_with(|| a.name.cmp(&b.name))
        });
        moves
    }

    /// For one pair of runs by CPU time, which other work on the machine disturbs far less than wall time.
    pub fn whole_trend(&self) -> Trend {
        match (self.timing, self.totals) {
            (Some(timing), _) => measured(&timing.whole, timing),
            (None, Some(totals @ [before, after])) => beyond(
                after - before,
                self.margin(totals, self.noise.machine_percent),
            ),
            (None, None) => Trend::Level,
        }
    }

    /// The seconds by which a run's total can move by chance, which is at least `percent` of it.
    pub fn margin(&self, [before, after]: [f64; 2], percent: f64) -> f64 {
        let percent = percent.max(self.noise.percent).max(self.noise.run_percent);
        (percent / 100.0 * before.min(after)).max(self.noise.seconds)
    }

    /// Code that a run does not list took too little time to matter.
    fn code_sizes(&self, name: &str) -> [f64; 2] {
        let code = self.code.get(self.key(name));
        code.map_or([0.0; 2], |code| code.sizes.map(Option::unwrap_or_default))
    }

    /// Seconds, or else percent.
    fn size(&self, side: usize, amount: Amount) -> f64 {
        let share = amount.share_percent.unwrap_or_default();
        self.totals.map_or(share, |totals| {
            let stated = amount
                .seconds
                .filter(|_| !self.is_by_shares || amount.share_percent.is_none());
            stated.unwrap_or(share / 100.0 * totals[side])
        })
    }

    fn step(&self, [before, after]: [f64; 2]) -> Trend {
        let (noise, totals) = (self.noise, self.totals.unwrap_or([100.0; 2]));
        let variance = |size: f64, total: f64, run: &RunSummary| {
            let samples = run.samples.filter(|count| *count > 0);
            samples.map_or(0.0, |count| (size * (total - size)).max(0.0) / count as f64)
        };
        let chance = STANDARD_ERRORS
            * (variance(before, totals[0], self.before) + variance(after, totals[1], self.after))
                .sqrt();
        let least = (noise.run_percent / 100.0 * totals[0].min(totals[1]))
            .max(if self.is_timed() { noise.seconds } else { 0.0 });
        let floor = |percent: f64| (percent / 100.0 * before.min(after)).max(least) + chance;

        let trend = beyond(after - before, floor(noise.percent));
        let at_same_share = before * totals[1] / totals[0];
        if beyond(after - at_same_share, least + chance) == trend {
            trend
        } else {
            beyond(
                after - before,
                floor(noise.percent.max(noise.machine_percent)),
            )
        }
    }
}

//! Two programs that run in turn, and what their times show.

use crate::advice::Outcome;

/// The chance of a false claim, over all comparisons of one command.
const RISK: f64 = 0.05;
/// Looking after each pair runs as much risk as this many independent looks. The tests hold it to that.
const LOOKS: f64 = 12.0;
/// This part of the pairs is left out at each end, since other work disturbs some runs far more than the rest.
const TRIMMED: f64 = 0.1;
/// Fewer pairs give no interval.
pub const LEAST_PAIRS: usize = 3;
/// Fewer pairs end no series while there is time. They would not show what varies in the output either.
pub const ENOUGH_PAIRS: usize = 5;
/// Times that are known to lie within this part of each other are the same.
pub const MARGIN: f64 = 0.05;
/// Where code and data happen to lie in memory can make this much difference in every run.
const LEAST_CHANGE: f64 = 0.02;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Interval {
    pub low: f64,
    pub middle: f64,
    pub high: f64,
}

impl Interval {
    /// Of the trimmed mean, after Tukey and McLaughlin. It is one of `claims` intervals that share
    /// the risk, and reaches 0 if its middle is nearer to that than `least`.
    pub fn of(values: &[f64], claims: usize, least: f64) -> Option<Self> {
        (values.len() >= LEAST_PAIRS).then_some(())?;
        let kept = trimmed(values);
        let (count, middle) = (kept.len() as f64, mean(&kept));
        let clamp = |value: &f64| value.clamp(kept[0], kept[kept.len() - 1]);
        let clamped = Vec::from_iter(values.iter().map(clamp));
        let center = mean(&clamped);
        let squares: f64 = clamped.iter().map(|value| (value - center).powi(2)).sum();
        let tail = RISK / LOOKS / claims.max(1) as f64 / 2.0;
        let error = (squares / count / (count - 1.0)).sqrt();
        let radius = distrs::StudentsT::ppf(1.0 - tail, count - 1.0) * error;
        let reached = if middle.abs() < least { 0.0 } else { middle };
        Some(Self {
            low: (middle - radius).min(reached),
            middle,
            high: (middle + radius).max(reached),
        })
    }

    pub fn map(self, rising: impl Fn(f64) -> f64) -> Self {
        Self {
            low: rising(self.low),
            middle: rising(self.middle),
            high: rising(self.high),
        }
    }
}

/// In order.
fn trimmed(values: &[f64]) -> Vec<f64> {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let cut = (values.len() as f64 * TRIMMED) as usize;
    sorted[cut..values.len() - cut].to_vec()
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

pub fn typical(values: &[f64]) -> f64 {
    mean(&trimmed(values))
}

pub const ORIGINAL: usize = 0;
pub const CHANGED: usize = 1;

pub struct Series {
    /// The seconds of the original program and of the changed one.
    pub pairs: Vec<[f64; 2]>,
    /// How many series share the risk.
    claims: usize,
    coin: fastrand::Rng,
}

impl Series {
    pub fn among(claims: usize) -> Self {
        Self {
            pairs: Vec::new(),
            claims,
            coin: fastrand::Rng::new(),
        }
    }

    /// Runs each side once. A coin decides the order, so that no drift or rhythm of the machine favours one.
    pub fn extend<E>(&mut self, mut run: impl FnMut(usize) -> Result<f64, E>) -> Result<(), E> {
        let (first, mut pair) = (self.coin.usize(..2), [0.0; 2]);
        for side in [first, 1 - first] {
            pair[side] = run(side)?;
        }
        self.pairs.push(pair);
        Ok(())
    }

    pub fn typical_seconds(&self, side: usize) -> f64 {
        typical(&Vec::from_iter(self.pairs.iter().map(|pair| pair[side])))
    }

    /// The original's time over the changed one's.
    pub fn speedup(&self) -> Option<Interval> {
        let gain = |pair: &[f64; 2]| (pair[ORIGINAL] / pair[CHANGED]).ln();
        let gains = Vec::from_iter(self.pairs.iter().map(gain));
        Some(Interval::of(&gains, self.claims, LEAST_CHANGE)?.map(f64::exp))
    }

    pub fn outcome(&self) -> Outcome {
        match self.speedup() {
            Some(speedup) if speedup.low > 1.0 => Outcome::Faster,
            Some(speedup) if speedup.high < 1.0 => Outcome::Slower,
            Some(speedup) if speedup.high.max(1.0 / speedup.low) <= 1.0 + MARGIN => Outcome::Same,
            _ => Outcome::Undecided,
        }
    }

    /// Whether the change is known not to help, though it may be open whether it harms.
    pub fn rules_out_gain(&self) -> bool {
        let is_small = |speedup: Interval| speedup.low <= 1.0 && speedup.high <= 1.0 + MARGIN;
        self.pairs.len() >= ENOUGH_PAIRS && self.speedup().is_some_and(is_small)
    }

    pub fn is_settled(&self) -> bool {
        self.pairs.len() >= ENOUGH_PAIRS && self.outcome() != Outcome::Undecided
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A machine whose speed wanders, and on which other work now and then holds up a run.
    struct Machine {
        chance: fastrand::Rng,
        /// The standard deviation of a run's logarithm, without the hold-ups.
        noise: f64,
        drift: f64,
    }

    /// Two runs on it differ by 12%.
    const NOISY: f64 = 0.07;
    const QUIET: f64 = 0.005;
    /// What fits into the default limit of `compare`, with runs of a second.
    const PAIRS: usize = 55;

    impl Machine {
        fn new(noise: f64) -> Self {
            Self {
                chance: fastrand::Rng::with_seed(1),
                noise,
                drift: 0.0,
            }
        }

        fn normal(&mut self) -> f64 {
            let radius = (-2.0 * (1.0 - self.chance.f64()).ln()).sqrt();
            radius * (std::f64::consts::TAU * self.chance.f64()).cos()
        }

        fn run(&mut self, seconds: f64) -> f64 {
            self.drift = 0.95 * self.drift + 0.4 * self.noise * self.normal();
            let is_held_up = self.chance.f64() < 0.05;
            let hold_up = f64::from(is_held_up) * 5.0 * self.noise * self.chance.f64();
            seconds * (self.drift + self.noise * self.normal() + hold_up).exp()
        }

        fn series(&mut self, slowdown: f64, claims: usize, most_pairs: usize) -> Series {
            let mut series = Series {
                coin: self.chance.fork(),
                ..Series::among(claims)
            };
            while !series.is_settled() && series.pairs.len() < most_pairs {
                let run = |side: usize| Ok::<_, ()>(self.run([1.0, slowdown][side]));
                series.extend(run).unwrap();
            }
            series
        }

        fn tries(mut self, count: usize, slowdown: f64, most_pairs: usize) -> Vec<Series> {
            Vec::from_iter((0..count).map(|_| self.series(slowdown, 1, most_pairs)))
        }
    }

    fn percent(tries: &[Series], holds: impl Fn(&Series) -> bool) -> f64 {
        100.0 * tries.iter().filter(|series| holds(series)).count() as f64 / tries.len() as f64
    }

    fn claims_a_change(series: &Series) -> bool {
        matches!(series.outcome(), Outcome::Faster | Outcome::Slower)
    }

    fn mean_pairs(tries: &[Series]) -> f64 {
        mean(&Vec::from_iter(
            tries.iter().map(|it| it.pairs.len() as f64),
        ))
    }

    #[test]
    fn the_simulated_machine_is_as_noisy_as_a_shared_one() {
        let mut machine = Machine::new(NOISY);
        let squares = (0..5000).map(|_| (machine.run(1.0) / machine.run(1.0)).ln().powi(2));
        let deviation = mean(&Vec::from_iter(squares)).sqrt();
        assert!((0.115..0.13).contains(&deviation), "{deviation}");
    }

    #[test]
    fn stopping_early_keeps_false_claims_within_the_risk() {
        for (noise, most_pairs) in [(NOISY, PAIRS), (NOISY, 500), (0.03, 500), (QUIET, 500)] {
            let tries = Machine::new(noise).tries(1000, 1.0, most_pairs);
            let wrong = percent(&tries, claims_a_change);
            assert!(wrong <= 100.0 * RISK, "{noise}, {most_pairs}: {wrong}%");
        }
    }

    #[test]
    fn many_experiments_share_the_risk() {
        let mut machine = Machine::new(NOISY);
        let mut command = || (0..8).any(|_| claims_a_change(&machine.series(1.0, 8, 20)));
        let wrong = (0..300).filter(|_| command()).count();
        assert!(wrong as f64 <= 300.0 * RISK, "{wrong}");
    }

    #[test]
    fn a_tenth_slower_is_caught_on_a_noisy_machine() {
        let tries = Machine::new(NOISY).tries(1000, 1.1, PAIRS);
        let caught = percent(&tries, |series| series.outcome() == Outcome::Slower);
        assert!(caught >= 98.0 && mean_pairs(&tries) < 18.0, "{caught}%");
        assert_eq!(percent(&tries, |it| it.outcome() == Outcome::Same), 0.0);
    }

    #[test]
    fn a_real_gain_is_hardly_ever_ruled_out() {
        let mut tries = Machine::new(NOISY).tries(500, 1.0 / 1.1, PAIRS);
        let was_ruled_out = |series: &mut Series| {
            while !series.rules_out_gain() && series.pairs.pop().is_some() {}
            !series.pairs.is_empty()
        };
        let wrong = tries.iter_mut().map(was_ruled_out).filter(|it| *it).count();
        assert!(wrong <= 2, "{wrong}");
    }

    #[test]
    fn the_interval_holds_the_truth_where_the_series_stopped() {
        for slowdown in [0.55, 0.9, 1.1] {
            let tries = Machine::new(NOISY).tries(1000, slowdown, PAIRS);
            let holds = |it: Interval| (it.low..=it.high).contains(&(1.0 / slowdown));
            let held = percent(&tries, |series| series.speedup().is_some_and(holds));
            assert!(held >= 100.0 * (1.0 - RISK), "{slowdown}: {held}%");
        }
    }

    #[test]
    fn a_large_gain_or_a_quiet_machine_needs_few_runs() {
        for (noise, slowdown, outcome) in [
            (NOISY, 0.55, Outcome::Faster),
            (QUIET, 1.0, Outcome::Same),
            (QUIET, 1.04, Outcome::Slower),
        ] {
            let tries = Machine::new(noise).tries(200, slowdown, PAIRS);
            assert!(percent(&tries, |series| series.outcome() == outcome) >= 95.0);
            assert!(mean_pairs(&tries) < 6.0, "{}", mean_pairs(&tries));
        }
    }

    #[test]
    fn a_change_that_placement_could_make_is_none() {
        let mut series = Series::among(1);
        series.pairs = vec![[1.0, 1.01]; 10];
        assert_eq!(series.outcome(), Outcome::Same);
        series.pairs.truncate(LEAST_PAIRS - 1);
        assert_eq!(
            (series.speedup(), series.outcome()),
            (None, Outcome::Undecided)
        );
    }
}

//! Turns cycles into seconds, where the kernel tuned their period to give a number of samples a second.
//!
//! A sample then stands for the interval, with two exceptions. A thread's first samples come far
//! too soon, while the period grows. And where only user code is counted, time in the kernel
//! shortens the period instead of leaving a gap, so the cycles are divided by the CPU's full speed.

use rustc_hash::FxHashMap;

use crate::samples::Clock;

/// The CPU's full speed is the one that this part of the intervals stays below.
const FULL_SPEED_PART: f64 = 0.9;
const MIN_SPEEDS: usize = 20;
const MAX_SPEEDS: usize = 1 << 20;

pub struct Pace {
    /// In seconds.
    interval: f64,
    counts_kernel: bool,
    /// The time and the period of each thread's last sample.
    last: FxHashMap<u32, (f64, f64)>,
    samples: f64,
    /// By how many seconds the early samples fall short of their intervals.
    shortfall: f64,
    cycles: f64,
    /// Cycles a second, over intervals in which the period had settled.
    speeds: Vec<f64>,
}

impl Pace {
    pub fn new(frequency: u64, counts_kernel: bool) -> Self {
        Self {
            interval: 1.0 / frequency as f64,
            counts_kernel,
            last: FxHashMap::default(),
            samples: 0.0,
            shortfall: 0.0,
            cycles: 0.0,
            speeds: Vec::new(),
        }
    }

    pub fn add(&mut self, thread: u32, time: Option<f64>, period: f64) {
        let last = time.and_then(|time| self.last.insert(thread, (time, period)));
        // Records are in order only within one CPU.
        let gap = time
            .zip(last)
            .map(|(now, (then, _))| now - then)
            .filter(|gap| *gap >= 0.0);
        let early = gap.filter(|gap| *gap < self.interval / 2.0);
        self.samples += 1.0;
        self.shortfall += early.map_or(0.0, |gap| self.interval - gap);
        self.cycles += period;
        if let (Some(gap), Some((_, before)), None) = (gap, last, early)
            && !self.counts_kernel
            && (0.8..1.25).contains(&(period / before))
            && gap < 2.0 * self.interval
            && self.speeds.len() < MAX_SPEEDS
        {
            self.speeds.push(period / gap);
        }
    }

    pub fn clock(mut self) -> Clock {
        let position = (self.speeds.len() as f64 * FULL_SPEED_PART) as usize;
        let full_speed = (self.speeds.len() >= MIN_SPEEDS).then(|| {
            *self
                .speeds
                .select_nth_unstable_by(position, f64::total_cmp)
                .1
        });
        let per_sample = self.interval - self.shortfall / self.samples;
        match full_speed {
            Some(speed) if self.cycles / speed < per_sample * self.samples => {
                Clock::SecondsPerWeight(1.0 / speed)
            }
            _ => Clock::SecondsPerSample(per_sample),
        }
    }
}

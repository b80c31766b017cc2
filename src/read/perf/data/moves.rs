//! How often threads change their CPU.

use rustc_hash::FxHashMap;

use crate::samples::ThreadKey;

/// In less time, the moves with which a thread settles would pass for a rate.
const MIN_SECONDS: f64 = 0.5;
/// A thread's first so many samples tell its rate, and keep the memory small.
const MAX_SAMPLES: usize = 4096;

/// The time in seconds and the CPU of each thread's samples.
#[derive(Default)]
pub struct Moves(FxHashMap<ThreadKey, Vec<(f64, u32)>>);

impl Moves {
    pub fn add(&mut self, thread: ThreadKey, cpu: u32, seconds: f64) {
        let samples = self.0.entry(thread).or_default();
        if samples.len() < MAX_SAMPLES {
            samples.push((seconds, cpu));
        }
    }

    /// For the average one of these threads.
    pub fn per_second(mut self, threads: &[ThreadKey]) -> Option<f64> {
        let (mut moves, mut seconds) = (0, 0.0);
        for mut samples in threads.iter().filter_map(|thread| self.0.remove(thread)) {
            // Records are in order only within one CPU.
            samples.sort_by(|a, b| a.0.total_cmp(&b.0));
            let life = samples[samples.len() - 1].0 - samples[0].0;
            if life >= MIN_SECONDS {
                moves += samples.windows(2).filter(|it| it[0].1 != it[1].1).count();
                seconds += life;
            }
        }
        (seconds > 0.0).then(|| moves as f64 / seconds)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The thread has a sample each 10 ms. The file holds those of one CPU, and then those of the other.
    fn rate(samples: u32, stay: u32) -> Option<f64> {
        let mut moves = Moves::default();
        for cpu in 0..2 {
            for sample in (0..=samples).filter(|sample| sample / stay % 2 == cpu) {
                moves.add((0, 7), cpu, f64::from(sample) / 100.0);
                moves.add((0, 8), sample % 2, f64::from(sample) / 100.0);
            }
        }
        moves.per_second(&[(0, 7)])
    }

    #[test]
    fn moves_are_counted_in_the_order_of_time_and_for_working_threads_only() {
        assert_eq!(rate(200, 1000), Some(0.0));
        assert_eq!(rate(200, 5), Some(20.0));
        assert_eq!(rate(20, 5), None);
    }
}

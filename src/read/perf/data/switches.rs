//! When each thread was off its CPU, from the records of `perf record --switch-events`.

use rustc_hash::FxHashMap;

use super::records::Record;
use crate::samples::{OffCpu, Pauses};

const MISC_OUT: u16 = 1 << 13;
const MISC_PREEMPTED: u16 = 1 << 14;
/// The first version of Linux that sets `MISC_PREEMPTED`.
const TELLS_PREEMPTION: (u32, u32) = (4, 17);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum State {
    Blocked,
    Preempted,
    Running,
    Ended,
}

/// The states that each thread entered, with their times in nanoseconds.
#[derive(Default)]
pub struct Switches {
    threads: FxHashMap<u32, Vec<(u64, State)>>,
    has_switches: bool,
}

impl Switches {
    pub fn add(&mut self, record: &Record, thread: u32, time: u64) {
        let state = match (
            record.misc & MISC_OUT != 0,
            record.misc & MISC_PREEMPTED != 0,
        ) {
            (false, _) => State::Running,
            (true, false) => State::Blocked,
            (true, true) => State::Preempted,
        };
        self.has_switches = true;
        // A recording of whole CPUs also has their idle task.
        if thread != 0 {
            self.threads.entry(thread).or_default().push((time, state));
        }
    }

    pub fn end(&mut self, thread: u32, time: u64) {
        self.threads
            .entry(thread)
            .or_default()
            .push((time, State::Ended));
    }

    /// Records are in order only within one CPU. Call this once all are added.
    pub fn sort(&mut self) {
        self.threads
            .values_mut()
            .for_each(|states| states.sort_unstable());
    }

    /// For how many nanoseconds the thread was blocked by its first switch from `time` on.
    pub fn block_after(&self, thread: u32, time: u64) -> Option<u64> {
        let states = self.threads.get(&thread)?;
        match states[states.partition_point(|(since, _)| *since < time)..] {
            [(start, State::Blocked), (end, _), ..] => Some(end - start),
            _ => None,
        }
    }

    /// `release` is the kernel's version. An old one's preempted time would pass for blocked time.
    pub fn off_cpu(&self, release: Option<&str>) -> Option<OffCpu> {
        let tells_preemption = release
            .and_then(version)
            .is_none_or(|version| version >= TELLS_PREEMPTION);
        let pauses = |states: &[(u64, State)]| {
            let seconds = |state| {
                let stays = states.windows(2).filter(|pair| pair[0].1 == state);
                stays.map(|pair| pair[1].0 - pair[0].0).sum::<u64>() as f64 / 1e9
            };
            Pauses {
                blocked_seconds: seconds(State::Blocked),
                preempted_seconds: seconds(State::Preempted),
            }
        };
        (self.has_switches && tells_preemption).then(|| OffCpu {
            threads: self
                .threads
                .iter()
                .map(|(tid, states)| (*tid, pauses(states)))
                .collect(),
            idle_seconds: self.idle_nanoseconds() as f64 / 1e9,
        })
    }

    fn idle_nanoseconds(&self) -> u64 {
        let (mut awake, mut changes) = (0, Vec::new());
        for states in self.threads.values() {
            // A thread whose first record is not its start has run since before the first of all.
            let mut was_awake = states[0].1 != State::Running;
            awake += i64::from(was_awake);
            for &(time, state) in states {
                let is_awake = matches!(state, State::Running | State::Preempted);
                changes.push((time, i64::from(is_awake) - i64::from(was_awake)));
                was_awake = is_awake;
            }
        }
        changes.sort_unstable();
        let idle = changes.windows(2).filter(|pair| {
            awake += pair[0].1;
            awake == 0
        });
        idle.map(|pair| pair[1].0 - pair[0].0).sum()
    }
}

/// `(4, 14)` for `4.14.18-generic`.
fn version(release: &str) -> Option<(u32, u32)> {
    let mut numbers = release.split(['.', '-']).map(|number| number.parse().ok());
    numbers.next()?.zip(numbers.next()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kernel_that_does_not_tell_preemption_gives_no_blocked_time() {
        let switches = Switches {
            threads: FxHashMap::from_iter([(1, vec![(0, State::Blocked), (9, State::Running)])]),
            has_switches: true,
        };
        assert!(switches.off_cpu(Some("4.14.18-generic")).is_none());
        assert!(switches.off_cpu(Some("4.18.0-513.el8")).is_some());
    }
}

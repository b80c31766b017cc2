//! Adds up each thread's context switches. There can be millions, and they cannot be thinned.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::description::{Description, ThreadTimes};
use super::inspect::{self, Wait};
use super::system;
use crate::platform::machine::Cpus;

/// Of the threads that have ended, between one and two times this many are remembered.
const MAX_ENDED: usize = 2048;
/// A thread is inspected as its age doubles, and then this many nanoseconds apart.
const MAX_INSPECTION_GAP: u64 = 250_000_000;
/// Ordinary looks meet every longer wait, and not even quick ones meet most shorter waits.
const BRIEF_WAIT: Range<u64> = 500_000..16_000_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum State {
    Running,
    Blocked,
    Preempted,
}

#[derive(Debug, Clone, Copy)]
pub enum Step {
    Fork,
    Exec,
    Switch(State),
    Exit,
}

/// Times are in nanoseconds.
struct Thread {
    pid: u32,
    tid: u32,
    born: u64,
    state: State,
    since: u64,
    /// By `State`, up to `since`.
    spent: [u64; 3],
    /// The kernel's own count of waiting for a CPU. Unlike the switches, it sees a sleeper being woken.
    queued: u64,
    cpus: Option<Cpus>,
    /// Only for a main thread.
    environment: Option<BTreeMap<String, String>>,
    next_inspection: u64,
}

#[derive(Default)]
pub struct Threads {
    /// Each CPU has its own buffer, so steps come out of order.
    steps: Vec<(u64, (u32, u32), Step)>,
    living: FxHashMap<u32, Thread>,
    ended: Vec<Thread>,
    settled: u64,
    /// The latest time in which the run may have been suspended, as by Ctrl-Z.
    suspension: Range<u64>,
    /// For how long no thread ran within such times. That is no part of the run.
    suspended: u64,
    start: Option<u64>,
    last_step: u64,
    /// Threads that run or are ready to.
    active: usize,
    idle: u64,
    /// The nanoseconds of all waits within `BRIEF_WAIT`.
    pub brief_waits: u64,
    /// The waits that still went on at the last look, with when each began.
    waits: FxHashMap<(u32, u64), Wait>,
    look_gap: u64,
}

impl Threads {
    pub fn note(&mut self, time: u64, pid_and_tid: (u32, u32), step: Step) {
        self.steps.push((time, pid_and_tid, step));
    }

    pub fn resume(&mut self, now: u64) {
        self.suspension = self.settled..now;
        // A step of no thread ends the suspension even if all sleep on.
        self.note(now, (0, 0), Step::Switch(State::Blocked));
    }

    /// All steps before `time` have been noted.
    pub fn settle(&mut self, time: u64) {
        let mut steps = std::mem::take(&mut self.steps);
        steps.sort_by_key(|(time, ..)| *time);
        let due = steps.partition_point(|(when, ..)| *when <= time);
        for (time, (pid, tid), step) in steps.drain(..due) {
            self.apply(time.max(self.last_step), pid, tid, step);
        }
        (self.steps, self.settled) = (steps, time);
    }

    fn idle_until(&mut self, time: u64) {
        let from = self.last_step.max(self.suspension.start);
        let suspended = time.min(self.suspension.end).saturating_sub(from);
        self.idle += time - self.last_step - suspended;
        if suspended > 0 {
            self.suspended += suspended;
            self.living
                .values_mut()
                .for_each(|thread| thread.since += suspended);
        }
    }

    fn apply(&mut self, time: u64, pid: u32, tid: u32, step: Step) {
        if self.start.is_some() && self.active == 0 {
            self.idle_until(time);
        }
        self.start.get_or_insert(time);
        self.last_step = time;
        if matches!(step, Step::Fork | Step::Exec) {
            let thread = self.living.entry(tid);
            let thread = thread.or_insert_with(|| Thread::new(pid, tid, time));
            (thread.environment, thread.next_inspection) = (None, time);
        }
        let Some(thread) = self.living.get_mut(&tid) else {
            return;
        };
        let state = match step {
            Step::Fork => State::Preempted,
            Step::Exec => State::Running,
            Step::Switch(state) => state,
            Step::Exit => State::Blocked,
        };
        self.active += usize::from(state != State::Blocked);
        self.active -= usize::from(thread.state != State::Blocked);
        if thread.state == State::Blocked {
            let duration = time - thread.since;
            self.brief_waits += duration * u64::from(BRIEF_WAIT.contains(&duration));
            // One that is shorter than the gap between looks also stands for those that no look met.
            if let Some(wait) = self.waits.get_mut(&(tid, thread.since)) {
                wait.nanoseconds +=
                    time.saturating_sub(wait.last_seen) + self.look_gap.saturating_sub(duration);
            }
        }
        thread.spent = thread.spent_until(time);
        (thread.state, thread.since) = (state, time);
        if let Step::Exit = step {
            self.ended.extend(self.living.remove(&tid));
            if self.ended.len() > 2 * MAX_ENDED {
                self.ended
                    .sort_by_key(|thread| std::cmp::Reverse(thread.since - thread.born));
                self.ended.truncate(MAX_ENDED);
            }
        }
    }

    /// Finds where each blocked thread waits; its switches tell for how long. Gives the waits that are over.
    /// `gap` is the mean time between looks.
    pub fn look(&mut self, now: u64, gap: u64, stack_bytes: usize) -> Vec<Wait> {
        self.look_gap = gap;
        let mut earlier = std::mem::take(&mut self.waits);
        for thread in self.living.values_mut() {
            if thread.next_inspection <= now {
                thread.inspect(now);
            }
            let key = (thread.tid, thread.since);
            let find = || Wait::of(thread.pid, thread.tid, stack_bytes);
            if thread.state == State::Blocked
                && let Some(mut wait) = earlier.remove(&key).or_else(find)
            {
                wait.nanoseconds += now.saturating_sub(wait.last_seen.max(thread.since));
                wait.last_seen = now;
                self.waits.insert(key, wait);
            }
        }
        earlier.into_values().collect()
    }

    pub fn current_waits(&mut self) -> impl Iterator<Item = &mut Wait> {
        self.waits.values_mut()
    }

    /// Up to `now`, or to the last step if the program has ended.
    pub fn describe(&self, now: Option<u64>, description: &mut Description) {
        let Some(start) = self.start else { return };
        let end = now.unwrap_or(0).max(self.last_step);
        let still_idle = u64::from(self.active == 0) * (end - self.last_step);
        description.wall_seconds = seconds(end - start - self.suspended);
        let has_processes = self.living.values().any(|thread| thread.pid == thread.tid);
        // The record of an exit can be among the lost ones.
        description.is_outlived = now.is_none() && has_processes && description.lost_records == 0;
        description.idle_seconds = seconds(self.idle + still_idle);
        let living = self.living.values().map(|thread| (thread, end));
        let all = living.chain(self.ended.iter().map(|thread| (thread, thread.since)));
        let times = all.clone().map(|(thread, end)| thread.times(start, end));
        description.threads = times.collect();
        description.threads.sort_by_key(|thread| thread.tid);

        let mut busy = FxHashMap::<u32, f64>::default();
        for thread in &description.threads {
            *busy.entry(thread.pid).or_default() += thread.running_seconds;
        }
        let environments =
            all.filter_map(|(thread, _)| Some((busy[&thread.pid], thread.environment.as_ref()?)));
        if let Some((_, environment)) = environments.max_by(|a, b| a.0.total_cmp(&b.0)) {
            description.environment.clone_from(environment);
        }
    }
}

impl Thread {
    fn new(pid: u32, tid: u32, time: u64) -> Self {
        Self {
            pid,
            tid,
            born: time,
            state: State::Blocked,
            since: time,
            spent: [0; 3],
            queued: 0,
            cpus: None,
            environment: None,
            next_inspection: time,
        }
    }

    fn spent_until(&self, time: u64) -> [u64; 3] {
        let mut spent = self.spent;
        spent[self.state as usize] += time - self.since;
        spent
    }

    /// A thread that has just ended answers nothing, and keeps what was known.
    fn inspect(&mut self, now: u64) {
        self.cpus = system::allowed_cpus(self.tid).or(self.cpus.take());
        self.queued = inspect::queued_nanoseconds(self.tid).unwrap_or(self.queued);
        if self.pid == self.tid && self.environment.is_none() {
            self.environment = inspect::environment(self.pid);
        }
        self.next_inspection = now + now.saturating_sub(self.born).min(MAX_INSPECTION_GAP);
    }

    fn times(&self, start: u64, end: u64) -> ThreadTimes {
        let [running, blocked, preempted] = self.spent_until(end);
        let woken = self.queued.saturating_sub(preempted).min(blocked);
        ThreadTimes {
            pid: self.pid,
            tid: self.tid,
            start_seconds: seconds(self.born - start),
            running_seconds: seconds(running),
            blocked_seconds: seconds(blocked - woken),
            preempted_seconds: seconds(preempted + woken),
            cpus: self.cpus.clone(),
        }
    }
}

fn seconds(nanoseconds: u64) -> f64 {
    nanoseconds as f64 / 1e9
}

#[cfg(test)]
mod tests {
    use super::State::*;
    use super::Step::*;
    use super::*;

    #[test]
    fn steps_from_several_cpus_add_up_to_each_threads_life() {
        #[rustfmt::skip]
        let steps = [
            (10, 1, Exec), (11, 2, Fork), (12, 1, Switch(Blocked)), (19, 1, Switch(Running)), (20, 1, Exit),
            (13, 2, Switch(Running)), (14, 2, Switch(Preempted)), (15, 2, Switch(Running)), (16, 2, Exit),
        ];
        let mut threads = Threads::default();
        for (second, tid, step) in steps {
            threads.note(second * 1_000_000_000, (1, tid), step);
        }
        let mut description = Description::default();
        let mut until = |second: u64, is_over: bool| {
            let time = second * 1_000_000_000;
            threads.settle(time);
            threads.describe((!is_over).then_some(time), &mut description);
            let times = description.threads.iter().map(|thread| {
                let waits = [thread.blocked_seconds, thread.preempted_seconds];
                (thread.start_seconds, thread.running_seconds, waits)
            });
            let times = Vec::from_iter(times);
            (description.wall_seconds, description.idle_seconds, times)
        };
        let worker = (1.0, 2.0, [0.0, 3.0]);
        let cut = vec![(0.0, 2.0, [6.0, 0.0]), worker];
        assert_eq!(until(18, false), (8.0, 2.0, cut));
        let whole = vec![(0.0, 3.0, [7.0, 0.0]), worker];
        assert_eq!(until(25, true), (10.0, 3.0, whole));
    }

    #[test]
    fn a_suspension_is_neither_wall_time_nor_a_wait() {
        const SECOND: u64 = 1_000_000_000;
        let (mut threads, mut description) = (Threads::default(), Description::default());
        #[rustfmt::skip]
        let steps = [
            (10, Exec), (11, Switch(Blocked)), (12, Switch(Running)), (14, Switch(Blocked)), (50, Switch(Running)), (51, Exit),
        ];
        for (second, step) in steps {
            threads.note(second * SECOND, (1, 1), step);
        }
        threads.settle(13 * SECOND);
        threads.resume(50 * SECOND);
        threads.settle(52 * SECOND);
        threads.describe(None, &mut description);
        let blocked = description.threads[0].blocked_seconds;
        assert_eq!(
            [description.wall_seconds, description.idle_seconds, blocked],
            [5.0, 1.0, 1.0]
        );
    }
}

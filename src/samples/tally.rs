//! Adds up samples as they are read, so that memory follows the distinct stacks.

use std::sync::Arc;

use super::intern::{Map, Set, intern_slice};
use super::point::PointId;
use crate::profile::Metric;

/// Deeper stacks lose their outer frames. The kernel's own default limit is 127.
pub const MAX_DEPTH: usize = 1024;

pub type TaskId = u32;
pub type StackId = u32;
/// An index into the recordings of one run, such as one for each rank.
pub type RecordingId = u32;

/// A thread while it runs one program. A form of profile may give none of this.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Task {
    /// Ids and clocks mean something only within one recording.
    pub recording: RecordingId,
    pub command: Arc<str>,
    pub pid: Option<u32>,
    pub tid: Option<u32>,
}

/// One sample, or the sum of several.
#[derive(Debug, Clone, Copy, Default)]
pub struct Activity {
    pub weight: f64,
    pub samples: f64,
    /// The first and last timestamp, in seconds.
    pub span: Option<(f64, f64)>,
}

impl Activity {
    pub fn sample(weight: f64, time: Option<f64>) -> Self {
        Self {
            weight,
            samples: 1.0,
            span: time.map(|time| (time, time)),
        }
    }

    pub fn add(&mut self, other: Self) {
        self.weight += other.weight;
        self.samples += other.samples;
        self.span = match (self.span, other.span) {
            (Some(a), Some(b)) => Some((a.0.min(b.0), a.1.max(b.1))),
            (a, b) => a.or(b),
        };
    }
}

#[derive(Default)]
pub struct Tally {
    pub tasks: Map<Task, Activity>,
    /// Each has the sampled point, then its callers outwards.
    pub stacks: Set<Box<[PointId]>>,
    /// Of the event that measures time.
    pub weights: Map<(TaskId, StackId), f64>,
    /// Of each other event, by its metric.
    pub counts: Map<(Metric, TaskId, PointId), f64>,
    /// In proportion to the time for which each thread was blocked at each stack.
    pub blocked: Map<(TaskId, StackId), f64>,
}

impl Tally {
    pub fn task(&mut self, task: Task) -> TaskId {
        let entry = self.tasks.entry(task);
        let id = entry.index() as TaskId;
        entry.or_default();
        id
    }

    pub fn add(&mut self, task: TaskId, stack: &[PointId], activity: Activity) {
        let stack = self.stack(stack);
        *self.weights.entry((task, stack)).or_default() += activity.weight;
        self.tasks[task as usize].add(activity);
    }

    pub fn count(&mut self, metric: Metric, task: TaskId, point: PointId, events: f64) {
        *self.counts.entry((metric, task, point)).or_default() += events;
    }

    pub fn block(&mut self, task: TaskId, stack: &[PointId], weight: f64) {
        let stack = self.stack(stack);
        *self.blocked.entry((task, stack)).or_default() += weight;
    }

    fn stack(&mut self, points: &[PointId]) -> StackId {
        intern_slice(&mut self.stacks, &points[..points.len().min(MAX_DEPTH)])
    }

    /// Adds the time of `other`, each of whose stacks passes through `translate` once.
    pub fn absorb(&mut self, other: &Self, mut translate: impl FnMut(&[PointId]) -> Vec<PointId>) {
        let mut tasks = Vec::new();
        for (task, activity) in &other.tasks {
            let task = self.task(task.clone());
            self.tasks[task as usize].add(*activity);
            tasks.push(task);
        }
        let stacks = other
            .stacks
            .iter()
            .map(|stack| intern_slice(&mut self.stacks, &translate(stack)));
        let stacks: Vec<_> = stacks.collect();
        for (&(task, stack), weight) in &other.weights {
            *self
                .weights
                .entry((tasks[task as usize], stacks[stack as usize]))
                .or_default() += weight;
        }
    }
}

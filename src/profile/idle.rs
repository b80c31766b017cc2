//! The seconds of rows in a run whose threads slept.
//!
//! A share of the busiest thread's time is right only while all threads run. With 12 s of serial
//! code and then 20 s on eight threads, the parallel code has 93% of the samples, but not 93% of
//! the 32 s. So each row gets its mean over the threads, and the time that they slept goes to the
//! rows whose slowest thread is above that mean.

use super::{Kind, Metric, Node, Run, RunMetric};

/// With less sleep than this part of the run, the profiler's own figures stay.
const NOTABLE_IDLE: f64 = 0.02;

impl Run {
    pub(super) fn charge_idle_time(&mut self) -> Option<()> {
        let total = |metric| self.metrics.get(metric);
        let busiest = total(RunMetric::ProfiledSeconds)?;
        let average = total(RunMetric::CpuSeconds)? / total(RunMetric::Threads)?;
        let idle = Some(busiest - average).filter(|&idle| idle > NOTABLE_IDLE * busiest)?;
        let mean = |node: &Node| Some(node.metrics.get(Metric::Share)? / 100.0 * average);
        let excess = |node: &Node| {
            Some((node.metrics.get(Metric::MaxThreadSeconds)? - mean(node)?).max(0.0))
        };
        let all_excess = self
            .nodes_of(Kind::Function)
            .filter_map(excess)
            .reduce(|a, b| a + b)?;
        let charged = (idle / all_excess).min(1.0);
        for id in 0..self.nodes.len() {
            let node = &self.nodes[id];
            let as_its_parent = || {
                let parent = &self.nodes[node.parent?];
                Some(mean(node)? * parent.metrics.get(Metric::Seconds)? / mean(parent)?)
            };
            let seconds = mean(node)
                .zip(excess(node))
                .map(|(mean, excess)| mean + charged * excess);
            let seconds = seconds.or_else(as_its_parent).or(mean(node));
            self.nodes[id].metrics.set(Metric::Seconds, seconds);
        }
        Some(())
    }
}

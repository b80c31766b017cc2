//! Derives what follows from the figures a reader found, so that no reader has to.

use super::{Kind, Metric, Node, Run, RunMetric};

impl Run {
    /// Fills in metrics that others imply. A value that the reader set stays, other than
    /// the seconds of a run whose threads slept.
    /// Reading and advising both see to this.
    pub fn complete(&mut self) {
        self.complete_shares();
        self.complete_totals();
        let profiled_seconds = self.metrics.get(RunMetric::ProfiledSeconds);
        let cpu_seconds = self.metrics.get(RunMetric::CpuSeconds);
        for node in &mut self.nodes {
            let share = node.metrics.get(Metric::Share);
            node.metrics
                .fill(Metric::Seconds, part(share, profiled_seconds));
            complete_from_threads(node, cpu_seconds);
        }
        self.charge_idle_time();
        self.is_complete = true;
    }

    /// Children follow their parents, so going backwards sees every child first.
    fn complete_shares(&mut self) {
        let mut nested = vec![0.0; self.nodes.len()];
        for (id, node) in self.nodes.iter_mut().enumerate().rev() {
            let metrics = &mut node.metrics;
            let own = metrics.get(Metric::SelfShare);
            let from_children = (nested[id] > 0.0).then_some(nested[id]);
            metrics.fill(
                Metric::Share,
                own.map(|own| own + nested[id]).or(from_children),
            );
            let share = metrics.get(Metric::Share);
            if node.kind == Kind::Loop || !self.context.has_unplaced_loops {
                let rest = share.map(|share| (share - nested[id]).max(0.0));
                metrics.fill(Metric::SelfShare, rest);
            }
            if let (Some(parent), Some(share)) = (node.parent, share) {
                nested[parent] += share;
            }
        }
    }

    fn complete_totals(&mut self) {
        let largest = |metric| {
            self.nodes
                .iter()
                .filter_map(|node| node.metrics.get(metric))
                .reduce(f64::max)
        };
        let listed_threads = (!self.threads.is_empty()).then_some(self.threads.len() as f64);
        let threads = largest(Metric::Threads)
            .into_iter()
            .chain(listed_threads)
            .reduce(f64::max);
        let processes = self
            .threads
            .iter()
            .map(|thread| f64::from(thread.process + 1))
            .reduce(f64::max);
        let profiled_seconds = self.seconds_per_share().map(|ratio| ratio * 100.0);
        self.metrics.fill(RunMetric::Threads, threads);
        self.metrics.fill(RunMetric::Processes, processes);
        self.metrics
            .fill(RunMetric::ProfiledSeconds, profiled_seconds);
    }

    /// A least-squares fit, in which the many rows whose seconds round to 0 hardly count.
    fn seconds_per_share(&self) -> Option<f64> {
        let timed = |kind| {
            self.nodes_of(kind)
                .filter_map(|node| {
                    node.metrics
                        .get(Metric::Seconds)
                        .zip(node.metrics.get(Metric::Share))
                })
                .map(|(seconds, share)| (seconds * share, share * share))
                .reduce(|sum, row| (sum.0 + row.0, sum.1 + row.1))
        };
        let (seconds, share) = timed(Kind::Function).or_else(|| timed(Kind::Loop))?;
        (seconds > 0.0).then_some(seconds / share)
    }
}

fn complete_from_threads(node: &mut Node, cpu_seconds: Option<f64>) {
    let shares = node
        .per_thread
        .iter()
        .map(|&(_, share)| f64::from(share))
        .filter(|share| *share > 0.0);
    let (count, sum, max) = shares.fold((0.0, 0.0, 0.0), |(count, sum, max), share| {
        (count + 1.0, sum + share, share.max(max))
    });
    if count > 0.0 {
        node.metrics.fill(Metric::Threads, count);
        node.metrics.fill(Metric::Imbalance, max / (sum / count));
        node.metrics
            .fill(Metric::MaxThreadSeconds, part(Some(max), cpu_seconds));
    }
}

fn part(percent: Option<f64>, whole: Option<f64>) -> Option<f64> {
    Some(percent? * whole? / 100.0)
}

//! The numbers of a set of rows.

use rustc_hash::FxHashSet;

use super::table::Table;
use super::value::Row;
use crate::profile::{Metric, Node, Rank, RunMetric, Unit};

impl Table<'_> {
    /// Times and events add up, counts give the largest, and ratios a mean that is weighted by time.
    pub fn metric(&self, rows: &[Row], metric: Metric) -> Option<f64> {
        if matches!(metric, Metric::InclusiveShare | Metric::InclusiveSeconds) {
            return self.with_callees(rows, metric);
        }
        if let [row] = rows {
            return self.node(row).metrics.get(metric);
        }
        if let Some(exact) = self.over_threads(rows, metric) {
            return Some(exact);
        }
        let includes_inner_loops = metric.unit() == Unit::Events
            || matches!(
                metric,
                Metric::Share | Metric::Seconds | Metric::MaxThreadSeconds
            );
        let nodes = if includes_inner_loops {
            self.outermost_of(rows)
        } else {
            rows.iter().map(|row| self.node(row)).collect()
        };
        let known = nodes
            .iter()
            .filter_map(|node| Some((node.metrics.get(metric)?, node)));
        match metric.unit() {
            Unit::Share | Unit::Seconds if rows.is_empty() => Some(0.0),
            Unit::Share | Unit::Seconds | Unit::Events => known
                .map(|(value, _)| value)
                .reduce(|sum, value| sum + value),
            Unit::Count | Unit::Bits | Unit::Bytes => {
                known.map(|(value, _)| value).reduce(f64::max)
            }
            Unit::Percent | Unit::Ratio | Unit::Measure => {
                let weighted = known.map(|(value, node)| {
                    let weight = node
                        .metrics
                        .get(Metric::SelfShare)
                        .unwrap_or_default()
                        .max(f64::EPSILON);
                    (value * weight, weight)
                });
                weighted
                    .reduce(|a, b| (a.0 + b.0, a.1 + b.1))
                    .map(|(sum, weight)| sum / weight)
            }
        }
    }

    /// Leaves out each loop that lies inside another of the rows, whose time holds it already.
    fn outermost_of<'r>(&'r self, rows: &'r [Row]) -> Vec<&'r Node> {
        let has_loops = rows.iter().any(|row| self.node(row).parent.is_some());
        let ids: FxHashSet<_> = rows
            .iter()
            .filter_map(Row::id)
            .take_while(|_| has_loops)
            .collect();
        let is_inside = |node: &Node| {
            node.parent
                .is_some_and(|parent| self.ancestry(parent).any(|id| ids.contains(&id)))
        };
        rows.iter()
            .map(|row| self.node(row))
            .filter(|node| !is_inside(node))
            .collect()
    }

    fn over_threads(&self, rows: &[Row], metric: Metric) -> Option<f64> {
        let running = || {
            Some(
                self.thread_shares(rows)?
                    .into_iter()
                    .filter(|share| *share > 0.0)
                    .collect::<Vec<_>>(),
            )
        };
        match metric {
            Metric::Threads => Some(running()?.len() as f64),
            Metric::Imbalance => max_over_mean(&running()?),
            Metric::MaxThreadSeconds => self.thread_seconds(largest(&running()?)?),
            _ => None,
        }
    }

    /// Each thread's time in the rows, in percent of the run.
    pub fn thread_shares(&self, rows: &[Row]) -> Option<Vec<f64>> {
        let nodes = self.outermost_of(rows);
        let is_covered = |node: &&Node| {
            !node.per_thread.is_empty() || node.metrics.get(Metric::Share) == Some(0.0)
        };
        if self.run.threads.is_empty() || !nodes.iter().all(is_covered) {
            return None;
        }
        let mut shares = vec![0.0; self.run.threads.len()];
        for &(thread, share) in nodes.iter().flat_map(|node| &node.per_thread) {
            shares[thread as usize] += f64::from(share);
        }
        Some(shares)
    }

    pub fn thread_seconds(&self, share: f64) -> Option<f64> {
        Some(share * self.run.metrics.get(RunMetric::CpuSeconds)? / 100.0)
    }

    /// Runtimes start helper threads that never work; the run's thread count leaves those out.
    pub fn min_thread_seconds(&self, rows: &[Row]) -> Option<f64> {
        let mut shares = self.thread_shares(rows)?;
        shares.sort_by(|a, b| b.total_cmp(a));
        shares.truncate(self.run.metrics.get(RunMetric::Threads)? as usize);
        self.thread_seconds(*shares.last()?)
    }

    pub fn one_thread_percent(&self, rows: &[Row]) -> Option<f64> {
        let shares = self.thread_shares(rows)?;
        let (busiest, total) = (
            self.per_process(&shares, f64::max),
            shares.iter().sum::<f64>(),
        );
        (total > 0.0).then(|| 100.0 * busiest.iter().sum::<f64>() / total)
    }

    pub fn process_imbalance(&self, rows: &[Row]) -> Option<f64> {
        max_over_mean(&self.process_shares(rows)?)
    }

    /// Each process's time in the rows, in percent of the run.
    pub fn process_shares(&self, rows: &[Row]) -> Option<Vec<f64>> {
        let shares = self.thread_shares(rows)?;
        let mut threads = self.run.threads.iter().zip(&shares);
        if self.run.context.has_unplaced_threads
            && threads.any(|(thread, share)| !thread.is_main && *share > 0.0)
        {
            return None;
        }
        Some(self.per_process(&shares, |sum, share| sum + share))
    }

    pub fn slowest_rank(&self, rows: &[Row]) -> Option<Rank> {
        let ranks = self.rank_shares(rows)?.into_iter().rev();
        let (rank, share) = ranks.max_by(|a, b| a.1.total_cmp(&b.1))?;
        (share > 0.0).then_some(rank)
    }

    pub fn host_imbalance(&self, rows: &[Row]) -> Option<f64> {
        let (host, ranks) = (self.slowest_rank(rows)?.host, self.rank_shares(rows)?);
        let mean = |is_wanted: &dyn Fn(&Rank) -> bool| {
            let shares = ranks.iter().filter(|(rank, _)| is_wanted(rank));
            shares.clone().map(|(_, share)| share).sum::<f64>() / shares.count() as f64
        };
        Some(mean(&|rank| rank.host == host) / mean(&|_| true))
    }

    fn rank_shares(&self, rows: &[Row]) -> Option<Vec<(Rank, f64)>> {
        let shares = self.per_process(&self.thread_shares(rows)?, |sum, share| sum + share);
        Some(self.run.ranks.iter().copied().zip(shares).collect())
    }

    fn per_process(&self, shares: &[f64], combine: fn(f64, f64) -> f64) -> Vec<f64> {
        let mut processes = Vec::new();
        for (thread, &share) in self.run.threads.iter().zip(shares) {
            let process = thread.process as usize;
            processes.resize(processes.len().max(process + 1), 0.0);
            processes[process] = combine(processes[process], share);
        }
        processes
    }
}

fn largest(values: &[f64]) -> Option<f64> {
    values.iter().copied().reduce(f64::max)
}

fn max_over_mean(values: &[f64]) -> Option<f64> {
    let sum: f64 = values.iter().sum();
    largest(values)
        .filter(|_| sum > 0.0)
        .map(|max| max * values.len() as f64 / sum)
}

//! The time ledger: wall time times threads, split once, so that no two rules claim the same wait.

use super::eval::Evaluator;
use super::table::Table;
use super::value::{Known, Missing, Row, Rows};
use crate::expr::Entry;
use crate::profile::{Metric, RunMetric};
use crate::rule::LedgerTerms;

/// Seconds of the average thread. They add up to the wall time.
#[derive(Debug, Clone, Copy, Default)]
pub struct Ledger {
    wall: f64,
    threads: f64,
    work: f64,
    /// Work without samples.
    kernel: Option<f64>,
    serial: f64,
    uneven_ranks: f64,
    uneven_threads: f64,
    uneven_steps: f64,
    barriers: f64,
    messages: f64,
    other_overhead: f64,
    blocked: Option<f64>,
    preempted: Option<f64>,
    unexplained: f64,
    /// For how long all the serial code runs.
    serial_duration: f64,
    /// Without each rank's time, `messages` holds what may be `uneven_ranks`.
    compares_ranks: bool,
}

/// The time that no column has claimed yet. Estimates overlap, so the surer ones take first.
pub struct Unclaimed(pub f64);

impl Unclaimed {
    pub fn take(&mut self, seconds: f64) -> f64 {
        let taken = seconds.clamp(0.0, self.0);
        self.0 -= taken;
        taken
    }
}

impl Ledger {
    fn of(run: &Evaluator, terms: &LedgerTerms) -> Known<Self> {
        let (table, metric) = (run.table, |metric| run.table.run_metric(metric));
        let wall = table.wall_seconds()?;
        let threads = run.number(&terms.threads.root, &[])?.max(1.0);
        let ranks = metric(RunMetric::Processes).unwrap_or(1.0).min(threads);
        let mean = |rows: &[Row]| table.mean_seconds(rows, threads);
        let (work_rows, message_rows) =
            (run.selection(&terms.work)?, run.selection(&terms.messages)?);
        let per_thread = |kind| metric(kind).ok().map(|seconds| seconds / threads);

        let (mut serial_rows, mut parallel_rows) = (Rows::default(), Vec::new());
        if threads > ranks {
            // Without it no row is known to be serial or not, which would count as none being.
            table.slowest_seconds(&work_rows)?;
            serial_rows = run.selection(&terms.serial).unwrap_or_default();
            parallel_rows = table.without(&work_rows, &serial_rows);
        }
        let serial_duration = table.slowest_seconds(&serial_rows)?;
        // Serial functions on different threads, as in a pipeline, run at the same time.
        let idle_beside_serial = table
            .lead_seconds(&serial_rows, threads)?
            .min(serial_duration * (1.0 - ranks / threads));
        let mut busy = metric(RunMetric::ProfiledSeconds)?;
        if metric(RunMetric::Threads).is_ok_and(|all| all > threads) {
            // A first thread that is no worker runs its serial code before and after the workers.
            busy = busy.max(serial_duration + table.slowest_seconds(&parallel_rows)?);
        }

        let mut left = Unclaimed(wall);
        let work = left.take(mean(&work_rows)?);
        let kernel = per_thread(RunMetric::HiddenKernelSeconds).map(|seconds| left.take(seconds));
        let preempted = per_thread(RunMetric::PreemptedSeconds).map(|seconds| left.take(seconds));
        let all_blocked = per_thread(RunMetric::BlockedSeconds);
        let blocked = all_blocked.map(|mean| {
            // One thread that waits for a timer, a file or a lock holds up the rest, unless another computes all along.
            let stalls = run.selection(&terms.stalls).unwrap_or_default();
            let busiest = table.slowest_seconds(&work_rows).unwrap_or(wall);
            let slack = wall - busiest - preempted.unwrap_or(0.0);
            let idle = metric(RunMetric::IdleSeconds).unwrap_or(mean);
            let spinning = [&terms.waits, &terms.overhead, &terms.messages]
                .map(|term| table.slowest_seconds(&run.selection(term)?));
            let unused = idle + spinning.iter().flatten().sum::<f64>();
            left.take(
                idle.max(
                    table
                        .stalled_seconds(&stalls, &work_rows, unused)
                        .min(slack),
                ),
            )
        });
        // In the rest of their blocked time, threads wait for each other.
        let asleep = (all_blocked.unwrap_or(0.0) - blocked.unwrap_or(0.0)).max(0.0);
        let measured = [kernel, preempted, blocked].iter().flatten().sum::<f64>() + asleep;
        let unseen = left.take(wall - busy - measured);
        let other_overhead = left.take(mean(&run.selection(&terms.overhead)?)?);

        // While one thread of a rank communicates, its others are idle too.
        let in_messages = mean(&message_rows)?;
        let communicating = (in_messages * threads / ranks)
            .min(table.slowest_seconds(&message_rows).unwrap_or(f64::MAX));
        let rank_lead = match table.process_imbalance(&work_rows) {
            _ if ranks == 1.0 || communicating == 0.0 => Some(0.0),
            Some(imbalance) => Some(work * (imbalance - 1.0)),
            None if ranks == threads => Some(table.lead_seconds(&work_rows, threads)?),
            None => None,
        };
        let uneven_ranks = left.take(rank_lead.unwrap_or(0.0).min(communicating));
        // Ranks also wait in MPI for serial code that only some of them run.
        let in_own_ranks = mean(&serial_rows)? * (threads / ranks - 1.0);
        let in_other_ranks = (idle_beside_serial - in_own_ranks).max(0.0);
        let communicating = (communicating - in_other_ranks).max(uneven_ranks);
        let messages = left.take(communicating - uneven_ranks);

        let serial = left.take(idle_beside_serial);
        let mut uneven_threads = 0.0;
        if threads > ranks {
            let in_total = table.lead_seconds(&parallel_rows, threads)?;
            let in_phases =
                table.summed_leads(&run.selection(&terms.phases).unwrap_or_default(), threads);
            uneven_threads = left.take(in_total.max(in_phases) - uneven_ranks);
        }

        let explained_waits = serial + uneven_threads + (communicating - in_messages).max(0.0);
        let other_waits =
            left.take(mean(&run.selection(&terms.waits)?)? + asleep - explained_waits);
        let are_long = other_waits > 0.0 && run.holds(Some(&terms.has_long_waits));
        Ok(Self {
            wall,
            threads,
            work,
            kernel,
            serial,
            uneven_ranks,
            uneven_threads,
            uneven_steps: if are_long { other_waits } else { 0.0 },
            barriers: if are_long { 0.0 } else { other_waits },
            messages,
            other_overhead,
            blocked,
            preempted,
            unexplained: unseen + left.0,
            serial_duration,
            compares_ranks: rank_lead.is_some(),
        })
    }

    fn percent(&self, seconds: f64) -> f64 {
        100.0 * seconds / self.wall
    }
}

impl Evaluator<'_> {
    fn ledger(&self) -> Known<Ledger> {
        let table = self.table;
        *table
            .ledger
            .get_or_init(|| Ledger::of(&self.about([].into()), table.ledger_terms))
    }

    /// In percent of the wall time.
    pub fn ledger_entry(&self, entry: Entry) -> Known<f64> {
        let seconds = |pick: fn(Ledger) -> f64| self.ledger().map(pick);
        let measured = |pick: fn(Ledger) -> Option<f64>| {
            pick(self.ledger()?).ok_or(Missing("blocked_seconds"))
        };
        let by_rank = |pick: fn(Ledger) -> f64| {
            let ledger = Some(self.ledger()?).filter(|ledger| ledger.compares_ranks);
            ledger.map(pick).ok_or(Missing("process_imbalance"))
        };
        let seconds = match entry {
            Entry::Work => seconds(|l| l.work + l.kernel.unwrap_or(0.0)),
            Entry::Kernel => self
                .ledger()?
                .kernel
                .ok_or(Missing("hidden_kernel_seconds")),
            Entry::Serial => seconds(|l| l.serial),
            Entry::Uneven => by_rank(|l| l.uneven_ranks + l.uneven_threads + l.uneven_steps),
            Entry::Overhead => by_rank(|l| l.barriers + l.messages + l.other_overhead),
            Entry::Blocked => measured(|l| l.blocked),
            Entry::Preempted => measured(|l| l.preempted),
            Entry::Unexplained => seconds(|l| l.unexplained),
            Entry::UnevenRanks => by_rank(|l| l.uneven_ranks),
            Entry::UnevenThreads => seconds(|l| l.uneven_threads),
            Entry::UnevenSteps => seconds(|l| l.uneven_steps),
            Entry::Barriers => seconds(|l| l.barriers),
            Entry::Messages => by_rank(|l| l.messages),
            Entry::Waiting => {
                seconds(|l| l.serial + l.uneven_threads + l.uneven_steps + l.barriers)
            }
            Entry::Unsampled => self.table.unsampled_seconds(),
        };
        Ok(100.0 * seconds? / self.table.wall_seconds()?)
    }

    /// The rows' part of the serial waiting, by how long they run.
    pub fn serial_wait(&self, rows: &[Row]) -> Known<f64> {
        let (ledger, table) = (self.ledger()?, self.table);
        let serial_rows = self
            .selection(&table.ledger_terms.serial)
            .unwrap_or_default();
        let duration =
            table.slowest_seconds(&table.without(rows, &table.without(rows, &serial_rows)))?;
        let part = duration / ledger.serial_duration.max(f64::MIN_POSITIVE);
        Ok(ledger.percent(ledger.serial * part.min(1.0)))
    }

    /// The rows' part of the waiting for the slowest thread.
    pub fn uneven_wait(&self, rows: &[Row]) -> Known<f64> {
        let ledger = self.ledger()?;
        let leads = self.table.summed_leads(rows, ledger.threads);
        Ok(ledger.percent(leads.min(ledger.uneven_threads)))
    }
}

impl Table<'_> {
    fn run_metric(&self, metric: RunMetric) -> Known<f64> {
        self.run.metrics.get(metric).ok_or(Missing(metric.name()))
    }

    pub fn wall_seconds(&self) -> Known<f64> {
        let wall = self.run.wall_seconds().filter(|wall| *wall > 0.0);
        wall.ok_or(Missing("wall_seconds"))
    }

    fn unsampled_seconds(&self) -> Known<f64> {
        let wall = self.run_metric(RunMetric::WallSeconds)?;
        Ok((wall - self.run_metric(RunMetric::ProfiledSeconds)?).max(0.0))
    }

    /// For how long the rows hold up their slowest thread, in percent of the wall time.
    pub fn wall_share(&self, rows: &[Row]) -> Known<f64> {
        Ok((100.0 * self.slowest_seconds(rows)? / self.wall_seconds()?).min(100.0))
    }

    /// The percentage of the wall time that a percentage of the samples in `rows` stands for.
    /// It is smaller where the program sleeps, or where only some of its threads are awake.
    pub fn in_wall_time(&self, percent: f64, rows: &[Row]) -> f64 {
        let metric = |metric| self.run.metrics.get(metric);
        let (Ok(wall), Some(profiled)) = (self.wall_seconds(), metric(RunMetric::ProfiledSeconds))
        else {
            return percent;
        };
        let cpus = metric(RunMetric::Cpus).filter(|cpus| metric(RunMetric::Threads) > Some(*cpus));
        let busy = match cpus.zip(metric(RunMetric::CpuSeconds)) {
            // Such threads take turns, so none of them shows for how long the program was busy.
            Some((cpus, cpu_seconds)) => profiled.max(cpu_seconds / cpus),
            None => {
                let slowest = self.metric(rows, Metric::MaxThreadSeconds);
                let share = self.metric(rows, Metric::Share);
                // Where each step starts new threads, one thread shows only one step.
                let at_once = self.run.context.most_threads_at_once.map(f64::from);
                let teams = metric(RunMetric::Threads).zip(at_once);
                let teams = teams.map_or(1.0, |(all, at_once)| (all / at_once).floor().max(1.0));
                let by_teams = metric(RunMetric::CpuSeconds).zip(at_once);
                let profiled = by_teams.map_or(profiled, |(seconds, at_once)| {
                    profiled.max(seconds / at_once)
                });
                let by_rows = slowest
                    .zip(share)
                    .map(|(seconds, share)| 100.0 * teams * seconds / share);
                by_rows
                    .filter(|busy| *busy > 0.0)
                    .map_or(profiled, |busy| busy.min(profiled))
            }
        };
        percent * (busy / wall).min(1.0)
    }

    fn slowest_seconds(&self, rows: &[Row]) -> Known<f64> {
        let slowest = match rows {
            [] => Some(0.0),
            _ => self.metric(rows, Metric::MaxThreadSeconds),
        };
        slowest.ok_or(Missing(Metric::MaxThreadSeconds.name()))
    }

    /// The busiest thread sets the pace. Any other, such as one that ticks in the background, can only
    /// be the cause of the `unused` seconds in which the rest slept or spun.
    fn stalled_seconds(&self, stalls: &[Row], work: &[Row], unused: f64) -> f64 {
        let of_busiest = || {
            let threads = self
                .thread_shares(work)?
                .into_iter()
                .zip(self.thread_shares(stalls)?);
            let (_, share) = threads.max_by(|a, b| a.0.total_cmp(&b.0))?;
            Some(share / 100.0 * self.run.metrics.get(RunMetric::CpuSeconds)?)
        };
        let longest = self.slowest_seconds(stalls).unwrap_or(0.0);
        longest.min(unused).max(of_busiest().unwrap_or(0.0))
    }

    fn mean_seconds(&self, rows: &[Row], threads: f64) -> Known<f64> {
        let cpu_seconds = self.run.metrics.get(RunMetric::CpuSeconds);
        let shared_out = self.metric(rows, Metric::Share).zip(cpu_seconds);
        shared_out
            .map(|(share, cpu_seconds)| share / 100.0 * cpu_seconds / threads)
            .or_else(|| self.metric(rows, Metric::Seconds))
            .ok_or(Missing(Metric::Seconds.name()))
    }

    /// How much longer the slowest thread spends in the rows than the average one.
    fn lead_seconds(&self, rows: &[Row], threads: f64) -> Known<f64> {
        Ok((self.slowest_seconds(rows)? - self.mean_seconds(rows, threads)?).max(0.0))
    }

    /// The same if the threads meet at a barrier after each row.
    fn summed_leads(&self, rows: &[Row], threads: f64) -> f64 {
        let leads = rows.chunks(1).map(|row| self.lead_seconds(row, threads));
        leads.flatten().fold(0.0, |sum, lead| sum + lead)
    }

    fn without(&self, rows: &[Row], others: &[Row]) -> Vec<Row> {
        let others: rustc_hash::FxHashSet<_> = others.iter().map(Row::id).collect();
        let kept = rows.iter().filter(|row| !others.contains(&row.id()));
        kept.cloned().collect()
    }
}

//! What each of a recording's events is read for.

use super::attribute::Attribute;
use super::header::Header;
use crate::Result;
use crate::profile::Metric;
use crate::read::perf::event::{self, COUNTERS, TURNS_WARNING, TimeEvent};
use crate::read::unsupported;
use crate::samples::intern::Set;
use crate::samples::{Facts, no_samples};

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Time,
    /// With the factor that makes up for the time in which the event had no counter.
    Count(Metric, f64),
    /// A sample's period is the time for which its thread was blocked.
    Blocked,
    /// A sample is taken as its thread leaves the CPU.
    Switch,
    Unread,
}

pub struct Roles {
    /// For each event of the header.
    pub of_event: Vec<Role>,
    pub time: TimeEvent,
    /// Whether events may have had a counter for only an unknown part of the time.
    pub take_turns: bool,
    /// What follows from them, all but the clock.
    pub facts: Facts,
}

impl Roles {
    /// `sampled` are the events that have samples of their own.
    pub fn choose(header: &Header, sampled: &Set<usize>) -> Result<Self> {
        let names_of = |events: &[usize]| -> Vec<_> {
            events
                .iter()
                .map(|&event| header.event_name(event))
                .collect()
        };
        let all = 0..header.events.len();
        let with_samples: Vec<_> = all
            .clone()
            .filter(|event| sampled.contains(event))
            .collect();
        if with_samples.is_empty() {
            let only_counts = !all.is_empty() && header.events.iter().all(Attribute::is_unsampled);
            return Err(if only_counts {
                unsupported::perf_stat_record()
            } else {
                no_samples()
            });
        }
        let time = TimeEvent::among(&names_of(&with_samples))?;
        let mut of_event = vec![Role::Unread; header.events.len()];
        for &position in &time.positions {
            of_event[with_samples[position]] = Role::Time;
        }

        let has_groups = with_samples
            .iter()
            .any(|&event| header.events[event].reads_group());
        let with_counts: Vec<_> = all
            .filter(|event| has_groups || sampled.contains(event))
            .collect();
        let time_counts_kernel = time
            .positions
            .iter()
            .any(|&position| header.events[with_samples[position]].counts_kernel());
        let mut facts = Facts {
            counts_kernel: Some(time_counts_kernel),
            ..Facts::default()
        };
        let take_turns = take_turns(header);
        let is_measured = |metric: Metric| !take_turns || metric == Metric::PageFaults;
        for (metric, counters) in COUNTERS
            .into_iter()
            .filter(|&(metric, _)| is_measured(metric))
        {
            let counts_kernel = if counters.contains(&&*time.counter) {
                facts.weight_metric = Some(metric);
                time_counts_kernel
            } else {
                let mut is_in_kernel = false;
                for position in event::distinct(&names_of(&with_counts), |name| {
                    event::counts(name, counters)
                }) {
                    let event = with_counts[position];
                    of_event[event] = Role::Count(metric, scale(header, event).unwrap_or(1.0));
                    is_in_kernel |= header.events[event].counts_kernel();
                }
                is_in_kernel
            };
            facts
                .user_metrics
                .extend((!counts_kernel).then_some(metric));
        }
        for &event in &with_samples {
            match header.event_name(event) {
                "blocked-time" | "blocked-time:u" => of_event[event] = Role::Blocked,
                "context-switches" | "sched:sched_switch" => of_event[event] = Role::Switch,
                _ => {}
            }
        }
        let unread = with_samples
            .iter()
            .filter(|&&event| of_event[event] == Role::Unread);
        let unread = names_of(&unread.copied().collect::<Vec<_>>());
        facts
            .warnings
            .extend(event::left_out(&time.counter, &unread));
        facts
            .warnings
            .extend(take_turns.then(|| TURNS_WARNING.into()));
        Ok(Self {
            of_event,
            time,
            take_turns,
            facts,
        })
    }
}

/// Our own recordings say for how long each event was counted.
fn take_turns(header: &Header) -> bool {
    const INSTRUCTIONS: (u32, u32) = (0, 1);
    let events = header
        .events
        .iter()
        .filter_map(|event| event.hardware_event)
        .filter(|event| *event != INSTRUCTIONS);
    header.description.is_none() && event::take_turns(events)
}

fn scale(header: &Header, event: usize) -> Option<f64> {
    let seconds = &header.description.as_ref()?.counted_seconds;
    let name = header.event_name(event).split(':').next()?;
    Some(seconds.get("cpu-clock")? / seconds.get(name)?)
        .filter(|scale| scale.is_finite() && *scale > 1.0)
}

//! What each of a recording's events is read for.

use super::header::Header;
use crate::Result;
use crate::profile::Metric;
use crate::read::perf::event::{self, COUNTERS, TimeEvent};
use crate::samples::intern::Set;
use crate::samples::{Facts, no_samples};

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Time,
    Count(Metric),
    Unread,
}

pub struct Roles {
    /// For each event of the header.
    pub of_event: Vec<Role>,
    pub time: TimeEvent,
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
            return Err(no_samples());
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
        let counts_kernel = |role, of_event: &[Role]| {
            let mut events = header.events.iter().zip(of_event);
            events.any(|(event, its)| *its == role && event.counts_kernel())
        };
        let mut facts = Facts {
            counts_kernel: Some(counts_kernel(Role::Time, &of_event)),
            ..Facts::default()
        };
        for (metric, counters) in COUNTERS {
            let role = if counters.contains(&&*time.counter) {
                facts.weight_metric = Some(metric);
                Role::Time
            } else {
                for position in event::distinct(&names_of(&with_counts), |name| {
                    event::counts(name, counters)
                }) {
                    of_event[with_counts[position]] = Role::Count(metric);
                }
                Role::Count(metric)
            };
            facts
                .user_metrics
                .extend((!counts_kernel(role, &of_event)).then_some(metric));
        }
        let unread = with_samples
            .iter()
            .filter(|&&event| of_event[event] == Role::Unread);
        let unread = names_of(&unread.copied().collect::<Vec<_>>());
        facts
            .warnings
            .extend(event::left_out(&time.counter, &unread));
        Ok(Self {
            of_event,
            time,
            facts,
        })
    }
}

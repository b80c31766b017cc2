//! Which of a recording's events measures time, going by perf's names for them.

use std::hash::Hash;

use crate::profile::Metric;
use crate::samples::Facts;
use crate::samples::intern::Set;
use crate::{Error, Result};

const CLOCKS: [&str; 2] = ["cpu-clock", "task-clock"];
const CYCLES: [&str; 4] = ["cycles", "cpu-cycles", "cpu_cycles", "ref-cycles"];
pub const COUNTERS: [(Metric, &[&str]); 5] = [
    (Metric::Cycles, &["cycles", "cpu-cycles", "cpu_cycles"]),
    (
        Metric::RetiredInstructions,
        &["instructions", "inst_retired"],
    ),
    (
        Metric::BranchMisses,
        &["branch-misses", "br_mis_pred_retired"],
    ),
    (Metric::CacheMisses, &["cache-misses"]),
    (Metric::PageFaults, &["page-faults", "faults"]),
];
/// Many Intel CPUs have no more, besides one for instructions and one that the kernel's watchdog keeps.
const SURE_COUNTERS: usize = 4;
pub const TURNS_WARNING: &str = "More events were recorded than a CPU is sure to count at once, so their \
    counts, and seconds that follow from cycles, are unknown. Record at most four hardware events besides `instructions`.";
const MODIFIERS: &str = "ukhIGHpPSDWebR";

/// The event whose samples are read.
pub struct TimeEvent {
    pub counter: String,
    names: Vec<String>,
    /// Where those stand among the names that it was chosen from.
    pub positions: Vec<usize>,
    /// Whether it counts in the kernel too, going by its modifiers.
    pub counts_kernel: bool,
    pub warning: Option<String>,
}

impl TimeEvent {
    /// Takes the first that measures time. Shares of any other would pass for time and mislead.
    pub fn among(names: &[&str]) -> Result<Self> {
        let Some(counter) = names.iter().find_map(|name| time_counter(name)) else {
            let message = format!("the samples count {}, not time", listed(names));
            return Err(Error::new(message).advise(
                "Record with perf's default event, or add `-e cycles` or `-e cpu-clock`.",
            ));
        };
        let positions = distinct(names, |name| time_counter(name) == Some(counter));
        let read: Vec<_> = positions.iter().map(|&position| names[position]).collect();
        let others = (0..names.len()).filter(|position| !positions.contains(position));
        let others: Vec<_> = others.map(|position| names[position]).collect();
        Ok(Self {
            counter: counter.to_owned(),
            names: read.iter().map(ToString::to_string).collect(),
            counts_kernel: !read.iter().all(|name| only_mode(name) == Some('u')),
            warning: left_out(counter, &others),
            positions,
        })
    }

    pub fn includes(&self, name: &str) -> bool {
        self.names.iter().any(|read| read == name)
    }

    /// What the choice of this event says about the run.
    pub fn facts(&self) -> Facts {
        Facts {
            counts_kernel: Some(self.counts_kernel),
            warnings: self.warning.iter().cloned().collect(),
            ..Facts::default()
        }
    }

    /// Whether its periods are nanoseconds.
    pub fn is_clock(&self) -> bool {
        CLOCKS.contains(&self.counter.as_str())
    }
}

/// Says that the `others` were not read.
pub fn left_out(time_counter: &str, others: &[&str]) -> Option<String> {
    (!others.is_empty()).then(|| {
        format!(
            "Shares come from the event `{time_counter}`; samples of {} were left out.",
            listed(others)
        )
    })
}

/// Whether these events, each of which needs a counter of the CPU, may have shared them.
pub fn take_turns<T: Hash + Eq>(events: impl Iterator<Item = T>) -> bool {
    Set::from_iter(events).len() > SURE_COUNTERS
}

/// Going by its name alone.
pub fn may_need_counter(name: &str) -> bool {
    // A hybrid CPU lists each event again for its small cores.
    !counts(name, &["instructions", "page-faults", "faults", "cpu_atom"])
}

/// The positions of the wanted events, without those that count again what an earlier one does.
pub fn distinct(names: &[&str], is_wanted: impl Fn(&str) -> bool) -> Vec<usize> {
    let mut positions: Vec<usize> = Vec::new();
    for (position, name) in names.iter().enumerate().filter(|(_, name)| is_wanted(name)) {
        if positions
            .iter()
            .all(|&earlier| are_disjoint(names[earlier], name))
        {
            positions.push(position);
        }
    }
    positions
}

/// Whether the event counts one of `counters`, whatever its unit and modifiers.
pub fn counts(name: &str, counters: &[&str]) -> bool {
    words(name).any(|word| counters.contains(&word))
}

pub fn measures_time(name: &str) -> bool {
    time_counter(name).is_some()
}

fn time_counter(name: &str) -> Option<&str> {
    words(name).find(|word| {
        let word = word.to_ascii_lowercase();
        CLOCKS.contains(&&*word)
            || CYCLES.contains(&&*word)
            || word.starts_with("cpu_clk_unhalted.")
    })
}

/// Whether two events count different parts of the run: `:u` and `:k`, or, on a hybrid CPU,
/// `cpu_core/cycles/` and `cpu_atom/cycles/`.
fn are_disjoint(a: &str, b: &str) -> bool {
    let is_counter =
        |word| measures_time(word) || COUNTERS.iter().any(|(_, names)| names.contains(&word));
    let cores = |name| Some(str::split_once(name, '/')?.0).filter(|unit| !is_counter(unit));
    cores(a).zip(cores(b)).is_some_and(|(a, b)| a != b)
        || only_mode(a).zip(only_mode(b)).is_some_and(|(a, b)| a != b)
}

/// `u` or `k`, if the modifiers keep the event to user or kernel code.
fn only_mode(name: &str) -> Option<char> {
    let mut modifiers = words(name)
        .skip(1)
        .filter(|word| word.chars().all(|c| MODIFIERS.contains(c)));
    modifiers.find_map(|word| match (word.contains('u'), word.contains('k')) {
        (true, false) => Some('u'),
        (false, true) => Some('k'),
        _ => None,
    })
}

fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split(['/', ':', ',', ' '])
}

fn listed(names: &[&str]) -> String {
    let mut shown: Vec<_> = names
        .iter()
        .take(3)
        .map(|name| format!("`{name:.60}`"))
        .collect();
    if names.len() > shown.len() {
        shown.push("others".into());
    }
    shown.join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn modifiers_tell_whether_the_kernel_was_sampled() {
        for (name, counts_kernel) in [
            ("cycles", true),
            ("cpu-clock:pppH", true),
            ("cycles:uk", true),
            ("cpu/cycles/P", true),
            ("cycles:Pu", false),
            ("cpu_core/cycles/u", false),
            ("cpu-clock/period=1000/u", false),
        ] {
            assert_eq!(
                TimeEvent::among(&[name]).unwrap().counts_kernel,
                counts_kernel,
                "{name}"
            );
        }
    }

    #[test]
    fn both_kinds_of_core_are_one_event() {
        let event = TimeEvent::among(&["cpu_atom/cycles/P", "cpu_core/cycles/P"]).unwrap();
        assert!(event.includes("cpu_core/cycles/P") && event.warning.is_none());
        assert!(!event.includes("stalled-cycles-frontend"));
    }

    #[test]
    fn no_time_is_counted_twice() {
        for (first, is_second_read) in [("cycles", false), ("cycles:k", true)] {
            let event = TimeEvent::among(&[first, "cycles:u"]).unwrap();
            assert!(event.includes(first));
            assert_eq!(event.includes("cycles:u"), is_second_read, "{first}");
        }
    }
}

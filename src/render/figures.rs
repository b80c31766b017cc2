//! Figures and drawings that are the same on the page and on a terminal.

use crate::advice::{Bars, Example, ListedLine, RunSummary};
use crate::wording::{measure, number, one_line, seconds};

const BAR_WIDTH: usize = 20;
/// More threads or ranks than this share a bar.
const MAX_BARS: usize = 32;
/// A smaller share would be written as 0.0%.
const LEAST_SHARE: f64 = 0.05;
const SHORT_EXAMPLE_LINES: usize = 4;

/// What is known of how a run was made, as plain text.
pub fn conditions(run: &RunSummary) -> Vec<String> {
    let threads = match run.threads {
        _ if run.is_one_thread => Some("one thread's profile".to_owned()),
        Some(1) => Some("1 thread".to_owned()),
        count => count.map(|count| format!("{count} threads")),
    };
    let workers = match (threads, run.processes) {
        (Some(threads), Some(count @ 2..)) => Some(format!("{threads} in {count} processes")),
        (None, Some(count @ 2..)) => Some(format!("{count} processes")),
        (threads, _) => threads,
    };
    let busy = (run.busy_cores).map(|cores| format!("{} cores busy", measure(cores)));
    let all = [workers, busy, run.compiler.clone(), run.cpu.clone()];
    all.into_iter().flatten().collect()
}

/// Any share is seen, however small.
pub fn bar(percent: f64) -> String {
    bar_within(percent, BAR_WIDTH)
}

pub fn bar_within(percent: f64, width: usize) -> String {
    let length = percent.clamp(0.0, 100.0) / 100.0 * width as f64;
    let eighths = (length * 8.0).round().max(1.0) as usize;
    "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8]
}

/// A count that was estimated from samples, whose last digits mean nothing.
pub fn rough(count: f64) -> String {
    match count {
        1e9.. => format!("{} billion", measure(count / 1e9)),
        999_500.0.. => format!("{} million", measure(count / 1e6)),
        1e4.. => format!("{:.0},000", count / 1e3),
        _ => number(count),
    }
}

/// Such an example would draw the eye from the user's own lines.
pub fn is_long(example: &Example) -> bool {
    example.before.lines().count() + example.after.lines().count() > SHORT_EXAMPLE_LINES
}

/// Lines such as `42.0%  17 > x += y;`, in which `>` marks the location among its context.
/// The numbers also keep a line of source from starting a workflow command.
pub fn listing(lines: &[ListedLine], end_line: u32) -> Vec<String> {
    let share = |line: &ListedLine| line.share_percent.filter(|share| *share >= LEAST_SHARE);
    let shares = lines
        .iter()
        .map(|line| share(line).map(|it| format!("{it:.1}%  ")));
    let shares: Vec<_> = shares.map(Option::unwrap_or_default).collect();
    let share_width = shares.iter().map(String::len).max().unwrap_or(0);
    let last = lines.last().map_or(end_line, |line| line.number);
    let number_width = last.to_string().len();
    let filled = lines.iter().filter(|line| !line.text.is_empty());
    let margin = filled.map(|line| line.text.bytes().take_while(|byte| *byte == b' ').count());
    let margin = margin.min().unwrap_or(0);

    let gap = format!("{:1$}...", "", share_width + number_width + 3);
    let mut rows = Vec::new();
    for (index, (line, share)) in lines.iter().zip(shares).enumerate() {
        if index > 0 && lines[index - 1].number.saturating_add(1) < line.number {
            rows.push(gap.clone());
        }
        let (number, mark) = (line.number, if line.is_context { ' ' } else { '>' });
        let text = one_line(line.text.get(margin..).unwrap_or_default());
        let row = format!("{share:>share_width$}{number:>number_width$} {mark} {text}");
        rows.push(row.trim_end().to_owned());
    }
    rows.extend((last < end_line).then_some(gap));
    rows
}

/// A line for each thread or rank, or for the slowest of each group of neighbours.
pub fn bars(bars: &Bars) -> Vec<String> {
    let group_size = bars.values.len().div_ceil(MAX_BARS).max(1);
    let groups = bars.values.chunks(group_size).map(|group| {
        let (first, last) = (group[0].number, group[group.len() - 1].number);
        let label = match group.len() {
            1 => format!("{} {first}", bars.of),
            _ => format!("slowest {} of {first}-{last}", bars.of),
        };
        (label, group.iter().map(|it| it.seconds).fold(0.0, f64::max))
    });
    let groups: Vec<_> = groups.collect();
    let longest = groups.iter().map(|group| group.1).fold(0.0, f64::max);
    let width = groups.iter().map(|group| group.0.len()).max().unwrap_or(0);
    let line = |(label, time): &(String, f64)| {
        let bar = (*time > 0.0).then(|| format!("  {}", bar(100.0 * time / longest)));
        let (time, bar) = (seconds(*time), bar.unwrap_or_default());
        format!("{label:<width$}  {time:>7}{bar}")
    };
    groups.iter().map(line).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::advice::{Bar, Worker};

    #[test]
    fn small_parts_differ_and_large_counts_are_rough() {
        assert_eq!([0.01, 2.5, 7.5].map(bar), ["▏", "▌", "█▌"]);
        assert_eq!(
            [938.0, 262_027.0, 999_800.0, 19_980_801.0].map(rough),
            ["938", "262,000", "1.00 million", "20.0 million"]
        );
    }

    #[test]
    fn one_slow_rank_among_many_keeps_its_bar() {
        let bar = |number| Bar {
            number,
            seconds: if number == 70 { 8.0 } else { 2.0 },
        };
        let lines = bars(&Bars {
            of: Worker::Rank,
            values: (0..128).map(bar).collect(),
        });
        assert_eq!(lines.len(), MAX_BARS);
        assert_eq!(lines[0], "slowest rank of 0-3       2.00 s  █████");
        assert!(lines[17].starts_with("slowest rank of 68-71     8.00 s"));
    }
}

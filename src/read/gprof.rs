//! gprof's flat profile. Its explanations and its call graph are passed over.
//!
//! ```text
//!   %   cumulative   self              self     total
//!  time   seconds   seconds    calls  us/call  us/call  name
//!  52.38      0.57     0.57   600000     0.95     0.95  bracket
//!  20.22      0.79     0.22                             main
//! ```

use crate::binary::demangle;
use crate::profile::{Profile, Profiler};
use crate::samples::{Activity, Assembled, Clock, Facts, Point, Samples, Tally, Task};
use crate::{Error, Result};

/// Rounding alone never takes the rows this far past 100%.
const MAX_TOTAL: f64 = 120.0;
/// With less, rows that could change the advice are missing.
const MIN_TOTAL: f64 = 95.0;
/// A paste without the titles must have its rows this near the top.
const HEAD_LINES: usize = 10;
const BLIND_SPOTS: &str = "gprof samples only the executable, so time in shared libraries, \
    in the kernel and in waits is missing from every figure.";

struct Entry<'a> {
    percent: f64,
    cumulative: f64,
    seconds: f64,
    name: &'a str,
}

/// Each flat profile in the text is a run.
pub fn read(text: &str) -> Option<Result<Profile>> {
    let lines = || {
        text.split(['\n', '\r'])
            .map(|line| line.trim_start_matches(['>', ' ']).trim())
    };
    let is_title = |line: &&str| {
        line.starts_with("time")
            && line
                .split_whitespace()
                .take(3)
                .eq(["time", "seconds", "seconds"])
    };
    let head: Vec<_> = lines().take(HEAD_LINES).filter_map(entry).collect();
    let adds_up =
        |pair: &[Entry]| (pair[0].cumulative + pair[1].seconds - pair[1].cumulative).abs() < 0.016;
    let is_titled = text.contains("cumulative") && lines().any(|line| is_title(&line));
    if !(is_titled || head.len() > 1 && head.windows(2).all(adds_up)) {
        return None;
    }
    let interval = lines().find_map(|line| {
        number(
            line.strip_prefix("Each sample counts as ")?
                .strip_suffix(" seconds.")?,
        )
    });
    let lines: Vec<_> = lines().collect();
    let mut profile = Profile::default();
    for table in lines.split(is_title).skip(usize::from(is_titled)) {
        let entries: Vec<_> = table.iter().copied().filter_map(entry).collect();
        match read_table(&entries, interval) {
            Ok(read) => {
                profile.runs.extend(read.runs);
                profile.warnings.extend(read.warnings);
            }
            Err(error) => return Some(Err(error)),
        }
    }
    if profile.runs.len() > 1 {
        (1..)
            .zip(&mut profile.runs)
            .for_each(|(number, run)| run.label = format!("run {number}"));
    }
    profile.warnings.push(BLIND_SPOTS.into());
    Some(Ok(profile))
}

/// `interval` is the seconds that one sample stands for.
fn read_table(entries: &[Entry], interval: Option<f64>) -> Result<Profile> {
    let hottest = entries
        .iter()
        .max_by(|a, b| a.percent.total_cmp(&b.percent));
    let Some(hottest) = hottest.filter(|entry| entry.percent > 0.0) else {
        return Err(Error::new("gprof's flat profile holds no time")
            .advise("Give the program a second or more of work. If it spends that in shared libraries, use `perf-advisor run`."));
    };
    let total: f64 = entries.iter().map(|entry| entry.percent).sum();
    if total > MAX_TOTAL {
        return Err(Error::new(format!("gprof's rows add up to {total:.0}%"))
            .advise("Keep the line of titles above each flat profile."));
    }
    let (mut tally, mut points) = (Tally::default(), Vec::new());
    let task = tally.task(Task::default());
    for (entry, id) in entries.iter().zip(0..) {
        points.push(Point::new("", Some(&demangle(entry.name))));
        let samples = interval.map_or(0.0, |interval| entry.seconds / interval);
        tally.add(
            task,
            &[id],
            Activity {
                weight: entry.percent,
                samples,
                span: None,
            },
        );
    }
    let short = format!(
        "gprof's rows cover only {total:.0}% of the time, so the table is cut off or an excerpt."
    );
    let facts = Facts {
        warnings: Vec::from_iter((total < MIN_TOTAL).then_some(short)),
        clock: Clock::SecondsPerWeight(hottest.seconds / hottest.percent),
        // gprof often gives a lone function a little over 100%.
        whole_weight: Some(hottest.percent.max(100.0)),
        counts_kernel: Some(false),
        is_serial: true,
        ..Facts::default()
    };
    let mut samples = Samples::new(Profiler::Gprof, tally, &points, facts)?;
    samples.run.context.lacks_libraries = true;
    samples.run.gaps.is_anywhere = true;
    Ok(Assembled::new(samples, &points).into_profile())
}

/// Three figures, then up to three about calls, then the name.
fn entry(line: &str) -> Option<Entry<'_>> {
    let (mut rest, mut figures) = (line, Vec::new());
    while let Some((word, after)) = rest.split_once(char::is_whitespace)
        && let Some(figure) =
            number(word).filter(|_| figures.len() >= 3 || word.contains(['.', ',']))
    {
        figures.push(figure);
        rest = after.trim_start();
    }
    let (&[percent, cumulative, seconds], _) = figures.split_first_chunk()?;
    // `-l` adds ` (a.c:4 @ 1280)`, whose file is often wrong, and the BSD style ` [3]`.
    let name = match (rest.rsplit_once(" ("), rest.rsplit_once(" [")) {
        (Some((name, place)), _) if place.contains(" @ ") => name,
        (_, Some((name, index))) if index.strip_suffix(']').and_then(number).is_some() => name,
        _ => rest,
    };
    let is_named = !name.starts_with(|c: char| c.is_ascii_digit());
    (is_named && percent <= MAX_TOTAL).then_some(Entry {
        percent,
        cumulative,
        seconds,
        name,
    })
}

fn number(word: &str) -> Option<f64> {
    let is_plain = word.len() < 20
        && word
            .bytes()
            .all(|byte| byte.is_ascii_digit() || b".,".contains(&byte));
    is_plain.then(|| word.replace(',', ".").parse().ok())?
}

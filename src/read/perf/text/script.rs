//! Reads the output of `perf script`.
//!
//! Nearly every line below a sample's header repeats an earlier one. So the scan only numbers the
//! distinct lines and tallies stacks of those numbers; each line is parsed once, afterwards.

use std::io::Read;
use std::num::NonZero;
use std::thread;

use rustc_hash::FxHashMap;

use super::script_end::{CUT_WARNING, StatedSpan, is_cut_line, is_cut_stack};
use super::script_header::Header;
use super::script_points::{Points, ScriptRow};
use super::{finish, is_filler};
use crate::profile::Profile;
use crate::progress::Progress;
use crate::read::perf::event::{
    TURNS_WARNING, TimeEvent, may_need_counter, measures_time, take_turns,
};
use crate::samples::intern::{Map, Set, intern, intern_slice};
use crate::samples::{Activity, Clock, Facts, MAX_DEPTH, Tally, Task, TaskId, no_samples};
use crate::{Error, Result};

/// Text is read, and progress shown, in blocks of this size. A streamed line must fit in one.
const BLOCK_BYTES: usize = 1 << 20;
/// A thread is worth starting for this much text.
const BYTES_PER_THREAD: usize = 4 << 20;
const MAX_THREADS: usize = 8;
/// The sampling interval is the median of this many gaps between a thread's samples.
/// Each thread's first few are far too short, while perf adjusts the period.
const GAPS: usize = 1 << 17;

pub fn recognises(lines: &[&str]) -> bool {
    let is_frame = |line: &str| matches!(ScriptRow::parse(line), ScriptRow::Frame(_));
    lines.iter().enumerate().any(|(index, line)| {
        Header::parse(line.as_bytes()).is_some_and(|header| {
            let next = lines.get(index + 1).copied().unwrap_or_default();
            let has_frame = is_frame(&text(header.rest)) || is_frame(next);
            (header.seconds.is_some() && (has_frame || !header.event.is_empty()))
                || (has_frame && measures_time(&text(header.event)))
                || (is_frame(next) && (next.contains("+0x") || next.contains(" (/")))
        })
    })
}

pub fn read(bytes: &[u8]) -> Result<Profile> {
    let progress = Progress::start();
    let threads = match bytes.len() / BYTES_PER_THREAD {
        0 | 1 => 1,
        wanted => thread::available_parallelism()
            .map_or(1, NonZero::get)
            .min(wanted)
            .min(MAX_THREADS),
    };
    let (whole_lines, unended) = split_unended(bytes);
    let parts = split(whole_lines, threads);
    let scans = thread::scope(|scope| {
        let others: Vec<_> = parts[1..]
            .iter()
            .map(|part| scope.spawn(|| Scan::of(part, |_| {})))
            .collect();
        let first = Scan::of(parts[0], |done| {
            progress.step("Reading samples", done, parts[0].len())
        });
        let others = others.into_iter().map(|scan| {
            scan.join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        });
        [first].into_iter().chain(others).collect()
    });
    merge(scans, unended)
}

/// Holds one block of the text at a time.
pub fn read_stream(mut stream: impl Read) -> Result<Profile> {
    let progress = Progress::start();
    let mut scan = Scan::default();
    let mut block = Vec::with_capacity(BLOCK_BYTES);
    for megabytes in 0.. {
        progress.show(format_args!("Reading samples: {megabytes} MB"));
        let room = BLOCK_BYTES - block.len();
        let read = stream.by_ref().take(room as u64).read_to_end(&mut block);
        if read.map_err(|cause| Error::new(format!("cannot read on: {cause}")))? < room {
            break;
        }
        let too_long = || {
            Error::new("a line is longer than 1 MB")
                .advise("Give the text as `perf script` wrote it.")
        };
        let end = memchr::memrchr2(b'\n', b'\r', &block).ok_or_else(too_long)?;
        scan.feed(&block[..end]);
        block.drain(..=end);
    }
    let (whole_lines, unended) = split_unended(&block);
    scan.feed(whole_lines);
    merge(vec![scan], unended)
}

/// The whole lines, and the last if no line break ends it.
fn split_unended(bytes: &[u8]) -> (&[u8], &[u8]) {
    bytes.split_at(memchr::memrchr2(b'\n', b'\r', bytes).map_or(0, |at| at + 1))
}

/// Parts of about equal size, each of which starts with a sample.
fn split(mut bytes: &[u8], count: usize) -> Vec<&[u8]> {
    let mut parts = Vec::new();
    for left in (2..=count).rev() {
        let mut start = line_end(bytes, bytes.len() / left);
        while start < bytes.len()
            && Header::parse(bytes[start..line_end(bytes, start)].trim_ascii_end()).is_none()
        {
            start = line_end(bytes, start);
        }
        parts.extend(bytes.split_off(..start));
    }
    parts.push(bytes);
    parts
}

/// The start of the first line after `from`.
fn line_end(bytes: &[u8], from: usize) -> usize {
    let rest = bytes.get(from..).unwrap_or_default();
    memchr::memchr(b'\n', rest).map_or(bytes.len(), |at| from + at + 1)
}

fn text(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    String::from_utf8_lossy(bytes)
}

#[derive(Default)]
struct Scan {
    rows: Set<Box<[u8]>>,
    /// For each event, a tally whose stacks are indices into `rows`.
    events: Map<Box<[u8]>, Option<Tally>>,
    /// For an event and a thread: its task, and the time of its last sample.
    threads: FxHashMap<(usize, Option<u32>), (TaskId, Option<f64>)>,
    open: Option<(usize, TaskId, Activity)>,
    stack: Vec<u32>,
    gaps: Vec<f64>,
    lacks_periods: bool,
    lost: Option<f64>,
    stated_span: StatedSpan,
    latest_seconds: Option<f64>,
    /// Whether the header of a recording follows samples.
    has_later_header: bool,
}

impl Scan {
    fn of(bytes: &[u8], report: impl Fn(usize)) -> Self {
        let mut scan = Self::default();
        let mut done = 0;
        while done < bytes.len() {
            report(done);
            let end = line_end(bytes, done + BLOCK_BYTES);
            scan.feed(&bytes[done..end]);
            done = end;
        }
        scan
    }

    /// Reads the text's last line unless it is cut off, and tells whether the text is.
    fn end(&mut self, unended: &[u8]) -> bool {
        let tallies = self.events.values().flatten();
        let tasks = tallies.flat_map(|tally| tally.tasks.keys());
        if is_cut_line(unended, &self.rows, tasks.map(|task| &*task.command)) {
            return true;
        }
        self.feed(unended);
        let tally = self
            .open
            .and_then(|(event, ..)| self.events[event].as_ref());
        tally.is_some_and(|tally| is_cut_stack(&self.stack, &tally.stacks))
    }

    fn feed(&mut self, lines: &[u8]) {
        let mut start = 0;
        for end in memchr::memchr2_iter(b'\n', b'\r', lines).chain([lines.len()]) {
            self.add_line(lines[start..end].trim_ascii_end());
            start = end + 1;
        }
    }

    fn add_line(&mut self, line: &[u8]) {
        match line.first() {
            None => {}
            Some(b'#') => {
                self.has_later_header |=
                    !self.events.is_empty() && line.starts_with(b"# captured on");
                self.stated_span.read(line);
            }
            Some(b'\t') => self.add_row(line),
            Some(_) => match Header::parse(line) {
                Some(header) => self.open_sample(&header),
                None => self.add_row(line),
            },
        }
    }

    fn add_row(&mut self, row: &[u8]) {
        if self.open.is_some() && self.stack.len() < MAX_DEPTH {
            self.stack.push(intern_slice(&mut self.rows, row));
        }
    }

    fn open_sample(&mut self, header: &Header) {
        self.close_sample();
        self.latest_seconds = header.seconds.or(self.latest_seconds);
        if let Some(record) = header.rest.strip_prefix(b"PERF_RECORD_") {
            let lost = record
                .strip_prefix(b"LOST lost ")
                .and_then(|count| text(count).parse::<u64>().ok());
            self.lost = lost
                .map(|lost| lost as f64 + self.lost.unwrap_or(0.0))
                .or(self.lost);
            return;
        }
        if header.event.starts_with(b"PERF_RECORD_") {
            return;
        }
        let event = self.events.get_index_of(header.event).unwrap_or_else(|| {
            let is_read = header.event.is_empty() || measures_time(&text(header.event));
            self.events
                .insert_full(header.event.into(), is_read.then(Tally::default))
                .0
        });
        let Some(tally) = &mut self.events[event] else {
            return;
        };
        let (task, last_seconds) = self
            .threads
            .entry((event, header.tid))
            .or_insert((TaskId::MAX, None));
        let known = tally.tasks.get_index(*task as usize);
        if known.is_none_or(|(known, _)| {
            known.command.as_bytes() != header.command || known.pid != header.pid
        }) {
            *task = tally.task(Task {
                command: text(header.command).into(),
                pid: header.pid,
                tid: header.tid,
                ..Task::default()
            });
        }
        let last = std::mem::replace(last_seconds, header.seconds);
        if self.gaps.len() < GAPS && header.tid.is_some() {
            self.gaps
                .extend(header.seconds.zip(last).map(|(now, last)| now - last));
        }
        self.lacks_periods |= header.period.is_none();
        let weight = header.period.unwrap_or(1) as f64;
        self.open = Some((event, *task, Activity::sample(weight, header.seconds)));
        if !header.rest.is_empty() {
            self.add_row(header.rest);
        }
    }

    fn close_sample(&mut self) {
        if let Some((event, task, activity)) = self.open.take()
            && let Some(tally) = &mut self.events[event]
        {
            tally.add(task, &self.stack, activity);
        }
        self.stack.clear();
    }
}

fn merge(mut scans: Vec<Scan>, unended: &[u8]) -> Result<Profile> {
    // They can be runs to compare or the ranks of one job, and nothing tells which.
    if scans.iter().any(|scan| scan.has_later_header) {
        return Err(Error::new("the text holds the `perf script` output of several recordings").advise(
            "Split it at each `# captured on` line. To compare runs, give the files in order, the earlier one first. \
            For the ranks of a job, give the folder of their perf.data files.",
        ));
    }
    let last = scans.iter_mut().rfind(|scan| !scan.events.is_empty());
    let is_cut = match last {
        Some(scan) => scan.end(unended),
        None => scans[0].end(unended),
    };
    scans.iter_mut().for_each(Scan::close_sample);
    let (event, mut facts) = facts(&scans)?;
    let latest = scans.iter().rev().find_map(|scan| scan.latest_seconds);
    let shortfall = scans[0].stated_span.shortfall(latest);
    facts
        .warnings
        .extend(shortfall.or(is_cut.then(|| CUT_WARNING.into())));
    let mut lines = Set::default();
    let renumbered: Vec<Vec<_>> = scans
        .iter()
        .map(|scan| {
            scan.rows
                .iter()
                .map(|row| intern(&mut lines, &**row))
                .collect()
        })
        .collect();
    let lines: Vec<_> = lines.into_iter().map(text).collect();
    let rows: Vec<_> = lines.iter().map(|line| ScriptRow::parse(line)).collect();
    let mut points = Points::new(&rows);

    let mut merged = Tally::default();
    let mut stack = Vec::new();
    for (scan, renumbered) in scans.iter().zip(&renumbered) {
        let is_read = |name: &[u8]| {
            event
                .as_ref()
                .is_none_or(|event| event.includes(&text(name)))
        };
        for tally in scan
            .events
            .iter()
            .filter(|(name, _)| is_read(name))
            .flat_map(|(_, tally)| tally)
        {
            merged.absorb(tally, |rows| {
                stack.clear();
                stack.extend(rows.iter().map(|row| renumbered[*row as usize]));
                points.of_stack(&stack)
            });
        }
    }
    let unread = rows
        .iter()
        .zip(&lines)
        .filter(|(row, line)| matches!(row, ScriptRow::Other) && !is_filler(line))
        .count();
    // A prompt or a remark around a paste is harmless.
    if unread > 5 {
        facts.warnings.push(format!(
            "{unread} lines are neither samples nor frames, and were skipped."
        ));
    }
    // A crash or a full disk can leave such a hole, of any length, on what is then one line.
    if lines.iter().any(|line| line.contains('\0')) {
        let warning = "The text is damaged: zero bytes stand in place of some samples, which are missing from every figure.";
        facts.warnings.push(warning.into());
    }
    let shows_source_lines = rows
        .iter()
        .any(|row| matches!(row, ScriptRow::Source { .. }));
    let points: Vec<_> = points.distinct.into_iter().collect();
    // perf marks inlined frames when it unwinds with DWARF, and then also looks up the calls themselves.
    let is_unwound = lines.iter().any(|line| line.ends_with("(inlined)"));
    let mut callers = merged.stacks.iter().flat_map(|stack| &stack[1..]);
    let has_doubtful_calls = !is_unwound
        && callers.any(|caller| {
            points[*caller as usize]
                .source
                .iter()
                .any(|level| level.line.is_some())
        });
    if has_doubtful_calls {
        let warning = "In frame-pointer stacks, `perf script` can give the line after a call \
            instead of the call's own, so such lines are candidates; perf.data gives exact lines.";
        facts.warnings.push(warning.into());
    }
    let mut profile = finish(merged, &points, facts, shows_source_lines)?;
    let nodes = profile.runs.iter_mut().flat_map(|run| &mut run.nodes);
    nodes
        .flat_map(|node| &mut node.callers)
        .for_each(|stack| stack.is_inferred |= has_doubtful_calls);
    Ok(profile)
}

/// The event is absent when the text does not name it.
fn facts(scans: &[Scan]) -> Result<(Option<TimeEvent>, Facts)> {
    let names: Set<_> = scans
        .iter()
        .flat_map(|scan| scan.events.keys())
        .map(|name| text(name))
        .collect();
    let named: Vec<_> = names
        .iter()
        .map(|name| &**name)
        .filter(|name| !name.is_empty())
        .collect();
    let event = match (names.is_empty(), named.is_empty()) {
        (true, _) => return Err(no_samples()),
        (_, true) => None,
        _ => Some(TimeEvent::among(&named)?),
    };
    let has_periods = !scans.iter().any(|scan| scan.lacks_periods);
    let mut gaps: Vec<_> = scans
        .iter()
        .flat_map(|scan| &scan.gaps)
        .take(GAPS)
        .collect();
    let middle = gaps.len() / 2;
    let median =
        (!gaps.is_empty()).then(|| **gaps.select_nth_unstable_by(middle, |a, b| a.total_cmp(b)).1);
    let is_clock = event.as_ref().is_some_and(TimeEvent::is_clock);
    let has_pauses = !is_clock && take_turns(named.iter().filter(|name| may_need_counter(name)));
    let mut facts = Facts {
        clock: match median {
            _ if has_periods && is_clock => Clock::NANOSECONDS,
            Some(gap) if !has_pauses => Clock::SecondsPerSample(gap),
            _ => Clock::Unknown,
        },
        lost_samples: scans
            .iter()
            .filter_map(|scan| scan.lost)
            .reduce(|a, b| a + b),
        ..event.as_ref().map(TimeEvent::facts).unwrap_or_default()
    };
    (facts.warnings).extend(has_pauses.then(|| TURNS_WARNING.into()));
    Ok((event, facts))
}

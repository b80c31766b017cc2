//! Reads folded stacks, as flame graphs use them: `command;main;solve;sqrt 42`.

use rustc_hash::FxHashMap;

use super::{decimal, enters_kernel, finish, is_filler, point_named, unended_line};
use crate::platform::command::COMMAND_LENGTH;
use crate::profile::Profile;
use crate::samples::intern::{Set, intern};
use crate::samples::{Activity, Facts, Point, Tally, Task};
use crate::{Error, Result};

/// Functions that start a stack, so the first frame is not a command when it is one of them.
const ROOTS: [&str; 8] = [
    "main",
    "MAIN__",
    "_start",
    "clone",
    "clone3",
    "__clone",
    "__clone3",
    "start_thread",
];
/// Some tools count samples and others add up periods. No stack's mean count is this large.
const MIN_PERIOD: f64 = 20_000.0;
/// A title or a prompt can stand above the stacks.
const MAX_TITLE_LINES: usize = 3;

pub fn recognises(lines: &[&str]) -> bool {
    let title = lines
        .iter()
        .take(MAX_TITLE_LINES)
        .take_while(|line| !is_stack(line))
        .count();
    let stacks = lines[title..]
        .iter()
        .filter(|line| split(line).is_some())
        .count();
    // The last line of any cut file can look like one stack.
    let is_enough = title == 0 || stacks > 1;
    is_enough && lines.iter().any(|line| is_stack(line)) && stacks * 10 >= (lines.len() - title) * 9
}

fn is_stack(line: &str) -> bool {
    split(line).is_some_and(|(stack, _)| stack.contains(';'))
}

/// A table with semicolons between its cells has empty cells, tabs, or a number in its last.
fn split(line: &str) -> Option<(&str, f64)> {
    let (stack, weight) = line.trim().rsplit_once([' ', '\t'])?;
    let stack = stack.trim_end();
    (!stack.ends_with(';') && !stack.contains('\t')).then_some((stack, decimal(weight)?))
}

pub fn read(text: &str) -> Result<Profile> {
    let lines = super::lines(text)
        .enumerate()
        .filter(|(_, line)| !is_filler(line));
    let lines = lines.skip_while(|(_, line)| split(line).is_none());
    if lines
        .clone()
        .all(|(_, line)| split(line).and_then(|(stack, _)| split(stack)).is_some())
    {
        return Err(
            Error::new("these folded stacks have two counts on each line").advise(
                "Give the stacks of each run as a report of their own, not their difference.",
            ),
        );
    }
    let (mut tally, mut points, mut known) =
        (Tally::default(), Set::default(), FxHashMap::default());
    let mut stack = Vec::new();
    for (index, line) in lines {
        let (frames, weight) = split(line).ok_or_else(|| {
            Error::new(format!("line {} does not end in a count", index + 1))
                .advise("Each line of folded stacks reads `outer;inner 42`. Check whether the file was cut short.")
        })?;
        let (task, frames) = split_task(frames);
        let mut is_kernel = false;
        stack.clear();
        for frame in frames.split(';') {
            let (point, stays_in_kernel) = *known.entry((frame, is_kernel)).or_insert_with(|| {
                let is_kernel = is_kernel || enters_kernel(frame);
                (intern(&mut points, point(frame, is_kernel)), is_kernel)
            });
            is_kernel = stays_in_kernel;
            // An inlined call is not a function of its own.
            if !frame.ends_with("_[i]") || stack.is_empty() {
                stack.push(point);
            }
        }
        stack.reverse();
        let task = tally.task(task);
        tally.add(
            task,
            &stack,
            Activity {
                weight,
                samples: weight,
                span: None,
            },
        );
    }
    let total: f64 = tally.weights.values().sum();
    if total >= MIN_PERIOD * tally.weights.len() as f64 {
        tally
            .tasks
            .values_mut()
            .for_each(|activity| activity.samples = 0.0);
    }
    let points: Vec<_> = points.into_iter().collect();
    let cut = "The last stack has no line break after it. If the text was cut there, \
        its count is too low and later stacks are missing.";
    let facts = Facts {
        warnings: unended_line(text).map(|_| cut.into()).into_iter().collect(),
        ..Facts::default()
    };
    finish(tally, &points, facts, false)
}

/// `stackcollapse-perf` puts `command`, `command-pid` or `command-pid/tid` first.
fn split_task(stack: &str) -> (Task, &str) {
    let (first, frames) = stack.split_once(';').unwrap_or((stack, ""));
    let ids = first.rsplit_once('-').and_then(|(command, ids)| {
        let Some((pid, tid)) = ids.split_once('/') else {
            // A shorter number is more likely a part of the program's name.
            return Some((
                command,
                Some(ids.parse().ok().filter(|pid| *pid >= 100)?),
                None,
            ));
        };
        Some((command, pid.parse().ok(), Some(tid.parse().ok()?)))
    });
    let (command, pid, tid) = ids.unwrap_or((first, None, None));
    let is_function = ROOTS.contains(&command)
        || command.starts_with(['[', '/', '~'])
        || command.contains(['`', '('])
        || command.contains("::");
    if frames.is_empty() || command.len() > COMMAND_LENGTH || is_function {
        return (Task::default(), stack);
    }
    (
        Task {
            command: command.into(),
            pid,
            tid,
            ..Task::default()
        },
        frames,
    )
}

/// `sqrt`, `[libm.so.6]` for an unnamed function, ``libm.so.6`sqrt``, or `schedule_[k]`.
fn point(frame: &str, is_kernel: bool) -> Point {
    let is_kernel = is_kernel || frame.ends_with("_[k]");
    let unmarked = ["_[k]", "_[i]", "_[j]"]
        .iter()
        .find_map(|mark| frame.strip_suffix(mark));
    let frame = unmarked.unwrap_or(frame).trim();
    let (object, symbol) = match frame
        .strip_prefix('[')
        .and_then(|frame| frame.strip_suffix(']'))
    {
        Some(object) => (object, ""),
        None => frame.split_once('`').unwrap_or(("", frame)),
    };
    point_named(object, symbol, is_kernel)
}

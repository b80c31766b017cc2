//! perf's text: `perf script`, `perf report` and `perf top`, and folded stacks.

mod folded;
mod report;
mod report_hierarchy;
mod report_lines;
mod report_row;
mod report_runs;
mod report_tables;
mod report_titles;
mod report_tree;
mod script;
mod script_end;
mod script_header;
mod script_points;

use std::borrow::Cow;
use std::io::Read;

use encoding_rs::UTF_8;

use crate::binary::demangle;
use crate::platform::arm;
use crate::platform::module::{is_system_library, module_name};
use crate::platform::path::without_folders;
use crate::profile::{Architecture, Lines, Node, Profile, Profiler, RunMetric};
use crate::read::paste;
use crate::samples::{Assembled, Facts, Point, Samples, Tally};
use crate::{Error, Result};

/// The form is told from this much of the text, which leaves room for `--header`'s comments.
pub const HEAD_BYTES: usize = 64 << 10;
const HEAD_LINES: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Script,
    /// Quoted, numbered or in another encoding.
    PastedScript,
    Report,
    Folded,
}

impl Form {
    pub fn of(bytes: &[u8]) -> Option<Self> {
        let head = head(bytes);
        let whole_lines = paste::plain(match head.rfind('\n') {
            Some(end) if bytes.len() >= HEAD_BYTES => &head[..end],
            _ => &head,
        });
        let stacks = paste::unquoted(&whole_lines);
        let lines: Vec<_> = lines(&stacks)
            .filter(|line| !is_filler(line))
            .take(HEAD_LINES)
            .collect();
        if script::recognises(&lines) {
            let is_as_written = !has_byte_order_mark(bytes) && head.starts_with(&*stacks);
            Some(if is_as_written {
                Self::Script
            } else {
                Self::PastedScript
            })
        } else if report::recognises(&whole_lines) {
            Some(Self::Report)
        } else {
            folded::recognises(&lines).then_some(Self::Folded)
        }
    }

    pub fn read(self, bytes: &[u8]) -> Result<Profile> {
        let decoded = |read: fn(&str) -> _| read(&paste::plain(&UTF_8.decode(bytes).0));
        let profile = match self {
            // It can be gigabytes long, so only its distinct lines are decoded.
            Self::Script => script::read(bytes),
            Self::PastedScript => decoded(|text| script::read(paste::unquoted(text).as_bytes())),
            Self::Report => decoded(report::read),
            Self::Folded => decoded(|text| folded::read(&paste::unquoted(text))),
        };
        Ok(with_machine(profile?, bytes))
    }
}

pub fn read_script_stream(head: &[u8], rest: impl Read) -> Result<Profile> {
    Ok(with_machine(script::read_stream(head.chain(rest))?, head))
}

fn head(bytes: &[u8]) -> Cow<'_, str> {
    UTF_8.decode(&bytes[..bytes.len().min(HEAD_BYTES)]).0
}

/// Adds what the comments of the first `--header` say, such as `# nrcpus online : 8`.
fn with_machine(mut profile: Profile, bytes: &[u8]) -> Profile {
    let run = &mut profile.runs[0];
    for (key, value) in lines(&head(bytes))
        .rev()
        .filter_map(|line| line.strip_prefix("# ")?.split_once(" : "))
    {
        match key {
            "arch" => run.context.architecture = Architecture::named(value),
            "cpudesc" => run.context.cpu = Some(value.trim().to_owned()),
            "cpuid" if run.context.cpu.is_none() => run.context.cpu = arm::cpu_name(value),
            "nrcpus online" => run.metrics.set(RunMetric::Cpus, decimal(value.trim())),
            _ => {}
        }
    }
    profile
}

fn has_byte_order_mark(bytes: &[u8]) -> bool {
    encoding_rs::Encoding::for_bom(bytes).is_some()
}

/// A carriage return alone ends a line too.
fn lines(text: &str) -> impl DoubleEndedIterator<Item = &str> + Clone {
    text.lines().flat_map(|line| line.split('\r'))
}

/// The last line, if no line break ends it.
fn unended_line(text: &str) -> Option<&str> {
    text.rsplit(['\n', '\r'])
        .next()
        .filter(|line| !is_filler(line))
}

/// An empty line, a comment, or the fence of a Markdown code block.
fn is_filler(line: &str) -> bool {
    let line = line.trim_start();
    line.is_empty() || line.starts_with('#') || line.starts_with("```")
}

fn finish(
    tally: Tally,
    points: &[Point],
    facts: Facts,
    shows_source_lines: bool,
) -> Result<Profile> {
    let mut samples = Samples::new(Profiler::Perf, tally, points, facts)?;
    if samples
        .hits
        .iter()
        .all(|hit| points[hit.point as usize].is_nowhere())
    {
        return Err(Error::new("the text names no function and no module")
            .advise("Give the perf.data file, or the output of a plain `perf script`."));
    }
    samples.run.context.shows_source_lines = shows_source_lines;
    samples.run.context.guesses_files = true;
    samples.run.gaps.is_anywhere = true;
    let may_be_in_a_header = |point: &Point| {
        let line = point.source.last().and_then(|level| level.line.as_ref());
        (point.function.as_ref().zip(line))
            .is_some_and(|(name, line)| samples.run.context.may_misname_file(name, line))
    };
    if points.iter().any(may_be_in_a_header) {
        let warning = "Source lines are perf's own, and it can give a header's line under the name of \
            the C++ file that includes it; perf.data gives exact lines.";
        samples.warnings.push(warning.into());
    }
    Ok(Assembled::new(samples, points).into_profile())
}

/// A point from perf's words for a shared object and a symbol, either of which can be missing.
fn point_named(object: &str, symbol: &str, is_kernel: bool) -> Point {
    let module = if is_kernel {
        Node::KERNEL
    } else {
        module_name(object)
    };
    Point::new(module, function_name(symbol).as_deref())
}

/// Where a stack names no modules, everything beneath such a function is still known to be the kernel.
fn enters_kernel(symbol: &str) -> bool {
    #[rustfmt::skip]
    const ENTRIES: [&str; 12] = [
        "entry_SYSCALL", "entry_SYSRET", "syscall_return_via_sysret", "asm_exc_", "asm_sysvec_",
        "asm_common_interrupt", "apic_timer_interrupt", "ret_from_fork",
        "el0t_64_", "el0_sync", "el0_irq", "el1h_64_",
    ];
    ENTRIES.iter().any(|entry| symbol.starts_with(entry))
}

fn function_name(symbol: &str) -> Option<String> {
    let is_address = symbol.starts_with(|c: char| c.is_ascii_digit())
        || (symbol.len() == 16 && hex(symbol).is_some());
    (!is_address && !matches!(symbol, "" | "[unknown]" | "unknown"))
        .then(|| without_folders(demangle(&unescaped_rust(symbol))))
}

/// Some builds of perf take a Rust name for C++, and leave `_$LT$app..Grid$GT$::run::h0123456789abcdef`.
fn unescaped_rust(symbol: &str) -> Cow<'_, str> {
    if !symbol.contains("::") || !symbol.contains("$LT$") && !symbol.contains("$u7b$") {
        return symbol.into();
    }
    let parts = symbol
        .split("::")
        .map(|part| format!("{}{part}", part.len()));
    let mangled = format!("_ZN{}E", parts.collect::<String>());
    rustc_demangle::try_demangle(&mangled).map_or(symbol.into(), |name| format!("{name:#}").into())
}

fn hex(digits: &str) -> Option<u64> {
    u64::from_str_radix(digits.strip_prefix("0x").unwrap_or(digits), 16).ok()
}

/// `forces.cpp:19` in `object`. perf writes `??:0` or `libm.so.6[2f3a0]` where it has no line.
fn source_line(text: &str, object: &str) -> Option<Lines> {
    let text = text.split(" (discriminator").next()?;
    let (path, line) = text.rsplit_once(':')?;
    let line = line.parse().ok().filter(|line| *line > 0)?;
    let is_users = !matches!(path, "" | "??")
        && !is_system_library(object)
        && module_name(object) != Node::KERNEL;
    is_users.then(|| Lines::line(path, line))
}

/// A number with a decimal point or comma, and nothing else.
fn decimal(text: &str) -> Option<f64> {
    let is_plain = |byte: u8| matches!(byte, b'0'..=b'9' | b'.' | b',');
    if !text.bytes().all(is_plain) {
        return None;
    }
    let number = text.parse().or_else(|_| text.replace(',', ".").parse());
    number.ok().filter(|number: &f64| number.is_finite())
}

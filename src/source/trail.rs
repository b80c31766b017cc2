//! Follows the lines of a build into today's text of the file, which may have been edited since.
//!
//! The text decides. A time of modification proves no edit, since every checkout has new ones.

use std::os::unix::fs::MetadataExt;
use std::time::{Duration, SystemTime};

use super::directive::LineRange;
use super::file::SourceFile;
use crate::profile::Landmarks;

/// How many landmarks are compared above a line, and as many below it.
const EACH_SIDE: usize = 6;
/// Landmarks with more lines between them are taken to be in different functions.
const MAX_GAP: u32 = 8;
/// Other text fits a column about one time in three, so this many in fewer than one in 500.
const CONVINCING: usize = 6;
/// The last columns of a Fortran line, which gfortran gives for a statement that it has padded.
const FORTRAN_LINE_ENDS: [u32; 2] = [72, 132];

type Position = (u32, u32);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Trail {
    /// Nothing speaks against the lines, and little for them.
    Unknown,
    /// The code is where it was.
    Confirmed,
    Moved(LineRange),
    Lost,
}

/// `is_original` says that `file` is at the path that was compiled.
pub(super) fn follow(
    landmarks: &Landmarks,
    file: &SourceFile,
    lines: LineRange,
    is_original: bool,
) -> Trail {
    let follow_line = |line| follow_line(&landmarks.positions, file, line);
    let is_untouched = || is_original && is_older(file, landmarks.built);
    match [lines.first, lines.last].map(follow_line) {
        [Trail::Moved(first), Trail::Moved(last)] if first.first <= last.last => {
            Trail::Moved(LineRange::new(first.first, last.last))
        }
        [Trail::Confirmed, Trail::Moved(last)] if lines.first <= last.last => {
            Trail::Moved(LineRange::new(lines.first, last.last))
        }
        [Trail::Confirmed, Trail::Confirmed] => Trail::Confirmed,
        // A preprocessor that ran on its own can shift the columns of a file that nobody edited.
        _ if is_untouched() => Trail::Unknown,
        [
            Trail::Unknown | Trail::Confirmed,
            Trail::Unknown | Trail::Confirmed,
        ] => Trail::Unknown,
        _ => Trail::Lost,
    }
}

fn follow_line(all: &[Position], file: &SourceFile, line: u32) -> Trail {
    let near = around(all, line);
    let fits = |positions: &[Position], shift: i64| {
        positions.iter().all(|&(line, column)| {
            u32::try_from(i64::from(line) + shift).is_ok_and(|line| has_token(file, line, column))
        })
    };
    if near.is_empty() {
        return if fits(all, 0) {
            Trail::Unknown
        } else {
            Trail::Lost
        };
    }
    let is_convincing = near.iter().filter(|(_, column)| *column > 0).count() >= CONVINCING;
    if fits(near, 0) {
        return if is_convincing {
            Trail::Confirmed
        } else {
            Trail::Unknown
        };
    }
    let mut fitting = (1..=file.all_lines().last)
        .filter(|&now| is_convincing && fits(near, i64::from(now) - i64::from(line)));
    match (fitting.next(), fitting.next()) {
        (Some(now), None) => Trail::Moved(LineRange::new(now, now)),
        _ => Trail::Lost,
    }
}

/// The landmarks on `line`, and the nearest on both sides.
fn around(all: &[Position], line: u32) -> &[Position] {
    let start = all.partition_point(|position| position.0 < line);
    let end = all.partition_point(|position| position.0 <= line);
    let count = |outwards: &mut dyn Iterator<Item = &Position>| {
        let mut last = line;
        let is_near =
            |&&(next, _): &&Position| std::mem::replace(&mut last, next).abs_diff(next) <= MAX_GAP;
        outwards.take(EACH_SIDE).take_while(is_near).count()
    };
    &all[start - count(&mut all[..start].iter().rev())..end + count(&mut all[end..].iter())]
}

fn has_token(file: &SourceFile, line: u32, column: u32) -> bool {
    if line == 0 || !file.has_code(line) {
        return false;
    }
    let code = file.code(LineRange::new(line, line)).as_bytes();
    let Some(at) = (column as usize).checked_sub(1) else {
        return true;
    };
    let byte = |at: usize| code.get(at).copied().unwrap_or(b' ');
    let (before, here, after) = (byte(at.wrapping_sub(1)), byte(at), byte(at + 1));
    let is_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
    let is_token = !here.is_ascii_whitespace();
    let is_start = is_token && !(is_word(before) && is_word(here));
    if file.syntax.is_fortran() {
        // gfortran points at the end of what it has read, which can be a comment or a blank.
        let is_end = is_token && !is_word(after);
        let is_blank = !is_token && !before.is_ascii_whitespace();
        is_start
            || is_end
            || is_blank
            || at + 1 == code.len()
            || FORTRAN_LINE_ENDS.contains(&column)
    } else {
        // GCC points at the end of a pragma's line.
        is_start || at == code.len() && code.trim_ascii_start().starts_with(b"#")
    }
}

/// Goes by the last change of the inode, which no copy or rename can date back.
fn is_older(file: &SourceFile, built: Option<SystemTime>) -> bool {
    let changed = file.location.as_ref().and_then(|path| {
        let about = path.metadata().ok()?;
        let since = Duration::new(about.ctime().try_into().ok()?, about.ctime_nsec() as u32);
        SystemTime::UNIX_EPOCH.checked_add(since)
    });
    changed
        .zip(built)
        .is_some_and(|(changed, built)| changed < built)
}

//! Follows the lines of a build into today's text of the file, which may have been edited since.
//!
//! The text decides wherever there are columns. A time of modification is weak proof of an edit, since every checkout has new ones.

use std::os::unix::fs::MetadataExt;
use std::time::{Duration, SystemTime};

use super::directive::{LineRange, identifiers};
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
    // Without columns only the times can tell, and a kept copy of the program has none.
    let may_be_edited = || landmarks.built.is_none() || is_saved_after(file, landmarks.built);
    if is_original && !landmarks.has_columns() && may_be_edited() {
        return Trail::Lost;
    }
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
    // How many columns agree, if none disagrees.
    let agreeing = |positions: &[Position], shift: i64| -> Option<usize> {
        let agrees = |&(line, column): &Position| {
            let line = u32::try_from(i64::from(line) + shift).ok()?;
            (line > 0 && file.has_code(line)).then_some(())?;
            if column == 0 || may_be_expanded(file, line) {
                return Some(0);
            }
            has_token(file, line, column).then_some(1)
        };
        positions.iter().map(agrees).sum()
    };
    if near.is_empty() {
        return agreeing(all, 0).map_or(Trail::Lost, |_| Trail::Unknown);
    }
    match agreeing(near, 0) {
        Some(CONVINCING..) => return Trail::Confirmed,
        Some(_) => return Trail::Unknown,
        None => {}
    }
    let mut fitting = (1..=file.all_lines().last)
        .filter_map(|now| Some((now, agreeing(near, i64::from(now) - i64::from(line))?)));
    match (fitting.next(), fitting.next()) {
        (Some((now, CONVINCING..)), None) => Trail::Moved(LineRange::new(now, now)),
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

/// Fortran is preprocessed before it is read, so a macro shifts the columns after it.
fn may_be_expanded(file: &SourceFile, line: u32) -> bool {
    let (_, suffix) = file.path().rsplit_once('.').unwrap_or_default();
    let is_macro = |word: &str| {
        word.contains(char::is_uppercase) && !word.contains(char::is_lowercase)
            || file
                .macros()
                .any(|code| identifiers(code).nth(1) == Some(word))
    };
    file.syntax.is_fortran()
        && (suffix.starts_with('F') || suffix == "fpp")
        && identifiers(file.code(LineRange::new(line, line))).any(is_macro)
}

fn has_token(file: &SourceFile, line: u32, column: u32) -> bool {
    let line = LineRange::new(line, line);
    let (code, at) = (file.code(line).as_bytes(), column as usize - 1);
    let byte = |at: usize| code.get(at).copied().unwrap_or(b' ');
    let (before, here, after) = (byte(at.wrapping_sub(1)), byte(at), byte(at + 1));
    let is_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
    let is_token = !here.is_ascii_whitespace();
    let is_start = is_token && !(is_word(before) && is_word(here));
    if file.syntax.is_fortran() {
        // gfortran points at the end of what it has read, which can be a blank or a comment.
        let is_end = is_token && !is_word(after);
        let is_beside = !is_token && ![before, after].iter().all(u8::is_ascii_whitespace);
        let is_trailing = (code.trim_ascii_end().len()..code.len()).contains(&at);
        is_start || is_end || is_beside || is_trailing || FORTRAN_LINE_ENDS.contains(&column)
    } else {
        // Compilers point at the end of a pragma.
        is_start || at == code.len() && file.outline().directives_in(line).next().is_some()
    }
}

fn is_saved_after(file: &SourceFile, built: Option<SystemTime>) -> bool {
    let saved = || file.location.as_ref()?.metadata().ok()?.modified().ok();
    built.is_some_and(|built| saved() > Some(built))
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

#[cfg(test)]
mod tests {
    use super::*;

    /// Each `^` stands before a column that GCC, Clang or gfortran gave.
    #[test]
    fn the_odd_columns_of_real_compilers_fit_the_unchanged_text() {
        for (path, marked) in [
            (
                "a.c",
                "#pragma omp for \\\n    reduction(+:s)   // why^\n\t^s ^+= a^[i];",
            ),
            (
                "a.f90",
                " ^ function tolowe^r(s^)\nuse^ m\n  sum(a)  ^ ! out\nx = 1 ! las^t",
            ),
            (
                "a.F90",
                "#define wp 8\nx = 1._8 + real(y, w^p + 10)     \ncall check(f(), __LI^NE__)",
            ),
        ] {
            let positions = marked.lines().zip(1..).flat_map(|(text, line)| {
                let marks = text.match_indices('^').enumerate();
                marks.map(move |(earlier, (at, _))| (line, (at - earlier + 1) as u32))
            });
            let positions: Vec<_> = positions.collect();
            let trail =
                |text: &str| follow_line(&positions, &SourceFile::new(path.into(), None, text), 2);
            let text = marked.replace('^', "");
            assert!(
                matches!(trail(&text), Trail::Unknown | Trail::Confirmed),
                "{path}"
            );
            assert_eq!(
                trail("longer_name\nlonger_name\nlonger_name\nlonger_name"),
                Trail::Lost
            );
        }
    }
}

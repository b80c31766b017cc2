//! Tells `perf script` text that was cut off from text that only lost its last line breaks.

use super::decimal;
use super::script_header::Header;
use super::script_points::ScriptRow;
use crate::samples::intern::Set;

pub const CUT_WARNING: &str = "The text is cut off inside a sample, so the shares and times \
    cover only the start of the run.";

/// The times of the recording's first and last sample, as `--header` gives them.
#[derive(Default)]
pub struct StatedSpan {
    first: Option<f64>,
    last: Option<f64>,
}

impl StatedSpan {
    /// Text that covers less of the span has lost its end.
    const MIN_PERCENT: f64 = 97.0;

    pub fn read(&mut self, comment: &[u8]) {
        let time = |key: &[u8]| decimal(str::from_utf8(comment.strip_prefix(key)?).ok()?.trim());
        self.first = self.first.or(time(b"# time of first sample :"));
        self.last = self.last.or(time(b"# time of last sample :"));
    }

    /// A warning, if the text's last sample is at the time `latest`.
    pub fn shortfall(&self, latest: Option<f64>) -> Option<String> {
        let first = self.first?;
        let percent = 100.0 * (latest? - first) / (self.last? - first);
        (0.0..Self::MIN_PERCENT).contains(&percent).then(|| {
            format!(
                "The text ends before the recording does, so the shares and times cover only the first {percent:.0}% of the run."
            )
        })
    }
}

/// Whether a last line without a line break is only the start of one, going by those before it.
pub fn is_cut_line<'a>(
    line: &[u8],
    rows: &Set<Box<[u8]>>,
    mut commands: impl Iterator<Item = &'a str>,
) -> bool {
    let line = line.trim_ascii_end();
    let row = Header::parse(line).map_or(line, |header| header.rest);
    let is_closed = |row: &[u8]| ScriptRow::parse(&String::from_utf8_lossy(row)).is_closed();
    if line.is_empty() || rows.contains(row) || is_closed(row) {
        return false;
    }
    let is_frame = matches!(
        ScriptRow::parse(&String::from_utf8_lossy(row)),
        ScriptRow::Frame(_)
    );
    let starts_sample = |command: &str| {
        let (command, start) = ([command.as_bytes(), b" "].concat(), line.trim_ascii_start());
        command.starts_with(start) || start.starts_with(&command)
    };
    (!row.is_empty() && rows.iter().any(|known| known.starts_with(row)))
        || if is_frame {
            rows.iter().any(|known| is_closed(known))
        } else {
            commands.any(starts_sample)
        }
}

/// Whether the last stack is only the start of an earlier one.
pub fn is_cut_stack(last: &[u32], earlier: &Set<Box<[u32]>>) -> bool {
    !earlier.contains(last) && earlier.iter().any(|stack| stack.starts_with(last))
}

//! The line that starts a sample in `perf script`. Any of its fields can be missing:
//!
//! `md pairs 12721/12723 [001] 1411.797724: 1001001 cpu-clock:ppp: 1ff4 main+0x184 (/bin/md)`

/// The fields before the event take fewer bytes than this.
const MAX_PREFIX: usize = 160;

#[derive(Debug, Default, PartialEq)]
pub struct Header<'a> {
    pub command: &'a [u8],
    pub pid: Option<u32>,
    pub tid: Option<u32>,
    pub seconds: Option<f64>,
    pub period: Option<u64>,
    pub event: &'a [u8],
    /// The sampled point, when the recording has no stacks.
    pub rest: &'a [u8],
}

impl<'a> Header<'a> {
    /// A command can hold spaces, digits and colons, so the fields are found from the colon that
    /// ends the time or the event.
    pub fn parse(line: &'a [u8]) -> Option<Self> {
        let labels = || {
            let colons = memchr::memchr_iter(b':', &line[..line.len().min(MAX_PREFIX)]);
            let colons = colons.filter(|at| line.get(at + 1).is_none_or(u8::is_ascii_whitespace));
            colons.map(|at| (last_word(&line[..at]), &line[at + 1..]))
        };
        labels()
            .find_map(|((before, label), after)| Some(Self::timed(before, seconds(label)?, after)))
            .or_else(|| {
                labels().find_map(|((before, event), after)| Self::untimed(before, event, after))
            })
            .or_else(|| Self::bare(line))
    }

    fn timed(before: &'a [u8], seconds: f64, after: &'a [u8]) -> Self {
        let mut header = Self::of_task(before);
        header.seconds = Some(seconds);
        header.rest = after.trim_ascii();
        let (word, rest) = first_word(header.rest);
        let (next, _) = first_word(rest);
        // Without an event after it, the number could be an address instead.
        if next.ends_with(b":") || next.iter().all(u8::is_ascii_hexdigit) {
            header.period = number(word);
            if header.period.is_some() {
                header.rest = rest;
            }
        }
        let (word, rest) = first_word(header.rest);
        if let Some(event) = word.strip_suffix(b":") {
            (header.event, header.rest) = (event, rest);
        }
        header
    }

    fn untimed(before: &'a [u8], event: &'a [u8], after: &'a [u8]) -> Option<Self> {
        let (shorter, word) = last_word(before);
        let with_period = Self {
            period: number(word),
            ..Self::of_task(shorter)
        };
        // In `worker 1 4211 cycles:` the 1 belongs to the command; perf pads a period to ten columns.
        let is_period = before.len() - shorter.len() > 10 || with_period.tid > Some(99);
        let header = if with_period.period.is_some() && is_period {
            with_period
        } else {
            Self::of_task(before)
        };
        (header.tid.is_some() || header.period.is_some()).then_some(Self {
            event,
            rest: after.trim_ascii(),
            ..header
        })
    }

    /// Only a command and its thread. Frames, which can also end in a number, are indented.
    fn bare(line: &'a [u8]) -> Option<Self> {
        let header = Self::of_task(line.trim_ascii_end());
        let is_command = !line.first()?.is_ascii_whitespace() && !header.command.is_empty();
        (is_command && header.tid.is_some() && header.command.len() <= 16).then_some(header)
    }

    fn of_task(text: &'a [u8]) -> Self {
        let (mut before, mut word) = last_word(text);
        let mut command = text;
        let cpu = word
            .strip_prefix(b"[")
            .and_then(|word| word.strip_suffix(b"]"));
        if cpu.and_then(id).is_some() {
            command = before;
            (before, word) = last_word(before);
        }
        let (pid, tid) = match word.iter().position(|byte| *byte == b'/') {
            Some(slash) => {
                id(&word[..slash]).map_or((None, None), |pid| (Some(pid), id(&word[slash + 1..])))
            }
            None => (None, id(word)),
        };
        Self {
            command: if tid.is_some() { before } else { command }.trim_ascii(),
            pid: tid.and(pid),
            tid,
            ..Self::default()
        }
    }
}

fn first_word(text: &[u8]) -> (&[u8], &[u8]) {
    let end = text.iter().position(u8::is_ascii_whitespace);
    let (word, rest) = text.split_at(end.unwrap_or(text.len()));
    (word, rest.trim_ascii_start())
}

fn last_word(text: &[u8]) -> (&[u8], &[u8]) {
    let start = text.iter().rposition(u8::is_ascii_whitespace);
    let (before, word) = text.split_at(start.map_or(0, |space| space + 1));
    (before.trim_ascii_end(), word)
}

fn number(digits: &[u8]) -> Option<u64> {
    let step = |number: u64, digit: &u8| {
        digit
            .is_ascii_digit()
            .then(|| number * 10 + u64::from(digit - b'0'))
    };
    (1..=19)
        .contains(&digits.len())
        .then(|| digits.iter().try_fold(0, step))?
}

/// perf writes -1 for a thread that is exiting.
fn id(word: &[u8]) -> Option<u32> {
    if word == b"-1" {
        Some(u32::MAX)
    } else {
        number(word)?.try_into().ok()
    }
}

fn seconds(word: &[u8]) -> Option<f64> {
    let point = word.iter().position(|byte| b".,".contains(byte))?;
    let (whole, fraction) = (number(&word[..point])?, &word[point + 1..]);
    Some(whole as f64 + number(fraction)? as f64 / 10_u64.pow(fraction.len() as u32) as f64)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_choice_of_fields_is_read_back(
            command in r"[a-z\[(]([a-z0-9 /:\[\]()#-]{0,13}[a-z\])])?",
            pid in proptest::option::of(1..4_000_000_u32),
            tid in 100..4_000_000_u32,
            cpu in proptest::option::of(0..512_u32),
            seconds in proptest::option::of(0..99_999_u32),
            period in proptest::option::of(1..u64::from(u32::MAX)),
            event in "cycles|cpu-clock:ppp|cpu_core/cycles/u",
            rest in r"|4011d6 add\+0x1 \(/bin/a b\)",
        ) {
            prop_assume!(seconds.is_some() || !command.contains(": "));
            let line = format!(
                "{command:>16} {}{tid:<5} {}{}{}{event}: {rest}",
                pid.map_or(String::new(), |pid| format!("{pid}/")),
                cpu.map_or(String::new(), |cpu| format!("[{cpu:03}] ")),
                seconds.map_or(String::new(), |seconds| format!("{seconds:5}.500000: ")),
                period.map_or(String::new(), |period| format!("{period:10} ")),
            );
            let expected = Header {
                command: command.as_bytes(),
                pid,
                tid: Some(tid),
                seconds: seconds.map(|seconds| f64::from(seconds) + 0.5),
                period,
                event: event.as_bytes(),
                rest: rest.as_bytes(),
            };
            prop_assert_eq!(Header::parse(line.as_bytes()), Some(expected), "{}", line);
        }
    }
}

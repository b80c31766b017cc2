//! The layout of records, as 64-bit words, for the fields that `Sampling::attribute` asks for.

use perf_event_open_sys::bindings as abi;

/// Records other than samples end with the thread, the time, the CPU and the event's id.
pub const TRAILER_WORDS: usize = 4;

#[derive(Clone, Copy)]
pub struct Header {
    pub kind: u32,
    pub misc: u32,
    /// The header counts too.
    pub words: usize,
}

impl Header {
    pub fn of(word: u64) -> Self {
        Self {
            kind: word as u32,
            misc: (word >> 32) as u16 as u32,
            words: (word >> 48) as usize / 8,
        }
    }

    pub fn word(self) -> u64 {
        u64::from(self.kind) | u64::from(self.misc) << 32 | (8 * self.words as u64) << 48
    }
}

/// The id that an event has in the file. perf takes 0 for none.
pub fn id_of_event(index: usize) -> u64 {
    index as u64 + 1
}

pub fn halves(word: u64) -> (u32, u32) {
    (word as u32, (word >> 32) as u32)
}

pub fn joined(low: u32, high: u32) -> u64 {
    u64::from(low) | u64::from(high) << 32
}

pub fn bytes_of(words: &[u64]) -> impl Iterator<Item = u8> + '_ {
    words.iter().flat_map(|word| word.to_le_bytes())
}

/// The last word is filled up with zeroes.
pub fn words_of(bytes: &[u8]) -> impl Iterator<Item = u64> + '_ {
    bytes.chunks(8).map(|part| {
        let mut word = [0; 8];
        word[..part.len()].copy_from_slice(part);
        u64::from_le_bytes(word)
    })
}

#[derive(Clone, Copy)]
pub struct Sample<'a> {
    pub misc: u32,
    pub ip: u64,
    /// The process and the thread.
    pub task: u64,
    pub time: u64,
    pub cpu: u64,
    /// The kernel's part of the stack.
    pub chain: &'a [u64],
    /// Their kind, then their values.
    pub registers: &'a [u64],
    pub stack: &'a [u64],
}

impl<'a> Sample<'a> {
    pub fn read(record: &'a [u64], register_count: usize) -> Option<Self> {
        let (&[header, _id, ip, task, time, cpu, depth], mut rest) = record.split_first_chunk()?;
        let chain = rest.split_off(..depth as usize)?;
        let has_registers = *rest.first()? != 0;
        let registers = rest.split_off(..1 + usize::from(has_registers) * register_count)?;
        let stack = match rest {
            [_room, copy @ .., used] => copy.get(..*used as usize / 8)?,
            _ => &[],
        };
        Some(Self {
            misc: Header::of(header).misc,
            ip,
            task,
            time,
            cpu,
            chain,
            registers,
            stack,
        })
    }

    pub fn is_in_kernel(&self) -> bool {
        self.misc & abi::PERF_RECORD_MISC_CPUMODE_MASK == abi::PERF_RECORD_MISC_KERNEL
    }

    /// Makes `record` the sample as the file has it: with its weight, and only the used part of the stack.
    pub fn write(&self, event: usize, period: u64, record: &mut Vec<u64>) {
        let (id, depth) = (id_of_event(event), self.chain.len() as u64);
        record.clear();
        record.extend([0, id, self.ip, self.task, self.time, self.cpu]);
        record.extend([period, depth]);
        record.extend_from_slice(self.chain);
        record.extend_from_slice(self.registers);
        let stack_bytes = size_of_val(self.stack) as u64;
        record.push(stack_bytes);
        if stack_bytes > 0 {
            let blanked = |&word: &u64| if is_text(word) { 0 } else { word };
            record.extend(self.stack.iter().map(blanked));
            record.push(stack_bytes);
        }
        let header = Header {
            kind: abi::PERF_RECORD_SAMPLE,
            misc: self.misc,
            words: record.len(),
        };
        record[0] = header.word();
    }
}

/// The top of the stack holds the environment, with its secrets. No address has seven printable bytes.
fn is_text(word: u64) -> bool {
    const EACH_BYTE: u64 = u64::MAX / 0xff;
    let unprintable = !(word | word >> 1) & (0x20 * EACH_BYTE);
    word & (0x80 * EACH_BYTE) == 0 && unprintable & unprintable.wrapping_sub(1) == 0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_blanked_and_addresses_and_counters_stay() {
        for text in [b"TOKEN=s3", b"cret\0HOM", b"12345 7\0"] {
            assert!(is_text(u64::from_le_bytes(*text)));
        }
        for word in [0x7f41_4243_4445, 0x0055_aaaa_4243_4445, 1 << 40, u64::MAX] {
            assert!(!is_text(word), "{word:x}");
        }
    }

    #[test]
    fn a_stored_sample_gains_its_weight_and_loses_the_unused_stack() {
        let (start, rest) = ([9, 77, 1, 2, 3, 4], [1, 50, 2, 60, 61]);
        let taken = [&start[..], &rest, &[24, 70, 71, 72, 16]].concat();
        let mut stored = Vec::new();
        Sample::read(&taken, 2).unwrap().write(0, 1000, &mut stored);
        let expected = [&[1, 1, 2, 3, 4, 1000][..], &rest, &[16, 70, 71, 16]].concat();
        assert_eq!(stored[1..], expected);
        assert_eq!(Header::of(stored[0]).words, stored.len());
    }
}

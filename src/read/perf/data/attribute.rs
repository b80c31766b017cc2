//! An event's `perf_event_attr`, which says what its samples hold. See perf_event_open(2).

use crate::read::bytes::{Bytes, Words};

const IP: u64 = 1 << 0;
const TID: u64 = 1 << 1;
const TIME: u64 = 1 << 2;
const ADDR: u64 = 1 << 3;
const READ: u64 = 1 << 4;
const CALLCHAIN: u64 = 1 << 5;
const ID: u64 = 1 << 6;
const CPU: u64 = 1 << 7;
const PERIOD: u64 = 1 << 8;
const STREAM_ID: u64 = 1 << 9;
const RAW: u64 = 1 << 10;
const BRANCH_STACK: u64 = 1 << 11;
const REGS_USER: u64 = 1 << 12;
const STACK_USER: u64 = 1 << 13;
const IDENTIFIER: u64 = 1 << 16;

const READ_TIMES: u64 = 0b0_0011;
const READ_PER_VALUE: u64 = 0b1_0100;
const READ_ID: u64 = 0b0_0100;
const READ_GROUP: u64 = 0b0_1000;

const INHERIT: u64 = 1 << 1;
const EXCLUDE_USER: u64 = 1 << 4;
const EXCLUDE_KERNEL: u64 = 1 << 5;
const FREQUENCY: u64 = 1 << 10;
const ENABLE_ON_EXEC: u64 = 1 << 12;
const SAMPLE_ID_ALL: u64 = 1 << 18;

const BRANCH_HW_INDEX: u64 = 1 << 17;
const BRANCH_COUNTERS: u64 = 1 << 19;

/// Software events and tracepoints.
const KERNEL_KINDS: [u32; 2] = [1, 2];

pub struct Attribute {
    /// In the form of `perf record -e`, where the counter is one that matters here. A user can rename it.
    pub name: Option<String>,
    /// Its kind and number, if it needs one of the CPU's counters.
    pub hardware_event: Option<(u32, u32)>,
    period_or_frequency: u64,
    fields: u64,
    read_format: u64,
    flags: u64,
    branch_format: u64,
    register_mask: u64,
}

#[derive(Default)]
pub struct Sample<'a> {
    pub ip: u64,
    pub pid: u32,
    pub tid: u32,
    pub time: Option<u64>,
    pub cpu: Option<u32>,
    pub period: u64,
    /// What the events of its group have counted so far.
    pub group: Words<'a>,
    pub chain: Words<'a>,
    pub registers: Registers<'a>,
    /// The top of the user stack, from the stack pointer upwards.
    pub stack: &'a [u8],
}

#[derive(Default)]
pub struct Registers<'a> {
    mask: u64,
    values: Words<'a>,
}

impl Registers<'_> {
    /// `number` is from the kernel's `perf_regs.h`.
    pub fn get(&self, number: u32) -> Option<u64> {
        let index = (self.mask & ((1 << number) - 1)).count_ones();
        self.values
            .get(index as usize)
            .filter(|_| self.mask >> number & 1 == 1)
    }
}

impl Attribute {
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let words = Words::of(bytes);
        let (kind, configuration) = (words.get(0)? as u32, words.get(1)?);
        let counter = match (kind, configuration as u32) {
            (0, 0) => Some("cycles"),
            (0, 1) => Some("instructions"),
            (0, 3) => Some("cache-misses"),
            (0, 5) => Some("branch-misses"),
            (0, 9) => Some("ref-cycles"),
            (1, 0) => Some("cpu-clock"),
            (1, 1) => Some("task-clock"),
            (1, 2) => Some("page-faults"),
            (1, 3) => Some("context-switches"),
            (1, 9) => Some("dummy"),
            _ => None,
        };
        let mode = match words.get(5)? & (EXCLUDE_USER | EXCLUDE_KERNEL) {
            EXCLUDE_KERNEL => "u",
            EXCLUDE_USER => "k",
            _ => "",
        };
        // Hybrid CPUs number the kind of core in the upper half of the configuration.
        let name = counter.map(|counter| match (configuration >> 32, mode) {
            (0, "") => counter.to_owned(),
            (0, _) => format!("{counter}:{mode}"),
            (unit, _) => format!("pmu{unit}/{counter}/{mode}"),
        });
        Some(Self {
            name,
            hardware_event: (!KERNEL_KINDS.contains(&kind)).then_some((kind, configuration as u32)),
            period_or_frequency: words.get(2)?,
            fields: words.get(3)?,
            read_format: words.get(4)?,
            flags: words.get(5)?,
            branch_format: words.get(9).unwrap_or(0),
            register_mask: words.get(10).unwrap_or(0),
        })
    }

    pub fn counts_kernel(&self) -> bool {
        self.flags & EXCLUDE_KERNEL == 0
    }

    /// Whether the event was counted from the moment at which the recorded command started.
    pub fn starts_at_exec(&self) -> bool {
        self.flags & ENABLE_ON_EXEC != 0
    }

    /// Whether it is only counted, as by `perf stat`.
    pub fn is_unsampled(&self) -> bool {
        self.period_or_frequency == 0
    }

    /// Samples per second of CPU time, unless the event was recorded with a fixed period.
    pub fn frequency(&self) -> Option<u64> {
        (self.flags & FREQUENCY != 0).then_some(self.period_or_frequency)
    }

    /// The period at which a sample was taken, if it also stands for others that were dropped.
    pub fn period_before_thinning(&self, sample: &Sample) -> Option<u64> {
        let fixed = self
            .frequency()
            .is_none()
            .then_some(self.period_or_frequency);
        fixed.filter(|period| *period < sample.period)
    }

    /// Which event a sample belongs to. All events of a recording keep this in the same place.
    pub fn id_of_sample(&self, body: &[u8]) -> Option<u64> {
        match (self.has(IDENTIFIER), self.has(ID)) {
            (true, _) => Words::of(body).get(0),
            (_, true) => Words::of(body).get(self.count(IP | TID | TIME | ADDR)),
            _ => None,
        }
    }

    /// Records other than samples end with some of a sample's fields.
    pub fn id_of_other(&self, body: &[u8]) -> Option<u64> {
        Words::of(body)
            .get_from_end(1)
            .filter(|_| self.has(IDENTIFIER))
    }

    pub fn time_of_other(&self, body: &[u8]) -> Option<u64> {
        let number = self.count(TIME | ID | STREAM_ID | CPU | IDENTIFIER);
        let is_timed = self.has(TIME) && self.flags & SAMPLE_ID_ALL != 0;
        Words::of(body).get_from_end(number).filter(|_| is_timed)
    }

    pub fn thread_of_other(&self, body: &[u8]) -> Option<u32> {
        let number = self.count(TID | TIME | ID | STREAM_ID | CPU | IDENTIFIER);
        let ids = Words::of(body)
            .get_from_end(number)
            .filter(|_| self.has(TID))?;
        Some((ids >> 32) as u32)
    }

    pub fn sample<'a>(&self, body: &'a [u8]) -> Option<Sample<'a>> {
        let mut bytes = Bytes(body);
        let mut sample = Sample::default();
        bytes.words(self.count(IDENTIFIER) as u64)?;
        sample.ip = bytes.u64().filter(|_| self.has(IP | TID))?;
        (sample.pid, sample.tid) = (bytes.u32()?, bytes.u32()?);
        if self.has(TIME) {
            sample.time = Some(bytes.u64()?);
        }
        bytes.words(self.count(ADDR | ID | STREAM_ID) as u64)?;
        if self.has(CPU) {
            sample.cpu = Some(bytes.u64()? as u32);
        }
        sample.period = match self.frequency() {
            _ if self.has(PERIOD) => bytes.u64()?,
            Some(frequency) => 1_000_000_000_u64.checked_div(frequency)?,
            None => self.period_or_frequency,
        };
        if self.has(READ) {
            let values = if self.read_format & READ_GROUP != 0 {
                bytes.u64()?
            } else {
                1
            };
            bytes.words((self.read_format & READ_TIMES).count_ones().into())?;
            let words = bytes.words(values.checked_mul(self.words_per_value() as u64)?)?;
            if self.reads_group() {
                sample.group = words;
            }
        }
        if self.has(CALLCHAIN) {
            let depth = bytes.u64()?;
            sample.chain = bytes.words(depth)?;
        }
        if self.has(REGS_USER | STACK_USER) {
            self.skip_to_registers(&mut bytes)?;
            // The first word is 0 for a kernel thread, which has no user registers.
            if bytes.u64()? != 0 {
                sample.registers = Registers {
                    mask: self.register_mask,
                    values: bytes.words(self.register_mask.count_ones().into())?,
                };
            }
            let room = bytes.u64()?;
            if room != 0 {
                sample.stack = Bytes(bytes.take(room)?).take(bytes.u64()?)?;
            }
        }
        Some(sample)
    }

    /// Whether each sample says what all events of its group have counted, as with `{a,b}:S`.
    pub fn reads_group(&self) -> bool {
        self.has(READ) && self.read_format & (READ_GROUP | READ_ID) == READ_GROUP | READ_ID
    }

    /// Each counter of a sample's group, with its reading. One that threads inherit counts for each apart.
    pub fn readings(&self, sample: &Sample) -> impl Iterator<Item = ((u64, Option<u32>), u64)> {
        let thread = (self.flags & INHERIT != 0).then_some(sample.tid);
        let starts = (0..).step_by(self.words_per_value());
        starts
            .map_while(move |at| Some(((sample.group.get(at + 1)?, thread), sample.group.get(at)?)))
    }

    fn words_per_value(&self) -> usize {
        1 + (self.read_format & READ_PER_VALUE).count_ones() as usize
    }

    fn skip_to_registers(&self, bytes: &mut Bytes) -> Option<()> {
        if self.has(RAW) {
            let size = bytes.u32()?;
            bytes.take(size.into())?;
        }
        if self.has(BRANCH_STACK) {
            let branches = bytes.u64()?;
            let per_branch = 3 + u64::from(self.branch_format & BRANCH_COUNTERS != 0);
            bytes.words((self.branch_format & BRANCH_HW_INDEX != 0).into())?;
            bytes.words(branches.checked_mul(per_branch)?)?;
        }
        Some(())
    }

    fn has(&self, fields: u64) -> bool {
        self.fields & fields == fields
    }

    fn count(&self, fields: u64) -> usize {
        (self.fields & fields).count_ones() as usize
    }
}

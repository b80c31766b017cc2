//! Writes made-up recordings.

pub const CYCLES: u64 = 0;
pub const INSTRUCTIONS: u64 = 1;
pub const CACHE_REFERENCES: u64 = 2;
pub const CACHE_MISSES: u64 = 3;
/// Added to a counter: the flag that keeps it to user code, and two kinds of core.
pub const USER_ONLY: u64 = 1 << 63;
pub const BIG_CORE: u64 = 4 << 32;
pub const SMALL_CORE: u64 = 7 << 32;
pub const MILLISECOND: u64 = 1_000_000;

/// A recording in the form that perf writes to a pipe, sampled at 1,000 Hz.
pub struct Recording(pub Vec<u8>);

impl Recording {
    /// An event's id is its position in `counters`.
    pub fn of(counters: &[u64]) -> Self {
        let mut recording = Self([*b"PERFILE2", 16_u64.to_le_bytes()].concat());
        for (id, counter) in counters.iter().enumerate() {
            let (ip_tid_time_period_id, frequency_and_ids) = (0x10107, 1 << 10 | 1 << 18);
            let attribute = [
                64 << 32,
                counter & !USER_ONLY,
                1000,
                ip_tid_time_period_id,
                0,
                frequency_and_ids | u64::from(counter & USER_ONLY != 0) << 5,
                0,
                0,
                id as u64,
            ];
            recording.record(64, 0, &attribute);
        }
        recording
    }

    /// Marks the first event as one that perf started together with the command.
    pub fn started_at_exec(mut self) -> Self {
        const FLAGS: usize = 16 + 8 + 5 * 8;
        self.0[FLAGS + 1] |= 1 << 4;
        self
    }

    pub fn record(&mut self, kind: u64, misc: u64, words: &[u64]) -> &mut Self {
        let header = kind | misc << 32 | (8 + 8 * words.len() as u64) << 48;
        self.0.extend(
            [header]
                .iter()
                .chain(words)
                .flat_map(|word| word.to_le_bytes()),
        );
        self
    }

    /// A record with a name, and the fields that end it.
    pub fn change(
        &mut self,
        (kind, misc): (u64, u64),
        time: u64,
        words: &[u64],
        name: &str,
    ) -> &mut Self {
        let mut bytes = name.as_bytes().to_vec();
        bytes.resize((name.len() + 1).next_multiple_of(8), 0);
        let name: Vec<_> = bytes
            .as_chunks()
            .0
            .iter()
            .map(|word| u64::from_le_bytes(*word))
            .collect();
        self.record(
            kind,
            misc,
            &[words, &name, &[0, time * MILLISECOND, 0]].concat(),
        )
    }

    pub fn exec(&mut self, time: u64, pid: u64, path: &str) -> &mut Self {
        self.change((3, 1 << 13), time, &[pid | pid << 32], "command")
            .map(time, pid, path)
    }

    pub fn map(&mut self, time: u64, pid: u64, path: &str) -> &mut Self {
        self.change((1, 2), time, &[pid | pid << 32, 0x1000, 0x1000, 0], path)
    }

    pub fn fork(&mut self, time: u64, parent: u64, child: u64) -> &mut Self {
        self.change(
            (7, 0),
            time,
            &[child | parent << 32, child | parent << 32],
            "",
        )
    }

    pub fn samples(
        &mut self,
        event: u64,
        times: std::ops::Range<u64>,
        (pid, tid): (u64, u64),
        period: u64,
    ) -> &mut Self {
        for time in times {
            self.sample(event, time * MILLISECOND, (pid, tid), period);
        }
        self
    }

    pub fn sample(&mut self, event: u64, nanoseconds: u64, (pid, tid): (u64, u64), period: u64) {
        self.record(9, 2, &[event, 0x1800, pid | tid << 32, nanoseconds, period]);
    }

    /// `misc` says whether the thread leaves its CPU, and whether it is preempted.
    pub fn switch(&mut self, time: u64, (pid, tid): (u64, u64), misc: u64) -> &mut Self {
        self.record(14, misc, &[pid | tid << 32, time * MILLISECOND, 0])
    }

    /// The same as a file of our own recorder, with this description. It has one event.
    pub fn described(&self, description: &serde_json::Value) -> Vec<u8> {
        const HEADER: u64 = 104;
        const ATTRIBUTE: u64 = 64 + 16;
        let (attribute, data) = (&self.0[24..88], &self.0[96..]);
        let (json, data_start) = (description.to_string(), HEADER + ATTRIBUTE);
        let words = |words: &[u64]| {
            words
                .iter()
                .flat_map(|word| word.to_le_bytes())
                .collect::<Vec<_>>()
        };
        let sections = [
            HEADER,
            ATTRIBUTE,
            HEADER,
            ATTRIBUTE,
            data_start,
            data.len() as u64,
            0,
            0,
        ];
        let last_section = [data_start + data.len() as u64 + 16, json.len() as u64];
        [
            &b"PERFILE2"[..],
            &words(&sections),
            &words(&[0, 0, 0, 1 << 63]),
            attribute,
            &[0; 16],
            data,
            &words(&last_section),
            json.as_bytes(),
        ]
        .concat()
    }
}

//! What is sampled, and how the kernel is asked for it. See perf_event_open(2).

use perf_event_open_sys::bindings::{self as abi, perf_event_attr};

/// Samples a second from all CPUs of all ranks together.
const TOTAL_RATE: u64 = 4000;
const MIN_RATE: u64 = 99;
const MAX_RATE: u64 = 999;
/// A buffer must last while the recorder waits for a busy CPU.
const MIN_BUFFERED_MILLISECONDS: u64 = 30;
const STACK_BYTES: usize = 8192;
/// With the registers and the kernel's part of the stack.
const SAMPLE_BYTES: u64 = STACK_BYTES as u64 + 400;

const FIELDS: u32 = abi::PERF_SAMPLE_IDENTIFIER
    | abi::PERF_SAMPLE_IP
    | abi::PERF_SAMPLE_TID
    | abi::PERF_SAMPLE_TIME
    | abi::PERF_SAMPLE_CPU
    | abi::PERF_SAMPLE_CALLCHAIN
    | abi::PERF_SAMPLE_REGS_USER
    | abi::PERF_SAMPLE_STACK_USER;

/// These are in the numbering of the kernel's `perf_regs.h`.
pub struct Registers {
    /// x86-64 refuses four of its segment registers.
    pub all: u64,
    /// What unwinding starts from, and the register that holds the number of a system call.
    pub of_wait: u64,
    pub ip: u32,
    pub sp: u32,
    pub call: u32,
}

pub const REGISTERS: Registers = if cfg!(target_arch = "aarch64") {
    Registers {
        all: (1 << 33) - 1,
        of_wait: 1 << 8 | 0b1111 << 29,
        ip: 32,
        sp: 31,
        call: 8,
    }
} else {
    Registers {
        all: 0xff_0fff,
        of_wait: 1 | 0b111 << 6,
        ip: 8,
        sp: 7,
        call: 0,
    }
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Event {
    pub name: &'static str,
    kind: u32,
    config: u32,
    /// The count between two samples when the clock is sampled each millisecond.
    period: u64,
}

impl Event {
    /// It needs no hardware counter and counts time, whatever the clock rate or kind of core.
    pub const CLOCK: Self = Self::software("cpu-clock", abi::PERF_COUNT_SW_CPU_CLOCK, 1_000_000);
    /// The recorder makes these samples. perf gives its own samples of waits the same number.
    pub const BLOCKED: Self = Self::software("blocked-time", abi::PERF_COUNT_SW_BPF_OUTPUT, 1);
    /// Each is sampled where the machine has it. A busy thread gives a few hundred samples a second.
    #[rustfmt::skip]
    pub const COUNTERS: [Self; 5] = [
        Self::software("page-faults", abi::PERF_COUNT_SW_PAGE_FAULTS, 701),
        Self::hardware("cycles", abi::PERF_COUNT_HW_CPU_CYCLES, 12_000_000),
        Self::hardware("instructions", abi::PERF_COUNT_HW_INSTRUCTIONS, 24_000_000),
        Self::hardware("branch-misses", abi::PERF_COUNT_HW_BRANCH_MISSES, 200_000),
        Self::hardware("cache-misses", abi::PERF_COUNT_HW_CACHE_MISSES, 200_000),
    ];

    const fn software(name: &'static str, config: u32, period: u64) -> Self {
        Self {
            name,
            kind: abi::PERF_TYPE_SOFTWARE,
            config,
            period,
        }
    }

    const fn hardware(name: &'static str, config: u32, period: u64) -> Self {
        Self {
            kind: abi::PERF_TYPE_HARDWARE,
            ..Self::software(name, config, period)
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Sampling {
    /// Samples of the clock in each second that a thread runs.
    pub rate: u64,
    pub stack_bytes: usize,
    pub sees_kernel: bool,
}

impl Sampling {
    /// For a job that can keep this many CPUs busy.
    pub fn on(cpus: usize) -> Self {
        Self {
            // Odd, so that sampling does not keep step with the kernel's tick.
            rate: (TOTAL_RATE / cpus as u64).clamp(MIN_RATE, MAX_RATE) | 1,
            stack_bytes: STACK_BYTES,
            sees_kernel: true,
        }
    }

    /// What one CPU fills in a quarter of a second.
    pub(super) fn wanted_buffer_bytes(self) -> usize {
        (self.rate * STACK_BYTES as u64 / 4).next_power_of_two() as usize
    }

    /// Fewer samples keep the shares right, while lost ones might not.
    pub(super) fn within(self, buffer_bytes: usize) -> Self {
        let most = buffer_bytes as u64 / SAMPLE_BYTES * 1000 / MIN_BUFFERED_MILLISECONDS;
        Self {
            rate: self.rate.min(most).max(MIN_RATE) | 1,
            stack_bytes: self.stack_bytes.min(buffer_bytes / 4),
            ..self
        }
    }

    pub(super) fn period(self, event: Event) -> u64 {
        (event.period * 1000 / self.rate) | 1
    }

    /// The event starts when a child of this thread runs a program, and passes to all that that starts.
    ///
    /// Samples lack their period, since asking for it makes a software event sample every occurrence.
    pub(super) fn attribute(self, event: Event) -> perf_event_attr {
        let is_clock = event == Event::CLOCK;
        let mut attribute = perf_event_attr {
            type_: event.kind,
            size: abi::PERF_ATTR_SIZE_VER5,
            config: event.config.into(),
            sample_type: FIELDS.into(),
            read_format: abi::PERF_FORMAT_TOTAL_TIME_RUNNING.into(),
            sample_regs_user: match event {
                Event::BLOCKED => REGISTERS.of_wait,
                _ => REGISTERS.all,
            },
            // A copy of the stack finds the callers of `malloc` and `memmove`, which frame pointers skip.
            sample_stack_user: match event.kind {
                abi::PERF_TYPE_SOFTWARE => self.stack_bytes as u32,
                _ => 0,
            },
            clockid: libc::CLOCK_MONOTONIC,
            ..Default::default()
        };
        attribute.sample_period = self.period(event);
        attribute.set_disabled(1);
        attribute.set_enable_on_exec(1);
        attribute.set_inherit(1);
        attribute.set_use_clockid(1);
        attribute.set_sample_id_all(1);
        attribute.set_exclude_callchain_user(1);
        let hides_kernel = u64::from(!(is_clock && self.sees_kernel));
        attribute.set_exclude_kernel(hides_kernel);
        attribute.set_exclude_hv(hides_kernel);
        attribute.set_exclude_callchain_kernel(hides_kernel);
        if is_clock {
            attribute.set_mmap(1);
            attribute.set_mmap2(1);
            attribute.set_comm(1);
            attribute.set_comm_exec(1);
            attribute.set_task(1);
            attribute.set_context_switch(1);
        }
        attribute
    }

    /// The attribute that describes the event's samples as they are in the file.
    pub(super) fn stored_attribute(self, event: Event) -> Vec<u8> {
        let mut attribute = self.attribute(event);
        attribute.sample_type |= u64::from(abi::PERF_SAMPLE_PERIOD);
        attribute.set_context_switch(0);
        let (start, size) = ((&raw const attribute).cast(), attribute.size as usize);
        // SAFETY: the structure is longer than `size`, has no padding, and began as zeroes.
        unsafe { std::slice::from_raw_parts(start, size) }.to_vec()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rate_falls_as_cpus_are_added_and_buffers_shrink() {
        let rates = [1, 4, 16, 64, 256].map(|cpus| Sampling::on(cpus).rate);
        assert_eq!(rates, [999, 999, 251, 99, 99]);
        let rates = [2048, 256, 128, 16].map(|kb| Sampling::on(1).within(kb << 10).rate);
        assert_eq!(rates, [999, 999, 501, 99]);
    }
}

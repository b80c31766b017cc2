//! What `/proc` tells of a thread of the program, without stopping or waking it.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::os::unix::fs::FileExt;

use perf_event_open_sys::bindings as abi;

use super::events::REGISTERS;
use super::wire::{self, Sample};
use crate::profile::Environment;

/// Where a thread is blocked. Only a privileged user could have the kernel sample that.
#[derive(Clone)]
pub struct Wait {
    task: u64,
    ip: u64,
    registers: Vec<u64>,
    stack: Vec<u64>,
    /// Not yet written to the file.
    pub nanoseconds: u64,
    pub last_seen: u64,
}

impl Wait {
    /// `None` if it runs by now, or the system forbids looking.
    pub fn of(pid: u32, tid: u32, stack_bytes: usize) -> Option<Self> {
        // The call's number or -1, any arguments, the stack pointer and the next instruction.
        let line = fs::read_to_string(format!("/proc/{tid}/syscall")).ok()?;
        let mut words = line.split_whitespace();
        let call: i64 = words.next()?.parse().ok()?;
        let mut address = || u64::from_str_radix(words.next_back()?.strip_prefix("0x")?, 16).ok();
        let (ip, sp) = (address()?, address()?);

        let mut stack = vec![0; stack_bytes];
        let memory = File::open(format!("/proc/{tid}/mem")).ok()?;
        let length = memory.read_at(&mut stack, sp).ok()?;
        let value = |number| match number {
            _ if number == REGISTERS.ip => ip,
            _ if number == REGISTERS.sp => sp,
            _ if number == REGISTERS.call => call as u64,
            _ => 0,
        };
        let numbers = (0..64).filter(|number| REGISTERS.of_wait >> number & 1 == 1);
        let kind = u64::from(abi::PERF_SAMPLE_REGS_ABI_64);
        Some(Self {
            task: wire::joined(pid, tid),
            ip,
            registers: [kind].into_iter().chain(numbers.map(value)).collect(),
            stack: wire::words_of(&stack[..length]).collect(),
            nanoseconds: 0,
            last_seen: 0,
        })
    }

    /// The part of it that has passed so far.
    pub fn split_off(&mut self) -> Self {
        Self {
            nanoseconds: std::mem::take(&mut self.nanoseconds),
            ..self.clone()
        }
    }

    pub fn sample(&self) -> Sample<'_> {
        Sample {
            misc: abi::PERF_RECORD_MISC_USER,
            ip: self.ip,
            task: self.task,
            time: self.last_seen,
            cpu: 0,
            chain: &[],
            registers: &self.registers,
            stack: &self.stack,
        }
    }
}

pub fn queued_nanoseconds(tid: u32) -> Option<u64> {
    let line = fs::read_to_string(format!("/proc/{tid}/schedstat")).ok()?;
    line.split(' ').nth(1)?.parse().ok()
}

/// The allow-listed variables that a process started with, whichever script or launcher set them.
pub fn environment(pid: u32) -> Option<BTreeMap<String, String>> {
    let bytes = fs::read(format!("/proc/{pid}/environ")).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    let variables = text.split('\0').filter_map(|entry| entry.split_once('='));
    let allowed = variables.filter(|(name, _)| Environment::ALLOWED.contains(name));
    let allowed = allowed.map(|(name, value)| (name.into(), value.into()));
    // It is empty while the process starts or ends.
    (!bytes.is_empty()).then(|| allowed.collect())
}

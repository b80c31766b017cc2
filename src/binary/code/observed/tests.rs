//! One copy loop on both architectures, with samples made up from a known run.

use super::*;
use crate::binary::code::{aarch64, x86};
use crate::profile::Architecture;

#[rustfmt::skip]
const X86_COPY: &[u8] = &[
    0xf2, 0x0f, 0x10, 0x04, 0xc6, //  0: movsd xmm0, [rsi + rax * 8]
    0xf2, 0x0f, 0x11, 0x04, 0xc7, //  5: movsd [rdi + rax * 8], xmm0
    0x48, 0x83, 0xc0, 0x01,       // 10: add rax, 1
    0x48, 0x39, 0xd0,             // 14: cmp rax, rdx
    0x75, 0xed,                   // 17: jne 0
    0xc3,
];
const AARCH64_COPY: [u32; 5] = [
    0xfc40_8420, //  0: ldr d0, [x1], 8
    0xfc00_8400, //  4: str d0, [x0], 8
    0xeb02_003f, //  8: cmp x1, x2
    0x54ff_ffa1, // 12: b.ne 0
    0xd65f_03c0,
];
const FROM: u64 = 1 << 40;
const TO: u64 = 1 << 41;

/// The loop copies `count` doubles again and again, in 2 ns each. `counts_calls` puts a counter in the caller.
fn observe(architecture: Architecture, count: u64, counts_calls: bool) -> (Pace, memory::Memory) {
    let snapshots = (0..600_u32).map(|ordinal| {
        let nanoseconds = u64::from(ordinal) * 1_000_000 + u64::from(ordinal).pow(2) * 7919 % 4000;
        let (call, index) = (nanoseconds / 2 / count, nanoseconds / 2 % count);
        let calls = if counts_calls { call } else { 0 };
        let (address, held): (_, &[_]) = match architecture {
            Architecture::X86_64 => (
                14,
                &[(0, index + 1), (2, count), (6, FROM), (7, TO), (3, calls)],
            ),
            Architecture::AArch64 => (
                4,
                &[
                    (0, TO + 8 * index),
                    (1, FROM + 8 * index + 8),
                    (2, FROM + 8 * count),
                    (19, calls),
                ],
            ),
        };
        let mut registers = [0; 32];
        held.iter()
            .for_each(|&(number, value)| registers[number] = value);
        Snapshot {
            address,
            process: 1,
            thread: 1,
            seconds: nanoseconds as f64 / 1e9,
            ordinal,
            follows_pause: false,
            registers,
            stack: [0; 32],
            stack_hash: Some(0),
        }
    });
    let snapshots: Vec<_> = snapshots.collect();
    let code = match architecture {
        Architecture::X86_64 => x86::decode(0, X86_COPY),
        Architecture::AArch64 => {
            aarch64::decode(0, AARCH64_COPY.map(u32::to_le_bytes).as_flattened())
        }
    };
    let function = Function::new(architecture, code, [(snapshots[0].address, 600.0)], |_| {
        None
    });
    let trace = Trace::of(&function, 1).unwrap();
    let snapshots: Vec<_> = snapshots.iter().collect();
    let observer = Observer::new(&function, 1, &trace, &snapshots).unwrap();
    let pace = observer.pace(None);
    (pace, observer.memory(pace.iteration_seconds))
}

fn assert_near(found: Option<f64>, expected: f64) {
    assert!(
        found.is_some_and(|found| (found / expected - 1.0).abs() < 0.05),
        "{found:?} is not {expected}"
    );
}

#[test]
fn a_long_loop_gives_its_footprint_trips_pace_and_bandwidth() {
    for architecture in [Architecture::X86_64, Architecture::AArch64] {
        let (pace, memory) = observe(architecture, 12_345_678, true);
        assert_near(pace.trip_count, 12_345_678.0);
        assert_near(pace.iteration_seconds, 2e-9);
        assert_near(memory.footprint_bytes, 16.0 * 12_345_678.0);
        assert_near(memory.bytes_per_second, 8e9);
        assert!(memory.random.samples.is_empty() && memory.crowded.samples.is_empty());
    }
}

#[test]
fn a_loop_that_restarts_between_samples_is_timed_by_its_caller_or_not_at_all() {
    for architecture in [Architecture::X86_64, Architecture::AArch64] {
        assert_near(
            observe(architecture, 115_321, true).0.iteration_seconds,
            2e-9,
        );
        // The second seems to creep forward, since it runs just over four times from sample to sample.
        for count in [115_321, 123_456] {
            assert_eq!(
                observe(architecture, count, false).0.iteration_seconds,
                None
            );
        }
    }
}

#[test]
fn two_ways_are_mixed_unless_the_counter_tells_them_apart() {
    let code = x86::decode(0, X86_COPY);
    let function = Function::new(Architecture::X86_64, code, [(5, 1.0), (10, 1.0)], |_| None);
    let trace = Trace::of(&function, 1).unwrap();
    let are_mixed = |is_first: fn(u64) -> bool| {
        let snapshots = (0..200).map(|ordinal| {
            let mut snapshot = Snapshot {
                ordinal,
                ..Snapshot::default()
            };
            let index = u64::from(ordinal).pow(2) * 7919 % 100_003;
            (snapshot.registers[0], snapshot.address) =
                (index, if is_first(index) { 5 } else { 10 });
            snapshot
        });
        let snapshots: Vec<_> = snapshots.collect();
        let observer = Observer::new(&function, 1, &trace, &Vec::from_iter(&snapshots));
        observer.unwrap().are_mixed([1, 2])
    };
    assert_eq!(are_mixed(|index| index % 2 == 0), Some(true));
    assert_eq!(are_mixed(|index| index < 50_000), Some(false));
}

#[test]
fn indices_in_order_are_not_random_although_the_column_keeps_changing() {
    #[rustfmt::skip]
    let code = x86::decode(0, &[
        0x48, 0x63, 0x06,             //  0: movsxd rax, [rsi]
        0xf2, 0x0f, 0x58, 0x04, 0xc7, //  3: addsd xmm0, [rdi + rax * 8]
        0x48, 0x83, 0xc6, 0x04,       //  8: add rsi, 4
        0x48, 0x39, 0xd6,             // 12: cmp rsi, rdx
        0x75, 0xef,                   // 15: jne 0
    ]);
    let function = Function::new(Architecture::X86_64, code, [(8, 400.0)], |_| None);
    let trace = Trace::of(&function, 1).unwrap();
    let scattered = |n: u64| (n + 1).pow(3) % 1_000_003 * 7919 % 1_000_003;
    let random_bytes = |index: &dyn Fn(u64) -> u64| {
        let snapshots = (0..400).map(|ordinal| {
            let mut snapshot = Snapshot {
                ordinal,
                address: 8,
                seconds: f64::from(ordinal) / 1e3,
                ..Snapshot::default()
            };
            let (row, column) = (
                scattered(ordinal.into()),
                scattered(u64::from(ordinal) + 500) % 5,
            );
            snapshot.registers[0] = index(row);
            snapshot.registers[6] = FROM + 4 * row;
            snapshot.registers[7] = TO + 8_000_000 * column;
            snapshot
        });
        let snapshots: Vec<_> = snapshots.collect();
        let observer = Observer::new(&function, 1, &trace, &Vec::from_iter(&snapshots));
        observer.unwrap().memory(None).random.figure
    };
    assert_eq!(random_bytes(&|row| row), None);
    assert_near(random_bytes(&scattered), 40e6);
}

#[test]
fn a_counter_that_wraps_around_counts_nothing() {
    #[rustfmt::skip]
    let hashed = [
        0x48, 0x01, 0xc8, // 0: add rax, rcx
        0x48, 0x39, 0xd0, // 3: cmp rax, rdx
        0x75, 0xf8,       // 6: jne 0
        0xc3,
    ];
    let trips = |step: u64| {
        let snapshots = (0..100).map(|ordinal| {
            let mut snapshot = Snapshot {
                ordinal,
                address: 3,
                ..Snapshot::default()
            };
            snapshot.registers[..3].copy_from_slice(&[
                step.wrapping_mul(ordinal.into()),
                step,
                step.wrapping_mul(99),
            ]);
            snapshot
        });
        let snapshots: Vec<_> = snapshots.collect();
        let snapshots: Vec<_> = snapshots.iter().collect();
        let function = Function::new(
            Architecture::X86_64,
            x86::decode(0, &hashed),
            [(3, 100.0)],
            |_| None,
        );
        let trace = Trace::of(&function, 1).unwrap();
        Observer::new(&function, 1, &trace, &snapshots)
            .unwrap()
            .pace(None)
            .trip_count
    };
    assert_eq!(
        (trips(24), trips(0x9e37_79b9_7f4a_7c15)),
        (Some(100.0), None)
    );
}

/// The copy loop runs over `count` elements, and makes `speed(millisecond)` iterations in that millisecond.
/// Its caller counts batches of `batch` runs.
fn pace_at(count: u64, batch: u64, speed: fn(u64) -> u64, outer: Option<Pace>) -> Pace {
    observe_at(count, batch, speed, outer).0
}

fn observe_at(
    count: u64,
    batch: u64,
    speed: fn(u64) -> u64,
    outer: Option<Pace>,
) -> (Pace, memory::Memory) {
    let mut done = 0;
    let snapshots = (0..600).map(|millisecond: u64| {
        done += speed(millisecond) + millisecond.pow(2) * 7919 % 2000;
        let mut snapshot = Snapshot {
            address: 14,
            seconds: millisecond as f64 / 1e3,
            // The thread is off the CPU now and then.
            ordinal: (millisecond + millisecond / 6) as u32,
            follows_pause: millisecond.is_multiple_of(6),
            stack_hash: Some(0),
            ..Snapshot::default()
        };
        snapshot.registers[..4].copy_from_slice(&[
            done % count + 1,
            0,
            count,
            done / count / batch,
        ]);
        snapshot.registers[6..8].copy_from_slice(&[FROM, TO]);
        snapshot
    });
    let snapshots: Vec<_> = snapshots.collect();
    let code = x86::decode(0, X86_COPY);
    let function = Function::new(Architecture::X86_64, code, [(14, 600.0)], |_| None);
    let trace = Trace::of(&function, 1).unwrap();
    let observer = Observer::new(&function, 1, &trace, &Vec::from_iter(&snapshots)).unwrap();
    let pace = observer.pace(outer);
    (pace, observer.memory(pace.iteration_seconds))
}

#[test]
fn a_long_sweep_has_a_rate_although_its_speed_varies() {
    let speed = |millisecond| [500_000, 1_100_000][millisecond as usize / 50 % 2];
    let (_, memory) = observe_at(20_000_003, 1, speed, None);
    assert_near(memory.bytes_per_second, 16.0 * 800e6);
}

#[test]
fn a_slow_phase_counts_although_most_samples_are_in_a_fast_one() {
    let speed = |millisecond| {
        if millisecond < 400 {
            1_350_000
        } else {
            450_000
        }
    };
    let pace = pace_at(300_007, 1, speed, None);
    assert_near(pace.iteration_seconds, 1e-3 / 1_050_000.0);
}

#[test]
fn the_slow_runs_that_are_sampled_twice_do_not_speak_for_the_fast_ones() {
    let steady = pace_at(1_000_003, 1, |_| 370_000, None);
    assert_near(steady.iteration_seconds, 1e-3 / 370_000.0);
    let speed = |millisecond| 330_000 + millisecond % 97 * 12_000;
    assert_eq!(pace_at(1_000_003, 1, speed, None).iteration_seconds, None);
}

#[test]
fn time_off_the_cpu_is_not_taken_for_other_code() {
    let outer = pace_at(300_007, 1, |_| 1_350_000, None);
    let inner = pace_at(101, 1, |_| 1_350_000, Some(outer));
    assert_near(inner.iteration_seconds, 1e-3 / 101.0 / 1_350_000.0);
}

#[test]
fn a_word_that_misses_restarts_does_not_count_the_runs() {
    let seconds = |batch| pace_at(300_007, batch, |_| 963_000, None).iteration_seconds;
    assert_near(seconds(1), 1e-3 / 963_000.0);
    assert_eq!(seconds(64), None);
}

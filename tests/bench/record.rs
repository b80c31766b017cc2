//! What recording costs: at the start, while a program runs, and on the disk.

use std::fs::File;
use std::process::{Command, Stdio};
use std::time::Instant;

use perf_advisor::internals::{Description, Event, Journal, Sampling, quantile};
use tempfile::TempDir;

use crate::measure::{self, product};

/// It times itself, so the recorder's start and finish are left out.
const PROGRAM: &str = r#"
    #include <stdio.h>
    #include <time.h>
    int main(void) {
      struct timespec start, end;
      clock_gettime(CLOCK_MONOTONIC, &start);
      for (long step = 0, x = 3; step < 400000000; step++) { x *= x; __asm__ volatile("" : "+r"(x)); }
      clock_gettime(CLOCK_MONOTONIC, &end);
      printf("%f", end.tv_sec - start.tv_sec + (end.tv_nsec - start.tv_nsec) / 1e9);
    }"#;
const PAIRS: usize = 21;

pub fn run() {
    let folder = TempDir::new().unwrap();
    let mut trivial = product();
    trivial.current_dir(&folder).args(["run", "--", "true"]);
    trivial.stdout(Stdio::null()).stderr(Stdio::null());
    // So short a program often has no sample, which is an error.
    measure::call(|| trivial.status().unwrap()).print("`run -- true`", "");
    overhead(&folder);
    for (stack, changing_words) in [
        ("a usual stack", 16),
        ("a stack that never compresses", 1024),
    ] {
        simulated_hour(&folder, stack, changing_words);
    }
}

fn overhead(folder: &TempDir) {
    std::fs::write(folder.path().join("app.c"), PROGRAM).unwrap();
    let output = |command: &mut Command| {
        let output = command.current_dir(folder).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    };
    output(Command::new("gcc").args(["-O2", "-g", "app.c", "-o", "app"]));
    let seconds = |command: &mut Command| output(command).parse::<f64>().unwrap();
    let ratios = [(); PAIRS].map(|()| {
        let recorded = seconds(product().args(["record", "-o", "app.data", "--", "./app"]));
        recorded / seconds(&mut Command::new("./app"))
    });
    let percent = |part| 100.0 * (quantile(ratios, part).unwrap() - 1.0);
    let [low, median, high] = [0.25, 0.5, 0.75].map(percent);
    println!(
        "| overhead on a computing thread | {median:+.1}% | | | quartiles {low:+.1}% and {high:+.1}% of {PAIRS} pairs |"
    );
}

/// Gives the recorder the samples that the kernel would for 128 busy threads.
fn simulated_hour(folder: &TempDir, stack: &str, changing_words: usize) {
    const THREADS: u64 = 128;
    const USER_SAMPLE: u64 = 9 | 2 << 32;
    let registers = if cfg!(target_arch = "aarch64") {
        33
    } else {
        20
    };
    let (path, sampling) = (
        folder.path().join("hour.data"),
        Sampling::on(THREADS as usize),
    );
    let file = File::create(&path).unwrap();
    let mut journal =
        Journal::new(file, vec![Event::CLOCK], sampling, Description::default()).unwrap();

    // The header, id, address, thread, time, CPU and an empty chain; then the registers and the stack.
    let mut sample = [
        &[USER_SAMPLE, 1, 0x1000, 0, 0, 0, 0, 2][..],
        &vec![0; registers],
        &[8192],
        &[7; 1024],
        &[8192],
    ]
    .concat();
    let (began, mut noise, mut last_kept) = (Instant::now(), 1_u64, 0);
    for tick in 0..3600 * sampling.rate {
        for thread in 0..THREADS {
            (sample[3], sample[4], sample[5]) = (
                1 | (thread + 1) << 32,
                tick * 1_000_000_000 / sampling.rate,
                thread,
            );
            // Making up noise takes longer than recording, so it is skipped for samples that are dropped.
            let kept = journal.kept_samples();
            if kept != last_kept {
                last_kept = kept;
                let (start, stack) = sample.split_at_mut(9 + registers);
                for word in start[8..8 + registers]
                    .iter_mut()
                    .chain(&mut stack[..changing_words])
                {
                    noise = noise
                        .wrapping_mul(6_364_136_223_846_793_005)
                        .wrapping_add(1);
                    *word = noise ^ noise >> 32;
                }
            }
            journal.add(&mut sample, 0);
        }
        if journal.is_backed_up() {
            journal.commit(0).unwrap();
        }
    }
    journal.commit(0).unwrap();
    let (seconds, megabytes) = (
        began.elapsed().as_secs_f64(),
        path.metadata().unwrap().len() / 1_000_000,
    );
    let profile = perf_advisor::read_report(&path).unwrap();
    let cpu_seconds = profile.runs[0]
        .metrics
        .get(perf_advisor::profile::RunMetric::CpuSeconds)
        .unwrap();
    let percent = cpu_seconds / (36.0 * THREADS as f64);
    println!(
        "| a simulated hour on 128 threads, {stack} | {seconds:.1} s | | | {megabytes} MB, whose weights give {percent:.1}% of the time |"
    );
}

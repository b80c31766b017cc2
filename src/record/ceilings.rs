//! Measures what this machine can do, after a run whose loops have to be held against it.

use std::fs;
use std::hash::BuildHasher;
use std::hint::black_box;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use rustc_hash::FxBuildHasher;

use super::description::{Ceilings, Description};
use crate::profile::{Metric, Node, Run, RunMetric};

/// Smaller loops are not worth the wait.
const MIN_SHARE: f64 = 3.0;
const CACHE_MULTIPLE: f64 = 4.0;
const MIN_BYTES: f64 = 192e6;
const MAX_BYTES: f64 = 4e9;
const PASSES: usize = 4;
/// A neighbour on the machine can spoil a measurement, so none is kept for long.
const KEPT_FOR: Duration = Duration::from_secs(3600);

/// Those that the loops of `run` need.
pub fn measure(run: &Run, description: &Description) -> Ceilings {
    let hot = || {
        run.nodes
            .iter()
            .filter(|node| node.metrics.get(Metric::SelfShare) >= Some(MIN_SHARE))
    };
    let has = |node: &Node, metric| node.metrics.get(metric).is_some();
    let cache_bytes = run.metrics.get(RunMetric::CacheBytes).filter(|&bytes| {
        hot().any(|node| {
            has(node, Metric::ThreadBandwidth)
                && node.metrics.get(Metric::FootprintBytes) > Some(bytes)
        })
    });
    let cpus = std::thread::available_parallelism().map_or(1, usize::from);
    let at_once = run
        .context
        .most_threads_at_once
        .map_or(cpus, |threads| threads.max(1) as usize);
    let threads = run
        .metrics
        .get(RunMetric::Threads)
        .map_or(1, |threads| threads as usize)
        .clamp(1, cpus.min(at_once));
    Ceilings {
        gigahertz: hot()
            .any(|node| has(node, Metric::IterationNanoseconds))
            .then(gigahertz)
            .flatten(),
        memory_bandwidth: cache_bytes.and_then(|cache_bytes| {
            // No more than the program has just held, since a job's memory can be limited.
            let held = run
                .metrics
                .get(RunMetric::PeakBytes)
                .filter(|held| *held >= 2.0 * cache_bytes)?;
            let bytes = (CACHE_MULTIPLE * cache_bytes)
                .clamp(MIN_BYTES, MAX_BYTES)
                .min(held);
            let key = (
                &description.machine.cpu,
                &description.watched_cpus,
                threads,
                cfg!(debug_assertions),
            );
            remembered(FxBuildHasher.hash_one(key), || {
                bandwidth(threads, bytes as usize)
            })
        }),
    }
}

fn remembered(key: u64, measure: impl FnOnce() -> Option<f64>) -> Option<f64> {
    let folder = std::env::var_os("XDG_CACHE_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(std::env::home_dir()?.join(".cache")));
    let Some(folder) = folder.map(|folder| folder.join("perf-advisor")) else {
        return measure();
    };
    let file = folder.join(format!("bandwidth-{key:x}"));
    let age = || file.metadata().ok()?.modified().ok()?.elapsed().ok();
    let kept = age()
        .filter(|age| *age < KEPT_FOR)
        .and_then(|_| fs::read_to_string(&file).ok()?.parse().ok());
    kept.or_else(|| {
        let value = measure()?;
        // Without the file, the next run only measures again.
        let _ = fs::create_dir_all(&folder).and_then(|()| fs::write(&file, value.to_string()));
        Some(value)
    })
}

/// STREAM's triad, in GB/s.
fn bandwidth(threads: usize, bytes: usize) -> Option<f64> {
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(threads)
        .build()
        .ok()?;
    let length = bytes / threads / 24;
    // Each thread fills its own arrays, which puts them near its core.
    let arrays = pool.broadcast(|_| Mutex::new(vec![1.0; 3 * length]));
    let pass = |_| {
        let start = Instant::now();
        pool.broadcast(|thread| {
            let mut arrays = arrays[thread.index()].lock().expect("one thread uses it");
            let (out, inputs) = arrays.split_at_mut(length);
            let (a, b) = inputs.split_at(length);
            for ((out, a), b) in out.iter_mut().zip(a).zip(b) {
                *out = a + 0.5 * b;
            }
            black_box(out);
        });
        start.elapsed()
    };
    let fastest = (0..PASSES).map(pass).min()?;
    Some((24 * length * threads) as f64 / fastest.as_secs_f64() / 1e9)
}

/// By a chain of additions, each of which takes one cycle.
fn gigahertz() -> Option<f64> {
    const ROUNDS: u32 = 1000;
    let time = |_| {
        let (start, mut sum) = (Instant::now(), 1_u64);
        for _ in 0..ROUNDS {
            // SAFETY: the instructions only add to the register that they are given.
            unsafe {
                #[cfg(target_arch = "x86_64")]
                std::arch::asm!(".rept 1000", "add {0}, {0}", ".endr", inout(reg) sum, options(nomem, nostack));
                #[cfg(target_arch = "aarch64")]
                std::arch::asm!(".rept 1000", "add {0}, {0}, {0}", ".endr", inout(reg) sum, options(nomem, nostack));
            }
        }
        black_box(&mut sum);
        start.elapsed()
    };
    let fastest = (0..8).map(time).min()?;
    cfg!(any(target_arch = "x86_64", target_arch = "aarch64"))
        .then(|| f64::from(ROUNDS) * 1e3 / fastest.as_secs_f64() / 1e9)
}

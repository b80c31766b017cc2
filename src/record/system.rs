//! Safe forms of the system calls that the standard library lacks.

use std::io;
use std::mem::zeroed;
use std::os::fd::AsRawFd;
use std::time::Duration;

use crate::platform::machine::Cpus;

type CpuMask = [u64; Cpus::LIMIT / 64];

/// In nanoseconds, on the clock of the kernel's records.
pub fn now() -> u64 {
    nanoseconds(libc::CLOCK_MONOTONIC)
}

pub fn own_cpu_nanoseconds() -> u64 {
    nanoseconds(libc::CLOCK_THREAD_CPUTIME_ID)
}

fn nanoseconds(clock: libc::clockid_t) -> u64 {
    let mut time = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: the call only fills `time`.
    unsafe { libc::clock_gettime(clock, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

pub fn page_bytes() -> usize {
    // SAFETY: `sysconf` touches no memory of ours.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

pub fn configured_and_online_cpus() -> [u32; 2] {
    // SAFETY: `sysconf` touches no memory of ours.
    let count = |name| unsafe { libc::sysconf(name) }.max(1) as u32;
    [libc::_SC_NPROCESSORS_CONF, libc::_SC_NPROCESSORS_ONLN].map(count)
}

pub fn effective_user() -> u32 {
    // SAFETY: `geteuid` touches no memory.
    unsafe { libc::geteuid() }
}

/// Where a thread may run. Thread 0 is the caller.
pub fn allowed_cpus(tid: u32) -> Option<Cpus> {
    let mut mask: CpuMask = [0; _];
    // SAFETY: the call writes at most the size that it is given.
    let status =
        unsafe { libc::sched_getaffinity(tid as _, size_of_val(&mask), mask.as_mut_ptr().cast()) };
    let words = mask.into_iter().zip(0..).filter(|(word, _)| *word != 0);
    let cpus = words.flat_map(|(word, index)| {
        let bits = (0..64).filter(move |bit| word >> bit & 1 == 1);
        bits.map(move |bit| 64 * index + bit)
    });
    (status == 0).then(|| cpus.collect())
}

/// Where a thread could move itself: what the kernel leaves of a request for every CPU.
pub fn reachable_cpus() -> Option<Cpus> {
    let ask = || {
        let mask: CpuMask = [u64::MAX; _];
        // SAFETY: the call reads at most the size that it is given.
        unsafe { libc::sched_setaffinity(0, size_of_val(&mask), mask.as_ptr().cast()) };
        allowed_cpus(0)
    };
    std::thread::Builder::new().spawn(ask).ok()?.join().ok()?
}

#[derive(Clone, Copy)]
pub enum Resource {
    LockedMemory = libc::RLIMIT_MEMLOCK as isize,
    OpenFiles = libc::RLIMIT_NOFILE as isize,
}

impl Resource {
    pub fn limit(self) -> libc::rlimit {
        let mut limit = libc::rlimit {
            rlim_cur: 0,
            rlim_max: 0,
        };
        // SAFETY: the call only fills `limit`.
        unsafe { libc::getrlimit(self as _, &mut limit) };
        limit
    }

    pub fn set_limit(self, limit: libc::rlimit) {
        // SAFETY: the call only reads `limit`.
        unsafe { libc::setrlimit(self as _, &limit) };
    }

    /// Takes all that is allowed, and gives the limit as it was.
    pub fn raise_limit(self) -> libc::rlimit {
        let before = self.limit();
        self.set_limit(libc::rlimit {
            rlim_cur: before.rlim_max,
            ..before
        });
        before
    }
}

/// Returns when one of the files can be read, a signal comes, or the time is up.
pub fn wait_for_input(files: impl Iterator<Item = i32>, timeout: Duration) {
    let entry = |fd| libc::pollfd {
        fd,
        events: libc::POLLIN,
        revents: 0,
    };
    let mut entries: Vec<_> = files.map(entry).collect();
    let milliseconds = timeout.as_micros().div_ceil(1000).min(i32::MAX as u128) as i32;
    // SAFETY: the call stays within the entries that it is given.
    unsafe { libc::poll(entries.as_mut_ptr(), entries.len() as _, milliseconds) };
}

/// Fails if `more` bytes would leave the program less free space than the recording then takes.
pub fn check_room(file: &impl AsRawFd, taken: u64, more: u64) -> io::Result<()> {
    // SAFETY: zeroes are a valid `statvfs`, which the call only fills.
    let (status, disk) = unsafe {
        let mut disk: libc::statvfs = zeroed();
        (libc::fstatvfs(file.as_raw_fd(), &mut disk), disk)
    };
    let is_known = status == 0 && disk.f_blocks > 0;
    if is_known && disk.f_bavail.saturating_mul(disk.f_frsize) < taken + 2 * more {
        let cause = "the disk has little or no space left";
        return Err(io::Error::new(io::ErrorKind::StorageFull, cause));
    }
    Ok(())
}

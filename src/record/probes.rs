//! The open events: one of each kind on each CPU, all of which write to that CPU's buffer.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::fd::{AsRawFd, FromRawFd, RawFd};

use perf_event_open_sys::bindings::{self as abi, perf_event_attr};
use perf_event_open_sys::{ioctls, perf_event_open};
use rustc_hash::FxHashMap;

use super::buffers::{self, Sizes};
use super::events::{Event, Sampling};
use super::ring::Ring;
use super::system;
use super::wire::Header;
use crate::platform::machine::{Cpus, setting};
use crate::{Error, Result};

pub struct Probes {
    pub sampling: Sampling,
    pub cpus: Cpus,
    /// With a file for each CPU. The clock is first, and owns the buffers.
    events: Vec<(Event, Vec<File>)>,
    rings: Vec<Ring>,
    /// The index of the event behind each of the kernel's ids.
    indices: FxHashMap<u64, u64>,
    words: Vec<u64>,
}

enum Failure {
    Event(io::Error),
    Buffer(io::Error),
}

impl Probes {
    /// They watch the next program that this thread starts, as one of `ranks`.
    pub fn open(ranks: usize) -> Result<Self> {
        let home = system::allowed_cpus(0)
            .ok_or_else(|| Error::new("the system does not say which CPUs may be used"))?;
        let cpus = system::reachable_cpus().unwrap_or_else(|| home.clone());
        let away_cpus = cpus.iter().filter(|cpu| !home.contains(*cpu)).count();
        let usable = std::thread::available_parallelism().map_or(1, usize::from);
        let mut sampling = Sampling::on(usable * ranks);
        let wanted = sampling.wanted_buffer_bytes();
        let sizes = |budget| Sizes::new(budget, wanted, home.iter().count(), away_cpus);
        let mut budget = buffers::budget(ranks);
        loop {
            let tried = sizes(budget);
            let buffers = cpus.iter().filter_map(|cpu| match home.contains(cpu) {
                true => Some((cpu, tried.home)),
                false => Some((cpu, tried.away?)),
            });
            match Self::with_clock(sampling.within(tried.home), &Vec::from_iter(buffers)) {
                Ok(mut probes) => {
                    for counter in Event::COUNTERS {
                        probes.add_counter(counter);
                    }
                    return Ok(probes);
                }
                Err(Failure::Event(_)) if sampling.sees_kernel => sampling.sees_kernel = false,
                Err(Failure::Event(cause)) => return Err(refusal(&cause, Restrictions::here())),
                Err(Failure::Buffer(_)) if tried != sizes(0) => budget /= 2,
                Err(Failure::Buffer(cause)) => return Err(no_buffer(&cause)),
            }
        }
    }

    fn with_clock(sampling: Sampling, buffers: &[(u16, usize)]) -> Result<Self, Failure> {
        let (mut files, mut rings) = (Vec::new(), Vec::new());
        for &(cpu, bytes) in buffers {
            let mut attribute = sampling.attribute(Event::CLOCK);
            attribute.set_watermark(1);
            attribute.wakeup_watermark = bytes as u32 / 4;
            let file = open_event(attribute, cpu).map_err(Failure::Event)?;
            rings.push(Ring::map(&file, bytes).map_err(Failure::Buffer)?);
            files.push(file);
        }
        Ok(Self {
            sampling,
            cpus: buffers.iter().map(|(cpu, _)| *cpu).collect(),
            events: vec![(Event::CLOCK, files)],
            rings,
            indices: FxHashMap::default(),
            words: Vec::new(),
        })
    }

    /// A counter is left out unless every CPU has it, since a part of its counts would mislead.
    fn add_counter(&mut self, event: Event) -> Option<()> {
        let open = |(cpu, clock): (u16, &File)| {
            let file = open_event(self.sampling.attribute(event), cpu).ok()?;
            let mut id = 0;
            // SAFETY: both descriptors are open events, and the second request only fills `id`.
            let is_joined = unsafe {
                ioctls::SET_OUTPUT(file.as_raw_fd(), clock.as_raw_fd()) == 0
                    && ioctls::ID(file.as_raw_fd(), &mut id) == 0
            };
            is_joined.then_some((file, id))
        };
        let opened = self.cpus.iter().zip(&self.events[0].1).map(open);
        let (files, ids): (Vec<_>, Vec<_>) = opened.collect::<Option<_>>()?;
        let index = self.events.len() as u64;
        self.indices.extend(ids.into_iter().map(|id| (id, index)));
        self.events.push((event, files));
        Some(())
    }

    pub fn events(&self) -> Vec<Event> {
        self.events.iter().map(|(event, _)| *event).collect()
    }

    /// Each becomes readable when a quarter of its buffer has filled.
    pub fn descriptors(&self) -> impl Iterator<Item = RawFd> {
        self.events[0].1.iter().map(AsRawFd::as_raw_fd)
    }

    /// Hands over each waiting record, with the index of its event if it is a sample.
    pub fn drain(&mut self, mut visit: impl FnMut(&mut [u64], usize)) {
        for ring in &mut self.rings {
            self.words.clear();
            ring.take(&mut self.words);
            let mut rest = &mut self.words[..];
            while let [header, id, ..] = *rest
                && let Some(record) = rest.split_off_mut(..Header::of(header).words.max(1))
            {
                visit(record, self.indices.get(&id).copied().unwrap_or(0) as usize);
            }
        }
    }

    pub fn counted_seconds(&self) -> BTreeMap<String, f64> {
        let seconds = |mut file: &File| {
            let mut count_and_time = [[0; 8]; 2];
            file.read_exact(count_and_time.as_flattened_mut()).ok()?;
            Some(u64::from_ne_bytes(count_and_time[1]) as f64 / 1e9)
        };
        let events = self.events.iter().filter_map(|(event, files)| {
            let sum: Option<f64> = files.iter().map(seconds).sum();
            Some((event.name.into(), sum?))
        });
        events.collect()
    }
}

fn open_event(mut attribute: perf_event_attr, cpu: u16) -> io::Result<File> {
    let flags = abi::PERF_FLAG_FD_CLOEXEC.into();
    // SAFETY: the attribute is initialized, and asks only for samples.
    match unsafe { perf_event_open(&mut attribute, 0, cpu.into(), -1, flags) } {
        ..0 => Err(io::Error::last_os_error()),
        // SAFETY: the descriptor is new, so nothing else owns it.
        descriptor => Ok(unsafe { File::from_raw_fd(descriptor) }),
    }
}

struct Restrictions {
    /// Absent if the kernel has no events at all.
    paranoid: Option<i32>,
    has_filter: bool,
}

impl Restrictions {
    fn here() -> Self {
        let status = fs::read_to_string("/proc/thread-self/status").unwrap_or_default();
        Self {
            paranoid: setting("/proc/sys/kernel/perf_event_paranoid"),
            has_filter: status.contains("Seccomp:\t2"),
        }
    }
}

fn refusal(cause: &io::Error, restrictions: Restrictions) -> Error {
    use libc::{E2BIG, EACCES, EINVAL, EMFILE, ENOSYS, EPERM};
    let code = cause.raw_os_error().unwrap_or(0);
    let (problem, remedy) = match (code, restrictions.paranoid) {
        (EPERM | ENOSYS, Some(_)) if restrictions.has_filter => (
            "a seccomp filter, such as a container's, forbids perf_event_open".into(),
            "Start the container with `--cap-add PERFMON`, or with a seccomp profile that allows that call.",
        ),
        (EACCES | EPERM, Some(level @ 3..)) => (
            format!("kernel.perf_event_paranoid is {level}"),
            "Run `sudo sysctl kernel.perf_event_paranoid=2`, or ask the administrator to.",
        ),
        (EACCES | EPERM, Some(level)) => (
            format!("perf_event_open is denied, although kernel.perf_event_paranoid is {level}"),
            "Ask the administrator to allow it in the policy of SELinux or of the sandbox.",
        ),
        (EMFILE, _) => (
            "too many files are open".into(),
            "Recording takes a few for each CPU. Raise `ulimit -Hn`.",
        ),
        (_, None) => (
            "this kernel has no performance events".into(),
            "Record on a Linux kernel with CONFIG_PERF_EVENTS. gVisor and WSL 1 have none.",
        ),
        (EINVAL | E2BIG, _) => (
            "the kernel does not know the kind of sample that is asked for".into(),
            "Linux 4.3 or later is needed. Before that, give `advise` a recording by `perf record`.",
        ),
        _ => return Error::new(format!("cannot record: perf_event_open failed: {cause}")),
    };
    Error::new(format!("cannot record: {problem}")).advise(remedy)
}

fn no_buffer(cause: &io::Error) -> Error {
    if cause.kind() != io::ErrorKind::PermissionDenied {
        return Error::new(format!("cannot record: no buffer could be made: {cause}"));
    }
    Error::new("cannot record: this user's locked memory is used up").advise(
        "Wait for your other recordings to end, raise `ulimit -l`, bind each rank to its own CPUs, \
         or ask the administrator for a larger kernel.perf_event_mlock_kb.",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_refusal_names_its_cause() {
        for (code, paranoid, has_filter, cause) in [
            (libc::EACCES, Some(4), false, "perf_event_paranoid is 4"),
            (libc::EACCES, Some(3), true, "perf_event_paranoid is 3"),
            (libc::EPERM, Some(2), true, "seccomp"),
            (libc::EACCES, Some(2), false, "although"),
            (libc::ENOSYS, None, true, "no performance events"),
            (libc::EMFILE, Some(2), false, "too many files"),
            (libc::EBUSY, Some(2), false, "busy"),
        ] {
            let restrictions = Restrictions {
                paranoid,
                has_filter,
            };
            let error = refusal(&io::Error::from_raw_os_error(code), restrictions);
            assert!(error.to_string().contains(cause), "{error}");
        }
    }
}

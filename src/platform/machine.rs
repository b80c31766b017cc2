//! What Linux tells of the CPUs of this machine.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// The first CPU speaks for all.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Machine {
    /// AArch64 kernels give none.
    pub cpu: Option<String>,
    /// As `/proc/cpuinfo` names them: `avx2`, `sve`.
    pub features: Vec<String>,
    pub sve_bytes: Option<u32>,
    /// Those that hold data, nearest first.
    pub caches: Vec<Cache>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Cache {
    pub level: u32,
    pub bytes: u64,
    pub line_bytes: Option<u32>,
    pub ways: Option<u32>,
    pub shared_by: Option<Cpus>,
}

impl Machine {
    pub fn here() -> Self {
        // The kernel is slow to describe each of many CPUs.
        let file = File::open("/proc/cpuinfo").map(BufReader::new);
        let lines = file.into_iter().flat_map(BufRead::lines);
        let first = lines
            .map_while(Result::ok)
            .take_while(|line| !line.is_empty());
        let caches = (0..).map(|index| format!("/sys/devices/system/cpu/cpu0/cache/index{index}"));
        let caches = caches.take_while(|folder| Path::new(folder).exists());
        Self {
            sve_bytes: setting("/proc/sys/abi/sve_default_vector_length"),
            caches: caches.filter_map(|folder| Cache::read(&folder)).collect(),
            ..Self::described(first)
        }
    }

    fn described(cpuinfo: impl Iterator<Item = String>) -> Self {
        let mut machine = Self::default();
        for line in cpuinfo {
            let (key, value) = line.split_once(':').unwrap_or_default();
            let words = || Vec::from_iter(value.split_whitespace().map(String::from));
            match key.trim() {
                "model name" => machine.cpu = Some(words().join(" ")),
                "flags" | "Features" => machine.features = words(),
                _ => {}
            }
        }
        machine
    }

    pub fn has_cpu(&self, name: &str) -> bool {
        let is_same = |cpu: &String| cpu.split_whitespace().eq(name.split_whitespace());
        self.cpu.as_ref().is_some_and(is_same)
    }

    /// The width of the widest vector registers.
    pub fn vector_bits(&self) -> Option<f64> {
        let has = |feature| self.features.iter().any(|listed| listed == feature);
        match () {
            () if has("avx512f") => Some(512.0),
            () if has("avx") => Some(256.0),
            () if has("sve") => Some(8.0 * f64::from(self.sve_bytes?)),
            () => (has("sse2") || has("asimd")).then_some(128.0),
        }
    }
}

impl Cache {
    /// The size of as many of its kind as `threads` threads on `cpus` CPUs can use together. A large chip has several.
    pub fn bytes_for(&self, cpus: usize, threads: usize) -> Option<f64> {
        let sharing = self.shared_by.as_ref()?.iter().count().max(1);
        let caches = cpus.div_ceil(sharing).min(threads).max(1);
        Some(self.bytes as f64 * caches as f64)
    }

    /// From the kernel's form, `32768K`.
    pub fn bytes_in(size: &str) -> Option<u64> {
        Some(size.strip_suffix('K')?.parse::<u64>().ok()? << 10)
    }

    fn read(folder: &str) -> Option<Self> {
        let file = |name: &str| format!("{folder}/{name}");
        (setting::<String>(file("type"))? != "Instruction").then_some(())?;
        let size: String = setting(file("size"))?;
        Some(Self {
            level: setting(file("level"))?,
            bytes: Self::bytes_in(&size)?,
            line_bytes: setting(file("coherency_line_size")),
            ways: setting(file("ways_of_associativity")),
            shared_by: setting(file("shared_cpu_list")),
        })
    }
}

/// For how long each CPU has worked since the machine started, or was taken by a hypervisor.
pub fn busy_seconds() -> BTreeMap<u16, f64> {
    const TICKS_PER_SECOND: f64 = 100.0;
    let text = fs::read_to_string("/proc/stat").unwrap_or_default();
    let cpus = text.lines().filter_map(|line| {
        let (cpu, times) = line.strip_prefix("cpu")?.split_once(' ')?;
        let times = Vec::from_iter(
            times
                .split(' ')
                .map_while(|ticks| ticks.parse::<f64>().ok()),
        );
        let [user, nice, kernel, _idle, _disk, irq, soft_irq, stolen] = *times.first_chunk()?;
        let ticks = user + nice + kernel + irq + soft_irq + stolen;
        Some((cpu.parse().ok()?, ticks / TICKS_PER_SECOND))
    });
    cpus.collect()
}

/// The one value in a file of `/proc` or `/sys`.
pub fn setting<T: FromStr>(path: impl AsRef<Path>) -> Option<T> {
    fs::read_to_string(path).ok()?.trim().parse().ok()
}

/// A set of logical CPUs, as the first and last number of each range.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Cpus(Vec<(u16, u16)>);

impl Cpus {
    /// The most that a kernel can be built for.
    pub const LIMIT: usize = 8192;

    pub fn iter(&self) -> impl Iterator<Item = u16> + Clone + '_ {
        let all = self.0.iter().flat_map(|&(first, last)| first..=last);
        all.take(Self::LIMIT)
    }

    pub fn is_within(&self, other: &Self) -> bool {
        self.iter().all(|cpu| other.contains(cpu))
    }

    pub fn contains(&self, cpu: u16) -> bool {
        let mut ranges = self.0.iter();
        ranges.any(|&(first, last)| (first..=last).contains(&cpu))
    }
}

impl FromIterator<u16> for Cpus {
    fn from_iter<I: IntoIterator<Item = u16>>(cpus: I) -> Self {
        let mut ranges: Vec<(u16, u16)> = Vec::new();
        for cpu in cpus {
            match ranges.last_mut() {
                Some((_, last)) if last.checked_add(1) == Some(cpu) => *last = cpu,
                _ => ranges.push((cpu, cpu)),
            }
        }
        Self(ranges)
    }
}

/// Reads the kernel's form, `0-3,8`.
impl FromStr for Cpus {
    type Err = std::num::ParseIntError;

    fn from_str(list: &str) -> Result<Self, Self::Err> {
        let ranges = list.split(',').map(|range| {
            let (first, last) = range.split_once('-').unwrap_or((range, range));
            Ok((first.parse()?, last.parse()?))
        });
        ranges.collect::<Result<_, _>>().map(Self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn machine(features: &str) -> Machine {
        let cpuinfo = ["model name\t: Chip  9000", features].map(String::from);
        Machine::described(cpuinfo.into_iter())
    }

    #[test]
    fn the_width_follows_from_the_features() {
        for (features, bits) in [
            ("flags\t\t: sse2 avx avx2", Some(256.0)),
            ("flags\t\t: avx avx512f", Some(512.0)),
            ("flags\t\t: sse2", Some(128.0)),
            ("Features\t: fp asimd", Some(128.0)),
            ("Features\t: fp asimd sve", None),
            ("", None),
        ] {
            assert_eq!(machine(features).vector_bits(), bits, "{features}");
        }
        assert!(machine("").has_cpu("Chip 9000 ") && !machine("").has_cpu("Chip 8000"));
    }

    #[test]
    fn a_list_of_cpus_is_its_ranges() {
        assert_eq!("0-2,8".parse(), Ok(Cpus::from_iter([0, 1, 2, 8])));
    }
}

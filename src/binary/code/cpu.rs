//! The vector width of the recording CPU. A recording names the CPU, but not its features.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};

use crate::profile::{Architecture, Context};

/// Known only where this machine has the same CPU.
pub fn vector_bits(context: &Context) -> Option<f64> {
    // The kernel is slow to describe each of many CPUs, and the first will do.
    let lines = BufReader::new(File::open("/proc/cpuinfo").ok()?).lines();
    let first: Vec<_> = lines
        .map_while(Result::ok)
        .take_while(|line| !line.is_empty())
        .collect();
    let sve_bytes = || {
        fs::read_to_string("/proc/sys/abi/sve_default_vector_length")
            .ok()?
            .trim()
            .parse()
            .ok()
    };
    described_bits(context, &first, sve_bytes)
}

fn described_bits(
    context: &Context,
    cpuinfo: &[String],
    sve_bytes: impl Fn() -> Option<f64>,
) -> Option<f64> {
    let field = |name: &str| {
        let mut fields = cpuinfo.iter().filter_map(|line| line.split_once(':'));
        fields
            .find(|(key, _)| key.trim() == name)
            .map(|(_, value)| value.split_whitespace())
    };
    let lists = |name: &str, feature: &str| Some(field(name)?.any(|listed| listed == feature));
    if !field("model name")?.eq(context.cpu.as_ref()?.split_whitespace()) {
        return None;
    }
    match context.architecture? {
        Architecture::X86_64 if lists("flags", "avx512f")? => Some(512.0),
        Architecture::X86_64 if lists("flags", "avx")? => Some(256.0),
        Architecture::AArch64 if lists("Features", "sve")? => Some(8.0 * sve_bytes()?),
        _ => Some(128.0),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bits(recorded: &str, flags: &str) -> Option<f64> {
        let context = Context {
            cpu: Some(recorded.into()),
            architecture: Some(Architecture::X86_64),
            ..Context::default()
        };
        let cpuinfo = [
            "model name\t: Chip  9000".into(),
            format!("flags\t\t: {flags}"),
        ];
        described_bits(&context, &cpuinfo, || None)
    }

    #[test]
    fn the_width_is_known_only_for_the_same_cpu() {
        assert_eq!(bits("Chip 9000", "sse2 avx avx2"), Some(256.0));
        assert_eq!(bits("Chip 9000", "avx avx512f"), Some(512.0));
        assert_eq!(bits("Chip 9000", "sse2"), Some(128.0));
        assert_eq!(bits("Chip 8000", "avx avx512f"), None);
    }
}

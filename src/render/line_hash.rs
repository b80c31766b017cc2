//! The fingerprint by which GitHub's code scanning knows a line. Its upload action warns about any other value.

use std::iter;

use rustc_hash::FxHashMap;

/// How many UTF-16 units count, from the start of the line on and without spaces and tabs.
const UNITS: usize = 100;
const FACTOR: u64 = 37;
const END_OF_FILE: u16 = u16::MAX;

/// For each line, its hash and how many lines so far have had that hash.
pub fn line_hashes(text: &str) -> Vec<String> {
    let is_kept = |unit: &u16| ![b' ', b'\t'].map(u16::from).contains(unit);
    let units: Vec<_> = text
        .encode_utf16()
        .filter(is_kept)
        .chain([END_OF_FILE])
        .collect();
    let starts = (0..units.len()).filter(|&at| at == 0 || units[at - 1] == u16::from(b'\n'));
    let mut counts = FxHashMap::<u64, usize>::default();
    let hashes = starts.map(|start| {
        let window = units[start..].iter().chain(iter::repeat(&0)).take(UNITS);
        let hash = window.fold(0_u64, |hash, &unit| {
            hash.wrapping_mul(FACTOR).wrapping_add(unit.into())
        });
        let count = counts.entry(hash).or_default();
        *count += 1;
        format!("{hash:x}:{count}")
    });
    hashes.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hashes_are_those_that_github_publishes() {
        assert_eq!(line_hashes(""), ["c129715d7a2bc9a3:1"]);
        assert_eq!(
            line_hashes(" a\nb\n  \t\tc\n d"),
            [
                "271789c17abda88f:1",
                "54703d4cd895b18:1",
                "180aee12dab6264:1",
                "a23a3dc5e078b07b:1"
            ]
        );
        assert_eq!(
            line_hashes(&"Lorem ipsum dolor sit amet.\n".repeat(10))[4..7],
            [
                "a7f2ff13bc495cf2:5",
                "a7f2ff13bc495cf2:6",
                "a7f2ff1481e87703:1"
            ]
        );
    }
}

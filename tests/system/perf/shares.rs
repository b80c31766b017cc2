//! Compares the shares that two tools give.

use std::collections::BTreeMap;

use perf_advisor::profile::{Kind, Metric, Node, Run};

pub type Sums<K> = BTreeMap<K, f64>;

pub fn sums<K: Ord>(rows: impl IntoIterator<Item = (K, f64)>) -> Sums<K> {
    let mut sums = Sums::new();
    rows.into_iter()
        .for_each(|(key, value)| *sums.entry(key).or_default() += value);
    sums
}

pub fn shares_by<K: Ord>(run: &Run, key: impl Fn(&Node) -> K) -> Sums<K> {
    sums(
        run.nodes_of(Kind::Function)
            .map(|node| (key(node), node.metrics.get(Metric::Share).unwrap())),
    )
}

#[track_caller]
pub fn assert_agree<K: Ord + std::fmt::Debug>(
    ours: &Sums<K>,
    theirs: &Sums<K>,
    tolerance: f64,
    case: &str,
) {
    assert!(!ours.is_empty(), "{case}");
    for key in ours.keys().chain(theirs.keys()) {
        let [a, b] = [ours, theirs].map(|sums| sums.get(key).copied().unwrap_or(0.0));
        assert!(
            (a - b).abs() <= tolerance,
            "{case}: {key:?} is {a} and should be {b}"
        );
    }
}

/// Numbers each module's functions from the hottest down, because tools choose differently among
/// the aliases of a library's function. Stubs count as unnamed, since perf names only some.
pub fn ranked(shares: &Sums<(String, String)>) -> Sums<(String, usize)> {
    let mut rows: Vec<_> = shares.iter().collect();
    rows.sort_by(|a, b| b.1.total_cmp(a.1));
    let mut counts = BTreeMap::new();
    sums(rows.into_iter().map(|((module, name), share)| {
        let is_named = name != "unknown_function" && !name.ends_with("@plt");
        let count = counts.entry(module).or_insert(0);
        *count += usize::from(is_named);
        ((module.clone(), if is_named { *count } else { 0 }), *share)
    }))
}

pub fn functions(run: &Run) -> Sums<(String, String)> {
    shares_by(run, |node| (node.module.to_string(), node.name.to_string()))
}

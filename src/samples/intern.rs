//! Tables that number their entries in the order first seen, which keeps output repeatable.

use std::hash::Hash;

use rustc_hash::FxBuildHasher;

pub type Map<K, V> = indexmap::IndexMap<K, V, FxBuildHasher>;
pub type Set<T> = indexmap::IndexSet<T, FxBuildHasher>;

pub fn intern<T: Hash + Eq>(set: &mut Set<T>, item: T) -> u32 {
    set.insert_full(item).0 as u32
}

/// Copies `items` only the first time.
pub fn intern_slice<T: Hash + Eq + Clone>(set: &mut Set<Box<[T]>>, items: &[T]) -> u32 {
    match set.get_index_of(items) {
        Some(index) => index as u32,
        None => intern(set, items.into()),
    }
}

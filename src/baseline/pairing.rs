//! Finds the same finding, and the same place, in two runs. Line numbers and folders are trusted last.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::advice::{Basis, Finding, Location};
use crate::platform::symbol::lasting_name;

/// What two items must share to be paired in one pass.
type Key<'a> = (&'a str, Option<&'a str>, Option<&'a str>);
type Pass<T> = for<'a> fn(&'a T) -> Option<Key<'a>>;

/// For each current finding, the index of the earlier one that it continues.
pub fn findings(earlier: &[&Finding], current: &[&Finding]) -> Vec<Option<usize>> {
    let passes: [Pass<Finding>; 4] = [
        |it| {
            Some((
                &it.rule,
                subject(it),
                Some(it.locations.first()?.digest.as_deref()?),
            ))
        },
        // The function was renamed, or inlined into another.
        |it| {
            let best = it.locations.first()?;
            Some((
                &it.rule,
                Some(file_name(best)),
                Some(best.digest.as_deref()?),
            ))
        },
        |it| Some((&it.rule, subject(it), Some(&it.locations.first()?.label))),
        |it| Some((&it.rule, subject(it), None)),
    ];
    let line = |it: &Finding| it.locations.first().map_or(0, |best| best.start_line);
    pair(earlier, current, &passes, line)
}

/// For each location of `new`, whether `old` lacks it.
pub fn added_locations(old: &Finding, new: &Finding) -> Vec<bool> {
    let passes: [Pass<Location>; 4] = [
        |it| {
            Some((
                lasting_name(&it.function),
                None,
                Some(it.digest.as_deref()?),
            ))
        },
        |it| Some((file_name(it), None, Some(it.digest.as_deref()?))),
        |it| Some((lasting_name(&it.function), None, Some(&it.label))),
        |it| Some((lasting_name(&it.function), None, None)),
    ];
    let [old, new] = [old, new].map(|finding| Vec::from_iter(&finding.locations));
    let partners = pair(&old, &new, &passes, |it| it.start_line);
    partners.iter().map(Option::is_none).collect()
}

/// The functions in which only `new` was measured. `added` is from `added_locations`.
pub fn added_functions<'a>(
    old: &'a Finding,
    new: &'a Finding,
    added: &'a [bool],
) -> impl Iterator<Item = &'a str> {
    let known: FxHashSet<_> = places(old).map(|(name, _)| name).collect();
    places(new)
        .enumerate()
        .filter_map(move |(index, (name, basis))| {
            let is_added = added.get(index) != Some(&false) && !known.contains(name);
            (is_added && basis == Basis::Measured).then_some(name)
        })
}

/// False when either has no place at all.
pub fn share_no_place(old: &Finding, new: &Finding) -> bool {
    let known: FxHashSet<_> = places(old).map(|(name, _)| name).collect();
    !known.is_empty()
        && places(new).all(|(name, _)| !known.contains(name))
        && !added_locations(old, new).contains(&false)
}

/// The function of each location, then those without lines.
pub fn places(finding: &Finding) -> impl Iterator<Item = (&str, Basis)> {
    let located = finding
        .locations
        .iter()
        .map(|it| (lasting_name(&it.function), it.basis));
    located.chain(
        finding
            .functions
            .iter()
            .map(|it| (lasting_name(&it.name), it.basis)),
    )
}

fn subject(finding: &Finding) -> Option<&str> {
    finding.subject.as_deref().map(lasting_name)
}

fn file_name(location: &Location) -> &str {
    crate::platform::path::file_name(&location.path)
}

/// Each pass pairs what the passes before it left, from the top of the file down.
fn pair<T>(old: &[&T], new: &[&T], passes: &[Pass<T>], line: fn(&T) -> u32) -> Vec<Option<usize>> {
    let [old_order, new_order] = [old, new].map(|items| {
        let mut order = Vec::from_iter(0..items.len());
        order.sort_by_key(|&index| line(items[index]));
        order
    });
    let (mut partners, mut is_taken) = (vec![None; new.len()], vec![false; old.len()]);
    for key in passes {
        let mut waiting = FxHashMap::<_, VecDeque<_>>::default();
        for &index in old_order.iter().filter(|&&index| !is_taken[index]) {
            if let Some(key) = key(old[index]) {
                waiting.entry(key).or_default().push_back(index);
            }
        }
        for &index in &new_order {
            if partners[index].is_none()
                && let Some(partner) =
                    key(new[index]).and_then(|key| waiting.get_mut(&key)?.pop_front())
            {
                (partners[index], is_taken[partner]) = (Some(partner), true);
            }
        }
    }
    partners
}

//! What was edited since the base: lines, the names of files, and the names of functions.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::git;
use super::tree::{Entry, Files};
use crate::baseline::Diff;
use crate::platform::Language;
use crate::platform::suffix::is_code;
use crate::{Error, Result};

#[derive(Default)]
pub struct Edits {
    diff: Diff,
    /// The removed and the added lines of each edit, in lower case as Fortran's names are.
    hunks: Vec<[Vec<String>; 2]>,
    /// The edited files that have to be compiled.
    pub compiled: Vec<PathBuf>,
    /// The edited files of Python.
    pub modules: Vec<PathBuf>,
}

impl Edits {
    /// Files that git does not know yet count too, so the sources that differ are gathered in `scratch`.
    pub fn between(sides: [&Files; 2], scratch: &Path) -> Result<Self> {
        let names = sides.iter().flat_map(|files| files.keys());
        let cannot_write = |cause| Error::io("write", scratch, cause);
        let folders = ["a", "b"].map(|side| scratch.join(side));
        (folders.iter().try_for_each(fs::create_dir_all)).map_err(cannot_write)?;
        let (mut compiled, mut modules) = (Vec::new(), Vec::new());
        for name in BTreeSet::from_iter(names.filter(|name| is_code(name))) {
            let texts = sides.map(|files| match files.get(name)? {
                Entry::File(file) => fs::read(file).ok(),
                _ => None,
            });
            let path = name.to_string_lossy();
            let is_compiled = Language::of_file(&path).is_some() || path.ends_with(".h");
            compiled.extend((is_compiled && texts[0] != texts[1]).then(|| name.clone()));
            modules.extend((path.ends_with(".py") && texts[0] != texts[1]).then(|| name.clone()));
            for (folder, text) in folders.iter().zip(&texts).filter(|_| texts[0] != texts[1]) {
                let file = folder.join(name);
                if let (Some(text), Some(parent)) = (text, file.parent()) {
                    (fs::create_dir_all(parent).and_then(|()| fs::write(&file, text)))
                        .map_err(cannot_write)?;
                }
            }
        }
        Ok(Self {
            compiled,
            modules,
            ..Self::parse(&git::patch(scratch)?)
        })
    }

    pub(super) fn parse(patch: &str) -> Self {
        let mut edits = Self::default();
        let (mut is_header, mut old_path, mut path) = (false, "", None);
        for line in patch.lines() {
            // A tab follows a name that has a space.
            let after = |start| Some(line.strip_prefix(start)?.trim_end_matches('\t'));
            if line.starts_with("diff --git ") {
                (is_header, path) = (true, None);
            } else if let Some(ranges) = after("@@ -") {
                is_header = false;
                edits.hunks.push(Default::default());
                if let Some((path, lines)) = path.zip(added_lines(ranges)) {
                    let changed = edits.diff.changed_lines.entry(String::from(path));
                    changed.or_default().push(lines);
                }
            } else if is_header {
                old_path = after("rename from a/").unwrap_or(old_path);
                path = after("+++ b/").or(path);
                if let Some(new_path) = after("rename to b/") {
                    (edits.diff.moved_files).insert(old_path.into(), new_path.into());
                }
            } else if let Some(hunk) = edits.hunks.last_mut() {
                for (lines, sign) in hunk.iter_mut().zip(["-", "+"]) {
                    lines.extend(after(sign).map(str::to_lowercase));
                }
            }
        }
        edits
    }

    /// `names` are those of the functions that ran, in the base and now.
    pub fn into_diff(mut self, names: [BTreeSet<&str>; 2]) -> Diff {
        let gone = Vec::from_iter(names[0].difference(&names[1]));
        let new = Vec::from_iter(names[1].difference(&names[0]));
        let pairs = gone
            .iter()
            .flat_map(|old| new.iter().map(move |new| (**old, **new)));
        let pairs = Vec::from_iter(pairs.filter(|(old, new)| self.renames(old, new)));
        for (old, new) in &pairs {
            let rivals = pairs.iter().filter(|pair| pair.0 == *old || pair.1 == *new);
            if rivals.count() == 1 {
                (self.diff.renamed_functions).insert((*old).into(), (*new).into());
            }
        }
        self.diff
    }

    /// Whether only the namespace or module differs, or an edit puts one name in the very place of the other.
    fn renames(&self, old: &str, new: &str) -> bool {
        let own = |name: &str| name.rsplit("::").next().unwrap_or(name).to_lowercase();
        let (old, new) = (own(old), own(new));
        let replaces = |[removed, added]: &[Vec<String>; 2]| {
            let places = Vec::from_iter(added.iter().filter_map(|line| place(line, &new)));
            let mut old_places = removed.iter().filter_map(|line| place(line, &old));
            old_places.any(|(before, after)| {
                let fits =
                    |it: &(&str, &str)| it.0 == before && (!before.is_empty() || it.1 == after);
                places.iter().any(fits)
            })
        };
        old == new || self.hunks.iter().any(replaces)
    }
}

/// From `3,2 +5,4 @@`. Where lines were only removed, it is the line before them.
fn added_lines(ranges: &str) -> Option<std::ops::RangeInclusive<u32>> {
    let added = ranges.split(' ').nth(1)?.strip_prefix('+')?;
    let (start, count) = added.split_once(',').unwrap_or((added, "1"));
    let (start, count) = (
        start.parse::<u32>().ok()?.max(1),
        count.parse::<u32>().ok()?,
    );
    Some(start..=start.checked_add(count.saturating_sub(1))?)
}

/// What stands before and after `name` as a whole word.
fn place<'a>(line: &'a str, name: &str) -> Option<(&'a str, &'a str)> {
    let is_in_word = |c: char| c.is_alphanumeric() || c == '_';
    let places = line.match_indices(name);
    let mut places = places.map(|(at, _)| (&line[..at], &line[at + name.len()..]));
    let (before, after) = places
        .find(|(before, after)| !before.ends_with(is_in_word) && !after.starts_with(is_in_word))?;
    Some((before.trim(), after.trim()))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const PATCH: &str = "\
diff --git a/old.c b/src/new one.c
similarity index 80%
rename from a/old.c
rename to b/src/new one.c
--- a/old.c
+++ b/src/new one.c\t
@@ -3 +3,2 @@ int n;
-static double relax(int n) {
+++ b/decoy.c
+static double smooth(int n, int m) {
@@ -9,2 +9,0 @@
-  setup(grid);
-  x = 1;
diff --git a/gone.f90 b/gone.f90
--- a/gone.f90
+++ /dev/null
@@ -1 +0,0 @@
-end
diff --git a/m.f90 b/m.f90
--- a/m.f90
+++ b/m.f90
@@ -7,2 +7,2 @@
-  CALL Mix(a)
-  prepare(a)
+  CALL Stir(a)
+  finish(b)
";

    #[test]
    fn lines_moved_files_and_renamed_functions_are_found() {
        let before = ["relax", "sea::mix", "setup", "prepare", "a::norm", "main"];
        let now = ["smooth", "sea::stir", "finish", "b::norm", "main"];
        let diff = Edits::parse(PATCH).into_diff([before.into(), now.into()]);
        assert_eq!(
            format!("{:?}", (diff.changed_lines, diff.moved_files)),
            r#"({"m.f90": [7..=8], "src/new one.c": [3..=4, 9..=9]}, {"old.c": "src/new one.c"})"#
        );
        assert_eq!(
            format!("{:?}", diff.renamed_functions),
            r#"{"a::norm": "b::norm", "relax": "smooth", "sea::mix": "sea::stir"}"#
        );
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn a_damaged_patch_gives_ranges_that_are_in_order(at in 0..PATCH.len(), text in "[-+@, 0-9é\n]{0,12}") {
            let patch = [&PATCH[..at], &text, &PATCH[at..]].concat();
            let diff = Edits::parse(&patch).into_diff([["relax"].into(), ["smooth"].into()]);
            prop_assert!(diff.changed_lines.values().flatten().all(|lines| !lines.is_empty()));
        }
    }
}

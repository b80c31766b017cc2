//! Gathers the files that a report may mean, and picks one if the evidence allows.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Lookup;
use super::directive::LineRange;
use super::evidence::{
    Claim, Objection, PathFit, Score, definitions, is_translation_unit_path, lacks_region,
    score_definition,
};
use super::extent;
use super::file::{SourceFile, Span};
use super::reach::may_call;
use super::trail::{self, Trail};
use super::tree::Tree;
use super::wanted::{NameFit, Wanted};
use crate::platform::path::{common_tail, components, is_system};
use crate::profile::{Landmarks, Lines};

/// More files than this are not parsed for one lookup; they are ambiguous.
const MAX_CANDIDATES: usize = 64;

pub(super) struct Search<'a> {
    pub tree: &'a Tree,
    pub path_map: &'a [(String, String)],
    pub distrusted: &'a BTreeSet<String>,
    /// Those of the reported file.
    pub landmarks: Option<&'a Landmarks>,
    pub wanted: Wanted<'a>,
}

type Verdict = Result<(Score, LineRange), Objection>;

impl Search<'_> {
    pub fn lines(&self, lines: &Lines, is_loop: bool) -> Lookup {
        self.by_path(lines, |file, path| {
            let verdict = self.judge(lines, is_loop, file, path);
            vec![verdict.map(|(score, lines)| match is_loop {
                true => (score, extent::of_loop(file, lines, &self.wanted)),
                false => (score, lines),
            })]
        })
    }

    /// Finds only lines that have moved.
    pub fn position(&self, lines: &Lines) -> Lookup {
        self.by_path(lines, |file, path| match self.trail(lines, file, path) {
            Trail::Moved(now) => vec![Ok((Score::default(), now))],
            _ => vec![Err(Objection::Changed)],
        })
    }

    pub fn function(&self, lines: Option<&Lines>) -> Lookup {
        let Some(lines) = lines else {
            return self.by_name();
        };
        let found = self.by_path(lines, |file, path| self.functions_at(lines, file, path));
        // A function can be reported under a header that was inlined into it.
        let is_project_header = !is_translation_unit_path(&lines.path) && !is_system(&lines.path);
        match found {
            Lookup::Missing if is_project_header => self.by_name(),
            found => found,
        }
    }

    fn trail(&self, lines: &Lines, file: &SourceFile, path: PathFit) -> Trail {
        let trail = match self.landmarks {
            Some(landmarks) => trail::follow(landmarks, file, range(lines), path == PathFit::Exact),
            None => Trail::Unknown,
        };
        let is_distrusted = self.distrusted.contains(file.path());
        let has_columns = self.landmarks.is_some_and(Landmarks::has_columns);
        match trail {
            Trail::Unknown if is_distrusted && !has_columns => Trail::Lost,
            Trail::Unknown | Trail::Moved(_) if path == PathFit::Differing => Trail::Lost,
            Trail::Unknown | Trail::Confirmed if is_distrusted => {
                file.mark_edited();
                trail
            }
            trail => trail,
        }
    }

    /// Whether the reported lines are in this file, and where.
    fn judge(&self, lines: &Lines, is_loop: bool, file: &SourceFile, path: PathFit) -> Verdict {
        let (wanted, trail) = (&self.wanted, self.trail(lines, file, path));
        let lines = match trail {
            Trail::Moved(now) => now,
            _ => range(lines),
        };
        let claim = Claim {
            lines,
            is_loop,
            wanted,
        };
        let judged = claim.judge(file, path);
        // Only its path speaks for a header that does not define the function, and a dependency's can have the same.
        let is_namesake = || {
            let there = file.outline().function_at(lines.first);
            path != PathFit::Exact
                && definitions(file, wanted).is_empty()
                && there.is_some_and(|there| !may_call(self.tree, wanted, there))
        };
        match (judged, trail) {
            (Err(Objection::Unrelated), _) => Err(Objection::Unrelated),
            (judged, Trail::Confirmed) if file.all_lines().covers(lines) => {
                Ok((judged.unwrap_or_default(), lines))
            }
            _ if is_namesake() => Err(Objection::Unrelated),
            (_, Trail::Lost) => {
                file.mark_edited();
                Err(Objection::Changed)
            }
            (judged, Trail::Moved(_)) => {
                file.mark_edited();
                Ok((judged?, lines))
            }
            (judged, _) => Ok((judged?, lines)),
        }
    }

    fn functions_at(&self, lines: &Lines, file: &SourceFile, path: PathFit) -> Vec<Verdict> {
        let (wanted, judged) = (&self.wanted, self.judge(lines, false, file, path));
        let line = judged.map_or(lines.start_line, |(_, lines)| lines.first);
        let there = file.outline().function_at(line);
        let is_own = |there: &_| wanted.name().is_none() || wanted.name_fit(file, there).is_some();
        match (judged, there.filter(|there| is_own(there))) {
            (Ok((score, _)), Some(there)) => vec![Ok((
                score,
                extent::of_function(file, there, Some(line), wanted),
            ))],
            (Err(Objection::Unrelated), _) => Vec::new(),
            // The lines are inlined code or have moved, but the name still leads to the function.
            _ if judged.is_ok() || wanted.is_distinctive() || path == PathFit::Exact => {
                self.definitions_in(file, NameFit::Unscoped)
            }
            _ => vec![Err(Objection::Changed)],
        }
    }

    fn by_name(&self) -> Lookup {
        let paths = self
            .wanted
            .key()
            .map(|key| self.tree.may_define(key))
            .unwrap_or_default();
        self.choose(&paths, |file, _| {
            self.definitions_in(file, NameFit::Partial)
        })
    }

    fn definitions_in(&self, file: &SourceFile, least: NameFit) -> Vec<Verdict> {
        let wanted = &self.wanted;
        let fitting = definitions(file, wanted)
            .into_iter()
            .filter(|(_, fit)| *fit >= least);
        let verdict = |(function, fit)| {
            if lacks_region(file, function, wanted) {
                return Err(Objection::Changed);
            }
            Ok((
                score_definition(file, function, fit, wanted),
                extent::of_function(file, function, None, wanted),
            ))
        };
        fitting.map(verdict).collect()
    }

    /// Tries the files with the longest common tail first. If one of them has changed, a copy
    /// that is further away does not take its place.
    fn by_path(
        &self,
        lines: &Lines,
        judge: impl Fn(&SourceFile, PathFit) -> Vec<Verdict>,
    ) -> Lookup {
        let mapped = self.mapped(&lines.path);
        let recorded = Path::new(&*lines.path);
        let here = mapped
            .as_deref()
            .or(recorded.is_absolute().then_some(recorded));
        if let Some(path) = here.and_then(|path| self.tree.resolve(path)) {
            return self.choose(&[&path], |file, _| judge(file, PathFit::Exact));
        }
        if is_system(&lines.path) {
            return Lookup::Missing;
        }
        // The profiled file may still lie outside the roots, as a dependency's header does.
        let size = |path: &Path| Some(path.metadata().ok()?.len());
        let recorded_size = here.and_then(size);
        let recorded = mapped.as_deref().unwrap_or(recorded).to_string_lossy();
        let recorded = components(&recorded);
        let tail = |path: &Path| common_tail(&recorded, &components(&path.to_string_lossy()));
        let path_fit = |path: &Path| {
            let is_compatible = tail(path) >= recorded.len().min(self.tree.depth(path)).min(3);
            if recorded_size.is_some() && recorded_size != size(path) {
                PathFit::Differing
            } else if is_compatible {
                PathFit::Compatible
            } else {
                PathFit::Conflicting
            }
        };
        let named = self.tree.named(lines.file_name());
        let mut paths = Vec::from_iter(named.iter().map(PathBuf::as_path));
        paths.sort_by_cached_key(|path| std::cmp::Reverse(tail(path)));
        let groups = paths.chunk_by(|a, b| tail(a) == tail(b));
        let mut answers =
            groups.map(|group| self.choose(group, |file, path| judge(file, path_fit(path))));
        answers
            .find(|answer| *answer != Lookup::Missing)
            .unwrap_or(Lookup::Missing)
    }

    /// Applies the longest prefix that ends at a folder's end.
    fn mapped(&self, recorded: &str) -> Option<PathBuf> {
        let rests = self
            .path_map
            .iter()
            .filter_map(|(from, to)| Some((Path::new(recorded).strip_prefix(from).ok()?, to)));
        let (rest, to) = rests.min_by_key(|(rest, _)| rest.as_os_str().len())?;
        Some(Path::new(to).join(rest))
    }

    fn choose(
        &self,
        paths: &[&Path],
        judge: impl Fn(&SourceFile, &Path) -> Vec<Verdict>,
    ) -> Lookup {
        if paths.len() > MAX_CANDIDATES {
            return ambiguous(paths.iter().map(|path| self.tree.shown(path)));
        }
        let mut fitting: Vec<(Score, Arc<SourceFile>, LineRange)> = Vec::new();
        let mut changed = None;
        for (path, file) in paths
            .iter()
            .filter_map(|path| Some((path, self.tree.load(path)?)))
        {
            for verdict in judge(&file, path) {
                match verdict {
                    Ok((score, lines)) => fitting.push((score, file.clone(), lines)),
                    Err(Objection::Changed) => {
                        changed = changed.or_else(|| Some(file.path().to_owned()))
                    }
                    Err(Objection::Unrelated) => {}
                }
            }
        }
        if fitting.len() > 1 {
            fitting
                .iter_mut()
                .for_each(|(score, file, _)| score.is_compiled = self.tree.is_compiled(file));
        }
        let best = fitting.iter().map(|(score, ..)| *score).max();
        fitting.retain(|(score, ..)| Some(*score) == best);
        match fitting.as_slice() {
            [] => changed.map_or(Lookup::Missing, Lookup::Changed),
            [(_, file, lines)] => Lookup::Found(Span::new(file, *lines)),
            several => ambiguous(several.iter().map(|(_, file, _)| file.path().to_owned())),
        }
    }
}

fn range(lines: &Lines) -> LineRange {
    LineRange::new(lines.start_line, lines.end_line.max(lines.start_line))
}

fn ambiguous(paths: impl Iterator<Item = String>) -> Lookup {
    let paths: BTreeSet<_> = paths.collect();
    Lookup::Ambiguous(paths.into_iter().collect())
}

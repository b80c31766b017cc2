//! Gathers the built-in rule folder and the project's into one `RuleSet`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexSet;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::assemble::{self, Surroundings};
use super::compile::{self, Compiler};
use super::family::add_patterns;
use super::file::{self, Content, RuleFile};
use super::presentation::BuiltInNames;
use super::spec::{Adjustment, RuleSpec, SharedSpec};
use super::{
    Catalogue, FamilySpec, Origin, Rule, RuleKind, RuleSet, Toolchains, built_in, released,
};
use crate::error::{Error, Result};
use crate::expr::Scope;
use crate::yaml::{Document, Ordered};

/// For fewer files, starting threads would cost more than it saves.
const MIN_FILES_FOR_THREADS: usize = 32;

/// What a project adds to the built-in rules.
pub struct ProjectRules<'a> {
    pub folders: &'a [PathBuf],
    /// Later ones win.
    pub settings: Vec<RuleSettings<'a>>,
}

/// What one file of settings says about rules.
pub struct RuleSettings<'a> {
    pub document: &'a Document,
    pub adjustments: &'a Ordered<Adjustment>,
    pub families: &'a Ordered<FamilySpec>,
    pub own_modules: &'a [String],
    pub own_paths: &'a [String],
    pub foreign_paths: &'a [String],
}

impl<'a> ProjectRules<'a> {
    /// With these in place of the settings' own.
    pub fn adjusted(mut self, adjustments: &'a Ordered<Adjustment>) -> Self {
        for settings in &mut self.settings {
            settings.adjustments = adjustments;
        }
        self
    }
}

#[derive(Default)]
struct Files {
    catalogue: Catalogue,
    toolchains: Toolchains,
    shared: Vec<(SharedSpec, Document)>,
    rules: Vec<(RuleSpec, Origin)>,
    index_of_id: FxHashMap<String, usize>,
    /// The ids of the project's rules that stand in for none of ours.
    additions: FxHashSet<String>,
}

impl RuleSet {
    pub(crate) fn load(project: &ProjectRules) -> Result<Self> {
        Self::load_with_trust(project, true)
    }

    fn load_with_trust(project: &ProjectRules, trusts_built_in: bool) -> Result<Self> {
        let mut files = Files::default();
        for file in built_in::FILES {
            let document = file.document(trusts_built_in);
            files.add(RuleFile::parse(Path::new(file.path), document, None)?)?;
        }
        let mut seen = FxHashSet::default();
        for folder in project.folders {
            let real = folder
                .canonicalize()
                .map_err(|cause| Error::io("read the rule folder", folder, cause))?;
            if seen.insert(real) {
                files.add_folder(folder)?;
            }
        }
        for settings in &project.settings {
            let (catalogue, document) = (&mut files.catalogue, settings.document);
            catalogue.extend(settings.families, document, "families.", false)?;
            for (key, known, more) in [
                (
                    "own_modules",
                    &mut catalogue.own_modules,
                    settings.own_modules,
                ),
                ("own_paths", &mut catalogue.own_paths, settings.own_paths),
                (
                    "foreign_paths",
                    &mut catalogue.foreign_paths,
                    settings.foreign_paths,
                ),
            ] {
                add_patterns(known, more, document, key)?;
            }
        }
        files.check_ids(project)?;
        files.resolve_explains();
        files.compile(project)
    }
}

impl Files {
    fn add_folder(&mut self, folder: &Path) -> Result<()> {
        let paths = file::list(folder)?;
        let read = |path: &PathBuf| RuleFile::read(path, folder).transpose();
        let files: Vec<_> = if paths.len() < MIN_FILES_FOR_THREADS {
            paths.iter().filter_map(read).collect()
        } else {
            paths.par_iter().filter_map(read).collect()
        };
        files.into_iter().try_for_each(|file| self.add(file?))
    }

    fn add(&mut self, RuleFile { content, origin }: RuleFile) -> Result<()> {
        let document = &origin.document;
        match content {
            Content::Families(families) => {
                (self.catalogue).extend(&families, document, "", origin.folder.is_none())
            }
            Content::Toolchains => self.toolchains.extend(document),
            Content::Shared(spec) => {
                add_patterns(
                    &mut self.catalogue.foreign_paths,
                    &spec.foreign_paths,
                    document,
                    "foreign_paths",
                )?;
                self.shared.push((*spec, origin.document));
                Ok(())
            }
            Content::Rule(spec) => self.add_rule(*spec, origin),
        }
    }

    fn add_rule(&mut self, mut spec: RuleSpec, origin: Origin) -> Result<()> {
        let is_projects = origin.folder.is_some();
        let is_newly_ours =
            |index: usize| self.rules[index].1.folder.is_none() && !released::had_rule(&spec.id);
        if is_projects && !spec.replace {
            self.additions.insert(spec.id.clone());
        }
        match (self.index_of_id.get(&spec.id), spec.replace) {
            // The project may have had the id first.
            (Some(&index), false) if is_projects && is_newly_ours(index) => {
                self.rules[index] = (spec, origin);
            }
            (Some(&index), true) => {
                // Or the causes that name the area would stop accounting for it.
                spec.area = spec.area.or(self.rules[index].0.area.take());
                self.rules[index] = (spec, origin);
            }
            (None, false) => {
                self.index_of_id.insert(spec.id.clone(), self.rules.len());
                self.rules.push((spec, origin));
            }
            (Some(&index), false) => {
                let error = Error::new(format!(
                    "the id `{}` is taken by {}",
                    spec.id, self.rules[index].1.document.name
                ));
                return Err(origin.document.at(
                    "id",
                    error.advise("choose another id, or add `replace: true` to replace that rule"),
                ));
            }
            (None, true) => {
                return Err(origin.document.at(
                    "id",
                    Error::unknown("rule to replace", &spec.id, self.ids()),
                ));
            }
        }
        Ok(())
    }

    fn ids(&self) -> impl Iterator<Item = &str> {
        self.rules.iter().map(|(spec, _)| spec.id.as_str())
    }

    fn check_ids(&self, project: &ProjectRules) -> Result<()> {
        for settings in &project.settings {
            let mut ids = settings.adjustments.keys();
            if let Some(id) = ids.find(|id| !self.index_of_id.contains_key(*id)) {
                let error = Error::unknown("rule", id, self.ids());
                return Err(settings.document.at_key(&format!("rules.{id}"), error));
            }
        }
        let areas = self
            .rules
            .iter()
            .filter_map(|(spec, _)| spec.area.as_deref());
        let groups: FxHashSet<_> = areas.chain(RuleKind::NAMES.iter().copied()).collect();
        let is_known =
            |name: &String| self.index_of_id.contains_key(name) || groups.contains(name.as_str());
        let rules = self.rules.iter();
        for (spec, origin) in rules.filter(|(_, origin)| !origin.document.is_trusted) {
            if let Some(index) = spec.explains.iter().position(|name| !is_known(name)) {
                let name = &spec.explains[index];
                let error = Error::unknown("rule", name, self.ids().chain(groups));
                return Err(origin.document.inside(
                    &format!("explains.{index}"),
                    name,
                    0..name.len(),
                    error,
                ));
            }
        }
        Ok(())
    }

    /// Replaces each area by its rules. Where a project's rule has the name of one of our areas
    /// or newer rules, that name means the project's rule to the project, and never to us.
    fn resolve_explains(&mut self) {
        let resolve = |(cause, origin): &(RuleSpec, Origin)| {
            let mut resolved = IndexSet::new();
            for name in &cause.explains {
                let means_id = self.index_of_id.contains_key(name)
                    && (origin.folder.is_some() || !self.additions.contains(name));
                if means_id || RuleKind::NAMES.contains(&name.as_str()) {
                    resolved.insert(name.clone());
                } else if cause.area.as_ref() != Some(name) {
                    let specs = self.rules.iter().map(|(spec, _)| spec);
                    let members = specs.filter(|spec| spec.area.as_ref() == Some(name));
                    resolved.extend(members.map(|spec| spec.id.clone()));
                }
            }
            Vec::from_iter(resolved)
        };
        let resolved: Vec<_> = self.rules.iter().map(resolve).collect();
        for ((spec, _), explains) in self.rules.iter_mut().zip(resolved) {
            spec.explains = explains;
        }
    }

    fn compile(self, project: &ProjectRules) -> Result<RuleSet> {
        let families = |is_projects| self.catalogue.ids_seen(is_projects);
        let purposes = &self.toolchains.purposes;
        let (mut shared_names, mut needs) = (Vec::new(), Vec::new());
        let mut ledger = None;
        for (index, (spec, document)) in self.shared.iter().enumerate() {
            let mut compiler = Compiler::new(
                document,
                Scope {
                    outer: &shared_names,
                    families: families(index > 0),
                    purposes,
                    ..Scope::default()
                },
            );
            compiler.define_all(&spec.definitions)?;
            compiler.has_subject = false;
            if let Some(spec) = &spec.ledger {
                ledger = Some(compiler.ledger(spec)?);
            }
            let compiled = compile::each("needs", &spec.needs, |path, need| {
                Ok((
                    need.fields.clone(),
                    compiler.prose(&format!("{path}.text"), &need.text)?,
                ))
            });
            needs.splice(..0, compiled?);
            let names = compiler.scope.names;
            shared_names.extend(names);
        }
        let built_in_names = self
            .shared
            .first()
            .map_or(0, |(spec, _)| spec.definitions.len());
        let default_severity = self
            .shared
            .iter()
            .rev()
            .find_map(|(spec, document)| Some((spec.severity.as_ref()?, document)));
        let min_samples = self
            .shared
            .iter()
            .rev()
            .find_map(|(spec, _)| spec.min_samples);
        let built_in = Arc::new(BuiltInNames {
            shared: shared_names[..built_in_names].to_vec(),
            families: families(false).to_vec(),
        });
        let rules = self.rules.into_iter().map(|(spec, origin)| {
            // A project's names must not change what our rules mean.
            let scope = match origin.folder {
                Some(_) => Scope {
                    outer: &shared_names,
                    families: families(true),
                    ..Scope::default()
                },
                None => built_in.scope(),
            };
            let settings = project.settings.iter();
            let adjustments = settings
                .filter_map(|it| Some((it.adjustments.get(&spec.id)?, it.document)))
                .collect();
            let rule = assemble::rule(
                spec,
                origin,
                Surroundings {
                    scope: Scope { purposes, ..scope },
                    built_in: &built_in,
                    project_families: families(true),
                    default_severity,
                    adjustments,
                },
            )?;
            if !rule.origin.document.is_trusted {
                rule.cases()?;
            }
            Ok(rule)
        });
        let rules = causes_first(rules.collect::<Result<_>>()?)?;
        Ok(RuleSet {
            rules,
            catalogue: self.catalogue,
            toolchains: self.toolchains,
            ledger: ledger.expect("the built-in rules define the ledger"),
            min_samples: min_samples.expect("the built-in rules define `min_samples`"),
            shared: self.shared,
            needs,
        })
    }
}

/// Orders rules by the length of the longest chain of causes above them, then by id.
fn causes_first(mut waiting: Vec<Rule>) -> Result<Vec<Rule>> {
    waiting.sort_by(|a, b| a.id.cmp(&b.id));
    let mut ordered = Vec::new();
    while !waiting.is_empty() {
        let cause_of = |rule: &Rule| waiting.iter().position(|cause| cause.is_cause_of(rule));
        let causes: Vec<_> = waiting.iter().map(cause_of).collect();
        if causes.iter().all(Option::is_some) {
            return Err(cycle(
                &waiting,
                &causes.into_iter().flatten().collect::<Vec<_>>(),
            ));
        }
        let mut causes = causes.into_iter();
        ordered.extend(waiting.extract_if(.., |_| causes.next().flatten().is_none()));
    }
    Ok(ordered)
}

fn cycle(rules: &[Rule], cause_of: &[usize]) -> Error {
    // Following causes for as many steps as there are rules must end inside a cycle.
    let start = rules.iter().fold(0, |index, _| cause_of[index]);
    let others = std::iter::successors(Some(cause_of[start]), |&index| Some(cause_of[index]))
        .take_while(|&index| index != start);
    let mut members: Vec<_> = [start]
        .into_iter()
        .chain(others)
        .chain([start])
        .map(|index| &rules[index])
        .collect();
    members.reverse();
    let chain: Vec<_> = members.iter().map(|rule| rule.id.as_str()).collect();
    let error = Error::new(format!(
        "rules explain each other in a cycle: {}",
        chain.join(" → ")
    ));
    let culprit = members
        .iter()
        .find(|rule| rule.origin.folder.is_some() && !rule.explains.is_empty())
        .unwrap_or(&members[0]);
    culprit.origin.document.at(
        "explains",
        error.advise("remove one of them from `explains`"),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn built_in_rules_pass_the_checks_that_project_rules_get() {
        let project = ProjectRules {
            folders: &[],
            settings: Vec::new(),
        };
        let loaded = RuleSet::load_with_trust(&project, false)
            .map_err(miette::Report::new)
            .unwrap();
        assert!(loaded.get("atomic-contention").is_ok());
    }
}

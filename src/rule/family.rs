//! The catalogue of symbol families: which library a function belongs to, and what it does there.

use std::ops::Range;

use schemars::JsonSchema;
use serde::Deserialize;

use super::released;
use crate::error::{Error, Result};
use crate::expr::WholeNames;
use crate::platform::module::Runtime;
use crate::platform::path::{file_name, is_system};
use crate::platform::symbol;
use crate::profile::{Category, Node};
use crate::yaml::{Document, Ordered};

/// A family of functions. Patterns are regular expressions that match a whole name.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct FamilySpec {
    /// Add to the built-in family with this id. Implied for the families of release 0.1.0.
    pub extend: bool,
    /// What the page calls it.
    pub title: Option<String>,
    /// Names of functions in user space.
    pub names: Vec<String>,
    /// Names of functions in the kernel.
    pub kernel: Vec<String>,
    /// Whether the library code that runs beneath a member belongs to it, unless an earlier family claims that.
    pub with_callees: Option<bool>,
    /// Libraries whose functions belong to it, unless a name puts them in another family.
    pub modules: Vec<String>,
    /// Parallel runtimes whose libraries count among its `modules`.
    pub runtimes: Vec<Runtime>,
    /// MAQAO's categories whose library functions belong to it, unless an earlier family claims them.
    pub categories: Vec<String>,
    /// Whether its members are not the project's own code. Default: true for built-in families.
    pub library: Option<bool>,
    /// Tests: functions, as `name` or `name in module`, that must belong to it.
    pub holds: Vec<String>,
    /// Tests: functions that must not.
    pub never_holds: Vec<String>,
}

#[derive(Debug, Default)]
pub struct Family {
    pub title: String,
    pub is_library: bool,
    pub with_callees: bool,
    /// Functions, and whether each must belong to the family.
    pub examples: Vec<(String, bool)>,
    names: WholeNames,
    kernel: WholeNames,
    modules: WholeNames,
    runtimes: Vec<Runtime>,
    categories: Vec<Category>,
}

impl Family {
    /// Whether it can only be seen in a profile that names kernel functions.
    pub fn is_in_kernel(&self) -> bool {
        !self.kernel.is_empty()
            && self.names.is_empty()
            && self.modules.is_empty()
            && self.runtimes.is_empty()
    }

    /// Whether it names libraries or the kernel's functions, of which a program that avoids them has no trace.
    pub fn has_foreign_code(&self) -> bool {
        !(self.kernel.is_empty() && self.modules.is_empty() && self.runtimes.is_empty())
    }

    fn has_module(&self, module: &str) -> bool {
        self.modules.matches(module) || self.runtimes.iter().any(|runtime| runtime.has(module))
    }
}

/// An index into the catalogue.
pub type FamilyId = usize;

#[derive(Debug, Default)]
pub struct Catalogue {
    pub ids: Vec<String>,
    pub families: Vec<Family>,
    /// How many of the families are ours. They come first.
    built_in: usize,
    pub foreign_paths: WholeNames,
    pub own_paths: WholeNames,
    pub own_modules: WholeNames,
}

impl Catalogue {
    /// Adds the families at `path` in `document`. A known id adds to that family, unless the project may have had the id first.
    pub fn extend(
        &mut self,
        specs: &Ordered<FamilySpec>,
        document: &Document,
        path: &str,
        is_built_in: bool,
    ) -> Result<()> {
        for (id, spec) in specs.iter() {
            let path = format!("{path}{id}");
            let known = self.ids.iter().rposition(|known| known == id);
            if spec.extend && known.is_none() {
                let error =
                    Error::unknown("family to extend", id, self.ids.iter().map(String::as_str));
                return Err(document.at_key(&path, error));
            }
            let index = known
                .filter(|&index| index >= self.built_in || spec.extend || released::had_family(id))
                .unwrap_or_else(|| {
                    self.ids.push(id.to_owned());
                    self.families.push(Family {
                        title: id.to_owned(),
                        is_library: is_built_in,
                        ..Family::default()
                    });
                    self.ids.len() - 1
                });
            self.families[index].extend(spec, document, &path)?;
        }
        if is_built_in {
            self.built_in = self.ids.len();
        }
        Ok(())
    }

    /// The ids that a project's file can name, or one of ours.
    pub fn ids_seen(&self, is_projects: bool) -> &[String] {
        if is_projects {
            &self.ids
        } else {
            &self.ids[..self.built_in]
        }
    }

    /// Ours, then the project's if it has any. They are apart so that a new family hides nothing from our rules.
    pub fn layers(&self) -> impl Iterator<Item = Layer<'_>> {
        let layers = [0..self.built_in, self.built_in..self.ids.len()]
            .into_iter()
            .filter(|ids| !ids.is_empty());
        layers.map(|ids| Layer {
            catalogue: self,
            ids,
        })
    }

    pub fn is_own_path(&self, path: &str) -> bool {
        self.own_paths.matches(path)
            || !(is_system(path)
                || self.foreign_paths.matches(path)
                || self.foreign_paths.matches(file_name(path)))
    }
}

/// Families that compete for each function. Of several claims, the one with the lowest id wins.
pub struct Layer<'a> {
    pub catalogue: &'a Catalogue,
    pub ids: Range<FamilyId>,
}

impl Layer<'_> {
    /// The family that claims the function by its name.
    pub fn by_name(&self, name: &str, module: &str) -> Option<FamilyId> {
        let shortened;
        let mut name = symbol::bare_name(name);
        if name.contains('<') || name.contains("_MOD_") {
            shortened = symbol::short_name(name);
            name = &shortened;
        }
        let in_kernel = module == Node::KERNEL;
        self.first(|family| {
            if in_kernel {
                &family.kernel
            } else {
                &family.names
            }
            .matches(name)
        })
    }

    pub fn by_module(&self, module: &str) -> Option<FamilyId> {
        self.first(|family| family.has_module(module))
            .filter(|_| !self.catalogue.own_modules.matches(module))
    }

    pub fn by_category(&self, category: Category) -> Option<FamilyId> {
        self.first(|family| family.categories.contains(&category))
    }

    fn first(&self, claims: impl Fn(&Family) -> bool) -> Option<FamilyId> {
        self.ids
            .clone()
            .find(|&id| claims(&self.catalogue.families[id]))
    }
}

impl Family {
    fn extend(&mut self, spec: &FamilySpec, document: &Document, path: &str) -> Result<()> {
        add_patterns(
            &mut self.names,
            &spec.names,
            document,
            &format!("{path}.names"),
        )?;
        add_patterns(
            &mut self.kernel,
            &spec.kernel,
            document,
            &format!("{path}.kernel"),
        )?;
        add_patterns(
            &mut self.modules,
            &spec.modules,
            document,
            &format!("{path}.modules"),
        )?;
        for (index, name) in spec.categories.iter().enumerate() {
            let unknown = || Error::unknown("category", name, Category::NAMES.iter().copied());
            let category = Category::named(name)
                .ok_or_else(|| document.at(&format!("{path}.categories.{index}"), unknown()))?;
            self.categories.push(category);
        }
        self.runtimes.extend(&spec.runtimes);
        if let Some(title) = &spec.title {
            self.title.clone_from(title);
        }
        self.is_library = spec.library.unwrap_or(self.is_library);
        self.with_callees = spec.with_callees.unwrap_or(self.with_callees);
        self.examples
            .extend(spec.holds.iter().map(|function| (function.clone(), true)));
        self.examples.extend(
            spec.never_holds
                .iter()
                .map(|function| (function.clone(), false)),
        );
        Ok(())
    }
}

pub fn add_patterns(
    names: &mut WholeNames,
    patterns: &[String],
    document: &Document,
    path: &str,
) -> Result<()> {
    patterns
        .iter()
        .enumerate()
        .try_for_each(|(index, pattern)| {
            let underline = |error| {
                document.inside(&format!("{path}.{index}"), pattern, 0..pattern.len(), error)
            };
            names.add(pattern, document.is_trusted).map_err(underline)
        })
}

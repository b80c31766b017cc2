//! The part of a rule that only a finding needs. It is most of the text, so a built-in rule's is compiled when the rule fires.

use std::num::NonZeroUsize;
use std::sync::{Arc, OnceLock};

use super::compile::Compiler;
use super::spec::RuleSpec;
use super::{LocateStep, Prose, Remedy, Rule, Step};
use crate::error::Result;
use crate::expr::{Expression, Scope};
use crate::profile::Metric;

#[derive(Debug)]
pub struct Presentation {
    pub evidence: Option<Expression>,
    pub columns: Vec<Metric>,
    pub thread_bars: Option<Expression>,
    pub rank_bars: Option<Expression>,
    pub limit: Option<String>,
    pub locate: Vec<LocateStep>,
    pub seen: Option<Prose>,
    pub why: Option<Prose>,
    pub(super) steps: Vec<Step>,
    pub(super) max_steps: Option<NonZeroUsize>,
    pub unless: Option<Prose>,
    pub verify: Option<Prose>,
}

/// All that a built-in rule can name besides its own names.
#[derive(Debug)]
pub struct BuiltInNames {
    pub shared: Vec<(String, Arc<Expression>)>,
    pub families: Vec<String>,
}

impl BuiltInNames {
    pub fn scope(&self) -> Scope<'_> {
        Scope {
            outer: &self.shared,
            families: &self.families,
            ..Scope::default()
        }
    }
}

#[derive(Debug)]
pub struct Deferred {
    compiled: OnceLock<Presentation>,
    own_names: Vec<(String, Arc<Expression>)>,
    built_in: Arc<BuiltInNames>,
}

impl Deferred {
    /// A project's mistakes are found now, and ours by our tests.
    pub fn new(spec: &RuleSpec, compiler: Compiler, built_in: &Arc<BuiltInNames>) -> Result<Self> {
        Ok(Self {
            compiled: if compiler.document.is_trusted {
                OnceLock::new()
            } else {
                compiler.presentation(spec)?.into()
            },
            own_names: compiler.scope.names,
            built_in: built_in.clone(),
        })
    }
}

impl Rule {
    pub fn presentation(&self) -> &Presentation {
        let (deferred, document) = (&self.presentation, &self.origin.document);
        deferred.compiled.get_or_init(|| {
            let mut compiler = Compiler::new(document, deferred.built_in.scope());
            compiler.scope.names.clone_from(&deferred.own_names);
            compiler.has_subject = self.select.is_some();
            let spec = document.parse();
            spec.and_then(|spec| compiler.presentation(&spec))
                .expect("the built-in rules are checked by tests")
        })
    }

    /// Best first.
    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.extra_steps.iter().chain(&self.presentation().steps)
    }

    /// Those that a finding shows. Steps from a project's settings do not count against `max_steps`.
    pub fn remedies_where(&self, applies: impl Fn(&Step) -> bool) -> Vec<&Remedy> {
        let (shown, mut given) = (self.presentation(), Vec::new());
        for step in &self.extra_steps {
            step.add_to(&mut given, usize::MAX, &applies);
        }
        let most = shown.max_steps.map_or(usize::MAX, NonZeroUsize::get);
        let most = most.saturating_add(given.len());
        for step in &shown.steps {
            step.add_to(&mut given, most, &applies);
        }
        given
    }
}

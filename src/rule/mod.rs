//! Rules as the engine runs them: read from YAML, with every name, type and pattern checked.

mod assemble;
mod built_in;
mod compile;
mod experiment;
mod family;
mod file;
mod load;
mod presentation;
mod prose;
mod released;
pub mod spec;
mod step;
mod toolchain;
mod watch;

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

pub use assemble::check_id;
pub use compile::each;
pub use experiment::Experiment;
pub use family::{Catalogue, FamilyId, FamilySpec, Layer, add_patterns};
pub use load::{ProjectRules, RuleSettings};
use presentation::{Deferred, Presentation};
pub use prose::{Filter, Part, Prose};
pub use spec::{Examples, Extent, RuleKind};
pub use step::{Content, Remedy, Step};
pub use toolchain::{Target, Toolchains, ToolchainsSpec};
pub use watch::Requirement;

use crate::error::{Error, Result};
use crate::expr::{Expression, Pattern};
use crate::level::{Level, RunVerdict};
use crate::platform::openmp::Construct;
use crate::profile::SiteKind;
use crate::yaml::Document;

/// The built-in rules and a project's own, with the project's adjustments.
#[derive(Debug)]
pub struct RuleSet {
    /// Causes come before the symptoms that they explain.
    pub(crate) rules: Vec<Rule>,
    pub(crate) catalogue: Catalogue,
    pub(crate) toolchains: Toolchains,
    pub(crate) ledger: LedgerTerms,
    pub(crate) min_samples: spec::MinSamples,
    /// Each `shared.yaml`, the built-in one first.
    pub(crate) shared: Vec<(spec::SharedSpec, Document)>,
    /// What to say when these fields are unknown.
    pub(crate) needs: Vec<(Vec<String>, Prose)>,
}

impl RuleSet {
    pub(crate) fn get(&self, id: &str) -> Result<&Rule> {
        let known = || self.rules.iter().map(|rule| rule.id.as_str());
        self.rules
            .iter()
            .find(|rule| rule.id == id)
            .ok_or_else(|| Error::unknown("rule", id, known()))
    }

    pub(crate) fn by_id(&self) -> Vec<&Rule> {
        let mut rules: Vec<_> = self.rules.iter().collect();
        rules.sort_by_key(|rule| &rule.id);
        rules
    }
}

#[derive(Debug)]
pub struct Rule {
    pub id: String,
    pub title: String,
    pub kind: RuleKind,
    pub area: Option<String>,
    pub is_enabled: bool,
    /// Whether a finding that the baseline lacks is new, whatever its size.
    pub is_policy: bool,
    pub required: Requirement,
    pub origin: Origin,
    pub thresholds: Vec<(String, f64)>,
    pub definitions: Vec<(String, Arc<Expression>)>,
    pub applies: Option<Expression>,
    /// Absent for a rule about the whole run.
    pub select: Option<Expression>,
    /// More rows, which count only where they are known.
    pub also: Option<Expression>,
    /// Each reason with its condition.
    pub vetoes: Vec<(String, Expression)>,
    pub each: bool,
    /// Whether it judges rows by their time with callees.
    pub counts_callees: bool,
    pub when: Option<Expression>,
    pub cost: Option<Arc<Expression>>,
    pub cost_seconds: Option<Expression>,
    pub gain: Option<Arc<Expression>>,
    pub has_estimate: bool,
    pub spoils_comparison: bool,
    pub spoils_verdict: bool,
    /// Present for a rule that gives no finding, but grounds for a verdict.
    pub verdict: Option<RunVerdict>,
    pub severity: Grading,
    pub confidence: Grading,
    /// Ids and kinds of rules. An area has been replaced by its rules.
    pub explains: Vec<String>,
    pub covers: Option<Expression>,
    /// The advice that the project's settings put before the rule's own.
    extra_steps: Vec<Step>,
    presentation: Deferred,
    /// A built-in rule's are parsed only when asked for, which shortens every start.
    pub tests: OnceLock<Vec<spec::CaseSpec>>,
}

impl Rule {
    pub fn is_cause_of(&self, other: &Self) -> bool {
        let by_kind = self.kind != other.kind
            && (other.kind == RuleKind::Fallback
                || self.explains.iter().any(|name| name == other.kind.name()));
        let are_faults = self.verdict.is_none() && other.verdict.is_none();
        are_faults && (by_kind || self.explains.contains(&other.id))
    }
}

/// As in [`spec::LedgerSpec`].
#[derive(Debug)]
pub struct LedgerTerms {
    pub threads: Expression,
    pub work: Expression,
    pub serial: Expression,
    pub phases: Expression,
    pub waits: Expression,
    pub has_long_waits: Expression,
    pub overhead: Expression,
    pub messages: Expression,
    pub stalls: Expression,
}

#[derive(Debug)]
pub struct Origin {
    pub document: Document,
    /// The folder of a project's rule; absent for a built-in one.
    pub folder: Option<PathBuf>,
    /// Each setting that the project changed, and the file that changes it.
    pub changes: Vec<(String, String)>,
}

/// Levels from the highest down, each with its condition. The first that holds applies.
pub type Grading = Vec<(Level, Option<Expression>)>;

#[derive(Debug)]
pub struct LocateStep {
    pub at: Expression,
    pub sites: Option<SiteKind>,
    pub extent: Option<Extent>,
    pub lines: Option<Pattern>,
    pub construct: Option<Construct>,
    pub is_candidate: bool,
    pub is_additional: bool,
}

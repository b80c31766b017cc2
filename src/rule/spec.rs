//! The YAML shape of a rule. The doc comments become the JSON Schema that editors show.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::level::{Level, RunVerdict};
use crate::platform::openmp::Construct;
use crate::profile::SiteKind;
use crate::yaml::{Either, Ordered, Scalar};

/// A perf-advisor rule.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a rule")]
pub struct RuleSpec {
    /// Lower-case words joined by `-`.
    pub id: String,
    /// The finding in one line.
    pub title: String,
    /// Take the place of the rule that already has this id.
    #[serde(default)]
    pub replace: bool,
    #[serde(default)]
    pub kind: RuleKind,
    /// A name for a group of rules, such as `loops`, by which `explains` refers to them all.
    pub area: Option<String>,
    /// Whether a finding that the baseline lacks is new, whatever its size. Default: true for a project's own rule.
    pub policy: Option<bool>,
    /// `true` fails the gate when data or code that the rule needs is missing. Or list the functions that must be in the run.
    pub required: Option<Either<Vec<String>>>,
    /// Named numbers, which a project can change.
    #[serde(default)]
    pub thresholds: Ordered<f64>,
    /// Named expressions. Each works like a field and can use those above it.
    #[serde(default, rename = "let")]
    #[schemars(with = "Ordered<Scalar>")]
    pub definitions: Ordered<String>,
    /// A condition on the run. Where it is false, the rule is left out, as an MPI rule is without MPI.
    pub applies: Option<String>,
    /// The rows to look at, such as `loops where share >= 5`. Without it, the whole run.
    pub select: Option<String>,
    /// More rows, from evidence that not every report has. Where they are unknown, the rule is judged without them.
    pub also: Option<String>,
    /// Vetoes: each reason with a condition. A selected row, or else the run, is left out when one is known to hold.
    #[serde(default)]
    pub except: Ordered<String>,
    /// Judge each row alone, and not all of them together.
    #[serde(default)]
    pub each: bool,
    /// The condition on which the rule fires.
    pub when: Option<String>,
    /// The percentage of the run that the finding is about. Default: `share`, or `inclusive_share` in a rule that reads it.
    #[schemars(with = "Option<Scalar>")]
    pub cost: Option<String>,
    /// The same in seconds. Default: that percentage of the profiled time.
    pub cost_seconds: Option<String>,
    /// The part of `cost` that a fix could win. Findings are ranked by the wall time that it stands for. Default: `cost`.
    #[schemars(with = "Option<Scalar>")]
    pub gain: Option<String>,
    /// Print the speedup that follows if `gain` is won.
    #[serde(default)]
    pub estimate: bool,
    /// `high`, `medium`, `low` or `info`, or a condition for each. Default: by `gain`.
    #[schemars(with = "Option<GradingSchema>")]
    pub severity: Option<GradingSpec>,
    /// `high`, `medium` or `low`, or a condition for each. Default: `high`.
    #[schemars(with = "Option<GradingSchema>")]
    pub confidence: Option<GradingSpec>,
    /// Ids, areas or kinds of the rules whose findings are symptoms of this one.
    #[serde(default)]
    pub explains: Vec<String>,
    /// Rows besides its own whose time the finding accounts for.
    pub covers: Option<String>,
    /// The rows to show. Default: `rows`.
    pub evidence: Option<String>,
    /// Metrics to show for them besides the time.
    #[serde(default)]
    pub columns: Vec<String>,
    /// Rows for which the finding shows each thread's time as a bar.
    pub thread_bars: Option<String>,
    /// The same for each rank.
    pub rank_bars: Option<String>,
    /// A few words for what holds back the loops on which it fires, shown in the table of hot loops.
    pub limit: Option<String>,
    /// Ways to find the source lines; the first that finds any is used. Default: the rows themselves.
    pub locate: Option<Vec<Either<LocateSpec>>>,
    /// What was seen. `{{ expression }}` inserts a value; `[[ ... ]]` is left out when one is unknown or false.
    pub seen: Option<String>,
    /// Why it is slow.
    pub why: Option<String>,
    /// What to do, best first.
    pub advice: Either<Vec<Either<AdviceSpec>>>,
    /// Show only the first so many steps that apply.
    pub max_steps: Option<std::num::NonZeroUsize>,
    /// When the advice does not apply.
    pub unless: Option<String>,
    /// Whether a run in which it fires cannot be compared with a baseline.
    #[serde(default)]
    pub spoils_comparison: bool,
    /// Whether its finding makes the verdict `unusable`.
    #[serde(default)]
    pub spoils_verdict: bool,
    /// Give no finding, but grounds for this verdict: `unusable`, `efficient` or `unexplained`.
    pub verdict: Option<RunVerdict>,
    /// How to confirm that the fix worked.
    pub verify: Option<String>,
    /// At least one case that fires and one that does not.
    #[serde(default)]
    pub tests: Vec<CaseSpec>,
}

/// What a rule is about. Among serious findings, earlier kinds are read first.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Deserialize,
    Serialize,
    JsonSchema,
    strum::IntoStaticStr,
    strum::VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum RuleKind {
    /// The profile cannot be trusted.
    Measurement,
    /// The program must be rebuilt before anything else is worth doing.
    Build,
    #[default]
    Code,
    /// Only for rows that no finding above `low` is about.
    Fallback,
}

impl RuleKind {
    pub const NAMES: &[&str] = <Self as strum::VariantNames>::VARIANTS;

    pub fn name(self) -> &'static str {
        self.into()
    }
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LocateSpec {
    /// The rows to point at, such as `callers`.
    pub at: String,
    /// Point at these instructions within the rows.
    pub sites: Option<SiteKind>,
    /// Widen each place to the construct around it.
    pub extent: Option<Extent>,
    /// Keep only the lines that match this regular expression.
    pub lines: Option<String>,
    /// Keep only the directives of this OpenMP construct, and any lines that match `lines`.
    pub omp: Option<Construct>,
    /// The places are a guess, not a measurement.
    #[serde(default)]
    pub candidate: bool,
    /// Use this step even if an earlier one found places.
    #[serde(default)]
    pub also: bool,
}

#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Extent {
    Loop,
    Nest,
    Function,
    /// The OpenMP loop or region whose barrier the line is.
    Omp,
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AdviceSpec {
    /// Give this step or group only when the condition is known to hold.
    pub when: Option<String>,
    /// Leave it out when the condition is known to hold.
    pub except: Option<String>,
    /// What to do. A group has `steps` or `first_of` in its place.
    pub text: Option<String>,
    /// A group of steps, of which each that applies is given.
    pub steps: Option<Vec<Either<AdviceSpec>>>,
    /// A group of steps, of which only the first that applies is given.
    pub first_of: Option<Vec<Either<AdviceSpec>>>,
    /// `false`, `true`, or how the program's results can change. A group's holds for those of its steps that do not say.
    #[schemars(with = "Option<Scalar>")]
    pub changes_results: Option<String>,
    #[serde(default)]
    pub example: Examples,
    /// The change by which `try` measures this step.
    pub experiment: Option<super::experiment::ExperimentSpec>,
}

/// The example in the program's language is shown; C serves for C++ too.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Examples {
    pub c: Option<ExampleSpec>,
    pub cpp: Option<ExampleSpec>,
    pub fortran: Option<ExampleSpec>,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ExampleSpec {
    pub before: String,
    pub after: String,
}

/// A test. It names its outcome with one of `fires`, `silent` and `not_checked`.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CaseSpec {
    /// Describes an input on which the rule must fire.
    pub fires: Option<String>,
    /// Describes an input on which the rule must pass.
    pub silent: Option<String>,
    /// Describes an input that lacks data which the rule needs.
    pub not_checked: Option<String>,
    /// A report file, relative to the rule's file, in place of `run` and `rows`.
    pub report: Option<String>,
    /// Fields of the run, and environment variables.
    #[serde(default)]
    #[schemars(with = "CellsSchema")]
    pub run: Cells,
    /// Functions and loops. A row with `loop: file:lines` lies in the function above it.
    #[serde(default)]
    #[schemars(with = "Vec<CellsSchema>")]
    pub rows: Vec<Cells>,
    /// Runs that came before.
    #[serde(default)]
    pub earlier: Vec<RunSpec>,
    /// The run that `baseline(...)` reads.
    pub baseline: Option<RunSpec>,
    /// The noise of the wall time against that run, as `compare` would have measured it.
    pub noise_percent: Option<f64>,
    /// Source files, by name.
    #[serde(default)]
    pub sources: Ordered<String>,
    /// Text that the finding must hold.
    pub says: Option<String>,
    /// Text that the finding must not hold.
    pub never_says: Option<String>,
    /// The finding's first location, as `file:lines`.
    pub at: Option<String>,
    /// The finding's severity.
    pub severity: Option<Level>,
    /// The finding's confidence.
    pub confidence: Option<Level>,
    /// The percentage of wall time by which the finding is ranked, to the nearest whole number.
    pub gain: Option<f64>,
    /// Rules that would fire too, and that the finding must account for.
    #[serde(default)]
    pub explains: Vec<String>,
    /// Rules that must still fire beside it.
    #[serde(default)]
    pub leaves: Vec<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RunSpec {
    #[serde(default)]
    #[schemars(with = "CellsSchema")]
    pub run: Cells,
    #[schemars(with = "Vec<CellsSchema>")]
    pub rows: Vec<Cells>,
}

pub type Cells = Ordered<Either<Vec<String>>>;
type CellsSchema = Ordered<Either<Vec<Scalar>>>;

pub type GradingSpec = Either<Ordered<String>>;

#[derive(JsonSchema)]
#[schemars(untagged, inline)]
#[expect(dead_code, reason = "only describes a schema")]
enum GradingSchema {
    Fixed(Level),
    Conditions(std::collections::BTreeMap<Level, Scalar>),
}

/// `shared.yaml` of a rule folder.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct SharedSpec {
    /// Named expressions that every rule can use. `rules fields` shows the comment above each as its meaning.
    #[serde(rename = "let")]
    #[schemars(with = "Ordered<Scalar>")]
    pub definitions: Ordered<String>,
    /// The severity of rules that state none.
    #[schemars(with = "Option<GradingSchema>")]
    pub severity: Option<GradingSpec>,
    /// How many samples a finding must rest on to keep its confidence.
    pub min_samples: Option<MinSamples>,
    /// What the time ledger counts where.
    pub ledger: Option<LedgerSpec>,
    /// Regular expressions for the paths of files that are not the project's.
    pub foreign_paths: Vec<String>,
    /// What to tell the user when a rule lacks data.
    pub needs: Vec<NeedSpec>,
}

#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MinSamples {
    pub high: u32,
    pub medium: u32,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LedgerSpec {
    /// How many threads should be working.
    pub threads: String,
    /// The functions that compute.
    pub work: String,
    /// Those of them that one thread of each process runs alone.
    pub serial: String,
    /// Those of them after each of which the threads may wait for each other.
    pub phases: String,
    /// The functions in which threads wait.
    pub waits: String,
    /// Whether those waits are long, which points to uneven work and not to overhead.
    pub has_long_waits: String,
    /// The functions that manage locks, loop chunks and tasks.
    pub overhead: String,
    /// The functions in which ranks communicate.
    pub messages: String,
    /// Those `blocked_calls` that hold up the run even while other threads are awake. Default: all.
    pub stalls: Option<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NeedSpec {
    /// The fields whose absence this explains.
    #[serde(default)]
    pub fields: Vec<String>,
    pub text: String,
}

/// A project's changes to one rule.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default, expecting = "changes to a rule")]
pub struct Adjustment {
    pub enabled: Option<bool>,
    /// As in a rule.
    pub policy: Option<bool>,
    /// As in a rule.
    pub required: Option<Either<Vec<String>>>,
    /// `high`, `medium`, `low` or `info`, or a condition for each.
    #[schemars(with = "Option<GradingSchema>")]
    pub severity: Option<GradingSpec>,
    pub thresholds: Ordered<f64>,
    /// Advice to put before the rule's own.
    pub advice: Option<Either<Vec<Either<AdviceSpec>>>>,
}

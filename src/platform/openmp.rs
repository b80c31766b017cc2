//! The OpenMP constructs that rules can ask for.

use schemars::JsonSchema;
use serde::Deserialize;
use strum::{IntoStaticStr, VariantArray, VariantNames};

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Deserialize,
    JsonSchema,
    IntoStaticStr,
    VariantArray,
    VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Construct {
    Parallel,
    /// `for`, `do` or `loop`, which share iterations among threads.
    Loop,
    /// A `schedule` that is `dynamic`, `guided` or `runtime`.
    DynamicSchedule,
    Collapse,
    SimdCollapse,
    Sections,
    /// `single`, `master` or `masked`.
    Single,
    /// One of those, directly above a loop.
    SingleLoop,
    /// `task` or `taskloop`.
    Task,
    Atomic,
    /// `critical` or `ordered`.
    Critical,
}

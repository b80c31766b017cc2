//! Tests that need perf or compilers.

mod action;
mod docs;
mod gates;
mod limits;
mod links;
mod live_code;
mod loops;
mod measuring;
mod perf;
mod places;
#[path = "../product/project.rs"]
#[allow(dead_code, reason = "shared with the product tests")]
mod project;
mod recipes;
mod record;
mod review;
mod source;
mod stacks;
mod toolchains;
#[path = "../product/transcript.rs"]
mod transcript;
#[path = "../scorecard/workload.rs"]
mod workload;

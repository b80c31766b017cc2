//! Tests that need perf, compilers or the report corpus in `../shared`.
mod diagnoses;
mod docs;
mod links;
mod live_code;
mod loops;
mod maqao;
mod perf;
#[path = "../product/project.rs"]
#[allow(dead_code, reason = "shared with the product tests")]
mod project;
mod recipes;
mod record;
mod review;
mod run;
mod source;
#[path = "../product/transcript.rs"]
mod transcript;
mod workload;

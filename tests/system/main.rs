//! Tests that need perf, compilers or the report corpus in `../shared`.
mod links;
mod live_code;
mod loops;
mod maqao;
mod perf;
mod record;
mod run;
mod source;
mod workload;

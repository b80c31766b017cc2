//! Tests that need perf, compilers or the report corpus in `../shared`.
mod links;
mod loops;
mod maqao;
mod record;
mod run;
mod source;
mod workload;

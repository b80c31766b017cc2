//! Tests that need perf, compilers or the report corpus in `../shared`.

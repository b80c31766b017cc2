//! Linker names as a programmer wrote them.

use cpp_demangle::{DemangleOptions, Symbol};

/// Keeps parameters and clone suffixes, and drops the return type and any `@VERSION`.
pub fn demangle(symbol: &str) -> String {
    let (name, suffix) = symbol.split_once('@').unwrap_or((symbol, ""));
    let mut name = rust(name)
        .or_else(|| cpp(name))
        .unwrap_or_else(|| name.to_owned());
    if suffix.ends_with("plt") {
        name.push_str("@plt");
    }
    name
}

/// Rust's older scheme is also valid C++, but for the hash at its end.
fn rust(name: &str) -> Option<String> {
    let has_hash = name
        .rsplit_once("17h")
        .is_some_and(|(_, hash)| hash.find('E') == Some(16));
    let demangled = rustc_demangle::try_demangle(name).ok()?;
    (has_hash || name.starts_with("_R")).then(|| format!("{demangled:#}"))
}

fn cpp(name: &str) -> Option<String> {
    // A short C name such as `f` would pass for a type, and `_ZGV` starts libmvec's names.
    if !name.starts_with("_Z") || name.starts_with("_ZGV") {
        return None;
    }
    let options = DemangleOptions::new().no_return_type();
    Symbol::new(name).ok()?.demangle_with_options(&options).ok()
}

#[cfg(test)]
mod tests {
    use super::demangle;

    #[test]
    fn names_read_as_in_the_source() {
        for (symbol, name) in [
            (
                "_Z5solveR4Gridi._omp_fn.0",
                "solve(Grid&, int) [clone ._omp_fn.0]",
            ),
            ("_Z3maxIdET_S0_S0_", "max<double>(double, double)"),
            ("_Znwm@@GLIBCXX_3.4", "operator new(unsigned long)"),
            ("_Znwm@plt", "operator new(unsigned long)@plt"),
            ("_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write"),
            ("_ZGVdN4v_cos", "_ZGVdN4v_cos"),
            ("sweep._omp_fn.0", "sweep._omp_fn.0"),
            ("f", "f"),
        ] {
            assert_eq!(demangle(symbol), name);
        }
    }
}

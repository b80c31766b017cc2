//! The names by which a library's routines are called, and those under which they run.

/// Names under which one routine is called, or which end in it.
const ALIASES: [(&str, &str); 6] = [
    ("memcpy", "memmove"),
    ("calloc", "malloc"),
    ("realloc", "malloc"),
    ("operator new", "malloc"),
    ("cfree", "free"),
    ("operator delete", "free"),
];

/// A name without what libraries add to it internally: `malloc` for `_int_malloc`.
pub fn routine(name: &str) -> &str {
    let mut name = name.trim_end_matches("@plt");
    for prefix in ["GI_", "libc_", "ieee754_", "int_"] {
        name = name.strip_prefix('_').map_or(name, |_| {
            let bare = name.trim_start_matches('_');
            bare.strip_prefix(prefix).unwrap_or(name)
        });
    }
    let name = name.trim_start_matches('_');
    let name = name
        .strip_prefix('P')
        .filter(|rest| rest.starts_with("MPI_"))
        .unwrap_or(name);
    let head = name.split(['(', '[']).next().unwrap_or(name);
    ALIASES
        .iter()
        .find(|alias| alias.0 == head)
        .map_or(name, |alias| alias.1)
}

/// The routines whose call may run `symbol`, the likeliest first. It can be a variant, such as `__exp_fma` for `exp`.
pub fn called_as(symbol: &str) -> impl Iterator<Item = &str> {
    let is_variant = symbol.starts_with('_') || symbol.starts_with("malloc_");
    std::iter::successors(Some(routine(symbol)), move |stem| {
        Some(routine(stem.rsplit_once('_').filter(|_| is_variant)?.0))
    })
}

#[cfg(test)]
mod tests {
    use super::routine;

    #[test]
    fn internal_names_lead_to_the_called_one() {
        assert_eq!(routine("__GI___libc_write"), "write");
        assert_eq!(routine("_int_free"), routine("operator delete[](void*)"));
        assert_eq!(routine("memcpy@plt"), "memmove");
        assert_eq!(routine("PMPI_Allreduce"), "MPI_Allreduce");
        assert_eq!(routine("int_power"), "int_power");
    }
}

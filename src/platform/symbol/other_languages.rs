//! The names of Go and Rust functions, whose brackets mean something else than in C++.

use super::group_end;

/// `app/store.(*Table).Get`, or the generic `slices.Sort[go.shape.int]`.
pub fn is_go(name: &str) -> bool {
    let bracket = name.find(['(', '<', '[', ':', ' ']);
    bracket.is_some_and(|at| {
        (name[..at].ends_with('.') && name[at..].starts_with('('))
            || (name[..at].contains('.') && name[at..].starts_with('['))
    })
}

/// Without type arguments.
pub fn short_go_name(name: &str) -> String {
    let (mut short, mut at) = (String::new(), 0);
    while let Some(open) = name[at..].find('[').map(|open| at + open) {
        short.push_str(&name[at..open]);
        at = group_end(name, open);
    }
    short + &name[at..]
}

/// A plain path such as `app::step` could as well be C++.
pub fn is_rust(name: &str) -> bool {
    name.starts_with('<')
        || ["::<", "::{{", "::{closure"]
            .iter()
            .any(|mark| name.contains(mark))
        || without_hash(name) != name
}

/// `app::Grid::run` for `<app::Grid<T> as app::Step>::run::h0123456789abcdef`.
pub fn short_rust_name(name: &str) -> String {
    // The arrow of a function type closes no bracket.
    let name = without_hash(name).replace("->", "");
    let (mut short, mut at) = (String::new(), 0);
    while let Some(open) = name[at..].find('<').map(|open| at + open) {
        short.push_str(&name[at..open]);
        at = group_end(&name, open);
        if open == 0 {
            let inside = name[1..at].trim_start_matches(['<', '&']);
            let own_type = inside.split(['<', '>']).next().unwrap_or(inside);
            short.push_str(own_type.split(" as ").next().unwrap_or(own_type));
        }
    }
    short.push_str(&name[at..]);
    let parts = short.split("::").filter(|part| !part.is_empty());
    let parts = parts.map(
        |part| match part.trim_start_matches('{').starts_with("closure#") {
            true => "{{closure}}",
            false => part.trim_start_matches("mut ").trim_start_matches("dyn "),
        },
    );
    parts.collect::<Vec<_>>().join("::")
}

fn without_hash(name: &str) -> &str {
    const DIGITS: usize = 16;
    name.split_at_checked(name.len().saturating_sub(DIGITS))
        .filter(|(_, hash)| hash.bytes().all(|byte| byte.is_ascii_hexdigit()))
        .and_then(|(path, _)| path.strip_suffix("::h"))
        .unwrap_or(name)
}

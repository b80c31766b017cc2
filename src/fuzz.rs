//! Entry points for `tests/fuzz`, where the public API would be too slow.

pub use crate::binary::code::invariants::analyse as machine_code;
use crate::expr::{self, Scope};
use crate::rule::Prose;

/// Parses `source` as an expression and as prose. A mistake must underline a part of it.
pub fn rule_text(source: &str) {
    let scope = Scope::default();
    let mistakes = [
        expr::parse(source, &scope, None).err(),
        Prose::parse(source, &scope).err(),
    ];
    for mistake in mistakes.into_iter().flatten() {
        assert!(source.get(mistake.span).is_some());
    }
}

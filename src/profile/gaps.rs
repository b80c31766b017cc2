//! Where a run's call stacks can lack a function that ran.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Frame;

/// A function leaves no frame if it was inlined, or if it ends in a jump to its last callee.
#[derive(Debug, Clone, Default)]
pub struct Gaps {
    /// Whether no binary with debug information was at hand to put such functions back.
    pub is_anywhere: bool,
    /// By the name of a callee and the frame above it, where the machine code does not tell what lies between:
    /// the functions that jump to that callee.
    pub calls: FxHashMap<(Arc<str>, Frame), Vec<Arc<str>>>,
    /// The functions that jump through a pointer, and so fit into each of `calls`.
    pub pointer_jumpers: Vec<Arc<str>>,
    /// The functions that ran and have no debug information, so that nothing shows what was inlined into them.
    pub opaque: Vec<Arc<str>>,
    /// The functions whose calls by name lead to a place where a stack outgrew its copy, each with those that call it.
    pub above_overruns: FxHashMap<Arc<str>, FxHashSet<Arc<str>>>,
}

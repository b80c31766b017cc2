//! A position in the profiled code, as far as a form of profile describes it.

use std::sync::Arc;

use crate::binary::SourceFrame;
use crate::platform::path::is_system;
use crate::profile::{Frame, Lines, Node};

/// An index into a reader's list of points.
pub type PointId = u32;
/// An index into a reader's list of modules.
pub type ModuleId = u32;
/// A module, and an address in its binary.
pub type Address = (ModuleId, u64);

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Point {
    /// A file name, [`Node::KERNEL`], or empty when unknown.
    pub module: Arc<str>,
    /// Known where the reader has found the binary.
    pub address: Option<Address>,
    /// The symbol that contains it.
    pub function: Option<Arc<str>>,
    /// Where that symbol starts, which tells apart static functions of one name.
    pub function_start: Option<u64>,
    /// The inline chain, innermost first. The last is `function` itself.
    pub source: Vec<SourceFrame>,
}

impl Point {
    pub fn new(module: &str, function: Option<&str>) -> Self {
        Self {
            module: module.into(),
            function: function.map(Arc::from),
            ..Self::default()
        }
    }

    pub fn name(&self) -> Arc<str> {
        self.function
            .clone()
            .unwrap_or_else(|| Node::UNNAMED.into())
    }

    /// Frame-pointer stacks end in such points when code without frame pointers derails them.
    pub fn is_nowhere(&self) -> bool {
        self.module.is_empty() && self.function.is_none()
    }

    pub fn lines(&self) -> Vec<Lines> {
        self.source
            .iter()
            .filter_map(|level| level.line.clone())
            .collect()
    }

    /// The functions that were inlined here, innermost first, without those of the system's headers.
    pub fn inlined(&self) -> Vec<Arc<str>> {
        let levels = &self.source[..self.source.len().saturating_sub(1)];
        let is_system =
            |level: &&SourceFrame| level.line.as_ref().is_some_and(|it| is_system(&it.path));
        let levels = levels.iter().filter(|level| !is_system(level));
        levels.filter_map(|level| level.function.clone()).collect()
    }

    /// One frame for each inlined call, then the function's own.
    pub fn frames(&self) -> impl Iterator<Item = Frame> {
        let (own, inlined) = match self.source.split_last() {
            Some((own, inlined)) => (own.line.clone(), inlined),
            None => (None, &[][..]),
        };
        let inlined = inlined
            .iter()
            .map(|level| (level.function.clone(), level.line.clone()));
        inlined.chain([(None, own)]).map(|(function, line)| Frame {
            function: function.unwrap_or_else(|| self.name()),
            module: self.module.clone(),
            line,
        })
    }
}

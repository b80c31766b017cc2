//! A position in the profiled code, as far as a form of profile describes it.

use std::sync::Arc;

use crate::binary::SourceFrame;
use crate::profile::{Frame, Node, Region};

/// An index into a reader's list of places.
pub type PlaceId = u32;

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Place {
    /// A file name, [`Node::KERNEL`], or empty when unknown.
    pub module: Arc<str>,
    /// The symbol that contains it.
    pub function: Option<Arc<str>>,
    /// Where that symbol starts, which tells apart static functions of one name.
    pub function_start: Option<u64>,
    /// The inline chain, innermost first. The last is `function` itself.
    pub source: Vec<SourceFrame>,
}

impl Place {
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

    /// Frame-pointer stacks end in such places when code without frame pointers derails them.
    pub fn is_nowhere(&self) -> bool {
        self.module.is_empty() && self.function.is_none()
    }

    pub fn lines(&self) -> Vec<Region> {
        self.source
            .iter()
            .filter_map(|level| level.line.clone())
            .collect()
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

/// The module name for what perf calls a shared object: `/usr/lib/libm.so.6`, `[kernel.kallsyms]`.
pub fn module_name(object: &str) -> &str {
    let object = object.trim_end_matches(" (deleted)");
    let name = crate::profile::file_name(object);
    let is_kernel_module = name.ends_with(".ko") || name.contains(".ko.");
    if name.starts_with("[kernel") || name.starts_with("vmlinux") || is_kernel_module {
        Node::KERNEL
    } else if name.starts_with("[JIT") || (name.starts_with("perf-") && name.ends_with(".map")) {
        // perf puts the process id in these names.
        "[JIT]"
    } else if matches!(name, "[unknown]" | "unknown" | "anon") {
        ""
    } else {
        name
    }
}

pub fn is_library(module: &str) -> bool {
    module.ends_with(".so") || module.contains(".so.")
}

/// Whether a shared object belongs to the system, so that its lines are not the user's to change.
pub fn is_system_library(object: &str) -> bool {
    const DIRECTORIES: [&str; 4] = ["/usr/lib/", "/usr/lib64/", "/lib/", "/lib64/"];
    const NAMES: [&str; 9] = [
        "ld",
        "libc",
        "libgcc_s",
        "libgfortran",
        "libgomp",
        "libm",
        "libmvec",
        "libpthread",
        "libstdc++",
    ];
    let name = module_name(object);
    let is_installed = DIRECTORIES
        .iter()
        .any(|directory| object.starts_with(directory));
    is_library(name)
        && (is_installed
            || name
                .split(['.', '-'])
                .next()
                .is_some_and(|stem| NAMES.contains(&stem)))
}

//! Whether the profiled function can have code of a header inlined into it.

use std::collections::VecDeque;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::definitions::{Key, key};
use super::directive::identifiers;
use super::evidence::{definitions, pastes_tokens};
use super::file::SourceFile;
use super::outline::Function;
use super::tree::Tree;
use super::wanted::Wanted;

/// Past this many files the search ends, with no objection.
const MAX_FILES: usize = 32;

/// False only if the tree defines the profiled function, and no chain of names leads from it to `callee`.
pub(super) fn may_call(tree: &Tree, wanted: &Wanted, callee: &Function) -> bool {
    let mut walk = Walk {
        tree,
        files: Vec::new(),
        mentioned: FxHashSet::default(),
        pending: VecDeque::new(),
    };
    is_called_without_name(callee) || walk.ends_without(wanted, key(callee.name())).is_none()
}

fn is_called_without_name(function: &Function) -> bool {
    let is_of_class = |[class, name]: &[String; 2]| key(class) == key(name);
    key(function.name()) == key("operator") || function.path.last_chunk().is_some_and(is_of_class)
}

struct Walk<'a> {
    tree: &'a Tree,
    files: Vec<Arc<SourceFile>>,
    mentioned: FxHashSet<Key>,
    pending: VecDeque<Key>,
}

impl Walk<'_> {
    /// `None` when `goal` is reached, or when that cannot be ruled out.
    fn ends_without(&mut self, wanted: &Wanted, goal: Key) -> Option<()> {
        let mut is_defined = false;
        for file in self.open(wanted.key()?)? {
            for (function, _) in definitions(&file, wanted) {
                is_defined = true;
                self.mention(file.code(function.lines));
            }
        }
        is_defined.then_some(())?;
        self.mention(wanted.raw_name);
        self.mention("operator");
        while !self.mentioned.contains(&goal) {
            let Some(name) = self.pending.pop_front() else {
                return Some(());
            };
            for file in self.open(name)? {
                let functions = file.outline().functions.iter();
                for function in functions.filter(|function| key(function.name()) == name) {
                    self.mention(file.code(function.lines));
                }
            }
        }
        None
    }

    /// The files that may define `name`. Any of their macros may be used.
    fn open(&mut self, name: Key) -> Option<Vec<Arc<SourceFile>>> {
        let paths = self.tree.may_define(name);
        (paths.len() <= MAX_FILES).then_some(())?;
        let files: Vec<_> = paths
            .iter()
            .filter_map(|path| self.tree.load(path))
            .collect();
        for file in &files {
            if self.files.iter().any(|known| Arc::ptr_eq(known, file)) {
                continue;
            }
            self.files.push(file.clone());
            (self.files.len() <= MAX_FILES).then_some(())?;
            for code in file.macros() {
                (!pastes_tokens(code)).then_some(())?;
                self.mention(code);
            }
        }
        Some(files)
    }

    fn mention(&mut self, code: &str) {
        let fresh = identifiers(code)
            .map(key)
            .filter(|name| self.mentioned.insert(*name));
        self.pending.extend(fresh);
    }
}

//! The project's headers and Fortran modules that a file draws on.

use std::path::Path;
use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use super::definitions::module_key;
use super::directive::identifiers;
use super::evidence::is_translation_unit_path;
use super::file::SourceFile;
use super::tree::Tree;
use crate::platform::path::{components, file_name};

/// Each is parsed, so these bound the time.
const MAX_FILES: usize = 128;
const MAX_BYTES: usize = 1 << 20;
/// Where several files fit one name, all are read.
const MAX_NAMESAKES: usize = 4;

/// They know none of a program's variables. So do C++'s own headers, which have no suffix.
const STANDARD: &str = "assert complex ctype errno fcntl fenv float getopt inttypes limits locale malloc math memory mpi mpif omp \
    omp_lib openacc pthread sched setjmp signal stdalign stdarg stdatomic stdbool stddef stdint stdio stdlib string strings tgmath \
    threads time unistd mpi_f08 iso_c_binding iso_fortran_env ieee_arithmetic";

pub(super) struct Unit {
    /// The file itself comes first.
    pub files: Vec<Arc<SourceFile>>,
    /// Whether these are all, apart from the standard ones. A header never has all, since it lacks what includes it.
    pub is_complete: bool,
}

#[derive(PartialEq, Eq, Hash)]
enum Import {
    File(String),
    Module(String),
}

impl Unit {
    pub fn of(tree: &Tree, file: &Arc<SourceFile>) -> Self {
        let mut unit = Self {
            files: vec![file.clone()],
            is_complete: is_translation_unit_path(file.path()),
        };
        let (mut seen, mut bytes) = (FxHashSet::from_iter([file.path().to_owned()]), 0);
        let mut next = 0;
        while let Some(user) = unit.files.get(next).cloned() {
            next += 1;
            for import in imports(&user) {
                let found = import.files(tree, &user);
                unit.is_complete &= !found.is_empty();
                for found in found {
                    if !seen.insert(found.path().to_owned()) {
                        continue;
                    }
                    bytes += found.text().len();
                    if bytes > MAX_BYTES || unit.files.len() > MAX_FILES {
                        unit.is_complete = false;
                        return unit;
                    }
                    unit.files.push(match import {
                        Import::File(_) if user.syntax.is_fortran() => as_module(&found, &user),
                        _ => found,
                    });
                }
            }
        }
        unit
    }
}

/// What Fortran includes is a run of declarations, whatever its suffix.
fn as_module(included: &SourceFile, user: &SourceFile) -> Arc<SourceFile> {
    let text = format!("      module m\n{}\n      end module\n", included.text());
    Arc::new(SourceFile::new(user.path().to_owned(), None, &text))
}

fn imports(file: &SourceFile) -> IndexSet<Import> {
    let is_fortran = file.syntax.is_fortran();
    let is_standard = |name: &str| STANDARD.split_whitespace().any(|known| known == name);
    let import = |line: &str| {
        let mut words = identifiers(line).map(str::to_lowercase);
        let is_statement = is_fortran && !line.contains(" = ");
        match &*words.next()? {
            "include" if line.trim_start().starts_with('#') || is_statement => {
                let path = line.split(['"', '\'', '<', '>']).nth(1).unwrap_or("?.h");
                let is_known = path.starts_with("sys/")
                    || path.ends_with("intrin.h")
                    || line.contains('<') && !path.contains(['.', '/'])
                    || is_standard(path.trim_end_matches(".h"))
                        && (line.contains('<')
                            || path.starts_with("mpi")
                            || path.starts_with("omp"));
                (!is_known).then(|| Import::File(path.to_owned()))
            }
            "use" | "submodule" if is_statement => {
                let name = words.find(|word| !word.ends_with("intrinsic"))?;
                (!is_standard(&name)).then_some(Import::Module(name))
            }
            _ => None,
        }
    };
    let lines = file.code(file.all_lines()).lines();
    lines.filter_map(import).collect()
}

impl Import {
    fn files(&self, tree: &Tree, user: &SourceFile) -> Vec<Arc<SourceFile>> {
        let beside = |path| tree.resolve(&user.location.as_ref()?.parent()?.join(path));
        let named;
        let paths = match self {
            Self::Module(name) => tree.may_define(module_key(name)),
            Self::File(path) => {
                if let Some(near) = beside(path) {
                    return Vec::from_iter(tree.load(&near));
                }
                let fits = |found: &&Path| {
                    components(&found.to_string_lossy()).ends_with(&components(path))
                };
                named = tree.named(file_name(path));
                Vec::from_iter(named.iter().map(AsRef::as_ref).filter(fits))
            }
        };
        let is_own = |path: &&Path| tree.shown(path) == user.path();
        let paths = match paths.iter().copied().find(is_own) {
            Some(own) => vec![own],
            None if paths.len() > MAX_NAMESAKES => Vec::new(),
            None => paths,
        };
        let files = paths.into_iter().map(|path| tree.load(path));
        Option::from_iter(files).unwrap_or_default()
    }
}

//! Stand-ins for the compilers that add flags, and the check that those arrived.
//!
//! The stand-in for `/usr/bin/cc` is `FOLDER/usr/bin/cc`, whether a build finds it on the `PATH` or
//! names it in full. CMake would forget its settings if the two differed.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use regex::Regex;

use super::lab::Site;
use super::relocate::Paths;
use super::tree::new_binaries;
use crate::binary::{Binary, demangle};
use crate::platform::symbol::short_name;
use crate::profile::{Build, Kind, Metric, Node, Run};
use crate::wording::{code, shell_word};

const NAMES: &str = concat!(
    r"(?:[a-z0-9_]+-)*(?:cc|CC|c\+\+|gcc|g\+\+|gfortran|f77|f95|ftn|(?:amd|arm)?(?:clang\+\+|clang|flang-new|flang)",
    r"|(?:mpi)?(?:icx|icpx|ifx|icc|icpc|ifort)|nvc\+\+|nvc|nvfortran|mpi(?:cc|CC|cxx|c\+\+|f77|f90|fort))",
    r"(?:-[0-9.]+)?(?:\.openmpi|\.mpich)?"
);
/// These have the compiler run other code, which a rule may not ask for.
const FORBIDDEN: [&str; 8] = [
    "@",
    "-B",
    "-wrapper",
    "-specs",
    "--specs",
    "-Xclang",
    "-fplugin",
    "-fpass-plugin",
];
const CALLED: &str = "called";

pub struct Compilers {
    folder: PathBuf,
    flags: Vec<String>,
    full_names: Paths,
    /// The folders of stand-ins, each with a `:` after it.
    search_path: String,
}

impl Compilers {
    pub fn adding(flags: &[String], folder: PathBuf) -> Self {
        let name = Regex::new(&format!("^{NAMES}$")).expect("it is a constant");
        let path = std::env::var_os("PATH").unwrap_or_default();
        let folders = std::env::split_paths(&path).filter(|it| it.is_absolute());
        let found = folders.flat_map(|it| it.read_dir().into_iter().flatten().flatten());
        let found = found.filter(|it| name.is_match(&it.file_name().to_string_lossy()));
        let found = Vec::from_iter(found.map(|it| it.path()));
        let mut folders = Vec::from_iter(found.iter().filter_map(|it| it.parent()));
        folders.dedup();
        let mirrored = |it: &&Path| format!("{}{}:", folder.display(), it.display());
        let compilers = Self {
            search_path: folders.iter().map(mirrored).collect(),
            full_names: Paths::matching(&format!("/(?:[A-Za-z0-9_.+-]+/)+{NAMES}")),
            flags: flags.to_vec(),
            folder,
        };
        found.iter().for_each(|it| drop(compilers.stand_in(it)));
        compilers
    }

    fn stand_in(&self, compiler: &Path) -> Option<PathBuf> {
        let about = compiler.metadata().ok()?;
        let is_program = about.is_file() && about.permissions().mode() & 0o111 != 0;
        let stays_inside = !compiler.iter().any(|part| part == "..");
        (is_program && stays_inside).then_some(())?;
        let script = self.folder.join(compiler.strip_prefix("/").ok()?);
        if !script.exists() {
            fs::create_dir_all(script.parent()?).ok()?;
            fs::write(&script, self.script(compiler.to_str()?)).ok()?;
            fs::set_permissions(&script, about.permissions()).ok()?;
        }
        Some(script)
    }

    /// It takes the stand-ins off the `PATH`, since `mpicc` and ccache call a compiler in turn.
    fn script(&self, compiler: &str) -> String {
        let flags = Vec::from_iter(self.flags.iter().map(|flag| shell_word(flag))).join(" ");
        let (compiler, ours) = (shell_word(compiler), shell_word(&self.search_path));
        let called = shell_word(&self.folder.join(CALLED).to_string_lossy());
        format!(
            r#"#!/bin/sh
ours={ours}
case $PATH in *"$ours"*) PATH=${{PATH%%"$ours"*}}${{PATH#*"$ours"}};; esac
case " $* " in " -v "|" -V "|*" --version "*|*" -dump"*|*" -print-"*|*" -show"*|*" --showme"*) exec {compiler} "$@";; esac
: > {called}
exec {compiler} "$@" {flags}
"#
        )
    }

    /// Puts stand-ins in the place of the compilers that `text` names in full.
    pub fn redirect(&self, text: &[u8]) -> Vec<u8> {
        let stand_in = |path: &[u8]| self.stand_in(OsStr::from_bytes(path).as_ref());
        self.full_names.replace(text, stand_in).into()
    }

    /// `path` is the `PATH` that the build would have without them.
    pub fn variables(&self, path: &OsStr) -> [(OsString, OsString); 2] {
        let path = [self.search_path.as_ref(), path].join(OsStr::new(""));
        // A cache sees the command without our flags, and would answer with another build's code.
        [("PATH".into(), path), ("CCACHE_DISABLE".into(), "1".into())]
    }

    /// Why the flags cannot be taken to be in the code that ran. `sites` are the original's and the changed one's.
    pub fn doubt(&self, run: &Run, sites: [&Site; 2]) -> Option<String> {
        if !self.folder.join(CALLED).exists() {
            return Some("The build called no compiler that could be given the flags.".into());
        }
        let built = sites.map(|site| Vec::from_iter(new_binaries(&site.top)));
        let find = |side: usize, module: &str| built[side].iter().find(|it| it.ends_with(module));
        let share = |node: &&Node| node.metrics.get(Metric::Share).unwrap_or(0.0);
        let functions = run.nodes_of(Kind::Function);
        let is_leftover = |node: &Node| {
            sites[0]
                .leftovers
                .iter()
                .any(|it| it.ends_with(&*node.module))
        };
        let hottest = (functions
            .filter(|node| find(0, &node.module).is_some() || is_leftover(node)))
        .max_by(|a, b| share(a).total_cmp(&share(b)));
        let Some(hottest) = hottest else {
            return Some("No code that this build makes was seen to run.".into());
        };
        let [before, after] = [0, 1].map(|side| {
            let binary = Binary::open(find(side, &hottest.module)?).ok()?;
            Some(Code::of(&binary, &short_name(&hottest.name)))
        });
        let recorded = Build::from_producer(&format!("cc {}", self.flags.join(" ")));
        let recorded = recorded.and_then(|build| build.flags).unwrap_or_default();
        let has_arrived = before.zip(after).is_some_and(|(before, after)| {
            match (before.flags, after.flags) {
                // GCC records what `-march=native` stands for, and not the flag.
                (Some(old), Some(new)) if !recorded.is_empty() => {
                    old != new || recorded.iter().all(|flag| new.contains(flag))
                }
                _ => before.hash != after.hash,
            }
        });
        let name = code(&short_name(&hottest.name));
        (!has_arrived).then(|| format!("The new binary shows no sign of the flags in {name}."))
    }
}

pub fn forbidden(flags: &[String]) -> Option<&String> {
    let is_forbidden =
        |flag: &&String| flag.contains('/') || FORBIDDEN.iter().any(|it| flag.starts_with(it));
    flags.iter().find(is_forbidden)
}

struct Code {
    /// Those of one function, if the binary has it and records them.
    flags: Option<Vec<String>>,
    /// Of all functions.
    hash: u64,
}

impl Code {
    fn of(binary: &Binary, function: &str) -> Self {
        let mut hasher = DefaultHasher::new();
        let mut symbols = binary.linker_symbols();
        (symbols.clone()).for_each(|(_, addresses)| binary.bytes(addresses).hash(&mut hasher));
        let found = symbols.find(|(name, _)| short_name(&demangle(name)) == function);
        let build = found.and_then(|(_, addresses)| binary.build_at(addresses.start));
        Self {
            flags: build.and_then(|build| build.flags.clone()),
            hash: hasher.finish(),
        }
    }
}

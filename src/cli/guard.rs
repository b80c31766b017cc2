//! Keeps what a command writes from replacing what it reads, or other work of the user's.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use miette::{Result, miette};
use perf_advisor::profile::{Profile, is_source};
use perf_advisor::{attach_remarks, is_perf_text};

use super::output::{is_same_file, is_stream};

/// Whether a file of an input folder is read, given its path in the folder and its real one.
type IsRead = fn(&Path, &Path) -> bool;

/// The files that a command reads or names.
#[derive(Default)]
pub struct Inputs {
    /// Files, and folders whose files are read, with what each is to the user.
    read: Vec<(PathBuf, &'static str, IsRead)>,
    /// What the profiled command may read or write.
    named: Vec<PathBuf>,
}

impl Inputs {
    pub fn add<'a>(&mut self, what: &'static str, paths: impl IntoIterator<Item = &'a PathBuf>) {
        let input = |path: &PathBuf| (path.clone(), what, may_be_read as IsRead);
        self.read.extend(paths.into_iter().map(input));
    }

    /// Their folder is often the one in which the program is built and run.
    pub fn add_remarks(&mut self, paths: &[PathBuf]) {
        let input = |path: &PathBuf| (path.clone(), "the remarks", holds_remarks as IsRead);
        self.read.extend(paths.iter().map(input));
    }

    /// Any word can be a file's name, and so can a part of `--mesh=FILE` or of a shell's script.
    pub fn add_command(&mut self, command: &[OsString]) {
        let folders = std::env::var_os("PATH").unwrap_or_default();
        for word in command {
            let parts = word
                .as_bytes()
                .split(|byte| b" \t\n=,:;<>|&()'\"@".contains(byte))
                .map(OsStr::from_bytes);
            self.named.extend(parts.chain([&**word]).map(PathBuf::from));
        }
        if let Some(program) = command.first() {
            let on_path = std::env::split_paths(&folders).map(|folder| folder.join(program));
            self.named.extend(on_path.filter(|path| path.is_file()));
        }
        self.named.push("-".into());
    }

    /// Fails if writing `target` would replace an input. `role` says what it is for.
    pub fn check(&self, role: &str, target: &Path) -> Result<()> {
        let is_target = |input: &PathBuf| is_same_file(input, target);
        let mut read = self.read.iter();
        let replaced = read
            .find(|(input, _, is_read)| is_target(input) || is_part_of(input, target, *is_read));
        let problem = match replaced {
            Some((_, what, _)) => format!("is also an input, and would replace {what}"),
            None if !is_stream(target) && self.named.iter().any(is_target) => {
                "is also a file of the profiled command".into()
            }
            None => return Ok(()),
        };
        Err(refusal(role, target, &problem))
    }
}

/// Fails if `output` holds something that advice cannot be meant to replace.
pub fn check_kind(output: &Path) -> Result<()> {
    match kind_of(output) {
        Some(kind) => Err(refusal("output", output, &format!("is {kind}"))),
        None => Ok(()),
    }
}

/// Only the profile knows a source file that has an unusual suffix.
pub fn check_sources(output: &Path, profile: &Profile) -> Result<()> {
    let Some(real) = output.canonicalize().ok().filter(|_| !is_stream(output)) else {
        return Ok(());
    };
    let nodes = profile.runs.iter().flat_map(|run| &run.nodes);
    let mut lines = nodes.flat_map(|node| &node.lines);
    if lines.any(|lines| real.file_name() == Some(lines.file_name().as_ref())) {
        return Err(refusal("output", output, "is a source file"));
    }
    Ok(())
}

fn refusal(role: &str, target: &Path, problem: &str) -> miette::Report {
    miette!(
        help = format!("give the {role} another name"),
        "the {role} {} {problem}",
        target.display()
    )
}

fn kind_of(output: &Path) -> Option<&'static str> {
    #[rustfmt::skip]
    const PROJECT_FILES: &[&str] = &[
        "cmakelists.txt", "cmakecache.txt", "meson.build", "sconstruct", "compile_commands.json", "perf-advisor.yaml", "perf-advisor.yml",
    ];
    /// These take any suffix, as in `Makefile.local`.
    const BUILD_FILES: [&str; 4] = ["make", "makefile", "gnumakefile", "dockerfile"];
    const HEAD_BYTES: u64 = 16 << 10;

    let real = output.canonicalize().ok().filter(|_| !is_stream(output))?;
    let name = real.file_name()?.to_string_lossy().to_lowercase();
    if is_source(&real) {
        return Some("a source file");
    }
    let (stem, suffix) = name.split_once('.').unwrap_or((&name, ""));
    let is_advice = ["md", "json", "sarif", "txt"].contains(&suffix);
    if PROJECT_FILES.contains(&&*name) || BUILD_FILES.contains(&stem) && !is_advice {
        return Some("a file of the project's settings");
    }
    let mut head = Vec::new();
    if File::open(&real)
        .and_then(|file| file.take(HEAD_BYTES).read_to_end(&mut head))
        .is_err()
    {
        return Some("a file that cannot be read");
    }
    if head.starts_with(b"\x7fELF") || head.starts_with(b"#!") {
        return Some("a program");
    }
    if is_perf_text(&head) {
        return Some("a report from perf");
    }
    // Windows shells save text as UTF-16, whose zero bytes decoding removes.
    let (text, ..) = encoding_rs::UTF_8.decode(&head);
    text.contains('\0').then_some("not a text file")
}

/// Whether `file` belongs to an input folder, directly or as the target of a link in it.
fn is_part_of(folder: &Path, file: &Path, is_read: IsRead) -> bool {
    const MAX_ENTRIES: usize = 100_000;
    let (true, Ok(folder), Ok(file)) =
        (folder.is_dir(), folder.canonicalize(), file.canonicalize())
    else {
        return false;
    };
    let entries = ignore::WalkBuilder::new(&folder)
        .standard_filters(false)
        .build();
    let links = entries
        .take(MAX_ENTRIES)
        .flatten()
        .filter(ignore::DirEntry::path_is_symlink);
    let through_link = |link: ignore::DirEntry| {
        let rest = file
            .strip_prefix(fs::canonicalize(link.path()).ok()?)
            .ok()?;
        Some(link.path().iter().chain(rest).collect())
    };
    std::iter::once(file.clone())
        .chain(links.filter_map(through_link))
        .any(|name| {
            name.strip_prefix(&folder)
                .is_ok_and(|inner| is_read(inner, &file))
        })
}

/// Advice is often kept at the top of an input folder, and pages anywhere in it.
fn may_be_read(inner: &Path, _: &Path) -> bool {
    const SUFFIXES: [&str; 7] = ["cc", "csv", "data", "html", "lua", "yaml", "yml"];
    const MAQAO_FILES: [&str; 3] = ["config.json", "last_command.txt", "local_vars.txt"];
    let suffix = inner.extension().unwrap_or_default();
    suffix != "md"
        && (inner.iter().count() > 1
            || SUFFIXES.iter().any(|known| suffix == *known)
            || MAQAO_FILES.iter().any(|known| inner == Path::new(known)))
}

/// A page can quote remarks.
fn holds_remarks(inner: &Path, file: &Path) -> bool {
    inner.extension().unwrap_or_default() != "md"
        && file.is_file()
        && attach_remarks(&mut Profile::default(), file).is_ok()
}

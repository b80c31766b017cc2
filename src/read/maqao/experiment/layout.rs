//! Where an experiment keeps its files, in any version, and finding one among other folders.

use std::collections::VecDeque;

use memchr::memmem;

use crate::read::folder::Folder;
use crate::read::maqao::damage::first_few;
use crate::read::maqao::page;
use crate::{Error, Result};

pub const FUNCTIONS: &str = "lprof_functions.csv";

/// Archives often hold the whole path to an experiment, but a directory of other things is not
/// searched for long.
const MAX_DEPTH: usize = 12;
const MAX_FOLDERS: usize = 500;

/// Any part can be missing: a folder of pages alone is an experiment with nothing else.
#[derive(Default)]
pub struct Layout<'a> {
    pub runs: Vec<RunFolders<'a>>,
    pub pages: Option<Folder<'a>>,
    /// Where `cqa`, `hierarchy` and `sources` can be, best first.
    analyses: Vec<Folder<'a>>,
    /// The experiment's directory.
    root: Option<Folder<'a>>,
}

pub struct RunFolders<'a> {
    pub index: usize,
    pub lprof: Folder<'a>,
    /// `shared/run_N`.
    pub own: Option<Folder<'a>>,
    /// Where the run's metrics and settings can be, best first.
    pub settings: Vec<Folder<'a>>,
}

impl<'a> RunFolders<'a> {
    pub fn holding(&self, file: &str) -> Option<&Folder<'a>> {
        self.settings.iter().find(|folder| folder.has(file))
    }
}

impl<'a> Layout<'a> {
    /// The one report at or under `top`. `None` when there is none.
    pub fn find(top: Folder<'a>) -> Option<Result<Self>> {
        let mut pending = VecDeque::from([(top, String::new(), 0)]);
        let (mut found, mut names) = (Vec::new(), Vec::new());
        let mut opened = 0;
        while let Some((folder, name, depth)) = pending.pop_front() {
            if let Some(layout) = Self::at(&folder) {
                found.push(layout);
                names.push(name);
            } else if depth < MAX_DEPTH {
                let visible = folder.folders().filter(|name| !name.starts_with('.'));
                for name in visible.take(MAX_FOLDERS.saturating_sub(opened)) {
                    pending.extend(
                        folder
                            .open(name)
                            .map(|inner| (inner, name.to_owned(), depth + 1)),
                    );
                    opened += 1;
                }
            }
        }
        if found.len() > 1 {
            let message = format!(
                "this holds {} MAQAO reports: {}",
                found.len(),
                first_few(&names, ", ")
            );
            return Some(Err(Error::new(message).advise(
                "Give one of them, or several as separate arguments to compare them as runs.",
            )));
        }
        found.pop().map(Ok)
    }

    fn at(root: &Folder<'a>) -> Option<Self> {
        if page::are_in(root) {
            return Some(Self {
                pages: Some(root.clone()),
                ..Self::default()
            });
        }
        // The user can also give `shared`, or one folder in it.
        let shared = root.open("shared").unwrap_or_else(|| root.clone());
        let statics = root.open("static_data");
        let lprof_names = shared.folders().filter(|name| name.starts_with("lprof"));
        let lprofs = lprof_names.filter_map(|name| Some((run_index(name), shared.open(name)?)));
        let mut lprofs: Vec<_> = lprofs
            .chain(root.has(FUNCTIONS).then(|| (0, root.clone())))
            .collect();
        // A run that lost its table is still a run, unless none has one.
        if !lprofs.iter().any(|(_, lprof)| lprof.has(FUNCTIONS)) {
            lprofs.clear();
        }
        lprofs.sort_by_key(|(index, lprof)| (*index, !lprof.has(FUNCTIONS)));
        lprofs.dedup_by_key(|(index, _)| *index);
        let runs = Vec::from_iter(lprofs.into_iter().map(|(index, lprof)| {
            let own = shared.open(&format!("run_{index}"));
            let places = [own.as_ref(), statics.as_ref(), Some(&shared), Some(root)];
            RunFolders {
                index,
                lprof,
                settings: places.into_iter().flatten().cloned().collect(),
                own,
            }
        }));
        // The pages go by position, so after a gap they would speak of another run.
        let has_gap = runs.last().is_some_and(|last| last.index >= runs.len());
        let pages = root
            .open("RESULTS")
            .filter(|_| !has_gap)
            .and_then(|results| {
                let folders = results.folders().filter_map(|name| results.open(name));
                // A stability report that was made later does not replace the full one.
                folders
                    .filter(page::are_in)
                    .min_by_key(|pages| !pages.has(page::TREE))
            });
        let was_started = root
            .open("shared")
            .is_some_and(|shared| shared.open("run_0").is_some())
            || root
                .open("tools")
                .is_some_and(|tools| tools.folders().any(|name| name.starts_with("lprof")));
        (!runs.is_empty() || pages.is_some() || was_started).then(|| Self {
            runs,
            pages,
            analyses: [statics, Some(root.clone()), Some(shared)]
                .into_iter()
                .flatten()
                .collect(),
            root: Some(root.clone()),
        })
    }

    /// Whether the pages are those of a stability report, which show its repetitions as one run.
    pub fn has_merged_pages(&self) -> bool {
        let merges = |pages: &Folder| pages.has("functions.html") && !pages.has(page::TREE);
        self.pages.as_ref().is_some_and(merges)
    }

    pub fn is_stability_report(&self) -> bool {
        let manifest = self
            .root
            .as_ref()
            .and_then(|root| root.open("OTTER")?.read("input_manifest.csv"));
        manifest.is_some_and(|bytes| memmem::find(&bytes, b";report_type;stability").is_some())
    }

    /// Only the command line tells, which the log repeats.
    pub fn is_weak_scaling(&self) -> Option<bool> {
        let root = self.root.as_ref();
        let files = [
            root.and_then(|root| root.read("last_command.txt")),
            root.and_then(|root| root.open("logs")?.read("log.txt")),
            self.pages.as_ref().and_then(|pages| pages.read("log.html")),
        ];
        let says_so = files.into_iter().flatten().map(|bytes| {
            memmem::find_iter(&bytes, "weak").any(|at| {
                let end = bytes[..at]
                    .iter()
                    .rposition(|byte| !b"= \"'".contains(byte));
                let option = &bytes[..end.map_or(0, |end| end + 1)];
                let spellings = ["with-scalability", "with_scalability", "-WS"];
                let is_value = !bytes
                    .get(at + 4)
                    .is_some_and(|&b| b.is_ascii_alphanumeric() || b"_-./".contains(&b));
                is_value
                    && spellings
                        .iter()
                        .any(|name| option.ends_with(name.as_bytes()))
            })
        });
        says_so.max()
    }

    pub fn analysis(&self, name: &str) -> Option<Folder<'a>> {
        self.analyses.iter().find_map(|folder| folder.open(name))
    }
}

/// `lprof_npsu_run_3` is run 3, and plain `lprof` run 0.
fn run_index(name: &str) -> usize {
    let number = name.rsplit('_').next().and_then(|end| end.parse().ok());
    number.unwrap_or_default()
}

/// Whether a file of an archive can be worth unpacking. Most of an experiment's bytes are raw
/// samples, copies of binaries, and a page for every loop.
pub fn may_be_read(path: &str) -> bool {
    const UNREAD: [&str; 10] = [
        "asm",
        "b_charts",
        "binaries",
        "css",
        "functions",
        "groups",
        "js",
        "libs",
        "loops",
        "modals",
    ];
    let (folders, file) = path.rsplit_once('/').unwrap_or(("", path));
    let is_unread = folders
        .rsplit('/')
        .next()
        .is_some_and(|folder| UNREAD.contains(&folder));
    let is_raw = format!("/{folders}").contains("/tools/lprof");
    // Users name their own folders as they like.
    page::TABLE_PAGES.contains(&file) || !(is_raw || (is_unread && folders.contains('/')))
}

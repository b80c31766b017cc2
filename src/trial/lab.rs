//! The scratch folder, and the copies, builds and recordings in it. All of it is gone when the lab is.

use std::ffi::{OsStr, OsString};
use std::fs::{self, Permissions};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::TempDir;

use super::compilers::Compilers;
use super::runner::{Job, Runner, Stop};
use super::tree::{Entry, Files, Tree, new_binaries};
use super::{Plan, cmake, confinement, outdated};
use crate::wording::one_line;
use crate::{Error, Result};

const RECORDING: &str = "perf.data";

pub struct Lab<'a> {
    pub plan: &'a Plan,
    /// The real path of `_folder`.
    pub scratch: PathBuf,
    /// It goes before the runner, which holds off signals until then.
    _folder: TempDir,
    pub runner: Runner,
    places: usize,
}

/// The program, in the user's tree or in a copy.
#[derive(Clone)]
pub struct Site {
    pub job: Job,
    pub top: PathBuf,
    /// The libraries of an earlier build that this one did not make anew.
    pub leftovers: Vec<PathBuf>,
    /// Whether the build failed without them.
    pub needs_leftovers: bool,
}

impl Site {
    pub fn in_place(plan: &Plan, root: &Path) -> Result<Self> {
        let job = Job {
            command: plan.command.clone(),
            folder: here()?,
            env: Vec::new(),
        };
        Ok(Self {
            job,
            top: root.into(),
            leftovers: Vec::new(),
            needs_leftovers: false,
        })
    }

    /// The same for every copy, and without the user's folders.
    fn unplaced(&self, text: &str) -> String {
        let folders = [(Some(self.top.clone()), "."), (std::env::home_dir(), "~")];
        folders.iter().fold(text.into(), |text, (folder, short)| {
            match folder.as_deref().and_then(Path::to_str) {
                Some(folder) if folder.len() > 1 => text.replace(folder, short),
                _ => text,
            }
        })
    }
}

pub fn here() -> Result<PathBuf> {
    std::env::current_dir().map_err(|cause| Error::io("use", ".".as_ref(), cause))
}

impl<'a> Lab<'a> {
    pub fn open(plan: &'a Plan) -> Result<Self> {
        crate::record::program_of(&plan.command)?;
        let cannot_write = |cause| {
            Error::io("make a folder in", &std::env::temp_dir(), cause)
                .advise("Set TMPDIR to a folder with room for copies of the project.")
        };
        let folder = tempfile::Builder::new()
            .prefix("perf-advisor-")
            .permissions(Permissions::from_mode(0o700))
            .tempdir()
            .map_err(cannot_write)?;
        let scratch = folder.path().canonicalize().map_err(cannot_write)?;
        Ok(Self {
            runner: Runner::new(&scratch)?,
            _folder: folder,
            scratch,
            plan,
            places: 0,
        })
    }

    pub fn tell(&self, news: impl AsRef<str>) {
        (self.plan.tell)(news.as_ref());
    }

    /// A new folder. All have names of one length, since a path's length can shift a program's data.
    pub fn place(&mut self) -> Result<PathBuf> {
        self.places += 1;
        let place = self.scratch.join(format!("{:06}", self.places));
        fs::create_dir(&place).map_err(|cause| Error::io("write", &place, cause))?;
        Ok(place)
    }

    /// Copies the files, and runs the plan's build there. The inner error is the build's own.
    pub fn build(
        &mut self,
        tree: &Tree,
        files: &Files,
        compilers: Option<&Compilers>,
        patience: Duration,
    ) -> Result<Result<Site, Stop>> {
        let here = here()?;
        if let Some(build) = &self.plan.build {
            cmake::check_has_sources(&tree.root, &here)?;
            confinement::check_builds_inside(build, &self.plan.command, tree)?;
        }
        let top = (self.place()?).join(tree.root.file_name().unwrap_or("project".as_ref()));
        let relocated = |text: &[u8]| Vec::from(tree.spellings.move_to(&top, text));
        let for_build = |text: &[u8]| match compilers {
            Some(compilers) => compilers.redirect(&relocated(text)),
            None => relocated(text),
        };
        fs::create_dir(&top).map_err(|cause| Error::io("write", &top, cause))?;
        let copy = |(name, entry): (&PathBuf, &Entry)| {
            entry.copy(name, &top, for_build).map_err(|cause| {
                Error::io("copy", &tree.root.join(name), cause)
                    .advise("The copy is made in TMPDIR, which needs room for it.")
            })
        };
        let (mut leftovers, others): (Vec<_>, Vec<_>) =
            (files.iter()).partition(|(_, entry)| matches!(entry, Entry::Leftover(_)));
        for file in others {
            if self.runner.is_interrupted() {
                return Ok(Err(Stop::Interrupted));
            }
            copy(file)?;
        }
        for folder in cmake::unconfigure_strays(&top, files)? {
            let folder = one_line(&Path::new(".").join(folder).to_string_lossy());
            self.tell(format!(
                "CMake configured {folder} under another path, so the copy does not get its settings."
            ));
        }
        let folder = top.join(here.strip_prefix(&tree.root).unwrap_or("".as_ref()));
        let folder: PathBuf = folder.components().collect();
        fs::create_dir_all(&folder).map_err(|cause| Error::io("write", &folder, cause))?;
        let anchored =
            |word: &OsString| OsString::from_vec(tree.anchor_data(word.as_bytes(), &here));
        let command = Vec::from_iter(self.plan.command.iter().map(anchored));
        let mut site = Site {
            job: moved_job(&command, &folder, relocated),
            top: top.clone(),
            leftovers: Vec::new(),
            needs_leftovers: false,
        };
        let Some(build) = &self.plan.build else {
            return Ok(Ok(site));
        };
        confinement::check_links(&site)?;
        let shell = ["sh", "-c", build].map(OsString::from);
        let mut job = moved_job(&shell, &folder, for_build);
        if let Some(compilers) = compilers {
            job.env.extend(compilers.variables(&job.search_path()));
        }
        // TMPDIR can lie in the user's repository, which a build's git would then find and change.
        let ceiling = (
            "GIT_CEILING_DIRECTORIES".into(),
            self.scratch.clone().into(),
        );
        job.env.push(ceiling);
        let mut outcome = self.runner.run(&job, patience);
        // The program may load what the build did not make.
        let is_missing = |file: PathBuf| {
            file.symlink_metadata().is_err() && file.parent().is_some_and(Path::exists)
        };
        leftovers.retain(|(name, _)| is_missing(top.join(name)));
        leftovers.iter().copied().try_for_each(copy)?;
        site.needs_leftovers = matches!(outcome, Err(Stop::Failed { .. })) && !leftovers.is_empty();
        if site.needs_leftovers {
            outcome = self.runner.run(&job, patience);
        }
        let made = Vec::from_iter(new_binaries(&top));
        let leftovers = leftovers.iter().map(|(name, _)| top.join(name));
        site.leftovers = Vec::from_iter(leftovers.filter(|it| !outdated::is_remade(it, &made)));
        Ok(match outcome {
            Ok(_) => Ok(site),
            Err(stop) => Err(unplaced(stop, &site)),
        })
    }

    /// The wall time in seconds.
    pub fn time(&mut self, site: &Site, patience: Duration) -> Result<f64, Stop> {
        (self.runner.time(&site.job, patience)).map_err(|stop| unplaced(stop, site))
    }

    /// What was recorded into `place` of a run that did not end well.
    pub fn partial_recording(place: &Path) -> Option<PathBuf> {
        Some(place.join(RECORDING).with_added_extension("failed")).filter(|file| file.exists())
    }

    /// Records into a file in the empty folder `place`.
    pub fn record(
        &mut self,
        site: &Site,
        place: &Path,
        patience: Duration,
    ) -> Result<PathBuf, Stop> {
        let (file, mut site) = (place.join(RECORDING), site.clone());
        let recorder = self.plan.recorder.as_os_str();
        let words = [
            recorder,
            "record".as_ref(),
            "-o".as_ref(),
            file.as_ref(),
            "--".as_ref(),
        ];
        site.job.command.splice(..0, words.map(OsStr::to_owned));
        match self.time(&site, patience) {
            Ok(_) => Ok(file),
            Err(Stop::Failed { mut tail, .. }) => {
                // The recorder's last words are about a file that is about to go.
                if Self::partial_recording(place).is_some() {
                    tail.truncate(tail.rfind("\n  help:").unwrap_or(tail.len()));
                }
                let how = "failed".into();
                Err(Stop::Failed { how, tail })
            }
            Err(stop) => Err(stop),
        }
    }

    /// What the program printed in its last run.
    pub fn output(&self, site: &Site) -> Option<String> {
        Some(site.unplaced(&self.runner.output()?))
    }
}

fn unplaced(mut stop: Stop, site: &Site) -> Stop {
    if let Stop::Failed { tail, .. } = &mut stop {
        *tail = site.unplaced(tail);
    }
    stop
}

/// The command and the variables, with `edit` applied to each.
fn moved_job(command: &[OsString], folder: &Path, edit: impl Fn(&[u8]) -> Vec<u8>) -> Job {
    let edit = |text: &OsString| OsString::from_vec(edit(text.as_bytes()));
    let variables = std::env::vars_os().filter_map(|(name, value)| {
        let mut moved = Some(edit(&value)).filter(|moved| *moved != value)?;
        // Installed packages are not copied, so their tools stay where they are.
        if name == "PATH" {
            moved.extend([OsStr::new(":"), &value]);
        }
        (name != "TMPDIR" && name != "HOME").then_some((name, moved))
    });
    Job {
        command: command.iter().map(edit).collect(),
        env: variables.chain([("PWD".into(), folder.into())]).collect(),
        folder: folder.into(),
    }
}

//! Reads the folder that `record` fills under a launcher, a file for each rank, as one run.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use memmap2::Mmap;
use rayon::prelude::*;

use super::header::Header;
use super::reading::Reading;
use super::survey::Surveyed;
use crate::profile::{Profile, Rank, RunMetric};
use crate::progress::Progress;
use crate::record::description;
use crate::samples::intern::{Set, intern};
use crate::wording::list;
use crate::{Error, Result};

/// A cut recording with less of the longest one's time would pass for a rank with little work.
const MIN_PART_OF_CUT: f64 = 0.9;
/// Files are surveyed side by side, and so are in memory, this many at a time.
const BATCH: usize = 16;
const MOST_LISTED: usize = 5;

/// A file named `JOB.rank-NUMBER.data`.
struct Entry {
    path: PathBuf,
    job: String,
    number: Option<u32>,
    /// Absent if the file is damaged.
    stated: Option<Stated>,
}

struct Stated {
    rank: description::Rank,
    started: f64,
    wall_seconds: f64,
    is_cut: bool,
}

/// The ranks of the latest job, by number.
#[derive(Default)]
struct Roll<'a> {
    size: u32,
    whole: BTreeMap<u32, (&'a Path, &'a Stated)>,
    unreadable: BTreeSet<u32>,
    cut: BTreeSet<u32>,
    other_files: usize,
}

/// `None` if the folder holds no rank's file.
pub fn read(folder: &Path) -> Option<Result<Profile>> {
    let paths = fs::read_dir(folder)
        .ok()?
        .filter_map(|entry| Some(entry.ok()?.path()));
    let mut paths: Vec<_> = paths.collect();
    paths.sort();
    let entries: Vec<_> = paths.into_par_iter().filter_map(Entry::at).collect();
    (!entries.is_empty()).then(|| Roll::of(&entries)?.read())
}

/// The warning for one rank's file, read alone.
pub fn lone_rank(header: &Header) -> Option<String> {
    let rank = header
        .description
        .as_ref()?
        .rank
        .as_ref()
        .filter(|rank| rank.size > 1)?;
    Some(format!(
        "This is only rank {} of a job of {}. Give the job's folder to compare its ranks.",
        rank.number, rank.size
    ))
}

fn map(path: &Path) -> Option<Mmap> {
    // SAFETY: the map is only read, and a job is not advised on while it runs.
    unsafe { Mmap::map(&File::open(path).ok()?) }.ok()
}

impl Entry {
    fn at(path: PathBuf) -> Option<Self> {
        let name = path
            .file_name()?
            .to_str()
            .filter(|name| !name.starts_with('.'))?;
        let (job, number) = name.strip_suffix(".data")?.rsplit_once(".rank-")?;
        let stated = || {
            let description = Header::read(&map(&path)?).ok()?.0.description?;
            Some(Stated {
                started: description.started,
                wall_seconds: description.wall_seconds,
                is_cut: description.ending.is_cut(),
                rank: description.rank.filter(|rank| rank.number < rank.size)?,
            })
        };
        Some(Self {
            job: job.to_owned(),
            number: number.parse().ok(),
            stated: stated(),
            path,
        })
    }
}

impl<'a> Roll<'a> {
    fn of(entries: &'a [Entry]) -> Result<Self> {
        let readable = entries
            .iter()
            .filter_map(|entry| Some((entry, entry.stated.as_ref()?)));
        let (latest, stated) = readable
            .clone()
            .max_by(|a, b| a.1.started.total_cmp(&b.1.started))
            .ok_or_else(unreadable_job)?;
        // A later job of which no file is whole must not let an earlier one pass for it.
        let written = |entry: &Entry| entry.path.metadata().and_then(|file| file.modified()).ok();
        let jobs: Set<_> = readable.clone().map(|(entry, _)| &entry.job).collect();
        let mut lost = entries.iter().filter(|entry| !jobs.contains(&entry.job));
        if lost.any(|entry| written(entry) > written(latest)) {
            return Err(unreadable_job());
        }

        let mut roll = Self {
            size: stated.rank.size,
            ..Self::default()
        };
        for entry in entries {
            match (&entry.stated, entry.number) {
                (Some(own), _) if own.rank.job == stated.rank.job && own.rank.size == roll.size => {
                    roll.whole.insert(own.rank.number, (&entry.path, own));
                }
                (None, Some(number)) if entry.job == latest.job && number < roll.size => {
                    roll.unreadable.insert(number);
                }
                _ => roll.other_files += 1,
            }
        }
        roll.unreadable
            .retain(|number| !roll.whole.contains_key(number));
        let longest = roll
            .whole
            .values()
            .fold(0.0, |longest, (_, own)| own.wall_seconds.max(longest));
        let is_short = |own: &Stated| own.is_cut && own.wall_seconds < MIN_PART_OF_CUT * longest;
        let short = roll.whole.extract_if(.., |_, (_, own)| is_short(own));
        roll.cut = short.map(|(number, _)| number).collect();
        Ok(roll)
    }

    fn read(mut self) -> Result<Profile> {
        let (progress, mut reading, mut hosts) =
            (Progress::start(), Reading::default(), Set::default());
        let files: Vec<_> = self.whole.values().copied().collect();
        let mut first_fault = None;
        for (batch, done) in files.chunks(BATCH).zip((0..).step_by(BATCH)) {
            progress.step("Reading ranks", done, files.len());
            let maps: Vec<_> = batch.iter().map(|(path, _)| map(path)).collect();
            let surveys = maps
                .par_iter()
                .map(|file| Surveyed::of(file.as_deref().unwrap_or_default(), &Progress::silent()));
            for (&(path, stated), surveyed) in batch.iter().zip(surveys.collect::<Vec<_>>()) {
                let number = stated.rank.number;
                let in_rank = |error: Error| error.within(format_args!("rank {number}"));
                match surveyed {
                    Ok(recording) => {
                        // A job of one can itself start ranks, which then count by their processes.
                        let host = intern(&mut hosts, stated.rank.host);
                        let rank = (self.size > 1).then_some(Rank { number, host });
                        reading
                            .add(recording, Some(path), rank, &Progress::silent())
                            .map_err(in_rank)?;
                    }
                    Err(error) => {
                        self.whole.remove(&number);
                        self.unreadable.insert(number);
                        first_fault.get_or_insert(in_rank(error));
                    }
                }
            }
        }
        if let Some(error) = first_fault.filter(|_| self.whole.is_empty()) {
            return Err(error);
        }
        let mut profile = reading.finish(&progress)?;
        let run = &mut profile.runs[0];
        let with_samples: BTreeSet<_> = run.ranks.iter().map(|rank| rank.number).collect();
        let without = self.whole.extract_if(.., |number, _| {
            self.size > 1 && !with_samples.contains(number)
        });
        self.unreadable.extend(without.map(|(number, _)| number));
        run.metrics.set(
            RunMetric::MissingRanks,
            f64::from(self.size) - self.whole.len() as f64,
        );
        profile.warnings.splice(0..0, self.warnings());
        Ok(profile)
    }

    fn warnings(&self) -> Vec<String> {
        let is_absent = |number: &u32| {
            !(self.whole.contains_key(number)
                || self.unreadable.contains(number)
                || self.cut.contains(number))
        };
        let absent = self.size as usize - self.whole.len() - self.unreadable.len() - self.cut.len();
        let causes = [
            ("no file", ranks((0..self.size).filter(is_absent), absent)),
            (
                "a damaged file or no samples",
                ranks(self.unreadable.iter().copied(), self.unreadable.len()),
            ),
            (
                "a recording that was cut short",
                ranks(self.cut.iter().copied(), self.cut.len()),
            ),
        ];
        let causes = causes.map(|(cause, ranks)| Some(format!("{} {cause}", ranks?)));
        let causes: Vec<_> = causes.into_iter().flatten().collect();
        let left_out = (!causes.is_empty()).then(|| {
            format!(
                "The figures are of {} of the job's {} ranks: {}.",
                self.whole.len(),
                self.size,
                causes.join("; ")
            )
        });
        let others = (self.other_files > 0).then(|| {
            format!("The folder also holds files of other jobs, {} in all. Only the latest job was read.", self.other_files)
        });
        left_out.into_iter().chain(others).collect()
    }
}

/// `ranks 3, 4 and 9 have`. `None` if `count` is 0.
fn ranks(numbers: impl Iterator<Item = u32>, count: usize) -> Option<String> {
    let mut listed: Vec<_> = numbers
        .take(count.min(MOST_LISTED))
        .map(|number| number.to_string())
        .collect();
    listed.extend((count > MOST_LISTED).then(|| format!("{} more", count - MOST_LISTED)));
    match count {
        0 => None,
        1 => Some(format!("rank {} has", listed[0])),
        _ => Some(format!("ranks {} have", list(&listed))),
    }
}

fn unreadable_job() -> Error {
    Error::new("no rank's file of the latest job can be read")
        .advise("Check for a full disk or an unfinished copy, and that `perf-advisor record` wrote the files.")
}

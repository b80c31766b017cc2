//! Keeps copies of the binaries that a recording needs, so that it outlasts a rebuild and a move.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};

use perf_event_open_sys::bindings::PERF_RECORD_MISC_MMAP_BUILD_ID;
use rustc_hash::{FxHashMap, FxHashSet};

use super::layout::Layout;
use super::system;
use super::wire::{self, Header, bytes_of};
use super::writer::{self, ZSTD_LEVEL};
use crate::binary::{Binary, BuildId};
use crate::platform::module::is_system_library;

/// For each copy: its key as a string, its size, its compressed size, and the compressed bytes.
pub const BINARIES_SECTION: u64 = 254;
/// The ranks of a job share their copies, in this folder beside their files.
const BINARIES_FOLDER: &str = ".binaries";
/// For all copies together, before compression.
pub const MAX_BINARY_BYTES: u64 = 400 << 20;
/// A larger file without source lines is a vendor's library, which no rebuild changes.
const MAX_FOREIGN_BYTES: u64 = 32 << 20;
/// A binary without source lines needs this many samples, and this part of all.
const MIN_SAMPLES: u64 = 5;
const MIN_PART: f64 = 0.002;
const MAX_OPEN_FILES: usize = 1024;
const PAGE_BITS: u32 = 12;
const VDSO: &str = "[vdso]";

/// The name of the copy of a binary that has no build-id. Others go by their build-id.
pub fn inode_key(number: u64, generation: u64) -> String {
    format!("inode-{number}-{generation}")
}

/// Each job has its own copies: a later build can get the same inode, and a killed job can leave half a copy.
pub fn copies_of_job(job_folder: &Path, job: &str) -> PathBuf {
    job_folder.join(BINARIES_FOLDER).join(job)
}

#[derive(Default)]
pub struct Binaries {
    /// By device, inode and generation. Code that is in no file has zeroes.
    files: FxHashMap<[u64; 3], Option<Mapped>>,
    /// Samples in each page. Processes that share an address at worst keep a file too many.
    samples: BTreeMap<u64, u64>,
}

struct Mapped {
    /// It stays open, so that a rebuild during the run does not take it away.
    file: File,
    as_opened: Metadata,
    key: String,
    build_id: Option<BuildId>,
    has_own_lines: bool,
    pages: FxHashSet<Range<u64>>,
    layout: Option<Layout>,
}

impl Binaries {
    /// Takes in an MMAP2 record, and puts the file's build-id in it, as kernels before 5.12 cannot.
    /// Gives the records of the file's read-only parts.
    pub fn add_mapping(&mut self, record: &mut [u64]) -> Option<Vec<Vec<u64>>> {
        let ([header, task, start, length, _, identity @ .., _], name) =
            record.split_first_chunk_mut::<9>()?;
        let path = Vec::from_iter(bytes_of(name).take_while(|byte| *byte != 0));
        let is_vdso = path == VDSO.as_bytes();
        let is_affordable = self.files.len() < MAX_OPEN_FILES || self.files.contains_key(identity);
        (is_affordable && (is_vdso || *identity != [0; 3])).then_some(())?;
        let open = || {
            let file = match is_vdso {
                true => own_vdso(),
                false => open_mapped(wire::halves(*task).0, &path, identity[1]),
            };
            Mapped::of(file?, &path, *identity)
        };
        let mapped = self.files.entry(*identity).or_insert_with(open).as_mut()?;
        mapped
            .pages
            .insert(*start >> PAGE_BITS..(*start + *length) >> PAGE_BITS);

        if let Some(id) = mapped.build_id {
            let mut field = [&[id.bytes().len() as u8, 0, 0, 0], id.bytes()].concat();
            field.resize(size_of_val(identity), 0);
            identity.copy_from_slice(&Vec::from_iter(wire::words_of(&field)));
            let mut marked = Header::of(*header);
            marked.misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
            *header = marked.word();
        }
        mapped.layout.as_ref()?.records_beside(record)
    }

    pub fn add_sample(&mut self, address: u64) {
        *self.samples.entry(address >> PAGE_BITS).or_default() += 1;
    }

    pub fn section(&self) -> io::Result<Vec<u8>> {
        let mut section = Vec::new();
        for mapped in self.wanted() {
            let content = mapped.content()?;
            let mut packed = vec![0; zstd_safe::compress_bound(content.len())];
            let length = zstd_safe::compress(&mut packed[..], &content, ZSTD_LEVEL)
                .map_err(writer::zstd_error)?;
            section.extend(writer::string(&mapped.key));
            section.extend(bytes_of(&[content.len() as u64, length as u64]));
            section.extend_from_slice(&packed[..length]);
        }
        Ok(section)
    }

    /// Whichever rank comes first makes each copy.
    pub fn share(&self, folder: &Path) -> io::Result<()> {
        for mapped in self.wanted() {
            fs::create_dir_all(folder)?;
            let path = folder.join(&mapped.key);
            if let Ok(mut copy) = super::create_private(&path)
                && let Err(cause) = system::check_room(&copy, 0, mapped.as_opened.len())
                    .and_then(|()| copy.write_all(&mapped.content()?))
            {
                return fs::remove_file(&path).and(Err(cause));
            }
        }
        Ok(())
    }

    /// The user's own code first, even where it only calls, and then what was sampled most.
    fn wanted(&self) -> Vec<&Mapped> {
        let all_samples: u64 = self.samples.values().sum();
        let least = MIN_SAMPLES.max((MIN_PART * all_samples as f64) as u64);
        let ranked = self.files.values().flatten().filter_map(|mapped| {
            let pages = mapped.pages.iter().cloned();
            let sampled = pages.flat_map(|pages| self.samples.range(pages));
            let samples: u64 = sampled.map(|(_, count)| count).sum();
            let is_notable = samples >= least && mapped.as_opened.len() <= MAX_FOREIGN_BYTES;
            ((mapped.has_own_lines || is_notable) && mapped.is_unchanged())
                .then_some(((mapped.has_own_lines, samples), mapped))
        });
        let mut ranked = Vec::from_iter(ranked);
        ranked.sort_by_key(|(rank, _)| std::cmp::Reverse(*rank));
        let mut room = MAX_BINARY_BYTES;
        let fits = |mapped: &&Mapped| {
            let rest = room.checked_sub(mapped.as_opened.len());
            rest.inspect(|rest| room = *rest).is_some()
        };
        let ranked = ranked.into_iter().map(|(_, mapped)| mapped);
        ranked.filter(fits).collect()
    }
}

fn open_mapped(pid: u32, path: &[u8], inode: u64) -> Option<File> {
    // A process in a container has a root of its own.
    let within_process = [format!("/proc/{pid}/root").as_bytes(), path].concat();
    let open = |path: &[u8]| {
        let path = Path::new(OsStr::from_bytes(path));
        let file = File::open(path.is_file().then_some(path)?).ok()?;
        // Overlay file systems add bits of their own to the upper half.
        (file.metadata().ok()?.ino() as u32 == inode as u32).then_some(file)
    };
    open(&within_process).or_else(|| open(path))
}

/// The kernel maps the same code for reading clocks into every process, and no file holds it.
fn own_vdso() -> Option<File> {
    let maps = fs::read_to_string("/proc/self/maps").ok()?;
    let line = maps.lines().find(|line| line.ends_with(VDSO))?;
    let mut bounds = line
        .split(['-', ' '])
        .map(|at| u64::from_str_radix(at, 16).ok());
    let (start, end) = (bounds.next()??, bounds.next()??);
    let mut code = vec![0; (end - start) as usize];
    File::open("/proc/self/mem")
        .ok()?
        .read_exact_at(&mut code, start)
        .ok()?;
    let mut file = tempfile::tempfile().ok()?;
    file.write_all(&code).ok()?;
    Some(file)
}

impl Mapped {
    fn of(file: File, path: &[u8], [_, inode, generation]: [u64; 3]) -> Option<Self> {
        let binary = Binary::open(format!("/proc/self/fd/{}", file.as_raw_fd()).as_ref()).ok()?;
        let build_id = binary.build_id().copied();
        Some(Self {
            as_opened: file.metadata().ok()?,
            layout: Layout::of(&file),
            file,
            key: build_id.map_or_else(|| inode_key(inode, generation), |id| id.to_string()),
            build_id,
            has_own_lines: !is_system_library(&String::from_utf8_lossy(path)) && binary.has_dwarf(),
            pages: FxHashSet::default(),
        })
    }

    /// `cp` writes into the old file, where a linker makes a new one.
    fn is_unchanged(&self) -> bool {
        let modified = self.file.metadata().and_then(|now| now.modified());
        modified.ok() == self.as_opened.modified().ok()
    }

    fn content(&self) -> io::Result<Vec<u8>> {
        let mut content = vec![0; self.as_opened.len() as usize];
        self.file.read_exact_at(&mut content, 0)?;
        Ok(content)
    }
}

//! A mapped ELF file, and the search for its separate debug file.

use std::ffi::OsStr;
use std::fmt;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use memmap2::Mmap;
use object::{Object, ObjectSegment};

use crate::profile::Architecture;

const DEBUG_ROOT: &str = "/usr/lib/debug";

pub(super) struct Elf {
    pub path: PathBuf,
    pub data: Arc<Mmap>,
    pub architecture: Option<Architecture>,
    pub build_id: Option<BuildId>,
    segments: Vec<Segment>,
}

struct Segment {
    address: u64,
    offset: u64,
    size: u64,
}

/// The linker's hash of a binary, cut or padded to the 20 bytes that perf keeps.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct BuildId([u8; 20]);

impl BuildId {
    pub fn new(bytes: &[u8]) -> Option<Self> {
        let mut id = [0; 20];
        id.iter_mut().zip(bytes).for_each(|(to, from)| *to = *from);
        (id != [0; 20]).then_some(Self(id))
    }

    /// Linkers write ids of 8, 16 or 20 bytes.
    pub fn bytes(&self) -> &[u8] {
        let is_padding = |&from: &usize| self.0[from..].iter().all(|byte| *byte == 0);
        &self.0[..[8, 16].into_iter().find(is_padding).unwrap_or(20)]
    }

    /// Where debug directories and perf's cache keep this build: `.build-id/ab/cdef...`.
    pub fn relative_path(&self) -> String {
        let digits = self.to_string();
        format!(".build-id/{}/{}", &digits[..2], &digits[2..])
    }
}

impl fmt::Display for BuildId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut bytes = self.bytes().iter();
        bytes.try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

impl Elf {
    pub fn open(path: &Path) -> io::Result<Self> {
        // A recording can name a device or a pipe, and opening those can block.
        if !path.metadata()?.is_file() {
            return Err(io::Error::other("not a regular file"));
        }
        // SAFETY: the map is only read, and linkers replace a binary instead of writing into it.
        let data = Arc::new(unsafe { Mmap::map(&File::open(path)?)? });
        let file = object::File::parse(&**data).map_err(io::Error::other)?;
        let segments = file.segments().map(|segment| {
            let (offset, size) = segment.file_range();
            Segment {
                address: segment.address(),
                offset,
                size,
            }
        });
        Ok(Self {
            path: path.to_owned(),
            architecture: match file.architecture() {
                object::Architecture::X86_64 => Some(Architecture::X86_64),
                object::Architecture::Aarch64 => Some(Architecture::AArch64),
                _ => None,
            },
            build_id: file.build_id().ok().flatten().and_then(BuildId::new),
            segments: segments.collect(),
            data: Arc::clone(&data),
        })
    }

    /// Parsing reads only the headers, so it is cheap to repeat.
    pub fn parse(&self) -> Option<object::File<'_>> {
        object::File::parse(&**self.data).ok()
    }

    pub fn address_of_offset(&self, offset: u64) -> Option<u64> {
        self.segments.iter().find_map(|segment| {
            let within = offset.checked_sub(segment.offset)?;
            (within < segment.size).then(|| segment.address.wrapping_add(within))
        })
    }

    pub fn bytes(&self, addresses: Range<u64>) -> Option<&[u8]> {
        self.segments.iter().find_map(|segment| {
            let start = addresses.start.checked_sub(segment.address)?;
            let end = addresses.end.checked_sub(segment.address)?;
            let bytes = self.data.get(segment.offset as usize..)?;
            let bytes = bytes.get(..segment.size as usize)?;
            bytes.get(start as usize..end as usize)
        })
    }

    /// All that is loaded from the file, in pieces with their addresses.
    pub fn segments(&self) -> impl Iterator<Item = (u64, &[u8])> {
        self.segments.iter().filter_map(|it| {
            let addresses = it.address..it.address.checked_add(it.size)?;
            Some((it.address, self.bytes(addresses)?))
        })
    }

    pub fn has_dwarf(&self) -> bool {
        self.parse().is_some_and(|file| file.has_debug_symbols())
    }

    /// Looks where GDB does: by build-id, then by the name in `.gnu_debuglink`.
    pub fn find_debug_file(&self) -> Option<Self> {
        if self.has_dwarf() {
            return None;
        }
        let link = self.parse()?.gnu_debuglink().ok().flatten();
        let mut candidates: Vec<_> = self.build_id.iter().map(installed_debug_file).collect();
        if let Some(((name, _), directory)) = link.zip(self.path.parent()) {
            let mirrored =
                Path::new(DEBUG_ROOT).join(directory.strip_prefix("/").unwrap_or(directory));
            let directories = [directory, &directory.join(".debug"), &mirrored];
            candidates.extend(directories.map(|directory| directory.join(OsStr::from_bytes(name))));
        }
        // perf's build-id cache keeps `debug` beside `elf`.
        candidates.push(self.path.with_file_name("debug"));
        let belongs = |debug: &Self| match self.build_id {
            Some(id) => debug.build_id == Some(id),
            None => link.is_some_and(|(_, checksum)| debug.checksum() == checksum),
        };
        let others = candidates.iter().filter(|path| **path != self.path);
        others
            .filter_map(|path| Self::open(path).ok())
            .find(belongs)
    }

    /// The file into which `dwz` moved the debug information that several binaries share.
    pub fn find_supplement(&self) -> Option<PathBuf> {
        let (name, id) = self.parse()?.gnu_debugaltlink().ok()??;
        let id = BuildId::new(id)?;
        let named = self.path.parent()?.join(OsStr::from_bytes(name));
        let belongs = |path: &PathBuf| Self::open(path).is_ok_and(|elf| elf.build_id == Some(id));
        [named, installed_debug_file(&id)].into_iter().find(belongs)
    }

    fn checksum(&self) -> u32 {
        let mut crc = flate2::Crc::new();
        crc.update(&self.data);
        crc.sum()
    }
}

fn installed_debug_file(id: &BuildId) -> PathBuf {
    format!("{DEBUG_ROOT}/{}.debug", id.relative_path()).into()
}

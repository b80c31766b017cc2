//! Finds the binaries that were recorded. Another build would give believable, wrong names.

use std::cell::OnceCell;
use std::env;
use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::header::Header;
use crate::binary::{Binary, BuildId};
use crate::platform::module::{is_system_library, module_name};

#[derive(PartialEq, Eq, Hash)]
pub struct MappedFile {
    pub path: Box<[u8]>,
    pub identity: Identity,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Identity {
    Build(BuildId),
    /// All that recordings made with `-z` or through a pipe have.
    Inode {
        number: u64,
        generation: u64,
    },
    Unknown,
}

pub struct Module<'a> {
    pub name: Arc<str>,
    path: PathBuf,
    is_system_library: bool,
    identity: Identity,
    recording: Option<&'a Path>,
    found: OnceCell<Found>,
}

struct Found {
    binary: Option<Binary>,
    /// Whether another build is now at the recorded path.
    is_replaced: bool,
}

impl<'a> Module<'a> {
    pub fn new(file: &MappedFile, header: &Header, recording: Option<&'a Path>) -> Self {
        let path = file.path.strip_suffix(b" (deleted)").unwrap_or(&file.path);
        Self {
            name: module_name(&String::from_utf8_lossy(path)).into(),
            path: OsStr::from_bytes(path).into(),
            is_system_library: is_system_library(&String::from_utf8_lossy(path)),
            identity: match (file.identity, header.build_ids.get(&file.path)) {
                (Identity::Build(id), _) | (_, Some(&id)) => Identity::Build(id),
                (identity, None) => identity,
            },
            recording,
            found: OnceCell::new(),
        }
    }

    pub fn binary(&self) -> Option<&Binary> {
        self.found().binary.as_ref()
    }

    pub fn is_system_library(&self) -> bool {
        self.is_system_library || self.is_made_by_kernel()
    }

    pub fn warning(&self) -> Option<String> {
        let name = &self.name;
        match (self.binary(), self.found().is_replaced) {
            _ if self.is_made_by_kernel() => None,
            (Some(_), true) if !self.is_system_library() => Some(format!(
                "`{name}` was rebuilt after the recording. A copy of the recorded build was used, \
                 so its lines may not match today's source."
            )),
            (Some(_), _) => None,
            (None, true) => Some(format!(
                "`{name}` was rebuilt or replaced after the recording, so its functions are unknown; record again."
            )),
            (None, false) => Some(format!(
                "`{name}` was not found, so its functions are unknown; put the recorded build beside the recording."
            )),
        }
    }

    /// Such as `[vdso]`.
    fn is_made_by_kernel(&self) -> bool {
        self.name.starts_with('[')
    }

    fn found(&self) -> &Found {
        self.found.get_or_init(|| {
            let at_path = Binary::open(&self.path)
                .ok()
                .filter(|_| self.path.is_absolute());
            let exists = at_path.is_some();
            let original = at_path.filter(|binary| self.is_recorded(binary));
            Found {
                is_replaced: exists && original.is_none(),
                binary: original.or_else(|| self.find_copy()),
            }
        })
    }

    fn is_recorded(&self, binary: &Binary) -> bool {
        match self.identity {
            Identity::Build(id) => binary.build_id() == Some(&id),
            Identity::Inode { number, generation } => {
                self.is_inode(number, generation) && !self.is_newer()
            }
            Identity::Unknown => !self.is_newer(),
        }
    }

    /// A linker's new file often gets the old one's number, but then with another generation.
    fn is_inode(&self, number: u64, generation: u64) -> bool {
        let Ok(file) = File::open(&self.path) else {
            return false;
        };
        // Overlay file systems add bits of their own to the upper half.
        let has_number = file
            .metadata()
            .is_ok_and(|file| file.ino() as u32 == number as u32);
        has_number
            && (generation == 0
                || inode_generation(&file).is_none_or(|now| now == generation as u32))
    }

    fn is_newer(&self) -> bool {
        let modified = |path: &Path| path.metadata().ok()?.modified().ok();
        let times = modified(&self.path).zip(self.recording.and_then(modified));
        times.is_some_and(|(binary, recording)| binary > recording)
    }

    fn find_copy(&self) -> Option<Binary> {
        let Identity::Build(id) = self.identity else {
            return None;
        };
        let beside = self
            .recording
            .zip(self.path.file_name())
            .map(|(recording, name)| recording.with_file_name(name));
        let cached = cache_entry(&id)
            .into_iter()
            .flat_map(|entry| [entry.join("elf"), entry.join("vdso"), entry]);
        let mut copies = beside
            .into_iter()
            .chain(cached)
            .filter_map(|path| Binary::open(&path).ok());
        copies.find(|binary| self.is_recorded(binary))
    }
}

/// Where `perf record` and `perf archive` keep a copy of a build.
pub fn cache_entry(id: &BuildId) -> Option<PathBuf> {
    let configured = env::var_os("PERF_BUILDID_DIR").map(PathBuf::from);
    let cache = configured.or_else(|| Some(env::home_dir()?.join(".debug")))?;
    Some(cache.join(id.relative_path()))
}

#[cfg(target_os = "linux")]
fn inode_generation(file: &File) -> Option<u32> {
    use std::os::fd::AsRawFd;
    let mut generation: libc::c_long = 0;
    // SAFETY: the descriptor is open, and this request writes at most one `long`.
    let status = unsafe { libc::ioctl(file.as_raw_fd(), libc::FS_IOC_GETVERSION, &mut generation) };
    (status == 0).then_some(generation as u32)
}

#[cfg(not(target_os = "linux"))]
fn inode_generation(_: &File) -> Option<u32> {
    None
}

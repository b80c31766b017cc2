//! Finds the binaries that were recorded. Another build would give believable, wrong names.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::env;
use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use tempfile::NamedTempFile;

use super::copies::{self, Packed};
use super::header::Header;
use super::proof;
use crate::binary::{Binary, BuildId};
use crate::platform::module::{is_system_library, module_name};
use crate::profile::Loss;
use crate::wording::code;

#[derive(PartialEq, Eq, Hash)]
pub struct MappedFile {
    pub path: Box<[u8]>,
    pub identity: Identity,
}

impl MappedFile {
    /// With the build-id that the header lists for it, if its mapping had none.
    pub fn identified(self, header: &Header) -> Self {
        let identity = match (self.identity, header.build_ids.get(&self.path)) {
            (Identity::Build(id), _) | (_, Some(&id)) => Identity::Build(id),
            (identity, None) => identity,
        };
        Self { identity, ..self }
    }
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
    /// Only where `needs_proof`.
    pub sampled_offsets: BTreeSet<u64>,
    packed: Option<Packed>,
    /// Where the ranks of a job would have put their copy.
    shared: Option<PathBuf>,
    unpacked: OnceCell<Option<NamedTempFile>>,
    found: OnceCell<Found>,
}

struct Found {
    binary: Option<Binary>,
    /// Why the recorded path does not give the recorded build.
    loss: Option<Loss>,
}

impl<'a> Module<'a> {
    pub fn new(file: &MappedFile, header: &Header, recording: Option<&'a Path>) -> Self {
        let path = file.path.strip_suffix(b" (deleted)").unwrap_or(&file.path);
        Self {
            name: module_name(&String::from_utf8_lossy(path)).into(),
            path: OsStr::from_bytes(path).into(),
            is_system_library: is_system_library(&String::from_utf8_lossy(path)),
            identity: file.identity,
            recording,
            sampled_offsets: BTreeSet::new(),
            packed: Packed::of(file.identity, header),
            shared: recording.and_then(|path| copies::in_job_folder(file.identity, header, path)),
            unpacked: OnceCell::new(),
            found: OnceCell::new(),
        }
    }

    pub fn binary(&self) -> Option<&Binary> {
        self.found().binary.as_ref()
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn is_system_library(&self) -> bool {
        self.is_system_library || self.is_made_by_kernel()
    }

    /// Why there is no binary.
    pub fn loss(&self) -> Option<Loss> {
        let is_lost = self.binary().is_none() && !self.is_made_by_kernel() && !self.name.is_empty();
        self.found().loss.filter(|_| is_lost)
    }

    /// A copy's time says nothing about its build.
    pub fn built(&self) -> Option<SystemTime> {
        modified(&self.path).filter(|_| self.found().loss.is_none())
    }

    /// Whether it is read from a copy, while another build has taken its place.
    pub fn is_earlier_build(&self) -> bool {
        self.found().loss == Some(Loss::Rebuilt)
            && self.binary().is_some()
            && !self.is_system_library()
    }

    pub fn warning(&self) -> Option<String> {
        let name = code(&self.name);
        let Some(loss) = self.loss() else {
            return self.is_earlier_build().then(|| {
                format!(
                    "{name} was rebuilt after the recording. A copy of the recorded build was used, \
                     so the advice is about that build."
                )
            });
        };
        let remedy = match loss {
            Loss::Rebuilt => "record again",
            Loss::Unreadable => "allow it to be read",
            Loss::Missing if self.beside().is_some() => {
                "the file of that name beside the recording is not shown to be the recorded build"
            }
            Loss::Missing => "put the recorded build beside the recording",
        };
        let cause = loss.phrase();
        Some(format!(
            "{name} {cause}, so its functions are unknown; {remedy}."
        ))
    }

    /// Whether only the samples can show that the file beside the recording is the recorded build.
    pub fn needs_proof(&self) -> bool {
        !matches!(self.identity, Identity::Build(_)) && self.beside().is_some()
    }

    /// Such as `[vdso]`.
    fn is_made_by_kernel(&self) -> bool {
        self.name.starts_with('[')
    }

    fn found(&self) -> &Found {
        self.found.get_or_init(|| {
            let is_denied = |cause: io::Error| cause.kind() == io::ErrorKind::PermissionDenied;
            let loss = match Binary::open(&self.path) {
                _ if !self.path.is_absolute() => Loss::Missing,
                Ok(binary) if self.is_recorded(&binary, &self.path) => {
                    return Found {
                        binary: Some(binary),
                        loss: None,
                    };
                }
                Ok(_) => Loss::Rebuilt,
                // A folder that cannot be entered hides whether the file is there at all.
                Err(_) if self.path.is_file() && File::open(&self.path).is_err_and(is_denied) => {
                    Loss::Unreadable
                }
                Err(_) => Loss::Missing,
            };
            Found {
                binary: self.kept_copy().or_else(|| self.find_copy()),
                loss: Some(loss),
            }
        })
    }

    fn is_recorded(&self, binary: &Binary, path: &Path) -> bool {
        match self.identity {
            Identity::Build(id) => binary.build_id() == Some(&id),
            Identity::Inode { number, generation } => {
                is_inode(path, number, generation) && !self.is_newer(path)
            }
            Identity::Unknown => path == self.path && !self.is_newer(path),
        }
    }

    fn is_newer(&self, path: &Path) -> bool {
        let times = modified(path).zip(self.recording.and_then(modified));
        times.is_some_and(|(binary, recording)| binary > recording)
    }

    /// The file of the same name beside the recording, unless that is the recorded path.
    fn beside(&self) -> Option<PathBuf> {
        let beside = self.recording?.with_file_name(self.path.file_name()?);
        let real = beside.canonicalize().ok().filter(|real| real.is_file())?;
        (Some(real) != self.path.canonicalize().ok()).then_some(beside)
    }

    /// Our recorder made it from the very file that was mapped.
    fn kept_copy(&self) -> Option<Binary> {
        let unpack = || self.packed.as_ref()?.unpack();
        match self.unpacked.get_or_init(unpack) {
            Some(file) => Binary::open(file.path()).ok(),
            None => Binary::open(self.shared.as_ref()?).ok(),
        }
    }

    fn find_copy(&self) -> Option<Binary> {
        let entry = match self.identity {
            Identity::Build(id) => cache_entry(&id),
            _ => None,
        };
        let cached = entry
            .into_iter()
            .flat_map(|entry| [entry.join("elf"), entry.join("vdso"), entry]);
        self.beside().into_iter().chain(cached).find_map(|path| {
            let binary = Binary::open(&path).ok()?;
            (self.is_recorded(&binary, &path) || proof::fits(&binary, &self.sampled_offsets))
                .then_some(binary)
        })
    }
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().ok()?.modified().ok()
}

/// A linker's new file often gets the old one's number, but then with another generation.
fn is_inode(path: &Path, number: u64, generation: u64) -> bool {
    let Ok(file) = File::open(path) else {
        return false;
    };
    // Overlay file systems add bits of their own to the upper half.
    let has_number = file
        .metadata()
        .is_ok_and(|file| file.ino() as u32 == number as u32);
    has_number
        && (generation == 0 || inode_generation(&file).is_none_or(|now| now == generation as u32))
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

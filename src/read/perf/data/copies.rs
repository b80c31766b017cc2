//! The copies of binaries that our recorder keeps, in a recording or beside the files of a job.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tempfile::NamedTempFile;

use super::header::Header;
use super::modules::Identity;
use crate::read::bytes::Bytes;
use crate::record::binaries::{MAX_BINARY_BYTES, copies_of_job, inode_key};

#[derive(Clone)]
pub struct Packed {
    size: usize,
    bytes: Arc<[u8]>,
}

impl Packed {
    /// With its key.
    pub fn read(section: &mut Bytes) -> Option<(String, Self)> {
        let (key, size, length) = (section.string()?, section.u64()?, section.u64()?);
        let packed = Self {
            size: (size <= MAX_BINARY_BYTES).then_some(size as usize)?,
            bytes: section.take(length)?.into(),
        };
        Some((key, packed))
    }

    pub fn of(identity: Identity, header: &Header) -> Option<Self> {
        header.binaries.get(&key(identity)?).cloned()
    }

    /// Line tables are read from a file.
    pub fn unpack(&self) -> Option<NamedTempFile> {
        let mut content = vec![0; self.size];
        zstd_safe::decompress(&mut content[..], &self.bytes).ok()?;
        let mut file = NamedTempFile::new().ok()?;
        file.write_all(&content).ok()?;
        Some(file)
    }
}

pub fn in_job_folder(identity: Identity, header: &Header, recording: &Path) -> Option<PathBuf> {
    let rank = header.description.as_ref()?.rank.as_ref()?;
    Some(copies_of_job(recording.parent()?, &rank.job).join(key(identity)?))
}

fn key(identity: Identity) -> Option<String> {
    match identity {
        Identity::Build(id) => Some(id.to_string()),
        Identity::Inode { number, generation } => Some(inode_key(number, generation)),
        Identity::Unknown => None,
    }
}

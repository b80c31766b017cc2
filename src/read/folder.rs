//! A directory on disk or in an archive. Only what a folder lists can be opened, so no name
//! found inside a report leads out of it.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A hundred times the largest page seen.
pub const MAX_FILE_BYTES: usize = 256 << 20;

/// The files of an archive, by their paths with `/` between the parts.
pub type Unpacked = BTreeMap<String, Vec<u8>>;

#[derive(Clone)]
enum Store<'a> {
    Disk(PathBuf),
    /// With the start that the paths in this folder share.
    Archive(&'a Unpacked, String),
}

#[derive(Clone)]
pub struct Folder<'a> {
    store: Store<'a>,
    files: Arc<[String]>,
    folders: Arc<[String]>,
}

impl<'a> Folder<'a> {
    /// Symbolic links are left out.
    pub fn on_disk(path: &Path) -> io::Result<Self> {
        let (mut files, mut folders) = (Vec::new(), Vec::new());
        for entry in fs::read_dir(path)? {
            let entry = entry?;
            let (kind, name) = (entry.file_type()?, entry.file_name().into_string());
            if kind.is_dir() {
                folders.extend(name);
            } else if kind.is_file() {
                files.extend(name);
            }
        }
        Ok(Self::new(Store::Disk(path.to_owned()), files, folders))
    }

    pub fn in_archive(unpacked: &'a Unpacked, prefix: String) -> Self {
        let (mut files, mut folders) = (Vec::new(), Vec::new());
        let paths = unpacked.range(prefix.clone()..);
        for path in paths.map_while(|(path, _)| path.strip_prefix(&prefix)) {
            match path.split_once('/') {
                Some((folder, _)) => folders.push(folder.to_owned()),
                None => files.push(path.to_owned()),
            }
        }
        Self::new(Store::Archive(unpacked, prefix), files, folders)
    }

    fn new(store: Store<'a>, mut files: Vec<String>, mut folders: Vec<String>) -> Self {
        files.sort_unstable();
        folders.sort_unstable();
        folders.dedup();
        Self {
            store,
            files: files.into(),
            folders: folders.into(),
        }
    }

    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(String::as_str)
    }

    pub fn folders(&self) -> impl Iterator<Item = &str> {
        self.folders.iter().map(String::as_str)
    }

    pub fn has(&self, file: &str) -> bool {
        lists(&self.files, file)
    }

    pub fn open(&self, folder: &str) -> Option<Self> {
        match &self.store {
            _ if !lists(&self.folders, folder) => None,
            Store::Disk(path) => Self::on_disk(&path.join(folder)).ok(),
            Store::Archive(all, prefix) => {
                Some(Self::in_archive(all, format!("{prefix}{folder}/")))
            }
        }
    }

    /// `None` when the file is missing, unreadable or too large.
    pub fn read(&self, file: &str) -> Option<Cow<'a, [u8]>> {
        match &self.store {
            _ if !self.has(file) => None,
            Store::Disk(path) => {
                let mut file = File::open(path.join(file)).ok()?;
                let size = usize::try_from(file.metadata().ok()?.len()).ok();
                let mut bytes = Vec::with_capacity(size.filter(|&size| size <= MAX_FILE_BYTES)?);
                file.read_to_end(&mut bytes).ok()?;
                Some(Cow::Owned(bytes))
            }
            Store::Archive(all, prefix) => {
                Some(Cow::Borrowed(all.get(&format!("{prefix}{file}"))?))
            }
        }
    }
}

fn lists(sorted: &[String], name: &str) -> bool {
    sorted
        .binary_search_by(|other| other.as_str().cmp(name))
        .is_ok()
}

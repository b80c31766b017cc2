//! An experiment as a list of files, to be changed and then written or packed.

use std::fs;
use std::io::{Cursor, Write};

use super::*;

pub const PAGES: &str = "RESULTS/tide_one_html";

pub type Files = Vec<(String, Vec<u8>)>;

pub fn read_at(path: &str) -> Result<Profile> {
    perf_advisor::read_report(&fixture(&format!("maqao/{path}")))
}

pub fn files_under(folder: &Path) -> Files {
    let entries = ignore::WalkBuilder::new(folder)
        .standard_filters(false)
        .sort_by_file_name(Ord::cmp)
        .build();
    let paths = entries
        .map(|entry| entry.unwrap().into_path())
        .filter(|path| path.is_file());
    let name = |path: &Path| path.strip_prefix(folder).unwrap().display().to_string();
    paths
        .map(|path| (name(&path), fs::read(path).unwrap()))
        .collect()
}

pub fn tide() -> Files {
    files_under(&fixture("maqao/tide"))
}

pub fn under(folder: &str, files: Files) -> Files {
    files
        .into_iter()
        .map(|(name, bytes)| (format!("{folder}/{name}"), bytes))
        .collect()
}

pub fn written(files: &Files) -> tempfile::TempDir {
    let root = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = root.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    root
}

pub fn read_files(files: &Files) -> Result<Profile> {
    perf_advisor::read_report(written(files).path())
}

pub fn tar_gz(files: &Files) -> Vec<u8> {
    let gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    let mut tar = tar::Builder::new(gzip);
    for (name, bytes) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        tar.append_data(&mut header, name, &bytes[..]).unwrap();
    }
    tar.into_inner().unwrap().finish().unwrap()
}

pub fn zip(files: &Files) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        zip.start_file(name, zip::write::SimpleFileOptions::default())
            .unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

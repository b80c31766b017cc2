//! Unpacks `.zip`, `.tar`, `.tar.gz` and `.gz` files in memory. Nothing is written to disk.

use std::cell::Cell;
use std::io::{self, Cursor, Read};

use flate2::bufread::GzDecoder;

use super::folder::{MAX_FILE_BYTES, Unpacked};
use crate::{Error, Result};

/// For the files that are kept. Anything larger is better read from a directory.
const MAX_BYTES: u64 = 1 << 30;
const MAX_FILES: usize = 200_000;
/// The files that are not kept must still be inflated to get past them.
const MAX_TAR_BYTES: u64 = 16 << 30;
/// `tar` holds an entry's long name and attributes whole, whatever size they claim.
const MAX_TAR_HEADER_BYTES: u64 = 1 << 20;
const TAR_BLOCK: u64 = 512;

/// Unpacks the files whose paths `is_wanted`. `None` when `bytes` is not an archive.
pub fn unpack(bytes: &[u8], is_wanted: fn(&str) -> bool) -> Option<Result<Unpacked>> {
    let mut unpacker = Unpacker {
        files: Unpacked::new(),
        bytes_left: MAX_BYTES,
        is_wanted,
    };
    let outcome = match bytes {
        [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => unpacker.zip(bytes),
        [0x1f, 0x8b, ..] => unpacker.gzip(bytes),
        _ if is_tar(bytes) => unpacker.tar(bytes),
        _ => return None,
    };
    Some(outcome.map(|()| unpacker.files).map_err(|cause| {
        // The libraries' messages can quote the bytes and paths of an entry.
        let problem = match cause.kind() {
            io::ErrorKind::FileTooLarge => {
                "holds more than 1 GB of reports, 16 GB in all, 200,000 files, or 256 MB in one file"
            }
            _ => "is cut off, damaged, or packed in a way that is not supported",
        };
        Error::new(format!("the archive {problem}"))
            .advise("Unpack it and give the directory, or copy it again.")
    }))
}

fn is_tar(bytes: &[u8]) -> bool {
    bytes.get(257..262) == Some(b"ustar")
}

/// Like `Read::take`, with a limit that can be renewed while something else owns the reader.
struct Rationed<'a, R> {
    stream: R,
    allowance: &'a Cell<u64>,
}

impl<R: Read> Read for Rationed<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.stream.read(buffer)?;
        let left = self.allowance.get().checked_sub(length as u64);
        self.allowance.set(left.ok_or(io::ErrorKind::InvalidData)?);
        Ok(length)
    }
}

/// All members of a gzip file. Unlike `MultiGzDecoder`, it accepts the zeros that BSD's tar adds.
struct Members<'a>(GzDecoder<&'a [u8]>);

impl Read for Members<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let length = self.0.read(buffer)?;
            let rest = *self.0.get_ref();
            if length > 0 || buffer.is_empty() || rest.iter().all(|&byte| byte == 0) {
                return Ok(length);
            }
            self.0.reset(rest);
        }
    }
}

struct Unpacker {
    files: Unpacked,
    bytes_left: u64,
    is_wanted: fn(&str) -> bool,
}

impl Unpacker {
    fn zip(&mut self, bytes: &[u8]) -> io::Result<()> {
        let mut archive = zip::ZipArchive::new(Cursor::new(bytes))?;
        for index in 0..archive.len() {
            let entry = archive.by_index(index)?;
            if entry.is_file() {
                let path = String::from_utf8_lossy(entry.name_raw()).into_owned();
                self.keep(&path, entry.size(), entry)?;
            }
        }
        Ok(())
    }

    fn gzip(&mut self, bytes: &[u8]) -> io::Result<()> {
        let mut stream = Members(GzDecoder::new(bytes));
        let mut start = Vec::new();
        stream.by_ref().take(TAR_BLOCK).read_to_end(&mut start)?;
        let whole = start.as_slice().chain(stream);
        if is_tar(&start) {
            self.tar(whole)
        } else {
            self.keep("report", 0, whole)
        }
    }

    fn tar(&mut self, stream: impl Read) -> io::Result<()> {
        let allowance = &Cell::new(MAX_TAR_HEADER_BYTES);
        let mut total = 0_u64;
        let mut archive = tar::Archive::new(Rationed { stream, allowance });
        for entry in archive.entries()? {
            let entry = entry?;
            total = total.saturating_add(entry.size());
            if total > MAX_TAR_BYTES {
                return Err(io::ErrorKind::FileTooLarge.into());
            }
            allowance.set(entry.size() + MAX_TAR_HEADER_BYTES);
            if entry.header().entry_type().is_file() {
                let path = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
                self.keep(&path, entry.size(), entry)?;
            }
        }
        // The entries end at the first of two empty blocks, or silently where a file is cut
        // between entries. The checksum of a gzip file comes after both.
        allowance.set(MAX_BYTES);
        match io::copy(&mut archive.into_inner(), &mut io::sink())? {
            0 => Err(io::ErrorKind::UnexpectedEof.into()),
            _ => Ok(()),
        }
    }

    fn keep(&mut self, path: &str, stated_size: u64, content: impl Read) -> io::Result<()> {
        let parts = path
            .split(['/', '\\'])
            .filter(|part| !matches!(*part, "" | "." | ".."));
        let path = parts.collect::<Vec<_>>().join("/");
        // macOS adds a hidden twin for each file.
        if format!("/{path}").contains("/._") || !(self.is_wanted)(&path) {
            return Ok(());
        }
        let limit = self.bytes_left.min(MAX_FILE_BYTES as u64);
        let mut bytes = Vec::new();
        if stated_size > limit
            || self.files.len() == MAX_FILES
            || content.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit
        {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.bytes_left = (self.bytes_left).saturating_sub((path.len() + bytes.len()) as u64);
        bytes.shrink_to_fit();
        self.files.insert(path, bytes);
        Ok(())
    }
}

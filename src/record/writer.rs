//! Writes perf's file format: a header, the events, compressed records, and then sections.
//!
//! Each `commit` leaves a whole file, so a recorder that is killed loses only what came since.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;

use zstd_safe::zstd_sys::ZSTD_EndDirective::ZSTD_e_flush;
use zstd_safe::{CCtx, CParameter, InBuffer, OutBuffer};

use super::digest::Digest;
use super::events::{Event, Sampling};
use super::system;
use super::wire::{self, bytes_of};
use crate::platform::machine::setting;

const HEADER_BYTES: u64 = 104;
const COMPRESSED_RECORD: u32 = 81;
const MAX_PACKED_BYTES: usize = 65_000;
/// Records are compressed when this much is waiting. perf unpacks into a buffer of twice the size.
const BATCH_BYTES: usize = 256 << 10;
pub const ZSTD_LEVEL: i32 = 1;

/// A number from perf's `util/header.h` or of our own, and the content.
pub type Section = (u64, Vec<u8>);

pub struct Writer {
    pub digest: Digest,
    file: File,
    /// The offset and size of the list of events, and the size of each.
    events: [u64; 3],
    /// Those that never change.
    sections: Vec<Section>,
    compressor: CCtx<'static>,
    plain: Vec<u8>,
    scratch: Vec<u8>,
    /// Compressed, but not yet in the file.
    packed: Vec<u8>,
    data_start: u64,
    data_end: u64,
    /// What follows `data_end` in the file.
    ending: Vec<u8>,
}

impl Writer {
    pub fn new(
        file: File,
        events: &[Event],
        sampling: Sampling,
        cpu: Option<&str>,
    ) -> io::Result<Self> {
        let ids = Vec::from_iter((0..events.len()).map(wire::id_of_event));
        let (mut listed, mut named) = (Vec::new(), Vec::new());
        for ((event, id), offset) in events.iter().zip(&ids).zip((HEADER_BYTES..).step_by(8)) {
            let attribute = sampling.stored_attribute(*event);
            if named.is_empty() {
                named = integers(&[events.len() as u32, attribute.len() as u32]);
            }
            let name = string(event.name);
            named.extend([&*attribute, &integers(&[1]), &name, &id.to_le_bytes()].concat());
            listed.extend(attribute.into_iter().chain(bytes_of(&[offset, 8])));
        }
        let (list_start, list_bytes) = (HEADER_BYTES + 8 * ids.len() as u64, listed.len() as u64);
        let mut compressor = CCtx::create();
        compressor
            .set_parameter(CParameter::CompressionLevel(ZSTD_LEVEL))
            .map_err(zstd_error)?;
        system::check_room(&file, 0, list_start + list_bytes)?;
        file.write_all_at(&Vec::from_iter(bytes_of(&ids).chain(listed)), HEADER_BYTES)?;
        Ok(Self {
            digest: Digest::default(),
            file,
            events: [list_start, list_bytes, list_bytes / events.len() as u64],
            sections: standard_sections(named, cpu),
            compressor,
            plain: Vec::new(),
            scratch: Vec::new(),
            packed: Vec::new(),
            data_start: list_start + list_bytes,
            data_end: list_start + list_bytes,
            ending: Vec::new(),
        })
    }

    pub fn push(&mut self, record: &[u64]) {
        self.digest.add(record);
        let start = self.plain.len();
        self.plain.resize(start + size_of_val(record), 0);
        for (bytes, word) in self.plain[start..].as_chunks_mut().0.iter_mut().zip(record) {
            *bytes = word.to_le_bytes();
        }
        if self.plain.len() >= BATCH_BYTES {
            self.compress();
        }
    }

    pub fn bytes(&self) -> u64 {
        self.data_end + self.uncommitted_bytes()
    }

    pub fn uncommitted_bytes(&self) -> u64 {
        self.packed.len() as u64
    }

    /// `sections` are in order, and have numbers above perf's. After an error the file is as it was.
    pub fn commit(&mut self, sections: &[Section]) -> io::Result<()> {
        self.compress();
        let sections = self.sections.iter().chain(sections);
        let data_end = self.bytes();
        let (mut present, mut ending) = ([0; 4], Vec::new());
        let mut offset = data_end + 16 * sections.clone().count() as u64;
        for (number, content) in sections.clone() {
            present[*number as usize / 64] |= 1 << (number % 64);
            ending.extend(bytes_of(&[offset, content.len() as u64]));
            offset += content.len() as u64;
        }
        sections.for_each(|(_, content)| ending.extend_from_slice(content));

        let [list_start, list_bytes, event_bytes] = self.events;
        let header = [
            [u64::from_le_bytes(*b"PERFILE2"), HEADER_BYTES, event_bytes],
            [list_start, list_bytes, self.data_start],
            [data_end - self.data_start, 0, 0],
        ];
        let header = Vec::from_iter(bytes_of(header.as_flattened()).chain(bytes_of(&present)));
        let (added, file) = ([&*self.packed, &ending].concat(), &self.file);
        system::check_room(file, self.data_end, added.len() as u64)?;
        let written = file
            .write_all_at(&added, self.data_end)
            .and_then(|()| file.write_all_at(&header, 0));
        if written.is_ok() {
            self.packed.clear();
            (self.data_end, self.ending) = (data_end, ending);
        } else {
            // This needs no new space.
            let _ = file.write_all_at(&self.ending, self.data_end);
        }
        written.and(file.set_len(self.data_end + self.ending.len() as u64))
    }

    /// All compressed records form one stream.
    fn compress(&mut self) {
        let room = zstd_safe::compress_bound(self.plain.len()) + 64;
        self.scratch.resize(room.max(self.scratch.len()), 0);
        let (mut from, mut to) = (
            InBuffer::around(&self.plain),
            OutBuffer::around(&mut self.scratch[..]),
        );
        self.compressor
            .compress_stream2(&mut to, &mut from, ZSTD_e_flush)
            .expect("the output has room for the worst case");
        for part in to.as_slice().chunks(MAX_PACKED_BYTES) {
            let size = (8 + part.len() as u32) << 16;
            self.packed.extend(integers(&[COMPRESSED_RECORD, size]));
            self.packed.extend_from_slice(part);
        }
        self.plain.clear();
    }
}

/// Gives a finished file's last section the content that `amend` makes of it, if it makes any.
/// That is appended before the table points at it, so the file is whole at every moment.
pub fn amend_last_section(
    path: &Path,
    amend: impl FnOnce(&[u8]) -> io::Result<Option<Vec<u8>>>,
) -> io::Result<()> {
    let file = File::options().read(true).write(true).open(path)?;
    let word = |offset: u64| -> io::Result<u64> {
        let mut bytes = [0; 8];
        file.read_exact_at(&mut bytes, offset)?;
        Ok(u64::from_le_bytes(bytes))
    };
    let (data_start, data_bytes) = (word(40)?, word(48)?);
    let present = (72..HEADER_BYTES)
        .step_by(8)
        .map(|offset| Ok(word(offset)?.count_ones()));
    let sections: u32 = present.sum::<io::Result<_>>()?;
    let entry = data_start + data_bytes + 16 * u64::from(sections.saturating_sub(1));
    let mut content = vec![0; word(entry + 8)? as usize];
    file.read_exact_at(&mut content, word(entry)?)?;
    let Some(content) = amend(&content)? else {
        return Ok(());
    };
    let (end, length) = (file.metadata()?.len(), content.len() as u64);
    system::check_room(&file, end, length)?;
    file.write_all_at(&content, end)?;
    file.write_all_at(&Vec::from_iter(bytes_of(&[end, length])), entry)
}

/// What perf needs, and no name of a user or host.
fn standard_sections(named_events: Vec<u8>, cpu: Option<&str>) -> Vec<Section> {
    let text_in = |file: &str| setting::<String>(file).as_deref().map(string);
    let arm_model = "/sys/devices/system/cpu/cpu0/regs/identification/midr_el1";
    let (version, zstd, ratio) = (0, 1, 1);
    let unpacked_bytes = 2 * BATCH_BYTES as u32;
    let compression = [version, zstd, ZSTD_LEVEL as u32, ratio, unpacked_bytes];
    let sections = [
        (4, text_in("/proc/sys/kernel/osrelease")),
        (6, Some(string(std::env::consts::ARCH))),
        (7, Some(integers(&system::configured_and_online_cpus()))),
        (8, cpu.map(string)),
        (9, text_in(arm_model)),
        (12, Some(named_events)),
        (27, Some(integers(&compression))),
    ];
    let known = |(number, content): (u64, Option<_>)| Some((number, content?));
    sections.into_iter().filter_map(known).collect()
}

fn integers(values: &[u32]) -> Vec<u8> {
    values
        .iter()
        .flat_map(|value| value.to_le_bytes())
        .collect()
}

/// Its padded length comes first.
pub fn string(text: &str) -> Vec<u8> {
    let length = (text.len() + 1).next_multiple_of(64);
    let mut bytes = [&integers(&[length as u32]), text.as_bytes()].concat();
    bytes.resize(4 + length, 0);
    bytes
}

pub fn zstd_error(code: zstd_safe::ErrorCode) -> io::Error {
    io::Error::other(zstd_safe::get_error_name(code))
}

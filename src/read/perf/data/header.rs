//! What a recording says about itself: its events, its machine and its binaries' build-ids.
//!
//! A file keeps this in sections around the records. A recording made through a pipe sends it as records.

use rustc_hash::FxHashMap;

use super::attribute::Attribute;
use super::copies::Packed;
use super::records::{self, Record, Records, damaged};
use crate::binary::BuildId;
use crate::platform::arm;
use crate::platform::machine::Cache;
use crate::profile::Architecture;
use crate::read::bytes::{Bytes, Words};
use crate::record::binaries::BINARIES_SECTION;
use crate::record::description::{DESCRIPTION_SECTION, Description};
use crate::record::digest::DIGEST_SECTION;
use crate::{Error, Result};

const MAGIC: &[u8] = b"PERFILE2";
const UNSUPPORTED_MAGICS: [&[u8]; 2] = [b"2ELIFREP", b"PERFFILE"];
const PIPE_HEADER_BYTES: usize = 16;
const MAX_EVENTS: usize = 4096;

const BUILD_IDS: u64 = 2;
const OS_RELEASE: u64 = 4;
const ARCHITECTURE: u64 = 6;
const CPU_COUNTS: u64 = 7;
const CPU_DESCRIPTION: u64 = 8;
const CPU_ID: u64 = 9;
const EVENT_DESCRIPTIONS: u64 = 12;
const CACHES: u64 = 20;
const DIRECTORY_FORMAT: u64 = 24;

#[derive(Default)]
pub struct Header {
    pub events: Vec<Attribute>,
    event_names: Vec<String>,
    pub event_of_id: FxHashMap<u64, usize>,
    /// By the path that the recording gives the binary.
    pub build_ids: FxHashMap<Box<[u8]>, BuildId>,
    pub os_release: Option<String>,
    pub architecture: Option<Architecture>,
    pub cpu: Option<String>,
    pub cpus: Option<u32>,
    /// The first of the last level.
    pub last_cache: Option<Cache>,
    /// Only our own recorder writes one.
    pub description: Option<Description>,
    /// The copies that it keeps, by their keys.
    pub binaries: FxHashMap<String, Packed>,
    /// All the records that the first pass needs, if our recorder has set them apart.
    pub digest: Option<Vec<u8>>,
}

pub fn is_recording(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC)
        || UNSUPPORTED_MAGICS
            .iter()
            .any(|magic| bytes.starts_with(magic))
}

impl Header {
    pub fn read(file: &[u8]) -> Result<(Self, Records<'_>)> {
        const AS_TEXT: &str = "Give the output of `perf script -i` for it instead.";
        if !file.starts_with(MAGIC) {
            let message =
                "recordings of big-endian machines, or of perf before 3.4, are not supported";
            return Err(Error::new(message).advise(AS_TEXT));
        }
        let mut header = Self::default();
        let words = Words::of(file);
        if words.get(1) == Some(PIPE_HEADER_BYTES as u64) {
            let (bytes, offset) = (&file[PIPE_HEADER_BYTES..], PIPE_HEADER_BYTES);
            return Ok((header, Records { bytes, offset }));
        }
        words.get(12).ok_or_else(|| damaged("its header"))?;
        let has_feature = |feature: &u64| {
            let word = words.get(9 + *feature as usize / 64);
            word.is_some_and(|word| word >> (feature % 64) & 1 == 1)
        };
        if has_feature(&DIRECTORY_FORMAT) {
            return Err(Error::new(
                "recordings made with `perf record --threads` are not supported",
            )
            .advise(AS_TEXT));
        }
        if words.get(6) == Some(0) {
            return Err(Error::new("perf did not finish writing this recording")
                .advise("Wait for `perf record` to end. Stop it with Ctrl-C, since `kill -9` loses the recording."));
        }
        header
            .add_attributes(file)
            .ok_or_else(|| damaged("its list of events"))?;
        let bytes = section(file, &file[40..]).ok_or_else(|| damaged("the size of its data"))?;
        let offset = words.get(5).unwrap_or_default() as usize;
        let mut table = Bytes(&file[offset + bytes.len()..]);
        for feature in (0..256).filter(has_feature) {
            let content = table.take(16).and_then(|entry| section(file, entry));
            let added = content.and_then(|content| header.add_feature(feature, Bytes(content)));
            added.ok_or_else(|| damaged("the description at its end"))?;
        }
        Ok((header, Records { bytes, offset }))
    }

    /// Takes in a record if it is one that stands for a section.
    pub fn add_record(&mut self, record: &Record) -> Option<()> {
        let mut body = Bytes(record.body);
        match record.kind {
            records::HEADER_ATTR => {
                let size = Words::of(record.body).get(0)? >> 32;
                self.add_event(body.take(size)?, Words::of(body.0))
            }
            records::HEADER_FEATURE => self.add_feature(body.u64()?, body),
            records::HEADER_BUILD_ID => self.add_build_id(record),
            _ => Some(()),
        }
    }

    pub fn event_name(&self, event: usize) -> &str {
        let described = self.event_names.get(event).map(String::as_str);
        self.events[event]
            .name
            .as_deref()
            .or(described)
            .unwrap_or("an unnamed event")
    }

    pub fn event_of(&self, record: &Record) -> Option<usize> {
        let first = self.events.first()?;
        let id = match record.kind {
            _ if self.events.len() == 1 => None,
            records::SAMPLE => first.id_of_sample(record.body),
            _ => first.id_of_other(record.body),
        };
        // The records that perf makes up itself have no id.
        Some(
            id.and_then(|id| self.event_of_id.get(&id).copied())
                .unwrap_or(0),
        )
    }

    fn add_attributes(&mut self, file: &[u8]) -> Option<()> {
        let attribute_size = Words::of(file).get(2)?.checked_sub(16)?;
        let mut entries = Bytes(section(file, &file[24..])?);
        let mut id_bytes = 0;
        while !entries.0.is_empty() {
            let attribute = entries.take(attribute_size)?;
            let ids = section(file, entries.take(16)?)?;
            id_bytes += ids.len();
            (id_bytes <= file.len()).then_some(())?;
            self.add_event(attribute, Words::of(ids))?;
        }
        Some(())
    }

    fn add_event(&mut self, attribute: &[u8], ids: Words) -> Option<()> {
        let event = self.events.len();
        self.events
            .push(Attribute::parse(attribute).filter(|_| event < MAX_EVENTS)?);
        self.event_of_id.extend(ids.iter().map(|id| (id, event)));
        Some(())
    }

    fn add_feature(&mut self, feature: u64, mut content: Bytes) -> Option<()> {
        match feature {
            _ if content.0.is_empty() => {}
            OS_RELEASE => self.os_release = Some(content.string()?),
            ARCHITECTURE => self.architecture = Architecture::named(&content.string()?),
            CPU_DESCRIPTION => self.cpu = Some(content.string()?).filter(|cpu| !cpu.is_empty()),
            CPU_ID if self.cpu.is_none() => self.cpu = arm::cpu_name(&content.string()?),
            CPU_COUNTS => {
                let (_configured, online) = (content.u32()?, content.u32()?);
                self.cpus = Some(online).filter(|online| *online > 0);
            }
            CACHES => self.last_cache = last_cache(content),
            DESCRIPTION_SECTION => self.description = serde_json::from_slice(content.0).ok()?,
            DIGEST_SECTION => self.digest = Some(content.0.into()),
            BINARIES_SECTION => {
                while !content.0.is_empty() {
                    self.binaries.extend([Packed::read(&mut content)?]);
                }
            }
            BUILD_IDS => {
                while !content.0.is_empty() {
                    self.add_build_id(&Record::read(&mut content)?)?;
                }
            }
            EVENT_DESCRIPTIONS => {
                let (count, attribute_size) = (content.u32()?, content.u32()?);
                for _ in 0..count {
                    content.take(attribute_size.into())?;
                    let ids = content.u32()?;
                    self.event_names.push(content.string()?);
                    content.words(ids.into())?;
                }
            }
            _ => {}
        }
        Some(())
    }

    fn add_build_id(&mut self, record: &Record) -> Option<()> {
        let mut body = Bytes(record.body);
        let (_pid, id) = (body.u32()?, BuildId::new(body.take(24)?));
        self.build_ids
            .extend(id.map(|id| (body.until_nul().into(), id)));
        Some(())
    }
}

/// perf lists each cache of the machine, nearest first.
fn last_cache(mut content: Bytes) -> Option<Cache> {
    (content.u32()? == 1).then_some(())?;
    let mut last: Option<Cache> = None;
    for _ in 0..content.u32()? {
        let (level, line_bytes) = (content.u32()?, content.u32()?);
        let (_sets, ways, _kind) = (content.u32()?, content.u32()?, content.string()?);
        let cache = Cache {
            level,
            bytes: Cache::bytes_in(&content.string()?)?,
            line_bytes: Some(line_bytes),
            ways: Some(ways),
            shared_by: content.string()?.parse().ok(),
        };
        last = last.filter(|last| last.level >= level).or(Some(cache));
    }
    last
}

/// The part of `file` that the offset and size at the start of `entry` point to.
fn section<'a>(file: &'a [u8], entry: &[u8]) -> Option<&'a [u8]> {
    let (mut entry, mut file) = (Bytes(entry), Bytes(file));
    file.take(entry.u64()?)?;
    file.take(entry.u64()?)
}

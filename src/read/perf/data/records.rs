//! Walks the records of a recording in file order, unpacking compressed ones on the way.

use zstd_safe::{DCtx, InBuffer, OutBuffer};

use crate::read::bytes::Bytes;
use crate::{Error, Result};

pub const MMAP: u32 = 1;
pub const LOST: u32 = 2;
pub const COMM: u32 = 3;
pub const EXIT: u32 = 4;
pub const FORK: u32 = 7;
pub const SAMPLE: u32 = 9;
pub const MMAP2: u32 = 10;
pub const LOST_SAMPLES: u32 = 13;
pub const SWITCH: u32 = 14;
pub const SWITCH_CPU_WIDE: u32 = 15;
pub const HEADER_ATTR: u32 = 64;
const TRACING_DATA: u32 = 66;
pub const HEADER_BUILD_ID: u32 = 67;
const AUXTRACE: u32 = 71;
pub const HEADER_FEATURE: u32 = 80;
const COMPRESSED: u32 = 81;
const COMPRESSED2: u32 = 83;

/// No version of perf has a record type near this.
const MAX_KIND: u32 = 255;
/// Room for a few records, each of which is under 64 kB.
const UNPACKED_BYTES: usize = 256 << 10;

pub struct Record<'a> {
    pub kind: u32,
    pub misc: u16,
    pub body: &'a [u8],
}

impl<'a> Record<'a> {
    pub fn read(bytes: &mut Bytes<'a>) -> Option<Self> {
        let mut rest = *bytes;
        let (kind, misc, size) = (rest.u32()?, rest.u16()?, rest.u16()?);
        let body = rest.take(u64::from(size).checked_sub(8)?)?;
        *bytes = rest;
        Some(Self { kind, misc, body })
    }

    pub fn is_in_kernel(&self) -> bool {
        self.misc & 7 == 1
    }
}

/// The records of a file, and where in it they start.
#[derive(Clone, Copy)]
pub struct Records<'a> {
    pub bytes: &'a [u8],
    pub offset: usize,
}

impl Records<'_> {
    /// `visit` also gets the number of bytes read so far. It returns `None` for a malformed record.
    pub fn each(self, mut visit: impl FnMut(&Record, usize) -> Option<()>) -> Result<()> {
        let mut rest = Bytes(self.bytes);
        let mut unpacker = None;
        while !rest.0.is_empty() {
            let done = self.bytes.len() - rest.0.len();
            let mut visit = |record: &Record| {
                (1..=MAX_KIND).contains(&record.kind).then_some(())?;
                visit(record, done)
            };
            let step = Record::read(&mut rest).and_then(|record| {
                let mut body = Bytes(record.body);
                match record.kind {
                    COMPRESSED => unpacker
                        .get_or_insert_with(Unpacker::new)
                        .feed(body.0, visit),
                    COMPRESSED2 => {
                        let size = body.u64()?;
                        unpacker
                            .get_or_insert_with(Unpacker::new)
                            .feed(body.take(size)?, visit)
                    }
                    // These two are followed by data that their size leaves out.
                    AUXTRACE => rest.take(body.u64()?).map(drop),
                    TRACING_DATA => rest.take(body.u32()?.into()).map(drop),
                    _ => visit(&record),
                }
            });
            step.ok_or_else(|| damaged(format_args!("the record at byte {}", self.offset + done)))?;
        }
        Ok(())
    }
}

pub fn damaged(part: impl std::fmt::Display) -> Error {
    Error::new(format!(
        "the recording is cut short or damaged: {part} is not valid"
    ))
    .advise(
        "Copy it again if it came from another machine, or check for a full disk and record again.",
    )
}

/// All compressed records form one stream, and a record can straddle two of them.
struct Unpacker {
    context: DCtx<'static>,
    buffer: Vec<u8>,
    /// The length of the incomplete record at the start of `buffer`.
    pending: usize,
}

impl Unpacker {
    fn new() -> Self {
        Self {
            context: DCtx::create(),
            buffer: vec![0; UNPACKED_BYTES],
            pending: 0,
        }
    }

    fn feed(&mut self, packed: &[u8], mut visit: impl FnMut(&Record) -> Option<()>) -> Option<()> {
        let mut input = InBuffer::around(packed);
        loop {
            let mut output = OutBuffer::around_pos(&mut self.buffer[..], self.pending);
            self.context
                .decompress_stream(&mut output, &mut input)
                .ok()?;
            let filled = output.pos();
            let mut rest = Bytes(&self.buffer[..filled]);
            while let Some(record) = Record::read(&mut rest) {
                visit(&record)?;
            }
            self.pending = u16::try_from(rest.0.len()).ok()?.into();
            self.buffer.copy_within(filled - self.pending..filled, 0);
            if filled < UNPACKED_BYTES && input.pos() == packed.len() {
                return Some(());
            }
        }
    }
}

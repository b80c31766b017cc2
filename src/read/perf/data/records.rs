//! Walks the records of a recording in file order, unpacking compressed ones on the way.

use std::panic::resume_unwind;
use std::sync::mpsc;
use std::thread;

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
const UNPACKED_BYTES: usize = 320 << 10;
/// Unpacking takes longer than reading the samples, so a thread does it in a compressed file of this size.
const MIN_BYTES_FOR_THREAD: usize = 1 << 20;
const PIECES_AHEAD: usize = 16;
/// perf describes the processes in plain records before its first compressed one.
const MAX_LEADING_RECORDS: usize = 4096;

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

/// One record of the file, or the whole records that unpacking has just given.
enum Piece<'a> {
    Plain(Record<'a>),
    Unpacked(Vec<u8>),
}

impl<'a> Records<'a> {
    /// `visit` also gets the number of bytes read so far. It returns `None` for a malformed record.
    pub fn each(self, mut visit: impl FnMut(&Record, usize) -> Option<()>) -> Result<()> {
        let mut visit_piece = |piece: Piece, done| {
            let mut visit = |record: Record| {
                (1..=MAX_KIND).contains(&record.kind).then_some(())?;
                visit(&record, done)
            };
            match piece {
                Piece::Plain(record) => visit(record),
                Piece::Unpacked(bytes) => whole_records(&mut Bytes(&bytes)).try_for_each(visit),
            }
        };
        thread::scope(|scope| {
            let (sender, receiver) = mpsc::sync_channel(PIECES_AHEAD);
            let unpack = move || self.pieces(|piece, done| sender.send((piece, done)).ok());
            let start = || thread::Builder::new().spawn_scoped(scope, unpack).ok();
            let Some(unpacking) = self.is_slow_to_unpack().then(start).flatten() else {
                return self.pieces(visit_piece);
            };
            for (piece, done) in receiver {
                visit_piece(piece, done).ok_or_else(|| self.damaged_at(done))?;
            }
            unpacking.join().unwrap_or_else(|it| resume_unwind(it))
        })
    }

    fn is_slow_to_unpack(self) -> bool {
        let is_packed = |record: Record| matches!(record.kind, COMPRESSED | COMPRESSED2);
        self.bytes.len() >= MIN_BYTES_FOR_THREAD
            && (whole_records(&mut Bytes(self.bytes)).take(MAX_LEADING_RECORDS)).any(is_packed)
    }

    fn pieces(self, mut visit: impl FnMut(Piece<'a>, usize) -> Option<()>) -> Result<()> {
        let mut rest = Bytes(self.bytes);
        let mut unpacker = None;
        while !rest.0.is_empty() {
            let done = self.bytes.len() - rest.0.len();
            let step = Record::read(&mut rest).and_then(|record| {
                let mut body = Bytes(record.body);
                let packed = match record.kind {
                    COMPRESSED => body.0,
                    COMPRESSED2 => body.u64().and_then(|size| body.take(size))?,
                    // These two are followed by data that their size leaves out.
                    AUXTRACE => return rest.take(body.u64()?).map(drop),
                    TRACING_DATA => return rest.take(body.u32()?.into()).map(drop),
                    _ => return visit(Piece::Plain(record), done),
                };
                let unpacker = unpacker.get_or_insert_with(Unpacker::default);
                unpacker.feed(packed, |bytes| visit(Piece::Unpacked(bytes), done))
            });
            step.ok_or_else(|| self.damaged_at(done))?;
        }
        Ok(())
    }

    fn damaged_at(self, done: usize) -> Error {
        damaged(format_args!("the record at byte {}", self.offset + done))
    }
}

fn whole_records<'a>(bytes: &mut Bytes<'a>) -> impl Iterator<Item = Record<'a>> {
    std::iter::from_fn(|| Record::read(bytes))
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
#[derive(Default)]
struct Unpacker {
    context: DCtx<'static>,
    /// The start of a record whose end is still to come.
    pending: Vec<u8>,
}

impl Unpacker {
    fn feed(&mut self, packed: &[u8], mut visit: impl FnMut(Vec<u8>) -> Option<()>) -> Option<()> {
        let mut input = InBuffer::around(packed);
        loop {
            let mut bytes = Vec::with_capacity(UNPACKED_BYTES);
            bytes.append(&mut self.pending);
            let start = bytes.len();
            let mut output = OutBuffer::around_pos(&mut bytes, start);
            self.context
                .decompress_stream(&mut output, &mut input)
                .ok()?;
            let is_full = bytes.len() == bytes.capacity();
            let mut rest = Bytes(&bytes);
            whole_records(&mut rest).for_each(drop);
            u16::try_from(rest.0.len()).ok()?;
            self.pending.extend(rest.0);
            visit(bytes)?;
            if !is_full && input.pos() == packed.len() {
                return Some(());
            }
        }
    }
}

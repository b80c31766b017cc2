//! The lines below a sample in `perf script`, and the points that they stand for.
//!
//! ```text
//!     1733 shape+0x43
//!   element.cpp:6 (inlined)
//!     1733 integrate+0x43 (/home/u/mesh_quad)
//!   element.cpp:13
//! ```

use rustc_hash::FxHashMap;

use super::{function_name, hex, point_named, source_line};
use crate::binary::SourceFrame;
use crate::platform::module::is_system_library;
use crate::samples::intern::{Set, intern};
use crate::samples::{Point, PointId};

const KERNEL_ADDRESSES: std::ops::Range<u64> = 0xff00_0000_0000_0000..0xffff_ffff_ffff_0000;
/// How far from known code of a module an address is still taken to be in it: with such code on
/// both sides, and on one.
const REACH_BETWEEN: u64 = 256 << 10;
const REACH_BESIDE: u64 = 4 << 10;

/// How glibc names its functions internally.
const GLIBC_PREFIXES: [&str; 5] = ["__GI__IO_", "__GI___libc_", "__libc_", "_IO_", "__mem"];

pub enum ScriptRow<'a> {
    Frame(FrameRow<'a>),
    /// What `-F +srcline` adds to the frame above.
    Source {
        text: &'a str,
        is_inlined: bool,
    },
    Other,
}

#[derive(Clone, Copy)]
pub struct FrameRow<'a> {
    address: u64,
    symbol: &'a str,
    object: Option<&'a str>,
    is_inlined: bool,
}

impl<'a> ScriptRow<'a> {
    /// Whether it is a frame that ends in its module or in `(inlined)`.
    pub fn is_closed(&self) -> bool {
        matches!(self, Self::Frame(frame) if frame.object.is_some() || frame.is_inlined)
    }

    pub fn parse(line: &'a str) -> Self {
        let line = line.trim();
        let (line, is_inlined) = line
            .strip_suffix(" (inlined)")
            .map_or((line, false), |line| (line, true));
        let (first, rest) = line.split_once([' ', '\t']).unwrap_or((line, ""));
        let Some(address) = hex(first) else {
            let has_line = line.rsplit_once(':').is_some_and(|(_, line)| {
                line.starts_with(|c: char| c.is_ascii_digit() || c == '?')
            });
            return if has_line || line.ends_with(']') {
                Self::Source {
                    text: line,
                    is_inlined,
                }
            } else {
                Self::Other
            };
        };
        let (symbol, object) = split_object(rest.trim_start());
        let without_offset = symbol
            .rsplit_once("+0x")
            .filter(|(_, offset)| hex(offset).is_some());
        let symbol = without_offset.map_or(symbol, |(name, _)| name);
        Self::Frame(FrameRow {
            address,
            symbol,
            object,
            is_inlined,
        })
    }
}

/// Both parts can hold brackets: `f(int) (/x/y (deleted))`.
fn split_object(text: &str) -> (&str, Option<&str>) {
    let mut depth = 0;
    let opening = text.bytes().rposition(|byte| {
        depth += i32::from(byte == b')') - i32::from(byte == b'(');
        depth <= 0
    });
    match opening.and_then(|at| text.split_at_checked(at)) {
        Some((symbol, object))
            if object.len() > 1
                && object.starts_with('(')
                && (symbol.is_empty() || symbol.ends_with([' ', '\t'])) =>
        {
            (symbol.trim_end(), Some(&object[1..object.len() - 1]))
        }
        _ => (text, None),
    }
}

pub struct Points<'a> {
    pub distinct: Set<Point>,
    rows: &'a [ScriptRow<'a>],
    /// Addresses whose shared object is given, in order.
    landmarks: Vec<(u64, &'a str)>,
    glibc: &'a str,
    of_rows: FxHashMap<Box<[u32]>, PointId>,
}

impl<'a> Points<'a> {
    pub fn new(rows: &'a [ScriptRow<'a>]) -> Self {
        let landmark = |row: &ScriptRow<'a>| match row {
            ScriptRow::Frame(frame) => Some((
                frame.address,
                frame.object.filter(|object| object.starts_with('/'))?,
            )),
            _ => None,
        };
        let mut landmarks: Vec<_> = rows.iter().filter_map(landmark).collect();
        landmarks.sort_unstable();
        let mut objects = landmarks.iter().map(|(_, object)| *object);
        let glibc = objects
            .find(|object| object.contains("/libc-"))
            .unwrap_or("libc.so.6");
        Self {
            distinct: Set::default(),
            rows,
            landmarks,
            glibc,
            of_rows: FxHashMap::default(),
        }
    }

    /// The points in one sample's rows. Inlined frames share their address with the frame below.
    pub fn of_stack(&mut self, rows: &[u32]) -> Vec<PointId> {
        let mut points = Vec::new();
        let mut open: Option<(usize, FrameRow)> = None;
        for (index, row) in rows.iter().enumerate() {
            match (&self.rows[*row as usize], &mut open) {
                (ScriptRow::Frame(frame), Some((_, last)))
                    if last.is_inlined && last.address == frame.address =>
                {
                    *last = *frame
                }
                (ScriptRow::Frame(frame), _) => {
                    let closed = open.replace((index, *frame));
                    points.extend(closed.map(|(start, last)| self.id(&rows[start..index], last)));
                }
                (ScriptRow::Source { is_inlined, .. }, Some((_, last))) => {
                    last.is_inlined |= is_inlined
                }
                _ => {}
            }
        }
        points.push(match open {
            Some((start, last)) => self.id(&rows[start..], last),
            None => intern(&mut self.distinct, Point::default()),
        });
        points
    }

    fn id(&mut self, rows: &[u32], outermost: FrameRow<'a>) -> PointId {
        if let Some(id) = self.of_rows.get(rows) {
            return *id;
        }
        let point = self.point(rows, outermost);
        let id = intern(&mut self.distinct, point);
        self.of_rows.insert(rows.into(), id);
        id
    }

    fn point(&self, rows: &[u32], outermost: FrameRow<'a>) -> Point {
        let inferred = || self.unstated_object(outermost);
        let object = outermost.object.or_else(inferred).unwrap_or_default();
        let mut point = point_named(
            object,
            outermost.symbol,
            KERNEL_ADDRESSES.contains(&outermost.address),
        );
        for row in rows.iter().filter(|_| !is_system_library(object)) {
            match (&self.rows[*row as usize], point.source.last_mut()) {
                (ScriptRow::Frame(frame), _) => point.source.push(SourceFrame {
                    function: function_name(frame.symbol).map(Into::into),
                    line: None,
                }),
                (ScriptRow::Source { text, .. }, Some(level)) => {
                    level.line = source_line(text, object)
                }
                _ => {}
            }
        }
        point
    }

    /// perf marks a function `(inlined)`, and leaves out its module, whenever its symbol differs
    /// from its name in the debug information. Addresses in stacks are offsets into that module.
    fn unstated_object(&self, frame: FrameRow) -> Option<&'a str> {
        let address = frame.is_inlined.then_some(frame.address)?;
        if GLIBC_PREFIXES
            .iter()
            .any(|prefix| frame.symbol.starts_with(prefix))
        {
            return Some(self.glibc);
        }
        let (below, above) = self
            .landmarks
            .split_at(self.landmarks.partition_point(|(at, _)| *at < address));
        let within = |reach| {
            [below.last(), above.first()].map(|side| {
                side.filter(|(at, _)| at.abs_diff(address) <= reach)
                    .map(|(_, object)| *object)
            })
        };
        match (within(REACH_BETWEEN), within(REACH_BESIDE)) {
            ([Some(below), Some(above)], _) if below == above => Some(below),
            (_, [Some(object), None] | [None, Some(object)]) => Some(object),
            _ => None,
        }
    }
}

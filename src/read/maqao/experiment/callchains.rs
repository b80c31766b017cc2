//! The stacks through which each function was reached, from LProf's binary `cc_fcts.cc`.
//!
//! ```text
//! header:  FF FF FF FF "OV_CALLC" u32 version, u32 count, count x (u32 length, bytes)
//!          Older files have none, and the strings are the lines of dictionary.txt.
//! body:    for each row of lprof_functions.csv: u32 chains, then for each chain
//!          f64 weight, u32 frames, frames x (u32 name, u32 id, u32 module)
//! ```
//! Numbers are little-endian, and strings are counted from 1.

use std::borrow::Cow;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::profile::{CallPath, Frame, FrameId, Lines, Metric, NodeId, Run};
use crate::read::bytes::Bytes;
use crate::read::folder::Folder;
use crate::read::maqao::damage::Damage;
use crate::read::maqao::label;

const FILE: &str = "cc_fcts.cc";
const MAGIC: &[u8] = b"\xff\xff\xff\xffOV_CALLC";

/// `functions` has the node of each row of `lprof_functions.csv`.
pub fn add(run: &mut Run, functions: &[Option<NodeId>], folder: &Folder, damage: &mut Damage) {
    if !folder.has(FILE) {
        return;
    }
    let dictionary = folder.read("dictionary.txt").unwrap_or_default();
    let decoded = folder
        .read(FILE)
        .and_then(|bytes| decode(&bytes, &dictionary));
    let Some((frames, chains)) = decoded.filter(|(_, chains)| chains.len() == functions.len())
    else {
        return damage.note(FILE);
    };
    run.frames = frames;
    for (id, mut paths) in functions.iter().zip(chains) {
        let Some(node) = id.map(|id| &mut run.nodes[id]) else {
            continue;
        };
        let share = node.metrics.get(Metric::Share).unwrap_or_default();
        paths.iter_mut().for_each(|path| path.share *= share);
        node.callers = paths;
    }
}

/// The frames, and each function's paths with their fraction of its time as `share`.
fn decode(bytes: &[u8], dictionary: &[u8]) -> Option<(Vec<Frame>, Vec<Vec<CallPath>>)> {
    let mut input = Bytes(bytes.strip_prefix(MAGIC).unwrap_or(bytes));
    let strings: Vec<&[u8]> = if bytes.starts_with(MAGIC) {
        let (_version, count) = (input.u32()?, input.u32()?);
        (0..count).map(|_| input.counted()).collect::<Option<_>>()?
    } else {
        dictionary.split(|&byte| byte == b'\n').collect()
    };
    let string = |index: u32| -> Option<Cow<str>> {
        Some(String::from_utf8_lossy(
            strings.get(index.checked_sub(1)? as usize)?,
        ))
    };
    let (mut frames, mut functions) = (Vec::new(), Vec::new());
    let mut frame_ids: FxHashMap<(u32, u32), FrameId> = FxHashMap::default();
    let (mut names, mut modules) = Default::default();
    while !input.0.is_empty() {
        let mut paths = Vec::new();
        for _ in 0..input.u32()? {
            let mut path = CallPath {
                share: input.f64().filter(|weight| (0.0..1.01).contains(weight))?,
                frames: Vec::new(),
                is_inferred: false,
            };
            for _ in 0..input.u32()? {
                let (name, _id, module) = (input.u32()?, input.u32()?, input.u32()?);
                let id = *frame_ids
                    .entry((name, module))
                    .or_insert(frames.len() as FrameId);
                if id as usize == frames.len() {
                    let (function, line) =
                        remembered(&mut names, name, || Some(call_site(&string(name)?)))?;
                    let module = remembered(&mut modules, module, || {
                        Some(label::module(&string(module)?).into())
                    })?;
                    frames.push(Frame {
                        function,
                        module,
                        line,
                    });
                }
                path.frames.push(id);
            }
            paths.extend((!path.frames.is_empty()).then_some(path));
        }
        functions.push(paths);
    }
    Some((frames, functions))
}

/// Any number of frames can name one long string.
fn remembered<T: Clone>(
    known: &mut FxHashMap<u32, Option<T>>,
    index: u32,
    read: impl FnOnce() -> Option<T>,
) -> Option<T> {
    known.entry(index).or_insert_with(read).clone()
}

/// `function - /full/path:line`, or `function - :0` without debug information.
fn call_site(name: &str) -> (Arc<str>, Option<Lines>) {
    let (function, place) = name.split_once(" - ").unwrap_or((name, ""));
    (function.trim().into(), label::region(place))
}

//! LProf's two CSV files for each thread. A large run has gigabytes of them, and the cells that
//! matter come first in a row and are never quoted, so the rest of each row is skipped unread.

use encoding_rs::UTF_8;
use rustc_hash::FxHashMap;

use crate::profile::{Kind, NodeId};
use crate::read::folder::Folder;
use crate::read::maqao::damage::Damage;
use crate::read::maqao::header::{Field, Header, Quantity, Scope};
use crate::read::maqao::label::UNKNOWN_MODULE;
use crate::read::maqao::listing::{Listing, falls_short};
use crate::read::maqao::threads::{self, ThreadName, ThreadTimes};

const FUNCTIONS: &str = "lprof_functions_";
const LOOPS: &str = "lprof_loops_";

pub fn names<'a>(folder: &'a Folder) -> Vec<ThreadName<'a>> {
    let stems = folder
        .files()
        .filter_map(|name| name.strip_prefix(FUNCTIONS)?.strip_suffix(".csv"));
    stems.filter_map(ThreadName::parse).collect()
}

pub fn add(listing: &mut Listing, folder: &Folder, damage: &mut Damage) {
    // Even a thread that ran no loop has that file, so one that lacks it cannot count as idle.
    let has_loops = folder.files().any(|name| name.starts_with(LOOPS));
    let index = Index::of(listing);
    let threads = threads::read_all(names(folder), damage, |name| {
        let mut times = ThreadTimes::default();
        let bytes = |start| folder.read(&format!("{start}{}.csv", name.text));
        let functions = bytes(FUNCTIONS).and_then(|bytes| index.add_functions(&bytes, &mut times));
        functions.ok_or_else(|| name.file(FUNCTIONS, ".csv"))?;
        if has_loops {
            let loops = bytes(LOOPS).and_then(|bytes| index.add_loops(&bytes, &mut times));
            loops.ok_or_else(|| name.file(LOOPS, ".csv"))?;
        }
        Ok(times)
    });
    threads::attach(&mut listing.run, threads, damage);
}

/// Module, name and id.
type FunctionKey<'a> = (&'a str, &'a str, Option<u32>);

struct Index<'a> {
    listing: &'a Listing,
    functions: FxHashMap<FunctionKey<'a>, NodeId>,
    loops: FxHashMap<(&'a str, u32), NodeId>,
}

impl<'a> Index<'a> {
    fn of(listing: &'a Listing) -> Self {
        let functions = (listing.functions.iter())
            .map(|((module, name, id), &node)| ((&**module, &**name, *id), node));
        let loops = (listing.loops.iter()).map(|((module, id), &node)| ((&**module, *id), node));
        Self {
            listing,
            functions: functions.collect(),
            loops: loops.collect(),
        }
    }

    fn add_functions(&self, bytes: &[u8], times: &mut ThreadTimes) -> Option<()> {
        // A least-squares fit, in which the rows whose seconds round to 0 hardly count.
        let (mut squares, mut products) = (0.0, 0.0);
        let (mut listed, mut rows) = (0.0, 0);
        for_each_row(bytes, Kind::Function, |row| {
            let find = |id| self.functions.get(&(row.module, row.name, id));
            let node = find(row.id).or_else(|| find(None));
            times
                .percents
                .extend(node.map(|&node| (node as u32, row.percent)));
            (listed, rows) = (listed + f64::from(row.percent), rows + 1);
            squares += f64::from(row.percent * row.percent);
            products += f64::from(row.percent * row.seconds);
        })?;
        if squares > 0.0 {
            times.total_seconds = 100.0 * products / squares;
        }
        // A file that is cut between two rows shows it only in their sum.
        (rows == 0 || !falls_short(listed, rows, 100.0)).then_some(())
    }

    /// A loop's row has its own time, which also counts for the loops around it.
    fn add_loops(&self, bytes: &[u8], times: &mut ThreadTimes) -> Option<()> {
        let nodes = &self.listing.run.nodes;
        let mut inclusive: FxHashMap<u32, f32> = FxHashMap::default();
        for_each_row(bytes, Kind::Loop, |row| {
            let own = row
                .id
                .and_then(|id| self.loops.get(&(row.module, id)))
                .copied();
            let outwards = std::iter::successors(own, |&id| nodes[id].parent);
            for id in outwards.filter(|&id| nodes[id].kind == Kind::Loop) {
                *inclusive.entry(id as u32).or_default() += row.percent;
            }
        })?;
        times.percents.extend(inclusive);
        times.percents.shrink_to_fit();
        Some(())
    }
}

struct ThreadRow<'a> {
    id: Option<u32>,
    module: &'a str,
    name: &'a str,
    percent: f32,
    seconds: f32,
}

/// `None` when the file is cut off or is not such a table.
fn for_each_row(bytes: &[u8], kind: Kind, mut on_row: impl FnMut(ThreadRow)) -> Option<()> {
    bytes.strip_suffix(b"\n")?;
    let text = UTF_8.decode(bytes).0;
    let mut start = 0;
    let mut lines = memchr::memchr_iter(b'\n', text.as_bytes())
        .map(|end| &text[std::mem::replace(&mut start, end + 1)..end]);
    let header = Header::parse(lines.next()?.split(';'))?;
    let (id_field, scope) = match kind {
        Kind::Function => (Field::FunctionId, Scope::Inclusive),
        Kind::Loop => (Field::LoopId, Scope::Exclusive),
    };
    let time = |quantity| {
        let with_scope = |scope| header.position(Field::Time(quantity, scope));
        with_scope(scope).or(with_scope(Scope::Unstated))
    };
    let (percent, seconds) = (time(Quantity::Share)?, time(Quantity::Seconds)?);
    let (module, name) = (
        header.position(Field::Module)?,
        header.position(Field::Name)?,
    );
    let id = header.position(id_field);
    let needed = 1 + [percent, seconds, module, name, id.unwrap_or_default()]
        .into_iter()
        .max()?;
    let mut cells = Vec::<&str>::with_capacity(needed);
    for line in lines.filter(|line| line.len() > 1) {
        cells.clear();
        cells.extend(leading_cells(line).take(needed));
        let figure = |column: usize| {
            let value = cells.get(column)?.parse::<f32>().ok();
            Some(value.filter(|value| value.is_finite()).unwrap_or_default())
        };
        let row = ThreadRow {
            id: id.and_then(|column| cells.get(column)?.parse().ok()),
            module: match *cells.get(module)? {
                UNKNOWN_MODULE => "",
                name => name,
            },
            name: cells.get(name)?,
            percent: figure(percent)?,
            seconds: figure(seconds)?,
        };
        if row.percent > 0.0 {
            on_row(row);
        }
    }
    Some(())
}

/// A `;` that a space follows is part of a name, as in `[u8; 4]`.
fn leading_cells(line: &str) -> impl Iterator<Item = &str> {
    let bytes = line.as_bytes();
    let separators = memchr::memchr_iter(b';', bytes).filter(|at| bytes.get(at + 1) != Some(&b' '));
    let mut start = 0;
    let ends = separators.chain([line.len()]);
    ends.map(move |end| &line[std::mem::replace(&mut start, end + 1)..end])
}

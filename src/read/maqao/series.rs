//! Sorts the tables of one paste or page into runs: one table's further pages, one run's tree and
//! loops index, or the tables from before and after a change. Shares of different runs never add up.

use rustc_hash::{FxHashMap, FxHashSet};

use super::header::Header;
use super::listing::{self, Listing};
use super::record::{self, Record};
use super::table::CellTable;
use super::{facts, nesting};
use crate::profile::Context;
use crate::read::paste::put_earlier_first;
use crate::{Error, Result};

/// Two pages of one report round a share alike, give or take this much.
const ROUNDING: f64 = 0.011;

/// Each is compared with all others.
const MAX_TABLES: usize = 500;

/// A table under one header row.
pub struct Part {
    header: Header,
    runs: Vec<Vec<Record>>,
    surroundings: Surroundings,
}

/// What the text around a table says.
#[derive(Default)]
pub struct Surroundings {
    /// Whether text stands between it and the table before.
    pub follows_text: bool,
    pub caption: Option<&'static str>,
    pub context: Context,
}

/// The tables about the same runs.
struct Group {
    /// The place of its first table in the input.
    place: usize,
    parts: Vec<Part>,
}

impl Group {
    fn caption(&self) -> Option<&'static str> {
        self.parts.iter().find_map(|part| part.surroundings.caption)
    }
}

pub fn listings(parts: Vec<Part>, warnings: &mut Vec<String>) -> Result<Vec<Listing>> {
    if parts.len() > MAX_TABLES {
        let message = format!("this holds more than {MAX_TABLES} tables");
        return Err(Error::new(message).advise("Give only those of the runs to compare."));
    }
    let mut tables: Vec<Part> = Vec::new();
    for part in parts {
        match tables.last_mut() {
            Some(last) if part.continues(last) => {
                let runs = last.runs.iter_mut().zip(part.runs);
                runs.for_each(|(records, more)| records.extend(more));
            }
            _ => tables.push(part),
        }
    }
    if tables
        .iter()
        .any(|table| nesting::ends_early(&table.runs[0]))
    {
        warnings.push("The table is cut off: its last row lacks its inner loops.".to_owned());
    }
    let unclear = tables
        .iter_mut()
        .filter(|table| table.header.hides_version() && !table.header.lists_only_loops());
    let dropped = unclear
        .flat_map(|table| &mut table.runs)
        .map(nesting::drop_unclear_outer_loops);
    if dropped.filter(|&has_dropped| has_dropped).count() > 0 {
        let warning = "Outer loops were left out, since nothing shows whether their coverage counts the inner ones. \
            Copy the table with all its columns.";
        warnings.push(warning.to_owned());
    }
    let mut all = Vec::new();
    let mut groups = groups(tables);
    put_earlier_first(&mut groups, |group| group.caption());
    let are_several = groups.len() > 1;
    for group in groups {
        let mut listings = Vec::new();
        let caption = group.caption();
        for part in group.parts {
            listing::add_runs(&mut listings, &part.header, part.runs)?;
            for listing in &mut listings {
                facts::adopt(&mut listing.run.context, &part.surroundings.context);
            }
        }
        if let (true, [only], Some(caption)) = (are_several, &mut listings[..], caption) {
            caption.clone_into(&mut only.run.label);
        }
        all.extend(listings);
    }
    Ok(all)
}

/// Each tree starts a group. A list of loops joins the first group that it fits.
fn groups(tables: Vec<Part>) -> Vec<Group> {
    let mut tables: Vec<_> = tables.into_iter().enumerate().collect();
    tables.sort_by_key(|(_, table)| table.header.lists_only_loops());
    let mut groups: Vec<Group> = Vec::new();
    for (place, table) in tables {
        let fits = |group: &&mut Group| group.parts.iter().all(|part| table.complements(part));
        match groups.iter_mut().find(fits) {
            Some(group) => group.parts.push(table),
            None => groups.push(Group {
                place,
                parts: vec![table],
            }),
        }
    }
    groups.sort_by_key(|group| group.place);
    groups
}

impl Part {
    pub fn read(
        table: CellTable,
        surroundings: Surroundings,
        warnings: &mut Vec<String>,
    ) -> Result<Self> {
        Ok(Self {
            runs: record::read(&table, warnings)?,
            header: table.header,
            surroundings,
        })
    }

    /// The rows whose shares add up to the run: functions, or the loops of a list.
    fn ranked(&self) -> impl Iterator<Item = &Record> {
        let is_list = self.header.lists_only_loops();
        self.runs[0]
            .iter()
            .filter(move |record| is_list || !record.is_loop())
    }

    /// Whether its header is only `earlier`'s again, as at the top of each printed page.
    fn continues(&self, earlier: &Self) -> bool {
        if self.header != earlier.header || self.surroundings.caption.is_some() {
            return false;
        }
        let [before, after] = [earlier, self].map(|part| {
            let shares = part.ranked().filter_map(Record::share);
            shares.collect::<Vec<_>>()
        });
        let Some((last, next)) = before.last().zip(after.first()) else {
            return true;
        };
        let starts_over = next > last && before.is_sorted_by(|a, b| a >= b);
        // Shortened names repeat within a run too, but not for most of its time.
        let known: FxHashSet<_> = earlier.ranked().map(identity).collect();
        let repeated = self
            .ranked()
            .filter(|record| known.contains(&identity(record)));
        let repeats = 2.0 * repeated.filter_map(Record::share).sum::<f64>() > after.iter().sum();
        let (total, rows) = (
            before.iter().chain(&after).sum(),
            before.len() + after.len(),
        );
        // Text can be a caption or a page's footer. Only parts that make a whole show a footer.
        let is_apart = self.surroundings.follows_text
            && !self.header.lists_only_loops()
            && listing::falls_short(total, rows, 100.0);
        !(starts_over || repeats || is_apart || listing::exceeds_run(total, rows))
    }

    /// Whether it is a list of the loops of the runs that `other` is about.
    fn complements(&self, other: &Self) -> bool {
        let mut names = self.header.runs.iter().zip(&other.header.runs);
        let has_same_runs = self.runs.len() == other.runs.len()
            && names.all(|(a, b)| a == b || a.is_empty() || b.is_empty());
        if !self.header.lists_only_loops() || !has_same_runs || self.header == other.header {
            return false;
        }
        let listed: FxHashMap<_, _> = self.innermost_shares().collect();
        let mut shared = other.innermost_shares();
        shared.all(|(id, share)| {
            listed
                .get(&id)
                .is_none_or(|own| (own - share).abs() <= ROUNDING)
        })
    }

    /// Only for these loops does a coverage mean the same in every table.
    fn innermost_shares(&self) -> impl Iterator<Item = ((&str, u32), f64)> {
        let loops = self.runs[0]
            .iter()
            .filter(|r| r.node.innermost == Some(true));
        loops.filter_map(|r| Some(((&*r.node.module, r.node.loop_id?), r.share()?)))
    }
}

fn identity(record: &Record) -> (&str, Option<u32>) {
    (&record.node.name, record.node.loop_id)
}

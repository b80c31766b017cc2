//! ONE View's HTML: a single saved page, or the folder of all pages.

mod comparison;
mod html;
mod optimizer;
mod overview;

use super::damage::Damage;
use super::facts::{self, Facts};
use super::header::Scope;
use super::listing::{self, Listing};
use super::series::{self, Part, Surroundings};
use super::table::CellTable;
use super::threads::{self, ThreadName, ThreadTimes};
use super::{finish, record};
use crate::profile::{Context, Kind, Metric, Profile, RunMetric};
use crate::read::folder::Folder;
use crate::{Error, Result};
use html::Page;
pub use html::looks_like_a_page;

pub const TREE: &str = "fcts_and_loops.html";
const TOPOLOGY: &str = "topology.html";
/// In the order they are read. Comparisons and stability reports have the short names.
pub const TABLE_PAGES: [&str; 4] = [TREE, "functions.html", "loops_index.html", "loops.html"];

const CUT_AFTER_TABLE: &str = "The page is cut off, so later tables are missing, and so is the \
    full text of shortened names, source ranges and compiler options.";

pub fn are_in(folder: &Folder) -> bool {
    TABLE_PAGES.iter().any(|page| folder.has(page))
}

pub fn read_alone(text: &str) -> Result<Profile> {
    let (mut listings, mut warnings) = (Vec::new(), Vec::new());
    add_page(&mut listings, text, &mut warnings)?;
    if listings.is_empty() {
        let cut = if warnings.is_empty() {
            ""
        } else {
            "is cut off, and "
        };
        return Err(
            Error::new(format!("this page {cut}has no table of functions or loops")).advise(
                format!("Give the folder of a ONE View report, or its {TREE} or loops_index.html."),
            ),
        );
    }
    Ok(finish::profile(listings, warnings))
}

fn add_page(listings: &mut Vec<Listing>, text: &str, warnings: &mut Vec<String>) -> Result<()> {
    let page = html::parse(text)?;
    if let Some(line) = page.cut_at {
        warnings.push(format!(
            "The page is cut off, so the rows from line {line} on are missing."
        ));
    } else if page.is_cut {
        warnings.push(CUT_AFTER_TABLE.to_owned());
    }
    let is_side_by_side = |table: &html::HtmlTable| html::SIDE_BY_SIDE.contains(&&*table.id);
    let (side_by_side, others): (Vec<_>, _) = page.tables.into_iter().partition(is_side_by_side);
    if listings.is_empty() {
        let parts = profile_tables(others)
            .map(|table| Part::read(table, Surroundings::default(), warnings));
        *listings = series::listings(parts.collect::<Result<_>>()?, warnings)?;
    } else {
        for table in profile_tables(others) {
            listing::gather(listings, &table, warnings)?;
        }
    }
    comparison::add(listings, &side_by_side);
    let mut context = Context::default();
    page.lines
        .iter()
        .for_each(|line| facts::read_line(&mut context, line));
    for listing in listings {
        facts::adopt(&mut listing.run.context, &context);
    }
    Ok(())
}

fn profile_tables(tables: Vec<html::HtmlTable>) -> impl Iterator<Item = CellTable> {
    // The Optimizer's table has loops and their coverage too, but only a few.
    let is_advice = |table: &html::HtmlTable| {
        table
            .rows
            .first()
            .is_some_and(|row| row.position("Analysis").is_some())
    };
    let tables = tables.into_iter().filter(move |table| !is_advice(table));
    tables
        .filter_map(|table| CellTable::from_rows(table.rows))
        .map(|mut table| {
            // Under a listed loop, further rows are its paths.
            if table.header.lists_only_loops() {
                table
                    .rows
                    .retain(|row| row.depth.is_none_or(|depth| depth == 0));
            }
            table
        })
}

/// The functions and loops of a folder's pages.
pub fn listings(folder: &Folder, damage: &mut Damage) -> Result<Vec<Listing>> {
    let mut listings = Vec::new();
    let mut first_error = None;
    for name in TABLE_PAGES {
        let mut warnings = Vec::new();
        damage.read(folder, name, |text| {
            let outcome = add_page(&mut listings, text, &mut warnings);
            first_error = first_error
                .take()
                .or(outcome.map_err(|error| error.within(name)).err());
            (looks_like_a_page(text) && !listings.is_empty()).then_some(())
        });
        damage
            .warnings
            .extend(warnings.iter().map(|warning| format!("{name}: {warning}")));
    }
    if let Some(error) = first_error {
        return Err(error);
    }
    if listings.is_empty() {
        let name = TABLE_PAGES
            .into_iter()
            .find(|page| folder.has(page))
            .unwrap_or(TREE);
        return Err(Error::new(format!(
            "the report is unfinished: {name} has no table of functions or loops"
        ))
        .advise(
            "Run the `maqao oneview` command again and check that it ends without an error. For a \
            comparison, give the compared experiments instead: `perf-advisor advise FIRST SECOND`.",
        ));
    }
    for names in TABLE_PAGES.chunks(2) {
        if !names.iter().any(|name| folder.has(name)) {
            damage.lacks(names[0]);
        }
    }
    let tables = side_page(folder, "expert_summary.html", damage).map(|page| page.tables);
    for table in profile_tables(tables.unwrap_or_default()) {
        for records in record::read(&table, &mut Vec::new()).unwrap_or_default() {
            listings
                .iter_mut()
                .for_each(|listing| listing.annotate(&records));
        }
    }
    Ok(listings)
}

fn side_page(folder: &Folder, name: &str, damage: &mut Damage) -> Option<Page> {
    damage.read(folder, name, whole_page)
}

fn whole_page(text: &str) -> Option<Page> {
    let page = html::parse(text).ok()?;
    (looks_like_a_page(text) && !page.is_cut).then_some(page)
}

/// What `index.html` and `config.html` say about each of the `count` runs.
pub fn facts(folder: &Folder, count: usize, damage: &mut Damage) -> Vec<Facts> {
    let facts = damage.read(folder, "index.html", |text| {
        overview::facts(&whole_page(text)?)
    });
    let facts = facts.filter(|facts| facts.len() == count);
    let mut facts = facts.unwrap_or_else(|| vec![Facts::default(); count]);
    if let Some(page) = side_page(folder, "config.html", damage) {
        overview::add_configuration(&mut facts, &page);
    }
    facts
}

pub fn add_optimizer_issues(listings: &mut [Listing], folder: &Folder, damage: &mut Damage) {
    if let Some(page) = side_page(folder, "summary.html", damage) {
        optimizer::add_issues(listings, &page);
    }
}

/// Adds what an experiment has better files for.
pub fn add_overviews(listings: &mut [Listing], folder: &Folder, damage: &mut Damage) {
    if let Some(page) = side_page(folder, "env.html", damage) {
        overview::add_environment(listings, &page);
    }
    if let Some(page) = side_page(folder, TOPOLOGY, damage) {
        overview::add_thread_times(listings, &page);
    }
    let Some(pages) = folder.open("topo") else {
        return;
    };
    let is_only_run = listings.len() == 1;
    for (index, listing) in listings.iter_mut().enumerate() {
        let start = format!("run_{index}_");
        let stems = pages.files().filter_map(|name| name.strip_suffix(".html"));
        let stems = stems.filter(|stem| is_only_run || stem.starts_with(&start));
        let names: Vec<_> = stems.filter_map(ThreadName::parse).collect();
        if threads::are_most_of(&listing.run, names.len()) {
            let read = |name: ThreadName| {
                thread_times(listing, &pages, name).ok_or(name.file("topo/", ".html"))
            };
            let threads = threads::read_all(names, damage, read);
            threads::attach(&mut listing.run, threads, damage);
        }
        if listing.run.threads.is_empty() && !folder.has(TOPOLOGY) {
            damage.lacks(TOPOLOGY);
        }
    }
}

fn thread_times(listing: &Listing, pages: &Folder, name: ThreadName) -> Option<ThreadTimes> {
    let bytes = pages.read(&format!("{}.html", name.text))?;
    let (mut own, mut warnings) = (Vec::new(), Vec::new());
    add_page(
        &mut own,
        &encoding_rs::UTF_8.decode(&bytes).0,
        &mut warnings,
    )
    .ok()?;
    let mut run = own.pop().filter(|_| warnings.is_empty())?.run;
    run.complete();
    let percents = run.nodes.iter().filter_map(|node| {
        let id = match node.kind {
            Kind::Function => listing.find_function(node, None),
            Kind::Loop => listing.find_loop(node),
        };
        let share = node.metrics.get(Metric::Share).filter(|&share| share > 0.0);
        Some((id? as u32, share? as f32))
    });
    Some(ThreadTimes {
        total_seconds: run
            .metrics
            .get(RunMetric::ProfiledSeconds)
            .unwrap_or_default(),
        percents: percents.collect(),
    })
}

/// Gives each function the compiler options that the tree shows for it.
pub fn add_builds(listings: &mut [Listing], folder: &Folder, damage: &mut Damage) {
    let tables = side_page(folder, TREE, damage).map(|page| page.tables);
    for table in profile_tables(tables.unwrap_or_default()) {
        let records = record::read(&table, &mut Vec::new()).unwrap_or_default();
        for record in records
            .into_iter()
            .take(1)
            .flatten()
            .filter(|record| record.node.build.is_some())
        {
            let node = record.into_node(Scope::Exclusive);
            for listing in listings.iter_mut() {
                if let Some(id) = listing.only_function(&node) {
                    listing.run.nodes[id].build = node.build.clone();
                }
            }
        }
    }
}

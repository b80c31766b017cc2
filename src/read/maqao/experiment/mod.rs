//! An experiment as it lies on disk. LProf's CSV files are unrounded and unfiltered, so they come
//! first; the pages stand in for whatever is missing.

mod builds;
mod callchains;
mod cqa;
mod data;
mod hierarchy;
mod layout;
mod settings;
mod thread_tables;

use std::sync::Arc;

use super::damage::{Damage, whole_csv};
use super::delimited::{self, Separator};
use super::facts::{self, Facts};
use super::finish::{self, PROGRAM_ALIAS};
use super::listing::{self, Listing};
use super::table::CellTable;
use super::{label, page, paste};
use crate::profile::{Kind, Metric, NodeId, Profile, Run, RunMetric};
use crate::read::folder::Folder;
use crate::{Error, Result};
pub use layout::may_be_read;
use layout::{FUNCTIONS, Layout, RunFolders};

/// `None` when there is no report at or under `top`.
pub fn read(top: Folder) -> Option<Result<Profile>> {
    Some(Layout::find(top)?.and_then(|layout| read_layout(&layout)))
}

/// One run as LProf's tables give it.
struct Tables {
    listing: Listing,
    /// Whether every function's row was read.
    is_whole: bool,
}

fn read_layout(layout: &Layout) -> Result<Profile> {
    let mut damage = Damage::default();
    let (mut listings, function_rows) = base_listings(layout, &mut damage)?;
    if let Some(folder) = layout.analysis("hierarchy") {
        hierarchy::add(&mut listings, &folder, &mut damage);
    }
    let page_facts = match &layout.pages {
        Some(pages) => page::facts(pages, listings.len(), &mut damage),
        None => vec![Facts::default(); listings.len()],
    };
    let mut all_facts = Vec::new();
    for (index, (listing, of_pages)) in listings.iter_mut().zip(page_facts).enumerate() {
        let of_files = layout
            .runs
            .get(index)
            .map(|folders| settings::facts(folders, &mut damage));
        let of_files = of_files.unwrap_or_default();
        of_pages.apply(&mut listing.run);
        of_files.apply(&mut listing.run);
        let has_merged_pages = layout.has_merged_pages();
        // The page's figures are rounded, but only they are about all repetitions.
        if has_merged_pages {
            of_pages.apply(&mut listing.run);
        }
        let facts = of_files.or(&of_pages);
        if !has_merged_pages {
            check_loops(&listing.run, &facts, &mut damage);
        }
        all_facts.push(facts);
    }
    add_workloads(&mut listings, &all_facts, layout);
    for ((listing, folders), rows) in listings.iter_mut().zip(&layout.runs).zip(&function_rows) {
        add_run_files(listing, folders, rows.as_deref(), &mut damage);
    }
    add_analyses(&mut listings, layout, &mut damage);
    for (listing, facts) in listings.iter_mut().zip(&all_facts) {
        if listing.run.nodes.iter().all(|node| node.build.is_none()) {
            facts.apply_module_builds(&mut listing.run);
        }
        if !layout.runs.is_empty() {
            name_the_program(&mut listing.run);
        }
    }
    if layout.is_stability_report() {
        add_variation(&mut listings);
    }
    Ok(finish::profile(listings, damage.into_warnings()))
}

/// The node of each row of a run's `lprof_functions.csv`, if all rows are known.
type FunctionRows = Option<Vec<Option<NodeId>>>;

/// The functions and loops of each run. The pages of a stability report merge its repetitions
/// into one run, which then takes its threads and stacks from the first.
fn base_listings(
    layout: &Layout,
    damage: &mut Damage,
) -> Result<(Vec<Listing>, Vec<FunctionRows>)> {
    let merges_runs = layout.has_merged_pages();
    let wanted = layout
        .runs
        .iter()
        .take(if merges_runs { 1 } else { usize::MAX });
    let tables: Vec<_> = wanted.map(|folders| read_tables(folders, damage)).collect();
    let are_enough = !merges_runs && !tables.is_empty() && tables.iter().all(|run| run.is_whole);
    let has_rows = tables.iter().any(|run| !run.listing.run.nodes.is_empty());
    match layout
        .pages
        .as_ref()
        .filter(|_| !are_enough)
        .map(|pages| page::listings(pages, damage))
    {
        Some(Ok(mut listings)) => {
            let rows = tables
                .iter()
                .zip(&mut listings)
                .map(|(tables, listing)| tables.match_up(listing));
            let rows = rows.collect();
            Ok((listings, rows))
        }
        Some(Err(error)) if !has_rows => Err(error),
        None if tables.is_empty() => Err(Error::new(format!(
            "the experiment has no profile: MAQAO stopped before it wrote {FUNCTIONS} or RESULTS"
        ))
        .advise(
            "See logs/log.txt, check that the program runs to its end, then profile it again: \
            `maqao oneview -R1 xp=DIRECTORY --replace -- PROGRAM ARGUMENTS`.",
        )),
        None if !has_rows => Err(Error::new(format!(
            "{FUNCTIONS} lists no function, or is damaged"
        ))
        .advise("Profile a run that lasts several seconds, or copy the experiment again.")),
        _ => Ok(tables.into_iter().map(Tables::with_function_rows).unzip()),
    }
}

impl Tables {
    /// Finds these functions among those of the pages, which lack their source regions.
    fn match_up(&self, pages: &mut Listing) -> FunctionRows {
        let rows = self.listing.run.nodes[..self.listing.function_rows]
            .iter()
            .map(|node| {
                let id = (self.listing.only_function(node)).and(pages.only_function(node))?;
                pages.run.nodes[id].lines.clone_from(&node.lines);
                Some(id)
            });
        Some(rows.collect()).filter(|_| self.is_whole)
    }

    fn with_function_rows(self) -> (Listing, FunctionRows) {
        let rows = (0..self.listing.function_rows).map(Some).collect();
        (self.listing, self.is_whole.then_some(rows))
    }
}

fn read_tables(folders: &RunFolders, damage: &mut Damage) -> Tables {
    let lprof = &folders.lprof;
    let categories = damage.read(lprof, "lprof_functions_cats_headers.csv", |text| {
        let rows = whole_csv(text).filter(|_| text.contains("(%)"))?;
        Some(rows[0].texts().map(label::category_titled).collect())
    });
    let mut listings = vec![Listing::default()];
    let mut dropped = Vec::new();
    if !lprof.has(FUNCTIONS) {
        damage.note(FUNCTIONS);
    }
    let is_whole = damage.read(lprof, FUNCTIONS, |text| {
        let text = Some(text).filter(|text| !delimited::is_too_large(text))?;
        let mut table = paste::separated_table(text, 1, Separator::SEMICOLON)?;
        table.categories = categories.unwrap_or(table.categories);
        listing::gather(&mut listings, &table, &mut dropped).ok()?;
        Some(dropped.is_empty())
    });
    damage.warnings.extend(
        dropped
            .iter()
            .map(|warning| format!("{FUNCTIONS}: {warning}")),
    );
    if is_whole.is_none() {
        // Rows that add up to more than the run were gathered before they were refused.
        listings = vec![Listing::default()];
    } else {
        // Of a file that is cut off, the missing loops would seem to have had no samples.
        damage.read(lprof, "lprof_loops.csv", |text| {
            whole_csv(text)?;
            let table: CellTable = paste::separated_table(text, 1, Separator::SEMICOLON)?;
            listing::gather(&mut listings, &table, &mut Vec::new()).ok()
        });
    }
    let mut listing = listings.swap_remove(0);
    listing.run.label = format!("run_{}", folders.index);
    listing.run.context.is_one_thread = false;
    Tables {
        listing,
        is_whole: is_whole == Some(true),
    }
}

fn add_run_files(
    listing: &mut Listing,
    folders: &RunFolders,
    function_rows: Option<&[Option<NodeId>]>,
    damage: &mut Damage,
) {
    settings::add_environment(&mut listing.run, folders);
    settings::add_thread_times(&mut listing.run, folders, damage);
    settings::add_expert_metrics(listing, folders, damage);
    settings::add_optimizer_issues(listing, folders, damage);
    thread_tables::add(listing, &folders.lprof, damage);
    if let (Some(rows), Some(folder)) = (function_rows, folders.lprof.open("callchains")) {
        callchains::add(&mut listing.run, rows, &folder, damage);
    }
}

fn add_analyses(listings: &mut [Listing], layout: &Layout, damage: &mut Damage) {
    if let Some(folder) = layout.analysis("cqa") {
        cqa::add(listings, &folder, damage);
    }
    let builds = layout
        .analysis("sources")
        .and_then(|folder| builds::add(listings, &folder, damage));
    let Some(pages) = &layout.pages else { return };
    if layout.runs.is_empty() {
        page::add_overviews(listings, pages, damage);
    } else if builds.is_none() {
        page::add_builds(listings, pages, damage);
    }
    if layout
        .runs
        .iter()
        .all(|run| run.holding(settings::OPTIMIZER).is_none())
    {
        page::add_optimizer_issues(listings, pages, damage);
    }
}

/// The files of the oldest versions call the executable `binary`, though its name is known.
fn name_the_program(run: &mut Run) {
    let Some(program) = run.context.program.as_deref().map(Arc::<str>::from) else {
        return;
    };
    let of_nodes = run.nodes.iter_mut().map(|node| &mut node.module);
    let modules = of_nodes.chain(run.frames.iter_mut().map(|frame| &mut frame.module));
    for module in modules.filter(|module| &***module == PROGRAM_ALIAS) {
        *module = program.clone();
    }
}

/// Says how the work of the runs compares.
fn add_workloads(listings: &mut [Listing], facts: &[Facts], layout: &Layout) {
    let is_weak_scaling = if listings.len() > 1 {
        layout.is_weak_scaling()
    } else {
        Some(false)
    };
    for (listing, own) in listings.iter_mut().zip(facts) {
        let context = &mut listing.run.context;
        context.is_weak_scaling = is_weak_scaling == Some(true);
        context.has_unknown_scaling = is_weak_scaling.is_none();
        context.has_other_input = own.has_other_input_than(&facts[0]) == Some(true);
    }
}

/// A table of loops that is missing, or cut between two rows, shows only in its sum.
fn check_loops(run: &Run, facts: &Facts, damage: &mut Damage) {
    let shares = run
        .nodes_of(Kind::Loop)
        .filter_map(|node| node.metrics.get(Metric::SelfShare));
    let (listed, rows) = shares.fold((0.0, 0), |(sum, rows), share| (sum + share, rows + 1));
    if let Some(all) = facts
        .share_in_loops()
        .filter(|&all| listing::falls_short(listed, rows, all))
    {
        damage.warnings.push(format!(
            "Loops take {all:.0}% of the time but those listed only {listed:.0}%, so their table is filtered, cut off or missing."
        ));
    }
}

/// Without its pages, the repetitions of a stability report are runs of their own.
fn add_variation(listings: &mut [Listing]) {
    let times = listings
        .iter()
        .filter_map(|listing| listing.run.metrics.get(RunMetric::WallSeconds));
    let mut times: Vec<_> = times.collect();
    times.sort_by(f64::total_cmp);
    if let [fastest, .., slowest] = times[..] {
        let variation = facts::variation(fastest, times[times.len() / 2], slowest);
        listings
            .iter_mut()
            .for_each(|listing| listing.run.metrics.fill(RunMetric::Variation, variation));
    }
}

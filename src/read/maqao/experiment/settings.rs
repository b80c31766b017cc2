//! The files of one run that are not LProf's tables: metrics, machine, environment and advice.

use serde_json::Value;

use super::layout::RunFolders;
use super::{data, thread_tables};
use crate::profile::{Note, Run, RunMetric};
use crate::read::maqao::damage::{Damage, whole_csv};
use crate::read::maqao::facts::{self, Facts};
use crate::read::maqao::listing::Listing;
use crate::read::maqao::number::number;
use crate::read::maqao::record;
use crate::read::maqao::table::CellTable;

pub const OPTIMIZER: &str = "summary_2.json";

pub fn facts(folders: &RunFolders, damage: &mut Damage) -> Facts {
    let mut facts = Facts::default();
    for file in ["global_metrics.csv", "local_vars.csv"] {
        let rows = folders
            .holding(file)
            .and_then(|folder| damage.read(folder, file, whole_csv));
        let Some([titles, rows @ ..]) = rows.as_deref() else {
            continue;
        };
        match (titles.position("value"), rows) {
            (Some(column), _) => rows
                .iter()
                .for_each(|row| facts.add(row.text(0), row.text(column))),
            (None, [values]) => titles
                .texts()
                .zip(values.texts())
                .for_each(|(k, v)| facts.add(k, v)),
            (None, _) => damage.note(file),
        }
    }
    let file = "global_metrics.lua";
    let report = folders
        .holding(file)
        .and_then(|folder| data::read(folder, file, damage));
    let metrics = report
        .as_ref()
        .and_then(|report| report["_report"]["metrics"].as_object());
    for (key, value) in metrics.into_iter().flatten() {
        facts.add(key, value.as_str().unwrap_or(&value.to_string()));
    }
    if let Some(folder) = folders.holding("local_vars.txt") {
        damage.read(folder, "local_vars.txt", |text| {
            let lines = text
                .lines()
                .filter_map(|line| line.strip_prefix("oneview.local_vars."));
            for (key, value) in lines.filter_map(|line| line.split_once(" = ")) {
                facts.add(key, value.trim().trim_matches('"'));
            }
            text.contains("oneview.local_vars").then_some(())
        });
    }
    // The experiment's own `config` is a template, which the command line overrides.
    let config = folders
        .own
        .as_ref()
        .and_then(|folder| data::read(folder, &data::file_named(folder, "config")?, damage));
    let settings = config
        .as_ref()
        .and_then(|file| file.get("config").unwrap_or(file).as_object());
    for (key, value) in settings.into_iter().flatten() {
        facts.add_setting(key, value.as_str().unwrap_or(&value.to_string()));
    }
    facts
}

/// Every process has a file of its environment, and the variables that matter are the same in all.
pub fn add_environment(run: &mut Run, folders: &RunFolders) {
    let bytes = folders
        .settings
        .iter()
        .find_map(|folder| folder.read(folder.files().find(|name| name.starts_with("env_"))?));
    let bytes = bytes.unwrap_or_default();
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    // The last line of a file that is cut off has only the start of its value.
    let lines = text
        .split_inclusive('\n')
        .filter(|line| line.ends_with('\n'));
    for (name, value) in lines.filter_map(|line| line.split_once('=')) {
        run.context.environment.offer(name, value);
    }
}

pub fn add_thread_times(run: &mut Run, folders: &RunFolders, damage: &mut Damage) {
    let stated = run.metrics.get(RunMetric::Threads).unwrap_or_default();
    let threads = (stated as usize).max(thread_tables::names(&folders.lprof).len());
    let seconds = damage.read(&folders.lprof, "lprof_categorization.csv", |text| {
        let rows = whole_csv(text)?;
        let (thread, time) = (rows[0].position("Thread")?, rows[0].position("Time (s)")?);
        // With several hardware events, each has its own rows.
        let event = rows[0].position("Metric");
        let of_threads = rows[1..].iter().filter(|row| {
            row.text(thread) != "_ALL" && event.is_none_or(|at| row.text(at) == rows[1].text(at))
        });
        let seconds = Vec::from_iter(of_threads.filter_map(|row| number(row.text(time))));
        // A file that is cut between two rows shows it only by their number.
        (seconds.len() >= threads).then_some(seconds)
    });
    facts::apply_thread_times(run, &seconds.unwrap_or_default());
}

pub fn add_expert_metrics(listing: &mut Listing, folders: &RunFolders, damage: &mut Damage) {
    let file = "expert_loops.csv";
    let read =
        |text: &str| record::read(&CellTable::from_rows(whole_csv(text)?)?, &mut Vec::new()).ok();
    let runs = folders
        .holding(file)
        .and_then(|folder| damage.read(folder, file, read));
    for records in runs.unwrap_or_default() {
        listing.annotate(&records);
    }
}

pub fn add_optimizer_issues(listing: &mut Listing, folders: &RunFolders, damage: &mut Damage) {
    fn items(list: &Value) -> &[Value] {
        list.as_array().map_or(&[], Vec::as_slice)
    }
    let summary = folders
        .holding(OPTIMIZER)
        .and_then(|folder| data::read(folder, OPTIMIZER, damage));
    for entry in items(&summary.unwrap_or_default()["report"]) {
        let key = entry["module"].as_str().zip(entry["id"].as_u64());
        let Some(node) = key.and_then(|(module, id)| listing.loop_mut(module, id.try_into().ok()?))
        else {
            continue;
        };
        let issues = items(&entry["issues"])
            .iter()
            .flat_map(|group| items(&group["issues"]));
        for code in issues.filter_map(|issue| issue["code"].as_str()) {
            node.note(Note::MaqaoIssue, code);
        }
    }
}

//! Finds the names and patterns in a project's rules and settings that match nothing. Each would pass a gate in silence.

mod existence;
mod settings;

use std::cell::OnceCell;
use std::sync::Arc;

pub use settings::in_settings;

use crate::engine::{Row, Table};
use crate::expr::{Mention, Mentioned};
use crate::profile::{Language, Metric};
use crate::rule::Rule;
use crate::wording::code;

/// A hint costs a comparison with each of these, and a rule is seldom about a colder function.
const MOST_HINTS: usize = 500;
/// A rule on a function's own code misses too much if more than this part of its time is in inlined copies.
const INLINED_PART: f64 = 0.1;

/// The functions and files of a run.
pub struct Names<'a> {
    table: &'a Table<'a>,
    /// In lower case, and as they are.
    hints: OnceCell<Vec<(String, &'a str)>>,
}

/// Why what a rule names is not there, in Markdown.
pub struct Absence {
    pub text: String,
    /// Whether it looks like a mistake in the rule.
    is_slip: bool,
}

impl<'a> Names<'a> {
    pub fn of(table: &'a Table<'a>) -> Self {
        Self {
            table,
            hints: OnceCell::new(),
        }
    }

    pub fn absence(&self, mention: Mention) -> Option<Absence> {
        let (table, test, typed) = (self.table, mention.test, code(mention.test.text()));
        let (text, is_slip) = match mention.of {
            Mentioned::File if test.text().contains('/') => (
                format!("{typed} cannot match `file`, which has no folders. Test `path` instead."),
                true,
            ),
            Mentioned::File => return None,
            Mentioned::Family
                if table.catalogue.ids.iter().any(|id| test.holds(id)) || test.holds("") =>
            {
                return None;
            }
            Mentioned::Family => (format!("No family matches {typed}."), true),
            Mentioned::Module => {
                let of_frames = table.run.frames.iter().map(|frame| &frame.module);
                let mut modules = table
                    .run
                    .nodes
                    .iter()
                    .map(|node| &node.module)
                    .chain(of_frames);
                if modules.any(|module| test.holds(module)) {
                    return None;
                }
                (
                    format!("No program or library of this run matches {typed}."),
                    false,
                )
            }
            Mentioned::Path | Mentioned::LoopsPath | Mentioned::CallersPath => {
                let files = || table.sources.files().map(|(_, shown)| shown);
                let has_sources = files().any(|shown| Language::of_file(&shown).is_some());
                let is_there = |row| table.path(row).is_some_and(|path| test.holds(&path));
                if has_sources && !files().any(|shown| test.holds(&shown)) {
                    let form = "A `path` starts at the top of the repository, and `matches` takes a regular expression, as in `'^src/physics/'`.";
                    (format!("No source file matches {typed}. {form}"), true)
                } else if mention.of == Mentioned::LoopsPath && !table.loops.iter().any(is_there) {
                    (format!("The report shows no loop in {typed}."), false)
                } else {
                    return None;
                }
            }
            _ if table.names_of(mention).next().is_none() => {
                let hint = self.hint(test.text()).unwrap_or_default();
                let text = format!("No function of this run matches {typed}.{hint}");
                (text, !hint.is_empty())
            }
            Mentioned::Loops if !table.loops.iter().any(|row| self.means(mention, row)) => {
                let remedy = "If it was inlined, select its loops by their file, as in `loops where path == 'src/axpy.h'`.";
                (
                    format!("The report shows no loop in {typed}. {remedy}"),
                    false,
                )
            }
            _ => return None,
        };
        Some(Absence { text, is_slip })
    }

    /// Why the rule cannot measure a function although it ran, in Markdown.
    pub fn out_of_reach(&self, rule: &Rule, mention: Mention) -> Option<String> {
        let (table, typed) = (self.table, code(mention.test.text()));
        let rows = match mention.of {
            Mentioned::Function if rule.counts_callees => table.all_functions(),
            Mentioned::Function => table.functions.clone(),
            Mentioned::Loops => table.loops.clone(),
            _ => return None,
        };
        let named = Vec::from_iter(rows.iter().filter(|row| self.means(mention, row)).cloned());
        let sees_inlined = rule.counts_callees && mention.of == Mentioned::Function;
        let (inlined, apart) = (
            self.inlined_share(mention),
            table.metric(&named, Metric::Share),
        );
        if !sees_inlined && inlined > INLINED_PART * (inlined + apart.unwrap_or_default()) {
            return Some(format!(
                "{typed} was inlined, so its time and its loops go to its caller. Test its `inclusive_share`, or select its loops by their `path`."
            ));
        }
        if named.is_empty() {
            let has_run = table.names_of(mention).next().is_some();
            return (has_run && rule.forbids() && !sees_inlined).then(|| {
                format!("{typed} has time only in what it calls, so the rule does not see it. Test its `inclusive_share`.")
            });
        }
        (!(rule.forbids() && mention.of == Mentioned::Function)
            && named.iter().all(|row| table.is_excluded_from(rule, row)))
        .then(|| format!("The settings exclude {typed} from all findings."))
    }

    fn means(&self, mention: Mention, row: &Row) -> bool {
        mention.holds(&self.table.node(row).name, &self.table.name(row))
    }

    /// The time of a function's copies in functions of other names.
    fn inlined_share(&self, mention: Mention) -> f64 {
        let is_it = |name: &Arc<str>| mention.holds(name, &self.table.short_name(name));
        let nodes = self
            .table
            .run
            .nodes
            .iter()
            .filter(|node| !node.inlined.is_empty());
        let chains = nodes
            .filter(|node| !is_it(&node.name))
            .flat_map(|node| &node.inlined);
        chains
            .filter(|(names, _)| names.iter().any(is_it))
            .map(|(_, share)| share)
            .sum()
    }

    /// The families that a required rule reads, and that match nothing.
    pub fn empty_families(&self, rule: &Rule) -> impl Iterator<Item = String> {
        let compared = rule
            .watched()
            .into_iter()
            .filter(|it| it.of == Mentioned::Family);
        let ids = self.table.catalogue.ids.iter();
        let compared =
            compared.filter_map(move |it| ids.clone().rposition(|id| it.test.text() == id));
        let families = rule.watched_families().into_iter().chain(compared);
        families.filter_map(|family| self.emptiness(family, rule.forbids()))
    }

    /// A function that is merely absent is no news, since a rule may forbid it.
    pub fn slips_in(&self, rule: &Rule) -> Vec<String> {
        let (table, mentions) = (self.table, rule.mentions());
        let tests_own_path =
            mentions.iter().any(|it| it.of == Mentioned::Path) && !rule.reads_callers();
        let slip = |mention: Mention| {
            let is_sampled = |row| self.means(mention, row);
            if mention.of == Mentioned::Function && table.functions.iter().any(is_sampled) {
                let is_own = |row| table.is_own(row) && is_sampled(row);
                return (tests_own_path && !table.functions.iter().any(is_own)).then(|| {
                    let typed = code(mention.test.text());
                    format!("{typed} is library code, which has no `path`. Test the `path` of its `callers`.")
                });
            }
            match self.absence(mention) {
                Some(_) if rule.is_budget() && self.is_unsampled(mention) => Some(format!(
                    "{} is in the program but got no samples, so it counts as taking no time.",
                    code(mention.test.text())
                )),
                Some(absence) => absence.is_slip.then_some(absence.text),
                None => (mention.of == Mentioned::Function && !rule.counts_callees).then(|| {
                    format!(
                        "{} was inlined, or has time only in what it calls, so the rule does not see it. Test its `inclusive_share`.",
                        code(mention.test.text())
                    )
                }),
            }
        };
        let slips = mentions.into_iter().filter_map(slip);
        Vec::from_iter(slips.map(|text| format!("In the rule {}: {text}", code(&rule.id))))
    }

    fn hint(&self, typed: &str) -> Option<String> {
        let hints = self.hints.get_or_init(|| {
            // Those that only call others come last, and are what rules on callers name.
            let names = Vec::from_iter(self.table.function_names());
            let (hottest, rest) = names.split_at(names.len().min(MOST_HINTS));
            let names = hottest.iter().chain(rest.iter().rev().take(MOST_HINTS));
            names.map(|name| (name.to_lowercase(), *name)).collect()
        });
        did_you_mean(typed, hints.iter().map(|(lower, name)| (&**lower, *name)))
    }
}

/// A sentence with the name that differs from a name or pattern only by its case, its namespace or a slip.
/// Each of `names` is given in lower case too.
fn did_you_mean<'a>(
    typed: &str,
    names: impl Iterator<Item = (&'a str, &'a str)>,
) -> Option<String> {
    let whole = typed
        .trim_start_matches('^')
        .trim_end_matches(['$', '(', ')', '\\']);
    let stem = whole.trim_end_matches(['.', '*']).to_lowercase();
    let is_prefix = whole.ends_with('*');
    // One slip makes another word of a short name: `powf`, `logf`.
    let slips = stem.len().saturating_sub(1).min(8) / 4;
    let distance = |(lower, name): (&str, &'a str)| {
        let forms = [lower, lower.rsplit(':').next().unwrap_or_default()];
        let distances = forms.into_iter().filter_map(|form| {
            let form = if is_prefix {
                form.get(..stem.len())?
            } else {
                form.trim_end_matches('_')
            };
            (form.len().abs_diff(stem.len()) <= slips).then(|| strsim::osa_distance(form, &stem))
        });
        Some((distances.min()?, name))
    };
    let (distance, name) = names.filter_map(distance).min()?;
    (distance <= slips && !stem.is_empty()).then(|| format!(" Did you mean {}?", code(name)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hint_is_given_for_a_slip_and_not_for_another_word() {
        let names = ["grid::halo_exchange", "solve_", "powf", "pool_allocate"];
        let hint = |typed| did_you_mean(typed, names.into_iter().map(|name| (name, name)));
        for (typed, meant) in [
            ("^halo_exchange$", "grid::halo_exchange"),
            ("halo_exhcange", "grid::halo_exchange"),
            ("Solve", "solve_"),
            ("pol_alloc.*", "pool_allocate"),
        ] {
            assert_eq!(hint(typed), Some(format!(" Did you mean `{meant}`?")));
        }
        for typed in ["logf", "halo_pack", "", "^$", "é*"] {
            assert_eq!(hint(typed), None, "{typed}");
        }
    }
}

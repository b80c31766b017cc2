//! Times the product beside its peers: `cargo bench --bench speed [-- GROUP]`.
//!
//! Compare the figures of one run with each other; another machine or load gives other times.

mod forms;
mod job;
mod maqao;
mod measure;
mod output;
mod pasted;
mod perf;
mod record;
mod rules;
mod source;

/// Each group prints its own rows.
const GROUPS: &[(&str, fn())] = &[
    ("pasted", pasted::run),
    ("folder", pasted::run_in_large_folder),
    ("forms", forms::run),
    ("job", job::run),
    ("maqao", maqao::run),
    ("output", output::run),
    ("perf", perf::run),
    ("dwarf", perf::run_dwarf),
    ("long", perf::run_long),
    ("record", record::run),
    ("rules", rules::run),
    ("source", source::run),
];

fn main() {
    let wanted: Vec<_> = std::env::args()
        .skip(1)
        .filter(|word| !word.starts_with('-'))
        .collect();
    for (name, run) in GROUPS
        .iter()
        .filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|word| word == name))
    {
        println!(
            "\n### {name}\n\n| Case | Time | To earlier build | Peak memory | Note |\n|---|--:|--:|--:|---|"
        );
        run();
    }
}

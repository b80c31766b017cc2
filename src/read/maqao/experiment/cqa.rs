//! CQA's static analysis of each loop: a row of counts, and a text with the loop's instructions.

use std::collections::BTreeSet;

use memchr::memmem;

use super::data;
use crate::profile::{Metric, Node, Note, RunMetric};
use crate::read::folder::Folder;
use crate::read::maqao::damage::{Damage, whole_csv};
use crate::read::maqao::listing::Listing;
use crate::read::maqao::number::number;
use crate::read::maqao::table::CellRow;

/// A text can take half a megabyte, so those of loops too cold for any advice are not read.
const LEAST_SHARE_FOR_TEXT: f64 = 0.2;

const COUNTS: [(Metric, &str); 12] = [
    (Metric::VectorizationRatio, "packed ratio all"),
    (Metric::VectorLengthUse, "vec eff ratio all"),
    (Metric::Paths, "nb paths"),
    (Metric::Instructions, "nb instructions"),
    (Metric::Stride0, "stride_0"),
    (Metric::Stride1, "stride_1"),
    (Metric::StrideN, "stride_n"),
    (Metric::StrideUnknown, "stride_unknown"),
    (Metric::StrideIndirect, "stride_indirect"),
    (Metric::Calls, "CALL count"),
    (Metric::FpOperations, "nb total FP operations"),
    (Metric::IntegerDivisions, "Nb scalar IOP: div"),
];

/// The title of the count of operations, and the start of those of the instructions.
const OPERATIONS: [(Metric, &str, &str); 3] = [
    (Metric::Fmas, "Nb_FLOP_fma", "Nb_insn_FMA"),
    (Metric::FpDivisions, "Nb_FLOP_div", "Nb_insn_DIV"),
    (Metric::SquareRoots, "Nb_FLOP_sqrt", "Nb_insn_SQRT"),
];

const CYCLES_IF: [(Metric, &str); 3] = [
    (Metric::SpeedupIfNoScalarInteger, "cycles L1 if clean"),
    (
        Metric::SpeedupIfFpVectorized,
        "cycles L1 if FP arith vectorized",
    ),
    (
        Metric::SpeedupIfFullyVectorized,
        "cycles L1 if fully vectorized",
    ),
];

pub fn add(listings: &mut [Listing], folder: &Folder, damage: &mut Damage) {
    let context =
        data::file_named(folder, "cqa_context").and_then(|file| data::read(folder, &file, damage));
    let vector_bytes =
        context.and_then(|context| context["_cqa_uarch_const"]["vector size in bytes"].as_f64());
    let mut sampled = BTreeSet::new();
    let mut hot = BTreeSet::new();
    for Listing { run, loops, .. } in listings.iter_mut() {
        run.metrics
            .fill(RunMetric::VectorBits, vector_bytes.map(|bytes| 8.0 * bytes));
        for (key, &id) in loops.iter() {
            let share = run.nodes[id]
                .metrics
                .get(Metric::SelfShare)
                .unwrap_or_default();
            sampled.extend((share > 0.0).then(|| key.clone()));
            hot.extend((share >= LEAST_SHARE_FOR_TEXT).then(|| key.clone()));
        }
    }
    for key @ (module, id) in &sampled {
        let mut found = Node::default();
        let text_file = data::file_named(folder, &format!("{module}_{id}_text"));
        if let Some(file) = text_file.filter(|_| hot.contains(key)) {
            damage.read(folder, &file, |text| read_text(&mut found, text));
        }
        damage.read(folder, &format!("{module}_{id}_cqa.csv"), |text| {
            read_counts(&mut found, text)
        });
        for node in listings
            .iter_mut()
            .filter_map(|listing| listing.loop_mut(module, *id))
        {
            found
                .metrics
                .iter()
                .for_each(|(metric, value)| node.metrics.fill(metric, value));
            found
                .notes
                .iter()
                .for_each(|(kind, text)| node.note(*kind, text));
        }
    }
}

/// The file has a row for each path through the loop, and last their average.
fn read_counts(node: &mut Node, text: &str) -> Option<()> {
    // The row of a loop that CQA could not analyse stops short.
    let was_skipped = || text.contains(";false;") && text.ends_with("NA;");
    let Some(rows) = whole_csv(text) else {
        return was_skipped().then_some(());
    };
    let (titles, rows) = rows.split_first()?;
    titles.position("nb paths")?;
    let is_average = |row: &&CellRow| {
        titles
            .position("path ID")
            .is_some_and(|at| row.text(at) == "AVG")
    };
    let Some(average) = rows.iter().find(is_average).or(rows.last()) else {
        return Some(());
    };
    let cell = |title: &str| Some(average.text(titles.position(title)?));
    let value = |title: &str| number(cell(title)?).filter(|&value| value >= 0.0);
    for (metric, title) in COUNTS {
        // The listing can have counted more: `CALL count` has each callee only once.
        let counts = value(title).into_iter().chain(node.metrics.get(metric));
        node.metrics.set(metric, counts.reduce(f64::max));
    }
    for (metric, operations, start) in OPERATIONS {
        let kinds = titles.texts().filter(|title| title.starts_with(start));
        let count: f64 = kinds.filter_map(value).sum();
        // Only instructions of x86 are counted.
        let is_known = count > 0.0 || value(operations) == Some(0.0);
        node.metrics.fill(metric, is_known.then_some(count));
    }
    for (metric, title) in CYCLES_IF {
        let cycles = value("cycles L1")
            .filter(|&cycles| cycles > 0.0)
            .zip(value(title));
        node.metrics
            .fill(metric, cycles.map(|(now, at_best)| now / at_best));
    }
    let gathers =
        ["XMM", "YMM", "ZMM"].map(|size| value(&format!("Nb_insn_GATHER/SCATTER_{size}")));
    node.metrics.fill(
        Metric::Gathers,
        gathers.into_iter().flatten().reduce(|a, b| a + b),
    );
    if value("packed ratio all").is_some_and(|ratio| ratio > 0.0) {
        let widths = [(512, "zmm"), (256, "ymm"), (128, "xmm")];
        let widest = widths.into_iter().find(|(bits, register)| {
            let uses = [
                format!("used {register} registers"),
                format!("Nb_{bits}_bits_loads"),
                format!("Nb_{bits}_bits_stores"),
            ];
            uses.iter()
                .any(|title| value(title).is_some_and(|count| count > 0.0))
        });
        node.metrics
            .fill(Metric::VectorBits, widest.map(|(bits, _)| f64::from(bits)));
    }
    let bottleneck = cell("bottlenecks").map(|units| units.trim_end_matches([',', ' ']));
    if let Some(units) = bottleneck.filter(|units| !matches!(*units, "" | "NA")) {
        node.note(Note::Bottleneck, units);
    }
    Some(())
}

/// Searches the Lua or JSON text for two kinds of string, which is far quicker than parsing it.
fn read_text(node: &mut Node, text: &str) -> Option<()> {
    text.trim_end().strip_suffix('}')?;
    let strings = |start: &'static str| {
        let found = memmem::find_iter(text.as_bytes(), start);
        found
            .filter_map(|at| text[at + 1..].split('"').next())
            .map(|string| string.split("\\n"))
    };
    for line in strings("\"Calling (and then returning from)").flatten() {
        let callee = line
            .strip_prefix(" - ")
            .and_then(|item| item.rsplit_once(": "));
        if let Some((name, _)) = callee.filter(|(name, _)| *name != "unknown") {
            node.note(Note::Callee, name.trim_end_matches("@plt"));
        }
    }
    // Each path has a listing, and the one with most of a kind of instruction counts.
    for listing in strings("\"In the binary file, the address of the loop is") {
        let instructions: Vec<_> = listing
            .filter_map(|row| Some(row.split_once('|')?.0))
            .collect();
        for (metric, is_one) in INSTRUCTIONS.iter().filter(|_| !instructions.is_empty()) {
            let count = instructions
                .iter()
                .filter(|instruction| is_one(instruction))
                .count() as f64;
            let most = node.metrics.get(*metric).unwrap_or_default().max(count);
            node.metrics.set(*metric, most);
        }
    }
    Some(())
}

type InstructionTest = fn(&str) -> bool;

const INSTRUCTIONS: [(Metric, InstructionTest); 7] = [
    (Metric::Calls, is_call),
    (Metric::Fmas, is_fused_multiply_add),
    (Metric::FpDivisions, is_fp_division),
    (Metric::SquareRoots, is_square_root),
    (Metric::Atomics, is_atomic),
    (Metric::CompareAndSwaps, is_compare_and_swap),
    (Metric::IntegerDivisions, is_integer_division),
];

fn mnemonic(instruction: &str) -> &str {
    let instruction = instruction.trim_start_matches("LOCK ");
    instruction.split(' ').next().unwrap_or_default()
}

/// The `V` of an AVX encoding does not count.
fn is_among(instruction: &str, starts: &[&str]) -> bool {
    let name = mnemonic(instruction).trim_start_matches('V');
    starts.iter().any(|start| name.starts_with(start))
}

fn is_call(instruction: &str) -> bool {
    mnemonic(instruction) == "BL" || is_among(instruction, &["CALL", "BLR"])
}

fn is_fused_multiply_add(instruction: &str) -> bool {
    let starts = [
        "FMAD", "FMSUB", "FMSB", "FMLA", "FMLS", "FNMAD", "FNMS", "FNML",
    ];
    is_among(instruction, &starts)
}

fn is_fp_division(instruction: &str) -> bool {
    is_among(instruction, &["DIVS", "DIVP", "FDIV"])
}

fn is_square_root(instruction: &str) -> bool {
    is_among(instruction, &["SQRT", "FSQRT"])
}

fn is_compare_and_swap(instruction: &str) -> bool {
    is_among(
        instruction,
        &["CMPXCHG", "CAS", "LDXR", "LDAXR", "LDXP", "LDAXP"],
    )
}

fn is_atomic(instruction: &str) -> bool {
    const UPDATES: [&str; 8] = ["ADD", "SET", "CLR", "EOR", "SMAX", "SMIN", "UMAX", "UMIN"];
    let is_update = |start| {
        let operation = instruction.strip_prefix(start);
        operation.is_some_and(|operation| is_among(operation, &UPDATES))
    };
    // An exchange with memory locks it without a prefix.
    let is_exchange = instruction.starts_with("XCHG") && instruction.contains('(');
    let starts = ["LOCK ", "XADD", "SWP"];
    is_compare_and_swap(instruction)
        || is_exchange
        || ["LD", "ST"].into_iter().any(is_update)
        || starts.iter().any(|start| instruction.starts_with(start))
}

fn is_integer_division(instruction: &str) -> bool {
    let name = mnemonic(instruction).trim_end_matches(['B', 'W', 'L', 'Q']);
    matches!(name, "DIV" | "IDIV" | "SDIV" | "UDIV")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn atomics_need_no_lock_prefix() {
        let atomics = [
            "XCHG %EAX,(%RDI)",
            "LDUMAXAL W0, W1, [X2]",
            "STSET W0, [X1]",
        ];
        assert_eq!(atomics.map(is_atomic), [true; 3]);
        let others = ["XCHG %AX,%AX", "LDUR X0, [X1]", "STR X0, [X1]"];
        assert_eq!(others.map(is_atomic), [false; 3]);
    }
}

//! Adds what the machine code of sampled functions shows: their loops, lines and slow instructions.

use std::collections::BTreeMap;
use std::ops::Range;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::counts::Count;
use super::intern::Set;
use super::shares::Hit;
use super::sharing::{Sightings, add_sharing};
use super::{Assembled, ModuleId, Point, Snapshots};
use crate::binary::Binary;
use crate::binary::code::{Code, Part, Snapshot, is_atomic_helper};
use crate::profile::{Metric, Node, NodeId, Note, Run, RunMetric, Site, SiteKind, ThreadId, Unit};

/// Source ranges and loops cost a look-up for each row of the line table, so colder functions go without.
const MIN_SHARE_FOR_DETAIL: f64 = 0.1;
/// In instructions and snapshots. Less is analysed sooner than threads start.
const MIN_SIZE_FOR_THREADS: usize = 3000;
/// A decoded instruction takes about 500 bytes, and the hot functions of a compiler have a million.
const BATCH_INSTRUCTIONS: usize = 100_000;

/// The samples of one thread on one instruction.
#[derive(Debug, Clone, Copy)]
pub struct InstructionHit {
    pub address: u64,
    pub thread: Option<ThreadId>,
    /// In percent of the run.
    pub share: f64,
}

pub struct SampledFunction<'a> {
    pub node: NodeId,
    pub binary: &'a Binary,
    pub addresses: Range<u64>,
    pub hits: Vec<InstructionHit>,
    /// Its other events, by address.
    pub counts: Vec<(u64, Count)>,
    /// In the order of thread and time.
    pub snapshots: Vec<&'a Snapshot>,
}

/// `binary_of` gives the binaries that are worth looking into.
pub fn describe<'a>(
    assembled: &mut Assembled,
    points: &[Point],
    snapshots: &mut Snapshots,
    binary_of: impl Fn(ModuleId) -> Option<&'a Binary>,
) {
    let run = &mut assembled.run;
    run.context.has_decoded_loops = true;
    let function_of = |hit: &Hit| {
        let (module, address) = points[hit.point as usize].address?;
        let binary = binary_of(module)?;
        Some((binary, binary.function_at(address)?.addresses))
    };
    let on_instruction = |hit: &Hit| {
        let (_, address) = points[hit.point as usize].address?;
        Some(InstructionHit {
            address,
            thread: hit.thread,
            share: hit.share,
        })
    };
    let snapshots = snapshots.by_point();
    let mut functions = Vec::new();
    for (id, hits) in assembled.hits.iter().enumerate() {
        let Some((binary, addresses)) = function_of(&hits[0]) else {
            continue;
        };
        let node = &mut run.nodes[id];
        node.build = binary.build_at(addresses.start);
        if node.metrics.get(Metric::Share) >= Some(MIN_SHARE_FOR_DETAIL) {
            node.lines = binary.lines_of(addresses.clone());
            let sampled: Set<_> = hits.iter().map(|hit| hit.point).collect();
            let taken = sampled.iter().filter_map(|point| snapshots.get(point));
            let mut taken: Vec<_> = taken.flatten().copied().collect();
            taken.sort_by_cached_key(|snapshot| snapshot.ordinal);
            let counts = assembled.counts[id].iter();
            let counts = counts
                .filter_map(|&(point, count)| Some((points[point as usize].address?.1, count)));
            functions.push(SampledFunction {
                node: id,
                binary,
                addresses,
                hits: hits.iter().filter_map(on_instruction).collect(),
                counts: counts.collect(),
                snapshots: taken,
            });
        }
    }
    add_loops(run, &functions);
}

/// Gives the functions the facts of their code, and adds their sampled loops.
pub fn add_loops(run: &mut Run, functions: &[SampledFunction]) {
    let sample_share = sample_share(run);
    let entries = entry_shares(functions);
    // The callers of such a helper count it as their atomic instruction.
    let is_wanted = |it: &&SampledFunction| !is_atomic_helper(&run.nodes[it.node].name);
    let wanted = Vec::from_iter(functions.iter().filter(is_wanted));
    let decoded = wanted.into_iter().filter_map(|function| {
        let hits = function.hits.iter();
        let samples = hits.map(|hit| (hit.address, hit.share / sample_share));
        let (binary, addresses) = (function.binary, function.addresses.clone());
        let at_entry =
            |start| Some(entries.get(&(std::ptr::from_ref(binary), start))? / sample_share);
        let code = Code::decode(binary, addresses, samples, at_entry)?;
        Some((function, (code, &function.snapshots[..])))
    });
    let (mut decoded, mut sightings) = (decoded.peekable(), Vec::new());
    while decoded.peek().is_some() {
        let mut size = 0;
        let batch = std::iter::from_fn(|| {
            let next = decoded.next_if(|_| size < BATCH_INSTRUCTIONS)?;
            size += next.1.0.instruction_count();
            Some(next)
        });
        let (functions, codes): (Vec<_>, Vec<_>) = batch.unzip();
        let parts = all_parts(&codes, run.metrics.get(RunMetric::VectorBits));
        for ((function, (code, _)), parts) in functions.into_iter().zip(&codes).zip(parts) {
            sightings.extend(add_parts(run, function, code, parts));
        }
    }
    add_sharing(run, &sightings);
}

/// The share of each function's first instruction, by its binary and address.
fn entry_shares(functions: &[SampledFunction]) -> FxHashMap<(*const Binary, u64), f64> {
    let entry = |function: &SampledFunction| {
        let start = function.addresses.start;
        let hits = function.hits.iter().filter(|hit| hit.address == start);
        let key = (std::ptr::from_ref(function.binary), start);
        (key, hits.map(|hit| hit.share).sum())
    };
    functions.iter().map(entry).collect()
}

/// This needs no `Binary`, which threads cannot share.
fn all_parts<'a>(codes: &'a [(Code, &[&Snapshot])], cpu_bits: Option<f64>) -> Vec<Vec<Part<'a>>> {
    let parts = |(code, snapshots): &'a (Code, &[&Snapshot])| code.parts(cpu_bits, snapshots);
    let sizes = codes
        .iter()
        .map(|(code, snapshots)| code.instruction_count() + snapshots.len());
    let beside_largest = sizes.clone().sum::<usize>() - sizes.max().unwrap_or(0);
    if beside_largest < MIN_SIZE_FOR_THREADS {
        codes.iter().map(parts).collect()
    } else {
        codes.par_iter().with_max_len(1).map(parts).collect()
    }
}

fn add_parts<'a>(
    run: &mut Run,
    sampled: &SampledFunction<'a>,
    code: &Code,
    parts: Vec<Part>,
) -> Vec<Sightings<'a>> {
    let (function, binary, sample_share) = (sampled.node, sampled.binary, sample_share(run));
    let (own, total) = hits_by_part(code, &sampled.hits);
    let lines_of = code.loop_lines(binary);
    let peak_bytes = run.metrics.get(RunMetric::PeakBytes);
    let mut nodes = vec![function; code.part_count()];
    let mut sightings = Vec::new();
    for mut part in parts {
        let (own, total) = (&own[part.id], &total[part.id]);
        if let Some(found) = part.as_loop.take() {
            let parent = nodes[found.parent];
            let threads = sums(
                total
                    .iter()
                    .filter_map(|hit| Some((hit.thread?, hit.share))),
            );
            nodes[part.id] = run.add(Node {
                loop_id: Some(found.address as u32),
                innermost: Some(found.is_innermost),
                lines: lines_of(part.id),
                per_thread: threads
                    .map(|(thread, share)| (thread, share as f32))
                    .collect(),
                ..Node::loop_in(parent, &run.nodes[parent])
            });
        }
        let node = &mut run.nodes[nodes[part.id]];
        node.metrics.fill(Metric::Share, share_of(total));
        node.metrics.set(Metric::SelfShare, share_of(own));
        node.sites = sites(
            binary,
            SiteKind::Sampled,
            own.iter().map(|hit| (hit.address, hit.share)),
        );
        add_facts(node, &part, binary, sample_share, peak_bytes);
        if let Some(accesses) = part.accesses {
            sightings.push(Sightings {
                node: nodes[part.id],
                binary,
                accesses,
            });
        }
    }
    nodes
        .iter()
        .filter(|&&id| id != function)
        .for_each(|&id| clear_counts(run, id, function));
    for &(address, (metric, events)) in &sampled.counts {
        for id in code
            .parts_at(address)
            .map(|part| nodes[part])
            .filter(|&id| id != function)
        {
            let metrics = &mut run.nodes[id].metrics;
            metrics.set(metric, metrics.get(metric).map(|sum| sum + events));
        }
    }
    sightings
}

/// The percent of the run that one sample stands for.
pub(super) fn sample_share(run: &Run) -> f64 {
    let samples = run.metrics.get(RunMetric::Samples);
    samples.map_or(1.0, |samples| 100.0 / samples)
}

/// A loop starts with 0 of each event that is known of its function.
fn clear_counts(run: &mut Run, id: NodeId, function: NodeId) {
    let known = run.nodes[function].metrics.clone();
    for (metric, _) in known
        .iter()
        .filter(|(metric, _)| metric.unit() == Unit::Events)
    {
        run.nodes[id].metrics.set(metric, 0.0);
    }
}

type Hits<'a> = Vec<&'a InstructionHit>;

/// For each part, its own hits, and those together with its inner loops'.
fn hits_by_part<'a>(code: &Code, hits: &'a [InstructionHit]) -> (Vec<Hits<'a>>, Vec<Hits<'a>>) {
    let mut own = vec![Vec::new(); code.part_count()];
    let mut total = own.clone();
    for hit in hits {
        for (depth, id) in code.parts_at(hit.address).enumerate() {
            own[id].extend((depth == 0).then_some(hit));
            total[id].push(hit);
        }
    }
    (own, total)
}

fn add_facts(
    node: &mut Node,
    part: &Part,
    binary: &Binary,
    sample_share: f64,
    peak_bytes: Option<f64>,
) {
    // Addresses that spread over far more than the process held were read from the wrong registers.
    let is_possible = |&(metric, value): &(Metric, f64)| {
        !matches!(metric, Metric::FootprintBytes | Metric::RandomBytes)
            || peak_bytes.is_none_or(|peak| value <= 2.0 * peak)
    };
    for (metric, value) in part.metrics.iter().filter(is_possible) {
        node.metrics.set(metric, value);
    }
    for cost in &part.costs {
        let shares = cost
            .samples
            .iter()
            .map(|&(address, samples)| (address, samples * sample_share));
        if let Some(metric) = cost.metric {
            node.metrics.set(
                metric,
                shares.clone().fold(0.0, |sum, (_, share)| sum + share),
            );
        }
        if let Some(kind) = cost.site {
            node.sites.extend(sites(binary, kind, shares));
        }
    }
    let callees = part.callees.iter();
    node.notes
        .extend(callees.map(|&name| (Note::Callee, name.to_owned())));
}

/// One site for each line, hottest first.
pub(super) fn sites(
    binary: &Binary,
    kind: SiteKind,
    shares: impl Iterator<Item = (u64, f64)>,
) -> Vec<Site> {
    let lines = sums(sums(shares).map(|(address, share)| (binary.lines_at(address), share)));
    let lines = lines.filter(|(lines, _)| !lines.is_empty());
    let mut sites: Vec<_> = lines
        .map(|(lines, share)| Site { kind, lines, share })
        .collect();
    sites.sort_by(|a, b| b.share.total_cmp(&a.share));
    sites
}

fn share_of(hits: &[&InstructionHit]) -> f64 {
    hits.iter().fold(0.0, |sum, hit| sum + hit.share)
}

fn sums<K: Ord>(shares: impl Iterator<Item = (K, f64)>) -> impl Iterator<Item = (K, f64)> {
    let mut sums = BTreeMap::new();
    for (key, share) in shares {
        *sums.entry(key).or_default() += share;
    }
    sums.into_iter()
}

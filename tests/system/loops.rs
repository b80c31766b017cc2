//! The facts of loops, as several compilers build them for x86-64 and AArch64.

use std::process::Command;

use perf_advisor::internals::{Binary, InstructionHit, SampledFunction, add_loops};
use perf_advisor::profile::Metric::*;
use perf_advisor::profile::{Kind, Metric, Node, Note, Run, RunMetric, SiteKind};
use tempfile::TempDir;

const SOURCE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/kernels/kernels.c");

struct Kernels {
    command: &'static str,
    binary: Binary,
    _folder: TempDir,
}

impl Kernels {
    fn built_by(command: &'static str) -> Self {
        let folder = TempDir::new().unwrap();
        let library = folder.path().join("kernels.so");
        let mut words = command.split(' ');
        let status = Command::new(words.next().unwrap())
            .args(words)
            .args(["-g", "-fopenmp", "-shared", "-fPIC", SOURCE, "-o"])
            .arg(&library)
            .status();
        assert!(status.unwrap().success(), "{command}");
        Self {
            command,
            binary: Binary::open(&library).unwrap(),
            _folder: folder,
        }
    }

    /// With a sample on every byte, the largest innermost loop is the hottest.
    fn run(&self, name: &str) -> Run {
        let (_, addresses) = self
            .binary
            .linker_symbols()
            .find(|symbol| symbol.0 == name)
            .unwrap();
        let share = 100.0 / (addresses.end - addresses.start) as f64;
        let samples: Vec<_> = addresses
            .clone()
            .map(|address| InstructionHit {
                address,
                thread: Some(0),
                share,
            })
            .collect();
        let mut run = Run::default();
        run.metrics.set(RunMetric::VectorBits, 512.0);
        let node = run.add(Node::function(name, "kernels.so"));
        let function = SampledFunction {
            node,
            binary: &self.binary,
            addresses,
            hits: samples,
            counts: Vec::new(),
            snapshots: Vec::new(),
        };
        add_loops(&mut run, &[function]);
        run
    }

    fn hottest(&self, name: &str) -> Node {
        let share = |node: &Node| node.metrics.get(Share).unwrap();
        let loops = self
            .run(name)
            .nodes
            .into_iter()
            .filter(|node| node.innermost == Some(true));
        loops
            .max_by(|a, b| share(a).total_cmp(&share(b)))
            .unwrap_or_else(|| panic!("no loop in {name} by {}", self.command))
    }

    #[track_caller]
    fn assert(&self, name: &str, expected: &[(Metric, f64)]) {
        let metrics = self.hottest(name).metrics;
        for &(metric, value) in expected {
            assert_eq!(
                metrics.get(metric),
                Some(value),
                "{name} by {}: {metric:?} in {metrics:?}",
                self.command
            );
        }
    }

    /// For counts that unrolling multiplies.
    #[track_caller]
    fn assert_has(&self, name: &str, expected: &[Metric]) {
        let metrics = self.hottest(name).metrics;
        for &metric in expected {
            assert!(
                metrics.get(metric) > Some(0.0),
                "{name} by {}: {metric:?} in {metrics:?}",
                self.command
            );
        }
    }

    fn check_dependences(&self) {
        self.assert(
            "scale",
            &[
                (Recurrences, 0.0),
                (FpReductions, 0.0),
                (Exits, 1.0),
                (Calls, 0.0),
            ],
        );
        self.assert(
            "dot",
            &[(Recurrences, 0.0), (FpReductions, 1.0), (Stores, 0.0)],
        );
        self.assert("largest", &[(Recurrences, 0.0), (FpReductions, 1.0)]);
        self.assert("total", &[(Recurrences, 0.0), (FpReductions, 0.0)]);
        for name in [
            "hash",
            "horner",
            "compensated",
            "running_sum",
            "two_outputs",
            "chase",
            "histogram",
            "keep_odd",
            "interpret",
        ] {
            self.assert_has(name, &[Recurrences]);
        }
        assert!(self.hottest("find").metrics.get(Exits) >= Some(2.0));
    }

    fn check_strides(&self) {
        let contiguous = |streams| {
            [
                (Stride1, streams),
                (StrideN, 0.0),
                (StrideUnknown, 0.0),
                (StrideIndirect, 0.0),
            ]
        };
        self.assert("scale", &contiguous(2.0));
        self.assert("dot", &contiguous(2.0));
        self.assert("all_fields", &contiguous(1.0));
        self.assert(
            "one_field",
            &[
                (Stride1, 0.0),
                (StrideN, 1.0),
                (StrideBytes, 128.0),
                (TransposedStreams, 0.0),
            ],
        );
        self.assert_has("by_columns", &[StrideUnknown, TransposedStreams]);
        self.assert_has("histogram", &[Stride1, StrideIndirect]);
    }

    fn check_instructions(&self) {
        self.assert_has("remainders", &[IntegerDivisions, DivisionShare]);
        self.assert_has("interpret", &[IntegerDivisions]);
        self.assert_has("roots", &[SquareRoots, FpDivisions, FpDivisionShare]);
        self.assert_has("spin", &[SpinHints]);
        self.assert_has("count", &[Atomics, AtomicShare]);
        self.assert(
            "hash",
            &[
                (Atomics, 0.0),
                (DivisionShare, 0.0),
                (VectorizationRatio, 0.0),
                (VectorBits, 0.0),
            ],
        );
        assert_eq!(
            self.hottest("reports").notes,
            [(Note::Callee, "report".to_owned())]
        );

        // The retry loop would have no stream of keys.
        self.assert_has("deposit", &[CompareAndSwaps, Stride1]);
        self.assert("deposit", &[(Calls, 0.0)]);
        let sites = self.hottest("deposit").sites;
        let atomic = sites
            .iter()
            .find(|site| site.kind == SiteKind::Atomic)
            .unwrap();
        assert!(
            (132..=133).contains(&atomic.lines[0].start_line),
            "{atomic:?}"
        );
    }

    fn check_lines(&self) {
        let regions = |name| {
            self.hottest(name)
                .lines
                .iter()
                .map(ToString::to_string)
                .collect::<Vec<_>>()
        };
        assert_eq!(regions("dot"), ["kernels.c:17-18"], "{}", self.command);
        assert_eq!(
            regions("by_columns"),
            ["kernels.c:104-105"],
            "{}",
            self.command
        );
        assert_eq!(
            regions("inlined"),
            ["kernels.c:162-163"],
            "{}",
            self.command
        );
    }

    fn check_all(self) -> Self {
        self.check_dependences();
        self.check_strides();
        self.check_instructions();
        self.check_lines();
        self
    }
}

#[test]
fn gcc_scalar_loops() {
    let kernels = Kernels::built_by("gcc -O2 -fno-tree-vectorize").check_all();
    kernels.assert(
        "scale",
        &[
            (VectorizationRatio, 0.0),
            (VectorLengthUse, 12.5),
            (StackAccessRatio, 0.0),
        ],
    );
}

#[test]
fn gcc_unrolled_avx2_loops() {
    let kernels = Kernels::built_by("gcc -O3 -march=x86-64-v3 -funroll-loops").check_all();
    kernels.assert(
        "scale",
        &[
            (VectorizationRatio, 100.0),
            (VectorBits, 256.0),
            (VectorLengthUse, 50.0),
        ],
    );
    kernels.assert_has("scale", &[Fmas]);
}

#[test]
fn clang_avx512_loops() {
    let kernels = Kernels::built_by("clang -O2 -march=x86-64-v4 -mprefer-vector-width=512");
    kernels.check_dependences();
    kernels.check_instructions();
    kernels.assert("scale", &[(VectorLengthUse, 100.0), (Stride1, 2.0)]);
    kernels.assert_has("one_field", &[Gathers]);
}

#[test]
fn clang_sse2_loops() {
    Kernels::built_by("clang -O2")
        .check_all()
        .assert("scale", &[(VectorBits, 128.0)]);
}

#[test]
fn unoptimized_loops_keep_their_variables_in_the_frame() {
    let kernels = Kernels::built_by("gcc -O0");
    kernels.check_dependences();
    kernels.assert("dot", &[(Stride1, 2.0), (StrideIndirect, 0.0)]);
    assert!(kernels.hottest("dot").metrics.get(StackAccessRatio) > Some(30.0));
}

#[test]
fn aarch64_scalar_loops_with_outline_atomics() {
    let kernels =
        Kernels::built_by("aarch64-linux-gnu-gcc -O2 -fno-tree-vectorize -moutline-atomics")
            .check_all();
    kernels.assert("scale", &[(VectorizationRatio, 0.0), (VectorBits, 0.0)]);
    assert_eq!(
        kernels.hottest("deposit").notes,
        [(Note::Callee, "__aarch64_cas8_relax".to_owned())]
    );
}

#[test]
fn aarch64_neon_loops_with_lse() {
    let kernels = Kernels::built_by("aarch64-linux-gnu-gcc -O3 -march=armv8.2-a").check_all();
    kernels.assert(
        "scale",
        &[
            (VectorizationRatio, 100.0),
            (VectorBits, 128.0),
            (FpOperations, 4.0),
        ],
    );
    kernels.assert("count", &[(Atomics, 1.0), (CompareAndSwaps, 0.0)]);
}

#[test]
fn aarch64_exclusive_pairs_are_part_of_the_loop_around_them() {
    let kernels = Kernels::built_by("aarch64-linux-gnu-gcc -O2 -mno-outline-atomics");
    for name in ["count", "deposit"] {
        assert_eq!(kernels.run(name).nodes_of(Kind::Loop).count(), 1, "{name}");
        kernels.assert(name, &[(Atomics, 1.0), (CompareAndSwaps, 1.0)]);
    }
}

#[test]
fn sve_code_has_unknown_facts() {
    let metrics = Kernels::built_by("aarch64-linux-gnu-gcc -O3 -march=armv8.2-a+sve")
        .hottest("scale")
        .metrics;
    assert_eq!(metrics.get(Calls), Some(0.0));
    for metric in [
        VectorizationRatio,
        VectorLengthUse,
        Stride1,
        Recurrences,
        DivisionShare,
    ] {
        assert_eq!(metrics.get(metric), None, "{metric:?}");
    }
}

#[test]
fn shares_add_up_through_the_nest() {
    let run = Kernels::built_by("gcc -O1").run("by_columns");
    let [function, outer, inner] = &run.nodes[..] else {
        panic!("{:?}", run.nodes);
    };
    assert_eq!((outer.parent, inner.parent), (Some(0), Some(1)));
    assert_eq!(
        (outer.innermost, inner.innermost),
        (Some(false), Some(true))
    );
    let get = |node: &Node, metric| node.metrics.get(metric).unwrap();
    for (parent, child) in [(function, outer), (outer, inner)] {
        let sampled: f64 = parent.sites.iter().map(|site| site.share).sum();
        assert!((sampled - get(parent, SelfShare)).abs() < 1e-6);
        assert!((sampled + get(child, Share) - get(parent, Share)).abs() < 1e-6);
        assert!((f64::from(child.per_thread[0].1) - get(child, Share)).abs() < 1e-3);
    }
}

use std::fs;

use perf_advisor::internals::demangle;
use perf_advisor::profile::SiteKind;

use super::*;

const FRAME_POINTERS: &str = "-F 999 -g --";
const DWARF: &str = "-F 499 --call-graph dwarf,4096 --";
const NO_STACKS: &str = "-F 999 --";
const MPI: &str =
    "-F 499 -g -- mpirun -np 2 --mca btl self,vader --mca pml ob1 --mca oob_tcp_if_include lo";

/// What stands between `perf record` and the program, and the cases that are recorded so.
const RECORDINGS: [(&str, &str); 4] = [
    (
        FRAME_POINTERS,
        "md_pairs spectrum cov_matrix heat_plate hydro_cells frame_stack star_cluster photon_walk tide_basin",
    ),
    (DWARF, "mesh_quad orbit_trace light_curve"),
    (NO_STACKS, "wave_rod ocean_mix fir_bank cheb_field"),
    (MPI, "dust_drift"),
];

#[test]
fn each_workload_agrees_with_perf_report_and_llvm_symbolizer() {
    let recordings = RECORDINGS
        .iter()
        .flat_map(|(options, cases)| cases.split(' ').map(move |case| (case, options)));
    for (case, options) in recordings {
        let scratch = record(case, options);
        let run = scratch.read("perf.data").runs.remove(0);
        assert_eq!(run.context.program.as_deref(), Some(case));

        let (ours, perfs) = (functions(&run), perf_report(&scratch, case));
        assert_agree(&ranked(&ours), &ranked(&perfs), 0.5, case);
        let own = |shares: Sums<(String, String)>| {
            sums(shares.into_iter().filter(|((module, name), _)| {
                module == case && name != "unknown_function" && !name.ends_with("@plt")
            }))
        };
        assert_agree(&own(ours), &own(perfs), 0.5, case);

        let sites = run
            .nodes
            .iter()
            .flat_map(|node| &node.sites)
            .filter(|site| site.kind == SiteKind::Sampled);
        let lines = sums(sites.map(|site| {
            (
                site.lines.iter().map(ToString::to_string).collect(),
                site.share,
            )
        }));
        // One sample is worth more than this, except that the two tools date an `exec` differently.
        assert_agree(&lines, &llvm_lines(&scratch, case), 0.3, case);

        scratch.sh("perf script --no-inline --no-demangle >script.txt; inferno-collapse-perf script.txt >stacks.folded");
        let script = scratch.read("script.txt").runs.remove(0);
        assert_agree(
            &ranked(&functions(&script)),
            &ranked(&functions(&run)),
            0.5,
            case,
        );
        let folded = scratch.read("stacks.folded").runs.remove(0);
        let by_name = |run| shares_by(run, |node| node.name.to_string());
        assert_agree(&by_name(&folded), &by_name(&script), 0.5, case);
    }
}

fn record(case: &str, options: &str) -> Scratch {
    let scratch = Scratch::with_copy_of(crate::workload::sources(case).to_str().unwrap());
    // Not every CPU that runs the tests has AVX-512.
    scratch.sh("sed s/x86-64-v4/native/ build.sh | sh -e");
    scratch.sh(&format!(
        "OMP_NUM_THREADS=2 perf record -q -o perf.data {options} ./{case}"
    ));
    scratch
}

/// The shares of each module and function.
fn perf_report(scratch: &Scratch, case: &str) -> Sums<(String, String)> {
    let report = scratch.sh("perf report --stdio -q --no-children -g none --no-demangle --no-inline -t '|' -F period,comm,dso,sym -s comm,dso,sym");
    let rows = report
        .lines()
        .map(|row| row.split('|').map(str::trim).collect::<Vec<_>>());
    let periods = rows
        .filter(|row| row.len() == 4 && row[1] == case)
        .map(|row| {
            let module = if row[3].starts_with("[k]") {
                "kernel"
            } else {
                row[2].trim_start_matches("[unknown]")
            };
            let name = if row[3][4..].starts_with('0') {
                "unknown_function".into()
            } else {
                demangle(&row[3][4..])
            };
            ((module.to_owned(), name), row[0].parse().unwrap())
        });
    let mut shares = sums(periods);
    let total: f64 = shares.values().sum();
    shares
        .values_mut()
        .for_each(|period| *period *= 100.0 / total);
    shares
}

/// The shares of each inline chain in the program.
fn llvm_lines(scratch: &Scratch, case: &str) -> Sums<Vec<String>> {
    let hex = |digits: &str| u64::from_str_radix(digits, 16).unwrap();
    let symbols = scratch.sh(&format!("nm --defined-only {case}"));
    let starts: BTreeMap<_, _> = symbols
        .lines()
        .map(|row| (&row[19..], hex(&row[..16])))
        .collect();
    let samples = scratch.sh(&format!(
        "perf script -G --no-demangle --comms {case} -F ip,sym,symoff,dso"
    ));
    let addresses = samples
        .lines()
        .filter(|row| row.ends_with(&format!("/{case})")))
        .filter_map(|row| {
            let (symbol, offset) = row.split_whitespace().nth(1)?.rsplit_once("+0x")?;
            Some(format!("{:#x}\n", starts.get(symbol)? + hex(offset)))
        });
    fs::write(scratch.path("addresses"), addresses.collect::<String>()).unwrap();
    let answers = scratch.sh(&format!(
        "llvm-symbolizer --obj {case} --functions=none --basenames <addresses"
    ));
    let chain = |answer: &str| {
        let lines = answer
            .lines()
            .filter_map(|line| Some(line.rsplit_once(':')?.0.to_owned()));
        lines
            .filter(|line| !line.ends_with(":0"))
            .collect::<Vec<_>>()
    };
    let share = 100.0 / samples.lines().count() as f64;
    sums(
        answers
            .split("\n\n")
            .map(chain)
            .filter(|chain| !chain.is_empty())
            .map(|chain| (chain, share)),
    )
}

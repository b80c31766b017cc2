//! Source lookup against what compilers really emit.

use std::process::Command;

use perf_advisor::internals::{Clues, Lookup, Sources};
use perf_advisor::profile::Lines;

use crate::workload;

fn output(command: &mut Command) -> String {
    workload::output(command).unwrap()
}

/// Every line in the program's line table is accepted, from a checkout at another place, and every
/// function that the program defines is found by its symbol alone.
#[test]
fn compiled_workloads_lead_back_to_their_sources() {
    for name in [
        "md_pairs",
        "mesh_quad",
        "star_cluster",
        "cov_matrix",
        "wave_rod",
        "ocean_mix",
    ] {
        let (original, copy) = (workload::sources(name), tempfile::tempdir().unwrap());
        workload::build(name, "slow", copy.path()).unwrap();
        let (program, built_in) = (copy.path().join(name), copy.path().to_str().unwrap());
        let sources = Sources::new(vec![original], Vec::new()).unwrap();
        let mut checked = 0;
        for symbol in output(
            Command::new("nm")
                .args(["-CS", "--defined-only"])
                .arg(&program),
        )
        .lines()
        {
            let [address, size, "T" | "t" | "W", function] =
                symbol.splitn(4, ' ').collect::<Vec<_>>()[..]
            else {
                continue;
            };
            let [address, size] = [address, size].map(|hex| u64::from_str_radix(hex, 16).unwrap());
            let addresses = (address..address + size)
                .step_by(4)
                .map(|address| format!("{address:#x}"));
            let mut symbolizer = Command::new("llvm-symbolizer");
            let lines = output(
                symbolizer
                    .args(["--output-style=GNU", "-f=none", "-e"])
                    .arg(&program)
                    .args(addresses),
            );
            let clues = Clues {
                function,
                uses_openmp: true,
                ..Clues::default()
            };
            // What the compiler writes itself has no definition.
            let is_generated = ["_GLOBAL_", "static_init", "::~"]
                .iter()
                .any(|mark| function.contains(mark));
            for line in lines
                .lines()
                .filter(|line| line.starts_with(built_in) && !is_generated)
            {
                let (path, number) = line.split(' ').next().unwrap().rsplit_once(':').unwrap();
                let region = Lines::line(path, number.parse().unwrap());
                let lookup = sources.find_line(&region, clues);
                let is_found = matches!(lookup, Lookup::Found(_)) || region.start_line == 0;
                // An inlined implicit destructor has the line of its class, which is no code.
                let is_class = region.path.ends_with(".hpp") && function.starts_with("main");
                assert!(is_found || is_class, "{function} at {region}: {lookup:?}");
                checked += 1;
            }
            if lines.starts_with(built_in) && !is_generated {
                let lookup = sources.find_function(None, clues);
                assert!(matches!(lookup, Lookup::Found(_)), "{function}: {lookup:?}");
            }
        }
        assert!(checked > 20, "{name}");
    }
}

//! The right advice on real experiments and on recorded perf output.

use crate::project::{Project, assert_says, finding, findings, rules_of, serious};
use crate::{folders, shared, workload};

fn experiment(name: &str) -> String {
    shared(&format!("reports/maqao/{name}"))
}

fn on_experiment(name: &str) -> serde_json::Value {
    Project::new().advice(&[&experiment(name)])
}

#[test]
fn the_true_cause_comes_first() {
    let causes = [
        ("stencil-arm-omp", "serial-section"),
        ("mg-gxx-omp", "serial-section"),
        ("nbody-libm", "scalar-math-calls"),
        ("kernel-baseline", "loop-not-vectorized"),
        ("kernel-omp32", "omp-region-overhead"),
        ("mg-mpirun-wrapped", "wrong-process-profiled"),
        ("sobel-omp-scal", "unsampled-time"),
    ];
    for (name, cause) in causes {
        assert_eq!(serious(&on_experiment(name)), [cause], "{name}");
    }
}

#[test]
fn further_causes_are_named() {
    let causes = [
        ("pthread-worker", "load-imbalance"),
        ("lbm-mpi8", "mpi-load-imbalance"),
        ("lbm-mpi8", "short-run"),
        ("nbody-nodebug", "missing-debug-info"),
        ("barneshut-hybrid", "function-not-inlined"),
    ];
    for (name, cause) in causes {
        assert!(rules_of(&on_experiment(name)).contains(&cause), "{name}");
    }
}

#[test]
fn wrong_advice_is_not_given() {
    let wrong = [
        ("mg-icpx-omp", "unoptimized-build"),
        ("kernel-omp32", "load-imbalance"),
        ("bsm-arm-omp", "omp-barrier-wait"),
    ];
    for (name, rule) in wrong {
        assert!(!rules_of(&on_experiment(name)).contains(&rule), "{name}");
    }
    assert!(
        !Project::new()
            .output(&["advise", &experiment("nbody-libm")])
            .contains("f64xsubf128")
    );
}

#[test]
fn the_wait_for_the_slowest_rank_is_shown_growing() {
    let advice = on_experiment("mg-mpi-scal");
    assert_eq!(rules_of(&advice)[0], "poor-scaling");
    let mpi = finding(&advice, "mpi-load-imbalance");
    let shares: Vec<_> = mpi["runs"]
        .as_array()
        .unwrap()
        .iter()
        .map(|run| run["share_percent"].as_f64().unwrap())
        .collect();
    assert!(
        shares.len() == 4 && shares.is_sorted() && shares[3] > 15.0,
        "{shares:?}"
    );
}

#[test]
fn findings_point_at_the_users_lines() {
    let places = [
        ("mg-icpx-omp", "omp-barrier-wait", "mg.cpp:1034"),
        (
            "barneshut-hybrid",
            "mpi-load-imbalance",
            "quadtree.cpp:142-181",
        ),
        ("dotprod-omp", "hotspot", "scalar_product.c:77-88"),
    ];
    for (name, rule, label) in places {
        let place = finding(&on_experiment(name), rule)["locations"][0].clone();
        assert_eq!(
            [&place["label"], &place["basis"]],
            [label, "measured"],
            "{name}"
        );
    }
}

#[test]
fn every_page_is_short_and_keeps_no_secret() {
    let (project, experiments) = (Project::new(), folders(shared("reports/maqao")));
    for path in experiments.iter().map(|path| path.to_str().unwrap()) {
        if path.ends_with("aborted-run") || path.ends_with("mg-compare-mpi") {
            assert_says(&project.refusal(&["advise", path]), "maqao oneview");
            continue;
        }
        assert!(findings(&project.advice(&[path])).len() <= 7, "{path}");
        let advice =
            ["markdown", "text", "json"].map(|format| vec!["advise", path, "--format", format]);
        for arguments in advice.iter().chain(&[
            vec!["inspect", path],
            vec!["inspect", path, "--format", "json"],
        ]) {
            let output = project.output(arguments);
            for secret in [
                "/home/",
                "/users/",
                "private-value",
                "node-0",
                "node-1",
                "fedora",
                "pop-os",
                "basic-slurm",
            ] {
                assert!(!output.contains(secret), "{arguments:?} shows {secret}");
            }
        }
    }
}

fn on_script(case: &str, variant: &str) -> serde_json::Value {
    let form = variant.split('_').next().unwrap();
    let project = Project::new();
    workload::copy(case, form, &project.path("")).unwrap();
    project.advice(&[&shared(&format!(
        "reports/perf/{case}/{variant}/script.txt"
    ))])
}

#[test]
fn waits_are_traced_to_their_cause() {
    let causes = [
        ("cov_matrix", "slow", "load-imbalance"),
        ("cov_matrix", "slow_passive", "load-imbalance"),
        ("heat_plate", "slow", "serial-section"),
        ("wave_rod", "slow", "omp-region-overhead"),
        ("spectrum", "slow", "lock-contention"),
        ("dust_drift", "slow", "mpi-load-imbalance"),
    ];
    for (case, variant, cause) in causes {
        assert_eq!(
            serious(&on_script(case, variant)),
            [cause],
            "{case}/{variant}"
        );
    }
}

#[test]
fn a_healthy_program_on_busy_cores_is_told_only_to_record_again() {
    let advice = on_script("tide_basin", "healthy_busy");
    assert_eq!(rules_of(&advice), ["oversubscription"]);
    let [only] = &advice["findings"][0]["advice"].as_array().unwrap()[..] else {
        panic!("{advice}")
    };
    assert_says(only["text"].as_str().unwrap(), "Record again on idle cores");
}

#[test]
fn fixed_and_healthy_programs_have_nothing_serious() {
    for folder in folders(shared("reports/perf")) {
        let form = if folder.join("fixed").exists() {
            "fixed"
        } else {
            "healthy"
        };
        assert_eq!(
            serious(&on_script(
                folder.file_name().unwrap().to_str().unwrap(),
                form
            )),
            [""; 0],
            "{folder:?}"
        );
    }
}

#[test]
fn false_sharing_shows_against_a_run_on_one_thread() {
    let script = |variant| shared(&format!("reports/perf/photon_walk/{variant}/script.txt"));
    assert_eq!(
        serious(&Project::new().advice(&[&script("slow_1thread"), &script("slow")])),
        ["false-sharing"]
    );
}

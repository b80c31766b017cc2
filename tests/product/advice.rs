//! The advice on the five pasted reports.

use crate::project::{Project, assert_says, findings, pasted, rules_of, serious};

/// A function whose loop takes the lines `first..=last`, with `pragma` on the first.
fn kernel(signature: &str, pragma: &str, first: usize, last: usize) -> String {
    let body = "      x += 1;\n".repeat(last - first - 2);
    let loops = "  for (int j = 0; j < 9; j++) {\n    for (int i = 0; i < 9; i++) {\n";
    format!(
        "{}void {signature} {{\n{pragma}\n{loops}{body}    }}\n  }}\n}}\n",
        "\n".repeat(first - 2)
    )
}

#[test]
fn particles_has_atomics_then_barrier_waits() {
    let source = "void computeForces(Particles &p, const CellList &cells) {\n#pragma omp parallel for\n  \
        for (int i = 0; i < p.n; i++) {\n#pragma omp atomic\n    p.f[cells.other(i)] -= 1;\n  }\n}\n";
    let project = Project::new().with("src/forces.cpp", source);
    let advice = project.advice(&[&pasted("particles")]);
    assert_eq!(serious(&advice), ["atomic-contention", "omp-barrier-wait"]);
    let [atomics, waits, ..] = findings(&advice) else {
        unreachable!()
    };
    let seconds: Vec<_> = atomics["runs"]
        .as_array()
        .unwrap()
        .iter()
        .map(|run| run["seconds"].as_f64().unwrap())
        .collect();
    assert_eq!(seconds, [9.75, 9.70, 9.73]);
    assert_eq!(waits["share_percent"], 16.4);
    let place = &atomics["locations"][0];
    assert_eq!(
        (&place["url"], &place["basis"]),
        (&"src/forces.cpp#L4-L5".into(), &"candidate".into())
    );

    let page = Project::new().output(&["advise", &pasted("particles")]);
    assert_says(&page, "`computeForces`");
    assert_says(&page, "--source-root");
    assert!(
        !page.contains("regress") && !page.contains("LSE") && !page.contains("-mcpu"),
        "{page}"
    );
}

#[test]
fn clover_thread_links_the_collapsed_loops_and_not_their_serial_copies() {
    let signature = "accelerate_kernel(int a, int b, int c, int d, double dt)";
    let project = Project::new()
        .with(
            "src/omp/accelerate.cpp",
            kernel(
                signature,
                "#pragma omp parallel for simd collapse(2)",
                40,
                53,
            ),
        )
        .with(
            "src/serial/accelerate.cpp",
            kernel(signature, "  /* kernel region */", 40, 53),
        );
    let advice = project.advice(&[&pasted("clover-thread")]);
    assert_eq!(rules_of(&advice), ["svml-integer-division"]);
    assert_eq!(advice["findings"][0]["share_percent"], 30.01);

    std::fs::create_dir(project.path("reports")).unwrap();
    project.output(&[
        "advise",
        &pasted("clover-thread"),
        "-o",
        "reports/advice.md",
    ]);
    let page = project.read("reports/advice.md");
    for part in [
        "30.0%",
        "about 1.43x",
        "(../src/omp/accelerate.cpp#L40-L",
        "40 > #pragma omp parallel for simd collapse(2)",
        "Replace each",
    ] {
        assert_says(&page, part);
    }
    assert!(!page.contains("serial/"), "{page}");
}

#[test]
fn nothing_private_reaches_any_output() {
    let (project, report) = (Project::new(), pasted("clover-thread"));
    let formats =
        ["markdown", "text", "json"].map(|format| vec!["advise", &report, "--format", format]);
    let others = [
        vec!["inspect", &report],
        vec!["inspect", &report, "--format", "json"],
        vec!["rules", "explain", "hotspot", &report],
    ];
    for arguments in formats.iter().chain(&others) {
        let output = project.output(arguments);
        for secret in [
            "builder",
            "node17",
            "cluster.example",
            "proxy",
            "192.0.2",
            "/home",
            "/nfs",
        ] {
            assert!(!output.contains(secret), "{arguments:?} shows {secret}");
        }
    }
}

#[test]
fn clover_loops_is_one_finding_about_vector_length() {
    let advice = Project::new().advice(&[&pasted("clover-loops")]);
    assert_eq!(serious(&advice), ["low-vector-length-use"]);
    let finding = &advice["findings"][0];
    assert!(
        finding["estimate"].is_null() && finding["locations"] == serde_json::json!([]),
        "{finding}"
    );
    assert!(finding["share_percent"].as_f64().unwrap() > 90.0);
}

#[test]
fn kripke_has_serial_code_and_a_hotspot() {
    let project = Project::new();
    let advice = project.advice(&[&pasted("kripke")]);
    assert_eq!(rules_of(&advice), ["serial-section", "hotspot"]);
    assert_eq!(advice["findings"][0]["explains"][0], "omp-barrier-wait");
    assert_eq!(
        advice["findings"][0]["functions"][0]["name"],
        "Kripke::SteadyStateSolver"
    );
    assert_eq!(
        advice["findings"][1]["locations"][0]["label"],
        "Scattering.cpp:82-97"
    );
    let page = project.output(&["advise", &pasted("kripke")]);
    assert!(
        !page.contains("schedule") && !page.contains("forall.hpp"),
        "{page}"
    );
}

#[test]
fn clover_fortran_has_no_finding_and_is_unexplained() {
    let project = Project::new();
    assert_eq!(
        rules_of(&project.advice(&[&pasted("clover-fortran")])),
        [""; 0]
    );
    assert_says(
        &project.output(&["advise", &pasted("clover-fortran"), "--fail-on", "low"]),
        "**Verdict: unexplained.**",
    );
}

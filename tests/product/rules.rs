//! Writing, adjusting and debugging rules.

use serde_json::Value;

use crate::project::{Outcome, Project, assert_says, in_repository, pasted, rules_of};

const RULE: &str = "\
id: forces
title: Forces are slow à souhait
thresholds: { min_share: 30 }
select: functions where name == 'computeForces'
when: share >= min_share
advice: It takes {{ share | percent }}.
";
const RULE_FILE: &str = ".perf-advisor/rules/forces.yaml";

fn particles(project: &Project) -> Value {
    project.advice(&[&pasted("particles")])
}

fn configured(config: &str) -> Project {
    Project::new().with("perf-advisor.yaml", config)
}

/// The text above miette's underline.
fn underlined(message: &str) -> String {
    let lines: Vec<_> = message.lines().collect();
    let marks = lines
        .iter()
        .position(|line| line.contains('·'))
        .unwrap_or_else(|| panic!("no underline in {message}"));
    lines[marks - 1]
        .chars()
        .zip(lines[marks].chars())
        .filter(|(_, mark)| "─┬▲".contains(*mark))
        .map(|(c, _)| c)
        .collect()
}

#[test]
fn the_built_in_rules_and_a_new_one_pass_their_tests() {
    let project = Project::new();
    project.output(&["init"]);
    project.output(&["rules", "new", "halo-pack"]);
    assert_says(&project.output(&["rules", "test"]), " 0 failed");
    assert_says(&project.refusal(&["rules", "new", "halo-pack"]), "is taken");
    assert_says(&project.refusal(&["rules", "new", "../x"]), "not a rule id");
    assert_says(&project.refusal(&["init"]), "already exists");
}

#[test]
fn the_generated_references_are_current() {
    for (command, page) in [
        ("reference", "docs/rule-reference.md"),
        ("fields", "docs/fields.md"),
    ] {
        let is_current = Project::new().output(&["rules", command])
            == std::fs::read_to_string(in_repository(page)).unwrap();
        assert!(is_current, "run `cargo run -- rules {command} > {page}`");
    }
}

#[test]
fn a_rule_reads_the_same_however_an_editor_saved_it() {
    let expected = particles(&Project::new().with(RULE_FILE, RULE));
    assert!(rules_of(&expected).contains(&"forces"));
    let utf16: Vec<u8> = format!("\u{feff}{RULE}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    for saved in [
        format!("\u{feff}{RULE}").into_bytes(),
        RULE.replace('\n', "\r\n").into_bytes(),
        utf16,
    ] {
        assert_eq!(particles(&Project::new().with(RULE_FILE, saved)), expected);
    }
    let latin1: Vec<u8> = RULE.chars().map(|c| c as u8).collect();
    assert_says(
        &Project::new()
            .with(RULE_FILE, latin1)
            .refusal(&["rules", "list"]),
        "not UTF-8",
    );
    assert_says(
        &configured("rules:\n\thotspot: {}").refusal(&["rules", "list"]),
        "not tabs",
    );
}

#[test]
fn each_mistake_in_a_rule_is_underlined_with_a_suggestion() {
    let mistakes = [
        ("when:", "wehn:", "wehn", "did you mean `when`?"),
        (
            ">= min_share",
            ">= min_shar",
            "min_shar",
            "did you mean `min_share`?",
        ),
        (
            "when: share >=",
            "when: >-\n  true and\n  name >=",
            "name",
            "expected a number",
        ),
        (
            "when: share >= min_share",
            "when: \"threads > 1 and compiler == 'gnu'\"",
            "'gnu'",
            "unknown value",
        ),
        (
            "functions where name == 'computeForces'",
            "family('omp-wiat')",
            "'omp-wiat'",
            "did you mean `omp-wait`?",
        ),
        (
            "== 'computeForces'",
            "matches 'compute('",
            "'compute('",
            "bad regular expression",
        ),
        ("{{ share |", "{{ shrae |", "shrae", "did you mean `share`?"),
        (
            "advice:",
            "explains: [hotspto]\nadvice:",
            "hotspto",
            "did you mean `hotspot`?",
        ),
        ("when: share", "when: !own and share", "!own", "write `not`"),
        (
            "It takes",
            "Add #pragma omp simd. It takes",
            "Add",
            "cuts this text short",
        ),
        ("when: share >= min_share", "when: ~", "~", "blank"),
        ("when: share", "when: own AND share", "AND", "lower case"),
        ("id: forces", "id: hotspot", "hotspot", "replace: true"),
        (
            "min_share: 30",
            "min_share: 30, min_share: 5",
            "{",
            "appears twice",
        ),
        (
            "advice:",
            "tests: [{ fires: x, rows: [{ shar: 1 }] }]\nadvice:",
            "shar",
            "did you mean `share`?",
        ),
    ];
    for (right, wrong, spot, help) in mistakes {
        let message = Project::new()
            .with(RULE_FILE, RULE.replace(right, wrong))
            .refusal(&["advise", &pasted("kripke")]);
        assert_eq!(underlined(&message), spot, "{message}");
        assert_says(&message, help);
    }
}

#[test]
fn each_mistake_in_the_settings_is_underlined_with_a_suggestion() {
    let mistakes = [
        ("source_root: [src]", "source_root", "`source_roots`"),
        (
            "rules: { omp-barier-wait: { enabled: false } }",
            "omp-barier-wait",
            "`omp-barrier-wait`",
        ),
        (
            "rules: { hotspot: { thresholds: { min_shar: 1 } } }",
            "min_shar",
            "`min_share`",
        ),
        ("rules:\n  hotspot:\n    severity: hihg", "hihg", "`high`"),
        (
            "rules:\n  hotspot:\n    thresholds:\n      min_share: 2,5",
            "2",
            "2,5",
        ),
        (
            "accept:\n  - reason: known\n    rule: hotspto",
            "hotspto",
            "`hotspot`",
        ),
    ];
    for (config, spot, help) in mistakes {
        let message = configured(config).refusal(&["rules", "list"]);
        assert_eq!(underlined(&message), spot, "{message}");
        assert_says(&message, help);
    }
}

#[test]
fn a_cycle_of_causes_is_refused() {
    let project = Project::new()
        .with(RULE_FILE, format!("{RULE}explains: [other]"))
        .with(
            ".perf-advisor/rules/other.yaml",
            RULE.replace("id: forces", "id: other") + "explains: [forces]",
        );
    assert_says(
        &project.refusal(&["rules", "list"]),
        "explain each other in a cycle",
    );
}

#[test]
fn files_that_explode_are_refused_within_256_mb() {
    let aliases: String = (0..12)
        .map(|level| {
            format!(
                "a{}: &a{} [{}]\n",
                level + 1,
                level + 1,
                format!("*a{level},").repeat(9)
            )
        })
        .collect();
    let doubling: String = (0..40)
        .map(|level| format!("  n{}: n{level} + n{level}\n", level + 1))
        .collect();
    let bombs = [
        (format!("a0: &a0 x\n{aliases}"), "limit"),
        (
            format!(
                "a: &a {}\nb: [{}]",
                "x".repeat(50_000),
                "*a,".repeat(20_000)
            ),
            "limit",
        ),
        (format!("id: {}", "[".repeat(1_000_000)), "nested"),
        (format!("id:\n{}", "- ".repeat(100_000)), "limit"),
        (format!("{RULE}let:\n  n0: share\n{doubling}"), "too large"),
        (
            RULE.replace("== 'computeForces'", "matches '((a{1000}){1000}){1000}'"),
            "too large",
        ),
        (RULE.replace("share >=", &"(".repeat(100_000)), "nested"),
        ("#".repeat(5 << 20), "limit"),
    ];
    for (bomb, cause) in bombs {
        let project = Project::new().with(RULE_FILE, bomb);
        let outcome = Outcome::of(project.command("sh").args([
            "-c",
            "ulimit -v 262144; ulimit -t 20; exec perf-advisor rules list",
        ]));
        assert_eq!(outcome.status, Some(2), "{cause}");
        assert_says(&outcome.stderr.chars().take(600).collect::<String>(), cause);
    }
}

#[test]
fn a_built_in_rule_is_adjusted_by_id() {
    let project = configured(
        "rules:\n  omp-barrier-wait: { enabled: false }\n  atomic-contention: { severity: medium, advice: Use ThreadBuffers. }",
    );
    let advice = particles(&project);
    assert!(!rules_of(&advice).contains(&"omp-barrier-wait"));
    assert_eq!(advice["findings"][0]["severity"], "medium");
    assert_eq!(
        advice["findings"][0]["advice"][0]["text"],
        "Use ThreadBuffers."
    );
    assert_says(
        &project.output(&["rules", "list"]),
        "severity: medium (perf-advisor.yaml)",
    );

    let project = configured("rules: { atomic-contention: { thresholds: { min_share: 50 } } }");
    assert!(!rules_of(&particles(&project)).contains(&"atomic-contention"));
    project.output(&["rules", "test"]);
}

#[test]
fn a_rule_is_replaced_only_on_purpose() {
    let project = Project::new().with(
        RULE_FILE,
        RULE.replace("id: forces", "id: atomic-contention\nreplace: true"),
    );
    assert_eq!(
        particles(&project)["findings"][0]["advice"][0]["text"],
        "It takes 36.2%."
    );
}

#[test]
fn mistakes_about_flags_are_underlined() {
    let table = ".perf-advisor/rules/toolchains.yaml";
    let entry = |builds, flags| {
        format!("toolchains:\n  mine:\n    for:\n      {builds}\n    flags:\n      {flags}\n")
    };
    for (file, text, expected) in [
        (table, entry("compiler: gnu", "lto: -flto"), "gnu"),
        (table, entry("compiler: gcc", "ltos: -flto"), "ltos"),
        (table, entry("compiler: gcc", "lto: flto"), "flto"),
        (
            RULE_FILE,
            RULE.replace("share | percent", "flag('ltos')"),
            "'ltos'",
        ),
    ] {
        let refusal = Project::new()
            .with(file, text)
            .refusal(&["advise", &pasted("particles")]);
        assert_eq!(underlined(&refusal), expected, "{refusal}");
    }
}

#[test]
fn a_rule_can_have_the_file_name_of_the_table_of_toolchains() {
    let project = Project::new().with(".perf-advisor/rules/toolchains.yaml", RULE);
    assert!(rules_of(&particles(&project)).contains(&"forces"));
}

#[test]
fn a_family_takes_more_symbols() {
    let project = configured("families: { allocation: { names: ['compute.*'] } }");
    assert!(rules_of(&particles(&project)).contains(&"allocation-churn"));
}

#[test]
fn a_projects_families_and_names_hide_nothing_from_built_in_rules() {
    let rule = RULE.replace(
        "functions where name == 'computeForces'",
        "family('helpers')",
    );
    let project = configured("families: { helpers: { names: ['__aarch64_.*'] } }")
        .with(RULE_FILE, rule)
        .with(
            ".perf-advisor/rules/shared.yaml",
            "let: { omp_wait: functions where false }",
        );
    assert_eq!(
        rules_of(&particles(&project))[..3],
        ["forces", "atomic-contention", "omp-barrier-wait"]
    );
}

#[test]
fn code_in_advice_stays_as_written() {
    let text = "Use [[likely]] and int a[1][1] = {{0}};";
    let project = Project::new().with(
        RULE_FILE,
        RULE.replace("It takes {{ share | percent }}.", text),
    );
    assert_says(&project.output(&["advise", &pasted("particles")]), text);
}

#[test]
fn the_folder_of_built_in_rules_can_be_tested_too() {
    assert_says(
        &Project::new().output(&["rules", "test", &in_repository("rules")]),
        " 0 failed",
    );
}

#[test]
fn init_writes_beside_the_projects_rules() {
    let project = Project::new().with(RULE_FILE, RULE).with("src/main.c", "");
    let outcome = Outcome::of(
        project
            .command("perf-advisor")
            .arg("init")
            .current_dir(project.path("src")),
    );
    assert_says(&outcome.stdout, "Wrote ../perf-advisor.yaml");
}

#[test]
fn accepted_findings_are_folded_and_stale_entries_reported() {
    let project = configured(
        "accept:
          - { rule: atomic-contention, function: computeForces, reason: Being rewritten }
          - { rule: omp-barrier-wait, function: velocityVerlet, reason: Gone }",
    );
    let advice = particles(&project);
    assert_eq!(rules_of(&advice)[0], "omp-barrier-wait");
    assert_eq!(advice["accepted"][0]["accepted_because"], "Being rewritten");
    let page = project.output(&["advise", &pasted("particles"), "--fail-on", "high"]);
    assert_says(&page, "1 accepted finding");
    assert_says(&page, "`velocityVerlet` matches no finding");
}

#[test]
fn a_failing_or_toothless_test_says_why() {
    let tests = "tests:\n  - { fires: large, rows: [{ name: computeForces, share: 12 }] }\n";
    let outcome = Project::new()
        .with("pack/forces.yaml", format!("{RULE}{tests}"))
        .run(&["rules", "test", "pack"]);
    assert_eq!(outcome.status, Some(1));
    for part in [
        "no tests that can fail",
        "expected that it fires",
        "share = 12",
        "min_share = 30",
    ] {
        assert_says(&outcome.stderr, part);
    }
}

#[test]
fn a_test_can_read_a_report() {
    let tests = "tests:\n  - { fires: real, report: particles.txt }\n  - { silent: other, rows: [{ name: f, share: 99 }] }\n";
    let report = std::fs::read(pasted("particles")).unwrap();
    let project = Project::new()
        .with(RULE_FILE, format!("{RULE}{tests}"))
        .with(".perf-advisor/rules/particles.txt", report);
    assert_says(&project.output(&["rules", "test"]), " 0 failed");
}

#[test]
fn explain_says_why_a_rule_did_not_fire() {
    let explain =
        |rule, report| Project::new().output(&["rules", "explain", rule, &pasted(report)]);
    assert_says(
        &explain("omp-barrier-wait", "clover-fortran"),
        "FALSE share >= min_share share = 3.95 min_share = 6",
    );
    assert_says(
        &explain("omp-barrier-wait", "kripke"),
        "serial-section accounts for it",
    );
    assert_says(
        &explain("loop-not-vectorized", "kripke"),
        "unknown (needs `vectorization_ratio`)",
    );
}

#[test]
fn only_a_veto_that_is_known_to_hold_leaves_a_row_out() {
    let vetoed = |veto: &str| Project::new().with(RULE_FILE, format!("{RULE}except:\n  {veto}\n"));
    let unknown = vetoed("It calls a function: calls > 0");
    assert!(rules_of(&particles(&unknown)).contains(&"forces"));

    let held = vetoed("It runs on many threads: threads > 8");
    assert!(!rules_of(&particles(&held)).contains(&"forces"));
    let trace = held.output(&["rules", "explain", "forces", &pasted("particles")]);
    assert_says(
        &trace,
        "except, for `computeForces`: It runs on many threads",
    );
    assert_says(&trace, "threads = 64");

    let message = vetoed("It is odd: thread > 8").refusal(&["rules", "list"]);
    assert_eq!(underlined(&message), "thread");
}

#[test]
fn an_area_takes_in_a_projects_rules_and_replacements() {
    let waits = "title: Waits\nselect: omp_wait\nadvice: Wait less.\n";
    let project = Project::new()
        .with(RULE_FILE, format!("id: waits\narea: scaling\n{waits}"))
        .with(
            ".perf-advisor/rules/barriers.yaml",
            format!("id: omp-barrier-wait\nreplace: true\n{waits}"),
        );
    let advice = project.advice(&[&pasted("kripke")]);
    assert_eq!(advice["findings"][0]["rule"], "serial-section");
    assert_eq!(
        advice["findings"][0]["explains"],
        serde_json::json!(["waits", "omp-barrier-wait"])
    );
}

#[test]
fn a_ledger_that_reads_itself_is_refused() {
    let shared = "ledger: { threads: ledger.work, work: work, serial: work, phases: work, \
        waits: work, has_long_waits: 'false', overhead: work, messages: work }";
    let project = Project::new().with(".perf-advisor/rules/shared.yaml", shared);
    assert_says(&project.refusal(&["rules", "list"]), "from itself");
}

//! A budget does not pass because the recorded stacks lack its function.

use serde_json::Value;

use crate::project::{Outcome, Project, assert_says, findings};

const BUDGET: &str = "id: team\ntitle: Ours\nadvice: Mend it.\nselect: functions where name == 'halo'\nwhen: inclusive_share >= ";
/// Half of the time is in `pack`, which `CALL` reaches through `halo`.
const MAIN: &str = "void halo(int n), pack(int n);
void (*volatile step)(int) = pack;
extern void (*volatile exchange)(int);
int main(void) {
  for (int i = 0; i < 50; i++) {
    CALL(4000000);
    pack(4000000);
  }
  return 0;
}
";
const PACK: &str = "void pack(int n) { for (volatile int i = 0; i < n; i++); }\n";

fn advice(halo: &str, build: &str, budget: u32) -> Value {
    advice_by(&format!("{BUDGET}{budget}"), halo, build)
}

fn advice_by(rule: &str, halo: &str, build: &str) -> Value {
    let project = Project::new()
        .with("main.c", MAIN)
        .with("pack.c", PACK)
        .with(
            "halo.c",
            format!("void pack(int n);\nextern void (*volatile step)(int);\n{halo}\n"),
        )
        .with(".perf-advisor/rules/team.yaml", rule);
    let script = format!("{build} -o app && perf-advisor run --format json -o out.json -- ./app");
    let outcome = Outcome::of(project.command("sh").args(["-c", &script]));
    assert_eq!(outcome.status, Some(0), "{}", outcome.stderr);
    serde_json::from_str(&project.read("out.json")).unwrap()
}

fn fires(advice: &Value) -> bool {
    findings(advice).iter().any(|it| it["rule"] == "team")
}

fn passes(advice: &Value) -> bool {
    advice["passed"].to_string().contains("\"team\"")
}

fn needs(advice: &Value) -> String {
    let mut unchecked = advice["not_checked"].as_array().unwrap().iter();
    let ours = unchecked.find(|it| it["rule"] == "team");
    ours.unwrap_or_else(|| panic!("{advice:#}"))["needs"].to_string()
}

const JUMPS: &str = "void halo(int n) { pack(n); }";
const DIRECTLY: &str = "cc -O2 -g -DCALL=halo *.c";

#[test]
fn a_function_that_jumps_through_a_pointer_or_between_libraries_is_put_back() {
    let library = |name: &str| format!("cc -O2 -g -shared -fPIC {name}.c -o lib{name}.so");
    let link = "-DCALL=halo -L. -Wl,-rpath,$PWD";
    let (halo, pack) = (library("halo"), library("pack"));
    let to_library = format!("{pack} && cc -O2 -g main.c halo.c {link} -lpack");
    let between = format!("{pack} && {halo} && cc -O2 -g main.c {link} -lhalo -lpack");
    for (halo, build) in [
        ("void halo(int n) { step(n); }", DIRECTLY),
        (JUMPS, &to_library),
        (JUMPS, &between),
    ] {
        assert!(fires(&advice(halo, build, 25)), "{halo} {build}");
    }
    assert!(passes(&advice(JUMPS, &between, 75)));
}

#[test]
fn one_that_is_called_through_a_pointer_passes_only_if_the_worst_case_does() {
    let build = "cc -O2 -g -DCALL=exchange *.c";
    let advice = |halo: &str, build: &str, budget| {
        advice(
            &format!("{halo} void (*volatile exchange)(int) = halo;"),
            build,
            budget,
        )
    };
    for halo in [JUMPS, "void halo(int n) { step(n); }"] {
        let needs = needs(&advice(halo, build, 25));
        assert_says(&needs, "-fno-optimize-sibling-calls");
    }
    assert!(passes(&advice(JUMPS, build, 75)));
    let build = format!("{build} -fno-optimize-sibling-calls");
    assert!(fires(&advice(JUMPS, &build, 25)));
}

/// No sample's copy of the stack reaches beyond `deep`.
const DEEP: &str = "__attribute__((noinline)) void deep(int n) { volatile char large[200000]; large[0] = 0; pack(n / 2); large[1] = 0; }\n";

#[test]
fn a_stack_that_ends_at_a_large_frame_goes_on_with_its_only_caller() {
    let twice = "void halo(int n) {\n deep(n);\n deep(3 * n);\n}";
    let region =
        "void halo(int n) {\n#pragma omp parallel num_threads(2)\n{ deep(2 * n); pack(1); }\n}";
    for (halo, flags) in [
        (twice, ""),
        (twice, "-fno-pie -no-pie"),
        (region, "-fopenmp"),
    ] {
        let build = format!("export OMP_WAIT_POLICY=passive; {DIRECTLY} {flags}");
        assert!(
            fires(&advice(&format!("{DEEP}{halo}"), &build, 40)),
            "{flags}"
        );
    }
    let elsewhere = "__attribute__((noinline)) void halo(int n) { pack(n / 20); pack(1); } void other(int n) { deep(n); halo(n); }";
    let build = "cc -O2 -g '-DCALL=void other(int); other' *.c";
    assert!(passes(&advice(&format!("{DEEP}{elsewhere}"), build, 20)));
}

#[test]
fn stacks_that_end_early_or_lack_inlined_calls_pass_no_budget() {
    let by_two = "void halo(int n) { deep(n); pack(1); } void unused(void) { deep(1); }";
    let by_pointer = "void (*volatile far)(int) = deep; void halo(int n) { far(n); pack(1); } void unused(void) { deep(1); }";
    for halo in [by_two, by_pointer].map(|halo| format!("{DEEP}{halo}")) {
        assert_says(&needs(&advice(&halo, DIRECTLY, 15)), "end before `main`");
        assert!(passes(&advice(&halo, DIRECTLY, 75)));
    }
    let without_lines = advice(JUMPS, "cc -O2 -DCALL=halo *.c", 75);
    assert_says(&needs(&without_lines), "Build with `-g`");
}

#[test]
fn a_forbidden_call_cannot_hide_above_a_few_stacks_that_end_early() {
    const RULE: &str = "id: team\ntitle: Ours\nadvice: Mend it.\nselect: functions where name == 'note'\nwhen: inclusive_share_under('^halo$') > 0";
    const LARGE: &str = "void deep(int n) { volatile char large[200000]; large[0] = 0; for (volatile int i = 0; i < n; i++); }";
    let build = "cc -O2 -g '-DCALL=void outer(int); outer' *.c";
    let in_library = format!(
        "echo '{LARGE}' | cc -O2 -shared -fPIC -xc - -o libdeep.so && {build} -L. -ldeep -Wl,-rpath,$PWD"
    );
    let own =
        format!("__attribute__((noinline)) {LARGE} void unused(void) {{ deep(1); pack(1); }}");
    for (deep, build) in [(&*own, build), ("void deep(int n);", &in_library)] {
        // `deep` takes a 250th of the run.
        let advice = |in_halo: &str, in_outer: &str| {
            let code = format!(
                "{deep}
                 __attribute__((noinline)) void emit(int n) {{ deep(n); pack(1); }}
                 static void note(int n) {{ static int calls; if (++calls == 9) emit(4 * n); pack(1); }}
                 __attribute__((noinline)) void halo(int n) {{ pack(19 * n); {in_halo} pack(1); }}
                 void outer(int n) {{ halo(n); {in_outer} pack(1); }}"
            );
            advice_by(RULE, &code, build)
        };
        assert!(!passes(&advice("note(n);", "")), "{build}");
        let allowed = advice("", "note(n);");
        assert!(passes(&allowed), "{build} {}", needs(&allowed));
    }
}

#[test]
fn a_file_of_the_project_without_debug_information_passes_no_budget() {
    let inlined = "static void halo(int n) { pack(n); pack(1); } void outer(int n) { halo(n); }";
    let build =
        "cc -O2 -c halo.c && cc -O2 -g '-DCALL=void outer(int); outer' main.c pack.c halo.o";
    assert_says(
        &needs(&advice(inlined, build, 25)),
        "`outer` has no debug information",
    );
    let foreign = format!("cc -O2 -c pack.c && rm pack.c && {DIRECTLY} pack.o");
    assert!(passes(&advice(JUMPS, &foreign, 75)));
}

#[test]
fn the_workers_of_a_region_count_for_its_callers() {
    // On the first thread alone, `halo` has a fifth of the time.
    for body in ["pack(n);", "{ pack(n); pack(1); }"] {
        let halo = format!(
            "__attribute__((noinline)) void sweep(int n) {{\n#pragma omp parallel num_threads(4)\n{body}\n}}\nvoid halo(int n) {{ sweep(n); pack(1); }}"
        );
        let build = format!("export OMP_WAIT_POLICY=passive; {DIRECTLY} -fopenmp");
        assert!(fires(&advice(&halo, &build, 50)), "{body}");
    }
}

#[test]
fn a_switch_is_not_taken_for_a_jump_through_a_pointer() {
    let cases =
        String::from_iter((0..8).map(|n| format!("case {n}: pack(n / {}); break;", 20 + n)));
    let halo = format!(
        "void halo(int n) {{ static int k; switch (k % 9) {{ {cases} }} pack(1); k += 2; }}"
    );
    let main = "'-DCALL=step(4000000), halo' *.c";
    for flags in ["", "-fno-pie -no-pie"] {
        assert!(
            passes(&advice(&halo, &format!("cc -O2 -g {flags} {main}"), 25)),
            "{flags}"
        );
    }
}

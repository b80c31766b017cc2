//! Gives every flag of the table of toolchains to the compiler that it is meant for.

use std::collections::BTreeMap;

use crate::project::{Outcome, Project, findings};

const C: (&str, &str) = (
    "app.c",
    "int main(void) { volatile double x = 1; for (int i = 0; i < 30000000; i++) x = x * 0.5 + 1; }\n",
);
const FORTRAN: (&str, &str) = (
    "app.f90",
    "real(8), volatile :: x = 1\ndo i = 1, 30000000\n  x = x * 0.5 + 1\nend do\nend\n",
);

/// A project with a rule that has a step for each purpose.
fn project((file, source): (&str, &str)) -> Project {
    let table: serde_yaml::Value =
        serde_yaml::from_str(include_str!("../../rules/toolchains.yaml")).unwrap();
    let mut rule =
        "id: flags\ntitle: Flags\nkind: measurement\nselect: own_code\nadvice:\n".to_owned();
    for purpose in table["purposes"].as_mapping().unwrap().keys() {
        let purpose = purpose.as_str().unwrap();
        let flag = format!("flag('{purpose}')");
        rule += &format!("  - when: known({flag})\n    text: {purpose} {{{{ {flag} }}}}\n");
    }
    Project::new()
        .with(".perf-advisor/rules/flags.yaml", rule)
        .with(file, source)
}

/// A warning about a flag counts as a refusal.
fn build(project: &Project, command: &str) {
    let outcome = Outcome::of(project.command("sh").args(["-c", command]));
    let is_clean = outcome.status == Some(0) && !outcome.stderr.contains("warning");
    assert!(is_clean, "{command}: {}", outcome.stderr);
}

fn lacking_flags(project: &Project) -> BTreeMap<String, String> {
    let json = project.output(&["run", "--format", "json", "--", "./a.out"]);
    let advice = serde_json::from_str(&json).unwrap();
    let finding = findings(&advice).iter().find(|it| it["rule"] == "flags");
    let steps = finding.unwrap()["advice"].as_array().unwrap().iter();
    steps
        .map(|step| step["text"].as_str().unwrap().split_once(' ').unwrap())
        .map(|(purpose, flags)| (purpose.into(), flags.trim_matches('`').into()))
        .collect()
}

/// Returns the flags that were advised, by purpose.
fn try_each_flag(project: &Project, command: &str) -> BTreeMap<String, String> {
    build(project, command);
    let lacking = lacking_flags(project);
    for flags in lacking.values() {
        build(project, &format!("{command} -c {flags}"));
    }
    lacking
}

/// For a compiler that records its flags.
fn check(compiler: &str, source: (&str, &str), (purpose, expected): (&str, &str)) {
    // Code that is made at link time has other flags, OpenMP needs a runtime, and reports leave no trace.
    const LEFT_OUT: [&str; 4] = ["lto", "openmp", "remarks", "show-temporaries"];
    let (project, command) = (project(source), format!("{compiler} -g -O1 {}", source.0));
    let mut lacking = try_each_flag(&project, &command);
    assert_eq!(lacking[purpose], expected);

    let left_out = lacking.extract_if(.., |purpose, _| LEFT_OUT.contains(&purpose.as_str()));
    let left_out = BTreeMap::from_iter(left_out);
    let all = Vec::from_iter(lacking.into_values()).join(" ");
    build(&project, &format!("{command} -w {all}"));
    assert_eq!(lacking_flags(&project), left_out, "{all}");
}

#[test]
fn gcc_takes_its_flags() {
    check("gcc", C, ("vectorize", "-O3"));
    check("gfortran", FORTRAN, ("stack-arrays", "-fstack-arrays"));
}

#[test]
fn clang_takes_its_flags() {
    let vector_math = ("vector-math", "-fveclib=libmvec -fno-math-errno");
    check("clang -grecord-gcc-switches", C, vector_math);
    let fast_complex = ("fast-complex", "-fcx-fortran-rules");
    check("clang-19 -grecord-gcc-switches", C, fast_complex);
}

#[test]
fn icx_takes_its_flags() {
    let icx = std::env::var("ICX").expect("`.ci/install` sets ICX");
    let icx = format!("{icx} --sysroot=/ --gcc-toolchain=/usr -B/usr/bin");
    check(&icx, C, ("native", "-march=native"));
}

#[test]
fn flang_takes_its_flags() {
    let lacking = try_each_flag(&project(FORTRAN), "flang-new-19 -g -O1 app.f90");
    assert_eq!(lacking["vector-math"], "-fveclib=LIBMVEC");
}

//! Where findings point when perf's text lacks callers or modules.

use crate::project::{Project, findings};

const SOURCE: &str = "void churn(int n) {
  for (int i = 0; i < n; i++)
    keep(malloc(i));
}
double work(int n) {
  return pow(n, 1.3);
}
int main() {
  churn(9);
  work(9);
}
";

/// Each finding as its rule and its places.
fn places(report: &str) -> Vec<String> {
    let project = Project::new().with("a.c", SOURCE).with("report", report);
    let describe = |finding: &serde_json::Value| {
        let places = ["locations", "functions"].map(|key| finding[key].as_array().unwrap());
        let words = places
            .into_iter()
            .flatten()
            .flat_map(|place| ["label", "name", "basis"].map(|key| place[key].as_str()));
        let words = [finding["rule"].as_str()].into_iter().chain(words);
        Vec::from_iter(words.flatten()).join(" ")
    };
    Vec::from_iter(findings(&project.advice(&["report"])).iter().map(describe))
}

#[test]
fn stray_callers_give_way_to_the_source_that_makes_the_calls() {
    assert_eq!(
        places(
            "app;_int_malloc 560\napp;main;malloc 40\napp;main;churn 90\napp;pow 300\napp;main;work 10\n"
        ),
        [
            "allocation-churn a.c:3 candidate",
            "scalar-math-calls a.c:6 candidate"
        ]
    );
}

#[test]
fn a_caller_that_the_stack_skips_is_found_in_the_source() {
    for (stack, basis) in [("main", "candidate"), ("main;churn", "measured")] {
        assert_eq!(
            places(&format!("app;{stack};malloc 900\napp;main;churn 100\n")),
            [format!("allocation-churn a.c:3 {basis}")]
        );
    }
}

#[test]
fn a_function_of_a_library_is_no_candidate() {
    assert_eq!(
        places(
            "80.00%  [.] __muldc3\n9.00%  [.] inflate_fast\n6.00%  [.] systrim\n5.00%  [.] work\n"
        ),
        ["complex-arithmetic a.c:5-7 candidate"]
    );
}

#[test]
fn a_function_with_hardly_a_sample_is_not_taken_for_the_caller() {
    for report in [
        "app;main;malloc 900\napp;main 99\napp;main;churn 1\n",
        "60.00%  app  libc.so.6  [.] _int_malloc\n30.00%  app  app  [.] work\n0.01%  app  app  [.] churn\n",
    ] {
        let places = places(report).concat();
        assert!(
            places.contains("a.c") && !places.contains("a.c:3"),
            "{places}"
        );
    }
}

#[test]
fn a_skipped_caller_needs_little_time_of_its_own() {
    let places = places("app;main;malloc 980\napp;main;churn 8\n");
    assert!(places[0].contains("a.c:3"), "{places:?}");
}

#[test]
fn the_only_candidate_is_named_though_the_source_lacks_it() {
    let places = places("60.00%  [.] __muldc3\n38.00%  [.] from_macro\n1.50%  [.] work\n");
    assert!(places[0].contains("from_macro"), "{places:?}");
}

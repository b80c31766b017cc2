//! Every output format, from the usual number of findings to far more, and a comparison of two large profiles.

#[allow(dead_code)]
#[path = "../product/made_up.rs"]
mod made_up;

use std::fs;

use perf_advisor::advice::Advice;
use perf_advisor::{Advisor, Config, Format, read_reports};
use tempfile::TempDir;

use crate::measure::{self, Timing, product};

const FORMATS: [(&str, Format); 7] = [
    ("markdown", Format::Markdown),
    ("comment", Format::Comment),
    ("text", Format::Text { color: false }),
    ("json", Format::Json),
    ("sarif", Format::Sarif),
    ("github", Format::Github),
    ("gitlab", Format::Gitlab),
];
const SIZES: [usize; 4] = [5, 50, 500, 5000];

pub fn run() {
    let folder = TempDir::new().unwrap();
    let path = |name: &str| folder.path().join(name);
    fs::create_dir(path("rules")).unwrap();
    // A rule that replaces one of ours is no policy either, and release 0.1.0 knows that key.
    let rule = made_up::EACH_RULE
        .replace("policy: false", "replace: true")
        .replace("id: each", "id: strided-access");
    fs::write(path("rules/each.yaml"), rule).unwrap();
    let mut config = Config::default();
    config.settings.rule_folders = vec![path("rules")];
    config.settings.source_roots = vec![folder.path().into()];
    let advisor = Advisor::new(config).unwrap();
    let advise = |name: String, text: String| {
        fs::write(path(&name), text).unwrap();
        advisor
            .advise(&read_reports(&[path(&name)]).unwrap())
            .unwrap()
    };
    let command = |size: usize, more: &[&str]| {
        let report = format!("{size}.txt");
        measure::command(
            product()
                .current_dir(&folder)
                .args(["advise", &report, "--rules", "rules"])
                .args(more),
        )
    };
    let advice = SIZES.map(|size| advise(format!("{size}.txt"), made_up::many_loops(size, 1.0)));
    assert_eq!(advice[3].findings.len(), SIZES[3]);

    for (name, format) in FORMATS {
        series(&format!("`--format {name}`"), |index| {
            command(SIZES[index], &["--format", name])
        });
        series(&format!("library: render {name}"), |index| {
            measure::call(|| advisor.render(&advice[index], format).unwrap())
        });
    }

    let saved = SIZES.map(|size| {
        let old = advise(format!("old{size}.txt"), made_up::many_loops(size, 0.01));
        let json = advisor.render(&old, Format::Json).unwrap();
        fs::write(path(&format!("old{size}.json")), &json).unwrap();
        json
    });
    for (kind, ending) in [("a report", "txt"), ("JSON", "json")] {
        series(&format!("`--baseline` with {kind}"), |index| {
            command(
                SIZES[index],
                &["--baseline", &format!("old{}.{ending}", SIZES[index])],
            )
        });
    }
    series("library: read JSON and compare", |index| {
        let mut advice = advice[index].clone();
        measure::call(|| advisor.compare(&mut advice, &Advice::from_json(&saved[index]).unwrap()))
    });
}

/// Each size against the one before it, which is a tenth of it.
fn series(case: &str, time: impl Fn(usize) -> Timing) {
    let mut before = time(0).print(&format!("{case}, {} findings", SIZES[0]), "");
    for (index, size) in SIZES.iter().enumerate().skip(1) {
        before = time(index).print_against(
            &format!("{case}, {size} findings"),
            before,
            "a tenth as many",
        );
    }
}

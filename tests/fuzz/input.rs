//! Gives the fuzzer's bytes to the part of the product that `FUZZ_AS` names. `run` sets it up.

#![no_main]

use std::path::PathBuf;
use std::{env, fs};

use perf_advisor::profile::{Architecture, Profile};
use perf_advisor::{Advisor, Config, Format, Inspection, fuzz, read_reports};

/// The report whose source lines the seeds of `remarks` speak of.
const REMARKED: &str = "fixtures/perf/frame_pointers.data";

thread_local! {
    static ADVISOR: Advisor = advisor();
    static REMARKED_PROFILE: Profile = read_reports(&[REMARKED]).unwrap();
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let profile = match env::var("FUZZ_AS").unwrap().as_str() {
        "report" => {
            save(bytes);
            read_reports(&[path("FUZZ_REPORT")]).ok()
        }
        "remarks" => {
            let mut profile = REMARKED_PROFILE.with(Profile::clone);
            let attached = perf_advisor::attach_remarks(&mut profile, &save(bytes));
            attached.ok().map(|()| profile)
        }
        "rule" => return fuzz::rule_text(&String::from_utf8_lossy(bytes)),
        "x86" => return fuzz::machine_code(Architecture::X86_64, bytes),
        "aarch64" => return fuzz::machine_code(Architecture::AArch64, bytes),
        other => panic!("FUZZ_AS cannot be {other}"),
    };
    // Advice takes a hundred times as long as reading, so only the final corpus gets it.
    if let (Some(profile), Ok(_)) = (profile, env::var("FUZZ_ADVISE")) {
        ADVISOR.with(|advisor| advise(advisor, &profile));
    }
});

fn advisor() -> Advisor {
    let mut config = Config::default();
    config.settings.source_roots = vec!["fixtures/perf".into()];
    Advisor::new(config).unwrap()
}

fn path(variable: &str) -> PathBuf {
    env::var_os(variable).unwrap().into()
}

/// The file is the report itself, or one file of an experiment.
fn save(bytes: &[u8]) -> PathBuf {
    let file = path("FUZZ_FILE");
    fs::write(&file, bytes).unwrap();
    file
}

fn advise(advisor: &Advisor, profile: &Profile) {
    let inspection = Inspection::new(profile);
    assert!(!inspection.to_json().is_empty() && !inspection.to_string().is_empty());
    let advice = advisor.advise(profile).unwrap();
    for format in [
        Format::Markdown,
        Format::Comment,
        Format::Text { color: true },
        Format::Json,
        Format::Sarif,
        Format::Github,
        Format::Gitlab,
    ] {
        advisor.render(&advice, format).unwrap();
    }
}

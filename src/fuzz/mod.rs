//! Gives the fuzzer's bytes to the part of the product that `FUZZ_AS` names. `tests/fuzz/run` sets it up.

mod source;
mod text;

use std::path::PathBuf;
use std::{env, fs, slice};

use crate::binary::code::invariants::analyse;
use crate::profile::{Architecture, Profile};
use crate::{Advisor, Config, Format, Inspection, attach_remarks, read_reports};

/// The report whose source lines the seeds of `remarks` speak of.
const REMARKED: &str = "fixtures/perf/frame_pointers.data";

thread_local! {
    static ADVISOR: Advisor = advisor();
    static REMARKED_PROFILE: Profile = read_reports(&[REMARKED]).unwrap();
}

/// A panic cannot leave this function, so it aborts, which libFuzzer takes for a failure.
#[unsafe(export_name = "LLVMFuzzerTestOneInput")]
unsafe extern "C" fn test_one_input(data: *const u8, size: usize) -> i32 {
    // SAFETY: libFuzzer passes an allocation of `size` bytes, which is never null.
    test(unsafe { slice::from_raw_parts(data, size) });
    0
}

fn test(bytes: &[u8]) {
    let text = || String::from_utf8_lossy(bytes);
    let profile = match env::var("FUZZ_AS").unwrap().as_str() {
        "report" => {
            save(bytes);
            read_reports(&[path("FUZZ_REPORT")]).ok()
        }
        "remarks" => {
            let mut profile = REMARKED_PROFILE.with(Profile::clone);
            let attached = attach_remarks(&mut profile, &save(bytes));
            attached.ok().map(|()| profile)
        }
        "rule" => return text::rule(&text()),
        "text" => return text::of_tools(&text()),
        "source" => return source::read(&text()),
        "x86" => return analyse(Architecture::X86_64, bytes),
        "aarch64" => return analyse(Architecture::AArch64, bytes),
        other => panic!("FUZZ_AS cannot be {other}"),
    };
    // Advice takes a hundred times as long as reading, so only the final corpus gets it.
    if let (Some(profile), Ok(_)) = (profile, env::var("FUZZ_ADVISE")) {
        ADVISOR.with(|advisor| advise(advisor, &profile));
    }
}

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

//! Ordinary reports, where start-up is nearly all of the time.

use perf_advisor::{Advisor, Config, Format, read_reports};

use crate::measure::{self, in_project, product};

pub fn run() {
    let floor =
        measure::command(product().arg("--version")).print("`--version`", "starting the process");
    let sources = in_project("fixtures/sources");
    for name in [
        "particles",
        "clover-thread",
        "clover-loops",
        "kripke",
        "clover-fortran",
    ] {
        let report = in_project(&format!("fixtures/pasted/{name}.txt"));
        measure::command(
            product()
                .arg("advise")
                .arg(report)
                .arg("--source-root")
                .arg(&sources),
        )
        .print_against(name, floor, "`--version`");
    }
    measure::call(|| Advisor::new(Config::default())).print("library: load the rules", "");
    let mut config = Config::default();
    config.settings.source_roots = vec![sources];
    let advisor = Advisor::new(config).unwrap();
    let whole = || {
        advisor.render(
            &advisor.advise(&read_reports(&[in_project("fixtures/pasted/kripke.txt")])?)?,
            Format::Markdown,
        )
    };
    measure::call(|| whole().unwrap()).print("library: read, advise and render kripke", "");
}

//! Ordinary reports, where start-up is nearly all of the time.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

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

/// Started in a folder that is no repository, and holds the program's sources among much else.
pub fn run_in_large_folder() {
    const FILES: usize = 90_000;
    let folder = tempfile::tempdir().unwrap();
    let mut advise = product();
    advise
        .arg("advise")
        .arg(in_project("fixtures/pasted/kripke.txt"))
        .current_dir(&folder);
    let empty = measure::command(&mut advise).print("kripke, in an empty folder", "");

    let mut copy = Command::new("cp");
    copy.arg("-r").arg(in_project("fixtures/sources"));
    assert!(copy.arg(folder.path()).status().unwrap().success());
    let page = |command: &mut Command| command.stdout(Stdio::piped()).output().unwrap().stdout;
    let expected = page(&mut advise);
    let place = |file: usize| {
        folder
            .path()
            .join(format!("m{}/d{}", file / 2500, file / 50))
    };
    for file in 0..FILES {
        write(&place(file).join(format!("result_{file}.dat")), "");
    }
    assert_eq!(page(&mut advise), expected);
    measure::command(&mut advise).print_against("among 90,000 files", empty, "an empty folder");
    let mut find = Command::new("find");
    find.arg(folder.path()).args(["-name", "Kernel.cpp"]);
    measure::command(&mut find).print_against("`find -name` there", empty, "an empty folder");

    for file in (0..FILES).step_by(10) {
        let function = format!("int other_{file}(int n) {{\n  return n + 1;\n}}\n");
        write(
            &place(file).join(format!("other_{file}.c")),
            &function.repeat(100),
        );
    }
    assert_eq!(page(&mut advise), expected);
    measure::command(&mut advise).print_against(
        "and 9,000 other C files",
        empty,
        "an empty folder",
    );
}

fn write(file: &Path, text: &str) {
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(file, text).unwrap();
}

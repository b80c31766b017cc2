//! The first lookup in a large source tree, beside the tools that a person would use for it.

use std::fs;
use std::process::Command;

use perf_advisor::internals::{Clues, Lookup, Sources};
use perf_advisor::profile::Lines;

use crate::measure;

pub fn run() {
    for files in [5_000, 50_000] {
        let root = tempfile::tempdir().unwrap();
        for file in 0..files {
            let folder = root
                .path()
                .join(format!("m{}/d{}", file / 2500, file / 100));
            let function = |n| {
                format!(
                    "double f{n}_{file}(double *a, int n) {{\n  double s = 0; // sum\n  for (int i = 0; i < n; i++)\n    s += g(a[i]);\n  return s;\n}}\n"
                )
            };
            fs::create_dir_all(&folder).unwrap();
            fs::write(
                folder.join(format!("u{file}.cpp")),
                (0..20).map(function).collect::<String>(),
            )
            .unwrap();
        }
        let clues = Clues {
            function: "f0_777(double*, int)",
            uses_openmp: false,
            ..Clues::default()
        };
        let time = |case: &str, lookup: &dyn Fn(&Sources) -> Lookup| {
            let sources = || Sources::new(vec![root.path().into()], Vec::new()).unwrap();
            measure::call(|| assert!(matches!(lookup(&sources()), Lookup::Found(_))))
                .print(&format!("{case}, {files} files"), "")
        };
        let region = Lines::new("/elsewhere/d7/u777.cpp", 3, 4);
        let by_path = time("a loop by its path", &|sources| {
            sources.find_loop(&region, clues)
        });
        measure::command(
            Command::new("find")
                .arg(root.path())
                .args(["-name", "u777.cpp"]),
        )
        .print_against("`find -name`", by_path, "ours");
        let by_name = time("a function by its name", &|sources| {
            sources.find_function(None, clues)
        });
        // Its output is captured, because grep stops at the first match when it writes to /dev/null.
        let grep = || {
            Command::new("grep")
                .args(["-rw", "f0_777"])
                .arg(root.path())
                .output()
                .unwrap()
        };
        measure::call(grep).print_against("`grep -r`", by_name, "ours");
    }
}

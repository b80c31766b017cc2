//! What a file's suffix says about it.

use std::path::Path;

use super::Language;

/// Besides those of a [`Language`].
#[rustfmt::skip]
const CODE: &[&str] = &[
    "h", "h++", "cuh", "hip", "cl", "inc", "fh", "ftn", "fypp", "cuf", "cppm", "ixx", "txx", "icc", "pf",
    "s", "asm", "ispc", "ptx", "upc", "chpl",
    "rs", "go", "zig", "swift", "cs", "java", "kt", "scala", "hs", "ml", "adb", "ads", "pas", "nim",
    "py", "pyx", "pxd", "jl",
];
/// Scripts and build files, and code whose suffix a program's input can have too.
#[rustfmt::skip]
const OTHER_SOURCES: &[&str] = &[
    "def", "i", "ii", "l", "y", "ld", "in", "d", "m", "mm",
    "ipynb", "r", "lua", "pl", "pm", "rb", "js", "ts", "tcl", "awk",
    "sh", "bash", "csh", "zsh", "slurm", "sbatch", "pbs", "cmake", "mk", "make", "am", "ac", "m4", "ninja", "bzl", "toml",
];

/// Whether the file is surely the text of a program, and neither its input nor a script that starts it.
pub fn is_code(file: &Path) -> bool {
    Language::of_file(&file.to_string_lossy()).is_some() || has_suffix(file, CODE)
}

/// Whether the file may be code, a script or a part of a build.
pub fn is_source(file: &Path) -> bool {
    is_code(file) || has_suffix(file, OTHER_SOURCES)
}

fn has_suffix(file: &Path, suffixes: &[&str]) -> bool {
    let suffix = file.extension().unwrap_or_default();
    suffixes.iter().any(|it| suffix.eq_ignore_ascii_case(it))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_input_or_a_script_is_a_source_but_no_code() {
        let kind = |name: &str| (is_code(name.as_ref()), is_source(name.as_ref()));
        for code in ["a.F90", "src/a.H", "a.S", "kernel.cuf", "a.fypp", "a.cppm"] {
            assert_eq!(kind(code), (true, true), "{code}");
        }
        for other in ["clover.in", "run.sh", "case.toml", "deck.lua"] {
            assert_eq!(kind(other), (false, true), "{other}");
        }
        assert_eq!([kind("advice.md"), kind("py")], [(false, false); 2]);
    }
}

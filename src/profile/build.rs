//! How a piece of code was compiled.

use strum::{IntoStaticStr, VariantNames};

use crate::platform::Language;

#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Build {
    /// What the compiler calls itself.
    pub name: String,
    pub compiler: Option<Compiler>,
    pub version: Option<String>,
    pub language: Option<Language>,
    /// The code-generation flags. Absent when they were not recorded, which is not "no flags".
    pub flags: Option<Vec<String>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, IntoStaticStr, VariantNames)]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Compiler {
    Gcc,
    /// Clang, Flang, AMD's compilers, and Cray's for C and C++.
    Clang,
    Intel,
    Arm,
    Nvhpc,
    /// Cray's Fortran compiler.
    Cray,
}

impl Build {
    /// Reads a `DW_AT_producer` string, which MAQAO shows as "Compilation Options":
    /// `GNU C17 12.2.0 -mtune=generic -march=x86-64 -g -O3`.
    pub fn from_producer(producer: &str) -> Option<Self> {
        // A dash alone is part of a name, as in `F90 Flang - 1.5`.
        let mut dashes = producer.match_indices(" -").map(|(index, _)| index);
        let first_option = dashes.find(|index| !producer[index + 2..].starts_with(' '));
        let (name, options) = producer.split_at(first_option.unwrap_or(producer.len()));
        let compiler = Compiler::mentioned_in(name);
        let is_complete = !options.is_empty() && !options.trim_end().ends_with("...");
        // icx records `-xHost` as two words.
        let flags: Vec<_> = options
            .replace(" -x ", " -x")
            .split_whitespace()
            .filter(|word| shapes_code(word))
            .map(str::to_owned)
            .collect();
        let has_level = flags.iter().any(|flag| flag.starts_with("-O"));
        let flags = (is_complete || has_level).then_some(flags);
        let version = name.split_whitespace().find_map(version);
        let words = name.split_whitespace().filter(|word| !is_path(word));
        (compiler.is_some() || flags.is_some() || version.is_some()).then(|| Self {
            name: Vec::from_iter(words).join(" "),
            compiler,
            version,
            language: Language::mentioned_in(name),
            flags,
        })
    }

    /// 0 to 3. Only GCC and Clang are known to mean `-O0` when given no level.
    pub fn optimization_level(&self) -> Option<u8> {
        let flags = self.flags.as_ref()?;
        match flags.iter().rev().find_map(|flag| flag.strip_prefix("-O")) {
            Some("0") => Some(0),
            Some("" | "1" | "g") => Some(1),
            Some("2" | "s" | "z") => Some(2),
            Some(_) => Some(3),
            None => matches!(self.compiler?, Compiler::Gcc | Compiler::Clang).then_some(0),
        }
    }
}

/// Other options, and any that hold a path, can name the user or a project.
fn shapes_code(word: &str) -> bool {
    let prefixes = [
        "-O", "-m", "-f", "-g", "-q", "-x", "-ax", "-M", "-tp", "-ipo",
    ];
    prefixes.iter().any(|prefix| word.starts_with(prefix)) && !is_path(word)
}

fn is_path(word: &str) -> bool {
    word.contains(['/', '\\'])
}

fn version(word: &str) -> Option<String> {
    let number = word
        .split(|c: char| !c.is_ascii_digit() && c != '.')
        .next()?;
    (number.contains('.') && !number.starts_with('.')).then(|| number.to_owned())
}

impl Compiler {
    /// Vendors' compilers mention Clang or LLVM too, so they come first.
    const MARKS: [(&str, Self); 16] = [
        ("intel", Self::Intel),
        ("icx", Self::Intel),
        ("icpx", Self::Intel),
        ("ifx", Self::Intel),
        ("arm c", Self::Arm),
        ("arm f", Self::Arm),
        ("armclang", Self::Arm),
        ("nvc", Self::Nvhpc),
        ("nvfortran", Self::Nvhpc),
        ("cray fortran", Self::Cray),
        ("clang", Self::Clang),
        ("flang", Self::Clang),
        ("gnu c", Self::Gcc),
        ("gnu f", Self::Gcc),
        ("gnu gimple", Self::Gcc),
        ("gcc", Self::Gcc),
    ];

    pub fn mentioned_in(text: &str) -> Option<Self> {
        let text = text.to_ascii_lowercase();
        let found = Self::MARKS.iter().find(|(mark, _)| text.contains(mark));
        found.map(|&(_, compiler)| compiler)
    }

    /// Each names the body of an OpenMP region in its own way.
    pub(crate) fn of_region(function: &str) -> Option<Self> {
        let marks = [
            ("._omp_fn", Self::Gcc),
            (".extracted", Self::Intel),
            (".DIR.OMP", Self::Intel),
            (".omp_outlined", Self::Clang),
        ];
        let found = marks.iter().find(|(mark, _)| function.contains(mark));
        found.map(|&(_, compiler)| compiler)
    }

    pub fn name(self) -> &'static str {
        self.into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn level(producer: &str) -> Option<u8> {
        Build::from_producer(producer)?.optimization_level()
    }

    #[test]
    fn unrecorded_flags_are_not_an_unoptimized_build() {
        assert_eq!(
            level("GNU C++17 12.2.0 -mtune=generic -march=x86-64 -g"),
            Some(0)
        );
        assert_eq!(level("GNU C17 12.2.0 -O0 -g -Ofast"), Some(3));
        assert_eq!(level("Debian clang version 14.0.6"), None);
        assert_eq!(
            level("GNU C17 12.2.0 -march=znver2 -mmmx -mpopcnt -ms..."),
            None
        );
        assert_eq!(level("Intel(R) Fortran 25.0-1205 -g -qopenmp"), None);
        assert_eq!(level(" F90 Flang - 1.5 2017-05-01"), None);
    }

    #[test]
    fn flags_with_paths_are_dropped() {
        let build =
            Build::from_producer("GNU C17 12.2.0 -I/home/u -DKEY=1 -fprofile-use=/home/u -O2");
        assert_eq!(build.unwrap().flags.unwrap(), ["-O2"]);
    }
}

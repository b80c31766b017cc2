//! The table of toolchains: which flag serves a purpose with each compiler, and whether a build has it.

use schemars::JsonSchema;
use serde::Deserialize;
use strum::VariantNames;

use super::family::add_patterns;
use crate::error::{Error, Result};
use crate::expr::WholeNames;
use crate::profile::{Architecture, Build, Compiler, Language};
use crate::yaml::{Document, Either, Ordered};

/// `toolchains.yaml` of a rule folder.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct ToolchainsSpec {
    /// What a flag can be for, each with its meaning.
    purposes: Ordered<String>,
    /// Every entry that fits a build applies, and a later one overrules an earlier one.
    toolchains: Ordered<Toolchain>,
    /// For the flags that match a regular expression, the flags that make them needless.
    implied: Ordered<ImpliedSpec>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Toolchain {
    #[serde(rename = "for")]
    builds: Builds,
    /// For each purpose: a flag, a list of flags, `default` or `none`.
    flags: Ordered<Either<Vec<String>>>,
}

/// The builds that an entry is for. All that is given must hold.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
struct Builds {
    /// One or more values of the field `compiler`.
    compiler: Option<Either<Vec<String>>>,
    /// Text in the name that the compiler gives itself.
    named: Option<String>,
    fortran: Option<bool>,
    /// A value of `run.architecture`.
    architecture: Option<String>,
    /// The compiler's lowest major version.
    since: Option<u32>,
}

/// Regular expressions for a whole flag.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
struct ImpliedSpec {
    by: Vec<String>,
    except: Vec<String>,
}

#[derive(Debug, Default)]
struct Implied {
    flag: WholeNames,
    by: WholeNames,
    except: WholeNames,
}

#[derive(Debug, Default)]
pub struct Toolchains {
    pub purposes: Vec<String>,
    toolchains: Vec<Toolchain>,
    implied: Vec<Implied>,
}

/// Code that a flag is wanted for.
#[derive(Debug, Clone, Default)]
pub struct Target {
    pub build: Build,
    pub architecture: Option<Architecture>,
    /// Flags that its machine code gives away, for when the build recorded none.
    pub evident_flags: Vec<String>,
}

impl Toolchains {
    /// The flags that the build still lacks for the purpose.
    pub fn flags(&self, purpose: &str, target: &Target) -> Vec<&str> {
        let wanted = match self.entry(purpose, target) {
            Some(Entry::Flags(flags)) => flags,
            _ => &[],
        };
        let is_lacking = |flag: &&str| match self.is_in_use(flag, target) {
            Some(is_in_use) => !is_in_use,
            // It could be lower than the level of the build.
            None => level_of(flag).is_none(),
        };
        Vec::from_iter(wanted.iter().map(String::as_str).filter(is_lacking))
    }

    /// Whether the build serves the purpose already.
    pub fn has_flags(&self, purpose: &str, target: &Target) -> Option<bool> {
        match self.entry(purpose, target)? {
            Entry::Default => Some(true),
            Entry::Flags(flags) => flags
                .iter()
                .try_fold(true, |all, flag| Some(self.is_in_use(flag, target)? && all)),
        }
    }

    fn entry(&self, purpose: &str, target: &Target) -> Option<Entry<'_>> {
        let toolchains = self.toolchains.iter().rev();
        let mut fitting = toolchains.filter(|toolchain| toolchain.builds.include(target));
        match fitting.find_map(|it| it.flags.get(purpose))?.as_slice() {
            [word] if word == "none" => None,
            [word] if word == "default" => Some(Entry::Default),
            flags => Some(Entry::Flags(flags)),
        }
    }

    fn is_in_use(&self, flag: &str, target: &Target) -> Option<bool> {
        let recorded = target.build.flags.as_ref();
        let implied = self.implied.iter().filter(|it| it.flag.matches(flag));
        let implies = |given: &str| {
            let mut implied = implied.clone();
            given == flag || implied.any(|it| it.by.matches(given) && !it.except.matches(given))
        };
        let level = level_of(flag);
        // The last word counts, and for a level that is `optimization_level`.
        let mut given = recorded.unwrap_or(&target.evident_flags).iter().rev();
        let last_word = given.find(|given| {
            implies(given) && level_of(given).and(level).is_none() || are_opposites(given, flag)
        });
        match (last_word, level) {
            (Some(given), _) => Some(implies(given)),
            (None, Some(level)) => Some(target.build.optimization_level()? >= level),
            (None, None) => recorded.map(|_| false),
        }
    }
}

enum Entry<'a> {
    Default,
    Flags(&'a [String]),
}

fn level_of(flag: &str) -> Option<u8> {
    flag.strip_prefix("-O")?.parse().ok()
}

/// As `-ffast-math` and `-fno-fast-math` are.
fn are_opposites(a: &str, b: &str) -> bool {
    let negates = |negative: &str, positive: &str| {
        let feature = negative.strip_prefix("-fno-");
        feature.is_some() && feature == positive.strip_prefix("-f")
    };
    negates(a, b) || negates(b, a)
}

impl Builds {
    fn include(&self, target: &Target) -> bool {
        let build = &target.build;
        let is_compiler = |name: &String| build.compiler.is_some_and(|it| it.name() == name);
        let is_fortran = build.language == Some(Language::Fortran);
        let architecture = target.architecture.map(Architecture::name);
        let major = || build.version.as_ref()?.split('.').next()?.parse().ok();
        (self.compiler.iter()).all(|names| names.as_slice().iter().any(is_compiler))
            && self.named.iter().all(|text| build.name.contains(text))
            && self.fortran.is_none_or(|fortran| fortran == is_fortran)
            && (self.architecture.iter()).all(|name| architecture == Some(name))
            && self.since.is_none_or(|since| major() >= Some(since))
    }
}

impl Toolchains {
    pub fn extend(&mut self, document: &Document) -> Result<()> {
        let spec: ToolchainsSpec = document.parse()?;
        self.purposes.extend(spec.purposes.into_keys());
        for (id, toolchain) in spec.toolchains {
            self.check(&toolchain, document, &format!("toolchains.{id}"))?;
            self.toolchains.push(toolchain);
        }
        for (flag, spec) in spec.implied {
            let (mut implied, path) = (Implied::default(), format!("implied.{flag}"));
            let added = implied.flag.add(&flag, document.is_trusted);
            added.map_err(|error| document.at("implied", error))?;
            add_patterns(&mut implied.by, &spec.by, document, &format!("{path}.by"))?;
            let path = format!("{path}.except");
            add_patterns(&mut implied.except, &spec.except, document, &path)?;
            self.implied.push(implied);
        }
        Ok(())
    }

    fn check(&self, toolchain: &Toolchain, document: &Document, path: &str) -> Result<()> {
        let builds = &toolchain.builds;
        let compilers = builds.compiler.as_ref().map_or(&[][..], Either::as_slice);
        for (key, values, known) in [
            ("compiler", compilers, Compiler::VARIANTS),
            (
                "architecture",
                builds.architecture.as_slice(),
                Architecture::VARIANTS,
            ),
        ] {
            if let Some(value) = values.iter().find(|value| !known.contains(&value.as_str())) {
                let error = Error::unknown(key, value, known.iter().copied());
                return Err(document.at(&format!("{path}.for.{key}"), error));
            }
        }
        for (purpose, flags) in &toolchain.flags {
            let path = || format!("{path}.flags.{purpose}");
            if !self.purposes.contains(purpose) {
                let known = self.purposes.iter().map(String::as_str);
                return Err(document.at_key(&path(), Error::unknown("purpose", purpose, known)));
            }
            let is_word = matches!(flags.as_slice(), [word] if word == "default" || word == "none");
            if !is_word && !flags.as_slice().iter().all(|flag| flag.starts_with('-')) {
                let error = Error::new("expected a flag, a list of flags, `default` or `none`");
                return Err(document.at(&path(), error));
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const GCC: &str = "GNU C17 12.2.0";

    fn ours() -> Toolchains {
        let text = include_str!("../../rules/toolchains.yaml");
        let mut toolchains = Toolchains::default();
        toolchains.extend(&Document::new("", text, false)).unwrap();
        toolchains
    }

    fn target(producer: &str) -> Target {
        Target {
            build: Build::from_producer(producer).unwrap(),
            ..Target::default()
        }
    }

    fn flags(purpose: &str, producer: &str) -> String {
        ours().flags(purpose, &target(producer)).join(" ")
    }

    #[test]
    fn each_compiler_gets_its_own_flag() {
        for (producer, expected) in [
            (GCC, "-ffast-math"),
            ("GNU Fortran2008 12.2.0 -O2", ""),
            ("clang version 14.0.6", "-fveclib=libmvec -fno-math-errno"),
            ("Debian flang version 19.1.7", "-fveclib=LIBMVEC"),
            ("flang version 21.1.0", "-fveclib=libmvec"),
            (" F90 Flang - 1.5 2017-05-01", ""),
            (
                "AMD clang version 14.0.6 (CLANG: AOCC_4.0.0)",
                "-fveclib=AMDLIBM -fno-math-errno -lamdlibm",
            ),
            ("Arm C/C++/Fortran Compiler version 23.04", "-fsimdmath"),
            ("Acme C 2.0", ""),
        ] {
            assert_eq!(flags("vector-math", producer), expected, "{producer}");
        }
        assert_eq!(
            flags("remarks", "Cray Fortran : Version 15.0.1"),
            "-hlist=m"
        );
        assert_eq!(flags("lto", "nvc++ 24.1-0"), "");
        let on_arm = Target {
            architecture: Some(Architecture::AArch64),
            ..target(GCC)
        };
        assert_eq!(ours().flags("native", &on_arm), ["-mcpu=native"]);
        assert!(ours().flags("vector-math", &on_arm).is_empty());
    }

    #[test]
    fn a_flag_that_is_in_use_or_implied_is_not_given() {
        for (purpose, given, expected) in [
            ("native", "-march=x86-64 -O2", "-march=native"),
            ("native", "-march=x86-64-v3 -O2", ""),
            ("native", "-march=x86-64 -mavx2 -O2", ""),
            ("no-errno", "-Ofast", ""),
            ("no-errno", "-Ofast -fmath-errno", "-fno-math-errno"),
            (
                "reorder-sums",
                "-O2 -fno-signed-zeros",
                "-fassociative-math -fno-trapping-math",
            ),
            ("simd-directives", "-fopenmp", ""),
            ("vectorize", "-O2", "-O3"),
            ("vectorize", "-O3 -O1", "-O3"),
            ("vectorize", "-O2 -ftree-vectorize", ""),
            ("vectorize", "-Ofast", ""),
            ("optimize", "-O3", ""),
        ] {
            assert_eq!(
                flags(purpose, &format!("{GCC} {given}")),
                expected,
                "{given}"
            );
        }
    }

    #[test]
    fn intels_own_targets_count() {
        let native = |given| {
            flags(
                "native",
                &format!("Intel(R) oneAPI Compiler 2025.3 {given}"),
            )
        };
        assert_eq!(native("-O2 -x Host"), "");
        assert_eq!(native("-O2 -xCORE-AVX2"), "");
        assert_eq!(native("-O2 -x SSE4.2 -x c++"), "-march=native");
    }

    #[test]
    fn unrecorded_flags_may_be_in_use() {
        let (toolchains, mut clang) = (ours(), target("clang version 14.0.6"));
        assert!(toolchains.flags("vectorize", &clang).is_empty());
        assert_eq!(toolchains.has_flags("native", &clang), None);
        assert_eq!(toolchains.has_flags("no-traps", &clang), Some(true));
        clang.evident_flags.push("-mavx".into());
        assert_eq!(toolchains.has_flags("native", &clang), Some(true));
    }
}

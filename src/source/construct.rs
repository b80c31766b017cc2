//! The OpenMP constructs in a span, so that rules need no patterns for each language's spelling.

use super::directive::{Directive, LineRange, identifiers};
use super::file::{SourceFile, Span};
use crate::platform::openmp::Construct;

/// The words that can make up the name of a combined construct. Clauses follow them.
const NAME_WORDS: [&str; 15] = [
    "target",
    "teams",
    "distribute",
    "parallel",
    "for",
    "do",
    "loop",
    "simd",
    "sections",
    "single",
    "master",
    "masked",
    "task",
    "taskloop",
    "atomic",
];

impl Construct {
    fn is_in(self, directive: &Directive, file: &SourceFile) -> bool {
        let words = || {
            (1..)
                .map(|index| directive.word(index))
                .take_while(|word| !word.is_empty())
        };
        let is_named = |names: &[&str]| {
            let mut name = words().take_while(|word| NAME_WORDS.contains(word));
            name.any(|word| names.contains(&word))
        };
        match self {
            Self::Parallel => is_named(&["parallel"]),
            Self::Loop => is_named(&["for", "do", "loop"]),
            Self::DynamicSchedule => words()
                .skip_while(|word| *word != "schedule")
                .skip(1)
                .find(|word| !word.ends_with("monotonic") && *word != "simd")
                .is_some_and(|kind| ["dynamic", "guided", "runtime"].contains(&kind)),
            Self::Collapse => words().any(|word| word == "collapse"),
            Self::SimdCollapse => is_named(&["simd"]) && Self::Collapse.is_in(directive, file),
            Self::Sections => is_named(&["sections"]),
            Self::Single => is_named(&["single", "master", "masked"]),
            Self::SingleLoop => {
                Self::Single.is_in(directive, file) && is_above_loop(directive, file)
            }
            Self::Task => is_named(&["task", "taskloop"]),
            Self::Atomic => is_named(&["atomic"]),
            // After `for`, `ordered` is a clause.
            Self::Critical => ["critical", "ordered"].contains(&directive.word(1)),
        }
    }
}

fn is_above_loop(directive: &Directive, file: &SourceFile) -> bool {
    let rest = file.code(LineRange::new(
        directive.lines.last + 1,
        file.all_lines().last,
    ));
    let statement = rest.lines().find(|line| identifiers(line).next().is_some());
    let statement = statement.unwrap_or_default();
    let starts_loop = |text| {
        let first = identifiers(text).find(|word| word.parse::<u32>().is_err());
        first.is_some_and(|first| first == "for" || first.eq_ignore_ascii_case("do"))
    };
    // A Fortran loop can have a label or a name before it.
    starts_loop(statement)
        || statement
            .split_once(':')
            .is_some_and(|(_, rest)| starts_loop(rest))
}

impl Span {
    /// The directives that open the construct. An `atomic` comes with its statement.
    pub fn constructs(&self, construct: Construct) -> Vec<Span> {
        let file = &self.file;
        let within = LineRange::new(self.start_line, self.end_line);
        let directives = file.outline().directives_in(within);
        directives
            .filter(|directive| directive.is_openmp() && construct.is_in(directive, file))
            .map(|directive| {
                let mut lines = directive.lines;
                if construct == Construct::Atomic {
                    let mut below = lines.last + 1..=file.all_lines().last;
                    lines.last = below
                        .find(|&line| file.has_code(line))
                        .unwrap_or(lines.last);
                }
                Span::new(file, lines)
            })
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use strum::VariantArray;

    use super::*;

    fn names(path: &str, text: &str) -> Vec<&'static str> {
        let file = Arc::new(SourceFile::new(path.into(), None, text));
        let span = Span::new(&file, file.all_lines());
        let found = Construct::VARIANTS
            .iter()
            .filter(|&&construct| !span.constructs(construct).is_empty());
        found.map(|&construct| construct.into()).collect()
    }

    #[test]
    fn constructs_are_found_across_continuation_lines() {
        let c = "#pragma omp parallel for simd \\\n  collapse(2) schedule(nonmonotonic: dynamic, 4)\nfor (;;) {}\n";
        assert_eq!(
            names("a.c", c),
            [
                "parallel",
                "loop",
                "dynamic-schedule",
                "collapse",
                "simd-collapse"
            ]
        );
        let fortran = "!$OMP SINGLE\n\n  DO i = 1, n\n  END DO\n!$OMP END SINGLE\n";
        assert_eq!(names("a.f90", fortran), ["single", "single-loop"]);
    }

    #[test]
    fn fortran_can_break_or_join_a_name_anywhere() {
        let expected = ["parallel", "loop", "dynamic-schedule"];
        for (path, text) in [
            (
                "a.f90",
                "!$omp parallel &\n!$omp do schedule( &\n  !$omp& dynamic)\n",
            ),
            (
                "a.f",
                "C$OMP PARALLEL\nC$OMP1DO SCHEDULE(\n*$OMP+ GUIDED)\n",
            ),
            ("a.f", "C$OMP PARALLELDO SCHEDULE(DYNAMIC)\n"),
        ] {
            assert_eq!(names(path, text), expected, "{text}");
        }
        for head in ["rows: do i = 1, n", "10 do i = 1, n"] {
            let text = format!("!$omp master\n{head}\n");
            assert_eq!(names("a.f90", &text), ["single", "single-loop"]);
        }
    }

    #[test]
    fn the_name_of_a_critical_section_is_no_construct() {
        assert_eq!(names("a.cpp", "#pragma omp critical(task)\n"), ["critical"]);
    }

    #[test]
    fn variables_comments_and_ends_are_no_constructs() {
        let c = "#pragma omp for ordered private(task, dynamic) schedule(static)\n// #pragma omp atomic\n#pragma omp taskwait\n";
        assert_eq!(names("a.c", c), ["loop"]);
        assert_eq!(names("a.f90", "!$omp end parallel do\n"), [""; 0]);
    }
}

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

    /// The loop or region that a call into the OpenMP runtime on these lines belongs to. Compilers give a
    /// barrier any line of its loop or that of `end do`, and GCC gives a region's start the line before.
    pub fn waiting_construct(&self) -> Option<Span> {
        let (file, outline) = (&self.file, self.file.outline());
        let shared_loop = |line: u32| {
            let mut around = outline.loops_around(LineRange::new(line, line));
            let is_shared = |directive| Construct::Loop.is_in(directive, file);
            let found = around.rfind(|found| {
                let pragmas = LineRange::new(found.lines.first, found.head);
                outline.directives_in(pragmas).any(is_shared)
            });
            found.map(|found| found.lines)
        };
        let region = |line: u32| {
            let mut directives = outline.directives_in(LineRange::new(line, line));
            let start = directives.find(|directive| directive.is_parallel())?;
            outline.parallel_region(start, file.syntax.is_fortran())
        };
        let has_code = |line: &u32| file.has_code(*line);
        let ended_loop = || {
            let mut directives = outline.directives_in(self.lines());
            directives.find(|directive| directive.word(1) == "end")?;
            shared_loop((1..self.start_line).rfind(has_code)?)
        };
        let next_region = || {
            let mut below = self.statement().end_line + 1..=file.all_lines().last;
            region(below.find(has_code)?)
        };
        let lines = shared_loop(self.start_line)
            .or_else(|| region(self.start_line))
            .or_else(ended_loop)
            .or_else(next_region)?;
        Some(Span::new(file, lines))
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

    fn waiting(path: &str, text: &str, line: u32) -> Option<(u32, u32)> {
        let file = Arc::new(SourceFile::new(path.into(), None, text));
        let found = Span::new(&file, LineRange::new(line, line)).waiting_construct()?;
        Some((found.start_line, found.end_line))
    }

    #[test]
    fn a_wait_belongs_to_its_shared_loop_or_its_region() {
        let c = "void f(int n) {\n  g();\n  h();\n#pragma omp parallel\n  {\n#pragma omp for\n    for (int i = 0; i < n; i++)\n      \
            for (int j = 0; j < i; j++)\n        a[i] += j;\n  }\n}\n";
        let found = [2, 3, 4, 6, 9].map(|line| waiting("a.c", c, line));
        let (region, shared) = (Some((4, 10)), Some((6, 9)));
        assert_eq!(found, [None, region, region, shared, shared]);
        let fortran = "subroutine f(n)\n!$omp do\ndo i = 1, n\n  a(i) = 0\nend do\n!$omp end do\n!$omp do\ndo i = 1, n\nend do\nend\n";
        assert_eq!(waiting("a.f90", fortran, 6), Some((2, 5)));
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

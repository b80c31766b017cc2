//! From a statement that gets, frees or uses memory to the one that allocates it.

use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::LazyLock;

use super::directive::{LineRange, identifiers};
use super::file::Span;
use super::outline::Function;
use crate::expr::Pattern;

/// A longer function does more than hand on a call to the allocator.
const MAX_WRAPPER_LINES: u32 = 20;

const ALLOCATOR: &str = r"(?:\b\w*(?i:alloc|memalign|mmap)\w*\s*[<(]|\bnew(?:\s+[\w:(]|\(std::)|\bmake_(?:unique|shared)\b)";

/// Each group that takes part holds the names of the variables that get memory.
static ALLOCATION: LazyLock<Pattern> = LazyLock::new(|| {
    let forms = [
        &format!(r"(\w+)(?:\[[^\]\n]*\])*\s*=\s*(?:[^=;\n][^;\n]*?)??{ALLOCATOR}"),
        r"\bposix_memalign\s*\([^&\n]*&\s*(\w+)",
        r"\b(?i:allocate) *\((.*)",
        r"(?m)^[ \t]*(?:const )?(?:std::)?(?:vector|valarray|deque|string)\b(?:<.*>)? *(\w+) *[({;=]",
    ];
    Pattern::trusted(forms.join("|"))
});
static ALLOCATOR_CALL: LazyLock<Pattern> =
    LazyLock::new(|| Pattern::trusted(format!(r"{ALLOCATOR}|\b(?:free|munmap) *\(|\bdelete\b")));
static RELEASE: LazyLock<Pattern> = LazyLock::new(|| {
    let pattern = r"(?:\b\w*(?i:free|release|destroy|munmap)\w* *\([ &]*|\bdelete[ \[\]]+)(\w+)";
    Pattern::trusted(pattern)
});

/// What the frames so far say about the next one, which is their caller.
#[derive(Default)]
pub enum Trace {
    #[default]
    Start,
    /// It calls a wrapper of the allocator, which gives it the memory.
    Given,
    /// It passes the memory among these arguments of this function.
    Passed(String, Vec<usize>),
}

impl Trace {
    /// Takes the lines of a stack from the inside out, and ends with the allocation if there is one.
    /// What the main program allocates outside any loop does not count, since that happens once.
    pub fn follow(&mut self, lines: &Span) -> ControlFlow<Option<Span>> {
        let statement = lines.statement();
        let Some(function) = lines.file.outline().function_at(lines.end_line) else {
            return Break(None);
        };
        let body = Span::new(&lines.file, function.lines);
        let names = match self {
            // The first thread enters the body of a parallel region from that same function.
            Self::Passed(callee, _) if callee == function.name() => return Continue(()),
            Self::Passed(callee, positions) => {
                let arguments = statement.arguments_of(callee).unwrap_or_default();
                let passed = positions.iter().filter_map(|&at| arguments.get(at));
                Vec::from_iter(passed.flat_map(|argument| identifiers(argument)))
            }
            _ => Vec::from_iter(identifiers(statement.code())),
        };
        let is_call = lines.start_line == lines.end_line && !matches!(self, Self::Passed(..));
        let allocates = matches!(self, Self::Given)
            || is_call && ALLOCATION.is_match(statement.code())
            || is_call && is_returned(&statement);
        if allocates && is_wrapper(&body, &statement) {
            *self = Self::Given;
            return Continue(());
        }
        let found = match allocates {
            true => Some(with_neighbours(&body, &statement)),
            false => names.iter().find_map(|name| {
                last_allocation(&body, &statement, name)
                    .or_else(|| last_call_for(&body, &statement, name))
            }),
        };
        if let Some(found) = found {
            return Break(Some(found).filter(|found| can_repeat(found, function)));
        }
        let is_named = |parameter: &str| {
            let last = identifiers(parameter.split(['[', '=']).next()?).next_back()?;
            names.iter().find(|name| body.is_same_name(name, last))
        };
        let parameters = body.arguments_of(function.name()).unwrap_or_default();
        let positions = (0..parameters.len()).filter(|&at| is_named(parameters[at]).is_some());
        let positions = Vec::from_iter(positions);
        if positions.is_empty() {
            return Break(None);
        }
        *self = Self::Passed(function.name().to_owned(), positions);
        Continue(())
    }
}

fn is_returned(statement: &Span) -> bool {
    let code = statement.code();
    identifiers(code).any(|word| word == "return") && ALLOCATOR_CALL.is_match(code)
}

/// Whether the function is short, allocates once and never frees, and returns that memory.
fn is_wrapper(body: &Span, statement: &Span) -> bool {
    let inside = Span::new(
        &body.file,
        LineRange::new(body.start_line + 1, body.end_line),
    );
    let mut returns = body
        .code()
        .split(';')
        .filter_map(|code| code.split_once("return"));
    let is_allocated = |name| allocated_names(statement).any(|own| own == name);
    body.end_line - body.start_line < MAX_WRAPPER_LINES
        && statement.enclosing_loop().is_none()
        && inside.matches(&ALLOCATOR_CALL).len() <= 1
        && (identifiers(statement.code()).any(|word| word == "return")
            || returns.any(|(_, value)| identifiers(value).next_back().is_some_and(is_allocated)))
}

fn allocated_names(lines: &Span) -> impl Iterator<Item = &str> {
    ALLOCATION.groups(lines.code()).flat_map(listed_names)
}

/// Of `a(n), b(m), stat=status)`, only `a` and `b`.
fn listed_names(list: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    let outside = list.split_inclusive(['(', ')']).filter(move |piece| {
        let is_outside = depth == 0;
        depth += if piece.ends_with('(') { 1 } else { -1 };
        is_outside
    });
    let items = outside.flat_map(|piece| piece.split(','));
    items
        .filter(|item| !item.contains('='))
        .flat_map(identifiers)
}

/// Allocations on adjacent lines are one place to change.
fn with_neighbours(body: &Span, statement: &Span) -> Span {
    let merged = Span::merged(
        body.matches(&ALLOCATION)
            .into_iter()
            .chain([statement.clone()]),
    );
    let found = merged.into_iter().find(|span| span.holds(statement));
    found.unwrap_or_else(|| statement.clone())
}

fn last_allocation(body: &Span, statement: &Span, name: &str) -> Option<Span> {
    body.matches(&ALLOCATION).into_iter().rfind(|span| {
        span.start_line <= statement.end_line
            && allocated_names(span).any(|allocated| body.is_same_name(allocated, name))
            && !identifiers(span.code()).any(|word| word == "static")
    })
}

/// Whatever a function is called, it allocates if its result is freed.
fn last_call_for(body: &Span, statement: &Span, name: &str) -> Option<Span> {
    RELEASE
        .groups(body.code())
        .find(|released| *released == name)?;
    let assignment = Pattern::trusted(format!(r"\b{name} *=[^=;]*\w *[<(]"));
    let mut assignments = body.matches(&assignment).into_iter();
    assignments.rfind(|span| span.start_line <= statement.end_line)
}

fn can_repeat(allocation: &Span, function: &Function) -> bool {
    let is_main = function.is_fortran_program || function.path == ["main"];
    !is_main || allocation.enclosing_loop().is_some()
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use proptest::prelude::*;

    use super::super::file::SourceFile;
    use super::*;

    const C: &str = "\
void *get(size_t bytes) {
  void *p = malloc(bytes);
  if (!p) abort();
  return p;
}
template <class T> T *Allocate(int n) { return static_cast<T *>(get(n * sizeof(T))); }
void drop(double **p) {
  free(*p);
}
void fill(int n, const double *in,
          double *out) {
  for (int i = 0; i < n; i++)
    out[i] = 2 * i;
}
void step(int n, double *kept) {
  double *a = Allocate<double>(n);
  double *b = Allocate<double>(n);
  tally();
  std::vector<double> c(n);
  fill(n, a,
       c.data());
  fill(n, a, kept);
  drop(&b);
}
int main() {
  double *kept = Allocate<double>(9);
  for (;;) step(9, kept);
}
";

    fn traced(path: &str, text: &str, stack: &[u32]) -> Option<(u32, u32)> {
        let file = Arc::new(SourceFile::new(path.into(), None, text));
        let mut trace = Trace::default();
        let mut lines = stack.iter().map(|&line| LineRange::new(line, line));
        let found = lines.find_map(|line| trace.follow(&Span::new(&file, line)).break_value());
        found?.map(|span| (span.start_line, span.end_line))
    }

    #[test]
    fn wrappers_of_the_allocator_are_passed_over() {
        assert_eq!(traced("a.cpp", C, &[2, 6, 17, 27]), Some((16, 17)));
        assert_eq!(traced("a.cpp", C, &[8, 23, 27]), Some((16, 17)));
    }

    #[test]
    fn a_first_touch_is_followed_through_the_argument_that_it_uses() {
        assert_eq!(traced("a.cpp", C, &[13, 20, 27]), Some((19, 19)));
        let fortran = "subroutine clear(n, w)\n  real :: w(n)\n  W = 0\nend\nsubroutine step(m)\n  real, allocatable :: t(:)\n  \
            ALLOCATE(T(9))\n  call clear(m, &\n    t)\nend\n";
        assert_eq!(traced("a.f90", fortran, &[3, 9]), Some((7, 7)));
    }

    #[test]
    fn a_bound_is_not_what_is_allocated() {
        let text = "subroutine step(n, kept)\n  allocate(w(n), stat=i)\n  call tally()\n  allocate(t(0:size(w), n), u(n))\n  \
            if (n > 0) w = 0\n  kept(i) = n\n  u = 0\nend\n";
        let found = [5, 6, 7].map(|line| traced("a.f90", text, &[line]));
        assert_eq!(found, [Some((2, 2)), None, Some((4, 4))]);
    }

    #[test]
    fn an_array_can_be_called_new() {
        let text = "void step(int n, double *new) {\n  double *old = malloc(n);\n  tally();\n  old[0] = new[0];\n}\n";
        assert_eq!(traced("a.c", text, &[4]), Some((2, 2)));
    }

    #[test]
    fn any_call_whose_result_is_freed_allocates() {
        let text = "void step(int n) {\n  double *w = scratch(n);\n  double *u = view(n);\n  \n  w[0] = 1;\n  u[0] = 1;\n  free(w);\n}\n";
        assert_eq!(traced("a.c", text, &[5]), Some((2, 2)));
        assert_eq!(traced("a.c", text, &[6]), None);
    }

    #[test]
    fn what_is_allocated_once_or_elsewhere_is_not_found() {
        assert_eq!(traced("a.cpp", C, &[13, 22, 27]), None);
        assert_eq!(traced("a.cpp", C, &[18, 27]), None);
        assert_eq!(traced("a.cpp", C, &[24, 27]), None);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_stack_in_any_part_of_the_code_stays_within_it(
            cut in 1..C.len(), mark in "[(),=é&;\n]{0,3}", stack in prop::collection::vec(1..29_u32, 1..5),
        ) {
            let text = [&C[..cut], &mark, &C[cut..]].concat();
            if let Some((first, last)) = traced("a.cpp", &text, &stack) {
                prop_assert!(1 <= first && first <= last && last as usize <= text.lines().count());
            }
        }
    }
}

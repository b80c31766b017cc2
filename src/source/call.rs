//! Statements, and the calls in them, read from the text alone.

use super::directive::{LineRange, identifiers};
use super::file::Span;
use crate::platform::symbol::{called_as, routine};

/// A statement is taken to reach no further than this from one of its lines.
const MAX_CONTINUATIONS: usize = 20;

impl Span {
    /// With the lines that these continue, or that continue them.
    pub(super) fn statement(&self) -> Span {
        let is_open = |line: &u32| {
            let code = self.file.code(LineRange::new(*line, *line));
            code.trim_end()
                .ends_with([',', '(', '=', '+', '-', '*', '/', '&'])
        };
        let count = |lines: &mut dyn Iterator<Item = u32>| {
            lines.take(MAX_CONTINUATIONS).take_while(is_open).count() as u32
        };
        let first = self.start_line - count(&mut (1..self.start_line).rev());
        let last = self.end_line + count(&mut (self.end_line..self.file.all_lines().last));
        Self::new(&self.file, LineRange::new(first, last))
    }

    /// In a function's definition, from the first to the last line that calls one of these symbols.
    pub fn calls_to(&self, symbols: &[String]) -> Option<Span> {
        // Too much allocates unseen, such as `new` and containers, to blame the one `malloc` in sight.
        let is_telling = |stem: &&str| !["malloc", "free"].contains(stem);
        let stems = || (symbols.iter().flat_map(|symbol| called_as(symbol))).filter(is_telling);
        self.calls(|name| symbols.iter().any(|symbol| self.is_name_of(name, symbol)))
            .or_else(|| self.calls(|name| stems().any(|stem| stem == routine(name))))
    }

    fn calls(&self, is_called: impl Fn(&str) -> bool) -> Option<Span> {
        let mut calls = (self.start_line + 1..=self.end_line).filter(|&line| {
            let code = self.file.code(LineRange::new(line, line));
            let heads = code.split_inclusive('(').filter(|head| head.ends_with('('));
            heads
                .filter_map(|head| identifiers(head).next_back())
                .any(&is_called)
        });
        let first = calls.next()?;
        let last = calls.next_back().unwrap_or(first);
        Some(Self::new(&self.file, LineRange::new(first, last)))
    }

    /// A library's symbol can have a prefix, as `__GI__IO_fflush` and `PMPI_Wait` have.
    fn is_name_of(&self, name: &str, symbol: &str) -> bool {
        let symbol = symbol.trim_end_matches('_');
        let parts = symbol
            .len()
            .checked_sub(name.len())
            .and_then(|at| symbol.split_at_checked(at));
        parts.is_some_and(|(prefix, rest)| {
            let is_internal = prefix.starts_with('_') && prefix.ends_with('_');
            self.is_same_name(rest, name)
                && (is_internal || prefix.ends_with("::") || ["", "P", "p"].contains(&prefix))
        })
    }

    pub(super) fn is_same_name(&self, a: &str, b: &str) -> bool {
        a == b || self.file.syntax.is_fortran() && a.eq_ignore_ascii_case(b)
    }

    /// What stands between the commas in the first brackets after `function`, in a call or a heading.
    pub(super) fn arguments_of(&self, function: &str) -> Option<Vec<&str>> {
        let code = self.code();
        let name = identifiers(code).find(|name| self.is_same_name(name, function))?;
        let rest = &code[name.as_ptr().addr() - code.as_ptr().addr()..];
        let list = rest.split_once('(')?.1;
        let (mut arguments, mut start, mut depth) = (Vec::new(), 0, 0);
        for (at, mark) in list.match_indices(['(', '[', '{', ')', ']', '}', ',']) {
            if depth == 0 && matches!(mark, "," | ")") {
                arguments.push(&list[start..at]);
                start = at + 1;
            }
            match mark {
                "," => {}
                "(" | "[" | "{" => depth += 1,
                _ if depth == 0 => return Some(arguments),
                _ => depth -= 1,
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::super::file::SourceFile;
    use super::*;

    fn whole(path: &str, text: &str) -> Span {
        let file = Arc::new(SourceFile::new(path.into(), None, text));
        Span::new(&file, file.all_lines())
    }

    #[test]
    fn a_call_is_found_by_the_symbol_that_it_runs() {
        let text = "void save(FILE *f) {\n  flush();\n  fflush(f);\n  MPI_Wait(&r, &s); // fflush(f)\n  grid.pack (f);\n  MPI_Wait(&r, &s);\n}\n";
        let lines = |symbol: &str| {
            let calls = whole("a.cpp", text).calls_to(&[symbol.into()])?;
            Some((calls.start_line, calls.end_line))
        };
        assert_eq!(lines("__GI__IO_fflush"), Some((3, 3)));
        assert_eq!(lines("PMPI_Wait"), Some((4, 6)));
        assert_eq!(lines("Grid::pack"), Some((5, 5)));
        assert_eq!(lines("halo_pack"), None);
        assert_eq!(lines("save"), None);
    }

    #[test]
    fn a_call_is_found_by_the_version_that_suits_the_cpu() {
        let code = whole(
            "a.c",
            "void f() {\n  memcpy(a, b, n);\n  x = pow(x, y);\n  free(calloc(1, n));\n}\n",
        );
        let line = |symbol: &str| Some(code.calls_to(&[symbol.into()])?.start_line);
        assert_eq!(line("__memmove_avx512_unaligned_erms"), Some(2));
        assert_eq!(line("__ieee754_pow_fma"), Some(3));
        for other in ["pow_avx2", "operator new", "_int_malloc", "operator delete"] {
            assert_eq!(line(other), None, "{other}");
        }
    }

    #[test]
    fn arguments_end_at_their_own_commas() {
        let call = whole("a.f90", "CALL Fill(a(i, :), &\n  n)\n");
        assert_eq!(call.arguments_of("fill").unwrap(), ["a(i, :)", " &\n  n"]);
        assert_eq!(whole("a.c", "fill(a, (n;\n").arguments_of("fill"), None);
    }
}

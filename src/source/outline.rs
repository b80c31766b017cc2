//! The functions, loops and OpenMP regions of a file, from tree-sitter.

use std::ops::ControlFlow;

use rustc_hash::FxHashMap;
use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

use super::comments::Syntax;
use super::directive::{Directive, LineRange, directives};
use super::prepare::{Branches, for_parser};
use crate::platform::symbol::short_name;

const MAX_SCOPES: usize = 32;
const MAX_DIRECTIVES_ABOVE_LOOP: usize = 32;

/// Each list is in the order of the text, so of two that hold a line the later is the inner.
#[derive(Debug, Default)]
pub(super) struct Outline {
    pub functions: Vec<Function>,
    pub loops: Vec<Loop>,
    pub lambdas: Vec<LineRange>,
    pub directives: Vec<Directive>,
    /// Whether parts of the file could not be parsed, so that the lists can have gaps.
    pub has_errors: bool,
    /// The tree, and the text that it was made from.
    pub parsed: Option<(Tree, String)>,
    /// The last line of the statement that starts on a line.
    statement_ends: FxHashMap<u32, u32>,
}

#[derive(Debug)]
pub(super) struct Function {
    pub lines: LineRange,
    /// Namespaces, classes or modules, then the name. Fortran's are in lower case.
    pub path: Vec<String>,
    pub parameters: Vec<String>,
    pub is_fortran_program: bool,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Loop {
    /// From its first pragma on.
    pub lines: LineRange,
    /// The line of `for`, `while` or `do`.
    pub head: u32,
    /// How many nested loops its pragmas apply to.
    pub depth: usize,
}

impl Function {
    pub fn name(&self) -> &str {
        self.path.last().map_or("", String::as_str)
    }
}

impl Outline {
    pub fn of(code: &str, syntax: Syntax) -> Self {
        let mut outline = Self {
            directives: directives(code, syntax),
            ..Self::default()
        };
        let attempt = |branches| {
            let text = for_parser(code, syntax, &outline.directives, branches);
            parse(&text, syntax).map(|tree| (tree, text))
        };
        let is_clean = |(tree, _): &(Tree, _)| !tree.root_node().has_error();
        let mut parsed = attempt(Branches::All);
        let has_branches = outline
            .directives
            .iter()
            .any(|d| d.word(0).starts_with("el"));
        if has_branches && !parsed.as_ref().is_some_and(is_clean) {
            parsed = attempt(Branches::First).filter(is_clean).or(parsed);
        }
        outline.has_errors = !parsed.as_ref().is_some_and(is_clean);
        if let Some((tree, text)) = parsed {
            outline.collect(&tree, &text, code);
            outline.parsed = String::from_utf8(text).ok().map(|text| (tree, text));
        }
        outline
    }

    pub fn function_at(&self, line: u32) -> Option<&Function> {
        self.functions
            .iter()
            .rfind(|function| function.lines.has(line))
    }

    /// From the outermost inwards.
    pub fn loops_around(&self, lines: LineRange) -> impl DoubleEndedIterator<Item = &Loop> {
        self.loops
            .iter()
            .filter(move |candidate| candidate.lines.covers(lines))
    }

    pub fn directives_in(&self, lines: LineRange) -> impl Iterator<Item = &Directive> {
        self.directives
            .iter()
            .filter(move |directive| lines.overlaps(directive.lines))
    }

    /// An `omp parallel` directive with the code that it governs.
    pub fn parallel_region(&self, start: &Directive, is_fortran: bool) -> Option<LineRange> {
        let function = self.function_at(start.lines.first)?.lines;
        let rest = LineRange::new(start.lines.last + 1, function.last);
        let last = if is_fortran && start.word(2) != "do" {
            let mut depth = 1;
            let mut later = self
                .directives_in(rest)
                .filter(|directive| directive.is_openmp());
            let end = later.find(|next| {
                depth += i32::from(next.is_parallel() && next.word(2) != "do");
                depth -= i32::from(
                    (next.word(1), next.word(2)) == ("end", "parallel") && next.word(3) != "do",
                );
                depth == 0
            });
            end?.lines.last
        } else {
            *(rest.first..=rest.last).find_map(|line| self.statement_ends.get(&line))?
        };
        Some(LineRange::new(start.lines.first, last))
    }

    /// Walks with a cursor, since recursion would overflow the stack on deeply nested code.
    fn collect(&mut self, tree: &Tree, text: &[u8], code: &str) {
        let is_blank: Vec<bool> = code.lines().map(|line| line.trim().is_empty()).collect();
        let mut scopes: Vec<(usize, Vec<String>)> = Vec::new();
        let mut cursor = tree.walk();
        loop {
            let node = cursor.node();
            let kind = if node.is_named() { node.kind() } else { "" };
            while scopes
                .pop_if(|(end, _)| *end <= node.start_byte())
                .is_some()
            {}
            let lines = lines_of(node);
            if kind.ends_with("_statement") || kind == "do_loop" || kind == "for_range_loop" {
                self.statement_ends.entry(lines.first).or_insert(lines.last);
            }
            if is_loop(kind, node) {
                self.add_loop(lines, &is_blank);
            } else if kind == "lambda_expression" {
                self.lambdas.push(lines);
            } else if let Some((name, parameters)) = declared(kind, node, text) {
                if let Some(parameters) = parameters {
                    let outer = scopes.iter().flat_map(|(_, names)| names);
                    let path = outer.chain(&name).cloned().collect();
                    let is_fortran_program = kind == "program";
                    self.functions.push(Function {
                        lines,
                        path,
                        parameters,
                        is_fortran_program,
                    });
                }
                if scopes.len() < MAX_SCOPES {
                    scopes.push((node.end_byte(), name));
                }
            }
            // A Fortran interface repeats the heading of a procedure that is defined elsewhere.
            if kind != "interface" && cursor.goto_first_child() {
                continue;
            }
            while !cursor.goto_next_sibling() {
                if !cursor.goto_parent() {
                    return;
                }
            }
        }
    }

    fn add_loop(&mut self, lines: LineRange, is_blank: &[bool]) {
        let mut found = Loop {
            lines,
            head: lines.first,
            depth: 1,
        };
        let above = self
            .directives
            .partition_point(|directive| directive.lines.last < lines.first);
        let mut top = lines.first;
        for directive in self.directives[..above]
            .iter()
            .rev()
            .take(MAX_DIRECTIVES_ABOVE_LOOP)
        {
            let between = is_blank.get(directive.lines.last as usize..top as usize - 1);
            // Pragmas often stand between `#ifdef _OPENMP` and `#endif`.
            let is_passed = !directive.is_pragma || directive.leads_code();
            if !is_passed || between.is_none_or(|between| between.contains(&false)) {
                break;
            }
            top = directive.lines.first;
            if directive.is_pragma {
                found.lines.first = top;
                found.depth = found.depth.max(directive.depth());
            }
        }
        self.loops.push(found);
    }
}

/// Gives up on text that is not code, where recovering from errors takes very long.
fn parse(text: &[u8], syntax: Syntax) -> Option<Tree> {
    let grammar = match syntax {
        Syntax::C => tree_sitter_c::LANGUAGE,
        Syntax::Cpp => tree_sitter_cpp::LANGUAGE,
        Syntax::FreeFortran | Syntax::FixedFortran => tree_sitter_fortran::LANGUAGE,
    };
    let mut parser = Parser::new();
    parser.set_language(&grammar.into()).ok()?;
    // The parser reports once in a hundred steps, and code takes about one step for each byte.
    // A large file gets less slack, since junk uses all of it.
    let mut reports = 0..1000 + (text.len() / 10).min(20_000 + text.len() / 50);
    let mut budget = |_: &ParseState| {
        reports
            .next()
            .map_or(ControlFlow::Break(()), |_| ControlFlow::Continue(()))
    };
    let options = ParseOptions::new().progress_callback(&mut budget);
    parser.parse_with_options(
        &mut |at, _| text.get(at..).unwrap_or_default(),
        None,
        Some(options),
    )
}

pub(super) fn lines_of(node: Node) -> LineRange {
    let (start, end) = (node.start_position(), node.end_position());
    let last = end.row + usize::from(end.column > 0);
    LineRange::new(start.row as u32 + 1, last.max(start.row + 1) as u32)
}

fn is_loop(kind: &str, node: Node) -> bool {
    match kind {
        "for_statement" | "for_range_loop" | "do_loop" | "forall_statement" => true,
        // In Fortran these two are parts of a loop's heading.
        "while_statement" | "do_statement" => node.child_by_field_name("body").is_some(),
        _ => false,
    }
}

/// The name of the scope that `node` opens, and its parameters if it is a function.
fn declared(kind: &str, node: Node, text: &[u8]) -> Option<(Vec<String>, Option<Vec<String>>)> {
    let text_of = |node: Node| String::from_utf8_lossy(&text[node.byte_range()]).into_owned();
    match kind {
        "namespace_definition" | "class_specifier" | "struct_specifier" => {
            Some((path_of(&text_of(node.child_by_field_name("name")?)), None))
        }
        "function_definition" => {
            node.child_by_field_name("body")?;
            let mut declarator = node;
            while declarator.kind() != "function_declarator" {
                let inner = declarator.child_by_field_name("declarator");
                declarator = inner.or_else(|| declarator.named_child(0))?;
            }
            let list = declarator.child_by_field_name("parameters")?;
            let mut parameters: Vec<_> =
                list.named_children(&mut list.walk()).map(text_of).collect();
            parameters.retain(|parameter| parameter != "void");
            let name = text_of(declarator.child_by_field_name("declarator")?);
            Some((path_of(&name), Some(parameters)))
        }
        "module" | "submodule" | "program" | "subroutine" | "function" | "module_procedure" => {
            let heading = node.named_child(0)?;
            let name = (heading.child_by_field_name("name"))
                .or_else(|| heading.child_by_field_name("ancestor"))
                .or_else(|| heading.named_child(0).filter(|name| name.kind() == "name"));
            let name = name.map_or("main".to_owned(), |name| text_of(name).to_ascii_lowercase());
            Some((vec![name], (!kind.ends_with("module")).then(Vec::new)))
        }
        _ => None,
    }
}

/// `Grid<T>::operator ()` as `Grid`, `operator()`.
fn path_of(written: &str) -> Vec<String> {
    name_path(&short_name(&written.split_whitespace().collect::<String>()))
}

pub(super) fn name_path(short_name: &str) -> Vec<String> {
    let names = short_name.split("::").filter(|name| !name.is_empty());
    names.map(|name| name.replace(' ', "")).collect()
}

//! What reading the tree of a routine takes in any language.

use rustc_hash::FxHashMap;
use tree_sitter::Node;

use super::syntax::{Expr, Form, MAX_DEPTH, Routine, Statement};
use crate::source::directive::{LineRange, identifiers};
use crate::source::file::SourceFile;
use crate::source::outline::lines_of;

pub struct Reader<'a, 'r> {
    pub text: &'a str,
    pub routine: Routine<'a>,
    /// Tells a Fortran function from an array that a module declares.
    pub is_procedure: &'r dyn Fn(&str) -> bool,
    /// What follows the name in each `#define` of the file.
    macros: FxHashMap<&'a str, &'a str>,
    depth: usize,
}

impl<'a, 'r> Reader<'a, 'r> {
    /// The innermost routine that holds the lines.
    pub fn read(
        file: &'a SourceFile,
        lines: LineRange,
        is_procedure: &'r dyn Fn(&str) -> bool,
    ) -> Option<Routine<'a>> {
        let (tree, text) = file.outline().parsed.as_ref()?;
        let (root, is_fortran) = (tree.root_node(), file.syntax.is_fortran());
        let macros = file.macros().filter_map(|definition| {
            let name = identifiers(definition).nth(1)?;
            Some((name, definition.split_once("define")?.1.split_once(name)?.1))
        });
        let mut reader = Self {
            text,
            routine: Routine {
                is_fortran,
                ..Routine::default()
            },
            is_procedure,
            macros: macros.collect(),
            depth: 0,
        };
        let inner = |node: &_| (children(*node).into_iter()).find(|&c| lines_of(c).covers(lines));
        let scopes = std::iter::successors(Some(root), inner).take(MAX_DEPTH);
        let scopes = Vec::from_iter(scopes);
        let at = scopes.iter().rposition(|&scope| is_routine(scope, lines))?;
        for &scope in &scopes[..=at] {
            if is_fortran {
                reader.declare_fortran(scope, scope == scopes[at]);
            } else {
                reader.declare_c(scope);
            }
        }
        reader.routine.body = if is_fortran {
            reader.block(children(scopes[at]))
        } else {
            reader.block(scopes[at].child_by_field_name("body"))
        };
        Some(reader.routine)
    }

    pub fn text(&self, node: Node) -> &'a str {
        self.text.get(node.byte_range()).unwrap_or_default()
    }

    pub fn field_text(&self, node: Node, field: &str) -> &'a str {
        (node.child_by_field_name(field)).map_or("", |child| self.text(child))
    }

    pub fn at(&self, node: Node, form: Form<'a>) -> Expr<'a> {
        Expr {
            form,
            text: self.text(node).trim(),
            line: lines_of(node).first,
        }
    }

    pub fn unread(&self, node: Node) -> Statement<'a> {
        Statement::Do(self.at(node, Form::Unread))
    }

    pub fn block<'t>(&mut self, nodes: impl IntoIterator<Item = Node<'t>>) -> Vec<Statement<'a>> {
        let mut block = Vec::new();
        self.depth += 1;
        for node in nodes {
            if self.depth > MAX_DEPTH {
                block.push(self.unread(node));
            } else if self.routine.is_fortran {
                self.fortran_statement(node, &mut block);
            } else {
                self.c_statement(node, &mut block);
            }
        }
        self.depth -= 1;
        block
    }

    pub fn expression(&mut self, node: Node) -> Expr<'a> {
        self.depth += 1;
        let expr = match (node.kind(), node.named_child(0)) {
            _ if self.depth > MAX_DEPTH || node.has_error() => self.at(node, Form::Unread),
            ("identifier", _) if self.hides_variable(node) => self.at(node, Form::Unread),
            ("parenthesized_expression" | "condition_clause", Some(inner))
                if node.named_child_count() == 1 =>
            {
                self.expression(inner)
            }
            _ => {
                let form = if self.routine.is_fortran {
                    self.fortran_form(node)
                } else {
                    self.c_form(node)
                };
                self.at(node, form.unwrap_or(Form::Unread))
            }
        };
        self.depth -= 1;
        expr
    }

    /// As `LEFT` does after `#define LEFT a[i - 1]`.
    fn hides_variable(&self, name: Node) -> bool {
        let is_variable = |word| {
            let declared = self.routine.declaration(word, lines_of(name).first);
            declared.is_some_and(|known| known.constant.is_none())
        };
        (self.macros.get(self.text(name))).is_some_and(|code| identifiers(code).any(is_variable))
    }

    pub fn field(&mut self, node: Node, field: &str) -> Option<Expr<'a>> {
        Some(self.expression(node.child_by_field_name(field)?))
    }

    /// The expressions directly inside `node`.
    pub fn operands(&mut self, node: Node) -> Vec<Expr<'a>> {
        let nodes = children(node).into_iter();
        nodes.map(|child| self.expression(child)).collect()
    }
}

pub fn children(node: Node) -> Vec<Node> {
    let mut cursor = node.walk();
    let named = node.named_children(&mut cursor);
    named.filter(|child| child.kind() != "comment").collect()
}

fn is_routine(node: Node, lines: LineRange) -> bool {
    match node.kind() {
        "function_definition" | "subroutine" | "function" | "program" | "module_procedure" => true,
        // On a line that a lambda shares with other code, that code is meant.
        "lambda_expression" => lines_of(node).first < lines.first,
        _ => false,
    }
}

//! What reading the tree of a routine takes in any language.

use tree_sitter::Node;

use super::branches::undecided;
use super::calls::Effect;
use super::names::Names;
use super::routine::{Declaration, Routine, Storage};
use super::syntax::{Expr, Form, MAX_DEPTH, SERIAL, Statement, written};
use super::types::Type;
use crate::source::comments::Syntax;
use crate::source::directive::LineRange;
use crate::source::file::SourceFile;
use crate::source::outline::lines_of;

pub struct Reader<'a, 'r> {
    pub text: &'a str,
    pub routine: Routine<'a>,
    /// Tells a Fortran function from an array that a module declares.
    pub is_procedure: &'r dyn Fn(&str) -> bool,
    /// The variables of the blocks that are open, the innermost last.
    pub visible: Vec<String>,
    depth: usize,
}

impl<'a, 'r> Reader<'a, 'r> {
    /// With the root of the file's tree.
    pub fn new(
        file: &'a SourceFile,
        names: &'a Names,
        is_procedure: &'r dyn Fn(&str) -> bool,
    ) -> Option<(Self, Node<'a>)> {
        let (tree, text) = file.outline().parsed.as_ref()?;
        let routine = Routine {
            is_fortran: file.syntax.is_fortran(),
            is_c: file.syntax == Syntax::C,
            owns_parameters: false,
            names,
            expansions: Default::default(),
            undecided: Vec::new(),
            declarations: Vec::new(),
            body: Vec::new(),
        };
        let reader = Self {
            text,
            routine,
            is_procedure,
            visible: Vec::new(),
            depth: 0,
        };
        Some((reader, tree.root_node()))
    }

    /// The innermost routine that holds the lines.
    pub fn read(
        file: &'a SourceFile,
        lines: LineRange,
        names: &'a Names,
        is_procedure: &'r dyn Fn(&str) -> bool,
    ) -> Option<Routine<'a>> {
        let (mut reader, root) = Self::new(file, names, is_procedure)?;
        let is_fortran = reader.routine.is_fortran;
        reader.routine.undecided = undecided(file, lines);
        let inner = |node: &_| (children(*node).into_iter()).find(|&c| lines_of(c).covers(lines));
        let scopes = std::iter::successors(Some(root), inner).take(MAX_DEPTH);
        let scopes = Vec::from_iter(scopes);
        let at = scopes.iter().rposition(|&scope| is_routine(scope, lines))?;
        reader.routine.owns_parameters = scopes[at].kind() == "function_definition";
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

    /// Under an `#if` that may not hold, it keeps only what is true of any variable of that name.
    pub fn declare(&mut self, mut declared: Declaration, node: Node) {
        if self.routine.is_undecided(lines_of(node).first) {
            let rival = self
                .routine
                .declarations
                .iter()
                .rfind(|d| written(&d.name) == written(&declared.name));
            if let Some(rival) = rival {
                declared.kind = declared.kind.or(rival.kind.clone());
            }
            if declared.storage == Storage::Array {
                declared.storage = Storage::Pointer;
            }
            if let Type::Array(element) = &declared.kind {
                declared.kind = Type::Pointer(element.clone());
            }
            (declared.is_restricted, declared.constant, declared.formula) = (false, None, None);
        }
        self.routine.declarations.push(declared);
    }

    /// Gives a variable of the innermost block a name that no other has.
    pub fn bind(&mut self, name: &str) -> String {
        let unique = format!("{name}{SERIAL}{}", self.routine.declarations.len());
        self.visible.push(unique.clone());
        unique
    }

    /// The name of the variable that `name` means here.
    pub fn resolved(&self, name: &str) -> String {
        let inner = self.visible.iter().rfind(|known| written(known) == name);
        inner.map_or(name, String::as_str).to_owned()
    }

    /// Notes a macro at the start of `form`. One that is opaque, as after `#define LEFT a[i - 1]`, is unread.
    fn with_macro(&mut self, form: Form<'a>, node: Node) -> Form<'a> {
        let (name, arguments) = match &form {
            Form::Place(place) if node.kind() == "identifier" => (&place.path[0], None),
            Form::Call(name, arguments) if Effect::of(name).is_pure() && name != "assert" => {
                (name, Some(arguments.len()))
            }
            _ => return form,
        };
        // The preprocessor minds the case of letters, also in Fortran.
        let spelt = self.text(node).split('(').next().unwrap_or_default().trim();
        let Some(mut expansion) = self.routine.names.macros.expansion(spelt, arguments) else {
            return form;
        };
        if expansion.is_opaque {
            return Form::Unread;
        } else if self.routine.is_fortran {
            expansion.words = expansion
                .words
                .iter()
                .map(|word| word.to_lowercase())
                .collect();
        }
        self.routine.expansions.insert(name.clone(), expansion);
        form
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
                let form = form.map_or(Form::Unread, |form| self.with_macro(form, node));
                self.at(node, form)
            }
        };
        self.depth -= 1;
        expr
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

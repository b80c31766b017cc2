//! Reads the statements of Fortran. Names are put in lower case.

use tree_sitter::Node;

use super::calls::Effect;
use super::reader::{Reader, children};
use super::routine::Storage;
use super::syntax::{Counter, Expr, Form, Jump, Loop, SECTION, Statement};
use crate::source::directive::identifiers;
use crate::source::outline::lines_of;

const OPERATORS: [(&str, &str); 12] = [
    (".lt.", "<"),
    (".le.", "<="),
    (".gt.", ">"),
    (".ge.", ">="),
    (".eq.", "=="),
    (".ne.", "!="),
    ("/=", "!="),
    (".eqv.", "=="),
    (".neqv.", "!="),
    (".and.", "&&"),
    (".or.", "||"),
    (".not.", "!"),
];

impl<'a> Reader<'a, '_> {
    pub fn fortran_statement(&mut self, node: Node, block: &mut Vec<Statement<'a>>) {
        let parts = children(node);
        match node.kind() {
            "assignment_statement" | "subroutine_call" => {
                block.push(Statement::Do(self.expression(node)));
            }
            "print_statement" | "write_statement" | "read_statement" => {
                let inputs = parts.iter().find(|part| part.kind() == "input_item_list");
                let inputs = inputs.map(|&list| self.operands(list));
                let call = Form::Call("write".into(), inputs.unwrap_or_default());
                block.push(Statement::Do(self.at(node, call)));
            }
            "keyword_statement" | "stop_statement" => {
                let jump = match &*self.text(node).trim().to_lowercase() {
                    "continue" => return,
                    "cycle" => Jump::NextIteration,
                    "exit" => Jump::OutOfLoop,
                    text if text.starts_with("go") || text.starts_with("cycle") => Jump::ToLabel,
                    _ => Jump::OutOfNest,
                };
                block.push(Statement::Jump(jump, self.at(node, Form::Unread)));
            }
            "if_statement" => block.extend(self.fortran_if(parts, Vec::new())),
            "select_case_statement" => {
                let selector = parts.iter().find(|part| part.kind() == "selector");
                let test = self.expression(selector.and_then(|s| s.named_child(0)).unwrap_or(node));
                let cases = parts.iter().filter(|part| part.kind() == "case_statement");
                let mut words = cases.clone().flat_map(|&case| children(case));
                let otherwise = words.all(|word| word.kind() != "default").then(Vec::new);
                let arms = cases.map(|&case| self.block(children(case)));
                block.push(Statement::Branch(test, arms.chain(otherwise).collect()));
            }
            "do_loop" => block.push(self.fortran_loop(node)),
            "block_construct" => {
                let outside = self.visible.len();
                let names = self.declare_fortran(node, true).into_iter();
                block.extend(names.map(|name| Statement::Declare(name, None)));
                block.extend(self.block(parts));
                self.visible.truncate(outside);
            }
            "else_clause" | "end_do_label_loop_statement" => block.extend(self.block(parts)),
            "associate_statement" => {
                let pairs = parts
                    .iter()
                    .filter(|part| part.kind().starts_with("association"));
                let heads = Vec::from_iter(pairs.map(|&pair| self.text(pair)));
                let before_arrows = heads.iter().flat_map(|head| head.rsplit("=>").skip(1));
                let names = before_arrows.filter_map(|text| identifiers(text).next_back());
                names.for_each(|name| self.declare_alias(name));
                block.push(self.unread(node));
                block.extend(self.block(parts));
            }
            "do_statement" | "variable_declaration" | "case_value_range_list" | "default" => {}
            kind if kind.starts_with("end_") || kind.contains("label") => {}
            _ => block.push(self.unread(node)),
        }
    }

    /// `otherwise` runs if no test holds.
    fn fortran_if(
        &mut self,
        parts: Vec<Node>,
        mut otherwise: Vec<Statement<'a>>,
    ) -> Option<Statement<'a>> {
        const MAX_CLAUSES: usize = 32;
        let (clauses, mut own): (Vec<_>, Vec<_>) =
            (parts.into_iter()).partition(|part| part.kind().starts_with("else"));
        if clauses.len() > MAX_CLAUSES {
            return Some(self.unread(clauses[0]));
        }
        for clause in clauses.into_iter().rev() {
            otherwise = match clause.kind() {
                "else_clause" => self.block([clause]),
                _ => Vec::from_iter(self.fortran_if(children(clause), otherwise)),
            };
        }
        let is_test = |part: &Node| part.kind() == "parenthesized_expression";
        let test = self.expression(own.remove(own.iter().position(is_test)?));
        Some(Statement::Branch(test, vec![self.block(own), otherwise]))
    }

    fn fortran_loop(&mut self, node: Node) -> Statement<'a> {
        let inside = |node, kind| children(node).into_iter().find(|part| part.kind() == kind);
        let head = inside(node, "do_statement").unwrap_or(node);
        let test = inside(head, "while_statement").map(|test| self.operands(test));
        let mut body = Vec::from_iter(test.into_iter().flatten().map(Statement::Do));
        body.extend(self.block(children(node)));
        body.extend(node.has_error().then(|| self.unread(node)));
        let concurrent = inside(head, "concurrent_statement").and_then(|all| all.named_child(0));
        let mut controls = concurrent.map(children).unwrap_or_default();
        controls.retain(|control| control.kind() == "concurrent_control");
        controls.extend(inside(head, "loop_control_expression"));
        let lines = lines_of(node);
        let mut counters = controls.into_iter().map(|control| self.counter(control));
        let counter = counters.next_back().flatten();
        let nest = |body, counter| {
            Statement::Loop(Box::new(Loop {
                lines,
                counter,
                body,
            }))
        };
        let outer = Vec::from_iter(counters.take(15)).into_iter().rev();
        outer.fold(nest(body, counter), |inner, c| nest(vec![inner], c))
    }

    fn counter(&mut self, control: Node) -> Option<Counter<'a>> {
        let mut parts = self.operands(control).into_iter();
        Some(Counter {
            name: parts.next()?.name()?.to_owned(),
            start: parts.next()?,
            bound: parts.next()?,
            reaches_bound: true,
            is_declared: control.kind() == "concurrent_control",
            step: parts.next().map_or(Some(1), |step| step.integer()),
            increment: None,
        })
    }

    pub fn fortran_form(&mut self, node: Node) -> Option<Form<'a>> {
        Some(match node.kind() {
            "number_literal" => {
                let digits = self.text(node).split('_').next()?.replace(['d', 'D'], "e");
                (digits.parse().map(Form::Number)).unwrap_or(Form::Operation("literal", Vec::new()))
            }
            "boolean_literal" | "string_literal" => Form::Operation("literal", Vec::new()),
            "identifier" => Form::name(self.resolved(&self.text(node).to_lowercase())),
            "math_expression"
            | "relational_expression"
            | "logical_expression"
            | "unary_expression" => {
                let written = self.field_text(node, "operator");
                let known = (OPERATORS.iter()).find(|(old, _)| old.eq_ignore_ascii_case(written));
                // Any other, such as `.cross.`, is a function of the program.
                (known.is_some() || !written.starts_with('.')).then_some(())?;
                Form::Operation(known.map_or(written, |known| known.1), self.operands(node))
            }
            "array_literal" | "complex_literal" => Form::Operation(",", self.operands(node)),
            "extent_specifier" => Form::Operation(SECTION, self.operands(node)),
            "keyword_argument" => self.field(node, "value")?.form,
            "assignment_statement" => {
                let mut target = self.field(node, "left")?;
                if let Form::Call(name, subscripts) = target.form {
                    // The arguments of an inquiry such as `size` are not kept.
                    subscripts.first()?;
                    target.form = element_of(name, subscripts, &self.at(node, Form::Unread));
                }
                Form::Assignment(Box::new(target), None, Box::new(self.field(node, "right")?))
            }
            "derived_type_member_expression" => {
                let member = self.text(*children(node).last()?).to_lowercase();
                let whole = self.expression(node.named_child(0)?);
                Form::part_of(whole, Vec::new(), Some(member))
            }
            "subroutine_call" => {
                let list = children(node).pop().filter(|n| n.kind() == "argument_list");
                let arguments = list.map(|list| self.operands(list)).unwrap_or_default();
                Form::Call(
                    self.field_text(node, "subroutine").to_lowercase(),
                    arguments,
                )
            }
            "call_expression" => self.call_or_element(node)?,
            _ => return None,
        })
    }

    fn call_or_element(&mut self, node: Node) -> Option<Form<'a>> {
        let whole = self.expression(node.named_child(0)?);
        let mut arguments = self.operands(*children(node).last()?);
        let last_name = whole.place()?.path.last()?.clone();
        let declared = whole.name().and_then(|n| self.routine.declaration(n, 0));
        let is_array = match declared {
            Some(declared) => declared.storage != Storage::Value,
            None if self.is_known_array(&last_name, whole.name().is_none()) => true,
            None if whole.name().is_some() && Effect::of(&last_name) != Effect::Unknown => {
                // A function of the project can have the name of an intrinsic.
                (!Effect::of(&last_name).is_pure() || !(self.is_procedure)(&last_name))
                    .then_some(())?;
                false
            }
            None => !arguments.is_empty() && !(self.is_procedure)(&last_name),
        };
        if is_array {
            arguments.reverse();
            return Some(Form::part_of(whole, arguments, None));
        }
        // These read no element.
        if ["size", "lbound", "ubound", "allocated", "present"].contains(&&*last_name) {
            return Some(Form::Call("size".into(), Vec::new()));
        }
        Some(Form::Call(last_name, arguments))
    }

    fn is_known_array(&self, name: &str, is_member: bool) -> bool {
        let names = self.routine.names;
        let kinds = if is_member {
            names.types_of(name, None)
        } else {
            names.globals(name)
        };
        !kinds.is_empty() && kinds.iter().all(|kind| kind.element().is_some())
    }
}

/// What is assigned to is an array, also if only a `dimension` or `common` statement says so.
fn element_of<'a>(name: String, mut subscripts: Vec<Expr<'a>>, at: &Expr<'a>) -> Form<'a> {
    subscripts.reverse();
    Form::part_of(at.with_form(Form::name(name)), subscripts, None)
}

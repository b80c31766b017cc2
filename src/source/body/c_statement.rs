//! Reads the statements of C and C++.

use tree_sitter::Node;

use super::reader::{Reader, children};
use super::syntax::{Counter, Expr, Form, Jump, Loop, Statement};
use crate::source::outline::lines_of;

impl<'a> Reader<'a, '_> {
    pub fn c_statement(&mut self, node: Node, block: &mut Vec<Statement<'a>>) {
        let field = |name| node.child_by_field_name(name);
        let jump = |jump| Statement::Jump(jump, self.at(node, Form::Unread));
        let outside = self.visible.len();
        match node.kind() {
            "break_statement" => block.push(jump(Jump::OutOfLoop)),
            "continue_statement" => block.push(jump(Jump::NextIteration)),
            "return_statement" | "throw_statement" => {
                let jump = jump(Jump::OutOfNest);
                block.extend(self.operands(node).into_iter().map(Statement::Do));
                block.push(jump);
            }
            "goto_statement" => block.push(jump(Jump::ToLabel)),
            "statement_identifier"
            | "attribute_declaration"
            | "alias_declaration"
            | "type_definition" => {}
            "compound_statement"
            | "else_clause"
            | "labeled_statement"
            | "attributed_statement"
            | "expression_statement"
            | "comma_expression" => {
                block.extend(self.block(children(node)));
            }
            "declaration" => block.extend(self.declared(node, true)),
            "if_statement" => {
                let test = self.test_of(node);
                let arms = ["consequence", "alternative"].map(|arm| self.block(field(arm)));
                block.push(Statement::Branch(test, arms.into()));
            }
            "switch_statement" => {
                let test = self.test_of(node);
                let cases = field("body").map(children).unwrap_or_default();
                block.push(Statement::Branch(test, self.arms_of(&cases)));
            }
            "for_statement" | "while_statement" | "do_statement" | "for_range_loop" => {
                let mut found = self.c_loop(node, block);
                found
                    .body
                    .extend(node.has_error().then(|| self.unread(node)));
                block.push(Statement::Loop(Box::new(found)));
            }
            // A shift whose value is dropped works on a stream.
            "binary_expression" if matches!(self.field_text(node, "operator"), "<<" | ">>") => {
                let call = Form::Call("write".into(), Vec::new());
                block.push(Statement::Do(self.at(node, call)));
            }
            "try_statement" => {
                block.push(self.unread(node));
                block.extend(self.block(field("body")));
            }
            // Only a macro makes a statement of a name.
            "identifier" => block.push(self.unread(node)),
            _ => block.push(Statement::Do(self.expression(node))),
        }
        if !["declaration", "labeled_statement", "attributed_statement"].contains(&node.kind()) {
            self.visible.truncate(outside);
        }
    }

    fn arms_of(&mut self, cases: &[Node]) -> Vec<Vec<Statement<'a>>> {
        let label = |case: &Node| case.child_by_field_name("value").map(|value| value.id());
        let mut arms = Vec::new();
        for case in cases {
            let parts = children(*case).into_iter();
            let mut arm = self.block(parts.filter(|part| Some(part.id()) != label(case)));
            match arm.last() {
                Some(Statement::Jump(Jump::OutOfLoop, _)) => drop(arm.pop()),
                Some(Statement::Jump(..)) => {}
                _ if Some(case) == cases.last() => {}
                // It runs on into the next case.
                None => continue,
                Some(_) => arm.push(self.unread(*case)),
            }
            doubt_breaks(&mut arm);
            arms.push(arm);
        }
        arms.extend(
            cases
                .iter()
                .all(|case| label(case).is_some())
                .then(Vec::new),
        );
        arms
    }

    fn test_of(&mut self, node: Node) -> Expr<'a> {
        let test = self.field(node, "condition");
        test.unwrap_or_else(|| self.at(node, Form::Number(1.0)))
    }

    /// What runs once before the loop goes to `before`.
    fn c_loop(&mut self, node: Node, before: &mut Vec<Statement<'a>>) -> Loop<'a> {
        let field = |name| node.child_by_field_name(name);
        let mut starts = self.block(field("initializer"));
        let mut steps = self.block(field("update"));
        let (counter, mut body) = match self.field(node, "right") {
            Some(range) => self.over_range(node, range),
            None => {
                let test = self.test_of(node);
                match take_counter(&mut starts, &test, &mut steps) {
                    None => (None, vec![Statement::Do(test)]),
                    counter => (counter, Vec::new()),
                }
            }
        };
        before.extend(starts);
        body.extend(self.block(field("body")));
        body.extend(steps);
        Loop {
            lines: lines_of(node),
            counter,
            body,
        }
    }

    /// `for (auto x : v)` as a counted loop that begins with `auto x = v[:x]`.
    fn over_range(
        &mut self,
        node: Node,
        range: Expr<'a>,
    ) -> (Option<Counter<'a>>, Vec<Statement<'a>>) {
        let Some(Statement::Declare(element, _)) = self.declared(node, true).pop() else {
            return (None, Vec::new());
        };
        let counter = Counter {
            name: format!(":{element}"),
            start: range.with_form(Form::Number(0.0)),
            bound: range.with_form(Form::Call("size".into(), Vec::new())),
            reaches_bound: false,
            is_declared: true,
            step: Some(1),
            increment: None,
        };
        let position = range.with_form(Form::name(&counter.name));
        let value = range.with_form(Form::part_of(range.clone(), vec![position], None));
        self.infer_last(&value);
        (
            Some(counter),
            vec![Statement::Declare(element, Some(value))],
        )
    }
}

/// A `break` in the middle of a `case` leaves only the `switch`, which the statements cannot express.
fn doubt_breaks(block: &mut [Statement]) {
    for statement in block {
        match statement {
            Statement::Jump(Jump::OutOfLoop, at) => *statement = Statement::Do(at.clone()),
            Statement::Branch(_, arms) => arms.iter_mut().for_each(|arm| doubt_breaks(arm)),
            _ => {}
        }
    }
}

/// Takes the start and the step of the variable that `test` compares.
fn take_counter<'a>(
    starts: &mut Vec<Statement<'a>>,
    test: &Expr<'a>,
    steps: &mut Vec<Statement<'a>>,
) -> Option<Counter<'a>> {
    let Form::Operation(comparison @ ("<" | "<=" | ">" | ">=" | "!="), sides) = &test.form else {
        return None;
    };
    let name = sides.first()?.name()?;
    let change = |statement: &Statement<'a>| match statement {
        Statement::Declare(declared, Some(value)) if declared == name => {
            Some((None, value.clone()))
        }
        Statement::Do(Expr {
            form: Form::Assignment(target, operator, value),
            ..
        }) if target.name() == Some(name) => Some((*operator, (**value).clone())),
        _ => None,
    };
    let find = |all: &[Statement<'a>]| (0..).zip(all).find_map(|(at, s)| Some((at, change(s)?)));
    let ((start_at, (None, start)), (step_at, (Some(sign @ ("+" | "-")), step))) =
        (find(starts)?, find(steps)?)
    else {
        return None;
    };
    let bound = sides.get(1)?.clone();
    steps.remove(step_at);
    Some(Counter {
        name: name.to_owned(),
        start,
        bound,
        reaches_bound: matches!(*comparison, "<=" | ">="),
        is_declared: matches!(starts.remove(start_at), Statement::Declare(..)),
        step: (step.integer()).map(|step| if sign == "-" { -step } else { step }),
        increment: Some(step),
    })
}

//! Reads the statements of C and C++.

use tree_sitter::Node;

use super::reader::{Reader, children};
use super::syntax::{ARROW, Counter, Declaration, Expr, Form, Jump, Loop, Statement, Storage};
use crate::source::outline::lines_of;

const CASTS: [&str; 9] = [
    "static_cast",
    "reinterpret_cast",
    "const_cast",
    "double",
    "float",
    "int",
    "long",
    "unsigned",
    "size_t",
];

impl<'a> Reader<'a, '_> {
    /// Notes the parameters and variables of a scope.
    pub fn declare_c(&mut self, scope: Node) {
        let mut heading = std::iter::successors(Some(scope), |&node| inner_declarator(node));
        let parameters = heading.find_map(|node| node.child_by_field_name("parameters"));
        for node in parameters.into_iter().chain([scope]).flat_map(children) {
            if node.kind().ends_with("declaration") {
                self.declared(node, false);
            }
        }
    }

    fn declared(&mut self, node: Node, is_in_routine: bool) -> Vec<Statement<'a>> {
        let words = Vec::from_iter(children(node).into_iter().map(|child| self.text(child)));
        let is_local = is_in_routine && !words.contains(&"static");
        let is_constant = words.contains(&"const") || words.contains(&"constexpr");
        let element = self.field_text(node, "type");
        let mut statements = Vec::new();
        for outer in node.children_by_field_name("declarator", &mut node.walk()) {
            let layers = std::iter::successors(Some(outer), |&node| inner_declarator(node));
            let layers = Vec::from_iter(layers);
            let has = |kind| layers.iter().any(|layer| layer.kind() == kind);
            let is_restricted = layers
                .iter()
                .flat_map(|&layer| children(layer))
                .any(|part| {
                    (part.kind() == "type_qualifier" || part.kind() == "ms_pointer_modifier")
                        && self.text(part).contains("restrict")
                });
            let is_array = has("array_declarator");
            let is_container = ["vector<", "array<"].iter().any(|c| element.contains(c));
            let storage = match () {
                () if has("reference_declarator") => Storage::Reference,
                () if has("pointer_declarator") => Storage::Pointer,
                () if is_array && node.kind() == "parameter_declaration" => Storage::Pointer,
                () if is_array || is_container => Storage::Array,
                () => Storage::Value,
            };
            let has_value = is_in_routine || is_constant;
            let value = has_value.then(|| self.field(outer, "value")).flatten();
            let name = self.text(layers[layers.len() - 1]).to_owned();
            self.routine.declarations.push(Declaration {
                name: name.clone(),
                line: if is_in_routine {
                    lines_of(node).first
                } else {
                    0
                },
                storage,
                element: element.to_owned(),
                is_local,
                is_restricted,
                constant: (value.as_ref().and_then(Expr::number)).filter(|_| is_constant),
            });
            // A constructor can do anything, and its arguments are often parsed as those of a function.
            let arguments = outer.child_by_field_name("value");
            let is_constructed = has("function_declarator")
                || arguments.is_some_and(|list| list.kind() == "argument_list");
            let is_opaque = is_constructed && !CASTS.contains(&element) && !is_container
                || has("structured_binding_declarator")
                || !is_local && !is_constant;
            statements.extend(is_local.then_some(Statement::Declare(name, value)));
            statements.extend(is_opaque.then(|| self.unread(node)));
        }
        statements
    }

    pub fn c_statement(&mut self, node: Node, block: &mut Vec<Statement<'a>>) {
        let field = |name| node.child_by_field_name(name);
        let jump = |jump| Statement::Jump(jump, self.at(node, Form::Unread));
        match node.kind() {
            "break_statement" => block.push(jump(Jump::OutOfLoop)),
            "continue_statement" => block.push(jump(Jump::NextIteration)),
            "return_statement" | "throw_statement" => {
                let jump = jump(Jump::OutOfNest);
                block.extend(self.operands(node).into_iter().map(Statement::Do));
                block.push(jump);
            }
            "goto_statement" => block.push(jump(Jump::ToLabel)),
            "statement_identifier" | "attribute_declaration" | "alias_declaration" => {}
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
        (
            Some(counter),
            vec![Statement::Declare(element, Some(value))],
        )
    }

    pub fn c_form(&mut self, node: Node) -> Option<Form<'a>> {
        let operator = self.field_text(node, "operator");
        Some(match node.kind() {
            "number_literal" => {
                let digits = self
                    .text(node)
                    .trim_end_matches(['f', 'F', 'l', 'L', 'u', 'U']);
                (digits.parse().map(Form::Number)).unwrap_or(Form::Operation("literal", Vec::new()))
            }
            "true" | "false" | "null" | "char_literal" | "string_literal" | "sizeof_expression" => {
                Form::Operation("literal", Vec::new())
            }
            "identifier" | "qualified_identifier" | "this" => Form::name(self.text(node)),
            "binary_expression" | "unary_expression" => {
                Form::Operation(operator, self.operands(node))
            }
            "conditional_expression" => Form::Operation("?", self.operands(node)),
            "initializer_list" | "argument_list" => Form::Operation(",", self.operands(node)),
            "cast_expression" => Form::Operation("cast", vec![self.field(node, "value")?]),
            "assignment_expression" => Form::Assignment(
                Box::new(self.field(node, "left")?),
                operator.strip_suffix('=').filter(|sign| !sign.is_empty()),
                Box::new(self.field(node, "right")?),
            ),
            "update_expression" => Form::Assignment(
                Box::new(self.field(node, "argument")?),
                operator.get(..1),
                Box::new(self.at(node, Form::Number(1.0))),
            ),
            "subscript_expression" => {
                let subscripts = match node.child_by_field_name("indices") {
                    Some(list) => self.operands(list),
                    None => vec![self.field(node, "index")?],
                };
                Form::part_of(self.field(node, "argument")?, subscripts, None)
            }
            "field_expression" => {
                let member = self.field_text(node, "field").to_owned();
                self.member_of(node, Vec::new(), Some(member))?
            }
            "pointer_expression" if operator == "&" => Form::Operation("&", self.operands(node)),
            "pointer_expression" => pointed_at(self.field(node, "argument")?),
            "call_expression" => self.c_call(node)?,
            _ => return None,
        })
    }

    fn member_of(
        &mut self,
        node: Node,
        mut subscripts: Vec<Expr<'a>>,
        member: Option<String>,
    ) -> Option<Form<'a>> {
        let whole = self.field(node, "argument")?;
        if let (Some("this"), Some(member)) = (whole.name(), &member) {
            return Some(Form::name(member));
        }
        if self.field_text(node, "operator") == ARROW {
            subscripts.insert(0, whole.with_form(Form::Operation(ARROW, Vec::new())));
        }
        Some(Form::part_of(whole, subscripts, member))
    }

    fn c_call(&mut self, node: Node) -> Option<Form<'a>> {
        let function = node.child_by_field_name("function")?;
        let arguments = self.operands(node.child_by_field_name("arguments")?);
        let name = self.text(function).split('<').next()?.trim();
        Some(match self.field_text(function, "field") {
            "at" => self.member_of(function, arguments, None)?,
            "size" | "length" => Form::Call("size".into(), Vec::new()),
            _ if CASTS.contains(&name) => Form::Operation("cast", arguments),
            _ => Form::Call(name.to_owned(), arguments),
        })
    }
}

fn inner_declarator(node: Node) -> Option<Node> {
    let wraps = matches!(
        node.kind(),
        "reference_declarator" | "parenthesized_declarator"
    );
    (node.child_by_field_name("declarator")).or_else(|| node.named_child(0).filter(|_| wraps))
}

/// `*p`, `*(p + i)` and `*p++` as elements of `p`.
fn pointed_at(address: Expr) -> Form {
    let (pointer, subscript) = match &address.form {
        Form::Operation("+", sides) if sides.len() == 2 => (sides[0].clone(), sides[1].clone()),
        Form::Assignment(pointer, ..) if pointer.name().is_some() => {
            ((**pointer).clone(), address.clone())
        }
        _ => {
            let arrow = address.with_form(Form::Operation(ARROW, Vec::new()));
            (address, arrow)
        }
    };
    Form::part_of(pointer, vec![subscript], None)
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

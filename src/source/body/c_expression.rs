//! Reads the expressions of C and C++.

use tree_sitter::Node;

use super::reader::Reader;
use super::syntax::{ARROW, Expr, Form};
use super::types::Type;

const CASTS: [&str; 3] = ["static_cast", "reinterpret_cast", "const_cast"];

impl<'a> Reader<'a, '_> {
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
            "identifier" | "qualified_identifier" | "this" => {
                Form::name(self.resolved(self.text(node)))
            }
            "binary_expression" | "unary_expression" => {
                Form::Operation(operator, self.operands(node))
            }
            "conditional_expression" => Form::Operation("?", self.operands(node)),
            "initializer_list" | "argument_list" => Form::Operation(",", self.operands(node)),
            "cast_expression" => Form::Cast(
                Type::of_c(self.field_text(node, "type")),
                Box::new(self.field(node, "value")?),
            ),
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
                (!self.routine.names.macros.has(&member)).then_some(())?;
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
            // A parameter of the same name is another variable.
            let is_hidden = self.routine.has_parameter(member);
            return Some(Form::name(if is_hidden {
                format!("this::{member}")
            } else {
                member.clone()
            }));
        }
        if self.field_text(node, "operator") == ARROW {
            subscripts.insert(0, whole.with_form(Form::Operation(ARROW, Vec::new())));
        }
        Some(Form::part_of(whole, subscripts, member))
    }

    /// Whether the method is called on one of many structures, as in `point[i].length()`, and so can read its members.
    fn is_on_element(&mut self, method: Node) -> bool {
        let Some(Form::Place(whole)) = self.member_of(method, Vec::new(), None) else {
            return false;
        };
        let is_index = |subscript: &Expr| !matches!(subscript.form, Form::Operation(ARROW, _));
        whole.subscripts.iter().any(is_index)
            && matches!(self.routine.type_of_place(&whole), Type::Named(_))
    }

    fn c_call(&mut self, node: Node) -> Option<Form<'a>> {
        let function = node.child_by_field_name("function")?;
        let mut arguments = self.operands(node.child_by_field_name("arguments")?);
        let name = self.text(function).split('<').next()?.trim();
        let kind = match self.text(function).split_once('<') {
            Some((_, rest)) if CASTS.contains(&name) => {
                Some(Type::of_c(rest.trim_end().strip_suffix('>')?))
            }
            _ => Some(Type::of_c(name))
                .filter(|kind| function.kind() != "field_expression" && self.is_number(kind)),
        };
        Some(match self.field_text(function, "field") {
            "at" => self.member_of(function, arguments, None)?,
            "size" | "length" if arguments.is_empty() && !self.is_on_element(function) => {
                Form::Call("size".into(), Vec::new())
            }
            _ if arguments.len() == 1 && kind.is_some() => {
                Form::Cast(kind?, Box::new(arguments.pop()?))
            }
            _ if self.routine.names.macros.has(name) => Form::Call(name.to_owned(), arguments),
            _ => Form::Call(self.resolved(name), arguments),
        })
    }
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

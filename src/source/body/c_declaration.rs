//! Reads the declarations of C and C++.

use tree_sitter::Node;

use super::reader::{Reader, children};
use super::routine::{Declaration, Storage};
use super::syntax::{Expr, MAX_DEPTH, Statement};
use super::types::Type;
use crate::source::outline::lines_of;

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

    /// Without noting them.
    pub fn declarations_in(&mut self, node: Node) -> Vec<Declaration> {
        self.declared(node, false);
        std::mem::take(&mut self.routine.declarations)
    }

    pub fn declared(&mut self, node: Node, is_in_routine: bool) -> Vec<Statement<'a>> {
        let words = Vec::from_iter(children(node).into_iter().map(|child| self.text(child)));
        let lasts = |word: &&str| ["static", "extern", "thread_local"].contains(word);
        let is_local = is_in_routine && !words.iter().any(lasts);
        let is_constant = words.contains(&"const") || words.contains(&"constexpr");
        let element = self.field_text(node, "type");
        let specifier = node.child_by_field_name("type");
        let base = specifier.map_or(Type::Unknown, |node| self.type_of_specifier(node));
        let is_parameter = node.kind().ends_with("parameter_declaration");
        let is_container = matches!(base, Type::Array(_));
        let mut statements = Vec::new();
        for outer in node.children_by_field_name("declarator", &mut node.walk()) {
            let layers = std::iter::successors(Some(outer), |&node| inner_declarator(node));
            let layers = Vec::from_iter(layers.take(MAX_DEPTH));
            let has = |kind| layers.iter().any(|layer| layer.kind() == kind);
            let storage = match () {
                () if has("reference_declarator") => Storage::Reference,
                () if has("pointer_declarator") => Storage::Pointer,
                () if has("array_declarator") && is_parameter => Storage::Pointer,
                () if has("array_declarator") || is_container => Storage::Array,
                () => Storage::Value,
            };
            let has_value = is_in_routine || is_constant || element == "auto";
            let value = has_value.then(|| self.field(outer, "value")).flatten();
            let name = self.text(layers[layers.len() - 1]);
            let name = if is_in_routine {
                self.bind(name)
            } else {
                name.to_owned()
            };
            let formula =
                (outer.child_by_field_name("value")).or(node.child_by_field_name("default_value"));
            // Outside a routine, `f(n)` declares a function. Inside one, it mostly constructs a variable.
            let is_function = has("function_declarator");
            let declaration = Declaration {
                name: name.clone(),
                line: if is_in_routine {
                    lines_of(node).first
                } else {
                    0
                },
                storage,
                element: element.to_owned(),
                kind: layers.iter().fold(base.clone(), wrapped),
                is_function,
                is_parameter,
                is_local,
                is_restricted: self.is_restricted(&layers),
                constant: (value.as_ref().and_then(Expr::number)).filter(|_| is_constant),
                formula: formula
                    .filter(|_| is_constant && !is_parameter)
                    .map(|f| self.text(f).to_owned()),
            };
            self.declare(declaration, node);
            value.iter().for_each(|value| self.infer_last(value));
            // A constructor can do anything.
            let arguments = outer.child_by_field_name("value");
            let is_constructed =
                is_function || arguments.is_some_and(|list| list.kind() == "argument_list");
            let is_opaque = is_constructed && !self.is_number(&base) && !is_container
                || has("structured_binding_declarator")
                || !is_local && !is_constant;
            statements.extend(is_local.then_some(Statement::Declare(name, value)));
            statements.extend(is_opaque.then(|| self.unread(node)));
        }
        statements
    }

    /// Gives the last declaration the type of its value, if it says `auto`.
    pub fn infer_last(&mut self, value: &Expr) {
        if (self.routine.declarations.last()).is_some_and(|last| last.element == "auto") {
            let kind = self.routine.type_of(value);
            let last = self.routine.declarations.iter_mut().next_back();
            last.into_iter().for_each(|last| last.kind = kind.clone());
        }
    }

    pub fn is_number(&self, kind: &Type) -> bool {
        matches!(self.routine.names.resolved(kind), Type::Number(_))
    }

    pub fn type_of_specifier(&self, node: Node) -> Type {
        match (node.kind(), self.field_text(node, "name")) {
            ("enum_specifier", _) => Type::INTEGER,
            // A structure without a name is known by its place in the text.
            ("struct_specifier" | "class_specifier" | "union_specifier", "") => {
                Type::Named(format!("{:p}", self.text(node).as_ptr()))
            }
            ("struct_specifier" | "class_specifier" | "union_specifier", name) => Type::of_c(name),
            _ => Type::of_c(self.text(node)),
        }
    }

    fn is_restricted(&self, layers: &[Node]) -> bool {
        let mut parts = layers.iter().flat_map(|&layer| children(layer));
        parts.any(|part| {
            (part.kind() == "type_qualifier" || part.kind() == "ms_pointer_modifier")
                && self.text(part).contains("restrict")
        })
    }
}

/// The outermost layer of a declarator is the nearest to the type.
fn wrapped(kind: Type, layer: &Node) -> Type {
    match layer.kind() {
        "pointer_declarator" => Type::Pointer(Box::new(kind)),
        "array_declarator" => Type::Array(Box::new(kind)),
        _ => kind,
    }
}

fn inner_declarator(node: Node) -> Option<Node> {
    let wraps = matches!(
        node.kind(),
        "reference_declarator" | "parenthesized_declarator"
    );
    (node.child_by_field_name("declarator")).or_else(|| node.named_child(0).filter(|_| wraps))
}

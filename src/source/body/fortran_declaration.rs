//! Reads the declarations of Fortran.

use rustc_hash::FxHashSet;
use tree_sitter::Node;

use super::reader::{Reader, children};
use super::routine::{Declaration, Storage};
use super::types::Type;
use crate::source::directive::identifiers;

impl Reader<'_, '_> {
    /// Notes the variables of a scope, and gives their names.
    pub fn declare_fortran(&mut self, scope: Node, is_routine: bool) -> Vec<String> {
        let is_block = scope.kind() == "block_construct";
        let heading = scope.named_child(0).filter(|_| is_routine && !is_block);
        let heading = heading.map_or(String::new(), |node| self.text(node).to_lowercase());
        let (outside, mut names) = (self.routine.declarations.len(), Vec::new());
        // The procedures that it contains see its variables.
        let contained = children(scope)
            .into_iter()
            .find(|node| node.kind() == "internal_procedures");
        let contained = contained
            .filter(|_| is_routine)
            .map_or(String::new(), |node| self.text(node).to_lowercase());
        let seen_inside = FxHashSet::from_iter(identifiers(&contained));
        for node in children(scope) {
            let parts = children(node).into_iter();
            let attributes = parts.filter(|part| part.kind() == "type_qualifier");
            let attributes = Vec::from_iter(attributes.map(|a| self.text(a).to_lowercase()));
            let has = |word| attributes.iter().any(|known| known.starts_with(word));
            let is_common = node.kind() == "common_statement";
            for declarator in declarators(node) {
                let named = declarator.child_by_field_name("left").unwrap_or(declarator);
                let name = self
                    .text(named.named_child(0).unwrap_or(named))
                    .to_lowercase();
                // Statements such as `dimension` and `save` add to what another has said.
                let earlier = self.routine.declarations[outside..]
                    .iter()
                    .rfind(|d| d.name == name)
                    .cloned();
                let element = match (self.field_text(node, "type"), &earlier) {
                    ("", Some(earlier)) => earlier.element.clone(),
                    (element, _) => element.to_lowercase(),
                };
                let was = |storage| {
                    earlier
                        .as_ref()
                        .is_some_and(|earlier| earlier.storage == storage)
                };
                let base = Type::of_fortran(&element);
                let is_parameter = identifiers(&heading).any(|word| word == name);
                // The language lets such an argument share its memory.
                let is_shared = is_parameter && has("target") && self.text(node).contains("(:");
                let (storage, kind) = match () {
                    () if element.starts_with("procedure") => (Storage::Value, base),
                    () if is_shared => (Storage::Array, Type::Pointer(Box::new(base))),
                    () if has("pointer") || was(Storage::Pointer) => {
                        (Storage::Pointer, Type::Pointer(Box::new(base)))
                    }
                    () if has("dimension")
                        || named.kind() != "identifier"
                        || was(Storage::Array) =>
                    {
                        (Storage::Array, Type::Array(Box::new(base)))
                    }
                    () => (Storage::Value, base),
                };
                let value = has("parameter")
                    .then(|| self.field(declarator, "right"))
                    .flatten();
                // A first value implies `save`.
                let outlives = has("save")
                    || declarator.kind() == "init_declarator" && !has("parameter")
                    || seen_inside.contains(&*name)
                    || is_common
                    || earlier.is_some_and(|earlier| !earlier.is_local);
                let name = if is_block { self.bind(&name) } else { name };
                let declaration = Declaration {
                    name: name.clone(),
                    line: 0,
                    storage,
                    element,
                    kind,
                    is_function: false,
                    is_parameter,
                    is_local: is_routine && !outlives && !is_parameter,
                    is_restricted: false,
                    constant: value.as_ref().and_then(|value| value.number()),
                    formula: value.map(|value| value.text.to_lowercase()),
                };
                self.declare(declaration, node);
                names.push(name);
            }
        }
        let equivalences = children(scope)
            .into_iter()
            .filter(|node| node.kind() == "equivalence_statement");
        for node in equivalences {
            identifiers(self.text(node)).for_each(|name| self.declare_alias(name));
        }
        names
    }

    /// A name that shares its memory with another.
    pub fn declare_alias(&mut self, name: &str) {
        self.routine.declarations.push(Declaration {
            name: name.to_lowercase(),
            line: 0,
            storage: Storage::Pointer,
            element: String::new(),
            kind: Type::Pointer(Box::new(Type::INTEGER)),
            is_function: false,
            is_parameter: false,
            is_local: false,
            is_restricted: false,
            constant: None,
            formula: None,
        });
    }
}

fn declarators(statement: Node) -> Vec<Node> {
    if statement.kind() != "common_statement" {
        return Vec::from_iter(
            statement.children_by_field_name("declarator", &mut statement.walk()),
        );
    }
    let parts = children(statement)
        .into_iter()
        .flat_map(|part| match part.kind() {
            "variable_group" => children(part),
            _ => vec![part],
        });
    parts.filter(|part| part.kind() != "name").collect()
}

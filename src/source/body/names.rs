//! What a file, its headers and its modules say about the names that a routine does not declare itself.

use rustc_hash::{FxHashMap, FxHashSet};
use tree_sitter::Node;

use super::macros::Macros;
use super::reader::{Reader, children};
use super::routine::{Declaration, Storage};
use super::types::Type;
use crate::source::directive::identifiers;
use crate::source::includes::Unit;

/// For one name, so that a long chain of them takes no time.
pub const MAX_ALIASES: usize = 64;
/// Stands among the structures for an assignment that any of them can have.
const ANY_STRUCTURE: &str = "*";

/// A name can have several meanings, as under `#if` or in different structures. All are kept.
#[derive(Debug, Default)]
pub struct Names {
    pub macros: Macros,
    /// Whether every header and module was read, so that a name which is not here hides nothing.
    pub is_complete: bool,
    aliases: FxHashMap<String, Vec<Type>>,
    /// Each with whether it can have a constructor, a destructor or an assignment of its own.
    structures: FxHashMap<String, bool>,
    /// All words in the definitions of unions.
    in_unions: FxHashSet<String>,
    variables: FxHashMap<String, Vec<Variable>>,
}

#[derive(Debug)]
struct Variable {
    /// The structure of which it is a member.
    owner: Option<String>,
    kind: Type,
    formula: Option<String>,
}

/// What lies around a node.
#[derive(Clone)]
enum Scope {
    File,
    Structure(String),
    Function,
}

impl Names {
    pub(in crate::source) fn of(unit: &Unit) -> Self {
        let (mut names, none) = (Self::default(), Self::default());
        names.is_complete = unit.is_complete;
        for file in &unit.files {
            names.macros.add_those_of(file);
            match Reader::new(file, &none, &|_| false) {
                Some((mut reader, root)) => names.gather(&mut reader, root),
                None => names.is_complete = false,
            }
        }
        names
    }

    fn gather(&mut self, reader: &mut Reader, root: Node) {
        let mut pending = vec![(root, Scope::File)];
        while let Some((node, scope)) = pending.pop() {
            let inside = if reader.routine.is_fortran {
                self.note_fortran(reader, node)
            } else {
                self.note_c(reader, node, scope)
            };
            if let Some(inside) = inside {
                pending.extend(children(node).into_iter().map(|c| (c, inside.clone())));
            }
        }
    }

    /// Gives the scope inside the node, if that is worth a look.
    fn note_c(&mut self, reader: &mut Reader, node: Node, scope: Scope) -> Option<Scope> {
        let has_body = node.child_by_field_name("body").is_some();
        match (node.kind(), &scope) {
            ("expression_statement" | "parameter_list", _) => return None,
            ("compound_statement", _) => return Some(Scope::Function),
            ("struct_specifier" | "class_specifier" | "union_specifier", _) if has_body => {
                let Type::Named(name) = reader.type_of_specifier(node) else {
                    return None;
                };
                let mut after_operators = reader.text(node).split("operator").skip(1);
                let assigns = after_operators.any(|rest| {
                    let sign = rest.trim_start();
                    sign.starts_with('=') && !sign.starts_with("==")
                });
                let is_special = assigns || has_constructor(node, reader);
                *self.structures.entry(name.clone()).or_default() |= is_special;
                if node.kind() == "union_specifier" {
                    let words = identifiers(reader.text(node));
                    self.in_unions.extend(words.map(str::to_owned));
                }
                return Some(Scope::Structure(name));
            }
            ("type_definition", _) => {
                for alias in reader.declarations_in(node) {
                    let is_reference = alias.storage == Storage::Reference;
                    self.add_alias(&alias.name, unless_reference(alias.kind, is_reference));
                }
            }
            ("alias_declaration", _) => {
                let text = reader.field_text(node, "type");
                let kind = unless_reference(Type::of_c(text), text.ends_with('&'));
                self.add_alias(reader.field_text(node, "name"), kind);
            }
            ("type_parameter_declaration" | "optional_type_parameter_declaration", _) => {
                self.add_alias(identifiers(reader.text(node)).nth(1)?, Type::Unknown);
            }
            ("enum_specifier", _) => self.add_alias(reader.field_text(node, "name"), Type::INTEGER),
            ("enumerator", _) => {
                let constant = Variable {
                    owner: None,
                    kind: Type::INTEGER,
                    formula: Some(reader.field_text(node, "value").to_owned()),
                };
                let name = reader.field_text(node, "name").to_owned();
                self.variables.entry(name).or_default().push(constant);
            }
            (_, Scope::Function) => {}
            ("declaration" | "field_declaration" | "parameter_declaration", _) => {
                let owner = match &scope {
                    Scope::Structure(name) => Some(&**name),
                    _ => None,
                };
                for declared in reader.declarations_in(node) {
                    match (declared.is_function, owner) {
                        (false, _) => self.add_variable(declared, owner),
                        (true, None) => self.macros.add_prototype(declared.name),
                        (true, Some(_)) => {}
                    }
                }
            }
            _ => {}
        }
        Some(scope)
    }

    fn note_fortran(&mut self, reader: &mut Reader, node: Node) -> Option<Scope> {
        let owner = match node.kind() {
            "module" | "submodule" => None,
            "derived_type_definition" => {
                let heading = children(node.named_child(0)?);
                let name = heading.iter().find(|part| part.kind() == "type_name")?;
                let name = reader.text(*name).to_lowercase();
                self.structures.insert(name.clone(), false);
                Some(name)
            }
            "assignment" => {
                // Any type can be meant by `assignment(=)`.
                self.structures.insert(ANY_STRUCTURE.into(), true);
                return None;
            }
            "do_loop" | "if_statement" | "assignment_statement" => return None,
            _ => return Some(Scope::File),
        };
        reader.declare_fortran(node, false);
        for declared in std::mem::take(&mut reader.routine.declarations) {
            self.add_variable(declared, owner.as_deref());
        }
        Some(Scope::File)
    }

    fn add_alias(&mut self, name: &str, kind: Type) {
        let known = self.aliases.entry(name.to_owned()).or_default();
        if !known.contains(&kind) {
            known.push(kind);
        }
    }

    fn add_variable(&mut self, declared: Declaration, owner: Option<&str>) {
        let known = self.variables.entry(declared.name).or_default();
        known.push(Variable {
            owner: owner.map(str::to_owned),
            kind: declared.kind,
            formula: declared.formula,
        });
    }

    /// The types of the variables and members of that name. Those of `owner` come before others, which it may inherit.
    pub fn types_of(&self, name: &str, owner: Option<&str>) -> Vec<&Type> {
        let all = self.variables.get(name).into_iter().flatten();
        let is_own = |known: &&Variable| owner.is_some() && known.owner.as_deref() == owner;
        let has_own = all.clone().any(|known| is_own(&known));
        let fitting = all.filter(|known| is_own(known) || !has_own);
        fitting.map(|known| &known.kind).collect()
    }

    /// The types of the variables of that name which are no members.
    pub fn globals(&self, name: &str) -> Vec<&Type> {
        let all = self.variables.get(name).into_iter().flatten();
        let globals = all.filter(|known| known.owner.is_none());
        globals.map(|known| &known.kind).collect()
    }

    /// The text of each value that the name can have. `None` unless all are constant.
    pub fn formulas_of(&self, name: &str) -> Option<Vec<&str>> {
        let of_variables = || {
            (self
                .variables
                .get(name)?
                .iter()
                .map(|v| v.formula.as_deref()))
            .collect()
        };
        self.macros.texts_of(name).or_else(of_variables)
    }

    pub fn may_be_in_union(&self, member: &str) -> bool {
        self.in_unions.contains(member)
    }

    /// Whether making, copying or ending such a structure can run code.
    pub fn has_own_lifecycle(&self, structure: &str) -> bool {
        self.structures.get(structure) != Some(&false)
            || self.structures.contains_key(ANY_STRUCTURE)
    }

    /// With aliases followed, but not those of its elements.
    pub fn resolved(&self, kind: &Type) -> Type {
        let (mut pending, mut seen, mut found) =
            (vec![kind.clone()], FxHashSet::default(), Vec::new());
        while let Some(kind) = pending.pop() {
            let Type::Named(name) = &kind else {
                found.push(kind);
                continue;
            };
            if seen.len() > MAX_ALIASES {
                return Type::Unknown;
            } else if !seen.insert(name.clone()) {
                continue;
            }
            let count = pending.len();
            pending.extend(self.aliases.get(name).into_iter().flatten().cloned());
            pending.extend(
                self.macros
                    .texts_of(name)
                    .into_iter()
                    .flatten()
                    .map(Type::of_c),
            );
            if self.structures.contains_key(name) {
                found.push(kind);
            } else if pending.len() == count {
                return Type::Unknown;
            }
        }
        found.into_iter().reduce(Type::or).unwrap_or(Type::Unknown)
    }
}

/// Or a destructor. They are the methods without a type.
fn has_constructor(structure: Node, reader: &Reader) -> bool {
    let members = structure.child_by_field_name("body").map(children);
    members.into_iter().flatten().any(|member| {
        matches!(member.kind(), "function_definition" | "declaration")
            && member.child_by_field_name("type").is_none()
            && !reader.text(member).ends_with("default;")
    })
}

/// A variable that is declared with the alias of a reference looks like a copy, so it is not followed.
fn unless_reference(kind: Type, is_reference: bool) -> Type {
    if is_reference { Type::Unknown } else { kind }
}

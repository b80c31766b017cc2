//! What a macro can do that its name does not show. So can a function of the project that is named like one of the math library.

use rustc_hash::{FxHashMap, FxHashSet};

use super::calls::Effect;
use super::types::Type;
use crate::source::directive::identifiers;
use crate::source::file::SourceFile;

/// A macro with more text, those inside it included, is not followed.
const MAX_BYTES: usize = 4000;

#[derive(Debug, Default)]
pub struct Macros {
    definitions: FxHashMap<String, Vec<Definition>>,
    /// Functions that are named like the library's and declared, perhaps without a body.
    prototypes: FxHashSet<String>,
}

#[derive(Debug)]
struct Definition {
    /// `None` for a macro without parentheses.
    parameters: Option<Vec<String>>,
    text: String,
    is_function: bool,
}

/// What a name stands for, with the macros inside it expanded.
#[derive(Debug, Clone, Default)]
pub struct Expansion {
    /// All that it names, itself included.
    pub words: FxHashSet<String>,
    /// Whether it has a `->`.
    pub follows_pointer: bool,
    /// Whether it names an element, assigns or calls.
    pub is_opaque: bool,
}

impl Macros {
    pub fn add_those_of(&mut self, file: &SourceFile) {
        let named = file.macros().filter_map(|code| {
            let rest = code.split_once("define")?.1.trim_start();
            let name = identifiers(rest).next()?;
            let rest = rest.strip_prefix(name)?;
            let call = rest.strip_prefix('(').and_then(|rest| rest.split_once(')'));
            let definition = Definition {
                parameters: call.map(|(list, _)| identifiers(list).map(Into::into).collect()),
                text: call.map_or(rest, |(_, text)| text).replace('\\', " "),
                is_function: false,
            };
            Some((name, definition))
        });
        let functions = file.outline().functions.iter();
        let namesakes = functions.filter(|function| Effect::of(function.name()).is_pure());
        let namesakes = namesakes.filter_map(|function| {
            let parameters = function.parameters.iter();
            let parameters =
                parameters.map(|p| identifiers(p).next_back().unwrap_or_default().into());
            let definition = Definition {
                parameters: Some(parameters.collect()),
                text: file.code(function.lines).split_once('{')?.1.to_owned(),
                is_function: true,
            };
            Some((function.name(), definition))
        });
        for (name, definition) in named.chain(namesakes) {
            let known = self.definitions.entry(name.to_owned()).or_default();
            known.push(definition);
        }
    }

    pub fn add_prototype(&mut self, name: String) {
        if matches!(Effect::of(&name), Effect::Cheap | Effect::Reduces) {
            self.prototypes.insert(name);
        }
    }

    pub fn has(&self, name: &str) -> bool {
        (self.definitions.get(name)).is_some_and(|all| all.iter().any(|one| !one.is_function))
    }

    /// Those of a macro without parentheses.
    pub fn texts_of(&self, name: &str) -> Option<Vec<&str>> {
        let all = self.definitions.get(name)?.iter();
        let plain = all.filter(|one| one.parameters.is_none());
        Some(Vec::from_iter(plain.map(|one| &*one.text))).filter(|texts| !texts.is_empty())
    }

    /// `arguments` is their number where the name is called. `None` if the name is what it seems.
    pub fn expansion(&self, name: &str, arguments: Option<usize>) -> Option<Expansion> {
        let applies = |one: &&Definition| match &one.parameters {
            Some(parameters) if one.is_function => Some(parameters.len()) == arguments,
            Some(_) => arguments.is_some(),
            None => true,
        };
        let all = |name: &str| self.definitions.get(name).into_iter().flatten();
        let mut pending = Vec::from_iter(all(name).filter(applies));
        let mut found = Expansion {
            is_opaque: pending.is_empty() && arguments.is_some() && self.prototypes.contains(name),
            ..Expansion::default()
        };
        (found.is_opaque || !pending.is_empty()).then_some(())?;
        found.words.insert(name.to_owned());
        let mut bytes = 0;
        while let Some(one) = pending.pop().filter(|_| !found.is_opaque) {
            bytes += one.text.len();
            if bytes > MAX_BYTES {
                found.is_opaque = true;
                break;
            }
            found.follows_pointer |= one.text.contains("->");
            found.is_opaque |= self.acts(&one.text);
            for word in identifiers(&one.text) {
                let is_parameter = one.parameters.iter().flatten().any(|own| own == word);
                if !is_parameter && found.words.insert(word.to_owned()) {
                    pending.extend(all(word));
                }
            }
        }
        Some(found)
    }

    fn acts(&self, text: &str) -> bool {
        let before = |sign| {
            text.match_indices(sign)
                .map(|(at, _)| text[..at].trim_end())
        };
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let last_word = |start: &'_ str| {
            start
                .rsplit(|c| !is_word(c))
                .next()
                .unwrap_or("")
                .to_owned()
        };
        let is_number = |word: &str| matches!(Type::of_c(word), Type::Number(_));
        let dereferences = before('*').any(|start| {
            let word = last_word(start);
            word == "return" || is_number(&word) || word.is_empty() && !start.ends_with([')', '.'])
        });
        let calls = before('(').map(last_word).any(|word| {
            !["", "return", "sizeof", "if"].contains(&&*word)
                && !is_number(&word)
                && !self.definitions.contains_key(&word)
                && !Effect::of(&word).is_pure()
        });
        let comparisons = ["==", "!=", "<=", ">="].map(|sign| text.matches(sign).count());
        let assigns =
            text.matches('=').count() > comparisons[0] + comparisons.iter().sum::<usize>();
        let has_sign = ["[", "++", "--", "<<=", ">>=", "##"]
            .iter()
            .any(|sign| text.contains(sign));
        dereferences || calls || assigns || has_sign
    }
}

//! Whether the code that a required rule forbids, or a family that it reads, is there to be found.

use super::Names;
use crate::binary::demangle;
use crate::doubt::opaque_function;
use crate::expr::{Mention, Mentioned, NameTest};
use crate::platform::symbol::short_name;
use crate::rule::FamilyId;
use crate::wording::code;

impl Names<'_> {
    /// Why no run could show a forbidden function, in Markdown.
    pub fn nonexistence(&self, mention: Mention) -> Option<String> {
        let (table, test) = (self.table, mention.test);
        let exact = match test {
            NameTest::Is(name) => Some(name),
            NameTest::Matches(_) => None,
        };
        let exists = table.names_of(mention).next().is_some()
            || self.is_library_function(test)
            || self.has_function(exact, |name| mention.holds(name, &short_name(name)));
        (!exists).then(|| {
            let (typed, hint) = (code(test.text()), self.hint(test.text()));
            let hint = hint.unwrap_or_default();
            format!("No function of the program or of its sources matches {typed}.{hint}")
        })
    }

    /// Whether a function that the run lacks is in the program, and its samples cannot have gone to another name.
    pub fn is_unsampled(&self, mention: Mention) -> bool {
        mention.of == Mentioned::Function
            && !self.table.run.gaps.is_anywhere
            && opaque_function(self.table).is_none()
            && (self.linked()).any(|name| mention.holds(&name, &short_name(&name)))
    }

    /// Nobody renames `malloc`, and a program that never calls it has no trace of it.
    fn is_library_function(&self, test: NameTest) -> bool {
        let mut words = test
            .text()
            .split(|c: char| !c.is_alphanumeric() && c != '_' && c != ':');
        let built_in = self.table.catalogue.layers().next();
        let is_known = |word| (built_in.as_ref()).is_some_and(|it| it.by_name(word, "").is_some());
        words.any(|word| test.holds(word) && is_known(word))
    }

    /// `exact` spares reading all sources, where only one name will do.
    fn has_function(&self, exact: Option<&str>, is_wanted: impl Fn(&str) -> bool) -> bool {
        self.linked().any(|name| is_wanted(&name)) || self.table.sources.defines(exact, &is_wanted)
    }

    /// The full names of the functions in the user's binaries, whether they ran or not.
    pub fn linked(&self) -> impl Iterator<Item = String> {
        let symbols = self.table.run.symbols.lines();
        symbols.map(|symbol| demangle(symbol.trim_end_matches("@plt")))
    }

    /// Why a family of the project's own matches nothing, in Markdown. One that is forbidden need not have run.
    pub fn emptiness(&self, family: FamilyId, is_forbidden: bool) -> Option<String> {
        let (table, catalogue) = (self.table, self.table.catalogue);
        let layer = catalogue
            .layers()
            .skip(1)
            .find(|it| it.ids.contains(&family))?;
        let claims = |name: &str| layer.by_name(name, "") == Some(family);
        let claims_module = |module: &str| layer.by_module(module) == Some(family);
        let has_run = !table.members(&[family]).is_empty()
            || table.function_names().any(claims)
            || table.run.frames.iter().any(|it| claims_module(&it.module));
        let could_run =
            || catalogue.families[family].has_foreign_code() || self.has_function(None, claims);
        let place = match is_forbidden {
            true => "the program or of its sources",
            false => "this run",
        };
        (!(has_run || is_forbidden && could_run())).then(|| {
            let id = code(&catalogue.ids[family]);
            format!("No function of {place} is in the family {id}.")
        })
    }
}

//! The output formats. They show an `Advice`, and decide nothing.

mod filters;
mod inspect;
mod page;
mod templates;
mod text;

pub use inspect::Inspection;
pub use templates::Templates;
pub use text::text;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    Markdown,
    /// The terminal view.
    Text {
        color: bool,
    },
    Json,
}

pub fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string_pretty(value).expect("our types have only text keys") + "\n"
}

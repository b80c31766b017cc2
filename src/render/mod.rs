//! The output formats. They show an `Advice`, and decide nothing.

mod annotations;
mod breakdown;
mod change;
mod experiments;
mod figures;
mod filters;
mod fit;
mod inspect;
mod line_hash;
mod page;
mod sarif;
mod templates;
mod text;
mod verdict;

pub use annotations::{github, gitlab};
pub use fit::{COMMENT_BYTES, LEAST_BYTES, fit};
pub use inspect::Inspection;
pub use sarif::sarif;
pub use templates::Templates;
pub use text::{USUAL_COLUMNS, headline, text};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// With a baseline, the same as `Comment`.
    Markdown,
    /// Markdown that fits a pull-request comment, and ends in a hidden marker.
    Comment,
    /// The terminal view, 100 columns wide.
    Text {
        color: bool,
    },
    /// The same for a terminal of a known width.
    Terminal {
        color: bool,
        columns: usize,
    },
    /// Only the verdict of that view.
    Headline {
        color: bool,
        columns: usize,
    },
    Json,
    Sarif,
    /// GitHub Actions' workflow commands, which annotate lines.
    Github,
    /// GitLab's Code Quality report.
    Gitlab,
}

pub fn json(value: &impl serde::Serialize) -> String {
    let text = serde_json::to_string_pretty(value).expect("our types have only text keys");
    // The same string to a JSON reader, but no command to GitHub's runner.
    text.replace("##[", "#\\u0023[") + "\n"
}

//! The one error type: what went wrong, where, and what to do about it.

use std::fmt;
use std::ops::Range;
use std::path::Path;

use miette::{Diagnostic, LabeledSpan, NamedSource, SourceCode};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A problem with the user's input, rendered by miette.
#[derive(Debug)]
pub struct Error {
    message: String,
    help: Option<String>,
    underline: Option<Box<Underline>>,
}

#[derive(Debug)]
struct Underline {
    file: NamedSource<String>,
    span: Range<usize>,
}

impl Error {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            help: None,
            underline: None,
        }
    }

    /// `action` completes "cannot ...", as in "cannot read report.txt".
    pub(crate) fn io(action: &str, path: &Path, cause: impl fmt::Display) -> Self {
        Self::new(format!("cannot {action} {}: {cause}", path.display()))
    }

    pub(crate) fn with_help(mut self, help: impl Into<Option<String>>) -> Self {
        self.help = help.into();
        self
    }

    pub(crate) fn advise(self, help: impl Into<String>) -> Self {
        self.with_help(help.into())
    }

    /// Underlines `span` in `text`. Not for reports: the lines around it can hold secrets.
    pub(crate) fn underline(mut self, name: &str, text: &str, span: Range<usize>) -> Self {
        let file = NamedSource::new(name, text.to_owned());
        self.underline = Some(Box::new(Underline { file, span }));
        self
    }

    /// Puts the name of the file, or another context, in front of the message.
    pub(crate) fn within(mut self, context: impl fmt::Display) -> Self {
        self.message = format!("{context}: {}", self.message);
        self
    }

    /// "unknown `what` `typed`", with the nearest of the `known` names as help.
    pub(crate) fn unknown<'a>(
        what: &str,
        typed: &str,
        known: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        Self::new(format!("unknown {what} `{typed}`")).with_help(suggest(typed, known))
    }
}

/// The name that was probably meant, or else some of the choices.
pub(crate) fn suggest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<String> {
    const MOST_LISTED: usize = 24;
    let known: Vec<_> = known.into_iter().collect();
    let typed = typed.to_lowercase();
    let scored = known
        .iter()
        .map(|name| (strsim::jaro_winkler(&typed, &name.to_lowercase()), name));
    match scored.max_by(|a, b| a.0.total_cmp(&b.0))? {
        (likeness, name) if likeness > 0.8 => Some(format!("did you mean `{name}`?")),
        _ if known.len() <= MOST_LISTED => {
            Some(format!("expected one of `{}`", known.join("`, `")))
        }
        (_, name) => Some(format!("the nearest is `{name}`")),
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl Diagnostic for Error {
    fn help(&self) -> Option<Box<dyn fmt::Display + '_>> {
        Some(Box::new(self.help.as_ref()?))
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(&self.underline.as_ref()?.file)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        let span = self.underline.as_ref()?.span.clone();
        Some(Box::new(std::iter::once(LabeledSpan::at(span, "here"))))
    }
}

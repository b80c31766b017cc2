//! Sets up tera, and keeps a project's template within bounds.

use std::io::{self, Write};
use std::path::Path;
use std::sync::{Arc, OnceLock, mpsc};
use std::time::{Duration, Instant};

use serde::Serialize;
use tera::{Context, ErrorKind, Tera, Value};

use super::page::Page;
use crate::error::{Error, Result, suggest};
use crate::{wording, yaml};

const MAX_OUTPUT_BYTES: usize = 64 << 20;
const TIME_LIMIT: Duration = Duration::from_secs(5);
const MEMORY_LIMIT_BYTES: u64 = 512 << 20;
/// A template cannot fill much memory in this time.
const CHECK_INTERVAL: Duration = Duration::from_millis(5);

/// A project's template extends this name.
const PAGE: &str = "report.md";
const PARTS: [(&str, &str); 5] = [
    (
        "experiments.md",
        include_str!("../../templates/experiments.md"),
    ),
    ("checks.md", include_str!("../../templates/checks.md")),
    ("notes.md", include_str!("../../templates/notes.md")),
    ("finding.md", include_str!("../../templates/finding.md")),
    ("parts.md", include_str!("../../templates/parts.md")),
];

/// Which built-in template is `PAGE`, so that a project's blocks apply to a report and a review.
#[derive(Clone, Copy)]
enum Layout {
    Report,
    Review,
    Rule,
    Rules,
}

pub struct Templates {
    /// The name and text of the project's template.
    project: Option<(String, String)>,
    /// For each layout. Set up on first use, since most formats need none.
    tera: [OnceLock<Arc<Tera>>; 4],
}

impl Templates {
    pub fn new(project_template: Option<&Path>) -> Result<Self> {
        let read = |path: &Path| {
            Ok((
                format!("template {}", path.display()),
                yaml::read_text(path)?.replace("\r\n", "\n"),
            ))
        };
        Ok(Self {
            project: project_template.map(read).transpose()?,
            tera: Default::default(),
        })
    }

    pub fn page(&self, page: &Page) -> Result<String> {
        let layout = page.comparison.map_or(Layout::Report, |_| Layout::Review);
        let mut context = self.context(layout, page)?;
        // A value is shared, where writing out the last run again would take as long as the rest.
        let run = context.get("runs").and_then(|runs| runs.as_array()?.last());
        context.insert_value("run", run.cloned().unwrap_or_else(Value::none));
        match &self.project {
            Some((name, _)) => self.render_within_limits(layout, name, context),
            None => self.render_in(layout, PAGE, &context),
        }
    }

    pub fn rule_page(&self, rule: &impl Serialize) -> Result<String> {
        self.render_in(Layout::Rule, PAGE, &self.context(Layout::Rule, rule)?)
    }

    pub fn rule_reference(&self, rules: &impl Serialize) -> Result<String> {
        self.render_in(Layout::Rules, PAGE, &self.context(Layout::Rules, rules)?)
    }

    fn context(&self, layout: Layout, data: &impl Serialize) -> Result<Context> {
        Context::from_serialize(data).map_err(|error| self.explain(layout, &error))
    }

    fn render_in(&self, layout: Layout, name: &str, context: &Context) -> Result<String> {
        render(self.tera(layout)?, name, context).map_err(|error| self.explain(layout, &error))
    }

    /// tera cannot be interrupted, so a template that passes a limit is left behind on its thread.
    fn render_within_limits(&self, layout: Layout, name: &str, context: Context) -> Result<String> {
        let (tera, owned_name, (sender, receiver)) =
            (self.tera(layout)?.clone(), name.to_owned(), mpsc::channel());
        let (start, memory_before) = (Instant::now(), resident_bytes());
        std::thread::spawn(move || sender.send(render(&tera, &owned_name, &context)));
        let problem = loop {
            match receiver.recv_timeout(CHECK_INTERVAL) {
                Ok(page) => return page.map_err(|error| self.explain(layout, &error)),
                Err(mpsc::RecvTimeoutError::Disconnected) => {
                    break "it could not be rendered".to_owned();
                }
                Err(_) if resident_bytes() > memory_before + MEMORY_LIMIT_BYTES => {
                    break format!(
                        "it uses more than the limit of {} MB of memory",
                        MEMORY_LIMIT_BYTES >> 20
                    );
                }
                Err(_) if start.elapsed() > TIME_LIMIT => {
                    break format!("it did not finish within {} s", TIME_LIMIT.as_secs());
                }
                Err(_) => {}
            }
        };
        Err(Error::new(problem).within(name))
    }

    fn tera(&self, layout: Layout) -> Result<&Arc<Tera>> {
        if let Some(tera) = self.tera[layout as usize].get() {
            return Ok(tera);
        }
        let mut tera = Tera::new();
        tera.autoescape_on([""]);
        tera.set_escape_fn(|text, out| out.write_all(wording::plain(text).as_bytes()));
        super::filters::register(&mut tera);
        tera.add_raw_templates(self.sources(layout))
            .map_err(|error| self.explain(layout, &error))?;
        Ok(self.tera[layout as usize].get_or_init(|| Arc::new(tera)))
    }

    fn sources(&self, layout: Layout) -> impl Iterator<Item = (&str, &str)> {
        let project = self.project.as_ref();
        let (page, project) = match layout {
            Layout::Report => (include_str!("../../templates/report.md"), project),
            Layout::Review => (include_str!("../../templates/review.md"), project),
            Layout::Rule => (include_str!("../../templates/rule.md"), None),
            Layout::Rules => (include_str!("../../templates/rule-reference.md"), None),
        };
        PARTS
            .into_iter()
            .chain([(PAGE, page)])
            .chain(project.map(|(name, text)| (&**name, &**text)))
    }

    fn explain(&self, layout: Layout, error: &tera::Error) -> Error {
        let (name, text) = self.sources(layout).last().unwrap_or_default();
        match error.kind() {
            ErrorKind::SyntaxError(report) | ErrorKind::RenderingError(report) => {
                let (name, text) = self
                    .sources(layout)
                    .find(|(name, _)| *name == report.filename())
                    .unwrap_or((name, text));
                let (problem, known) = report
                    .message()
                    .split_once(" Available ")
                    .unwrap_or((report.message(), ""));
                let known = known.split([':', ',']).skip(1).map(str::trim);
                let help = suggest(problem.split('`').nth(1).unwrap_or_default(), known);
                Error::new(problem).with_help(help).underline(
                    name,
                    text,
                    report.span().range.clone(),
                )
            }
            ErrorKind::Io(_) => Error::new(format!(
                "it writes more than the limit of {} MB",
                MAX_OUTPUT_BYTES >> 20
            ))
            .within(name),
            ErrorKind::MissingParent { parent, .. } => {
                Error::unknown("template", parent, [PAGE]).within(name)
            }
            _ => Error::new(error.to_string()).within(name),
        }
    }
}

fn render(tera: &Tera, name: &str, context: &Context) -> Result<String, tera::Error> {
    let mut output = Bounded(Vec::new());
    tera.render_to(name, context, &mut output)?;
    Ok(tidy(&String::from_utf8_lossy(&output.0)))
}

/// The memory of this process, or 0 on a system that does not tell.
fn resident_bytes() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let kilobytes = status
        .split_once("VmRSS:")
        .and_then(|(_, rest)| rest.split_whitespace().next()?.parse::<u64>().ok());
    kilobytes.unwrap_or_default() << 10
}

/// Leaves one empty line between paragraphs, so that templates need not count theirs.
fn tidy(markdown: &str) -> String {
    let mut tidied = String::with_capacity(markdown.len());
    for line in markdown.trim().lines() {
        let is_empty = line.trim().is_empty();
        if !(is_empty && tidied.ends_with("\n\n")) {
            tidied.push_str(if is_empty { "" } else { line });
            tidied.push('\n');
        }
    }
    tidied
}

struct Bounded(Vec<u8>);

impl Write for Bounded {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.0.len() + bytes.len() > MAX_OUTPUT_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

//! The fields of a set of rows, other than metrics.

use strum::VariantArray;

use super::table::Table;
use super::value::{Known, Missing, Row, Rows, Value};
use crate::expr::Field;
use crate::platform::openmp::Construct;
use crate::platform::symbol;
use crate::profile::{Kind, Language, Metric, Node, Note, RunMetric};
use crate::rule::{Extent, FamilyId};
use crate::source::Span;

impl Table<'_> {
    pub fn field(&self, rows: &[Row], field: Field, finding: &Rows) -> Known {
        let unknown = Missing(field.name());
        let number = |number: Option<f64>| number.map(Value::Number).ok_or(unknown);
        let nodes = &self.run.nodes;
        Ok(Value::Rows(match field {
            Field::Count => return Ok(Value::Number(rows.len() as f64)),
            Field::MinThreadSeconds => return number(self.min_thread_seconds(rows)),
            Field::OneThreadPercent => return number(self.one_thread_percent(rows)),
            Field::ProcessImbalance => return number(self.process_imbalance(rows)),
            Field::WallShare => return self.wall_share(rows).map(Value::Number),
            Field::MemoryRate => return self.memory_rate(rows).map(Value::Number),
            Field::RegionShare => {
                let is_region = self.frame_test(|name| symbol::is_outlined(name));
                return self.share_under(rows, is_region).map(Value::Number);
            }
            Field::OmpAtomicShare => {
                let atomics = |span: &Span| span.constructs(Construct::Atomic);
                return self.share_at(rows, atomics).map(Value::Number);
            }
            Field::SlowestRank => {
                return number(self.slowest_rank(rows).map(|rank| rank.number.into()));
            }
            Field::HostImbalance => return number(self.host_imbalance(rows)),
            Field::BlockedCalls => self.blocked_calls().ok_or(unknown)?,
            Field::Rows => finding.clone(),
            Field::SlowerLines => self.slower_lines()?,
            Field::Functions => self.functions.clone(),
            Field::AllFunctions => self.all_functions(),
            Field::Loops => Some(self.loops.clone())
                .filter(|loops| !loops.is_empty())
                .ok_or(unknown)?,
            Field::Hottest => rows.iter().take(1).cloned().collect(),
            Field::Parent => self.related(rows, |id| nodes[id].parent),
            Field::Children => self.related(rows, |id| self.children(id).iter().copied()),
            Field::Nest => self.related(rows, |id| self.nest(id)),
            Field::Outermost => self.related(rows, |id| {
                self.ancestry(id)
                    .filter(|&id| nodes[id].kind == Kind::Loop)
                    .last()
            }),
            Field::Function => self.functions_around(rows),
            Field::Callers => self.with_stacks(rows).map(|()| self.callers(rows))?,
            Field::AllCallers if self.run.frames.is_empty() && !rows.is_empty() => {
                return Err(Missing("callers"));
            }
            Field::AllCallers => self.all_callers(rows),
            Field::Allocations => self.allocations(rows),
            _ => {
                return rows
                    .first()
                    .and_then(|hottest| self.row_field(hottest, field))
                    .ok_or(unknown);
            }
        }))
    }

    fn memory_rate(&self, rows: &[Row]) -> Known<f64> {
        let each = Metric::ThreadBandwidth;
        let each = self.metric(rows, each).ok_or(Missing(each.name()))?;
        let at_once = || {
            let threads = self.metric(rows, Metric::Threads)?;
            let running = threads.min(self.run.metrics.get(RunMetric::Cpus)?);
            let alive = self.run.context.most_threads_at_once;
            Some(alive.map_or(running, |alive| running.min(alive.into())))
        };
        Ok(at_once().map_or(each, |threads| each * threads))
    }

    /// For several rows, these are the hottest one's.
    fn row_field(&self, row: &Row, field: Field) -> Option<Value> {
        let node = self.node(row);
        let text = |text: &str| Value::Text(text.into());
        let source = |extent| Some(text(self.place(row).widened(extent).span()?.code()));
        let constructs = |extent| {
            let place = self.place(row).widened(extent);
            let span = place.span()?;
            let found = Construct::VARIANTS
                .iter()
                .filter(|&&construct| !span.constructs(construct).is_empty());
            Some(text(
                &found.map(Into::into).collect::<Vec<&str>>().join(" "),
            ))
        };
        Some(match field {
            Field::OptimizationLevel => {
                Value::Number(node.build.as_ref()?.optimization_level()?.into())
            }
            Field::Name if Node::is_placeholder(&node.name) => text(Node::UNNAMED),
            Field::Name => Value::Text(self.name(row)),
            Field::FullName => Value::Text(node.name.clone()),
            Field::Module => Value::Text(node.module.clone()),
            Field::Category => text(self.node(self.functions_of(row).first()?).category?.name()),
            Field::Family => Value::Text(self.family_id(row).clone()),
            Field::File => text(self.lines(row)?.file_name()),
            Field::Path => text(&self.path(row)?),
            Field::Location => text(&self.label(row)),
            Field::Language => text(self.language(row)?.name()),
            Field::Compiler => text(node.build.as_ref()?.compiler?.name()),
            Field::Flags => text(&node.build.as_ref()?.flags.as_ref()?.join(" ")),
            Field::Source => source(None)?,
            Field::NestSource => source(Some(Extent::Nest))?,
            Field::FunctionSource => source(Some(Extent::Function))?,
            Field::Omp => constructs(None)?,
            Field::NestOmp => constructs(Some(Extent::Nest))?,
            Field::FunctionOmp => constructs(Some(Extent::Function))?,
            Field::Remarks => self.notes(row, Note::Remark)?,
            Field::MaqaoIssues => self.notes(row, Note::MaqaoIssue)?,
            Field::Bottleneck => self.notes(row, Note::Bottleneck)?,
            Field::Callees if node.metrics.get(Metric::Calls) == Some(0.0) => text(""),
            Field::Callees => self.notes(row, Note::Callee)?,
            Field::Own => Value::Bool(self.is_own(row)),
            Field::IsLoop => Value::Bool(node.kind == Kind::Loop),
            Field::Innermost if node.kind == Kind::Function => Value::Bool(false),
            Field::Innermost => Value::Bool(node.innermost?),
            Field::Outlined => Value::Bool(symbol::is_outlined(&node.name)),
            Field::HasName => Value::Bool(!Node::is_placeholder(&node.name)),
            Field::HasLines => Value::Bool(!node.lines.is_empty() || !node.sites.is_empty()),
            _ => unreachable!("`field` handles the fields of whole sets"),
        })
    }

    fn notes(&self, row: &Row, wanted: Note) -> Option<Value> {
        let notes = self
            .node(row)
            .notes
            .iter()
            .filter(|(note, _)| *note == wanted);
        let lines: Vec<_> = notes.map(|(_, text)| text.as_str()).collect();
        (!lines.is_empty()).then(|| Value::Text(lines.join("\n").into()))
    }

    pub fn functions_of(&self, row: &Row) -> Vec<Row> {
        let ids = match row {
            Row::Node(id) => self.ancestry(*id).last().into_iter().collect(),
            Row::Call(_) => self.functions_named(&self.name(row)).to_vec(),
        };
        ids.into_iter().map(Row::Node).collect()
    }

    pub fn language(&self, row: &Row) -> Option<Language> {
        let node = self.node(row);
        let stated = node.build.as_ref().and_then(|build| build.language);
        stated
            .or_else(|| Language::of_file(&self.lines(row)?.path))
            .or_else(|| symbol::language_of(&node.name))
    }

    /// No members means no time only if the report could have shown them.
    pub fn family_rows(&self, families: &[FamilyId]) -> Known<Rows> {
        let members = self.members(families);
        let is_in_kernel = || {
            families
                .iter()
                .all(|&family| self.catalogue.families[family].is_in_kernel())
        };
        if !members.is_empty() {
            Ok(members)
        } else if self.run.context.is_loops_only {
            Err(Missing("functions"))
        } else if self.run.context.lacks_libraries {
            Err(Missing("libraries"))
        } else if is_in_kernel()
            && !*self
                .names_kernel
                .get_or_init(|| self.names_kernel_functions())
        {
            Err(Missing("has_kernel_samples"))
        } else {
            Ok(members)
        }
    }

    fn names_kernel_functions(&self) -> bool {
        match self
            .run
            .nodes
            .iter()
            .filter(|node| &*node.module == Node::KERNEL)
            .map(|node| !Node::is_placeholder(&node.name))
            .max()
        {
            // A few samples slip into the kernel even where it is not sampled.
            Some(has_names) => has_names && self.run.context.has_kernel_samples != Some(false),
            None => self.run.context.has_kernel_samples == Some(true),
        }
    }
}

//! The build that the flags for some rows are meant for.

use super::table::Table;
use super::value::{Known, Missing, Row, Value};
use crate::platform::symbol;
use crate::profile::{Architecture, Build, Compiler, Metric};
use crate::rule::Target;

impl Table<'_> {
    pub fn lacking_flags(&self, rows: &[Row], purposes: &[String]) -> Known {
        let target = self.target(rows);
        let flags = purposes
            .iter()
            .flat_map(|purpose| self.toolchains.flags(purpose, &target));
        let flags = Vec::from_iter(indexmap::IndexSet::<_>::from_iter(flags));
        (!flags.is_empty())
            .then(|| Value::Text(flags.join(" ").into()))
            .ok_or(Missing("flags"))
    }

    pub fn has_flags(&self, rows: &[Row], purpose: &str) -> Known {
        let has_flags = self.toolchains.has_flags(purpose, &self.target(rows));
        has_flags.map(Value::Bool).ok_or(Missing("flags"))
    }

    /// The project's own code among the rows, else the code that calls them, else its hottest code.
    fn target(&self, rows: &[Row]) -> Target {
        let callers = || self.callers(rows).to_vec();
        let mut near = (rows.iter().cloned()).chain(std::iter::once_with(callers).flatten());
        let row = near
            .find(|row| self.is_own(row))
            .or_else(|| self.own_functions().next().cloned());
        let build_of = |row: &Row| self.node(row).build.as_deref().cloned();
        let around = |row| self.functions_of(row).iter().find_map(build_of);
        let own_build = row
            .as_ref()
            .and_then(|row| build_of(row).or_else(|| around(row)));
        // Another file tells the compiler, but can have other flags.
        let mut build = own_build.unwrap_or_else(|| Build {
            flags: None,
            ..self.own_functions().find_map(build_of).unwrap_or_default()
        });
        build.language = (row.as_ref().and_then(|row| self.language(row))).or(build.language);
        let names = |row| &*self.node(row).name;
        if build.compiler.is_none() && build.name.is_empty() {
            build.compiler = self
                .own_functions()
                .map(names)
                .find_map(Compiler::of_region);
        }
        let has_arm_helper = || {
            self.functions
                .iter()
                .map(names)
                .any(symbol::is_aarch64_helper)
        };
        let architecture = (self.run.context.architecture)
            .or_else(|| has_arm_helper().then_some(Architecture::AArch64));
        let has_avx = build.flags.is_none()
            && architecture != Some(Architecture::AArch64)
            && row.is_some_and(|row| self.has_avx(&row));
        Target {
            build,
            architecture,
            evident_flags: Vec::from_iter(has_avx.then(|| "-mavx".to_owned())),
        }
    }

    fn own_functions(&self) -> impl Iterator<Item = &Row> {
        self.functions.iter().filter(|row| self.is_own(row))
    }

    /// Whether any loop of the row's function has AVX instructions, scalar ones included.
    fn has_avx(&self, row: &Row) -> bool {
        const SSE_BITS: f64 = 128.0;
        let functions = self.functions_of(row);
        let nest = functions
            .iter()
            .filter_map(Row::id)
            .flat_map(|id| self.nest(id));
        nest.map(|id| &self.run.nodes[id].metrics).any(|metrics| {
            metrics.get(Metric::VectorBits) > Some(SSE_BITS)
                || metrics.get(Metric::SseInstructions) == Some(0.0)
                    && metrics.get(Metric::FpOperations) > Some(0.0)
        })
    }
}

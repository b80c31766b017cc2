//! The build that the flags for some rows are meant for.

use super::table::Table;
use super::value::{Known, Missing, Row, Value};
use crate::platform::symbol;
use crate::profile::{Architecture, Build, Compiler, Metric};
use crate::rule::Target;

/// What the whole run tells of its build, for rows that do not tell it themselves.
pub struct RunBuild {
    hottest_own: Option<Row>,
    /// Another file tells the compiler, but can have other flags.
    without_flags: Build,
    compiler_of_regions: Option<Compiler>,
    architecture: Option<Architecture>,
}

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
        let run = self.run_build.get_or_init(|| self.find_run_build());
        let callers = || self.callers(rows).to_vec();
        let mut near = (rows.iter().cloned()).chain(std::iter::once_with(callers).flatten());
        let row = near
            .find(|row| self.is_own(row))
            .or_else(|| run.hottest_own.clone());
        let build_of = |row: &Row| self.build_of(row);
        let around = |row| self.functions_of(row).iter().find_map(build_of);
        // A caller that was inlined has no row of its own.
        let beside = |row| {
            let path = self.lines(row)?.path;
            let is_in_file = |other: &&Row| self.lines(other).is_some_and(|it| it.path == path);
            (self.functions.iter().filter(is_in_file)).find_map(build_of)
        };
        let own_build = row.as_ref().and_then(|row| {
            let known = build_of(row).or_else(|| around(row));
            known.or_else(|| row.id().is_none().then(|| beside(row))?)
        });
        let mut build = own_build.unwrap_or_else(|| run.without_flags.clone());
        build.language = (row.as_ref().and_then(|row| self.language(row))).or(build.language);
        if build.compiler.is_none() && build.name.is_empty() {
            build.compiler = run.compiler_of_regions;
        }
        let architecture = run.architecture;
        let has_avx = build.flags.is_none()
            && architecture != Some(Architecture::AArch64)
            && row.is_some_and(|row| self.has_avx(&row));
        Target {
            build,
            architecture,
            evident_flags: Vec::from_iter(has_avx.then(|| "-mavx".to_owned())),
        }
    }

    fn find_run_build(&self) -> RunBuild {
        let own = || self.functions.iter().filter(|row| self.is_own(row));
        let name = |row| &*self.node(row).name;
        RunBuild {
            hottest_own: own().next().cloned(),
            without_flags: Build {
                flags: None,
                ..own().find_map(|row| self.build_of(row)).unwrap_or_default()
            },
            compiler_of_regions: own().map(name).find_map(Compiler::of_region),
            architecture: self.architecture(),
        }
    }

    pub fn architecture(&self) -> Option<Architecture> {
        self.run.context.architecture.or_else(|| {
            let mut names = self.functions.iter().map(|row| &*self.node(row).name);
            (names.any(symbol::is_aarch64_helper)).then_some(Architecture::AArch64)
        })
    }

    fn build_of(&self, row: &Row) -> Option<Build> {
        self.node(row).build.as_deref().cloned()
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

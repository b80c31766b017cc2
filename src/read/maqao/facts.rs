//! What a report says about a run as a whole.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::finish::PROGRAM_ALIAS;
use super::label::file_name;
use super::number::number;
use crate::profile::{Architecture, Build, Context, Run, RunMetric};

const TITLE: &str = "OV - ";

/// Whether the line cannot be on the page that gave `context`: it is a title, or sets a variable again.
pub fn starts_page(context: &Context, line: &str) -> bool {
    let variable = line.split_once('=').map(|(name, _)| name);
    line.starts_with(TITLE) || variable.is_some_and(|name| context.environment.get(name).is_some())
}

/// Takes what a page's title, or a `NAME=value` line of its environment, says.
pub fn read_line(context: &mut Context, line: &str) {
    if let Some((name, value)) = line.split_once('=') {
        context.environment.offer(name, value);
        return;
    }
    context.is_one_thread |= line.contains("Profiling node ");
    if let Some((program, _)) = line.strip_prefix(TITLE).and_then(|l| l.split_once(" - ")) {
        context.program = Some(file_name(program).to_owned());
    }
}

/// Adds to a run's context what the text around its table says.
pub fn adopt(context: &mut Context, surroundings: &Context) {
    context.is_one_thread |= surroundings.is_one_thread;
    context.program = context.program.take().or(surroundings.program.clone());
    for (name, value) in surroundings.environment.iter() {
        context.environment.offer(name, value);
    }
}

/// The key in an experiment's files, then the labels on its first page.
#[rustfmt::skip]
const METRICS: [(RunMetric, &[&str]); 8] = [
    (RunMetric::WallSeconds, &["application_time", "Total Time (s)"]),
    (RunMetric::ProfiledSeconds, &["profiled_time", "Profiled Time (s)", "Max (Thread Active Time) (s)"]),
    (RunMetric::Threads, THREADS),
    (RunMetric::Processes, PROCESSES),
    (RunMetric::RequestedProcesses, &["config.number_processes"]),
    (RunMetric::ActivityRatio, &["activity_ratio", "Activity Ratio (%)"]),
    (RunMetric::AffinityStability, &["affinity_stability", "Affinity Stability (%)"]),
    (RunMetric::Variation, &[VARIATION]),
];

const THREADS: &[&str] = &["nb_threads", "Number of threads observed"];
const PROCESSES: &[&str] = &["number_processes", "Number of processes observed"];
pub const RUN_NAME: &str = "__name";
pub const VARIATION: &str = "variation";

/// Named values about one run. They include host names, so only chosen ones are passed on.
#[derive(Debug, Clone, Default)]
pub struct Facts(FxHashMap<String, String>);

impl Facts {
    /// The first value for a key stays.
    pub fn add(&mut self, key: &str, value: &str) {
        let value = value.trim();
        if !["", "NA", "Not Available", "nil"].contains(&value) {
            self.0
                .entry(key.trim().to_owned())
                .or_insert_with(|| value.to_owned());
        }
    }

    /// Adds a setting of the experiment, whose keys are also those of measured values.
    pub fn add_setting(&mut self, key: &str, value: &str) {
        self.add(&format!("config.{key}"), value);
    }

    /// Takes the values that it lacks.
    pub fn or(mut self, other: &Self) -> Self {
        other.0.iter().for_each(|(key, value)| self.add(key, value));
        self
    }

    /// The percentage of the time that MAQAO found in loops.
    pub fn share_in_loops(&self) -> Option<f64> {
        self.positive(&[
            "loops_time",
            "Time in analyzed loops (%)",
            "Time in loops (%)",
        ])
    }

    /// Whether the program's arguments or data set differ, other than in the count of threads or ranks.
    pub fn has_other_input_than(&self, first: &Self) -> Option<bool> {
        let [ours, theirs] = [self, first].map(|facts| {
            let command = facts.text(&["config.run_command"])?;
            Some(command.split_whitespace().skip(1).collect::<Vec<_>>())
        });
        let (ours, theirs) = ours.zip(theirs)?;
        let is_alike = |(a, b): (&&str, &&str)| a == b || self.is_count(a) && first.is_count(b);
        let has_same_arguments =
            ours.len() == theirs.len() && ours.iter().zip(&theirs).all(is_alike);
        let dataset = &["config.dataset"];
        Some(!has_same_arguments || self.text(dataset) != first.text(dataset))
    }

    /// Whether the argument is `4`, `-t4` or `--threads=4` in a run of four threads or ranks.
    fn is_count(&self, argument: &str) -> bool {
        let option = argument.trim_end_matches(|c: char| c.is_ascii_digit());
        let count = number(&argument[option.len()..]);
        let counts = [
            self.positive(THREADS),
            self.positive(PROCESSES),
            self.requested_threads(),
        ];
        (option.is_empty() || option.starts_with('-')) && count.is_some() && counts.contains(&count)
    }

    fn requested_threads(&self) -> Option<f64> {
        let variables = self.text(&["config.environment_variables"]);
        let mut entries = variables.unwrap_or_default().split('}');
        let digits = entries
            .find(|entry| entry.contains("OMP_NUM_THREADS"))
            .and_then(|entry| {
                let mut words = entry.split(|c: char| !c.is_ascii_digit());
                words.find(|word| !word.is_empty())
            });
        let keys = [
            "config.omp_num_threads",
            "config.number_threads_per_process",
        ];
        digits.and_then(number).or(self.positive(&keys))
    }

    fn text(&self, keys: &[&str]) -> Option<&str> {
        keys.iter()
            .find_map(|&key| self.0.get(key))
            .map(String::as_str)
    }

    /// MAQAO writes 0 for what it could not measure.
    fn positive(&self, keys: &[&str]) -> Option<f64> {
        let mut values = keys.iter().filter_map(|&key| number(self.0.get(key)?));
        values.find(|&value| value > 0.0)
    }

    /// Replaces what the run had from other facts.
    pub fn apply(&self, run: &mut Run) {
        for (metric, keys) in METRICS {
            run.metrics.set(metric, self.positive(keys));
        }
        run.metrics.set(RunMetric::Cpus, self.cpus());
        run.metrics
            .set(RunMetric::RequestedThreads, self.requested_threads());
        let mean_seconds = self.positive(&["average_active_time", "Average Active Time (s)"]);
        let threads = self.positive(THREADS);
        let cpu_seconds = mean_seconds
            .zip(threads)
            .map(|(mean, threads)| mean * threads);
        run.metrics.set(RunMetric::CpuSeconds, cpu_seconds);
        if let Some(name) = self.text(&[RUN_NAME]) {
            name.clone_into(&mut run.label);
        }
        let context = &mut run.context;
        let cpu = [
            "cpui_model_name",
            "Model Name",
            "uarchitecture",
            "Micro Architecture",
        ];
        context.cpu = self.text(&cpu).map(str::to_owned).or(context.cpu.take());
        let architecture = [
            "architecture",
            "Architecture",
            "cqa_arch",
            "Architecture used during static analysis",
        ];
        context.architecture = self
            .text(&architecture)
            .and_then(Architecture::named)
            .or(context.architecture);
        if let Some(path) = self.text(&["Application"]) {
            context.program = Some(file_name(path).to_owned());
        }
    }

    fn cpus(&self) -> Option<f64> {
        let hyperthreads = match self.text(&["Hyperthreading"]) {
            Some("on") => Some(2.0),
            Some("off") => Some(1.0),
            _ => None,
        };
        let hosts = self
            .text(&["hostnames", "Machine"])?
            .split([',', ' ', '\n']);
        let cpus = self.positive(&["sockets", "Number of sockets"])?
            * self.positive(&["cores_per_socket", "Number of cores per socket"])?
            * self.positive(&["threads_per_core"]).or(hyperthreads)?
            * hosts.filter(|host| !host.is_empty()).count() as f64;
        // The topology is sometimes detected wrongly, and then more threads ran at once than fit.
        let at_once = [
            "average_active_threads_count",
            "Average number of active threads",
        ];
        (self.positive(&at_once).unwrap_or_default() <= 1.02 * cpus).then_some(cpus)
    }

    /// For reports that give compiler options only for a whole module: `module: options` lines.
    pub fn apply_module_builds(&self, run: &mut Run) {
        let lines = self
            .text(&["Compilation Options"])
            .unwrap_or_default()
            .lines();
        let mut builds: FxHashMap<&str, Option<Arc<Build>>> = FxHashMap::default();
        let mut module = "";
        for line in lines
            .map(|line| line.trim_start_matches(['+', ' ']))
            .filter(|l| !l.is_empty())
        {
            let named = line.split_once(':').filter(|(name, _)| !name.contains(' '));
            let producer;
            (module, producer) = named.unwrap_or((module, line));
            let build = Build::from_producer(producer.trim()).map(Arc::new);
            let known = builds.entry(module).or_insert_with(|| build.clone());
            // With several ways of compiling, nothing says which function got which.
            known.take_if(|known| Some(&*known) != build.as_ref());
        }
        let program = run.context.program.as_deref().unwrap_or_default();
        let with_lines = run
            .nodes
            .iter()
            .enumerate()
            .filter(|(_, node)| !node.lines.is_empty());
        let with_lines: FxHashSet<_> = with_lines
            .map(|(id, node)| node.parent.unwrap_or(id))
            .collect();
        for (id, node) in run.nodes.iter_mut().enumerate() {
            let module = if &*node.module == PROGRAM_ALIAS {
                program
            } else {
                &node.module
            };
            // Code without lines among code that has them comes from a static library.
            if with_lines.is_empty() || with_lines.contains(&id) {
                node.build = builds.get(module).cloned().flatten();
            }
        }
    }
}

/// Takes the totals from the CPU time of each thread.
pub fn apply_thread_times(run: &mut Run, seconds: &[f64]) {
    let total: f64 = seconds.iter().sum();
    if total > 0.0 {
        let longest = seconds.iter().copied().reduce(f64::max);
        run.metrics.set(RunMetric::CpuSeconds, total);
        run.metrics.fill(RunMetric::ProfiledSeconds, longest);
        run.metrics.fill(RunMetric::Threads, seconds.len() as f64);
    }
}

/// Slowest minus fastest over the median, in percent.
pub fn variation(fastest: f64, median: f64, slowest: f64) -> f64 {
    100.0 * (slowest - fastest) / median
}

//! The vocabulary of expressions, besides the metrics. The reference in the docs is made from it.

use strum::VariantNames;

use super::Type;
use crate::platform::openmp::Construct;
use crate::profile::{Architecture, Category, Compiler, Language, Profiler};

macro_rules! fields {
    ($(#[$meta:meta])* $type:ident { $(#[doc = $doc:literal] $variant:ident $name:literal $kind:ident,)* }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum $type { $(#[doc = $doc] $variant,)* }

        impl $type {
            /// Each with its name, type and meaning.
            pub const ALL: &[(Self, &str, Type, &str)] = &[$((Self::$variant, $name, Type::$kind, $doc)),*];

            pub fn name(self) -> &'static str {
                Self::ALL[self as usize].1
            }
        }
    };
}
pub(super) use fields;

fields! {
    /// What rows have besides metrics.
    Field {
        /// How many rows there are.
        Count "count" Number,
        /// The time of the thread that spent least in the rows; 0 if one never ran them.
        MinThreadSeconds "min_thread_seconds" Number,
        /// The percentage of the rows' time that falls on one thread of each process; 100 for serial code.
        OneThreadPercent "one_thread_percent" Number,
        /// The slowest process's time over the mean of all processes.
        ProcessImbalance "process_imbalance" Number,
        /// The number of the rank that spent longest in the rows. Known for a job that `record` wrote.
        SlowestRank "slowest_rank" Number,
        /// For such a job: the mean time of the ranks on that rank's node, over the mean of all ranks.
        HostImbalance "node_imbalance" Number,
        /// The time of the thread that spent longest in the rows, in percent of the wall time.
        WallShare "wall_share" Number,
        /// The part of `ledger.serial` that the rows cause.
        SerialWait "serial_wait" Number,
        /// The part of `ledger.uneven_threads` that the rows cause.
        UnevenWait "uneven_wait" Number,
        /// The part of `share` that was reached through the body of an OpenMP region.
        RegionShare "region_share" Number,
        /// The part of `share` that was sampled on statements under `omp atomic`.
        OmpAtomicShare "omp_atomic_share" Number,
        /// `thread_bandwidth` times the threads that can be in the rows at one time, in GB/s. Where their number is unknown, one thread's rate.
        MemoryRate "memory_rate" Number,
        /// From 0 for `-O0` to 3.
        OptimizationLevel "optimization_level" Number,
        /// The function's name without parameters, template arguments or clone suffix: `Grid::halo_pack`, or `mixing::relax` for Fortran's `__mixing_MOD_relax`.
        Name "name" Text,
        /// The function's name as the report gives it.
        FullName "full_name" Text,
        /// The file name of the executable or library, or `kernel`.
        Module "module" Text,
        /// MAQAO's category.
        Category "category" Text,
        /// The id of its built-in symbol family, else of the project's; empty when it is in none.
        Family "family" Text,
        /// The source file's name, without folders.
        File "file" Text,
        /// The source file from the top of the repository, as in `src/physics/eos.c`; as the report gives it if the file is not found. Empty for a library's code.
        Path "path" Text,
        /// `file:lines`, or the function's name when there are no lines.
        Location "location" Text,
        /// The source language.
        Language "language" Text,
        /// The compiler.
        Compiler "compiler" Text,
        /// The recorded code-generation flags, separated by spaces.
        Flags "flags" Text,
        /// The row's source lines without comments: a loop with its pragmas, a function's definition, a call's line.
        Source "source" Text,
        /// The source of the outermost loop around the row, with its pragmas.
        NestSource "nest_source" Text,
        /// The source of the function around the row.
        FunctionSource "function_source" Text,
        /// The OpenMP constructs in `source`, to be tested with `has`.
        Omp "omp" Text,
        /// Those in `nest_source`.
        NestOmp "nest_omp" Text,
        /// Those in `function_source`.
        FunctionOmp "function_omp" Text,
        /// The compiler's remarks from `--remarks`, one a line.
        Remarks "remarks" Text,
        /// The issue codes of MAQAO's Optimizer, one a line.
        MaqaoIssues "maqao_issues" Text,
        /// What limits the loop according to MAQAO's static analysis.
        Bottleneck "bottleneck" Text,
        /// The names of the functions that the row's own body calls, one a line. For a caller, those that its line calls.
        Callees "callees" Text,
        /// Whether it is the project's own code, and not a library's or the kernel's.
        Own "own" Condition,
        /// Whether it is a loop.
        IsLoop "is_loop" Condition,
        /// Whether it is a loop with no loop inside.
        Innermost "innermost" Condition,
        /// Whether it is in the body of an OpenMP region that the compiler made into a function.
        Outlined "outlined" Condition,
        /// Whether the report gives source lines for it.
        HasLines "has_lines" Condition,
        /// Whether the report names it. Otherwise its `name` is `unknown_function`.
        HasName "has_name" Condition,
        /// The loops or functions directly around the rows.
        Parent "parent" Rows,
        /// The loops directly inside the rows.
        Children "children" Rows,
        /// The rows and all loops inside them.
        Nest "nest" Rows,
        /// The outermost loops around the rows, which can be the rows themselves.
        Outermost "outermost" Rows,
        /// The functions that the rows are in.
        Function "function" Rows,
        /// The lines of the project's own code from which the rows were reached; a caller's `share` is the time reached through it.
        Callers "callers" Rows,
        /// Like `callers`, but a caller's `share` also counts the time in what the rows call. In a rule that reads an inclusive time, `callers` means these.
        AllCallers "all_callers" Rows,
        /// The statements that allocate the memory which the rows get, free or use, where the source [shows them](links.md#which-lines).
        Allocations "allocations" Rows,
        /// The row with the largest share.
        Hottest "hottest" Rows,
        /// All the rows of the finding, also inside `where` and `sum`.
        Rows "rows" Rows,
        /// Every function of the run.
        Functions "functions" Rows,
        /// Those, and the functions that were inlined or have time only in what they call. In a rule that reads an inclusive time, `functions` means these.
        AllFunctions "all_functions" Rows,
        /// Every loop of the run.
        Loops "loops" Rows,
        /// The lines at which threads were blocked. Their times are those of the thread that waited longest, and `share` is of the wall time; `callees` and `family` are of the code that waited.
        BlockedCalls "blocked_calls" Rows,
        /// For each function or family that takes longer than in the baseline, the project's line that grew most. Its time is what that code added.
        SlowerLines "slower_lines" Rows,
    }
}

fields! {
    /// What a run has besides metrics.
    RunField {
        /// How many runs the report holds.
        Count "count" Number,
        /// The most threads that were alive at one time.
        MostThreadsAtOnce "most_threads_at_once" Number,
        /// With a baseline: how many times both versions ran. It is 1 except with `compare`.
        Pairs "pairs" Number,
        /// With a baseline: the change in wall time that chance could account for, in percent of the baseline's.
        NoisePercent "noise_percent" Number,
        /// The run's name.
        Label "label" Text,
        /// The profiler.
        Profiler "profiler" Text,
        /// The executable's file name.
        Program "program" Text,
        /// Why the recorded build of the program is not at hand: `rebuilt`, `missing` or `unreadable`. Otherwise empty.
        ProgramLoss "program_loss" Text,
        /// The CPU's model name.
        Cpu "cpu" Text,
        /// The CPU's architecture, as the report states it or the names of its functions show.
        Architecture "architecture" Text,
        /// Whether the report shows only one thread of the run.
        IsOneThread "is_one_thread" Condition,
        /// Whether the report gives source lines wherever the program has debug information.
        ShowsSourceLines "shows_source_lines" Condition,
        /// Whether the run is one of a MAQAO series in which the work grows with the threads and ranks.
        IsWeakScaling "is_weak_scaling" Condition,
        /// Whether the run is one of a MAQAO series that does not say if the work grows, as a single page or a paste does not.
        HasUnknownScaling "has_unknown_scaling" Condition,
        /// Whether a MAQAO report says that its arguments or data differ from those of its first run.
        HasOtherInput "has_other_input" Condition,
        /// Whether time in the kernel was sampled.
        HasKernelSamples "has_kernel_samples" Condition,
        /// With a baseline: whether all large functions got slower by about the same factor.
        GrewAlike "grew_alike" Condition,
    }
}

fields! {
    /// A percentage of wall time times threads. The first seven add up to 100.
    Entry {
        /// Computing, in the project's code or in libraries.
        Work "work" Number,
        /// Waiting while one thread of the process runs serial code.
        Serial "serial" Number,
        /// Waiting for a thread or rank that has more work.
        Uneven "uneven" Number,
        /// In the OpenMP runtime, locks or MPI, beyond those waits.
        Overhead "overhead" Number,
        /// Held up by a timer, a file or a lock, or with all threads asleep. Known only where context switches were recorded.
        Blocked "blocked" Number,
        /// Ready to run, but without a CPU. Known only where context switches were recorded.
        Preempted "preempted" Number,
        /// The rest, with blocked and preempted time where those are unknown.
        Unexplained "unexplained" Number,
        /// The part of `work` in the kernel, where that could not be sampled.
        Kernel "kernel" Number,
        /// The part of `uneven` between ranks.
        UnevenRanks "uneven_ranks" Number,
        /// The part of `uneven` between threads that shows in their totals.
        UnevenThreads "uneven_threads" Number,
        /// The part of `uneven` that shows only as long waits, because another thread is slowest in each step.
        UnevenSteps "uneven_steps" Number,
        /// The part of `overhead` in brief waits that all threads share.
        Barriers "barriers" Number,
        /// The part of `overhead` in MPI.
        Messages "messages" Number,
        /// All waiting among threads: `serial`, `uneven_threads`, `uneven_steps` and `barriers`.
        Waiting "waiting" Number,
        /// The wall time for which even the busiest thread has no samples.
        Unsampled "unsampled" Number,
    }
}

impl Field {
    /// The only values it can have, so that a misspelt one fails at load.
    pub fn choices(self) -> Option<Vec<&'static str>> {
        match self {
            Self::Category => Some(Category::VARIANTS.to_vec()),
            Self::Omp | Self::NestOmp | Self::FunctionOmp => Some(Construct::VARIANTS.to_vec()),
            Self::Language => Some(Language::VARIANTS.to_vec()),
            Self::Compiler => Some(Compiler::VARIANTS.to_vec()),
            _ => None,
        }
    }
}

impl RunField {
    pub fn choices(self) -> Option<Vec<&'static str>> {
        match self {
            Self::Profiler => Some(Profiler::VARIANTS.to_vec()),
            Self::Architecture => Some(Architecture::VARIANTS.to_vec()),
            _ => None,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Function {
    Where,
    Except,
    Or,
    And,
    Not,
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
    In,
    Has,
    Otherwise,
    Add,
    Subtract,
    Multiply,
    Divide,
    Negate,
    /// `rows.field`.
    Of,
    If,
    Known,
    Min,
    Max,
    Sum,
    Top,
    FirstRun,
    FastestRun,
    Baseline,
}

impl Function {
    /// Every function that is called by name: how it is written, and what it gives.
    pub const USAGE: &[(&str, &str)] = &[
        (
            "family('id', ...)",
            "The functions of these symbol families.",
        ),
        (
            "share_under('regex')",
            "The part of `share` that was reached through a function whose `name` matches.",
        ),
        (
            "inclusive_share_under('regex')",
            "The part of `inclusive_share` that was reached through such a function.",
        ),
        (
            "share_outside('regex')",
            "The part of `share` that was not reached through a function whose `name` matches. Without call stacks, all of `share`.",
        ),
        (
            "share_from('regex')",
            "The part of `share` that was reached through a line whose `path` matches. For `callers`, their own line counts too.",
        ),
        (
            "share_at('regex')",
            "The part of `share` that was sampled on source lines that match.",
        ),
        (
            "share_inlined('regex')",
            "The part of `share` that was sampled in code inlined from a file whose name matches.",
        ),
        (
            "env('NAME')",
            "An environment variable of the run, one of those below; empty when it was not set.",
        ),
        (
            "flag('purpose', ...)",
            "The compiler flags that the rows' build lacks for these [purposes](toolchains.md); unknown if there are none to add.",
        ),
        (
            "has_flag('purpose')",
            "Whether the build has the flags for that purpose, or needs none.",
        ),
        (
            "if(condition, value, ..., otherwise)",
            "The value after the first condition that is known to hold.",
        ),
        ("known(value)", "Whether the value is known."),
        ("min(a, b)", "The smaller number."),
        ("max(a, b)", "The larger number."),
        (
            "sum(rows, number)",
            "The number, worked out for each row and added up.",
        ),
        ("top(rows, n)", "The `n` rows with the largest shares."),
        (
            "first_run(value)",
            "The value in the first of several runs, for the rows of the same name there.",
        ),
        (
            "fastest_run(value)",
            "The same in the run with the shortest wall time.",
        ),
        (
            "baseline(value)",
            "The same in the [baseline](gates.md#the-baseline-in-a-rule).",
        ),
    ];

    /// Whether the second argument is worked out on the rows of the first.
    pub fn rebinds_subject(self) -> bool {
        matches!(self, Self::Where | Self::Of | Self::Sum)
    }
}

//! Every number a report can hold. A metric listed here is a field in rules and in the docs.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unit {
    /// Percent of the whole run's CPU time. Adds up over rows.
    Share,
    /// Adds up over rows.
    Seconds,
    /// Percent of something in the row itself.
    Percent,
    Ratio,
    /// Of something in the code. Several rows give the largest.
    Count,
    /// Counted while the program ran, inner loops included. Adds up over rows.
    Events,
    Bits,
    Bytes,
    /// A measure whose name gives its unit. Over rows, a mean weighted by time.
    Measure,
}

macro_rules! metrics {
    ($(#[$meta:meta])* $type:ident { $(#[doc = $doc:literal] $variant:ident $name:literal $unit:ident,)* }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $type { $(#[doc = $doc] $variant,)* }

        impl $type {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            pub fn named(name: &str) -> Option<Self> {
                match name { $($name => Some(Self::$variant),)* _ => None }
            }

            pub fn unit(self) -> Unit {
                match self { $(Self::$variant => Unit::$unit,)* }
            }

            pub fn meaning(self) -> &'static str {
                match self { $(Self::$variant => $doc.trim_start(),)* }
            }
        }
    };
}

metrics! {
    /// A number about a function or a loop.
    Metric {
        /// Time in its own code and inner loops, never in callees, over all threads.
        Share "share" Share,
        /// `share` without the inner loops.
        SelfShare "self_share" Share,
        /// Its time for the average thread: 2 s on each of 4 threads is 2. Code that runs while the other threads sleep also gets their idle time.
        Seconds "seconds" Seconds,
        /// `share` together with the time in all that it calls. Functions with the same `name` count as one. Needs call stacks.
        InclusiveShare "inclusive_share" Share,
        /// The same in seconds.
        InclusiveSeconds "inclusive_seconds" Seconds,
        /// The time of the thread that spent longest in it.
        MaxThreadSeconds "max_thread_seconds" Seconds,
        /// Threads that ran it.
        Threads "threads" Count,
        /// The slowest thread's time over the mean of the threads that ran it.
        Imbalance "imbalance" Ratio,
        /// Of the samples in the function's library or program, those whose thread was there at its previous sample too. It is high for long stays, and low for many brief visits. From perf.data only.
        StayPercent "stay_percent" Percent,
        /// Time in a binary that was not found, or was rebuilt after the recording. From perf.data only.
        LostBinaryShare "lost_binary_share" Share,
        /// CPU cycles. This and the next four are known where the recording has the event.
        Cycles "cycles" Events,
        /// Instructions that the CPU carried out.
        RetiredInstructions "retired_instructions" Events,
        /// Branches that the CPU predicted wrongly.
        BranchMisses "branch_misses" Events,
        /// Cache misses, on most CPUs those of the last level.
        CacheMisses "cache_misses" Events,
        /// Page faults.
        PageFaults "page_faults" Events,
        /// Instructions that are vector instructions, of those that could be.
        VectorizationRatio "vectorization_ratio" Percent,
        /// The part of the CPU's vector width that is used. Scalar code scores above 0.
        VectorLengthUse "vector_length_use" Percent,
        /// The width of the loop's vector instructions.
        VectorBits "vector_bits" Bits,
        /// MAQAO's ceiling for the loop without its scalar integer work, with all data in L1.
        SpeedupIfNoScalarInteger "speedup_if_no_scalar_integer" Ratio,
        /// MAQAO's ceiling for the loop with its arithmetic vectorized, with all data in L1.
        SpeedupIfFpVectorized "speedup_if_fp_vectorized" Ratio,
        /// MAQAO's ceiling for the loop fully vectorized, with all data in L1.
        SpeedupIfFullyVectorized "speedup_if_fully_vectorized" Ratio,
        /// Control-flow paths through the loop's body.
        Paths "paths" Count,
        /// Instructions in the loop's own body.
        Instructions "instructions" Count,
        /// Memory streams that stay at one address.
        Stride0 "stride_0" Count,
        /// Memory streams that use more than half of the bytes they pass over, such as `a[i]`.
        Stride1 "stride_1" Count,
        /// Memory streams that skip elements by a known constant, such as `a[8*i]`.
        StrideN "stride_n" Count,
        /// Memory streams that advance by a constant that is known only at run time.
        StrideUnknown "stride_unknown" Count,
        /// Memory streams whose address is loaded or computed anew in each iteration.
        StrideIndirect "stride_indirect" Count,
        /// Strided streams that an enclosing loop advances by one element.
        TransposedStreams "transposed_streams" Count,
        /// Call instructions.
        Calls "calls" Count,
        /// Floating-point operations.
        FpOperations "fp_operations" Count,
        /// Fused multiply-adds.
        Fmas "fmas" Count,
        /// Floating-point divisions.
        FpDivisions "fp_divisions" Count,
        /// Square roots.
        SquareRoots "square_roots" Count,
        /// Integer division and remainder instructions.
        IntegerDivisions "integer_divisions" Count,
        /// Atomic read-modify-write instructions, compare-and-swap included.
        Atomics "atomics" Count,
        /// Compare-and-swap instructions and exclusive load-store pairs.
        CompareAndSwaps "compare_and_swaps" Count,
        /// Gather and scatter instructions.
        Gathers "gathers" Count,
        /// Time on atomic instructions and on the instructions just after them.
        AtomicShare "atomic_share" Share,
        /// Time on integer divisions and on the instructions that wait for their results.
        DivisionShare "division_share" Share,
        /// Time on floating divisions and square roots, and on what waits for their results.
        FpDivisionShare "fp_division_share" Share,
        /// Time on floating arithmetic and on the instructions just after it.
        FpShare "fp_share" Share,
        /// Values that an iteration needs from the one before, other than counters and reductions.
        Recurrences "recurrences" Count,
        /// Floating sums, products, minima and maxima carried across iterations.
        FpReductions "fp_reductions" Count,
        /// Ways out of the loop.
        Exits "exits" Count,
        /// Store instructions, those to the stack frame aside.
        Stores "stores" Count,
        /// The largest constant stride, in bytes per iteration.
        StrideBytes "stride_bytes" Count,
        /// Instructions that read or write the stack frame.
        StackAccessRatio "stack_access_ratio" Percent,
        /// Instructions in the SSE encoding, which compilers use only when the target lacks AVX.
        SseInstructions "sse_instructions" Count,
        /// Instructions that mark a spin wait: `pause`, `yield`, `isb`.
        SpinHints "spin_hints" Count,
        /// Branches and `switch` jumps that depend on data, stay in the loop, and may go more than one way.
        DataBranches "data_branches" Count,
        /// Time in which the core waits for the first instruction after a branch on data, whether the branch was taken or not. That is where a wrong guess shows.
        BranchShare "branch_share" Share,
        /// Time until a function's first instruction is done, which is long after a call whose target was guessed wrongly.
        EntryShare "entry_share" Share,
        /// The fewest bytes that a strided stream uses at each of its steps.
        StrideUsedBytes "stride_used_bytes" Bytes,
        /// Calls through a pointer.
        IndirectCalls "indirect_calls" Count,
        /// How often a call through a pointer goes to another function than it did at the sample of the nearest earlier iteration.
        TargetChanges "target_changes" Percent,
        /// The most iterations in one run of the loop, as its machine code counts them.
        TripCount "trip_count" Count,
        /// The measured time of one iteration of the machine code, with inner loops and callees.
        IterationNanoseconds "iteration_nanoseconds" Measure,
        /// The least cycles for an iteration, by the longest chain of results that it hands to the next.
        ChainCycles "chain_cycles" Measure,
        /// 1 if that chain loads from an address that it computed itself, as in a linked list.
        PointerChains "pointer_chains" Count,
        /// The least cycles for an iteration, by its floating divisions and square roots.
        DividerCycles "divider_cycles" Measure,
        /// The least cycles for an iteration, by the number of its instructions.
        IssueCycles "issue_cycles" Measure,
        /// The memory that the loop's own accesses spread over, in one process.
        FootprintBytes "footprint_bytes" Bytes,
        /// The GB/s at which one thread's streams advance. Known only where a sweep outlasts several samples.
        ThreadBandwidth "thread_bandwidth" Measure,
        /// The largest measured stride of the streams in `stride_unknown`, in bytes per iteration.
        RuntimeStrideBytes "runtime_stride_bytes" Bytes,
        /// Time on accesses whose addresses follow no order, and on what waits for them.
        RandomShare "random_share" Share,
        /// The memory that the costliest of those accesses spreads over.
        RandomBytes "random_bytes" Bytes,
        /// Time on indirect accesses whose addresses the samples do not show, and on what waits for them.
        UnseenShare "unseen_share" Share,
        /// Time on accesses that keep returning to a few sets of the first-level cache.
        CrowdedShare "crowded_share" Share,
        /// The cache lines for each set that the costliest of those accesses uses.
        LinesPerSet "lines_per_set" Count,
        /// Time on accesses to cache lines in which another thread uses other bytes at the same time, and one of them writes.
        FalseSharingShare "false_sharing_share" Share,
        /// The same where the threads use the same bytes.
        TrueSharingShare "true_sharing_share" Share,
        /// The part of `true_sharing_share` on instructions that write one and the same variable all the time.
        SharedVariableShare "shared_variable_share" Share,
    }
}

metrics! {
    /// A number about a whole run.
    RunMetric {
        /// From start to end of the program.
        WallSeconds "wall_seconds" Seconds,
        /// The CPU time of the busiest thread.
        ProfiledSeconds "profiled_seconds" Seconds,
        /// CPU time summed over all threads: what a `share` is a percentage of.
        CpuSeconds "cpu_seconds" Seconds,
        /// Time that working threads slept or waited without a CPU, for whatever cause, summed over threads.
        BlockedSeconds "blocked_seconds" Seconds,
        /// Time that working threads were ready to run and had no CPU, summed over threads.
        PreemptedSeconds "preempted_seconds" Seconds,
        /// Time in which no thread ran or was ready to. For a job, the mean over its ranks.
        IdleSeconds "idle_seconds" Seconds,
        /// Time in the kernel where the user may not sample it, summed over threads. It is not in `cpu_seconds`.
        HiddenKernelSeconds "hidden_kernel_seconds" Seconds,
        /// The part of their time that threads waited for a CPU. Threads that may use the same CPUs form a group, and this is of the group that waited most. From `run` and `record` only.
        PreemptedPercent "preempted_percent" Percent,
        /// The CPUs on which the group of `run.preempted_percent` was allowed to run.
        AllowedCpus "allowed_cpus" Count,
        /// The CPUs' worth of time that a container's limit allowed. Unknown unless it is less than `run.allowed_cpus`.
        CpuQuota "cpu_quota" Count,
        /// The most working threads, of any rank, that were confined to the `run.allowed_cpus` at one time.
        SharingThreads "sharing_threads" Count,
        /// The part of the time of the `run.allowed_cpus` that went to other programs.
        OtherWorkPercent "other_work_percent" Percent,
        /// Threads that did work, over all processes.
        Threads "threads" Count,
        /// Processes or MPI ranks.
        Processes "processes" Count,
        /// The nodes on which the ranks ran. Known for a job that `record` wrote.
        Hosts "nodes" Count,
        /// Ranks of such a job that are not in the figures, because their files are missing, damaged or cut.
        MissingRanks "missing_ranks" Count,
        /// Processes that the experiment's settings asked for. From MAQAO only.
        RequestedProcesses "requested_processes" Count,
        /// Threads in each process that the experiment's settings asked for. From MAQAO only.
        RequestedThreads "requested_threads" Count,
        /// Logical CPUs of the machine, or of all nodes together.
        Cpus "cpus" Count,
        /// The width of the CPU's widest vector registers.
        VectorBits "vector_bits" Bits,
        /// The last-level caches that the run's threads can use, together.
        CacheBytes "cache_bytes" Bytes,
        /// The most memory that one process held.
        PeakBytes "peak_bytes" Bytes,
        /// The GB/s that the machine's memory gave to as many threads as the run had, measured after the run.
        MemoryBandwidth "memory_bandwidth" Measure,
        /// The clock rate, measured after the run.
        Gigahertz "gigahertz" Measure,
        /// Samples recorded.
        Samples "samples" Count,
        /// Samples that the profiler dropped.
        LostSamples "lost_samples" Count,
        /// The part of their lifetime that threads spent on a CPU.
        ActivityRatio "activity_ratio" Percent,
        /// The part of their time that threads stayed on one CPU.
        AffinityStability "affinity_stability" Percent,
        /// How often a thread is found on another CPU than at its last sample, in a second of its life. From perf.data with CPU numbers only.
        MovesPerSecond "moves_per_second" Measure,
        /// Slowest minus fastest of repeated executions, over their median.
        Variation "variation" Percent,
    }
}

/// The known values of some metrics. Rows have few, so a list beats a map.
#[derive(Debug, Clone, PartialEq)]
pub struct Metrics<M>(Vec<(M, f64)>);

impl<M> Default for Metrics<M> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<M: Copy + PartialEq> Metrics<M> {
    pub fn get(&self, metric: M) -> Option<f64> {
        self.iter()
            .find(|&(known, _)| known == metric)
            .map(|(_, value)| value)
    }

    /// An absent, infinite or NaN value changes nothing.
    pub fn set(&mut self, metric: M, value: impl Into<Option<f64>>) {
        let Some(value) = value.into().filter(|value| value.is_finite()) else {
            return;
        };
        match self.0.iter_mut().find(|(known, _)| *known == metric) {
            Some(entry) => entry.1 = value,
            None => self.0.push((metric, value)),
        }
    }

    /// Like `set`, but a value that is already known stays.
    pub fn fill(&mut self, metric: M, value: impl Into<Option<f64>>) {
        if self.get(metric).is_none() {
            self.set(metric, value);
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (M, f64)> + '_ {
        self.0.iter().copied()
    }
}

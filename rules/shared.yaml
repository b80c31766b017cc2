# What every rule can use. A project's rule folder can have a shared.yaml too.

severity: { high: gain >= 25, medium: gain >= 10 }

# The samples that a finding must rest on to keep its confidence. By chance alone, a count of 100 is off by up to a fifth.
min_samples: { high: 100, medium: 20 }

# The comment above each name is its meaning in `perf-advisor rules fields`.
let:
  # The functions of the project's own code.
  own_code: functions where own
  # The project's functions that are the body of an OpenMP region.
  outlined_code: own_code where outlined
  # The project's three hottest functions, without any that is small or far behind the first.
  hot_code: top(own_code where share >= 3 and share * 5 >= own_code.hottest.share, 3)
  # The project's loops that have at least 1% of the time in their own body.
  hot_loops: loops where self_share >= 1 and own
  # The hottest loops where the report has them, else the hottest functions.
  hot_spots: top(hot_loops where self_share * 5 >= hot_loops.hottest.self_share, 5) + (hot_code where children.count == 0)
  # The project's ten hottest functions, down to a hundredth of the first. One that only calls a library has few samples of its own.
  sampled_code: top(own_code where share * 100 >= own_code.hottest.share, 10)
  # Up to five lines that call the rows, each with at least a twentieth of the finding's time.
  top_callers: top(callers where share * 20 >= rows.share, 5)
  # Whether callers are known for at least a quarter of the rows' time. Fewer are stray stacks, which do not tell where it comes from.
  has_known_callers: callers.share * 4 >= share
  # The `top_callers`, or none without `has_known_callers`.
  main_callers: top(top_callers, if(has_known_callers, 5, 0))
  # The `main_callers` whose function has at least 1% of the samples itself. The others may be wrong, since a frame-pointer stack skips the caller of a small routine.
  busy_callers: main_callers where function.share >= 1

  # Whether `perf-advisor run` or `record` made the recording.
  is_own_recording: known(run.preempted_percent)
  # The seconds that the run took, or else those that were profiled.
  elapsed: run.wall_seconds ?? run.profiled_seconds
  # With a baseline: by how much the rows' `inclusive_seconds` grew.
  added_seconds: inclusive_seconds - baseline(inclusive_seconds)
  # With a baseline: how much of that a slower machine could account for.
  machine_noise_seconds: baseline(inclusive_seconds) * (run.noise_percent ?? 20) / 100
  # How far `added_seconds` is off by the chance of sampling, as a variance in square seconds. `compare` averages a larger function's own time over its runs, but not that of its callees.
  sampling_variance: >-
    2 * inclusive_seconds / (inclusive_share / 100 * run.samples) * (1 - inclusive_share / 100) *
    (inclusive_seconds - if(share >= 1, seconds * (1 - 1 / run.pairs), 0)) ?? 0
  # The part of `added_seconds` that a noisy machine cannot explain. Under `compare` it is all of them, since the measured noise includes that of sampling and would count twice.
  unexplained_seconds: added_seconds - if(run.pairs == 1, machine_noise_seconds, 0)
  # With a baseline: whether the rows' `inclusive_seconds` grew by more than the machine's noise and three standard errors of sampling.
  is_surely_slower: added_seconds > machine_noise_seconds and unexplained_seconds * unexplained_seconds > 9 * sampling_variance
  # The number of processes; 1 if the report does not say.
  ranks: run.processes ?? 1
  # The functions in which OpenMP threads wait.
  omp_wait: family('omp-wait')
  # Whether the OpenMP runtime or a parallel region has samples.
  uses_openmp: family('omp-wait', 'omp-lock', 'omp-scheduling', 'omp-task').count > 0 or outlined_code.count > 0
  # The share of waits at barriers inside a region, which serial code cannot cause.
  barrier_wait: omp_wait.share_under('^(__kmpc_barrier|GOMP_barrier|GOMP_loop_end)')
  # Whether a function waits for other threads or manages them.
  is_waiting: family in ['omp-wait', 'omp-lock', 'omp-scheduling', 'omp-task', 'mutex', 'scheduler', 'blas-pool']
  # All functions that neither wait for other threads nor manage them.
  work: functions where not is_waiting
  # Whether a process computes on several threads. MPI libraries start helper threads, so the thread count alone does not tell.
  is_threaded: >-
    not run.is_one_thread and run.threads > ranks
    and (functions where threads > ranks and (own or family == 'omp-wait')).share >= 1
  # How many threads should be working. Outside OpenMP and MPI, the first often only starts the others and sleeps.
  workers: if(uses_openmp or ranks > 1 or run.threads <= 2, run.threads, run.threads - 1)
  # Whether the rows are a parallel region's body, or are known to be called mostly from one.
  is_in_region: outlined or (2 * region_share > share ?? false)
  # The OpenMP constructs around the line that calls the rows most. Empty for a region's body, and without that line's source.
  calling_omp: if(outlined, '', callers.hottest.nest_omp ?? '')
  # Whether the line that calls the rows most is known to be in a parallel loop or a task. There, work that lands on one thread is uneven, not serial.
  is_in_shared_loop: calling_omp has 'loop' or calling_omp has 'task'
  # Whether the line that calls the rows most is known to be under `single` or `master`.
  is_in_single: calling_omp has 'single'
  # Whether a parallel region shares the rows' work among its threads.
  is_shared_out: is_in_region and (is_in_shared_loop or threads > ranks and not is_in_single)
  # Whether one thread of each process runs the rows, and no region tries to share them out.
  is_serial: (one_thread_percent >= 95 ?? threads <= ranks) and not is_shared_out
  # Whether OpenMP waits are known to be long: a thread that one sample finds waiting is mostly still waiting at the next.
  # False where the OpenMP runtime is linked statically, since that cannot be seen then.
  has_long_waits: (3 * (100 - omp_wait.stay_percent) <= 100 - omp_wait.share and omp_wait.hottest.module != own_code.hottest.module) ?? false
  # The seconds for each thread if all threads shared the rows' time evenly.
  even_seconds: share / 100 * run.cpu_seconds / workers ?? seconds
  # The percentage of its time that even the busiest thread spends in the threading runtime.
  common_wait_percent: 100 - 100 * work.max_thread_seconds / run.profiled_seconds
  # How much longer the rows' slowest thread works than the average one, in percent of the run. Prefer `uneven_wait`, which counts no time twice.
  uneven_percent: 100 * (max_thread_seconds - even_seconds) / run.profiled_seconds
  # The share of OpenMP waits that uneven work does not account for. Prefer `ledger.barriers`, which counts no time twice.
  unexplained_wait: omp_wait.share - sum(work where share >= 1 or max_thread_seconds >= run.profiled_seconds / 100, max(0, uneven_percent))
  # A run with more threads that is this many times as fast as the first is taken to have done the same work.
  clear_speedup: 1.2
  # Whether the work may have grown with the threads: the report does not say, and the run is not clearly faster than the first.
  may_be_weak_scaling: run.has_unknown_scaling and run.threads > first_run(run.threads) and first_run(elapsed) < clear_speedup * elapsed
  # Whether one of the `blocked_calls` waits for a timer, or polls.
  is_sleep: family == '' and callees matches '^_*(GI_+)?((clock_)?(nano|u)?sleep|p?poll|p?select|epoll_p?wait)'
  # Whether one of the `blocked_calls` waits for a file, pipe or socket. Code that calls nothing waits for a page of a mapped file.
  is_file_wait: >-
    family in ['io', 'formatted-io'] or family == ''
    and callees matches '^$|^_*(GI_+)?(libc_)?(p?read|p?write|open|close|m?sync|flock|lockf|fcntl|[fl]?stat|rename|unlink|recv|send|connect|accept)'

  # The functions in which the kernel waits for a lock of its own.
  kernel_spin: family('kernel-lock')
  # Whether a function makes other cores drop their address translations, as both releasing and moving pages do.
  flushes_tlb: name matches 'flush_tlb|smp_call_function'
  # Whether the kernel's work on pages is mostly NUMA balancing.
  is_balancing: family('numa-balancing').share > max(1, (family('page-fault', 'page-allocation') where not flushes_tlb).share)
  # The functions in which the kernel moves pages between NUMA nodes.
  numa_work: family('numa-balancing') + (family('page-allocation', 'kernel') where is_balancing and (flushes_tlb or name matches '^_*migrate_(page|folio)'))
  # The functions in which the kernel provides and releases pages.
  page_work: family('page-fault', 'page-allocation') where not (is_balancing and flushes_tlb)
  # The functions that serve the program's own locks and waits.
  futex_work: family('mutex') + (family('scheduler') where name matches 'futex')
  # The share of the kernel's work that most likely needs a spin lock: the largest of `page_work`, `numa_work`, `futex_work`, and reading and writing files.
  neighbour_share: max(max(page_work.share, numa_work.share), max(futex_work.share, family('io').share))
  # What the lock of `kernel_spin` guards, judged by which kind of work has the `neighbour_share`: `pages`, `numa`, `futex` or `files`. Empty if none stands out.
  kernel_spin_is_for: >-
    if(neighbour_share < 1 or 4 * neighbour_share < family('kernel').share, '',
       neighbour_share == page_work.share, 'pages', neighbour_share == numa_work.share, 'numa',
       neighbour_share == futex_work.share, 'futex', 'files')

  # The bytes that a process got through page faults, if each page had 4 kB.
  faulted_bytes: 4096 * functions.page_faults / ranks
  # The seconds in which the kernel provided pages. Where the kernel was not sampled, all of the kernel's time.
  paging_seconds: run.hidden_kernel_seconds ?? page_work.share / 100 * run.cpu_seconds
  # How fast the kernel is taken to clear new pages.
  cleared_bytes_per_second: 4000000000
  # The memory that the kernel provided to a process. With huge pages the faults are few, and their time tells more.
  provided_bytes: if(2 * faulted_bytes < run.peak_bytes, cleared_bytes_per_second * paging_seconds / ranks, faulted_bytes)
  # Whether the program gets each page only once. Without counts of faults and bytes, it holds if no sample shows pages being given back.
  touches_pages_once: >-
    provided_bytes <= 1.5 * run.peak_bytes
    ?? (known(run.samples) and known(run.wall_seconds) and page_work.share_under('munmap|madvise|brk|mremap') == 0)

  # The clock rate that is assumed where the recording gives none.
  usual_gigahertz: 3
  # The size of the last-level cache that is assumed where the recording gives none.
  usual_cache_bytes: 32000000
  # The size of the last-level cache, recorded or assumed.
  last_cache_bytes: run.cache_bytes ?? usual_cache_bytes
  # The cycles that one iteration of a loop takes.
  measured_cycles: iteration_nanoseconds * (run.gigahertz ?? usual_gigahertz)
  # The words "at an assumed clock rate", to follow `measured_cycles` in a sentence. Empty if the rate was measured.
  clock_note: if(known(run.gigahertz), '', ' at an assumed clock rate')
  # The fewest cycles that the instructions of one iteration need.
  least_cycles: max(chain_cycles, max(divider_cycles, issue_cycles))
  # Whether a loop seems to move far more than the memory can deliver. Then it skips most of the bytes that it passes over, and `memory_rate` means nothing.
  is_rate_impossible: memory_rate > 2 * run.memory_bandwidth
  # Whether a loop's instructions account for more than half of its cycles.
  is_mostly_arithmetic: least_cycles > measured_cycles - least_cycles
  # The hot loops that pass over more data than the caches hold, so that their rate can be that of the memory.
  sweeping_loops: hot_loops where footprint_bytes > last_cache_bytes except is_mostly_arithmetic or is_rate_impossible
  # Whether memory sets a loop's pace, through the amount of its data or through random accesses.
  is_held_by_memory: (footprint_bytes >= 2 * last_cache_bytes except is_mostly_arithmetic) or 2 * random_share > self_share
  # Whether divisions and square roots set a loop's pace.
  is_held_by_divider: divider_cycles > max(chain_cycles, issue_cycles) or bottleneck matches 'DIV'
  # Whether wider vectors would shorten a loop: it is vectorized, and nothing else is known to set its pace.
  gains_from_width: vectorization_ratio >= 50 except is_held_by_memory or is_held_by_divider or recurrences > 0 or calls > 0

  # The percentage of their running time that threads stayed on one CPU. MAQAO's own figure counts sleep as time away from it.
  steady_percent: 100 * run.affinity_stability / (run.activity_ratio ?? 100)
  # Whether threads are known to queue for CPUs. Then they move because they must, and binding only makes them wait longer.
  lacks_cpus: run.preempted_percent >= 10 ?? false
  # Whether threads moved between cores so often that binding them could help.
  threads_moved: run.threads > 1 and not lacks_cpus and (run.moves_per_second >= 20 ?? steady_percent < 70)

  # A sentence "First make sure that...", to open a step that advises threads or `simd`. Empty if the source shows that the iterations are independent.
  race_check: >-
    if(dependence == 'none', '', dependence == 'overlap', 'First make sure that the arrays or rows which the loop writes overlap no others. ',
       dependence_cause == 'stride', 'First make sure that the strides and sizes in its subscripts are positive whole numbers, and that no arrays overlap. ',
       'First make sure that no iteration reads or writes what another writes. ')
  # A sentence like `race_check`, to open a step that removes one dependence. Empty if the source shows that there is no other.
  further_race_check: >-
    if(has_other_dependence or known(written_arrays), 'First make sure that no arrays overlap, and that the dependence named next is the only one. ', '')
  # What follows `simd` or `parallel for` above the loop: a blank and its clauses, or nothing.
  omp_clauses: (' ' + loop_clauses) ?? ''
  # Whether the source shows a dependence that a change of the loop's own statements removes.
  is_tie_removable: >-
    ((dependence_cause in ['order', 'read-ahead', 'overwrite', 'previous', 'position', 'shared-sum', 'fixed-element', 'mirror']
    or dependence_cause == 'second-counter' and not has_other_dependence) and not known(other_call)) ?? false

  # The compiler of the project's code, as recorded or as the names of its OpenMP regions show. Empty if neither tells.
  toolchain: >-
    (own_code where known(compiler)).compiler ?? if(
      outlined_code.full_name matches '_omp_fn', 'gcc',
      outlined_code.full_name matches 'extracted|DIR[.]OMP', 'intel',
      outlined_code.full_name matches 'omp_outlined', 'clang',
      '')
  # Whether the CPU is known to be an AArch64 one.
  is_arm: run.architecture == 'aarch64' ?? false
  # The language of the project's hottest function. Empty if the report does not show it.
  program_language: own_code.language ?? ''
  # Whether the rows are Fortran; for rows without a language, whether the project's hottest function is.
  is_fortran: (language ?? own_code.language) == 'fortran'
  # Whether `toolchain` names a compiler.
  is_compiler_known: toolchain != ''
  # Whether the rows were built for the oldest x86-64 CPUs, by their flags or else their instructions.
  # NVHPC builds for the CPU at hand unless told otherwise.
  has_generic_target: >-
    not is_arm and toolchain != 'arm' and if(toolchain == 'nvhpc', (nest where self_share >= 1).sse_instructions > 0,
    (not has_flag('native')) ?? (nest where self_share >= 1).sse_instructions > 0)
  # The flag that builds for the CPU at hand. Prefer `flag('native')`, which knows more compilers.
  target_flag: >-
    if(is_arm, '-mcpu=native', toolchain == 'nvhpc', '-tp=native',
       toolchain == 'intel' except not (run.cpu matches 'Intel'), '-xHost', '-march=native')
  # The flag that has the compiler say why it left a loop scalar. Prefer `flag('remarks')`, which knows more compilers.
  remarks_flag: >-
    if(toolchain == 'intel', '-qopt-report=3', toolchain == 'nvhpc', '-Minfo=vect',
       toolchain in ['clang', 'arm'], '-Rpass-analysis=loop-vectorize', '-fopt-info-vec-missed')
  # A sentence that asks for a recording with loops and instructions.
  perf_data_hint: "'Give `perf.data` itself, with the program still in place, or use `perf-advisor run -- COMMAND`.'"
  # A sentence for a step that reuses a buffer. Empty for a program without threads.
  sharing_caution: if(is_threaded ?? uses_openmp, ' In a parallel loop, each thread needs its own.', '')
  # A sentence for a step that adds a `reduction`. Empty if the rows' function has a `parallel` directive of its own.
  reduction_caution: >-
    if(not (function_source matches '(?i)omp +parallel'),
       ' The clause goes on the `parallel` directive of the caller. Pass the totals down as an argument, since a global name here would still mean the shared one.', '')
  # A sentence for a step that binds threads. Empty for a single process.
  binding_caution: if(ranks > 1, ' First give each rank cores of its own, or all ranks bind to the same ones.', '')

# What the time ledger counts where.
ledger:
  threads: workers
  work: work where family != 'mpi'
  serial: work where family != 'mpi' and is_serial
  # In smaller functions, threads differ by chance.
  phases: work where family != 'mpi' and wall_share >= 1 and not is_serial
  waits: family('omp-wait', 'scheduler', 'blas-pool')
  has_long_waits: has_long_waits
  overhead: family('omp-lock', 'omp-scheduling', 'omp-task', 'mutex')
  messages: family('mpi')
  stalls: blocked_calls where is_sleep or is_file_wait or family == 'mutex'

# Besides the folders of the system and its compilers, which are always foreign.
foreign_paths:
  # Header libraries, wherever they are kept.
  - '.*/(Eigen/src|include/(boost|RAJA|xtensor|oneapi|tbb))/.*'
  - '.*/Kokkos_[^/]*\.hpp'
  # Reports often give only the name of a standard header.
  - 'stl_(algo|algobase|bvector|construct|deque|function|heap|iterator(_base_[a-z]+)?|list|map|multi(map|set)|numeric|pair|queue|set|stack|tempbuf|tree|uninitialized|vector)\.h'
  - 'shared_ptr(_base|_atomic)?\.h'
  - unique_ptr.h
  - new_allocator.h
  - alloc_traits.h
  - atomic_base.h
  - atomicity.h
  - hashtable_policy.h
  - basic_string.h
  - char_traits.h
  - predefined_ops.h
  - std_function.h
  - std_mutex.h
  - std_thread.h
  - std_abs.h
  - gthr-default.h
  - string_fortified.h
  - stdio2.h
  - arm_neon.h
  - arm_sve.h
  - '[a-z0-9]*intrin\.h'
  - vector.tcc
  - random.tcc
  - cmath
  - complex
  - array
  - vector

# What a rule that could not be checked says it needs. Whoever has used `run` is not told to use it.
needs:
  - fields: [loops, innermost, vectorization_ratio, vector_length_use, vector_bits, calls, instructions, stride_1, stride_n, stride_unknown]
    text: >-
      the instructions of the hot loops. {{ if(is_own_recording, 'This recording does not show them for the code that takes the time.', run.profiler != 'maqao', perf_data_hint,
      known(run.cpu), 'MAQAO did not analyse all of them.', 'Give the whole experiment directory.') | plain }}
  - fields: [atomics, atomic_share, division_share, integer_divisions, stack_access_ratio, share_at]
    text: samples for each instruction. {{ if(is_own_recording, 'This recording lacks them for some of the hot code.', perf_data_hint) | plain }}
  - fields:
      [trip_count, footprint_bytes, random_share, random_bytes, unseen_share, crowded_share, lines_per_set, false_sharing_share, true_sharing_share,
       shared_variable_share]
    text: >-
      the registers at enough samples of the hot loops. {{ if(is_own_recording, 'A longer run gives more samples, but in some loops the registers do not tell.',
      'Record with `perf-advisor run -- COMMAND`, for some seconds.') | plain }}
  - fields: [iteration_nanoseconds, thread_bandwidth, target_changes]
    text: >-
      the pace of the hot loops. {{ if(is_own_recording, 'It can be measured only', '`perf-advisor run -- COMMAND` can measure it') | plain }} for a loop
      that counts its iterations and runs for a tenth of a millisecond or more at a time.
  - fields: [recurrences, chain_cycles, issue_cycles, divider_cycles, data_branches, fp_division_share]
    text: the machine code of the hot loops, which must hold no call.[[{{ not is_own_recording }} {{ perf_data_hint | plain }}]]
  - fields: [memory_bandwidth]
    text: the memory bandwidth of the machine, which {{ if(is_own_recording, 'was not measured with this recording', '`perf-advisor run -- COMMAND` measures') | plain }}.
  - fields: [division]
    text: a divisor that is not 0 in this run.
  - fields: [functions]
    text: the list of functions. Give the whole experiment directory, or its Functions page.
  - fields: [threads, max_thread_seconds, one_thread_percent, min_thread_seconds, process_imbalance, imbalance, processes, cpu_seconds, cpus]
    text: >-
      each thread's time. {{ if(run.profiler == 'maqao', 'Give the whole experiment directory.',
      'Give `perf.data`, or the output of `perf script -F +pid`.') | plain }}
  - fields: [wall_seconds, profiled_seconds, seconds, program]
    text: >-
      the run's name and duration. {{ if(run.profiler == 'maqao', 'Give the whole experiment directory.', 'Give `perf.data`.') | plain }}
  - fields: [flags, compiler, optimization_level]
    text: >-
      the compiler's flags. {{ if((own_code where known(lost_binary_share)).count > 0, 'They are in the build that was recorded',
      if(toolchain in ['clang', 'arm', ''] and program_language != 'fortran', 'Build with `-g` (with Clang, also `-grecord-gcc-switches`)', 'Build with `-g`')) | plain }}[[{{ not known(run.cpu) }},
      and give {{ if(run.profiler == 'maqao', 'the whole experiment directory', '`perf.data`') | plain }}]].
  - fields: [has_kernel_samples]
    text: named samples from the kernel. Record as root, or with `kernel.perf_event_paranoid` at 1 or less.
  - fields: [first_run]
    text: >-
      an earlier run to compare with, given first: `perf-advisor advise EARLIER REPORT`. For scaling and false sharing,
      record that one with `OMP_NUM_THREADS=1` or one rank.
  - fields: [baseline]
    text: a baseline that is comparable with this run. Give one with `--baseline`, or use `perf-advisor compare`.
  - fields: [baseline_figure, noise_percent]
    text: >-
      a figure that the baseline does not hold. It keeps the numbers of the run and of each larger function and loop, and no call
      stacks, so for the inclusive time of several functions write `each: true`. If it is from an earlier release, write it again.
  - fields: [source, path, nest_source, function_source, omp, nest_omp, function_omp]
    text: the source code. Name its folder with `--source-root`.
  - fields: [strided_arrays, contiguous_arrays]
    text: the source of the hot loops, with plain subscripts. Name its folder with `--source-root`.
  - fields: [inclusive_share, inclusive_seconds]
    text: >-
      call stacks, most of which reach `main`. Record with [[{{ not is_own_recording }}`perf-advisor run -- COMMAND`, or with ]]`perf record --call-graph dwarf,65528`
      if functions have large arrays on the stack.
  - fields: [callers]
    text: >-
      call stacks. {{ if(is_own_recording, 'This recording has none for the code in question.',
      'Record with `perf-advisor run -- COMMAND`, or `perf record --call-graph dwarf` (with `--user-callchains` if perf refuses).') | plain }}
  - fields: [blocked_seconds, blocked_calls, idle_seconds]
    text: the time in which threads are blocked. {{ if(is_own_recording, 'This recording lacks it.', 'Record with `perf-advisor run -- COMMAND`.') | plain }}
  - fields: [libraries]
    text: time in shared libraries. Record with `perf-advisor run -- COMMAND`.
  - fields: [affinity_stability, moves_per_second]
    text: thread placement, which {{ if(is_own_recording, 'this recording lacks', '`perf-advisor run -- COMMAND` and recent versions of MAQAO record') | plain }}.

# Settings for perf-advisor. Paths are relative to this file, and options on the command line win over it.
# `perf-advisor rules schema config` prints a JSON Schema for your editor.

# Where the sources are. Default: the enclosing git work tree.
# source_roots: [.]

# Where the folders of the machine that built the program are on this one.
# path_map:
#   /scratch/build/app: .

# Which code is the project's own. These are regular expressions for whole names.
# own_modules: ['libsolver.*']
# own_paths: ['/usr/local/include/solver/.*']
# foreign_paths: ['.*/third_party/.*']

# Source files that get no findings, as globs.
# exclude: ['vendor/**']

# Rule folders besides .perf-advisor/rules, such as a pack that several projects share.
# rule_folders: [tools/perf-rules]

# A tera template that replaces or extends the Markdown page.
# template: advice-template.md

# Exit with status 1 when a finding is at least this severe: high, medium or low.
# fail_on: high

# With --baseline, a cost has changed when it moved by more than each of these, plus the sampling error.
# noise: { percent: 10, machine_percent: 20, run_percent: 3, seconds: 0.02 }

# Links are relative, permalink or none. Default: permalinks in comments and on standard output in CI.
# links: permalink
# link_pattern: '{repository}/browse/{path}?at={commit}#{start}[-{end}]'

# The most bytes of Markdown, and the name in a comment's hidden marker.
# max_bytes: 65536
# comment_id: solver

# Adjust a rule by id. `perf-advisor rules explain ID` shows its thresholds.
# rules:
#   omp-barrier-wait: { enabled: false }
#   atomic-contention:
#     severity: medium
#     thresholds: { min_share: 10 }
#     advice: Use our `ThreadBuffers` class.

# A family is a set of functions whose time rules add up. Make one, or extend a built-in one.
# families:
#   fft: { title: FFT library, modules: ['libfftw3.*'], library: true }
#   allocation: { extend: true, names: ['pool_alloc'] }

# Findings that are known. They are counted and folded, and never fail a run.
# A comment in the source does the same: `perf-advisor: accept RULE-ID: reason`.
# accept:
#   - rule: serial-section
#     function: read_mesh
#     reason: It runs once, and production runs are a hundred times longer.

id: allocation-churn
title: Memory is allocated and freed in a hot loop
limit: allocation
thresholds: { min_share: 10, medium_share: 15, high_share: 30 }
let:
  growth: family('container-growth')
  allocates_unasked: own_code.is_fortran except main_callers.source matches '(?i)allocate *\('
  grows: growth.share * 10 >= share or main_callers.source matches 'push_back|emplace_back'
# Growing many small vectors is one way to churn.
select: family('allocation') + (growth where family('allocation').share >= growth.share / 2)
when: share >= min_share
estimate: true
severity: { high: share >= high_share, medium: share >= medium_share }
explains: [container-growth, serial-section, vectorization, poor-scaling]
locate:
  - top(allocations where share * 20 >= rows.share and rows.allocations.share * 2 >= rows.share, 5)
  # The end of a block only frees what was allocated above it.
  - top(callers where share * 20 >= rows.share and rows.has_known_callers except source matches '(?i)\A\s*(\}\s*\z|end\b)', 5)
  - { at: hot_code, lines: &calls '(?i)malloc|calloc|\bnew\b|allocate *\(|make_shared|make_unique|vector<.*[;(]', candidate: true }
  - { at: sampled_code, lines: *calls, candidate: true }
  - { at: hot_spots, candidate: true }
seen: '{{ share | percent }} of the time is spent in {{ rows }}.'
why: Each short-lived object costs a call into the allocator and another to free it, and the compiler cannot keep it in registers.
max_steps: 3
advice:
  - when: grows
    text: >-
      Vectors are being grown from empty. Keep each one outside the loop and `clear()` it, which keeps its storage.{{ sharing_caution | plain }}
      Or `reserve` its final size once.
    changes_results: false
  - when: allocates_unasked
    text: >-
      Fortran also allocates where the source does not say so: for automatic arrays, array-valued functions, temporaries, and assignments
      to an allocatable. Give small ones a fixed size.
    changes_results: false
  - except: allocates_unasked
    text: >-
      Keep small objects of a fixed size on the stack[[{{ own_code.language == 'cpp' }}, as in a `std::array`]]. Allocate other buffers once, outside
      the loop, and reuse them.{{ sharing_caution | plain }}
    changes_results: false
  - when: allocates_unasked and known(flag('stack-arrays'))
    text: If they are automatic arrays or temporaries, {{ flag('stack-arrays') }} keeps them on the stack. Large ones then need a higher `ulimit -s`.
    experiment: { flags: [stack-arrays] }
    changes_results: false
unless: The program builds one large structure once.
verify: Profile again; `malloc` and `free` should be under a few percent.
tests:
  - fires: malloc and free, reached from one line
    rows:
      - { name: _int_free, module: libc.so.6, share: 20, stack: ['operator delete in libstdc++.so.6', 'deallocate at /usr/include/c++/12/bits/new_allocator.h:158', 'integrate at element.cpp:13'] }
      - { name: malloc, module: libc.so.6, share: 15 }
    at: element.cpp:13
  - silent: a function of the user's with a similar name
    rows: [{ name: free_energy, share: 60 }]
  - fires: just enough
    rows: [{ name: malloc, module: libc.so.6, share: 11 }]
    severity: low
  - silent: a little less
    rows: [{ name: malloc, module: libc.so.6, share: 9 }]
  - fires: a medium share
    rows: [{ name: malloc, module: libc.so.6, share: 16 }]
    severity: medium
  - fires: a high share
    rows: [{ name: malloc, module: libc.so.6, share: 31 }]
    severity: high
  - fires: growing vectors are what allocates
    rows:
      - { name: malloc, module: libc.so.6, share: 30 }
      - { name: 'std::vector<int>::_M_default_append(unsigned long)', share: 20 }
    explains: [container-growth]
  - fires: the program also sleeps, which no fix shortens
    run: { wall_seconds: 4, profiled_seconds: 2, cpu_seconds: 2 }
    rows: [{ name: malloc, module: libc.so.6, share: 80 }]
    gain: 40
  - fires: one of two threads sleeps through a serial part
    run: { wall_seconds: 7, cpu_seconds: 10 }
    rows:
      - { name: setup, per_thread: [40, 0] }
      - { name: malloc, module: libc.so.6, per_thread: [15, 15] }
      - { name: step._omp_fn.0, per_thread: [15, 15] }
    gain: 21
  - fires: a wrapper of the allocator
    rows: [{ name: malloc, module: libc.so.6, share: 30, stack: ['make at a.c:2', 'step at a.c:7'] }]
    sources:
      a.c: |
        void *make(int n) {
          void *p = malloc(n);
          if (!p) abort();
          return p;
        }
        void step(int n) {
          double *w = make(n);
          free(w);
        }
    at: a.c:7
  - fires: a caller is known for little of it
    rows:
      - { name: _int_malloc, module: libc.so.6, share: 46 }
      - { name: malloc, module: libc.so.6, share: 4, stack: ['main at a.c:5'] }
      - { name: step, share: 5 }
    sources:
      a.c: |
        void step(int n) {
          free(malloc(n));
        }
        int main() {
          run();
        }
    at: a.c:2
  - fires: an automatic array
    rows:
      - { name: malloc, module: libc.so.6, share: 30, stack: ['step at a.f90:2'] }
      - { name: step, share: 70, build: GNU Fortran2008 12.2.0 -O2 }
    says: '`-fstack-arrays`'

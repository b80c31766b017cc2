id: array-temporary
title: Fortran copies arrays into hidden temporaries
limit: temporary arrays
thresholds:
  min_share: 12
  min_copy_part: 0.2  # of the time that goes to copying and not to allocating
let:
  allocates_unasked: language == 'fortran' and not (nest_source matches '(?i)allocate *\(')
  rearranges: language == 'fortran' and source matches '(?i)\b(cshift|eoshift|reshape|spread|(un)?pack) *\('
  is_on_call: if(own, share_at('(?i)^[ \t]*call\b') * 2 > share, callers.hottest.source matches '(?i)^\s*call\b')
  # A loop that tests its data is the program's own, even if it only compares and stores.
  is_written_out: share_at('(?i)^[ \t]*(else *)?if *\(') * 4 > share
  # At -O2 the packing is inlined: a loop that only moves data, on the line of a call or beside a hidden allocation.
  only_copies: >-
    fp_operations == 0 and stores > 0 and calls == 0
    and (is_on_call or (parent.callees matches '^(malloc|realloc)' and allocates_unasked except is_written_out))
  is_hidden_copy: remarks matches '(?i)array temporary' or language == 'fortran' and only_copies
  copies_for_allocator: callers.hottest.allocates_unasked and family('allocation').callers.function.name == callers.function.name
  serves_temporary: >-
    if(is_loop, is_hidden_copy, family == 'allocation', share >= 0.5 and callers.hottest.allocates_unasked,
       share >= 1 and (copies_for_allocator or callers.hottest.rearranges))
  is_for_argument: (rows where family == 'array-temporary' or is_on_call).count > 0 except callers.hottest.rearranges
applies: family('array-temporary').count > 0 or program_language in ['fortran', '']
select: family('array-temporary') + ((hot_loops + family('allocation', 'memory-copy')) where serves_temporary ?? false)
# Allocations without any copying are `allocation-churn`.
when: share >= min_share and (rows where family != 'allocation').share >= min_copy_part * share
estimate: true
confidence: { high: family == 'array-temporary' or known(remarks), medium: true }
explains: [memory-copy, allocation-churn, page-faults, loops, vectorization]
covers: family('page-fault', 'page-allocation') where family('page-fault', 'page-allocation').share <= rows.share
locate:
  - { at: rows where own, sites: sampled }
  - (rows where own) + (rows where not own).main_callers
  - { at: hot_code, candidate: true }
seen: '{{ share | percent }} of the time goes to making and copying temporary arrays, in {{ rows }}.'
why: >-
  A section that is not contiguous is copied in and out when it is passed to an explicit-shape or assumed-size argument.
  Array-valued functions, automatic arrays and assignments that may overlap get a temporary too.
advice:
  - except: not is_for_argument
    text: Pass contiguous sections, by putting the index that is sliced whole first. Or give the dummy argument an assumed shape, so that it takes the section as it is.
    changes_results: false
    example:
      fortran:
        before: 'call smooth(n, a(i, :))   ! real(8) :: row(n)'
        after: 'call smooth(a(i, :))      ! real(8) :: row(:), or store the array so that a(:, i) is the row'
  - except: is_for_argument
    text: >-
      Write the array expression as an explicit loop, and turn an array-valued function into a subroutine that fills its argument. If the
      right side reads what the left side writes, run the loop in the order that reads each element first.
    changes_results: false
  - when: known(flag('show-temporaries'))
    except: known(remarks) or known(hottest.is_on_call)
    text: Build with {{ flag('show-temporaries') }} to have each temporary reported.[[{{ toolchain == 'gcc' }} Pass that output to `--remarks`.]]
unless: The copy is used many times, so that contiguous access repays it.
verify: Profile again; the packing and its allocations should be gone.
tests:
  - fires: packing in the runtime
    rows: [{ name: _gfortran_internal_pack, module: libgfortran.so.5, share: 35 }]
  - fires: an inlined copy that the compiler warned of
    rows: [{ loop: 'a.f90:12', share: 40, remarks: Creating array temporary }]
  - fires: copies that an intrinsic makes
    rows: [{ name: memcpy, module: libc.so.6, share: 55, stack: ['diff at a.f90:3'] }, { name: diff, share: 45, lines: 'a.f90:1-4' }]
    sources:
      a.f90: |
        subroutine diff(p, d)
          real :: p(9), d(9)
          d = cshift(p, 1) - p
        end subroutine
    never_says: Pass contiguous
  - silent: a copy in C
    rows: [{ name: memcpy, module: libc.so.6, share: 35, stack: ['step at a.c:4'] }, { name: step, share: 65, lines: 'a.c:1-9' }]
  - fires: just enough
    rows: [{ name: _gfortran_internal_pack, module: libgfortran.so.5, share: 13 }]
  - silent: a little less
    rows: [{ name: _gfortran_internal_pack, module: libgfortran.so.5, share: 11 }]
  - fires: allocations for the copies
    rows:
      - { name: _gfortran_internal_pack, module: libgfortran.so.5, share: 10 }
      - { name: malloc, module: libc.so.6, share: 30, stack: ['diff at a.f90:3'] }
    explains: [allocation-churn]
    sources: &smooth
      a.f90: |
        subroutine diff(p, d)
          real :: p(9), d(9)
          d = smooth(p) - p
        end subroutine
  - silent: allocations with hardly any copying
    rows:
      - { name: _gfortran_internal_pack, module: libgfortran.so.5, share: 6 }
      - { name: malloc, module: libc.so.6, share: 34, stack: ['diff at a.f90:3'] }
    sources: *smooth
  - fires: Flang's runtime copies an argument in
    rows:
      - { name: 'Fortran::runtime::Assign', share: 45, stack: [_FortranACopyInAssign, 'step at a.f90:17'] }
      - { name: memmove, module: libc.so.6, share: 45, stack: ['Fortran::runtime::Assign', _FortranACopyInAssign, 'step at a.f90:17'] }
    at: a.f90:17
    never_says: -Warray-temporaries
  - fires: gfortran can list the temporaries
    rows: [{ name: _gfortran_internal_pack, module: libgfortran.so.5, share: 35 }, { name: step, share: 65, build: GNU Fortran2008 12.2.0 -O1 }]
    says: -Warray-temporaries
    never_says: explicit loop

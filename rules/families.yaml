# Symbol families. A function is claimed by its name, or else by its module; by its category; and by
# a family `with_callees` that it runs beneath. Of these claims, the one earliest in this file wins.

mpi:
  title: MPI
  names: ['MPI_.*', 'PMPI_.*', 'MPIR_.*', 'MPID_.*', 'MPIDI_.*', 'MPIDU_.*', 'MPIDIG_.*', 'opal_progress.*', 'ompi_.*', 'mca_btl_.*', 'mca_pml_.*', 'mca_coll_.*', 'ucp_.*', 'uct_.*']
  runtimes: [mpi]
  categories: [mpi]
  with_callees: true
  holds: [opal_progress, unknown_function in mca_btl_vader.so, ADIOI_GEN_SetLockDirect64 in libmpi.so.12]
  never_holds: [mpi_exchange, 'MPIDomain::pack()']
rand:
  title: rand()
  names: [rand, random, __random, random_r, __random_r, _gfortran_rand, _gfortran_irand]
  with_callees: true
  holds: [__random]
  never_holds: [rand_r, random_walk]
cpp-random:
  title: C++ random numbers
  names: ['std::mersenne_twister_engine::.*', 'std::linear_congruential_engine::.*', 'std::subtract_with_carry_engine::.*', 'std::discard_block_engine::.*', 'std::shuffle_order_engine::.*', 'std::random_device::.*', 'std::seed_seq::.*', 'std::uniform_int_distribution::.*', 'std::uniform_real_distribution::.*', 'std::normal_distribution::.*', 'std::exponential_distribution::.*', 'std::poisson_distribution::.*', 'std::gamma_distribution::.*', 'std::binomial_distribution::.*', 'std::bernoulli_distribution::.*', 'std::discrete_distribution::.*', 'std::generate_canonical', 'std::__1::[a-z_]+_(engine|distribution)::.*', 'boost::random::.*']
  with_callees: true
  holds: ['std::mersenne_twister_engine<unsigned long, 32ul, 624ul>::_M_gen_rand()', 'double std::generate_canonical<double, 53ul, std::minstd_rand>(std::minstd_rand&)']
  never_holds: ['search_engine::run()', 'std::vector<std::mersenne_twister_engine<unsigned long> >::size()']

svml-integer-division:
  title: SVML integer division
  names: ['__svml_[iu](8|16|64)?(divrem|div|rem)[0-9]+(_.*)?']
  holds: [__svml_i64rem4_l9, __svml_u64div4, __svml_idiv8_l9]
  never_holds: [__svml_exp4_l9, __svml_invsqrt4, __svml_div4]
vector-math:
  title: Vector math
  names: ['__svml_.*', '_ZGV[a-z][NM][0-9x]+v+_(exp|log|pow|sin|cos|tan|asin|acos|atan|erf|cbrt|hypot)[a-z0-9]{0,4}(_(sse|avx|knl|skx).*)?', 'Sleef_.*', 'armpl_v.*', 'armpl_sv.*', 'amd_([a-z0-9]+_)?vr[sd].*', '__vrd.*', '__vrs.*', '__fd_[a-z0-9]+_(2|4|8|16)m?(_.*)?', '__fs_[a-z0-9]+_(2|4|8|16)m?(_.*)?', '__pd_[a-z0-9]+_(2|4|8|16)m?(_.*)?', '__ps_[a-z0-9]+_(2|4|8|16)m?(_.*)?', '__rd_[a-z0-9]+_(2|4|8|16)m?(_.*)?', '__rs_[a-z0-9]+_(2|4|8|16)m?(_.*)?', '__fvd_.*', '__fvs_.*', '__gvd_.*', '__gvs_.*']
  modules: ['libmvec.*', 'libsvml.*', 'libsleef.*']
  with_callees: true
  holds: [_ZGVdN4v_cos_avx2, _ZGVsMxv_expf, __svml_log104_l9, __fd_exp_4_avx2, __fs_pow_16m, __fvd_exp_fma3_256, amd_opt_vrd4_exp]
  never_holds: [_ZGVbN2v_flux, __fd_exp_1_avx2, __fd_atan2_1, __fsd_exp_fma3]
target-helpers:
  title: Stand-ins for newer instructions
  names: ['__popcountdi2', '__popcountsi2', fma, fmaf, '__fma_.*', '__fmaf_.*', '__floor_sse41', '__floorf_sse41', '__ceil_sse41', '__ceilf_sse41', '__rintf_sse41', '__truncf_sse41', '__rint_sse41', '__nearbyint_sse41', '__trunc_sse41']
  holds: [__popcountdi2]
complex-helpers:
  title: Complex arithmetic helpers
  names: [__muldc3, __mulsc3, __mulxc3, __divdc3, __divsc3, __divxc3]
  holds: [__muldc3]
wide-arithmetic:
  title: Quad-precision and 128-bit helpers
  names: [__addtf3, __subtf3, __multf3, __divtf3, __extenddftf2, __trunctfdf2, __floatsitf, __lttf2, __letf2, __getf2, __gttf2, __eqtf2, __sfp_handle_exceptions, __divti3, __udivti3, __modti3, __umodti3, __udivmodti4, __divmodti4]
  modules: ['libquadmath.*']
  holds: [__multf3, __umodti3]
  never_holds: [f64xsubf128 in libm.so.6]
scalar-math:
  title: Scalar math functions
  names: [exp, expf, exp2, exp10, expm1, log, logf, log2, log10, log1p, pow, powf, sin, sinf, cos, cosf, tan, sincos, sincosf, asin, acos, atan, atan2, sinh, cosh, tanh, erf, erfc, cbrt, hypot, fmod, sqrt, sqrtf, '__ieee754_.*', '__exp_.*', '__expf_.*', '__log_.*', '__logf_.*', '__pow_.*', '__powf_.*', '__sin_.*', '__cos_.*', '__sincos.*', '__fmod_.*', __sqrt_finite, '__libm_.*', '__fd_[a-z0-9]+_1v?(_.*)?', '__fs_[a-z0-9]+_1v?(_.*)?', '__pd_[a-z0-9]+_1v?(_.*)?', '__ps_[a-z0-9]+_1v?(_.*)?', '__rd_[a-z0-9]+_1v?(_.*)?', '__rs_[a-z0-9]+_1v?(_.*)?', '__fsd_.*', '__fss_.*', '__mth_i_[cd]*(exp|log|pow|a?sin|a?cos|a?tan|mod).*', 'amd_([a-z0-9]+_)?(exp|log|pow|a?sin|a?cos|a?tan|cbrt|erf|fmod)[a-z0-9]{0,4}', __powidf2, '_gfortran_pow_.*']
  modules: ['libm\.so.*', 'libm-2.*', 'libimf.*', 'libamath.*']
  holds: [__ieee754_exp_fma, 'pow@@GLIBC_2.29', 'cos@plt', f64xsubf128 in libm-2.31.so, __fd_pow_1_avx2, __fsd_exp_fma3, __mth_i_dpowd, amd_opt_exp]
  never_holds: [_ZGVdN4v_exp_avx2, expand, unknown_function in libpgmath.so]
# These libraries hold scalar and vector routines, so only a name tells which one ran.
math-library:
  title: Math library
  modules: ['libalm.*', 'libamdlibm.*', 'libpgmath.*', 'libnvcpumath.*']
  holds: [unknown_function in libnvcpumath.so]

array-temporary:
  title: Fortran array packing
  names: ['_gfortran_internal_pack.*', '_gfortran_internal_unpack.*', 'internal_pack_.*', 'internal_unpack_.*', '_gfortrani_internal_pack.*', '_gfortrani_internal_unpack.*', '_FortranACopy(In|Out)Assign', _FortranAAssignTemporary]
  with_callees: true
  holds: [_gfortran_internal_pack, _FortranACopyInAssign]
exceptions:
  title: Exception handling
  names: [__cxa_throw, __cxa_allocate_exception, __cxa_begin_catch, __cxa_end_catch, __gxx_personality_v0, '_Unwind_.*', 'uw_update_context.*', uw_frame_state_for, 'uw_init_context.*', execute_cfa_program]
  with_callees: true
  holds: [_Unwind_Find_FDE]
reference-count:
  title: Reference counts
  names: ['std::_Sp_counted_base::.*', 'std::__shared_count::.*']
  holds: ['std::_Sp_counted_base<(__gnu_cxx::_Lock_policy)2>::_M_release()']
io:
  title: Reading and writing files
  names: [write, read, pwrite64, pread64, writev, fsync, fdatasync, fflush, fwrite, fread, fopen, fopen64, fclose, fseek, open64, lseek64, __write, __read, __libc_write, __libc_read, __libc_open64, __libc_pwrite64, __libc_pread64, __close, __close_nocancel, __GI___libc_write, __GI___libc_read, __GI___libc_open, _IO_fflush, _IO_fwrite, _IO_fread, '_IO_file_.*', '_IO_new_.*', _IO_do_write, new_do_write, 'std::ostream::flush', _gfortran_st_flush, _gfortran_st_open, _gfortran_st_close, 'Fortran::runtime::io::OpenFile::.*']
  kernel: ['vfs_.*', 'ksys_read', 'ksys_write', 'do_sys_open.*', 'ext4_.*', '__ext4_.*', 'jbd2_.*', 'xfs_.*', 'btrfs_.*', 'nfs_.*', 'll_file_.*', 'generic_perform_write', 'generic_file_.*', 'generic_write_.*', 'filemap_read', 'filemap_get_read_batch', '__filemap_get_folio.*', 'block_write_.*', 'block_commit_write', 'copy_page_from_iter.*', 'copy_folio_from_iter.*', 'inode_.*', 'fdget.*', '__fget_light', 'rw_verify_area', 'security_file_.*', 'fsnotify.*', 'file_modified.*', 'mark_buffer_dirty', 'shmem_file_.*', 'shmem_write_.*']
  with_callees: true
  holds: [__GI___libc_write, ext4_da_write_begin in kernel]
  never_holds: [write_checkpoint]
formatted-io:
  title: Number formatting and parsing
  names: [printf, fprintf, sprintf, snprintf, vfprintf, fscanf, sscanf, '__isoc99_.*', '__isoc23_.*', '__vfprintf.*', '__vfscanf.*', '_IO_vfscanf.*', '__vsnprintf.*', '__printf_.*', '__GI___printf_.*', __fprintf_chk, '__mpn_.*', hack_digit, strtod, strtof, '____strto.*', '__GI_____strto.*', str_to_mpn, 'std::ostream::_M_insert', 'std::istream::_M_extract', 'std::num_put::.*', 'std::num_get::.*', 'formatted_transfer.*', get_float_string, build_float_string, read_real, 'list_formatted_.*', _gfortrani_read_f, _gfortrani_convert_real, '_gfortrani_write_real.*', write_float_0, 'for_write_seq_fmt.*', 'for_write_seq_lis.*', 'for_read_seq_fmt.*', 'for_read_seq_lis.*', 'Fortran::decimal::.*', 'Fortran::runtime::io::(Edit|FormatControl|RealOutputEditing|ListDirected|[A-Za-z]*Formatted).*', '_FortranAio(Output|Input)(Real|Integer|Complex).*', '_FortranAioBegin[A-Za-z]*(Formatted|List).*']
  with_callees: true
  holds: [__printf_fp_l, ____strtod_l_internal, 'Fortran::decimal::ConvertToDecimal<53>', _FortranAioOutputReal64]
  never_holds: [_FortranAioBeginUnformattedOutput]
# A large transfer has its samples where the bytes are copied, and not in these.
stream-bytes:
  title: Streams, a byte at a time
  names: [getc, fgetc, _IO_getc, getchar, putc, fputc, _IO_putc, putchar, ungetc, _IO_ungetc, _IO_sputbackc, feof, _IO_feof, '__gnu_cxx::stdio_sync_filebuf::(uflow|underflow|pbackfail)', 'std::istream::(get|peek|unget|putback|read|sentry::sentry)', 'std::basic_istream::(get|peek|unget|putback|read|sentry::sentry)', 'std::ostream::put', 'std::basic_filebuf::xsgetn', 'std::basic_streambuf::xsgetn']
  holds: [_IO_getc, 'std::istream::get(char&)', 'std::basic_istream<char, std::char_traits<char> >::sentry::sentry(std::istream&, bool)']
  never_holds: [getc_unlocked, 'std::istream::getline(char*, long)']

numa-balancing:
  title: NUMA balancing
  kernel: [task_numa_work, task_numa_fault, change_prot_numa, do_numa_page, do_huge_pmd_numa_page, 'migrate_misplaced_.*']
  with_callees: true
  holds: [task_numa_work in kernel]
huge-page-compaction:
  title: Memory compaction
  kernel: ['compact_zone.*', 'compaction_alloc.*', try_to_compact_pages, 'isolate_migratepages.*', 'isolate_freepages.*']
  with_callees: true
  holds: [isolate_migratepages_block in kernel]
page-fault:
  title: Page faults
  kernel: [asm_exc_page_fault, exc_page_fault, page_fault, do_page_fault, __do_page_fault, do_user_addr_fault, do_mem_abort, el0_da, do_translation_fault, handle_mm_fault, __handle_mm_fault, handle_pte_fault, do_pte_missing, do_anonymous_page, do_huge_pmd_anonymous_page, do_wp_page, lock_vma_under_rcu, vma_start_read, __vm_munmap, do_munmap, __do_munmap, do_vmi_munmap, unmap_region, unmap_vmas, unmap_page_range, 'zap_.*', '__zap_.*', free_pages_and_swap_cache, 'tlb_flush_mmu.*', tlb_finish_mmu]
  with_callees: true
  holds: [handle_mm_fault in kernel]
page-allocation:
  title: Getting and clearing pages
  kernel: ['clear_page.*', __pi_clear_page, clear_huge_page, folio_zero_user, post_alloc_hook, prep_new_page, get_page_from_freelist, 'rmqueue.*', '__rmqueue.*', '__alloc_pages.*', '__alloc_frozen_pages.*', 'free_pcppages_bulk', 'free_unref_.*', release_pages, folios_put_refs, charge_memcg, try_charge_memcg, '__mem_cgroup_charge', 'flush_tlb_.*', 'native_flush_tlb_.*', 'smp_call_function_many.*']
  holds: [clear_page_erms in kernel, flush_tlb_func in kernel]
allocation:
  title: Memory allocation
  names: [malloc, calloc, realloc, free, cfree, memalign, posix_memalign, aligned_alloc, __libc_malloc, __libc_calloc, __libc_realloc, __libc_free, __GI___libc_malloc, __GI___libc_free, __GI___libc_realloc, _int_malloc, _int_free, _int_free_chunk, _int_free_merge_chunk, _int_realloc, _int_memalign, malloc_consolidate, unlink_chunk, sysmalloc, 'sysmalloc_mmap.*', systrim, heap_trim, grow_heap, shrink_heap, new_heap, munmap_chunk, mremap_chunk, alloc_perturb, free_perturb, arena_get2, arena_for_chunk, checked_request2size, _mid_memalign, _int_free_create_chunk, _int_free_maybe_consolidate, __libc_malloc2, tcache_init, tcache_get, tcache_put, __default_morecore, 'operator new.*', 'operator delete.*', 'for_alloc.*', 'for_dealloc.*']
  modules: ['libjemalloc.*', 'libtcmalloc.*', 'libmimalloc.*', 'libtbbmalloc.*']
  with_callees: true
  holds: [_int_free, systrim.constprop.0, 'operator new(unsigned long)', 'cfree@GLIBC_2.2.5']
  never_holds: [free_energy]
container-growth:
  title: Growing vectors
  names: ['std::vector::_M_realloc_.*', 'std::vector::_M_default_append', 'std::vector::_M_fill_insert', 'std::vector::_M_range_insert', 'std::vector::reserve', 'std::__1::vector::__push_back_slow_path']
  with_callees: true
  holds: ['void std::vector<int, std::allocator<int> >::_M_realloc_insert<int const&>(int const&)']
memory-copy:
  title: Copying and filling memory
  names: [memcpy, memmove, memset, '__memcpy.*', '__memmove.*', '__memset.*', '__mempcpy.*', '__intel_avx_rep_mem.*', '_intel_fast_mem.*', '__c_mcopy.*', '__c_mzero.*']
  holds: [__memmove_avx_unaligned_erms, __intel_avx_rep_memset]
  never_holds: [memcpy in kernel]
mutex:
  title: Mutexes
  names: ['pthread_mutex_lock', 'pthread_mutex_unlock', 'pthread_mutex_trylock', '__pthread_mutex_.*', '___pthread_mutex_.*', '__GI___pthread_mutex_.*', 'lll_mutex_.*', '__lll_lock_wait', '__lll_lock_wake', '__GI___lll_lock_wait', '__GI___lll_lock_wake', '__lll_unlock_wake', 'pthread_spin_.*', 'pthread_rwlock_.*', '__pthread_rwlock_.*', '___pthread_rwlock_.*', __pthread_spin_lock]
  with_callees: true
  holds: ['pthread_mutex_lock@@GLIBC_2.2.5', __lll_lock_wait]
  never_holds: [__lll_lock_wait_private, pthread_cond_wait]
atomic:
  title: Atomic operations
  names: ['__aarch64_cas.*', '__aarch64_swp.*', '__aarch64_ldadd.*', '__aarch64_ldclr.*', '__aarch64_ldeor.*', '__aarch64_ldset.*', '__kmpc_atomic_.*', '__atomic_.*', 'libat_.*']
  modules: ['libatomic.*']
  with_callees: true
  holds: [__aarch64_cas8_relax, __kmpc_atomic_float8_add]
  never_holds: [atomic_forces, __atomic_data_MOD_rates]

blas-pool:
  title: Idle BLAS threads
  names: [blas_thread_server, exec_blas_async_wait]
  holds: [blas_thread_server in libopenblas.so.0]
reference-blas:
  title: Reference BLAS
  names: [dgemm_, sgemm_, zgemm_, cgemm_, dsyrk_, dtrsm_, dtrmm_, dsymm_, dgemv_, sgemv_]
  holds: [dgemm_ in libblas.so.3]
  never_holds: [dgemm_kernel_HASWELL in libblas.so.3]
blas:
  title: BLAS and LAPACK
  names: ['dgemm_kernel.*', 'sgemm_kernel.*', 'zgemm_kernel.*', 'cgemm_kernel.*', 'mkl_.*', 'bli_.*', '_gfortran_matmul_.*', 'matmul_r4_.*', 'matmul_r8_.*']
  modules: ['libopenblas.*', 'libblas.*', 'liblapack.*', 'libmkl.*', 'libblis.*', 'libarmpl.*', 'libsci_.*']
  holds: [dgemm_kernel_HASWELL]
  never_holds: [dgemm_naive]
clock:
  title: Reading the clock
  names: [clock_gettime, __clock_gettime, __GI___clock_gettime, gettimeofday, __gettimeofday, __vdso_clock_gettime, __vdso_gettimeofday, __vdso_time, __kernel_clock_gettime, __kernel_gettimeofday, '__cvdso_.*', clock, getrusage, __getrusage, 'std::chrono::.*_clock::now', 'std::__1::chrono::.*_clock::now', omp_get_wtime, omp_get_wtime_, '_gfortran_system_clock_.*', '_gfortran_cpu_time_.*', _FortranACpuTime, _FortranASystemClockCount]
  kernel: [__x64_sys_clock_gettime, __arm64_sys_clock_gettime, __x64_sys_getrusage, __arm64_sys_getrusage, __x64_sys_gettimeofday, __arm64_sys_gettimeofday, posix_cpu_clock_get, posix_get_monotonic_timespec, posix_get_realtime_timespec, posix_ktime_get_ts, do_gettimeofday, 'getnstimeofday.*', ktime_get_ts64, ktime_get_real_ts64, read_hpet, acpi_pm_read, read_tsc, 'pvclock_clocksource_read.*', 'xen_clocksource_(read|get_cycles)', 'kvm_clock_(read|get_cycles)', 'read_hv_clock_.*', arch_counter_read]
  modules: ['\[vdso\]']
  with_callees: true
  holds: [__vdso_clock_gettime, 'clock_gettime@@GLIBC_2.27', 'std::chrono::_V2::steady_clock::now()', omp_get_wtime in libgomp.so.1, read_hpet in kernel, xen_clocksource_get_cycles in kernel]
  never_holds: [clock_step]
cpp-accessors:
  title: Small C++ library functions
  names: ['__gnu_cxx::__normal_iterator::.*', '__gnu_cxx::operator.*', 'std::vector::operator\[\]', 'std::vector::size', 'std::vector::begin', 'std::vector::end', 'std::array::operator\[\]', 'std::__array_traits::.*', 'std::move', 'std::forward', 'std::min', 'std::max']
  holds: ['std::vector<double, std::allocator<double> >::operator[](unsigned long)']
cpp-wrappers:
  title: C++ library wrappers, which hold the project's inlined code
  names: ['std::_Function_handler::.*', 'std::thread::_State_impl::.*', 'std::__invoke.*', 'std::__call_.*', 'std::__future_base::.*', 'std::__1::__function::.*', 'std::__1::__thread_proxy', 'std::for_each', 'std::transform', 'std::accumulate', 'std::generate', 'std::reduce', 'std::transform_reduce']
  library: false
  holds: ['std::_Function_handler<void (), main::{lambda()#1}>::_M_invoke(std::_Any_data const&)']
cpp-library:
  title: C++ library
  names: ['std::.*', '__gnu_cxx::.*', __dynamic_cast]
  modules: ['libstdc\+\+.*', 'libc\+\+.*']
  holds: ['std::_Rb_tree_increment(std::_Rb_tree_node_base*)']
python:
  title: Python interpreter
  names: ['Py[A-Z][A-Za-z]*_[A-Z].*', '_Py[A-Z_].*']
  modules: ['libpython.*', 'python3.*', python]
  holds: [PyList_GetItem in libpython3.12.so.1.0]
fortran-runtime:
  title: Fortran runtime
  names: ['_gfortran_.*', '_gfortrani_.*', '_FortranA.*', 'Fortran::(runtime|common)::.*', '_ZN7Fortran.*']
  modules: ['libgfortran.*', 'libifcore.*', 'libflang.*', 'libFortranRuntime.*']
  holds: ['Fortran::runtime::Assign(Fortran::runtime::Descriptor&)']
system:
  title: System libraries
  names: [_start, __GI_unlink, __GI___munmap, __GI___mmap64, __GI_exit, munmap, __munmap, mmap, __mmap, '__libc_start_.*', start_thread, clone3, __clone, __clone3, '_dl_.*', do_lookup_x, __tls_get_addr, __errno_location, msort_with_tmp, '__(str|stp|wcs|rawmem|mem)[a-z_]+_(sse|ssse|avx|evex|asimd|sve|generic).*']
  modules: ['libc\.so.*', 'libc-2.*', 'libpthread.*', 'libgcc_s.*', 'ld-linux.*', 'ld-2.*', 'libdl\.so.*', 'librt\.so.*', 'libintlc.*']
  holds: [__xpg_strerror_r in libc.so.6, __strlen_avx2, _dl_relocate_object]

# These come late: when a stack skips the body of a region, all that it calls seems to run beneath them.
omp-lock:
  title: OpenMP locks
  names: ['GOMP_critical_.*', 'GOMP_atomic_.*', 'gomp_mutex_.*', 'omp_set_lock.*', 'omp_unset_lock.*', 'omp_test_lock.*', 'omp_set_nest_lock.*', 'gomp_set_lock.*', 'GOMP_ordered_.*', 'gomp_ordered_.*', '__kmpc_critical.*', '__kmpc_end_critical', '__kmp_acquire_.*', '__kmp_release_.*lock.*', '__kmpc_set_lock', '__kmpc_unset_lock', '__kmpc_test_lock', '__kmpc_set_nest_lock', '__kmpc_unset_nest_lock', 'omp_unset_nest_lock.*', '__kmp_wait_4', '__kmpc_ordered']
  with_callees: true
  holds: [gomp_mutex_lock_slow, GOMP_critical_start, __kmp_wait_4]
  never_holds: [__kmp_release_64]
omp-scheduling:
  title: OpenMP loop scheduling
  names: ['gomp_iter_dynamic.*', 'gomp_iter_guided.*', 'gomp_iter_ull_.*', 'GOMP_loop_.*_next', 'gomp_loop_.*_next', '__kmpc_dispatch_next.*', '__kmp_dispatch_next.*']
  with_callees: true
  holds: [gomp_iter_dynamic_next, GOMP_loop_nonmonotonic_dynamic_next, __kmpc_dispatch_next_4]
  never_holds: [GOMP_loop_end]
omp-task:
  title: OpenMP task management
  names: ['GOMP_task.*', 'gomp_barrier_handle_tasks', 'gomp_task_.*', '__kmpc_omp_task.*', '__kmp_task_alloc.*', __kmp_invoke_task, __kmp_task_finish, __kmp_push_task, __kmp_omp_task, __kmp_free_task.*]
  with_callees: true
  holds: [GOMP_task, __kmp_invoke_task]
  never_holds: [__kmp_invoke_task_func]
omp-wait:
  title: OpenMP waits and runtime
  names: ['gomp_.*', 'GOMP_.*', 'kmp_flag.*', 'kmp_basic_flag.*', '_INTERNAL.*::__kmp.*', '__kmp.*']
  runtimes: [openmp]
  categories: [omp]
  with_callees: true
  holds: [gomp_team_barrier_wait_end, 'kmp_flag_64<false, true>::wait(kmp_info*, int, void*)', unknown_function in libgomp.so.1]
  never_holds: [main._omp_fn.0, .omp_outlined., solve_.DIR.OMP.PARALLEL.2]
scheduler:
  title: Sleeping and waking
  kernel: ['futex_.*', '__futex_.*', do_futex, __x64_sys_futex, __arm64_sys_futex, schedule, __schedule, finish_task_switch, try_to_wake_up, wake_up_q, __x64_sys_sched_yield, do_sched_yield]
  names: [sched_yield, __sched_yield, __GI___sched_yield, '__futex_.*', 'pthread_cond_.*', '__pthread_cond_.*', '___pthread_cond_.*', pthread_barrier_wait, __pthread_barrier_wait, ___pthread_barrier_wait, '__lll_lock_wait_private', '__lll_lock_wake_private', '__GI___lll_lock_wait_private', '__GI___lll_lock_wake_private']
  holds: [futex_wake in kernel]
kernel-lock:
  title: Waiting for kernel locks
  kernel: [native_queued_spin_lock_slowpath, __pv_queued_spin_lock_slowpath, queued_spin_lock_slowpath, queued_read_lock_slowpath, queued_write_lock_slowpath, _raw_spin_lock, _raw_spin_lock_irq, _raw_spin_lock_irqsave, _raw_spin_lock_bh, do_raw_spin_lock, _spin_lock, _spin_lock_irq, _spin_lock_irqsave, __ticket_spin_lock, osq_lock, rwsem_spin_on_owner, rwsem_optimistic_spin, rwsem_down_read_slowpath, rwsem_down_write_slowpath, mutex_spin_on_owner, mutex_optimistic_spin]
  holds: [native_queued_spin_lock_slowpath in kernel, osq_lock in kernel]
  # A timer cannot interrupt a locked section, so all the work in one is sampled at its end.
  never_holds: [_raw_spin_unlock_irqrestore in kernel]
kernel:
  title: Kernel
  modules: [kernel]

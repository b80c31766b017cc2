//! Tunes the C library's heap. Faults on its fresh pages would take a sixth of a short command.

#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub fn prepare() {
    /// Without it, a thread's heap grows by one system call for each page.
    const GROWTH: libc::c_int = 8 << 20;
    /// The most that glibc allows. A larger block is mapped, and so faulted in, anew each time.
    const LARGEST_BLOCK: libc::c_int = 32 << 20;
    /// Loading the rules takes this much, and one request for it is quicker than a fault on each page.
    const FIRST_BYTES: usize = 2 << 20;

    // SAFETY: the settings are only numbers, and no other thread runs yet. The advice changes no content.
    unsafe {
        libc::mallopt(libc::M_TOP_PAD, GROWTH);
        libc::mallopt(libc::M_MMAP_THRESHOLD, LARGEST_BLOCK);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 2 * LARGEST_BLOCK);
        let mut block = Vec::<u8>::with_capacity(FIRST_BYTES);
        let page = libc::sysconf(libc::_SC_PAGESIZE) as usize;
        let start = block.as_mut_ptr().map_addr(|at| at - at % page);
        libc::madvise(start.cast(), FIRST_BYTES, libc::MADV_POPULATE_WRITE);
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn prepare() {}

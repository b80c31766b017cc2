//! Tunes the C library's heap. Faults on its fresh pages would take a sixth of a short command.

#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub fn prepare() {
    /// Without it, a thread's heap grows by one system call for each page.
    const GROWTH: libc::c_int = 8 << 20;
    /// The most that glibc allows. A larger block is mapped, and so faulted in, anew each time.
    const LARGEST_BLOCK: libc::c_int = 32 << 20;

    // SAFETY: these only set numbers, and no other thread runs yet.
    unsafe {
        libc::mallopt(libc::M_TOP_PAD, GROWTH);
        libc::mallopt(libc::M_MMAP_THRESHOLD, LARGEST_BLOCK);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 2 * LARGEST_BLOCK);
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn prepare() {}

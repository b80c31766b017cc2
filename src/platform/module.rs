//! Executables and libraries, by their file names.

use super::path::file_name;
use super::starts_with_any;

/// The module of the operating system's code.
pub const KERNEL: &str = "kernel";

/// The module name for what perf calls a shared object: `/usr/lib/libm.so.6`, `[kernel.kallsyms]`.
pub fn module_name(object: &str) -> &str {
    let object = object.trim_end_matches(" (deleted)");
    let name = file_name(object);
    let is_kernel_module = name.ends_with(".ko") || name.contains(".ko.");
    if name.starts_with("[kernel") || name.starts_with("vmlinux") || is_kernel_module {
        KERNEL
    } else if name.starts_with("[JIT") || (name.starts_with("perf-") && name.ends_with(".map")) {
        // perf puts the process id in these names.
        "[JIT]"
    } else if matches!(name, "[unknown]" | "unknown" | "anon") {
        ""
    } else {
        name
    }
}

/// Whether it is neither a shared library nor the kernel's, as `[vdso]` is too.
pub fn is_executable(module: &str) -> bool {
    module != KERNEL && !module.starts_with('[') && !is_library(module)
}

pub fn is_library(module: &str) -> bool {
    module.ends_with(".so") || module.contains(".so.")
}

/// Whether a shared object belongs to the system, so that its lines are not the user's to change.
pub fn is_system_library(object: &str) -> bool {
    const DIRECTORIES: [&str; 4] = ["/usr/lib/", "/usr/lib64/", "/lib/", "/lib64/"];
    const NAMES: [&str; 9] = [
        "ld",
        "libc",
        "libgcc_s",
        "libgfortran",
        "libgomp",
        "libm",
        "libmvec",
        "libpthread",
        "libstdc++",
    ];
    let name = module_name(object);
    let is_installed = DIRECTORIES
        .iter()
        .any(|directory| object.starts_with(directory));
    is_library(name)
        && (is_installed
            || name
                .split(['.', '-'])
                .next()
                .is_some_and(|stem| NAMES.contains(&stem)))
}

pub fn is_libc(module: &str) -> bool {
    starts_with_any(module, &["libc.so", "libc-"])
}

pub fn is_openmp(module: &str) -> bool {
    starts_with_any(module, &["libgomp", "libomp", "libiomp", "libnvomp"])
}

/// Whether it keeps threads that run the program's work.
pub fn is_thread_pool(module: &str) -> bool {
    is_openmp(module) || module.starts_with("libtbb")
}

pub fn is_mpi(module: &str) -> bool {
    starts_with_any(module, &["libmpi", "libopen-pal", "mca_"])
}

/// Whether an MPI library sends its messages through it.
pub fn is_mpi_transport(module: &str) -> bool {
    starts_with_any(module, &["libmca_", "libucp", "libuct", "libfabric"])
}

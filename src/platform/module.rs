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
    #[rustfmt::skip]
    const NAMES: [&str; 7] = [
        "libgomp", "libomp.", "libomp-", "libomp5", "libiomp", "libnvomp", "libcraymp",
    ];
    starts_with_any(module, &NAMES)
}

/// Whether it keeps threads that run the program's work.
pub fn is_thread_pool(module: &str) -> bool {
    is_openmp(module) || module.starts_with("libtbb")
}

/// Whether it is an MPI library, or one through which that sends its messages.
pub fn carries_messages(module: &str) -> bool {
    #[rustfmt::skip]
    const NAMES: [&str; 10] = [
        "libmpi", "libopen-pal", "mca_", "libmca_", "libucp", "libuct", "libfabric", "libpsm",
        "libshm-fi", "libhcoll",
    ];
    starts_with_any(module, &NAMES)
}

/// Whether it starts or watches MPI ranks, often from threads of its own.
fn serves_mpi(module: &str) -> bool {
    starts_with_any(module, &["libopen-rte", "libpmix", "libucs"])
}

/// The libraries of a parallel runtime, of any vendor.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Runtime {
    Mpi,
    OpenMp,
}

impl Runtime {
    pub fn has(self, module: &str) -> bool {
        match self {
            Self::Mpi => carries_messages(module) || serves_mpi(module),
            Self::OpenMp => is_openmp(module),
        }
    }
}

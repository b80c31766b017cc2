//! Paths as a report gives them, which are often another machine's.

/// Folders whose entries are named after users.
pub const HOMES: [&str; 4] = ["home", "Users", "users", "scratch"];

/// Directories that hold the system's and the compilers' own sources.
const SYSTEM_ROOTS: [&str; 9] = [
    "/usr/include/",
    "/usr/lib/",
    "/usr/lib64/",
    "/usr/local/include/",
    "/usr/local/lib/",
    "/opt/intel/",
    "/opt/nvidia/",
    "/opt/cray/",
    "/opt/rh/",
];

/// The same, wherever a compiler was installed or the C library was built.
const SYSTEM_PARTS: [&str; 7] = [
    "/include/c++/",
    "/lib/gcc/",
    "/lib64/gcc/",
    "/lib/clang/",
    "/sysroot/usr/",
    "/sysdeps/",
    "/libstdc++-v3/",
];

/// The last part of a path from any system.
pub fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// C++'s standard headers have no extension.
pub fn is_header(path: &str) -> bool {
    let extension = file_name(path)
        .rsplit_once('.')
        .map_or("h", |(_, extension)| extension);
    extension.starts_with(['h', 'H']) || matches!(extension, "tcc" | "inl" | "ipp" | "tpp")
}

/// The path's names, with `.` and `..` resolved as far as the text allows.
pub fn components(path: &str) -> Vec<&str> {
    let mut names = Vec::new();
    for name in path.split(['/', '\\']) {
        match name {
            "" | "." => {}
            ".." => drop(names.pop()),
            _ => names.push(name),
        }
    }
    names
}

/// How many names two paths share at their ends.
pub fn common_tail(a: &[&str], b: &[&str]) -> usize {
    a.iter()
        .rev()
        .zip(b.iter().rev())
        .take_while(|(a, b)| a == b)
        .count()
}

pub fn is_system(path: &str) -> bool {
    let normal = format!("/{}", components(path).join("/"));
    SYSTEM_ROOTS.iter().any(|root| normal.starts_with(root))
        || SYSTEM_PARTS.iter().any(|part| normal.contains(part))
}

/// A path that was not found, in a form that can be published.
///
/// Clusters put user names at any depth (`/lustre/project/alice/run`), so of an absolute path only
/// the part from its last `src` or `include` directory on is kept, or else the file's name.
pub fn public_path(reported: &str) -> String {
    const PROJECT_FOLDERS: [&str; 4] = ["src", "source", "Source", "include"];
    let names = components(reported);
    let user = names
        .windows(2)
        .find(|pair| HOMES.contains(&pair[0]))
        .map(|pair| pair[1]);
    let is_plain = !reported.starts_with(['/', '\\', '~'])
        && !reported.contains("..")
        && !reported.contains(':');
    if user.is_none() && is_plain {
        return reported.to_owned();
    }
    if user.is_none() && SYSTEM_ROOTS.iter().any(|root| reported.starts_with(root)) {
        return format!("/{}", names.join("/"));
    }
    let file = names.len().saturating_sub(1);
    let names_user =
        |folder: &&str| HOMES.contains(folder) || user.is_some_and(|user| folder.contains(user));
    // Nearer the top, as in `/src/alice`, the folder is not a project's.
    let start = (2..file).rfind(|&at| PROJECT_FOLDERS.contains(&names[at]));
    let start = start.filter(|&start| !names[start..file].iter().any(names_user));
    names[start.unwrap_or(file)..].join("/")
}

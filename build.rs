//! Embeds the built-in rule folder, each file with its YAML parsed: that would take half of every start.

use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_yaml::Value;

fn main() {
    println!("cargo::rerun-if-changed=rules");
    fix_load_address();
    let folder = |name| PathBuf::from(env::var_os(name).expect("Cargo sets it"));
    let rules = folder("CARGO_MANIFEST_DIR").join("rules");
    let files = yaml_files(&rules).into_iter().map(|path| {
        let text = fs::read_to_string(&path).expect("rules are text");
        let mut value: Value = serde_yaml::from_str(&text)
            .unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        // They are most of a file, and only `rules test` needs them.
        if let Value::Mapping(keys) = &mut value {
            keys.shift_remove("tests");
        }
        let name = path.strip_prefix(&rules).expect("it was found there");
        let tree = tree(&value)
            .unwrap_or_else(|| panic!("{} has a blank or tagged value", path.display()));
        format!("File {{ path: {name:?}, text: {text:?}, tree: {tree} }},\n")
    });
    let code = format!("&[{}]", files.collect::<String>());
    fs::write(folder("OUT_DIR").join("rules.rs"), code).expect("Cargo's folder is writable");
}

/// Relocating the command's tables costs 200 page faults at each start. A static build has its own flag for this.
fn fix_load_address() {
    let target = |key| env::var(format!("CARGO_CFG_TARGET_{key}")).unwrap_or_default();
    if target("OS") == "linux"
        && target("ENV") == "gnu"
        && !target("FEATURE").contains("crt-static")
    {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}

/// Sorted, with a folder's own files first.
fn yaml_files(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).expect("the rules are there");
    let mut paths: Vec<_> = entries
        .map(|entry| entry.expect("it is readable").path())
        .collect();
    paths.sort();
    let (folders, mut files): (Vec<_>, Vec<_>) = paths.into_iter().partition(|path| path.is_dir());
    files.retain(|path| {
        path.extension()
            .is_some_and(|extension| extension == "yaml")
    });
    files.extend(folders.iter().flat_map(|inner| yaml_files(inner)));
    files
}

/// The Rust code of a `yaml::Tree`.
fn tree(value: &Value) -> Option<String> {
    Some(match value {
        Value::Bool(truth) => format!("Scalar(\"{truth}\")"),
        Value::Number(number) => format!("Scalar(\"{number}\")"),
        Value::String(text) => format!("Scalar({text:?})"),
        Value::Sequence(items) => {
            let items: Option<Vec<_>> = items.iter().map(tree).collect();
            format!("List(&[{}])", items?.join(","))
        }
        Value::Mapping(entries) => {
            let entry = |(key, value)| Some(format!("({},{})", tree(key)?, tree(value)?));
            let entries: Option<Vec<_>> = entries.iter().map(entry).collect();
            format!("Map(&[{}])", entries?.join(","))
        }
        Value::Null | Value::Tagged(_) => return None,
    })
}

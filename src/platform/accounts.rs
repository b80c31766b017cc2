//! The accounts of this machine. libc is not asked, since its plug-ins crash a statically linked program.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::process::Command;
use std::sync::{LazyLock, Mutex};

/// Each costs a process, and a source tree can have thousands of folders.
const MAX_QUESTIONS_ABOUT_NAMES: usize = 200;

/// A name and a number.
type Account = (String, u32);

static LOCAL: LazyLock<Vec<Account>> =
    LazyLock::new(|| accounts_in(&fs::read("/etc/passwd").unwrap_or_default()));
/// A cluster keeps its people in a directory service, and so does not list this process's user.
static HAS_DIRECTORY: LazyLock<bool> = LazyLock::new(|| {
    fs::metadata("/proc/self").is_ok_and(|own| LOCAL.iter().all(|(_, id)| *id != own.uid()))
});
static ANSWERS: Mutex<BTreeMap<String, Option<Account>>> = Mutex::new(BTreeMap::new());

pub fn name_of(id: u32) -> Option<String> {
    let local = LOCAL.iter().find(|account| account.1 == id).cloned();
    Some(local.or_else(|| ask(&id.to_string(), usize::MAX))?.0)
}

pub fn id_of(name: &str) -> Option<u32> {
    let is_it = |account: &Account| account.0 == name;
    let asked = || HAS_DIRECTORY.then(|| ask(name, MAX_QUESTIONS_ABOUT_NAMES))?;
    let local = LOCAL.iter().find(|account| is_it(account)).cloned();
    Some(local.or_else(asked).filter(is_it)?.1)
}

/// `key` is a name or a number.
fn ask(key: &str, max_questions: usize) -> Option<Account> {
    let mut answers = ANSWERS.lock().ok()?;
    if !answers.contains_key(key) && answers.len() < max_questions {
        let output = Command::new("getent").args(["--", "passwd", key]).output();
        let account = output.ok().and_then(|it| accounts_in(&it.stdout).pop());
        answers.insert(key.to_owned(), account);
    }
    answers.get(key)?.clone()
}

/// From lines like `ada:x:1000:...`.
fn accounts_in(listing: &[u8]) -> Vec<Account> {
    let account = |line: &str| {
        let mut fields = line.split(':');
        Some((fields.next()?.to_owned(), fields.nth(1)?.parse().ok()?))
    };
    let listing = String::from_utf8_lossy(listing);
    listing.lines().filter_map(account).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_file_and_the_directory_service_agree() {
        assert_eq!(name_of(0).as_deref(), Some("root"));
        assert_eq!(
            [id_of("root"), id_of("0"), id_of("-a b")],
            [Some(0), None, None]
        );
        assert_eq!(ask("0", usize::MAX), Some(("root".into(), 0)));
        assert_eq!(ask("root", 0), None);
    }
}

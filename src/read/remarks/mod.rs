//! Adds a compiler's remarks to a profile, in the compiler's words. Rules translate them.

mod join;
mod parse;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::profile::Profile;
use crate::{Error, Result};
use join::Remarks;
use parse::Remark;

const MAX_BYTES: u64 = 1 << 30;
/// Enough of a file to tell text from an object file.
const PROBE_BYTES: u64 = 512;

const HOW_TO_GET: &str = "Give the output of GCC's `-fopt-info-vec-all` or `-Warray-temporaries`, of Clang's \
    `-Rpass=loop-vectorize -Rpass-analysis=loop-vectorize`, or the files of `-fsave-optimization-record`.";

/// `path` is a file of remarks, or a folder in which every text file is searched for them.
pub fn attach(profile: &mut Profile, path: &Path) -> Result<()> {
    let mut remarks = Vec::new();
    if path.is_dir() {
        for entry in ignore::WalkBuilder::new(path)
            .standard_filters(false)
            .hidden(true)
            .build()
        {
            let entry = entry.map_err(|cause| Error::io("read", path, cause))?;
            if entry.path().is_file() {
                remarks.extend(of_file(entry.path())?);
            }
        }
    } else {
        remarks = of_file(path)?;
    }
    if remarks.is_empty() {
        let error = Error::new("there is no remark on vectorization or array temporaries here");
        return Err(error.advise(HOW_TO_GET).within(path.display()));
    }
    remarks.sort_unstable();
    remarks.dedup();

    let remarks = Remarks::new(&remarks);
    let mut is_used = false;
    for run in &mut profile.runs {
        is_used |= remarks.add_to(run);
    }
    if !is_used {
        let warning =
            "A set of compiler remarks has none that can be tied to the report's source lines.";
        profile.warnings.push(warning.into());
    }
    Ok(())
}

fn of_file(path: &Path) -> Result<Vec<Remark>> {
    let bytes = text_bytes(path).map_err(|cause| Error::io("read", path, cause))?;
    Ok(parse::remarks(&encoding_rs::UTF_8.decode(&bytes).0))
}

/// Empty for a file that is not text.
fn text_bytes(path: &Path) -> io::Result<Vec<u8>> {
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    file.by_ref().take(PROBE_BYTES).read_to_end(&mut bytes)?;
    if encoding_rs::UTF_8.decode(&bytes).0.contains('\0') {
        return Ok(Vec::new());
    }
    if file.metadata()?.len() > MAX_BYTES
        || file.take(MAX_BYTES).read_to_end(&mut bytes)? as u64 == MAX_BYTES
    {
        return Err(io::Error::other("remarks are read only up to 1 GB a file"));
    }
    Ok(bytes)
}

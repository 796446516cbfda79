//! A stand-in for the user's git directory, in which no file has an attribute.
//!
//! Only `info/attributes` outranks a `.gitattributes`, and the real one is the user's own.

use std::os::unix::fs::symlink;
use std::path::Path;
use std::{fs, io};

use tempfile::TempDir;

const NO_ATTRIBUTES: &str = "* !binary !conflict-marker-size !crlf !diff !eol !filter !ident \
                             !merge !text !working-tree-encoding\n";

/// It has no refs, objects or index of its own.
pub fn git_directory(within: &Path, real: &Path) -> io::Result<TempDir> {
    let directory = tempfile::tempdir_in(within)?;
    let path = |name| directory.path().join(name);
    fs::create_dir(path("refs"))?;
    fs::create_dir(path("info"))?;
    fs::write(path("HEAD"), "ref: refs/heads/unborn\n")?;
    fs::write(path("info/attributes"), NO_ATTRIBUTES)?;
    for shared in ["config", "info/exclude", "shallow"] {
        symlink(real.join(shared), path(shared))?;
    }
    Ok(directory)
}

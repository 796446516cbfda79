//! Reading files that a user or a repository supplies, which may be anything.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// Never opens a pipe or a device, where it could wait for ever.
pub fn read_file(path: &Path, most_mib: u64) -> io::Result<Vec<u8>> {
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    read_all(File::open(path)?, most_mib)
}

pub fn read_all(source: impl Read, most_mib: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if source.take((most_mib << 20) + 1).read_to_end(&mut bytes)? as u64 > most_mib << 20 {
        return Err(io::Error::other(format!("it may be {most_mib} MiB at most")));
    }
    Ok(bytes)
}

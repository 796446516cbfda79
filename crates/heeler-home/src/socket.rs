//! Unix socket addresses hold about a hundred bytes, which a deep home can exceed.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

/// A short name for a socket, valid while this value lives.
pub struct SocketPath {
    path: PathBuf,
    _folder: File,
}

impl SocketPath {
    pub fn new(socket: &Path) -> io::Result<Self> {
        let (folder, name) =
            socket.parent().zip(socket.file_name()).ok_or(io::ErrorKind::InvalidInput)?;
        let folder = File::open(folder)?;
        let path = if cfg!(target_os = "linux") {
            Path::new("/proc/self/fd").join(folder.as_raw_fd().to_string()).join(name)
        } else {
            socket.into()
        };
        Ok(Self { path, _folder: folder })
    }

    /// Only lent: given the value itself, tokio would drop it before it binds or connects.
    pub fn path(&self) -> &Path {
        &self.path
    }
}

//! Waking the daemon or the user service, and learning whether it is there, without waiting.

use std::fs;
use std::io;
use std::os::unix::net::UnixDatagram;
use std::path::{Path, PathBuf};

use crate::{Home, SocketPath};

impl Home {
    /// Only for the holder of the home's lock.
    pub fn hang_bell(&self) -> io::Result<UnixDatagram> {
        let bell = hang(&self.bell())?;
        bell.set_nonblocking(true)?;
        fs::remove_file(self.hush_file()).ok();
        self.ring_service();
        Ok(bell)
    }

    /// Whether a daemon is there, even one that is too busy to listen.
    pub fn ring(&self) -> bool {
        ring(&self.bell())
    }

    /// Each daemon rings it as it starts.
    pub fn hang_service_bell(&self) -> io::Result<UnixDatagram> {
        hang(&self.service_bell())
    }

    /// Whether the user service runs.
    pub fn ring_service(&self) -> bool {
        ring(&self.service_bell())
    }

    fn bell(&self) -> PathBuf {
        self.hooks().join("bell")
    }

    fn service_bell(&self) -> PathBuf {
        self.private().join("service-bell")
    }
}

fn hang(bell: &Path) -> io::Result<UnixDatagram> {
    fs::remove_file(bell).ok();
    UnixDatagram::bind(SocketPath::new(bell)?.path())
}

fn ring(bell: &Path) -> bool {
    let rung = SocketPath::new(bell).and_then(|bell| {
        let socket = UnixDatagram::unbound()?;
        socket.set_nonblocking(true)?;
        socket.send_to(&[0], bell.path())
    });
    rung.err().is_none_or(|error| error.kind() == io::ErrorKind::WouldBlock)
}

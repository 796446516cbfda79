//! Free disk and memory pressure.

use std::path::Path;

use heeler_agents::is_memory_critical;
use heeler_core::oversight::Reading;
use rustix::fs::{StatVfsMountFlags, statvfs};

pub fn read<'a>(folders: impl Iterator<Item = &'a Path>) -> Vec<Reading> {
    let fullest = folders.filter_map(|folder| Some((free_bytes(folder)?, folder))).min();
    let disk = fullest.map(|(free_bytes, path)| Reading::Disk { path: path.into(), free_bytes });
    let memory = is_memory_critical().map(|critical| Reading::Memory { critical });
    disk.into_iter().chain(memory).collect()
}

/// `None` for a disk that nothing is written to, or that does not tell its size.
fn free_bytes(folder: &Path) -> Option<u64> {
    let disk = statvfs(folder).ok()?;
    let is_written = !disk.f_flag.contains(StatVfsMountFlags::RDONLY) && disk.f_blocks > 0;
    is_written.then(|| disk.f_bavail.saturating_mul(disk.f_frsize))
}

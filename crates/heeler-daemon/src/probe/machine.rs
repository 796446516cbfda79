//! Free disk and memory pressure.

use std::path::Path;

use heeler_agents::{disk, is_memory_critical};
use heeler_core::oversight::Reading;

pub fn read<'a>(folders: impl Iterator<Item = &'a Path>) -> Vec<Reading> {
    let fullest = folders.filter_map(|folder| Some((disk(folder)?.free_bytes, folder))).min();
    let disk = fullest.map(|(free_bytes, path)| Reading::Disk { path: path.into(), free_bytes });
    let memory = is_memory_critical().map(|critical| Reading::Memory { critical });
    disk.into_iter().chain(memory).collect()
}

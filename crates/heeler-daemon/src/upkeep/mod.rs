//! Keeping a home small and safe: sweeps, the log, the reserve of disk space, and restoring a backup.

mod log;
mod reserve;
mod restore;
mod standby;
mod stray;
mod sweep;

pub use log::{log_to, log_to_file};
pub use reserve::Reserve;
pub use restore::restore;
pub use standby::Standby;

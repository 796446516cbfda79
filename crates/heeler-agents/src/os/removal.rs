//! Waiting for a folder to lose a file.

use std::path::Path;

use super::{Folders, POLL};

/// Returns once `is_there` is false. It is asked when the folder loses an entry, or is moved.
pub async fn until_removed(folder: &Path, is_there: impl Fn() -> bool) {
    // A user has only 128 inotify instances, so there may be none to be had.
    let watch = Folders::new().ok().filter(|watch| watch.add_for_removal(folder).is_ok());
    while is_there() {
        match &watch {
            Some(watch) if watch.changed().await.is_ok() => {}
            _ => tokio::time::sleep(POLL).await,
        }
    }
}

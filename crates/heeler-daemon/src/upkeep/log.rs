//! The daemon's log: its standard error, in a file of bounded size.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use heeler_home::Home;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

/// Past this, it replaces the one older log that is kept.
const LARGEST_LOG: u64 = 4 << 20;

/// Until now, standard error went to the client that waits for the daemon to start.
pub fn log_to_file(home: &Home) -> io::Result<()> {
    let path = home.log();
    append_to(&path).or_else(|_| append_to(Path::new("/dev/null")))?;
    let writer = move || {
        if path.metadata().is_ok_and(|log| log.len() > LARGEST_LOG) {
            fs::rename(&path, path.with_extension("log.1")).and_then(|()| append_to(&path)).ok();
        }
        io::stderr()
    };
    log_to(writer);
    Ok(())
}

pub fn log_to(writer: impl Fn() -> io::Stderr + Send + Sync + 'static) {
    // The NATS client calls each step of an outage an error, where the link tells of it once.
    let levels =
        Targets::new().with_default(LevelFilter::INFO).with_target("async_nats", LevelFilter::OFF);
    let log = tracing_subscriber::fmt().with_writer(writer).log_internal_errors(false);
    log.with_target(false).finish().with(levels).init();
}

fn append_to(path: &Path) -> io::Result<()> {
    Ok(rustix::stdio::dup2_stderr(File::options().create(true).append(true).open(path)?)?)
}

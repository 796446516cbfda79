//! NATS, as a daemon and a runner both use it.
//!
//! There is one way to recover: on any fault the connection is dropped with all that reads from it,
//! and the next one begins at the oldest message that nobody has acknowledged.

mod connection;
mod envelope;
mod inbox;
mod link;
mod outbox;
mod parcel;
pub mod subject;

use std::time::Duration;

pub use connection::{Nats, probe};
pub use envelope::{log_set_aside, seal, unseal};
pub use inbox::{Inbox, Letter};
pub use link::Link;
pub use outbox::{Courier, Outbox};
pub use parcel::{Changes, Parcel};

/// How often a runner says that it is there.
pub const PRESENCE: Duration = Duration::from_secs(1);

pub type Result<T> = std::result::Result<T, async_nats::Error>;

/// What never ends but by a fault.
pub type Lasting = Result<std::convert::Infallible>;

/// Each has a stream, and a bucket for what is too large for that.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Direction {
    /// From daemons to runners.
    Orders,
    Reports,
}

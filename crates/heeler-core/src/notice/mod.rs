//! Notices: what is worth a person's attention, and the outbox that delivers it.

mod channel;
mod command;
mod push;
mod quiet;
mod recipient;
mod view;

pub use channel::*;
pub use push::{Manner, Outcome, Push, Ticket};
pub use quiet::QuietHours;
pub use recipient::{Address, Recipient, RecipientId, StuckMinutes};
pub use view::*;

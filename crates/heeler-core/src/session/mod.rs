//! Sessions: one conversation with an agent each.

mod view;

pub use view::*;

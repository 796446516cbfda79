//! Sessions: one conversation with an agent each.

mod note;
mod view;

pub use note::Note;
pub use view::*;

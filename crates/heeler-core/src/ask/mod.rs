//! Asks: decisions that only a person may make.

mod view;

pub use view::*;

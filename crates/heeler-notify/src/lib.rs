//! Delivers pushes. The core's outbox decides what goes when, and tries again.
//!
//! A service is a pure pair of functions, from a push to an HTTP call and from the reply to an
//! outcome. One sender makes every call. No outcome holds a URL or a token.

mod channel;
mod desktop;
mod http;
mod service;
#[cfg(test)]
mod tests;
mod text;
pub mod web;

pub use channel::Channel;
pub use desktop::has_desktop;
pub use http::{Endpoint, Token, client_without_tls};
pub use service::expo::{self, Expo};

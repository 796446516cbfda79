//! The server of the attach protocol, which `docs/attach.md` describes.

pub mod stream;
#[cfg(test)]
mod tests;

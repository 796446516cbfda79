//! The engine, through its public API.

mod globals;
mod library;
mod limits;
mod replay;
mod rig;
mod source;

//! The engine, through its public API.

mod globals;
mod rig;

//! Remote runs, on a real nats-server and with each runner a process of its own.

mod access;
mod code;
mod faults;
pub mod impostor;
pub mod rig;
mod work;

//! The binary, end to end. One test binary, because each costs a link.

mod harness;

mod asks;
mod attach;
mod daemon;
mod demo;
mod run;
mod sessions;
mod terminal;
mod usage;
mod websocket;

//! Links the binary at a fixed address where that saves each of its processes a megabyte.
//!
//! Else the loader rewrites, and so copies, every pointer in it for each keeper and each hook call.

use std::env::var;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let target = |key| var(format!("CARGO_CFG_TARGET_{key}")).unwrap_or_default();
    let is_glibc = target("OS") == "linux" && target("ENV") == "gnu";
    if is_glibc && !target("FEATURE").contains("crt-static") {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}

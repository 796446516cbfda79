//! Each adapter against its real agent.

mod driver;

pub mod agent_files;
pub mod attach;
pub mod transcript;

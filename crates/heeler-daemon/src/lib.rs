pub mod agent_files;

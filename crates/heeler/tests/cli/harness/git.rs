//! The working directory as a git repository.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::{Home, Running};

impl Home {
    /// With these files committed.
    pub fn with_repository(files: &[(&str, &str)]) -> Self {
        let home = Self::new();
        files.iter().for_each(|(name, text)| home.write(name, text));
        home.sh(
            "git init -q . && git config user.name test && git config user.email test@localhost",
        );
        home.sh("git add -A && git commit -q --allow-empty -m first");
        home
    }

    /// What a shell command that succeeds prints.
    #[track_caller]
    pub fn sh(&self, line: &str) -> String {
        let mut command = self.program("sh");
        command.args(["-c", line]);
        Running::start(command).wait().exits(0).stdout
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Every file of the working tree, and git's index.
    pub fn checkout(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        fn collect(path: &Path, files: &mut BTreeMap<PathBuf, Vec<u8>>) {
            if path.ends_with(".git") {
                collect(&path.join("index"), files);
            } else if let Ok(entries) = fs::read_dir(path) {
                entries.for_each(|entry| collect(&entry.unwrap().path(), files));
            } else {
                files.insert(path.into(), fs::read(path).unwrap());
            }
        }
        let mut files = BTreeMap::new();
        collect(&self.path(""), &mut files);
        files
    }

    /// The `heeler apply` that follows from `heeler diff` with these arguments.
    #[track_caller]
    pub fn apply_line(&self, arguments: &str) -> String {
        let diff = self.json(&format!("diff {arguments}"));
        format!("apply {arguments} --hash {:.12}", diff["hash"].as_str().unwrap())
    }
}

//! One call of the git program, which sees nothing of the user's environment.

use std::ffi::OsStr;
use std::fs::File;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::thread;

use heeler_core::refusal::Code;
use heeler_core::worktree::{Base, Checkout};
use tempfile::TempDir;

use super::{Result, cannot, plain};
use crate::os;

/// The repository's own config is still read, so all in it that could change a result is set here.
const SETTINGS: [&str; 24] = [
    "core.attributesFile=/dev/null",
    "core.autocrlf=false",
    "core.checkStat=default",
    "core.fileMode=true",
    "core.fsmonitor=false",
    "core.fsync=objects,reference",
    "core.fsyncMethod=batch",
    "core.hooksPath=/dev/null",
    "core.ignoreStat=false",
    "core.quotePath=false",
    "core.sparseCheckout=false",
    "core.splitIndex=false",
    "core.symlinks=true",
    "core.trustCtime=true",
    "core.untrackedCache=false",
    "diff.algorithm=histogram",
    "i18n.commitEncoding=UTF-8",
    "i18n.logOutputEncoding=UTF-8",
    "merge.conflictStyle=merge",
    "merge.default=text",
    "merge.directoryRenames=false",
    "merge.renames=true",
    "merge.renormalize=false",
    "submodule.recurse=false",
];

const VARIABLES: [(&str, &str); 11] = [
    ("GIT_ATTR_NOSYSTEM", "1"),
    ("GIT_AUTHOR_EMAIL", "heeler@localhost"),
    ("GIT_AUTHOR_NAME", "heeler"),
    ("GIT_COMMITTER_EMAIL", "heeler@localhost"),
    ("GIT_COMMITTER_NAME", "heeler"),
    ("GIT_CONFIG_GLOBAL", "/dev/null"),
    ("GIT_CONFIG_NOSYSTEM", "1"),
    ("GIT_NO_LAZY_FETCH", "1"),
    ("GIT_NO_REPLACE_OBJECTS", "1"),
    ("GIT_OPTIONAL_LOCKS", "0"),
    ("LC_ALL", "C"),
];

pub struct Git {
    command: Command,
    verb: String,
    input: Vec<u8>,
    stand_in: Option<Result<TempDir>>,
}

impl Git {
    /// For a repository that git has yet to find.
    pub fn around(directory: &Path, arguments: &[&str]) -> Self {
        let mut command = Command::new("git");
        command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        command.envs(VARIABLES).current_dir(directory);
        command.args(SETTINGS.iter().flat_map(|setting| ["-c", setting])).args(arguments);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        // Otherwise it could still be writing when the next daemon does the same again.
        os::tether(&mut command, None);
        Self { command, verb: arguments[0].into(), input: Vec::new(), stand_in: None }
    }

    pub fn on(checkout: &Checkout, arguments: &[&str]) -> Self {
        Self::around(&checkout.root, arguments)
            .at(&checkout.root, &checkout.git_directory)
            .env("GIT_CONFIG_COUNT", "1")
            .env("GIT_CONFIG_KEY_0", "core.excludesFile")
            .env("GIT_CONFIG_VALUE_0", &checkout.excludes)
    }

    pub fn at(mut self, root: &Path, git_directory: &Path) -> Self {
        self.command.current_dir(root);
        self.env("GIT_WORK_TREE", root).env("GIT_DIR", git_directory)
    }

    /// For a call that reads, writes, merges or compares files. It sees no attributes and no refs.
    pub fn plain(self, base: &Base) -> Self {
        let (within, real) = (base.worktrees(), &base.checkout.common_directory);
        let stand_in = plain::git_directory(within, real).map_err(cannot("write in", within));
        Self { stand_in: Some(stand_in), ..self.env("GIT_OBJECT_DIRECTORY", real.join("objects")) }
    }

    pub fn index(self, file: &Path) -> Self {
        self.env("GIT_INDEX_FILE", file)
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn args(mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(arguments);
        self
    }

    pub fn input(self, input: impl Into<Vec<u8>>) -> Self {
        Self { input: input.into(), ..self }
    }

    pub fn read_from(mut self, file: File) -> Self {
        self.command.stdin(file);
        self
    }

    pub fn write_to(mut self, file: File) -> Self {
        self.command.stdout(file);
        self
    }

    pub fn run(self) -> Result<Vec<u8>> {
        self.output(&[0]).map(|output| output.stdout)
    }

    pub fn line(self) -> Result<String> {
        self.run().map(|output| text(output.trim_ascii_end()))
    }

    /// For a command that says no by exiting with 1.
    pub fn attempt(self) -> Result<(bool, Vec<u8>)> {
        self.output(&[0, 1]).map(|output| (output.status.success(), output.stdout))
    }

    fn output(mut self, expected: &[i32]) -> Result<Output> {
        let unavailable = |error| {
            Code::Unsupported
                .because(format!("cannot run git: {error}"))
                .hint("check that git is on the daemon's PATH, and the repository still there")
        };
        let stand_in = self.stand_in.take().transpose()?;
        self.command.envs(stand_in.iter().map(|directory| ("GIT_DIR", directory.path())));
        let mut child = self.command.spawn().map_err(unavailable)?;
        let output = thread::scope(|scope| {
            if let Some(mut pipe) = child.stdin.take().filter(|_| !self.input.is_empty()) {
                // If git stops reading, its exit status says why.
                scope.spawn(move || pipe.write_all(&self.input).ok());
            }
            child.wait_with_output().map_err(unavailable)
        })?;
        if output.status.code().is_some_and(|code| expected.contains(&code)) {
            return Ok(output);
        }
        let cause = text(output.stderr.trim_ascii());
        Err(Code::WrongState.because(format!("git {} failed: {cause}", self.verb)))
    }
}

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// The fields of output that `-z` asked for.
pub fn fields(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|&byte| byte == 0).filter(|field| !field.is_empty())
}

pub fn path(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

/// Input for `-z --stdin`.
pub fn list<'a>(paths: impl IntoIterator<Item = &'a Path>) -> Vec<u8> {
    paths
        .into_iter()
        .flat_map(|path| [path.as_os_str().as_bytes(), b"\0"])
        .flatten()
        .copied()
        .collect()
}

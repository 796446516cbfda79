//! Drives the built binary as a user does. `agent.mjs` lists the words that the fake agent obeys.

mod device;
mod git;
mod mcp;
mod process;
mod terminal;

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use rustix::process::Signal;
use serde_json::{Value, json};
use tempfile::TempDir;

pub use device::Device;
pub use heeler_testkit::{eventually, sandboxed};
pub use mcp::Mcp;
pub use process::{Output, Running, is_alive, signal};
pub use terminal::Terminal;

pub const HEELER: &str = env!("CARGO_BIN_EXE_heeler");
pub const AGENT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/harness/agent.mjs");

/// A heeler home, a user's home and a working directory, for one test. Its default agent is `fake`.
pub struct Home {
    root: PathBuf,
    /// It keeps the sandbox's environment and directory, where the real agents are set up.
    in_sandbox: bool,
    _scratch: TempDir,
}

impl Home {
    pub fn new() -> Self {
        let scratch = tempfile::Builder::new().prefix("heeler-test-").tempdir().unwrap();
        let home = Self {
            root: scratch.path().canonicalize().unwrap(),
            in_sandbox: false,
            _scratch: scratch,
        };
        for folder in ["heeler", "user", "work", "agent", "tmp"] {
            fs::create_dir(home.root.join(folder)).unwrap();
        }
        home.configure("default_agent = \"fake\"");
        home.add_agent("fake", &[]);
        home
    }

    /// For the real agents, inside [`sandboxed`].
    pub fn in_sandbox() -> Self {
        assert!(std::env::var_os("MOCK_LOG").is_some(), "real agents run only in the sandbox");
        let mut home = Self::new();
        home.in_sandbox = true;
        home
    }

    /// As the daemon knows it.
    pub fn files(&self) -> heeler_home::Home {
        heeler_home::Home::at(&self.root.join("heeler"))
    }

    /// In the working directory.
    pub fn path(&self, name: &str) -> PathBuf {
        let own = std::env::current_dir().ok().filter(|_| self.in_sandbox);
        own.unwrap_or_else(|| self.root.join("work")).join(name)
    }

    /// The `TMPDIR` of every command.
    pub fn tmp(&self) -> PathBuf {
        self.root.join("tmp")
    }

    /// Adds to the config. Keys go before the tables that are there, and tables after them.
    pub fn configure(&self, toml: &str) {
        let file = self.files().config_file();
        let old = fs::read_to_string(&file).unwrap_or_default();
        let is_table = toml.trim_start().starts_with('[');
        let new = if is_table { format!("{old}\n{toml}\n") } else { format!("{toml}\n{old}") };
        fs::write(file, new).unwrap();
    }

    /// One more name for the fake agent, with flags of its own.
    pub fn add_agent(&self, name: &str, flags: &[&str]) {
        let records = self.root.join("agent");
        let command = json!([&["node", AGENT, records.to_str().unwrap()], flags].concat());
        self.configure(&format!("[agents.{name}]\nprotocol = \"acp\"\ncommand = {command}"));
    }

    pub fn write(&self, name: &str, text: &str) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// A shell script that commands find on `PATH`, before any real program of that name.
    pub fn stand_in(&self, name: &str, script: &str) {
        let folder = self.root.join("bin");
        fs::create_dir_all(&folder).unwrap();
        // Written by a child, as a descriptor that another test's fork inherits would keep it busy.
        let mut write = self.program("sh");
        write.args(["-c", r#"printf '#!/bin/sh\n%s\n' "$1" >"$0" && chmod +x "$0""#]);
        assert!(write.arg(folder.join(name)).arg(script).status().unwrap().success());
    }

    /// Writes `test.js`: a workflow named `test` whose body starts on line 2.
    pub fn script(&self, body: &str) {
        let meta = "export const meta = { name: 'test', description: 'A test' }";
        self.write("test.js", &format!("{meta}\n{body}\n"));
    }

    /// Any program, in the working directory, with a cleared environment and heeler on `PATH`.
    pub fn program(&self, program: &str) -> Command {
        let folder = binary().parent().unwrap().display().to_string();
        let mut command = Command::new(program);
        command.env_clear().current_dir(self.path("")).stdin(Stdio::null());
        let (stand_ins, usual) = (self.root.join("bin"), std::env::var("PATH").unwrap());
        command.env("PATH", format!("{}:{folder}:{usual}", stand_ins.display()));
        command.env("HOME", self.root.join("user")).env("HEELER_HOME", self.files().state);
        command.env("TMPDIR", self.tmp()).env("LANG", "C.UTF-8").env("TZ", "UTC");
        if self.in_sandbox {
            command.envs(std::env::vars_os().filter(|(name, _)| name != "PATH"));
        }
        command
    }

    /// `line` is split as a shell would split it, and nothing in it is expanded.
    pub fn command(&self, line: &str) -> Command {
        let mut command = self.program(binary().to_str().unwrap());
        command.args(shlex::split(line).expect("quotes are closed"));
        command
    }

    pub fn spawn(&self, line: &str) -> Running {
        Running::start(self.command(line))
    }

    #[track_caller]
    pub fn heeler(&self, line: &str) -> Output {
        self.spawn(line).wait()
    }

    /// Of a command that succeeds.
    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        self.heeler(&format!("--json {line}")).exits(0).json()
    }

    /// The id of what `run --detach` or `start` began.
    #[track_caller]
    pub fn begin(&self, line: &str) -> String {
        id_of(&self.json(line))
    }

    /// The oldest open ask, once there is one.
    #[track_caller]
    pub fn next_ask(&self) -> Value {
        eventually("an ask is open", || self.json("asks") != json!([]));
        self.json("asks")[0].take()
    }

    /// Waits until a field of `heeler show ID` has this value.
    #[track_caller]
    pub fn await_field(&self, id: &str, field: &str, value: &str) {
        let shows = || self.json(&format!("show {id}"))[field] == value;
        eventually(&format!("{field} of {id} is {value}"), shows);
    }

    /// Every prompt that a fake agent has been sent, in order.
    pub fn prompts(&self) -> Vec<String> {
        let log = fs::read_to_string(self.root.join("agent/prompts.jsonl")).unwrap_or_default();
        let records = log.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        records.map(|record| record["text"].as_str().unwrap().to_owned()).collect()
    }

    /// How many prompts have held this text.
    pub fn times_asked(&self, text: &str) -> usize {
        self.prompts().iter().filter(|prompt| prompt.contains(text)).count()
    }

    /// Ends every process of the home at once, as a power cut does.
    pub fn reboot(&self) {
        // Stopped first, so that none sees another die. One may have started another just then.
        let mut stopped = Vec::new();
        eventually("every process is stopped", || {
            let processes = self.processes();
            processes.iter().for_each(|pid| signal(*pid, Signal::STOP));
            std::mem::replace(&mut stopped, processes) == stopped
        });
        stopped.iter().for_each(|pid| signal(*pid, Signal::KILL));
        eventually("every process is gone", || self.processes().is_empty());
    }

    /// Only the daemon is left, and any shell that stands by for it.
    #[track_caller]
    pub fn await_no_agents(&self) {
        eventually("no keeper or agent is left", || {
            let (all, standby) = (self.processes(), self.standby());
            all.iter().filter(|pid| !standby.contains(pid)).count() <= 1
        });
    }

    #[track_caller]
    pub fn await_prompts(&self, count: usize) {
        eventually(&format!("{count} prompts are sent"), || self.prompts().len() >= count);
    }

    pub fn daemon(&self) -> Option<u32> {
        let status = self.heeler("daemon status --json");
        (status.code == Some(0)).then(|| status.json()["pid"].as_u64().unwrap() as u32)
    }

    #[track_caller]
    pub fn kill_daemon(&self) {
        let pid = self.daemon().expect("a daemon runs");
        signal(pid, Signal::KILL);
        eventually("the daemon is gone", || !is_alive(pid));
    }

    /// The live processes that name a file of this test: daemons, keepers and agents.
    pub fn processes(&self) -> Vec<u32> {
        process::naming(self.root.to_str().unwrap())
    }

    /// The shell that would start the next daemon, if there is one.
    fn standby(&self) -> Vec<u32> {
        process::naming(&format!(r#"exec "$@" {}"#, self.files().private().display()))
    }

    pub fn await_standby(&self) {
        eventually("a shell stands by", || !self.standby().is_empty());
    }
}

impl Drop for Home {
    fn drop(&mut self) {
        self.command("daemon stop").output().ok();
        if std::thread::panicking() {
            eprintln!(
                "daemon log:\n{}",
                fs::read_to_string(self.files().log()).unwrap_or_default()
            );
        }
    }
}

/// The one that was built with the tests, unless a benchmark is to measure another.
pub fn binary() -> PathBuf {
    std::env::var_os("HEELER").map_or(HEELER.into(), PathBuf::from)
}

pub fn id_of(view: &Value) -> String {
    view["id"].as_str().expect("it has an id").into()
}

//! A NATS server, runners, and a network that can be cut.

use std::fs;
use std::net::TcpStream;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use crate::harness::{Home, Running, binary, eventually};

/// Every runner has it as `API_TOKEN`.
const SECRET: &str = "a1b2c3d4e5f6g7h8";

pub struct Nats {
    server: Option<Running>,
    pub folder: TempDir,
    pub port: u16,
    config: String,
}

impl Nats {
    pub fn start() -> Self {
        Self::with("host: 127.0.0.1", tempfile::tempdir().unwrap())
    }

    /// Paths in the config start at the folder.
    pub fn with(config: &str, folder: TempDir) -> Self {
        let mut nats = Self { server: None, folder, port: 0, config: config.into() };
        nats.launch("-1");
        eventually("nats-server names its port", || {
            nats.port = nats.named_port().unwrap_or(0);
            nats.port != 0
        });
        nats
    }

    fn launch(&mut self, port: &str) {
        fs::write(self.folder.path().join("nats.conf"), &self.config).unwrap();
        let mut command = Command::new("nats-server");
        command
            .env("PATH", std::env::var("PATH").unwrap() + ":/usr/sbin")
            .current_dir(&self.folder);
        command.args(["--config", "nats.conf", "--jetstream", "--store_dir", "store"]);
        command.args(["--port", port, "--ports_file_dir", ".", "--log", "log"]);
        self.server = Some(Running::start(command));
    }

    fn named_port(&self) -> Option<u16> {
        let name = format!("nats-server_{}.ports", self.server.as_ref()?.pid());
        let ports: Value =
            serde_json::from_slice(&fs::read(self.folder.path().join(name)).ok()?).ok()?;
        ports["nats"][0].as_str()?.rsplit(':').next()?.parse().ok()
    }

    pub fn kill(&mut self) {
        self.server = None;
    }

    /// On the same port, which only a network of the test's own keeps free.
    pub fn start_again(&mut self) {
        self.launch(&self.port.to_string());
        eventually("nats-server listens", || TcpStream::connect(("127.0.0.1", self.port)).is_ok());
    }

    pub fn url(&self) -> String {
        format!("nats://127.0.0.1:{}", self.port)
    }

    /// `more` goes on with `[cluster]`.
    pub fn join(&self, home: Home, more: &str) -> Home {
        home.configure(&format!("[cluster]\nnats = '{}'\n{more}", self.url()));
        home
    }

    pub fn runner(&self, name: &str, more: &str) -> Runner {
        Runner::start(self.join(Home::new(), more), name)
    }
}

pub struct Runner {
    pub process: Running,
    pub home: Home,
}

impl Runner {
    /// Returns once it is connected. It has 4 slots, unless its config says otherwise.
    pub fn start(home: Home, name: &str) -> Self {
        Self::start_as(home.command(""), home, name)
    }

    fn start_as(mut heeler: Command, home: Home, name: &str) -> Self {
        home.configure("[limits]\nmachine_concurrency = 4");
        heeler.args(["runner", "--name", name]).env("WHOSE", name).env("API_TOKEN", SECRET);
        let process = Running::start(heeler);
        process.await_text("slots for");
        Self { process, home }
    }
}

/// A network namespace beside the test's own, and the cable between them.
pub struct Island(Running);

impl Island {
    /// The test's end of the cable.
    pub const SHORE: &str = "10.7.0.1";

    pub fn new(home: &Home) -> Self {
        let mut holder = home.program("unshare");
        holder.args(["--net", "sh", "-c", "echo ready; exec sleep 600"]);
        let holder = Running::start(holder);
        holder.await_text("ready");
        let (pid, shore) = (holder.pid(), Self::SHORE);
        home.sh(&format!(
            "ip link add name shore type veth peer name island netns {pid} &&
             ip address add {shore}/24 dev shore && ip link set shore up &&
             nsenter -n -t {pid} sh -c 'ip address add 10.7.0.2/24 dev island && ip link set island up'"
        ));
        Self(holder)
    }

    pub fn runner(&self, nats: &Nats, home: Home, name: &str) -> Runner {
        home.configure(&format!("[cluster]\nnats = 'nats://{}:{}'", Self::SHORE, nats.port));
        let mut heeler = home.program("nsenter");
        heeler.args(["-n", "-t", &self.0.pid().to_string()]).arg(binary());
        Runner::start_as(heeler, home, name)
    }

    pub fn set_cable(&self, home: &Home, state: &str) {
        home.sh(&format!("ip link set shore {state}"));
    }
}

impl Home {
    pub fn requests(&self, run: &str) -> Vec<Value> {
        serde_json::from_value(self.json(&format!("show {run}"))["requests"].take()).unwrap()
    }

    /// As `heeler runners` lists it; null if it does not.
    pub fn runner(&self, name: &str) -> Value {
        let runners: Vec<Value> = serde_json::from_value(self.json("runners")).unwrap();
        runners.into_iter().find(|runner| runner["name"] == name).unwrap_or_default()
    }

    #[track_caller]
    pub fn await_reason(&self, run: &str, text: &str) {
        let reason = || self.json(&format!("show {run}"))["reason"].take();
        eventually(&format!("the reason is {text:?}"), || {
            reason().as_str().is_some_and(|reason| reason.contains(text))
        });
    }

    /// A step for the fake agent, which waits until this home has the file.
    pub fn until(&self, file: &str) -> String {
        format!("UNTIL {}", self.path(file).display())
    }
}

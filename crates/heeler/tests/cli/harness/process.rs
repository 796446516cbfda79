//! Commands under way, and what they left.

use std::io::Read;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use super::eventually;

#[derive(Debug)]
pub struct Output {
    /// `None` after a signal.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{self:#?}");
        self
    }

    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "no {text:?} on standard output: {self:#?}");
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "no {text:?} on standard error: {self:#?}");
        self
    }

    /// All of standard output is one value.
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }
}

/// Killed when dropped.
pub struct Running {
    child: Child,
    stdout: Pipe,
    stderr: Pipe,
}

struct Pipe {
    bytes: Arc<Mutex<Vec<u8>>>,
    reader: JoinHandle<()>,
}

impl Running {
    pub fn start(mut command: Command) -> Self {
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let stdout = Pipe::read(child.stdout.take().unwrap());
        let stderr = Pipe::read(child.stderr.take().unwrap());
        Self { child, stdout, stderr }
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    pub fn signal(&self, which: Signal) {
        signal(self.child.id(), which);
    }

    /// On either stream.
    #[track_caller]
    pub fn await_text(&self, text: &str) {
        let shown = || self.stdout.text().contains(text) || self.stderr.text().contains(text);
        eventually(&format!("the command prints {text:?}"), shown);
    }

    /// Also waits for both pipes to close, so a process that keeps one open fails the test.
    #[track_caller]
    pub fn wait(mut self) -> Output {
        eventually("the command ends and its pipes close", || {
            let closed = self.stdout.reader.is_finished() && self.stderr.reader.is_finished();
            closed && self.child.try_wait().unwrap().is_some()
        });
        let code = self.child.wait().unwrap().code();
        Output { code, stdout: self.stdout.text(), stderr: self.stderr.text() }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
        if std::thread::panicking() {
            eprintln!("stdout:\n{}\nstderr:\n{}", self.stdout.text(), self.stderr.text());
        }
    }
}

impl Pipe {
    fn read(mut stream: impl Read + Send + 'static) -> Self {
        let bytes = Arc::new(Mutex::new(Vec::new()));
        let shared = bytes.clone();
        let reader = std::thread::spawn(move || {
            let mut chunk = [0; 8192];
            while let Ok(length @ 1..) = stream.read(&mut chunk) {
                shared.lock().unwrap().extend(&chunk[..length]);
            }
        });
        Self { bytes, reader }
    }

    fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes.lock().unwrap()).into()
    }
}

/// Only for a process that the test has started, itself or through heeler.
pub fn signal(pid: u32, signal: Signal) {
    let sent = kill_process(Pid::from_raw(pid as i32).unwrap(), signal);
    assert!(matches!(sent, Ok(()) | Err(rustix::io::Errno::SRCH)), "{sent:?}");
}

/// A zombie is not.
pub fn is_alive(pid: u32) -> bool {
    living().iter().any(|(it, _)| *it == pid)
}

pub(super) fn naming(text: &str) -> Vec<u32> {
    living().into_iter().filter(|(_, line)| line.contains(text)).map(|(pid, _)| pid).collect()
}

fn living() -> Vec<(u32, String)> {
    let listing =
        Command::new("ps").args(["-A", "-ww", "-o", "pid=,stat=,args="]).output().unwrap();
    let process = |line: &str| {
        let (pid, rest) = line.trim_start().split_once(' ')?;
        (!rest.trim_start().starts_with('Z')).then(|| (pid.parse().unwrap(), rest.to_owned()))
    };
    String::from_utf8_lossy(&listing.stdout).lines().filter_map(process).collect()
}

//! Commands under keepers: a script's `exec()`, and the set-up of a worktree.
//!
//! The keeper's child is `heeler keeper-shell`, which takes one [`Exec`] as a line of JSON and answers
//! with one [`ExecResult`]. So the time-out and the result depend on no daemon.

mod adapter;
mod capture;

use std::io::{self, BufRead};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitCode, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use heeler_core::exec::{Exec, ExecResult};
use rustix::process::{Pid, Signal, kill_process_group};

pub(crate) use adapter::{Shell, launch};
use capture::Capture;

/// The first line that the shell says.
const READY: &str = "ready";

/// For the rest of the output, which a process left in the background could hold back for ever.
const LAST_WORDS: Duration = Duration::from_secs(1);

/// All of `heeler keeper-shell`. It stays until its keeper ends it, with all that the command left.
pub fn main() -> ExitCode {
    println!("{READY}");
    for line in io::stdin().lock().lines().map_while(Result::ok) {
        let result = serde_json::from_str(&line).map_err(io::Error::from).and_then(run);
        let result = result.unwrap_or_else(|error| ExecResult {
            exit_code: 126,
            stderr: format!("heeler cannot run the command: {error}"),
            ..ExecResult::default()
        });
        println!("{}", serde_json::to_string(&result).expect("results are JSON"));
    }
    ExitCode::SUCCESS
}

fn run(Exec { command, timeout }: Exec) -> io::Result<ExecResult> {
    let (output, errors) = (io::pipe()?, io::pipe()?);
    let mut child = Command::new("/bin/sh")
        .args(["-c", "--", &command])
        .stdin(Stdio::null())
        .stdout(output.1)
        .stderr(errors.1)
        .process_group(0)
        .spawn()?;
    let (stdout, stderr) = (Capture::start(output.0), Capture::start(errors.0));
    let (group, (exited, exit)) = (Pid::from_child(&child), mpsc::channel());
    thread::spawn(move || exited.send(child.wait()));
    let in_time = exit.recv_timeout(timeout.into()).ok();
    // It fails if nothing is left of the group.
    kill_process_group(group, Signal::KILL).ok();
    let timed_out = in_time.is_none();
    let status = in_time.map_or_else(|| exit.recv().map_err(io::Error::other), Ok)??;
    Ok(ExecResult {
        ok: status.success() && !timed_out,
        exit_code: status.code().unwrap_or(128 + status.signal().unwrap_or_default()),
        stdout: stdout.finish(LAST_WORDS),
        stderr: stderr.finish(LAST_WORDS),
        timed_out,
    })
}

//! The agent's process and its three pipes, none of which may block the keeper.

use std::io::{self, PipeReader, PipeWriter, Read};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use rustix::event::{PollFd, PollFlags};

use super::Job;
use super::frame::{Buffer, CHUNK, Kind, is_passing};
use super::spool::Writer;
use crate::os::{self, Mark};

const LINE_LIMIT_MIB: usize = 64;
/// Keeps an endless stream from filling the disk, also while no daemon watches.
const OUTPUT_LIMIT_GIB: u64 = 2;
const STDERR_TAIL: usize = 4096;
/// More than a pipe can hold.
const PIPE_CHUNKS: usize = (2 << 20) / CHUNK;

pub struct Agent {
    pub pid: u32,
    stdin: Option<PipeWriter>,
    stdout: Option<PipeReader>,
    stderr: Option<PipeReader>,
    unwritten: Buffer,
    /// The line that has not ended yet.
    line: Vec<u8>,
    printed: u64,
    stderr_tail: Vec<u8>,
}

impl Agent {
    pub fn start(job: &Job, mark: Option<Mark>) -> io::Result<Self> {
        // Not every system allows a shield, and the docs say which.
        let shielded =
            job.shield.clone().and_then(|files| Self::spawn(job, mark, Some(files)).ok());
        shielded.map_or_else(|| Self::spawn(job, mark, None), Ok)
    }

    fn spawn(job: &Job, mark: Option<Mark>, shield: Option<PathBuf>) -> io::Result<Self> {
        let (program, arguments) = job.command.split_first().ok_or(io::ErrorKind::InvalidInput)?;
        let (input, output, errors) = (io::pipe()?, io::pipe()?, io::pipe()?);
        rustix::io::ioctl_fionbio(&input.1, true)?;
        rustix::io::ioctl_fionbio(&output.0, true)?;
        rustix::io::ioctl_fionbio(&errors.0, true)?;
        let mut command = Command::new(program);
        command.args(arguments).env_clear().envs(&job.environment).current_dir(&job.directory);
        command.stdin(input.0).stdout(output.1).stderr(errors.1).process_group(0);
        if let Some(files) = shield {
            os::shield(&mut command, &job.home, files);
        }
        os::tether(&mut command, mark);
        Ok(Self {
            pid: command.spawn()?.id(),
            stdin: Some(input.1),
            stdout: Some(output.0),
            stderr: Some(errors.0),
            unwritten: Buffer::default(),
            line: Vec::new(),
            printed: 0,
            stderr_tail: Vec::new(),
        })
    }

    pub fn interests(&self) -> impl Iterator<Item = PollFd<'_>> {
        let stdin = self.stdin.iter().filter(|_| !self.unwritten.is_empty());
        let outputs = self.stdout.iter().chain(&self.stderr);
        let writable = stdin.map(|pipe| PollFd::new(pipe, PollFlags::OUT));
        writable.chain(outputs.map(|pipe| PollFd::new(pipe, PollFlags::IN)))
    }

    pub fn queue(&mut self, input: &[u8]) {
        if self.stdin.is_some() {
            self.unwritten.push_bytes(input);
        }
    }

    pub fn write(&mut self) {
        if let Some(Err(error)) = self.stdin.as_ref().map(|pipe| self.unwritten.flush(pipe))
            && !is_passing(&error)
        {
            self.close_input();
        }
    }

    pub fn close_input(&mut self) {
        (self.stdin, self.unwritten) = (None, Buffer::default());
    }

    /// Spools the lines that one read completes. An error says which limit the agent broke.
    pub fn read(&mut self, spool: &mut Writer) -> Result<(), String> {
        let mut chunk = [0; CHUNK];
        self.stderr_tail.extend_from_slice(read_some(&mut self.stderr, &mut chunk));
        self.stderr_tail.drain(..self.stderr_tail.len().saturating_sub(STDERR_TAIL));

        let output = read_some(&mut self.stdout, &mut chunk);
        self.printed += output.len() as u64;
        for part in output.split_inclusive(|&byte| byte == b'\n') {
            self.line.extend_from_slice(part);
            if part.ends_with(b"\n") {
                self.spool_line(spool);
            }
        }
        let excess = if self.line.len() > LINE_LIMIT_MIB << 20 {
            format!("a line of more than {LINE_LIMIT_MIB} MiB")
        } else if self.printed > OUTPUT_LIMIT_GIB << 30 {
            format!("more than {OUTPUT_LIMIT_GIB} GiB")
        } else {
            return Ok(());
        };
        (self.stdout, self.line, self.printed) = (None, Vec::new(), 0);
        Err(format!("printed {excess}, which is over heeler's limit"))
    }

    fn spool_line(&mut self, spool: &mut Writer) {
        let line = std::mem::take(&mut self.line);
        if !line.trim_ascii().is_empty() {
            spool.append(Kind::Line, line.trim_ascii_end());
        }
    }

    /// Spools what the ended tree left in the pipes, and gives the tail of its standard error.
    pub fn drain(mut self, spool: &mut Writer) -> String {
        for _ in 0..PIPE_CHUNKS {
            // The exit that follows is cause enough.
            self.read(spool).ok();
        }
        self.spool_line(spool);
        String::from_utf8_lossy(&self.stderr_tail).into_owned()
    }
}

/// Closes the pipe at its end.
fn read_some<'a>(pipe: &mut Option<PipeReader>, chunk: &'a mut [u8]) -> &'a [u8] {
    match pipe.as_mut().map(|pipe| pipe.read(chunk)) {
        Some(Ok(count @ 1..)) => return &chunk[..count],
        Some(Err(error)) if is_passing(&error) => {}
        _ => *pipe = None,
    }
    &[]
}

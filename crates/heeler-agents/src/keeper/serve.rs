//! The keeper's one loop.

use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use heeler_home::Home;
use rustix::event::{PollFd, PollFlags, Timespec};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGTERM, SIGXFSZ};

use super::agent::Agent;
use super::frame::{Buffer, FAREWELL, Frame, Kind, NO_ROOM, READ_ON, is_passing};
use super::spool::Writer;
use super::tree::Tree;
use super::{Ending, Exit, Folder, Job, Revival};
use crate::os;

/// How soon to try again for a daemon, or for room on the disk.
const RETRY: Duration = Duration::from_millis(250);

struct Keeper {
    folder: Folder,
    home: Home,
    heeler: PathBuf,
    is_tethered: bool,
    listener: UnixListener,
    /// Served to its end before the next is accepted, so a new daemon finds all the old one sent.
    daemon: Option<UnixStream>,
    frames: Buffer,
    last_input: u64,
    spool: Writer,
    agent: Option<Agent>,
    tree: Tree,
    /// Only while the daemon cannot be heard. Otherwise that watches the home for all keepers.
    next_round: Instant,
    is_ending: Arc<AtomicBool>,
    /// Readable after a signal.
    signals: UnixStream,
}

pub fn serve(folder: Folder) -> io::Result<()> {
    let listener = UnixListener::from(io::stdin().as_fd().try_clone_to_owned()?);
    // The daemon connected before it started this process.
    let (daemon, _) = listener.accept()?;
    rustix::process::setsid()?;
    os::adopt_orphans()?;
    let mut keeper = Keeper::start(folder, listener, daemon)?;
    while !keeper.is_ending.load(Ordering::Relaxed) {
        keeper.step();
    }
    keeper.agent.iter_mut().for_each(Agent::close_input);
    if keeper.tree.end() {
        keeper.say(FAREWELL);
    }
    Ok(())
}

impl Keeper {
    fn start(folder: Folder, listener: UnixListener, daemon: UnixStream) -> io::Result<Self> {
        let mut frames = Buffer::default();
        let job: Job = loop {
            if let Some(frame) = frames.pop() {
                break serde_json::from_slice(&frame.body)?;
            } else if frames.fill(&daemon)? == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
        };
        listener.set_nonblocking(true)?;
        daemon.set_nonblocking(true)?;
        let is_ending = Arc::default();
        let signals = catch_signals(&is_ending)?;
        let mut spool = Writer::open(folder.spool())?;
        let agent = Agent::start(&job, folder.tag()?.mark).inspect_err(|error| {
            let (program, directory) = (job.command.first(), job.directory.display());
            let program = program.map_or("", String::as_str);
            let cause = format!("could not be started as `{program}` in {directory}: {error}");
            let exit = Exit { ending: Ending::NeverStarted(cause), stderr: String::new() };
            spool.append_json(Kind::Exit, &exit);
        });
        Ok(Self {
            folder,
            tree: Tree::new(job.home.clone(), agent.as_ref().ok().map(|agent| agent.pid)),
            home: job.home,
            heeler: job.heeler,
            is_tethered: job.tethered,
            listener,
            daemon: Some(daemon),
            frames,
            last_input: 0,
            spool,
            agent: agent.ok(),
            next_round: Instant::now(),
            is_ending,
            signals,
        })
    }

    fn step(&mut self) {
        // Emptied before the reaping, so that an exit after it ends the wait below.
        while (&self.signals).read(&mut [0; 64]).is_ok_and(|count| count > 0) {}
        if let Some(status) = self.tree.reap() {
            let failed = || Ending::Exited(format!("ended ({status})"));
            self.finish(if status.success() { Ending::Quit } else { failed() });
        }
        // While the disk is full nothing is read, and nothing unspooled reaches the agent.
        if self.flush() {
            self.hear_daemon();
            if let Some(Err(excess)) = self.agent.as_mut().map(|it| it.read(&mut self.spool)) {
                self.finish(Ending::OverLimit(excess));
            }
            if self.flush() {
                self.agent.iter_mut().for_each(Agent::write);
            }
        }
        if !self.is_ending.load(Ordering::Relaxed) {
            self.wait();
            self.make_round();
        }
    }

    /// True if all is on disk.
    fn flush(&mut self) -> bool {
        if self.spool.is_behind() {
            self.spool.flush().ok();
            self.say(if self.spool.is_behind() { NO_ROOM } else { READ_ON });
        }
        !self.spool.is_behind()
    }

    /// If the socket is full, the daemon has words enough to wake it.
    fn say(&self, word: u8) {
        self.daemon.as_ref().map(|mut daemon| daemon.write(&[word]));
    }

    fn hear_daemon(&mut self) {
        match self.daemon.as_ref().map(|daemon| self.frames.fill(daemon)) {
            None => self.accept(),
            Some(Ok(1..)) => {}
            Some(Err(error)) if is_passing(&error) => {}
            Some(_) if self.is_tethered => self.is_ending.store(true, Ordering::Relaxed),
            Some(_) => (self.daemon, self.next_round) = (None, Instant::now() + RETRY),
        }
        while let Some(frame) = self.frames.pop() {
            self.obey(frame);
        }
    }

    fn accept(&mut self) {
        let Ok((stream, _)) = self.listener.accept() else { return };
        // Whoever is served can answer the agent's permission requests.
        let both = os::peer(&stream).zip(self.home.last_daemon());
        if both.is_none_or(|(peer, daemon)| peer == daemon) && stream.set_nonblocking(true).is_ok()
        {
            (self.daemon, self.frames) = (Some(stream), Buffer::default());
            self.say(READ_ON);
        }
    }

    fn obey(&mut self, Frame { kind, number, body }: Frame) {
        match kind {
            Kind::Note => self.spool.append(kind, &body),
            Kind::Input if number > self.last_input => {
                self.last_input = number;
                self.spool.append(kind, &body);
                self.agent.iter_mut().for_each(|agent| agent.queue(&body));
            }
            Kind::Census => {
                let census = self.tree.census(String::from_utf8_lossy(&body).into_owned());
                self.spool.append_json(kind, &census);
            }
            Kind::Stop => self.finish(Ending::Stopped),
            Kind::End => self.is_ending.store(true, Ordering::Relaxed),
            Kind::Input | Kind::Job | Kind::Line | Kind::Exit => {}
        }
    }

    /// The keeper itself stays until a daemon has read the exit.
    fn finish(&mut self, ending: Ending) {
        let Some(mut agent) = self.agent.take() else { return };
        agent.close_input();
        self.tree.end();
        let stderr = agent.drain(&mut self.spool);
        self.spool.append_json(Kind::Exit, &Exit { ending, stderr });
    }

    fn wait(&self) {
        let mut interests = vec![PollFd::new(&self.signals, PollFlags::IN)];
        let is_trying = self.daemon.is_none() || self.spool.is_behind();
        let timeout = Timespec::try_from(RETRY).ok().filter(|_| is_trying);
        if !self.spool.is_behind() {
            let socket = self.daemon.as_ref().map_or(self.listener.as_fd(), AsFd::as_fd);
            interests.push(PollFd::from_borrowed_fd(socket, PollFlags::IN));
            interests.extend(self.agent.iter().flat_map(Agent::interests));
        }
        // Every read and write that follows is safe to try, whatever ended the wait.
        rustix::event::poll(&mut interests, timeout.as_ref()).ok();
    }

    fn make_round(&mut self) {
        if Instant::now() < self.next_round || self.daemon.is_some() && !self.spool.is_behind() {
            return;
        }
        self.next_round = Instant::now() + RETRY;
        if self.folder.spool().try_exists().is_ok_and(|exists| !exists) {
            self.is_ending.store(true, Ordering::Relaxed);
        } else if self.daemon.is_none() && self.tree.daemon.is_none() {
            let revival = Revival::open(&self.home).ok();
            self.tree.daemon = revival.and_then(|it| it.try_once(&self.home, &self.heeler));
        }
    }
}

fn catch_signals(is_ending: &Arc<AtomicBool>) -> io::Result<UnixStream> {
    let (reader, writer) = UnixStream::pair()?;
    reader.set_nonblocking(true)?;
    for signal in [SIGTERM, SIGINT, SIGHUP] {
        signal_hook::flag::register(signal, Arc::clone(is_ending))?;
    }
    for signal in [SIGTERM, SIGINT, SIGHUP, SIGCHLD] {
        signal_hook::low_level::pipe::register(signal, writer.try_clone()?)?;
    }
    // A limit on file size then fails the write, as a full disk does.
    signal_hook::flag::register(SIGXFSZ, Arc::default())?;
    Ok(reader)
}

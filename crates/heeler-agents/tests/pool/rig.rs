//! A home with a pool in it, which a test can drop and start again as a daemon's crash would.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Duration;

use heeler_agents::Pool;
use heeler_core::agent::*;
use heeler_core::authority::Mode;
use heeler_core::id::{Owner, RequestId, RunId, SessionId, Stem};
use heeler_home::{DaemonLock, Home};
use heeler_testkit::eventually;
use rustix::process::{Pid, Signal};
use tempfile::TempDir;
use tokio::runtime::{Builder, Handle};
use tokio::sync::oneshot;

/// Runs until the test calls [`Rig::release`].
pub const HELD: &str = "until [ -e $NOTES/go ]; do sleep 0.02; done";

pub struct Rig {
    pub home: Home,
    /// For the attempts that are opened next.
    pub spec: Spec,
    pub notes: PathBuf,
    pub lock: Option<DaemonLock>,
    daemon: Option<Daemon>,
    _root: TempDir,
}

/// A pool on a runtime of its own.
pub struct Daemon {
    pub pool: Pool,
    pub held: Vec<Attempt>,
    reports: Arc<Mutex<Vec<Report>>>,
    runtime: Handle,
    thread: (oneshot::Sender<()>, JoinHandle<()>),
}

impl Daemon {
    pub fn start(home: &Home) -> Self {
        let runtime = Builder::new_current_thread().enable_all().build().unwrap();
        let reports = Arc::<Mutex<Vec<Report>>>::default();
        let sink = Arc::clone(&reports);
        let report = move |report| sink.lock().unwrap().push(report);
        let start = Pool::start(home.clone(), std::env::current_exe().unwrap(), report);
        let (pool, held) = runtime.block_on(start).unwrap();
        let (stop, stopped) = oneshot::channel();
        let handle = runtime.handle().clone();
        let thread = std::thread::spawn(move || runtime.block_on(stopped).unwrap_or_default());
        Self { pool, held, reports, runtime: handle, thread: (stop, thread) }
    }

    pub fn finish(&self, work: impl Future<Output = ()>) {
        self.runtime.block_on(work);
    }

    /// Moves the pool's clock, and no other.
    pub fn skip(&self, time: Duration) {
        let skip = self.runtime.spawn(async move {
            tokio::time::pause();
            tokio::time::advance(time).await;
            tokio::time::resume();
        });
        self.runtime.block_on(skip).unwrap();
    }

    pub fn reports(&self, attempt: Attempt) -> Vec<Report> {
        self.reports.lock().unwrap().iter().filter(|it| it.attempt == attempt).cloned().collect()
    }

    pub fn events(&self, attempt: Attempt) -> Vec<SessionEvent> {
        self.reports(attempt).into_iter().flat_map(|report| report.events).collect()
    }

    #[track_caller]
    pub fn wait_for<T>(&self, attempt: Attempt, pick: impl Fn(SessionEvent) -> Option<T>) -> T {
        let find = || self.events(attempt).into_iter().find_map(&pick);
        eventually("the event is reported", || find().is_some());
        find().unwrap()
    }

    #[track_caller]
    pub fn outcome(&self, attempt: Attempt) -> Result<String, Failure> {
        self.wait_for(attempt, |event| match event {
            SessionEvent::TurnEnded { outcome: TurnOutcome::Said(text), .. } => {
                Some(Ok(text.to_string()))
            }
            SessionEvent::TurnEnded { outcome: TurnOutcome::Failed(failure), .. }
            | SessionEvent::Broke(failure) => Some(Err(failure)),
            _ => None,
        })
    }

    pub fn close(&self, attempt: Attempt) {
        self.pool.order(attempt, Order::Close);
        self.wait_for(attempt, |event| (event == SessionEvent::Closed).then_some(()));
    }
}

impl Rig {
    /// With an agent that shares its process between attempts, or does not.
    pub fn new(shared: bool) -> Self {
        let root = tempfile::tempdir().unwrap();
        let folder = |name| root.path().canonicalize().unwrap().join(name);
        let (home, notes, directory) = (Home::at(&folder("home")), folder("notes"), folder("work"));
        home.create().unwrap();
        [&notes, &directory].iter().for_each(|path| fs::create_dir(path).unwrap());
        let environment = [("PATH", std::env::var("PATH").unwrap()), ("NOTES", text(&notes))];
        let environment = environment.map(|(name, value)| (name.to_owned(), value)).into();
        for run in [1, 2] {
            home.save_environment(owner(run), &environment).unwrap();
        }
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/pool/agent.mjs");
        let agent = Agent {
            name: "scripted".into(),
            protocol: Protocol::Acp,
            command: vec!["node".into(), script.into()],
            shared,
            models: [].into(),
        };
        let spec = Spec::new(agent, directory, Mode::Full);
        let (lock, daemon) = (home.lock().unwrap(), Some(Daemon::start(&home)));
        Self { home, spec, notes, lock, daemon, _root: root }
    }

    /// With a shell script where the agent should be.
    pub fn with_script(script: &str) -> Self {
        let mut rig = Self::new(false);
        rig.spec.agent.command = ["sh", "-c", script].map(String::from).into();
        rig
    }

    pub fn crash(&mut self) {
        let (stop, thread) = self.daemon.take().unwrap().thread;
        drop(stop);
        thread.join().unwrap();
    }

    pub fn restart(&mut self) {
        self.daemon = Some(Daemon::start(&self.home));
    }

    pub fn open(&self, attempt: Attempt, prompt: &str) -> Attempt {
        self.pool.order(attempt, Order::Open(Arc::new(self.spec.clone())));
        self.pool.order(attempt, Order::Prompt { turn: 1, text: prompt.into() });
        attempt
    }

    /// Opens a request of run 1, and gives its answer.
    #[track_caller]
    pub fn answer(&self, number: u32, prompt: &str) -> String {
        self.outcome(self.open(request(number), prompt)).unwrap()
    }

    /// Opens a request that holds until [`Self::release`], and gives its processes.
    pub fn hold(&self, attempt: Attempt) -> Held {
        let name = format!("held-{}", attempt.session);
        let note = format!("echo $KEEPER $AGENT $$ > $NOTES/{name}");
        self.open(attempt, &format!("run {note}; {HELD}; echo released"));
        let [keeper, agent, command] = self.pids(&name)[..] else { panic!("three pids") };
        Held { keeper, agent, command }
    }

    pub fn release(&self) {
        fs::write(self.notes.join("go"), "").unwrap();
    }

    pub fn note(&self, name: &str) -> String {
        fs::read_to_string(self.notes.join(name)).unwrap_or_default()
    }

    /// Waits for a note that lists them.
    pub fn pids(&self, name: &str) -> Vec<u32> {
        eventually("the pids are noted", || self.note(name).ends_with('\n'));
        self.note(name).split_whitespace().map(|pid| pid.parse().unwrap()).collect()
    }

    pub fn spools(&self) -> Vec<PathBuf> {
        let folders = fs::read_dir(self.home.keepers()).unwrap();
        folders.map(|folder| folder.unwrap().path().join("spool")).collect()
    }

    pub fn wait_for_spool(&self, text: &str) {
        let has_it = |path| String::from_utf8_lossy(&fs::read(path).unwrap()).contains(text);
        eventually("it is spooled", || self.spools().into_iter().any(has_it));
    }
}

impl std::ops::Deref for Rig {
    type Target = Daemon;

    fn deref(&self) -> &Daemon {
        self.daemon.as_ref().expect("the pool runs")
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        self.daemon.iter().for_each(|daemon| daemon.finish(daemon.pool.end_all()));
    }
}

#[derive(Clone, Copy)]
pub struct Held {
    pub keeper: u32,
    pub agent: u32,
    pub command: u32,
}

impl Held {
    pub fn is_gone(self) -> bool {
        let is_gone = !is_running(self.agent) && !is_running(self.command);
        // A keeper hangs up a moment before it exits.
        eventually("the keeper is gone too", || !is_gone || !is_running(self.keeper));
        is_gone
    }
}

pub fn owner(run: u64) -> Owner {
    Owner::Run(RunId(Stem::new(run)))
}

pub fn request(number: u32) -> Attempt {
    request_of(1, number)
}

pub fn request_of(run: u64, number: u32) -> Attempt {
    let request = RequestId { run: RunId(Stem::new(run)), number };
    Attempt { session: SessionId::Request(request), number: 1 }
}

pub fn is_running(pid: u32) -> bool {
    fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

pub fn pid(number: u32) -> Pid {
    Pid::from_raw(number.try_into().unwrap()).unwrap()
}

pub fn signal(process: u32, signal: Signal) {
    rustix::process::kill_process(pid(process), signal).unwrap();
}

fn text(path: &Path) -> String {
    path.to_str().unwrap().to_owned()
}

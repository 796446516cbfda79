//! Joins an adapter to a real agent's process, with no keeper or pool between them.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::time::SystemTime;
use std::{env, fs, thread};

use heeler_agents::adapter::{self, Adapter, FILES, Launch, Outbox, Surroundings};
use heeler_core::agent::*;
use heeler_core::authority::Mode;
use heeler_core::id::{SessionId, Stem};
use heeler_core::time::Time;
use heeler_core::usage::Usage;
use heeler_testkit::PATIENCE;
use tempfile::TempDir;

/// Stands in for heeler's own store and config.
pub const PRIVATE: &str = "/tmp/heeler-home";

/// A fresh conversation with the installed agent `name`, in the working directory.
pub fn spec(name: &str, mode: Mode) -> Spec {
    let (protocol, arguments): (_, &[&str]) = match name {
        "claude" => (Protocol::Claude, &[]),
        "codex" => (Protocol::Codex, &[]),
        "opencode" => (Protocol::Acp, &["acp"]),
        _ => (Protocol::Acp, &["--acp"]),
    };
    let command = [name].iter().chain(arguments).map(ToString::to_string).collect();
    let models = BTreeMap::new();
    let agent = Agent { name: name.to_owned(), protocol, command, shared: false, models };
    Spec::new(agent, env::current_dir().unwrap(), mode)
}

pub fn launch(spec: &Spec) -> Result<Launch, String> {
    let environment = env::vars().collect();
    adapter::launch(spec, &Surroundings { environment: &environment, private: &[PRIVATE.as_ref()] })
}

pub fn said(text: &str) -> TurnOutcome {
    TurnOutcome::Said(text.into())
}

enum Record {
    Order(Attempt, Order),
    Line(String, Time),
}

impl Record {
    fn feed(&self, adapter: &mut dyn Adapter, out: &mut Outbox) {
        match self {
            Self::Order(attempt, order) => adapter.handle_order(*attempt, order, out),
            Self::Line(line, at) => adapter.handle_line(line, *at, out).expect(line),
        }
    }
}

/// One process. When dropped, it checks that a replay of its spool gives the same output.
pub struct Driver {
    pub adapter: Box<dyn Adapter>,
    launch: Launch,
    child: Child,
    lines: Receiver<String>,
    spool: Vec<Record>,
    out: Outbox,
    attempts: BTreeMap<Attempt, Progress>,
    _files: TempDir,
}

#[derive(Default)]
struct Progress {
    turn: u32,
    events_seen: usize,
}

impl Driver {
    /// Starts the process for `spec`, and opens no attempt.
    pub fn start(spec: &Spec) -> Self {
        let launch = launch(spec).unwrap();
        let files = tempfile::tempdir().unwrap();
        for (name, content) in &launch.files {
            fs::write(files.path().join(name), content).unwrap();
        }
        let placed = |text: &String| text.replace(FILES, files.path().to_str().unwrap());
        let mut command = Command::new(&launch.command[0]);
        command.args(launch.command[1..].iter().map(placed)).current_dir(&spec.directory);
        for (name, value) in &launch.variables {
            match value {
                Some(value) => command.env(name, placed(value)),
                None => command.env_remove(name),
            };
        }
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(child.stdout.take().unwrap());
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || {
            output.lines().map_while(Result::ok).try_for_each(|it| sender.send(it))
        });
        Self {
            adapter: adapter::adapter(&launch),
            launch,
            child,
            lines,
            spool: Vec::new(),
            out: Outbox::default(),
            attempts: BTreeMap::new(),
            _files: files,
        }
    }

    /// Starts the process for `spec`, and opens an attempt in it.
    pub fn opened(spec: &Spec) -> (Self, Attempt) {
        let mut driver = Self::start(spec);
        let attempt = driver.open(spec);
        (driver, attempt)
    }

    pub fn open(&mut self, spec: &Spec) -> Attempt {
        assert_eq!(launch(spec).as_ref(), Ok(&self.launch), "it needs another process");
        let session = SessionId::Background(Stem::new(self.attempts.len() as u64));
        let attempt = Attempt { session, number: 1 };
        self.attempts.insert(attempt, Progress::default());
        self.order(attempt, Order::Open(Arc::new(spec.clone())));
        attempt
    }

    pub fn order(&mut self, attempt: Attempt, order: Order) {
        self.handle(Record::Order(attempt, order));
    }

    pub fn prompt(&mut self, attempt: Attempt, text: &str) {
        let turn = &mut self.progress(attempt).turn;
        *turn += 1;
        let turn = *turn;
        self.order(attempt, Order::Prompt { turn, text: text.into() });
    }

    pub fn interrupt(&mut self, attempt: Attempt) {
        let turn = self.progress(attempt).turn;
        self.order(attempt, Order::Interrupt { turn });
    }

    pub fn close(&mut self, attempt: Attempt) {
        self.order(attempt, Order::Close);
        self.until(attempt, |event| (event == SessionEvent::Closed).then_some(()));
    }

    /// Goes through the attempt's new events, until `wanted` makes something of one.
    #[track_caller]
    pub fn until<T>(
        &mut self,
        attempt: Attempt,
        mut wanted: impl FnMut(SessionEvent) -> Option<T>,
    ) -> T {
        loop {
            let seen = self.progress(attempt).events_seen;
            let Some(event) = self.events(attempt).nth(seen).cloned() else {
                let line = self.lines.recv_timeout(PATIENCE).expect("the agent says more");
                self.handle(Record::Line(line, SystemTime::now().into()));
                continue;
            };
            self.progress(attempt).events_seen += 1;
            if let Some(found) = wanted(event) {
                return found;
            }
        }
    }

    /// Waits for the turn's end, and meets each permission request with `decision`.
    #[track_caller]
    pub fn finish(&mut self, attempt: Attempt, decision: Decision) -> TurnOutcome {
        loop {
            match self.until(attempt, Some) {
                SessionEvent::Permission(Permission { call, .. }) => {
                    self.order(attempt, Order::Decide { call, decision: decision.clone() });
                }
                SessionEvent::TurnEnded { turn, outcome } => {
                    assert_eq!(turn, self.progress(attempt).turn);
                    return outcome;
                }
                SessionEvent::Broke(failure) => return TurnOutcome::Failed(failure),
                _ => {}
            }
        }
    }

    /// A whole turn in which every permission is denied.
    #[track_caller]
    pub fn turn(&mut self, attempt: Attempt, text: &str) -> TurnOutcome {
        self.prompt(attempt, text);
        self.finish(attempt, Decision::Deny("not now".to_owned()))
    }

    /// All of the attempt's events so far.
    pub fn events(&self, attempt: Attempt) -> impl Iterator<Item = &SessionEvent> {
        self.out.events.iter().filter(move |(of, _)| *of == attempt).map(|(_, event)| event)
    }

    pub fn permissions(&self, attempt: Attempt) -> Vec<Permission> {
        let asked = self.events(attempt).filter_map(|event| match event {
            SessionEvent::Permission(permission) => Some(permission.clone()),
            _ => None,
        });
        asked.collect()
    }

    pub fn usage(&self, attempt: Attempt) -> Usage {
        self.latest(attempt, |event| match event {
            SessionEvent::Usage(usage) => Some(*usage),
            _ => None,
        })
    }

    /// The vendor's id for the conversation, and its model.
    pub fn conversation(&self, attempt: Attempt) -> (String, Option<String>) {
        self.latest(attempt, |event| match event {
            SessionEvent::Opened { vendor_id, model } => Some((vendor_id.clone(), model.clone())),
            _ => None,
        })
    }

    fn latest<T>(&self, attempt: Attempt, wanted: impl Fn(&SessionEvent) -> Option<T>) -> T {
        self.events(attempt).filter_map(wanted).last().expect("such an event")
    }

    fn progress(&mut self, attempt: Attempt) -> &mut Progress {
        self.attempts.get_mut(&attempt).expect("an opened attempt")
    }

    fn handle(&mut self, record: Record) {
        if let Record::Line(line, _) = &record {
            println!("< {line:.600}");
        }
        let sent = self.out.lines.len();
        record.feed(self.adapter.as_mut(), &mut self.out);
        self.spool.push(record);
        for line in &self.out.lines[sent..] {
            println!("> {line:.600}");
            // As with a keeper, an agent that has exited still has its output read.
            writeln!(self.child.stdin.as_ref().unwrap(), "{line}").ok();
        }
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
        if thread::panicking() {
            return;
        }
        let (mut fresh, mut again) = (adapter::adapter(&self.launch), Outbox::default());
        for record in &self.spool {
            record.feed(fresh.as_mut(), &mut again);
        }
        assert_eq!(again.lines, self.out.lines, "a replay sent other lines");
        assert_eq!(again.events, self.out.events, "a replay reported other events");
    }
}

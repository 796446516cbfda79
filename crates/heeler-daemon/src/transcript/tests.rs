use std::fs;

use heeler_core::agent::{Action, Attempt, CallId, FailureClass, TurnOutcome};
use heeler_core::attach::{Event, Outcome};
use heeler_core::id::Stem;
use tempfile::TempDir;

use super::*;

/// One session's transcript in a home of its own.
pub struct Fixture {
    root: TempDir,
    pub transcripts: Transcripts,
    pub session: SessionId,
    reports: Vec<Report>,
}

impl Fixture {
    pub fn new() -> Self {
        let root = tempfile::tempdir().unwrap();
        let home = Home::at(root.path());
        home.create().unwrap();
        let session = SessionId::Background(Stem::new(1));
        Self { root, transcripts: Transcripts::new(home), session, reports: Vec::new() }
    }

    pub fn report(&mut self, events: Vec<SessionEvent>) {
        let attempt = Attempt { session: self.session, number: 1 };
        let report = Report { attempt, position: self.reports.len() as u64, events };
        self.transcripts.record(&report);
        self.reports.push(report);
    }

    pub fn say(&mut self, text: &str) {
        self.report(vec![SessionEvent::Text(text.into())]);
    }

    /// As a new daemon does it: every report comes again.
    pub fn restart(&mut self) {
        self.transcripts = Transcripts::new(Home::at(self.root.path()));
        self.reports.iter().for_each(|report| self.transcripts.record(report));
    }

    /// All frames, whose `seq` must count up from 1.
    pub fn frames(&self) -> Vec<Content> {
        let tail = self.transcripts.reader(self.session).unwrap().tail();
        let (lines, _) = file::forward(&self.path(), 0, tail.offset).unwrap();
        assert!(lines.iter().map(|line| line.seq).eq(1..=tail.seq));
        lines.into_iter().map(|line| line.content).collect()
    }

    fn log(&self, lines: Option<usize>) -> String {
        self.transcripts.log(self.session, lines)
    }

    fn path(&self) -> PathBuf {
        self.transcripts.path(self.session)
    }
}

fn ended(turn: u32, outcome: TurnOutcome) -> SessionEvent {
    SessionEvent::TurnEnded { turn, outcome }
}

#[test]
fn a_session_reads_as_text_between_its_events() {
    let mut it = Fixture::new();
    let call = CallId("1".into());
    let output = (1..=100).map(|number| format!("\x1b[1m{number}\r\n")).collect();
    let edit = Action::Edit { paths: vec!["/a.rs".into()], diff: "-a\n+b\n".into() };
    it.transcripts.note(it.session, Note::Accepted);
    it.report(vec![SessionEvent::Prompted { turn: 1, text: "Fix it".into() }]);
    it.say("Looking");
    it.report(vec![
        SessionEvent::ToolStarted {
            call: call.clone(),
            action: Action::Command("seq\r100".into()),
        },
        SessionEvent::ToolEnded { call: call.clone(), failed: true, exit: Some(2), output },
        SessionEvent::ToolStarted { call, action: edit },
    ]);
    it.say("Done.");
    it.report(vec![ended(1, TurnOutcome::Said("Done.".into()))]);
    it.report(vec![SessionEvent::Prompted { turn: 2, text: "As JSON".into() }]);
    it.report(vec![ended(2, TurnOutcome::Said("{}".into()))]);
    it.report(vec![SessionEvent::Broke(FailureClass::Crashed.because("it died"))]);
    it.transcripts.note(it.session, Note::Error("it died".into()));
    it.report(vec![SessionEvent::Closed]);

    let output =
        ["1", "2", "3", "4", "5", "6", "… 88 more lines", "95", "96", "97", "98", "99", "100"];
    let output = output.map(|line| format!("  │ {line}\n")).concat();
    let rest = "  ✗ exit 2\n• Edit /a.rs\n  -a\n  +b\nDone.\n> As JSON\n{}\n✗ it died\n";
    assert_eq!(it.log(None), format!("> Fix it\nLooking\n$ seq\\r100\n{output}{rest}"));
    assert_eq!(it.log(Some(2)), "{}\n✗ it died\n");
    assert_eq!(it.log(Some(0)), "");
    let mut events = it.frames();
    events.retain(|frame| matches!(frame, Content::Event(_)));
    let expected = [
        Event::Accepted,
        Event::TurnStarted { turn: 1 },
        Event::TurnEnded { turn: 1, outcome: Outcome::Answered },
        Event::TurnStarted { turn: 2 },
        Event::TurnEnded { turn: 2, outcome: Outcome::Answered },
        Event::Error { message: "it died".into() },
        Event::TransportClosed,
    ];
    assert_eq!(events, expected.map(Content::Event));
    assert!(it.transcripts.lock().is_empty());
}

#[test]
fn a_secret_is_masked_across_chunks_and_a_restart() {
    let mut it = Fixture::new();
    let environment = [("A_TOKEN".into(), "hunter2-hunter2".into())].into();
    it.transcripts.home.save_environment(it.session.owner(), &environment).unwrap();
    it.say("It is hunter2-");
    it.restart();
    it.say("hunter2, \x1b[");
    it.restart();
    it.say("31msee?");
    assert_eq!(it.log(None), "It is [masked], see?");
    assert!(!fs::read_to_string(it.path()).unwrap().contains("hunter"));
}

#[test]
fn a_file_torn_anywhere_is_mended_by_the_reports_that_come_again() {
    let mut it = Fixture::new();
    it.say("one");
    it.report(vec![SessionEvent::Prompted { turn: 1, text: "two".into() }]);
    let whole = fs::read(it.path()).unwrap();
    for length in 0..=whole.len() {
        fs::write(it.path(), &whole[..length]).unwrap();
        it.restart();
        assert_eq!(fs::read(it.path()).unwrap(), whole, "{length}");
    }
}

#[test]
fn a_failed_write_leaves_a_remark_and_no_gap() {
    let mut it = Fixture::new();
    it.say("before");
    let aside = it.root.path().join("aside");
    fs::rename(it.path(), &aside).unwrap();
    fs::create_dir(it.path()).unwrap();
    it.say("lost");
    fs::remove_dir(it.path()).unwrap();
    fs::rename(aside, it.path()).unwrap();
    it.say("after");
    let remark = "· some output is missing here: the transcript could not be written";
    assert_eq!(it.log(None), format!("before\n{remark}\nafter"));
    assert_eq!(it.frames().len(), 2);
}

#[test]
fn every_seq_is_found_and_long_text_is_bounded() {
    let mut it = Fixture::new();
    (0..40).for_each(|number| it.say(&"é ".repeat(1 + number * number * 7)));
    let mut reader = it.transcripts.reader(it.session).unwrap();
    let tail = reader.tail();
    for seq in 0..tail.seq {
        assert!(reader.seek(seq, tail).unwrap());
        assert_eq!(reader.read().unwrap()[0].seq, seq + 1);
    }
    assert!(!reader.seek(tail.seq + 1, tail).unwrap());
    let text = it.transcripts.text(it.session, tail, 100, 20_000).unwrap();
    assert!(text.starts_with(CUT_SHORT) && text.len() < 40_000);
}

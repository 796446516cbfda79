use std::collections::VecDeque;
use std::time::Duration;

use heeler_core::attach::{Frame, Told};
use heeler_core::session::Note;

use super::stream::Stream;
use crate::transcript::Content;
use crate::transcript::tests::Fixture;

/// A client that follows `docs/attach.md`, with the frames that are on their way to it.
struct Client {
    stream: Stream,
    wire: VecDeque<String>,
    kept: Vec<Content>,
    lagging: bool,
    /// Log frames that it has seen skipped, since it began to lag.
    skipped: u64,
    last_seq: u64,
    lags: u32,
}

impl Client {
    fn connect(fixture: &Fixture, kept: Vec<Content>, lags: u32) -> Self {
        let reader = fixture.transcripts.reader(fixture.session).unwrap();
        let mut stream = Stream::new(fixture.session, reader);
        let (last_seq, tail) = (kept.len() as u64, stream.reader.tail());
        assert_eq!(stream.replay(last_seq, tail).unwrap().replayed, tail.seq - last_seq);
        Self { stream, wire: VecDeque::new(), kept, lagging: false, skipped: 0, last_seq, lags }
    }

    fn serve(&mut self, waited: Duration) {
        if self.stream.reader.behind() > 0 {
            let frames = self.stream.next(waited).unwrap().into_iter();
            let text = |body| serde_json::to_string(&Frame { id: None, body }).unwrap();
            self.wire.extend(frames.map(text));
        }
    }

    fn read(&mut self) {
        let Some(text) = self.wire.pop_front() else { return };
        match serde_json::from_str::<Frame<Told>>(&text).unwrap().body {
            Told::Log { seq, chunk, .. } => self.keep(seq, Content::Log(chunk)),
            Told::Event { seq, event, .. } => self.keep(seq, Content::Event(event)),
            Told::Lag { lagging, recovery, .. } => {
                assert_ne!(std::mem::replace(&mut self.lagging, lagging), lagging);
                let Some(recovery) = recovery else { return };
                let skipped = std::mem::take(&mut self.skipped);
                assert_eq!(recovery.dropped, skipped + recovery.latest_seq - self.last_seq);
                self.lags += 1;
                self.last_seq = self.kept.len() as u64;
                self.wire.clear();
                self.stream.replay(self.last_seq, self.stream.reader.tail()).unwrap();
            }
            other => panic!("{other:?}"),
        }
    }

    fn keep(&mut self, seq: u64, content: Content) {
        assert!(seq == self.last_seq + 1 || self.lagging && seq > self.last_seq);
        self.skipped += seq - self.last_seq - 1;
        self.last_seq = seq;
        if seq == self.kept.len() as u64 + 1 {
            self.kept.push(content);
        }
    }
}

#[test]
fn a_client_that_follows_the_protocol_ends_with_every_frame_once_and_in_order() {
    let mut lags = 0;
    for seed in 0..12 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut fixture = Fixture::new();
        fixture.say("begin");
        let mut client = Client::connect(&fixture, Vec::new(), lags);
        for step in 0..300 {
            match random.u8(0..100) {
                0 => {
                    fixture.restart();
                    client = Client::connect(&fixture, client.kept, client.lags);
                }
                1..3 => client = Client::connect(&fixture, client.kept, client.lags),
                3 => fixture.say(&"\"".repeat(150_000)),
                4..30 => fixture.say(&format!("{step} ")),
                30..40 => fixture.transcripts.note(fixture.session, Note::Idle),
                40..70 => client.serve(Duration::from_millis(random.u64(0..2000))),
                _ => (0..random.u8(0..20)).for_each(|_| client.read()),
            }
        }
        while client.stream.reader.behind() > 0 || !client.wire.is_empty() {
            client.serve(Duration::ZERO);
            client.read();
        }
        assert!(client.kept == fixture.frames(), "seed {seed}");
        lags = client.lags;
    }
    assert!(lags > 3, "only {lags} lags were tried");
}

#[test]
fn only_a_slow_client_loses_text_and_none_loses_an_event() {
    for (waited, lags) in [(Duration::ZERO, false), (Duration::from_secs(1), true)] {
        let mut fixture = Fixture::new();
        let mut stream = Client::connect(&fixture, Vec::new(), 0).stream;
        for _ in 0..20 {
            fixture.say(&"\"".repeat(10_000));
            fixture.transcripts.note(fixture.session, Note::Idle);
        }
        let mut frames = Vec::new();
        while stream.reader.behind() > 0 {
            frames.extend(stream.next(waited).unwrap());
        }
        let count = |is: fn(&&Told) -> bool| frames.iter().filter(is).count();
        assert_eq!(count(|it| matches!(it, Told::Event { .. })), 20);
        assert_eq!(count(|it| matches!(it, Told::Log { .. })), if lags { 0 } else { 20 });
        assert_eq!(count(|it| matches!(it, Told::Lag { .. })), if lags { 2 } else { 0 });
    }
}

#[test]
fn a_fuzzed_frame_is_a_call_or_gets_a_brief_refusal() {
    let samples = [
        r#"{"type": "bg-attach", "id": 1, "bgId": "abc", "lines": 100, "sinceSeq": 7}"#,
        r#"{"type": "bg-prompt", "id": {"a": [1]}, "bgId": "abc", "text": "Go on"}"#,
        r#"{"type": "bg-control", "bgId": "abc", "release": true}"#,
        r#"{"type": "bg-list", "all": true}"#,
    ];
    heeler_testkit::fuzz(1000, |mutator| match super::parse(mutator.text(&samples).as_bytes()) {
        Ok(call) => assert_eq!(super::parse(&serde_json::to_vec(&call).unwrap()), Ok(call)),
        Err(refusal) => {
            assert!(refusal.message.len() < 4000 && !refusal.message.contains(char::is_control));
        }
    });
}

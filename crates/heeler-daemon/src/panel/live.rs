//! Keeping a page true: draw it again on a change, and send the parts that differ.
//!
//! Every page is of bounded size, so a drawing costs the same however much history there is. A new
//! connection is sent every part, so nothing can be missed; a slow one skips to the newest state.

use std::time::{Duration, Instant};

use axum::response::sse::{Event, Sse};
use futures_util::future::OptionFuture;
use futures_util::{Stream, StreamExt, stream};
use heeler_core::time::Time;
use serde::Serialize;
use tokio::sync::watch;

use super::frame;
use super::page::Page;
use super::sheet::{Parts, Sheet};
use crate::engine::now;
use crate::transcript::Reader;

const SHORTEST_GAP: Duration = Duration::from_millis(15);

/// Idleness and free space change without any event, and the browser must hear that we are there.
const LONGEST_GAP: Duration = Duration::from_secs(4);

#[derive(Serialize)]
struct Drawing {
    now: Time,
    parts: Parts,
}

struct Follower {
    page: Page,
    sheet: Sheet,
    sent: Parts,
    changed: watch::Receiver<()>,
    transcript: Option<Reader>,
    /// How long the last drawing took.
    cost: Option<Duration>,
}

pub async fn follow(
    page: Page,
    sheet: Sheet,
) -> Sse<impl Stream<Item = Result<Event, axum::Error>>> {
    let (daemon, by) = (sheet.daemon.clone(), sheet.by);
    let session = match &page {
        Page::Session(id) => daemon.find_session(id).await.ok(),
        _ => None,
    };
    let transcript = session.and_then(|session| daemon.transcripts.reader(session).ok());
    let (sent, changed) = (sheet.take_parts(), daemon.signals.anything.subscribe());
    let follower = Follower { page, sheet, sent, changed, transcript, cost: None };
    let drawings = stream::unfold(follower, async |mut follower| {
        follower.wait().await;
        Some((Event::default().json_data(follower.draw().await), follower))
    });
    Sse::new(drawings.take_until(daemon.dismissal(by)))
}

impl Follower {
    async fn wait(&mut self) {
        let Some(cost) = self.cost else { return };
        // A page that is dear to draw must not take the daemon's time from the work.
        tokio::time::sleep(SHORTEST_GAP.max(cost * 2).min(LONGEST_GAP / 4)).await;
        tokio::select! {
            _ = self.changed.changed() => {}
            Some(()) = OptionFuture::from(self.transcript.as_mut().map(Reader::ready)) => {}
            () = tokio::time::sleep(LONGEST_GAP) => {}
        }
        self.changed.mark_unchanged();
        self.transcript.iter_mut().for_each(Reader::skip_to_end);
    }

    async fn draw(&mut self) -> Drawing {
        let began = Instant::now();
        frame::draw(&self.page, &self.sheet).await;
        let drawn = self.sheet.take_parts();
        let mut parts = drawn.clone();
        parts.retain(|id, html| self.sent.get(id) != Some(html));
        (self.sent, self.cost) = (drawn, Some(began.elapsed()));
        Drawing { now: now(), parts }
    }
}

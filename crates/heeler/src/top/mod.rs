//! The terminal dashboard. A pure board takes views and keys; this file joins it to the world.

mod board;
mod draw;
mod intent;
mod item;
mod screen;
mod views;

use std::pin::pin;
use std::time::{Duration, Instant};

use futures_util::stream::FuturesUnordered;
use futures_util::{Stream, StreamExt};
use heeler_core::id::SessionId;
use heeler_core::notice::ReportPresence;
use tokio::signal::unix::SignalKind;
use tokio::time::{sleep, timeout};

use crate::client::Client;
use crate::error::{CommandError, Result};
use crate::follow::{self, Role, catch};
use crate::ui::Ui;
use board::{Board, Next};
use screen::Screen;
use views::Views;

/// Ages on the screen count seconds. Redrawing them asks nothing of the daemon.
const TICK: Duration = Duration::from_secs(1);
const PRESENCE_GAP: Duration = Duration::from_secs(10);

pub async fn show(ui: &Ui, client: &Client) -> Result {
    let (mut terminate, mut hangup) = (catch(SignalKind::terminate()), catch(SignalKind::hangup()));
    tokio::select! {
        outcome = until_quit(ui, client) => outcome,
        _ = terminate.recv() => Ok(()),
        _ = hangup.recv() => Ok(()),
    }
}

async fn until_quit(ui: &Ui, client: &Client) -> Result {
    let mut board = Board::default();
    while let Some(session) = on_screen(ui, client, &mut board, views::follow(client)).await? {
        board.outcome = match follow::attach(ui, client, session, None, Role::Driver).await {
            Err(CommandError::Refused(refusal)) => Some(Err(refusal)),
            other => other.map(|()| None)?,
        };
    }
    Ok(())
}

/// Until the person quits, or picks a session to attach to.
async fn on_screen(
    ui: &Ui,
    client: &Client,
    board: &mut Board,
    views: impl Stream<Item = Option<Views>>,
) -> Result<Option<SessionId>> {
    let (mut views, mut screen) = (pin!(views), Screen::take()?);
    let mut interrupt = catch(SignalKind::interrupt());
    let mut under_way = FuturesUnordered::new();
    let mut present_at = None;
    board.see(views.next().await.flatten());
    loop {
        screen.draw(|frame| draw::board(frame, board, ui))?;
        tokio::select! {
            Some(views) = views.next() => board.see(views),
            Some(outcome) = under_way.next() => board.outcome = Some(outcome),
            input = screen.input() => {
                let Some(input) = input else { return Ok(None) };
                let is_due = present_at.is_none_or(|at: Instant| at.elapsed() >= PRESENCE_GAP);
                if input.is_key_press() && is_due {
                    present_at = Some(Instant::now());
                    timeout(TICK, client.call_if_there(&ReportPresence {})).await.ok();
                }
                match board.press(&input, Instant::now()) {
                    Some(Next::Quit) => return Ok(None),
                    Some(Next::Attach(session)) => return Ok(Some(session)),
                    Some(Next::Carry(intent)) => under_way.push(intent.carry_out(client)),
                    None => {}
                }
            }
            () = sleep(TICK) => {}
            _ = interrupt.recv() => return Ok(None),
        }
    }
}

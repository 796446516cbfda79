//! Following a run until it ends or pauses.

use std::time::{Duration, Instant};

use futures_util::TryStreamExt;
use heeler_core::api::{PauseRun, RunUpdate, WatchRun};
use heeler_core::authority::Mode;
use heeler_core::card::{self, Card, Feed};
use heeler_core::run::{Line, LineKind, RunState, RunView};
use heeler_core::time::Millis;
use tokio::signal::unix::Signal;
use tokio::time::{MissedTickBehavior, interval};

use super::asks::Asks;
use crate::client::Client;
use crate::error::{Exit, Result};
use crate::ui::{self, Keyboard, Ui, now};

/// A log gets at most one progress line in this time, however fast requests are answered.
const LINE_EVERY: Duration = Duration::from_secs(5);
/// How many different causes of failure are told in full at the end.
const CAUSES_TOLD: usize = 5;

#[derive(Clone, Copy, PartialEq)]
pub enum OnCtrlC {
    Pause,
    Leave,
}

pub struct Follow<'a> {
    ui: &'a Ui,
    client: &'a Client,
    feed: Feed,
    asks: Asks,
    /// The newest update, and when it came.
    latest: Option<(RunUpdate, Instant)>,
    last_line: Instant,
    failures: Vec<Line>,
}

/// Says what is about to work, and what it may do.
pub fn announce(ui: &Ui, run: &RunView) -> Result {
    let name = ui.look().free(&run.name);
    let rehearsal = if card::is_rehearsal(run) { ", whose answers are made up" } else { "" };
    ui.note(&format!("Run {} of {name}, on agent {}{rehearsal}", run.id, run.agent))?;
    ui.note(&format!("Permissions are {}", run.policy))
}

pub fn detach(ui: &Ui, run: &RunView) -> Result {
    ui.hint(&format!("follow it with `heeler wait {}`", run.id))?;
    ui.output(run, || run.id.to_string())
}

impl<'a> Follow<'a> {
    pub fn new(ui: &'a Ui, client: &'a Client) -> Self {
        let (feed, asks, failures) = Default::default();
        Self { ui, client, feed, asks, latest: None, last_line: Instant::now(), failures }
    }

    /// Prints the result, and fails with the run's exit status.
    pub async fn until_rest(
        mut self,
        watch: WatchRun,
        mut ctrl_c: Signal,
        on_ctrl_c: OnCtrlC,
    ) -> Result {
        let id = watch.id.clone();
        let mut updates = self.client.watch(watch);
        let mut keyboard = None;
        let mut pausing = false;
        let mut second = interval(Duration::from_secs(1));
        second.set_missed_tick_behavior(MissedTickBehavior::Skip);
        loop {
            tokio::select! {
                update = updates.try_next() => match update? {
                    Some(update) => self.take(update)?,
                    None => break,
                },
                key = Keyboard::next(keyboard.as_mut()) => {
                    self.asks.press(self.ui, self.client, &key).await?;
                }
                _ = ctrl_c.recv() => {
                    if on_ctrl_c == OnCtrlC::Leave || pausing {
                        return self.leave(&id);
                    }
                    pausing = true;
                    self.ui.note("Pausing")?;
                    let pause = PauseRun { id: id.clone() };
                    tokio::select! {
                        // A run that has just ended refuses, and its last update is on its way.
                        paused = self.client.insist(&pause) => if let Err(refusal) = paused {
                            self.ui.warn(&refusal.in_full())?;
                        },
                        _ = ctrl_c.recv() => return self.leave(&id),
                    }
                }
                _ = second.tick(), if self.ui.is_live() => {}
            }
            self.offer_asks(&mut keyboard)?;
            self.draw()?;
        }
        let (update, _) = self.latest.take().expect("a watch ends with an update");
        self.conclude(&update.run)
    }

    fn take(&mut self, update: RunUpdate) -> Result {
        let (ui, look) = (self.ui, self.ui.look());
        for line in &update.lines {
            match &line.kind {
                LineKind::Failure(failure) if failure.retry_at.is_none() => self.remember(line),
                LineKind::Failure(_) | LineKind::Budget(_) | LineKind::TimeCap => {}
                LineKind::Phase if ui.is_live() => {}
                LineKind::Log => ui.note(&format!("{} {}", look.spell("»"), line.text))?,
                LineKind::Phase | LineKind::Dropped | LineKind::Note => {
                    ui.note(&ui::line_text(line))?
                }
            }
        }
        for problem in self.feed.problems(&update, now()) {
            ui.card(&Card::problem(&problem, &update.run, now(), &look))?;
        }
        let logs = !ui.is_live() && !update.run.state.is_at_rest();
        if logs
            && self.last_line.elapsed() >= LINE_EVERY
            && self.feed.heartbeat_due(&update.run, now(), &look)
        {
            self.last_line = Instant::now();
            ui.note(&card::progress_line(&update.run, &look))?;
        }
        self.latest = Some((update, Instant::now()));
        Ok(())
    }

    fn remember(&mut self, failure: &Line) {
        let known = self.failures.iter().any(|line| line.text == failure.text);
        if !known && self.failures.len() < CAUSES_TOLD {
            self.failures.push(failure.clone());
        }
    }

    /// The keyboard is held only while an ask is on offer, so that typing ahead reaches the shell.
    fn offer_asks(&mut self, keyboard: &mut Option<Keyboard>) -> Result {
        let Some((update, _)) = &self.latest else { return Ok(()) };
        self.asks.update(self.ui, &update.asks, self.ui.is_interactive())?;
        if self.asks.offer.is_none() {
            *keyboard = None;
        } else if keyboard.is_none() {
            *keyboard = Some(Keyboard::take()?);
        }
        Ok(())
    }

    fn draw(&self) -> Result {
        let Some((update, came)) = &self.latest else { return Ok(()) };
        match &self.asks.offer {
            Some(offer) => self.ui.draw(None, &offer.prompt(self.ui)),
            None if !self.ui.is_live() || update.last => self.ui.erase(),
            None => {
                // The script's log scrolls above the card, so the card need not repeat it.
                let run = RunView { last_log: None, ..later(&update.run, came.elapsed()) };
                self.ui.draw(Some(&Card::heartbeat(&run, &self.ui.look())), &[String::new()])
            }
        }
    }

    fn leave(&self, id: &str) -> Result {
        self.ui.erase()?;
        self.ui.hint(&format!("no longer waiting; `heeler wait {id}` follows the run again"))?;
        Err(Exit::Interrupted.into())
    }

    fn conclude(&self, run: &RunView) -> Result {
        let ui = self.ui;
        ui.erase()?;
        self.failures.iter().try_for_each(|line| ui.note(&ui::line_text(line)))?;
        let card = Card::terminal(run, &ui.look());
        ui.card(&card)?;
        if let Some(reason) = run.reason.as_ref().filter(|it| !card.to_string().contains(*it)) {
            ui.warn(reason)?;
        }
        run.apply.iter().try_for_each(|apply| ui.card(&Card::apply(apply, run.id, &ui.look())))?;
        if run.counts.denied > 0 && run.policy.mode != Mode::ReadOnly {
            ui.hint(
                "`heeler audit` lists what was denied; `--allow PATTERN` spares a command its ask",
            )?;
        }
        if run.state == RunState::Paused {
            ui.hint(&format!("go on with `heeler resume {}`", run.id))?;
        }
        let has_result = run.state == RunState::Finished && run.result.text() != "null";
        ui.output(run, || if has_result { ui::result_text(&run.result) } else { String::new() })?;
        match run.state {
            RunState::Finished if run.counts.failed == 0 => Ok(()),
            RunState::Finished => Err(Exit::SomeRequestsFailed.into()),
            RunState::Paused => Err(Exit::Paused.into()),
            _ => Err(Exit::Failed.into()),
        }
    }
}

/// The run with its clocks moved on, because updates can be seconds apart.
pub fn later(run: &RunView, by: Duration) -> RunView {
    let mut run = run.clone();
    let clocks = run.working.iter_mut().map(|request| &mut request.elapsed_ms);
    clocks.chain([&mut run.elapsed_ms]).for_each(|clock| clock.0 += Millis::from(by).0);
    run
}

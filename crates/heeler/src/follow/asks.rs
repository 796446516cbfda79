//! The open asks of what is followed.

use std::collections::BTreeSet;
use std::time::Instant;

use crossterm::event::Event;
use heeler_core::ask::AskView;
use heeler_core::id::AskId;

use crate::client::Client;
use crate::error::Result;
use crate::ui::{Offer, Ui, decided_text, deciding_commands};

/// Offers asks one at a time to a person who can type. Otherwise tells how to decide each.
#[derive(Default)]
pub struct Asks {
    pub offer: Option<Offer>,
    /// Told or decided here, and perhaps still listed as open.
    handled: BTreeSet<AskId>,
}

impl Asks {
    pub fn update(&mut self, ui: &Ui, open: &[AskView], interactive: bool) -> Result {
        let is_open =
            |ask: &AskView| open.iter().any(|it| it.binding == ask.binding && it.id == ask.id);
        if let Some(gone) = self.offer.take_if(|offer| !is_open(&offer.ask)) {
            ui.note(&format!("Ask {} no longer waits for you", gone.ask.id))?;
        }
        let mut new = open.iter().filter(|ask| !self.handled.contains(&ask.id));
        if !interactive {
            for ask in new.collect::<Vec<_>>() {
                self.handled.insert(ask.id);
                ui.ask(ask)?;
                ui.note(&deciding_commands(ask))?;
            }
        } else if let Some(ask) = new.next().filter(|_| self.offer.is_none()) {
            ui.ask(ask)?;
            self.offer = Some(Offer::new(ask.clone(), Instant::now()));
        }
        Ok(())
    }

    /// A refusal leaves the ask on offer: the next update tells whether it is still open.
    pub async fn press(&mut self, ui: &Ui, client: &Client, key: &Event) -> Result {
        let Some(decision) = self.offer.as_mut().and_then(|offer| offer.edit(key, Instant::now()))
        else {
            return Ok(());
        };
        match client.call(&decision).await {
            Ok(ask) => {
                self.offer = None;
                self.handled.insert(ask.id);
                ui.note(&decided_text(&decision.verdict, &ask))
            }
            Err(refusal) => ui.warn(&refusal.in_full()),
        }
    }
}

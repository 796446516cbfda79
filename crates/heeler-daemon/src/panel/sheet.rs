//! What a page is drawn on: who looks, and the parts that can be sent apart.

use std::collections::HashMap;
use std::fmt::Display;
use std::sync::{Mutex, PoisonError};

use heeler_core::authority::{Authority, Principal};
use heeler_core::refusal::Refusal;
use maud::{Markup, html};

use super::page::Choices;
use crate::Daemon;
use crate::api::Handle;

/// Each part's HTML by its id. A part within a part stands there as an empty `template`.
pub type Parts = HashMap<String, String>;

pub struct Sheet {
    pub daemon: Daemon,
    pub by: Principal,
    pub choices: Choices,
    /// `None` while parts are drawn in place, for a whole document.
    parts: Mutex<Option<Parts>>,
}

impl Sheet {
    pub fn new(daemon: Daemon, by: Principal, choices: Choices) -> Self {
        Self { daemon, by, choices, parts: Mutex::default() }
    }

    pub async fn call<R: Handle>(&self, route: R) -> Result<R::Reply, Refusal> {
        self.daemon.call(self.by, route).await
    }

    /// Only says which actions to show. The core decides.
    pub fn offers(&self, needed: Authority) -> bool {
        self.by.authority() >= needed
    }

    /// `draw` makes one element, and gives it the id.
    pub fn part(&self, id: impl Display, draw: impl FnOnce(&str) -> Markup) -> Markup {
        let id = id.to_string();
        let markup = draw(&id);
        match &mut *self.parts.lock().unwrap_or_else(PoisonError::into_inner) {
            Some(parts) => {
                let slot = html! { template id=(id) {} };
                parts.insert(id, markup.into_string());
                slot
            }
            None => markup,
        }
    }

    /// Gives the parts drawn since the last call, and keeps parts apart from now on.
    pub fn take_parts(&self) -> Parts {
        let mut parts = self.parts.lock().unwrap_or_else(PoisonError::into_inner);
        parts.replace(Parts::new()).unwrap_or_default()
    }
}

//! What config says about pushes to devices.

use heeler_notify::web::Contact;
use serde::Deserialize;

use super::value::{Origin, Span};

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PushEntry {
    /// The public URL, unless given.
    pub contact: Option<Contact>,
    /// Push services that need not be public HTTPS.
    pub allow: Vec<Origin>,
    /// While a person is at a screen.
    pub wait: Option<Span>,
}

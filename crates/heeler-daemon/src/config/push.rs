//! What config says about pushes to devices.

use heeler_notify::web::Contact;
use schemars::JsonSchema;
use serde::Deserialize;

use super::value::{Origin, Span};

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PushEntry {
    /// Where a push service can reach you, as `mailto:` or a URL. Unset, `public_url`.
    #[schemars(with = "Option<String>")]
    pub contact: Option<Contact>,
    /// Push services of your own, which need not be public HTTPS.
    pub allow: Vec<Origin>,
    /// How long a push to a device waits while a person is at a screen.
    #[schemars(extend("default" = super::usual().push_wait))]
    pub wait: Option<Span>,
}

//! A plain webhook: the notice as the inbox has it.

use heeler_core::notice::Push;
use serde_json::json;

use super::Service;
use crate::http::{Call, Endpoint, Token};

pub struct Webhook {
    pub url: Endpoint,
    pub token: Option<Token>,
}

impl Service for Webhook {
    fn call(&self, push: &Push) -> Option<Call> {
        Some(Call::post(self.url.clone(), self.token.clone(), json!(push.notice)))
    }
}

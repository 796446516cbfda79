//! What an attempt has spent.

use std::collections::BTreeMap;

use heeler_core::usage::{Usage, Usd};
use serde::Deserialize;

/// What the API has said so far of one message.
#[derive(Default, Deserialize)]
pub struct Tokens {
    input_tokens: Option<u64>,
    cache_creation_input_tokens: Option<u64>,
    cache_read_input_tokens: Option<u64>,
    output_tokens: Option<u64>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ModelUsage {
    input_tokens: u64,
    cache_creation_input_tokens: u64,
    cache_read_input_tokens: u64,
    output_tokens: u64,
    #[serde(rename = "costUSD")]
    cost: Option<Usd>,
}

/// Tokens stream with each model request. Their cost comes only with the next `result`.
#[derive(Default)]
pub struct Meter {
    /// The sum of the results so far.
    billed: Usage,
    /// What has streamed since, by message and as a sum.
    messages: BTreeMap<String, Usage>,
    streamed: Usage,
    /// The tokens last reported. They never fall, though a cut-off request is in no result.
    highest: Usage,
}

impl Meter {
    /// The new total, if it grew. It has no cost, as none is known for all of its tokens.
    pub fn stream(&mut self, message: &str, tokens: &Tokens) -> Option<Usage> {
        let count = |tokens: Option<u64>| tokens.unwrap_or_default();
        let seen = Usage {
            input: count(tokens.input_tokens)
                .saturating_add(count(tokens.cache_creation_input_tokens)),
            output: count(tokens.output_tokens),
            cache_read: count(tokens.cache_read_input_tokens),
            ..Usage::default()
        };
        let known = self.messages.entry(message.to_owned()).or_default();
        let more = seen.beyond(known);
        *known += more;
        self.streamed += more;
        (more != Usage::default()).then(|| self.tokens())
    }

    pub fn bill(&mut self, models: impl IntoIterator<Item = ModelUsage>) {
        for model in models {
            self.billed += Usage {
                input: model.input_tokens.saturating_add(model.cache_creation_input_tokens),
                output: model.output_tokens,
                cache_read: model.cache_read_input_tokens,
                cost: model.cost,
            };
        }
        self.messages.clear();
        self.streamed = Usage::default();
    }

    /// The total, with the cost that Claude Code has reported.
    pub fn total(&mut self) -> Usage {
        Usage { cost: self.billed.cost, ..self.tokens() }
    }

    fn tokens(&mut self) -> Usage {
        let now = Usage { cost: None, ..self.billed + self.streamed };
        self.highest += now.beyond(&self.highest);
        self.highest
    }
}

//! An attempt's running total, from figures that are per turn, per request and per conversation.

use heeler_core::agent::{SessionEvent, Start};
use heeler_core::usage::{Usage, Usd};
use serde_json::Value;

use super::session::Link;
use crate::adapter::Dialect;

pub struct Meter {
    dialect: Dialect,
    total: Usage,
    /// The total when this turn began.
    before_turn: Usage,
    /// What the conversation had cost before this attempt.
    inherited_cost: Usd,
    /// Tokens in the model's context: now, and when this turn began, if that is known.
    context: u64,
    context_before_turn: Option<u64>,
    model_requests: u32,
}

impl Meter {
    pub fn new(dialect: Dialect, start: &Start) -> Self {
        Self {
            dialect,
            total: Usage::default(),
            before_turn: Usage::default(),
            inherited_cost: Usd::default(),
            context: 0,
            context_before_turn: (*start == Start::Fresh).then_some(0),
            model_requests: 0,
        }
    }

    /// Takes a `usage_update`, whose cost is that of the whole conversation.
    pub fn update(&mut self, update: &Value, link: &mut Link) {
        let in_dollars = update["cost"]["currency"].as_str().is_none_or(|it| it == "USD");
        match update["cost"]["amount"].as_f64().filter(|_| in_dollars).map(Usd::from) {
            // opencode says this of a model whose price it does not know.
            Some(Usd(0)) if self.dialect == Dialect::Opencode => {}
            Some(cost) if link.is_opening() => self.inherited_cost = cost,
            Some(cost) => {
                let cost = Some(Usd(cost.0.saturating_sub(self.inherited_cost.0)));
                self.raise(Usage { cost, ..self.total }, link);
            }
            None => {}
        }
        // Gemini CLI sends one after each request to the model, before that request's tool calls.
        if self.dialect == Dialect::Gemini && link.is_in_turn() {
            self.context = update["used"].as_u64().unwrap_or(self.context);
            self.context_before_turn.get_or_insert(self.context);
            link.limit_model_requests(self.model_requests);
            self.model_requests += 1;
        }
    }

    /// Until the turn's end tells more: what the context has grown by is input to the next request.
    pub fn count_context(&mut self, link: &mut Link) {
        let growth = self.context.saturating_sub(self.context_before_turn.unwrap_or(self.context));
        let input = self.before_turn.input.saturating_add(growth);
        self.raise(Usage { input, ..self.total }, link);
    }

    /// Takes the `usage` of a prompt's reply.
    pub fn end_turn(&mut self, usage: &Value, link: &mut Link) {
        if usage.is_object() {
            self.raise(self.before_turn + tokens(usage), link);
        } else {
            self.count_context(link);
        }
        self.before_turn = self.total;
        self.context_before_turn = self.context_before_turn.map(|_| self.context);
        self.model_requests = 0;
    }

    /// A running total never falls.
    fn raise(&mut self, to: Usage, link: &mut Link) {
        let raised = self.total + to.beyond(&self.total);
        if raised != self.total {
            self.total = raised;
            link.report(SessionEvent::Usage(raised));
        }
    }
}

fn tokens(usage: &Value) -> Usage {
    let count = |name: &str| usage[name].as_u64().unwrap_or_default();
    let sum = |names: &[&str]| names.iter().map(|name| count(name)).fold(0, u64::saturating_add);
    let (input, cache_read) = (count("inputTokens"), count("cachedReadTokens"));
    // Some agents count the cache within their input, which only their total gives away.
    let apart = sum(&["inputTokens", "outputTokens", "cachedReadTokens", "cachedWriteTokens"]);
    let input = match usage["totalTokens"].as_u64() {
        Some(total) if total < apart && cache_read <= input => input - cache_read,
        _ => sum(&["inputTokens", "cachedWriteTokens"]),
    };
    Usage { input, output: sum(&["outputTokens", "thoughtTokens"]), cache_read, ..Usage::default() }
}

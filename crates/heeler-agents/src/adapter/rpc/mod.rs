//! JSON-RPC with an agent that holds conversations: what ACP and Codex's app-server have in common.
//!
//! [`Client`] greets the agent, routes each message to its attempt, and decides when to open, prompt,
//! interrupt and let go. A [`Conversation`] knows how each of those is said.

mod client;
mod fault;
mod link;
mod message;

use heeler_core::agent::{Decision, Spec};
use serde_json::Value;

pub use client::Client;
pub use fault::{Fault, classify, login_advice, stopped_at_denial};
pub use link::Link;
pub use message::{client_info, read, request};

use super::Outbox;

/// One protocol, as one process speaks it.
pub trait Protocol: Send {
    type Conversation: Conversation;

    /// The parameter by which the agent's messages name their conversation.
    const ROUTE: &str;
    /// The notifications that concern every conversation.
    const BROADCASTS: &[&str] = &[];

    /// The parameters of `initialize`.
    fn greeting(&self) -> Value;

    /// Takes the reply to `initialize`. An error says why the agent is of no use.
    fn greeted(&mut self, reply: &Value, out: &mut Outbox) -> Result<(), Fault>;

    /// Whether a conversation must be open before the next is begun.
    fn opens_in_turn(&self) -> bool;

    /// Begins a conversation, which calls [`Link::opened`] or [`Link::broke`] sooner or later.
    fn open(&self, spec: &Spec, link: &mut LinkOf<Self::Conversation>) -> Self::Conversation;
}

pub trait Conversation: Send + Sized {
    type Method: Method;
    /// What it needs to remember of a request in order to answer it.
    type Choices: Send;

    fn prompt(&mut self, text: &str, link: &mut LinkOf<Self>);
    fn interrupt(&mut self, link: &mut LinkOf<Self>);
    /// Between turns. It calls [`Link::released`] sooner or later.
    fn release(&mut self, link: &mut LinkOf<Self>);
    /// The result for a request. Without a decision, the turn is being ended.
    fn answer(&mut self, choices: Self::Choices, decision: Option<&Decision>) -> Value;

    fn handle_reply(&mut self, to: Self::Method, reply: Reply, link: &mut LinkOf<Self>);
    fn handle_notification(&mut self, method: &str, params: &Value, link: &mut LinkOf<Self>);
    /// `None` if it is not understood.
    fn handle_request(&mut self, request: &Request, link: &mut LinkOf<Self>) -> Option<()>;
}

/// A request that heeler makes for a conversation.
pub trait Method: Copy + Send {
    /// Its name, and a number from 2 to 99 that goes into its id and so must never change.
    fn wire(self) -> (&'static str, u64);
}

pub type Reply = Result<Value, Fault>;
pub type LinkOf<'a, C> = Link<'a, <C as Conversation>::Method, <C as Conversation>::Choices>;

pub struct Request<'a> {
    pub id: &'a Value,
    pub method: &'a str,
    pub params: &'a Value,
}

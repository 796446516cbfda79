//! Who may do what.

mod check;
#[cfg(test)]
mod fuzz;
mod guest;
mod like;
mod paths;
mod pattern;
mod policy;
mod principal;
mod reading;
mod shell;
#[cfg(test)]
mod tests;
mod token;
mod within;

pub use check::Deed;
pub use guest::{Allowance, Conversation};
pub use like::like;
pub use pattern::check_pattern;
pub use policy::{Ground, Mode, Policy, Ruling};
pub use principal::{Authority, Principal, TokenScope};
pub(crate) use token::Tokens;
pub use token::{Entry, LINK_LASTS, Link, LinkKind, TokenView};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::id::{Owner, RuleId, SessionId};
use crate::time::Time;

/// "Allow the like", for one run or background session.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RuleView {
    pub id: RuleId,
    pub owner: Owner,
    pub pattern: String,
}

/// One line of the audit log: a decision or a refusal.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AuditEntry {
    pub at: Time,
    pub origin: String,
    pub principal: String,
    pub authority: Authority,
    pub session: Option<SessionId>,
    /// What started the principal's own run or session.
    pub parent: Option<Owner>,
    /// The ask, tool call or other subject that ties lines together.
    pub correlation: String,
    pub action: String,
    pub refused: bool,
    pub detail: String,
}

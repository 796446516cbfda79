//! JSON-RPC messages as lines.

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Fault, Reply};

pub enum Message {
    Request {
        id: Value,
        method: String,
        params: Value,
    },
    Notification {
        method: String,
        params: Value,
    },
    Reply {
        id: u64,
        reply: Reply,
    },
    /// A reply to no request that heeler could have made.
    Stray,
}

impl Message {
    /// The two sides count their ids apart, so only `method` tells a request from a reply.
    pub fn parse(line: &str) -> Option<Self> {
        let mut fields: Map<String, Value> = serde_json::from_str(line).ok()?;
        let mut take = |name| fields.remove(name).filter(|value| !value.is_null());
        let (id, params) = (take("id"), take("params").unwrap_or_default());
        Some(match (take("method"), id) {
            (Some(Value::String(method)), Some(id)) => Self::Request { id, method, params },
            (Some(Value::String(method)), None) => Self::Notification { method, params },
            (None, Some(id)) => {
                let result = take("result").unwrap_or_default();
                let reply = take("error").map_or(Ok(result), |error| Err(Fault::of(&error)));
                id.as_u64().map_or(Self::Stray, |id| Self::Reply { id, reply })
            }
            _ => return take("jsonrpc").map(|_| Self::Stray),
        })
    }
}

/// The part of a message that heeler has use for, if it has that shape.
pub fn read<'a, T: Deserialize<'a>>(value: &'a Value) -> Option<T> {
    T::deserialize(value).ok()
}

/// How heeler names itself in a greeting.
pub fn client_info() -> Value {
    json!({"name": "heeler", "version": env!("CARGO_PKG_VERSION")})
}

pub fn request(id: u64, method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
}

pub fn notification(method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "method": method, "params": params})
}

pub fn response(id: &Value, result: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "result": result})
}

pub fn not_found(id: &Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "error": {"code": -32601, "message": "Method not found"}})
}

//! One-time links: making one, and trading one for a browser's cookie.
//!
//! A link's secret is in its fragment, which no server or proxy sees and no link preview spends.
//! The page posts it.

use axum::extract::State;
use axum::http::{HeaderMap, header};
use axum::response::{Html, IntoResponse};
use axum::routing::{get, post};
use axum::{Json, Router};
use heeler_core::api::{CreateLink, NewLink, UseLink};
use heeler_core::authority::{Entry, LINK_LASTS, Link, Principal};
use heeler_core::command::Command;
use heeler_core::digest::Digest;
use heeler_core::id::TokenId;
use heeler_core::refusal::Refusal;

use super::authority::token_name;
use super::site::text;
use super::{Body, Handle, Refused, door, parse, path};
use crate::Daemon;
use crate::engine::now;
use crate::random::{new_id, new_secret};

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; \
    form-action 'none'; frame-ancestors 'none'; base-uri 'none'";

impl Handle for CreateLink {
    async fn handle(self, daemon: &Daemon, by: Principal) -> Result<NewLink, Refusal> {
        let approvals = daemon.reconfigure()?.approvals;
        let (secret, scope) = (new_secret(), approvals.limit(Some(self.kind), self.scope));
        let link = Link {
            hash: Digest::of_bytes(&secret),
            kind: self.kind,
            scope,
            name: self.name.as_deref().map(token_name),
            expires_at: now() + LINK_LASTS,
            maker: by.token(),
        };
        let expires_at = link.expires_at;
        daemon.mailbox.command(by, Command::OfferLink(link)).await?;
        if let Some(environment) = &self.environment {
            daemon.remember_environment(by, environment);
        }
        let site = daemon.site().await?;
        let url = format!("{}/enter#{secret}", site.origin());
        Ok(NewLink { url, scope, expires_at, public: site.is_public() })
    }
}

/// All that is served without a token. None of it holds any data.
pub fn router() -> Router<Daemon> {
    let file = |kind, text| get(async move || ([(header::CONTENT_TYPE, kind)], text));
    Router::new()
        .route("/enter", get(async || page()))
        .route("/enter.js", file("text/javascript", include_str!("enter.js")))
        .route("/enter.css", file("text/css", include_str!("enter.css")))
        .route(&path::<UseLink>(), post(use_link))
}

/// Uses the link that it was opened by, or says how to get one.
pub fn page() -> impl IntoResponse {
    let headers = [(header::CONTENT_SECURITY_POLICY, POLICY), (header::CACHE_CONTROL, "no-store")];
    (headers, Html(include_str!("enter.html")))
}

async fn use_link(
    State(daemon): State<Daemon>,
    headers: HeaderMap,
    body: Body,
) -> Result<impl IntoResponse, Refused> {
    door::require_origin(&headers)?;
    let UseLink { secret } = parse(body)?;
    let by = daemon.holder_of(daemon.token_in_cookie(&headers)).await?;
    let token = new_secret();
    let entry = Entry {
        link: Digest::of_bytes(secret),
        token: by.token().unwrap_or_else(|| TokenId(new_id())),
        hash: Digest::of_bytes(&token),
        browser: browser_name(text(&headers, header::USER_AGENT).unwrap_or_default()),
    };
    daemon.mailbox.command(by, Command::Enter(entry)).await?;
    Ok(([(header::SET_COOKIE, daemon.cookie_for(token, &headers))], Json(())))
}

/// Enough for a person to tell their devices apart. Browsers also name those that they imitate.
fn browser_name(user_agent: &str) -> String {
    let first = |names: &[&'static str]| names.iter().copied().find(|it| user_agent.contains(it));
    let browser = first(&["Firefox", "Chrome", "Safari"]).unwrap_or("a browser");
    let system = first(&["iPhone", "iPad", "Android", "Mac", "Windows", "Linux"]);
    system.map_or(browser.into(), |system| format!("{browser} on {system}"))
}

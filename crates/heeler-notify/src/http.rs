//! The one sender, and what a status means unless a service says otherwise.

use std::error::Error;
use std::net::IpAddr;
use std::time::Duration;

use heeler_core::notice::Outcome;
use jiff::Timestamp;
use jiff::fmt::rfc2822;
use reqwest::header::RETRY_AFTER;
use reqwest::{Client, ClientBuilder, Method, RequestBuilder, StatusCode, Url, redirect};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// For the whole of a call.
pub const TIMEOUT: Duration = Duration::from_secs(15);
const LARGEST_REPLY: usize = 64 << 10;
/// A service that asks for a longer wait is tried again after this.
const LONGEST_WAIT: Duration = Duration::from_hours(1);

/// An HTTP or HTTPS URL. It may be a credential, so it cannot be printed.
#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct Endpoint(pub(crate) Url);

/// A bearer token that fits in a header.
#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct Token(String);

pub struct Call {
    pub method: Method,
    pub url: Endpoint,
    pub token: Option<Token>,
    pub body: Option<Value>,
}

pub struct Reply {
    pub status: StatusCode,
    pub retry_after: Option<Duration>,
    pub body: Vec<u8>,
}

impl TryFrom<String> for Endpoint {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let text = text.trim();
        let is_web = |scheme: &str| matches!(&*scheme.to_lowercase(), "http" | "https");
        if !text.split_once("://").is_some_and(|(scheme, _)| is_web(scheme)) {
            return Err("the URL must begin with https:// or http://".into());
        }
        if text.contains(|it: char| it.is_whitespace() || it.is_control()) {
            return Err("the URL has a space or a control character in it".into());
        }
        Url::parse(text).map(Self).map_err(|error| format!("the URL is not valid: {error}"))
    }
}

impl Endpoint {
    pub(crate) fn below(&self, segments: &[&str]) -> Self {
        let mut url = self.0.clone();
        url.path_segments_mut().expect("a web URL has a path").pop_if_empty().extend(segments);
        Self(url)
    }

    fn is_loopback(&self) -> bool {
        let host = self.0.host_str().unwrap_or_default().trim_matches(['[', ']']);
        host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
    }
}

impl TryFrom<String> for Token {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let text = text.trim();
        let fits = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_graphic());
        fits.then(|| Self(text.into())).ok_or("a token is one word of printable ASCII")
    }
}

impl Call {
    pub fn post(url: Endpoint, token: Option<Token>, body: Value) -> Self {
        Self { method: Method::POST, url, token, body: Some(body) }
    }

    pub fn delete(url: Endpoint, token: Option<Token>) -> Self {
        Self { method: Method::DELETE, url, token, body: None }
    }

    /// The error says why no reply came.
    pub async fn send(self, timeout: Duration) -> Result<Reply, String> {
        let builder = builder_for(&self.url).timeout(timeout);
        exchange(builder, |client| self.request(client)).await
    }

    fn request(self, client: &Client) -> RequestBuilder {
        let mut request = client.request(self.method, self.url.0);
        if let Some(Token(token)) = self.token {
            request = request.bearer_auth(token);
        }
        if let Some(body) = self.body {
            request = request.json(&body);
        }
        request
    }
}

/// The error says why no reply came.
pub async fn exchange(
    builder: ClientBuilder,
    request: impl FnOnce(&Client) -> RequestBuilder,
) -> Result<Reply, String> {
    // Pushes are rare, so a client is made for each and an idle daemon keeps none.
    let client = tokio::task::spawn_blocking(|| builder.build()).await;
    let client = client.map_err(|error| error.to_string())?.map_err(cause)?;
    let mut response = request(&client).send().await.map_err(cause)?;
    let header = response.headers().get(RETRY_AFTER).and_then(|it| it.to_str().ok());
    let retry_after = header.and_then(|header| wait_until(header, Timestamp::now()));
    let mut body = Vec::new();
    // The status has come, so a body that breaks off must not have the push sent twice.
    while body.len() < LARGEST_REPLY
        && let Ok(Some(chunk)) = response.chunk().await
    {
        body.extend(chunk);
    }
    Ok(Reply { status: response.status(), retry_after, body })
}

impl Reply {
    /// The default, where the body is not what the service documents.
    pub fn json<T: DeserializeOwned + Default>(&self) -> T {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }

    /// A body may repeat the URL or the token, so no more of it is told than an error's `code`.
    pub fn reason(&self, code: Option<&str>) -> String {
        let code = code.filter(|code| is_code(code)).map(|code| format!(" ({code})"));
        format!("it answered {}{}", self.status, code.unwrap_or_default())
    }

    pub fn outcome(&self, code: Option<&str>) -> Outcome {
        let reason = self.reason(code);
        match self.status.as_u16() {
            200..300 => Outcome::Sent(None),
            300..400 => Outcome::Rejected(format!("{reason}, and redirects are not followed")),
            408 | 425 | 429 | 500.. => Outcome::Retry { after: self.retry_after, reason },
            410 => Outcome::Dead(reason),
            _ => Outcome::Rejected(reason),
        }
    }
}

/// For plain HTTP. It reads no certificates, so it is quick to build and needs none installed.
pub fn client_without_tls() -> ClientBuilder {
    builder().tls_certs_only([])
}

#[expect(deprecated, reason = "ring has no post-quantum key exchange, but builds far more quickly")]
fn builder() -> ClientBuilder {
    // Fails only if it is installed already.
    rustls::crypto::ring::default_provider().install_default().ok();
    Client::builder()
}

pub fn builder_for(url: &Endpoint) -> ClientBuilder {
    let builder = if url.0.scheme() == "https" { builder() } else { client_without_tls() };
    let builder = if url.is_loopback() { builder.no_proxy() } else { builder };
    let agent = concat!("heeler/", env!("CARGO_PKG_VERSION"));
    builder.user_agent(agent).redirect(redirect::Policy::none())
}

fn cause(error: reqwest::Error) -> String {
    if error.is_timeout() {
        return "it did not answer in time".into();
    }
    let error = error.without_url();
    let mut root: &dyn Error = &error;
    while let Some(deeper) = root.source() {
        root = deeper;
    }
    format!("it cannot be reached: {root}")
}

fn is_code(text: &str) -> bool {
    (1..=40).contains(&text.len()) && text.bytes().all(|it| it.is_ascii_alphabetic() || it == b'_')
}

pub fn wait_of(seconds: f64) -> Option<Duration> {
    Duration::try_from_secs_f64(seconds).ok().map(|wait| wait.min(LONGEST_WAIT))
}

/// `Retry-After` is a number of seconds or a date.
fn wait_until(header: &str, now: Timestamp) -> Option<Duration> {
    let date = || rfc2822::DateTimeParser::new().parse_timestamp(header).ok();
    wait_of(header.parse().ok().or_else(|| Some(now.duration_until(date()?).as_secs_f64()))?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_seconds_or_a_date_and_at_most_an_hour() {
        let now = "2026-03-01T10:00:00Z".parse().unwrap();
        let seconds = |header| wait_until(header, now).map(|wait| wait.as_secs());
        assert_eq!(seconds("30"), Some(30));
        assert_eq!(seconds("Sun, 01 Mar 2026 10:02:00 GMT"), Some(120));
        assert_eq!(seconds("86400"), Some(3600));
        for useless in ["-1", "NaN", "soon", "Sun, 01 Mar 2026 09:00:00 GMT"] {
            assert_eq!(seconds(useless), None);
        }
    }
}

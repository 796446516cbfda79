//! The addresses at which a browser reaches this daemon, and the cookie that it gets there.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use axum::http::{HeaderMap, header};
use cookie::time::Duration;
use cookie::{Cookie, SameSite};
use heeler_core::digest::Digest;
use heeler_core::notice::NoticeView;
use heeler_core::refusal::{Code, Refusal};
use heeler_core::settings::Settings;

use crate::Daemon;

/// The longest that browsers allow. Revoking is what ends a token.
const COOKIE_LASTS: Duration = Duration::days(400);

pub(crate) struct Site {
    address: SocketAddr,
    /// An origin, where a tailnet or a reverse proxy leads here.
    public: Option<String>,
}

impl Site {
    pub fn new(address: SocketAddr, settings: &Settings) -> Self {
        Self { address, public: settings.public_url.clone() }
    }

    /// Where links lead, without a slash at the end.
    pub fn origin(&self) -> String {
        let mut own = self.address;
        if own.ip().is_unspecified() {
            own.set_ip(Ipv4Addr::LOCALHOST.into());
        }
        self.public.clone().unwrap_or_else(|| format!("http://{own}"))
    }

    /// Has a notice open the panel's page of its subject, unless it names a page elsewhere.
    pub fn link(&self, notice: &mut NoticeView) {
        notice.url.get_or_insert_with(|| self.origin() + &notice.subject.path());
    }

    pub fn is_public(&self) -> bool {
        self.public.is_some()
    }

    /// Keeps out a web page, also one whose own name has been pointed at this machine.
    pub(super) fn check(&self, headers: &HeaderMap) -> Result<(), Refusal> {
        let host = text(headers, header::HOST).unwrap_or_default();
        let public = self.public.as_deref();
        let public_host = public.and_then(|origin| origin.split_once("://")).map(|(_, host)| host);
        let is_own = self.is_own(host);
        // A proxy may pass on the public name, or put the daemon's own address in its place.
        let host_fits = is_own || public_host.is_some_and(|it| it.eq_ignore_ascii_case(host));
        let origin_fits = headers.get(header::ORIGIN).is_none_or(|origin| {
            public.is_some_and(|it| origin == it) || is_own && *origin == format!("http://{host}")
        });
        if host_fits && origin_fits {
            return Ok(());
        }
        Err(Code::Forbidden
            .because("the call names a foreign Host or Origin")
            .hint("behind a proxy, set `public_url` under [server] in the config"))
    }

    fn is_own(&self, host: &str) -> bool {
        let (own, port) = (self.address.ip(), self.address.port());
        let name = host.strip_suffix(&format!(":{port}")).unwrap_or(host);
        let is_own = |ip: IpAddr| ip.is_loopback() || ip == own || own.is_unspecified();
        name == "localhost" || name.trim_matches(['[', ']']).parse().is_ok_and(is_own)
    }
}

impl Daemon {
    pub(crate) async fn site(&self) -> Result<Site, Refusal> {
        let address = self.address;
        self.mailbox.read(move |core| Site::new(address, core.settings())).await
    }

    /// Browsers keep cookies by host and not by port, so each home's has a name of its own.
    fn cookie_name(&self) -> String {
        format!("heeler_{:.8}", Digest::of_bytes(self.home.state.as_os_str().as_encoded_bytes()))
    }

    pub(super) fn token_in_cookie(&self, headers: &HeaderMap) -> Option<String> {
        let name = self.cookie_name();
        let lines = headers.get_all(header::COOKIE).into_iter();
        let lines = lines.map(|line| String::from_utf8_lossy(line.as_bytes()));
        let mut cookies = lines.flat_map(Cookie::split_parse).flatten();
        cookies.find(|cookie| cookie.name() == name).map(|cookie| cookie.value().to_owned())
    }

    /// `Lax`, so that a notice's link opens from another app. No GET changes anything.
    pub(super) fn cookie_for(&self, token: String, headers: &HeaderMap) -> String {
        let is_https = text(headers, header::ORIGIN).is_some_and(|it| it.starts_with("https://"));
        let cookie = Cookie::build((self.cookie_name(), token)).path("/").max_age(COOKIE_LASTS);
        cookie.http_only(true).same_site(SameSite::Lax).secure(is_https).to_string()
    }
}

pub(super) fn text(headers: &HeaderMap, name: header::HeaderName) -> Option<&str> {
    headers.get(name)?.to_str().ok()
}

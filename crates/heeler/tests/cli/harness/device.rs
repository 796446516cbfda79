//! A device's side of the API: what a browser sends, without the browser.

use reqwest::{Method, RequestBuilder, Response};
use serde_json::{Value, json};

use super::Home;

pub struct Device {
    /// The daemon's own address, which is the only one ever called.
    pub url: String,
    /// Sent with every call. They begin as those of a page of the daemon's.
    pub headers: Vec<(&'static str, String)>,
}

impl Device {
    /// One that has no cookie yet.
    pub fn new(home: &Home) -> Self {
        home.json("devices");
        let url = home.json("daemon status")["url"].as_str().unwrap().to_owned();
        Self { headers: vec![("origin", url.clone())], url }
    }

    /// One that has used the link of `open` or `pair`.
    pub async fn let_in(home: &Home, command: &str) -> Self {
        let mut device = Self::new(home);
        assert_eq!(device.enter(&home.json(command)).await.status(), 200);
        device
    }

    pub async fn enter(&mut self, link: &Value) -> Response {
        let (_, secret) = link["url"].as_str().unwrap().split_once("/enter#").unwrap();
        let reply = self.call("link.use", json!({ "secret": secret })).await;
        if let Some(cookie) = reply.headers().get("set-cookie") {
            *self = self.with("cookie", cookie.to_str().unwrap().split(';').next());
        }
        reply
    }

    /// The same device, with a header replaced or left out.
    pub fn with(&self, name: &'static str, value: Option<&str>) -> Self {
        let kept = self.headers.iter().filter(|(it, _)| *it != name).cloned();
        let headers = kept.chain(value.map(|value| (name, value.into()))).collect();
        Self { url: self.url.clone(), headers }
    }

    pub async fn call(&self, route: &str, body: Value) -> Response {
        self.request(Method::POST, &format!("/api/{route}")).json(&body).send().await.unwrap()
    }

    /// Of a call that succeeds.
    pub async fn json(&self, route: &str, body: Value) -> Value {
        let reply = self.call(route, body).await;
        let (status, body) = (reply.status(), reply.json().await.unwrap());
        assert_eq!(status, 200, "{route}: {body}");
        body
    }

    pub async fn status(&self, route: &str) -> u16 {
        self.call(route, json!({})).await.status().as_u16()
    }

    pub async fn get(&self, path: &str) -> Response {
        self.request(Method::GET, path).send().await.unwrap()
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let client = heeler_notify::client_without_tls().no_proxy().build().unwrap();
        let request = client.request(method, format!("{}{path}", self.url));
        self.headers.iter().fold(request, |request, (name, value)| request.header(*name, value))
    }
}

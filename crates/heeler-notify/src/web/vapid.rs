//! Proving to a push service that a push is from the daemon that was subscribed to (RFC 8292).

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use jiff::Timestamp;
use reqwest::Url;
use ring::rand::SystemRandom;
use ring::signature::{ECDSA_P256_SHA256_FIXED_SIGNING as ES256, EcdsaKeyPair, KeyPair};
use serde::Deserialize;
use serde_json::json;

/// Half of the longest that services take, which leaves room for a wrong clock.
const VALID_SECONDS: i64 = 12 * 3600;
const NO_RANDOMNESS: &str = "the system gives no random numbers";

pub struct VapidKey(EcdsaKeyPair);

/// Where a push service's operator can reach the sender.
#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct Contact(String);

impl TryFrom<String> for Contact {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let url = Url::parse(&text).ok().filter(|url| matches!(url.scheme(), "https" | "mailto"));
        let url = url.ok_or("a contact is a mailto: or an https: URL")?;
        let host = url.host_str().or(url.path().rsplit('@').next());
        if host.is_some_and(|host| host.eq_ignore_ascii_case("localhost")) {
            return Err("Apple refuses a contact at localhost; give a real address");
        }
        Ok(Self(url.into()))
    }
}

impl VapidKey {
    /// A new key, in the form that [`VapidKey::read`] takes.
    pub fn generate() -> Result<Vec<u8>, &'static str> {
        let key = EcdsaKeyPair::generate_pkcs8(&ES256, &SystemRandom::new());
        key.map(|key| key.as_ref().into()).map_err(|_| NO_RANDOMNESS)
    }

    pub fn read(pkcs8: &[u8]) -> Result<Self, &'static str> {
        let key = EcdsaKeyPair::from_pkcs8(&ES256, pkcs8, &SystemRandom::new());
        key.map(Self).map_err(|_| "it holds no P-256 key")
    }

    pub fn public(&self) -> String {
        URL_SAFE_NO_PAD.encode(self.0.public_key())
    }

    /// The `Authorization` header for a call to this endpoint.
    pub(super) fn vouch(
        &self,
        endpoint: &Url,
        contact: Option<&Contact>,
        now: Timestamp,
    ) -> Result<String, &'static str> {
        let audience = endpoint.origin().ascii_serialization();
        let mut claims = json!({ "aud": audience, "exp": now.as_second() + VALID_SECONDS });
        if let Some(Contact(contact)) = contact {
            claims["sub"] = contact.as_str().into();
        }
        let parts = [json!({ "typ": "JWT", "alg": "ES256" }), claims];
        let signed = parts.map(|part| URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
        let signature = self.0.sign(&SystemRandom::new(), signed.as_bytes());
        let signature = URL_SAFE_NO_PAD.encode(signature.map_err(|_| NO_RANDOMNESS)?);
        Ok(format!("vapid t={signed}.{signature}, k={}", self.public()))
    }
}

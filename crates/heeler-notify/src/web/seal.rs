//! Encrypting a message so that only the browser can read it (RFC 8291), in one record.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use heeler_core::notice::SubscriptionKeys;
use ring::aead::{AES_128_GCM, Aad, LessSafeKey, Nonce, UnboundKey};
use ring::agreement::{ECDH_P256, EphemeralPrivateKey, UnparsedPublicKey, agree_ephemeral};
use ring::error::Unspecified;
use ring::hkdf::{HKDF_SHA256, KeyType, Salt};
use ring::rand::{self, SystemRandom};

const RECORD_SIZE: u32 = 4096;
const LAST_RECORD: u8 = 2;
const BAD_KEYS: &str = "its keys are not those of a push subscription";

/// The browser's side of the encryption.
pub struct Reader {
    public_key: [u8; 65],
    auth: [u8; 16],
}

struct Length(usize);

impl KeyType for Length {
    fn len(&self) -> usize {
        self.0
    }
}

impl Reader {
    pub fn new(keys: &SubscriptionKeys) -> Result<Self, &'static str> {
        Ok(Self { public_key: decode(&keys.p256dh)?, auth: decode(&keys.auth)? })
    }

    pub fn seal(&self, message: &[u8]) -> Result<Vec<u8>, &'static str> {
        self.record(message).map_err(|Unspecified| BAD_KEYS)
    }

    fn record(&self, message: &[u8]) -> Result<Vec<u8>, Unspecified> {
        let random = SystemRandom::new();
        let salt: [u8; 16] = rand::generate(&random)?.expose();
        let private = EphemeralPrivateKey::generate(&ECDH_P256, &random)?;
        let public = private.compute_public_key()?;
        let info = [b"WebPush: info\0".as_slice(), &self.public_key, public.as_ref()];
        let theirs = UnparsedPublicKey::new(&ECDH_P256, &self.public_key);
        let secret: [u8; 32] =
            agree_ephemeral(private, &theirs, |shared| derive(&self.auth, shared, &info))??;
        let key: [u8; 16] = derive(&salt, &secret, &[b"Content-Encoding: aes128gcm\0"])?;
        let nonce = derive(&salt, &secret, &[b"Content-Encoding: nonce\0"])?;

        let mut record = [message, &[LAST_RECORD]].concat();
        // The key is new for each message, so no nonce is used twice with it.
        let key = LessSafeKey::new(UnboundKey::new(&AES_128_GCM, &key)?);
        key.seal_in_place_append_tag(
            Nonce::assume_unique_for_key(nonce),
            Aad::empty(),
            &mut record,
        )?;
        let key_length = [public.as_ref().len() as u8];
        Ok([&salt[..], &RECORD_SIZE.to_be_bytes(), &key_length, public.as_ref(), &record].concat())
    }
}

fn decode<const N: usize>(text: &str) -> Result<[u8; N], &'static str> {
    let bytes = URL_SAFE_NO_PAD.decode(text.trim_end_matches('=')).map_err(|_| BAD_KEYS)?;
    bytes.try_into().map_err(|_| BAD_KEYS)
}

fn derive<const N: usize>(
    salt: &[u8],
    secret: &[u8],
    info: &[&[u8]],
) -> Result<[u8; N], Unspecified> {
    let mut derived = [0; N];
    Salt::new(HKDF_SHA256, salt).extract(secret).expand(info, Length(N))?.fill(&mut derived)?;
    Ok(derived)
}

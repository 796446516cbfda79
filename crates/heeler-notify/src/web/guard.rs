//! Any device may name an endpoint, so none may lead the daemon into the user's own network.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use ipnet::IpNet;
use reqwest::{ClientBuilder, Url};
use tokio::net::lookup_host;
use tokio::time::timeout;

use crate::http::{Endpoint, TIMEOUT, builder_for};

const LONGEST_ENDPOINT: usize = 4096;
const NOT_PUBLIC: &str = "its endpoint is not a public HTTPS address";

/// All of IPv4, and IPv6's global unicast.
const ROUTED: [&str; 2] = ["0.0.0.0/0", "2000::/3"];
/// The parts of those that IANA sets aside.
const RESERVED: [&str; 17] = [
    "0.0.0.0/8",
    "10.0.0.0/8",
    "100.64.0.0/10",
    "127.0.0.0/8",
    "169.254.0.0/16",
    "172.16.0.0/12",
    "192.0.0.0/24",
    "192.0.2.0/24",
    "192.168.0.0/16",
    "198.18.0.0/15",
    "198.51.100.0/24",
    "203.0.113.0/24",
    "224.0.0.0/3",
    "2001::/23",
    "2001:db8::/32",
    "2002::/16",
    "3fff::/20",
];
/// How a network with only IPv6 reaches IPv4.
const NAT64: [&str; 1] = ["64:ff9b::/96"];

pub struct Guard {
    /// Origins that the user's config lets pass unchecked.
    pub allowed: Vec<String>,
}

#[derive(Debug, PartialEq)]
pub enum Unfit {
    Refused(&'static str),
    Unresolved,
}

impl From<&'static str> for Unfit {
    fn from(why: &'static str) -> Self {
        Self::Refused(why)
    }
}

impl Guard {
    /// Gives a client that can reach only the addresses that were checked.
    pub(super) async fn admit(&self, endpoint: &str) -> Result<(Url, ClientBuilder), Unfit> {
        let fitting = Some(endpoint.to_owned()).filter(|it| it.len() <= LONGEST_ENDPOINT);
        let endpoint = fitting.and_then(|it| Endpoint::try_from(it).ok());
        let endpoint = endpoint.ok_or("its endpoint is no URL of 4,096 bytes at most")?;
        let (builder, Endpoint(url)) = (builder_for(&endpoint), endpoint);
        if self.allowed.contains(&url.origin().ascii_serialization()) {
            return Ok((url, builder));
        }
        let host = url.host_str().filter(|_| url.scheme() == "https").ok_or(NOT_PUBLIC)?;
        let addresses = resolve(host).await.ok_or(Unfit::Unresolved)?;
        if !addresses.iter().all(|address| is_public(address.ip())) {
            return Err(NOT_PUBLIC.into());
        }
        // A proxy would resolve the name again.
        let builder = builder.no_proxy().resolve_to_addrs(host, &addresses);
        Ok((url, builder))
    }
}

/// Port 0 stands for the URL's own.
async fn resolve(host: &str) -> Option<Vec<SocketAddr>> {
    let found = timeout(TIMEOUT, lookup_host((host.trim_matches(['[', ']']), 0))).await;
    Some(found.ok()?.ok()?.collect())
}

fn is_public(ip: IpAddr) -> bool {
    let is_in = |networks: &[&str]| {
        networks.iter().any(|it| it.parse::<IpNet>().expect("it is a network").contains(&ip))
    };
    match ip {
        IpAddr::V6(ip) if is_in(&NAT64) => {
            is_public(Ipv4Addr::from_bits(ip.to_bits() as u32).into())
        }
        _ => is_in(&ROUTED) && !is_in(&RESERVED),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Only judges them: none is looked up or contacted.
    #[test]
    fn only_addresses_of_the_open_internet_are_public() {
        let judge = |all: &str| -> Vec<_> {
            all.split_whitespace().map(|it| is_public(it.parse().unwrap())).collect()
        };
        let private = "0.0.0.0 10.1.2.3 100.100.1.1 127.0.0.2 169.254.1.1 172.31.0.1 192.168.1.1
            255.255.255.255 :: ::1 fe80::1 fd00::1 ff02::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1::";
        assert_eq!(judge(private), [false; 16]);
        assert_eq!(judge("11.0.0.1 172.32.0.1 2600::1 64:ff9b::b00:1"), [true; 4]);
    }
}

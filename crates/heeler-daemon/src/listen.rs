//! The daemon's network address.

use std::fs;
use std::net::SocketAddr;

use heeler_core::refusal::{Code, Refusal};
use heeler_home::Home;
use tokio::net::TcpListener;

/// Port 0 is the one that was first chosen, if that is free: links and installed apps name it.
pub async fn on(address: SocketAddr, home: &Home) -> Result<TcpListener, Refusal> {
    let bind = async |port| TcpListener::bind((address.ip(), port)).await;
    let listener = match (address.port(), first_port(home)) {
        (0, Some(first)) => match bind(first).await {
            Ok(listener) => Ok(listener),
            Err(_) => bind(0).await,
        },
        (0, None) => bind(0).await.inspect(|listener| remember(listener, home)),
        (port, _) => bind(port).await,
    };
    listener.map_err(|error| {
        Code::BadConfig
            .because(format!("the daemon cannot listen on {address}: {error}"))
            .hint(format!("change `listen` under [server] in {}", home.config_file().display()))
    })
}

fn first_port(home: &Home) -> Option<u16> {
    fs::read_to_string(home.port_file()).ok()?.trim().parse().ok()
}

/// A full disk must not keep the daemon from starting.
fn remember(listener: &TcpListener, home: &Home) {
    listener.local_addr().and_then(|it| fs::write(home.port_file(), it.port().to_string())).ok();
}

//! The manual's own server config, with its permissions and TLS.

use std::time::Duration;

use async_nats::{ConnectOptions, Event};
use tokio::sync::mpsc;
use tokio::time::timeout;

use super::rig::{Nats, Runner};
use crate::harness::{Home, id_of};

const MANUAL: &str = include_str!("../../../../../docs/runners.md");

const CERTIFICATES: &str = "
    new='openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2'
    $new -subj /CN=ca -keyout ca.key -out ca.pem
    for name in server client; do
      $new -subj /CN=$name -keyout $name.key -out $name.pem -CA ca.pem -CAkey ca.key \
        -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE
    done";

fn secured() -> Nats {
    let folder = tempfile::tempdir().unwrap();
    Home::new().sh(&format!("set -e; cd {}{CERTIFICATES}", folder.path().display()));
    let config = MANUAL.split("```conf\n").nth(1).unwrap().split("```").next().unwrap();
    // A machine that is short of CPU can need longer for a handshake than the server allows.
    let config = config
        .replace("tls {", "tls {\ntimeout: 30")
        .replace("authorization {", "authorization {\ntimeout: 30");
    Nats::with(&format!("host: 127.0.0.1\n{config}"), folder)
}

fn joined(nats: &Nats, home: Home, login: &str) -> Home {
    let (folder, port) = (nats.folder.path().display(), nats.port);
    home.sh(&format!("cp {folder}/ca.pem {folder}/client.* $HEELER_HOME"));
    home.configure(&format!(
        "[cluster]\nnats = 'tls://{login}@127.0.0.1:{port}'
         ca = 'ca.pem'\ncertificate = 'client.pem'\nkey = 'client.key'"
    ));
    home
}

#[test]
fn a_runner_needs_no_more_than_the_manual_allows_it() {
    let nats = secured();
    let home = joined(&nats, Home::with_repository(&[("file", "old")]), "daemon:change%20me");
    home.script(
        "return (await agent('EDIT file new ;; HUGE 2\\n' + 'y'.repeat(1_200_000))).length",
    );
    let run = home.spawn("run test.js --remote --json");
    let runner = Runner::start(joined(&nats, Home::new(), "build-1:change-me-too"), "build-1");
    home.heeler(&home.apply_line(&id_of(&run.wait().exits(0).json()))).exits(0);
    assert_eq!(home.read("file"), "new");

    runner.home.spawn("runner --name build-2").await_text("Permissions Violation");
    let stranger = joined(&nats, Home::new(), "daemon:guessed");
    stranger.script("");
    let said = stranger.heeler("run test.js --remote").exits(1).says("authorization").stderr;
    assert!(!said.contains("guessed"), "{said}");
    let plain = nats.join(Home::new(), "");
    plain.script("");
    plain.heeler("run test.js --remote").exits(1).says("certificate");
}

#[tokio::test]
async fn the_manuals_permissions_keep_a_runner_to_its_own_subjects() {
    let nats = secured();
    let ((told, mut refusals), file) =
        (mpsc::unbounded_channel(), |name| nats.folder.path().join(name));
    let client = ConnectOptions::with_user_and_password("build-1".into(), "change-me-too".into())
        .add_root_certificates(file("ca.pem"))
        .add_client_certificate(file("client.pem"), file("client.key"))
        .connection_timeout(Duration::from_mins(1))
        .event_callback(move |event| {
            if let Event::ServerError(error) = event {
                told.send(error.to_string()).ok();
            }
            async {}
        });
    let client = client.connect(nats.url()).await.unwrap();
    for subject in [
        "heeler.reports.build-2.daemon",
        "heeler.claims.build-2.daemon",
        "heeler.orders.build-2",
        "heeler.offers.v1-claude",
        "$O.heeler-orders.C.chunk",
        "$JS.API.CONSUMER.MSG.NEXT.HEELER_ORDERS.build-2",
        "$JS.API.CONSUMER.CREATE.HEELER_ORDERS.build-1.heeler.orders.build-2",
        "$JS.API.STREAM.DELETE.HEELER_REPORTS",
    ] {
        client.publish(subject, "".into()).await.unwrap();
        let refusal = timeout(Duration::from_mins(1), refusals.recv()).await.unwrap().unwrap();
        assert!(refusal.contains(subject), "{refusal}");
    }
}

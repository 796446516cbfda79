//! A daemon's life, from taking the home's lock to giving it up.

use std::fs;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use heeler_agents::{Pool, until_removed};
use heeler_core::refusal::{Code, Refusal};
use heeler_home::{DaemonLock, Home, SocketPath};
use heeler_store::Store;
use rustix::process::{Resource, Rlimit, Signal, getrlimit, setrlimit};
use tokio::net::UnixListener;
use tokio::signal::unix::{SignalKind, signal};

use crate::backlog::Backlog;
use crate::cluster::Cluster;
use crate::config::{Config, LiveConfig};
use crate::daemon::{Daemon, Signals};
use crate::engine::{Engine, Mailbox, World};
use crate::post::{Post, Postman};
use crate::transcript::Transcripts;
use crate::upkeep::log_to_file;
use crate::{VERSION, api, listen, probe};

/// For replies and last updates to reach their clients.
const FAREWELL: Duration = Duration::from_millis(300);
/// The most that macOS grants.
const OPEN_FILES: u64 = 10_240;

/// Returns when the daemon is told to stop, and at once if the home has a daemon already.
pub fn serve(home: Home) -> Result<(), Refusal> {
    // Behind a shield there is no store to serve. The agent's keeper starts the daemon.
    if home.shield_sign().exists() {
        return Ok(());
    }
    // A closed terminal must not end it. This fails only where it leads a session already.
    rustix::process::setsid().ok();
    allow_many_files();
    let Some(lock) = home.create().and_then(|()| home.lock()).map_err(|it| unusable(&home, &it))?
    else {
        return Ok(());
    };
    let live = LiveConfig::new(home.clone());
    let config = live.load()?;
    let store = Store::open(&home.store())?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(|error| unusable(&home, &error))?;
    let served = runtime.block_on(run(&home, &lock, live, config, store));
    runtime.shutdown_background();
    served
}

async fn run(
    home: &Home,
    lock: &DaemonLock,
    live: LiveConfig,
    config: Config,
    store: Store,
) -> Result<(), Refusal> {
    let unusable = |error: io::Error| unusable(home, &error);
    // A limit on file size must fail a write, as a full disk does, and not end the daemon.
    drop(signal(SignalKind::from_raw(Signal::XFSZ.as_raw())).map_err(unusable)?);
    let network = listen::on(config.server.listen, home).await?;
    let address = network.local_addr().map_err(unusable)?;

    let (sender, messages) = mpsc::channel();
    let (mailbox, transcripts) = (Mailbox::new(sender), Transcripts::new(home.clone()));
    let backlog = Arc::new(Backlog::new());
    let report = {
        let (mailbox, transcripts, backlog) =
            (mailbox.clone(), transcripts.clone(), backlog.clone());
        move |report| {
            transcripts.record(&report);
            if backlog.keeps(&report) {
                mailbox.tell(heeler_core::command::Command::Report(report));
            }
        }
    };
    let heeler = std::env::current_exe().map_err(unusable)?;
    let (pool, held) = Pool::start(home.clone(), heeler.clone(), report).await.map_err(unusable)?;
    backlog.end();
    let (post, catch_ups) = Post::new();
    let (cluster, outgoing) = Cluster::new();
    let daemon = Daemon {
        home: home.clone(),
        config: live,
        address,
        mailbox,
        pool,
        cluster,
        post,
        transcripts,
        controls: Default::default(),
        signals: Signals::new(),
        sweeping: Default::default(),
    };
    let world = World::new(daemon.clone(), heeler);
    let engine = Engine::restore(store, config.settings(home), world)?;
    let engine = engine.spawn(messages, held).map_err(unusable)?;

    Postman::start(daemon.clone(), catch_ups).await.map_err(unusable)?;
    let socket = bind(home).map_err(unusable)?;
    log_to_file(home).map_err(unusable)?;
    tracing::info!("heeler {VERSION} serves on {address}");
    tokio::spawn(probe::watch(daemon.clone()));
    tokio::spawn(daemon.clone().keep_cluster(outgoing));
    let server = tokio::spawn(api::serve(daemon.clone(), socket, network));
    tokio::select! {
        () = daemon.signals.exit.cancelled() => {}
        () = until_removed(&home.state, || lock.is_in_place()) => daemon.pool.end_all().await,
    }
    // Otherwise a socket that is there belongs to the daemon of a new home.
    if lock.is_in_place() {
        fs::remove_file(home.socket()).ok();
    }
    tokio::time::timeout(FAREWELL, async { tokio::join!(server, daemon.cluster.flush()) })
        .await
        .ok();
    daemon.mailbox.exit();
    engine.join().ok();
    Ok(())
}

/// Each agent, client and waiting worker takes a descriptor, and a shell may allow only 256.
fn allow_many_files() {
    let limit = getrlimit(Resource::Nofile);
    let wanted = limit.maximum.map_or(OPEN_FILES, |most| most.min(OPEN_FILES));
    let current = limit.current.map(|current| current.max(wanted));
    setrlimit(Resource::Nofile, Rlimit { current, ..limit }).ok();
}

fn bind(home: &Home) -> io::Result<UnixListener> {
    // With the lock held, a socket that is there is a dead daemon's.
    fs::remove_file(home.socket()).ok();
    let socket = SocketPath::new(&home.socket())?;
    let listener = UnixListener::bind(socket.path())?;
    fs::set_permissions(home.socket(), fs::Permissions::from_mode(0o600))?;
    Ok(listener)
}

fn unusable(home: &Home, error: &io::Error) -> Refusal {
    Code::Store
        .because(format!("the daemon cannot start in {}: {error}", home.state.display()))
        .hint("check that folder's permissions and free space, or set HEELER_HOME to another")
}

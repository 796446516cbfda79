//! The demo: a real run, in a scratch repository and a scratch home, on a scripted agent.

mod agent;

use std::fs;
use std::io;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use clap::Args;
use futures_util::TryStreamExt;
use heeler_core::api::{
    DecideAsk, Limits, ListNotices, ListTokens, Place, ShowRun, StartRun, StopDaemon, WatchRun,
};
use heeler_core::ask::Verdict;
use heeler_core::id::RunId;
use heeler_core::notice::Category;
use heeler_core::run::RequestView;
use heeler_home::Home;
use tokio::signal::unix::SignalKind;

pub use agent::{AgentArgs, cmd_scripted_agent};

use crate::client::{Client, new_id};
use crate::error::{Exit, Result, cannot};
use crate::follow::{self, Follow, OnCtrlC};
use crate::ui::Ui;

const FILES: [(&str, &str); 4] = [
    ("review.js", include_str!("shop/review.js")),
    ("cart.js", include_str!("shop/cart.js")),
    ("orders.js", include_str!("shop/orders.js")),
    ("stock.js", include_str!("shop/stock.js")),
];

/// How long the demo waits for a person's reply to its ask.
const PATIENCE: Duration = Duration::from_secs(15);

/// Watch a review workflow run, at no cost
///
/// The agent is scripted, and works in a scratch repository that is removed afterwards. All else
/// is real: the daemon, the script, the journal and the asks.
#[derive(Args)]
#[command(after_help = "Example:\n  heeler demo")]
pub struct DemoArgs {}

pub async fn cmd_demo(ui: &Ui, _args: DemoArgs) -> Result {
    let [mut interrupt, mut hang_up, mut terminate] =
        [SignalKind::interrupt(), SignalKind::hangup(), SignalKind::terminate()].map(follow::catch);
    let no_room = || cannot("set up the demo", "point TMPDIR at a directory with room");
    let scratch = tempfile::Builder::new().prefix("heeler-demo-").tempdir().map_err(no_room())?;
    let (home, shop) = (Home::at(&scratch.path().join("home")), scratch.path().join("shop"));
    set_up(&home, &shop, ui.is_live()).map_err(no_room())?;

    let client = Client::new(home)?;
    client.connect().await?;
    let shown = tokio::select! {
        biased;
        _ = interrupt.recv() => Err(Exit::Interrupted.into()),
        _ = hang_up.recv() => Err(Exit::Interrupted.into()),
        _ = terminate.recv() => Err(Exit::Interrupted.into()),
        shown = show(ui, &client, &shop) => shown,
    };
    client.stop(StopDaemon { handover: false }).await?;
    ui.erase()?;
    shown?;
    ui.hint("try a script of your own, also at no cost: `heeler run SCRIPT --agent rehearsal`")
}

fn set_up(home: &Home, shop: &Path, watched: bool) -> io::Result<()> {
    fs::create_dir_all(&home.config)?;
    let heeler = serde_json::to_string(&std::env::current_exe()?)?;
    let beat = if watched { "1500ms" } else { "10ms" };
    let command = format!(r#"[{heeler}, "scripted-agent", "--beat", "{beat}"]"#);
    let config = format!("[agents.scripted]\nprotocol = \"acp\"\ncommand = {command}\n");
    fs::write(home.config_file(), config)?;

    fs::create_dir(shop)?;
    FILES.iter().try_for_each(|(name, text)| fs::write(shop.join(name), text))?;
    // A plain directory serves as well where git is missing.
    let mut git = Command::new("git");
    git.arg("init").current_dir(shop).env_remove("GIT_DIR").env_remove("GIT_WORK_TREE");
    git.stdout(Stdio::null()).stderr(Stdio::null()).status().ok();
    Ok(())
}

async fn show(ui: &Ui, client: &Client, shop: &Path) -> Result {
    ui.note("A workflow reviews three files, then has each finding verified.")?;
    ui.note("The agent is scripted, so nothing is spent. All else is real.\n")?;
    if ui.is_live() {
        let link = client.insist(&super::open::panel_link(client)).await?;
        ui.note(&format!("Follow it in the panel too, if you like:\n{}\n", link.url))?;
    }
    ui.note("$ heeler run review.js --agent scripted")?;
    let start = StartRun {
        id: RunId(new_id()),
        workflow: "review.js".into(),
        source: None,
        conversation: None,
        args: None,
        agent: Some("scripted".into()),
        limits: Limits { concurrency: Some(3), ..Limits::default() },
        mode: None,
        allow: Vec::new(),
        isolate: false,
        remote: false,
        unattended: false,
        tied: true,
        place: Place { directory: shop.into(), environment: client.environment() },
    };
    let run = client.insist(&start).await?;
    follow::announce(ui, &run)?;
    let watch = WatchRun { id: run.id.to_string(), since: Some(0) };
    let ctrl_c = follow::catch(SignalKind::interrupt());
    tokio::select! {
        ended = Follow::new(ui, client).until_rest(watch.clone(), ctrl_c, OnCtrlC::Leave) => ended?,
        Err(error) = stand_in(ui, client, watch) => return Err(error),
    }
    let run = client.insist(&ShowRun { id: run.id.to_string(), requests: true }).await?;
    let mut corrected = run.requests.iter().flatten().filter(|request| request.corrections > 0);
    corrected.try_for_each(|RequestView { label, .. }| {
        ui.note(&format!("\nAn answer on {label} broke the schema, so heeler had it corrected."))
    })?;
    let notices = client.insist(&ListNotices { limit: None }).await?;
    let mut loops = notices.iter().filter(|notice| notice.category == Category::Looping);
    loops.try_for_each(|notice| {
        ui.note(&format!("An agent went in circles, which is a notice: {}", notice.title))
    })?;
    if !client.insist(&ListTokens {}).await?.is_empty() {
        ui.note("\nThe panel stays open until you press Ctrl-C.")?;
        std::future::pending::<()>().await;
    }
    Ok(())
}

/// Approves for a person who is not there, so that the demo always ends.
async fn stand_in(ui: &Ui, client: &Client, watch: WatchRun) -> Result {
    let mut updates = client.watch(watch);
    while let Some(update) = updates.try_next().await? {
        let Some(ask) = update.asks.first() else { continue };
        tokio::time::sleep(if ui.is_interactive() { PATIENCE } else { PATIENCE / 50 }).await;
        let binding = Some(ask.binding.to_string());
        let approve = DecideAsk { id: ask.id.to_string(), verdict: Verdict::Approve, binding };
        // Refused if the person has decided meanwhile.
        if client.call(&approve).await.is_ok() {
            ui.note("The demo approved that for you. A real run waits for as long as it takes.")?;
        }
        break;
    }
    Ok(())
}

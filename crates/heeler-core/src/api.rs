//! The HTTP API: each route's body and reply.
//!
//! A route is `POST /api/NAME` with a JSON body. An error is a [`Refusal`](crate::refusal::Refusal)
//! with a 4xx or 5xx status. An `id` given as text may be a unique prefix.

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::agent::{CallId, Decision};
use crate::apply::{ApplyView, DiffView};
use crate::ask::{AskView, Verdict};
use crate::authority::{AuditEntry, Conversation, LinkKind, Mode, RuleView, TokenScope, TokenView};
use crate::id::{RunId, Stem};
use crate::json::{self, Json};
use crate::need::NeedsView;
use crate::notice::{self, DeliveryView, Hush, NoticeView, RecipientView, Subject};
use crate::oversight::Tiding;
use crate::run::{Line, RequestFilter, RequestGroup, RequestView, RunState, RunView, worker};
use crate::session::SessionView;
use crate::time::Time;
use crate::upkeep;
use crate::usage::Caps;

pub trait Route: Serialize + DeserializeOwned + JsonSchema + Send + 'static {
    const NAME: &str;
    type Reply: Serialize + DeserializeOwned + JsonSchema + Send + 'static;
}

macro_rules! routes {
    ($($name:literal: $body:ty => $reply:ty,)*) => {
        $(impl Route for $body {
            const NAME: &str = $name;
            type Reply = $reply;
        })*

        pub(crate) fn describe_routes(document: &mut crate::openapi::Document) {
            $(document.add::<$body>();)*
        }
    };
}

routes! {
    "daemon.status": DaemonStatus => DaemonView,
    "daemon.stop": StopDaemon => (),
    "run.start": StartRun => RunView,
    "run.list": ListRuns => Vec<RunView>,
    "run.search": SearchRuns => Vec<RunView>,
    "run.show": ShowRun => RunView,
    "run.requests": ListRequests => Vec<RequestGroup>,
    "run.tail": RunTail => Vec<Line>,
    "request.show": ShowRequest => RequestView,
    "saved.list": ListSaved => Vec<SavedView>,
    "saved.start": StartSaved => RunView,
    "run.continue": ContinueRun => RunView,
    "machine.show": ShowMachine => MachineView,
    "session.recent": RecentSessions => Vec<SessionView>,
    "run.log": RunLog => Vec<Line>,
    "run.watch": WatchRun => RunUpdate,
    "run.pause": PauseRun => RunView,
    "run.cancel": CancelRun => RunView,
    "run.resume": ResumeRun => RunUpdate,
    "session.start": StartSession => SessionView,
    "session.list": ListSessions => Vec<SessionView>,
    "session.show": ShowSession => SessionView,
    "session.log": SessionLog => String,
    "session.steer": SteerSession => SessionView,
    "session.resume": ResumeSession => SessionView,
    "change.diff": ShowDiff => DiffView,
    "change.apply": ApplyChange => ApplyView,
    "change.resolve": ResolveChange => SessionView,
    "change.discard": DiscardChange => (),
    "ask.list": ListAsks => Vec<AskView>,
    "ask.decide": DecideAsk => AskView,
    "rule.list": ListRules => Vec<RuleView>,
    "rule.revoke": RevokeRule => (),
    "token.create": CreateToken => NewToken,
    "token.list": ListTokens => Vec<TokenView>,
    "token.revoke": RevokeToken => (),
    "push.key": notice::PushKey => String,
    "push.subscribe": notice::Subscribe => notice::RecipientView,
    "push.subscription": notice::ShowSubscription => Option<notice::RecipientView>,
    "push.unsubscribe": notice::Unsubscribe => (),
    "presence.report": notice::ReportPresence => (),
    "link.create": CreateLink => NewLink,
    "link.use": UseLink => (),
    "need.list": ListNeeds => NeedsView,
    "change.watch": WatchChanges => Change,
    "audit.list": ListAudit => Vec<AuditEntry>,
    "notice.list": ListNotices => Vec<NoticeView>,
    "channel.add": notice::AddChannel => RecipientView,
    "channel.list": notice::ListChannels => Vec<RecipientView>,
    "channel.test": notice::TestChannel => DeliveryView,
    "channel.remove": notice::RemoveChannel => RecipientView,
    "push.register": notice::RegisterPush => RecipientView,
    "notice.hush": HushSubject => HushView,
    "notice.hushes": ListHushes => Vec<HushView>,
    "work.claim": worker::ClaimRequest => Option<worker::ClaimView>,
    "work.extend": worker::ExtendClaim => (),
    "work.answer": worker::AnswerClaim => (),
    "work.fail": worker::FailClaim => (),
    "report": Tiding => (),
    "hook.await": AwaitDecision => Option<Decision>,
    "away.set": SetAway => (),
    "trust.set": Trust => PathBuf,
    "run.export": upkeep::ExportRun => upkeep::RunExport,
    "store.sweep": upkeep::Sweep => upkeep::SweepView,
    "store.backup": upkeep::BackUp => u64,
}

/// With this header, which holds a [`Stem`], a call that would be the user's is a guest's.
pub const GUEST_HEADER: &str = "heeler-guest";

pub type Environment = BTreeMap<String, String>;

/// Where the calling command runs. Its agents get the same.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Place {
    pub directory: PathBuf,
    pub environment: Environment,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct DaemonStatus {}

/// Its fields stay in every version, so that any client can tell which daemon it has met.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct DaemonView {
    pub pid: u32,
    pub url: String,
    pub version: String,
    /// Why nothing can be stored, while that lasts.
    pub store_error: Option<String>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct StopDaemon {
    /// Leaves runs and agents as they are, for the next daemon to take up.
    #[serde(default)]
    pub handover: bool,
}

/// `None` is the default when a run starts, and no change when it resumes.
#[derive(Debug, Default, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Limits {
    pub concurrency: Option<u32>,
    pub max_agents: Option<u32>,
    pub caps: Caps,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct StartRun {
    /// Chosen by the client, so that sending this again starts no second run.
    pub id: RunId,
    /// A path or a saved name.
    pub workflow: String,
    /// The script itself, for which `workflow` is only the name that errors show.
    pub source: Option<String>,
    pub conversation: Option<Conversation>,
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "json::present")]
    pub args: Option<Json>,
    pub agent: Option<String>,
    #[serde(default)]
    pub limits: Limits,
    pub mode: Option<Mode>,
    #[serde(default)]
    pub allow: Vec<String>,
    #[serde(default)]
    pub isolate: bool,
    #[serde(default)]
    pub remote: bool,
    /// Asks are denied, and a wait for quota pauses the run.
    #[serde(default)]
    pub unattended: bool,
    /// The run is cancelled once no client watches it.
    #[serde(default)]
    pub tied: bool,
    pub place: Place,
}

/// Newest first.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct ListRuns {
    pub limit: Option<u32>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct ShowRun {
    pub id: String,
    #[serde(default)]
    pub requests: bool,
}

/// A page of runs, newest first.
#[derive(Default, Clone, Serialize, Deserialize, JsonSchema)]
pub struct SearchRuns {
    /// A part of the name, the id or the directory, in any letter case.
    #[serde(default)]
    pub text: String,
    /// Any state that is not at rest stands for all runs under way.
    pub state: Option<RunState>,
    #[serde(default)]
    pub skip: u32,
    pub limit: u32,
}

/// A page of each phase's requests.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct ListRequests {
    pub id: String,
    pub filter: RequestFilter,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct ShowRequest {
    pub id: String,
}

/// The newest lines of a run's log, oldest first.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct RunTail {
    pub id: String,
    pub lines: usize,
}

/// The saved workflows that [`StartSaved`] can start.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct ListSaved {}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct SavedView {
    /// That of a recent run.
    pub directory: PathBuf,
    /// Each one's description, by its name.
    pub workflows: BTreeMap<String, String>,
}

/// [`StartRun`] for a caller without a [`Place`], such as a browser. The run gets the environment
/// that the daemon last had from the user's own commands.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct StartSaved {
    pub name: String,
    /// That of a recent run.
    pub directory: PathBuf,
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "json::present")]
    pub args: Option<Json>,
    pub agent: Option<String>,
    #[serde(default)]
    pub limits: Limits,
}

/// [`ResumeRun`] for a caller without a [`Place`]. The run keeps its directory, and its environment
/// if the daemon still has that; else it gets the one that [`StartSaved`] would give.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct ContinueRun {
    pub id: String,
    #[serde(default)]
    pub limits: Limits,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct ShowMachine {}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct MachineView {
    /// The disk that holds the store.
    pub disk: Capacity,
    pub memory: Capacity,
    /// How many agents may work at once; `None` is as many as memory holds.
    pub slots: Option<u32>,
    /// Those on other machines.
    pub runners: Vec<crate::runner::RunnerView>,
    /// Why none can be reached, if the config names a cluster.
    pub outage: Option<String>,
}

#[derive(Debug, Default, Clone, Copy, Serialize, Deserialize, JsonSchema)]
pub struct Capacity {
    pub free_bytes: u64,
    pub total_bytes: u64,
}

/// Running sessions, and the newest of all others. By group, needs-input first.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct RecentSessions {
    pub limit: u32,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct RunLog {
    pub id: String,
}

/// Answers with server-sent events, each a [`RunUpdate`]: one at once, then one for each change and
/// at least one every 5 s. The last has the run at rest and its agents ended.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct WatchRun {
    pub id: String,
    /// How many lines of the log to skip; `None` skips all so far.
    pub since: Option<usize>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct RunUpdate {
    pub run: RunView,
    pub lines: Vec<Line>,
    /// The `since` that goes on from here.
    pub next: usize,
    pub asks: Vec<AskView>,
    /// The run is at rest and its agents have ended.
    pub last: bool,
}

/// Answers once the run's agents have ended.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct PauseRun {
    pub id: String,
}

/// Answers once the run's agents have ended.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct CancelRun {
    pub id: String,
}

/// For a run under way, only changes its limits.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct ResumeRun {
    pub id: String,
    pub script: Option<PathBuf>,
    #[serde(default)]
    pub limits: Limits,
    #[serde(default)]
    pub unattended: bool,
    #[serde(default)]
    pub tied: bool,
    pub place: Place,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct StartSession {
    /// Chosen by the client, so that sending this again starts no second session.
    pub id: Stem,
    pub prompt: String,
    pub name: Option<String>,
    pub agent: Option<String>,
    pub agent_type: Option<String>,
    pub model: Option<String>,
    pub mode: Option<Mode>,
    #[serde(default)]
    pub allow: Vec<String>,
    #[serde(default)]
    pub caps: Caps,
    #[serde(default)]
    pub isolate: bool,
    pub place: Place,
}

/// By group, needs-input first.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct ListSessions {
    /// With ended ones.
    #[serde(default)]
    pub all: bool,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct ShowSession {
    pub id: String,
}

/// The transcript as readable text.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct SessionLog {
    pub id: String,
    /// Only the last lines.
    pub lines: Option<usize>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct SteerSession {
    pub id: String,
    pub steer: Steer,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Steer {
    /// Becomes the next turn, once the present one is over.
    Send(String),
    /// `Send`, and ends the present turn, which a stuck agent would never do.
    Nudge(String),
    Interrupt,
    /// Final. A request gives its script `null`. Answers once the agent has ended.
    Stop,
    /// Starts a request again from its prompt.
    Retry,
    Rename(String),
    /// Ends heeler's hold on the conversation, so that the vendor's own program can open it.
    /// Answers once the agent has ended. [`ResumeSession`] takes it back.
    HandOver,
}

/// Goes on with a session that has ended or was handed over.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct ResumeSession {
    pub id: String,
    /// Without it a background session waits idle, and a request is told to finish its task.
    pub text: Option<String>,
    /// `None` keeps the environment that the session had, or else takes the user's last.
    pub environment: Option<Environment>,
}

/// The patches of a run or session that make up its change: by default those of answered
/// requests, or all if there are none of those.
#[derive(Default, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Selection {
    pub id: String,
    /// Requests, by id or number.
    #[serde(default)]
    pub with: Vec<String>,
    #[serde(default)]
    pub without: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct ShowDiff {
    #[serde(flatten)]
    pub selection: Selection,
    /// Gives each patch's own text too.
    #[serde(default)]
    pub by_request: bool,
}

/// Answers once all of it is applied, and refuses if none is.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct ApplyChange {
    #[serde(flatten)]
    pub selection: Selection,
    /// At least the first 12 characters.
    pub hash: String,
    /// Lands on this new branch and not in the checkout. An empty name is `heeler/ID`.
    pub branch: Option<String>,
}

/// Starts an isolated session that merges a change with the checkout as it is now.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct ResolveChange {
    #[serde(flatten)]
    pub selection: Selection,
    /// Chosen by the client, so that sending this again starts no second session.
    pub session: Stem,
    pub agent: Option<String>,
    pub environment: Environment,
}

/// Deletes the worktrees and commits of a run or session, for good.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct DiscardChange {
    pub id: String,
}

/// Open asks, oldest first.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct ListAsks {}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct DecideAsk {
    pub id: String,
    pub verdict: Verdict,
    /// If given, it must be the ask's binding.
    pub binding: Option<String>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct ListRules {}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct RevokeRule {
    pub id: String,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct CreateToken {
    pub scope: TokenScope,
    pub name: Option<String>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct NewToken {
    /// Shown only here.
    pub token: String,
    #[serde(flatten)]
    pub view: TokenView,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct ListTokens {}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct RevokeToken {
    pub id: String,
}

/// A link that lets one browser in, once and for a short time.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct CreateLink {
    pub kind: LinkKind,
    pub scope: TokenScope,
    pub name: Option<String>,
    /// For the work that browsers start or resume. Only the user's own is taken.
    pub environment: Option<Environment>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct NewLink {
    pub url: String,
    /// It may be narrower than the one asked for.
    pub scope: TokenScope,
    pub expires_at: Time,
    /// It leads to the config's `public_url`, and not to the daemon's own address.
    pub public: bool,
}

/// Needs no token, and answers with one in a cookie.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct UseLink {
    /// The link's fragment.
    pub secret: String,
}

/// Open asks and live problems.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct ListNeeds {
    /// Where `meanwhile` begins; a day ago unless given.
    pub since: Option<Time>,
}

/// Answers with server-sent events: one at once, then one whenever any view may have changed.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct WatchChanges {}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Change {
    pub at: Time,
}

/// The newest entries, oldest first.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct ListAudit {
    pub limit: Option<u32>,
}

/// The inbox, newest first.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct ListNotices {
    pub limit: Option<u32>,
}

/// Snoozes or mutes a subject, and all that is part of it.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct HushSubject {
    /// Of a run, a session or a notice; or a workspace's absolute path.
    pub id: String,
    /// `None` ends either.
    pub hush: Option<Hush>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct ListHushes {}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct HushView {
    pub subject: Subject,
    pub hush: Option<Hush>,
}

/// From a hook that has posted an ask. Answers with nothing if the ask is withdrawn, and a caller
/// that hangs up withdraws it.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct AwaitDecision {
    pub session: Stem,
    pub call: CallId,
    /// The wait hides the agent's own dialog, so it ends when the user is back.
    pub while_away: bool,
}

/// Whether nobody is at the agents' own terminals.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct SetAway {
    pub away: bool,
}

/// Lets a directory's own agent settings load, or stops that. Answers with its real path.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Trust {
    pub directory: PathBuf,
    pub trusted: bool,
}

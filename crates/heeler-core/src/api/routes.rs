//! The one list of routes.

use std::path::PathBuf;

use super::*;
use crate::agent::Decision;
use crate::apply::{ApplyView, DiffView};
use crate::ask::AskView;
use crate::authority::{AuditEntry, RuleView, TokenView};
use crate::need::NeedsView;
use crate::notice::{self, DeliveryView, NoticeView, RecipientView};
use crate::openapi::Document;
use crate::oversight::Tiding;
use crate::run::{Line, RequestGroup, RequestView, RunView, worker};
use crate::session::SessionView;
use crate::upkeep;

/// Calls the named macro with every route's name, body and reply: first those that answer with
/// plain JSON, then those that stream or set a cookie.
#[macro_export]
macro_rules! with_routes {
    ($then:ident) => {
        $then! {
            {
                "ask.decide": DecideAsk => AskView,
                "ask.list": ListAsks => Vec<AskView>,
                "audit.list": ListAudit => Vec<AuditEntry>,
                "away.set": SetAway => (),
                "change.apply": ApplyChange => ApplyView,
                "change.diff": ShowDiff => DiffView,
                "change.discard": DiscardChange => (),
                "change.resolve": ResolveChange => SessionView,
                "channel.add": notice::AddChannel => RecipientView,
                "channel.list": notice::ListChannels => Vec<RecipientView>,
                "channel.remove": notice::RemoveChannel => RecipientView,
                "channel.test": notice::TestChannel => DeliveryView,
                "daemon.status": DaemonStatus => DaemonView,
                "daemon.stop": StopDaemon => (),
                "hook.await": AwaitDecision => Option<Decision>,
                "link.create": CreateLink => NewLink,
                "machine.show": ShowMachine => MachineView,
                "need.list": ListNeeds => NeedsView,
                "notice.hush": HushSubject => HushView,
                "notice.hushes": ListHushes => Vec<HushView>,
                "notice.list": ListNotices => Vec<NoticeView>,
                "presence.report": notice::ReportPresence => (),
                "push.key": notice::PushKey => String,
                "push.register": notice::RegisterPush => RecipientView,
                "push.subscribe": notice::Subscribe => RecipientView,
                "push.subscription": notice::ShowSubscription => Option<RecipientView>,
                "push.unsubscribe": notice::Unsubscribe => (),
                "report": Tiding => (),
                "request.show": ShowRequest => RequestView,
                "rule.list": ListRules => Vec<RuleView>,
                "rule.revoke": RevokeRule => (),
                "run.cancel": CancelRun => RunView,
                "run.continue": ContinueRun => RunView,
                "run.export": upkeep::ExportRun => upkeep::RunExport,
                "run.list": ListRuns => Vec<RunView>,
                "run.log": RunLog => Vec<Line>,
                "run.pause": PauseRun => RunView,
                "run.requests": ListRequests => Vec<RequestGroup>,
                "run.resume": ResumeRun => RunUpdate,
                "run.search": SearchRuns => Vec<RunView>,
                "run.show": ShowRun => RunView,
                "run.start": StartRun => RunView,
                "run.tail": RunTail => Vec<Line>,
                "saved.list": ListSaved => Vec<SavedView>,
                "saved.start": StartSaved => RunView,
                "session.list": ListSessions => Vec<SessionView>,
                "session.log": SessionLog => String,
                "session.recent": RecentSessions => Vec<SessionView>,
                "session.resume": ResumeSession => SessionView,
                "session.show": ShowSession => SessionView,
                "session.start": StartSession => SessionView,
                "session.steer": SteerSession => SessionView,
                "store.backup": upkeep::BackUp => u64,
                "store.sweep": upkeep::Sweep => upkeep::SweepView,
                "token.create": CreateToken => NewToken,
                "token.list": ListTokens => Vec<TokenView>,
                "token.revoke": RevokeToken => (),
                "trust.set": Trust => PathBuf,
                "work.answer": worker::AnswerClaim => (),
                "work.claim": worker::ClaimRequest => Option<worker::ClaimView>,
                "work.extend": worker::ExtendClaim => (),
                "work.fail": worker::FailClaim => (),
            }
            {
                "run.watch": WatchRun => RunUpdate,
                "link.use": UseLink => (),
                "change.watch": WatchChanges => Change,
            }
        }
    };
}

macro_rules! declare {
    ($({ $($name:literal: $body:ty => $reply:ty,)* })*) => {
        $($(impl Route for $body {
            const NAME: &str = $name;
            type Reply = $reply;
        })*)*

        pub(crate) fn describe_routes(document: &mut Document) {
            $($(document.add::<$body>();)*)*
        }
    };
}

with_routes!(declare);

//! Every service against its stand-in.

use std::time::Duration;

use heeler_core::notice::{Manner, Outcome, Push};
use heeler_testkit::{Answer, StandIn};
use serde_json::{Value, json};

use crate::http::Call;
use crate::{Channel, Expo, expo};

const SECRET: &str = "s3cr3t";
const KINDS: [&str; 4] = ["webhook", "ntfy", "slack", "discord"];

fn channel(service: &StandIn, kind: &str) -> Channel {
    let id = if kind == "discord" { "/1" } else { "" };
    let url = service.url(&format!("/{kind}{id}/{SECRET}"));
    serde_json::from_value(json!({ "kind": kind, "url": url })).unwrap()
}

fn expo_at(service: &StandIn) -> Expo {
    Expo::new(service.url("/expo").try_into().ok(), None)
}

fn push(title: &str, body: &str) -> Push {
    let notice = json!({
        "id": "0123456789", "episode": 1, "category": "ask", "title": title, "body": body,
        "tone": "warning", "subject": { "kind": "inbox" }, "at": 0, "deliveries": [],
    });
    Push {
        ticket: Default::default(),
        to: expo::device("ExponentPushToken[phone]").unwrap(),
        manner: Manner::Alerting,
        notice: serde_json::from_value(notice).unwrap(),
        collapse_id: "ask-0123456789".into(),
        earlier: None,
    }
}

fn sequel(manner: Manner, earlier: &str) -> Push {
    Push { manner, earlier: Some(earlier.into()), ..push("Title", "") }
}

#[tokio::test]
async fn a_webhook_gets_the_notice_itself_and_its_token() {
    let (service, push) = (StandIn::start(), push("Title", "<b>\r\nX-Added: 1"));
    let entry = json!({ "kind": "webhook", "url": service.url("/hook?a=1"), "token": SECRET });
    let webhook: Channel = serde_json::from_value(entry).unwrap();
    assert_eq!(webhook.deliver(&push).await, Outcome::Sent(None));
    let call = service.last();
    assert_eq!((call.uri.to_string(), call.body), ("/hook?a=1".into(), json!(push.notice)));
    assert_eq!(call.headers["authorization"], "Bearer s3cr3t");
    assert!(!call.headers.contains_key("x-added"));
}

#[tokio::test]
async fn text_of_any_size_fits_every_service() {
    let service = StandIn::start();
    for piece in ["a", "<", "*", "\"", "\n", "語", "👩‍👩‍👧", "\u{301}", "@here "] {
        let mut push = push(&piece.repeat(9000), &format!("x{}", piece.repeat(50_000)));
        push.notice.url = Some(format!("https://example.org/{}", "p".repeat(380)));
        for kind in KINDS {
            assert_eq!(
                channel(&service, kind).deliver(&push).await.failure(),
                None,
                "{kind} {piece}"
            );
        }
        assert_eq!(expo_at(&service).deliver(&push).await.failure(), None, "{piece}");
    }
}

#[tokio::test]
async fn an_agent_can_mention_nobody_and_disguise_no_link() {
    let service = StandIn::start();
    let push = push("<!channel> @everyone", "<@U1> & [safe](http://a.example) **x**");
    channel(&service, "slack").deliver(&push).await;
    let slack = service.last().body;
    let text =
        "&lt;!channel&gt; @\u{200b}everyone\n&lt;@U1&gt; &amp; [safe](http://a.example) **x**";
    assert_eq!(slack["text"], text);
    assert_eq!([&slack["mrkdwn"], &slack["unfurl_links"]], [false, false]);

    channel(&service, "discord").deliver(&push).await;
    let discord = service.last().body;
    let content = discord["content"].as_str().unwrap();
    assert!(content.ends_with(r"\<\@U1\> & \[safe\](http://a.example) \*\*x\*\*"), "{content}");
    assert!(!content.contains("@everyone"));
    assert_eq!(discord["allowed_mentions"], json!({ "parse": [] }));
}

#[tokio::test]
async fn discord_edits_and_deletes_its_message() {
    let service = StandIn::start();
    let discord = channel(&service, "discord");
    assert_eq!(discord.deliver(&push("Title", "")).await, Outcome::Sent(Some("77".into())));
    let steps =
        [(Manner::Silent, "PATCH"), (Manner::Alerting, "POST"), (Manner::Withdraw, "DELETE")];
    for (manner, method) in steps {
        for earlier in ["77", "deleted-by-hand"] {
            assert_eq!(discord.deliver(&sequel(manner, earlier)).await.failure(), None);
            assert_eq!(service.last().method, method);
        }
    }
}

#[tokio::test]
async fn ntfy_replaces_and_withdraws_by_the_collapse_id() {
    let service = StandIn::start();
    let ntfy = channel(&service, "ntfy");
    assert_eq!(ntfy.deliver(&sequel(Manner::Silent, "")).await, Outcome::Sent(None));
    let expected = json!({
        "topic": SECRET, "sequence_id": "ask-0123456789", "title": "Title", "message": "Title",
        "priority": 2, "tags": ["warning"],
    });
    assert_eq!(service.last().body, expected);
    assert_eq!(ntfy.deliver(&sequel(Manner::Withdraw, "")).await, Outcome::Sent(None));
    assert_eq!(service.last().uri, "/ntfy/s3cr3t/ask-0123456789");
}

#[tokio::test]
async fn a_busy_service_is_tried_again_and_no_reason_holds_its_url() {
    let (service, push) = (StandIn::start(), push("Title", "Body"));
    for kind in KINDS {
        let channel = channel(&service, kind);
        service.will(Answer::Header(429, "retry-after", "7".into()));
        let outcome = channel.deliver(&push).await;
        assert!(matches!(outcome, Outcome::Retry { after: Some(wait), .. } if wait.as_secs() == 7));

        service.will(Answer::Status(500, format!("cannot serve /{kind}/{SECRET}")));
        let reason = "it answered 500 Internal Server Error".into();
        assert_eq!(channel.deliver(&push).await, Outcome::Retry { after: None, reason });

        service.will(Answer::Header(307, "location", service.url("/elsewhere")));
        assert!(matches!(channel.deliver(&push).await, Outcome::Rejected(_)));
        assert_ne!(service.last().uri, "/elsewhere");
    }
}

#[tokio::test]
async fn each_service_has_its_own_errors() {
    let (service, push) = (StandIn::start(), push("Title", "Body"));
    let outcome = async |kind, status, body: &str| {
        service.will(Answer::Status(status, body.into()));
        channel(&service, kind).deliver(&push).await
    };
    let no_service = Outcome::Dead("it answered 404 Not Found (no_service)".into());
    assert_eq!(outcome("slack", 404, "no_service").await, no_service);
    assert!(matches!(outcome("slack", 400, "invalid_payload").await, Outcome::Rejected(_)));
    assert!(matches!(outcome("discord", 404, r#"{"code":10015}"#).await, Outcome::Dead(_)));
    assert!(matches!(outcome("webhook", 404, "").await, Outcome::Rejected(_)));
    let slowed = outcome("discord", 429, r#"{"retry_after":1.5}"#).await;
    assert!(matches!(slowed, Outcome::Retry { after: Some(wait), .. } if wait.as_millis() == 1500));
}

#[tokio::test]
async fn a_call_that_gets_no_answer_ends_and_does_not_tell_its_url() {
    let service = StandIn::start();
    let call = |url: String| Call::post(url.try_into().unwrap(), None, Value::Null);
    let url = service.url(&format!("/{SECRET}"));
    // The stand-in speaks no TLS.
    let failed = call(url.replace("http:", "https:")).send(heeler_testkit::PATIENCE).await;
    assert!(failed.is_err_and(|it| it.starts_with("it cannot be reached") && !it.contains(SECRET)));
    service.will(Answer::Never);
    let hung = call(url).send(Duration::from_millis(50)).await;
    assert_eq!(hung.err().unwrap(), "it did not answer in time");
}

#[tokio::test]
async fn expo_tells_of_a_dead_token_in_a_ticket_or_a_receipt() {
    let service = StandIn::start();
    let expo = expo_at(&service);
    let to = |token| Push { to: expo::device(token).unwrap(), ..push("Title", "Body") };
    let dead = Outcome::Dead("the device is no longer registered".into());
    assert_eq!(expo.deliver(&to("ExpoPushToken[gone]")).await, dead);
    assert_eq!(expo.deliver(&to("ExpoPushToken[late]")).await, Outcome::Sent(Some("late".into())));
    assert_eq!(expo.receipt("late").await, Some(dead));
    assert_eq!(expo.receipt("fine").await, Some(Outcome::Sent(None)));
    assert_eq!(expo.receipt("unknown").await, None);

    service.will(Answer::Status(401, r#"{"errors":[{"code":"UNAUTHORIZED"}]}"#.into()));
    let refused = Outcome::Rejected("it answered 401 Unauthorized (UNAUTHORIZED)".into());
    assert_eq!(expo.deliver(&push("Title", "Body")).await, refused);
}

//! Channels and devices, from the command to a stand-in for the service.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use heeler_testkit::{Answer, StandIn};
use serde_json::{Value, json};

use crate::harness::{Device, Home, Running, eventually};

const ASKING: &str = "return await ask('Ship it, @channel?')";
const REGISTER: &str = "require('http')
  .request({ socketPath: process.argv[2], method: 'POST', path: '/api/push.register' },
    (reply) => reply.pipe(process.stdout))
  .end(JSON.stringify({ token: 'ExpoPushToken[own]', events: [] }))";

fn add_by_hand(home: &Home, name: &str, kind: &str, url: &str) {
    home.configure(&format!("[channels.{name}]\nkind = \"{kind}\"\nurl = \"{url}\""));
}

fn names(home: &Home) -> Vec<Value> {
    home.json("channel list").as_array().unwrap().iter().map(|it| it["name"].clone()).collect()
}

async fn register(phone: &Device, body: Value) -> (u16, Value) {
    let reply = phone.call("push.register", body).await;
    (reply.status().as_u16(), reply.json().await.unwrap())
}

#[test]
fn one_command_adds_a_channel_and_tests_it() {
    let (home, service) = (Home::new(), StandIn::start());
    home.configure("# Mine");
    let config = home.files().config_file();
    let before = fs::read_to_string(&config).unwrap();
    let add = format!("channel add slack {} --name team", service.url("/slack/s3cr3t"));
    let options = "--events ask,failed --stuck-minutes 5 --quiet-hours '00:01-00:00 Asia/Tokyo'";
    home.heeler(&format!("{add} {options}")).exits(0).prints("Sent a test to team");
    assert_eq!(service.received().len(), 1);
    assert_eq!(fs::metadata(&config).unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(home.json("channel")[0]["events"], json!(["ask", "failed"]));
    home.heeler(&add).exits(2).says("already");

    service.will(Answer::Status(404, "no_service".into()));
    let failed = home.heeler("channel test team").exits(1).says("no_service");
    let log = fs::read_to_string(home.files().log()).unwrap();
    for told in
        [failed.stderr, log, home.json("inbox").to_string(), home.json("channel").to_string()]
    {
        assert!(!told.contains("s3cr3t"), "{told}");
    }
    home.heeler("channel test team").exits(0);

    home.heeler("channel remove team").exits(0);
    assert_eq!(fs::read_to_string(&config).unwrap().trim_end(), before.trim_end());
    home.heeler("channel test team").exits(2).says("no channel");
}

#[test]
fn bad_values_are_refused_when_they_are_set() {
    let (home, service) = (Home::new(), StandIn::start());
    let url = service.url("/");
    let refusals = [
        ("slack".into(), "needs a `url`"),
        ("webhook not-a-url".into(), "must begin with"),
        ("webhook file:///hook".into(), "must begin with"),
        ("webhook http://".into(), "not valid"),
        (format!("webhook '{url} a'"), "a space"),
        (format!("ntfy {url}"), "topic"),
        (format!("desktop {url}"), "takes no URL"),
        (format!("webhook {url} --token 'a\nX-Added: 1'"), "one word"),
        (format!("webhook {url} --name a.b"), "name"),
        (format!("webhook {url} --events asks"), "unknown variant"),
        (format!("webhook {url} --stuck-minutes 241"), "1 to 240"),
        (format!("webhook {url} --quiet-hours '22:60-07:00 UTC'"), "no time of day"),
        (format!("webhook {url} --quiet-hours '22:00-07:00 Mars/Base'"), "time zone"),
    ];
    for (line, cause) in refusals {
        home.heeler(&format!("channel add {line}")).exits(2).says(cause);
    }
    assert!(names(&home).is_empty() && service.received().is_empty());

    add_by_hand(&home, "team", "webhook", "hooks/s3cr3t");
    let refused = home.heeler("channel list").exits(2).says("config.toml:").says("must begin with");
    assert!(!refused.stderr.contains("s3cr3t"));
}

#[test]
fn an_agent_cannot_change_who_is_told() {
    let (home, service) = (Home::new(), StandIn::start());
    add_by_hand(&home, "team", "webhook", &service.url("/team"));
    let deeds = [&format!("add webhook {}", service.url("/own")), "remove team", "test team"];
    let steps = deeds.map(|deed| format!("heeler channel {deed} 2>&1")).join("; ");
    home.write("register.cjs", REGISTER);
    let register = format!("node register.cjs {}", home.files().socket().display());
    home.script(&format!("return await agent('SHELL {steps}; {register}')"));
    let said = home.json("run test.js")["result"].to_string();
    assert_eq!(said.matches("may not change who is told").count(), 3, "{said}");
    assert!(said.contains("may not register"), "{said}");
    assert_eq!(names(&home), ["team"]);
}

#[test]
fn a_channel_that_hangs_or_fails_delays_no_other_and_loses_nothing() {
    let home = Home::new();
    let [hanging, failing, sound] = [(); 3].map(|()| StandIn::start());
    hanging.will(Answer::Never);
    failing.will(Answer::Header(429, "retry-after", "1".into()));
    for (name, service) in [("a", &hanging), ("b", &failing), ("c", &sound)] {
        add_by_hand(&home, name, "webhook", &service.url("/hook"));
    }
    home.script(ASKING);
    home.begin("run test.js --detach");

    let notice = sound.await_calls(1).remove(0).body;
    let inbox = home.json("inbox");
    let listed = inbox.as_array().unwrap().iter().find(|it| it["category"] == "ask").unwrap();
    for field in ["id", "category", "title", "body"] {
        assert_eq!(notice[field], listed[field]);
    }
    assert_eq!(failing.await_calls(2)[1].body["id"], notice["id"]);
    assert_eq!(hanging.await_calls(1)[0].body["id"], notice["id"]);
}

#[test]
fn a_channel_added_by_hand_in_mid_run_shows_an_ask_and_withdraws_it() {
    let (home, service) = (Home::new(), StandIn::start());
    home.script(&format!("await agent('UNTIL go')\n{ASKING}"));
    home.begin("run test.js --detach");
    home.await_prompts(1);
    let url = service.url("/discord/1/s3cr3t");
    home.configure(&format!("[channels.a]\nkind = 'discord'\nurl = '{url}'\nevents = ['ask']"));
    home.write("go", "");
    assert!(service.await_calls(1)[0].body["content"].as_str().unwrap().contains("Ship it"));
    home.heeler(&format!("deny {}", home.next_ask()["id"])).exits(0);
    assert_eq!(service.await_calls(2)[1].method, "DELETE");
}

#[tokio::test]
async fn a_token_names_its_device_and_a_dead_one_is_dropped() {
    let (home, expo) = (Home::new(), StandIn::start());
    home.configure(&format!("[expo]\nurl = '{}'\nreceipts_after = '1ms'", expo.url("/expo")));
    let bearer = home.json("token create --scope observe")["token"].take();
    let bearer = format!("Bearer {}", bearer.as_str().unwrap());
    let app = Device::new(&home).with("authorization", Some(&bearer));
    let token = "ExponentPushToken[phone]";
    let hours = |start, zone| json!({ "start": start, "end": "07:00", "timeZone": zone });
    let refused = [
        json!({ "token": "phone" }),
        json!({ "token": token, "events": ["nothing"] }),
        json!({ "token": token, "stuckMinutes": 0 }),
        json!({ "token": token, "stuckMinutes": 1.5 }),
        json!({ "token": token, "quietHours": hours("24:00", "UTC") }),
        json!({ "token": token, "quietHours": hours("22:00", "+02:00") }),
    ];
    for body in refused {
        assert_eq!(register(&app, body.clone()).await.0, 400, "{body}");
    }
    let phone =
        register(&app, json!({ "token": token, "stuckMinutes": 240 })).await.1["name"].take();
    assert_eq!(register(&app, json!({ "token": token, "events": ["ask"] })).await.1["name"], phone);
    for dead in ["ExponentPushToken[gone]", "ExponentPushToken[late]"] {
        assert_eq!(register(&app, json!({ "token": dead, "events": ["ask"] })).await.0, 200);
    }
    assert_eq!(names(&home).len(), 3);

    home.script(ASKING);
    home.begin("run test.js --detach");
    eventually("the dead tokens are dropped", || names(&home) == [phone.clone()]);
    eventually("the phone is told", || expo.received().iter().any(|it| it.body[0]["to"] == token));
    let log = fs::read_to_string(home.files().log()).unwrap();
    assert!(!format!("{log}{}", home.json("inbox")).contains("PushToken["));
}

#[test]
fn the_desktop_is_a_channel_where_there_is_one_until_it_is_removed() {
    let home = Home::new();
    let socket = home.tmp().join("bus");
    let address = format!("unix:path={}", socket.display());
    let policy = r#"<allow send_destination="*" eavesdrop="true"/><allow eavesdrop="true"/>"#;
    let bus = format!(r#"<listen>{address}</listen><policy context="default">{policy}</policy>"#);
    home.write("bus.conf", &format!("<busconfig><type>session</type>{bus}</busconfig>"));
    let on_desktop = |mut command: Command| {
        command.env("DBUS_SESSION_BUS_ADDRESS", &address).env("WAYLAND_DISPLAY", "none");
        Running::start(command)
    };
    let tool = |line: &str| {
        let mut shell = home.program("sh");
        shell.args(["-c", &format!("exec {line} >&2")]);
        on_desktop(shell)
    };
    let bus = tool("dbus-daemon --config-file bus.conf --print-address");
    bus.await_text("guid=");
    let monitor = tool("dbus-monitor --session");
    monitor.await_text("NameLost");

    // No program on this bus shows notifications.
    on_desktop(home.command("channel test desktop")).wait().exits(1).says("did not show it");
    home.script(r#"return await ask('Say "<b>" \\ or \'no\'?')"#);
    home.begin("run test.js --detach");
    monitor.await_text(r#"Say "&lt;b&gt;" \ or 'no'?"#);
    home.heeler("channel remove desktop").exits(0);
    assert!(names(&home).is_empty());
}

//! Moves a test into the sandbox, by running its own binary again in there.

use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, fs, thread};

const SANDBOX: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/rig/sandbox");
const INSIDE: &str = "HEELER_TEST_INSIDE";
/// A filter that matches no test also exits with 0, so the inner test says that it ran.
const PROOF: &str = "the sandboxed test ran to its end";

/// Runs `body` in the sandbox, in a new and empty working directory that the agents trust.
///
/// It must be the whole test: code around it runs twice, and only the first call runs inside.
pub fn sandboxed(body: impl FnOnce()) {
    Sandbox::default().run(body);
}

/// Runs `body` as the root of a new network, which has only loopback. It too must be the whole test.
pub fn in_own_network(body: impl FnOnce()) {
    let enter = r#"PATH=$PATH:/usr/sbin; ip link set lo up && exec "$@""#;
    let arguments = ["--map-root-user", "--net", "sh", "-c", enter, "sh"];
    inside_or(body, || run_again(Command::new("unshare").args(arguments)));
}

/// [`sandboxed`], with options.
#[derive(Default)]
pub struct Sandbox {
    options: Vec<String>,
    fixtures: Option<String>,
}

impl Sandbox {
    /// The model waits this long before each reply.
    pub fn model_delay(self, delay: Duration) -> Self {
        self.option("--model-delay", delay.as_millis())
    }

    /// The source of a JavaScript module whose default export takes a [`crate::ModelRequest`] and
    /// returns a reply, such as `{content: "yellow"}`, or nothing to leave it to the defaults.
    pub fn fixtures(self, module: impl Into<String>) -> Self {
        Self { fixtures: Some(module.into()), ..self }
    }

    pub fn root(self) -> Self {
        self.option("--user", 0)
    }

    fn option(mut self, name: &str, value: impl ToString) -> Self {
        self.options.extend([name.to_owned(), value.to_string()]);
        self
    }

    pub fn run(self, body: impl FnOnce()) {
        inside_or(body, || self.enter());
    }

    fn enter(self) {
        let binary = env::current_exe().expect("a test has a binary");
        let built = binary.ancestors().nth(2).expect("a test's binary lies in PROFILE/deps");
        let scratch = tempfile::tempdir().expect("a temporary folder");
        let directory = scratch.path().join("work");
        fs::create_dir(&directory).expect("a working directory");

        let mut sandbox = Command::new(SANDBOX);
        sandbox.args(self.options).arg("--read").arg(built);
        if let Some(module) = self.fixtures {
            let path = scratch.path().join("fixtures.mjs");
            fs::write(&path, module).expect("a fixtures file");
            sandbox.arg("--fixtures").arg(path);
        }
        run_again(sandbox.arg("--").current_dir(directory));
    }
}

fn inside_or(body: impl FnOnce(), enter: impl FnOnce()) {
    if env::var_os(INSIDE).is_none() {
        return enter();
    }
    body();
    println!("{PROOF}");
}

/// Has `wrapper` run this test.
fn run_again(wrapper: &mut Command) {
    let test = thread::current().name().expect("a test's thread has its name").to_owned();
    wrapper.arg(env::current_exe().expect("a test has a binary"));
    wrapper.args([&test, "--exact", "--include-ignored", "--nocapture"]);

    let output =
        wrapper.env(INSIDE, "1").stdin(Stdio::null()).output().expect("the wrapper starts");
    let said = String::from_utf8_lossy(&output.stdout);
    print!("{said}");
    eprint!("{}", String::from_utf8_lossy(&output.stderr));
    assert!(output.status.success(), "{test} failed in the sandbox ({})", output.status);
    assert!(said.contains(PROOF), "{test} did not run in the sandbox");
}

use std::sync::Arc;
use std::thread;

use heeler_script::{Leash, Script};
use serde_json::json;

use crate::rig::{Turn, on_script_thread, play, program, run};

#[track_caller]
fn assert_fails(body: &str, why: &str) {
    let pass = run(body);
    assert!(pass.error().contains(why), "{body}: {}", pass.error());
}

#[test]
fn an_endless_loop_cannot_be_caught_and_its_log_is_bounded() {
    let pass = run("for (;;) try { new Promise(() => { for (;;) log('x') }) } catch {}");
    assert!(pass.error().contains("CPU time"), "{}", pass.error());
    assert_eq!(pass.outputs.len(), 10_002);
}

#[test]
fn endless_jobs_fail() {
    assert_fails(
        "const again = () => { Promise.resolve().then(again) }; again(); await sleep(9)",
        "CPU",
    );
}

#[test]
fn a_catastrophic_pattern_fails() {
    assert_fails("try { /(a+)+$/.test('a'.repeat(99) + '!') } catch {}", "CPU time");
}

#[test]
fn runaway_memory_cannot_be_caught() {
    assert_fails("try { new ArrayBuffer(1e9) } catch {} return 1", "memory");
    let hoard = "const all = []; for (;;) try { all.push(new ArrayBuffer(5e4)) } catch {}";
    assert_fails(hoard, "memory");
}

#[test]
fn a_loop_of_brief_timers_fails() {
    assert_fails("for (;;) await sleep(0)", "without end");
    assert_eq!(run("await pipeline(Array(2000).fill(0), sleep); return 1").result(), json!(1));
}

#[test]
fn polling_is_no_endless_loop_while_a_request_is_under_way() {
    let poll = "agent('slow'); for (let n = 0; n < 2000; n++) await sleep(1); return 1";
    assert_eq!(play(program(poll), &[], Turn::Newest).result(), json!(1));
    assert_fails("agent('quick'); for (;;) await sleep(1)", "without end");
}

#[test]
fn a_promise_that_can_never_settle_fails() {
    assert_fails("await agent('x'); await new Promise(() => {})", "never settle");
    assert_fails("await new Promise((done) => clearTimeout(setTimeout(done, 9)))", "never settle");
}

#[test]
fn deep_recursion_is_an_error() {
    for body in [
        "const f = () => f() + 1; f()",
        "const f = async () => await f(); await f()",
        "let deep = []; for (let n = 0; n < 1e6; n++) deep = [deep]; return String(deep)",
        "JSON.parse('['.repeat(1e6))",
    ] {
        assert_fails(body, "stack");
    }
}

#[test]
fn a_result_must_be_json_of_bounded_size() {
    assert_fails("return () => {}", "cannot be a function");
    assert_fails("const it = []; it.push(it); return it", "circular");
    assert_fails("return 'x'.repeat(7e7)", "the result has");
}

#[test]
fn stop_interrupts_without_a_word() {
    let (leash, program) = (Arc::<Leash>::default(), program("for (;;) log('x')"));
    let held = leash.clone();
    let script = thread::spawn(|| on_script_thread(|| Script::new(program, held).advance()));
    leash.stop();
    assert_eq!(script.join().unwrap(), []);
}

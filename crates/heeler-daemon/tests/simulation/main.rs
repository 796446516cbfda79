//! A seeded simulation of the core: crashes at any point, reboots, expired claims, late and double
//! answers, failing agents, pauses and clock jumps.
//!
//! `HEELER_SEEDS=10000` runs more of them. Checks that hold at every commit are in `world.rs`.

mod agents;
mod disk;
mod worker;
mod world;

use heeler_core::run::{RunState, RunView};

use world::World;

const FAULTY_STEPS: u32 = 1500;
/// A livelock fails instead of hanging.
const MOST_STEPS: u32 = 200_000;

fn play(seed: u64, faulty: bool, with_worker: bool) -> RunView {
    let mut luck = fastrand::Rng::with_seed(!seed);
    let calm = luck.u32(5..200);
    let mut world = World::start(seed, faulty, with_worker);
    for step in 0..MOST_STEPS {
        if faulty && step < FAULTY_STEPS && luck.u32(..calm) == 0 {
            world.fault();
        }
        world.step();
        if step % 50 == 0 {
            world.commit(false);
            let view = world.view();
            if view.state.is_at_rest() && view.state != RunState::Paused && world.agents.are_gone()
            {
                let winners = world.agents.tasks.values().filter(|task| task.starts_with("winner"));
                assert_eq!(winners.count(), 1, "a replay changed a race or a budget reading");
                return view;
            }
        }
    }
    panic!("the run never ends: {:#?}", world.view());
}

#[test]
fn a_disturbed_run_ends_as_an_undisturbed_one() {
    // In the last, several corrections come at once just under the cap.
    compare(false, 15, (0..seeds()).chain([2415]));
}

#[test]
fn so_does_one_with_an_external_worker() {
    compare(true, 19, 0..seeds() / 4);
}

fn seeds() -> u64 {
    std::env::var("HEELER_SEEDS").map_or(200, |seeds| seeds.parse().unwrap())
}

fn compare(with_worker: bool, requests: u32, seeds: impl Iterator<Item = u64>) {
    let undisturbed = play(0, false, with_worker);
    assert_eq!((undisturbed.state, undisturbed.counts.answered), (RunState::Finished, requests));
    for seed in seeds {
        let disturbed = std::panic::catch_unwind(|| {
            let view = play(seed, true, with_worker);
            assert_eq!(
                (view.result, view.counts.total),
                (undisturbed.result.clone(), requests),
                "{:?}",
                view.reason
            );
        });
        assert!(disturbed.is_ok(), "seed {seed} fails");
    }
}

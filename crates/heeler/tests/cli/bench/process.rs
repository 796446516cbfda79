//! What Linux has counted for a process.

use std::collections::BTreeMap;
use std::fs;
use std::time::Duration;

use crate::harness::Home;

#[derive(Clone, Copy)]
pub struct Process(u32);

impl Process {
    pub fn daemon_of(home: &Home) -> Self {
        Self(home.daemon().expect("a daemon runs"))
    }

    pub fn keepers_of(home: &Home) -> impl Iterator<Item = Self> {
        home.processes()
            .into_iter()
            .map(Self)
            .filter(|it| it.read("cmdline").contains("\0keeper\0"))
    }

    pub fn peak_mib(self) -> f64 {
        self.field("status", "VmHWM:") / 1024.0
    }

    pub fn resident_mib(self) -> f64 {
        self.field("status", "VmRSS:") / 1024.0
    }

    /// Each shared page is split among the processes that use it.
    pub fn proportional_mib(self) -> f64 {
        self.field("smaps_rollup", "Pss:") / 1024.0
    }

    /// All that it has handed to `write` and its kin.
    pub fn bytes_written(self) -> f64 {
        self.field("io", "wchar:")
    }

    /// Waits that long, and gives the share of one core that the process took meanwhile.
    pub fn cpu_percent_over(self, span: Duration) -> f64 {
        let before = self.nanoseconds_by_thread();
        std::thread::sleep(span);
        let since = |(thread, now)| now - before.get(&thread).unwrap_or(&0.0);
        self.nanoseconds_by_thread().into_iter().map(since).sum::<f64>() / span.as_nanos() as f64
            * 100.0
    }

    fn nanoseconds_by_thread(self) -> BTreeMap<std::ffi::OsString, f64> {
        let threads = fs::read_dir(format!("/proc/{}/task", self.0)).unwrap().flatten();
        let spent = |thread: fs::DirEntry| {
            let counts = fs::read_to_string(thread.path().join("schedstat")).ok()?;
            Some((thread.file_name(), counts.split(' ').next()?.parse().ok()?))
        };
        threads.filter_map(spent).collect()
    }

    fn field(self, file: &str, name: &str) -> f64 {
        let text = self.read(file);
        let value = text.lines().find_map(|line| line.strip_prefix(name)).unwrap();
        value.split_whitespace().next().unwrap().parse().unwrap()
    }

    fn read(self, file: &str) -> String {
        fs::read_to_string(format!("/proc/{}/{file}", self.0)).unwrap()
    }
}

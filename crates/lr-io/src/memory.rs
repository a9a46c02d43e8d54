//! The memory that this process may use, so that a job too large for it is refused, not killed.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use crate::Problem;

/// The most bytes that this process can hold: the least of the machine's memory and swap, its
/// container's limit, and `ulimit -v` and `-d`. Unbounded where the system is not Linux.
pub fn capacity() -> u64 {
    static CAPACITY: LazyLock<u64> = LazyLock::new(|| {
        let read = |path| fs::read_to_string(path).unwrap_or_default();
        let (machine, limits) = (read("/proc/meminfo"), read("/proc/self/limits"));
        let swap = number_after(&machine, "SwapTotal:").unwrap_or(0) << 10;
        let installed = number_after(&machine, "MemTotal:").map(|kibibytes| kibibytes << 10);
        let groups = read("/proc/self/cgroup");
        let physical = group_limits(&groups).chain(installed).map(|b| b.saturating_add(swap));
        let own = ["Max address space", "Max data size"].map(|name| number_after(&limits, name));
        physical.chain(own.into_iter().flatten()).min().unwrap_or(u64::MAX)
    });
    *CAPACITY
}

/// The limits of our control group and of those above it, in either version's layout.
fn group_limits(groups: &str) -> impl Iterator<Item = u64> {
    let own = groups.lines().find_map(|line| line.strip_prefix("0::/")).unwrap_or("");
    let files = Path::new(own).ancestors().map(|group| group.join("memory.max"));
    files.chain(["memory/memory.limit_in_bytes".into()]).filter_map(|file| {
        number_after(&fs::read_to_string(Path::new("/sys/fs/cgroup").join(file)).ok()?, "")
    })
}

fn number_after(text: &str, name: &str) -> Option<u64> {
    text.lines().find_map(|line| line.strip_prefix(name))?.split_whitespace().next()?.parse().ok()
}

/// Refuses a job that needs more `bytes` than the [`capacity`]. `what` names the job.
pub fn check(bytes: f64, what: impl FnOnce() -> String) -> Result<(), Problem> {
    if bytes <= capacity() as f64 { Ok(()) } else { Err(shortage(bytes, what())) }
}

fn shortage(needed: f64, what: String) -> Problem {
    Problem::Memory { what, needed: needed as u64, capacity: capacity() }
}

/// Makes room for `more` items, or tells how much memory that would have taken.
pub(crate) fn reserve<T>(items: &mut Vec<T>, more: usize) -> Result<(), Problem> {
    items.try_reserve(more).map_err(|_| {
        // The old block stays until the new one, of at least twice its size, is filled.
        let held = items.capacity() + (2 * items.capacity()).max(items.len() + more);
        shortage(held as f64 * size_of::<T>() as f64, "reading it".into())
    })
}

/// Sets room aside for `count` items if that can be had, since a list that grows by doubling is
/// copied, and leaves as much again behind. Room that stays untouched takes no memory.
pub(crate) fn expect<T>(items: &mut Vec<T>, count: u64) {
    items.try_reserve_exact(count as usize).ok();
}

/// A size for a message.
pub(crate) fn gigabytes(bytes: u64) -> String {
    format!("{:.1} GB", bytes as f64 * 1e-9)
}

//! Runs work on the package's own threads, while the caller's looks out for Ctrl-C.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use lr_fit::{Control, Error, Record};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::exception;
use crate::options::Options;

/// The wait between two looks at signals and progress: too short for a person to notice.
const TICK: Duration = Duration::from_millis(100);

/// The latest pool. rayon's global one cannot be rebuilt, and has no threads after a `fork`.
static KEPT: Mutex<Option<Kept>> = Mutex::new(None);

struct Kept {
    process: u32,
    threads: usize,
    pool: Arc<ThreadPool>,
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// This holds the interpreter lock, so no other thread can fork while [`KEPT`] is locked.
fn pool(_: Python, threads: usize) -> PyResult<Arc<ThreadPool>> {
    let (mut kept, process) = (lock(&KEPT), std::process::id());
    // Dropping a parent's pool would wait on locks whose owners are not in this process.
    std::mem::forget(kept.take_if(|kept| kept.process != process));
    if let Some(kept) = kept.as_ref().filter(|kept| kept.threads == threads) {
        return Ok(Arc::clone(&kept.pool));
    }
    let pool = ThreadPoolBuilder::new().num_threads(threads).build();
    let pool = Arc::new(pool.map_err(|error| PyRuntimeError::new_err(error.to_string()))?);
    *kept = Some(Kept { process, threads, pool: Arc::clone(&pool) });
    Ok(pool)
}

/// Runs `work` under the limits in `options`, without the interpreter lock.
///
/// An exception from a signal handler, or from the callable `progress`, cancels the work, and is
/// raised once that has stopped.
pub fn run<T: Send>(
    options: &Options,
    work: impl FnOnce(&Control) -> Result<T, Error> + Send,
) -> PyResult<T> {
    let (limits, pool) = (options.limits()?, pool(options.py(), options.threads()?)?);
    let progress = options.0.get_item("progress")?.map(Bound::unbind);
    let (cancel, latest) = (AtomicBool::new(false), Mutex::new(None));
    let note = |record: &Record| *lock(&latest) = Some(*record);
    let control = Control { cancel: Some(&cancel), progress: Some(&note), ..limits };
    let attend = |py: Python| -> PyResult<()> {
        py.check_signals()?;
        let record = lock(&latest).take();
        if let Some((progress, Record { iteration, step, .. })) = progress.as_ref().zip(record) {
            progress.call1(py, (iteration, step.rank))?;
        }
        Ok(())
    };
    let outcome = options.py().detach(|| {
        let (sender, receiver) = mpsc::channel();
        pool.in_place_scope(|scope| {
            scope.spawn(move |_| {
                sender.send(catch_unwind(AssertUnwindSafe(|| work(&control)))).ok();
            });
            loop {
                match receiver.recv_timeout(TICK) {
                    Err(RecvTimeoutError::Timeout) => {}
                    outcome => return PyResult::Ok(outcome.ok().and_then(Result::ok)),
                }
                Python::attach(attend).inspect_err(|_| cancel.store(true, Ordering::Relaxed))?;
            }
        })
    })?;
    attend(options.py())?;
    let failure = || PyRuntimeError::new_err("lrkit hit a bug; standard error says where");
    outcome.ok_or_else(failure)?.map_err(exception)
}

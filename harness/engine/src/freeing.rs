//! Lets a process that makes one run and then ends leave its templates to the operating system.

use std::sync::atomic::{AtomicBool, Ordering};

static IS_SKIPPED: AtomicBool = AtomicBool::new(false);

/// From now on, no file's text and no parsed expression is freed in this process. No result changes.
///
/// Text that is never freed needs no reference count either, and a large template has many parts.
pub fn skip_freeing() {
    IS_SKIPPED.store(true, Ordering::Relaxed);
}

pub(crate) fn is_skipped() -> bool {
    IS_SKIPPED.load(Ordering::Relaxed)
}

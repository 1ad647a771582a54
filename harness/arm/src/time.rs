//! The virtual clock.

use serde::{Deserialize, Serialize};

/// A moment on the virtual clock, in milliseconds since [`Time::EPOCH_UNIX_SECONDS`].
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(transparent)]
pub struct Time(pub u64);

impl Time {
    /// Where the virtual clock starts: 2026-01-01T00:00:00Z.
    pub const EPOCH_UNIX_SECONDS: i64 = 1_767_225_600;

    /// The moment `seconds` later. A negative wait is no wait.
    #[must_use]
    pub fn after(self, seconds: f64) -> Time {
        Time(self.0.saturating_add((seconds * 1000.0).round() as u64))
    }

    /// Seconds since the clock started.
    pub fn seconds(self) -> f64 {
        self.0 as f64 / 1000.0
    }

    /// The calendar time of this moment.
    pub fn timestamp(self) -> jiff::Timestamp {
        let elapsed = i64::try_from(self.0).unwrap_or(i64::MAX);
        jiff::Timestamp::from_millisecond(elapsed.saturating_add(Self::EPOCH_UNIX_SECONDS * 1000))
            .unwrap_or(jiff::Timestamp::MAX)
    }
}

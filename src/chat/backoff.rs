//! How long to wait before trying a chat's server again.

use std::fmt::Display;
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};

/// Chance makes each wait up to twice as long.
const LONGEST: Duration = Duration::from_secs(30);

pub(crate) struct RetryDelays(ExponentialBackoff);

impl RetryDelays {
    /// From a second, doubling.
    pub fn new() -> RetryDelays {
        RetryDelays(
            ExponentialBuilder::new().with_max_delay(LONGEST).without_max_times().with_jitter().build(),
        )
    }

    /// Logs the failure too.
    pub fn after(&mut self, failure: &str, error: &dyn Display) -> Duration {
        let wait = self.0.next().unwrap_or(LONGEST);
        tracing::warn!(%error, seconds = wait.as_secs(), "{failure}; trying again");
        wait
    }
}

//! How many calls go to Discord at once, and how fast.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use serenity::all::ChannelId;
use tokio::sync::Semaphore;
use tokio::time::{Instant, sleep_until};

/// Each call at once needs a connection. Unbounded, a short delay opens so many that their handshakes keep the bot behind.
const INTERACTION_CALLS: usize = 192;
const OTHER_CALLS: usize = 64;
pub(super) const CONNECTIONS: usize = INTERACTION_CALLS + OTHER_CALLS;
/// A call keeps its place while the limiter holds it, so one flooded channel must not have many.
const CHANNEL_CALLS: usize = 4;

#[derive(Clone, Copy)]
pub(super) enum Lane {
    /// Discord does not count these against a bot.
    Interaction,
    Channel(ChannelId),
    Other,
}

pub(super) struct Lanes {
    interactions: Semaphore,
    others: Semaphore,
    channels: Mutex<HashMap<ChannelId, Arc<Semaphore>>>,
    /// serenity's limiter learns of the limit for a whole bot only from each call's own 429, and too many of those get
    /// an address banned.
    gap: Duration,
    next_slot: Mutex<Instant>,
}

impl Lanes {
    pub fn new(calls_per_second: Option<u32>) -> Lanes {
        Lanes {
            interactions: Semaphore::new(INTERACTION_CALLS),
            others: Semaphore::new(OTHER_CALLS),
            channels: Mutex::default(),
            gap: calls_per_second.map_or(Duration::ZERO, |calls| Duration::from_secs(1) / calls),
            next_slot: Mutex::new(Instant::now()),
        }
    }

    pub async fn run<T>(&self, lane: Lane, call: impl Future<Output = T>) -> T {
        let _in_channel = match lane {
            Lane::Interaction => {
                let _place = self.interactions.acquire().await;
                return call.await;
            }
            Lane::Channel(channel) => self.of_channel(channel).acquire_owned().await.ok(),
            Lane::Other => None,
        };
        let _place = self.others.acquire().await;
        if let Some(slot) = self.later_slot() {
            sleep_until(slot).await;
        }
        call.await
    }

    pub fn drop_idle_channels(&self) {
        self.channels
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .retain(|_, places| Arc::strong_count(places) > 1);
    }

    fn of_channel(&self, channel: ChannelId) -> Arc<Semaphore> {
        let mut channels = self.channels.lock().unwrap_or_else(PoisonError::into_inner);
        channels.entry(channel).or_insert_with(|| Arc::new(Semaphore::new(CHANNEL_CALLS))).clone()
    }

    /// `None` if the next one is now.
    fn later_slot(&self) -> Option<Instant> {
        let (mut next, now) = (self.next_slot.lock().unwrap_or_else(PoisonError::into_inner), Instant::now());
        let slot = now.max(*next);
        *next = slot + self.gap;
        (slot > now).then_some(slot)
    }
}

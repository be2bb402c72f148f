//! Keeps each user's messages in the order in which they came.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, MaybeDone, maybe_done};
use tokio::sync::{Mutex, OwnedMutexGuard};

use crate::ids::UserId;

/// Far more than a user's limit lets in, so only a flood comes to it.
const MAX_WAITING: usize = 200;

#[derive(Default)]
pub(super) struct Lanes(parking_lot::Mutex<HashMap<UserId, Weak<Mutex<()>>>>);

/// A place in a user's lane. Dropping it lets the next one go.
pub(super) struct Ticket(MaybeDone<BoxFuture<'static, OwnedMutexGuard<()>>>);

impl Lanes {
    /// `None` if the lane is full.
    pub fn try_enter(&self, user: UserId) -> Option<Ticket> {
        let waiting = self.0.lock().get(&user).map_or(0, Weak::strong_count);
        (waiting < MAX_WAITING).then(|| self.enter(user))
    }

    pub fn enter(&self, user: UserId) -> Ticket {
        let mut lanes = self.0.lock();
        let lane = lanes.get(&user).and_then(Weak::upgrade).unwrap_or_default();
        lanes.insert(user, Arc::downgrade(&lane));
        // The lock is fair, and the first poll takes a place in its queue, unless tokio's budget puts that off.
        let mut turn = maybe_done(tokio::task::unconstrained(lane.lock_owned()).boxed());
        (&mut turn).now_or_never();
        Ticket(turn)
    }

    pub fn evict_idle(&self) {
        self.0.lock().retain(|_, lane| lane.strong_count() > 0);
    }
}

impl Ticket {
    /// Until the user's earlier messages have been answered.
    pub async fn wait(&mut self) {
        (&mut self.0).await;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tickets_come_up_in_order_whichever_waits_first() {
        let lanes = Lanes::default();
        let is_up = |ticket: &mut Ticket| ticket.wait().now_or_never().is_some();
        let [first, talk, mut second, mut third] = [1; 4].map(|user| lanes.enter(UserId(user)));
        drop(talk);
        assert!(is_up(&mut lanes.enter(UserId(2))) && !is_up(&mut third) && !is_up(&mut second));
        drop(first);
        assert!(!is_up(&mut third) && is_up(&mut second));
        drop(second);
        assert!(is_up(&mut third));
        let flood: Vec<Ticket> = (0..1_000).filter_map(|_| lanes.try_enter(UserId(3))).collect();
        assert_eq!(flood.len(), MAX_WAITING);
    }
}

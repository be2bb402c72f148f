//! Keeps each user's messages in the order in which they came.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, MaybeDone, OptionFuture, maybe_done};
use tokio::sync::{Mutex, OwnedMutexGuard};

use crate::ids::UserId;

/// Far more than a user's limit lets in, so only a flood comes to it.
const MAX_WAITING: usize = 200;

#[derive(Default)]
pub(super) struct Lanes(parking_lot::Mutex<HashMap<UserId, [Weak<Mutex<()>>; 2]>>);

type QueuedLock = MaybeDone<BoxFuture<'static, OwnedMutexGuard<()>>>;

/// A place in each of a user's two queues. Dropping it lets the next one go.
pub(super) struct Ticket {
    /// For the rate limit, so that it is the last messages of a flood that are ignored.
    admission: Option<QueuedLock>,
    answer: QueuedLock,
}

impl Lanes {
    /// `None` if the lane is full.
    pub fn try_enter(&self, user: UserId) -> Option<Ticket> {
        let waiting = self.0.lock().get(&user).map_or(0, |[_, answers]| answers.strong_count());
        (waiting < MAX_WAITING).then(|| self.enter(user))
    }

    pub fn enter(&self, user: UserId) -> Ticket {
        let mut lanes = self.0.lock();
        let [admission, answer] = lanes.entry(user).or_default().each_mut().map(|queue| {
            let lock = queue.upgrade().unwrap_or_default();
            *queue = Arc::downgrade(&lock);
            // The lock is fair, and the first poll takes a place in its queue, unless tokio's budget puts that off.
            let mut place = maybe_done(tokio::task::unconstrained(lock.lock_owned()).boxed());
            (&mut place).now_or_never();
            place
        });
        Ticket { admission: Some(admission), answer }
    }

    pub fn evict_idle(&self) {
        self.0.lock().retain(|_, [_, answers]| answers.strong_count() > 0);
    }
}

impl Ticket {
    /// Until the user's earlier messages have been let in or turned away.
    pub async fn wait_for_admission(&mut self) {
        OptionFuture::from(self.admission.as_mut()).await;
    }

    /// Until they have been answered too. Later ones can be let in meanwhile.
    pub async fn wait(&mut self) {
        self.admission = None;
        (&mut self.answer).await;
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
        assert!(second.wait_for_admission().now_or_never().is_none());
        assert!(is_up(&mut lanes.enter(UserId(2))) && !is_up(&mut third) && !is_up(&mut second));
        drop(first);
        assert!(!is_up(&mut third) && is_up(&mut second));
        drop(second);
        assert!(is_up(&mut third));
        let flood: Vec<Ticket> = (0..1_000).filter_map(|_| lanes.try_enter(UserId(3))).collect();
        assert_eq!(flood.len(), MAX_WAITING);
    }
}

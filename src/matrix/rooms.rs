//! The bot's rooms: joining and leaving them, who is in each, and which are direct.

use std::collections::HashSet;
use std::sync::Arc;

use matrix_sdk::ruma::api::client::membership::leave_room;
use matrix_sdk::ruma::api::client::room::create_room::v3::{Request as CreateRoom, RoomPreset};
use matrix_sdk::ruma::events::InitialStateEvent;
use matrix_sdk::ruma::events::room::encryption::RoomEncryptionEventContent;
use matrix_sdk::ruma::{OwnedRoomId, RoomId, UserId as Address};
use matrix_sdk::{Client, Error, Room, RoomState};
use parking_lot::Mutex;
use quick_cache::sync::Cache;
use tokio::sync::OnceCell;
use tokio::time::sleep;

use super::members::{Members, identity};
use super::retry::{Retrier, describe};
use crate::chat::Backoff;
use crate::ids::UserId;

const MAX_CACHED_ROOMS: usize = 1_000;
/// An invitation can arrive before its server is ready for the answer.
const JOIN_TRIES: usize = 4;

pub(super) struct Rooms {
    pub client: Client,
    pub retrier: Retrier,
    /// A list that is still being read when it is outdated goes to a cell that is no longer here.
    members: Cache<OwnedRoomId, Arc<OnceCell<Arc<Members>>>>,
    /// The SDK learns that a room is direct only from a later sync.
    newly_direct: Mutex<HashSet<OwnedRoomId>>,
    /// Or two secrets at once would each open a room.
    opening: tokio::sync::Mutex<()>,
}

impl Rooms {
    pub fn new(client: Client, retrier: Retrier) -> Rooms {
        Rooms {
            client,
            retrier,
            members: Cache::new(MAX_CACHED_ROOMS),
            newly_direct: Mutex::default(),
            opening: tokio::sync::Mutex::new(()),
        }
    }

    pub async fn members(&self, room: &Room) -> Result<Arc<Members>, Error> {
        let cell = self.members.get_or_insert_with(room.room_id(), || Ok::<_, Error>(Arc::default()))?;
        cell.get_or_try_init(async || Members::of(room).await.map(Arc::new)).await.cloned()
    }

    pub fn forget_members(&self, room: &RoomId) {
        self.members.remove(room);
    }

    /// A room of two that was not made as a direct one may get more members, who could read back.
    pub async fn is_private(&self, room: &Room, user: UserId) -> Result<bool, Error> {
        let is_direct = room.direct_targets_length() > 0 || self.newly_direct.lock().contains(room.room_id());
        Ok(is_direct && self.members(room).await?.is_alone_with(user))
    }

    /// Opens one if there is none. What comes of an encrypted room goes only to another.
    pub async fn private_room(&self, address: &Address, is_encrypted: bool) -> Result<Room, Error> {
        let _opening = self.opening.lock().await;
        let recent =
            Vec::from_iter(self.newly_direct.lock().iter().filter_map(|id| self.client.get_room(id)));
        for room in Vec::from_iter(self.client.get_dm_rooms(address).chain(recent)) {
            if room.state() == RoomState::Joined
                && self.is_private(&room, UserId(identity(address).id)).await?
                && (!is_encrypted || room.latest_encryption_state().await?.is_encrypted())
            {
                return Ok(room);
            }
        }
        let encryption =
            InitialStateEvent::with_empty_state_key(RoomEncryptionEventContent::with_recommended_defaults());
        let mut request = CreateRoom::new();
        request.invite = vec![address.to_owned()];
        request.is_direct = true;
        request.preset = Some(RoomPreset::TrustedPrivateChat);
        request.initial_state.extend(is_encrypted.then(|| encryption.to_raw_any()));
        let room = self.retrier.call(|| self.client.create_room(request.clone())).await?;
        self.newly_direct.lock().insert(room.room_id().to_owned());
        Ok(room)
    }

    /// After a sync.
    pub fn forget_known_direct(&self) {
        let is_unknown = |room: Room| room.state() != RoomState::Left && room.direct_targets_length() == 0;
        self.newly_direct.lock().retain(|id| self.client.get_room(id).is_some_and(is_unknown));
    }

    pub async fn accept_invitation(self: Arc<Self>, room: Room) {
        if room.is_direct().await.unwrap_or(false) {
            self.newly_direct.lock().insert(room.room_id().to_owned());
        }
        let mut backoff = Backoff::new();
        for _ in 0..JOIN_TRIES {
            if room.state() != RoomState::Invited {
                return;
            }
            match self.retrier.call(|| room.join()).await {
                Ok(()) => return tracing::info!(room = %room.room_id(), "joined"),
                Err(error) => sleep(backoff.after("could not join a room", &describe(&error))).await,
            }
        }
        // Declined, it can be sent again.
        self.leave(&room).await;
    }

    pub async fn leave_if_deserted(self: Arc<Self>, room: Room) {
        if self.members(&room).await.is_ok_and(|members| members.is_deserted()) {
            self.leave(&room).await;
        }
    }

    /// The SDK's own way also leaves whichever room this one claims to have replaced.
    async fn leave(&self, room: &Room) {
        let leave =
            async || Ok(self.client.send(leave_room::v3::Request::new(room.room_id().to_owned())).await?);
        if let Err(error) = self.retrier.call(leave).await {
            tracing::warn!(error = describe(&error), "could not leave a room");
        }
    }
}

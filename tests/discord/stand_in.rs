//! A stand-in for Discord on loopback: its REST API and its gateway.

use std::process::Stdio;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::body::to_bytes;
use axum::extract::ws::{CloseFrame, Message as Frame, WebSocket, WebSocketUpgrade};
use axum::extract::{DefaultBodyLimit, FromRequest, Multipart, Request, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use serde_json::{Value, json};
use tokio::io::AsyncReadExt;
use tokio::net::TcpListener;
use tokio::process::{Child, Command};
use tokio::sync::{broadcast, mpsc};

use crate::database::Database;
use crate::limits;

pub const TOKEN: &str = "MTA.secret-bot-token";
pub const BOT: &str = "10";
/// A channel where the bot may not read history, and one where it may not write.
pub const NO_HISTORY: &str = "31";
pub const NO_ACCESS: &str = "32";
/// The user who owns every server, and the role that manages them.
pub const OWNER: &str = "1";
pub const MANAGERS: &str = "80";
/// A user who takes no direct messages. Those to any other go to the channel `900` and their id.
pub const UNREACHABLE: &str = "59";
const MESSAGE_CONTENT: u64 = 1 << 15;
/// Only keeps a broken bot from hanging the suite.
pub const GIVE_UP: Duration = Duration::from_secs(120);

/// A request that the bot made.
#[derive(Debug)]
pub struct Call {
    /// The method and the path under `/api/v10`.
    pub route: String,
    pub body: Value,
    pub files: Vec<Vec<u8>>,
    pub breach: Option<String>,
}

#[derive(Clone, Copy, Default)]
pub struct Setup {
    pub without_message_content: bool,
    pub without_gateway: bool,
    pub without_store: bool,
}

/// Who sends the next events, and from where.
#[derive(Clone, Copy)]
pub struct Seat {
    pub user: &'static str,
    pub server: Option<&'static str>,
    pub channel: &'static str,
    pub manages: bool,
}

pub const PLAYER: Seat = Seat { user: "50", server: Some("20"), channel: "30", manages: false };

struct Server {
    setup: Setup,
    address: String,
    calls: mpsc::UnboundedSender<Call>,
    events: broadcast::Sender<(&'static str, Value)>,
    /// The tokens of the interactions that have had their one callback.
    answered: Mutex<Vec<String>>,
    upload: Mutex<Vec<u8>>,
}

pub struct Discord {
    server: Arc<Server>,
    calls: mpsc::UnboundedReceiver<Call>,
    bot: Child,
    next_id: AtomicU64,
    pub database: Database,
    pub seat: Seat,
}

impl Discord {
    /// Starts the server, and the real binary against it.
    pub async fn start(setup: Setup, token: &str) -> Discord {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let (calls, received) = mpsc::unbounded_channel();
        let server = Arc::new(Server {
            setup,
            address,
            calls,
            events: broadcast::channel(256).0,
            answered: Mutex::default(),
            upload: Mutex::default(),
        });
        let upgrade = |State(server), upgrade: WebSocketUpgrade| async {
            upgrade.on_upgrade(|socket| gateway(server, socket))
        };
        let routes = Router::new()
            .route("/", get(upgrade))
            .fallback(rest)
            .layer(DefaultBodyLimit::disable())
            .with_state(server.clone());
        tokio::spawn(axum::serve(listener, routes).into_future());
        let mut database = Database::new();
        if setup.without_store {
            // This server is no PostgreSQL.
            database.url = format!("postgres://me:secret-password@{}/dice", server.address);
        }
        let bot = launch(&server, &database, token);
        Discord { server, calls: received, bot, next_id: AtomicU64::new(1_000), database, seat: PLAYER }
    }

    /// Kills the bot, and starts another on the same store.
    pub async fn restart(&mut self) {
        self.bot.kill().await.unwrap();
        self.bot = launch(&self.server, &self.database, TOKEN);
        self.next_call().await;
    }

    /// An attachment with these bytes.
    pub fn upload(&self, bytes: &[u8]) -> Value {
        bytes.clone_into(&mut self.server.upload.lock().unwrap());
        let url = format!("http://{}/attachments/file", self.server.address);
        json!({"id": "70", "filename": "file.json", "size": 1, "url": url, "proxy_url": url})
    }

    fn member(&self) -> Value {
        let Seat { user: id, manages, .. } = self.seat;
        let (roles, permissions) = if manages { (json!([MANAGERS]), "32") } else { (json!([]), "0") };
        let member = json!({"user": user(id, false), "roles": roles, "permissions": permissions, "joined_at": "2026-01-01T00:00:00Z", "deaf": false, "mute": false, "flags": 0});
        self.seat.server.map(|_| member).into()
    }

    /// A bot that has connected and registered its commands, which come with it.
    pub async fn ready(setup: Setup) -> (Discord, Value) {
        let mut discord = Discord::start(setup, TOKEN).await;
        let registration = discord.next_call().await;
        assert_eq!(registration.route, format!("PUT /applications/{BOT}/commands"));
        (discord, registration.body)
    }

    /// Fails if the call breaks one of Discord's limits or could ping anyone.
    pub async fn next_call(&mut self) -> Call {
        let call =
            tokio::time::timeout(GIVE_UP, self.calls.recv()).await.expect("the bot is silent").unwrap();
        assert_eq!(call.breach, None, "{}: {}", call.route, call.body);
        call
    }

    /// A message in a server's channel, with `changes` made to it. Gives its id.
    pub fn say(&self, content: &str, changes: Value) -> String {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed).to_string();
        let mut event = message(&id, content);
        (event["channel_id"], event["guild_id"]) = (json!(self.seat.channel), json!(self.seat.server));
        (event["author"], event["member"]) = (user(self.seat.user, false), self.member());
        event.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        self.server.events.send(("MESSAGE_CREATE", event)).unwrap();
        id
    }

    pub fn edit(&self, id: &str, content: &str) {
        self.server.events.send(("MESSAGE_UPDATE", message(id, content))).unwrap();
    }

    /// Gives the interaction's token.
    pub fn slash(&self, name: &str, options: Value) -> String {
        self.interact(2, name, options)
    }

    /// Asks for choices for a half-typed option.
    pub fn typing(&self, name: &str, option: Value) -> String {
        self.interact(4, name, option)
    }

    fn interact(&self, kind: u8, name: &str, options: Value) -> String {
        let option = |(name, value): (&String, &Value)| {
            let (kind_of_value, value) = match value {
                Value::Object(file) => (11, &file["id"]),
                Value::String(_) if ["player", "gm"].contains(&&**name) => (6, value),
                Value::String(_) => (3, value),
                Value::Bool(_) => (5, value),
                _ => (4, value),
            };
            let mut option = json!({"name": name, "value": value, "type": kind_of_value});
            if kind == 4 {
                option["focused"] = json!(true);
            }
            option
        };
        let files = options.get("file").map_or(json!({}), |file| json!({"70": file}));
        let options: Vec<Value> = options.as_object().unwrap().iter().map(option).collect();
        self.send_interaction(
            kind,
            json!({"id": "60", "name": name, "type": 1, "options": options, "resolved": {"attachments": files}}),
            Value::Null,
        )
    }

    /// Clicks the button with this label on a message that the bot sent.
    pub fn click(&self, sent: &Value, label: &str) -> String {
        let rows = sent["components"].as_array().unwrap();
        let button = rows
            .iter()
            .flat_map(|row| row["components"].as_array().unwrap())
            .find(|button| button["label"] == label);
        self.use_component(sent, json!({"custom_id": button.expect(label)["custom_id"], "component_type": 2}))
    }

    /// Picks from the list on a message that the bot sent.
    pub fn pick(&self, sent: &Value, values: &[&Value]) -> String {
        let id = &sent["components"][0]["components"][0]["custom_id"];
        self.use_component(sent, json!({"custom_id": id, "component_type": 3, "values": values}))
    }

    fn use_component(&self, sent: &Value, data: Value) -> String {
        let mut clicked = message("99", "");
        (clicked["components"], clicked["flags"]) = (sent["components"].clone(), sent["flags"].clone());
        self.send_interaction(3, data, clicked)
    }

    fn send_interaction(&self, kind: u8, data: Value, message: Value) -> String {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed).to_string();
        let token = format!("secret-interaction-{id}");
        let mut event = json!({
            "id": id, "application_id": BOT, "type": kind, "token": token, "version": 1, "channel_id": self.seat.channel, "locale": "en-GB",
            "user": user(self.seat.user, false), "entitlements": [], "attachment_size_limit": 10_485_760, "app_permissions": "274878024704",
            "data": data, "message": message,
        });
        if let Some(server) = self.seat.server {
            (event["guild_id"], event["member"]) = (json!(server), self.member());
        }
        self.server.events.send(("INTERACTION_CREATE", event)).unwrap();
        token
    }

    /// Waits for the bot to exit. Gives its status and its log.
    pub async fn exit(mut self) -> (Option<i32>, String) {
        let status =
            tokio::time::timeout(GIVE_UP, self.bot.wait()).await.expect("the bot keeps running").unwrap();
        let mut log = String::new();
        self.bot.stderr.take().unwrap().read_to_string(&mut log).await.unwrap();
        (status.code(), log)
    }

    pub async fn log(mut self) -> String {
        self.bot.start_kill().unwrap();
        self.exit().await.1
    }
}

fn launch(server: &Server, database: &Database, token: &str) -> Child {
    let mut bot = Command::new(env!("CARGO_BIN_EXE_teosel"));
    bot.arg("discord").env_clear().env("DISCORD_TOKEN", token).env("DATABASE_URL", &database.url);
    bot.env("DISCORD_API_URL", format!("http://{}", server.address));
    bot.stderr(Stdio::piped()).kill_on_drop(true).spawn().unwrap()
}

pub fn user(id: &str, is_bot: bool) -> Value {
    json!({"id": id, "username": format!("user{id}"), "discriminator": "0", "avatar": null, "bot": is_bot})
}

fn message(id: &str, content: &str) -> Value {
    json!({
        "id": id, "channel_id": "30", "guild_id": "20", "author": user("50", false), "content": content, "type": 0,
        "timestamp": "2026-01-01T00:00:00Z", "edited_timestamp": null, "tts": false, "pinned": false,
        "mention_everyone": false, "mentions": [], "mention_roles": [], "attachments": [], "embeds": [],
    })
}

async fn gateway(server: Arc<Server>, mut socket: WebSocket) {
    let mut events = server.events.subscribe();
    let mut sequence = 0;
    let mut dispatch = |name: &str, data: Value| {
        sequence += 1;
        json!({"op": 0, "s": sequence, "t": name, "d": data})
    };
    let mut outgoing = json!({"op": 10, "d": {"heartbeat_interval": 40_000}});
    while socket.send(Frame::text(outgoing.to_string())).await.is_ok() {
        outgoing = tokio::select! {
            Ok((name, data)) = events.recv() => dispatch(name, data),
            frame = socket.recv() => {
                let Some(Ok(Frame::Text(text))) = frame else { return };
                let payload: Value = serde_json::from_str(&text).unwrap();
                let Some(intents) = payload["d"]["intents"].as_u64() else {
                    outgoing = json!({"op": 11});
                    continue;
                };
                if server.setup.without_message_content && intents & MESSAGE_CONTENT != 0 {
                    _ = socket.send(Frame::Close(Some(CloseFrame { code: 4014, reason: "Disallowed intent(s).".into() }))).await;
                    return;
                }
                dispatch("READY", json!({
                    "v": 10, "user": user(BOT, true), "guilds": [], "session_id": "s", "shard": [0, 1],
                    "resume_gateway_url": format!("ws://{}", server.address), "application": {"id": BOT, "flags": 0},
                }))
            }
        };
    }
}

async fn rest(State(server): State<Arc<Server>>, request: Request) -> Response {
    let refuse =
        |status, code: u32| (status, Json(json!({"code": code, "message": "refused"}))).into_response();
    let route = format!("{} {}", request.method(), request.uri().path().trim_start_matches("/api/v10"));
    if route == "GET /attachments/file" {
        return server.upload.lock().unwrap().clone().into_response();
    }
    if request.headers().get("authorization").is_none_or(|given| *given != format!("Bot {TOKEN}")) {
        return refuse(StatusCode::UNAUTHORIZED, 0);
    }
    if route == "GET /gateway" {
        return match server.setup.without_gateway {
            true => refuse(StatusCode::INTERNAL_SERVER_ERROR, 0),
            false => Json(json!({"url": format!("ws://{}", server.address)})).into_response(),
        };
    }
    let (body, files) = read_body(request).await;
    if let Some(id) = route.strip_prefix("GET /guilds/") {
        let roles = json!([{"id": id, "permissions": "0"}, {"id": MANAGERS, "permissions": "32"}]);
        return Json(json!({"owner_id": OWNER, "roles": roles})).into_response();
    }
    if let ("POST /users/@me/channels", Some(id)) = (&*route, body["recipient_id"].as_str()) {
        return Json(json!({"id": format!("900{id}"), "type": 1, "recipients": [user(id, false)]}))
            .into_response();
    }
    let parts: Vec<&str> = route.split('/').collect();
    let mut answered = server.answered.lock().unwrap();
    let (verdict, response) = match parts[..] {
        ["PUT ", "applications", BOT, "commands"] => {
            (limits::commands(&body), Json(json!([])).into_response())
        }
        ["POST ", "channels", channel, "messages"] => (
            limits::message(&body, &files),
            match channel {
                NO_HISTORY if !body["message_reference"].is_null() => {
                    refuse(StatusCode::BAD_REQUEST, 160_002)
                }
                _ if channel.strip_prefix("900") == Some(UNREACHABLE) => {
                    refuse(StatusCode::FORBIDDEN, 50_007)
                }
                NO_ACCESS => refuse(StatusCode::FORBIDDEN, 50_013),
                _ => Json(message("99", "")).into_response(),
            },
        ),
        ["POST ", "interactions", _, token, "callback"] if !answered.iter().any(|known| known == token) => {
            answered.push(token.to_owned());
            let verdict = match body["type"].as_u64() {
                Some(5 | 6) => Ok(()),
                Some(8) => limits::choices(&body["data"]),
                _ => limits::message(&body["data"], &files),
            };
            let is_expired =
                body["data"]["content"].as_str().is_some_and(|content| content.contains("too late"));
            (
                verdict,
                if is_expired {
                    refuse(StatusCode::NOT_FOUND, 10_062)
                } else {
                    StatusCode::NO_CONTENT.into_response()
                },
            )
        }
        ["PATCH ", "webhooks", BOT, token, "messages", "@original"] | ["POST ", "webhooks", BOT, token]
            if answered.iter().any(|known| known == token) =>
        {
            (limits::message(&body, &files), Json(message("99", "")).into_response())
        }
        _ => (Err("Discord would not take this call".to_owned()), refuse(StatusCode::NOT_FOUND, 0)),
    };
    let response = if verdict.is_ok() { response } else { refuse(StatusCode::BAD_REQUEST, 50_035) };
    _ = server.calls.send(Call { route, body, files, breach: verdict.err() });
    response
}

async fn read_body(request: Request) -> (Value, Vec<Vec<u8>>) {
    if !request.headers().get("content-type").is_some_and(|kind| kind.as_bytes().starts_with(b"multipart")) {
        let bytes = to_bytes(request.into_body(), usize::MAX).await.unwrap();
        return (serde_json::from_slice(&bytes).unwrap_or_default(), Vec::new());
    }
    let mut form = Multipart::from_request(request, &()).await.unwrap();
    let (mut body, mut files) = (Value::Null, Vec::new());
    while let Some(field) = form.next_field().await.unwrap() {
        match field.name() {
            Some("payload_json") => body = serde_json::from_slice(&field.bytes().await.unwrap()).unwrap(),
            _ => files.push(field.bytes().await.unwrap().to_vec()),
        }
    }
    (body, files)
}

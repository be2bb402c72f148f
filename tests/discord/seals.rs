//! Sealed rolls, and luck among several players.

use serde_json::{Value, json};

use crate::stand_in::{Discord, NO_ACCESS, PLAYER, Seat};
use crate::{ABROAD, Call, FRIEND, MANAGER, connected};

impl Call {
    /// The number and the running hash under a sealed roll.
    fn stamp(&self) -> Option<(usize, &str)> {
        let (number, hash) =
            self.content().lines().last()?.strip_prefix("-# 🔏 Sealed roll ")?.split_once(" · ")?;
        Some((number.parse().unwrap(), hash))
    }

    fn entries(&self) -> Vec<Value> {
        let lines = str::from_utf8(&self.files[0]).unwrap().lines().filter(|line| line.starts_with("roll "));
        lines.map(|line| serde_json::from_str(line.splitn(4, ' ').last().unwrap()).unwrap()).collect()
    }
}

impl Discord {
    /// Gives the commitment.
    async fn seal(&mut self) -> String {
        let commitment =
            self.ask("!seal").await.says("**Sealed.**").content().split('`').nth(1).unwrap().to_owned();
        self.until_stored("UPDATE seals SET stage = 1 WHERE stage = 1").await;
        commitment
    }

    /// Gives the exit status of `teosel verify`, and all that it printed.
    fn verify(&self, log: &[u8], flags: &[&str]) -> (Option<i32>, String) {
        let path = self.database.folder.path().join("log.txt");
        std::fs::write(&path, log).unwrap();
        let mut verify = std::process::Command::new(env!("CARGO_BIN_EXE_teosel"));
        let done = verify.env_clear().arg("verify").arg(path).args(flags).output().unwrap();
        (done.status.code(), String::from_utf8([done.stdout, done.stderr].concat()).unwrap())
    }

    /// One of each kind of public roll. Gives their replies.
    async fn roll_every_way(&mut self) -> Vec<Call> {
        self.ask("!save smite = 2d6+4 + 3d8").await;
        self.ask("!table add road\n1-2 2d6 wolves\n3-4 café").await;
        let mut replies = vec![self.ask("!r 1d20+5 stealth").await, self.ask("!r 4d1000!").await];
        let list = self.press(&replies[1], "Reroll some").await;
        let token = self.pick(list.message(), &[&json!("1")]);
        replies.push(self.response(&token).await);
        replies.push(self.ask_slash("roll", json!({"text": "smite; 2#dd66; 4dF"})).await);
        replies.push(self.press(&replies[3], "Roll again").await);
        for content in [
            "I leap [[1d20]] and [[2d8]] in private prose",
            "!table road 2",
            "!name 2 f",
            "!r 1d6 + d{0:2, 5} # a \"b\" 🎲",
        ] {
            replies.push(self.ask(content).await);
        }
        replies
    }
}

#[tokio::test]
async fn every_public_roll_is_logged_across_a_restart_and_the_log_verifies() {
    let mut discord = connected().await;
    let before = discord.ask("!r 3d6").await;
    let commitment = discord.seal().await;
    let mut replies = discord.roll_every_way().await;
    let list = discord.press(&before, "Reroll some").await;
    let token = discord.pick(list.message(), &[&json!("1")]);
    discord.response(&token).await.says("not in this seal's log");
    let secret = discord.ask_slash("secret", json!({"text": "1d777"})).await;
    let notice = discord.next_call().await;
    let revealed = discord.press(&notice, "Reveal").await;
    for unsealed in [secret, revealed, discord.at(ABROAD).ask("!r 1d6").await] {
        assert_eq!(unsealed.stamp(), None);
    }
    discord.restart().await;
    discord.at(FRIEND).ask("!seal").await.says("sealed already, with 9 rolls");
    replies.push(discord.ask("!r 1d1000000000").await);
    let numbers: Vec<usize> = replies.iter().map(|reply| reply.stamp().unwrap().0).collect();
    assert_eq!(numbers, Vec::from_iter(1..=10));

    discord.ask("!unseal").await.says("whoever sealed");
    let unsealed = discord.at(PLAYER).ask_slash("unseal", json!({})).await.says("10 rolls");
    let (log, entries) = (String::from_utf8(unsealed.files[0].clone()).unwrap(), unsealed.entries());
    assert!(
        !unsealed.is_private()
            && !log.contains("d777")
            && !log.contains("private prose")
            && log.contains("2d6+4 + 3d8")
    );
    assert!(replies[9].content().replace(',', "").starts_with(&format!("**{}**", entries[9]["totals"][0])));
    let asked = replies[9].body["message_reference"]["message_id"].as_str().unwrap();
    assert_eq!(entries[9]["link"], format!("https://discord.com/channels/20/30/{asked}"));

    let seen = ["--commitment", &commitment, "--last-hash", replies[9].stamp().unwrap().1];
    let (status, printed) = discord.verify(log.as_bytes(), &seen);
    assert!(status == Some(0) && printed.contains("10 rolls"), "{printed}");
    let (status, printed) = discord.verify(log.replace("4d1000!", "4d1001!").as_bytes(), &seen);
    assert!(status == Some(2) && printed.starts_with("Entry 2 fails."), "{printed}");
    assert_eq!(discord.ask("!r 1d6").await.stamp(), None);
    assert_eq!(discord.at(FRIEND).ask("!unseal").await.says("already").files, unsealed.files);
}

#[tokio::test]
async fn a_repeated_event_gives_the_same_roll_and_one_entry() {
    let mut discord = connected().await;
    discord.seal().await;
    let id = discord.say("!r 3d1000000000", json!({}));
    let first = discord.next_call().await;
    // Which makes it forget what it has answered.
    discord.restart().await;
    discord.say("!r 3d1000000000", json!({"id": id}));
    assert_eq!(discord.next_call().await.content(), first.content());
    discord.ask("!history").await.says("**1 roll**");
    assert_eq!(discord.at(MANAGER).ask("!unseal").await.entries().len(), 1);
}

#[tokio::test]
async fn a_seal_whose_commitment_was_not_posted_has_no_effect() {
    let mut discord = connected().await;
    discord.at(Seat { channel: NO_ACCESS, ..PLAYER }).ask("!seal").await.says("Commitment");
    assert_eq!(discord.ask_slash("roll", json!({"text": "1d6"})).await.stamp(), None);
    discord.ask_slash("unseal", json!({})).await.says("not sealed");
}

#[tokio::test]
async fn rolls_that_race_with_unseal_are_in_the_log_or_unsealed() {
    let mut discord = connected().await;
    discord.at(MANAGER).ask("!settings gm <@51>").await;
    discord.seal().await;
    let mut replies = vec![discord.ask("!r 1d1000000000").await];
    for at in 0..40 {
        discord
            .at(PLAYER)
            .say("!r 1d1000000000", json!({"author": crate::stand_in::user(&format!("7{at}"), false)}));
        if at == 20 {
            discord.at(FRIEND).say("!unseal", json!({}));
        }
    }
    for _ in 0..=40 {
        replies.push(discord.next_call().await);
    }
    let unsealed = replies.iter().find(|reply| !reply.files.is_empty()).unwrap();
    let mut stamps: Vec<_> = replies.iter().filter_map(Call::stamp).collect();
    stamps.sort();
    let log = str::from_utf8(&unsealed.files[0]).unwrap();
    assert_eq!(stamps.len(), unsealed.entries().len());
    assert!(stamps.iter().all(|(number, hash)| log.contains(&format!("\nroll {number} {hash} "))));
    assert_eq!(discord.verify(log.as_bytes(), &["--last-hash", stamps.last().unwrap().1]).0, Some(0));
}

#[tokio::test]
async fn a_full_or_unreachable_log_refuses_the_roll() {
    let mut discord = connected().await;
    discord.seal().await;
    let mut rolls = 0;
    while discord.ask("!r 100000d1000000000").await.stamp().is_some() {
        rolls += 1;
    }
    discord.ask("!r 100000d1000000000").await.says("no room");
    assert!(discord.ask("!r 100#name_family").await.says("Too long").stamp().is_some());
    discord.database.execute("ALTER TABLE seals RENAME TO away");
    discord.ask("!r 1d6").await.says("cannot be reached");
    discord.at(ABROAD).ask("!r 2d1").await.says("**2**");
    discord.database.execute("ALTER TABLE away RENAME TO seals");
    let unsealed = discord.at(PLAYER).ask("!unseal").await;
    assert_eq!((unsealed.entries().len(), rolls), (9, 8));
    assert_eq!(discord.verify(&unsealed.files[0], &[]).0, Some(0));
    discord.until_stored("UPDATE seals SET stage = 3 WHERE stage = 3").await;
    discord.seal().await;
    assert_eq!(discord.ask("!r 1d6").await.stamp().unwrap().0, 1);
    assert_eq!(discord.ask("!unseal").await.entries().len(), 1);
}

#[tokio::test]
async fn a_seal_stored_in_format_3_carries_on() {
    let mut discord = connected().await;
    discord.database = crate::database::Database::file();
    std::fs::write(discord.database.folder.path().join("teosel.db"), include_bytes!("../store/format-3.db"))
        .unwrap();
    discord.restart().await;
    discord.say("!r smite", json!({"id": "5000"}));
    assert_eq!(discord.next_call().await.stamp().unwrap().0, 2);
    discord.say("!unseal", json!({"id": "5001"}));
    let unsealed = discord.next_call().await;
    assert_eq!(discord.verify(&unsealed.files[0], &[]).0, Some(0));
}

#[tokio::test]
async fn luck_counts_public_rolls_by_player_and_channel() {
    let mut discord = connected().await;
    discord.ask("!luck").await.says("Too few rolls");
    discord.ask("!r 30#1d20").await;
    discord.ask_slash("secret", json!({"text": "50#1d777"})).await;
    let notice = discord.next_call().await;
    assert!(
        !discord.ask_slash("luck", json!({"of": "last"})).await.says("on 1d20").content().contains("777")
    );
    discord.press(&notice, "Reveal").await;
    discord.at(FRIEND).ask("!r 12#2d6").await;
    discord.ask("!luck").await.says("user51's dice").assert_chart("24 throws in 12 rolls");
    discord
        .ask_slash("luck", json!({"player": "50"}))
        .await
        .says("1 roll left out")
        .assert_chart("30 throws in 30 rolls");
    discord
        .ask("!luck channel")
        .await
        .says("A fair d20")
        .says("A fair d6")
        .says("user50 ")
        .assert_chart("54 throws in 42 rolls");
    discord.at(ABROAD).ask("!luck channel").await.says("Too few rolls");
}

//! Saved rolls, inline rolls, buttons, history, settings and a player's data.

use serde_json::{Value, json};

use crate::stand_in::{Discord, OWNER, PLAYER, Seat, Setup, UNREACHABLE};
use crate::{ABROAD, FRIEND, MANAGER, connected};

#[tokio::test]
async fn saved_rolls_follow_their_player_and_nobody_else() {
    let mut discord = connected().await;
    discord.ask("!save smite = 2d1+40").await.says("**Saved.**");
    let duel = "duel(n) =\n  # remark\n  let ours = (n)d1 in\n  ours + smite";
    assert!(
        discord
            .ask_slash("save", json!({"text": format!("```\n{duel}\n```")}))
            .await
            .says("duel(n)")
            .is_private()
    );
    discord.restart().await;
    discord.at(ABROAD).ask("!r smite + 2").await.says("**44**");
    discord.ask_slash("odds", json!({"text": "duel(3)"})).await.assert_chart("always 45");
    discord.ask("!saved duel").await.says(duel);

    discord.at(FRIEND).ask("!r smite").await.says("Nothing is named");
    discord.ask("!saved").await.says("Nothing is saved");
    discord.ask("!forget smite").await.says("Nothing forgotten");
    discord.ask("!save smite = 7").await.says("**Saved.**");
    discord.at(PLAYER).ask("!r smite").await.says("**42**");
    discord.ask_slash("forget", json!({"text": "duel"})).await.says("**Forgot**");
    discord.ask_slash("saved", json!({})).await.says("**1 saved**\n`smite = 2d1+40`");
}

#[tokio::test]
async fn a_servers_definitions_need_a_manager_and_stay_in_that_server() {
    let mut discord = connected().await;
    discord.ask("!save server bonus = 5").await.says("Manage Server");
    discord.ask_slash("save", json!({"text": "bonus = 5", "server": true})).await.says("Manage Server");
    discord.at(MANAGER).ask("!save server bonus = 5").await.says("for everyone");
    discord.ask("!save own = 1").await;
    discord.ask("!save server leak = own").await.says("Nothing is named `own`");
    discord
        .ask_slash("save", json!({"text": "check(n) = n + bonus", "server": true}))
        .await
        .says("for everyone");
    discord
        .at(Seat { user: OWNER, ..PLAYER })
        .ask("!save server boost = bonus * 2")
        .await
        .says("for everyone");

    discord.at(PLAYER).ask("!save mine = check(1)").await.says("**Saved.**");
    discord.ask("!save bonus = 100").await.says("takes the place of the server's");
    discord.ask("!r bonus + check(1) + boost").await.says("**116**");
    discord.ask("!forget server boost").await.says("Manage Server");
    discord.ask("!export server").await.says("Manage Server");
    discord.at(Seat { manages: true, ..ABROAD }).ask("!r boost").await.says("Nothing is named");
    discord.ask("!r mine").await.says("`mine` uses `check`, which is not saved here");
    discord.ask("!saved server").await.says("Nothing is saved");
    discord.ask("!forget server boost").await.says("Nothing forgotten");
    discord.at(MANAGER).ask("!forget server boost").await.says("**Forgot**");
}

#[tokio::test]
async fn inline_rolls_are_found_outside_code_and_only_once() {
    let mut discord = connected().await;
    let id =
        discord.say("I leap [[1d1+3]] feet and hit for [[2d1[fire]]], not `[[1d6]]` @everyone", json!({}));
    let sentence = "I leap **4** feet and hit for **2** · fire, not \\`\\[\\[1d6]]\\` \\@everyone\n1d1 (1) + 3\n2d1 (1, 1)";
    assert_eq!(discord.next_call().await.content(), sentence);
    discord.edit(&id, "I leap [[1d1+30]] feet");
    for content in ["```\n[[1d6]]\n```", "see [[Lightning Bolt]] [[1]]", "!play [[1d6]]"] {
        discord.say(content, json!({}));
    }
    discord.ask("!odds 100d20kh50").await.assert_chart("averages");
    assert_eq!(discord.ask("||I stab <@51>|| for [[2d1]]").await.content(), "**2**\n2d1 (1, 1)");
    discord.ask("I stab <@51> for [[2d1]]").await.says("I stab <@51> for **2**");
    discord.ask("[[1d6]] and [[1d20 d6]]").await.says("**Not rolled.**");
    discord.ask_slash("roll", json!({"text": "I get [[1d1]][[2d1]]"})).await.says("I get **1**, **2**");
    assert!(!discord.ask("!history").await.says("**4 rolls**").content().contains("leap"));
}

#[tokio::test]
async fn buttons_roll_again_and_give_the_odds_after_a_restart() {
    let mut discord = connected().await;
    discord.ask("!save axe = 1d1+6").await;
    let (plain, own, pool) =
        (discord.ask("!r 1d1+2").await, discord.ask("!r axe").await, discord.ask("!r 2d6").await);
    assert_eq!(
        (plain.labels(), pool.labels()),
        (vec!["Roll again", "Odds"], vec!["Roll again", "Odds", "Reroll some"])
    );
    let own_odds = discord.ask("!odds axe + 1d6").await;
    discord.ask("!forget axe").await;
    discord.restart().await;
    discord.press(&own, "Roll again").await.says("**7**");
    let again =
        discord.at(FRIEND).press(&plain, "Roll again").await.says("**3**").says("user51 rolled again");
    assert!(!again.is_private() && again.labels() == plain.labels());
    discord.press(&pool, "Odds").await.assert_chart("averages 7");
    for (message, label) in
        [(&own, "Roll again"), (&own, "Odds"), (&own_odds, "Table"), (&pool, "Reroll some")]
    {
        let refusal = discord.press(message, label).await;
        assert!(
            refusal.is_private() && refusal.labels().is_empty() && !refusal.content().contains('7'),
            "{label}"
        );
    }
    discord.at(ABROAD).press(&plain, "Roll again").await.says("left the history");
}

#[tokio::test]
async fn rerolling_changes_only_the_dice_that_were_picked() {
    let mut discord = connected().await;
    let rolled = discord.ask("!r 3d1000000000 + 2d1").await;
    let list = discord.press(&rolled, "Reroll some").await;
    let options = |list: &crate::Call| {
        list.message()["components"][0]["components"][0]["options"].as_array().unwrap().clone()
    };
    let before = options(&list);
    assert!(list.is_private() && before.len() == 5);
    let token = discord.at(FRIEND).pick(list.message(), &[&before[4]["value"]]);
    discord.response(&token).await.says("Only whoever rolled");
    let token = discord.at(PLAYER).pick(list.message(), &[&before[4]["value"]]);
    let rerolled = discord.response(&token).await.says("user50 rerolled");
    let after = options(&discord.press(&rerolled, "Reroll some").await);
    assert!(
        !rerolled.is_private()
            && before[..4].iter().all(|die| after.contains(die))
            && !after.contains(&before[4])
    );
    let face =
        |die: &Value| die["label"].as_str().unwrap().split(' ').next().unwrap().parse::<u64>().unwrap();
    assert_eq!(
        rerolled.content().split("**").nth(1).unwrap().replace(',', ""),
        after.iter().map(face).sum::<u64>().to_string()
    );
    discord.ask("!history").await.says("(rerolled)");

    let vampire = discord.ask("!r vtm7h2").await;
    let dice = options(&discord.press(&vampire, "Reroll some").await);
    assert_eq!(
        dice.iter().filter(|die| die["label"].as_str().unwrap().ends_with("on d10 hunger")).count(),
        2
    );
    let many = discord.ask("!r 40d6").await;
    assert_eq!(options(&discord.press(&many, "Reroll some").await.says("lowest 25")).len(), 25);
}

#[tokio::test]
async fn the_history_is_paged_and_belongs_to_its_channel() {
    let mut discord = connected().await;
    for number in 101..=111 {
        discord.ask(&format!("!r {number}")).await;
    }
    discord.at(FRIEND).ask_slash("roll", json!({"text": "777"})).await;
    let first =
        discord.at(PLAYER).ask("!history").await.says("**12 rolls**, the latest first\nuser51 `777` **777**");
    let second = discord.press(&first, "Next").await.says("`101`").says("Page 2 of 2");
    assert_eq!((first.labels(), second.labels()), (vec!["Next"], vec!["Back"]));
    discord.at(FRIEND).press(&first, "Next").await.says("whoever asked");
    discord.ask("!history <@51>").await.says("**1 roll** by <@51>");
    let file = discord.ask_slash("history", json!({"player": "50", "csv": true})).await.says("**11 rolls**");
    assert_eq!(String::from_utf8_lossy(&file.files[0]).lines().count(), 12);
    discord.at(ABROAD).ask("!history <@51>").await.says("No rolls");
}

#[tokio::test]
async fn settings_need_a_manager_and_hold_for_one_server() {
    let mut discord = connected().await;
    for change in ["prefix ?", "inline off", "buttons off", "gm me"] {
        discord.ask(&format!("!settings {change}")).await.says("Manage Server");
    }
    discord.at(MANAGER).ask("!settings inline off prefix roll").await.says("Nothing changed");
    discord.ask("!settings").await.says("Prefix `!` · inline rolls on · buttons on");
    discord.ask("!settings prefix t? inline off").await.says("**Settings saved**");
    discord
        .ask_slash("settings", json!({"buttons": "off", "gm": "50"}))
        .await
        .says("<@50>\nPrefix `t?` · inline rolls off · buttons off");
    for _ in 0..2 {
        discord.at(PLAYER).say("!r 1", json!({}));
        discord.say("[[1d6]]", json!({}));
        discord.ask("t?odds 100d20kh50").await.assert_chart("averages");
        assert!(discord.ask("T?r 2d1").await.says("**2**").labels().is_empty());
        discord.ask("<@10> help").await.says("`t?r 1d20+5`");
        discord.restart().await;
    }
    discord.ask("t?settings gm <@51>").await.says("<@51>");
    discord.ask("t?settings gm me").await.says("Manage Server");
    assert_eq!(discord.at(ABROAD).ask("[[2d1]]").await.labels().len(), 3);
    discord.ask("!settings").await.says("nobody\nPrefix `!`");
}

#[tokio::test]
async fn a_player_who_has_installed_the_app_can_use_it_anywhere() {
    let (mut discord, commands) = Discord::ready(Setup::default()).await;
    let is_everywhere = |command: &Value| {
        command["integration_types"] == json!([0, 1]) && command["contexts"] == json!([0, 1, 2])
    };
    assert!(commands.as_array().unwrap().iter().all(is_everywhere));
    discord.ask("!save axe = 2d1").await;
    let rolled = discord
        .at(Seat { server: None, channel: "45", ..PLAYER })
        .ask_slash("roll", json!({"text": "axe"}))
        .await;
    discord.press(&rolled, "Roll again").await.says("**2**");
    discord.ask_slash("settings", json!({"gm": "51"})).await.says("<@51>");
    discord.ask_slash("settings", json!({"prefix": "?"})).await.says("only in a Discord server");
}

#[tokio::test]
async fn a_players_data_can_be_taken_out_deleted_and_brought_back() {
    let mut discord = connected().await;
    discord.at(MANAGER).ask("!settings gm <@50>").await;
    discord.ask("!save theirs = 1").await;
    discord.ask("!r 9").await;
    discord.at(PLAYER).ask("!save axe = 12").await;
    discord.ask("!r axe").await;
    let (export, notice) = (discord.ask("!export").await, discord.next_call().await.says("direct message"));
    assert!(export.route == "POST /channels/90050/messages" && notice.files.is_empty());
    let by_slash = discord.ask_slash("export", json!({})).await;
    assert!(
        by_slash.is_private()
            && by_slash.files == export.files
            && !String::from_utf8_lossy(&export.files[0]).contains("theirs")
    );

    let question = discord.ask("!forget me").await.says("Delete all your data?");
    discord.at(MANAGER).press(&question, "Delete it all").await.says("whoever asked");
    discord.at(PLAYER).press(&question, "Keep it").await.says("Nothing was deleted");
    discord.ask("!saved").await.says("axe");
    discord.press(&question, "Delete it all").await.says("**Forgotten.**");
    let left =
        ["owners WHERE owner", "definitions WHERE owner", "rolls WHERE player", "channels WHERE master"];
    assert_eq!(left.map(|rows| discord.database.execute(&format!("DELETE FROM {rows} = 50"))), [0; 4]);
    discord.ask("!history").await.says("**1 roll**\nuser52");

    let mut file = discord.upload(&export.files[0]);
    discord.ask("!import").await.says("Attach the file");
    discord.ask_slash("import", json!({"file": file})).await.says("**Imported 1.**");
    discord.ask("!r axe").await.says("**12**");
    discord.at(FRIEND).say("!import", json!({"attachments": [file]}));
    discord.next_call().await.says("**Imported 1.**");
    discord.upload(&vec![b' '; 9 << 20]);
    discord.ask_slash("import", json!({"file": file})).await.says("at most 8 MB");
    // The same server under another name.
    file["url"] = json!(file["url"].as_str().unwrap().replace("127.0.0.1", "localhost"));
    discord.ask_slash("import", json!({"file": file})).await.says("only from Discord");

    discord.at(Seat { user: UNREACHABLE, ..PLAYER }).ask("!export").await;
    assert!(discord.next_call().await.says("**Not sent.**").files.is_empty());
}

#[tokio::test]
async fn slash_commands_complete_ones_own_saved_names_and_recent_rolls() {
    let mut discord = connected().await;
    discord.ask("!save zweihander = 2d6").await;
    discord.ask("!r zweihander + 3").await;
    for (seat, command, typed, expected) in [
        (PLAYER, "roll", "zwe", &["zwe", "zweihander + 3", "zweihander"][..]),
        (PLAYER, "odds", "1d20 + zw", &["1d20 + zw", "1d20 + zweihander"]),
        (PLAYER, "forget", "", &["zweihander"]),
        (FRIEND, "roll", "zwe", &["zwe"]),
    ] {
        discord.at(seat).typing(command, json!({"text": typed}));
        let call = discord.next_call().await;
        assert_eq!(
            call.message()["choices"]
                .as_array()
                .unwrap()
                .iter()
                .map(|choice| &choice["value"])
                .collect::<Vec<_>>(),
            expected
        );
    }
}

#[tokio::test]
async fn without_its_store_it_rolls_and_confirms_nothing() {
    let (mut discord, _) = Discord::ready(Setup { without_store: true, ..Setup::default() }).await;
    assert!(discord.ask("!r 2d1 axe").await.says("**2**").labels().is_empty());
    discord.ask_slash("odds", json!({"text": "pbta"})).await.assert_chart("eak hit");
    for content in ["!save axe = 1", "!secret 1d20", "!history", "!forget me confirm", "!r axe"] {
        discord.ask(content).await.says("cannot be reached");
    }
    let log = discord.log().await;
    assert!(log.contains("the store failed") && !log.contains("secret"), "{log}");
}

/// Never remade: it stands for the stores that people have.
#[tokio::test]
async fn a_store_from_format_1_opens_whole() {
    let mut discord = connected().await;
    discord.database = crate::database::Database::file();
    std::fs::write(discord.database.folder.path().join("teosel.db"), include_bytes!("../store/format-1.db"))
        .unwrap();
    assert_eq!(discord.database.execute("UPDATE rolls SET rolled_at = unixepoch()"), 2);
    discord.restart().await;
    discord.ask("?settings").await.says("<@52>\nPrefix `?` · inline rolls off · buttons on");
    discord.ask("?odds smite + duel(2)").await.assert_chart("averages 27");
    discord.ask("?history").await.says("**1 roll**\nuser50 `smite`");
    let buttons = |id: &str| json!({"components": [{"type": 1, "components": [{"type": 2, "style": 2, "label": "it", "custom_id": id}]}]});
    for (seat, id, words) in [
        (PLAYER, "do:0:again:1", "· smite"),
        (PLAYER, "do:0:peek:2", "hidden from you"),
        (MANAGER, "do:0:reveal:2", "**1819** · insight"),
    ] {
        let token = discord.at(seat).click(&buttons(id), "it");
        discord.response(&token).await.says(words);
    }
}

#[tokio::test]
async fn tables_are_pasted_or_attached_and_kept_apart() {
    let mut discord = connected().await;
    discord
        .ask("!table add road\n```\nd4 The Road\n1-3 @everyone runs\n4 @everyone runs\n```")
        .await
        .says("The Road: d4, 2 rows");
    assert_eq!(
        discord.ask("!table road").await.says("**\\@everyone runs**").labels(),
        ["Roll again", "Odds"]
    );
    discord.ask("I meet [[road]]").await.says("runs");
    discord.ask("!odds road").await.assert_chart("100%");
    let mut csv = discord.upload(b"Item,Weight\nrope,3\nrope,1");
    csv["filename"] = json!("loot.csv");
    discord
        .ask_slash("table", json!({"text": "add loot", "server": true, "file": csv}))
        .await
        .says("Manage Server");
    assert!(
        discord
            .at(MANAGER)
            .ask_slash("table", json!({"text": "add loot", "server": true, "file": csv}))
            .await
            .says("by weight, 2 rows")
            .is_private()
    );
    assert!(!discord.ask_slash("table", json!({"text": "loot"})).await.says("**rope**").is_private());
    discord.ask_slash("table", json!({"text": "add sky rain; sun; fog"})).await.says("d3, 3 rows");
    for request in ["road", "show road", "export road", "remove road", "odds road"] {
        assert!(!discord.ask(&format!("!table {request}")).await.content().contains("runs"), "{request}");
    }
    discord.at(PLAYER).ask("!table").await.says("**2 tables**\n`road` · 1d4\n`loot` · server");
    assert!(
        discord.ask("!table export loot").await.files[0]
            .ends_with(b"table loot by weight\n  3: rope\n  1: rope\n")
    );
    discord.ask("!table remove server loot").await.says("Manage Server");
    discord.at(ABROAD).ask("!table loot").await.says("no such table");
    discord.ask_slash("name", json!({"meaning": "Godiva"})).await.says("Godgifu");
    discord.ask_slash("name", json!({"with": "wolf", "kind": "byname", "gender": "m"})).await.says(" se ");
}

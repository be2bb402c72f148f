//! Tables that have been added: draws, odds and limits.

use serde_json::{Value, json};

use crate::Prompt;
use crate::database::Database;

const ROAD: &str = "table road on 1d4\n  1: 2d1 wolves\n  2-3: {capital(an(beast))}\n  4: {colour} {beast} with {gold} gold\n
hidden table beast\n  owl\n  dragon\n\nhidden table colour by weight\n  3: red\n  1: green";

struct Tables {
    database: Database,
    prompt: Prompt,
}

impl Tables {
    fn new() -> Tables {
        let database = Database::new();
        let mut tables = Tables { prompt: Prompt::on(&database.url), database };
        tables.prompt.text("!save gold = 10 * 1d1");
        tables.add("add road", ROAD);
        tables
    }

    fn give(&mut self, words: &str, text: &str) -> Value {
        let path = self.database.folder.path().join("a table.txt");
        std::fs::write(&path, text).unwrap();
        self.prompt.ask(&format!("!table {words} {}", path.display()))
    }

    #[track_caller]
    fn add(&mut self, words: &str, text: &str) -> Value {
        let answer = self.give(words, text);
        assert!(answer["tables"].is_array(), "{answer}");
        answer
    }

    #[track_caller]
    fn assert_has(&mut self, question: &str, chance: f64) {
        let answer = self.prompt.ask(&format!("!odds {question}"));
        let series = &answer["series"][0];
        assert!(
            series["exact"] == true && (series["mean"].as_f64().unwrap() - chance).abs() < 1e-11,
            "{question}: {answer}"
        );
    }
}

#[test]
fn a_draw_takes_a_count_a_modifier_and_shows_its_chain() {
    let Tables { database: _database, mut prompt } = Tables::new();
    assert!(prompt.text("!table road -9").starts_with("**2d1 (2) wolves**\n-# road -"));
    let chain = prompt.text("!table road + 9 chain");
    assert!(
        chain.contains("with 10 gold**") && chain.contains("→ colour") && chain.contains("\n  beast "),
        "{chain}"
    );
    assert_eq!(prompt.ask("!table road 5")["rolls"].as_array().unwrap().len(), 5);
    let all = prompt.text("!table road 3 unique");
    assert!(
        all.lines().count() == 4 && ["wolves", "gold", "**A"].iter().all(|row| all.contains(row)),
        "{all}"
    );
    prompt.refuses("!table road 4 unique", "runs out of rows: it has 3");
    prompt.refuses("!table raod", "Did you mean `road`?");
    prompt.text("!save trip = \"Day 1: {road - 9}\"");
    assert_eq!(prompt.ask("!r trip")["rolls"][0]["total"], "Day 1: 2d1 (2) wolves");
}

#[test]
fn odds_are_by_row_and_follow_nested_tables() {
    let mut tables = Tables::new();
    let rows = json!([
        ["2d1 wolves", 0.25],
        ["{capital(an(beast))}", 0.5],
        ["{colour} {beast} with {gold} gold", 0.25]
    ]);
    assert_eq!(tables.prompt.ask("!odds road")["series"][0]["outcomes"], rows);
    assert!(tables.prompt.text("!table odds road +2").contains("**75%** {colour}"));
    for (question, chance) in [
        ("road has dragon", 0.375),
        ("road has \"Red Dragon\"", 0.09375),
        ("road +2 has d dragon with 10", 0.28125),
        ("road has an owl", 0.25),
        ("road has (2)", 0.25),
        ("road has yeti", 0.0),
    ] {
        tables.assert_has(question, chance);
    }
    tables.add("add wild", "Roll,Forest,Desert\n1,wolf,snake\n2,bear,camel");
    tables.assert_has("wild has snake", 0.5);
    tables.assert_has("has(\"{wild}\", \"snake\")", 0.0);
    // It can give more than 10¹² texts.
    let words =
        format!("hidden table word\n{}", (0..100).map(|word| format!("  w{word}.\n")).collect::<String>());
    tables.add("add saga", &format!("table saga\n  {}\n{words}", "{word} ".repeat(7)));
    tables.assert_has("saga has w7.", 1.0 - 0.99_f64.powi(7));
    tables.add("add hoard", "table hoard\n  a gem\n  dust\n  dust\n  {hoard} and {hoard}");
    tables.assert_has("hoard has gem", 2.0_f64.sqrt() - 1.0);
}

#[test]
fn tracery_keeps_its_modifiers_and_actions() {
    let mut tables = Tables::new();
    let grammar = json!({
        "origin": "#[hero:#name#][#pronouns#]story#", "story": ["#hero.capitalize# met #pet.a#; #they# named it #hero#, like all #pet.s#"],
        "name": ["ada", "bo"], "pet": ["elk", "pony"], "pronouns": ["[they:she]", "[they:he]"],
    });
    tables.add("add tale", &grammar.to_string());
    for (words, chance) in [
        ("Ada met an elk; she named it ada, like all ponies", 0.0625),
        ("ada met a pony; he named it bo", 0.0),
        ("elks", 0.5),
    ] {
        tables.assert_has(&format!("tale has {words}"), chance);
    }
}

#[test]
fn foundry_links_reach_tables_in_the_file_and_in_the_store() {
    let mut tables = Tables::new();
    let link = |range: i32, id: &str, text: &str| json!({"type": 1, "collection": "RollTable", "resultId": id, "text": text, "range": [range, range]});
    let outer = json!({"name": "Day", "formula": "1d2", "results": [link(1, "abc", "renamed"), link(2, "gone", "Road")]});
    let inner = json!({"_id": "abc", "name": "Inn", "formula": "1d1", "results": [{"text": "a dragon", "range": [1, 1]}]});
    tables.add("add", &format!("{outer}\n{inner}"));
    tables.assert_has("day has dragon", 0.5 + 0.375 / 2.0);
}

#[test]
fn an_export_adds_again_with_the_same_odds() {
    let mut tables = Tables::new();
    for text in [
        "d6 #1 {odd} | rows\n1 # a {b} | c \\ d\n3-5 1,000 × “gp” − 1d4 x 10\n6 7",
        "Item,Weight,Draws,Item\nrope,3,x,y\nspear,0.5,,z",
        r##"{"origin": ["#a#", " #d6#|", ""], "a": "\\#1", "d6": ["{", "x"]}"##,
    ] {
        let first = tables.add("replace mine", text);
        let (odds, export) = (tables.prompt.ask("!odds mine"), tables.prompt.ask("!table export mine"));
        let again = tables.add("replace mine", export["file"].as_str().unwrap());
        assert_eq!(
            (&first["tables"][0]["rows"], &odds["series"]),
            (&again["tables"][0]["rows"], &tables.prompt.ask("!odds mine")["series"])
        );
    }
    let everything = tables.prompt.ask("!export")["file"].as_str().unwrap().to_owned();
    tables.prompt.text("!forget me confirm");
    assert_eq!(tables.database.execute("DELETE FROM table_files"), 0);
    let path = tables.database.folder.path().join("all.json");
    std::fs::write(&path, everything).unwrap();
    assert!(tables.prompt.text(&format!("!import {}", path.display())).starts_with("**Imported 3.**"));
    tables.assert_has("road has dragon", 0.375);
}

#[test]
fn a_refused_change_leaves_the_tables_as_they_were() {
    let mut tables = Tables::new();
    tables.add("add trip", "table trip\n  {road}");
    for (words, text, reason) in [
        ("add road", "a\nb", "`!table replace` overwrites"),
        ("replace road", "table road\n  {nothing}", "Line 2: Nothing is named"),
        ("add", "table fine\n  a\ntable broken\n  {1d0}", "In `broken`"),
        ("add gold", "a\nb", "saved roll"),
        ("add v5", "a\nb", "built in"),
        ("add list", "a\nb", "another name"),
    ] {
        assert!(tables.give(words, text)["error"]["message"].as_str().unwrap().contains(reason), "{words}");
    }
    for (line, reason) in [
        ("!table remove road", "would break `trip`"),
        ("!forget gold", "would break `road`"),
        ("!forget trip", "a table"),
        ("!save road = 1", "a table"),
    ] {
        tables.prompt.refuses(line, reason);
    }
    assert_eq!(tables.prompt.text("!table list"), "**2 tables**\n`road` · 1d4\n`trip`");
    assert!(tables.prompt.text("!table show road").contains("2-3: {capital(an(beast))}"));
    tables.assert_has("trip has owl", 0.375);
    tables.add("replace road", "owl\nowl");
    tables.assert_has("trip has owl", 1.0);
    tables.prompt.text("!table remove road trip");
    tables.prompt.refuses("!table road", "no such table");
}

#[test]
fn tables_have_limits() {
    let mut tables = Tables::new();
    tables.add("add", "table ping\n  {pong}{pong}\ntable pong\n  {ping}");
    tables.prompt.refuses("!table ping", "without end");
    tables.prompt.refuses("!odds ping has x", "without end");
    let many = |count: usize| (0..count).map(|number| format!("table t_{number}\n  a\n")).collect::<String>();
    assert!(tables.give("add", &many(198))["error"]["message"].as_str().unwrap().contains("200 tables"));
    tables.add("add", &many(197));
}

/// Never remade: it stands for the stores that people have.
#[test]
fn a_store_from_format_2_keeps_its_tables() {
    let database = Database::file();
    std::fs::write(database.folder.path().join("teosel.db"), include_bytes!("format-2.db")).unwrap();
    let mut prompt = Prompt::on(&database.url);
    assert!(prompt.text("!odds road has an owlbear").contains("8.3%"));
    assert_eq!(prompt.mean("haggle"), 2.875);
    assert_eq!(
        prompt.ask("!table export gear")["file"],
        "table gear(item, price) by weight\n  3: rope | 1\n  1: spear | {1d4 + 2}\n"
    );
}

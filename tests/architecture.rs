//! Holds the source to what `docs/architecture.md` says of it.
#![allow(clippy::unwrap_used, reason = "a test may stop at the first surprise")]

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

/// Without their tests.
fn files(folder: &str) -> Vec<(PathBuf, String)> {
    let mut waiting = vec![Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)];
    let mut found = Vec::new();
    while let Some(path) = waiting.pop() {
        match fs::read_dir(&path) {
            Ok(entries) => waiting.extend(entries.map(|entry| entry.unwrap().path())),
            Err(_) if path.ends_with("tests.rs") => {}
            Err(_) => {
                let source = fs::read_to_string(&path).unwrap();
                found.push((path, source.split("#[cfg(test)]\nmod tests {").next().unwrap().to_owned()));
            }
        }
    }
    found
}

/// Each folder in the page's table, with the parts that it may use.
fn parts() -> Vec<(&'static str, Vec<&'static str>)> {
    let rows = include_str!("../docs/architecture.md")
        .lines()
        .filter_map(|line| line.strip_prefix("| `")?.split_once("/` |"));
    let uses = |rest: &'static str| rest.rsplit('|').nth(1).unwrap().split(',').map(str::trim).collect();
    rows.filter(|(folder, _)| (folder.starts_with("src/") && *folder != "src/tests") || *folder == "commands")
        .map(|(folder, rest)| (folder, uses(rest)))
        .collect()
}

#[test]
fn each_part_uses_only_what_it_may() {
    let parts = parts();
    let folders =
        fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/src")).unwrap().map(|entry| entry.unwrap().path());
    for folder in folders.filter(|path| path.is_dir() && !path.ends_with("tests")) {
        assert!(
            parts.iter().any(|(listed, _)| folder.ends_with(listed)),
            "{} is not in the table",
            folder.display()
        );
    }
    for (folder, allowed) in parts {
        for (path, source) in files(folder) {
            assert!(!source.contains("super::super"), "{} climbs out of its part", path.display());
            for (at, _) in source.match_indices("crate::") {
                let used = source[at + "crate::".len()..]
                    .split(|letter: char| !letter.is_alphabetic())
                    .next()
                    .unwrap();
                let is_allowed = !used.is_empty()
                    && (folder.ends_with(used)
                        || allowed.contains(&used)
                        || ["error", "format", "ids", "meter"].contains(&used));
                assert!(is_allowed, "{} uses `{used}`", path.display());
            }
        }
    }
}

/// The parts below the front ends.
fn core() -> Vec<(PathBuf, String)> {
    let is_core = |folder: &&str| !["src/discord", "src/irc", "src/matrix", "src/cli"].contains(folder);
    parts().into_iter().map(|(folder, _)| folder).filter(is_core).flat_map(files).collect()
}

#[test]
fn the_core_names_nothing_of_discords() {
    for (path, source) in core() {
        // Format 1 of a seal's log fixes its links and its size.
        let is_seal_log = path.ends_with("seal/log.rs");
        // A released migration cannot change.
        if path.extension().is_some_and(|ending| ending == "sql") {
            continue;
        }
        let source = source.to_lowercase();
        for word in ["discord", "serenity", "<@", "<#", "manage server", "manage_guild", "attach files"] {
            assert!(
                !source.contains(word) || is_seal_log && word == "discord",
                "{} has `{word}`",
                path.display()
            );
        }
    }
}

#[test]
fn no_command_imports_another_and_nothing_tests_a_commands_name() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("commands");
    for (path, source) in files("commands") {
        let is_own_module = path.parent() == Some(&root) || path.ends_with("mod.rs");
        assert!(!source.contains("crate::commands"), "{}", path.display());
        assert!(!is_own_module || !source.contains("super::"), "{}", path.display());
        let is_list = path == root.join("mod.rs");
        assert!(
            !is_own_module || is_list || source.contains(": Command = "),
            "{} is no command",
            path.display()
        );
    }
    for (path, source) in parts().into_iter().flat_map(|(folder, _)| files(folder)) {
        for test in ["command.name ==", "command.name !=", "&command.name)", "match command.name"] {
            assert!(!source.contains(test), "{} has `{test}`", path.display());
        }
    }
}

#[test]
fn commands_are_given_the_time_and_their_dice() {
    for (path, source) in ["commands", "src/play"].into_iter().flat_map(files) {
        for call in [
            "Instant::now",
            "now_utc",
            "SystemTime",
            "getrandom",
            "system_key",
            "from_system",
            "thread::sleep",
        ] {
            assert!(!source.contains(call), "{} has `{call}`", path.display());
        }
    }
}

/// Apart from the public types in `api.rs`, which wrap others.
#[test]
fn each_types_name_is_defined_once() {
    let mut homes = HashMap::new();
    for (path, source) in parts().into_iter().flat_map(|(folder, _)| files(folder)) {
        for line in source.lines().filter(|line| !line.starts_with([' ', '/'])) {
            let mut words = line.split([' ', '<', '(', ';', ':']);
            if words.any(|word| ["struct", "enum", "trait", "type"].contains(&word)) {
                let name = words.next().unwrap().to_owned();
                assert_eq!(
                    homes.insert(name.clone(), path.clone()),
                    None,
                    "`{name}` is in {} too",
                    path.display()
                );
            }
        }
    }
}

#[test]
fn no_game_is_named_in_the_source() {
    // The source has its own use for these.
    const ORDINARY_WORDS: [&str; 4] = ["age", "attack", "plot", "usage"];
    let games = files("assets/games");
    let lines = games.iter().flat_map(|(_, text)| text.lines());
    let names: Vec<&str> = lines
        .filter_map(|line| line.strip_prefix("game "))
        .filter(|name| !ORDINARY_WORDS.contains(name))
        .collect();
    assert!(!names.is_empty());
    for (path, source) in parts().into_iter().flat_map(|(folder, _)| files(folder)) {
        let source = source.to_lowercase();
        let named = source
            .split(|letter: char| !letter.is_alphanumeric() && letter != '_')
            .find(|word| names.contains(word));
        assert_eq!(named, None, "{}", path.display());
    }
}

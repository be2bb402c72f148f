//! Charts keep their labels whole and apart, whatever they show.

use proptest::prelude::*;

use super::generate::{DEFINITIONS, expression};
use super::seeded;
use crate::chart::Chart;
use crate::odds::{Budget, odds};
use crate::report::odds::report;
use crate::rules::{Library, compile};

fn chart(text: &str) -> Option<Chart> {
    let program = compile(text, Library::built_in()).ok()?;
    Some(report(&program, &odds(&program, Budget::default()).ok()?).chart)
}

#[test]
fn no_label_overlaps_or_is_cut_off() {
    let long = "a very long comment ".repeat(20);
    let eight: String = (1..=9).map(|dice| format!("{dice}d6 {long};")).collect();
    #[rustfmt::skip]
    let texts = [
        "3d6", "1d20+5 vs 15", "1d6!", "1000d6", "4dF", "ore(8)", "7", "2d6; 1d12; 3d4", "1d100", "1d1000 <= 333", "2^1d40",
        "1d6! - 1d6!", "1d20 vs 1d20", "1d20 vs 30", "1d6 * 1000000000000000", "9223372036854775801 + 1d6", "7; 7", "name",
        "d{-9223372036854775807, 9223372036854775807}", "(a: 3d6, b: 1d100 * 99999999, c: \"{1d3} æþ 🎲\")", "1d6 vs 3; 2d6; \"{1d2}\"",
        "1d6 * 1000000000000000; 1d4; 1d2 vs 2", &format!("1d6 {long}"), &eight,
        &format!("let n = 1d8 in (total: n * 99, outcome: \"{{n}} {long}\")"),
    ];
    for text in texts {
        assert_eq!(chart(text).expect(text).clashes(), Vec::<String>::new(), "{text}");
    }
}

#[test]
fn every_game_charts_cleanly() {
    for example in Library::built_in().games().iter().map(|game| &game.examples[0].typed) {
        assert_eq!(chart(example).expect(example).clashes(), Vec::<String>::new(), "{example}");
    }
}

#[test]
fn text_bars_bin_and_cut_a_wide_roll() {
    insta::assert_snapshot!(
        ["2d4 vs 6", "100d6", "1d3 * 5; 10"].map(|text| chart(text).unwrap().text().join("\n")).join("\n\n")
    );
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn generated_rolls_chart_cleanly(rolls in prop::collection::vec(expression(1), 1..3)) {
        let chart = chart(&format!("{DEFINITIONS}{}", rolls.join(";"))).ok_or(TestCaseError::reject("refused"))?;
        prop_assert_eq!(chart.clashes(), Vec::<String>::new());
    }
}

//! The Old English name generator, checked on every name that it can give.

use std::collections::BTreeSet;

use crate::{Dice, Series, Total, odds, parse, roll};

fn every(text: &str) -> Series {
    let series = odds(&parse(text).unwrap()).unwrap().series()[0].clone();
    assert_eq!((series.samples(), series.tail()), (None, 0.0));
    series
}

#[test]
fn the_ending_is_rolled_first_and_may_become_the_beginning() {
    // The faces are row numbers: `wulf` is ending 61 and beginning 133, `beald` ending 1, `ælf` beginning 3.
    let name = |faces: &[i64]| {
        roll(&parse("name(\"m\")").unwrap(), &mut Dice::scripted(faces.to_vec())).unwrap()[0].total()
    };
    assert_eq!(name(&[61, 2, 3]), Total::Text("Ælfwulf".to_owned()));
    assert_eq!(name(&[61, 1, 133, 1]), Total::Text("Wulfbeald".to_owned()));
}

#[test]
fn real_names_can_come_up_and_ugly_ones_cannot() {
    let (men, women) = (every("name(\"m\")"), every("name(\"f\")"));
    let can_give = |series: &Series, name: &str| series.chance(&Total::Text(name.to_owned())) > 0.0;
    for name in ["Ælfræd", "Æþelstan", "Þeodbeald", "Friþubeorht", "Sigehere"] {
        assert!(can_give(&men, name) && !can_give(&women, name), "{name}");
    }
    for name in ["Eadgyþ", "Wynflæd", "Hildeliþ", "Friþuswiþ", "Wulfrun"] {
        assert!(can_give(&women, name) && !can_give(&men, name), "{name}");
    }
    for name in ["Wulfwulf", "Friþufriþ", "Bealdweald", "Heardweard", "Mildhild", "Dunrun", "Sunnnoþ"] {
        assert!(!can_give(&men, name) && !can_give(&women, name), "{name}");
    }
}

#[test]
fn either_gender_is_as_likely_and_common_elements_lead() {
    let names = every("name");
    assert!(names.field("gender").unwrap().all(|(_, chance)| (chance - 0.5).abs() < 1e-12));
    assert_eq!([names.field("first").unwrap().count(), names.field("last").unwrap().count()], [135, 62]);
    let men = every("name(\"m\").last");
    let chance = |element: &str| men.chance(&Total::Text(element.to_owned()));
    assert!(chance("wine") > 10.0 * chance("fugol"));
}

fn total(text: &str) -> String {
    roll(&parse(text).unwrap(), &mut Dice::seeded(1)).unwrap()[0].total().to_string()
}

fn split(name: &str) -> String {
    let readings = every(&format!("name_split(\"{name}\")"));
    let readings = readings.outcomes().filter(|(elements, _)| *elements != Total::Text(String::new()));
    readings
        .max_by(|one, other| one.1.total_cmp(&other.1))
        .map(|(elements, _)| elements.to_string())
        .unwrap_or_default()
}

#[test]
fn attested_names_split_into_their_elements_in_every_spelling() {
    let (mut missed, mut spellings) = (Vec::new(), 0);
    for line in include_str!("../../tests/cases/attested-names.tsv").lines().skip(1) {
        let [name, first, last, seen] = line.split('\t').collect::<Vec<_>>()[..] else { panic!("{line}") };
        let own = |field| total(&format!("name_of(\"{first}\", \"{last}\").{field}"));
        assert_eq!(own("attested"), "1", "{name}");
        for spelling in BTreeSet::from([name.to_owned(), own("plain"), own("traditional")]) {
            assert_eq!(split(&spelling), format!("{first} {last}"), "{spelling}");
        }
        spellings += seen.split(", ").count();
        missed.extend(seen.split(", ").filter(|seen| split(seen) != format!("{first} {last}")));
    }
    assert!(missed.len() * 100 <= spellings, "{missed:?}");
    assert_eq!(
        ["Alfred", "edward", "EDITH", "Godiva", "Offa"].map(split),
        ["ælf ræd", "ead weard", "ead gyþ", "god gifu", ""]
    );
    assert_eq!(total("name_of(\"ac\", \"fugol\").attested"), "0");
}

#[test]
fn an_element_or_a_letter_can_be_asked_for() {
    for (options, test) in [
        ("element = \"wolf\"", "own.first = \"wulf\" or own.last = \"wulf\""),
        ("\"f\", \"Ethel\"", "own.first = \"æþel\" and own.gender = \"f\""),
        ("element = \"gyth\"", "own.last = \"gyþ\""),
        ("letter = \"TH\"", "occurs(\"^{own.name}\", \"^þ\")"),
        ("letter = \"a\"", "occurs(\"^{own.plain}\", \"^a\")"),
    ] {
        assert!(
            (every(&format!("let own = name({options}) in {test}")).mean().unwrap() - 1.0).abs() < 1e-12,
            "{options}"
        );
    }
}

#[test]
fn fathers_and_founders_stand_in_the_genitive() {
    let mut dice = Dice::seeded(1);
    let mut all = |text: &str| -> String {
        let message = parse(&format!("100#{text}")).unwrap();
        (0..20)
            .flat_map(|_| roll(&message, &mut dice).unwrap())
            .map(|name| format!("{}\n", name.total()))
            .collect()
    };
    let (sons, places) = (all("name_patronymic(\"m\")"), all("name_place"));
    assert!(
        ["wines sunu", "wulfes sunu", "heas sunu", "weales sunu", "wining\n"]
            .iter()
            .all(|end| sons.contains(end))
    );
    assert!(
        ["winestun", "wulfingham"].iter().all(|end| places.contains(end))
            && !(sons + &places).contains("ees")
    );
}

#[test]
fn a_family_has_children_who_are_named_apart() {
    let mut dice = Dice::seeded(1);
    for family in (0..5).flat_map(|_| roll(&parse("100#name_family").unwrap(), &mut dice).unwrap()) {
        let [father, _, children, tie] =
            &family.fields().map(|(_, text)| text.to_string()).collect::<Vec<_>>()[..]
        else {
            panic!()
        };
        let names: Vec<&str> = children.split(", ").filter_map(|child| child.split(' ').next()).collect();
        assert!(
            BTreeSet::from_iter(&names).len() == names.len() && !names.contains(&&**father),
            "{father}: {children}"
        );
        let sound = |name: &str| name.chars().next().filter(|first| !"AÆEIO".contains(*first));
        assert!(
            !tie.contains("his first") || names.iter().all(|child| sound(child) == sound(father)),
            "{father}: {children}"
        );
    }
}

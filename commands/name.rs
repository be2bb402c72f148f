//! `name`. How names are made is all in the table `name`, in `assets/tables/`.

use super::{Command, CommandOption, Data, Does, OptionKind, Outside, Reply};
use crate::report::markup::Line;
use crate::rules::compile;
use crate::rules::value::Settled;
use crate::syntax::{Code, Fault, MAX_ROLLS, Span};

pub(super) static NAME: Command = Command {
    name: "name",
    aliases: &["names"],
    summary: "Give Old English names, with their meanings",
    options: &[
        CommandOption { name: "count", help: "How many names", kind: OptionKind::Count { most: MAX_ROLLS } },
        CommandOption {
            name: "gender",
            help: "Whose names; either, if left out",
            kind: OptionKind::Choice(&[("f", "women's"), ("m", "men's")]),
        },
    ],
    examples: &[("5 f", "five women's names"), ("m", "a man's name"), ("", "one name of either gender")],
    does: Does::Throw,
    refusal: "No names.",
    run,
};

fn run(text: &str, outside: Outside) -> Result<Reply, Fault> {
    let (count, gender) = read_words(text)?;
    let draws = format!("{}#name(\"{}\")", count.unwrap_or(1), gender.unwrap_or("any"));
    let program = compile(&draws, outside.library).map_err(Fault::unplaced)?;
    let results = crate::roll::roll(&program, outside.faces).map_err(Fault::unplaced)?;
    let names: Vec<Settled> = results.into_iter().flatten().map(|rolled| rolled.value).collect();
    Ok(Reply::new(names.iter().map(line).collect::<Result<_, _>>()?, Data::Names(names)))
}

fn read_words(text: &str) -> Result<(Option<u32>, Option<&'static str>), Fault> {
    let (mut count, mut gender) = (None, None);
    for word in text.split([' ', ',', '\n', '\t', '\u{a0}']).filter(|word| !word.is_empty()) {
        let start = nom::Offset::offset(text, word);
        let refuse =
            |code, message: &str| Err(Fault::new(code, message).at(Span::new(start, start + word.len())));
        let is_repeat = match word.to_lowercase().trim_end_matches('.') {
            "f" | "female" | "woman" | "women" | "girl" | "girls" => gender.replace("f").is_some(),
            "m" | "male" | "man" | "men" | "boy" | "boys" => gender.replace("m").is_some(),
            "any" | "either" => gender.replace("any").is_some(),
            number if number.trim_start_matches('-').starts_with(|letter: char| letter.is_ascii_digit()) => {
                match number.parse() {
                    Ok(number @ 1..=MAX_ROLLS) => count.replace(number).is_some(),
                    _ => {
                        return refuse(
                            Code::Limit,
                            &format!("Ask for 1 to {MAX_ROLLS} names, like `name 5 f`."),
                        );
                    }
                }
            }
            _ => return refuse(Code::Argument, "`name` takes a count, and `f` or `m`, like `name 5 f`."),
        };
        if is_repeat {
            return refuse(Code::Argument, "Give one count and one gender, like `name 5 f`.");
        }
    }
    Ok((count, gender))
}

fn line(record: &Settled) -> Result<Line, Fault> {
    let (name, plain) = (record.to_string(), record.field("plain")?.to_string());
    let plain = if plain == name { String::new() } else { format!(" ({plain})") };
    Ok(Line::default().strong(name).plain(plain).plain(format!(" · {}", record.field("meaning")?)))
}

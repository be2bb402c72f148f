//! `roll`

use super::{Command, CommandOption, Data, Does, OptionKind, Outside, Reply};
use crate::rules::compile;
use crate::syntax::Fault;

pub(super) static ROLL: Command = Command {
    name: "roll",
    aliases: &["r"],
    summary: "Roll dice",
    options: &[CommandOption {
        name: "text",
        help: "What to roll, like 1d20+5 or 4d6kh3",
        kind: OptionKind::Text { required: true },
    }],
    examples: &[
        ("d20+5 adv stealth", "with advantage and a comment"),
        ("1d20+5 vs 15", "against a target"),
        ("6#4d6k3", "six times, keeping the best three"),
        ("1d8+3[slashing] + 2d6[fire]", "with subtotals"),
        ("d20+5 to hit; 1d8+3 damage", "two rolls at once"),
        ("10d10>=8!", "successes on 8+, and 10s explode"),
        ("7d10kh4t7ds10", "keep four, 7+ succeeds, 10s count twice"),
        ("2d6r2", "reroll 1s and 2s once"),
        ("4dF+2", "four dice of -1, 0 and +1"),
    ],
    does: Does::Throw,
    refusal: "Not rolled.",
    run,
};

fn run(text: &str, outside: Outside) -> Result<Reply, Fault> {
    let program = compile(text, outside.library)?;
    let results = crate::roll::roll(&program, outside.faces)?;
    let lines = crate::report::roll::lines(&program.rolls, &results);
    let rolls = program.rolls.iter().zip(results).flat_map(|(roll, results)| {
        results.into_iter().map(|rolled| (rolled.value, roll.typed.comment.clone()))
    });
    Ok(Reply::new(lines, Data::Rolls(rolls.collect())))
}

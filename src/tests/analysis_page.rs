//! `docs/analysis.md` shows what its examples really give. `UPDATE_DOCS=1` writes it and its charts anew.

use super::analysis::ask;
use crate::report::markup::{LineKind, Style};

const DOCS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs");

#[test]
fn the_analysis_page_is_up_to_date() {
    let is_update = std::env::var_os("UPDATE_DOCS").is_some();
    let old = std::fs::read_to_string(format!("{DOCS}/analysis.md")).unwrap();
    let (mut page, mut charts) = (String::new(), 0);
    let mut lines = old.lines().peekable();
    while let Some(line) = lines.next() {
        page.push_str(&format!("{line}\n"));
        let Some(request) = line
            .strip_prefix("`!")
            .and_then(|line| line.strip_suffix('`'))
            .filter(|request| !request.contains('`'))
        else {
            continue;
        };
        while lines.next_if(|line| line.is_empty() || line.starts_with('>')).is_some() {}
        let reply = ask(request);
        for alike in
            reply.lines.chunk_by(|one, other| one.kind == LineKind::Block && other.kind == LineKind::Block)
        {
            let pieces = alike[0].pieces.iter().map(|piece| {
                if piece.style == Style::Strong { format!("**{}**", piece.text) } else { piece.text.clone() }
            });
            page.push_str(&match alike[0].kind {
                LineKind::Block => format!(
                    "\n> ```\n{}> ```\n>",
                    alike.iter().map(|line| format!("> {}\n", line.unstyled())).collect::<String>()
                ),
                LineKind::Small => format!("\n> <sub>{}</sub>\n>", alike[0].unstyled()),
                LineKind::Normal => format!("\n> {}\n>", pieces.collect::<String>()),
            });
        }
        charts += 1;
        let (chart, path) = (reply.picture.unwrap().chart, format!("analysis/{charts}.png"));
        let alt_text = format!("{}. {}", chart.title, chart.subtitle).replace('"', "'");
        page.push_str(&format!("\n> <img src=\"{path}\" width=\"500\" alt=\"{alt_text}\">\n"));
        page += if lines.peek().is_some() { "\n" } else { "" };
        assert_eq!(chart.clashes(), Vec::<String>::new(), "{request}");
        if is_update {
            std::fs::create_dir_all(format!("{DOCS}/analysis")).unwrap();
            std::fs::write(format!("{DOCS}/{path}"), chart.png()).unwrap();
        }
        assert!(std::fs::exists(format!("{DOCS}/{path}")).unwrap(), "{path}");
    }
    if is_update {
        std::fs::write(format!("{DOCS}/analysis.md"), &page).unwrap();
    }
    assert!(
        charts > 0 && (is_update || old == page),
        "docs/analysis.md is stale: run UPDATE_DOCS=1 cargo test analysis_page"
    );
}

#[test]
fn the_recipes_give_their_answers() {
    let page = std::fs::read_to_string(format!("{DOCS}/analysis.md")).unwrap();
    let rows = page.split("## Recipes").nth(1).unwrap().lines().filter_map(|row| row.split_once("? | `"));
    let recipes: Vec<_> =
        rows.filter_map(|(_, cells)| cells.strip_suffix(" |")?.split_once("` | ")).collect();
    assert_eq!(recipes.len(), 10);
    for (roll, answer) in recipes {
        let first = ask(&format!("odds {roll}")).lines[0].unstyled();
        assert!(first.split(' ').any(|word| word == answer), "{roll}: {first}");
    }
}

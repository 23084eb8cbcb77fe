//! The rule that `--dep-file` writes. Make gives a meaning to much that a file's name may hold.

/// After a target, these begin an assignment.
const KEYWORDS: [&str; 6] = ["define", "export", "override", "private", "undefine", "unexport"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Target,
    Prerequisite,
    /// After a prerequisite that has no `=`. That may then stand as it is, which ninja too understands.
    LaterPrerequisite,
}

pub fn make_rule(targets: &[String], prerequisites: &[String]) -> String {
    let mut rule = Vec::from_iter(targets.iter().map(|name| escape(name, Place::Target))).join(" ");
    // `&:` would group the targets.
    rule += if rule.ends_with('&') { " :" } else { ":" };
    let (plain, others): (Vec<_>, Vec<_>) = prerequisites.iter().partition(|name| !name.contains('='));
    for name in plain.iter().chain(&others) {
        let could_assign =
            plain.is_empty() || name.contains("\\=") || name.trim_start_matches(['+', '!']).starts_with('=');
        rule += " ";
        rule += &escape(name, if could_assign { Place::Prerequisite } else { Place::LaterPrerequisite });
    }
    // Make drops the blanks at the end of a line, and joins the next to one that ends in a backslash.
    if rule.ends_with(|last: char| last == '\\' || last.is_ascii_whitespace()) {
        rule += " |";
    }
    rule + "\n"
}

/// Make matches a name that has a wildcard against the files. That is also the only way to a newline or a leading `~`.
fn as_pattern(name: &str) -> String {
    let is_home = name.trim_start_matches("./").starts_with('~');
    if !(is_home || name.contains(['*', '?', '[', '\n'])) {
        return name.to_owned();
    }
    let quote = |character| match character {
        '*' | '?' | '[' | '\\' => format!("\\{character}"),
        '~' => "[~]".to_owned(),
        '\n' => "[[:cntrl:]]".to_owned(),
        _ => character.to_string(),
    };
    name.chars().map(quote).collect()
}

fn escape(name: &str, place: Place) -> String {
    let mut escaped = String::from(if KEYWORDS.contains(&name) { "./" } else { "" });
    // Backslashes are themselves, unless what follows is quoted or ends the name.
    let double_backslashes = |text: &mut String| {
        let count = text.len() - text.trim_end_matches('\\').len();
        text.push_str(&"\\".repeat(count));
    };
    for character in as_pattern(name).chars() {
        // What a function returns is hidden from the first look at the line.
        let (is_quoted, text) = match character {
            ' ' | '#' | ':' => (true, None),
            '%' => (place == Place::Target, None),
            '|' => (place != Place::Target, None),
            ';' => (true, Some("$(strip ;)")),
            '\t' => (true, Some("$(subst x,\t,x)")),
            '=' if place != Place::LaterPrerequisite => (false, Some("$(strip =)")),
            '$' => (false, Some("$$")),
            _ => (false, None),
        };
        if is_quoted {
            double_backslashes(&mut escaped);
            escaped.push('\\');
        }
        escaped.push_str(text.unwrap_or(character.encode_utf8(&mut [0; 4])));
    }
    double_backslashes(&mut escaped);
    escaped
}

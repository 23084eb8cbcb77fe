//! The REPL's line editor: editing, history, forms of several lines and the completion of symbols.

use std::cell::RefCell;
use std::path::PathBuf;

use funcl_rt::Value;
use rustyline::completion::Completer;
use rustyline::error::ReadlineError;
use rustyline::highlight::Highlighter;
use rustyline::hint::Hinter;
use rustyline::history::DefaultHistory;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{CompletionType, Config, Context, Editor, Helper};

const HISTORY_ENTRIES: usize = 1000;

type LispEditor = Editor<LispSyntax, DefaultHistory>;

thread_local! {
    static EDITOR: RefCell<Option<LispEditor>> = const { RefCell::new(None) };
}

struct LispSyntax {
    /// What a symbol can be completed to, in lower case.
    names: Vec<String>,
    /// The entry goes on from an earlier one, so its own delimiters say nothing.
    is_continuation: bool,
}

impl LispSyntax {
    /// Where the symbol at the end of `text` starts, and the names that it is a prefix of.
    fn completions(&self, text: &str) -> (usize, Vec<String>) {
        let before = text.trim_end_matches(|last: char| !last.is_whitespace() && !"()'`,\";@".contains(last));
        let prefix = text[before.len()..].to_lowercase();
        let mut names: Vec<String> = self.names.iter().filter(|name| name.starts_with(&prefix)).cloned().collect();
        names.sort_unstable();
        names.dedup();
        (before.len(), names)
    }
}

impl Completer for LispSyntax {
    type Candidate = String;

    fn complete(&self, line: &str, position: usize, _: &Context) -> rustyline::Result<(usize, Vec<String>)> {
        Ok(self.completions(&line[..position]))
    }
}

impl Validator for LispSyntax {
    fn validate(&self, context: &mut ValidationContext) -> rustyline::Result<ValidationResult> {
        let waits = !self.is_continuation && is_unfinished(context.input());
        Ok(if waits { ValidationResult::Incomplete } else { ValidationResult::Valid(None) })
    }
}

impl Hinter for LispSyntax {
    type Hint = String;
}

impl Highlighter for LispSyntax {}

impl Helper for LispSyntax {}

/// Whether, in the standard syntax, `text` ends inside a list, a string, an escaped name or a block comment.
fn is_unfinished(text: &str) -> bool {
    let (mut lists, mut comments, mut closer) = (0usize, 0usize, None);
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '#' if closer.is_none() && characters.next_if_eq(&'|').is_some() => comments += 1,
            '|' if comments > 0 && characters.next_if_eq(&'#').is_some() => comments -= 1,
            _ if comments > 0 => {}
            '\\' => _ = characters.next(),
            _ if closer.is_some() => closer = closer.filter(|&closer| closer != character),
            '"' | '|' => closer = Some(character),
            ';' => _ = characters.find(|&skipped| skipped == '\n'),
            '(' => lists += 1,
            ')' => lists = lists.saturating_sub(1),
            _ => {}
        }
    }
    lists > 0 || comments > 0 || closer.is_some()
}

/// The file that keeps the history between runs. The editor works even if it cannot be read or written.
fn history_file() -> Option<PathBuf> {
    std::env::home_dir().map(|home| home.join(".funcl_history"))
}

fn new_editor() -> rustyline::Result<LispEditor> {
    let config = Config::builder().max_history_size(HISTORY_ENTRIES)?.completion_type(CompletionType::List).build();
    let mut editor = LispEditor::with_config(config)?;
    if let Some(file) = history_file() {
        editor.load_history(&file).ok();
    }
    Ok(editor)
}

fn read_entry(editor: &mut Option<LispEditor>, prompt: &str, names: Vec<String>) -> rustyline::Result<String> {
    let editor = match editor {
        Some(editor) => editor,
        None => editor.insert(new_editor()?),
    };
    editor.set_helper(Some(LispSyntax { names, is_continuation: prompt.is_empty() }));
    let entry = editor.readline(prompt)?;
    if editor.add_history_entry(&entry)?
        && let Some(file) = history_file()
    {
        editor.append_history(&file).ok();
    }
    Ok(entry)
}

funcl_rt::primitives! {
    /// Reads one entry from the terminal, completing symbols from the list of strings `names`. Returns its text,
    /// `nil` at the end of input, or `:interrupt`. An empty prompt asks for one more line of an unfinished form.
    "%READ-EDITED-TEXT" fn read_edited_text(thread, prompt, names) {
        let names = names.items().map(|name| name.to_vector().text()).collect();
        let prompt = prompt.to_vector().text();
        match thread.blocking(|| EDITOR.with_borrow_mut(|editor| read_entry(editor, &prompt, names))) {
            Ok(entry) => Ok(thread.string(&entry)),
            Err(ReadlineError::Eof) => Ok(Value::NIL),
            Err(ReadlineError::Interrupted) => Ok(thread.lock().keyword("INTERRUPT")),
            Err(error) => Err(thread.error(&format!("Cannot read from the terminal: {error}."))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{LispSyntax, is_unfinished};

    #[test]
    fn an_entry_waits_for_its_closing_delimiters() {
        for text in ["(a", "(a \")\"", r"(a #\)", "(a ; )", "|a", r#""a\""#, "#| #| |#", ") ("] {
            assert!(is_unfinished(text), "{text}");
        }
        for text in ["", "(a\n b)", r"#\(", r"#\|", "a ; (", "\"#|\"", "#| ( \" |#", "|(|", "a)"] {
            assert!(!is_unfinished(text), "{text}");
        }
    }

    #[test]
    fn completion_takes_the_last_symbol_in_either_case() {
        let names = ["mapcar", "car", "mapc", "mapc"].map(String::from).into();
        let syntax = LispSyntax { names, is_continuation: false };
        assert_eq!(syntax.completions("(f #'MAP"), (5, vec!["mapc".to_owned(), "mapcar".to_owned()]));
    }
}

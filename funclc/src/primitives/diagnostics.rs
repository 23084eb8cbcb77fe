//! Diagnostics as people and programs read them. The library decides what they say.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use funcl_rt::Value;
use serde_json::json;

/// A place in a source file.
struct Excerpt {
    file: String,
    line: usize,
    /// The text of that line.
    text: String,
    /// The characters to mark, counted from 0.
    columns: Range<usize>,
}

struct Diagnostic {
    severity: String,
    message: String,
    excerpt: Option<Excerpt>,
    /// Each has a kind, `note` or `help`, and a text.
    notes: Vec<(String, String)>,
}

fn text(string: Value) -> String {
    string.to_vector().text()
}

impl Excerpt {
    fn new(list: Value) -> Option<Excerpt> {
        let &[file, line, line_text, start, end] = &list.items().collect::<Vec<_>>()[..] else { return None };
        let columns = start.to_index()..end.to_index();
        Some(Excerpt { file: text(file), line: line.to_index(), text: text(line_text), columns })
    }

    fn snippet(&self) -> Snippet<'_, annotate_snippets::Annotation<'_>> {
        let byte = |column| self.text.char_indices().nth(column).map_or(self.text.len(), |(index, _)| index);
        let marker = AnnotationKind::Primary.span(byte(self.columns.start)..byte(self.columns.end));
        Snippet::source(&self.text).line_start(self.line).annotation(marker)
    }
}

impl Diagnostic {
    /// The first line is in the form that editors know.
    fn for_people(&self, colored: bool) -> String {
        let level = match self.severity.as_str() {
            "error" => Level::ERROR,
            "note" => Level::NOTE,
            _ => Level::WARNING,
        };
        let renderer = if colored { Renderer::styled() } else { Renderer::plain() };
        let place = self.excerpt.as_ref().map(|it| format!("{}:{}:{}: ", it.file, it.line, it.columns.start + 1));
        let title = renderer.render(&[Group::with_title(level.clone().secondary_title(&self.message))]);
        let notes = self.notes.iter().map(|(kind, note)| Level::NOTE.with_name(kind.as_str()).message(note));
        let body = Group::with_level(level).elements(self.excerpt.as_ref().map(Excerpt::snippet)).elements(notes);
        let body = if body.is_empty() { String::new() } else { renderer.render(&[body]) + "\n" };
        format!("{}{title}\n{body}", place.unwrap_or_default())
    }

    fn as_json(&self) -> String {
        let excerpt = self.excerpt.as_ref();
        let notes: Vec<_> = self.notes.iter().map(|(kind, note)| json!({ "level": kind, "message": note })).collect();
        let object = json!({
            "level": self.severity,
            "message": self.message,
            "file": excerpt.map(|it| &it.file),
            "line": excerpt.map(|it| it.line),
            "column": excerpt.map(|it| it.columns.start + 1),
            "end_column": excerpt.map(|it| it.columns.end + 1),
            "notes": notes,
            "rendered": self.for_people(false),
        });
        format!("{object}\n")
    }
}

funcl_rt::primitives! {
    /// Returns whole lines of text. `excerpt` is `NIL` or `(file line text start-column end-column)`, `notes` is a
    /// list of `(kind . text)`, and `style` is `:plain`, `:colored` or `:json`.
    "%RENDER-DIAGNOSTIC" fn render_diagnostic(thread, severity, message, excerpt, notes, style) {
        let notes = notes.items().map(|note| (text(note.car()), text(note.cdr()))).collect();
        let excerpt = Excerpt::new(excerpt);
        let diagnostic = Diagnostic { severity: text(severity), message: text(message), excerpt, notes };
        let rendered = match style.symbol_name().text().as_str() {
            "JSON" => diagnostic.as_json(),
            style => diagnostic.for_people(style == "COLORED"),
        };
        Ok(thread.string(&rendered))
    }

    /// How many characters must be added, dropped, changed or swapped to make one string into the other.
    "%EDIT-DISTANCE" fn edit_distance(_thread, first, second) {
        Ok(Value::from_index(strsim::osa_distance(&text(first), &text(second))))
    }
}

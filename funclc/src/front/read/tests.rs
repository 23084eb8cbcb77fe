use super::backquote::Joining;
use super::datum::{Datum, Home};
use super::syntax::Parser;

fn parse(text: &str) -> Datum {
    Parser::new(text).datum().unwrap()
}

#[test]
fn numbers_differ_from_symbols() {
    assert_eq!(parse("-12."), Datum::Integer(-12));
    assert_eq!(parse("#xFFFFFFFFFFFFFFFF"), Datum::Integer(u64::MAX.into()));
    assert_eq!(parse("-6/4"), Datum::Ratio(-3, 2));
    assert_eq!(parse("6/3"), Datum::Integer(2));
    assert_eq!(parse(".5"), Datum::Single(0.5));
    assert_eq!(parse("1d-3"), Datum::Double(0.001));
    for name in ["1+", "-", "/", "1/", "E1", "1E", "+.", "1.2.3", "INF"] {
        assert_eq!(parse(name), Datum::symbol(name));
    }
}

#[test]
fn escapes_keep_case_and_colons() {
    assert_eq!(parse(r"a|b:c|\d"), Datum::symbol("Ab:cd"));
    assert_eq!(parse("|1|"), Datum::symbol("1"));
    assert_eq!(parse(":key"), Datum::Symbol(Home::Keyword, "KEY".into()));
    assert_eq!(parse("cl::car"), Datum::Symbol(Home::Package("CL".into()), "CAR".into()));
    assert_eq!(parse(r#""a\"b""#), Datum::String("a\"b".into()));
    assert_eq!(parse(r"#(#\) #\a #\space)"), Datum::Vector([')', 'a', ' '].map(Datum::Character).into()));
}

#[test]
fn dots_and_comments() {
    assert_eq!(parse("(a #| b #| c |# |# . (d . nil) ; e\n)"), parse("(a d)"));
}

#[test]
fn templates_become_list_operations() {
    for (template, form) in [
        ("`(a b)", "'(a b)"),
        ("`(a ,b c d)", "(list* 'a b '(c d))"),
        ("`(a . ,b)", "(list* 'a b)"),
        ("`(,@a ,@b ,c)", "(append a b (list c))"),
        ("`#(,a)", "(coerce (list a) 'simple-vector)"),
        ("``(,,@a)", "(list* 'list (append a))"),
        ("``(a ,',b)", "(list 'list ''a (list 'quote b))"),
    ] {
        assert_eq!(parse(template), parse(form), "{template}");
    }
}

#[test]
fn early_templates_do_without_append() {
    let mut parser = Parser::new("`(a ,@b ,@c)");
    parser.joining = Joining::Pairwise;
    assert_eq!(parser.datum().unwrap(), parse("(list* 'a (%append-2 b c))"));
}

#[test]
fn malformed_text_is_refused() {
    for text in ["(a", ")", ",a", "`,@a", "(. a)", "(a . b c)", "\"a", "1/0", "1e39", "a:b:c", r"#\nonesuch", "#+a b"] {
        assert!(Parser::new(text).datum().is_err(), "{text}");
    }
}

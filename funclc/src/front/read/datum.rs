//! What the text says, before any of it is in the heap.

#[derive(Clone, Debug, PartialEq)]
pub enum Datum {
    /// The items, and the atom after the dot if there is one. `NIL` is the empty list.
    List(Vec<Datum>, Option<Box<Datum>>),
    Vector(Vec<Datum>),
    Symbol(Home, String),
    String(String),
    Character(char),
    Integer(i128),
    /// In lowest terms, with a denominator above one.
    Ratio(i128, i128),
    Single(f32),
    Double(f64),
    /// The form after `#.`.
    Evaluated(Box<Datum>),
    /// A comma whose backquote is still being read.
    Comma {
        form: Box<Datum>,
        splice: bool,
    },
}

/// Where a symbol's name is looked up.
#[derive(Clone, Debug, PartialEq)]
pub enum Home {
    /// `FUNCL-INTERNALS`.
    Current,
    Keyword,
    Package(String),
    Uninterned,
}

impl Datum {
    pub const NIL: Datum = Datum::List(Vec::new(), None);

    pub fn symbol(name: &str) -> Datum {
        Datum::Symbol(Home::Current, name.to_owned())
    }

    pub fn call(operator: &str, arguments: impl IntoIterator<Item = Datum>) -> Datum {
        Datum::List(std::iter::once(Datum::symbol(operator)).chain(arguments).collect(), None)
    }

    pub fn quoted(self) -> Datum {
        Datum::call("QUOTE", [self])
    }

    /// `items` consed onto `tail`.
    pub fn dotted(mut items: Vec<Datum>, tail: Datum) -> Datum {
        match tail {
            Datum::List(more, tail) => {
                items.extend(more);
                Datum::List(items, tail)
            }
            atom if items.is_empty() => atom,
            atom => Datum::List(items, Some(Box::new(atom))),
        }
    }
}

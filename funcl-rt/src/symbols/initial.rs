//! What an empty heap needs before the library can be loaded into it.

use super::{Status, entries};
use crate::heap::Global;
use crate::{Hook, Locked, Value};
use funcl_abi::{Element, Kind, Routine, lisp_constants, slot, symbol_flag};

const FIRST_POOL_CAPACITY: usize = 4096;

impl Locked<'_> {
    /// Makes `NIL`, `T`, the packages that the text of `stdlib/packages.txt` lists, the variables that the compiler
    /// reads, the constants that describe objects, and the function of each primitive.
    pub fn initialize_empty_heap(&mut self, packages: &str) {
        self.heap().globals = self.object_vector(&[Value::NIL; Global::COUNT]);
        self.globals = self.heap().globals;
        let routines = self.object_vector(&[Value::NIL; Routine::ALL.len()]);
        self.set_global(Global::Routines, routines);
        self.replace_name_pool(FIRST_POOL_CAPACITY);
        assert_eq!(self.make_symbol("NIL"), Value::NIL.record(), "the heap is empty");
        self.define_packages(packages);

        let [common_lisp, keyword, internal] = ["COMMON-LISP", "KEYWORD", "FUNCL-INTERNALS"]
            .map(|name| self.lock_heap().find_package(name).expect("the list has the packages that the runtime needs"));
        self.set_global(Global::KeywordPackage, keyword);
        self.set_global(Global::InternalPackage, internal);
        for (global, name) in
            [(Global::Internal, "INTERNAL"), (Global::External, "EXTERNAL"), (Global::Inherited, "INHERITED")]
        {
            let status = self.keyword(name);
            self.set_global(global, status);
        }
        let t = self.find_or_intern("T", common_lisp);
        self.set_global(Global::T, t);
        self.t = t;
        for constant in [Value::NIL, t] {
            self.define_variable(constant, symbol_flag::CONSTANT, constant);
        }
        for (name, value) in [(Hook::Booting, t), (Hook::Policy, Value::NIL), (Hook::Package, internal)] {
            let variable = self.hook(name);
            self.define_variable(variable, symbol_flag::SPECIAL, value);
        }
        self.describe_objects(internal);
        for index in 0..self.primitives.len() {
            let name = self.primitives[index].name;
            let name = self.find_or_intern(name, internal);
            let function = self.make_primitive(index, name, &[]);
            self.set_function(name, function);
        }
    }

    fn describe_objects(&mut self, package: Value) {
        for (name, number) in lisp_constants() {
            let constant = self.find_or_intern(name, package);
            self.define_variable(constant, symbol_flag::CONSTANT, Value::fixnum(number));
        }
        let types = Kind::ALL.map(|kind| self.specifier(kind.element(), package));
        let sizes = Kind::ALL.map(|kind| Value::from_index(kind.element_bits()));
        for (name, elements) in [("*KIND-ELEMENT-TYPES*", types), ("*KIND-ELEMENT-BITS*", sizes)] {
            let (variable, vector) = (self.find_or_intern(name, package), self.object_vector(&elements));
            self.define_variable(variable, symbol_flag::SPECIAL, vector);
        }
    }

    fn specifier(&mut self, element: Element, package: Value) -> Value {
        let (name, argument) = match element {
            Element::Any => ("T", None),
            Element::Nothing => ("NIL", None),
            Element::BaseChar => ("BASE-CHAR", None),
            Element::Character => ("CHARACTER", None),
            Element::Unsigned(1) => ("BIT", None),
            Element::Signed(63) => ("FIXNUM", None),
            Element::Unsigned(bits) => ("UNSIGNED-BYTE", Some(Value::fixnum(bits.into()))),
            Element::Signed(bits) => ("SIGNED-BYTE", Some(Value::fixnum(bits.into()))),
            Element::Single => ("SINGLE-FLOAT", None),
            Element::Double => ("DOUBLE-FLOAT", None),
            Element::SingleComplex => ("COMPLEX", Some(self.specifier(Element::Single, package))),
            Element::DoubleComplex => ("COMPLEX", Some(self.specifier(Element::Double, package))),
        };
        let name = self.find_or_intern(name, package);
        argument.map_or(name, |argument| self.list(&[name, argument]))
    }

    fn object_vector(&mut self, elements: &[Value]) -> Value {
        let vector = self.vector(Kind::T, elements.len()).value();
        for (index, &element) in elements.iter().enumerate() {
            self.store(vector, slot::vector::DATA + index, element);
        }
        vector
    }

    fn define_packages(&mut self, text: &str) {
        let mut package = Value::NIL;
        for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with(';')) {
            if !line.starts_with(' ') {
                package = self.define_package(line);
                continue;
            }
            for word in line.to_ascii_uppercase().split_ascii_whitespace() {
                for symbol in self.listed_symbols(word, package) {
                    self.add_symbol(symbol, package, Status::External);
                }
            }
        }
    }

    /// What `NAME`, `OTHER-PACKAGE:NAME` or `OTHER-PACKAGE:*` stands for among the exports of `package`.
    fn listed_symbols(&mut self, word: &str, package: Value) -> Vec<Value> {
        let Some((other, name)) = word.split_once(':') else { return vec![self.find_or_intern(word, package)] };
        let other =
            self.lock_heap().find_package(other).expect("a package is listed before those that take its symbols");
        match name {
            "*" => entries(other).filter(|entry| entry.1 == Status::External).map(|entry| entry.0).collect(),
            _ => vec![self.find_or_intern(name, other)],
        }
    }

    /// Makes the package of a heading, `NAME [NICKNAME...] [: USED-PACKAGE...]`. The first is the home of `NIL`.
    fn define_package(&mut self, heading: &str) -> Value {
        let (names, used) = heading.split_once(':').unwrap_or((heading, ""));
        let mut names = names.split_ascii_whitespace();
        let package = self.make_package(names.next().expect("a heading starts with a name"));
        if Value::NIL.record().slot(slot::symbol::PACKAGE).is_nil() {
            self.store(Value::NIL.record(), slot::symbol::PACKAGE, package);
            self.add_symbol(Value::NIL, package, Status::External);
        }
        let nicknames: Vec<Value> = names.map(|nickname| self.base_string(nickname.as_bytes())).collect();
        let nicknames = self.list(&nicknames);
        self.rename_package(package, package.slot(slot::package::NAME), nicknames);
        for name in used.split_ascii_whitespace().rev() {
            let used = self.lock_heap().find_package(name).expect("a package is listed before those that use it");
            self.push_onto(package, slot::package::USE_LIST, used);
            self.push_onto(used, slot::package::USED_BY_LIST, package);
        }
        package
    }

    fn push_onto(&mut self, object: Value, index: usize, item: Value) {
        let list = self.cons(item, object.slot(index));
        self.store(object, index, list);
    }
}

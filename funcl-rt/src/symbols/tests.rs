use super::{Accessibility, Global, Status, name_pool_for, record_at};
use crate::Value;
use crate::layout::{Kind, slot};
use crate::testing::with_thread;

#[test]
fn common_lisp_exports_the_standard_symbols() {
    with_thread(|thread| {
        let (common_lisp, user) = (thread.find_package("CL").unwrap(), thread.find_package("CL-USER").unwrap());
        assert_eq!(super::entries(common_lisp).filter(|entry| entry.1 == Status::External).count(), 978);
        assert_eq!(thread.find_symbol("NIL", user), Some((Value::NIL, Accessibility::Inherited)));
        assert_eq!(thread.find_present("NIL", user), None);
        assert_eq!(thread.test_symbol("T"), thread.symbol_value(thread.t()));
        let keyword = thread.keyword("TEST");
        assert_eq!(thread.symbol_value(keyword), keyword);
    });
}

#[test]
fn a_name_is_the_same_in_every_representation() {
    with_thread(|thread| {
        for (text, kind) in [("PLAIN", Kind::BaseChar), ("ΛΆΜΔΑ", Kind::Character), ("", Kind::BaseChar)] {
            let (symbol, wide) = (thread.test_symbol(text), thread.string(text).to_vector());
            assert_eq!(thread.find_or_intern(wide, thread.global(Global::InternalPackage)), symbol);
            assert_eq!(symbol.symbol_name().kind(), kind);
            assert!(thread.make_symbol(wide).symbol_name() == symbol.symbol_name());
        }
    });
}

#[test]
fn symbols_are_found_after_growth_removal_and_collection() {
    with_thread(|thread| {
        let package = thread.make_package("MANY");
        let symbols: Vec<Value> = (0..20_000).map(|i| thread.find_or_intern(&format!("S{i}"), package)).collect();
        assert!(symbols.iter().step_by(3).all(|&symbol| thread.remove_symbol(symbol, package)));
        thread.collect(true);
        let package = thread.find_package("MANY").unwrap();
        for (i, symbol) in symbols.into_iter().enumerate() {
            let expected = (i % 3 != 0).then_some((symbol, Accessibility::Internal));
            assert_eq!(thread.find_symbol(&format!("S{i}"), package), expected);
        }
    });
}

#[test]
fn reservations_are_invisible_until_adopted() {
    with_thread(|thread| {
        let package = thread.reserve_package("LATER");
        let (adopted, displaced) = (thread.reserve_symbol("A", package), thread.reserve_symbol("B", package));
        assert_eq!(thread.find_package("LATER"), None);
        assert_eq!(thread.make_package("LATER"), package);
        assert_eq!(thread.find_symbol("A", package), None);
        assert_eq!(thread.intern("A".into(), package), (adopted, None));
        assert_eq!(thread.find_symbol("A", package), Some((adopted, Accessibility::Internal)));

        let imported = thread.test_symbol("B");
        thread.add_symbol(imported, package, Status::Internal);
        assert_eq!(thread.find_or_intern("B", package), imported);
        assert_eq!(displaced.slot(slot::symbol::PACKAGE), Value::NIL);
    });
}

#[test]
fn dead_symbols_give_back_their_records_names_and_bindings() {
    with_thread(|thread| {
        thread.collect(true);
        let (records, counters) = (thread.heap.records.count, thread.heap.counters);
        for i in 0..1000 {
            let symbol = thread.make_symbol(&format!("G{i}"));
            thread.binding_index(symbol);
        }
        thread.collect(true);
        assert_eq!((thread.heap.records.count, thread.heap.counters.pooled_names), (records, counters.pooled_names));
        let symbol = thread.make_symbol("G");
        assert!(thread.binding_index(symbol) < counters.binding_count + 1000);
    });
}

#[test]
fn a_name_stays_pooled_when_its_first_bearer_dies() {
    with_thread(|thread| {
        let (first, second) = (thread.make_symbol("SHARED-NAME"), thread.make_symbol("SHARED-NAME"));
        thread.root(second);
        thread.collect(true);
        let third = thread.make_symbol("SHARED-NAME");
        assert_eq!(third, first, "the free record is used again");
        assert!(third.symbol_name() == second.symbol_name());
        let records: Vec<Value> = (0..thread.heap.records.count).map(record_at).collect();
        assert_eq!(name_pool_for(&records).1, thread.heap.counters.pooled_names);
    });
}

#[test]
fn hidden_records_are_made_once() {
    with_thread(|thread| {
        let name = thread.test_symbol("POINT");
        let (record, layout) = (thread.setf_record(name), thread.find_layout(name, 7));
        thread.collect(true);
        assert_eq!((thread.setf_record(name), thread.find_layout(name, 7)), (record, layout));
        assert_ne!(thread.find_layout(name, 8), layout);
        assert_eq!(format!("{record:?}"), "(SETF POINT)");
    });
}

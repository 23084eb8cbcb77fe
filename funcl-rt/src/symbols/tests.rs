use super::{Accessibility, Status, name_pool_for};
use crate::Value;
use crate::gc;
use crate::heap::Global;
use crate::testing::with_thread;
use funcl_abi::{Kind, slot};

#[test]
fn common_lisp_exports_the_standard_symbols() {
    with_thread(|thread| {
        let (common_lisp, user) =
            (thread.lock_heap().find_package("CL").unwrap(), thread.lock_heap().find_package("CL-USER").unwrap());
        assert_eq!(super::entries(common_lisp).filter(|entry| entry.1 == Status::External).count(), 978);
        assert_eq!(thread.lock_heap().find_symbol("NIL", user), Some((Value::NIL, Accessibility::Inherited)));
        assert_eq!(thread.lock_heap().find_present("NIL", user), None);
        assert_eq!(thread.test_symbol("T"), thread.symbol_value(thread.t()));
        let keyword = thread.lock().keyword("TEST");
        assert_eq!(thread.symbol_value(keyword), keyword);
    });
}

#[test]
fn a_name_is_the_same_in_every_representation() {
    with_thread(|thread| {
        for (text, kind) in [("PLAIN", Kind::BaseChar), ("ΛΆΜΔΑ", Kind::Character), ("", Kind::BaseChar)] {
            let (symbol, wide) = (thread.test_symbol(text), thread.string(text).to_vector());
            let package = thread.lock_heap().global(Global::InternalPackage);
            assert_eq!(thread.lock().find_or_intern(wide, package), symbol);
            assert_eq!(symbol.symbol_name().kind(), kind);
            assert!(thread.lock().make_symbol(wide).symbol_name() == symbol.symbol_name());
        }
    });
}

#[test]
fn symbols_are_found_after_growth_removal_and_collection() {
    with_thread(|thread| {
        let package = thread.lock().make_package("MANY");
        let symbols: Vec<Value> =
            (0..20_000).map(|i| thread.lock().find_or_intern(&format!("S{i}"), package)).collect();
        assert!(symbols.iter().step_by(3).all(|&symbol| thread.lock().remove_symbol(symbol, package)));
        gc::collect(thread, true);
        let package = thread.lock_heap().find_package("MANY").unwrap();
        for (i, symbol) in symbols.into_iter().enumerate() {
            let expected = (i % 3 != 0).then_some((symbol, Accessibility::Internal));
            assert_eq!(thread.lock_heap().find_symbol(&format!("S{i}"), package), expected);
        }
    });
}

#[test]
fn reservations_are_invisible_until_adopted() {
    with_thread(|thread| {
        let package = thread.lock().reserve_package("LATER");
        let (adopted, displaced) =
            (thread.lock().reserve_symbol("A", package), thread.lock().reserve_symbol("B", package));
        assert_eq!(thread.lock_heap().find_package("LATER"), None);
        assert_eq!(thread.lock().make_package("LATER"), package);
        assert_eq!(thread.lock_heap().find_symbol("A", package), None);
        assert_eq!(thread.lock().intern("A".into(), package), (adopted, None));
        assert_eq!(thread.lock_heap().find_symbol("A", package), Some((adopted, Accessibility::Internal)));

        let imported = thread.test_symbol("B");
        thread.lock().add_symbol(imported, package, Status::Internal);
        assert_eq!(thread.lock().find_or_intern("B", package), imported);
        assert_eq!(displaced.slot(slot::symbol::PACKAGE), Value::NIL);
    });
}

#[test]
fn dead_symbols_give_back_their_records_names_and_bindings() {
    with_thread(|thread| {
        gc::collect(thread, true);
        let (records, counters) = (thread.lock_heap().records.count, thread.lock_heap().counters);
        for i in 0..1000 {
            let symbol = thread.lock().make_symbol(&format!("G{i}"));
            thread.lock().binding_index(symbol);
        }
        gc::collect(thread, true);
        assert_eq!(
            (thread.lock_heap().records.count, thread.lock_heap().counters.pooled_names),
            (records, counters.pooled_names)
        );
        let symbol = thread.lock().make_symbol("G");
        assert!(thread.lock().binding_index(symbol) < counters.binding_count + 1000);
    });
}

#[test]
fn a_name_stays_pooled_when_its_first_bearer_dies() {
    with_thread(|thread| {
        let (first, second) = (thread.lock().make_symbol("SHARED-NAME"), thread.lock().make_symbol("SHARED-NAME"));
        thread.root(second);
        gc::collect(thread, true);
        let third = thread.lock().make_symbol("SHARED-NAME");
        assert_eq!(third, first, "the free record is used again");
        assert!(third.symbol_name() == second.symbol_name());
        let records: Vec<Value> =
            (0..thread.lock_heap().records.count).map(|index| thread.lock_heap().records.at(index)).collect();
        assert_eq!(name_pool_for(&records).1, thread.lock_heap().counters.pooled_names);
    });
}

#[test]
fn hidden_records_are_made_once() {
    with_thread(|thread| {
        let name = thread.test_symbol("POINT");
        let (record, layout) = (thread.lock().setf_record(name), thread.lock().find_layout(name, 7));
        gc::collect(thread, true);
        assert_eq!((thread.lock().setf_record(name), thread.lock().find_layout(name, 7)), (record, layout));
        assert_ne!(thread.lock().find_layout(name, 8), layout);
        assert_eq!(format!("{record:?}"), "(SETF POINT)");
    });
}

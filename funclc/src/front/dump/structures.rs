//! Structures whose load forms would only restore every slot. They are constants, like conses, unless that would put an
//! unchecked value in a slot whose type is trusted, or a creation form needs one that needs what the form creates.

use funcl_abi::InstanceShape;
use funcl_fco::{Constant, ConstantId};
use funcl_ld::LibraryNames;
use funcl_rt::{Thread, Unwind};

use super::Dumper;
use super::load_forms::LoadForms;

impl Dumper {
    /// Gets the load forms of the instances that have been met, and of those that their slots lead to.
    pub(super) fn examine_instances(&mut self, thread: &mut Thread) -> Result<(), Unwind> {
        let mut trusted = Vec::new();
        while let Some((id, object)) = self.instances.unexamined.pop() {
            let creation = thread.call_library("%LITERAL-LOAD-FORMS", &[thread.get(object)])?;
            let [initialization, name, fingerprint, slots, instances] = [1, 2, 3, 4, 5].map(|it| thread.nth_value(it));
            let forms = LoadForms { creation: thread.root(creation), initialization: thread.root(initialization) };
            let Some(slots) = slots.as_vector() else {
                self.instances.await_creation(id, forms);
                continue;
            };
            let name = self.constant(thread, name)?;
            let mut parts = vec![self.shared(Constant::Layout { name, fingerprint: fingerprint.to_fixnum() })];
            for value in slots.values() {
                parts.push(self.constant(thread, value)?);
            }
            for instance in instances.items() {
                trusted.push((id, self.constant(thread, instance)?));
            }
            let shape = InstanceShape::of_header(thread.get(object).header());
            let (raw_start, raw_count) = (shape.raw_start as u8, shape.raw_count as u8);
            self.object.constants[id.0 as usize] = Constant::Structure { parts, raw_start, raw_count };
            self.instances.structures.insert(id, forms);
        }
        // The forms of a structure that could have been a constant make one of its type. Any others can make anything.
        trusted.retain(|&(_, it)| self.object[it] == Constant::Result && !self.instances.same_type.contains(&it));
        trusted.into_iter().for_each(|(id, _)| self.make_by_forms(id));
        Ok(())
    }

    /// Has a structure of the present top-level form made by its load forms after all.
    pub(super) fn make_by_forms(&mut self, id: ConstantId) {
        if let Some(forms) = self.instances.structures.remove(&id) {
            self.object.constants[id.0 as usize] = Constant::Result;
            self.instances.same_type.insert(id);
            self.instances.await_creation(id, forms);
        }
    }
}

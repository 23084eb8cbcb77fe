//! The library's way in to the writer of images.

use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use funcl_rt::Value;

use crate::own_program::{OWN_EXECUTABLE, runtime_path};

funcl_rt::primitives! {
    /// Writes an executable that starts with the present heap.
    "%SAVE-IMAGE" fn save_image(thread, path) {
        let path = PathBuf::from(path.to_vector().native_text());
        let saved = runtime_path().and_then(|runtime| funcl_ld::save_image(thread, &runtime, &path));
        saved.map(|()| Value::NIL).map_err(|error| thread.error(&format!("{error:#}")))
    }

    /// The instances that an image would hold of the structures that a list names, in an order that equal heaps share.
    "%IMAGE-INSTANCES" fn image_instances(thread, names) {
        match funcl_ld::image_instances(thread, &names.items().collect::<Vec<_>>()) {
            Ok(instances) => Ok(thread.list(&instances)),
            Err(error) => Err(thread.error(&format!("{error:#}"))),
        }
    }

    /// Starts this program afresh on a list of arguments, with a `(name . value)` for each variable that is to be set.
    "%RESTART-PROCESS" fn restart_process(thread, arguments, variables) {
        let text = |string: Value| string.to_vector().native_text();
        let mut command = Command::new(OWN_EXECUTABLE);
        command.arg0(std::env::args_os().next().unwrap_or_default()).args(arguments.items().map(text));
        let error = command.envs(variables.items().map(|pair| (text(pair.car()), text(pair.cdr())))).exec();
        Err(thread.error(&format!("cannot start the program again: {error}")))
    }

    /// Whether the process has a mapping at that address.
    "%OS-MAPPED-P" fn is_mapped(thread, address) {
        Ok(thread.boolean(funcl_rt::os::is_mapped(address.to_index())))
    }
}

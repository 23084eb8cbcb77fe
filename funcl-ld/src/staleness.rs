//! Refuses an object that was compiled against definitions which the other objects of a link contradict.

use anyhow::{Result, bail};
use funcl_fco::{Fingerprint, Object, Subject};
use rustc_hash::FxHashMap;

/// Each object comes with its name. A program may redefine a subject, so any one of its definitions will do.
pub fn refuse_stale_objects(objects: &[(&str, &Object)]) -> Result<()> {
    let mut definitions = FxHashMap::<&Subject, Vec<(i64, &str)>>::default();
    for &(name, object) in objects {
        for Fingerprint { subject, hash } in &object.fingerprints.defined {
            definitions.entry(subject).or_default().push((*hash, name));
        }
    }
    let complaint = |&(name, object): &(&str, &Object)| {
        object.fingerprints.assumed.iter().find_map(|Fingerprint { subject, hash }| {
            let rivals = definitions.get(subject).filter(|all| all.iter().all(|(other, _)| other != hash))?;
            Some(format!("{name} {}", object.staleness(subject, &format!("the one in {}", rivals[0].1))))
        })
    };
    let complaints: Vec<String> = objects.iter().filter_map(complaint).collect();
    if !complaints.is_empty() {
        bail!(complaints.join("\n"));
    }
    Ok(())
}

//! The limits of the process's control groups, in versions 1 and 2. See cgroups(7) and proc(5).
//!
//! `/proc/self/cgroup` names the process's group in each hierarchy. `/proc/self/mountinfo` says where the hierarchy is
//! mounted, and from which of its groups down. The limit of a group also binds all the groups below it.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

const UNLIMITED: usize = usize::MAX;

/// The bytes that the groups allow. `root` is the root of the file system.
pub fn memory_limit(root: &Path) -> usize {
    least_limit(root, b"memory", |group| {
        // In version 1 this also covers the groups above the mount.
        let statistics = read(&[group, b"/memory.stat"]);
        let inherited = words(&statistics).skip_while(|&word| word != b"hierarchical_memory_limit").nth(1);
        let own = [&b"/memory.max"[..], b"/memory.limit_in_bytes"].map(|file| number(&read(&[group, file]), 0));
        own[0].min(own[1]).min(number(inherited.unwrap_or_default(), 0))
    })
}

/// How many processors the groups' quotas of time can keep busy, rounded up.
pub fn processor_limit(root: &Path) -> usize {
    least_limit(root, b"cpu", |group| {
        // Version 2 has in one file what version 1 has in two.
        let mut both = read(&[group, b"/cpu.max"]);
        both.extend(read(&[group, b"/cpu.cfs_quota_us"]));
        both.extend(read(&[group, b"/cpu.cfs_period_us"]));
        match (number(&both, 0), number(&both, 1)) {
            (UNLIMITED, _) | (_, 0 | UNLIMITED) => UNLIMITED,
            (quota, period) => quota.div_ceil(period).max(1),
        }
    })
}

/// The least that `limit` finds in the folder of the process's group and in those above it.
fn least_limit(root: &Path, controller: &[u8], limit: fn(&[u8]) -> usize) -> usize {
    let root = root.as_os_str().as_bytes().strip_suffix(b"/").unwrap_or(root.as_os_str().as_bytes());
    let memberships = read(&[root, b"/proc/self/cgroup"]);
    let (is_version_1, group) = own_group(&memberships, controller);
    let mut least = None;
    let mut climb = |mount_point: &[u8], mut below: &[u8]| {
        let mount_point = joined(&[root, mount_point]);
        // A later mount can hide this one.
        if fs::metadata(OsStr::from_bytes(&mount_point)).is_err() {
            return false;
        }
        loop {
            least = Some(limit(&joined(&[&mount_point, below])).min(least.unwrap_or(UNLIMITED)));
            let Some(slash) = below.iter().rposition(|&byte| byte == b'/') else { return true };
            below = &below[..slash];
        }
    };
    let mut is_mounted = false;
    for mount in split(&read(&[root, b"/proc/self/mountinfo"]), b'\n') {
        let mut description = split(mount, b' ').skip_while(|&field| field != b"-");
        let is_hierarchy = match (description.nth(1), description.nth(1)) {
            (Some(b"cgroup"), Some(options)) => is_version_1 && lists(options, controller),
            (kind, _) => !is_version_1 && kind == Some(b"cgroup2"),
        };
        let mut fields = split(mount, b' ');
        if is_hierarchy
            && let (Some(top), Some(mount_point)) = (fields.nth(3), fields.next())
            && let Some(below) = path_below(group, &unescaped(top))
        {
            is_mounted |= climb(&unescaped(mount_point), below);
        }
    }
    if !is_mounted && let Some(below) = path_below(group, b"/") {
        climb(&joined(&[b"/sys/fs/cgroup/", if is_version_1 { controller } else { b"" }]), below);
    }
    least.unwrap_or(UNLIMITED)
}

/// Whether the controller is in a hierarchy of version 1, and the group. A line is `NUMBER:CONTROLLERS:GROUP`.
fn own_group<'a>(memberships: &'a [u8], controller: &[u8]) -> (bool, &'a [u8]) {
    let mut unified: &[u8] = b"/";
    for line in split(memberships, b'\n') {
        let mut fields = line.splitn(3, |&byte| byte == b':');
        match (fields.nth(1), fields.next()) {
            (Some(b""), Some(group)) => unified = group,
            (Some(controllers), Some(group)) if lists(controllers, controller) => return (true, group),
            _ => {}
        }
    }
    (false, unified)
}

/// The way down from `top` to `group`, with a slash before each name. A group outside the namespace starts with `/..`.
fn path_below<'a>(group: &'a [u8], top: &[u8]) -> Option<&'a [u8]> {
    let below = group.strip_suffix(b"/").unwrap_or(group).strip_prefix(top.strip_suffix(b"/").unwrap_or(top))?;
    let mut names = split(below, b'/');
    (names.next() == Some(b"") && names.next() != Some(b"..")).then_some(below)
}

/// In `mountinfo`, a backslash and three octal digits stand for a blank or a backslash.
fn unescaped(mut field: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    loop {
        let byte;
        (byte, field) = match field {
            [b'\\', high, middle, low, rest @ ..] => (high << 6 | (middle & 7) << 3 | low & 7, rest),
            [byte, rest @ ..] => (*byte, rest),
            [] => return bytes,
        };
        bytes.push(byte);
    }
}

/// Nothing if the file cannot be read.
#[inline(never)]
fn read(name: &[&[u8]]) -> Vec<u8> {
    let mut bytes = Vec::new();
    File::open(OsStr::from_bytes(&joined(name))).and_then(|mut file| file.read_to_end(&mut bytes)).ok();
    bytes
}

#[inline(never)]
fn joined(parts: &[&[u8]]) -> Vec<u8> {
    parts.concat()
}

/// The word at that index. `max`, `-1` and a missing word are no limit.
#[inline(never)]
fn number(text: &[u8], index: usize) -> usize {
    words(text).nth(index).and_then(|word| str::from_utf8(word).ok()?.parse().ok()).unwrap_or(UNLIMITED)
}

#[inline(never)]
fn lists(list: &[u8], item: &[u8]) -> bool {
    split(list, b',').any(|it| it == item)
}

fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(u8::is_ascii_whitespace)
}

fn split(text: &[u8], separator: u8) -> impl Iterator<Item = &[u8]> {
    text.split(move |&byte| byte == separator)
}

#[cfg(test)]
mod tests {
    use super::*;

    const UNIFIED: &str = "30 25 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n";

    /// The limits on memory and processors in a mock of the system's files.
    fn limits(memberships: &str, mounts: &str, files: &[(&str, &str)]) -> (usize, usize) {
        let root = tempfile::tempdir().unwrap();
        for (name, text) in [("proc/self/cgroup", memberships), ("proc/self/mountinfo", mounts)].iter().chain(files) {
            let path = root.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, format!("{text}\n")).unwrap();
        }
        (memory_limit(root.path()), processor_limit(root.path()))
    }

    #[test]
    fn the_least_limit_along_the_path_holds() {
        let files = [
            ("sys/fs/cgroup/a/memory.max", "3000"),
            ("sys/fs/cgroup/a/cpu.max", "250000 100000"),
            ("sys/fs/cgroup/a/b:c/memory.max", "2000"),
            ("sys/fs/cgroup/a/b:c/cpu.max", "max 100000"),
            ("sys/fs/cgroup/a/b:c/d/memory.max", "max"),
            ("sys/fs/cgroup/a/b:c/d/cpu.max", "800000 100000"),
            ("sys/fs/cgroup/a/other/memory.max", "1000"),
            ("sys/fs/cgroup/a/other/cpu.max", "1000 100000"),
        ];
        assert_eq!(limits("0::/a/b:c/d", UNIFIED, &files), (2000, 3));
        assert_eq!(limits("0::/a/other", UNIFIED, &files), (1000, 1));
        assert_eq!(limits("0::/", UNIFIED, &files), (UNLIMITED, UNLIMITED));
    }

    #[test]
    fn version_1_has_a_hierarchy_for_each_controller() {
        let memberships = "5:cpuset:/wrong\n4:memory:/m/n\n3:cpuacct,cpu:/c/d\n0::/wrong";
        let mounts = "1 0 0:1 / /set rw - cgroup cgroup rw,cpuset\n\
                      2 0 0:2 / /my\\040memory rw master:1 shared:2 - cgroup none rw,memory\n\
                      3 0 0:3 / /cpu rw - cgroup cgroup rw,cpu,cpuacct\n\
                      4 0 0:4 / /unified rw - cgroup2 cgroup2 rw";
        let files = [
            ("my memory/m/n/memory.limit_in_bytes", "9223372036854771712"),
            ("my memory/m/memory.limit_in_bytes", "4096"),
            ("cpu/c/d/cpu.cfs_quota_us", "-1"),
            ("cpu/c/d/cpu.cfs_period_us", "100000"),
            ("cpu/c/cpu.cfs_quota_us", "100000"),
            ("cpu/c/cpu.cfs_period_us", "50000"),
            ("set/c/cpu.max", "1 1"),
            ("unified/wrong/memory.max", "1"),
        ];
        assert_eq!(limits(memberships, mounts, &files), (4096, 2));
    }

    #[test]
    fn a_mount_can_start_below_the_root_of_its_hierarchy() {
        let mounts = "1 0 0:1 /pod/one /own rw - cgroup cgroup rw,memory\n\
                      2 0 0:1 /pod/on /neighbour rw - cgroup cgroup rw,memory";
        let mut files = vec![("own/job/memory.limit_in_bytes", "9000"), ("neighbour/memory.limit_in_bytes", "1")];
        assert_eq!(limits("4:memory:/pod/one/job", mounts, &files).0, 9000);
        files.push(("own/memory.stat", "cache 1\nhierarchical_memory_limit 5000\nhierarchical_memsw_limit 2"));
        assert_eq!(limits("4:memory:/pod/one/job", mounts, &files).0, 5000);
    }

    #[test]
    fn the_root_of_a_namespace_binds_only_the_groups_in_it() {
        let files = [("sys/fs/cgroup/memory.max", "7000")];
        assert_eq!(limits("0::/", UNIFIED, &files).0, 7000);
        assert_eq!(limits("", "", &files).0, 7000);
        assert_eq!(limits("0::/../outside", UNIFIED, &files).0, UNLIMITED);
    }
}

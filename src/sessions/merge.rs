//! Saving a login back into a profile that other sessions may have changed meanwhile.

use std::collections::{BTreeMap, BTreeSet};

use crate::page::{Cookie, OriginStorage, StorageState};

/// Each entry as we have it, unless only they changed or removed it.
fn entries<T: Clone, K: Ord>(sides: [&[T]; 3], key: impl Fn(&T) -> K, same: impl Fn(&T, &T) -> bool) -> Vec<T> {
    let [start, ours, theirs] =
        sides.map(|side| side.iter().map(|entry| (key(entry), entry)).collect::<BTreeMap<_, _>>());
    let changed = |side: &BTreeMap<K, &T>, key: &K| match (start.get(key), side.get(key)) {
        (Some(then), Some(now)) => !same(then, now),
        (then, now) => then.is_some() != now.is_some(),
    };
    let keys: BTreeSet<&K> = ours.keys().chain(theirs.keys()).collect();
    let winner = |key| if changed(&theirs, key) && !changed(&ours, key) { theirs.get(key) } else { ours.get(key) };
    keys.into_iter().filter_map(winner).map(|entry| (*entry).clone()).collect()
}

/// What two tabs of one browser would have left, had they both begun from `start`.
pub fn merged(start: &StorageState, ours: &StorageState, theirs: &StorageState) -> StorageState {
    let sides = [start, ours, theirs];
    let jar_key = |cookie: &Cookie| {
        let partition = cookie.partition_key.as_ref().map(ToString::to_string);
        (cookie.domain.clone(), cookie.path.clone(), cookie.name.clone(), partition)
    };
    let cookies = entries(sides.map(|side| &side.cookies[..]), jar_key, |one, other| one.value == other.value);
    let names: BTreeSet<&String> = ours.origins.iter().chain(&theirs.origins).map(|stored| &stored.origin).collect();
    let by_name =
        sides.map(|side| side.origins.iter().map(|stored| (&stored.origin, stored)).collect::<BTreeMap<_, _>>());
    let origin = |name: &String| {
        let stored = by_name.each_ref().map(|side| side.get(name).copied());
        let items = stored.map(|stored| stored.map_or(&[][..], |stored| &stored.local_storage));
        let databases = stored.map(|stored| stored.map_or(&[][..], |stored| &stored.indexed_db));
        OriginStorage {
            origin: name.clone(),
            local_storage: entries(items, |item| item.name.clone(), |one, other| one.value == other.value),
            indexed_db: entries(databases, |database| database["name"].to_string(), PartialEq::eq),
        }
    };
    StorageState { cookies, origins: names.into_iter().map(origin).filter(OriginStorage::holds_something).collect() }
}

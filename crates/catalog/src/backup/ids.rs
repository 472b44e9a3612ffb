//! The ids that restored rows got.

use std::collections::{BTreeMap, HashMap};

/// By table and old id. Old and new ids mostly rise together, so a run of them takes one entry.
#[derive(Default)]
pub struct Ids(HashMap<&'static str, BTreeMap<i64, Run>>);

struct Run {
    first_new: i64,
    length: i64,
}

impl Ids {
    pub fn insert(&mut self, table: &'static str, old: i64, new: i64) {
        let runs = self.0.entry(table).or_default();
        match runs.range_mut(..old).next_back() {
            Some((first, run))
                if old.checked_sub(*first) == Some(run.length)
                    && run.first_new + run.length == new =>
            {
                run.length += 1
            }
            _ => drop(runs.insert(old, Run { first_new: new, length: 1 })),
        }
    }

    pub fn get(&self, table: &str, old: i64) -> Option<i64> {
        let (first, run) = self.0.get(table)?.range(..=old).next_back()?;
        old.checked_sub(*first).filter(|step| *step < run.length).map(|step| run.first_new + step)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn runs_say_what_a_plain_map_says(rows in prop::collection::btree_map(0..80_i64, (0..2, 1..3_i64), 0..70)) {
            let (mut ids, mut plain, mut new) = (Ids::default(), HashMap::new(), 0);
            // Two bases, whose old ids are interleaved, come one after the other.
            for base in 0..2 {
                for (old, (_, step)) in rows.iter().filter(|(_, (of, _))| *of == base) {
                    new += step;
                    ids.insert("documents", *old, new);
                    plain.insert(*old, new);
                }
            }
            for old in (-1..81).chain([i64::MIN, i64::MAX]) {
                prop_assert_eq!(ids.get("documents", old), plain.get(&old).copied());
                prop_assert_eq!(ids.get("versions", old), None);
            }
        }
    }
}

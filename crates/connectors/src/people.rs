//! From the people of another service to users and groups here.

use std::collections::{BTreeMap, HashMap};

use lorebase_catalog::Principal;
use lorebase_common::error::Result;

/// A source's `people`, in lower case.
pub struct People(HashMap<String, String>);

impl People {
    pub fn new(given: &BTreeMap<String, String>) -> Result<Self> {
        let mut people = HashMap::new();
        for (there, here) in given {
            people.insert(there.to_lowercase(), Principal::parse(here)?.to_string());
        }
        Ok(Self(people))
    }

    /// The principal that was given for this name, address or id.
    pub fn given(&self, there: &str) -> Option<String> {
        self.0.get(&there.to_lowercase()).cloned()
    }

    /// The given one, or else the `user` or `group` of the same name, if that can be a name here.
    pub fn named(&self, kind: &str, name: &str) -> Option<String> {
        let same = || Some(Principal::parse(&format!("{kind}:{name}")).ok()?.to_string());
        self.given(name).or_else(same)
    }
}

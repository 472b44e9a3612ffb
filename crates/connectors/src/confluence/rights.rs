//! Who may read a page: whoever may view its space, and passes its own restriction and that of each page above it.

use std::collections::{BTreeSet, HashMap};

use lorebase_common::error::Result;
use serde::Deserialize;
use serde_json::Value;

use super::{Content, Pager};
use crate::net::Api;
use crate::people::People;
use crate::{Listing, Rights};

/// What one listing has learnt. `None` stands for a restriction that cannot be read.
pub struct Restrictions<'a> {
    api: &'a Api,
    people: &'a People,
    by_content: HashMap<String, Option<Restriction>>,
    groups_by_user: HashMap<User, Vec<Group>>,
}

/// That of a page restricts nothing if nobody is in it.
#[derive(Clone, Default, Deserialize)]
pub struct Restriction {
    pub user: Results<User>,
    pub group: Results<Group>,
}

#[derive(Clone, Default, Deserialize)]
pub struct Results<T> {
    pub results: Vec<T>,
}

/// Cloud has the account, and the address if its owner shows it. Data Center has the name.
#[derive(Clone, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct User {
    account_id: Option<String>,
    email: Option<String>,
    username: Option<String>,
}

#[derive(Clone, Default, PartialEq, Deserialize)]
pub struct Group {
    pub name: String,
}

impl<'a> Restrictions<'a> {
    pub fn new(api: &'a Api, people: &'a People) -> Self {
        Self { api, people, by_content: HashMap::new(), groups_by_user: HashMap::new() }
    }

    pub async fn rights_of(
        &mut self,
        page: &Content,
        viewers: Option<&Restriction>,
        listing: &Listing,
    ) -> Result<Rights> {
        if let Some(own) = Restriction::within(&page.restrictions["read"]) {
            self.by_content.insert(page.id.clone(), Some(own));
        }
        let Some(ancestors) = &page.ancestors else { return Ok(Rights::CLOSED) };
        let mut gates = Vec::from_iter(viewers.cloned());
        for id in ancestors.iter().map(|above| above.id.as_str()).chain([Some(page.id.as_str())]) {
            let Some(id) = id else { return Ok(Rights::CLOSED) };
            match self.restriction_of(id).await? {
                None => return Ok(Rights::CLOSED),
                Some(gate) if gate.user.results.is_empty() && gate.group.results.is_empty() => {}
                Some(gate) => gates.push(gate),
            }
        }
        let Some(first) = gates.first() else { return Ok(Rights::Open) };
        let mut readers = BTreeSet::new();
        // The common members of two groups are no principal, so a group must pass every gate by itself.
        for group in &first.group.results {
            if gates.iter().all(|gate| gate.group.results.contains(group)) {
                readers.extend(self.people.named("group", &group.name));
            }
        }
        for user in gates.iter().flat_map(|gate| &gate.user.results) {
            if self.passes(user, &gates, listing).await? {
                readers.extend(self.principal_of(user));
            }
        }
        Ok(Rights::Only(readers))
    }

    /// A folder, or a page that comes later in the list, is asked for.
    async fn restriction_of(&mut self, id: &str) -> Result<Option<Restriction>> {
        if let Some(known) = self.by_content.get(id) {
            return Ok(known.clone());
        }
        let query = [("expand", "restrictions.user,restrictions.group"), ("limit", "200")];
        let url = self.api.url("rest/api/content/{}/restriction/byOperation/read", &[id], &query);
        let restriction = match self.api.get::<Value>(url).await {
            Err(refusal) if refusal.is_final() => None,
            reply => Restriction::within(&reply?),
        };
        self.by_content.insert(id.into(), restriction.clone());
        Ok(restriction)
    }

    async fn passes(
        &mut self,
        user: &User,
        gates: &[Restriction],
        listing: &Listing,
    ) -> Result<bool> {
        let names_user = |gate: &Restriction| {
            gate.user
                .results
                .iter()
                .any(|one| one == user || one.id().is_some() && one.id() == user.id())
        };
        for gate in gates.iter().filter(|gate| !names_user(gate)) {
            let groups = self.groups_of(user, listing).await?;
            if !groups.iter().any(|group| gate.group.results.contains(group)) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    async fn groups_of(&mut self, user: &User, listing: &Listing) -> Result<Vec<Group>> {
        if let Some(known) = self.groups_by_user.get(user) {
            return Ok(known.clone());
        }
        let Some(who) = user.id() else { return Ok(Vec::new()) };
        let mut pager = Pager::new(self.api.url("rest/api/user/memberof", &[], &[who]));
        let mut groups = Vec::new();
        loop {
            match pager.next(self.api, listing).await {
                Ok(Some(more)) => groups.extend(more),
                Err(refusal) if !refusal.is_final() => return Err(refusal.into()),
                Ok(None) | Err(_) => break,
            }
        }
        self.groups_by_user.insert(user.clone(), groups.clone());
        Ok(groups)
    }

    /// Never by the name that is displayed, which anybody can choose.
    fn principal_of(&self, user: &User) -> Option<String> {
        let mut names = [&user.account_id, &user.username, &user.email].into_iter().flatten();
        let given = names.find_map(|name| self.people.given(name));
        let own =
            user.username.as_ref().filter(|_| user.account_id.is_none()).or(user.email.as_ref());
        given.or_else(|| self.people.named("user", own?))
    }
}

impl User {
    /// With the name of the parameter that takes it.
    fn id(&self) -> Option<(&'static str, &str)> {
        let account = self.account_id.as_deref().map(|account| ("accountId", account));
        account.or(self.username.as_deref().map(|name| ("username", name)))
    }
}

impl Restriction {
    /// `None` unless both of its lists are there.
    fn within(operation: &Value) -> Option<Self> {
        Self::deserialize(&operation["restrictions"]).ok()
    }
}

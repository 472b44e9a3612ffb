//! Who may read a document: everyone if its link is open to the company, and else its owner and collaborators.

use std::collections::{BTreeSet, HashMap};

use lorebase_common::error::Result;
use serde::Deserialize;

use super::Node;
use super::client::Client;
use crate::net::{Refusal, malformed};
use crate::people::People;
use crate::{Listing, Rights};

const OPEN_LINKS: [&str; 4] =
    ["tenant_readable", "tenant_editable", "anyone_readable", "anyone_editable"];

/// What one listing has learnt.
pub struct Sharing<'a> {
    client: &'a Client,
    people: &'a People,
    /// By open id.
    users: HashMap<String, Option<String>>,
    members_by_space: HashMap<String, Vec<Member>>,
}

#[derive(Clone, Deserialize)]
struct Member {
    member_type: String,
    member_id: String,
    #[serde(rename = "type")]
    kind: Option<String>,
    member_role: Option<String>,
}

impl<'a> Sharing<'a> {
    pub fn new(client: &'a Client, people: &'a People) -> Self {
        Self { client, people, users: HashMap::new(), members_by_space: HashMap::new() }
    }

    pub async fn rights_of(&mut self, node: &Node, listing: &Listing) -> Result<Rights> {
        match self.read(node, listing).await {
            Err(refusal) if refusal.is_final() => Ok(Rights::CLOSED),
            rights => Ok(rights?),
        }
    }

    async fn read(&mut self, node: &Node, listing: &Listing) -> Result<Rights, Refusal> {
        // A wiki shares its nodes, and apart for one page alone and for it with those below.
        let (token, kind, reaches) = match &node.node_token {
            Some(token) => (token, "wiki", &["container", "single_page"][..]),
            None => (&node.token, node.kind.as_str(), &["container"][..]),
        };
        let url = self.client.url("drive/v2/permissions/{}/public", &[token], &[("type", kind)]);
        let link = &self.client.get(url).await?["permission_public"]["link_share_entity"];
        if OPEN_LINKS.iter().any(|open| link == open) {
            return Ok(Rights::Open);
        }
        let mut members = Vec::new();
        for reach in reaches {
            let query = [("type", kind), ("fields", "type"), ("perm_type", reach)];
            let url = self.client.url("drive/v1/permissions/{}/members", &[token], &query);
            let found = Option::<Vec<Member>>::deserialize(&self.client.get(url).await?["items"]);
            members.extend(
                found.map_err(|_| malformed("it is no list of members"))?.unwrap_or_default(),
            );
        }
        let mut readers = BTreeSet::new();
        if let Some(owner) = &node.owner {
            readers.extend(self.user(owner).await?);
        }
        for member in &members {
            for member in self.spelt_out(member, &members, listing).await? {
                readers.extend(match member.member_type.as_str() {
                    "openid" => self.user(&member.member_id).await?,
                    "email" => self.people.named("user", &member.member_id),
                    _ => self.people.given(&member.member_id),
                });
            }
        }
        Ok(Rights::Only(readers))
    }

    /// The members that a wiki space stands for. Any other member stands for itself.
    async fn spelt_out(
        &mut self,
        member: &Member,
        all: &[Member],
        listing: &Listing,
    ) -> Result<Vec<Member>, Refusal> {
        let space = &member.member_id;
        if member.member_type != "wikispaceid" {
            return Ok(vec![member.clone()]);
        }
        if !self.members_by_space.contains_key(space) {
            let url =
                self.client.url("wiki/v2/spaces/{}/members", &[space], &[("page_size", "50")]);
            let members = match self.client.all(url, &listing.apart()).await {
                Err(refusal) if refusal.is_final() => Vec::new(),
                members => members?,
            };
            self.members_by_space.insert(space.clone(), members);
        }
        let has = |kind: &str| {
            all.iter().any(|one| one.member_id == *space && one.kind.as_deref() == Some(kind))
        };
        // The space's list does not tell its viewers from its editors.
        let is_for_all =
            has("wiki_space_member") || has("wiki_space_viewer") && has("wiki_space_editor");
        let members = self.members_by_space.get(space).into_iter().flatten();
        let counts = |one: &&Member| is_for_all || one.member_role.as_deref() == Some("admin");
        Ok(members.filter(counts).cloned().collect())
    }

    async fn user(&mut self, open_id: &str) -> Result<Option<String>, Refusal> {
        if let Some(given) = self.people.given(open_id) {
            return Ok(Some(given));
        }
        if let Some(known) = self.users.get(open_id) {
            return Ok(known.clone());
        }
        let url =
            self.client.url("contact/v3/users/{}", &[open_id], &[("user_id_type", "open_id")]);
        let principal = match self.client.get(url).await {
            Err(refusal) if refusal.is_final() => None,
            reply => {
                let user = &reply?["user"];
                let addresses = ["enterprise_email", "email"].map(|field| user[field].as_str());
                let addresses = || addresses.iter().flatten();
                let given = addresses().find_map(|address| self.people.given(address));
                given.or_else(|| addresses().find_map(|address| self.people.named("user", address)))
            }
        };
        self.users.insert(open_id.into(), principal.clone());
        Ok(principal)
    }
}

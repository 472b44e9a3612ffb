//! Who belongs to a base.

use lorebase_catalog::{Action, Member, Principal};
use lorebase_common::error::{Code, Result};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::service::{Level, Session};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Membership {
    level: Level,
}

#[derive(Serialize, ToSchema)]
pub struct MemberList {
    members: Vec<Member>,
}

#[derive(Serialize, ToSchema)]
pub struct GroupList {
    groups: Vec<Group>,
}

#[derive(Serialize, ToSchema)]
struct Group {
    name: String,
    /// How many users are in it.
    users: usize,
}

impl Session {
    pub async fn members(&self, base: &str) -> Result<MemberList> {
        let base = self.open(base, Level::Admin).await?;
        Ok(MemberList { members: self.0.catalog.members(base.id).await? })
    }

    pub async fn put_member(
        &self,
        base: &str,
        member: &str,
        Membership { level }: Membership,
    ) -> Result<Member> {
        let (base, principal) = (self.open(base, Level::Admin).await?, Principal::parse(member)?);
        match &principal {
            Principal::User(name) => drop(self.0.catalog.user(name).await?),
            Principal::Group(_) => {}
            Principal::Key(_) => {
                return Err(Code::InvalidRequest
                    .because("a member is `user:NAME` or `group:NAME`; a key gets its `bases` when it is made"));
            }
        }
        let member = Member { member: principal.to_string(), level };
        let deed =
            self.deed(Action::PutMember).in_base(&base).on(&member.member).with("level", level);
        deed.by(self.0.catalog.put_member(base.id, &member)).await?;
        Ok(member)
    }

    pub async fn delete_member(&self, base: &str, member: &str) -> Result<()> {
        let (base, member) =
            (self.open(base, Level::Admin).await?, Principal::parse(member)?.to_string());
        let deed = self.deed(Action::DeleteMember).in_base(&base).on(&member);
        deed.by(self.0.catalog.delete_member(base.id, &member)).await
    }

    /// The administrator of any base may see them, to choose its members.
    pub async fn groups(&self) -> Result<GroupList> {
        self.require(Level::Admin)?;
        let groups = self.0.catalog.groups().await?.into_iter();
        Ok(GroupList { groups: groups.map(|(name, users)| Group { name, users }).collect() })
    }
}

//! The users and groups that a base lets in.

use std::collections::BTreeMap;

use lorebase_common::error::{Code, Result};
use serde::Serialize;
use sqlx::FromRow;
use utoipa::ToSchema;

use crate::sql::{Commit, LIST_LIMIT, query_with_list, row_as};
use crate::{BaseId, Catalog, Level, missing};

#[derive(Debug, Serialize, ToSchema, FromRow)]
pub struct Member {
    /// `user:NAME` or `group:NAME`.
    pub member: String,
    pub level: Level,
}

impl Catalog {
    pub async fn members(&self, base_id: BaseId) -> Result<Vec<Member>> {
        let select = "SELECT member, level FROM base_members WHERE base_id = $1 ORDER BY member";
        Ok(sqlx::query_as(select).bind(base_id).fetch_all(&self.readers).await?)
    }

    pub async fn put_member(&self, base_id: BaseId, member: &Member) -> Result<()> {
        let insert = sqlx::query(
            "INSERT INTO base_members (base_id, member, level)
            SELECT base_id, $2, $3 FROM generations WHERE base_id = $1 AND state = 'live'
            ON CONFLICT (base_id, member) DO UPDATE SET level = excluded.level",
        );
        let insert = insert.bind(base_id).bind(&member.member).bind(member.level);
        match insert.commit_in(self, base_id).await?.rows_affected() {
            0 => Err(missing::base()),
            _ => Ok(()),
        }
    }

    pub async fn delete_member(&self, base_id: BaseId, member: &str) -> Result<()> {
        let delete = sqlx::query("DELETE FROM base_members WHERE base_id = $1 AND member = $2");
        match delete.bind(base_id).bind(member).commit_in(self, base_id).await?.rows_affected() {
            0 => Err(Code::MemberNotFound.because(format!("`{member}` is no member of this base"))),
            _ => Ok(()),
        }
    }

    /// The highest level that any of the principals has in each base, by the base's name.
    pub async fn memberships(
        &self,
        principals: &[String],
    ) -> Result<BTreeMap<String, (BaseId, Level)>> {
        let sql =
            "SELECT b.name, b.id, m.level FROM base_members m JOIN bases b ON b.id = m.base_id
            JOIN generations g ON g.base_id = b.id AND g.state = 'live' WHERE m.member IN ({list})";
        let mut bases = BTreeMap::new();
        for some in principals.chunks(LIST_LIMIT) {
            let select = query_with_list(sql, &[], some).try_map(row_as::<(String, BaseId, Level)>);
            for (name, id, level) in select.fetch_all(&self.readers).await? {
                let held = bases.entry(name).or_insert((id, level));
                held.1 = level.max(held.1);
            }
        }
        Ok(bases)
    }

    /// How many users each group has. A group exists once a user or a base names it.
    pub async fn groups(&self) -> Result<BTreeMap<String, usize>> {
        let select =
            "SELECT DISTINCT substr(member, 7) FROM base_members WHERE member LIKE 'group:%'";
        let named: Vec<String> = sqlx::query_scalar(select).fetch_all(&self.readers).await?;
        let mut groups: BTreeMap<_, _> = named.into_iter().map(|name| (name, 0)).collect();
        for user in self.users(0, i64::MAX).await? {
            for group in user.groups {
                *groups.entry(group).or_default() += 1;
            }
        }
        Ok(groups)
    }
}

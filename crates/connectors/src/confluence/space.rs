//! Who may view a space. Cloud and Data Center each tell it in a way of their own.

use lorebase_common::error::{Code, Error, Result};
use serde::Deserialize;
use serde_json::Value;

use super::Confluence;
use super::rights::{Group, Restriction, Results, User};
use crate::net::Refusal;

/// The group of all who may use a site. Cloud adds the site's name.
const EVERYBODY: &str = "confluence-users";

#[derive(Deserialize)]
struct CloudSpace {
    permissions: Option<Vec<CloudPermission>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct CloudPermission {
    operation: Option<Operation>,
    subjects: Option<Subjects>,
    #[serde(default)]
    anonymous_access: bool,
}

#[derive(Deserialize)]
struct Subjects {
    user: Option<Results<User>>,
    group: Option<Results<Group>>,
}

#[derive(Deserialize)]
struct DataCenterPermission {
    operation: Operation,
    subject: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Operation {
    #[serde(alias = "operationKey")]
    operation: String,
    target_type: String,
}

impl Confluence {
    /// `None` if the whole company may view it.
    pub(super) async fn viewers_of(&self, space: &str) -> Result<Option<Restriction>> {
        if self.spec.open_spaces.iter().any(|open| open == space) {
            return Ok(None);
        }
        let viewers = match self.is_cloud {
            true => self.viewers_in_cloud(space).await?,
            false => self.viewers_in_data_center(space).await?,
        };
        Ok(viewers
            .filter(|viewers| !viewers.group.results.iter().any(|one| self.is_everybody(one))))
    }

    async fn viewers_in_cloud(&self, space: &str) -> Result<Option<Restriction>> {
        let url = self.api.url("rest/api/space/{}", &[space], &[("expand", "permissions")]);
        let told: CloudSpace =
            self.api.get(url).await.map_err(|refusal| refused(space, refusal))?;
        let mut viewers = Restriction::default();
        for permission in told.permissions.ok_or_else(|| untold(space, "its reply lacks them"))? {
            if !permission.operation.is_some_and(|operation| operation.is_viewing()) {
                continue;
            }
            if permission.anonymous_access {
                return Ok(None);
            }
            if let Some(Subjects { user, group }) = permission.subjects {
                viewers.user.results.extend(user.into_iter().flat_map(|all| all.results));
                viewers.group.results.extend(group.into_iter().flat_map(|all| all.results));
            }
        }
        Ok(Some(viewers))
    }

    async fn viewers_in_data_center(&self, space: &str) -> Result<Option<Restriction>> {
        let url = self.api.url("rest/api/space/{}/permissions", &[space], &[]);
        let told: Vec<DataCenterPermission> =
            self.api.get(url).await.map_err(|refusal| refused(space, refusal))?;
        let mut viewers = Restriction::default();
        for DataCenterPermission { subject, .. } in
            told.into_iter().filter(|permission| permission.operation.is_viewing())
        {
            match (subject["type"].as_str(), subject["userKey"].as_str()) {
                (Some("anonymous"), _) => return Ok(None),
                (Some("group"), _) => viewers.group.results.extend(Group::deserialize(&subject)),
                (Some("user"), Some(key)) => viewers.user.results.extend(self.user(key).await?),
                _ => {}
            }
        }
        Ok(Some(viewers))
    }

    /// `None` for one who has been deleted.
    async fn user(&self, key: &str) -> Result<Option<User>> {
        match self.api.get(self.api.url("rest/api/user", &[], &[("key", key)])).await {
            Err(refusal) if refusal.is_final() => Ok(None),
            user => Ok(Some(user?)),
        }
    }

    fn is_everybody(&self, Group { name }: &Group) -> bool {
        let site = self.api.base.host_str().and_then(|host| host.strip_suffix(".atlassian.net"));
        let is_named_so =
            name == EVERYBODY || site.is_some_and(|site| *name == format!("{EVERYBODY}-{site}"));
        is_named_so && self.people.given(name).is_none()
    }
}

impl Operation {
    fn is_viewing(&self) -> bool {
        self.operation == "read" && self.target_type == "space"
    }
}

/// Data Center answers 500, and not 403, to an account that does not administer the space.
fn refused(space: &str, refusal: Refusal) -> Error {
    match refusal.status {
        Some(status) => untold(space, &format!("it answers {status}")),
        None => refusal.into(),
    }
}

fn untold(space: &str, cause: &str) -> Error {
    Code::SourceUnavailable.because(format!(
        "Confluence does not tell the permissions of the space `{space}` ({cause}); check its key, and let the source's \
         account administer it, or name it in `open_spaces` if all members of the base may read it"
    ))
}

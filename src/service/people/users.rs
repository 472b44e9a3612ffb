//! Making, changing and deleting users.

use std::collections::BTreeSet;

use lorebase_catalog::{Action, User, UserState, folded, group_name, user_name};
use lorebase_common::config::Secret;
use lorebase_common::error::{Code, Result};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::passwords;
use crate::service::{Paging, Session};

/// A user's groups are part of each of its searches.
pub(super) const MAX_GROUPS: usize = 1_000;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewUser {
    /// Letters, digits and `-_.@+'`. It is stored in lower case, and cannot be changed.
    name: String,
    #[schema(value_type = String, format = Password, min_length = 8)]
    password: Secret,
    /// A group exists once it is named.
    groups: Option<Vec<String>>,
    /// Whether the user administers the whole service.
    admin: Option<bool>,
}

/// What is left out stays as it is.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct UserEdit {
    /// Ends the user's sessions.
    #[schema(value_type = Option<String>, format = Password, min_length = 8)]
    password: Option<Secret>,
    /// Replaces the user's groups.
    groups: Option<Vec<String>>,
    admin: Option<bool>,
    /// True ends the user's sessions, and stops the user's keys.
    disabled: Option<bool>,
}

#[derive(Serialize, ToSchema)]
pub struct UserPage {
    users: Vec<User>,
    next_cursor: Option<String>,
}

impl Session {
    pub async fn create_user(&self, new: NewUser) -> Result<User> {
        self.administer()?;
        let (name, is_admin) = (user_name(&new.name)?, new.admin.unwrap_or(false));
        let groups = checked_groups(new.groups.unwrap_or_default())?;
        if !is_admin && !self.0.is_guarded().await? {
            return Err(Code::InvalidRequest.because(
                "once there is a user, everybody must sign in; make the first one with `admin: true`, or set LOREBASE_API_KEY",
            ));
        }
        let deed =
            self.deed(Action::CreateUser).on(&name).with("groups", &groups).with("admin", is_admin);
        let password_hash = Some(passwords::hash(new.password).await?);
        let new =
            lorebase_catalog::NewUser { name, groups, is_admin, password_hash, account: None };
        deed.by(self.0.catalog.create_user(&new)).await
    }

    pub async fn users(&self, paging: Paging) -> Result<UserPage> {
        self.administer()?;
        let (after, limit) = paging.window()?;
        let mut users = self.0.catalog.users(after, limit).await?;
        let next_cursor = paging.cut(&mut users, |user| user.row_id.0);
        Ok(UserPage { users, next_cursor })
    }

    pub async fn user_named(&self, name: &str) -> Result<User> {
        self.administer()?;
        self.0.catalog.user(&folded(name)).await
    }

    pub async fn edit_user(&self, name: &str, edit: UserEdit) -> Result<User> {
        let (user, UserEdit { password, groups, admin, disabled }) =
            (self.user_named(name).await?, edit);
        if admin == Some(false) || disabled == Some(true) {
            self.check_is_another(&user)?;
        }
        let (groups, mut password_hash) = (groups.map(checked_groups).transpose()?, None);
        if let Some(password) = password {
            check_has_password(&user)?;
            password_hash = Some(passwords::hash(password).await?);
            self.0.catalog.forget_password_tries(&user.name).await?;
        }
        let deed = self.deed(Action::EditUser).on(&user.name).with_any("groups", groups.as_ref());
        let deed = deed.with_any("admin", admin).with_any("disabled", disabled);
        let deed = deed.with_any("password", password_hash.as_ref().map(|_| "changed"));
        let state = disabled
            .map(|is_disabled| if is_disabled { UserState::Disabled } else { UserState::Active });
        let edit = lorebase_catalog::UserEdit { groups, is_admin: admin, state, password_hash };
        deed.by(self.0.catalog.edit_user(&user.name, edit)).await
    }

    pub async fn delete_user(&self, name: &str) -> Result<()> {
        let user = self.user_named(name).await?;
        self.check_is_another(&user)?;
        self.deed(Action::DeleteUser).on(&user.name).by(self.0.catalog.delete_user(&user)).await
    }

    /// So that the last administrator cannot lock everybody out.
    fn check_is_another(&self, user: &User) -> Result<()> {
        if self.user().is_some_and(|own| own.row_id == user.row_id) {
            return Err(Code::InUse
                .because("you cannot take away your own rights; ask another administrator"));
        }
        Ok(())
    }
}

pub(super) fn check_has_password(user: &User) -> Result<()> {
    if user.single_sign_on {
        return Err(Code::InvalidRequest
            .because("this user signs in at the OpenID provider; change the password there"));
    }
    Ok(())
}

fn checked_groups(groups: Vec<String>) -> Result<Vec<String>> {
    if groups.len() > MAX_GROUPS {
        return Err(
            Code::LimitExceeded.because(format!("a user may be in at most {MAX_GROUPS} groups"))
        );
    }
    if let Some(group) = groups.iter().find(|group| folded(group).starts_with("group:")) {
        return Err(
            Code::InvalidRequest.because(format!("write `{group}` in `groups` without `group:`"))
        );
    }
    let names: Result<BTreeSet<_>> = groups.iter().map(|group| group_name(group)).collect();
    Ok(names?.into_iter().collect())
}

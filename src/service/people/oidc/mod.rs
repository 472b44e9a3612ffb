//! Signing in at an OpenID Connect provider: the code flow, with PKCE.
//!
//! The browser keeps what belongs to one attempt, so any replica can finish it. The provider's keys are read anew for
//! each, so they may change at any time.

mod provider;

use std::collections::BTreeSet;
use std::net::IpAddr;
use std::time::Duration;

use lorebase_catalog::{Account, Action, NewUser, User, UserEdit, group_name, user_name};
use lorebase_common::config::OidcSettings;
use lorebase_common::error::{Code, Result};
use serde::Deserialize;
use serde_json::Value;
use subtle::ConstantTimeEq;
use tokio::sync::Semaphore;
use utoipa::IntoParams;

use super::SignedIn;
use super::sessions::admit_sign_in;
use super::users::MAX_GROUPS;
use crate::service::Service;
use crate::service::audit::Deed;
use provider::{Attempt, Provider};

/// The provider is asked again after this, and may then name other groups, or refuse.
const LIFETIME: Duration = Duration::from_secs(12 * 3_600);
const MOST_NAMESAKES: usize = 100;

static AT_THE_PROVIDER: Semaphore = Semaphore::const_new(32);

/// What the provider sends the browser back with.
#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Callback {
    code: Option<String>,
    state: Option<String>,
    error: Option<String>,
}

impl Service {
    /// Returns the provider's address, and a secret for the browser to keep until it is back.
    pub async fn begin_single_sign_on(&self) -> Result<(String, String)> {
        let _place = admit_sign_in(&AT_THE_PROVIDER)?;
        let (url, attempt) = Provider::discover(&self.settings).await?.begin();
        Ok((url, attempt.to_string()))
    }

    pub async fn finish_single_sign_on(
        &self,
        callback: Callback,
        kept: Option<&str>,
        address: Option<IpAddr>,
    ) -> Result<SignedIn> {
        let _place = admit_sign_in(&AT_THE_PROVIDER)?;
        let settings = provider::settings(&self.settings)?;
        let given = callback.state.unwrap_or_default();
        let attempt = kept
            .and_then(Attempt::read)
            .filter(|attempt| attempt.state.as_bytes().ct_eq(given.as_bytes()).into());
        let attempt = attempt.ok_or_else(|| {
            Code::WrongState.because(
                "this sign-in was not begun in this browser, or has run out; begin it again",
            )
        })?;
        let outcome = async {
            let code = callback.code.filter(|_| callback.error.is_none()).ok_or_else(|| {
                let said: String = callback.error.unwrap_or_default().chars().take(100).collect();
                Code::ProviderRefused.because(format!("the provider did not let you in: `{said}`"))
            })?;
            let (account, claims) =
                Provider::discover(&self.settings).await?.finish(code, attempt).await?;
            self.user_for(account, &claims, settings, address).await
        };
        match outcome.await {
            Ok(user) if user.disabled => {
                self.note_failed_sign_in(Some(&user), Code::AccountDisabled, address).await;
                Err(Code::AccountDisabled.because(format!(
                    "the user `{}` is disabled here; ask an administrator",
                    user.name
                )))
            }
            Ok(user) => self.open_session(&user, LIFETIME, address).await,
            Err(error) => {
                tracing::warn!(%error, "a single sign-on failed");
                self.note_failed_sign_in(None, error.code, address).await;
                Err(error)
            }
        }
    }

    /// A user is known by issuer and subject alone, never by a name or an address that another could claim.
    async fn user_for(
        &self,
        account: Account,
        claims: &Value,
        settings: &OidcSettings,
        address: Option<IpAddr>,
    ) -> Result<User> {
        let groups = groups_in(provider::claim(claims, &settings.groups_claim))?;
        let admin_group = settings.admin_group.as_deref().map(group_name).transpose()?;
        let is_admin = admin_group.map(|group| groups.contains(&group));
        let deed = |action, user: &User| {
            let deed = Deed::new(&self.catalog, "provider".into(), address, action).on(&user.name);
            deed.with("groups", &user.groups).with("admin", user.admin)
        };
        let Some(user) = self.catalog.user_of(&account).await? else {
            let names = [provider::claim(claims, &settings.name_claim), &claims["email"]];
            let name =
                names.iter().find_map(|name| user_name(&name.as_str()?.replace(' ', "-")).ok());
            let name = name.unwrap_or_else(|| "user".into());
            let new = NewUser {
                name,
                groups,
                is_admin: is_admin.unwrap_or(false),
                password_hash: None,
                account: Some(account),
            };
            let user = self.create_under_a_free_name(new).await?;
            deed(Action::CreateUser, &user).note().await;
            return Ok(user);
        };
        if user.groups == groups && is_admin.is_none_or(|is_admin| is_admin == user.admin) {
            return Ok(user);
        }
        let edit = UserEdit { groups: Some(groups), is_admin, ..UserEdit::default() };
        let user = self.catalog.edit_user(&user.name, edit).await?;
        deed(Action::EditUser, &user).note().await;
        Ok(user)
    }

    async fn create_under_a_free_name(&self, mut new: NewUser) -> Result<User> {
        let wanted: String = new.name.chars().take(190).collect();
        for number in 2..MOST_NAMESAKES {
            match self.catalog.create_user(&new).await {
                Err(error) if error.code == Code::UserExists => {
                    new.name = format!("{wanted}-{number}")
                }
                created => return created,
            }
        }
        new.name = format!("{wanted}-{}", &uuid::Uuid::new_v4().simple().to_string()[..8]);
        self.catalog.create_user(&new).await
    }
}

/// A list, or one name.
fn groups_in(claim: &Value) -> Result<Vec<String>> {
    let names = lorebase_catalog::filter::items(claim).iter().filter_map(Value::as_str);
    let groups: BTreeSet<_> = names.filter_map(|name| group_name(name).ok()).collect();
    if groups.len() > MAX_GROUPS {
        return Err(Code::InvalidToken.because(format!(
            "the provider names more than {MAX_GROUPS} groups; have it send fewer"
        )));
    }
    Ok(groups.into_iter().collect())
}

//! Signing in with a password, and signing out.

use std::net::IpAddr;
use std::num::NonZeroU32;
use std::sync::LazyLock;
use std::time::Duration;

use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use lorebase_catalog::{Action, User, UserEdit, folded, now, rfc3339};
use lorebase_common::config::Secret;
use lorebase_common::error::{Code, Error, Result};
use serde::{Deserialize, Serialize};
use tokio::sync::{Semaphore, SemaphorePermit};
use utoipa::ToSchema;

use super::passwords;
use crate::service::audit::Deed;
use crate::service::credentials::{TOKEN_PREFIX, hash_of, new_secret};
use crate::service::{Service, Session};

const LIFETIME: Duration = Duration::from_secs(7 * 24 * 3_600);

/// Callers with no credentials must not take up the places of those who have them.
static SIGNING_IN: Semaphore = Semaphore::const_new(32);
/// Nor fill the disk with the log of their tries.
static NAMELESS_FAILURES: LazyLock<DefaultDirectRateLimiter> = LazyLock::new(|| {
    RateLimiter::direct(Quota::per_minute(const { NonZeroU32::new(60).unwrap() }))
});

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SignIn {
    name: String,
    #[schema(value_type = String, format = Password)]
    password: Secret,
    /// Set an HttpOnly cookie in place of returning the token.
    #[serde(default)]
    pub cookie: bool,
}

#[derive(Serialize, ToSchema)]
pub struct SignedIn {
    /// For `Authorization: Bearer`. Null if it is in a cookie.
    pub token: Option<String>,
    #[schema(format = DateTime)]
    expires_at: String,
    #[serde(skip)]
    pub lifetime: Duration,
}

#[derive(Serialize, ToSchema)]
pub struct WaysIn {
    /// Whether the service refuses callers who do not say who they are.
    needs_key: bool,
    has_users: bool,
    /// The name of the OpenID provider, if there is one.
    single_sign_on: Option<String>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PasswordChange {
    #[schema(value_type = String, format = Password)]
    old_password: Secret,
    #[schema(value_type = String, format = Password, min_length = 8)]
    password: Secret,
}

impl Service {
    pub async fn ways_in(&self) -> Result<WaysIn> {
        Ok(WaysIn {
            needs_key: self.is_guarded().await?,
            has_users: self.has_had_users().await?,
            single_sign_on: self.settings.oidc.as_ref().map(|oidc| oidc.label.clone()),
        })
    }

    pub async fn sign_in(&self, request: SignIn, address: Option<IpAddr>) -> Result<SignedIn> {
        let (_place, name) = (admit_sign_in(&SIGNING_IN)?, folded(&request.name));
        let user = match self.catalog.user(&name).await {
            Err(error) if error.code == Code::UserNotFound => None,
            user => Some(user?),
        };
        let is_right = self.try_password(&name, request.password, user.as_ref()).await?;
        match user {
            Some(user) if is_right && !user.disabled => {
                self.open_session(&user, LIFETIME, address).await
            }
            user => {
                self.note_failed_sign_in(user.as_ref(), Code::Unauthorized, address).await;
                Err(wrong_password())
            }
        }
    }

    /// A name that is nobody's is left out, since it may be a password in the wrong field.
    pub(super) async fn note_failed_sign_in(
        &self,
        user: Option<&User>,
        code: Code,
        address: Option<IpAddr>,
    ) {
        let deed = Deed::new(&self.catalog, "nobody".into(), address, Action::FailedSignIn)
            .with("code", code);
        match user {
            Some(user) => deed.on(&user.name).note().await,
            None if NAMELESS_FAILURES.check().is_ok() => deed.note().await,
            None => {}
        }
    }

    pub(super) async fn open_session(
        &self,
        user: &User,
        lifetime: Duration,
        address: Option<IpAddr>,
    ) -> Result<SignedIn> {
        let (token, expires_at) = (new_secret(TOKEN_PREFIX)?, now() + lifetime.as_millis() as i64);
        if !self.catalog.open_session(user, &hash_of(&token), expires_at).await? {
            return Err(wrong_password());
        }
        let deed = Deed::new(&self.catalog, format!("user:{}", user.name), address, Action::SignIn);
        deed.with("single_sign_on", user.single_sign_on).note().await;
        Ok(SignedIn { token: Some(token), expires_at: rfc3339(expires_at), lifetime })
    }

    async fn try_password(
        &self,
        name: &str,
        password: Secret,
        user: Option<&User>,
    ) -> Result<bool> {
        self.catalog.count_password_try(name).await?;
        let is_right =
            passwords::is_right(password, user.and_then(|user| user.password_hash.clone())).await?;
        if is_right {
            self.catalog.forget_password_tries(name).await?;
        }
        Ok(is_right)
    }
}

impl Session {
    pub async fn sign_out(&self) -> Result<()> {
        let hash = self.1.token_hash.ok_or_else(|| {
            Code::Forbidden.because("a key has no session to end; revoke it instead")
        })?;
        self.deed(Action::SignOut).by(self.0.catalog.close_session(&hash)).await
    }

    /// Ends all of the user's sessions, this one too.
    pub async fn change_password(&self, change: PasswordChange) -> Result<()> {
        let user = self.signed_in("change a password")?;
        super::users::check_has_password(user)?;
        let _place = admit_sign_in(&SIGNING_IN)?;
        if !self.0.try_password(&user.name, change.old_password, Some(user)).await? {
            self.0.note_failed_sign_in(Some(user), Code::Forbidden, self.address()).await;
            return Err(Code::Forbidden.because("`old_password` is wrong"));
        }
        let password_hash = Some(passwords::hash(change.password).await?);
        let edit =
            self.0.catalog.edit_user(&user.name, UserEdit { password_hash, ..UserEdit::default() });
        self.deed(Action::ChangePassword).on(&user.name).by(edit).await.map(drop)
    }
}

pub(super) fn admit_sign_in(places: &'static Semaphore) -> Result<SemaphorePermit<'static>> {
    let busy = |_| Code::Overloaded.because("too many people are signing in; try again shortly");
    places.try_acquire().map_err(busy)
}

fn wrong_password() -> Error {
    Code::Unauthorized.because("the name or the password is wrong, or the user is disabled")
}

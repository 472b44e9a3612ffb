//! The OpenID Connect provider at which people sign in.

use serde::Deserialize;

use super::{List, Secret};

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct OidcSettings {
    /// Exactly as the provider's tokens spell it.
    pub issuer: String,
    pub client_id: String,
    pub client_secret: Option<Secret>,
    /// What the page calls the provider.
    pub label: String,
    /// Beside `openid`.
    pub scopes: List,
    /// Gives a new user's name.
    pub name_claim: String,
    pub groups_claim: String,
    /// Its members administer the service, and no other user of the provider does.
    pub admin_group: Option<String>,
}

impl Default for OidcSettings {
    fn default() -> Self {
        Self {
            issuer: String::new(),
            client_id: String::new(),
            client_secret: None,
            label: "SSO".into(),
            scopes: List(vec!["profile".into(), "email".into()]),
            name_claim: "preferred_username".into(),
            groups_claim: "groups".into(),
            admin_group: None,
        }
    }
}

//! The calls to an OpenID provider, and the check of its token.

use std::pin::Pin;
use std::time::Duration;

use lorebase_catalog::Account;
use lorebase_common::config::{OidcSettings, Settings};
use lorebase_common::error::{Code, Error, Result};
use lorebase_common::outbound::Clients;
use openidconnect::core::{
    CoreAuthenticationFlow, CoreClient, CoreClientAuthMethod, CoreGenderClaim,
    CoreJweContentEncryptionAlgorithm, CoreJwsSigningAlgorithm, CoreProviderMetadata,
};
use openidconnect::{
    AdditionalClaims, AsyncHttpClient, AuthType, AuthorizationCode, ClientId, ClientSecret,
    CsrfToken, EndpointMaybeSet, EndpointNotSet, EndpointSet, HttpRequest, HttpResponse, IdToken,
    IssuerUrl, Nonce, OAuth2TokenResponse, PkceCodeChallenge, PkceCodeVerifier, RedirectUrl,
    RequestTokenError, Scope, TokenResponse, UserInfoClaims,
};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

const CALLBACK: &str = "/api/v1/sessions/oidc/callback";
const PATIENCE: Duration = Duration::from_secs(20);
const MOST_BYTES: usize = 2_000_000;

static CLIENTS: Clients = Clients::new(reqwest::redirect::Policy::none);

type Client = CoreClient<
    EndpointSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointMaybeSet,
    EndpointMaybeSet,
>;
type Token = IdToken<
    OtherClaims,
    CoreGenderClaim,
    CoreJweContentEncryptionAlgorithm,
    CoreJwsSigningAlgorithm,
>;

pub struct Provider<'a> {
    client: Client,
    settings: &'a OidcSettings,
    algorithms: Vec<CoreJwsSigningAlgorithm>,
}

/// The secrets of one sign-in.
pub struct Attempt {
    pub state: String,
    nonce: String,
    verifier: String,
}

#[derive(Debug, Serialize, Deserialize)]
struct OtherClaims {
    #[serde(flatten)]
    all: Map<String, Value>,
}

impl AdditionalClaims for OtherClaims {}

struct Http;

impl Attempt {
    pub fn read(text: &str) -> Option<Self> {
        let [state, nonce, verifier] =
            text.split('.').map(String::from).collect::<Vec<_>>().try_into().ok()?;
        Some(Self { state, nonce, verifier }).filter(|attempt| !attempt.state.is_empty())
    }
}

impl std::fmt::Display for Attempt {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}.{}.{}", self.state, self.nonce, self.verifier)
    }
}

pub fn settings(all: &Settings) -> Result<&OidcSettings> {
    all.oidc.as_ref().ok_or_else(|| {
        Code::RouteNotFound.because("single sign-on is not set up; it needs the settings `oidc.issuer` and `oidc.client_id`")
    })
}

/// By its name, or by a path such as `realm_access.roles`.
pub fn claim<'a>(claims: &'a Value, name: &str) -> &'a Value {
    claims.get(name).unwrap_or_else(|| name.split('.').fold(claims, |outer, part| &outer[part]))
}

impl<'a> Provider<'a> {
    pub async fn discover(all: &'a Settings) -> Result<Self> {
        let settings = settings(all)?;
        let issuer = IssuerUrl::new(settings.issuer.clone()).map_err(unavailable)?;
        let metadata =
            CoreProviderMetadata::discover_async(issuer, &Http).await.map_err(unavailable)?;
        let methods = metadata.token_endpoint_auth_methods_supported();
        let takes_header =
            methods.is_none_or(|all| all.contains(&CoreClientAuthMethod::ClientSecretBasic));
        let mut algorithms = metadata.id_token_signing_alg_values_supported().clone();
        algorithms.retain(|algorithm| *algorithm != CoreJwsSigningAlgorithm::None);
        let callback = format!(
            "{}{CALLBACK}",
            all.public_url.as_deref().unwrap_or_default().trim_end_matches('/')
        );
        let secret =
            settings.client_secret.as_ref().map(|secret| ClientSecret::new(secret.expose().into()));
        let client = CoreClient::from_provider_metadata(
            metadata,
            ClientId::new(settings.client_id.clone()),
            secret,
        )
        .set_redirect_uri(RedirectUrl::new(callback).map_err(Error::internal)?)
        .set_auth_type(if takes_header {
            AuthType::BasicAuth
        } else {
            AuthType::RequestBody
        });
        Ok(Self { client, settings, algorithms })
    }

    pub fn begin(&self) -> (String, Attempt) {
        let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
        let scopes = self
            .settings
            .scopes
            .0
            .iter()
            .filter(|scope| *scope != "openid")
            .cloned()
            .map(Scope::new);
        let (url, state, nonce) = self
            .client
            .authorize_url(
                CoreAuthenticationFlow::AuthorizationCode,
                CsrfToken::new_random,
                Nonce::new_random,
            )
            .add_scopes(scopes)
            .set_pkce_challenge(challenge)
            .url();
        let [state, nonce, verifier] =
            [state.secret(), nonce.secret(), verifier.secret()].map(String::clone);
        (url.into(), Attempt { state, nonce, verifier })
    }

    /// Who signed in, and what the provider says of them.
    pub async fn finish(&self, code: String, attempt: Attempt) -> Result<(Account, Value)> {
        let exchange =
            self.client.exchange_code(AuthorizationCode::new(code)).map_err(unavailable)?;
        let exchange = exchange.set_pkce_verifier(PkceCodeVerifier::new(attempt.verifier));
        let reply = exchange.request_async(&Http).await.map_err(|error| match error {
            RequestTokenError::ServerResponse(said) => Code::ProviderRefused
                .because(format!("the provider refused the code, saying `{said}`; sign in again")),
            other => unavailable(other),
        })?;
        let token = reply.id_token().ok_or_else(|| invalid("there is none"))?;
        let token: Token = token.to_string().parse().map_err(invalid)?;
        let verifier = self.client.id_token_verifier().set_allowed_algs(self.algorithms.clone());
        let verified = token.into_claims(&verifier, &Nonce::new(attempt.nonce)).map_err(invalid)?;
        let account = Account {
            issuer: verified.issuer().to_string(),
            subject: verified.subject().to_string(),
        };
        let mut claims = json!(verified);
        // Many providers keep the token small.
        let lacks_any = [&self.settings.name_claim, &self.settings.groups_claim]
            .iter()
            .any(|name| claim(&claims, name).is_null());
        let lookup =
            self.client.user_info(reply.access_token().clone(), Some(verified.subject().clone()));
        if let Some(lookup) = lookup.ok().filter(|_| lacks_any) {
            let more: UserInfoClaims<OtherClaims, CoreGenderClaim> =
                lookup.request_async(&Http).await.map_err(unavailable)?;
            for (name, value) in json!(more).as_object().into_iter().flatten() {
                if claims[name].is_null() {
                    claims[name] = value.clone();
                }
            }
        }
        Ok((account, claims))
    }
}

impl<'c> AsyncHttpClient<'c> for Http {
    type Error = Error;
    type Future = Pin<Box<dyn Future<Output = Result<HttpResponse>> + Send + Sync + 'c>>;

    fn call(&'c self, request: HttpRequest) -> Self::Future {
        Box::pin(async move { tokio::spawn(send(request)).await? })
    }
}

async fn send(request: HttpRequest) -> Result<HttpResponse> {
    let failed = |error: reqwest::Error| Error::internal(anyhow::Error::from(error));
    let mut request = reqwest::Request::try_from(request).map_err(failed)?;
    *request.timeout_mut() = Some(PATIENCE);
    let mut reply =
        CLIENTS.for_url(request.url().as_str())?.execute(request).await.map_err(failed)?;
    let mut response = HttpResponse::default();
    (*response.status_mut(), *response.headers_mut()) = (reply.status(), reply.headers().clone());
    while let Some(piece) = reply.chunk().await.map_err(failed)? {
        response.body_mut().extend(piece);
        if response.body().len() > MOST_BYTES {
            return Err(Error::internal("its reply is too long"));
        }
    }
    Ok(response)
}

fn unavailable(cause: impl std::error::Error + Send + Sync + 'static) -> Error {
    let cause = anyhow::Error::from(cause);
    Code::ProviderUnavailable
        .because(format!("the OpenID provider cannot be used: {cause:#}; check `oidc.issuer`"))
}

fn invalid(cause: impl std::fmt::Display) -> Error {
    Code::InvalidToken.because(format!(
        "the provider's ID token is not valid: {cause}; check its clock and `oidc.client_id`"
    ))
}

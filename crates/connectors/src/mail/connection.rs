//! Reaching a mail server within the address rule, and signing in.

use std::fmt::Debug;
use std::sync::Arc;
use std::time::Duration;

use async_imap::error::Error as ImapError;
use async_imap::{Client, Session};
use lorebase_common::config::Settings;
use lorebase_common::error::{Code, Error, Result};
use rustls_platform_verifier::BuilderVerifierExt;
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_rustls::rustls::pki_types::ServerName;
use tokio_rustls::rustls::{ClientConfig, crypto};
use url::{Host, Url};
use utoipa::ToSchema;

use super::folder_name;
use crate::context::fetch_limit;
use crate::credentials::denied;
use crate::net::{address, malformed, too_slow, undelivered};
use crate::{Context, Credentials};

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Security {
    #[default]
    Tls,
    /// Fails if the server cannot switch to TLS.
    Starttls,
    /// The password and the mail travel in clear.
    None,
}

pub struct Server {
    pub url: Url,
    settings: Arc<Settings>,
    security: Security,
    credentials: Credentials,
}

pub trait Wire: AsyncRead + AsyncWrite + Unpin + Debug + Send {}
impl<T: AsyncRead + AsyncWrite + Unpin + Debug + Send> Wire for T {}

pub struct Connection {
    pub session: Session<Box<dyn Wire>>,
    limit: Duration,
    opened: Option<(String, Opened)>,
}

#[derive(Clone, Copy)]
pub struct Opened {
    pub validity: u32,
    pub next_uid: Option<u32>,
    pub count: usize,
}

impl Server {
    pub fn new(
        context: &Context,
        host: &str,
        port: Option<u16>,
        security: Security,
    ) -> Result<Self> {
        let Context { settings, credentials, .. } = context;
        credentials.expect(&[&["user", "password"]])?;
        if credentials.iter().any(|(_, text)| text.contains(char::is_control)) {
            return Err(Code::InvalidRequest.because("a credential holds a control character"));
        }
        let host = Host::parse(host).map_err(|_| {
            Code::InvalidRequest
                .because("`host` must be a name such as `imap.example.com`, without a port")
        })?;
        let port = port.unwrap_or(if security == Security::Tls { 993 } else { 143 });
        address::parse(&settings.sources, &format!("http://{host}:{port}/"))?;
        let url = Url::parse(&format!("imap://{host}:{port}/")).map_err(Error::internal)?;
        Ok(Self { url, settings: settings.clone(), security, credentials: credentials.clone() })
    }

    pub async fn in_time<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        tokio::time::timeout(fetch_limit(&self.settings), work).await.map_err(|_| too_slow())
    }

    pub async fn connect(&self) -> Result<Connection> {
        let session = self.in_time(self.sign_in()).await??;
        Ok(Connection { session, limit: fetch_limit(&self.settings), opened: None })
    }

    async fn sign_in(&self) -> Result<Session<Box<dyn Wire>>> {
        let addresses = address::resolve(&self.settings.sources, &self.url).await?;
        let plain = Box::new(TcpStream::connect(&addresses[..]).await.map_err(undelivered)?);
        let client = match self.security {
            Security::Tls => greeted(self.secure(plain).await?).await?,
            Security::None => greeted(plain).await?,
            Security::Starttls => {
                let mut client = greeted(plain).await?;
                client.run_command_and_check_ok("STARTTLS", None).await.map_err(|_| {
                    Code::SourceUnavailable.because("the server refuses STARTTLS; check `security`")
                })?;
                Client::new(self.secure(client.into_inner()).await?)
            }
        };
        let [user, password] = ["user", "password"].map(|name| self.credentials.text(name));
        let mut session = client.login(user, password).await.map_err(|(error, _)| match error {
            ImapError::No(_) | ImapError::Bad(_) => {
                denied("the mail server refuses the sign-in, and may want a password made for apps")
            }
            error => fault(error),
        })?;
        // NetEase opens no folder for a client that has not named itself. Others may not know the command.
        let _ = session.run_command_and_check_ok(r#"ID ("name" "lorebase")"#).await;
        Ok(session)
    }

    async fn secure(&self, plain: Box<dyn Wire>) -> Result<Box<dyn Wire>> {
        let load = || {
            ClientConfig::builder_with_provider(crypto::aws_lc_rs::default_provider().into())
                .with_safe_default_protocol_versions()?
                .with_platform_verifier()
        };
        let config = tokio::task::spawn_blocking(load).await?.map_err(undelivered)?;
        let host = self.url.host_str().unwrap_or_default().trim_matches(['[', ']']);
        let name = ServerName::try_from(host.to_owned()).map_err(undelivered)?;
        let secured =
            TlsConnector::from(Arc::new(config.with_no_client_auth())).connect(name, plain);
        let secured = secured.await.map_err(|error| {
            undelivered(format_args!(
                "{error}; check `security`, `port` and the server's certificate"
            ))
        })?;
        Ok(Box::new(secured))
    }
}

impl Connection {
    /// Read-only.
    pub async fn open(&mut self, folder: &str) -> Result<Opened> {
        self.opened = None;
        let examine = self.session.examine(folder_name::encode(folder));
        let mailbox =
            match tokio::time::timeout(self.limit, examine).await.map_err(|_| too_slow())? {
                Err(ImapError::No(_)) => {
                    return Err(Code::SourceUnavailable.because(format!(
                        "the server cannot open the folder `{folder}`; check its name in `folders`"
                    )));
                }
                mailbox => mailbox.map_err(fault)?,
            };
        let validity =
            mailbox.uid_validity.ok_or_else(|| malformed("a folder has no UIDVALIDITY"))?;
        let opened =
            Opened { validity, next_uid: mailbox.uid_next, count: mailbox.exists as usize };
        self.opened = Some((folder.into(), opened));
        Ok(opened)
    }

    /// The library takes a closed connection for the end of a reply, so this proves that the replies so far were whole.
    pub async fn confirm(&mut self) -> Result<()> {
        let noop = self.session.run_command_and_check_ok("NOOP");
        tokio::time::timeout(self.limit, noop).await.map_err(|_| too_slow())?.map_err(fault)
    }

    pub async fn stay_in(&mut self, folder: &str) -> Result<Opened> {
        match &self.opened {
            Some((name, opened)) if name == folder => Ok(*opened),
            _ => self.open(folder).await,
        }
    }
}

async fn greeted(wire: Box<dyn Wire>) -> Result<Client<Box<dyn Wire>>> {
    let mut client = Client::new(wire);
    match client.read_response().await {
        Ok(Some(_)) => Ok(client),
        _ => Err(undelivered("it does not greet in IMAP; check `port` and `security`")),
    }
}

/// The library's own words may quote a mail.
pub fn fault(error: ImapError) -> Error {
    match error {
        ImapError::Io(error) => undelivered(format_args!("{}; sync again later", error.kind())),
        ImapError::ConnectionLost => undelivered("the connection was lost; sync again later"),
        _ => malformed("it refuses a command, or does not speak IMAP"),
    }
}

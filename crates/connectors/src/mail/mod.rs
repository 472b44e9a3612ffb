//! Mail over IMAP. Folders are opened read-only, and no mail is marked as read.
//!
//! A mail never changes, so its folder's `UIDVALIDITY` and its `UID` name it for good.

mod connection;
mod folder_name;

use async_imap::types::{Fetch, Flag};
use async_trait::async_trait;
use futures::{StreamExt, TryStreamExt};
use lorebase_common::error::{Code, Error, Result};
use mail_parser::MessageParser;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::sync::Mutex;
use utoipa::ToSchema;

use crate::net::{below, malformed};
use crate::{Connector, Context, Download, Fetched, Item, Listed, Listing, Stored};
use connection::{Connection, Security, Server, fault};

const MAX_FOLDERS: usize = 200;
/// How many mails one command lists.
const PAGE: usize = 500;
const LISTED: &str = "(UID FLAGS RFC822.SIZE INTERNALDATE BODY.PEEK[HEADER.FIELDS (SUBJECT)])";
const MAX_SUBJECT_BYTES: usize = 4_000;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct MailSource {
    host: String,
    /// The default is 993 for `tls`, and otherwise 143.
    port: Option<u16>,
    #[serde(default)]
    #[schema(inline)]
    security: Security,
    /// As a mail program shows them, without their subfolders.
    #[serde(default = "inbox")]
    folders: Vec<String>,
}

fn inbox() -> Vec<String> {
    vec!["INBOX".into()]
}

pub struct Mail {
    source_name: String,
    server: Server,
    folders: Vec<String>,
    /// It is taken out while in use, so one that is dropped in mid-command is never used again.
    idle: Mutex<Option<Connection>>,
}

impl MailSource {
    pub fn server(&self) -> String {
        format!("{} {:?} {:?}", self.host, self.port, self.security)
    }
}

impl Mail {
    pub fn open(context: &Context, spec: MailSource) -> Result<Self> {
        let is_name = |name: &String| !name.is_empty() && !name.contains(char::is_control);
        if !(1..=MAX_FOLDERS).contains(&spec.folders.len()) || !spec.folders.iter().all(is_name) {
            return Err(Code::InvalidRequest
                .because(format!("`folders` must have the names of 1 to {MAX_FOLDERS} folders")));
        }
        Ok(Self {
            source_name: context.name.clone(),
            server: Server::new(context, &spec.host, spec.port, spec.security)?,
            folders: spec.folders,
            idle: Mutex::default(),
        })
    }

    /// Changes whenever a mail comes, goes, or is marked as deleted. `None` if the server does not say enough.
    async fn state(&self, connection: &mut Connection) -> Result<Option<String>> {
        let mut state = blake3::Hasher::new();
        for folder in &self.folders {
            let opened = connection.open(folder).await?;
            let Some(next) = opened.next_uid else { return Ok(None) };
            let deleted = self.server.in_time(connection.session.uid_search("DELETED")).await?;
            let mut deleted: Vec<_> = deleted.map_err(fault)?.into_iter().collect();
            deleted.sort_unstable();
            let line = format!("{} {next} {} {deleted:?}\n", opened.validity, opened.count);
            state.update(line.as_bytes());
        }
        Ok(Some(state.finalize().to_string()))
    }

    async fn list_folder(
        &self,
        connection: &mut Connection,
        folder: &str,
        listing: &Listing,
    ) -> Result<()> {
        let opened = connection.open(folder).await?;
        listing.count(opened.count)?;
        // By position, since the server may not renumber the mails during such a command or between two.
        for first in (1..=opened.count).step_by(PAGE) {
            let last = opened.count.min(first + PAGE - 1);
            let page = async {
                let mails = connection.session.fetch(format!("{first}:{last}"), LISTED).await?;
                // Others tell of flags that have just changed.
                let mails = mails.try_filter(|mail| std::future::ready(mail.size.is_some()));
                mails.take(2 * PAGE).try_collect::<Vec<_>>().await
            };
            let mails = self.server.in_time(page).await?.map_err(fault)?;
            // The library reports neither a refusal nor a closed connection here.
            if mails.len() != last + 1 - first {
                return Err(malformed(format_args!("the list of `{folder}` is not whole")));
            }
            for mail in mails.iter().filter(|mail| !mail.flags().any(|flag| flag == Flag::Deleted))
            {
                listing.add(self.item(folder, opened.validity, mail)?).await?;
            }
        }
        Ok(())
    }

    fn item(&self, folder: &str, validity: u32, mail: &Fetch) -> Result<Item> {
        let uid = mail.uid.ok_or_else(|| malformed("a mail has no UID"))?;
        let header = mail.header().filter(|header| header.len() <= MAX_SUBJECT_BYTES);
        let header = header.and_then(|header| MessageParser::new().parse_headers(header));
        let subject = header.as_ref().and_then(|header| header.subject()).map(str::trim);
        // RFC 5092.
        let link = below(&self.server.url, folder.split('/'));
        let mut item = Item {
            id: format!("{}/{folder}/{validity}-{uid}.eml", self.source_name),
            handle: format!("{validity} {uid} {folder}"),
            stamp: Some(format!("{validity}-{uid}")),
            size: mail.size.map(u64::from),
            title: subject.filter(|subject| !subject.is_empty()).map(String::from),
            date: mail.internal_date().map(|date| date.to_utc()),
            link: Some(format!("{link};UIDVALIDITY={validity}/;UID={uid}")),
            ..Item::default()
        };
        item.metadata.0.insert("mail_folder".into(), Value::from(folder));
        Ok(item)
    }

    async fn read(&self, connection: &mut Connection, item: &Item) -> Result<Vec<Fetch>> {
        let [validity, uid, folder] = item.handle.splitn(3, ' ').collect::<Vec<_>>()[..] else {
            return Err(Error::internal("a mail has no handle"));
        };
        if connection.stay_in(folder).await?.validity.to_string() != validity {
            return Err(Code::SourceUnavailable
                .because("the server has just renumbered its folder; sync again"));
        }
        let read = async {
            let mails = connection.session.uid_fetch(uid, "(UID BODY.PEEK[])").await?;
            let mails = mails.try_filter(|mail| std::future::ready(mail.body().is_some()));
            mails.take(2).try_collect::<Vec<_>>().await
        };
        let mails = self.server.in_time(read).await?.map_err(fault)?;
        match &mails[..] {
            [mail] if mail.uid.is_some_and(|found| found.to_string() == uid) => Ok(mails),
            _ => Err(Code::SourceUnavailable
                .because("the server did not deliver it; the next run tries again")),
        }
    }
}

#[async_trait]
impl Connector for Mail {
    async fn list(&self, cursor: Option<&str>, listing: &Listing) -> Result<Listed> {
        let mut connection = self.server.connect().await?;
        let state = self.state(&mut connection).await?;
        if cursor.is_some() && cursor == state.as_deref() {
            return Ok(Listed::Unchanged);
        }
        for folder in &self.folders {
            self.list_folder(&mut connection, folder, listing).await?;
        }
        connection.confirm().await?;
        *self.idle.lock().await = Some(connection);
        Ok(Listed::Whole(state))
    }

    async fn fetch(
        &self,
        item: &Item,
        _: Option<Stored<'_>>,
        download: &mut Download,
    ) -> Result<Fetched> {
        // Servers allow an account few connections, so all fetches share one.
        let mut idle = self.idle.lock().await;
        let mut read = None;
        // The server may have closed it while the run waited for the queue.
        if let Some(mut connection) = idle.take() {
            read = self.read(&mut connection, item).await.ok().map(|mails| (mails, connection));
        }
        let (mails, connection) = match read {
            Some(read) => read,
            None => {
                let mut connection = self.server.connect().await?;
                (self.read(&mut connection, item).await?, connection)
            }
        };
        *idle = Some(connection);
        drop(idle);
        download.write(mails.iter().find_map(Fetch::body).unwrap_or_default()).await?;
        // The id's numbers would be read as a date or an edition.
        Ok(Fetched::named("mail.eml"))
    }
}

//! A folder of Google Drive or of a shared drive. Google's own documents come as Office files.

use std::collections::HashSet;

use async_trait::async_trait;
use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::signature::{RSA_PKCS1_SHA256, RsaKeyPair};
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use lorebase_common::error::{Code, Error, Result};
use serde::{Deserialize, Serialize};
use serde_json::json;
use url::Url;
use utoipa::ToSchema;

use crate::context::check_name;
use crate::item::{date_of, path_part};
use crate::net::{Api, Dialect, SignIn, address, form, malformed};
use crate::tree::{FileChoice, Tree};
use crate::{Connector, Context, Credentials, Download, Fetched, Item, Listed, Listing, Stored};

const GOOGLE: Dialect =
    Dialect { denied: &[], throttled: &["rateLimitExceeded", "userRateLimitExceeded"] };
const FIELDS: &str = "nextPageToken,incompleteSearch,files(id,name,mimeType,size,md5Checksum,modifiedTime,webViewLink)";
const OWN_TYPE: &str = "application/vnd.google-apps.";
/// Google's type, the ending of its export, and the end of that file's media type.
const EXPORTS: [(&str, &str, &str); 3] = [
    ("document", "docx", "wordprocessingml.document"),
    ("spreadsheet", "xlsx", "spreadsheetml.sheet"),
    ("presentation", "pptx", "presentationml.presentation"),
];

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct GoogleDriveSource {
    /// The id at the end of the folder's address.
    folder: String,
    #[serde(default = "google_apis")]
    pub url: String,
    #[serde(default = "google_login")]
    pub login_url: String,
    #[serde(flatten)]
    pub files: FileChoice,
}

fn google_apis() -> String {
    "https://www.googleapis.com".into()
}

fn google_login() -> String {
    "https://oauth2.googleapis.com/token".into()
}

pub struct GoogleDrive {
    api: Api,
    tree: Tree,
    folder: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Page {
    files: Vec<File>,
    next_page_token: Option<String>,
    #[serde(default)]
    incomplete_search: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct File {
    id: String,
    name: String,
    mime_type: String,
    size: Option<String>,
    md5_checksum: Option<String>,
    modified_time: String,
    web_view_link: Option<String>,
}

impl GoogleDrive {
    pub fn open(context: &Context, spec: GoogleDriveSource) -> Result<Self> {
        check_name("folder", &spec.folder, "_-")?;
        let login = address::parse(&context.settings.sources, &spec.login_url)?;
        let sign_in = sign_in(context.credentials.clone(), login)?;
        let api = Api::new(context, &spec.url, GOOGLE, sign_in)?;
        Ok(Self { api, tree: Tree::new(context, &spec.files)?, folder: spec.folder })
    }

    /// The oldest first.
    async fn children(&self, folder: &str, listing: &Listing) -> Result<Vec<File>> {
        check_name("id", folder, "_-").map_err(|_| malformed("a folder has a strange id"))?;
        let search = format!("'{folder}' in parents and trashed = false");
        let (mut files, mut token) = (Vec::new(), None::<String>);
        loop {
            let mut query = vec![
                ("q", search.as_str()),
                ("fields", FIELDS),
                ("orderBy", "createdTime"),
                ("pageSize", "1000"),
                ("supportsAllDrives", "true"),
                ("includeItemsFromAllDrives", "true"),
            ];
            query.extend(token.as_deref().map(|token| ("pageToken", token)));
            let url = self.api.url("drive/v3/files", &[], &query);
            let page = self.api.page(url, |page: &Page| page.files.is_empty()).await?;
            listing
                .page(page.files.len(), token.is_some() || page.next_page_token.is_some())
                .await?;
            if page.incomplete_search {
                listing.doubt("Google calls its list incomplete").await?;
            }
            files.extend(page.files);
            token = page.next_page_token;
            if token.is_none() {
                return Ok(files);
            }
        }
    }

    /// `export` is the end of a media type.
    fn item(&self, path: &str, file: File, export: Option<&str>) -> Item {
        let url = match export {
            Some(kind) => {
                let kind = format!("application/vnd.openxmlformats-officedocument.{kind}");
                self.api.url("drive/v3/files/{}/export", &[&file.id], &[("mimeType", &kind)])
            }
            None => {
                let query = [("alt", "media"), ("supportsAllDrives", "true")];
                self.api.url("drive/v3/files/{}", &[&file.id], &query)
            }
        };
        Item {
            handle: url.into(),
            stamp: file.md5_checksum.or(Some(format!("{} {}", file.id, file.modified_time))),
            // That of a Google document is not its export's.
            size: file.size.filter(|_| export.is_none()).and_then(|size| size.parse().ok()),
            date: date_of(&file.modified_time),
            ..self.tree.item(path, file.web_view_link)
        }
    }
}

#[async_trait]
impl Connector for GoogleDrive {
    async fn list(&self, _: Option<&str>, listing: &Listing) -> Result<Listed> {
        // A search in a folder that is not shared finds nothing, and gives no reason.
        let top =
            self.api.url("drive/v3/files/{}", &[&self.folder], &[("supportsAllDrives", "true")]);
        self.api.get::<serde::de::IgnoredAny>(top).await?;
        let mut waiting = vec![(self.folder.clone(), String::new())];
        while let Some((id, folder)) = waiting.pop() {
            let mut names = HashSet::new();
            for file in self.children(&id, listing).await? {
                let own_type = file.mime_type.strip_prefix(OWN_TYPE);
                let export = EXPORTS.iter().find(|(kind, ..)| own_type == Some(kind));
                let ending = export.map(|(_, ending, _)| format!(".{ending}")).unwrap_or_default();
                let mut name = path_part(&file.name) + &ending;
                // A folder may hold the same name twice.
                if !names.insert(name.clone()) {
                    name = format!("({}) {name}", path_part(&file.id));
                }
                let path = format!("{folder}{name}");
                if own_type == Some("folder") && self.tree.wants_folder(&path) {
                    waiting.push((file.id, path + "/"));
                } else if (own_type.is_none() || export.is_some()) && self.tree.wants_file(&path) {
                    listing.add(self.item(&path, file, export.map(|(.., kind)| *kind))).await?;
                }
            }
        }
        Ok(Listed::Whole(None))
    }

    async fn fetch(
        &self,
        item: &Item,
        _: Option<Stored<'_>>,
        download: &mut Download,
    ) -> Result<Fetched> {
        let url = Url::parse(&item.handle).map_err(Error::internal)?;
        self.api.download(url, &item.id, download).await
    }
}

fn sign_in(given: Credentials, login: Url) -> Result<SignIn> {
    given.expect(&[
        &["client_email", "private_key"],
        &["client_id", "client_secret", "refresh_token"],
    ])?;
    let Some(pem) = given.get("private_key") else {
        return Ok(SignIn::Token(Box::new(move || {
            let fields = given.iter().chain([("grant_type", "refresh_token")]);
            Ok(form(&login, &fields.collect::<Vec<_>>()))
        })));
    };
    // Pasted from the key file, its line breaks are still escaped.
    let pem = pem.replace("\\n", "\n");
    let encoded: String =
        pem.split("-----").nth(2).unwrap_or_default().split_whitespace().collect();
    let key =
        BASE64_STANDARD.decode(encoded).ok().and_then(|der| RsaKeyPair::from_pkcs8(&der).ok());
    let key = key.ok_or_else(|| {
        Code::InvalidRequest.because("`private_key` must be that of a service account's key file")
    })?;
    Ok(SignIn::Token(Box::new(move || {
        let assertion = assertion(&key, given.text("client_email"), &login)?;
        let grant = "urn:ietf:params:oauth:grant-type:jwt-bearer";
        Ok(form(&login, &[("grant_type", grant), ("assertion", &assertion)]))
    })))
}

/// The signed claim by which a service account asks for a token (RFC 7523).
fn assertion(key: &RsaKeyPair, account: &str, login: &Url) -> Result<String> {
    let (now, scope) =
        (chrono::Utc::now().timestamp(), "https://www.googleapis.com/auth/drive.readonly");
    let claims = json!({ "iss": account, "scope": scope, "aud": login.as_str(), "iat": now, "exp": now + 600 });
    let parts = [json!({ "alg": "RS256", "typ": "JWT" }), claims];
    let signed = parts.map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
    let mut signature = vec![0; key.public_modulus_len()];
    key.sign(&RSA_PKCS1_SHA256, &SystemRandom::new(), signed.as_bytes(), &mut signature)
        .map_err(Error::internal)?;
    Ok(format!("{signed}.{}", BASE64_URL_SAFE_NO_PAD.encode(signature)))
}

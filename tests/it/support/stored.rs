//! What a service has stored, read past its routes.

use std::path::{Path, PathBuf};

use sqlx::{AnyConnection, AssertSqlSafe, Connection};

use super::Server;

pub fn database_url(server: &Server) -> Option<&str> {
    let url = server.environment.iter().rfind(|(name, _)| name == "LOREBASE_DATABASE_URL");
    url.map(|(_, url)| url.as_str()).filter(|url| !url.is_empty())
}

pub async fn catalog(server: &Server) -> AnyConnection {
    sqlx::any::install_default_drivers();
    let file = format!("sqlite:{}", server.data().join("catalog.sqlite").display());
    AnyConnection::connect(database_url(server).unwrap_or(&file)).await.unwrap()
}

/// `table` may be followed by a condition.
pub async fn rows(server: &Server, table: &str) -> i64 {
    let count = sqlx::query_scalar(AssertSqlSafe(format!("SELECT COUNT(*) FROM {table}")));
    count.fetch_one(&mut catalog(server).await).await.unwrap()
}

pub fn holds(bytes: &[u8], text: &str) -> bool {
    bytes.windows(text.len()).any(|window| window == text.as_bytes())
}

/// Whether the catalog's files hold the text or, in PostgreSQL, a row of a chat model does.
pub async fn is_in_clear(server: &Server, text: &str) -> bool {
    if database_url(server).is_some() {
        let condition = format!("chat_models m WHERE CAST(m AS TEXT) LIKE '%{text}%'");
        return rows(server, &condition).await > 0;
    }
    let files = ["catalog.sqlite", "catalog.sqlite-wal"].map(|name| server.data().join(name));
    files.iter().any(|file| holds(&std::fs::read(file).unwrap_or_default(), text))
}

/// The folder and those of its entries that other users may use.
pub fn open_to_others(folder: &Path) -> Vec<PathBuf> {
    use std::os::unix::fs::PermissionsExt;
    let entries = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let is_open = |path: &PathBuf| path.metadata().unwrap().permissions().mode() & 0o077 != 0;
    entries.chain([folder.to_owned()]).filter(is_open).collect()
}

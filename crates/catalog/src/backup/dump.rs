//! Reads one moment of the catalog into a backup.

use futures::TryStreamExt;
use lorebase_common::error::Result;
use sqlx::AssertSqlSafe;
use tokio::task::spawn_blocking;

use super::rows::Cell;
use super::tables::{Part, TABLES, Table};
use super::writer::{Line, Writer};
use super::{BATCH_BYTES, BATCH_ROWS, BackedUpBase, FORMAT, Manifest, Mark};
use crate::sql::{now, rfc3339};
use crate::{Base, BaseId, Catalog, Tx, missing};

struct Output<F> {
    writer: Box<Writer>,
    lines: Vec<Line>,
    bytes: usize,
    send: F,
}

impl Catalog {
    /// Sends a backup of one base, or of everything, piece by piece. Only one that succeeds sends a valid end.
    pub async fn back_up<F, Sent>(&self, only: Option<&Base>, send: F) -> Result<()>
    where
        F: Fn(Vec<u8>) -> Sent,
        Sent: Future<Output = Result<()>>,
    {
        let mut tx = self.snapshot().await?;
        let (ids, manifest) = describe(&mut tx, only).await?;
        let lines = vec![Line::Manifest(manifest.clone())];
        let mut output = Output { writer: Box::new(Writer::new()), lines, bytes: 0, send };
        for (id, base) in ids.into_iter().zip(&manifest.bases) {
            for table in TABLES {
                if table.part == Part::Base {
                    output = output.copy(&mut tx, table, Some((id, &base.name))).await?;
                }
            }
        }
        for table in TABLES {
            if table.part == Part::Installation && manifest.whole {
                output = output.copy(&mut tx, table, None).await?;
            }
        }
        tx.commit().await?;
        let Output { writer, send, .. } = output.flush().await?;
        send(spawn_blocking(move || writer.finish()).await??).await
    }
}

/// Also returns the ids of the manifest's bases.
async fn describe(tx: &mut Tx, only: Option<&Base>) -> Result<(Vec<BaseId>, Manifest)> {
    let select = sqlx::query_as(
        "SELECT b.id, b.name, g.profile, (SELECT COUNT(*) FROM documents WHERE base_id = b.id),
            (SELECT CAST(COALESCE(SUM(chunks), 0) AS BIGINT) FROM renditions WHERE generation_id = g.id AND state = 'live' AND lacks_vectors = 0)
        FROM bases b JOIN generations g ON g.base_id = b.id AND g.state = 'live' WHERE $1 IN (0, b.id) ORDER BY b.id",
    );
    let rows: Vec<(BaseId, String, String, i64, i64)> =
        select.bind(only.map_or(BaseId::default(), |base| base.id)).fetch_all(&mut **tx).await?;
    if only.is_some() && rows.is_empty() {
        return Err(missing::base());
    }
    let (ids, bases) = rows
        .into_iter()
        .map(|(id, name, profile, documents, chunks)| {
            (id, BackedUpBase { name, profile, documents: documents as u64, chunks: chunks as u64 })
        })
        .unzip();
    let installation = sqlx::query_scalar("SELECT uuid FROM installation");
    let manifest = Manifest {
        lorebase_backup: FORMAT,
        release: env!("CARGO_PKG_VERSION").into(),
        created_at: rfc3339(now()),
        installation: installation.fetch_optional(&mut **tx).await?,
        whole: only.is_none(),
        bases,
    };
    Ok((ids, manifest))
}

impl<F, Sent> Output<F>
where
    F: Fn(Vec<u8>) -> Sent,
    Sent: Future<Output = Result<()>>,
{
    async fn copy(
        mut self,
        tx: &mut Tx,
        table: &Table,
        base: Option<(BaseId, &str)>,
    ) -> Result<Self> {
        self.lines.push(Line::Mark(Mark::Table {
            table: table.name.into(),
            base: base.map(|(_, name)| name.into()),
            columns: table.columns.iter().map(|(name, _)| name.to_string()).collect(),
        }));
        let mut select = sqlx::query(AssertSqlSafe(table.select()));
        if let Some((id, _)) = base {
            select = select.bind(id);
        }
        let mut rows = select.fetch(&mut **tx);
        while let Some(row) = rows.try_next().await? {
            let mut cells = Vec::with_capacity(table.columns.len());
            for (place, (_, kind)) in table.columns.iter().enumerate() {
                cells.push(Cell::from_database(&row, place, *kind)?);
            }
            self.bytes += cells.iter().map(Cell::size).sum::<usize>();
            self.lines.push(Line::Row(cells));
            if self.lines.len() >= BATCH_ROWS || self.bytes >= BATCH_BYTES {
                self = self.flush().await?;
            }
        }
        Ok(self)
    }

    async fn flush(self) -> Result<Self> {
        let Self { mut writer, lines, send, .. } = self;
        let (piece, writer) = spawn_blocking(move || (writer.write(&lines), writer)).await?;
        send(piece?).await?;
        Ok(Self { writer, lines: Vec::new(), bytes: 0, send })
    }
}

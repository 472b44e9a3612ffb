//! The steps from format 1 that the rows of a backup need too, or that SQL cannot take.

use lorebase_common::error::Result;

use super::{Catalog, Tx, chat_models};

/// What `bases.format` holds once a base has been through these steps.
pub(super) const BASE_FORMAT: i64 = 2;

/// The turns `t` of the base `$1` with a sentence or a call that no passage of their own accounts for.
macro_rules! loose_turns {
    () => {
        "(SELECT t.id, t.conversation_id FROM conversations c JOIN turns t ON t.conversation_id = c.id
        WHERE c.base_id = $1 AND (t.unsupported <> '[]' OR t.id IN (SELECT turn_id FROM turn_calls))) t"
    };
}
macro_rules! after_a_forgotten_answer {
    () => {
        concat!(
            "(SELECT t.id FROM ",
            loose_turns!(),
            " JOIN turns e ON e.conversation_id = t.conversation_id AND e.id < t.id AND e.answer IS NULL)"
        )
    };
}

/// `$1` is the base.
const STEPS: [&str; 5] = [
    // `*` was the default, so it is no sign that anyone meant to grant the outside tools.
    r#"UPDATE bases SET answering = REPLACE(answering, '"allowed_tools":["*"]', '"allowed_tools":null') WHERE id = $1"#,
    // A title may have been edited during the replacement that left these answering.
    "UPDATE renditions SET is_stale = 1 WHERE state = 'live' AND version_id IN
        (SELECT v.id FROM documents d JOIN versions v ON v.document_id = d.id AND v.number < d.version WHERE d.base_id = $1)",
    // Such a turn may repeat any answer before it, and so goes with the documents of those.
    concat!(
        "INSERT INTO turn_sources (turn_id, number, document_id, citations, is_used)
        SELECT DISTINCT t.id, -s.document_id, s.document_id, '[]', 1 FROM ",
        loose_turns!(),
        " JOIN turns e ON e.conversation_id = t.conversation_id AND e.id < t.id
        JOIN turn_sources s ON s.turn_id = e.id AND s.is_used = 1 AND s.document_id IS NOT NULL"
    ),
    concat!("UPDATE turn_calls SET content = NULL WHERE turn_id IN ", after_a_forgotten_answer!()),
    concat!(
        "UPDATE turns SET answer = NULL, unsupported = '[]' WHERE id IN ",
        after_a_forgotten_answer!()
    ),
];

impl Catalog {
    pub(super) async fn upgrade(&self, seals_secrets: bool) -> Result<()> {
        let mut tx = self.begin().await?;
        upgrade_bases(&mut tx).await?;
        let has_sealed = seals_secrets && chat_models::seal_all(&mut tx, &self.keyring).await?;
        if has_sealed && !self.is_shared {
            // Makes the next clean-up look for any stray copy.
            let count = "UPDATE installation SET deleted_versions = deleted_versions + 1";
            sqlx::query(count).execute(&mut *tx).await?;
        }
        tx.commit().await?;
        if has_sealed {
            let forget_old_rows = match self.is_shared {
                true => "VACUUM FULL chat_models",
                false => "PRAGMA wal_checkpoint(TRUNCATE)",
            };
            sqlx::raw_sql(forget_old_rows).execute(&self.writer).await?;
        }
        Ok(())
    }
}

/// Leaves out bases that are still being restored.
pub(super) async fn upgrade_bases(tx: &mut Tx) -> Result<()> {
    let outdated: Vec<i64> = sqlx::query_scalar(
        "UPDATE bases SET format = $1 WHERE format < $1 AND id IN (SELECT base_id FROM generations WHERE state = 'live')
        RETURNING id",
    )
    .bind(BASE_FORMAT)
    .fetch_all(&mut **tx)
    .await?;
    for base_id in outdated {
        for step in STEPS {
            sqlx::query(step).bind(base_id).execute(&mut **tx).await?;
        }
    }
    Ok(())
}

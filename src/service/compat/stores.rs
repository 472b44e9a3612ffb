//! Bases as OpenAI's vector stores.

use lorebase_catalog::{Document, FileBatch, StoreLabel};
use lorebase_common::error::{Code, Result};

use super::FileToAttach;
use crate::service::{BaseView, Level, NewBase, Session};

const MAX_LABEL_BYTES: usize = 16_000;
/// Leaves room in a base's name for a suffix.
const NAME_CHARS: usize = 48;

pub struct Store {
    pub base: BaseView,
    pub label: StoreLabel,
    pub bytes: i64,
}

impl Session {
    /// The base's name follows from the label's. Labels may repeat, so a name that is taken gets a suffix.
    pub async fn create_store(
        &self,
        label: StoreLabel,
        new: impl Fn(String) -> NewBase,
        files: &[FileToAttach],
    ) -> Result<Store> {
        self.administer()?;
        if serde_json::json!(label).to_string().len() > MAX_LABEL_BYTES {
            return Err(Code::LimitExceeded.because(format!(
                "`name` and `metadata` may take at most {MAX_LABEL_BYTES} bytes"
            )));
        }
        for file in files {
            self.loose_file(&file.file_id).await?;
        }
        let name = base_name(label.name.as_deref().unwrap_or_default());
        let created = match self.create_base(new(name.clone())).await {
            Err(error) if error.code == Code::BaseExists => {
                let suffix = uuid::Uuid::new_v4().simple().to_string();
                self.create_base(new(format!("{name}-{}", &suffix[..8]))).await?
            }
            outcome => outcome?,
        };
        let base = self.open(&created.name, Level::Admin).await?;
        self.0.catalog.label_store(base.id, &label).await?;
        if !files.is_empty() {
            self.attach_files(&base.name, files).await?;
        }
        self.store(&base.name).await
    }

    pub async fn store(&self, name: &str) -> Result<Store> {
        let base = self.open(name, Level::Read).await?;
        // The size would tell of documents that the caller cannot see.
        let bytes =
            if self.sees_a_part(&base) { 0 } else { self.0.catalog.store_bytes(base.id).await? };
        let label = self.0.catalog.store_label(base.id).await?;
        Ok(Store { base: self.base(name).await?, label, bytes })
    }

    pub async fn attach_batch(
        &self,
        base: &str,
        files: &[FileToAttach],
    ) -> Result<(FileBatch, Vec<Document>)> {
        let base = self.open(base, Level::Write).await?;
        let documents = self.attach_files(&base.name, files).await?;
        let batch = FileBatch {
            id: format!("vsfb_{}", uuid::Uuid::new_v4().simple()),
            file_ids: documents.iter().map(|document| document.id.clone()).collect(),
            created_at: lorebase_catalog::now(),
        };
        self.0.catalog.save_batch(base.id, &batch).await?;
        Ok((batch, documents))
    }

    /// With those of its documents that are still there.
    pub async fn batch(&self, base: &str, id: &str) -> Result<(FileBatch, Vec<Document>)> {
        let batch = self.0.catalog.batch(self.open(base, Level::Read).await?.id, id).await?;
        let mut documents = Vec::new();
        for id in &batch.file_ids {
            documents.extend(self.document_if_any(base, id).await?);
        }
        Ok((batch, documents))
    }
}

fn base_name(label: &str) -> String {
    let words = label.split(|letter: char| !letter.is_alphanumeric() && !"-_.".contains(letter));
    let name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    match name.trim_start_matches(['-', '_', '.']) {
        "" => "store".into(),
        name => name.chars().take(NAME_CHARS).collect(),
    }
}

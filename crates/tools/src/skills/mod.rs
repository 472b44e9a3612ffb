//! Skills in the Agent Skills format, read again whenever they change. Nothing in them is ever run.

mod files;
mod manifest;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use lorebase_common::config::ToolSettings;
use serde::Serialize;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use utoipa::ToSchema;

use super::Fault;

const DEFAULT_FOLDER: &str = "skills";
const MANIFEST: &str = "SKILL.md";
const SCAN_EVERY: Duration = Duration::from_secs(2);

#[derive(Serialize, ToSchema)]
pub struct Skill {
    pub name: String,
    pub description: String,
    #[serde(skip)]
    body: String,
    #[serde(skip)]
    folder: PathBuf,
}

pub struct Library {
    /// `None` until the first scan has ended.
    shelf: watch::Receiver<Option<Arc<Shelf>>>,
}

#[derive(Default)]
struct Shelf {
    skills: Vec<Arc<Skill>>,
    problems: Vec<String>,
    /// Each skill's folder with the stamp of its manifest, so that only changes are read.
    stamps: HashMap<PathBuf, (Stamp, Arc<Skill>)>,
}

type Stamp = (Option<SystemTime>, u64);

impl Library {
    pub fn start(
        settings: &ToolSettings,
        tasks: &TaskTracker,
        stopping: CancellationToken,
    ) -> Self {
        let named = settings.skills.clone().map(|folders| folders.0);
        let (sender, shelf) = watch::channel(None);
        tasks.spawn(stopping.run_until_cancelled_owned(async move {
            loop {
                let before: Arc<Shelf> = sender.borrow().clone().unwrap_or_default();
                let named = named.clone();
                let scan = tokio::task::spawn_blocking(move || before.scan(named));
                sender.send_replace(Some(Arc::new(scan.await.unwrap_or_default())));
                tokio::time::sleep(SCAN_EVERY).await;
            }
        }));
        Self { shelf }
    }

    pub async fn all(&self) -> Vec<Arc<Skill>> {
        let _ = self.shelf.clone().wait_for(Option::is_some).await;
        self.shelf.borrow().iter().flat_map(|shelf| shelf.skills.clone()).collect()
    }

    pub async fn named(&self, name: &str) -> Result<Arc<Skill>, Fault> {
        let skill = self.all().await.into_iter().find(|skill| skill.name == name.trim());
        skill.ok_or_else(|| Fault(format!("there is no skill `{name}`; use a name from the list")))
    }

    pub fn problems(&self) -> Vec<String> {
        self.shelf.borrow().iter().flat_map(|shelf| shelf.problems.clone()).collect()
    }
}

impl Shelf {
    /// The shelf as the folders are now.
    fn scan(&self, named: Option<Vec<String>>) -> Self {
        let mut shelf = Self::default();
        let default = Path::new(DEFAULT_FOLDER).is_dir().then(|| DEFAULT_FOLDER.to_owned());
        for root in named.unwrap_or(Vec::from_iter(default)) {
            let mut folders = match std::fs::read_dir(&root) {
                Ok(entries) => Vec::from_iter(entries.flatten().map(|entry| entry.path())),
                Err(error) => {
                    shelf
                        .problems
                        .push(format!("a folder of `tools.skills` is unreadable: {error}"));
                    continue;
                }
            };
            folders.sort();
            for folder in [root.into()].into_iter().chain(folders) {
                if let Err(Fault(fault)) = shelf.add(&folder, self) {
                    let name = folder.file_name().unwrap_or_default().display();
                    shelf.problems.push(format!("the skill `{name}` is skipped: {fault}"));
                }
            }
        }
        for problem in shelf.problems.iter().filter(|problem| !self.problems.contains(problem)) {
            tracing::warn!(problem, "skills are unavailable");
        }
        shelf
    }

    /// A folder without a manifest is no skill, and no fault.
    fn add(&mut self, folder: &Path, before: &Self) -> Result<(), Fault> {
        let paths = [MANIFEST, "skill.md"].map(|name| folder.join(name));
        let found = paths.iter().find_map(|path| Some((path, path.metadata().ok()?)));
        let Some((path, metadata)) = found else { return Ok(()) };
        let stamp = (metadata.modified().ok(), metadata.len());
        let skill = match before.stamps.get(folder).filter(|(known, _)| *known == stamp) {
            Some((_, skill)) => skill.clone(),
            None => Arc::new(manifest::parse(&files::read_text(path)?, folder)?),
        };
        self.stamps.insert(folder.into(), (stamp, skill.clone()));
        if self.skills.iter().any(|other| other.name == skill.name) {
            return Err(Fault(format!("another skill is called `{}`", skill.name)));
        }
        self.skills.push(skill);
        Ok(())
    }
}

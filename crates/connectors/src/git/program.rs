//! Runs the system's `git` on a scratch repository, with no settings, hooks or keys but those given here.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use lorebase_common::error::{Code, Error, Result};
use tokio::io::{AsyncReadExt, BufReader};
use tokio::process::{Child, ChildStdout, Command};
use tokio::sync::OnceCell;
use tokio::task::JoinHandle;
use walkdir::WalkDir;

use super::remote::Remote;
use crate::context::fetch_limit;
use crate::credentials::denied;
use crate::net::{too_slow, undelivered};

/// In the data folder.
const CLONES: &str = "clones";
/// A file, since `git` passes no other settings to the process that reads a local repository.
const SETTINGS: &str = "[safe]\ndirectory = *\n[core]\nhooksPath = /dev/null\n[gc]\nauto = 0\n\
    [maintenance]\nauto = false\n[fetch]\nrecurseSubmodules = false\nunpackLimit = 1\n";
const READ_BYTES: u64 = 64_000;
const PIECE_BYTES: usize = 1 << 16;
const SIZE_POLL: Duration = Duration::from_millis(500);

/// Dropping it removes its folder.
pub struct Workshop {
    folder: PathBuf,
    environment: Vec<(OsString, OsString)>,
}

/// Dropping it ends the process, and with that the helpers whose pipes it holds.
pub struct Running {
    pub out: BufReader<ChildStdout>,
    child: Child,
    complaint: JoinHandle<String>,
}

impl Workshop {
    pub async fn new(remote: &Remote) -> Result<Self> {
        let settings = remote.connection().await?;
        let folder = scratch_folder(remote.settings.data.join(CLONES)).await?;
        let mut workshop = Self { folder, environment: Vec::new() };
        let settings_file = workshop.folder.join("settings");
        tokio::fs::write(&settings_file, SETTINGS).await?;
        let repository = workshop.folder.join("repository");
        let mut set = |name: &str, value: OsString| workshop.environment.push((name.into(), value));
        set("GIT_DIR", repository.into());
        set("GIT_CONFIG_GLOBAL", settings_file.into());
        set("GIT_CONFIG_NOSYSTEM", "1".into());
        set("GIT_ALLOW_PROTOCOL", remote.url.scheme().into());
        set("GIT_TERMINAL_PROMPT", "0".into());
        set("GIT_NO_LAZY_FETCH", "1".into());
        // Unlike arguments, these are hidden from the machine's other users.
        set("GIT_CONFIG_COUNT", settings.len().to_string().into());
        for (number, (key, value)) in settings.into_iter().enumerate() {
            set(&format!("GIT_CONFIG_KEY_{number}"), key.into());
            set(&format!("GIT_CONFIG_VALUE_{number}"), value.into());
        }
        let passed = [("PATH", "PATH"), ("SSL_CERT_FILE", "GIT_SSL_CAINFO")];
        for (ours, its) in passed {
            std::env::var_os(ours).into_iter().for_each(|value| set(its, value));
        }
        let init = ["init", "--quiet", "--bare", "--template="];
        workshop.output(&init, fetch_limit(&remote.settings)).await?;
        Ok(workshop)
    }

    pub fn start(&self, arguments: &[&str]) -> Result<Running> {
        let mut command = Command::new("git");
        command.args(arguments).env_clear().envs(self.environment.iter().cloned());
        command.current_dir(&self.folder).kill_on_drop(true);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().map_err(|error| {
            Code::SourceUnavailable
                .because(format!("the program `git` cannot be started; install it: {error}"))
        })?;
        let pipes = child.stdout.take().zip(child.stderr.take());
        let (out, mut errors) = pipes.ok_or_else(|| Error::internal("git has no pipes"))?;
        let complaint = tokio::spawn(async move {
            let mut bytes = Vec::new();
            let _ = (&mut errors).take(READ_BYTES).read_to_end(&mut bytes).await;
            String::from_utf8_lossy(&bytes).into_owned()
        });
        Ok(Running { out: BufReader::with_capacity(PIECE_BYTES, out), child, complaint })
    }

    /// For a command that prints little.
    pub async fn output(&self, arguments: &[&str], limit: Duration) -> Result<String> {
        let mut git = self.start(arguments)?;
        let run = async move {
            let mut bytes = Vec::new();
            (&mut git.out).take(READ_BYTES).read_to_end(&mut bytes).await?;
            git.finish().await.map(|()| String::from_utf8_lossy(&bytes).into_owned())
        };
        tokio::time::timeout(limit, run).await.map_err(|_| too_slow())?
    }

    /// Returns once the folder holds more than this.
    pub async fn outgrow(&self, most_mb: u64) -> Error {
        loop {
            tokio::time::sleep(SIZE_POLL).await;
            let files = WalkDir::new(&self.folder).into_iter().flatten();
            let size = || files.filter_map(|file| Some(file.metadata().ok()?.len())).sum::<u64>();
            if tokio::task::spawn_blocking(size).await.is_ok_and(|bytes| bytes >> 20 > most_mb) {
                return Code::TooLarge.because(format!(
                    "the branch's files take over {most_mb} MB; raise `limits.unpacked_mb`"
                ));
            }
        }
    }
}

impl Drop for Workshop {
    fn drop(&mut self) {
        let folder = std::mem::take(&mut self.folder);
        if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            runtime.spawn_blocking(move || std::fs::remove_dir_all(folder));
        }
    }
}

impl Running {
    pub async fn finish(self) -> Result<()> {
        let Self { out, mut child, complaint } = self;
        drop(out);
        match child.wait().await?.success() {
            true => Ok(()),
            false => Err(failure(&complaint.await?)),
        }
    }
}

/// The first call removes what a killed process left. No other process holds this data folder.
async fn scratch_folder(clones: PathBuf) -> Result<PathBuf> {
    static CLEARED: OnceCell<()> = OnceCell::const_new();
    CLEARED.get_or_init(async || drop(tokio::fs::remove_dir_all(&clones).await)).await;
    let make = move || -> io::Result<PathBuf> {
        std::fs::create_dir_all(&clones)?;
        tempfile::tempdir_in(clones)?.keep().canonicalize()
    };
    Ok(tokio::task::spawn_blocking(make).await??)
}

/// Without a locale, `git` complains in English.
fn failure(complaint: &str) -> Error {
    let has = |words: &[&str]| words.iter().any(|words| complaint.contains(words));
    if has(&["could not read Username", "Authentication failed", "error: 401", "error: 403"]) {
        return denied("the Git server refuses the request");
    }
    let line = complaint.lines().find(|line| line.starts_with("fatal:")).unwrap_or("git failed");
    let advice = match () {
        () if has(&["error: 429"]) => {
            "the server limits how often it is asked, so sync again later"
        }
        () if has(&["error: 30"]) => "give the address that it redirects to",
        () => "check `url`, or sync again later",
    };
    undelivered(format_args!("{}; {advice}", &line[..line.floor_char_boundary(300)]))
}

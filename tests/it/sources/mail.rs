//! Mail on a real Dovecot.

use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command};

use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

use super::contract::{Manner, Remote, holds_for};
use super::wire::Wire;
use super::*;
use crate::support::{eventually, provided};

const NOBODY: u32 = 65_534;
const CERTIFY: &str = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -keyout key.pem \
    -out cert.pem -subj /CN=mail -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE";

struct Dovecot {
    process: Child,
    folder: TempDir,
    port: u16,
    tls_port: u16,
    wire: Wire,
}

fn output(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().into()
}

/// Dovecot serves no mail as root.
fn as_owner_of(folder: &Path, program: &str) -> Command {
    let (mut command, owner) = (Command::new(program), folder.metadata().unwrap());
    if owner.uid() == NOBODY {
        command.uid(NOBODY).gid(NOBODY);
    }
    command
}

fn settings(folder: &Path, port: u16, tls_port: u16) -> String {
    let [user, group] = ["-un", "-gn"].map(|which| output(as_owner_of(folder, "id").arg(which)));
    let home = folder.display();
    format!(
        "base_dir = {home}/run
        state_dir = {home}/state
        log_path = {home}/log
        protocols = imap
        listen = 127.0.0.1
        default_internal_user = {user}
        default_login_user = {user}
        default_internal_group = {group}
        ssl_cert = <{home}/cert.pem
        ssl_key = <{home}/key.pem
        auth_failure_delay = 0
        first_valid_uid = 1
        mail_location = maildir:{home}/mail
        mail_fsync = never
        mail_max_userip_connections = 1000
        passdb {{\n driver = static\n args = password={SECRET}\n }}
        userdb {{\n driver = static\n args = home={home}\n }}
        service anvil {{\n chroot =\n unix_listener anvil-auth-penalty {{\n mode = 0\n }}\n }}
        service imap-login {{
            chroot =
            inet_listener imap {{\n port = {port}\n }}
            inet_listener imaps {{\n port = {tls_port}\n }}
        }}\n"
    )
}

impl Dovecot {
    async fn start() -> Self {
        let folder = TempDir::new().unwrap();
        let (path, file) = (folder.path(), folder.path().join("dovecot.conf"));
        output(Command::new("openssl").current_dir(path).args(CERTIFY.split_whitespace()));
        std::fs::set_permissions(path.join("key.pem"), PermissionsExt::from_mode(0o644)).unwrap();
        if path.metadata().unwrap().uid() == 0 {
            chown(path, Some(NOBODY), Some(NOBODY)).unwrap();
        }
        // It cannot choose its ports, and another test may take these first.
        for _ in 0..20 {
            let probes = [(); 2].map(|()| std::net::TcpListener::bind("127.0.0.1:0").unwrap());
            let [port, tls_port] = probes.map(|probe| probe.local_addr().unwrap().port());
            std::fs::write(&file, settings(path, port, tls_port)).unwrap();
            let mut command = as_owner_of(path, &provided("TEST_DOVECOT"));
            let mut process = command.args(["-F", "-c"]).arg(&file).spawn().unwrap();
            let log = || std::fs::read_to_string(path.join("log")).unwrap_or_default();
            let is_up = || log().contains("starting up");
            eventually("Dovecot starts or ends", async || {
                is_up() || process.try_wait().unwrap().is_some()
            })
            .await;
            if is_up() {
                let wire = Wire::to_imap(format!("127.0.0.1:{port}")).await;
                return Self { process, folder, port, tls_port, wire };
            }
            process.wait().unwrap();
        }
        panic!("Dovecot does not start");
    }

    /// As the mailbox's owner. Returns all replies.
    async fn run(&self, commands: &[&str]) -> String {
        let mut stream =
            BufReader::new(TcpStream::connect(("127.0.0.1", self.port)).await.unwrap());
        let (login, mut replies) = (format!("LOGIN reader {SECRET}"), String::new());
        for command in [login.as_str()].iter().chain(commands) {
            stream.write_all(format!("own {command}\r\n").as_bytes()).await.unwrap();
            let mut line = String::new();
            while !line.starts_with("own ") {
                line.clear();
                assert!(stream.read_line(&mut line).await.unwrap() > 0, "{replies}");
                replies += &line;
            }
            assert!(line.starts_with("own OK"), "{replies}");
        }
        replies
    }

    async fn append(&self, folder: &str, mail: &str) {
        let mail = mail.replace('\n', "\r\n");
        self.run(&[&format!("APPEND {folder} {{{}+}}\r\n{mail}", mail.len())]).await;
    }
}

/// Killed outright, it would leave its helpers behind.
impl Drop for Dovecot {
    fn drop(&mut self) {
        Server::signal(self.process.id(), "TERM");
        let _ = self.process.wait();
    }
}

impl Remote for Dovecot {
    fn spec(&self) -> Value {
        let port: u16 = self.wire.host["127.0.0.1:".len()..].parse().unwrap();
        let credentials = json!({ "user": "reader", "password": SECRET });
        json!({ "type": "imap", "host": "127.0.0.1", "port": port, "security": "none", "credentials": credentials })
    }

    async fn set(&self, name: &str, text: Option<&str>) {
        let find = format!("SEARCH RETURN (SAVE) SUBJECT {name}");
        self.run(&["SELECT INBOX", &find, r"STORE $ +FLAGS (\Deleted)", "EXPUNGE"]).await;
        if let Some(text) = text {
            self.append("INBOX", &format!("From: desk@example.com\nSubject: {name}\n\n{text}\n"))
                .await;
        }
    }

    fn wire(&self) -> Option<&Wire> {
        Some(&self.wire)
    }

    fn manner(&self) -> Manner {
        Manner::Imap
    }
}

#[tokio::test]
#[ignore = "needs TEST_DOVECOT"]
async fn imap_keeps_the_contract() {
    holds_for(&Dovecot::start().await).await;
}

#[tokio::test]
#[ignore = "needs TEST_DOVECOT"]
async fn chosen_folders_are_read_with_their_attachments_and_left_unread() {
    let (server, contracts) = (Dovecot::start().await, "&VAhUDA-");
    server.run(&[&format!("CREATE {contracts}")]).await;
    server.set("private", Some("Not in a chosen folder.")).await;
    let mail = "From: desk@example.com\nSubject: =?UTF-8?B?56ef57qm?=\nMIME-Version: 1.0\n\
        Content-Type: multipart/mixed; boundary=part\n\n--part\n\nSee the lease.\n--part\n\
        Content-Disposition: attachment; filename=lease.txt\n\nThe tenant pays 900 euros.\n--part--\n";
    for mail in [mail, "From: desk@example.com\nSubject: Lunch\n\nSoup today.\n"] {
        server.append(contracts, mail).await;
    }
    let mut spec = server.spec();
    spec["folders"] = json!(["合同"]);
    let followed = Followed::reaching(&[&server.wire.host], spec.clone()).await;
    let base = followed.base();
    let added = sync(&base).await;
    assert_eq!((added.len(), holding(&base, "chosen").await.len()), (2, 0));
    let document = base.document(&added[0]["added ".len()..]).await;
    assert_eq!([&document["title"], &document["metadata"]["mail_folder"]], ["租约", "合同"]);
    let hit = &base.search(json!({ "query": "tenant", "mode": "keyword" })).await[0];
    assert_eq!(hit["document_id"], document["id"]);
    assert!(text(&hit["metadata"]["source_url"]).ends_with("/;UID=1"), "{hit}");
    let select = format!("SELECT {contracts}");
    assert!(server.run(&[&select, "SEARCH UNSEEN"]).await.contains("* SEARCH 1 2\r\n"));

    server.wire.reset();
    assert_eq!(sync(&base).await, NOTHING);
    assert!(!server.wire.reset().iter().any(|line| line.path.contains("FETCH")));
    server.run(&[&select, r"STORE 1 +FLAGS (\Deleted)"]).await;
    assert_eq!(sync(&base).await, [added[0].replace("added", "removed")]);
    assert_eq!(holding(&base, "tenant").await, NOTHING);

    spec["folders"] = json!(["合同", "\" x"]);
    put(&base, "sources/far", spec).await.expect(200);
    assert!(failing_sync(&base, json!({}), "source_unavailable").await.contains("check its name"));
}

#[tokio::test]
#[ignore = "needs TEST_DOVECOT"]
async fn tls_is_the_default_and_the_certificate_is_checked() {
    let server = Dovecot::start().await;
    server.set("lunch", Some("Soup today.")).await;
    let hosts = format!("127.0.0.1:{},127.0.0.1:{}", server.port, server.tls_port);
    let certificate = server.folder.path().join("cert.pem");
    let trust = [(ALLOWED, hosts.as_str()), ("SSL_CERT_FILE", certificate.to_str().unwrap())];
    let (trusting, wary) = tokio::join!(Followed::with(&trust), Followed::with(&trust[..1]));
    for (port, security) in [(server.tls_port, None), (server.port, Some("starttls"))] {
        let mut spec = server.spec();
        spec["port"] = json!(port);
        spec.as_object_mut().unwrap().remove("security");
        security.into_iter().for_each(|security| spec["security"] = json!(security));
        let preview = trusting.base().post("sources/far/preview", spec.clone()).await.expect(200);
        assert_eq!(each(&preview["items"], "title"), ["lunch"]);
        let refusal = wary.base().post("sources/far/preview", spec).await;
        assert!(refusal.expect_problem(422, "source_unavailable").contains("certificate"));
    }
}

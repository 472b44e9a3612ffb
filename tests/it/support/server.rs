//! A `lorebase serve` process on a scratch folder, and calls to it.

use std::path::PathBuf;
use std::process::{Child, Command};

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::header::{AUTHORIZATION, HeaderMap};
use reqwest::multipart::{Form, Part};
use reqwest::{Client, Method, RequestBuilder};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Postgres, each, eventually, list, lorebase, run, text};

pub struct Server {
    pub url: String,
    pub process: Child,
    pub folder: TempDir,
    /// Applies from the next start.
    pub environment: Vec<(String, String)>,
    client: Client,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Value,
}

pub struct Base<'a> {
    pub server: &'a Server,
    pub path: String,
}

impl Server {
    pub async fn start() -> Self {
        Self::with("", &[]).await
    }

    pub async fn with(settings: &str, environment: &[(&str, &str)]) -> Self {
        Self::in_folder(TempDir::new().unwrap(), settings, environment).await
    }

    /// Guarded by this key, which all of its requests carry.
    pub async fn with_key(settings: &str, key: &str) -> Self {
        let mut server = Self::with(settings, &[("LOREBASE_API_KEY", key)]).await;
        server.send_key(key);
        server
    }

    /// From now on, with every request.
    pub fn send_key(&mut self, key: &str) {
        let headers =
            HeaderMap::from_iter([(AUTHORIZATION, format!("Bearer {key}").parse().unwrap())]);
        self.client = Client::builder().no_proxy().default_headers(headers).build().unwrap();
    }

    /// With only its data on `disk`, so that it can log when that is full.
    pub async fn on_disk(disk: &std::path::Path, settings: &str) -> Self {
        let folder = TempDir::new().unwrap();
        std::os::unix::fs::symlink(disk, folder.path().join("lorebase-data")).unwrap();
        Self::in_folder(folder, settings, &[]).await
    }

    pub async fn in_folder(folder: TempDir, settings: &str, environment: &[(&str, &str)]) -> Self {
        std::fs::write(folder.path().join("lorebase.toml"), settings).unwrap();
        let mut environment: Vec<_> =
            environment.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
        // `.ci/run` runs the tests of the catalog a second time, with this set.
        if std::env::var_os("TEST_ALL_ON_POSTGRES").is_some() {
            environment.insert(0, ("LOREBASE_DATABASE_URL".into(), Postgres::database().await));
        }
        let (process, client) =
            (spawn(&folder, &environment), Client::builder().no_proxy().build().unwrap());
        let mut server = Self { url: String::new(), process, folder, environment, client };
        server.wait_until_serving().await;
        server
    }

    /// With a default chat model at `url`, and a base `english` that holds a refund policy.
    pub async fn with_chat(url: &str, more_settings: &str) -> Self {
        let server = Self::with(
            &format!("[chat_models.default]\nurl = '{url}'\nmodel = 'small'\n{more_settings}"),
            &[],
        )
        .await;
        let policy = "Refunds are paid within 14 days. Shipping is free above 50 euros.";
        server.english().await.add_texts(&[("policy", policy)]).await;
        server
    }

    /// Kills the process without warning, and starts another.
    pub async fn restart(&mut self) {
        self.kill();
        std::fs::write(self.data().join("lock"), "").unwrap();
        self.process = spawn(&self.folder, &self.environment);
        self.wait_until_serving().await;
    }

    /// What a start that must fail says.
    pub async fn refused_start(&self) -> String {
        run(self.command(), &["serve", "--listen", "127.0.0.1:0"]).await.unwrap_err()
    }

    pub fn kill(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }

    pub fn signal(process: u32, name: &str) {
        assert!(
            Command::new("sh")
                .args(["-c", &format!("kill -{name} {process}")])
                .status()
                .unwrap()
                .success()
        );
    }

    pub fn data(&self) -> PathBuf {
        self.folder.path().join("lorebase-data")
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(self.folder.path().join("log")).unwrap()
    }

    /// The program with this server's settings and data folder.
    pub fn command(&self) -> Command {
        let mut command = lorebase();
        command.current_dir(self.folder.path()).envs(self.environment.clone());
        command
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.client.request(method, format!("{}{path}", self.url))
    }

    pub async fn get(&self, path: &str) -> Reply {
        Reply::to(self.request(Method::GET, path)).await
    }

    pub async fn send(&self, method: Method, path: &str, body: Value) -> Reply {
        Reply::to(self.request(method, path).json(&body)).await
    }

    /// Waits for the job that a request started to end.
    pub async fn ended(&self, job: &Value) -> Value {
        let mut latest = Value::Null;
        eventually("the job ends", async || {
            latest = self.get(&format!("/api/v1/jobs/{}", text(&job["id"]))).await.expect(200);
            !["queued", "running"].contains(&text(&latest["status"]))
        })
        .await;
        latest
    }

    pub async fn create(&self, base: Value) -> Base<'_> {
        let created = self.send(Method::POST, "/api/v1/bases", base).await.expect(201);
        self.base(text(&created["name"]))
    }

    /// A new base on the quicker models.
    pub async fn english(&self) -> Base<'_> {
        self.create(json!({ "name": "english", "profile": "english" })).await
    }

    pub fn base(&self, name: &str) -> Base<'_> {
        Base { server: self, path: format!("/api/v1/bases/{name}") }
    }

    async fn wait_until_serving(&mut self) {
        eventually("the service starts", async || {
            assert!(
                self.process.try_wait().unwrap().is_none(),
                "the service ended: {}",
                self.log()
            );
            self.url = std::fs::read_to_string(self.data().join("lock")).unwrap_or_default();
            !self.url.is_empty()
        })
        .await;
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
        if std::thread::panicking() {
            let log = self.log();
            log.lines().filter(|line| !line.contains("INFO")).for_each(|line| eprintln!("{line}"));
        }
    }
}

fn spawn(folder: &TempDir, environment: &[(String, String)]) -> Child {
    let log =
        std::fs::File::options().create(true).append(true).open(folder.path().join("log")).unwrap();
    let mut command = lorebase();
    command
        .args(["serve", "--listen", "127.0.0.1:0"])
        .current_dir(folder.path())
        .envs(environment.to_vec());
    command.stderr(log).spawn().unwrap()
}

impl Reply {
    pub async fn to(request: RequestBuilder) -> Self {
        let response = request.send().await.unwrap();
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        Self { status, headers, body: response.json().await.unwrap_or_default() }
    }

    #[track_caller]
    pub fn expect(self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.body);
        self.body
    }

    /// Returns the problem's detail.
    #[track_caller]
    pub fn expect_problem(self, status: u16, code: &str) -> String {
        assert_eq!(
            (self.status, self.body["code"].as_str()),
            (status, Some(code)),
            "{}",
            self.body
        );
        assert_eq!(self.headers["content-type"], "application/problem+json");
        text(&self.body["detail"]).to_owned()
    }
}

impl Base<'_> {
    pub fn document_path(&self, id: &str) -> String {
        format!("{}/documents/{}", self.path, utf8_percent_encode(id, NON_ALPHANUMERIC))
    }

    pub async fn post(&self, route: &str, body: Value) -> Reply {
        self.server.send(Method::POST, &format!("{}/{route}", self.path), body).await
    }

    pub async fn post_form(&self, route: &str, form: Form) -> Reply {
        Reply::to(
            self.server.request(Method::POST, &format!("{}/{route}", self.path)).multipart(form),
        )
        .await
    }

    /// Starts a job, and checks that it succeeds.
    pub async fn run(&self, route: &str, body: Value) -> Value {
        let job = self.server.ended(&self.post(route, body).await.expect(202)).await;
        assert_eq!(job["status"], "succeeded", "{job}");
        job
    }

    pub async fn patch(&self, edit: Value) -> Value {
        self.server.send(Method::PATCH, &self.path, edit).await.expect(200)
    }

    /// Adds documents and waits until all are ready.
    pub async fn add(&self, documents: Value) -> Value {
        let documents = self.try_add(documents).await;
        assert!(
            list(&documents).iter().all(|document| document["status"] == "ready"),
            "{documents}"
        );
        documents
    }

    pub async fn try_add(&self, documents: Value) -> Value {
        self.post("documents?wait=true", json!({ "documents": documents })).await.expect(200)["documents"].take()
    }

    pub async fn add_texts(&self, texts: &[(&str, &str)]) {
        self.add(texts.iter().map(|(id, text)| json!({ "id": id, "text": text })).collect()).await;
    }

    pub fn form(name: &str, bytes: impl Into<Vec<u8>>) -> Form {
        Form::new()
            .percent_encode_noop()
            .part("file", Part::bytes(bytes.into()).file_name(name.to_owned()))
    }

    /// Uploads a file, in place of any with its name, and waits until it is ready or has failed.
    pub async fn upload(&self, name: &str, bytes: impl Into<Vec<u8>>) -> Value {
        self.post_form("documents?wait=true&replace=true", Self::form(name, bytes))
            .await
            .expect(200)["documents"][0]
            .take()
    }

    /// Uploads a file under `id`, after these other parts, and waits until it is ready or has failed.
    pub async fn put_file(
        &self,
        id: &str,
        bytes: impl Into<Vec<u8>>,
        parts: &[(&str, &str)],
    ) -> Value {
        let form = Form::new().text("id", id.to_owned());
        let form = parts
            .iter()
            .fold(form, |form, (name, text)| form.text(name.to_string(), text.to_string()));
        let name = id.rsplit('/').next().unwrap().to_owned();
        let form = form.part("file", Part::bytes(bytes.into()).file_name(name));
        self.post_form("documents?wait=true", form).await.expect(200)["documents"][0].take()
    }

    pub async fn edit(&self, id: &str, edit: Value) -> Value {
        self.server.send(Method::PATCH, &self.document_path(id), edit).await.expect(200)
    }

    /// A stored conversation's turns.
    pub async fn turns(&self, id: &str) -> Value {
        self.server.get(&format!("{}/conversations/{id}", self.path)).await.expect(200)["turns"]
            .take()
    }

    pub async fn document(&self, id: &str) -> Value {
        self.server.get(&self.document_path(id)).await.expect(200)
    }

    pub async fn chunks(&self, id: &str) -> Value {
        self.server.get(&format!("{}/chunks?limit=1000", self.document_path(id))).await.expect(200)
            ["chunks"]
            .take()
    }

    pub async fn delete(&self, id: &str) {
        Reply::to(self.server.request(Method::DELETE, &self.document_path(id))).await.expect(204);
    }

    pub async fn settle(&self) {
        eventually("the queue is empty", async || {
            let counts = &self.server.get(&self.path).await.expect(200)["documents"];
            counts["queued"] == 0 && counts["processing"] == 0
        })
        .await;
    }

    /// The hits of a search in which no stage failed.
    pub async fn search(&self, request: Value) -> Value {
        let mut reply = self.post("search", request).await.expect(200);
        assert_eq!(reply["degraded"], json!([]), "{}", reply["degraded_reasons"]);
        reply["results"].take()
    }

    /// The documents of a search's hits, in order.
    pub async fn found(&self, request: Value) -> Vec<String> {
        each(&self.search(request).await, "document_id").into_iter().map(str::to_owned).collect()
    }

    /// The text that a stream sent, and its final answer.
    pub async fn ask_streamed(&self, mut request: Value) -> (String, Value) {
        request["stream"] = json!(true);
        let response = self
            .server
            .request(Method::POST, &format!("{}/ask", self.path))
            .json(&request)
            .send()
            .await
            .unwrap();
        assert_eq!(response.headers()["content-type"], "text/event-stream");
        let stream = response.text().await.unwrap();
        let events = stream
            .split("\n\n")
            .filter_map(|event| event.strip_prefix("event: ")?.split_once("\ndata: "));
        let events: Vec<(&str, Value)> =
            events.map(|(name, data)| (name, serde_json::from_str(data).unwrap())).collect();
        let [("sources", _), texts @ .., ("answer", answer)] = &events[..] else {
            panic!("{stream}")
        };
        (texts.iter().map(|(_, piece)| text(&piece["text"])).collect(), answer.clone())
    }

    pub async fn ask(&self, question: &str) -> Value {
        self.post("ask", json!({ "question": question })).await.expect(200)
    }
}

//! What stands between the service and a server, real or not: it counts requests and brings faults.

use std::collections::HashMap;
use std::sync::Arc;

use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::Request;
use axum::http::{HeaderMap, Method, StatusCode};
use axum::response::{Html, IntoResponse, Response};
use parking_lot::Mutex;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};

#[derive(Clone)]
pub struct Wire {
    /// With its port.
    pub host: String,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    seen: Vec<Asked>,
    fault: Option<(Target, Fault)>,
}

#[derive(Clone, Default)]
pub struct Asked {
    pub method: Method,
    /// Of a line of IMAP, its text.
    pub path: String,
    pub query: String,
    pub headers: HeaderMap,
    pub body: Bytes,
    pub is_download: bool,
}

#[derive(Debug, Clone, Copy)]
pub enum Target {
    /// Counted from 0, and from when the fault was set.
    Request(usize),
    Downloads,
    All,
}

#[derive(Debug, Clone, Copy)]
pub enum Fault {
    /// The connection breaks before the reply is whole.
    Cut,
    Status(u16),
    /// 429, with so many seconds to wait.
    Throttle(u32),
    /// 200, with this in place of the reply.
    Body(&'static str),
}

impl Asked {
    pub fn parameter(&self, name: &str) -> Option<String> {
        fields(self.query.as_bytes()).remove(name)
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    /// The parts of its path, decoded.
    pub fn parts(&self) -> Vec<String> {
        let decode = |part| percent_encoding::percent_decode_str(part).decode_utf8_lossy().into();
        self.path[1..].split('/').map(decode).collect()
    }

    pub fn origin(&self) -> String {
        format!("http://{}", self.header("host"))
    }
}

pub fn fields(encoded: &[u8]) -> HashMap<String, String> {
    url::form_urlencoded::parse(encoded).into_owned().collect()
}

impl Wire {
    async fn bind() -> (Self, TcpListener) {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        (Self { host: listener.local_addr().unwrap().to_string(), state: Arc::default() }, listener)
    }

    /// In front of a double.
    pub async fn to_double(
        is_download: fn(&Asked) -> bool,
        reply: impl Fn(&Asked) -> Response + Clone + Send + Sync + 'static,
    ) -> Self {
        Self::serve(is_download, move |asked| std::future::ready(reply(&asked))).await
    }

    /// In front of a real server. Its replies come in chunks, with no length.
    pub async fn to_server(is_download: fn(&Asked) -> bool, url: String) -> Self {
        let client = reqwest::Client::builder().no_proxy().build().unwrap();
        Self::serve(is_download, move |asked| {
            let address = format!("{url}{}?{}", asked.path, asked.query);
            let request = client.request(asked.method, address.trim_end_matches('?'));
            async move {
                let reply = request.headers(asked.headers).body(asked.body).send().await.unwrap();
                let (status, mut headers) = (reply.status(), reply.headers().clone());
                headers.remove("content-length");
                (status, headers, Body::from_stream(reply.bytes_stream())).into_response()
            }
        })
        .await
    }

    pub async fn serve<F: Future<Output = Response> + Send>(
        is_download: fn(&Asked) -> bool,
        reply: impl Fn(Asked) -> F + Clone + Send + Sync + 'static,
    ) -> Self {
        let (wire, listener) = Self::bind().await;
        let shared = wire.clone();
        let router = Router::new().fallback(move |request: Request| async move {
            let (parts, body) = request.into_parts();
            let mut asked = Asked {
                method: parts.method,
                path: parts.uri.path().into(),
                query: parts.uri.query().unwrap_or_default().into(),
                headers: parts.headers,
                body: axum::body::to_bytes(body, usize::MAX).await.unwrap(),
                is_download: false,
            };
            asked.is_download = is_download(&asked);
            match shared.note(asked.clone()) {
                None => reply(asked).await,
                Some(Fault::Cut) => cut(reply(asked).await).await,
                Some(Fault::Status(status)) => {
                    StatusCode::from_u16(status).unwrap().into_response()
                }
                Some(Fault::Throttle(seconds)) => {
                    (StatusCode::TOO_MANY_REQUESTS, [("retry-after", seconds)]).into_response()
                }
                Some(Fault::Body(text)) => Html(text).into_response(),
            }
        });
        tokio::spawn(axum::serve(listener, router).into_future());
        wire
    }

    /// In front of a mail server. Every fault closes the connection.
    pub async fn to_imap(server: String) -> Self {
        let (wire, listener) = Self::bind().await;
        let shared = wire.clone();
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(shared.clone().relay_lines(client, server.clone()));
            }
        });
        wire
    }

    async fn relay_lines(self, mut client: TcpStream, server: String) -> std::io::Result<()> {
        let mut server = TcpStream::connect(server).await?;
        let ((commands, mut to_client), (mut replies, mut to_server)) =
            (client.split(), server.split());
        let forward = async {
            let mut lines = BufReader::new(commands).lines();
            while let Some(line) = lines.next_line().await? {
                let is_download = line.contains("BODY.PEEK[]");
                if self
                    .note(Asked { path: line.clone(), is_download, ..Asked::default() })
                    .is_some()
                {
                    break;
                }
                to_server.write_all(format!("{line}\r\n").as_bytes()).await?;
            }
            Ok(())
        };
        tokio::select! {
            outcome = forward => outcome,
            outcome = tokio::io::copy(&mut replies, &mut to_client) => outcome.map(drop),
        }
    }

    fn note(&self, asked: Asked) -> Option<Fault> {
        let mut state = self.state.lock();
        let fault = state.fault.filter(|(target, _)| match target {
            Target::Request(number) => *number == state.seen.len(),
            Target::Downloads => asked.is_download,
            Target::All => true,
        });
        state.seen.push(asked);
        fault.map(|(_, fault)| fault)
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}/{path}", self.host)
    }

    pub fn bring(&self, target: Target, fault: Fault) {
        *self.state.lock() = State { seen: Vec::new(), fault: Some((target, fault)) };
    }

    /// Ends any fault, and returns the requests since the last such call or the last fault.
    pub fn reset(&self) -> Vec<Asked> {
        std::mem::take(&mut *self.state.lock()).seen
    }
}

async fn cut(whole: Response) -> Response {
    let (mut parts, body) = whole.into_parts();
    parts.headers.remove("content-length");
    let bytes = axum::body::to_bytes(body, usize::MAX).await.unwrap();
    let pieces = [Ok(bytes.slice(..bytes.len() / 2)), Err(std::io::Error::other("cut"))];
    Response::from_parts(parts, Body::from_stream(futures::stream::iter(pieces)))
}

pub fn basic(user: &str, password: &str) -> String {
    use base64::prelude::{BASE64_STANDARD, Engine};
    format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}")))
}

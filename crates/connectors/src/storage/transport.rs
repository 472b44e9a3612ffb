//! Carries OpenDAL's requests through the connectors' own client.

use std::sync::Arc;

use futures::{TryStreamExt, stream};
use lorebase_common::cpu::{self, Urgency};
use lorebase_common::error::{Error, Result};
use opendal::raw::Operation;
use opendal::{Buffer, HttpBody, HttpTransport, HttpTransporter, Operator};
use reqwest::header::{ACCEPT_ENCODING, CONTENT_LENGTH, HOST, HeaderValue, LINK};
use reqwest::{Request, Response, StatusCode};
use url::Url;

use super::list_page::{self, ListPage};
use super::wrap;
use crate::credentials::denied;
use crate::net::{self, Dialect, Fetcher, Refusal, malformed, unreachable};
use crate::web::leads_to_sign_in;
use crate::{Context, Listing};

const BUCKETS: Dialect = Dialect {
    denied: &[
        "InvalidAccessKeyId",
        "SignatureDoesNotMatch",
        "ExpiredToken",
        "InvalidToken",
        "SecurityTokenExpired",
        "InvalidSecurityToken",
    ],
    throttled: &["SlowDown"],
};

#[derive(Clone)]
pub struct Transport {
    fetcher: Arc<Fetcher>,
    server: url::Origin,
    /// Told of each page of a list.
    listing: Option<Listing>,
}

impl Transport {
    /// Blocks.
    pub fn new(context: &Context, root: &Url) -> Result<Self> {
        let fetcher = Fetcher::new(&context.settings, BUCKETS)?.into();
        Ok(Self { fetcher, server: root.origin(), listing: None })
    }

    /// OpenDAL is built without a client, so the operator can do nothing without this.
    pub fn carry(&self, operator: &Operator, listing: Option<&Listing>) -> Operator {
        let transport = HttpTransporter::new(Self { listing: listing.cloned(), ..self.clone() });
        operator.clone().with_context(operator.context().with_http_transport(transport))
    }

    async fn exchange(
        &self,
        request: http::Request<Buffer>,
    ) -> Result<http::Response<HttpBody>, Refusal> {
        let is_list = request.extensions().get() == Some(&Operation::List);
        let request = own_request(request)?;
        if let Some(listing) = self.listing.as_ref().filter(|_| is_list) {
            let page = Buffer::from(self.list(request, listing).await?);
            return Ok(http::Response::new(HttpBody::new(stream::iter([Ok(page)]), None)));
        }
        let response = self.send(request).await?;
        let mut reply = http::Response::new(());
        *reply.headers_mut() = response.headers().clone();
        // OpenDAL insists on a length, which a reply in chunks lacks. It reads to the end whatever this says.
        reply.headers_mut().entry(CONTENT_LENGTH).or_insert(HeaderValue::from(0));
        let pieces = response.bytes_stream().map_ok(Buffer::from);
        let pieces = pieces.map_err(|error| wrap(unreachable(error)));
        // An empty piece would pass for the end.
        let pieces = pieces.try_filter(|piece| std::future::ready(!piece.is_empty()));
        Ok(reply.map(|()| HttpBody::new(pieces, None)))
    }

    async fn send(&self, request: Request) -> Result<Response, Refusal> {
        // So no signer can ask anybody else for a key.
        if request.url().origin() != self.server {
            return Err(malformed("it points to another server").into());
        }
        let asked = request.url().clone();
        let may_follow = |target: &Url| !leads_to_sign_in(&asked, target);
        let response = self.fetcher.send_within(request, &may_follow).await?;
        match response.status() {
            StatusCode::OK | StatusCode::MULTI_STATUS => Ok(response),
            _ if Fetcher::target_of(&response)?.is_some() => {
                Err(denied("the server redirects to a sign-in page").into())
            }
            // Amazon names no address when a bucket is elsewhere.
            StatusCode::MOVED_PERMANENTLY => Err(malformed("it is in another `region`").into()),
            status => Err(malformed(format_args!("its status is {status}")).into()),
        }
    }

    /// One page of a bucket's list, or all pages of a WebDAV folder as one: Nutstore sends 750 entries at a time.
    async fn list(&self, mut request: Request, listing: &Listing) -> Result<String, Refusal> {
        let is_resumed = |(name, _): (std::borrow::Cow<str>, _)| {
            matches!(&*name, "continuation-token" | "marker")
        };
        let mut is_later = request.url().query_pairs().any(is_resumed);
        let mut all: Option<ListPage> = None;
        loop {
            let copy = request.try_clone().ok_or_else(|| Error::internal("a body is a stream"))?;
            let response = self.send(copy).await?;
            let next = next_link(&response)?;
            let bytes = net::reply(response).await?;
            let page = cpu::run(Urgency::Background, || list_page::check(bytes)).await??;
            listing.page(page.entries, is_later || page.promises_more || next.is_some()).await?;
            let joined = match all.take() {
                Some(earlier) => earlier.join(&page),
                None => page,
            };
            net::check_reply_size(joined.xml.len())?;
            let Some(next) = next else { return Ok(joined.xml) };
            (*request.url_mut(), is_later, all) = (next, true, Some(joined));
        }
    }
}

impl HttpTransport for Transport {
    async fn fetch(
        &self,
        request: http::Request<Buffer>,
    ) -> opendal::Result<http::Response<HttpBody>> {
        self.exchange(request).await.map_err(wrap)
    }
}

fn own_request(request: http::Request<Buffer>) -> Result<Request> {
    let (mut parts, body) = request.into_parts();
    let url = Url::parse(&parts.uri.to_string()).map_err(Error::internal)?;
    // The client writes it for whichever server a redirect names.
    parts.headers.remove(HOST);
    parts.headers.insert(ACCEPT_ENCODING, HeaderValue::from_static("identity"));
    for (name, value) in &mut parts.headers {
        value.set_sensitive(value.is_sensitive() || name.as_str().ends_with("-token"));
    }
    let mut request = Request::new(parts.method, url);
    *request.headers_mut() = parts.headers;
    *request.body_mut() = (!body.is_empty()).then(|| body.to_bytes().into());
    Ok(request)
}

fn next_link(response: &Response) -> Result<Option<Url>> {
    let headers = response.headers().get_all(LINK).iter().filter_map(|value| value.to_str().ok());
    let links =
        headers.flat_map(|header| header.split('<')).filter_map(|link| link.split_once('>'));
    let mut next = links.filter(|(_, rest)| rest.replace('"', "").contains("rel=next"));
    next.next().map(|(address, _)| response.url().join(address).map_err(malformed)).transpose()
}

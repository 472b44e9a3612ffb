//! Servers that read the picture of a page, and say what stands where on it.

mod docling;
mod mineru;

use std::collections::BTreeMap;

use bytes::Bytes;
use lorebase_common::config::{List, Secret, Settings};
use lorebase_common::cpu::Urgency;
use lorebase_common::error::Result;
use lorebase_document::{Ocr, Region};
use reqwest::RequestBuilder;
use reqwest::multipart::{Form, Part};

use super::remote::Endpoint;

/// Both kinds of server take a file in a form, and reply with JSON.
struct Protocol {
    name: &'static str,
    route: &'static str,
    /// Where a key is not sent as a bearer token.
    key_header: Option<&'static str>,
    fields: &'static [(&'static str, &'static str)],
    /// `None` for a reply without the page.
    regions: fn(&[u8]) -> Option<Vec<Region>>,
}

pub struct LayoutServer {
    protocol: &'static Protocol,
    endpoint: Endpoint,
    key: Option<Secret>,
    fields: BTreeMap<String, List>,
}

impl LayoutServer {
    pub(super) fn new(settings: &Settings) -> Option<Self> {
        let protocol = match settings.ocr {
            Ocr::Docling => &docling::PROTOCOL,
            Ocr::Mineru => &mineru::PROTOCOL,
            Ocr::Auto | Ocr::Tesseract | Ocr::Vision | Ocr::Off => return None,
        };
        let (url, key) = (settings.ocr_url.as_deref()?, settings.ocr_api_key.clone());
        let bearer = key.clone().filter(|_| protocol.key_header.is_none());
        let mut fields = settings.ocr_options.clone();
        for (name, value) in protocol.fields {
            fields.entry((*name).into()).or_insert_with(|| List(vec![(*value).into()]));
        }
        let endpoint =
            Endpoint::new(protocol.name, url, protocol.route, bearer, settings.model_timeout_s);
        Some(Self { protocol, endpoint, key, fields })
    }

    /// In reading order.
    pub async fn read(&self, png: Bytes) -> Result<Vec<Region>> {
        let reply = self.endpoint.fetch(|request| self.fill(request, &png), Urgency::Background);
        let (reply, regions) =
            (reply.await.map_err(|failure| failure.error)?, self.protocol.regions);
        tokio::task::spawn_blocking(move || regions(&reply)).await?.ok_or_else(|| {
            self.endpoint.error("did not read a page; check `ocr_url`, and see that server's log")
        })
    }

    fn fill(&self, mut request: RequestBuilder, png: &Bytes) -> RequestBuilder {
        if let (Some(header), Some(key)) = (self.protocol.key_header, &self.key) {
            request = request.header(header, key.expose());
        }
        let mut form = Form::new();
        for (name, List(values)) in &self.fields {
            form = values.iter().fold(form, |form, value| form.text(name.clone(), value.clone()));
        }
        let file = Part::stream_with_length(png.clone(), png.len() as u64).file_name("page.png");
        request.multipart(form.part("files", file))
    }
}

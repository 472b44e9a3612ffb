//! The web page, from `web/`. It holds no data, so it needs no key.

use axum::http::HeaderName;
use axum::http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS,
};
use axum::routing::get;

use super::Routes;

/// Only the page's own files run or load, and no string can become markup. Blobs are PDFs, shown by the browser.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; frame-src blob:; object-src blob:; base-uri 'none'; form-action 'none'; \
    frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'";

macro_rules! embed {
    ($($file:literal,)*) => {
        &[
            ("/", include_str!("../../web/index.html")),
            $((concat!("/web/", $file), include_str!(concat!("../../web/", $file))),)*
        ]
    };
}

/// Each file's path and text.
const FILES: &[(&str, &str)] = embed![
    "api/client.js",
    "api/events.js",
    "api/key.js",
    "app/caller.js",
    "app/header.js",
    "app/main.js",
    "app/new-base.js",
    "app/routes.js",
    "app/sign-in.js",
    "app/theme.js",
    "app/views.js",
    "chat/answer.js",
    "chat/cited.js",
    "chat/composer.js",
    "chat/history.js",
    "chat/inline.js",
    "chat/markdown.js",
    "chat/stream.js",
    "chat/tool-call.js",
    "chat/view.js",
    "documents/detail.js",
    "documents/drops.js",
    "documents/list.js",
    "documents/queue.js",
    "documents/state.js",
    "documents/summary.js",
    "documents/tray.js",
    "documents/view.js",
    "evaluation/chart.js",
    "evaluation/view.js",
    "icon.svg",
    "passages/files.js",
    "passages/marked.js",
    "passages/panel.js",
    "search/fate.js",
    "search/flow.js",
    "search/labels.js",
    "search/results.js",
    "search/stages.js",
    "search/view.js",
    "settings/base.js",
    "settings/chat-model-form.js",
    "settings/chat-models.js",
    "settings/jobs.js",
    "settings/keys.js",
    "settings/profiles.js",
    "settings/reindex.js",
    "settings/schedule.js",
    "settings/source-form.js",
    "settings/sources.js",
    "settings/syncs.js",
    "settings/view.js",
    "styles/chat.css",
    "styles/controls.css",
    "styles/documents.css",
    "styles/layout.css",
    "styles/search.css",
    "styles/theme.css",
    "text/advice.js",
    "text/format.js",
    "text/language.js",
    "text/zh.js",
    "ui/controls.js",
    "ui/dialog.js",
    "ui/dom.js",
    "ui/feedback.js",
    "ui/icons.js",
    "ui/poll.js",
    "ui/sections.js",
];

pub fn routes() -> Routes {
    FILES.iter().fold(Routes::new(), |routes, &(path, text)| {
        routes.route(path, get(move || async move { (headers(path), text) }))
    })
}

fn headers(path: &str) -> [(HeaderName, &'static str); 5] {
    let media_type = match path.rsplit('.').next() {
        Some("js") => "text/javascript; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/html; charset=utf-8",
    };
    [
        (CONTENT_TYPE, media_type),
        (CONTENT_SECURITY_POLICY, POLICY),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (REFERRER_POLICY, "same-origin"),
        // Files of two releases must never meet.
        (CACHE_CONTROL, "no-cache"),
    ]
}

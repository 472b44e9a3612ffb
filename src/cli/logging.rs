//! Structured logs on standard error. They hold no document text, query or key.

use std::io::IsTerminal;

use lorebase_common::config::LogFormat;
use tracing_subscriber::EnvFilter;

/// A command that prints its own errors `is_quiet`, and logs nothing but panics.
pub fn start(format: LogFormat, is_quiet: bool) {
    // Libraries log what they are given, so they stay silent unless `RUST_LOG` asks for them.
    let own = if is_quiet { "off,lorebase::cli=error" } else { "off,lorebase=info" };
    let filter = EnvFilter::try_from_default_env().unwrap_or_else(|_| EnvFilter::new(own));
    let has_colour = std::io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    let logs = tracing_subscriber::fmt()
        .with_env_filter(filter)
        .with_writer(std::io::stderr)
        .with_target(false);
    match format {
        LogFormat::Text => logs.with_ansi(has_colour).init(),
        LogFormat::Json => logs.json().flatten_event(true).init(),
    }
    // A panic's message can quote the text that was being handled.
    std::panic::set_hook(Box::new(|panic| {
        tracing::error!(
            place = panic.location().map(ToString::to_string),
            "a bug caused a panic; please report it"
        );
    }));
}

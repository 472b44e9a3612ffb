//! Drives the real program, with real models, over loopback. It is one binary because linking is slow.

mod ask;
mod bad_input;
mod documents;
mod downloads;
mod encoder_reference;
mod evaluation;
mod media;
mod parsers;
mod providers;
mod search;
mod service;
mod support;

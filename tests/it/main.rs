//! Drives the real program, with real models, over loopback. It is one binary because linking is slow.

mod ask;
mod bad_input;
mod chat_models;
mod conversations;
mod documents;
mod downloads;
mod encoder_reference;
mod evaluation;
mod media;
mod ollama;
mod parsers;
mod prompts;
mod providers;
mod search;
mod service;
mod streams;
mod support;

//! Holds what a model wrote against the evidence.
//!
//! A reply is cut into [`parts`]. For each [`claim`] the [`evidence`] is picked from the sources. [`facts`] looks for a
//! conflict between the two, which settles it; else [`support`] weighs the signs.

pub mod checker;
pub mod citations;
mod claim;
mod evidence;
pub mod facts;
pub mod grounds;
mod measures;
pub mod parts;
mod placing;
mod quantities;
pub mod support;
mod wording;

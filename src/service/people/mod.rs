//! Users, how they sign in, and the members of bases.

mod members;
mod oidc;
mod passwords;
mod sessions;
mod users;

pub use members::*;
pub use oidc::*;
pub use sessions::*;
pub use users::*;

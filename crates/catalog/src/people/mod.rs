//! Users, their sessions, and what they may reach.

mod clearance;
mod members;
mod names;
mod sessions;
mod users;

pub use clearance::Clearance;
pub use members::Member;
pub use names::{Principal, Readers, folded, group_name, user_name};
pub use users::{Account, NewUser, User, UserEdit, UserState};

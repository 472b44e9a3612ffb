//! OneDrive and Google Drive, through their own APIs.
//!
//! OpenDAL's services for them take a missing folder or an empty reply for the end of a list, and export no Google document.

mod google;
mod microsoft;

pub use google::{GoogleDrive, GoogleDriveSource};
pub use microsoft::{OneDrive, OneDriveSource};

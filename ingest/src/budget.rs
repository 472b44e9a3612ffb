//! What one upload may still unpack to, across all the files inside it.

use lorebase_document::{Failure, FailureCode, Limits};

pub(crate) struct Budget {
    limits: Limits,
    bytes_left: u64,
    members_left: usize,
    depth: u32,
}

impl Budget {
    pub fn new(limits: Limits) -> Self {
        let bytes_left = limits.unpacked_mb.saturating_mul(1_000_000);
        Self { limits, bytes_left, members_left: limits.members as usize, depth: 0 }
    }

    pub fn bytes_left(&self) -> u64 {
        self.bytes_left
    }

    pub fn is_nested(&self) -> bool {
        self.depth > 0
    }

    pub fn spend_bytes(&mut self, bytes: u64) -> Result<(), Failure> {
        let past = || {
            too_large(
                &format!("unpacks to more than {} MB", self.limits.unpacked_mb),
                "unpacked_mb",
            )
        };
        self.bytes_left = self.bytes_left.checked_sub(bytes).ok_or_else(past)?;
        Ok(())
    }

    pub fn spend_members(&mut self, members: usize) -> Result<(), Failure> {
        let past =
            || too_large(&format!("holds more than {} files", self.limits.members), "members");
        self.members_left = self.members_left.checked_sub(members).ok_or_else(past)?;
        Ok(())
    }

    pub fn check_slides(&self, slides: usize) -> Result<(), Failure> {
        self.check_count(slides, "slides")
    }

    pub fn check_pages(&self, pages: usize) -> Result<(), Failure> {
        self.check_count(pages, "pages")
    }

    fn check_count(&self, count: usize, what: &str) -> Result<(), Failure> {
        if count > self.limits.pages as usize {
            return Err(too_large(&format!("has more than {} {what}", self.limits.pages), "pages"));
        }
        Ok(())
    }

    /// Runs `read` inside one more archive or mail.
    pub fn nested<T>(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        if self.depth >= self.limits.nesting {
            return Err(too_large(
                &format!("has archives or mails more than {} deep", self.limits.nesting),
                "nesting",
            ));
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }
}

fn too_large(fault: &str, limit: &str) -> Failure {
    Failure::new(
        FailureCode::TooLarge,
        format!("the file {fault}; split it or raise `limits.{limit}`"),
    )
}

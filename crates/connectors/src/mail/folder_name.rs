//! IMAP's own UTF-7, in which folders have their names (RFC 3501, 5.1.3).

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};

pub fn encode(name: &str) -> String {
    let (letters, mut encoded) = (name.chars().collect::<Vec<_>>(), String::new());
    for run in letters.chunk_by(|one, next| one.is_ascii() == next.is_ascii()) {
        let run = String::from_iter(run);
        if run.is_ascii() {
            encoded += &run.replace('&', "&-");
        } else {
            let bytes: Vec<u8> = run.encode_utf16().flat_map(u16::to_be_bytes).collect();
            encoded += &format!("&{}-", BASE64_STANDARD_NO_PAD.encode(bytes).replace('/', ","));
        }
    }
    encoded
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_are_written_as_the_standard_shows() {
        assert_eq!(super::encode("mail/台北/日本語"), "mail/&U,BTFw-/&ZeVnLIqe-");
        assert_eq!(super::encode("R&D"), "R&-D");
    }
}

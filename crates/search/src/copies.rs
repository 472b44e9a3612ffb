//! Tells when two passages are copies of one.

use lorebase_indexes::analyser;

/// Equal for copies. Only case, width, script and spacing are ignored, so passages that differ in a
/// number, a sign, a date or a negation never are, even where that stands only in a heading.
///
/// The catalog stores a hash of it, so it is a stored format.
pub fn plain_text(heading: &[String], text: &str) -> String {
    let has_fact = |heading: &&String| {
        heading.contains(char::is_numeric)
            || analyser::literal(heading).split(' ').any(analyser::is_negation)
    };
    let parts = heading.iter().filter(has_fact).map(String::as_str).chain([text]);
    let (mut plain, mut follows_number) = (String::with_capacity(text.len()), false);
    for word in parts.flat_map(str::split_whitespace) {
        if !plain.is_empty()
            && !plain.ends_with(analyser::is_han)
            && !word.starts_with(analyser::is_han)
        {
            plain.push(' ');
        }
        // `5 mW` is not `5 MW`.
        let is_unit = word.contains(char::is_numeric) || follows_number && word.len() <= 3;
        let letters = word.chars().map(narrow).map(analyser::simplify);
        plain.extend(
            letters.map(|letter| if is_unit { letter } else { letter.to_ascii_lowercase() }),
        );
        follows_number = word.ends_with(char::is_numeric);
    }
    plain
}

/// Narrower than NFKC, which would make `10⁶` into `106`.
fn narrow(letter: char) -> char {
    match letter {
        '！'..='～' => char::from((u32::from(letter) - 0xFEE0) as u8),
        _ => letter,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_form_is_ignored() {
        let plain = |(heading, text): (&str, &str)| plain_text(&[heading.into()], text);
        for (one, other, are_copies) in [
            (("Fees", "Paid in  １４ days."), ("Charges", "PAID in 14\ndays."), true),
            (("", "軟體 授權"), ("", "软体授权"), true),
            (("Fees 2023", "Ten euros."), ("Fees 2024", "Ten euros."), false),
            (("Allowed", "Knives."), ("Not allowed", "Knives."), false),
            (("允许携带", "刀具"), ("不允许携带", "刀具"), false),
            (("", "10⁶ units"), ("", "106 units"), false),
            (("", "5 mW"), ("", "5 MW"), false),
            (("", "-5"), ("", "5"), false),
        ] {
            assert_eq!(plain(one) == plain(other), are_copies, "{one:?}");
        }
    }
}

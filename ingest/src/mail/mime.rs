//! Mail as it is sent (EML), and web pages that are saved in the same form (MHTML).

use std::borrow::Cow;
use std::sync::LazyLock;

use encoding_rs::Encoding as Charset;
use lorebase_document::{Block, Extracted, Failure, Host, Options, decode};
use mail_parser::decoders::{base64::base64_decode, quoted_printable::quoted_printable_decode};
use mail_parser::{Address, Encoding, Message, MessageParser, MessagePart, MimeHeaders, PartType};
use regex::Regex;

use super::{Attachments, Envelope, Person, attachment_name};
use crate::budget::Budget;
use crate::extract::check_decoding;
use crate::{controls, faults, html, plain};

/// A note may start with `From:` and `Subject:` too, so unless it is named as mail, it needs a
/// header that no one types.
pub(crate) fn starts_like_mail(head: &[u8], named_as_mail: bool) -> bool {
    let mut has_header = false;
    for (index, line) in without_preamble(head).split(|byte| *byte == b'\n').enumerate() {
        if line.trim_ascii().is_empty() {
            break;
        }
        if index > 0 && line[0].is_ascii_whitespace() || index == 0 && line.starts_with(b"From ") {
            continue;
        }
        let name = line.split(|byte| *byte == b':').next().unwrap_or_default();
        if name.len() == line.len() || !name.iter().all(u8::is_ascii_graphic) {
            break;
        }
        match &name.to_ascii_lowercase()[..] {
            b"mime-version" | b"message-id" | b"return-path" | b"delivered-to"
            | b"dkim-signature" => return true,
            b"from" | b"to" | b"subject" | b"received" | b"date" | b"content-type" => {
                has_header = true
            }
            _ => {}
        }
    }
    has_header && named_as_mail
}

/// A mail or mailbox in which a carriage return alone ends a line, as on old Macs, with line feeds
/// in their place.
pub(crate) fn with_line_feeds(bytes: &[u8]) -> Option<Vec<u8>> {
    let mended = |bytes: &[u8]| -> Vec<u8> {
        bytes.iter().map(|byte| if *byte == b'\r' { b'\n' } else { *byte }).collect()
    };
    let head = &bytes[..bytes.len().min(8_192)];
    let has_only_returns = head.contains(&b'\r') && !head.contains(&b'\n');
    (has_only_returns && starts_like_mail(&mended(head), false)).then(|| mended(bytes))
}

pub(super) fn without_preamble(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(bytes).trim_ascii_start()
}

pub(crate) fn read(
    bytes: &[u8],
    options: &Options,
    host: &mut dyn Host,
    budget: &mut Budget,
) -> Result<Extracted, Failure> {
    let bytes = without_preamble(bytes);
    let message = MessageParser::default().parse(bytes).ok_or_else(|| faults::damaged("mail"))?;
    let envelope = envelope(&message);
    if is_saved_page(&message, &envelope) {
        return saved_page(&message, bytes, budget);
    }
    let body = body(&message, bytes, budget)?;
    let attachments: Vec<_> =
        message.attachments().filter(|part| body.is_empty() || !is_decoration(part)).collect();
    let mut mail = envelope.around(body);
    if message.parts.iter().any(|part| part.is_encoding_problem) {
        mail.warnings.push(faults::skipped("a part of the mail", &faults::damaged("mail")));
    }
    budget.spend_members(attachments.len())?;
    let mut reader = Attachments { mail, options, host, budget };
    for (number, part) in (1..).zip(attachments) {
        let name = attachment_name(part.attachment_name(), number, part.is_message());
        reader.attach(name, &content(part, bytes))?;
    }
    Ok(reader.mail)
}

fn envelope(message: &Message) -> Envelope {
    let people = |field: Option<&Address>| {
        let person = |one: &mail_parser::Addr| Person {
            name: one.name().map(str::to_owned),
            address: one.address().map(str::to_owned),
        };
        field.into_iter().flat_map(Address::iter).map(person).collect()
    };
    Envelope {
        subject: message.subject().map(str::to_owned),
        from: people(message.from()),
        to: people(message.to()),
        cc: people(message.cc()),
        date: message.date().copied(),
    }
}

/// A browser may give a page a subject and a sender, but no one's address.
fn is_saved_page(message: &Message, envelope: &Envelope) -> bool {
    let mut addresses = envelope.from.iter().chain(&envelope.to).flat_map(|one| &one.address);
    let mut pages = message.parts.iter().filter(|part| part.is_text_html());
    !addresses.any(|address| address.contains('@'))
        && pages.any(|page| {
            page.content_location().is_some() || message.is_content_type("multipart", "related")
        })
}

/// The page, and then its frames.
fn saved_page(message: &Message, bytes: &[u8], budget: &mut Budget) -> Result<Extracted, Failure> {
    let mut page = Extracted::default();
    for (index, part) in message.parts.iter().filter(|part| part.is_text_html()).enumerate() {
        let read = html::read(&text(part, bytes)?, budget)?;
        if index == 0 {
            page = read;
        } else {
            page.blocks.extend(read.blocks);
        }
        if part.is_encoding_problem {
            page.warnings.push(faults::skipped("a part of the page", &faults::damaged("file")));
        }
    }
    super::warn_of_damaged_characters(&mut page);
    Ok(page)
}

fn body(message: &Message, mail: &[u8], budget: &mut Budget) -> Result<Vec<Block>, Failure> {
    static LOST_IN_PLAIN_TEXT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i-u)<(s|strike|del|sup|sub)[\s>]|line-through").expect("valid")
    });
    let plain = bodies(message.text_bodies(), mail, budget)?;
    if message.text_body == message.html_body {
        return Ok(plain);
    }
    let rich = bodies(message.html_bodies(), mail, budget)?;
    let mut markup = message.html_bodies().filter_map(MessagePart::text_contents);
    // The plain alternative is at times only a note that the mail is best seen as HTML.
    let is_richer =
        length(&rich) > 2 * length(&plain) || markup.any(|html| LOST_IN_PLAIN_TEXT.is_match(html));
    Ok(if is_richer { rich } else { plain })
}

fn bodies<'a>(
    parts: impl Iterator<Item = &'a MessagePart<'a>>,
    mail: &[u8],
    budget: &mut Budget,
) -> Result<Vec<Block>, Failure> {
    let mut blocks = Vec::new();
    for part in parts.filter(|part| part.is_text()) {
        let text = text(part, mail)?;
        blocks.extend(if part.is_text_html() {
            html::blocks(&text, budget)?
        } else {
            plain::TextBlocks::new(&text).collect()
        });
    }
    Ok(blocks)
}

fn text(part: &MessagePart, mail: &[u8]) -> Result<String, Failure> {
    let content = content(part, mail);
    let charset = part.content_type().and_then(|kind| kind.attribute("charset"));
    let declared = charset.and_then(|label| Charset::for_label_no_replacement(label.as_bytes()));
    let text = match declared {
        Some(charset) => charset.decode(&content).0.into_owned(),
        None => decode(&content, html::declared_encoding(&content)),
    };
    if declared.is_none() {
        check_decoding(&content, &text)?;
    }
    Ok(controls::clean(&controls::without_colours(&text)))
}

fn length(blocks: &[Block]) -> usize {
    blocks.iter().flat_map(|block| block.content.texts()).map(String::len).sum()
}

/// A part's own bytes. The parser would take text that names no charset for UTF-8.
fn content<'a>(part: &'a MessagePart, mail: &'a [u8]) -> Cow<'a, [u8]> {
    if matches!(part.body, PartType::Binary(_) | PartType::InlineBinary(_)) {
        return part.contents().into();
    }
    let sent = mail.get(part.offset_body as usize..part.offset_end as usize);
    let decoded = sent.and_then(|sent| match part.encoding {
        Encoding::None => Some(sent.into()),
        Encoding::Base64 => base64_decode(sent).map(Cow::Owned),
        Encoding::QuotedPrintable => quoted_printable_decode(sent).map(Cow::Owned),
    });
    decoded.unwrap_or_else(|| part.contents().into())
}

/// Logos and style sheets that the body refers to, and signatures.
fn is_decoration(part: &MessagePart) -> bool {
    let is_attached =
        part.content_disposition().is_some_and(|disposition| disposition.is_attachment());
    let (kind, subtype) = part
        .content_type()
        .map_or(("", ""), |kind| (kind.ctype(), kind.subtype().unwrap_or_default()));
    subtype.ends_with("-signature")
        || !is_attached
            && (part.content_location().is_some() || kind == "image" && part.content_id().is_some())
}

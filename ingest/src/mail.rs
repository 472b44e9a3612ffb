//! Mail, with its attachments read into its own blocks.

use std::borrow::Cow;

use mail_parser::decoders::{base64::base64_decode, quoted_printable::quoted_printable_decode};
use mail_parser::{Address, Encoding, Message, MessageParser, MessagePart, MimeHeaders, PartType};

use crate::budget::Budget;
use crate::controls;
use crate::kind::{self, Kind};
use crate::{archive, extract, faults, html, plain};
use lorebase_document::decode;
use lorebase_document::{Block, Content, Extracted, Failure, FailureCode, Host, Options};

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

fn without_preamble(bytes: &[u8]) -> &[u8] {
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
    let mut mail = envelope(&message);
    let mut body = bodies(message.text_bodies(), bytes, budget)?;
    if message.text_body != message.html_body {
        // The plain alternative is at times only a note that the mail is best seen as HTML.
        let rich = bodies(message.html_bodies(), bytes, budget)?;
        if length(&rich) > 2 * length(&body) {
            body = rich;
        }
    }
    let attachments: Vec<_> =
        message.attachments().filter(|part| body.is_empty() || !is_decoration(part)).collect();
    mail.blocks.append(&mut body);
    if message.parts.iter().any(|part| part.is_encoding_problem) {
        mail.warnings.push(faults::skipped("a part of the mail", &faults::damaged("mail")));
    }
    budget.spend_members(attachments.len())?;
    let mut reader = Attachments { mail, options, host, budget };
    for (number, part) in (1..).zip(attachments) {
        let name = part
            .attachment_name()
            .map(|name| name.replace(char::is_control, " ").trim().to_owned());
        let unnamed =
            || format!("attachment {number}{}", if part.is_message() { ".eml" } else { "" });
        reader.attach(
            name.filter(|name| !name.is_empty()).unwrap_or_else(unnamed),
            &content(part, bytes),
        )?;
    }
    Ok(reader.mail)
}

/// The subject, people and date, as text and as metadata.
fn envelope(message: &Message) -> Extracted {
    let title =
        message.subject().map(str::trim).filter(|subject| !subject.is_empty()).map(str::to_owned);
    let mut lines: Vec<String> =
        title.iter().map(|subject| format!("Subject: {subject}")).collect();
    let mut mail = Extracted { title, ..Extracted::default() };
    for (field, people) in [("From", message.from()), ("To", message.to()), ("Cc", message.cc())] {
        let people: Vec<_> = people.into_iter().flat_map(Address::iter).collect();
        let names = people.iter().map(|one| {
            [one.name(), one.address()].into_iter().flatten().collect::<Vec<_>>().join(" ")
        });
        let addresses: Vec<_> = people.iter().filter_map(|one| one.address()).collect();
        if !people.is_empty() {
            lines.push(format!("{field}: {}", names.collect::<Vec<_>>().join(", ")));
        }
        if let Some(first) = addresses.first() {
            mail.metadata.insert(
                field.to_lowercase(),
                if field == "From" { (*first).into() } else { addresses.into() },
            );
        }
    }
    if let Some(date) = message.date().filter(|date| date.is_valid()) {
        lines.push(format!("Date: {}", date.to_rfc3339()));
        mail.metadata.insert("date".to_owned(), date.to_rfc3339().into());
    }
    if !lines.is_empty() {
        mail.blocks.push(Content::Paragraph { text: controls::clean(&lines.join("\n")) }.into());
    }
    mail
}

fn bodies<'a>(
    parts: impl Iterator<Item = &'a MessagePart<'a>>,
    mail: &[u8],
    budget: &mut Budget,
) -> Result<Vec<Block>, Failure> {
    let mut blocks = Vec::new();
    for part in parts.filter(|part| part.is_text()) {
        let charset = part.content_type().and_then(|kind| kind.attribute("charset"));
        let declared = charset
            .and_then(|label| encoding_rs::Encoding::for_label_no_replacement(label.as_bytes()));
        let text = controls::clean(&decode(&content(part, mail), declared));
        blocks.extend(if part.is_text_html() {
            html::blocks(&text, budget)?
        } else {
            plain::TextBlocks::new(&text).collect()
        });
    }
    Ok(blocks)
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

struct Attachments<'a> {
    mail: Extracted,
    options: &'a Options,
    host: &'a mut dyn Host,
    budget: &'a mut Budget,
}

impl Attachments<'_> {
    fn attach(&mut self, name: String, bytes: &[u8]) -> Result<(), Failure> {
        let options = Options { name: name.clone(), ..self.options.clone() };
        let mut members = Vec::new();
        let read = if kind::is_zip(bytes) && kind::detect(bytes, &name) == Ok(Kind::Archive) {
            archive::read(bytes, &options, self.budget, &mut |path, bytes| {
                members.push((format!("{name}/{path}"), bytes.to_vec()));
                Ok(())
            })
        } else {
            extract::read(bytes, &options, self.host, self.budget)
        };
        match read {
            Ok(attachment) => self.append(&name, attachment),
            Err(failure) if failure.code == FailureCode::TooLarge => return Err(failure),
            Err(failure) => self
                .mail
                .warnings
                .push(faults::skipped(&format!("the attachment `{name}`"), &failure)),
        }
        members.into_iter().try_for_each(|(path, bytes)| self.attach(path, &bytes))
    }

    fn append(&mut self, name: &str, attachment: Extracted) {
        if let Some(first) = attachment.blocks.first() {
            let content = Content::Heading { level: 1, text: name.to_owned() };
            self.mail.blocks.push(Block { content, place: first.place.clone() });
        }
        for mut block in attachment.blocks {
            if let Content::Heading { level, .. } = &mut block.content {
                *level = level.saturating_add(1);
            }
            self.mail.blocks.push(block);
        }
        for mut warning in attachment.warnings {
            warning.message = format!("in the attachment `{name}`: {}", warning.message);
            self.mail.warnings.push(warning);
        }
    }
}

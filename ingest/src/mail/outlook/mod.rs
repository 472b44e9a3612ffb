//! Outlook's MSG files, as [MS-OXMSG] describes them.

mod rtf;
mod store;

use lorebase_document::{Block, Extracted, Failure, FailureCode, Host, Options, decode};
use mail_parser::{DateTime, MessageParser};

use super::{Attachments, Envelope, Person, attachment_name};
use crate::budget::Budget;
use crate::{TextBlocks, controls, extract, faults, html};
use store::{Item, Store};

const SUBJECT: u16 = 0x0037;
const TRANSPORT_HEADERS: u16 = 0x007D;
/// When it was sent, and when it arrived.
const TIMES: [u16; 2] = [0x0039, 0x0E06];
/// Whom it was sent for, and who sent it.
const SENDER_NAMES: [u16; 2] = [0x0042, 0x0C1A];
const SENDER_ADDRESSES: [u16; 4] = [0x5D02, 0x0065, 0x5D01, 0x0C1F];
const DISPLAY_NAME: u16 = 0x3001;
const RECIPIENT_ADDRESSES: [u16; 2] = [0x39FE, 0x3003];
const RECIPIENT_TYPE: u16 = 0x0C15;
const PLAIN_BODY: u16 = 0x1000;
const RTF_BODY: u16 = 0x1009;
const HTML_BODY: u16 = 0x1013;
const HTML_CODE_PAGE: u16 = 0x3FDE;
const ATTACHMENT_DATA: u16 = 0x3701;
const ATTACHMENT_NAMES: [u16; 3] = [0x3707, 0x3704, DISPLAY_NAME];
const ATTACHMENT_TYPE: u16 = 0x370E;
const ATTACHMENT_FLAGS: u16 = 0x3714;
const ATTACHMENT_IS_HIDDEN: u16 = 0x7FFE;
/// The flag of an attachment that the HTML body shows.
const SHOWN_IN_BODY: u64 = 4;

pub(crate) fn read(
    bytes: &[u8],
    options: &Options,
    host: &mut dyn Host,
    budget: &mut Budget,
) -> Result<Extracted, Failure> {
    let mut store = Store::open(bytes)?;
    let message = store.root(budget)?;
    read_message(&mut store, &message, options, host, budget)
}

fn read_message(
    store: &mut Store,
    message: &Item,
    options: &Options,
    host: &mut dyn Host,
    budget: &mut Budget,
) -> Result<Extracted, Failure> {
    let envelope = envelope(message, &store.children(message, "__recip", budget)?);
    let mut lost = None;
    let mut body = match rich_body(message, options, host, budget) {
        Err(failure) if failure.code == FailureCode::TooLarge => return Err(failure),
        read => read.map_err(|failure| lost = Some(failure)).unwrap_or_default(),
    };
    if body.is_empty() {
        body.extend(TextBlocks::new(controls::clean(
            &message.text(PLAIN_BODY).unwrap_or_default(),
        )));
    }
    let has_body = !body.is_empty();
    let mut mail = envelope.around(body);
    mail.warnings
        .extend(lost.filter(|_| !has_body).map(|it| faults::skipped("the mail's text", &it)));

    let mut attachments = store.children(message, "__attach", budget)?;
    attachments.retain(|attachment| !has_body || !is_decoration(attachment));
    budget.spend_members(attachments.len())?;
    let mut reader = Attachments { mail, options, host, budget };
    for (number, attachment) in (1..).zip(&attachments) {
        attach(store, attachment, number, &mut reader)?;
    }
    Ok(reader.mail)
}

fn envelope(message: &Item, recipients: &[Item]) -> Envelope {
    // Within an organisation, an address may be a path in its directory.
    let person = |item: &Item, names: &[u16], addresses: &[u16]| Person {
        name: item.texts(names).next().map(|name| name.trim_matches('\'').to_owned()),
        address: item
            .texts(addresses)
            .find(|address| address.contains('@') && !address.starts_with('/')),
    };
    let recipients = |kind| {
        let of_kind = |one: &&Item| one.number(RECIPIENT_TYPE).map_or(1, |it| it & 0xF) == kind;
        let recipient = |one| person(one, &[DISPLAY_NAME], &RECIPIENT_ADDRESSES);
        recipients.iter().filter(of_kind).map(recipient).collect()
    };
    Envelope {
        subject: message.text(SUBJECT),
        from: vec![person(message, &SENDER_NAMES, &SENDER_ADDRESSES)],
        to: recipients(1),
        cc: recipients(2),
        date: date(message),
    }
}

/// Only the headers know the sender's time zone.
fn date(message: &Item) -> Option<DateTime> {
    const TICKS_IN_A_SECOND: u64 = 10_000_000;
    const SECONDS_FROM_1601_TO_1970: i64 = 11_644_473_600;
    let in_headers = message.text(TRANSPORT_HEADERS).and_then(|headers| {
        MessageParser::default().parse_headers(headers.as_bytes())?.date().copied()
    });
    in_headers.or_else(|| {
        let ticks = TIMES.iter().find_map(|time| message.number(*time))?;
        Some(DateTime::from_timestamp(
            (ticks / TICKS_IN_A_SECOND) as i64 - SECONDS_FROM_1601_TO_1970,
        ))
    })
}

/// The body as Outlook shows it. The plain one is derived from it, without tables or struck text.
fn rich_body(
    message: &Item,
    options: &Options,
    host: &mut dyn Host,
    budget: &mut Budget,
) -> Result<Vec<Block>, Failure> {
    let page = message.text(HTML_BODY).or_else(|| {
        let bytes = message.bytes(HTML_BODY)?;
        let declared = message.encoding(HTML_CODE_PAGE).or_else(|| html::declared_encoding(bytes));
        Some(decode(bytes, declared))
    });
    if let Some(page) = page {
        return html::blocks(&controls::clean(&page), budget);
    }
    let Some(compressed) = message.bytes(RTF_BODY) else { return Ok(Vec::new()) };
    let document = rtf::decompress(compressed).ok_or_else(|| faults::damaged("mail"))?;
    budget.spend_bytes(document.len() as u64)?;
    match rtf::origin(&document) {
        rtf::Origin::Html => html::blocks(&controls::clean(&rtf::html_within(&document)), budget),
        rtf::Origin::Text if message.text(PLAIN_BODY).is_some() => Ok(Vec::new()),
        _ => match extract::read(&document, options, host, budget) {
            Err(failure) if failure.code == FailureCode::Empty => Ok(Vec::new()),
            read => Ok(read?.blocks),
        },
    }
}

/// Logos and other pictures within the body.
fn is_decoration(attachment: &Item) -> bool {
    let is_shown = attachment.number(ATTACHMENT_FLAGS).is_some_and(|it| it & SHOWN_IN_BODY != 0)
        || attachment.number(ATTACHMENT_IS_HIDDEN).is_some_and(|it| it & 1 != 0);
    is_shown && attachment.bytes(ATTACHMENT_DATA).is_some_and(infer::is_image)
}

fn attach(
    store: &mut Store,
    attachment: &Item,
    number: usize,
    to: &mut Attachments,
) -> Result<(), Failure> {
    // A signed mail's text and attachments are all in this one, as they were sent.
    let is_signed = attachment.text(ATTACHMENT_TYPE).is_some_and(|it| it == "multipart/signed");
    let given = attachment.texts(&ATTACHMENT_NAMES).next().filter(|_| !is_signed);
    let name = attachment_name(given.as_deref(), number, is_signed);
    if let Some(bytes) = attachment.bytes(ATTACHMENT_DATA) {
        return to.attach(name, bytes);
    }
    let read = match store.message_within(attachment, to.budget)? {
        Some(message) => {
            to.budget.nested(|budget| read_message(store, &message, to.options, to.host, budget))
        }
        None => Err(Failure::new(
            FailureCode::UnsupportedFormat,
            "it is a link or an embedded object, and not a file; upload the file itself",
        )),
    };
    to.add(&name, read)
}

//! Mail, with its attachments read into its own blocks.

pub(crate) mod mailbox;
pub(crate) mod mime;
pub(crate) mod outlook;

use lorebase_document::{Block, Content, Extracted, Failure, FailureCode, Host, Options, Place};
use mail_parser::DateTime;

use crate::budget::Budget;
use crate::kind::{self, Kind};
use crate::{archive, controls, extract, faults};

#[derive(Default)]
struct Person {
    name: Option<String>,
    address: Option<String>,
}

#[derive(Default)]
struct Envelope {
    subject: Option<String>,
    from: Vec<Person>,
    to: Vec<Person>,
    cc: Vec<Person>,
    date: Option<DateTime>,
}

impl Envelope {
    /// The subject, people and date, as text and as metadata, and then the body.
    fn around(self, body: Vec<Block>) -> Extracted {
        let title = self.subject.as_deref().map(str::trim).filter(|subject| !subject.is_empty());
        let mut lines: Vec<String> =
            title.iter().map(|subject| format!("Subject: {subject}")).collect();
        let mut mail = Extracted { title: title.map(str::to_owned), ..Extracted::default() };
        for (field, people) in [("From", self.from), ("To", self.to), ("Cc", self.cc)] {
            let names = people.iter().map(|one| {
                let name = one.name.as_deref().filter(|_| one.name != one.address);
                name.into_iter().chain(one.address.as_deref()).collect::<Vec<_>>().join(" ")
            });
            let names: Vec<_> = names.filter(|name| !name.is_empty()).collect();
            let addresses: Vec<_> = people.into_iter().filter_map(|one| one.address).collect();
            if !names.is_empty() {
                lines.push(format!("{field}: {}", names.join(", ")));
            }
            if let Some(first) = addresses.first() {
                mail.metadata.insert(
                    field.to_lowercase(),
                    if field == "From" { first.as_str().into() } else { addresses.into() },
                );
            }
        }
        if let Some(date) = self.date.filter(DateTime::is_valid) {
            lines.push(format!("Date: {}", date.to_rfc3339()));
            mail.metadata.insert("date".to_owned(), date.to_rfc3339().into());
        }
        if !lines.is_empty() {
            let text = controls::clean(&lines.join("\n"));
            mail.blocks.push(Content::Paragraph { text }.into());
        }
        mail.blocks.extend(body);
        warn_of_damaged_characters(&mut mail);
        mail
    }
}

fn warn_of_damaged_characters(file: &mut Extracted) {
    let mut texts = file.blocks.iter().flat_map(|block| block.content.texts());
    if texts.any(|text| text.contains(char::REPLACEMENT_CHARACTER)) {
        file.warnings.push(faults::damaged_characters());
    }
}

fn attachment_name(given: Option<&str>, number: usize, is_mail: bool) -> String {
    let given = given.map(|name| name.replace(char::is_control, " ").trim().to_owned());
    let unnamed = || format!("attachment {number}{}", if is_mail { ".eml" } else { "" });
    given.filter(|name| !name.is_empty()).unwrap_or_else(unnamed)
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
        let read = if let Ok(Kind::Archive(packing)) = kind::detect(bytes, &name) {
            archive::read(bytes, packing, &options, self.budget, &mut |path, bytes| {
                members.push((format!("{name}/{path}"), bytes.to_vec()));
                Ok(())
            })
        } else {
            extract::read(bytes, &options, self.host, self.budget)
        };
        self.add(&name, read)?;
        members.into_iter().try_for_each(|(path, bytes)| self.attach(path, &bytes))
    }

    fn add(&mut self, name: &str, read: Result<Extracted, Failure>) -> Result<(), Failure> {
        match read {
            Ok(attachment) => self.append(name, attachment),
            Err(failure) if failure.code == FailureCode::TooLarge => return Err(failure),
            Err(failure) => self
                .mail
                .warnings
                .push(faults::skipped(&format!("the attachment `{name}`"), &failure)),
        }
        Ok(())
    }

    fn append(&mut self, name: &str, attachment: Extracted) {
        if let Some(first) = attachment.blocks.first() {
            let content = Content::Heading { level: 1, text: name.to_owned() };
            let place = Place { boxes: Vec::new(), figures: Vec::new(), ..first.place.clone() };
            self.mail.blocks.push(Block { content, place });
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

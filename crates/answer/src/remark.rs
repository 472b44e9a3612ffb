//! What an answer says in Lorebase's own words, in the question's language.

use lorebase_indexes::analyser;

use crate::understand::small_talk::SmallTalk;

#[derive(Debug, Clone, PartialEq)]
pub enum Remark {
    /// The edition that answers, and an earlier one that says otherwise.
    EditionDiffers {
        current: String,
        earlier: String,
    },
    /// A document that is superseded, has run out, or does not hold yet.
    NotInForce(String),
    /// Only a part of a list, a section or a document is given.
    Cut,
    /// A summary that is made of some of the document's sentences.
    Excerpts,
    /// So many sections of so many were read for a summary.
    SectionsRead(usize, usize),
    NoChanges,
    /// What the question names and no passage has, and what stands in its place.
    Absent {
        asked: String,
        present: Vec<String>,
    },
    /// The question takes all rows of a table, and could not be worked out.
    NeedsAllRows,
}

#[derive(Clone, Copy)]
pub struct Voice {
    is_chinese: bool,
}

impl Voice {
    pub fn of(question: &str) -> Self {
        let is_mixed =
            question.contains(analyser::is_han) && !analyser::has_english_stop_word(question);
        Self { is_chinese: analyser::is_chinese(question) || is_mixed && !question.contains(|letter| matches!(letter, '\u{3041}'..='\u{30fa}' | '\u{ac00}'..='\u{d7a3}')) }
    }

    pub fn pick<T>(self, english: T, chinese: T) -> T {
        if self.is_chinese { chinese } else { english }
    }

    pub fn refusal(self, remarks: &[Remark]) -> String {
        let start = self.pick(
            "The knowledge base holds no answer to this question.",
            "知识库中没有找到这个问题的答案。",
        );
        let sentences: Vec<_> = [start.into()]
            .into_iter()
            .chain(remarks.iter().map(|remark| self.say(remark)))
            .collect();
        sentences.join(self.pick(" ", ""))
    }

    /// What follows an answer. Empty with no remark.
    pub fn postscript(self, remarks: &[Remark]) -> String {
        let said = remarks
            .iter()
            .map(|remark| self.say(remark))
            .collect::<Vec<_>>()
            .join(self.pick(" ", ""));
        if said.is_empty() {
            said
        } else {
            self.pick(format!("\n\n({said})"), format!("\n\n（{said}）"))
        }
    }

    /// `titles` are those of the first documents, and there may be `more`.
    pub fn small_talk(self, talk: SmallTalk, titles: &[String], more: bool) -> String {
        match talk {
            SmallTalk::Greeting => self
                .pick(
                    "Hello! Ask me anything about the documents in this knowledge base.",
                    "你好！可以问我知识库里文档的任何问题。",
                )
                .into(),
            SmallTalk::Thanks => self
                .pick("You're welcome. Ask again whenever you like.", "不客气，有问题随时再问。")
                .into(),
            SmallTalk::Contents if titles.is_empty() => {
                self.pick("There are no documents here yet.", "知识库里还没有文档。").into()
            }
            SmallTalk::Contents => {
                let lead = match more {
                    true => self.pick(
                        "I answer questions from the documents here, among them:",
                        "我根据知识库里的文档回答问题，其中包括：",
                    ),
                    false => self.pick(
                        "I answer questions from these documents:",
                        "我根据以下文档回答问题：",
                    ),
                };
                titles
                    .iter()
                    .fold(format!("{lead}\n"), |text, title| format!("{text}\n- {}", plain(title)))
            }
        }
    }

    fn say(self, remark: &Remark) -> String {
        let said = match remark {
            Remark::EditionDiffers { current, earlier } => self.pick(
                format!("This is from the edition in force, {current}. An earlier one, {earlier}, differs."),
                format!("以上依据现行版本：{current}。较早的版本{earlier}与此不同。"),
            ),
            Remark::NotInForce(name) => self.pick(format!("“{name}” is not in force."), format!("《{name}》目前不是有效版本。")),
            Remark::Cut => self.pick("This is only a part; the source goes on.", "以上只是一部分，其余见原文。").into(),
            Remark::Excerpts => self.pick("These are excerpts; the document says more.", "以上为摘录，详情见原文。").into(),
            Remark::SectionsRead(read, all) => self.pick(format!("This covers {read} of its {all} parts."), format!("全文共{all}部分，以上涵盖其中{read}部分。")),
            Remark::NoChanges => self.pick("The two editions do not differ in this.", "两个版本在这一点上没有差别。").into(),
            Remark::Absent { asked, present } if present.is_empty() => self.pick(format!("Nothing was found for “{asked}”."), format!("没有关于“{asked}”的内容。")),
            Remark::Absent { asked, present } => self.pick(
                format!("Nothing was found for {asked}; there is {}.", present.join(", ")),
                format!("没有关于{asked}的内容，现有的是{}。", present.join("、")),
            ),
            Remark::NeedsAllRows => self
                .pick("It would take all rows of a table; name the column and the values as the table has them.", "这需要统计整张表，请使用表中的列名和取值提问。")
                .into(),
        };
        plain(&said)
    }
}

/// A document's name may hold what looks like a mark or a new line.
fn plain(text: &str) -> String {
    crate::sentences::disarm_marks(&text.replace(char::is_control, " "))
}

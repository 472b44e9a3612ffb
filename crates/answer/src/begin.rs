//! The stages before an answer is composed: understand, gather, decide.

use std::sync::Arc;

use futures::FutureExt;
use lorebase_catalog::{Document, Selection};
use lorebase_common::cpu::{self, Urgency};
use lorebase_common::error::Result;
use lorebase_models::Usage;
use lorebase_search::{Report, Searcher, Stage};
use lorebase_tools::Tools;

use crate::curated::Curated;
use crate::gather::{Finding, Gatherer};
use crate::history::History;
use crate::judge::Judge;
use crate::remark::Voice;
use crate::request::{AskRequest, Asker, Question};
use crate::source::Source;
use crate::understand::small_talk::{self, SmallTalk};
use crate::understand::{Understood, rewrite, spelling, understand};
use crate::{Answering, Outcome, decide};

const TITLES_LISTED: usize = 12;

impl Answering {
    pub async fn begin(
        searcher: Arc<Searcher>,
        tools: Arc<Tools>,
        asker: Asker,
        request: AskRequest,
    ) -> Result<Self> {
        let (report, base) = (Arc::new(Report::start()), &asker.base);
        let chats = searcher
            .models
            .chats
            .chain(request.model.as_deref().or(base.answering.chat_model.as_deref()))?;
        if let Some(chat) = chats.first() {
            chat.learn_context().await;
        }
        let mut question = Question::new(
            request,
            base,
            &searcher.settings.limits,
            chats.first().map(Arc::as_ref),
        )?;
        let mut history = None;
        if let Some(id) = &question.conversation_id {
            question.history =
                history.insert(History::load(&searcher.catalog, &asker, id).await?).messages();
        }
        let judge = Judge::new(
            &searcher,
            searcher.settings.profile(&base.generation.profile)?,
            report.clone(),
        );
        let mut answering = Self {
            searched: question.text.clone(),
            is_follow_up: false,
            queries: Vec::new(),
            finding: Finding::default(),
            outcome: Outcome::SmallTalk(String::new()),
            nearness: None,
            judge: Arc::new(judge),
            usage: Usage::default(),
            searcher,
            tools,
            asker,
            question,
            history,
            chats,
            report,
        };
        let Question { text, history, images, attachment, .. } = &answering.question;
        let (text, has_history) = (text.clone(), !history.is_empty());
        let is_only_text = images.is_empty() && attachment.is_none();
        let searcher = answering.searcher.clone();
        let curated = match is_only_text {
            true => Curated::load(&searcher, &answering.asker, &answering.question).await?,
            false => Curated::none(&searcher),
        };
        if let Some(source) = curated.verbatim(&text).await? {
            answering.take_curated(source);
            return Ok(answering);
        }
        match cpu::run(Urgency::Question, move || small_talk::of(&text, has_history))
            .await?
            .filter(|_| is_only_text)
        {
            Some(talk) => answering.talk(talk).await?,
            None => {
                answering.search().await?;
                let Self { searched, finding, judge, .. } = &answering;
                let (nearness, source) = curated.reworded(searched, finding, judge).boxed().await?;
                answering.nearness = nearness;
                source.into_iter().for_each(|source| answering.take_curated(source));
            }
        }
        Ok(answering)
    }

    fn take_curated(&mut self, source: Source) {
        (self.finding, self.outcome) =
            (Finding { sources: vec![source], ..Finding::default() }, Outcome::Curated);
    }

    async fn search(&mut self) -> Result<()> {
        let profile = self.searcher.settings.profile(&self.asker.base.generation.profile)?;
        let attached = match self.question.attachment.take() {
            Some(attachment) => attachment.read(&self.searcher, profile).await?,
            None => None,
        };
        let understood = Arc::new(self.understand(attached.is_none()).await?);
        (self.searched, self.is_follow_up) =
            (understood.sought.whole().into(), understood.sought.depends());
        let cited = self.history.as_ref().map(History::last_cited).unwrap_or_default();
        let gatherer = Gatherer::new(
            &self.searcher,
            (&self.asker, &self.question),
            &understood,
            &self.chats,
            &cited,
            &self.report,
        )?;
        let gathered = gatherer.gather(attached).boxed().await?;
        let weigh = move || {
            let outcome = Outcome::Decided(
                decide::decide(&understood, &gathered),
                decide::absences(&understood, &gathered.finding),
            );
            (outcome, gathered)
        };
        let (outcome, gathered) = cpu::run(Urgency::Question, weigh).await?;
        self.usage.add(gathered.usage);
        (self.outcome, self.finding, self.judge, self.queries) =
            (outcome, gathered.finding, gathered.judge, gathered.queries);
        Ok(())
    }

    /// Spelling goes by the words of the question's base, so it is left alone where other documents are read too.
    async fn understand(&mut self, is_base_alone: bool) -> Result<Understood> {
        let Self { searcher, asker, question, chats, report, usage, .. } = self;
        let text = question.text.clone();
        let mut text = cpu::run(Urgency::Question, move || small_talk::tidy(&text)).await?;
        if is_base_alone && asker.others.is_empty() {
            let filter = asker.filter(question);
            // If the index or the model is down, the search says so.
            text = spelling::mended(&text, searcher, &asker.base, filter.as_ref())
                .await
                .unwrap_or(text);
        }
        let rewritten = match question.history.is_empty() || chats.is_empty() {
            true => None,
            false => {
                report
                    .time(Stage::Rewrite, rewrite::standalone(question, chats, usage, report))
                    .await
            }
        };
        let history = question.history.clone();
        cpu::run(Urgency::Question, move || understand(text, &history, rewritten)).await
    }

    async fn talk(&mut self, talk: SmallTalk) -> Result<()> {
        let filter = self.asker.filter(&self.question);
        let is_listed = |document: &Document| {
            document.enabled && document.chunks > 0 && !document.metadata.curated
        };
        let selection = Selection { scope: filter.as_ref(), ..Selection::default() };
        let mut documents = Vec::new();
        for base in self.asker.bases().filter(|_| talk == SmallTalk::Contents).collect::<Vec<_>>() {
            let most = TITLES_LISTED as i64 + 1;
            documents.extend(
                self.searcher
                    .catalog
                    .find_documents(base, selection.clone(), most, &is_listed)
                    .await?,
            );
        }
        let has_more = documents.len() > TITLES_LISTED;
        documents.truncate(TITLES_LISTED);
        // Titles such as "User manual" tell nothing apart.
        let name = |document: &Document| match documents
            .iter()
            .filter(|other| other.title == document.title)
            .count()
        {
            1 => document.title.clone(),
            _ => document.file_name.clone().unwrap_or_else(|| document.id.clone()),
        };
        let titles: Vec<_> = documents.iter().map(name).collect();
        self.outcome =
            Outcome::SmallTalk(Voice::of(&self.question.text).small_talk(talk, &titles, has_more));
        self.finding.mentioned = documents.iter().map(|document| document.row_id).collect();
        Ok(())
    }
}

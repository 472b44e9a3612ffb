// Generated from /openapi.json by `npm run api-types -- target/release/lorebase`. Do not edit.

declare namespace Api {
  type Answer = Report & {
    answer: string;
    asked_id?: string | null;
    citations: Citation[];
    conversation_id?: string | null;
    decision?: Decision | null;
    discarded: string[];
    dropped: Dropped;
    filtered: boolean;
    mode: AnswerMode;
    model?: string | null;
    nearest: Source[];
    nearness?: Nearness | null;
    prompt?: Message[] | null;
    queries: string[];
    refused: boolean;
    searched: string;
    sources: Source[];
    tool_calls: ToolCall[];
    truncated: boolean;
    unsupported: string[];
    usage: Usage;
    weighings?: Weighing[] | null;
  };
  type Stage =
    | "rewrite"
    | "keyword"
    | "embed"
    | "vector"
    | "confirm"
    | "rerank"
    | "chat"
    | "tools"
    | "extract"
    | "cite"
    | "total";
  type Citation = Place & {
    boxes: QuoteBox[];
    columns?: string[];
    date?: string | null;
    document_id: string;
    edition?: string | null;
    n: number;
    quote: string;
    verified: boolean;
    version?: number | null;
  };
  type Verdict = "answerable" | "doubtful" | "off_topic";
  type AnswerMode = "generated" | "extractive" | "curated" | "conversational";
  type Source = Hit & {
    base?: string | null;
    n: number;
  };
  type Hit = Place &
    Currency & {
      also_in: string[];
      chunk_id: string;
      curated: boolean;
      document_id: string;
      explain?: Explanation | null;
      heading: string[];
      metadata: Metadata;
      score: number;
      text: string;
      title: string;
      version?: number | null;
    };
  type Role = "system" | "user" | "assistant" | "tool";
  type Conflict = "amount" | "misplaced_amount" | "date_or_code" | "name" | "negation";
  type WayOfSupport = "inferred" | "copied_chinese" | "copied_english" | "restated" | "translated";
  type ApiKey = Rights & {
    created_at: string;
    id: string;
    name: string;
    user?: string | null;
  };
  type Level = "read" | "write" | "admin";
  type Outcome = "answered" | "curated" | "refused" | "small_talk" | "searched";
  type Vote = "up" | "down";
  type WayIn = "api" | "page" | "openai" | "mcp" | "dify" | "widget";
  type AuditAction =
    | "sign_in"
    | "failed_sign_in"
    | "sign_out"
    | "change_password"
    | "create_user"
    | "edit_user"
    | "delete_user"
    | "create_key"
    | "revoke_key"
    | "put_member"
    | "delete_member"
    | "create_base"
    | "edit_base"
    | "delete_base"
    | "reindex"
    | "roll_back"
    | "put_chat_model"
    | "delete_chat_model"
    | "put_source"
    | "delete_source"
    | "put_schedule"
    | "delete_schedule"
    | "sync"
    | "upload"
    | "edit_document"
    | "delete_document"
    | "delete_documents"
    | "download"
    | "export"
    | "backup"
    | "restore"
    | "curate"
    | "correct"
    | "undo_correction"
    | "delete_asked";
  type Backup = string;
  type BaseSource = SourcePlace & {
    credentials_set: string[];
    documents: number;
    metadata: Metadata;
    name: string;
    readers?: Readers | null;
  };
  type SourcePlace =
    | (FolderSource & {
        type: "folder";
      })
    | (WebSource & {
        type: "web";
      })
    | (SiteSource & {
        type: "site";
      })
    | (BucketSource & {
        type: "s3";
      })
    | (BucketSource & {
        type: "oss";
      })
    | (BucketSource & {
        type: "cos";
      })
    | (WebdavSource & {
        type: "webdav";
      })
    | (GitSource & {
        type: "git";
      })
    | (MailSource & {
        type: "imap";
      })
    | (ConfluenceSource & {
        type: "confluence";
      })
    | (FeishuSource & {
        type: "feishu";
      })
    | (OneDriveSource & {
        type: "onedrive";
      })
    | (GoogleDriveSource & {
        type: "google_drive";
      });
  type FolderSource = FileChoice & {
    path: string;
  };
  type BucketSource = FileChoice & {
    bucket: string;
    endpoint?: string | null;
    prefix?: string;
    region?: string | null;
    virtual_host?: boolean;
  };
  type WebdavSource = FileChoice & {
    url: string;
  };
  type GitSource = FileChoice & {
    branch?: string | null;
    url: string;
  };
  type OneDriveSource = FileChoice & {
    drive: string;
    folder?: string;
    login_url?: string;
    tenant: string;
    url?: string;
  };
  type GoogleDriveSource = FileChoice & {
    folder: string;
    login_url?: string;
    url?: string;
  };
  type Readers = string[];
  type Caller = Rights & {
    id?: string | null;
    name?: string | null;
    needs_key: boolean;
    user?: User | null;
  };
  type Preset =
    | "compatible"
    | "openai"
    | "deepseek"
    | "dashscope"
    | "ark"
    | "zhipu"
    | "vllm"
    | "sglang"
    | "llama_cpp"
    | "textgen"
    | "ollama";
  type Thinking = "off" | "on" | "always";
  type IndexState = "sound" | "missing" | "damaged" | "differs" | "unavailable";
  type ChosenSkill = Skill & Scores;
  type ChosenTool = Tool & Scores;
  type Chunk = Place & {
    heading: string[];
    id: string;
    text: string;
  };
  type CitedDocument = TitledDocument & {
    count: number;
  };
  type Code =
    | "malformed_json"
    | "unknown_field"
    | "invalid_request"
    | "invalid_id"
    | "invalid_filter"
    | "invalid_metadata"
    | "empty_query"
    | "limit_exceeded"
    | "unknown_profile"
    | "source_not_allowed"
    | "wrong_state"
    | "unauthorized"
    | "provider_refused"
    | "invalid_token"
    | "account_disabled"
    | "forbidden"
    | "forbidden_origin"
    | "base_not_found"
    | "document_not_found"
    | "page_not_found"
    | "figure_not_found"
    | "conversation_not_found"
    | "chat_model_not_found"
    | "key_not_found"
    | "user_not_found"
    | "member_not_found"
    | "question_not_found"
    | "chunk_not_found"
    | "correction_not_found"
    | "source_not_found"
    | "job_not_found"
    | "route_not_found"
    | "method_not_allowed"
    | "request_timeout"
    | "base_exists"
    | "document_exists"
    | "user_exists"
    | "in_use"
    | "job_under_way"
    | "needs_force"
    | "too_large"
    | "unsupported_media_type"
    | "wrong_replica"
    | "unreadable_document"
    | "no_pages"
    | "invalid_backup"
    | "source_unavailable"
    | "source_denied"
    | "overloaded"
    | "rate_limited"
    | "internal"
    | "model_unavailable"
    | "provider_unavailable"
    | "model_changed"
    | "catalog_unavailable"
    | "catalog_damaged"
    | "index_unavailable"
    | "storage_full";
  type CreatedKey = ApiKey & {
    key: string;
  };
  type GroundChange = "changed" | "superseded" | "deleted";
  type Document = DocumentMetadata &
    Dating & {
      answering_version?: number | null;
      archive?: string | null;
      chunks: number;
      created_at: string;
      editions: string[];
      enabled: boolean;
      error?: DocumentError | null;
      file_name?: string | null;
      id: string;
      keywords_only: boolean;
      progress?: Progress | null;
      size: number;
      status: Status;
      superseded_by?: string | null;
      title: string;
      updated_at: string;
      version: number;
      warnings: Warning[];
    };
  type Step = "reading" | "embedding";
  type Status = "queued" | "processing" | "ready" | "failed";
  type Miss = LabelledQuestion & {
    found: string[];
    ndcg: number;
  };
  type Loss = "never_read" | "filtered_out" | "not_recalled" | "merged" | "outranked" | "returned";
  type Insights = NeverCited & {
    days: Day[];
    gaps: Gap[];
    most_cited: CitedDocument[];
    voted_down: Asked[];
  };
  type JobKind = "reindex" | "sync";
  type JobStatus = "queued" | "running" | "succeeded" | "failed" | "cancelled";
  type LeftOut = SyncReason & {
    id: string;
  };
  type Mode = "hybrid" | "keyword" | "vector";
  type Relevant =
    | string[]
    | {
        [k: string]: number;
      };
  type SearchReply = Report & {
    expected?: Fate | null;
    results: Hit[];
  };
  type SourceSpec = SourcePlace & {
    credentials?: Credentials | null;
    metadata?: Metadata;
    readers?: Readers | null;
  };
  type ToolSearchReply = Choice & Report;
  type Transcript = Conversation & {
    next_cursor?: string | null;
    turns: Turn[];
  };
  type Turn = Making & {
    answer?: string | null;
    citations: unknown[];
    created_at: string;
    nearest: unknown[];
    queries: string[];
    question: string;
    refused: boolean;
    sources: unknown[];
    tool_calls: unknown[];
    unsupported: string[];
    vote?: Vote | null;
  };
  type Verification = Report & {
    sentences: VerifiedSentence[];
    sources: Source[];
  };

  interface Report {
    degraded: Stage[];
    degraded_reasons: {
      [k: string]: string;
    };
    timings_ms: {
      [k: string]: number;
    };
  }
  interface Place {
    figures?: Figure[];
    page?: number | null;
    page_end?: number | null;
    row?: number | null;
    row_end?: number | null;
    sheet?: string | null;
    time_end_s?: number | null;
    time_s?: number | null;
  }
  interface Figure {
    caption?: string | null;
    id: string;
    page?: number | null;
  }
  interface QuoteBox {
    page: number;
    /**
     * @minItems 4
     * @maxItems 4
     */
    rect: [number, number, number, number];
  }
  interface Decision {
    score?: number | null;
    signs: {
      [k: string]: number;
    };
    verdict: Verdict;
  }
  interface Dropped {
    cut_passage: boolean;
    cut_results: boolean;
    messages: number;
    passages: number;
    tools: number;
  }
  interface Currency {
    date?: string | null;
    edition?: string | null;
    in_force: boolean;
    superseded_by?: string | null;
  }
  interface Explanation {
    exact: boolean;
    fused: Standing;
    keyword?: Standing | null;
    matched_terms: string[];
    rerank?: number | null;
    vector?: Standing | null;
  }
  interface Standing {
    rank?: number | null;
    score: number;
  }
  interface Metadata {
    [k: string]: unknown;
  }
  interface Nearness {
    phrasing: string;
    score: number;
    signs: {
      [k: string]: number;
    };
  }
  interface Message {
    calls?: ModelCall[];
    content: string;
    role: Role;
  }
  interface ModelCall {
    arguments: unknown;
    id: string;
    name: string;
  }
  interface ToolCall {
    arguments: unknown;
    id: string;
    is_error: boolean;
    ms: number;
    name: string;
    result: string;
  }
  interface Usage {
    completion_tokens: number;
    prompt_tokens: number;
    total_tokens: number;
  }
  interface Weighing {
    conflict?: Conflict | null;
    score?: number | null;
    sentence: string;
    signs: {
      [k: string]: number;
    };
    ways: WayOfSupport[];
  }
  interface Rights {
    bases?: string[] | null;
    filter?: {} | null;
    level: Level;
    origins?: string[] | null;
    requests_per_minute?: number | null;
  }
  interface AskRequest {
    as_of?: string | null;
    bases?: string[] | null;
    conversation_id?: string | null;
    debug?: boolean | null;
    document?: Attachment | null;
    filter?: {} | null;
    folder?: string | null;
    history?: Said[] | null;
    images?: string[] | null;
    max_tokens?: number | null;
    model?: string | null;
    question: string;
    stream?: boolean | null;
    strict?: boolean | null;
    temperature?: number | null;
    tools?: boolean | null;
    top_k?: number | null;
    top_p?: number | null;
  }
  interface Attachment {
    base64: string;
    name: string;
    password?: string | null;
  }
  interface Said {
    content: string;
    role: Role;
  }
  interface Asked {
    answer?: string | null;
    at: string;
    by?: string | null;
    comment?: string | null;
    id: string;
    ms: number;
    outcome: Outcome;
    question: string;
    searched?: string | null;
    sources: AskedSource[];
    vote?: Vote | null;
    way: WayIn;
  }
  interface AskedSource {
    cited: boolean;
    document_id: string;
    title: string;
  }
  interface AskedPage {
    asked: Asked[];
    next_cursor?: string | null;
  }
  interface AuditEntry {
    action: AuditAction;
    address?: string | null;
    at: string;
    base?: string | null;
    by: string;
    detail: {};
    id: string;
    target?: string | null;
  }
  interface AuditPage {
    entries: AuditEntry[];
    next_cursor?: string | null;
  }
  interface Base {
    allowed_folders?: string[] | null;
    allowed_hosts?: string[] | null;
    allowed_tools: string[];
    chat_model: string;
    chunk_overlap: number;
    chunk_tokens: number;
    chunks: number;
    created_at: string;
    dictionary: string[];
    documents: Counts;
    has_readers: boolean;
    keywords_only: number;
    level: Level;
    name: string;
    previous?: Previous | null;
    profile: string;
    prompt: Templates;
    question_log_days: number;
    strict: boolean;
    synonyms: string[][];
    tools: boolean;
  }
  interface Counts {
    failed: number;
    processing: number;
    queued: number;
    ready: number;
  }
  interface Previous {
    chunk_tokens: number;
    profile: string;
  }
  interface Templates {
    examples?: string | null;
    guardrails?: string | null;
    question?: string | null;
    role?: string | null;
    skills?: string | null;
    tools?: string | null;
    workflow?: string | null;
  }
  interface BaseEdit {
    allowed_folders?: string[] | null;
    allowed_hosts?: string[] | null;
    allowed_tools?: string[] | null;
    chat_model?: string | null;
    chunk_overlap?: number | null;
    chunk_tokens?: number | null;
    dictionary?: string[] | null;
    prompt?: Templates | null;
    question_log_days?: number | null;
    strict?: boolean | null;
    synonyms?: string[][] | null;
    tools?: boolean | null;
  }
  interface BaseList {
    bases: Base[];
  }
  interface FileChoice {
    exclude?: string[];
    include?: string[];
    link_base?: string | null;
  }
  interface WebSource {
    sitemap?: string | null;
    urls?: string[];
  }
  interface SiteSource {
    depth?: number;
    max_pages?: number;
    prefix?: string | null;
    start: string;
  }
  interface MailSource {
    folders?: string[];
    host: string;
    port?: number | null;
    security?: "tls" | "starttls" | "none";
  }
  interface ConfluenceSource {
    attachments?: boolean;
    open_spaces?: string[];
    people?: {
      [k: string]: string;
    };
    spaces: string[];
    url: string;
  }
  interface FeishuSource {
    attachments?: boolean;
    folders?: string[];
    people?: {
      [k: string]: string;
    };
    spaces?: string[];
    url?: string;
  }
  interface Beir {
    qrels: string;
    queries: string;
  }
  interface User {
    admin: boolean;
    created_at: string;
    disabled: boolean;
    groups: string[];
    name: string;
    single_sign_on: boolean;
  }
  interface ChatModel {
    has_api_key: boolean;
    name: string;
    protocol: Preset;
    settings?: ChatSpec | null;
  }
  interface ChatSpec {
    context_tokens?: number | null;
    extra_body?: {};
    fallback?: string | null;
    keep_alive?: string | null;
    max_tokens?: number | null;
    model?: string | null;
    native_tools?: boolean | null;
    preset?: Preset | null;
    temperature?: number | null;
    thinking?: Thinking;
    timeout_s?: number | null;
    top_p?: number | null;
    url?: string | null;
  }
  interface ChatModelList {
    chat_models: ChatModel[];
  }
  interface ChatTest {
    detail: string;
    ms: number;
    ok: boolean;
  }
  interface CheckRequest {
    repair?: boolean;
  }
  interface Checked {
    base: string;
    chunks: number;
    keyword?: IndexReport | null;
    ok: boolean;
    vector?: IndexReport | null;
  }
  interface IndexReport {
    detail?: string | null;
    repaired: boolean;
    state: IndexState;
  }
  interface Choice {
    pinned: Tool[];
    skills: ChosenSkill[];
    tools: ChosenTool[];
  }
  interface Tool {
    description: string;
    name: string;
    parameters: {};
    read_only: boolean;
  }
  interface Skill {
    description: string;
    name: string;
  }
  interface Scores {
    keyword?: number | null;
    rerank?: number | null;
    score: number;
    vector?: number | null;
  }
  interface ChunkEdit {
    hidden?: boolean | null;
    text?: string | null;
  }
  interface ChunkPage {
    chunks: Chunk[];
    next_cursor?: string | null;
  }
  interface TitledDocument {
    document_id: string;
    title: string;
  }
  interface Conversation {
    created_at: string;
    id: string;
    title: string;
    updated_at: string;
  }
  interface ConversationPage {
    conversations: Conversation[];
    next_cursor?: string | null;
  }
  interface Correction {
    after?: string | null;
    before: string;
    created_at: string;
    document_id: string;
    id: number;
    lost: boolean;
    title: string;
  }
  interface CorrectionPage {
    corrections: Correction[];
    next_cursor?: string | null;
  }
  interface Credentials {
    [k: string]: string;
  }
  interface Curated {
    answer: string;
    document_id: string;
    id: string;
    needs_review: boolean;
    phrasings: string[];
    readers?: Readers | null;
    rests_on: Ground[];
    updated_at: string;
  }
  interface Ground {
    change?: GroundChange | null;
    document_id?: string | null;
    title?: string | null;
  }
  interface CuratedList {
    curated: Curated[];
  }
  interface Dating {
    date?: string | null;
    edition?: string | null;
    stands_alone: boolean;
    supersedes?: string | null;
    valid_from?: string | null;
    valid_until?: string | null;
  }
  interface Day {
    answered: number;
    day: string;
    refused: number;
    searched: number;
  }
  interface Deleted {
    deleted: number;
  }
  interface Deletion {
    filter: {};
  }
  interface DocumentMetadata {
    curated: boolean;
    given_metadata: Metadata;
    metadata: Metadata;
    readers?: Readers | null;
  }
  interface DocumentError {
    code: string;
    message: string;
  }
  interface Progress {
    done: number;
    step: Step;
    total: number;
  }
  interface Warning {
    code: string;
    message: string;
    pages: number[];
  }
  interface DocumentEdit {
    date?: string | null;
    enabled?: boolean | null;
    metadata?: Metadata | null;
    readers?: string[] | null;
    stands_alone?: boolean | null;
    supersedes?: string | null;
    title?: string | null;
    valid_from?: string | null;
    valid_until?: string | null;
  }
  interface DocumentPage {
    documents: Document[];
    next_cursor?: string | null;
  }
  interface Evaluation {
    left_out: number;
    questions: number;
    top_k: number;
    ways: Way[];
    worst: Miss[];
  }
  interface Way {
    mrr: number;
    name: string;
    ndcg: number;
    recall: number;
  }
  interface LabelledQuestion {
    id: string;
    question: string;
    relevant: {
      [k: string]: number;
    };
  }
  interface EvaluationRequest {
    limit?: number | null;
    top_k?: number | null;
  }
  interface Fate {
    detail: string;
    document_id: string;
    explain?: Explanation | null;
    rank?: number | null;
    stage: Loss;
  }
  interface Feedback {
    comment?: string | null;
    vote?: Vote | null;
  }
  interface Files {
    file: string;
    id?: string | null;
    metadata?: string | null;
    password?: string | null;
    readers?: string | null;
    title?: string | null;
  }
  interface Folder {
    documents: number;
    path: string;
  }
  interface FolderList {
    folders: Folder[];
  }
  interface Gap {
    count: number;
    question: string;
    wordings: string[];
  }
  interface Group {
    name: string;
    users: number;
  }
  interface GroupList {
    groups: Group[];
  }
  interface Health {
    status: string;
    version: string;
  }
  interface NeverCited {
    never_cited: TitledDocument[];
    never_cited_count: number;
  }
  interface Job {
    base: string;
    created_at: string;
    error?: DocumentError | null;
    finished_at?: string | null;
    id: string;
    kind: JobKind;
    progress?: JobProgress | null;
    request: {};
    result?: {} | null;
    started_at?: string | null;
    status: JobStatus;
  }
  interface JobProgress {
    done: number;
    seconds_left?: number | null;
    step: string;
    total: number;
  }
  interface JobPage {
    jobs: Job[];
    next_cursor?: string | null;
  }
  interface KeyPage {
    keys: ApiKey[];
    next_cursor?: string | null;
  }
  interface SyncReason {
    code: string;
    message: string;
  }
  interface Making {
    asked_id?: string | null;
    degraded?: string[];
    degraded_reasons?: {
      [k: string]: string;
    };
    filtered?: boolean;
    mode?: string | null;
    model?: string | null;
    truncated?: boolean;
  }
  interface Marks {
    question: string;
    relevant: {
      [k: string]: number;
    };
  }
  interface Member {
    level: Level;
    member: string;
  }
  interface MemberList {
    members: Member[];
  }
  interface Membership {
    level: Level;
  }
  interface NewBase {
    allowed_folders?: string[] | null;
    allowed_hosts?: string[] | null;
    allowed_tools?: string[] | null;
    chat_model?: string | null;
    chunk_overlap?: number | null;
    chunk_tokens?: number | null;
    dictionary?: string[] | null;
    name: string;
    profile?: string | null;
    prompt?: Templates | null;
    question_log_days?: number | null;
    strict?: boolean | null;
    synonyms?: string[][] | null;
    tools?: boolean | null;
  }
  interface NewCurated {
    answer: string;
    /**
     * @minItems 1
     * @maxItems 50
     */
    phrasings: [string, ...string[]];
    readers?: string[] | null;
    rests_on?: string[] | null;
  }
  interface NewKey {
    /**
     * @minItems 1
     */
    bases?: [string, ...string[]] | null;
    filter?: {} | null;
    level: Level;
    name: string;
    /**
     * @minItems 1
     */
    origins?: [string, ...string[]] | null;
    requests_per_minute?: number | null;
  }
  interface NewQuestion {
    id?: string | null;
    question: string;
    relevant: Relevant;
  }
  interface NewSchedule {
    cron: string;
    reindex?: ReindexRequest | null;
    time_zone?: string | null;
  }
  interface ReindexRequest {
    chunk_overlap?: number | null;
    chunk_tokens?: number | null;
    extract?: boolean | null;
    force?: boolean | null;
    if_changed?: boolean | null;
    profile?: string | null;
  }
  interface NewUser {
    admin?: boolean | null;
    groups?: string[] | null;
    name: string;
    password: string;
  }
  interface OfferedModels {
    detail?: string | null;
    models: string[];
  }
  interface PasswordChange {
    old_password: string;
    password: string;
  }
  interface PreviewItem {
    date?: string | null;
    id: string;
    link?: string | null;
    readers?: Readers | null;
    size?: number | null;
    title?: string | null;
  }
  interface Problem {
    code: Code;
    detail: string;
    status: number;
    title: string;
    type: string;
  }
  interface Profile {
    embedding_model: string;
    is_default: boolean;
    name: string;
    rerank_model?: string | null;
  }
  interface ProfileList {
    profiles: Profile[];
  }
  interface QuestionPage {
    next_cursor?: string | null;
    questions: LabelledQuestion[];
  }
  interface Readiness {
    problems: string[];
    status: string;
  }
  interface Restored {
    bases: RestoredBase[];
    chat_models: string[];
    keys: string[];
    users: string[];
    warnings: string[];
  }
  interface RestoredBase {
    chunks: number;
    documents: number;
    name: string;
    replaced: boolean;
  }
  interface Retried {
    retried: number;
  }
  interface Schedule {
    cron?: string | null;
    next_run?: string | null;
    reindex?: ReindexRequest | null;
    time_zone?: string | null;
  }
  interface SearchRequest {
    expect?: string | null;
    explain?: boolean | null;
    filter?: {} | null;
    min_score?: number | null;
    mode?: Mode | null;
    per_document?: number | null;
    query: string;
    rerank?: boolean | null;
    top_k?: number | null;
  }
  interface SignIn {
    cookie?: boolean;
    name: string;
    password: string;
  }
  interface SignedIn {
    expires_at: string;
    token?: string | null;
  }
  interface SourceList {
    sources: BaseSource[];
  }
  interface SourcePreview {
    is_complete: boolean;
    items: PreviewItem[];
    left_out: LeftOut[];
    minItems?: 0;
  }
  interface Stored {
    stored: number;
  }
  interface Suggestions {
    questions: string[];
  }
  interface SyncRequest {
    force?: boolean;
    restore_deleted?: boolean;
  }
  interface Text {
    id?: string | null;
    metadata?: Metadata | null;
    readers?: string[] | null;
    text: string;
    title?: string | null;
  }
  interface Texts {
    documents: Text[];
  }
  interface ToolList {
    tools: Tool[];
  }
  interface ToolSearch {
    base?: string | null;
    mode?: Mode | null;
    query: string;
    rerank?: boolean | null;
    top_k?: number | null;
  }
  interface Uploaded {
    documents: Document[];
  }
  interface UserEdit {
    admin?: boolean | null;
    disabled?: boolean | null;
    groups?: string[] | null;
    password?: string | null;
  }
  interface UserPage {
    next_cursor?: string | null;
    users: User[];
  }
  interface VerifiedSentence {
    citations: Citation[];
    conflict?: Conflict | null;
    supported: boolean;
    text: string;
  }
  interface VerifyRequest {
    as_of?: string | null;
    filter?: {} | null;
    text: string;
  }
  interface WaysIn {
    has_users: boolean;
    needs_key: boolean;
    single_sign_on?: string | null;
  }
  interface Widget {
    base: string;
    question_log_days: number;
  }
}

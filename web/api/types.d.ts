// Generated from /openapi.json by `npm run api-types -- target/release/lorebase`. Do not edit.

declare namespace Api {
  type Answer = Report & {
    answer: string;
    citations: Citation[];
    conversation_id?: string | null;
    decision?: Decision | null;
    discarded: string[];
    dropped: Dropped;
    filtered: boolean;
    mode: AnswerMode;
    model?: string | null;
    nearest: Source[];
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
  type AnswerMode = "generated" | "extractive" | "conversational";
  type Source = Hit & {
    base?: string | null;
    n: number;
  };
  type Hit = Place &
    Currency & {
      also_in: string[];
      chunk_id: string;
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
  };
  type Level = "read" | "write" | "admin";
  type Backup = string;
  type BaseSource = SourceSpec & {
    documents: number;
    name: string;
  };
  type SourceSpec =
    | {
        exclude?: string[];
        include?: string[];
        metadata?: Metadata;
        path: string;
        type: "folder";
      }
    | {
        metadata?: Metadata;
        sitemap?: string | null;
        type: "web";
        urls?: string[];
      };
  type Caller = Rights & {
    id?: string | null;
    name?: string | null;
    needs_key: boolean;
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
    | "unauthorized"
    | "forbidden"
    | "forbidden_origin"
    | "base_not_found"
    | "document_not_found"
    | "page_not_found"
    | "figure_not_found"
    | "conversation_not_found"
    | "chat_model_not_found"
    | "key_not_found"
    | "source_not_found"
    | "job_not_found"
    | "route_not_found"
    | "method_not_allowed"
    | "request_timeout"
    | "base_exists"
    | "document_exists"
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
    | "overloaded"
    | "rate_limited"
    | "internal"
    | "model_unavailable"
    | "model_changed"
    | "catalog_unavailable"
    | "catalog_damaged"
    | "index_unavailable"
    | "storage_full";
  type CreatedKey = ApiKey & {
    key: string;
  };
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
  type JobKind = "reindex" | "sync";
  type JobStatus = "queued" | "running" | "succeeded" | "failed" | "cancelled";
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
  type ToolSearchReply = Choice & Report;
  type Transcript = Conversation & {
    next_cursor?: string | null;
    turns: Turn[];
  };
  type Turn = Making & {
    answer?: string | null;
    citations: unknown[];
    created_at: string;
    question: string;
    refused: boolean;
    sources: unknown[];
    tool_calls: unknown[];
    unsupported: string[];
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
    requests_per_minute?: number | null;
  }
  interface AskRequest {
    as_of?: string | null;
    bases?: string[] | null;
    conversation_id?: string | null;
    debug?: boolean | null;
    document?: Attachment | null;
    filter?: {} | null;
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
    keywords_only: number;
    name: string;
    profile: string;
    prompt: Templates;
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
    strict?: boolean | null;
    synonyms?: string[][] | null;
    tools?: boolean | null;
  }
  interface BaseList {
    bases: Base[];
  }
  interface Beir {
    qrels: string;
    queries: string;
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
  interface ChunkPage {
    chunks: Chunk[];
    next_cursor?: string | null;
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
  interface Dating {
    date?: string | null;
    edition?: string | null;
    stands_alone: boolean;
    supersedes?: string | null;
    valid_from?: string | null;
    valid_until?: string | null;
  }
  interface Deleted {
    deleted: number;
  }
  interface Deletion {
    filter: {};
  }
  interface DocumentMetadata {
    given_metadata: Metadata;
    metadata: Metadata;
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
  interface Files {
    file: string;
    id?: string | null;
    metadata?: string | null;
    password?: string | null;
    title?: string | null;
  }
  interface Health {
    status: string;
    version: string;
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
  interface Making {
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
    strict?: boolean | null;
    synonyms?: string[][] | null;
    tools?: boolean | null;
  }
  interface NewKey {
    /**
     * @minItems 1
     */
    bases?: [string, ...string[]] | null;
    filter?: {} | null;
    level: Level;
    name: string;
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
  interface OfferedModels {
    detail?: string | null;
    models: string[];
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
  interface SourceList {
    sources: BaseSource[];
  }
  interface Stored {
    stored: number;
  }
  interface SyncRequest {
    force?: boolean;
    restore_deleted?: boolean;
  }
  interface Text {
    id?: string | null;
    metadata?: Metadata | null;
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
}

// The parts of the API's replies that the page reads. /openapi.json describes them in full.

interface Fault {
  code: string;
  message: string;
}

interface Base {
  name: string;
  profile: string;
  chunks: number;
  documents: Record<Status, number>;
  chunk_tokens: number;
  chunk_overlap: number;
  synonyms: string[][];
  chat_model: string;
  strict: boolean;
  tools: boolean;
}

type Status = "queued" | "processing" | "ready" | "failed";

interface Progress {
  step: string;
  done: number;
  total: number;
  seconds_left?: number | null;
}

interface StoredDocument {
  id: string;
  version: number;
  answering_version: number | null;
  title: string;
  status: Status;
  error: Fault | null;
  warnings: Fault[];
  progress: Progress | null;
  chunks: number;
  metadata: Record<string, unknown>;
  file_name: string | null;
  size: number;
  created_at: string;
  updated_at: string;
}

interface Place {
  page: number | null;
  page_end: number | null;
  sheet?: string | null;
  row?: number;
  row_end?: number;
  time_s?: number;
}

interface Chunk extends Place {
  text: string;
  heading: string[];
}

interface Standing {
  rank: number | null;
  score: number;
}

interface Explanation {
  keyword: Standing | null;
  vector: Standing | null;
  fused: Standing;
  rerank: number | null;
  exact: boolean;
  matched_terms: string[];
}

interface Hit extends Chunk {
  document_id: string;
  version: number | null;
  title: string;
  score: number;
  also_in: string[];
}

interface ExplainedHit extends Hit {
  explain: Explanation;
}

interface Fate {
  document_id: string;
  stage: "never_read" | "filtered_out" | "not_recalled" | "merged" | "outranked" | "returned";
  detail: string;
  rank: number | null;
  explain: Explanation | null;
}

interface SearchReply {
  results: ExplainedHit[];
  expected?: Fate;
  degraded_reasons: Record<string, string>;
  timings_ms: Record<string, number>;
}

interface Source extends Hit {
  n: number;
  base: string | null;
}

interface Citation extends Place {
  n: number;
  quote: string;
  verified: boolean;
}

interface ToolCall {
  id: string;
  name: string;
  arguments: unknown;
  result: unknown;
  is_error: boolean;
  ms: number;
}

/** An answer, or a stored turn, which keeps less. */
interface Answer {
  answer: string | null;
  refused: boolean;
  citations: Citation[];
  sources: Source[];
  unsupported?: string[];
  tool_calls?: ToolCall[];
  mode?: "generated" | "extractive";
  model?: string | null;
  truncated?: boolean;
  degraded_reasons?: Record<string, string>;
}

interface Conversation {
  id: string;
  title: string;
}

interface Labelled {
  id: string;
  question: string;
  relevant: Record<string, number>;
}

interface Evaluation {
  questions: number;
  top_k: number;
  ways: { name: "keyword" | "vector" | "fused" | "default"; ndcg: number; recall: number; mrr: number }[];
  worst: (Labelled & { ndcg: number; found: string[] })[];
}

interface ChatSettings {
  url?: string | null;
  model?: string | null;
  preset?: string | null;
  fallback?: string | null;
  context_tokens?: number | null;
}

interface ChatModel {
  name: string;
  has_api_key: boolean;
  protocol: string;
  settings: ChatSettings | null;
}

interface Job {
  id: string;
  status: "queued" | "running" | "succeeded" | "failed" | "cancelled";
  progress: Progress | null;
  error: Fault | null;
  request: Record<string, any>;
  result: Record<string, any> | null;
  created_at: string;
}

interface Profile {
  name: string;
  embedding_model: string;
}

type Level = "read" | "write" | "admin";

interface Rights {
  level: Level;
  bases: string[] | null;
  filter: object | null;
  requests_per_minute: number | null;
}

interface Key extends Rights {
  id: string;
  name: string;
  created_at: string;
}

interface FollowedSource {
  name: string;
  documents: number;
  type: "folder" | "web";
  path?: string;
  include?: string[];
  exclude?: string[];
  urls?: string[];
  sitemap?: string | null;
  metadata?: object;
}

interface Schedule {
  cron: string | null;
  time_zone: string | null;
  reindex: object | null;
  next_run: string | null;
}
